/* What solving keeps from one call to the next. */
#include "lib/solve/solve.h"

void solve_context_init(solve_context *work, runtime *run, sparse_matrix *matrix,
                        const assembly_tree *tree, workspace *space, factors *stored) {
    const arena empty = {.counter = &run->host_memory};
    *work =
        (solve_context){run, matrix, tree, space, stored, .memory = empty, .walk.memory = empty};
    pool_init(&work->vectors, host_source(&run->host_memory));
}

void forget_plans(solve_context *work) {
    for (int32_t level = 0; level < work->planned_levels; level++)
        if (work->level_walks[level]) arena_free(&work->level_walks[level]->memory);
    arena_free(&work->memory);
    arena_free(&work->walk.memory);
    work->planned_threads = work->planned_levels = 0;
}

void solve_context_clear(solve_context *work) {
    pool_clear(&work->vectors);
    forget_plans(work);
}
