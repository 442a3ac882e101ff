/* The pivots in the caller's numbering and units. */
#include "lib/queries/typed.h"

#include <complex.h>

/* The larger eigenvalue of the block [a bᵀ; b c] has no cancellation, and the other follows from
 * the determinant. */
static void split_block(scalar a, scalar b, scalar c, scalar *first, scalar *second) {
    const scalar mean = (a + c) / 2, half = (a - c) / 2, product = b * mirrored(b);
    const scalar root = (scalar)csqrt(half * half + product);
    *first =
        on_diagonal(magnitude(mean + root) > magnitude(mean - root) ? mean + root : mean - root);
    *second = on_diagonal((a * c - product) / *first);
}

void write_pivots(const solve_context *work, void *pivots) {
    const factors *stored = work->factors;
    const bool is_ldu = work->tree->kind == LDU;
    for (int32_t f = 0; f < work->tree->fronts; f++) {
        const dense_front *front = &stored->fronts[f];
        const scalar *d = front->d;
        scalar second = 0;
        for (int32_t k = 0; k < front->pivots; k++, d += 2) {
            scalar pivot = k > 0 && !is_ldu && d[-1] != 0 ? second : d[0];
            if (!is_ldu && d[1] != 0) split_block(d[0], d[1], d[2], &pivot, &second);
            const int32_t i = work->tree->original[half_of_front(front, 1).order[k]];
            const int32_t j = original_of(work->tree, COLUMNS)[front->order[k]];
            ((scalar *)pivots)[j] =
                pivot / stored->scale[ROWS][i] / stored->scale[is_ldu ? COLUMNS : ROWS][j];
        }
    }
}
