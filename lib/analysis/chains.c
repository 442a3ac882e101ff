/* Splits large fronts into chains. A link has some of the front's pivots, and passes the rest of it
 * on as its contribution. The first link gets the front's children. */
#include "lib/analysis/tree.h"

/* A link's pivots are a multiple of the first. With the second, its products run at their best. */
enum { LINK_STEP = 64, DEEP_LINK = 2048 };

/* link_pivots returns those of the next link, of so many that are left. */
static int32_t link_pivots(front_limit limit, int32_t left, int32_t border) {
    const double rows = (double)left + border;
    const double most = fmin(limit.largest / rows, fmax(DEEP_LINK, limit.usual / rows));
    return most >= left ? left : min32(left, max32(1, (int32_t)(most / LINK_STEP)) * LINK_STEP);
}

static int32_t count_links(const assembly_tree *tree, front_limit limit, int32_t f) {
    int32_t links = 0;
    for (int32_t left = own_pivots(tree, f); left > 0; links++)
        left -= link_pivots(limit, left, border_rows(tree, f));
    return max32(links, 1);
}

bool has_fronts_over(const assembly_tree *tree, front_limit limit) {
    for (int32_t f = 0; f < tree->fronts; f++)
        if (count_links(tree, limit, f) > 1) return true;
    return false;
}

/* fill_link gives a link of the old front f its border and its entries. */
static void fill_link(const assembly_tree *old, int32_t f, int32_t link, assembly_tree *tree) {
    const int32_t done = tree->first[link] - old->first[f],
                  left = old->first[f + 1] - tree->first[link + 1];
    int32_t *border = tree->border + tree->border_start[link],
            *parent_row = tree->parent_row + tree->border_start[link];
    for (int32_t i = 0; i < border_rows(tree, link); i++) {
        border[i] =
            i < left ? tree->first[link + 1] + i : old->border[old->border_start[f] + i - left];
        parent_row[i] = left > 0 ? i : old->parent_row[old->border_start[f] + i];
    }
    for (int64_t k = tree->entry_start[tree->first[link]];
         k < tree->entry_start[tree->first[link + 1]]; k++)
        tree->entry_row[k] = old->entry_row[k] - done;
    if (old->schur_rows) tree->schur_rows[link] = old->schur_rows[f];
}

/* The links of front f start at first_link[f]. */
static bool link_chains(const assembly_tree *old, front_limit limit, const int32_t *first_link,
                        arena *scratch, assembly_tree *tree) {
    const int32_t links = first_link[old->fronts];
    int32_t *own = arena_allocate(scratch, links, sizeof *own);
    int32_t *parent = arena_allocate(scratch, links, sizeof *parent);
    if (!own || !parent) return false;
    for (int32_t f = 0; f < old->fronts; f++)
        for (int32_t link = first_link[f], left = own_pivots(old, f); link < first_link[f + 1];
             link++) {
            left -= own[link] = link_pivots(limit, left, border_rows(old, f));
            parent[link] = left > 0 ? link + 1 : first_link[old->parent[f]];
        }
    if (!link_fronts(links, own, parent, tree)) return false;
    for (int32_t f = 0; f < old->fronts; f++)
        for (int32_t link = first_link[f]; link < first_link[f + 1]; link++)
            tree->border_start[link + 1] = tree->border_start[link] + old->first[f + 1] -
                                           tree->first[link + 1] + border_rows(old, f);
    return true;
}

static bool build_chains(const assembly_tree *old, front_limit limit, assembly_tree *tree) {
    arena *memory = &tree->memory;
    SCOPED arena scratch = {.counter = memory->counter};
    int32_t *first_link = arena_allocate_zeros(&scratch, old->fronts + 1, sizeof *first_link);
    if (!first_link) return false;
    for (int32_t f = 0; f < old->fronts; f++)
        first_link[f + 1] = first_link[f] + count_links(old, limit, f);
    if (!link_chains(old, limit, first_link, &scratch, tree)) return false;
    tree->border = arena_allocate(memory, tree->border_start[tree->fronts], sizeof(int32_t));
    tree->parent_row = arena_allocate(memory, tree->border_start[tree->fronts], sizeof(int32_t));
    tree->entry_row = arena_allocate(memory, tree->entry_start[tree->n], sizeof(int32_t));
    if (old->schur_rows) tree->schur_rows = arena_allocate(memory, tree->fronts, sizeof(int32_t));
    if (old->levels) tree->level_start = arena_allocate(memory, old->levels + 1, sizeof(int32_t));
    if (memory->failed) return false;
    for (int32_t f = 0; f < old->fronts; f++)
        for (int32_t link = first_link[f]; link < first_link[f + 1]; link++)
            fill_link(old, f, link, tree);
    for (int32_t level = 0; old->levels && level <= old->levels; level++)
        tree->level_start[level] = first_link[old->level_start[level]];
    return true;
}

/* The old arrays stay as they are, since other solvers may share them. */
bool split_fronts(front_limit limit, assembly_tree *tree) {
    assembly_tree split = *tree;
    const bool is_done = build_chains(tree, limit, &split);
    split.memory.failed = false;
    if (is_done) *tree = split;
    tree->memory = split.memory;
    return is_done;
}
