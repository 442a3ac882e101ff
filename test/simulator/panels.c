/* Eliminating a large front, by plain right-looking loops. Panels take 1×1 pivots in order and
 * nothing else, so they fail more often than the real ones, and send the scheduling down its rarer
 * paths. */
#include "kernels/pivot.h"
#include "test/simulator/typed.h"

#include <stdlib.h>
#include <string.h>

/* at returns the place of entry (i, j), which in a symmetric front is also that of its mirror
 * image.
 */
static scalar *at(const dense_front *front, int32_t i, int32_t j) {
    return (scalar *)half_of_front(front, i < j).l + max32(i, j) + min32(i, j) * front->ld;
}

static void exchange(scalar *a, scalar *b) {
    const scalar kept = *a;
    *a = *b;
    *b = kept;
}

static void exchange_names(int32_t *order, int32_t a, int32_t b) {
    const int32_t kept = order[a];
    order[a] = order[b];
    order[b] = kept;
}

/* swap_in_half exchanges two rows of L D U, or in the upper half two columns. These three work in
 * the columns of a half before `columns` alone, or in the whole front if that is its rows. */
static void swap_in_half(dense_front *front, int half, int32_t a, int32_t b, int32_t columns) {
    for (int32_t k = 0; k < columns; k++)
        exchange(half ? at(front, k, a) : at(front, a, k),
                 half ? at(front, k, b) : at(front, b, k));
    exchange_names(half ? front->order : front->row_order, a, b);
    front->is_odd ^= a != b;
}

static void swap_symmetric(const dense_front *front, int32_t a, int32_t b, int32_t columns) {
    for (int32_t k = 0; k < columns; k++)
        if (k != b) exchange(at(front, a, k), k == a ? at(front, b, b) : at(front, b, k));
    for (int32_t k = min32(a, b) + 1; min32(a, b) < columns && k <= max32(a, b); k++) {
        *at(front, k, min32(a, b)) = mirrored(*at(front, k, min32(a, b)));
        if (k < max32(a, b)) *at(front, max32(a, b), k) = mirrored(*at(front, max32(a, b), k));
    }
    exchange_names(front->order, a, b);
}

static void swap(dense_front *front, int half, int32_t a, int32_t b, int32_t columns) {
    if (front->row_order)
        swap_in_half(front, half, a, b, columns);
    else
        swap_symmetric(front, a, b, columns);
}

static scalar *column_in(const dense_front *front, int half, int32_t j) {
    return (scalar *)half_of_front(front, half).l + j * front->ld;
}

static bool try_pivot(const dense_front *front, int32_t k, pivot_rule rule) {
    const int halves = halves_of(front);
    scalar *d = (scalar *)front->d + 2 * (int64_t)k;
    const scalar pivot = on_diagonal(*at(front, k, k));
    real beside = 0;
    for (int32_t i = k + 1; i < tested_rows(front) && !rule.definite; i++)
        beside = larger(beside, larger(magnitude(*at(front, i, k)), magnitude(*at(front, k, i))));
    if (larger(magnitude(pivot), beside) < rule.null_column ||
        !single_passes(rule.definite ? real_part(pivot) : magnitude(pivot), beside, rule.threshold))
        return false;

    for (int half = 0; half < halves; half++)
        for (int32_t j = k + 1; j < front->candidates; j++) {
            scalar *target = column_in(front, half, j), *column = column_in(front, half, k);
            const scalar l = mirrored(column_in(front, 1 - half, k)[j]) / pivot;
            for (int32_t i = j; i < front->rows; i++) target[i] -= column[i] * l;
        }
    for (int half = 0; half < halves; half++) {
        scalar *column = column_in(front, half, k);
        for (int32_t i = k; i < front->rows; i++) column[i] = i == k ? 1 : column[i] / pivot;
    }
    d[0] = pivot, d[1] = 0;
    return true;
}

static void try_panel(dense_front *front, large_front *p, pivot_rule rule) {
    for (int32_t tried = 0; tried < STEP_COLUMNS && p->done < p->end; tried++, p->done++) {
        if (try_pivot(front, p->done, rule)) continue;
        p->end = rule.definite ? p->done : p->end - 1;
        for (int half = 0; half < halves_of(front); half++)
            swap(front, half, p->done, p->end, front->rows);
        break;
    }
    if (p->done < p->end) return;
    if (rule.definite || p->done == front->candidates)
        p->stage = AT_END;
    else if (worth_another_round(front->candidates - p->done, p->done - p->round_start))
        p->end = front->candidates;
    else
        p->stage = AT_SEARCH;
    p->round_start = p->done;
}

void run_eliminate(gpu *g, const command *c) {
    if (!is_at_hand(g, c)) return;
    for (large_front *p = g->large; p < g->large + g->large_count; p++)
        for (int64_t step = 0; step < c->count; step++) {
            if (p->stage == AT_LAST_PANEL) p->stage = AT_END;
            if (p->stage == AT_PANELS)
                try_panel(&c->factors.fronts[p->number].factor, p, c->factors.rule);
        }
}

void eliminate_completely(const gpu *g, dense_front *front, pivot_rule rule) {
    const host_front_kernels *host = host_kernels_of(halves_of(front));
    const int64_t bytes = host->eliminate_scratch_bytes(front->rows, front->candidates);
    void *scratch = aligned_alloc(64, round_up(bytes, 64));
    insist(scratch, "memory to simulate with");
    host->eliminate(front, rule, scratch, g->team);
    free(scratch);
}

static void copy_rest(const dense_front *front, const dense_front *rest, bool back) {
    const int32_t first = front->rows - rest->rows;
    for (int half = 0; half < halves_of(front); half++)
        for (int32_t j = 0; j < rest->candidates; j++) {
            scalar *there = column_in(front, half, first + j) + first,
                   *here = column_in(rest, half, j);
            memcpy(back ? there : here, back ? here : there, rest->rows * sizeof(scalar));
        }
}

/* The host's kernels finish what is left, as a front of its own. That is a copy, since they may
 * write to the padding of its columns. */
static void search_front(const gpu *g, dense_front *front, large_front *p, pivot_rule rule) {
    const int32_t first = p->done, count = front->candidates - first;
    int32_t *order = resized(NULL, 2 * (int64_t)count * (int64_t)sizeof *order);
    const int64_t bytes = 2 * front->ld * count * (int64_t)sizeof(scalar);
    scalar *values = memset(resized(NULL, bytes), 0, bytes);
    dense_front rest = {.rows = front->rows - first,
                        .candidates = count,
                        .ld = front->ld,
                        .l = values,
                        .d = (scalar *)front->d + 2 * (int64_t)first,
                        .order = order,
                        .schur_rows = front->schur_rows,
                        .u = values + front->ld * count,
                        .row_order = front->row_order ? order + count : NULL};
    for (int32_t k = 0; k < count; k++) order[k] = order[count + k] = k;
    copy_rest(front, &rest, false);
    eliminate_completely(g, &rest, rule);
    copy_rest(front, &rest, true);
    free(values);
    for (int half = 0; half < halves_of(front); half++) {
        const int32_t *of_rows = half_of_front(&rest, 1 - half).order;
        for (int32_t k = 0; k < count; k++) {
            int32_t from = of_rows[k];
            while (from < k) from = of_rows[from]; /* an earlier swap moved it there */
            swap(front, half, first + k, first + from, first);
        }
    }
    free(order);
    p->done = p->end = first + rest.pivots;
    p->stage = rest.pivots > 0 ? AT_LAST_PANEL : AT_END;
}

void run_search(gpu *g, const command *c) {
    if (!is_at_hand(g, c)) return;
    for (large_front *p = g->large; p < g->large + g->large_count; p++)
        if (p->stage == AT_SEARCH)
            search_front(g, &c->factors.fronts[p->number].factor, p, c->factors.rule);
}
