/* The maps that the GPU makes for itself. */
#include "test/simulator/device.h"

static void run_repeat(gpu *g, const command *c) {
    const repetition *r = &c->repeated;
    expect_on_device(g, r->numbers, r->count * (r->is_wide ? 8 : 4),
                     "what is repeated in device memory");
    for (int64_t at = r->period; at < r->count; at++)
        repeat_number(r, at / r->period, at % r->period);
}

void queue_repeat(gpu *g, repetition r) { enqueue(g, (command){run_repeat, .repeated = r}); }

/* visit_updates counts the sources of each of front f's rows; or it lists them, from the back. */
static void visit_updates(const gpu_tree *t, int32_t f, int64_t *start, bool lists) {
    for (int32_t c = t->child_start[f + 1] - 1; c >= t->child_start[f]; c--) {
        const int32_t child = t->child[c], update_at = t->update_at[child];
        const int64_t first = t->border_start[child];
        for (int64_t k = first; update_at >= 0 && k < t->border_start[child + 1]; k++)
            if (lists)
                t->source[--start[t->parent_row[k]]] = update_at + (int32_t)(k - first);
            else
                start[t->parent_row[k]]++;
    }
}

static void run_list_sources(gpu *g, const command *c) {
    const gpu_tree *t = &c->factors.tree;
    const int64_t *first = c->from, rows = t->first[t->fronts] + t->border_start[t->fronts];
    EXPECT_ARRAY(g, first, t->fronts + 1);
    EXPECT_ARRAY(g, t->child, t->fronts);
    EXPECT_ARRAY(g, t->source_start, rows + 1);
    EXPECT_ARRAY(g, t->source, first[t->fronts]);
    for (int64_t i = 0; i < rows; i++) t->source_start[i] = 0;
    t->source_start[rows] = first[t->fronts];
    for (int32_t f = 0; f < t->fronts; f++) {
        int64_t *start = t->source_start + t->first[f] + t->border_start[f], sum = first[f];
        visit_updates(t, f, start, false);
        for (int64_t *row = start; row < t->source_start + t->first[f + 1] + t->border_start[f + 1];
             row++)
            *row = sum += *row;
        insist(sum == first[f + 1], "a front's sources to end where the next one's begin");
        visit_updates(t, f, start, true);
    }
}

void queue_list_sources(gpu *g, const gpu_tree *tree, const int64_t *first) {
    enqueue(g, (command){run_list_sources, first, .factors.tree = *tree});
}

static void run_handed(gpu *g, const command *c) {
    const handed_contribution *list = c->from;
    EXPECT_ARRAY(g, list, c->count);
    for (const handed_contribution *h = list; h < list + c->count; h++) {
        c->factors.contributions[c->factors.tree.slot[h->front]] = h->there;
        c->factors.received[c->factors.tree.parent[h->front]] += h->there.delayed;
    }
}

void queue_handed(gpu *g, const gpu_factors *factors, const handed_contribution *list,
                  int32_t count) {
    enqueue(g, (command){run_handed, list, .count = count, .factors = *factors});
}
