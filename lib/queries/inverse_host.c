/* Selected inversion on the host, down the tree. A front keeps its Z until its last child has
 * inherited from it. */
#include "lib/queries/inverse.h"

/* A held_z says who has a front's Z. */
typedef struct {
    pool *source; /* NULL for one that is not the walk's to free */
    atomic_int heirs;
} held_z;

typedef struct {
    const solve_context *work;
    const sorted_entries *sorted;
    inversion z;
    held_z *held;
} descent;

typedef struct {
    const descent *state;
    host_team team;
} front_visit;

static void free_z(const descent *state, int32_t f) {
    const inverted_front *front = &state->z.fronts[f];
    pool_free(state->held[f].source, front->z[0], bytes_of_z(state->work->run, front));
}

static void take_step(void *context, const inverse_step *step) {
    const front_visit *visit = context;
    const descent *state = visit->state;
    state->work->run->front_kernels->invert(&state->z, step, visit->team);
    const int32_t parent = state->work->tree->parent[step->front];
    if (step->kind == INHERIT_STEP && state->held[parent].source &&
        atomic_fetch_sub(&state->held[parent].heirs, 1) == 1)
        free_z(state, parent);
}

static void invert_front(const descent *state, int32_t f, const worker *w) {
    const assembly_tree *tree = state->work->tree;
    const factors *stored = state->work->factors;
    runtime *run = state->work->run;
    loaded_front loaded = {stored->fronts[f]};
    if (status_of(run) != MF_OK ||
        load_front(&stored->disk, tree->fronts, f, -1, w->team, w->local, &loaded) != MF_OK)
        return;
    inverted_front *front = &state->z.fronts[f];
    *front = describe_front(tree, state->sorted, f, loaded.front);
    void *memory = pool_allocate(w->local, bytes_of_z(run, front));
    if (!memory) {
        out_of_memory(run, "inverting");
        return;
    }
    give_z(run, front, memory);
    state->held[f] = (held_z){w->local, child_count(tree, f)};
    /* Panels as wide as a band of a contribution never cross one of L. */
    take_steps(&(step_taker){take_step, &(front_visit){state, w->team}, BAND_COLUMNS}, f, front);
    if (child_count(tree, f) == 0) free_z(state, f);
    pool_free(w->local, loaded.borrowed.data, loaded.borrowed.bytes);
}

static void visit_job(void *state, const worker *w) {
    for (int32_t f = w->fronts.end - 1; f >= w->fronts.first; f--) invert_front(state, f, w);
}

static mf_status walk_host_fronts(descent *state) {
    const solve_context *work = state->work;
    runtime *run = work->run;
    schedule plan = {.memory.counter = &run->host_memory};
    pool memory;
    pool_init(&memory, host_source(&run->host_memory));
    if (!plan_walk(run, work->tree, factor_cost, work->factors->off_host, &plan) ||
        !workspace_prepare(run, work->space, &memory, plan.threads))
        out_of_memory(run, "inverting");
    else if (check_chunks(&work->factors->disk) == MF_OK)
        walk_down(&plan, work->space, visit_job, state);
    page_out_mapped(&work->factors->disk);
    pool_clear(&memory);
    arena_free(&plan.memory);
    return status_of(run);
}

mf_status invert_selectively(solve_context *work, inverse_request request) {
    const assembly_tree *tree = work->tree;
    runtime *run = work->run;
    if (!has_host_fronts(work->factors, tree)) return invert_on_gpu(work, request, NULL, NULL);
    SCOPED arena scratch = {.counter = &run->host_memory};
    int32_t *place = arena_allocate(&scratch, 2 * (int64_t)tree->n, sizeof *place);
    descent state = {work,
                     request.sorted,
                     {.fronts = arena_allocate(&scratch, tree->fronts, sizeof(inverted_front)),
                      .place = {place, place ? place + tree->n : NULL},
                      .entries = request.sorted->entries,
                      .values = request.values,
                      .conjugates = request.conjugates},
                     arena_allocate_zeros(&scratch, tree->fronts + 1, sizeof(held_z))};
    if (scratch.failed) return out_of_memory(run, "inverting");
    if (!has_gpu_fronts(work->factors))
        memset(request.values, 0, request.count * run->kernels->scalar_bytes);
    else if (invert_on_gpu(work, request, &state.z, &scratch) != MF_OK)
        return status_of(run);
    return walk_host_fronts(&state);
}
