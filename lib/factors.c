#include "lib/factors.h"

void name_candidates(const front_tree *tree, const factors *result, int32_t f) {
    const dense_front *front = &result->fronts[f];
    const int32_t own = own_pivots(tree, f);
    int32_t *received = front->order + front->candidates, count = 0;
    for (int32_t c = tree->child_start[f]; own + count < front->candidates; c++) {
        const dense_front *child = &result->fronts[tree->child[c]];
        for (int32_t k = child->pivots; k < child->candidates; k++)
            received[count++] = child->order[k];
    }
    for (int32_t k = 0; k < front->candidates; k++) {
        const int32_t row = front->order[k];
        front->order[k] = row < own ? tree->first[f] + row : received[row - own];
    }
}
