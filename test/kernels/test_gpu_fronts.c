/* Each of the GPU's front kernels, through its table and against the dense reference.
 * usage: test_gpu_fronts gpu [CASE] */
#include "lib/device/link.h"
#include "test/kernels/dense.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MEMORY_BYTES = 192 << 20, ALIGNMENT = 256 };

static const gpu_operations *ops;
static gpu *device;
static const gpu_front_kernels *kernels;

/* All arrays lie in one block of the device, which has its twin in pinned memory. */
static char *memory, *twin;
static int64_t used;

static gpu_factors factors;
static gpu_wave waves[MAX_FRONTS];
static int32_t wave_count;

static void finish(void) {
    ops->record(device, 0);
    ops->wait(device, 0);
    if (!check_that(SITE("the GPU"), !ops->error(device), "%s", ops->error(device)))
        exit(EXIT_FAILURE);
}

/* send returns a new array on the device with these bytes, or with zeros for NULL. */
static void *send(const void *data, int64_t bytes) {
    const int64_t start = used;
    used += round_up(bytes + 1, ALIGNMENT);
    if (!CHECK_AT_MOST(used, MEMORY_BYTES)) exit(EXIT_FAILURE);
    if (data)
        ops->copy(device, TO_DEVICE, memory + start, memcpy(twin + start, data, bytes), bytes);
    else
        ops->clear(device, memory + start, used - start);
    finish();
    return memory + start;
}

#define SEND(array, count) send(array, (count) * (int64_t)sizeof *(array))
#define ZEROS(type, count) send(NULL, (count) * (int64_t)sizeof(type))

static void *twin_of(const void *array) {
    return array ? twin + ((const char *)array - memory) : NULL;
}

static void *fetch(const void *array, int64_t bytes) {
    ops->copy(device, FROM_DEVICE, twin_of(array), array, bytes);
    finish();
    return twin_of(array);
}

/* A wave has the fronts of one depth. This returns all fronts as one. */
static gpu_wave plan_waves(const test_tree *t) {
    int32_t depth[MAX_FRONTS + 1] = {0}, listed[MAX_FRONTS], count = 0;
    wave_count = 0;
    for (int32_t f = t->fronts - 1; f >= 0; f--)
        wave_count = max32(wave_count, depth[f] = depth[t->parent[f]] + 1);
    for (int32_t w = 0; w < wave_count; w++) {
        const int32_t first = count;
        for (int32_t f = 0; f < t->fronts; f++)
            if (depth[f] == wave_count - w) listed[count++] = f;
        waves[w] = (gpu_wave){.front = SEND(listed + first, count - first),
                              .count = count - first,
                              .delays = true,
                              .counters = ZEROS(wave_counters, 1)};
    }
    return (gpu_wave){.front = SEND(listed, count), .count = count};
}

/* Each front's updates have the place of its border rows, so an update's number is that row's. */
static void send_sources(const test_tree *t, gpu_tree *sent) {
    const int64_t borders = t->border_start[t->fronts];
    int64_t *start = allocate(t->interior + borders + 1, sizeof *start), rows = 0, count = 0;
    int32_t *source = allocate(borders, sizeof *source), update_at[MAX_FRONTS];
    for (int32_t f = 0; f < t->fronts; f++) {
        update_at[f] = (int32_t)t->border_start[f];
        for (int32_t i = 0; i < own_of(t, f) + border_of(t, f); i++, start[++rows] = count)
            for (int32_t child = 0; child < f; child++)
                for (int64_t k = t->border_start[child]; k < t->border_start[child + 1]; k++)
                    if (t->parent[child] == f && t->parent_row[k] == i)
                        source[count++] = (int32_t)k;
    }
    sent->update_at = SEND(update_at, t->fronts);
    sent->source_start = SEND(start, t->interior + borders + 1);
    sent->source = SEND(source, borders);
    free(start), free(source);
}

/* The caller's numbering is the tree's, each scale is 2, and in L D U each column's is 4. */
static void send_tree(const test_tree *t) {
    const int64_t borders = t->border_start[t->fronts], entries = t->entry_start[t->n];
    int32_t *identity = allocate(t->n, sizeof *identity);
    double *scale = allocate(2 * (int64_t)t->n, sizeof *scale);
    for (int32_t u = 0; u < t->n; u++) identity[u] = u, scale[u] = 2, scale[t->n + u] = 4;
    factors = (gpu_factors){
        .tree = {.n = t->n,
                 .fronts = t->fronts,
                 .original = SEND(identity, t->n),

                 .first = SEND(t->first, t->fronts + 1),
                 .parent = SEND(t->parent, t->fronts),
                 .child_start = SEND(t->child_start, t->fronts + 2),
                 .slot = SEND(t->slot, t->fronts),
                 .border_start = SEND(t->border_start, t->fronts + 1),
                 .entry_start = SEND(t->entry_start, t->n + 1),
                 .border = SEND(t->border, borders),
                 .parent_row = SEND(t->parent_row, borders),
                 .entry_row = SEND(t->entry_row, entries),
                 .schur_rows = t->interior < t->n ? SEND(t->schur_rows, t->fronts) : NULL},
        .fronts = ZEROS(gpu_front, t->fronts),
        .contributions = ZEROS(contribution, t->fronts),
        .received = ZEROS(int32_t, t->fronts + 1),
        .values = send(t->values, entries * bytes_of_scalar(t->flags)),
        .upper_values = send(t->upper_values, entries * bytes_of_scalar(t->flags)),
        .scale = SEND(scale, (int64_t)t->halves * t->n),
        .report = ZEROS(gpu_report, 1),
        .rule = t->rule,
        .halves = t->halves,
        .hermitian = t->flags & MF_HERMITIAN};
    send_sources(t, &factors.tree);
    free(identity), free(scale);
}

static gpu_report survey(const gpu_wave *wave, gpu_wave *next) {
    kernels->survey(device, &factors, wave, next);
    const gpu_report report = *(gpu_report *)fetch(factors.report, sizeof report);
    if (next) next->total = report.next;
    if (next && wave) next->first_candidate = wave->first_candidate + wave->total.of[CANDIDATES];
    return report;
}

static void factor_wave(const test_tree *t, gpu_wave *wave, gpu_wave *next) {
    wave->stored = send(NULL, wave_stored_bytes(&wave->total));
    wave->pivots = wave->stored + wave->total.of[L_BYTES];
    wave->scratch = send(NULL, wave_scratch_bytes(&wave->total));
    wave->passed = send(NULL, wave->total.of[CONTRIBUTION_BYTES]);
    kernels->assemble(device, &factors, wave);
    kernels->eliminate(device, &factors, wave, foreseen_steps(&wave->total));
    gpu_report report;
    while ((report = survey(wave, next)).open > 0) {
        if (report.searching > 0) kernels->search(device, &factors, wave);
        kernels->eliminate(device, &factors, wave, max32(report.steps, 1));
    }
    if (!CHECK_EQUAL(report.stuck, 0)) exit(EXIT_FAILURE);
    wave->large_contributions = send(NULL, report.contribution_bytes);
    if (next || t->interior < t->n) kernels->contribute(device, &factors, wave);
}

/* Nothing was given back, so all fronts and contributions are still there. */
static void fetch_fronts(test_tree *t) {
    fetch(memory, used);
    for (int32_t f = 0; f < t->fronts; f++) {
        dense_front *front = &t->front[f];
        *front = ((gpu_front *)twin_of(factors.fronts))[f].factor;
        front->l = twin_of(front->l), front->d = twin_of(front->d);
        front->order = twin_of(front->order);
        front->u = twin_of(front->u), front->row_order = twin_of(front->row_order);
        contribution *c = &t->contributions[f];
        *c = ((contribution *)twin_of(factors.contributions))[f];
        c->values = twin_of(c->values), c->upper = twin_of(c->upper);
        c->delayed_unknown = twin_of(c->delayed_unknown);
    }
}

static factor_summary summarize(const gpu_wave *all) {
    factor_summary *parts = ZEROS(factor_summary, GPU_SUMMARY_PARTS), sum = empty_summary();
    kernels->summarize(device, &factors, all, parts);
    parts = fetch(parts, GPU_SUMMARY_PARTS * sizeof *parts);
    for (int k = 0; k < GPU_SUMMARY_PARTS; k++) add_summary(&sum, &parts[k]);
    return sum;
}

static void sweep(const test_tree *t, void *x, int32_t columns, solve_parts parts) {
    const int64_t row_bytes = columns * bytes_of_scalar(t->flags), used_before = used;
    const gpu_wave *root = &waves[wave_count - 1];
    const int64_t slot_bytes = (root->first_candidate + root->total.of[CANDIDATES]) * row_bytes;
    gpu_sweep s = {.columns = columns,
                   .x = send(x, t->n * row_bytes),
                   .y = send(NULL, slot_bytes),
                   .posted = columns == 1 ? send(NULL, 2 * slot_bytes) : NULL,
                   .passed = send(NULL, 0), /* the leaves receive nothing */
                   .fronts = {0, t->fronts},
                   .skips_d = parts.first > MF_DIAGONAL || parts.last < MF_DIAGONAL,
                   .transposed = parts.transposed};
    for (const gpu_wave *wave = waves; wave <= root; wave++) {
        s.received = s.passed;
        s.passed = send(NULL, t->border_start[t->fronts] * row_bytes);
        if (parts.first == MF_FORWARD)
            kernels->forward(device, &factors, wave, s);
        else
            kernels->move_candidates(device, &factors, wave, s, true);
    }
    for (int32_t w = wave_count - 1; w >= 0; w--)
        if (parts.last == MF_BACKWARD)
            kernels->backward(device, &factors, &waves[w], s);
        else
            kernels->move_candidates(device, &factors, &waves[w], s, false);
    memcpy(x, fetch(s.x, t->n * row_bytes), t->n * row_bytes);
    used = used_before;
}

static void check_kernels(test_tree *t) {
    kernels = ops->front_kernels[t->kind][t->type];
    used = 0;
    send_tree(t);
    const gpu_wave all = plan_waves(t);
    survey(NULL, waves);
    for (int32_t w = 0; w < wave_count; w++)
        factor_wave(t, &waves[w], w + 1 < wave_count ? &waves[w + 1] : NULL);
    fetch_fronts(t);
    for (int32_t f = 0; f < t->fronts; f++) check_front(t, f);
    const factor_summary summary = summarize(&all);
    check_summary(t, &summary);
    CHECK_EQUAL(summary.scale_exponents, (t->kind == LDU ? 3 : 1) * t->interior);
    check_sweeps(t, sweep, 1);
    check_sweeps(t, sweep, 3);
    check_sweeps(t, sweep, GPU_MAX_COLUMNS);
}

int main(int argc, char **argv) {
    char why[400];
    ops = load_gpu_module(why, sizeof why);
    device = ops ? ops->open(0, why, sizeof why) : NULL;
    if (!device) {
        printf("skipped: %s\n", why);
        return EXIT_SKIPPED;
    }
    ops->enter(device, "test");
    memory = ops->allocate(device, DEVICE_MEMORY, MEMORY_BYTES);
    twin = ops->allocate(device, PINNED_MEMORY, MEMORY_BYTES);
    if (!CHECK(memory && twin)) return EXIT_FAILURE;
    const int status = run_on_trees(check_kernels, argc > 2 ? argv[2] : NULL);
    ops->release(device, DEVICE_MEMORY, memory);
    ops->release(device, PINNED_MEMORY, twin);
    ops->leave(device);
    ops->close(device);
    return status;
}
