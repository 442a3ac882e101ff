/* The five- or seven-point Laplacian on a grid whose boundary is held at zero. */
#include "models.h"

double grid_unknowns(const double nodes[AXES]) { return nodes[0] * nodes[1] * nodes[2]; }

bool assemble_poisson(const int64_t nodes[AXES], struct triplets *a, struct outcome *outcome) {
    const int64_t stride[AXES] = {1, nodes[0], nodes[0] * nodes[1]};
    int dimensions = nodes[2] > 1 ? 3 : 2;
    if (!triplets_reserve(a, (dimensions + 1) * a->rows, outcome)) return false;
    for (int64_t node = 0; node < a->rows; node++) {
        for (int axis = dimensions - 1; axis >= 0; axis--)
            if (node / stride[axis] % nodes[axis] > 0)
                triplets_append(a, node + 1, node + 1 - stride[axis], -1);
        triplets_append(a, node + 1, node + 1, 2 * dimensions);
    }
    return true;
}
