/* Places a wave in device memory. It takes three blocks, for three lifetimes: its factors until
 * they are home, its scratch until it has formed its contributions, and those until the next wave
 * has. */
#include "lib/gpu_pass.h"

static void give_back(const gpu_pass *pass, extent block) {
    pool_give(&pass->link->fronts, block.data, block.bytes);
}

void retire_earlier_waves(gpu_pass *pass) {
    for (; pass->idle_waves < pass->index; pass->idle_waves++) {
        give_back(pass, pass->memory[pass->idle_waves].scratch);
        if (pass->idle_waves > 0) give_back(pass, pass->memory[pass->idle_waves - 1].contributions);
    }
}

/* Rather than grow the pool, waits for the oldest factors to leave it. They are freed only then, so
 * where a block lies, and whether the pool grows, does not depend on the timing. */
static bool take_block(gpu_pass *pass, extent *block) {
    pool *device = &pass->link->fronts;
    while (!(block->data = pool_take_if_free(device, block->bytes)) &&
           pass->home_waves < pass->idle_waves) {
        while (pass->link->stage.finished <= pass->home_waves) advance_downloads(pass->link);
        give_back(pass, pass->memory[pass->home_waves++].stored);
    }
    if (!block->data) block->data = pool_take(device, block->bytes);
    pass->device_is_full = !block->data;
    return block->data;
}

/* Cuts the next piece off a block. */
static void *carve(char **next, int64_t bytes) {
    *next += bytes;
    return *next - bytes;
}

bool upload_matrix(gpu_pass *pass) {
    const factorization *work = pass->work;
    const front_tree *tree = work->tree;
    gpu_link *link = pass->link;
    const int64_t entries = tree->entry_start[tree->n];
    const int64_t start_bytes = (tree->n + 1) * (int64_t)sizeof(int64_t);
    const int64_t row_bytes = entries * (int64_t)sizeof(int32_t);
    const int64_t border_bytes = tree->border_start[tree->fronts] * (int64_t)sizeof(int32_t);
    extent values = {NULL, entries * work->run->kernels->scalar_bytes};
    const bool resident = link->maps.data;
    const int64_t peak = (int64_t)(MEMORY_MARGIN * (double)pass->plan->peak_bytes);
    pass->device_is_full =
        !link_reserve(link, DEVICE_MEMORY, &link->maps, start_bytes + row_bytes + border_bytes) ||
        !pool_reserve(&link->fronts, values.bytes + peak);
    if (pass->device_is_full || !take_block(pass, &values)) return false;

    char *start = link->maps.data, *row = start + start_bytes, *parent_row = row + row_bytes;
    if (!resident) {
        upload(link, start, tree->entry_start, start_bytes);
        upload(link, row, tree->entry_row, row_bytes);
        upload(link, parent_row, tree->parent_row, border_bytes);
        finish_uploads(
            link); /* the values may lie right behind, and no copy may span two allocations */
    }
    upload(link, values.data, work->values, values.bytes);
    pass->entries = (front_entries){0, (int64_t *)start, (int32_t *)row, values.data};
    pass->parent_row = (int32_t *)parent_row;
    return true;
}

static int64_t bytes_of(const gpu_pass *pass, const contribution *child) {
    return contribution_bytes(pass->work->run, *child);
}

/* Finds each front's size, now that its children are done. Returns how many children they have. */
static int32_t size_fronts(gpu_pass *pass, wave_memory *memory) {
    const factorization *work = pass->work;
    const front_tree *tree = work->tree;
    int32_t children = 0;
    for (int32_t k = 0; k < pass->wave.count; k++) {
        const int32_t f = pass->front[k], delayed = receive_delayed(work, f);
        const int32_t candidates = own_pivots(tree, f) + delayed;
        const int32_t rows = candidates + border_rows(tree, f);
        pass->fronts[k].factor = (dense_front){.rows = rows, .candidates = candidates};
        memory->stored.bytes += stored_bytes(work->run, rows, candidates, delayed);
        memory->scratch.bytes +=
            front_scratch_bytes(work->run, rows, candidates, child_count(tree, f));
        children += child_count(tree, f);
        for (int32_t c = tree->child_start[f]; c < tree->child_start[f + 1]; c++)
            if (!work->on_gpu[tree->child[c]])
                memory->scratch.bytes += bytes_of(pass, &work->contributions[c]);
    }
    return children;
}

/* Lists the wave's children for the device, and uploads those that the host factored. */
static void place_children(gpu_pass *pass, char **scratch) {
    const factorization *work = pass->work;
    const front_tree *tree = work->tree;
    contribution *child = pass->children;
    for (int32_t k = 0; k < pass->wave.count; k++) {
        const int32_t *slots = tree->child_start + pass->front[k];
        for (int32_t c = slots[0]; c < slots[1]; c++, child++) {
            *child = work->contributions[c];
            child->parent_row = pass->parent_row + tree->border_start[tree->child[c]];
            if (work->on_gpu[tree->child[c]]) continue;
            child->values = carve(scratch, bytes_of(pass, child));
            upload(pass->link, child->values, work->contributions[c].values, bytes_of(pass, child));
        }
    }
}

/* Gives each front its place on the device, and its factors the same place in a block at `home`. */
static void lay_out_fronts(gpu_pass *pass, char *home, char *scratch,
                           const contribution *children) {
    const factorization *work = pass->work;
    const front_tree *tree = work->tree;
    const runtime *run = work->run;
    char *stored = pass->memory[pass->index].stored.data;
    for (int32_t k = 0; k < pass->wave.count; k++) {
        gpu_front *front = &pass->fronts[k];
        const int32_t f = pass->front[k], own = own_pivots(tree, f), count = child_count(tree, f);
        const int32_t rows = front->factor.rows, candidates = front->factor.candidates;
        const int64_t bytes = stored_bytes(run, rows, candidates, candidates - own);
        work->result->fronts[f] = stored_front(run, rows, candidates, carve(&home, bytes));
        *front = (gpu_front){.factor = stored_front(run, rows, candidates, carve(&stored, bytes)),
                             .inputs = {pass->entries, children, count}};
        front->inputs.entries.own = own;
        front->inputs.entries.start += tree->first[f];
        place_scratch(run, front,
                      carve(&scratch, front_scratch_bytes(run, rows, candidates, count)));
        children += count;
        pass->progress[k] = (gpu_progress){.end = candidates};
    }
}

static void upload_fronts(gpu_pass *pass) {
    int32_t tiles[GPU_TILINGS] = {0};
    for (int32_t k = 0; k < pass->wave.count; k++)
        for (gpu_tiling tiling = 0; tiling < GPU_TILINGS; tiling++) {
            pass->fronts[k].first_tile[tiling] = tiles[tiling];
            tiles[tiling] += tiles_of(&pass->fronts[k].factor, tiling);
        }
    upload(pass->link, (void *)pass->wave.fronts, pass->fronts,
           pass->wave.count * (int64_t)sizeof(gpu_front));
    finish_uploads(pass->link);
}

char *set_up_wave(gpu_pass *pass) {
    wave_memory *memory = &pass->memory[pass->index];
    const int64_t count = pass->wave.count;
    const int64_t child_bytes = size_fronts(pass, memory) * (int64_t)sizeof(contribution);
    const int64_t front_bytes = count * (int64_t)sizeof(gpu_front);
    const int64_t list_bytes =
        round_up(child_bytes + front_bytes + count * (int64_t)sizeof(gpu_progress), CACHE_LINE);
    memory->scratch.bytes += list_bytes;
    char *home = pool_take(&pass->work->result->storage, memory->stored.bytes);
    pass->host_is_full = !home;
    if (!home || !take_block(pass, &memory->stored) || !take_block(pass, &memory->scratch))
        return NULL;

    char *children = memory->scratch.data, *scratch = children + list_bytes;
    pass->wave.fronts = (gpu_front *)(children + child_bytes);
    pass->wave.progress = (gpu_progress *)(children + child_bytes + front_bytes);
    place_children(pass, &scratch);
    lay_out_fronts(pass, home, scratch, (contribution *)children);
    upload(pass->link, children, pass->children, child_bytes);
    upload_fronts(pass);
    return home;
}

bool set_up_contributions(gpu_pass *pass) {
    const front_tree *tree = pass->work->tree;
    extent *block = &pass->memory[pass->index].contributions;
    for (int32_t k = 0; k < pass->wave.count; k++) {
        gpu_front *front = &pass->fronts[k];
        front->result = describe_contribution(
            tree, pass->front[k], front->factor.candidates - front->factor.pivots, false);
        block->bytes += bytes_of(pass, &front->result);
    }
    if (!take_block(pass, block)) return false;
    char *next = block->data;
    for (int32_t k = 0; k < pass->wave.count; k++) {
        contribution *result = &pass->fronts[k].result;
        result->values = carve(&next, bytes_of(pass, result));
        pass->work->contributions[tree->slot[pass->front[k]]] = *result;
    }
    upload_fronts(pass);
    return true;
}
