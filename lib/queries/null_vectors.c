/* Finds a few null vectors. Block inverse iteration with the factors brings out the vectors of the
 * smallest eigenvalues, and the matrix itself then says what those are. Each connected part is
 * judged on its own, though all share the solves. */
#include "lib/queries/typed.h"

/* The next three are multiples of the cutoff. A part whose eigenvalues seem to be above the first,
 * after one solve, is regular. */
#define SUSPECT_EIGENVALUE 1e6
/* Rounding in the factors may move a zero eigenvalue this far. */
#define CANDIDATE_EIGENVALUE BY_PRECISION(1e5, 1e2)
/* The iteration converges if the block reaches out to eigenvalues of this size. */
#define BLOCK_REACH 30.0
/* A Ritz pair has converged if its image is at most this much longer than its value says. */
#define CONVERGED 1.001

enum { SPARE_COLUMNS = 2, ITERATIONS = 3 };

typedef struct {
    solve_context *work;
    double cutoff;
    int32_t *open, open_count; /* the parts that are still to be judged */
} inquiry;

/* One part's share of a block: orthonormal vectors x, and y = (U A U)⁻¹ x by the factors. */
typedef struct {
    span unknowns;
    dense_block x, y;
} part_block;

static part_block range_of(const inquiry *q, int32_t part, dense_block x, dense_block y) {
    const span unknowns = unknowns_of_part(q->work->tree, part);
    const span columns = {0, min32(x.columns, length(unknowns))};
    return (part_block){unknowns, sub_block(x, unknowns, columns), sub_block(y, unknowns, columns)};
}

/* Room for the small eigenproblems of one part at a time, and for its candidates. `small` has
 * a column to spare, since within zgesvd OpenBLAS reads one past the matrix. */
typedef struct {
    dense_block small, vectors;
    real *values;
    scalar *work, *image;
} judging;

static dense_block corner_of(dense_block block, int32_t rows, int32_t columns) {
    return (dense_block){block.values, block.ld, rows, columns};
}

typedef struct {
    int32_t count, negative; /* of the converged vectors near the cutoff, as the factors see them */
    bool reaches;            /* beyond the cutoff */
} candidates;

/* find_candidates is Rayleigh-Ritz with the factors. The candidates go to j.vectors. */
static candidates find_candidates(const inquiry *q, part_block b, judging j) {
    const int32_t rows = b.x.rows, width = b.x.columns;
    const dense_block small = corner_of(j.small, width, width);
    candidates found = {0};
    pairings(b.x, b.y, small);
    if (!solve_eigenproblem(small, j.values, j.work)) return found;
    for (int32_t c = 0; c < width; c++) {
        combine(b.y, vector_of(small, c), j.image);
        const double growth = normalize(rows, j.image), value = j.values[c];
        found.reaches |= !(growth * q->cutoff * BLOCK_REACH >= 1);
        if (!(fabs(value) * q->cutoff * CANDIDATE_EIGENVALUE >= 1 &&
              growth <= CONVERGED * fabs(value)))
            continue;
        combine(b.x, vector_of(small, c), vector_of(j.vectors, found.count++));
        found.negative += value < 0;
    }
    flip_block(corner_of(j.vectors, rows, found.count));
    return found;
}

/* weigh_candidates is Rayleigh-Ritz with the matrix itself, whose error is the square of the
 * vectors'. */
static bool weigh_candidates(const inquiry *q, span unknowns, dense_block vectors, judging j) {
    const int32_t count = vectors.columns;
    const dense_block image = {j.image, vectors.rows, vectors.rows, 1};
    for (int32_t c = 0; c < count; c++) {
        multiply_equilibrated(q->work, unknowns, vector_of(vectors, c), j.image);
        pairings(vectors, image, one_column(j.small, c));
    }
    return solve_eigenproblem(corner_of(j.small, count, count), j.values, j.work);
}

/* judge_part returns false if the block is too narrow to settle the part. */
static bool judge_part(inquiry *q, part_block b, judging j) {
    const int32_t rows = b.x.rows, width = b.x.columns;
    const candidates found = find_candidates(q, b, j);
    if (!found.reaches && width < rows) return false;
    const dense_block vectors = corner_of(j.vectors, rows, found.count);
    if (!weigh_candidates(q, b.unknowns, vectors, j)) return false;

    span zero = {0, 0}; /* the eigenvalues ascend */
    while (zero.first < found.count && j.values[zero.first] < -q->cutoff) zero.first++;
    for (zero.end = zero.first; zero.end < found.count && j.values[zero.end] <= q->cutoff;)
        zero.end++;
    if (length(zero) > width - SPARE_COLUMNS && width < rows) return false;

    factors *stored = q->work->factors;
    stored->summary.negative += zero.first - found.negative;
    stored->summary.zero += length(zero);
    if (length(zero) == 0) return true;
    const dense_block basis = allocate_block(&stored->null.memory, rows, length(zero));
    for (int32_t c = 0; c < basis.columns; c++)
        combine(vectors, vector_of(j.small, zero.first + c), vector_of(basis, c));
    orthonormalize(basis);
    const real largest = larger(-j.values[zero.first], j.values[zero.end - 1]);
    stored->null.parts[stored->null.part_count++] =
        (singular_part){b.unknowns, basis, basis, largest > REAL_EPSILON / 2};
    return true;
}

/* A random vector of the length 1 has about rows^(−1/2) of any other. */
static bool is_suspect(const inquiry *q, part_block b) {
    return !(norm(b.y.rows, b.y.values) * sqrt(b.y.rows) * q->cutoff * SUSPECT_EIGENVALUE < 1);
}

static mf_status iterate(inquiry *q, dense_block x, dense_block y) {
    fill_randomly(y);
    for (int step = 0; step <= ITERATIONS && q->open_count > 0; step++) {
        clear_block(x);
        for (int32_t k = 0; k < q->open_count; k++) {
            const part_block b = range_of(q, q->open[k], x, y);
            copy_block(b.y, b.x);
            flip_block(b.x);
            orthonormalize(b.x);
        }
        copy_block(x, y);
        if (solve_equilibrated(q->work, y) != MF_OK) return status_of(q->work->run);
        int32_t still_open = 0;
        for (int32_t k = 0; k < q->open_count; k++)
            if (step > 0 || is_suspect(q, range_of(q, q->open[k], x, y)))
                q->open[still_open++] = q->open[k];
        q->open_count = still_open;
    }
    return MF_OK;
}

mf_status find_null_vectors(solve_context *work, double cutoff, int32_t width) {
    if (keep_units(work) != MF_OK) return status_of(work->run);
    const int32_t n = work->tree->n, parts = count_parts(work->tree);
    null_space *null = &work->factors->null;
    width = min32(width, n);
    SCOPED arena scratch = {.counter = &work->run->host_memory};
    const dense_block x = allocate_block(&scratch, n, width),
                      y = allocate_block(&scratch, n, width);
    const judging j = {allocate_block(&scratch, width, width + 1),
                       allocate_block(&scratch, n, width),
                       arena_allocate(&scratch, width, sizeof(real)),
                       allocate_block(&scratch, width, EIGENPROBLEM_WORK).values,
                       allocate_block(&scratch, n, 1).values};
    inquiry q = {work, cutoff, arena_allocate(&scratch, parts, sizeof(int32_t)), parts};
    if (scratch.failed) return out_of_memory(work->run, "looking for the null space");
    for (int32_t part = 0; part < parts; part++) q.open[part] = part;
    if (iterate(&q, x, y) != MF_OK) return status_of(work->run);

    null->parts = arena_allocate(&null->memory, q.open_count, sizeof(singular_part));
    for (int32_t k = 0; k < q.open_count && !null->memory.failed; k++) {
        const part_block b = range_of(&q, q.open[k], x, y);
        if (!judge_part(&q, b, j)) null->parts[null->part_count++] = (singular_part){b.unknowns};
    }
    return null->memory.failed ? out_of_memory(work->run, "looking for the null space") : MF_OK;
}
