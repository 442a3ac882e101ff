/* The null vectors of an unsymmetric matrix. Inverse iteration with A and Aᵀ in turn brings out the
 * right and left vectors of the smallest singular values, and the matrix itself then says what
 * those are. */
#include "lib/queries/typed.h"

enum { SPARE_COLUMNS = 2, HALF_TRIPS = 5 };

/* The two_blocks have A x ≈ 0 and Aᵀ y ≈ 0, in the tree's order of the columns and of the rows. */
typedef struct {
    dense_block x, y;
} two_blocks;

/* Each connected part is judged on its own, though all share the solves. */
static dense_block share_of(const assembly_tree *tree, int32_t part, dense_block block) {
    const span rows = unknowns_of_part(tree, part);
    return sub_block(block, rows, (span){0, min32(block.columns, length(rows))});
}

/* half_trip sets one block to an orthonormal basis of the solutions for the other's conjugate. */
static mf_status half_trip(solve_context *work, bool transposed, two_blocks b) {
    const dense_block from = transposed ? b.x : b.y, to = transposed ? b.y : b.x;
    copy_block(from, to);
    flip_block(to);
    work->transposed = transposed;
    const mf_status status = solve_equilibrated(work, to);
    work->transposed = false;
    for (int32_t part = 0; part < count_parts(work->tree); part++)
        orthonormalize(share_of(work->tree, part, to));
    return status;
}

static mf_status iterate(solve_context *work, two_blocks b) {
    clear_block(b.y);
    for (int32_t part = 0; part < count_parts(work->tree); part++)
        fill_randomly(share_of(work->tree, part, b.y));
    mf_status status = keep_units(work);
    for (int step = 0; step < HALF_TRIPS && status == MF_OK; step++)
        status = half_trip(work, step % 2, b);
    return status;
}

/* close_ranks moves the columns that are not zero to the front, and returns how many there are. */
static int32_t close_ranks(dense_block block) {
    int32_t kept = 0;
    for (int32_t c = 0; c < block.columns; c++) {
        if (!(norm(block.rows, vector_of(block, c)) > 0.5)) continue;
        if (kept < c) copy_block(one_column(block, c), one_column(block, kept));
        kept++;
    }
    return kept;
}

/* Room for the small problems of one part at a time. */
typedef struct {
    scalar *right, *left, *image;
    real *values;
} judging;

static dense_block combinations(arena *memory, dense_block vectors, dense_block weights,
                                int32_t count) {
    const dense_block basis = allocate_block(memory, vectors.rows, count);
    for (int32_t c = 0; c < basis.columns; c++)
        combine(vectors, vector_of(weights, c), vector_of(basis, c));
    orthonormalize(basis);
    return basis;
}

/* judge_part finds the singular values of yᵀ A x, whose error is the product of the two blocks'. It
 * returns false if they are too narrow to hold all the null vectors for certain. */
static bool judge_part(solve_context *work, span unknowns, two_blocks b, double cutoff, judging j) {
    const int32_t offered = b.x.columns, width = min32(close_ranks(b.x), close_ranks(b.y));
    b.x.columns = b.y.columns = width;
    const dense_block right = {j.right, width, width, width}, left = {j.left, width, width, width};
    for (int32_t c = 0; c < width; c++) {
        multiply_equilibrated(work, unknowns, vector_of(b.x, c), j.image);
        pairings(b.y, (dense_block){j.image, b.x.rows, b.x.rows, 1}, one_column(right, c));
        for (int32_t k = 0; k < width; k++) vector_of(left, k)[c] = vector_of(right, c)[k];
    }
    if (!find_singular_vectors(left, j.values) || !find_singular_vectors(right, j.values))
        return false;
    int32_t zeros = 0;
    while (zeros < width && j.values[zeros] <= cutoff) zeros++;

    null_space *null = &work->factors->null;
    work->factors->summary.zero += zeros;
    if (zeros > 0)
        null->parts[null->part_count++] =
            (singular_part){.unknowns = unknowns,
                            .basis = combinations(&null->memory, b.x, right, zeros),
                            .left = combinations(&null->memory, b.y, left, zeros),
                            .may_be_sound = j.values[zeros - 1] > REAL_EPSILON / 2};
    return zeros <= offered - SPARE_COLUMNS || offered == b.x.rows;
}

mf_status find_null_pairs(solve_context *work, double cutoff, int32_t width, bool *is_settled) {
    const assembly_tree *tree = work->tree;
    null_space *null = &work->factors->null;
    work->factors->summary.zero = null->dropped_count;
    null->part_count = 0;
    width = min32(width, tree->n);
    SCOPED arena scratch = {.counter = &work->run->host_memory};
    const judging j = {.right = allocate_block(&scratch, width, width).values,
                       .left = allocate_block(&scratch, width, width).values,
                       .image = allocate_block(&scratch, tree->n, 1).values,
                       .values = arena_allocate(&scratch, width, sizeof(real))};
    const two_blocks all = {allocate_block(&scratch, tree->n, width),
                            allocate_block(&scratch, tree->n, width)};
    if (scratch.failed) return out_of_memory(work->run, "looking for the null space");
    if (iterate(work, all) != MF_OK) return status_of(work->run);

    null->parts = arena_allocate(&null->memory, count_parts(tree), sizeof(singular_part));
    *is_settled = true;
    for (int32_t part = 0; part < count_parts(tree) && !null->memory.failed; part++) {
        const two_blocks own = {share_of(tree, part, all.x), share_of(tree, part, all.y)};
        *is_settled &= judge_part(work, unknowns_of_part(tree, part), own, cutoff, j);
    }
    return null->memory.failed ? out_of_memory(work->run, "looking for the null space") : MF_OK;
}
