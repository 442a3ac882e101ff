/* A weighted matching gives each row a large entry in a column of its own. Two matched unknowns
 * with weak diagonals can only be eliminated together. One of them is delayed until it meets the
 * other's front, which tells in advance what it costs to keep them apart. */
#include "lib/analysis/pairs.h"

#include "lib/analysis/graphs.h"

/* A scaled diagonal entry below this is unlikely to pass the threshold test alone. */
#define FAILING_DIAGONAL 0.01
/* Scaled entries from 2 to this power on are all as good as each other. */
enum { STRONG_EXPONENT = -1 };
/* Fronts that keep the pairs together are larger too, so small excesses are not worth it. */
#define TOLERATED_EXCESS 0.5
/* An ordering takes as long as some 10⁴ flops an entry, and serves ten factorizations or more. */
#define ORDERING_FLOPS_AN_ENTRY 1e3
/* A scaled entry from here on still makes a 2×2 pivot of the pair that the tree has. */
#define USABLE_ENTRY (1.0 / 32)

/* Pairs fit the graph if this share of their neighbours are pairs too, judged on so many rows. */
#define FITTING_SHARE (2.0 / 3)
enum { SAMPLED_ROWS = 2000 };

static bool is_weak(const double *diagonal, int32_t i) { return diagonal[i] < FAILING_DIAGONAL; }

/* choose_partners pairs the matched unknowns of which one has a weak diagonal, or `both`, and
 * returns the number of pairs. */
static int32_t choose_partners(int32_t n, const int32_t *column_of, const double *diagonal,
                               bool both, int32_t *partner) {
    int32_t count = 0;
    for (int32_t i = 0; i < n; i++) partner[i] = -1;
    for (int32_t first = 0; first < n; first++) {
        /* Along the matching's cycles, so that they fall into pairs with none left between. */
        for (int32_t i = first, j = column_of[i];
             j >= 0 && j != i && partner[i] < 0 && partner[j] < 0;) {
            if (is_weak(diagonal, i) + is_weak(diagonal, j) < 1 + both) break;
            partner[i] = j, partner[j] = i;
            count++;
            i = column_of[j];
            j = i < 0 ? i : column_of[i];
        }
    }
    return count;
}

/* Where the matches of neighbours are neighbours too, as states and their equations are in optimal
 * control, joining the pairs adds no fill. In a flow, pressures would widen the separators. */
static bool pairs_fit(const graph *g, const double *diagonal, const int32_t *column_of) {
    int64_t neighbours = 0, fitting = 0;
    for (int64_t k = 0, samples = min32(g->vertices, SAMPLED_ROWS); k < samples; k++) {
        const int32_t i = (int32_t)(k * g->vertices / samples);
        if (column_of[i] < 0 || column_of[i] == i || !is_weak(diagonal, i)) continue;
        for (int64_t p = g->start[i]; p < min64(g->start[i + 1], g->start[i] + SAMPLED_ROWS); p++) {
            const int32_t j = g->neighbour[p], match = column_of[j];
            if (j == i) continue;
            neighbours++;
            fitting += match >= 0 && match != j && are_adjacent(g, column_of[i], match);
        }
    }
    return (double)fitting > FITTING_SHARE * (double)neighbours;
}

mf_status find_pairs(runtime *run, const csr_matrix *a, pivot_pairs *pairs) {
    const int threads = threads_for(run, (double)a->start[a->n]);
    arena scratch = {.counter = &run->host_memory};
    uint16_t *cost = arena_allocate(&scratch, a->start[a->n], sizeof *cost);
    int64_t *work = arena_allocate(&scratch, matching_work_size(a->n, threads), sizeof *work);
    double *diagonal = arena_allocate(&scratch, a->n, sizeof *diagonal);
    const matching found = {.column_of = arena_allocate(&scratch, a->n, sizeof(int32_t)),
                            .row_potential = arena_allocate(&scratch, a->n, sizeof(int32_t)),
                            .column_potential = arena_allocate(&scratch, a->n, sizeof(int32_t))};
    pairs->partner = arena_allocate(&pairs->memory, a->n, sizeof(int32_t));
    const bool allocated = !scratch.failed && pairs->partner;
    if (allocated) {
        const int64_t timed = begin_span(&run->times, "match");
        const graph g = {a->n, a->start, a->column};
        run->kernels->count_doublings(a, STRONG_EXPONENT, cost, threads);
        match_cheaply(&g, cost, threads, work, found);
        run->kernels->scaled_entries(a, NULL, diagonal, threads);
        /* A weak pivot whose match is strong only has to wait for that one, which costs less than
         * pairs that do not fit. */
        const bool both = !pairs_fit(&g, diagonal, found.column_of);
        if (choose_partners(a->n, found.column_of, diagonal, both, pairs->partner) == 0)
            pairs->partner = NULL;
        end_span(&run->times, timed);
    }
    arena_free(&scratch);
    return allocated ? MF_OK : out_of_memory(run, "matching");
}

static int32_t front_of(const assembly_tree *tree, int32_t unknown) {
    return count_below(tree->first, tree->fronts, tree->position[unknown] + 1) - 1;
}

/* change[f] comes in as the pivots that start their delay in front f, less those that end it there.
 */
static double excess_flops(const assembly_tree *tree, int32_t *change, int32_t *received) {
    double excess = 0;
    for (int32_t f = 0; f < tree->fronts; f++) {
        const int32_t passed = received[f] + change[f];
        excess += count_flops(own_pivots(tree, f) - change[f], border_rows(tree, f) + passed) -
                  front_flops(tree, f);
        received[tree->parent[f]] += passed;
    }
    return excess;
}

bool worth_reordering(runtime *run, const csr_matrix *a, const pivot_pairs *pairs,
                      const assembly_tree *tree) {
    if (!pairs->partner) return false;
    arena scratch = {.counter = &run->host_memory};
    int32_t *change = arena_allocate_zeros(&scratch, tree->fronts, sizeof *change);
    int32_t *received = arena_allocate_zeros(&scratch, tree->fronts + 1, sizeof *received);
    double *to_old_partner = arena_allocate(&scratch, a->n, sizeof *to_old_partner);
    double excess = 0, flops = 0;
    if (!scratch.failed) {
        run->kernels->scaled_entries(a, tree->partner, to_old_partner, threads_for(run, a->n));
        for (int32_t i = 0; i < a->n; i++) {
            if (pairs->partner[i] < 0 || to_old_partner[i] >= USABLE_ENTRY) continue;
            const int32_t from = front_of(tree, i), to = front_of(tree, pairs->partner[i]);
            if (from < to) change[from]++, change[to]--;
        }
        excess = excess_flops(tree, change, received);
        for (int32_t f = 0; f < tree->fronts; f++) flops += front_flops(tree, f);
    }
    arena_free(&scratch);
    return excess >
           fmax(TOLERATED_EXCESS * flops, ORDERING_FLOPS_AN_ENTRY * (double)a->start[a->n]);
}
