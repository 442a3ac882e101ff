/* Chooses the diagonal of an unsymmetric matrix. A complete matching of the greatest product gives
 * each row a column, and its prices give units in which those entries are near 1 and none is much
 * larger. */
#include "lib/analysis/block_form.h"

#include "lib/matrix/values.h"
#include "ordering/ordering.h"

/* Scaled entries from 2 to this power on are all as good as each other. */
enum { STRONG_EXPONENT = -1 };
/* With this share of the entries mirrored, moving columns would spoil the pattern. Pivots are then
 * found beside the diagonal, as those of a symmetric matrix are. */
#define MIRRORED_SHARE 0.9

double mark_sides(const sparse_matrix *a, uint8_t *sides) {
    const csr_matrix *csr = &a->csr;
    int64_t given = 0, mirrored = 0;
#pragma omp parallel for num_threads(threads_for(a->run, (double)csr->start[csr->n])) reduction(+ : given, mirrored)
    for (int32_t i = 0; i < csr->n; i++)
        for (int64_t p = csr->start[i]; p < csr->start[i + 1]; p++) {
            const uint8_t own =
                csr->column[p] == i ? GIVEN | MIRROR_GIVEN : sides_of(&a->sources, p);
            if (sides) sides[p] = own;
            given += own & GIVEN && csr->column[p] != i;
            mirrored += own == (GIVEN | MIRROR_GIVEN) && csr->column[p] != i;
        }
    return mirrored == given ? 1 : (double)mirrored / (double)given;
}

/* match returns false when memory runs out. Rows that it cannot match get the column −1. */
static bool match(runtime *run, sparse_matrix *a, block_form *form) {
    const csr_matrix *csr = &a->csr;
    const int64_t entries = csr->start[csr->n];
    const int threads = threads_for(run, (double)entries);
    SCOPED arena scratch = {.counter = &run->host_memory};
    uint16_t *cost = arena_allocate(&scratch, entries, sizeof *cost);
    int64_t *work = arena_allocate(&scratch, matching_work_size(csr->n, threads), sizeof *work);
    const matching found = {.column_of = form->column_of,
                            .row_potential = arena_allocate(&scratch, csr->n, sizeof(int32_t)),
                            .column_potential = arena_allocate(&scratch, csr->n, sizeof(int32_t))};
    if (scratch.failed) return false;
    if (a->valid) run->kernels->count_doublings(csr, STRONG_EXPONENT, cost, threads);
    for (int64_t p = 0; p < entries && !a->valid; p++)
        cost[p] = form->sides[p] & GIVEN ? 0 : NO_EDGE;
    match_completely(&(graph){csr->n, csr->start, csr->column}, cost, threads, work, found);
    if (a->valid) keep_matched_units(a, found.row_potential, found.column_potential);
    return true;
}

/* invert_matching returns whether all rows are matched. */
static bool invert_matching(int32_t n, const block_form *form) {
    int32_t matched = 0;
    for (int32_t j = 0; j < n; j++) form->row_of[j] = -1;
    for (int32_t i = 0; i < n; i++)
        if (form->column_of[i] >= 0) form->row_of[form->column_of[i]] = i, matched++;
    return matched == n;
}

/* Each row that is left takes the free column at the start of its chain, which is its own if it can
 * be. */
static void close_chains(int32_t n, const block_form *form) {
    for (int32_t i = 0; i < n; i++) {
        if (form->column_of[i] >= 0) continue;
        int32_t j = i;
        while (form->row_of[j] >= 0) j = form->row_of[j];
        form->column_of[i] = j, form->row_of[j] = i;
    }
}

static bool may_keep_own_column(const block_form *form, int32_t i) {
    return !form->block || form->block[i] == form->block[form->row_of[i]];
}

/* restore_diagonal gives each row its own column again if that lies in its block. The other rows
 * skip those columns along the matching's cycles. It returns whether any row has changed. */
static bool restore_diagonal(int32_t n, const block_form *form) {
    bool has_changed = false;
    for (int32_t i = 0; i < n; i++)
        while (!may_keep_own_column(form, i) && may_keep_own_column(form, form->column_of[i]))
            form->column_of[i] = form->column_of[form->column_of[i]];
    for (int32_t i = 0; i < n; i++) {
        if (!may_keep_own_column(form, i)) continue;
        has_changed |= form->column_of[i] != i;
        form->column_of[i] = i;
    }
    invert_matching(n, form);
    return has_changed;
}

/* A restored diagonal has weak entries, which need partners in their own block. */
static mf_status pair_weak_pivots(runtime *run, sparse_matrix *a, block_form *form) {
    pivot_pairs pairs = {form->memory};
    const mf_status status = find_pairs(run, &a->csr, &pairs);
    form->memory = pairs.memory;
    int32_t *partner = form->partner = status == MF_OK ? pairs.partner : NULL;
    for (int32_t i = 0; partner && i < a->csr.n; i++) {
        const int32_t j = partner[i];
        if (j >= 0 &&
            (form->column_of[i] != i || (form->block && form->block[i] != form->block[j])))
            partner[i] = partner[j] = -1;
    }
    return status;
}

static mf_status choose_form(runtime *run, sparse_matrix *a, bool fixed, block_form *form) {
    const int32_t n = a->csr.n;
    form->sides = arena_allocate(&form->memory, a->csr.start[n], sizeof *form->sides);
    form->column_of = arena_allocate(&form->memory, n, sizeof(int32_t));
    form->row_of = arena_allocate(&form->memory, n, sizeof(int32_t));
    if (form->memory.failed) return out_of_memory(run, "matching");
    const double mirrored = mark_sides(a, form->sides);
    form->is_mirrored = mirrored == 1;
    if (!match(run, a, form)) return out_of_memory(run, "matching");

    form->levels = 1;
    if (!invert_matching(n, form))
        close_chains(n, form);
    else if (!form->is_whole && !cut_into_blocks(&a->csr, form))
        return out_of_memory(run, "finding the blocks");
    const bool is_weakened = (fixed || mirrored >= MIRRORED_SHARE) && restore_diagonal(n, form);
    for (int32_t i = 0; i < n; i++) form->is_permuted |= form->column_of[i] != i;
    return is_weakened && !fixed && a->valid ? pair_weak_pivots(run, a, form) : status_of(run);
}

mf_status find_block_form(runtime *run, sparse_matrix *a, bool whole, bool fixed,
                          block_form *form) {
    form->is_whole = whole || fixed;
    const int64_t timed = begin_span(&run->times, "match");
    const mf_status status = choose_form(run, a, fixed, form);
    end_span(&run->times, timed);
    return status;
}
