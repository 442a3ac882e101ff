/* The null space, for the caller: a basis, and the unknowns that it involves. */
#include "lib/queries/typed.h"
#include "lib/solve/blocks.h"

/* An unknown is involved if a null vector has more than this share of its largest entry there. */
#define INVOLVED_SHARE BY_PRECISION(1e-7, 1e-3)

/* A QR of so many flops takes one of the host's cores as long as it takes to load cuSOLVER. */
#define FLOPS_WORTH_CUSOLVER 5e10

enum {
    PROBES = 2, /* one random null vector may be near zero somewhere by chance */
    HIDDEN_ITERATIONS = 2
};

/* x −= M⁻¹ A x, for the factors' M, keeps x at the dropped pivots and along the basis, and makes
 * the rest follow so that it is a null vector. The second round takes out the first one's rounding.
 */
static mf_status complete(solve_context *work, dense_block x, dense_block image) {
    image.columns = x.columns;
    for (int round = 0; round < 2 && work->factors->null.dropped_count > 0; round++) {
        for (int32_t c = 0; c < x.columns; c++)
            multiply_equilibrated(work, (span){0, x.rows}, vector_of(x, c), vector_of(image, c));
        if (solve_equilibrated(work, image) != MF_OK) return status_of(work->run);
        for (int32_t c = 0; c < x.columns; c++)
            add_multiple(x.rows, -1, vector_of(image, c), vector_of(x, c));
    }
    return MF_OK;
}

/* start_in_hidden_parts makes x random in those, and zero elsewhere. */
static void start_in_hidden_parts(const null_space *null, dense_block x) {
    clear_block(x);
    for (const singular_part *part = null->parts; part != end_of_parts(null); part++)
        if (part->basis.columns == 0)
            fill_randomly(sub_block(x, part->unknowns, (span){0, x.columns}));
}

/* export_vector writes a vector that has these of the tree's unknowns, and is zero elsewhere. */
static void export_vector(const solve_context *work, span unknowns, const scalar *v, scalar *to) {
    const int32_t n = work->tree->n;
    clear_block((dense_block){to, n, n, 1});
    for (int32_t k = 0; k < length(unknowns); k++) {
        const int32_t i = original_of(work->tree, axis_of_x(work))[unknowns.first + k];
        to[i] = v[k] * work->factors->null.unit[axis_of_x(work)][i];
    }
    recover_x(work, &host_vectors, (dense_block){to, n, n, 1});
    normalize(n, to);
}

/* find_basis_on_gpu returns false if the host is to do it, as where the card has no room. */
static bool find_basis_on_gpu(const solve_context *work, dense_block x) {
    gpu_link *link = link_of(work);
    const int64_t entries = (int64_t)x.rows * x.columns;
    const bool pays = link->products == PRODUCTS_AUTO
                          ? 4.0 * (double)entries * x.columns > FLOPS_WORTH_CUSOLVER
                          : link->products != PRODUCTS_OWN;
    if (!pays || !has_gpu_fronts(work->factors) || entries > INT32_MAX) return false;
    const int borrowed = link->borrowed_count;
    link_enter(link, "find a basis");
    dense_job job = {FIND_BASIS, SCALAR_TYPE, {NULL, x.rows, x.rows, x.columns}};
    if (link->ops->vendor->start_solver(link->device) &&
        (job.a.values = link_borrow(link, entries * (int64_t)sizeof(scalar)))) {
        job.work_bytes = link->ops->vendor->work_bytes(link->device, &job);
        job.work = link_borrow(link, job.work_bytes);
    }
    if (job.work) {
        move_block(link, TO_DEVICE, x, job.a);
        link->ops->vendor->run_job(link->device, &job);
        move_block(link, FROM_DEVICE, job.a, x);
    }
    link_return(link, borrowed);
    link_leave(link);
    return job.work;
}

/* The caller's own columns serve as the block of the inverse iteration. */
static mf_status write_hidden(solve_context *work, dense_block result, dense_block spare) {
    SCOPED arena scratch = {.counter = &work->run->host_memory};
    scalar *for_qr = arena_allocate(&scratch, (int64_t)BASIS_WORK * result.columns, sizeof *for_qr);
    if (!for_qr) return out_of_memory(work->run, "writing the null space");
    start_in_hidden_parts(&work->factors->null, result);
    for (int step = 0; step < HIDDEN_ITERATIONS && result.columns > 0; step++) {
        flip_block(result);
        if (solve_equilibrated(work, result) != MF_OK) return status_of(work->run);
        if (!find_basis_on_gpu(work, result)) find_basis(result, for_qr);
        if (link_status(link_of(work)) != MF_OK) return status_of(work->run);
    }
    for (int32_t c = 0; c < result.columns; c++) {
        copy_block(one_column(result, c), one_column(spare, 0));
        export_vector(work, (span){0, result.rows}, spare.values, vector_of(result, c));
    }
    return MF_OK;
}

mf_status write_null_basis(solve_context *work, void *basis, int64_t ld) {
    const null_space *null = &work->factors->null;
    const int32_t n = work->tree->n, width = max32(1, min32(null->dropped_count, HOST_MAX_COLUMNS));
    scalar *next = basis;
    for (const singular_part *part = null->parts; part != end_of_parts(null); part++)
        for (int32_t c = 0; c < part->basis.columns; c++, next += ld)
            export_vector(work, part->unknowns,
                          vector_of(work->transposed ? part->left : part->basis, c), next);

    SCOPED arena scratch = {.counter = &work->run->host_memory};
    dense_block x = allocate_block(&scratch, n, width), image = allocate_block(&scratch, n, width);
    if (!x.values || !image.values) return out_of_memory(work->run, "writing the null space");
    if (write_hidden(work, (dense_block){next, ld, n, null->hidden_count}, x) != MF_OK)
        return status_of(work->run);

    next += null->hidden_count * ld;
    for (int32_t first = 0; first < null->dropped_count; first += width) {
        x.columns = min32(width, null->dropped_count - first);
        clear_block(x);
        for (int32_t c = 0; c < x.columns; c++)
            vector_of(x, c)[null->dropped[axis_of_x(work)][first + c]] = 1;
        if (complete(work, x, image) != MF_OK) return status_of(work->run);
        for (int32_t c = 0; c < x.columns; c++, next += ld)
            export_vector(work, (span){0, n}, vector_of(x, c), next);
    }
    return MF_OK;
}

/* mark_involved looks at each part by itself, whose entries count from `enough` on in any case. */
static void mark_involved(const solve_context *work, dense_block x, double enough) {
    const assembly_tree *tree = work->tree;
    for (int32_t c = 0; c < x.columns; c++)
        for (int32_t part = 0; part < count_parts(tree); part++) {
            const span unknowns = unknowns_of_part(tree, part);
            const scalar *v = vector_of(x, c);
            double largest = 0;
            for (int32_t k = unknowns.first; k < unknowns.end; k++)
                largest = wide_larger(full_magnitude(v[k]), largest);
            const double least = fmin(INVOLVED_SHARE * largest, enough);
            for (int32_t k = unknowns.first; k < unknowns.end; k++)
                work->factors->null.involved[original_of(tree, COLUMNS)[k]] |=
                    full_magnitude(v[k]) > least;
        }
}

/* A solve amplifies each hidden null vector by at least the inverse of the cutoff. The other null
 * vectors are at hand, and are mixed at random. */
mf_status find_involved_unknowns(solve_context *work, double cutoff) {
    if (keep_units(work) != MF_OK) return status_of(work->run);
    null_space *null = &work->factors->null;
    const int32_t n = work->tree->n;
    SCOPED arena scratch = {.counter = &work->run->host_memory};
    const dense_block x = allocate_block(&scratch, n, PROBES),
                      weights = allocate_block(&scratch, n, PROBES);
    null->involved = arena_allocate_zeros(&null->memory, n, sizeof(bool));
    if (scratch.failed || !null->involved)
        return out_of_memory(work->run, "looking for the null space");
    if (null->hidden_count > 0) {
        start_in_hidden_parts(null, x);
        if (solve_equilibrated(work, x) != MF_OK) return status_of(work->run);
        mark_involved(work, x, BY_PRECISION(1e-5, 1e-3) / cutoff);
    }
    fill_randomly(weights);
    clear_block(x);
    for (int32_t c = 0; c < PROBES; c++) {
        const scalar *weight = vector_of(weights, c);
        for (const singular_part *part = null->parts; part != end_of_parts(null); part++)
            combine(part->basis, weight + part->unknowns.first,
                    vector_of(x, c) + part->unknowns.first);
        for (int32_t k = 0; k < null->dropped_count; k++)
            vector_of(x, c)[null->dropped[COLUMNS][k]] = weight[null->dropped[COLUMNS][k]];
    }
    if (complete(work, x, weights) == MF_OK) mark_involved(work, x, INFINITY);
    for (int32_t i = 0; i < n; i++) null->involved_count += null->involved[i];
    return status_of(work->run);
}
