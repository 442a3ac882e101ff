#include "lib/matrix/values.h"

static mf_status fetch_and_load(sparse_matrix *a, const void *values, gpu_link *link) {
    const int64_t bytes = a->given_entries * a->run->kernels->scalar_bytes;
    SCOPED arena scratch = {.counter = &a->run->host_memory};
    void *copy = arena_allocate(&scratch, bytes, 1);
    if (!copy) return out_of_memory(a->run, "fetching the values");
    link_enter(link, "fetch the values");
    prepare_staging(link, bytes);
    download(link, copy, values, bytes);
    link_leave(link);
    return link_error(link) ? link_status(link) : load_on_host(a, copy);
}

mf_status load_values(sparse_matrix *a, given_values given, gpu_link *link, bool to_gpu) {
    a->version++;
    a->valid = 0;
    if (a->run->remote) return a->run->remote->load_values(a->run->peers);
    const mf_status status = to_gpu ? load_on_gpu(a, given, link) : MF_OK;
    if (status != MF_OK || a->valid) return status;
    return given.on_device ? fetch_and_load(a, given.array, link) : load_on_host(a, given.array);
}

mf_status scale_again(sparse_matrix *a, bool thoroughly) {
    if (a->form == GENERAL_FORM) { /* it gets its other units from a matching */
        if (thoroughly) forget_matched_units(a);
        return has_gpu_copy(a) ? link_status(a->gpu.link) : MF_OK;
    }
    if (a->valid & ON_PEERS) {
        a->valid = ON_PEERS;
        return a->run->remote->scale_again(a->run->peers, thoroughly);
    }
    if (!(a->valid & ON_GPU)) {
        a->scaling = equilibrate_again(rows_on_host(a), thoroughly);
        a->scaled_on = ON_HOST;
        return MF_OK;
    }
    link_enter(a->gpu.link, "scale");
    a->scaling = equilibrate_again(rows_on_gpu(a), thoroughly);
    a->valid = a->scaled_on = ON_GPU;
    link_leave(a->gpu.link);
    return link_status(a->gpu.link);
}

typedef void copier(gpu_link *link, void *to, const void *from, int64_t bytes);

static void copy_side(const sparse_matrix *a, copier *copy, const csr_matrix *to,
                      const csr_matrix *from) {
    gpu_link *link = a->gpu.link;
    const int64_t row_bytes = a->csr.n * (int64_t)sizeof(double);
    copy(link, to->values, from->values, a->gpu.device.entries * a->run->kernels->scalar_bytes);
    copy(link, to->unit, from->unit, row_bytes);
    copy(link, to->row_sum, from->row_sum, row_bytes);
    copy(link, to->scaled_sum, from->scaled_sum, row_bytes);
}

static void copy_values(sparse_matrix *a, gpu_direction way) {
    gpu_link *link = a->gpu.link;
    copier *copy = way == TO_DEVICE ? upload : download;
    const gpu_matrix here = {.csr = a->csr, .other = a->other};
    const gpu_matrix *to = way == TO_DEVICE ? &a->gpu.device : &here,
                     *from = way == TO_DEVICE ? &here : &a->gpu.device;
    link_enter(link, "copy the matrix");
    copy_side(a, copy, &to->csr, &from->csr);
    if (a->form != SYMMETRIC_FORM)
        copy_side(a, copy, &to->other.transposed, &from->other.transposed);
    if (a->form == PEELED_FORM) copy(link, to->other.cleared, from->other.cleared, a->csr.n);
    link_leave(link);
    if (link_error(link))
        a->scaled_on = 0; /* the copy may have spoiled the units that later values would follow */
    else
        a->valid = ON_HOST | ON_GPU;
}

const csr_matrix *units_on_host(sparse_matrix *a) {
    need_whole_pattern(a->run);
    if (a->valid == ON_GPU) copy_values(a, FROM_DEVICE);
    return &a->csr;
}

const csr_matrix *matrix_on_host(sparse_matrix *a) {
    if (a->valid != ON_PEERS) return units_on_host(a);
    a->run->remote->fetch_matrix(a->run->peers);
    a->valid |= ON_HOST;
    return &a->csr;
}

gpu_matrix matrix_on_gpu(sparse_matrix *a, bool transposed) {
    if (a->valid == ON_HOST) copy_values(a, TO_DEVICE);
    return view_on_gpu(a, transposed);
}

void leave_gpu(sparse_matrix *a) {
    if (!has_gpu_copy(a)) return;
    units_on_host(a);
    a->valid &= ~ON_GPU;
    a->scaled_on &= ~ON_GPU;
    link_free_block(a->gpu.link, &a->gpu.block);
}
