/* Proportional mapping. Process p is the stretch from p to p + 1 of a line. Each front cuts its own
 * stretch among its children by the work below them, until one lies within a single process. A
 * process at a cut serves both sides in proportion, so no work is rounded to whole processes. */
#include "lib/mpi/mapping.h"

#include "lib/schedule/walk.h"

#include <string.h>

/* A cut this near to the end of a process moves there: sharing fronts for less does not pay. */
#define MIN_SHARE 0.1
/* A GPU takes several times as long for a shared front as for one of its own. */
#define MIN_SHARE_OF_A_GPU 0.4

/* So it takes fronts above its subtrees whole, while they add at most this to its share of L. */
#define MOST_ABOVE_SUBTREES 0.5

/* A process's subtrees may take so many times as long as the shortest. To that end none is cut
 * below so many parts of a process's work. */
#define TOLERATED_LATENESS 1.2
enum { MAX_PARTS = 8 };

/* A panel is updated, eliminated and sent before the next can be. That chain takes about as long as
 * so many flops for each of the panel's entries and columns. */
#define CHAIN_FLOPS 4.5
/* Narrower panels than the second make products too shallow to pay. */
enum { WIDTH_STEP = 24, NARROWEST_PANEL = 3 * WIDTH_STEP };
/* What assembling an entry and passing it on cost. */
#define FLOPS_AN_ENTRY 100.0

typedef struct {
    double from, to;
} stretch;

/* A draft is what is needed only while mapping. */
typedef struct {
    double *work;       /* by front: of its subtree */
    stretch *stretches; /* by front */
    double *alone;      /* by process: the work of its own subtrees */
    double *above;      /* by process: the entries of its whole fronts above those */
    double *owed;       /* by process: how far it is behind its share of all work so far */
    int32_t *last;      /* by process: its last block of the front at hand */
    bool for_gpus;
} draft;

/* work_of returns the cost of front f in flops. */
static double work_of(const assembly_tree *tree, int32_t f) { return 20 * factor_cost(tree, f); }

static double entries_of(const assembly_tree *tree, int32_t f) {
    return count_entries(own_pivots(tree, f), border_rows(tree, f));
}

static double snapped(double cut, bool for_gpus) {
    return fabs(cut - round(cut)) < (for_gpus ? MIN_SHARE_OF_A_GPU : MIN_SHARE) ? round(cut) : cut;
}

static void cut_among_children(const assembly_tree *tree, int32_t f, const draft *d) {
    const double *work = d->work;
    stretch *stretches = d->stretches;
    const stretch whole = stretches[f];
    double total = 0, before = 0, cut = whole.from;
    for (int32_t c = tree->child_start[f]; c < tree->child_start[f + 1]; c++)
        total += work[tree->child[c]];
    for (int32_t c = tree->child_start[f]; c < tree->child_start[f + 1]; c++) {
        stretch *part = &stretches[tree->child[c]];
        before += work[tree->child[c]];
        part->from = cut;
        part->to = cut =
            fmin(fmax(snapped(whole.from + (whole.to - whole.from) * (before / total), d->for_gpus),
                      cut),
                 whole.to);
    }
}

static span processes_of(stretch s) { return (span){(int32_t)s.from, (int32_t)ceil(s.to)}; }

/* choose_panel_width takes the widest whose chain is no longer than a process's share of work. */
static int32_t choose_panel_width(const assembly_tree *tree, int32_t f, stretch s) {
    const double width =
        front_flops(tree, f) / (fmax(1, s.to - s.from) * CHAIN_FLOPS * entries_of(tree, f));
    return max32(NARROWEST_PANEL, (int32_t)fmin(width, BLOCK_COLUMNS) / WIDTH_STEP * WIDTH_STEP);
}

static double cost_of_block(const shared_front *front, int32_t rows, int32_t k) {
    const int32_t first = planned_column(front, k);
    const int32_t width = min32(planned_column(front, k + 1), rows) - first;
    const double depth = k < front->panels ? first + width / 2.0 : front->own;
    return count_entries(width, rows - first - width) * (2 * depth + FLOPS_AN_ENTRY);
}

static void spread(double amount, stretch s, double *owed) {
    const span among = processes_of(s);
    for (int32_t p = among.first; p < among.end; p++)
        owed[p] += amount * (fmin(s.to, p + 1) - fmax(s.from, p)) / (s.to - s.from);
}

/* Cuts have moved, so the work below a front is not spread quite as its stretch is. */
static void settle_children(const assembly_tree *tree, int32_t f, const draft *d) {
    double below = 0;
    for (int32_t c = tree->child_start[f]; c < tree->child_start[f + 1]; c++) {
        below += d->work[tree->child[c]];
        spread(-d->work[tree->child[c]], d->stretches[tree->child[c]], d->owed);
    }
    spread(below, d->stretches[f], d->owed);
}

/* Each block goes to the process that is furthest behind its share of the work. With equal shares
 * and blocks that is the next in turn; a strict turn would give one process the longest block of
 * every round. */
static bool distribute_blocks(int32_t rows, const draft *d, arena *memory, shared_front *front) {
    const stretch s = d->stretches[front->front];
    double *owed = d->owed;
    int32_t *last = d->last;
    const span among = front->processes;
    front->owner = arena_allocate(memory, front->blocks, sizeof(int32_t));
    front->members = arena_allocate(memory, min32(length(among), front->blocks), sizeof(member));
    if (memory->failed) return false;
    for (int32_t p = among.first; p < among.end; p++) last[p] = -1;
    for (int32_t k = 0; k < front->blocks; k++) {
        const double cost = cost_of_block(front, rows, k);
        int32_t chosen = among.first;
        spread(cost, s, owed);
        for (int32_t p = among.first; p < among.end; p++)
            if (owed[p] > owed[chosen]) chosen = p;
        front->owner[k] = chosen;
        owed[chosen] -= cost;
        last[chosen] = k;
    }
    for (int32_t p = among.first; p < among.end; p++)
        if (last[p] >= 0) front->members[front->member_count++] = (member){p, last[p]};
    return true;
}

static void find_owners(const assembly_tree *tree, int processes, const draft *d, mapping *map) {
    for (int32_t f = 0; f < tree->fronts; f++) {
        d->work[f] += work_of(tree, f);
        d->work[tree->parent[f]] += d->work[f];
    }
    d->stretches[tree->fronts] = (stretch){0, processes};
    cut_among_children(tree, tree->fronts, d);
    map->owner[tree->fronts] = map->number[tree->fronts] = -1;
    for (int32_t f = tree->fronts - 1; f >= 0; f--) {
        const int32_t parent = tree->parent[f];
        int32_t owner = map->owner[parent];
        if (owner < 0 && length(processes_of(d->stretches[f])) <= 1)
            owner =
                min32((int32_t)d->stretches[f].from, processes_of(d->stretches[parent]).end - 1);
        map->owner[f] = owner;
        if (owner < 0) {
            cut_among_children(tree, f, d);
        } else {
            d->stretches[f] = (stretch){owner, owner + 1};
            d->alone[owner] += work_of(tree, f);
        }
    }
}

/* A process hears from no other until its subtrees are done. Where that would keep the rest
 * waiting, its top fronts, the largest first, become shared ones with itself as the only member. */
static void shorten_subtrees(const assembly_tree *tree, int processes, const draft *d,
                             mapping *map) {
    double shortest = INFINITY;
    for (int p = 0; p < processes; p++) shortest = fmin(shortest, d->alone[p]);
    for (int parts = 2; parts <= MAX_PARTS; parts *= 2)
        for (int32_t f = tree->fronts - 1; f >= 0; f--) {
            const int32_t p = map->owner[f];
            if (p < 0 || map->owner[tree->parent[f]] >= 0 ||
                d->alone[p] <= TOLERATED_LATENESS * shortest ||
                d->work[f] < d->work[tree->fronts] / processes / parts)
                continue;
            d->alone[p] -= work_of(tree, f);
            map->owner[f] = -1;
        }
}

static bool has_shared_child(const assembly_tree *tree, const mapping *map, int32_t f) {
    for (int32_t c = tree->child_start[f]; c < tree->child_start[f + 1]; c++)
        if (map->owner[tree->child[c]] < 0) return true;
    return false;
}

/* A front goes to the first of its processes, which has its heaviest child. */
static void keep_fronts_whole(const assembly_tree *tree, int processes, const draft *d,
                              mapping *map) {
    double allowed = 0;
    for (int32_t f = 0; f < tree->fronts; f++)
        allowed += MOST_ABOVE_SUBTREES * entries_of(tree, f) / processes;
    for (int32_t f = 0; f < tree->fronts; f++) {
        if (map->owner[f] >= 0 || has_shared_child(tree, map, f)) continue;
        const int32_t p = processes_of(d->stretches[f]).first;
        if (d->above[p] + entries_of(tree, f) > allowed) continue;
        d->above[p] += entries_of(tree, f);
        map->owner[f] = p;
    }
}

static bool crosses(const assembly_tree *tree, const mapping *map, int32_t f) {
    const int32_t taker = map->owner[tree->parent[f]];
    return taker >= 0 && taker != map->owner[f];
}

static bool list_crossings(const assembly_tree *tree, int processes, const draft *d, arena *memory,
                           mapping *map) {
    int32_t *end = memset(d->last, 0, processes * sizeof *end);
    for (int32_t f = 0; f < tree->fronts; f++)
        if (crosses(tree, map, f)) end[map->owner[f]]++;
    for (int p = processes - 1; p >= 0; p--) end[p] = map->crossing_count += end[p];
    map->crossing = arena_allocate(memory, map->crossing_count, sizeof(int32_t));
    for (int32_t f = 0; map->crossing && f < tree->fronts; f++)
        if (crosses(tree, map, f)) map->crossing[--end[map->owner[f]]] = f;
    return map->crossing;
}

static bool share_fronts(const assembly_tree *tree, const draft *d, arena *memory, mapping *map) {
    const stretch *stretches = d->stretches;
    for (int32_t f = 0; f < tree->fronts; f++) map->shared_count += map->owner[f] < 0;
    map->shared = arena_allocate(memory, map->shared_count, sizeof(shared_front));
    if (!map->shared) return false;
    for (int32_t f = 0, number = 0; f < tree->fronts; f++) {
        const int32_t own = own_pivots(tree, f);
        int32_t *row_owner = map->row_owner + tree->first[f];
        map->number[f] = map->owner[f] < 0 ? number++ : -1;
        if (map->owner[f] >= 0) {
            for (int32_t j = 0; j < own; j++) row_owner[j] = map->owner[f];
            continue;
        }
        const int32_t width = choose_panel_width(tree, f, stretches[f]),
                      panels = count_tiles(own, width);
        shared_front *front = &map->shared[map->number[f]];
        *front = (shared_front){f,
                                own,
                                width,
                                panels,
                                panels + count_tiles(border_rows(tree, f), BLOCK_COLUMNS),
                                map->panel_count,
                                .processes = processes_of(stretches[f])};
        map->panel_count += panels;
        settle_children(tree, f, d);
        if (!distribute_blocks(own + border_rows(tree, f), d, memory, front)) return false;
        for (int32_t j = 0; j < own; j++) row_owner[j] = front->owner[block_of(front, j)];
    }
    return true;
}

static void estimate_times(const assembly_tree *tree, const stretch *stretches, mapping *map) {
    for (int32_t number = map->shared_count - 1; number >= 0; number--) {
        shared_front *front = &map->shared[number];
        const stretch s = stretches[front->front];
        const shared_front *parent = shared_front_of(map, tree->parent[front->front]);
        front->time = factor_cost(tree, front->front) / (s.to - s.from);
        front->time_after = parent ? parent->time + parent->time_after : 0;
    }
}

bool map_tree(const assembly_tree *tree, int processes, bool for_gpus, arena *memory,
              mapping *map) {
    *map = (mapping){arena_allocate(memory, tree->fronts + 1, sizeof(int32_t)),
                     arena_allocate(memory, tree->fronts + 1, sizeof(int32_t)),
                     .row_owner = arena_allocate(memory, tree->n, sizeof(int32_t))};
    SCOPED arena scratch = {.counter = memory->counter};
    const draft d = {arena_allocate_zeros(&scratch, tree->fronts + 1, sizeof(double)),
                     arena_allocate(&scratch, tree->fronts + 1, sizeof(stretch)),
                     arena_allocate_zeros(&scratch, processes, sizeof(double)),
                     arena_allocate_zeros(&scratch, processes, sizeof(double)),
                     arena_allocate_zeros(&scratch, processes, sizeof(double)),
                     arena_allocate(&scratch, processes, sizeof(int32_t)),
                     for_gpus};
    if (memory->failed || scratch.failed) return false;
    find_owners(tree, processes, &d, map);
    (for_gpus ? keep_fronts_whole : shorten_subtrees)(tree, processes, &d, map);
    if (!list_crossings(tree, processes, &d, memory, map) || !share_fronts(tree, &d, memory, map))
        return false;
    estimate_times(tree, d.stretches, map);
    return true;
}

int32_t end_of_bundle(const assembly_tree *tree, const mapping *map, int32_t slot) {
    const int32_t child = tree->child[slot], end = tree->child_start[tree->parent[child] + 1];
    for (slot++; slot < end && map->owner[child] >= 0; slot++)
        if (map->owner[tree->child[slot]] != map->owner[child]) break;
    return slot;
}
