/* Partial L D U of a front by panels, with the a-posteriori threshold test on both L and U.
 *
 * A panel exchanges rows and columns inside its diagonal block alone, applies that block to each
 * half's rows below, and only then tests their entries. It keeps the pivots before the first
 * failure, and moves those that failed behind the other candidates. What is left after the panels
 * gets a complete search, and what fails that is delayed. */
#include "kernels/host/ldu/ldu.h"

#include <string.h>

/* So few candidates go straight to the search, which costs less than one panel. */
enum { FEW_CANDIDATES = 8 };

static void eliminate_by(square *s, pivot_rule rule, int32_t width, scalar *scratch,
                         host_team team);

static int64_t block_size(int32_t width) { return round_up((int64_t)width * width, PATCH_ROWS); }

int64_t scratch_for_square(int32_t rows, int32_t candidates) {
    if (candidates <= FEW_CANDIDATES) return sizeof(scalar);
    const int32_t width = min32(candidates, PANEL_WIDTH);
    const int64_t inner = width > BLOCK_WIDTH ? block_size(BLOCK_WIDTH) : 0;
    return 2 * (block_size(width) + inner + panel_scratch_size(rows, width)) *
           (int64_t)sizeof(scalar);
}

/* copy_triangle copies the first columns of a triangle of this order, from the diagonal down. */
static void copy_triangle(const dense_front *from, int32_t from_first, const dense_front *to,
                          int32_t to_first, int32_t columns, int32_t order) {
    for (int32_t j = 0; j < columns; j++)
        memcpy(column_of(to, to_first + j) + to_first + j,
               column_of(from, from_first + j) + from_first + j, (order - j) * sizeof(scalar));
}

/* factor_block factors a copy of the diagonal block of the next candidates. */
static void factor_block(const square *s, square *block, pivot_rule rule, scalar *scratch,
                         host_team team) {
    const int32_t width = block->lower->rows;
    memset(block->lower->l, 0, 2 * block_size(width) * sizeof(scalar));
    copy_triangle(s->lower, s->lower->pivots, block->lower, 0, width, width);
    copy_triangle(&s->upper, s->lower->pivots, &block->upper, 0, width, width);
    for (int32_t j = 0; j < width; j++) block->lower->order[j] = block->lower->row_order[j] = j;
    rule.threshold = fmax(rule.threshold, BLOCK_THRESHOLD);
    team.size = 1;
    team.watch = NULL;
    if (width > BLOCK_WIDTH) eliminate_by(block, rule, BLOCK_WIDTH, scratch, team);
    search_square(block, rule, false);
}

/* follow_order brings the next rows, or columns, of the front into the order that the block chose.
 */
static void follow_order(const square *s, const int32_t *order, int32_t width,
                         void (*swap)(const square *s, int32_t a, int32_t b)) {
    for (int32_t k = 0; k < width; k++) {
        int32_t from = order[k];
        while (from < k) from = order[from]; /* an earlier swap moved it there */
        swap(s, s->lower->pivots + k, s->lower->pivots + from);
    }
}

/* try_panel tries the next `width` candidates, and returns where those still worth trying end. */
static int32_t try_panel(square *s, pivot_rule rule, int32_t width, int32_t end, scalar *scratch,
                         host_team team) {
    const int32_t first = s->lower->pivots;
    int32_t order[PANEL_WIDTH], row_order[PANEL_WIDTH];
    bool failed[PANEL_WIDTH] = {false};
    square block = square_of(&(dense_front){.rows = width,
                                            .candidates = width,
                                            .ld = width,
                                            .l = scratch,
                                            .d = (scalar *)s->lower->d + 2 * (int64_t)first,
                                            .order = order,
                                            .u = scratch + block_size(width),
                                            .row_order = row_order});
    scalar *for_l = scratch + 2 * block_size(width),
           *for_u = for_l + panel_scratch_size(s->lower->rows, width);

    factor_block(s, &block, rule, for_l, team);
    follow_order(s, row_order, width, swap_rows);
    follow_order(s, order, width, swap_columns);
    solve_panel(s->lower, &block.upper, rule.threshold, failed, for_l, team);
    const int32_t kept = solve_panel(&s->upper, block.lower, rule.threshold, failed, for_u, team);
    restore_panel(s->lower, &block.upper, kept, for_l, team);
    restore_panel(&s->upper, block.lower, kept, for_u, team);
    copy_triangle(block.lower, 0, s->lower, first, kept, width);
    copy_triangle(&block.upper, 0, &s->upper, first, kept, width);
    count_pivots(s, kept);
    update_candidates(s->lower, &s->upper, (span){first, first + kept}, team);
    update_candidates(&s->upper, s->lower, (span){first, first + kept}, team);

    for (int32_t j = width - 1; j >= kept; j--)
        if (failed[j]) swap_both(s, first + j, --end);
    return end;
}

static void eliminate_by(square *s, pivot_rule rule, int32_t width, scalar *scratch,
                         host_team team) {
    const dense_front *front = s->lower;
    int32_t before;
    do {
        before = front->pivots;
        for (int32_t end = front->candidates; front->pivots < end && may_spend(team, 0);) {
            const span band = first_band(front, (span){front->pivots, end});
            end = try_panel(s, rule, min32(width, length(band)), end, scratch, team);
        }
    } while (worth_another_round(front->candidates - front->pivots, front->pivots - before));
}

void eliminate_square(dense_front *front, pivot_rule rule, void *scratch, host_team team) {
    front->pivots = 0;
    front->is_odd = false;
    square s = square_of(front);
    if (front->candidates > FEW_CANDIDATES) eliminate_by(&s, rule, PANEL_WIDTH, scratch, team);
    /* A zero block on the diagonal that is wider than a panel hides every pivot from it. */
    if (front->candidates - front->pivots > PANEL_WIDTH && may_spend(team, 0)) {
        seat_largest(&s);
        eliminate_by(&s, rule, PANEL_WIDTH, scratch, team);
    }
    if (may_spend(team, 0)) search_square(&s, rule, true);
}
