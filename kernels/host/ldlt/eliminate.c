/* Partial LDLᵀ of a front by panels, with the a-posteriori threshold test.
 *
 * A panel pivots inside its diagonal block alone, applies that to the rows below, and only then
 * tests the entries of L. It keeps the pivots before the first failure, and moves the columns that
 * failed behind the other candidates. When nothing fails, this is the data flow of Cholesky. What
 * is left after the panels gets a complete search, and what fails that is delayed.
 *
 * A diagonal block is a small front without a border, so it is factored by the same code. */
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

/* Factors a copy of the diagonal block of the next block->rows candidates. */
static void factor_block(const dense_front *front, dense_front *block, pivot_rule rule,
                         scalar *scratch, host_team team) {
    const int32_t first = front->pivots, width = block->rows;
    memset(block->l, 0, block_size(width) * sizeof(scalar));
    for (int32_t j = 0; j < width; j++) {
        memcpy(column_of(block, j) + j, column_of(front, first + j) + first + j,
               (width - j) * sizeof(scalar));
        block->order[j] = j;
    }
    rule.threshold = fmax(rule.threshold, BLOCK_THRESHOLD);
    team.size = 1;
    team.watch = NULL;
    if (width > BLOCK_WIDTH) eliminate_by(block, rule, BLOCK_WIDTH, scratch, team);
    search_pivots(block, rule, false);
}

/* Brings the next candidates of the front into the order that the block chose. */
static void follow_order(const dense_front *front, const dense_front *block) {
    for (int32_t k = 0; k < block->rows; k++) {
        int32_t from = block->order[k];
        while (from < k) from = block->order[from]; /* an earlier swap moved it there */
        swap_candidates(front, front->pivots + k, front->pivots + from);
    }
}

/* Tries the next `width` candidates. Returns where the candidates still worth trying end. */
static int32_t try_panel(dense_front *front, pivot_rule rule, int32_t width, int32_t end,
                         scalar *scratch, host_team team) {
    const int32_t first = front->pivots;
    int32_t order[PANEL_WIDTH];
    bool failed[PANEL_WIDTH] = {false};
    scalar *d = (scalar *)front->d + 2 * (int64_t)first;
    dense_front block = {width, width, 0, round_up(width, LANES), scratch, d, order};
    scratch += block_size(width);

    factor_block(front, &block, rule, scratch, team);
    follow_order(front, &block);
    const double threshold = rule.definite ? 0 : rule.threshold;
    const int32_t kept = solve_panel(front, &block, threshold, failed, scratch, team);
    restore_panel(front, &block, kept, scratch, team);
    for (int32_t j = 0; j < kept; j++)
        memcpy(column_of(front, first + j) + first + j, column_of(&block, j) + j,
               (width - j) * sizeof(scalar));
    front->pivots += kept;
    update_candidates(front, front, (span){first, front->pivots}, team);

    if (rule.definite) return kept < width ? front->pivots : end;
    for (int32_t j = width - 1; j >= kept; j--)
        if (failed[j]) swap_candidates(front, first + j, --end);
    return end;
}

static void eliminate_by(dense_front *front, pivot_rule rule, int32_t width, scalar *scratch,
                         host_team team) {
    int32_t before;
    do {
        before = front->pivots;
        for (int32_t end = front->candidates; front->pivots < end && may_spend(team, 0);) {
            const span band = first_band(front, (span){front->pivots, end});
            end = try_panel(front, rule, min32(width, length(band)), end, scratch, team);
        }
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
