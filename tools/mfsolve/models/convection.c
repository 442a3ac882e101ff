/* −Δu + w · ∇u on a square whose boundary is held at zero, by central differences. The wind circles
 * the centre, and is so strong that the matrix is not diagonally dominant. */
#include "models.h"

/* The largest |w| h / 2. Above 1, entries beside the diagonal change their sign. */
static const double CELL_PECLET = 3;

/* The coordinate of a node, between −1 and 1. */
static double coordinate(int64_t node, int64_t nodes) {
    return 2.0 * (double)(node + 1) / (double)(nodes + 1) - 1;
}

bool assemble_convection(const int64_t nodes[AXES], struct triplets *a, struct outcome *outcome) {
    const int64_t stride[2] = {1, nodes[0]};
    a->symmetric = false;
    if (!triplets_reserve(a, 5 * a->rows, outcome)) return false;
    for (int64_t node = 0; node < a->rows; node++) {
        const int64_t at[2] = {node % nodes[0], node / nodes[0]}, row = node + 1;
        const double x = coordinate(at[0], nodes[0]), y = coordinate(at[1], nodes[1]);
        const double wind[2] = {CELL_PECLET * y * (1 - x * x), -CELL_PECLET * x * (1 - y * y)};
        triplets_append(a, row, row, 4);
        for (int axis = 0; axis < 2; axis++) {
            if (at[axis] > 0) triplets_append(a, row, row - stride[axis], -1 - wind[axis]);
            if (at[axis] < nodes[axis] - 1)
                triplets_append(a, row, row + stride[axis], -1 + wind[axis]);
        }
    }
    return true;
}
