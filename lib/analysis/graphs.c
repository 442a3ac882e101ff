#include "lib/analysis/graphs.h"

#include <stdlib.h>
#include <string.h>

/* Up to here a sort by insertion beats the library's, which calls a function to compare. */
enum { FEW_NUMBERS = 96 };
enum { ROWS_A_TURN = 4096 };

static int ascending(const void *left, const void *right) {
    return *(const int32_t *)left - *(const int32_t *)right;
}

void sort_numbers(int32_t *numbers, int64_t count) {
    for (int64_t k = 1; k < count; k++) {
        const int32_t number = numbers[k];
        int64_t place = k;
        for (; place > 0 && numbers[place - 1] > number; place--)
            numbers[place] = numbers[place - 1];
        numbers[place] = number;
        if (k - place < FEW_NUMBERS) continue;
        qsort(numbers, count, sizeof *numbers, ascending);
        return;
    }
}

/* tidy_row sorts the neighbours of v, drops the repeats and v, and returns how many are left. */
static int64_t tidy_row(int32_t v, int32_t *neighbour, int64_t count) {
    sort_numbers(neighbour, count);
    int64_t kept = 0;
    for (int64_t k = 0; k < count; k++)
        if (neighbour[k] != v && (kept == 0 || neighbour[k] != neighbour[kept - 1]))
            neighbour[kept++] = neighbour[k];
    return kept;
}

bool build_rows(graph_recipe recipe, int threads, arena *memory, graph *g) {
    SCOPED arena scratch = {.counter = memory->counter};
    const int32_t n = g->vertices;
    int32_t *loose = arena_allocate(&scratch, recipe.room[n], sizeof *loose);
    int64_t *start = arena_allocate(memory, n + 1, sizeof *start);
    if (!loose || !start) return false;
#pragma omp parallel for num_threads(threads) schedule(dynamic, ROWS_A_TURN)
    for (int32_t v = 0; v < n; v++) {
        int32_t *row = loose + recipe.room[v];
        start[v + 1] = tidy_row(v, row, recipe.write_row(recipe.context, v, row));
    }
    start[0] = 0;
    for (int32_t v = 0; v < n; v++) start[v + 1] += start[v];
    int32_t *neighbour = arena_allocate(memory, start[n], sizeof *neighbour);
    if (!neighbour) return false;
#pragma omp parallel for num_threads(threads)
    for (int32_t v = 0; v < n; v++)
        memcpy(neighbour + start[v], loose + recipe.room[v],
               (start[v + 1] - start[v]) * sizeof *neighbour);
    g->start = start;
    g->neighbour = neighbour;
    return true;
}
