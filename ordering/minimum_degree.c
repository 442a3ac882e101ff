/* The one file that sees SuiteSparse's AMD. It calls the inner routine, which works in our arrays:
 * the outer one would check the graph and make it symmetric again, in memory that nobody counts. */
#include "ordering/ordering.h"

#include "kernels/host/linkage.h"

#include <amd.h>
#include <math.h>
#include <pthread.h>

/* AMD takes this many arrays of a number for each vertex, beside the order and the lists. */
enum { VERTEX_ARRAYS = 8 };

static __typeof__(&amd_2) eliminate_by_degree;

static void find_amd(void) { eliminate_by_degree = OWN_FUNCTION(amd_2); }

/* The lists grow as vertices are eliminated, and are packed again whenever this room is used up. */
static int64_t room_for_lists(const graph *g) {
    return g->start[g->vertices] + g->start[g->vertices] / 2 + 2 * (int64_t)g->vertices;
}

/* AMD reads a vertex's list whenever a neighbour goes, which takes the square of a hub's degree. So
 * it orders last those above some multiple of √n. Its own multiple is lowered towards 1, where even
 * a clique of all those has only as many entries as the graph, times its mean degree. */
static double dense_multiple(const graph *g) {
    const double mean_degree = (double)g->start[g->vertices] / g->vertices;
    return fmin(AMD_DEFAULT_DENSE, fmax(1, DENSE_MULTIPLE * mean_degree / sqrt(g->vertices)));
}

int64_t minimum_degree_work_size(const graph *g) {
    return VERTEX_ARRAYS * (int64_t)g->vertices + room_for_lists(g);
}

ordering_status order_by_minimum_degree(const graph *g, int32_t *work, int32_t *order) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_amd);
    if (!eliminate_by_degree) return ORDERING_REPLACED;
    if (room_for_lists(g) > INT32_MAX) return ORDERING_TOO_LARGE;
    const int64_t n = g->vertices;
    if (n == 0) return ORDERING_OK;
    int32_t *first = work, *length = first + n, *spare = length + n;
    int32_t *lists = work + VERTEX_ARRAYS * n, used = 0;
    for (int32_t v = 0; v < n; v++) {
        first[v] = used;
        for (int64_t p = g->start[v]; p < g->start[v + 1]; p++) {
            lists[used] = g->neighbour[p];
            used += g->neighbour[p] != v;
        }
        length[v] = used - first[v];
    }
    double control[AMD_CONTROL] = {[AMD_DENSE] = dense_multiple(g), [AMD_AGGRESSIVE] = true};
    eliminate_by_degree(g->vertices, first, lists, length, (int32_t)room_for_lists(g), used, spare,
                        spare + n, order, spare + 2 * n, spare + 3 * n, spare + 4 * n,
                        spare + 5 * n, control, NULL);
    return ORDERING_OK;
}
