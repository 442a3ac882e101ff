/* Plain right-looking loops. Panels take 1×1 pivots in order and nothing else, so they fail more
 * often than the real ones, and send the scheduling down its rarer paths. */
#include "test/simulator/fronts.h"

#include "kernels/host.h"
#include "kernels/pivot.h"

#include <stdlib.h>

static double *at(const gpu_front *front, int32_t i, int32_t j) {
    return (double *)front->factor.l + most(i, j) + least(i, j) * front->factor.ld;
}

static double *in_result(const gpu_front *front, int32_t i, int32_t j) {
    const int32_t origin = front->factor.pivots;
    return (double *)front->result.values + (i - origin) + (j - origin) * front->result.ld;
}

static int32_t row_for(const gpu_front *front, const contribution *child, int32_t k) {
    const int32_t own = front->inputs.entries.own;
    if (k < child->delayed) return child->delayed_to + k;
    return shifted_row(child->parent_row[k - child->delayed], own, front->factor.candidates - own);
}

/* Adds the part of the children that lies in the border's columns, or the rest. */
static void add_children(const gpu_front *front, bool to_border) {
    for (int32_t c = 0; c < front->inputs.child_count; c++) {
        const contribution *child = &front->inputs.children[c];
        const int32_t order = child->delayed + child->border;
        for (int32_t j = 0; j < order; j++)
            for (int32_t i = j; i < order; i++) {
                const int32_t row = row_for(front, child, i), column = row_for(front, child, j);
                if (to_border != (least(row, column) >= front->factor.candidates)) continue;
                *(to_border ? in_result : at)(front, row, column) +=
                    ((double *)child->values)[i + j * child->ld];
            }
    }
}

void simulate_assembly(const gpu_front *front, gpu_progress *progress, pivot_rule rule) {
    (void)rule;
    const front_entries *a = &front->inputs.entries;
    const int32_t candidates = front->factor.candidates;
    *progress = (gpu_progress){.end = candidates};
    for (int32_t j = 0; j < candidates; j++) {
        front->factor.order[j] = j;
        for (int32_t i = 0; i < front->factor.rows; i++)
            ((double *)front->factor.l)[i + j * front->factor.ld] = 0;
    }
    for (int32_t j = 0; j < a->own; j++)
        for (int64_t k = a->start[j]; k < a->start[j + 1]; k++)
            *at(front, shifted_row(a->row[k], a->own, candidates - a->own), j) =
                ((const double *)a->values)[k];
    add_children(front, false);

    /* The real kernels write their scratch, so it must be nobody else's. */
    const int64_t size = front->factor.ld * candidates;
    for (int64_t k = 0; k < size; k++)
        ((double *)front->assembled)[k] = ((double *)front->scaled)[k] = NAN;
    for (int32_t k = 0; k < candidates; k++) front->swaps[k] = -1;
    for (int64_t k = 0;
         k < (int64_t)least(front->inputs.child_count, GPU_MAPPED_CHILDREN) * front->factor.rows;
         k++)
        front->child_row[k] = -1;
}

static void exchange(double *a, double *b) {
    const double kept = *a;
    *a = *b;
    *b = kept;
}

/* In the columns before `columns` alone, or in the whole front if that is its rows. */
static void swap(const gpu_front *front, int32_t a, int32_t b, int32_t columns) {
    for (int32_t k = 0; k < columns; k++)
        if (k != b) exchange(at(front, a, k), k == a ? at(front, b, b) : at(front, b, k));
    const int32_t kept = front->factor.order[a];
    front->factor.order[a] = front->factor.order[b];
    front->factor.order[b] = kept;
}

static bool try_pivot(const gpu_front *front, int32_t k, pivot_rule rule) {
    const double pivot = *at(front, k, k);
    double beside = 0;
    for (int32_t i = k + 1; i < front->factor.rows && !rule.definite; i++)
        beside = fmax(beside, fabs(*at(front, i, k)));
    if (fabs(pivot) < rule.null_column ||
        !single_passes(rule.definite ? pivot : fabs(pivot), beside, rule.threshold))
        return false;

    double *column = at(front, k, k) - k, *d = (double *)front->factor.d + 2 * (int64_t)k;
    for (int32_t j = k + 1; j < front->factor.candidates; j++) {
        double *target = at(front, j, j) - j;
        const double l = column[j] / pivot;
        for (int32_t i = j; i < front->factor.rows; i++) target[i] -= column[i] * l;
    }
    for (int32_t i = k; i < front->factor.rows; i++) column[i] /= pivot;
    d[0] = pivot, d[1] = 0;
    return true;
}

void simulate_panel(const gpu_front *front, gpu_progress *p, pivot_rule rule) {
    if (p->done == p->end) return;
    for (int32_t tried = 0; tried < GPU_TILE && p->done < p->end; tried++) {
        if (!try_pivot(front, p->done, rule)) {
            p->end = rule.definite ? p->done : p->end - 1;
            swap(front, p->done, p->end, front->factor.rows);
            break;
        }
        p->done++;
    }
    if (p->done < p->end || rule.definite) return;
    if (worth_another_pass(front->factor.candidates - p->done, p->done - p->pass_start))
        p->end = front->factor.candidates;
    p->pass_start = p->done;
}

/* The host's kernels finish what is left, as a front of its own. */
void simulate_search(const gpu_front *front, gpu_progress *p, pivot_rule rule) {
    const host_kernels *host = host_kernels_for_double();
    const int32_t first = p->done, count = front->factor.candidates - first;
    if (count == 0) return;
    dense_front rest = {front->factor.rows - first,
                        count,
                        0,
                        front->factor.ld,
                        at(front, first, first),
                        (double *)front->factor.d + 2 * (int64_t)first,
                        front->swaps};
    for (int32_t k = 0; k < count; k++) rest.order[k] = k;
    void *scratch = malloc(host->eliminate_scratch_bytes(rest.rows, count));
    const host_team alone = {1, malloc(host->thread_scratch_bytes)};
    if (!scratch || !alone.scratch) abort();
        /* In a region of its own the thread's number is 0, which is where its scratch is. */
#pragma omp parallel num_threads(1)
    host->eliminate(&rest, rule, scratch, alone);
    free(scratch);
    free(alone.scratch);

    for (int32_t k = 0; k < count; k++) {
        int32_t from = rest.order[k];
        while (from < k) from = rest.order[from];
        swap(front, first + k, first + from, first);
    }
    p->done = p->end = first + rest.pivots;
}

void simulate_contribution(const gpu_front *front, gpu_progress *progress, pivot_rule rule) {
    (void)rule;
    const dense_front *f = &front->factor;
    if (progress->done != f->pivots) abort();
    for (int32_t j = f->pivots; j < f->rows; j++) {
        double *target = in_result(front, j, j);
        for (int32_t i = j; i < f->rows; i++)
            target[i - j] = j < f->candidates ? *at(front, i, j) : 0;
        for (int32_t k = 0; k < f->pivots && j >= f->candidates; k++) {
            const pivot_row d = row_of_d(f->d, k);
            const double *l = at(front, j, k);
            const double scaled = *l * d.diagonal + *at(front, j, d.partner) * d.beside;
            for (int32_t i = 0; i < f->rows - j; i++) target[i] -= l[i] * scaled;
        }
    }
    add_children(front, true);
}
