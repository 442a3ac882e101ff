/* Prepares the null and nearly null pivots of D for the search of the null space. No change here
 * moves an eigenvalue that is above the cutoff, or changes a pivot's sign. */
#include "kernels/pivot.h"
#include "lib/queries/typed.h"

/* The solves blow rounding errors up by the inverse of this share of the tolerance, and project
 * them out again. */
#define MIN_PIVOT_SHARE BY_PRECISION(1e-4, 1e-3)
/* Under a lower tolerance, rounding would hide a revived pivot's vector. */
#define MIN_REVIVING_TOLERANCE BY_PRECISION(2 * DBL_EPSILON, 5e-8)

enum { MAX_REVIVED = 16 };

/* A 2×2 pivot [0 ε; ε 1] has the eigenvalue −ε², whose inverse would drown every other. */
static void lift_tiny_pivots(const assembly_tree *tree, const factors *stored, double least_pivot) {
    for (int32_t f = 0; f < tree->fronts; f++) {
        scalar *d = stored->fronts[f].d;
        for (int32_t k = 0; k < stored->fronts[f].pivots; k++) {
            const scalar inverse = row_of_inverse(d, k).diagonal;
            const double size = full_magnitude(inverse);
            if (size * least_pivot > 1)
                d[2 * (int64_t)k] += conjugate(inverse) / size * least_pivot;
        }
    }
}

/* visit_null_pivots counts those of these fronts. It gives each the pivot `value`, and lists it if
 * there is a list. */
static int32_t visit_null_pivots(const factors *stored, span fronts, scalar value, int32_t *list) {
    int32_t count = 0;
    for (int32_t f = fronts.first; f < fronts.end; f++) {
        const dense_front *front = &stored->fronts[f];
        scalar *d = front->d;
        for (int32_t k = 0; k < front->pivots; k++) {
            const pivot_row row = row_of_d(d, k);
            if (row.partner != k || row.diagonal != 0) continue;
            d[2 * (int64_t)k] = value;
            if (list) list[count] = front->order[k];
            count++;
        }
    }
    return count;
}

/* find_pivot_rows returns the row that each column's pivot has eliminated, or NULL. */
static const int32_t *find_pivot_rows(const assembly_tree *tree, const factors *stored,
                                      arena *memory) {
    int32_t *row = arena_allocate(memory, 2 * (int64_t)tree->n, sizeof *row);
    for (int32_t i = 0; row && i < tree->n; i++) row[i] = i;
    for (int32_t f = 0; row && f < tree->fronts; f++)
        follow_rows(&stored->fronts[f], row, row + tree->n);
    return row;
}

static bool name_dropped_rows(null_space *null, const int32_t *row_of_pivot) {
    null->dropped[ROWS] = arena_allocate(&null->memory, null->dropped_count, sizeof(int32_t));
    if (!row_of_pivot || !null->dropped[ROWS]) return false;
    for (int32_t k = 0; k < null->dropped_count; k++)
        null->dropped[ROWS][k] = row_of_pivot[null->dropped[COLUMNS][k]];
    return true;
}

/* A null pivot drops its equation, which then collects the rounding errors of all that its vector
 * touches. So where a part has few, they become tiny pivots, whose vectors the iteration finds and
 * the solve projects out. Where it has many, that would take a dense block of vectors. */
static bool sort_null_pivots(const assembly_tree *tree, factors *stored, double revived_pivot) {
    null_space *null = &stored->null;
    null->dropped[ROWS] = null->dropped[COLUMNS] =
        arena_allocate(&null->memory, stored->summary.zero, sizeof(int32_t));
    if (!null->dropped[COLUMNS]) return false;
    for (int32_t part = 0; part < count_parts(tree); part++) {
        const span fronts = fronts_of_part(tree, part);
        const int32_t count =
            visit_null_pivots(stored, fronts, 0, null->dropped[COLUMNS] + null->dropped_count);
        const bool is_empty = count == length(unknowns_of_part(tree, part));
        if ((is_empty ? stored->summary.zero : count) > MAX_REVIVED || revived_pivot == 0)
            null->dropped_count += count;
        else
            visit_null_pivots(stored, fronts, revived_pivot, NULL);
    }
    stored->summary.zero = null->dropped_count;
    return true;
}

mf_status prepare_pivots(solve_context *work, double tolerance, double null_column) {
    factors *stored = work->factors;
    const double least_pivot = MIN_PIVOT_SHARE * tolerance;
    const bool any_tiny = stored->summary.smallest_pivot < least_pivot;
    if (!any_tiny && stored->summary.zero == 0) return MF_OK;
    const runtime *run = work->run;
    need_whole_pattern(run);
    const int32_t *row_of_pivot = NULL;
    if (run->remote && run->remote->lend_pivots(run->peers, &row_of_pivot) != MF_OK)
        return status_of(run);
    SCOPED arena scratch = {.counter = &work->run->host_memory};
    const char *copy =
        has_gpu_fronts(stored) ? fetch_pivots(&stored->gpu, &scratch, stored->fronts) : NULL;
    bool done = copy || !has_gpu_fronts(stored);
    const bool any_null = stored->summary.zero > 0;
    if (done && any_tiny) lift_tiny_pivots(work->tree, stored, least_pivot);
    if (done && any_null)
        done = sort_null_pivots(work->tree, stored,
                                tolerance < MIN_REVIVING_TOLERANCE ? 0 : null_column);
    if (done && any_null && work->tree->kind == LDU)
        done = name_dropped_rows(&stored->null,
                                 row_of_pivot ? row_of_pivot
                                              : find_pivot_rows(work->tree, stored, &scratch));
    if (copy) restore_pivots(&stored->gpu, copy);
    if (run->remote) run->remote->return_pivots(run->peers);
    if (link_status(link_of(work)) != MF_OK || done) return status_of(work->run);
    return out_of_memory(work->run, "looking for the null space");
}
