/* The one file that sees METIS. */
#include "ordering/ordering.h"

#include "kernels/host/linkage.h"

#include <metis.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* The METIS that we were linked with. `order` is NULL if it may not be called. */
static struct {
    __typeof__(&METIS_NodeND) order;
    idx_t options[2 * METIS_NOPTIONS]; /* with room for one of wider integers */
    pthread_mutex_t turn;
} metis = {.turn = PTHREAD_MUTEX_INITIALIZER};

static void take_turn(void) { pthread_mutex_lock(&metis.turn); }
static void end_turn(void) { pthread_mutex_unlock(&metis.turn); }

/* An ordering calls no other public function, so a program may have its own of those names, as one
 * with Scotch has. */
static bool is_public(const char *name) { return strncmp(name, "METIS_", 6) == 0; }

/* Every default is −1, so the end of those that it writes shows the width of its integers. */
static void find_metis(void) {
    __typeof__(metis.order) order = OWN_FUNCTION(METIS_NodeND);
    int (*set_defaults)(idx_t *) = OWN_FUNCTION(METIS_SetDefaultOptions);
    if (!set_defaults || !stays_in_own_libraries((any_function *)order, is_public)) return;
    set_defaults(metis.options);
    if (metis.options[METIS_NOPTIONS - 1] == 0 || metis.options[METIS_NOPTIONS] != 0) return;
    metis.options[METIS_OPTION_COMPRESS] = 0; /* supervariables are merged already */
    metis.options[METIS_OPTION_PFACTOR] = 10 * DENSE_MULTIPLE; /* in tenths */
    metis.order = order;
    pthread_atfork(take_turn, end_turn, end_turn);
}

typedef struct {
    struct sigaction callers;
    atomic_bool finished;
} termination_watch;

/* METIS's handler of SIGTERM takes a request to stop for an error of its own, and crashes on any
 * other thread. So the caller's handler goes back as soon as METIS has replaced it. */
static void *keep_callers_handler(void *argument) {
    termination_watch *watch = argument;
    for (struct sigaction now; !watch->finished; nanosleep(&(struct timespec){0, 10000}, NULL)) {
        sigaction(SIGTERM, NULL, &now);
        if (now.sa_handler == watch->callers.sa_handler) continue;
        sigaction(SIGTERM, &watch->callers, NULL);
        break;
    }
    return NULL;
}

/* METIS reseeds libc's generator and draws from it, and replaces two signal handlers without
 * putting their flags back. So calls take turns, each on a generator of its own. */
static int call_metis(idx_t vertices, idx_t *start, idx_t *neighbour, idx_t *weight, idx_t *order,
                      idx_t *position) {
    static int32_t generator[32];
    take_turn();
    struct sigaction on_abort;
    termination_watch watch = {.finished = false};
    sigaction(SIGABRT, NULL, &on_abort);
    sigaction(SIGTERM, NULL, &watch.callers);
    pthread_t watcher;
    const int watched = pthread_create(&watcher, NULL, keep_callers_handler, &watch) == 0;
    char *callers_generator = initstate(1, (char *)generator, sizeof generator);

    int status = metis.order(&vertices, start, neighbour, weight, metis.options, order, position);

    setstate(callers_generator);
    watch.finished = true;
    if (watched) pthread_join(watcher, NULL);
    sigaction(SIGTERM, &watch.callers, NULL);
    sigaction(SIGABRT, &on_abort, NULL);
    end_turn();
    return status;
}

/* METIS prints when its memory runs out, so its need is tried first: the coarser graphs, with their
 * weights, and its work arrays. */
static bool has_room_for_metis(int64_t vertices, int64_t edges) {
    void *volatile trial = malloc((30 * vertices + 8 * edges + 1) * sizeof(idx_t));
    const bool granted = trial;
    free(trial);
    return granted;
}

static int has_edges(const graph *g, int32_t v) {
    const int64_t degree = g->start[v + 1] - g->start[v];
    return degree > 1 || (degree == 1 && g->neighbour[g->start[v]] != v);
}

ordering_status order_by_metis(const graph *g, int32_t *order) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_metis);
    if (!metis.order) return ORDERING_REPLACED;
    const int64_t n = g->vertices, edges = g->start[n];
    if (edges > IDX_MAX) return ORDERING_TOO_LARGE;
    idx_t *start = malloc((6 * n + 1 + edges) * sizeof *start);
    if (!start) return ORDERING_NO_MEMORY;
    idx_t *weight = start + n + 1, *vertex = weight + n, *renumbered = vertex + n;
    idx_t *found = renumbered + n, *position = found + n, *neighbour = position + n;

    /* Vertices without an edge cause no fill and only slow METIS down: they go first, as they are.
     */
    idx_t count = 0, placed = 0;
    for (int32_t v = 0; v < n; v++) {
        renumbered[v] = count;
        if (has_edges(g, v))
            vertex[count++] = v;
        else
            order[placed++] = v;
    }
    start[0] = 0;
    for (idx_t k = 0; k < count; k++) {
        const idx_t v = vertex[k];
        weight[k] = g->weight[v];
        start[k + 1] = start[k];
        for (int64_t p = g->start[v]; p < g->start[v + 1]; p++)
            if (g->neighbour[p] != v) neighbour[start[k + 1]++] = renumbered[g->neighbour[p]];
    }

    int status = has_room_for_metis(count, start[count]) ? METIS_OK : METIS_ERROR_MEMORY;
    if (status == METIS_OK && count > 0)
        status = call_metis(count, start, neighbour, weight, found, position);
    for (idx_t k = 0; status == METIS_OK && k < count; k++)
        order[placed + k] = (int32_t)vertex[found[k]];
    free(start);
    if (status == METIS_ERROR_MEMORY) return ORDERING_NO_MEMORY;
    return status == METIS_OK ? ORDERING_OK : ORDERING_FAILED;
}
