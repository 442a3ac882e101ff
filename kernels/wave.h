/* The fronts in device memory, and the waves in which the GPU works on them.
 *
 * A wave is fronts of any sizes that do not depend on each other. Their sizes depend on the pivots
 * that their children delayed, so it is the GPU that measures them and lays them out. The host sees
 * only a wave's totals, and provides a few blocks of memory of those sizes. */
#ifndef KERNELS_WAVE_H
#define KERNELS_WAVE_H
#include "kernels/front.h"

enum {
    GPU_TILE = 64,
    /* A line of the GPU's cache, in bytes and in doubles. A product whose tiles straddle lines is a
     * fifth slower, so the columns of large fronts start on them, and the tiles do where they can.
     */
    GPU_LINE = 128,
    LINE_ROWS = GPU_LINE / sizeof(double),
    /* A front's first children, the heaviest, get the inverse of their map. A saddle point's front
     * can have thousands more with a few rows each; those are added one after another. */
    GPU_MAPPED_CHILDREN = 4,
    /* A step tries so many panels of a front, each as wide as a tile. The rest of its candidates
     * are then updated at once, by a product that is deep enough to run near the peak. */
    STEP_PANELS = 8,
    STEP_COLUMNS = STEP_PANELS * GPU_TILE,
    /* The tasks of a step lie in one queue, in rounds with a counter each. */
    STEP_ROUNDS = 2 * STEP_PANELS,
    GPU_QUEUES = 10,
    GPU_QUEUE_COUNTERS = GPU_QUEUES + 2 * (STEP_ROUNDS - 1),
    /* A light front is small enough for one warp to solve with. That takes its rows in turn, so a
     * longer one would hold up its wave. */
    LIGHT_CANDIDATES = 32,
    LIGHT_ROWS = 128
};

/* A gpu_tree is the arrays of lib/analysis/tree.h, and those by which a solve passes its updates
 * from wave to wave. */
typedef struct {
    int32_t n, fronts;
    const int32_t *original, *first, *parent, *child_start, *child, *slot;
    const int64_t *border_start, *entry_start;
    const int32_t *border, *parent_row, *entry_row, *schur_rows;

    /* A wave's updates are its fronts' border rows, and those of front f start at update_at[f],
     * which is -1 if its factors leave the GPU.
     * The front's row i, were no pivot delayed, receives the updates `source[k]` of earlier
     * waves, for k from source_start[first[f] + border_start[f] + i] to the next of those. */
    const int32_t *update_at;
    int64_t *source_start;
    int32_t *source;
} gpu_tree;

typedef enum { TRYING_PANELS, AWAITING_SEARCH, ELIMINATED, CLOSED } front_stage;

/* A row_move is a row of the candidates that a step moves: from where in the earlier columns, and
 * in its own. */
typedef struct {
    int32_t to, from_earlier, from_own;
} row_move;

/* A gpu_progress says how far the elimination of a large front is. */
typedef struct {
    front_stage stage;
    int32_t done, end;   /* candidates before `done` are eliminated; from `end` on, have failed */
    int32_t applied;     /* the pivots that `assembled` is updated with, or about to be */
    int32_t was_applied; /* and that number before */
    int32_t round_start; /* `done` as this pass over the candidates began */
    int32_t searches;
    int32_t reach;  /* the most panels that its next step tries */
    bool reordered; /* whether any candidate has left the row in which it was assembled */
    int32_t chosen_nulls, chosen_size; /* what a search says of the next panel's first pivots */
    struct {                           /* what the thread blocks of one step tell each other */
        uint32_t tickets;
        int32_t finished;
        uint32_t failing; /* a bit for each panel in which a pivot has failed */
        int32_t first;    /* candidate */
    } step;
} gpu_progress;

/* A panel_record is what those blocks say of one panel, in one half. Its flags only rise. */
typedef struct {
    uint32_t failed[2]; /* a bit for each column; of both halves in the first */
    int32_t factored;   /* the flag of its diagonal block, likewise */
    int32_t solved;     /* the flag of its own rows in the step's earlier panels */
    int32_t move_count;
    row_move moves[2 * GPU_TILE];
    int32_t order[GPU_TILE]; /* of its diagonal block */
} panel_record;

typedef struct {
    dense_front factor; /* its orders hold the unknown of each candidate, once it is closed */
    int32_t first, own; /* its own unknowns */
    int64_t border_start;
    int64_t first_candidate; /* of its candidates among those of all fronts */
    int32_t update_at;
    int32_t solved[2]; /* tiles of pivots, in each sweep with several columns */
    uint32_t tickets;  /* that the thread blocks of a sweep have drawn; zero between sweeps */
    int64_t contribution_at;

    /* The rest serves large fronts, while their wave is at hand. What is given by half is the same
     * twice in a symmetric front. */
    int32_t child_count;
    contribution *children;
    void *assembled[2]; /* like factor.l: the candidates' columns, in their first order */
    void *scaled;       /* like factor.l: D U transposed, where a symmetric front's U is Lᵀ */
    int32_t
        *order[2]; /* for each candidate's row of that half, the row in which it was assembled */
    gpu_progress progress;
} gpu_front;

/* A gpu_task is a piece of work for one thread block. */
typedef struct {
    int32_t front, down;
    int16_t across, half;
} gpu_task;

/* A demand_kind says what fronts take. All but the last add up over a wave, and so also say where a
 * front's share of the wave's memory begins. */
typedef enum {
    L_BYTES,
    PIVOT_BYTES, /* D and the unknowns */
    SCRATCH_BYTES,
    CONTRIBUTION_BYTES, /* room for the contributions of the tiny and small fronts, whatever they
                           delay */
    QUEUED_TASKS,       /* that each queue has room for */
    CANDIDATES,
    FLOPS,        /* of one half, if all candidates are eliminated */
    TINY_FRONTS,  /* of at most half a tile's rows, which one warp factors */
    SMALL_FRONTS, /* of at most a tile's, which one thread block does */
    LARGE_FRONTS,
    CROWDED_FRONTS, /* large ones with more children than are mapped */
    FORWARD_TASKS,  /* of a solve: tiles of rows */
    LIGHT_FORWARD_TASKS,
    BACKWARD_TASKS, /* tiles of candidates */
    LIGHT_FRONTS,
    MOST_CANDIDATES, /* of any large front */
    DEMANDS
} demand_kind;

typedef struct {
    int64_t of[DEMANDS];
} demand;

HOST_AND_DEVICE bool is_large(int32_t rows) { return rows > GPU_TILE; }

HOST_AND_DEVICE int64_t gpu_leading_dimension(int32_t rows) {
    return is_large(rows) ? round_up(rows, LINE_ROWS) : rows;
}

/* Without a border there is no contribution, so `scaled` serves only until `assembled` has seen it:
 * for three steps at most. In a large root it therefore lies in the factors' last half, this many
 * columns ahead. */
enum { SCALED_LEAD = 3 * STEP_COLUMNS };

HOST_AND_DEVICE bool keeps_scaled_in_l(int32_t candidates, int32_t border) {
    return border == 0 && candidates > 2 * SCALED_LEAD;
}

HOST_AND_DEVICE int64_t bytes_of_columns(int32_t rows, int32_t columns, int64_t scalar_bytes) {
    return round_up(gpu_leading_dimension(rows) * columns * scalar_bytes, GPU_LINE);
}

HOST_AND_DEVICE int32_t panels_of_step(int32_t untried) {
    return min32(count_tiles(untried, GPU_TILE), STEP_PANELS);
}

/* Behind each of a large front's orders lie a verdict on each candidate, and a panel_record for
 * each panel of a step. Behind those of the last lies, for each mapped child and each row, the
 * child's row there, or -1. */
HOST_AND_DEVICE int64_t indices_a_half(int32_t candidates) {
    return 2 * (int64_t)candidates + panels_of_step(candidates) * (int64_t)sizeof(panel_record) / 4;
}

/* room_to_pass returns the bytes for one half of the contribution of a front that is not large. */
HOST_AND_DEVICE int64_t room_to_pass(int32_t rows, int64_t scalar_bytes) {
    return round_up(scalar_bytes * rows * rows, 32);
}

HOST_AND_DEVICE demand demand_of(int32_t candidates, int32_t border, int32_t children,
                                 int32_t halves, int64_t scalar_bytes) {
    const int32_t rows = candidates + border;
    const int64_t down = count_tiles(rows, GPU_TILE), across = count_tiles(candidates, GPU_TILE);
    const int64_t half_bytes = bytes_of_columns(rows, candidates, scalar_bytes);
    const bool light = candidates <= LIGHT_CANDIDATES && rows <= LIGHT_ROWS;
    demand d = {{0}};
    const bool shares = keeps_scaled_in_l(candidates, border);
    d.of[L_BYTES] =
        halves * half_bytes + (shares ? bytes_of_columns(rows, SCALED_LEAD, scalar_bytes) : 0);
    d.of[PIVOT_BYTES] = round_up(candidates * (2 * scalar_bytes + 4 * (int64_t)halves), 16);
    d.of[CANDIDATES] = candidates;
    d.of[FLOPS] = (int64_t)count_flops(candidates, border);
    d.of[LIGHT_FORWARD_TASKS] = light * down, d.of[FORWARD_TASKS] = !light * down;
    d.of[LIGHT_FRONTS] = light * across, d.of[BACKWARD_TASKS] = !light * across;
    if (!is_large(rows)) {
        d.of[TINY_FRONTS] = 2 * rows <= GPU_TILE, d.of[SMALL_FRONTS] = 2 * rows > GPU_TILE;
        d.of[CONTRIBUTION_BYTES] = halves * room_to_pass(rows, scalar_bytes);
        return d;
    }
    const int64_t indices =
        halves * indices_a_half(candidates) + (int64_t)min32(children, GPU_MAPPED_CHILDREN) * rows;
    d.of[SCRATCH_BYTES] = (halves + !shares) * half_bytes + round_up(4 * indices, GPU_LINE);
    d.of[QUEUED_TASKS] = halves * (candidates + (down + 1) * (down + 2) / 2 + STEP_ROUNDS);
    d.of[LARGE_FRONTS] = 1;
    d.of[CROWDED_FRONTS] = children > GPU_MAPPED_CHILDREN;
    d.of[MOST_CANDIDATES] = candidates;
    return d;
}

/* gpu_factor_at describes a front with no pivots yet, whose L and whose D lie at these places. */
HOST_AND_DEVICE dense_front gpu_factor_at(char *l, char *d, int32_t rows, int32_t candidates,
                                          int32_t halves, int64_t scalar_bytes) {
    int32_t *order = (int32_t *)(d + 2 * scalar_bytes * candidates);
    dense_front factor = {rows, candidates, 0, gpu_leading_dimension(rows), l, d, order, 0, 0,
                          0,    0,          0};
    if (halves == 1) return factor;
    factor.u = l + bytes_of_columns(rows, candidates, scalar_bytes);
    factor.row_order = order + candidates;
    return factor;
}

HOST_AND_DEVICE void add_demand(demand *sum, const demand *more) {
    for (int k = 0; k < MOST_CANDIDATES; k++) sum->of[k] += more->of[k];
    if (more->of[MOST_CANDIDATES] > sum->of[MOST_CANDIDATES])
        sum->of[MOST_CANDIDATES] = more->of[MOST_CANDIDATES];
}

/* foreseen_steps returns those that a wave takes if no pivot fails. */
HOST_AND_DEVICE int32_t foreseen_steps(const demand *total) {
    return count_tiles((int32_t)total->of[MOST_CANDIDATES], STEP_COLUMNS);
}

/* gpu_contribution_bytes counts one half. The upper one follows the lower. Both have room to shift,
 * so that a tile's stores split none of the cache's sectors. */
HOST_AND_DEVICE int64_t gpu_contribution_bytes(contribution c, int64_t scalar_bytes) {
    return round_up((contribution_values(&c) + LINE_ROWS) * scalar_bytes, GPU_LINE);
}

/* The wave_counters are a wave's own counters, zero as a factorization starts. */
typedef struct {
    demand claimed;
    int64_t contribution_bytes; /* of the large fronts that are closed */
    struct {
        int32_t count, next, ended;
    } queues[GPU_QUEUE_COUNTERS];
} wave_counters;

typedef struct {
    const int32_t *front;
    int32_t count;
    bool delays; /* whether any front may have delayed a pivot; the sweeps alone need it */
    int32_t vendor_side, vendor_root; /* or 0; see is_left_to_vendor */
    demand total;
    int64_t first_candidate;
    wave_counters *counters;
    /* By lifetime: the first two for good; until the wave's contributions are formed; and the last
     * two until those are used, as the delayed unknowns in `pivots` must be. */
    char *stored, *pivots, *scratch, *passed, *large_contributions;
} gpu_wave;

/* The contribution of a front with so many own pivots and border rows is only gathered. The host
 * then has the vendor's library subtract L times `scaled`, transposed, from the border's columns.
 * A root with so many is only assembled, and that library then finds its Cholesky factor.
 */
HOST_AND_DEVICE bool is_left_to_vendor(const gpu_wave *wave, int32_t own, int32_t border) {
    return border == 0 ? wave->vendor_root > 0 && own >= wave->vendor_root
                       : wave->vendor_side > 0 && min32(own, border) >= wave->vendor_side;
}

/* `stored` holds L and U.  `pivots` holds D and the unknowns, and then the solve's tasks in the
 * order of their kinds. */
HOST_AND_DEVICE int64_t solve_tasks_at(const demand *total, demand_kind kind) {
    int64_t tasks = 0;
    for (int k = FORWARD_TASKS; k < (int)kind; k++) tasks += total->of[k];
    return total->of[PIVOT_BYTES] + tasks * (int64_t)sizeof(gpu_task);
}

HOST_AND_DEVICE int64_t wave_pivot_bytes(const demand *total) {
    return round_up(solve_tasks_at(total, MOST_CANDIDATES), GPU_LINE);
}

HOST_AND_DEVICE int64_t wave_stored_bytes(const demand *total) {
    return total->of[L_BYTES] + wave_pivot_bytes(total);
}

/* `scratch` holds the fronts' own, then the queues, and then the fronts' numbers by their size. */
HOST_AND_DEVICE int64_t front_list_at(const demand *total, demand_kind size) {
    int64_t fronts = 0;
    for (int k = TINY_FRONTS; k < (int)size; k++) fronts += total->of[k];
    return total->of[SCRATCH_BYTES] +
           GPU_QUEUES * total->of[QUEUED_TASKS] * (int64_t)sizeof(gpu_task) + 4 * fronts;
}

HOST_AND_DEVICE int64_t wave_scratch_bytes(const demand *total) {
    return round_up(front_list_at(total, CROWDED_FRONTS), GPU_LINE);
}

#endif
