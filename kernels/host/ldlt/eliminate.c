/* Partial LDLᵀ of a front by panels, with the a-posteriori threshold test.
 *
 * A panel pivots inside its diagonal block alone, applies that to the rows below, and only then
 * tests the entries of L. It keeps the pivots before the first failure, and moves the columns that
 * failed behind the other candidates. When nothing fails, this is the data flow of Cholesky. What
 * is left after the panels gets a complete search, and what fails that is delayed.
 *
 * A diagonal block is a small front without a border, so it is factored by the same code. One
 * thread of a team does that for the next panel while the others finish the update. */
#include "kernels/host/variant.h"

#include <string.h>

static void eliminate_by(dense_front *front, pivot_rule rule, int32_t width, scalar *scratch,
                         host_team team);

static int64_t block_size(int32_t width) {
    return round_up(round_up(width, LANES) * width, PATCH_ROWS);
}

int64_t scratch_to_eliminate(int32_t rows, int32_t candidates) {
    const int32_t width = min32(candidates, PANEL_WIDTH);
    const int64_t inner = width > BLOCK_WIDTH ? block_size(BLOCK_WIDTH) : 0;
    return (block_size(width) + inner + panel_scratch_size(rows, width)) * (int64_t)sizeof(scalar);
}

/* A trial is the next panel of a front, and the copy of its diagonal block. */
typedef struct {
    dense_front *front;
    pivot_rule rule;
    int32_t widest, end; /* of a panel, and of the candidates that are still worth trying */
    scalar *scratch;
    host_team team;
    dense_front block;
    int32_t order[PANEL_WIDTH];
    bool is_factored; /* the block, ahead of its turn */
} trial;

static int32_t next_width(const trial *t) {
    return min32(t->widest, length(first_band(t->front, (span){t->front->pivots, t->end})));
}

/* factor_block factors the trial's copy of the next diagonal block. */
static void factor_block(void *context) {
    trial *t = context;
    const dense_front *front = t->front;
    const int32_t first = front->pivots, width = next_width(t);
    dense_front *block = &t->block;
    *block = (dense_front){.rows = width,
                           .candidates = width,
                           .ld = round_up(width, LANES),
                           .l = t->scratch,
                           .d = (scalar *)front->d + 2 * (int64_t)first,
                           .order = t->order};
    memset(block->l, 0, block_size(width) * sizeof(scalar));
    for (int32_t j = 0; j < width; j++) {
        memcpy(column_of(block, j) + j, column_of(front, first + j) + first + j,
               (width - j) * sizeof(scalar));
        block->order[j] = j;
    }
    pivot_rule rule = t->rule;
    rule.threshold = fmax(rule.threshold, BLOCK_THRESHOLD);
    if (width > BLOCK_WIDTH)
        eliminate_by(block, rule, BLOCK_WIDTH, t->scratch + block_size(width),
                     (host_team){1, t->team.scratch});
    search_pivots(block, rule, false);
    t->is_factored = true;
}

/* Brings the next candidates of the front into the order that the block chose. */
static void follow_order(const dense_front *front, const dense_front *block) {
    for (int32_t k = 0; k < block->rows; k++) {
        int32_t from = block->order[k];
        while (from < k) from = block->order[from]; /* an earlier swap moved it there */
        swap_candidates(front, front->pivots + k, front->pivots + from);
    }
}

static void try_panel(trial *t) {
    dense_front *front = t->front;
    if (!t->is_factored) factor_block(t);
    t->is_factored = false;
    const dense_front *block = &t->block;
    const int32_t first = front->pivots, width = block->rows;
    scalar *scratch = t->scratch + block_size(width);
    bool failed[PANEL_WIDTH] = {false};

    follow_order(front, block);
    const double threshold = t->rule.definite ? 0 : t->rule.threshold;
    const int32_t kept = solve_panel(front, block, threshold, failed, scratch, t->team);
    restore_panel(front, block, kept, scratch, t->team);
    for (int32_t j = 0; j < kept; j++)
        memcpy(column_of(front, first + j) + first + j, column_of(block, j) + j,
               (width - j) * sizeof(scalar));
    front->pivots += kept;
    const span pivots = {first, front->pivots};
    if (t->team.size > 1 && kept == width && pivots.end < t->end) {
        const look_ahead next = {pivots.end + next_width(t), factor_block, t};
        update_and_look_ahead(front, pivots, &next, t->team);
        return;
    }
    update_candidates(front, front, pivots, t->team);

    if (t->rule.definite && kept < width) t->end = front->pivots;
    for (int32_t j = width - 1; j >= kept && !t->rule.definite; j--)
        if (failed[j]) swap_candidates(front, first + j, --t->end);
}

static void eliminate_by(dense_front *front, pivot_rule rule, int32_t width, scalar *scratch,
                         host_team team) {
    trial t = {.front = front, .rule = rule, .widest = width, .scratch = scratch, .team = team};
    int32_t before;
    do {
        before = front->pivots;
        for (t.end = front->candidates; front->pivots < t.end && may_spend(team, 0);) try_panel(&t);
    } while (!rule.definite &&
             worth_another_round(front->candidates - front->pivots, front->pivots - before));
}

void eliminate_front(dense_front *front, pivot_rule rule, void *scratch, host_team team) {
    front->pivots = 0;
    eliminate_by(front, rule, PANEL_WIDTH, scratch, team);
    if (rule.definite || !may_spend(team, 0)) return;
    /* A zero block on the diagonal that is wider than a panel hides every partner from it. */
    if (front->candidates - front->pivots > PANEL_WIDTH) {
        seat_partners(front);
        eliminate_by(front, rule, PANEL_WIDTH, scratch, team);
    }
    if (may_spend(team, 0)) search_pivots(front, rule, true);
}
