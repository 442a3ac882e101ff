/* The block triangular form of a matched matrix. Its diagonal blocks are the strong components of
 * the graph in which a row leads to the rows that its columns are matched to. Tarjan's search
 * closes each after all those that it needs, which also gives its level. A singleton is a block of
 * one. */
#include "lib/analysis/block_form.h"

enum { UNSEEN = -1, OPEN = -1 };

typedef struct {
    const csr_matrix *a;
    block_form *form;
    int32_t *arrival, *lowest; /* of each vertex, and of the open ones that it reaches */
    int64_t *next;             /* entry of each vertex on the path */
    int32_t *path, *open;
    int32_t depth, open_count, arrivals, blocks;
} search;

static void enter(search *s, int32_t v) {
    s->arrival[v] = s->lowest[v] = s->arrivals++;
    s->path[s->depth] = s->open[s->open_count++] = v;
    s->next[s->depth++] = s->a->start[v];
    s->form->block[v] = OPEN;
    s->form->level[v] = 0;
}

static void close_block(search *s, int32_t root) {
    block_form *form = s->form;
    int32_t first = s->open_count, level = 0;
    do level = max32(level, form->level[s->open[--first]]);
    while (s->open[first] != root);
    for (int32_t k = first; k < s->open_count; k++)
        form->block[s->open[k]] = s->blocks, form->level[s->open[k]] = level;
    s->open_count = first;
    s->blocks++;
    form->levels = max32(form->levels, level + 1);
}

/* advance goes on through the entries of the path's last vertex, until it meets a new one. That
 * entry is looked at again once the search has come back. */
static void advance(search *s) {
    const block_form *form = s->form;
    const int32_t v = s->path[s->depth - 1];
    for (int64_t p = s->next[s->depth - 1]; p < s->a->start[v + 1]; p++) {
        if (!(form->sides[p] & GIVEN)) continue;
        const int32_t w = form->row_of[s->a->column[p]];
        if (s->arrival[w] == UNSEEN) {
            s->next[s->depth - 1] = p;
            enter(s, w);
            return;
        }
        if (form->block[w] == OPEN)
            s->lowest[v] = min32(s->lowest[v], s->lowest[w]);
        else
            form->level[v] = max32(form->level[v], form->level[w] + 1);
    }
    s->depth--;
    if (s->lowest[v] == s->arrival[v]) close_block(s, v);
}

static bool is_diagonal(const block_form *form, int32_t n) {
    for (int32_t i = 0; i < n; i++)
        if (form->column_of[i] != i) return false;
    return true;
}

bool cut_into_blocks(const csr_matrix *a, block_form *form) {
    if (form->is_mirrored && is_diagonal(form, a->n)) return true;
    SCOPED arena scratch = {.counter = form->memory.counter};
    search s = {.a = a,
                .form = form,
                .arrival = arena_allocate(&scratch, a->n, sizeof(int32_t)),
                .lowest = arena_allocate(&scratch, a->n, sizeof(int32_t)),
                .next = arena_allocate(&scratch, a->n, sizeof(int64_t)),
                .path = arena_allocate(&scratch, a->n, sizeof(int32_t)),
                .open = arena_allocate(&scratch, a->n, sizeof(int32_t))};
    form->block = arena_allocate(&form->memory, a->n, sizeof(int32_t));
    form->level = arena_allocate(&form->memory, a->n, sizeof(int32_t));
    if (scratch.failed || form->memory.failed) return false;
    for (int32_t v = 0; v < a->n; v++) s.arrival[v] = UNSEEN;
    for (int32_t v = 0; v < a->n; v++) {
        if (s.arrival[v] == UNSEEN) enter(&s, v);
        while (s.depth > 0) advance(&s);
    }
    if (s.blocks == 1) form->block = form->level = NULL;
    return true;
}
