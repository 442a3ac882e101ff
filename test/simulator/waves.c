/* A wave's life: laying it out, assembling and closing its fronts, and passing them on.
 *
 * The real kernels may write all the memory that a wave is given. So each block is filled with NaN
 * as its life begins, and the scratch again as it ends: what shares memory with one is lost. */
#include "kernels/pivot.h"
#include "test/simulator/typed.h"

#include <stdlib.h>
#include <string.h>

static int32_t own_of(const gpu_tree *t, int32_t f) { return t->first[f + 1] - t->first[f]; }

static int32_t border_of(const gpu_tree *t, int32_t f) {
    return (int32_t)(t->border_start[f + 1] - t->border_start[f]);
}

static int32_t children_of(const gpu_tree *t, int32_t f) {
    return t->child_start[f + 1] - t->child_start[f];
}

static void expect_tree(const gpu *g, const gpu_tree *t) {
    EXPECT_ARRAY(g, t->first, t->fronts + 1);
    EXPECT_ARRAY(g, t->parent, t->fronts);
    EXPECT_ARRAY(g, t->child_start, t->fronts + 2);
    EXPECT_ARRAY(g, t->slot, t->fronts);
    EXPECT_ARRAY(g, t->update_at, t->fronts);
    EXPECT_ARRAY(g, t->border_start, t->fronts + 1);
    EXPECT_ARRAY(g, t->entry_start, t->n + 1);
    const int64_t borders = t->border_start[t->fronts], entries = t->entry_start[t->n];
    EXPECT_ARRAY(g, t->parent_row, borders);
    EXPECT_ARRAY(g, t->entry_row, entries);
}

void expect_wave(const gpu *g, const gpu_factors *factors, const gpu_wave *wave) {
    const gpu_tree *t = &factors->tree;
    insist(factors->hermitian == IS_HERMITIAN, "factors of the table's structure");
    expect_tree(g, t);
    EXPECT_ARRAY(g, factors->fronts, t->fronts);
    EXPECT_ARRAY(g, factors->contributions, t->fronts);
    EXPECT_ARRAY(g, factors->received, t->fronts + 1);
    EXPECT_SCALARS(g, factors->values, t->entry_start[t->n]);
    if (factors->halves > 1) EXPECT_SCALARS(g, factors->upper_values, t->entry_start[t->n]);
    EXPECT_ARRAY(g, factors->report, 1);
    EXPECT_ARRAY(g, wave->front, wave->count);
}

bool is_at_hand(const gpu *g, const command *c) {
    const bool at_hand = g->wave_at_hand == c->wave.counters;
    insist(at_hand || (c->factors.asynchronous && c->factors.report->off_plan),
           "work on the wave that was last assembled");
    return at_hand;
}

static demand demand_of_front(const gpu_factors *factors, int32_t f) {
    const gpu_tree *t = &factors->tree;
    return demand_of(own_of(t, f) + factors->received[f], border_of(t, f), children_of(t, f),
                     factors->halves, sizeof(scalar));
}

static demand measure(const gpu_factors *factors, const gpu_wave *wave) {
    demand total = {{0}};
    for (int32_t k = 0; k < wave->count; k++) {
        const demand more = demand_of_front(factors, wave->front[k]);
        add_demand(&total, &more);
    }
    return total;
}

static front_inputs inputs_of(const gpu_factors *factors, int32_t f) {
    const gpu_tree *t = &factors->tree;
    return (front_inputs){{own_of(t, f), t->entry_start + t->first[f], t->entry_row,
                           factors->values, factors->upper_values},
                          factors->contributions + t->child_start[f],
                          children_of(t, f)};
}

/* `start` is what the wave's earlier fronts take. */
static dense_front *place_front(const command *c, int32_t f, const demand *start) {
    const gpu_tree *t = &c->factors.tree;
    const int32_t candidates = own_of(t, f) + c->factors.received[f];
    const int32_t rows = candidates + border_of(t, f);
    gpu_front *front = &c->factors.fronts[f];
    *front = (gpu_front){.factor = gpu_factor_at(c->wave.stored + start->of[L_BYTES],
                                                 c->wave.pivots + start->of[PIVOT_BYTES], rows,
                                                 candidates, c->factors.halves, sizeof(scalar)),
                         .first_candidate = c->wave.first_candidate + start->of[CANDIDATES]};
    front->assembled[0] = front->factor.l;
    front->scaled = c->wave.scratch + start->of[SCRATCH_BYTES];
    if (t->schur_rows) front->factor.schur_rows = t->schur_rows[f];
    return &front->factor;
}

/* From here on, the front's orders hold unknowns. */
static void assemble_front(const gpu *g, const gpu_factors *factors, int32_t f) {
    const dense_front *front = &factors->fronts[f].factor;
    const front_inputs inputs = inputs_of(factors, f);
    contribution *children = factors->contributions + factors->tree.child_start[f];
    int32_t row = inputs.entries.own;
    for (contribution *child = children; child < children + inputs.child_count; child++) {
        EXPECT_SCALARS(g, child->values, contribution_values(child));
        if (factors->halves > 1) EXPECT_SCALARS(g, child->upper, contribution_values(child));
        EXPECT_ARRAY(g, child->parent_row, child->border);
        EXPECT_ARRAY(g, child->delayed_unknown, child->delayed);
        child->delayed_to = row;
        row += child->delayed;
    }
    insist(row == front->candidates, "`received` to count what the children delayed");
    host_kernels_of(factors->halves)->assemble(front, &inputs, g->team);
    for (int32_t k = 0; k < inputs.entries.own; k++) front->order[k] = factors->tree.first[f] + k;
    for (const contribution *child = children; child < children + inputs.child_count; child++)
        for (int32_t k = 0; k < child->delayed; k++)
            front->order[child->delayed_to + k] = child->delayed_unknown[k];
    if (front->row_order) memcpy(front->row_order, front->order, row * sizeof *front->order);
}

/* Describes the contribution of a front whose pivots are known, and reports its delays. */
static contribution *close_front(const gpu_factors *factors, int32_t f) {
    const gpu_tree *t = &factors->tree;
    const dense_front *front = &factors->fronts[f].factor;
    contribution *result = &factors->contributions[t->slot[f]];
    *result = contribution_shape(front->candidates - front->pivots, border_of(t, f));
    result->parent_row = t->parent_row + t->border_start[f];
    result->delayed_unknown = front->order + front->pivots;
    if (result->delayed == 0) return result;
    factors->report->off_plan = true;
    factors->received[t->parent[f]] += result->delayed;
    const uint64_t stuck = (uint64_t)(t->fronts - f) << 32 | (uint32_t)result->delayed_unknown[0];
    if ((factors->rule.definite || t->parent[f] == t->fronts) && stuck > factors->report->stuck)
        factors->report->stuck = stuck;
    return result;
}

static void form_contribution(const gpu *g, const gpu_factors *factors, int32_t f, char *block) {
    const dense_front *front = &factors->fronts[f].factor;
    const front_inputs inputs = inputs_of(factors, f);
    contribution *result = &factors->contributions[factors->tree.slot[f]];
    result->values = block;
    if (factors->halves > 1)
        result->upper =
            block + (is_large(front->rows) ? gpu_contribution_bytes(*result, sizeof(scalar))
                                           : room_to_pass(front->rows, sizeof(scalar)));
    if (front->rows > front->pivots)
        host_kernels_of(factors->halves)->contribute(front, &inputs, result, g->team);
}

static void spoil_scratch(const gpu *g, const gpu_wave *wave) {
    spoil(g, wave->scratch, wave_scratch_bytes(&wave->total), "a wave's scratch in device memory");
}

static void take_in_hand(gpu *g, const gpu_factors *factors, const gpu_wave *wave) {
    static const wave_counters zero;
    const demand total = measure(factors, wave);
    EXPECT_ARRAY(g, wave->counters, 1);
    insist(memcmp(wave->counters, &zero, sizeof zero) == 0, "a wave's counters to start at zero");
    insist(memcmp(&total, &wave->total, sizeof total) == 0, "a wave's totals to be its fronts'");
    spoil(g, wave->stored, total.of[L_BYTES], "a wave's factors in device memory");
    spoil(g, wave->pivots, wave_pivot_bytes(&total), "a wave's pivots in device memory");
    spoil(g, wave->passed, total.of[CONTRIBUTION_BYTES], "small contributions in device memory");
    spoil_scratch(g, wave);
    g->wave_at_hand = wave->counters;
    g->large = resized(g->large, total.of[LARGE_FRONTS] * (int64_t)sizeof(large_front));
    g->large_count = 0;
}

void run_assemble(gpu *g, const command *c) {
    const gpu_factors *factors = &c->factors;
    expect_wave(g, factors, &c->wave);
    if (factors->asynchronous && factors->report->off_plan) {
        g->wave_at_hand = NULL;
        simulated_counts.void_waves++;
        return;
    }
    take_in_hand(g, factors, &c->wave);
    demand *claimed = &c->wave.counters->claimed;
    for (int32_t k = 0; k < c->wave.count; k++) {
        const int32_t f = c->wave.front[k];
        const demand more = demand_of_front(factors, f);
        dense_front *front = place_front(c, f, claimed);
        assemble_front(g, factors, f);
        if (is_large(front->rows)) {
            const bool is_left = front->rows == front->candidates &&
                                 is_left_to_vendor(&c->wave, own_of(&factors->tree, f), 0);
            g->large[g->large_count++] =
                (large_front){f, is_left ? AT_VENDOR : AT_PANELS, .end = front->candidates};
        } else {
            eliminate_completely(g, front, factors->rule);
            close_front(factors, f);
            form_contribution(g, factors, f, c->wave.passed + claimed->of[CONTRIBUTION_BYTES]);
        }
        add_demand(claimed, &more);
    }
}

/* Asynchronous, there is no room for a delayed pivot. */
static bool has_room(const gpu_factors *factors, const large_front *large) {
    const dense_front *front = &factors->fronts[large->number].factor;
    return !factors->asynchronous || front->pivots == front->candidates;
}

static void survey_front(const command *c, large_front *large) {
    gpu_report *report = c->factors.report;
    if (large->stage < AT_END) {
        report->off_plan = true;
        report->open++;
        report->searching += large->stage == AT_SEARCH;
        report->steps = max32(report->steps, count_tiles(large->end - large->done, GPU_TILE));
    } else if (large->stage == AT_END) {
        large->stage = AT_REST;
        c->factors.fronts[large->number].factor.pivots = large->done;
        const contribution *result = close_front(&c->factors, large->number);
        c->factors.fronts[large->number].contribution_at = c->wave.counters->contribution_bytes;
        if (has_room(&c->factors, large))
            c->wave.counters->contribution_bytes +=
                c->factors.halves * gpu_contribution_bytes(*result, sizeof(scalar));
    }
}

void run_survey(gpu *g, const command *c) {
    gpu_report *report = c->factors.report;
    expect_wave(g, &c->factors, &c->next);
    *report = (gpu_report){.stuck = report->stuck, .off_plan = report->off_plan};
    if (c->wave.count > 0 && is_at_hand(g, c)) {
        for (int32_t k = 0; k < g->large_count; k++) survey_front(c, &g->large[k]);
        report->contribution_bytes = c->wave.counters->contribution_bytes;
    }
    report->next = measure(&c->factors, &c->next);
}

/* leave_to_vendor forms the contribution without the pivots' product, and the second operand of
 * that.
 */
static void leave_to_vendor(const gpu *g, const gpu_factors *factors, int32_t f, char *block) {
    const gpu_front *front = &factors->fronts[f];
    const dense_front last = half_of_front(&front->factor, 1);
    const size_t bytes = 2 * sizeof(scalar) * last.pivots;
    scalar *d = memcpy(resized(NULL, (int64_t)bytes), last.d, bytes), *scaled = front->scaled;
    memset(last.d, 0, bytes);
    form_contribution(g, factors, f, block);
    memcpy(last.d, d, bytes);
    for (int32_t k = 0; k < last.pivots; k++) {
        const pivot_row row = row_of_d(d, k);
        const scalar *l = last.l;
        for (int32_t i = last.candidates; i < last.rows; i++)
            scaled[i + k * last.ld] = mirrored(l[i + k * last.ld]) * row.diagonal +
                                      mirrored(l[i + row.partner * last.ld]) * row.beside;
    }
    free(d);
}

void run_contribute(gpu *g, const command *c) {
    const gpu_wave *wave = &c->wave;
    if (!is_at_hand(g, c)) return;
    spoil(g, wave->large_contributions, wave->counters->contribution_bytes,
          "large contributions in device memory");
    spoil_scratch(g, wave);
    for (const large_front *large = g->large; large < g->large + g->large_count; large++) {
        insist(large->stage == AT_REST || c->factors.asynchronous, "closed fronts to contribute");
        const int32_t f = large->number;
        const gpu_tree *t = &c->factors.tree;
        if (large->stage == AT_REST && has_room(&c->factors, large))
            (border_of(t, f) > 0 && is_left_to_vendor(wave, own_of(t, f), border_of(t, f))
                 ? leave_to_vendor
                 : form_contribution)(g, &c->factors, f,
                                      wave->large_contributions +
                                          c->factors.fronts[f].contribution_at);
    }
    if (!wave->vendor_side) spoil_scratch(g, wave);
}

void run_summarize(gpu *g, const command *c) {
    const gpu_tree *t = &c->factors.tree;
    const double *scale = c->from;
    factor_summary *parts = c->to;
    expect_wave(g, &c->factors, &c->wave);
    EXPECT_ARRAY(g, scale, (int64_t)c->factors.halves * t->n);
    EXPECT_ARRAY(g, parts, GPU_SUMMARY_PARTS);
    if (c->factors.asynchronous && c->factors.report->off_plan) return;
    for (int k = 0; k < GPU_SUMMARY_PARTS; k++) parts[k] = empty_summary();
    for (int32_t k = 0; k < c->wave.count; k++) {
        const int32_t f = c->wave.front[k];
        factor_summary *summary = &parts[k % GPU_SUMMARY_PARTS];
        add_sizes(summary, &c->factors.fronts[f].factor, t->first[f]);
        host_kernels_of(c->factors.halves)->summarize(&c->factors.fronts[f].factor, summary);
        for (int32_t u = t->first[f]; u < t->first[f + 1]; u++)
            for (int64_t half = 0; half < c->factors.halves; half++)
                summary->scale_exponents += ilogb(scale[half * t->n + t->original[u]]);
    }
}
