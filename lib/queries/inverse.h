/* Entries of A⁻¹ by selected inversion, which finds it on the rows and columns of every front.
 * kernels/inverse.h has the method. */
#ifndef LIB_QUERIES_INVERSE_H
#define LIB_QUERIES_INVERSE_H
#include "kernels/inverse.h"
#include "lib/solve/solve.h"

/* An entry_list is places in A⁻¹, counted from 0. A negative row stands for the value 0. */
typedef struct {
    int64_t count;
    int32_t *row, *column;
} entry_list;

/* The sorted_entries are those of a list that need not be zero, by the front that has them. One
 * more group, number `fronts`, is those that no front has, with their places in A⁻¹ and no scale.
 * It starts as {.memory.counter = ...}. */
typedef struct {
    arena memory;
    int64_t *start;
    wanted_entry *entries;
} sorted_entries;

/* An inverse_request is what selected inversion is to find, and where that goes. */
typedef struct {
    const sorted_entries *sorted;
    int64_t count; /* of the values; those that no front has become 0 */
    void *values;
    bool on_device; /* only where the GPU has all the fronts */
    bool conjugates;
} inverse_request;

/* inverse_entries.c finds where entries lie. */

/* list_analyzed_entries fills a list with the places of the caller's values. */
void list_analyzed_entries(const sparse_matrix *a, entry_list list);
/* sort_entries replaces what `sorted` holds, for the present factors. */
mf_status sort_entries(solve_context *work, entry_list list, sorted_entries *sorted);

/* inverse_steps.c knows the order of a front's steps. */

/* A step_taker is told each step in turn. */
typedef struct {
    void (*take)(void *context, const inverse_step *step);
    void *context;
    int32_t panel_width; /* of the deep products */
} step_taker;

void take_steps(const step_taker *taker, int32_t f, const inverted_front *front);
/* describe_front returns the record of front f, with these factors and no memory for Z yet. */
inverted_front describe_front(const assembly_tree *tree, const sorted_entries *sorted, int32_t f,
                              dense_front factor);
/* bytes_of_z returns that memory's size, and give_z places the halves in it. */
int64_t bytes_of_z(const runtime *run, const inverted_front *front);
void give_z(const runtime *run, inverted_front *front, void *memory);

/* inverse_host.c and inverse_gpu.c go down the tree. */

/* invert_selectively needs a regular matrix, and factors in its own precision. */
mf_status invert_selectively(solve_context *work, inverse_request request);
/* invert_on_gpu does the GPU's fronts, and writes all the values. If the host has fronts too, it
 * gives `host` the places, and those fronts that have a child there, with their Z in `memory`. */
mf_status invert_on_gpu(solve_context *work, inverse_request request, const inversion *host,
                        arena *memory);

#endif
