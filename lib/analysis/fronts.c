/* From supernodes to fronts: their unknowns, their borders, and the maps that assemble them. */
#include "lib/analysis/symbolic.h"

#include <string.h>

bool link_fronts(int32_t fronts, const int32_t *own, const int32_t *parent, assembly_tree *tree) {
    tree->fronts = fronts;
    arena *memory = &tree->memory;
    tree->first = arena_allocate_zeros(memory, fronts + 1, sizeof(int32_t));
    tree->border_start = arena_allocate_zeros(memory, fronts + 1, sizeof(int64_t));
    tree->parent = arena_allocate(memory, fronts, sizeof(int32_t));
    tree->child_start = arena_allocate_zeros(memory, fronts + 2, sizeof(int32_t));
    tree->child = arena_allocate(memory, fronts, sizeof(int32_t));
    tree->slot = arena_allocate(memory, fronts, sizeof(int32_t));
    if (memory->failed) return false;

    for (int32_t f = 0; f < fronts; f++) {
        tree->first[f + 1] = tree->first[f] + own[f];
        tree->parent[f] = parent[f];
        tree->slot[f] = tree->child_start[parent[f] + 1]++;
    }
    for (int32_t f = 0; f <= fronts; f++) tree->child_start[f + 1] += tree->child_start[f];
    for (int32_t f = 0; f < fronts; f++) {
        tree->slot[f] += tree->child_start[parent[f]];
        tree->child[tree->slot[f]] = f;
    }
    return true;
}

typedef struct {
    const elimination_tree *e;
    const supernodes *s;
    int32_t *first_of_step; /* its first unknown */
    int32_t *next_in_vertex, *front_of_vertex;
} numbering;

static void look_up_steps(const void *context, span vertices) {
    const numbering *n = context;
    for (int32_t v = vertices.first; v < vertices.end; v++) {
        n->next_in_vertex[v] = n->first_of_step[n->e->step_of[v]];
        n->front_of_vertex[v] = n->s->of_step[n->e->step_of[v]];
    }
}

static void invert_positions(const void *context, span unknowns) {
    const assembly_tree *tree = context;
    for (int32_t i = unknowns.first; i < unknowns.end; i++) tree->original[tree->position[i]] = i;
}

/* number_unknowns returns the front of each vertex, or NULL. A front's unknowns keep the order of
 * their steps, and a supervariable stays together. */
static int32_t *number_unknowns(const merged_graph *merged, const elimination_tree *e,
                                const supernodes *s, int threads, arena *scratch,
                                assembly_tree *tree) {
    int32_t *next_in_front = arena_allocate(scratch, s->count, sizeof(int32_t));
    tree->original = allocate_zeros_in_parallel(&tree->memory, tree->n, sizeof(int32_t), threads);
    tree->position = allocate_zeros_in_parallel(&tree->memory, tree->n, sizeof(int32_t), threads);
    const numbering n = {.e = e,
                         .s = s,
                         .first_of_step = tree->original, /* until that is filled */
                         .next_in_vertex = arena_allocate(scratch, e->steps, sizeof(int32_t)),
                         .front_of_vertex = arena_allocate(scratch, e->steps, sizeof(int32_t))};
    if (scratch->failed || tree->memory.failed) return NULL;

    memcpy(next_in_front, tree->first, s->count * sizeof(int32_t));
    for (int32_t k = 0; k < e->steps; k++) {
        n.first_of_step[k] = next_in_front[s->of_step[k]];
        next_in_front[s->of_step[k]] += e->weight[k];
    }
    for_each_range(e->steps, threads, look_up_steps, &n);
    for (int32_t i = 0; i < tree->n; i++)
        tree->position[i] = n.next_in_vertex[merged->vertex_of[i]]++;
    for_each_range(tree->n, threads, invert_positions, tree);
    return n.front_of_vertex;
}

typedef struct {
    const merged_graph *merged;
    const assembly_tree *tree;
    const int32_t *front_of; /* each vertex */
    int32_t *beyond;         /* each front's first ancestor outside its range */
    int32_t *filled;         /* the rows of each border so far */
    int32_t *last;           /* and the first unknown of the last vertex among them */
} border_search;

/* An unknown is in the border of every front on the way from an earlier neighbour up to its owner.
 * Adds the owner's unknowns to those of the fronts that are in the range. While the tree has
 * no array of borders, it only counts them. */
static void add_to_borders(const border_search *b, int32_t owner, span range) {
    const graph *g = &b->merged->graph;
    const assembly_tree *tree = b->tree;
    const int32_t end = min32(owner, range.end), *parent = tree->parent, *front_of = b->front_of;
    int32_t *const border = tree->border, *const last = b->last, *const filled = b->filled;
    if (tree->child_start[owner] == tree->child_start[owner + 1]) return;
    for (int32_t i = tree->first[owner], weight; i < tree->first[owner + 1]; i += weight) {
        const int32_t v = b->merged->vertex_of[tree->original[i]];
        weight = g->weight[v];
        for (const int32_t *u = g->neighbour + g->start[v], *stop = u + row_length(g, v); u < stop;
             u++) {
            int32_t f = front_of[*u];
            while (f < range.first) f = b->beyond[f];
            for (; f < end && last[f] != i; f = parent[f]) {
                last[f] = i;
                for (int32_t k = 0; k < weight && border; k++)
                    border[tree->border_start[f] + filled[f] + k] = i + k;
                filled[f] += weight;
            }
        }
    }
}

static void start_borders(const void *context, span fronts) {
    const border_search *b = context;
    for (int32_t f = fronts.end - 1; f >= fronts.first; f--) {
        const int32_t parent = b->tree->parent[f];
        b->beyond[f] = parent < fronts.end ? b->beyond[parent] : parent;
        b->filled[f] = 0, b->last[f] = NONE;
    }
}

/* A range's borders belong to its own fronts and to the ancestors of its last one. Taking those in
 * order leaves each border sorted. */
static void fill_borders(const void *context, span fronts) {
    const border_search *b = context;
    for (int32_t f = fronts.first; f < b->tree->fronts && fronts.first < fronts.end;
         f = f + 1 < fronts.end ? f + 1 : b->tree->parent[f])
        add_to_borders(b, f, fronts);
}

static void search_borders(const border_search *b, int threads) {
    for_each_range(b->tree->fronts, threads, start_borders, b);
    for_each_range(b->tree->fronts, threads, fill_borders, b);
}

static bool find_borders(const merged_graph *merged, const int32_t *front_of, const supernodes *s,
                         int threads, arena *scratch, assembly_tree *tree) {
    const border_search b = {.merged = merged,
                             .tree = tree,
                             .front_of = front_of,
                             .beyond = arena_allocate(scratch, tree->fronts, sizeof(int32_t)),
                             .filled = arena_allocate(scratch, tree->fronts, sizeof(int32_t)),
                             .last = arena_allocate(scratch, tree->fronts, sizeof(int32_t))};
    if (scratch->failed) return false;
    tree->border = NULL;
    if (s->has_adopters) search_borders(&b, threads);
    for (int32_t f = 0; f < tree->fronts; f++)
        tree->border_start[f + 1] =
            tree->border_start[f] + max32(s->border[f], s->has_adopters ? b.filled[f] : 0);
    tree->border = arena_allocate(&tree->memory, tree->border_start[tree->fronts], sizeof(int32_t));
    if (!tree->border) return false;
    search_borders(&b, threads);
    /* The front below the Schur unknowns has them all, connected to it or not. */
    for (int32_t k = 0; k < tree->schur_count && tree->fronts > 1; k++)
        tree->border[tree->border_start[tree->fronts - 2] + k] = interior_unknowns(tree) + k;
    return true;
}

typedef struct {
    graph rows; /* of A */
    const assembly_tree *tree;
} mapping;

/* A column that continues the one before is of the same supervariable, and has that one's entries
 * but for its diagonal. */
static bool continues(const mapping *m, int32_t i) {
    return i > 0 && m->tree->position[i - 1] + 1 == m->tree->position[i] &&
           have_same_row(&m->rows, i - 1, i) && are_adjacent(&m->rows, i, i);
}

static void count_entries_by_column(const void *context, span unknowns) {
    const mapping *m = context;
    const int32_t *position = m->tree->position;
    int32_t count = 0;
    for (int32_t i = unknowns.first; i < unknowns.end; i++) {
        if (i > unknowns.first && continues(m, i)) {
            count--;
        } else {
            count = 1;
            for (int64_t p = m->rows.start[i]; p < m->rows.start[i + 1]; p++)
                count += position[m->rows.neighbour[p]] > position[i];
        }
        m->tree->entry_start[position[i] + 1] = count;
    }
}

/* A table of all unknowns for each thread would be large. This many places tell most rows of a
 * border apart, since those come in runs, and the rest are searched for. */
enum { HINTS = 8192 };

typedef struct {
    int32_t first, own, border_rows;
    const int32_t *border;
    const int32_t *hint; /* at i % HINTS, the place in the border of one such unknown i */
} front_rows;

static inline int32_t row_of(front_rows rows, int32_t i) {
    if (i - rows.first < rows.own) return i - rows.first;
    const int32_t b = rows.hint[(uint32_t)i % HINTS];
    return rows.own + (rows.border[b] == i ? b : count_below(rows.border, rows.border_rows, i));
}

static void map_column(const mapping *m, front_rows rows, int32_t j) {
    const assembly_tree *tree = m->tree;
    const int32_t *column = m->rows.neighbour + m->rows.start[tree->original[j]];
    int32_t *row = tree->entry_row + tree->entry_start[j],
            *offset = tree->entry_offset + tree->entry_start[j];
    row[0] = j - rows.first, offset[0] = -1;
    for (int32_t p = 0, k = 1, length = row_length(&m->rows, tree->original[j]); p < length; p++) {
        const int32_t i = tree->position[column[p]];
        if (i == j) offset[0] = p;
        if (i > j) row[k] = row_of(rows, i), offset[k++] = p;
    }
}

/* continue_column copies the column before, whose entry in this row becomes the diagonal. */
static void continue_column(const assembly_tree *tree, int32_t j) {
    const int64_t from = tree->entry_start[j - 1] + 1, to = tree->entry_start[j], count = to - from;
    int32_t *row = memcpy(tree->entry_row + to, tree->entry_row + from, count * sizeof *row);
    int32_t *offset =
        memcpy(tree->entry_offset + to, tree->entry_offset + from, count * sizeof *offset);
    const int32_t own_row = tree->entry_row[from - 1] + 1;
    int64_t k = 0;
    while (row[k] != own_row) k++;
    const int32_t diagonal = offset[k];
    memmove(row + 1, row, k * sizeof *row), memmove(offset + 1, offset, k * sizeof *offset);
    row[0] = own_row, offset[0] = diagonal;
}

/* map_fronts finds each front's rows for its entries of A and for its children's borders. */
static void map_fronts(const mapping *m, span fronts) {
    const assembly_tree *tree = m->tree;
    int32_t hint[HINTS];
    for (int32_t f = fronts.first; f < fronts.end; f++) {
        const front_rows rows = {tree->first[f], own_pivots(tree, f), border_rows(tree, f),
                                 tree->border + tree->border_start[f], hint};
        for (int32_t b = 0; b < rows.border_rows; b++) hint[(uint32_t)rows.border[b] % HINTS] = b;
        for (int32_t c = tree->child_start[f]; c < tree->child_start[f + 1]; c++) {
            const int64_t *start = tree->border_start + tree->child[c];
            for (int64_t b = start[0]; b < start[1]; b++)
                tree->parent_row[b] = row_of(rows, tree->border[b]);
        }
        for (int32_t j = tree->first[f]; j < tree->first[f + 1]; j++)
            if (j > rows.first && continues(m, tree->original[j]))
                continue_column(tree, j);
            else
                map_column(m, rows, j);
    }
}

/* Enough to balance the threads, and so few that they seldom wait for the same new page. */
enum { TURNS_A_THREAD = 4 };

static bool build_maps(const csr_matrix *a, int threads, assembly_tree *tree) {
    arena *memory = &tree->memory;
    const mapping m = {{a->n, a->start, a->column}, tree};
    tree->entry_start = allocate_zeros_in_parallel(memory, tree->n + 1, sizeof(int64_t), threads);
    if (memory->failed) return false;
    for_each_range(a->n, threads, count_entries_by_column, &m);
    for (int32_t j = 0; j < a->n; j++) tree->entry_start[j + 1] += tree->entry_start[j];
    tree->entry_row = arena_allocate(memory, tree->entry_start[tree->n], sizeof(int32_t));
    tree->entry_offset = arena_allocate(memory, tree->entry_start[tree->n], sizeof(int32_t));
    tree->parent_row = arena_allocate(memory, tree->border_start[tree->fronts], sizeof(int32_t));
    if (memory->failed) return false;
    if (threads == 1) {
        map_fronts(&m, (span){0, tree->fronts});
        return true;
    }
#pragma omp parallel for num_threads(threads) schedule(dynamic)
    for (int turn = 0; turn < TURNS_A_THREAD * threads; turn++)
        map_fronts(&m, range_of(tree->fronts, turn, TURNS_A_THREAD * threads));
    return true;
}

bool build_fronts(const runtime *run, const csr_matrix *a, const merged_graph *merged,
                  const elimination_tree *e, const supernodes *s, arena *scratch,
                  assembly_tree *tree) {
    const int threads = threads_for(run, (double)a->start[a->n]);
    const int32_t *front_of = link_fronts(s->count, s->pivots, s->parent, tree)
                                  ? number_unknowns(merged, e, s, threads, scratch, tree)
                                  : NULL;
    return front_of && find_borders(merged, front_of, s, threads, scratch, tree) &&
           build_maps(a, threads, tree);
}
