/* Lets the calls that compute on the host take arrays with MF_ON_GPU, through copies. */
#include "lib/api/solver.h"
#include "lib/solve/blocks.h"

mf_status stage_block(mf_solver *s, const char *name, bool is_read, arena *memory,
                      dense_block *block) {
    if (adopt_array(s, name, block->values, false) != MF_OK) return status_of(run_of(s));
    const dense_block there = *block;
    block->ld = block->rows;
    block->values =
        arena_allocate(memory, block->ld * block->columns, run_of(s)->kernels->scalar_bytes);
    if (!block->values) return out_of_memory(run_of(s), "copying an array from the GPU");
    if (is_read) move_block(&s->system.link, FROM_DEVICE, there, *block);
    return link_status(&s->system.link);
}

mf_status deliver_block(mf_solver *s, mf_status status, dense_block staged, dense_block there) {
    if (status < MF_OK || staged.values == there.values) return status;
    move_block(&s->system.link, TO_DEVICE, staged, there);
    return link_status(&s->system.link) == MF_OK ? status : status_of(run_of(s));
}
