/* The multifrontal method on the host: for each front, assemble, eliminate, pass on. */
#include "lib/factor.h"

/* Small fronts are stored in slabs that a thread has to itself, so threads seldom meet at the pool.
 */
enum { LARGEST_SLAB = 1 << 20, SLABS_A_THREAD = 64, FRONTS_A_SLAB = 16 };

typedef struct {
    factorization *work;
    int64_t slab_bytes;
    atomic_bool out_of_memory;
} host_pass;

static char *take_storage(const host_pass *pass, extent *slab, int64_t bytes) {
    pool *storage = &pass->work->result->storage;
    if (bytes > pass->slab_bytes / FRONTS_A_SLAB) return pool_take(storage, bytes);
    if (bytes > slab->bytes) {
        char *data = pool_take(storage, pass->slab_bytes);
        if (!data) return NULL;
        *slab = (extent){data, pass->slab_bytes};
    }
    *slab = (extent){slab->data + bytes, slab->bytes - bytes};
    return slab->data - bytes;
}

static front_inputs inputs_of(const factorization *work, int32_t f) {
    const front_tree *tree = work->tree;
    const front_entries entries = {own_pivots(tree, f), tree->entry_start + tree->first[f],
                                   tree->entry_row, work->values};
    return (front_inputs){entries, work->contributions + tree->child_start[f],
                          child_count(tree, f)};
}

/* Returns false when memory runs out. */
static bool factor_front(host_pass *pass, int32_t f, worker w) {
    factorization *work = pass->work;
    const runtime *run = work->run;
    const host_kernels *kernels = run->kernels;
    const front_tree *tree = work->tree;
    const front_inputs inputs = inputs_of(work, f);

    const int32_t delayed = receive_delayed(work, f), candidates = own_pivots(tree, f) + delayed;
    const int32_t rows = candidates + border_rows(tree, f);
    const int64_t scratch_bytes = kernels->eliminate_scratch_bytes(rows, candidates);
    char *storage = take_storage(pass, w.slab, stored_bytes(run, rows, candidates, delayed));
    void *scratch = pool_take(w.local, scratch_bytes);
    if (!storage || !scratch) return false;
    dense_front *front = &work->result->fronts[f];
    *front = stored_front(run, rows, candidates, storage);

    kernels->assemble(front, &inputs, w.team);
    kernels->eliminate(front, work->rule, scratch, w.team);
    pool_give(w.local, scratch, scratch_bytes);
    name_candidates(tree, work->result, f);
    if (note_if_stuck(work, f, front)) return true;

    contribution *passed = &work->contributions[tree->slot[f]];
    *passed =
        describe_contribution(tree, f, candidates - front->pivots, !work->on_gpu[tree->parent[f]]);
    if (rows > front->pivots) {
        passed->values = pool_take(w.for_parent, contribution_bytes(run, *passed));
        if (!passed->values) return false;
        kernels->contribute(front, &inputs, passed, w.team);
    }
    for (int32_t c = 0; c < inputs.child_count; c++) {
        const contribution *child = &inputs.children[c];
        pool_give(w.local, child->values, contribution_bytes(run, *child));
    }
    return true;
}

/* Fronts below a stuck one go on, so that the same one is reported whatever the timing. */
static void visit_front(void *context, int32_t f, worker w) {
    host_pass *pass = context;
    if (pass->out_of_memory || f > pass->work->stuck_front) return;
    if (!factor_front(pass, f, w)) pass->out_of_memory = true;
}

mf_status factor_on_host(factorization *work) {
    const int64_t share = work->result->storage.capacity / SLABS_A_THREAD / work->host_walk.threads;
    host_pass pass = {work, least64(share, LARGEST_SLAB), false};
    walk_up(work->tree, &work->host_walk, work->space, visit_front, &pass);
    return pass.out_of_memory ? out_of_memory(work->run, "factoring") : MF_OK;
}
