/* The host's two tables of operations: one on fronts, and one on the sparse matrix and vectors.
 * No operation allocates, and none gives other bits on another number of threads. */
#ifndef KERNELS_HOST_H
#define KERNELS_HOST_H
#include "kernels/fused.h"
#include "kernels/summary.h"
#include "kernels/types.h"

/* A front_watch hears, on any thread, of the flops that a front is about to spend. Once it has
 * answered false, the front is abandoned half done. */
typedef struct front_watch {
    bool (*count)(struct front_watch *watch, double flops);
} front_watch;

/* A host_team says who works on one front. Operations that take a team are called inside a parallel
 * region. */
typedef struct {
    int size;           /* above 1, tiles become OpenMP tasks */
    char *scratch;      /* `thread_scratch_bytes` for each thread of the region */
    front_watch *watch; /* or NULL */
} host_team;

static inline bool may_spend(host_team team, double flops) {
    return !team.watch || team.watch->count(team.watch, flops);
}

/* An unequal_pair holds A(row, column) and A(column, row), as given; row is -1 for "none". */
typedef struct {
    int32_t row, column;
    double value[2], across[2]; /* real and imaginary part */
} unequal_pair;

/* The front_vectors are right-hand sides on their way through the tree. An unknown's `columns`
 * values lie together. */
typedef struct {
    void *x; /* all unknowns, in the order of elimination */
    int32_t columns;
    int32_t first, own;     /* the front's own unknowns */
    const int32_t *unknown; /* of each candidate */
    const int32_t *border;  /* and of each border row */
    void *work; /* the front's rows; after `forward`, its border holds what to pass on */
    bool skips_d;
    /* NULL, or the unknowns by which `forward` reads the candidates, and `backward` writes them. */
    const int32_t *row_unknown;
    bool is_cached; /* all the factors are small enough to be in the cache */
} front_vectors;

/* A front_run is consecutive fronts with the right-hand sides that pass through them. A pass stops
 * at a front that lacks its `l`, or has more than `work_rows`. */
typedef struct {
    const dense_front *fronts;
    const int64_t *border_start; /* of each of those, in `border` */
    const int32_t *border;
    int32_t count;
    void *x, *work;
    int32_t columns, work_rows;
    bool takes_u, skips_d, is_cached;
    /* On the way forward, a border row from `end` on stands for a row of `passed`, from its first.
     */
    int32_t end;
    void *passed;
} front_run;

/* A small front has at most so many rows and candidates, which keeps it in the first-level cache.
 * Its square may be read and written for SMALL_PADDING rows and columns beyond its edge. */
enum { SMALL_ROWS = 64, SMALL_CANDIDATES = 32, SMALL_PADDING = 16 };

/* The fronts of chains and trees have at most so many rows, and are factored in registers. */
enum { REGISTER_ROWS = 4 };

static inline int64_t small_square_values(int32_t rows) {
    const int64_t side = (rows + 2 * SMALL_PADDING - 1) & -SMALL_PADDING;
    return side * side;
}

/* No kernel calls BLAS for a front with fewer rows than this, nor to solve for FEW_COLUMNS. */
enum { BLAS_LEAST_ROWS = 192, FEW_COLUMNS = 4 };

struct inversion;
struct inverse_step;

/* The host_front_kernels are the operations on one front, for one structure and one scalar type. */
typedef struct {
    int64_t scalar_bytes, thread_scratch_bytes;
    structure kind;
    int halves, type, real_bits, vector_lanes;

    /* `assemble` sums entries of A and the children's contributions into the fully summed columns.
     */
    void (*assemble)(const dense_front *front, const front_inputs *inputs, host_team team);
    int64_t (*eliminate_scratch_bytes)(int32_t rows, int32_t candidates);
    /* `eliminate` factors those columns, and leaves the ones that it delays up to date. */
    void (*eliminate)(dense_front *front, pivot_rule rule, void *scratch, host_team team);
    /* `contribute` forms the Schur complement, and extend-adds the children's to it. */
    void (*contribute)(const dense_front *front, const front_inputs *inputs,
                       const contribution *result, host_team team);
    /* `update_block` subtracts the front's product from columns of its border that lie elsewhere:
     * in `block`, which has all rows from the first of them down. */
    void (*update_block)(const dense_front *front, const dense_front *block, host_team team);
    /* `factor_small` assembles, eliminates and contributes for a small front. The scratch, and the
     * result's `values`, each have small_square_values a half; the latter may overlie the children.
     * It sets the result's `ld`, `delayed` and `upper`. */
    void (*factor_small)(dense_front *front, const front_inputs *inputs, const pivot_rule *rule,
                         void *scratch, contribution *result);
    /* `summarize` adds the front's pivots to the summary. Its `order` holds unknowns by then. */
    void (*summarize)(const dense_front *front, factor_summary *summary);
    /* `summarize_range` adds the pivots and the sizes of the fronts that are not `skipped`, given
     * the first own unknown of each. */
    void (*summarize_range)(const dense_front *fronts, const int32_t *first, const bool *skipped,
                            span range, factor_summary *summary);

    /* `forward` applies L⁻¹ and D⁻¹, `backward` applies L⁻ᵀ, and `divide` applies D⁻¹ alone.
     * They take one half of a front, whose `l` may as well be Uᵀ. */
    void (*forward)(const dense_front *front, const front_vectors *vectors,
                    const contribution *children, int32_t child_count, host_team team);
    void (*backward)(const dense_front *front, const front_vectors *vectors, host_team team);
    /* `forward_twig` and `backward_run` do so for a run, and return how many fronts they have done.
     * The first adds each border straight to its rows, so its fronts receive nothing else. */
    int32_t (*forward_twig)(const front_run *run);
    int32_t (*backward_run)(const front_run *run, host_team team);
    void (*divide)(const dense_front *front, void *x, int32_t columns);

    /* `invert` takes one step of selected inversion (kernels/inverse.h), whose columns lie in one
     * band of L. */
    void (*invert)(const struct inversion *z, const struct inverse_step *step, host_team team);
} host_front_kernels;

/* The host_kernels are the operations on the sparse matrix and on vectors, for one scalar type.
 * Those that take `threads` open their own parallel regions. */
typedef struct {
    int64_t scalar_bytes;
    int type, real_bits;

    /* `find_not_finite` returns the index of the first value that is NaN or infinite, or -1. */
    int64_t (*find_not_finite)(const void *values, int64_t count, int threads);
    /* `are_plain` says whether the caller's values are finite and exactly symmetric, with a
     * diagonal that is weak nowhere, or only a little if it may be. `work` has a place for each
     * row.
     */
    bool (*are_plain)(const csr_matrix *a, const csr_sources *sources, const void *values,
                      bool may_be_weak, double *work, int threads);
    /* `load_values` fills a's values and row_sum, and `first_unit` as load_entry does, or with 0.
     */
    row_findings (*load_values)(const csr_matrix *a, const csr_sources *sources, const void *values,
                                double *first_unit, int threads);
    /* `load_both` does so for a matrix that may be unsymmetric. kernels/sides.h explains `peel` and
     * `lift`. */
    row_findings (*load_both)(const csr_matrix *a, const other_sides *other,
                              const csr_sources *sources, const void *values, double *first_unit,
                              int threads);
    void (*peel)(const csr_matrix *a, const other_sides *other, int threads);
    void (*lift)(const csr_matrix *a, const other_sides *other, bool transposed, dense_block block,
                 int threads);
    void (*conjugate)(dense_block block);
    row_findings (*scale_rows)(const csr_matrix *a, const scaling_step *step, int threads);
    /* `find_asymmetry` returns the pair that is furthest from symmetric in natural units, unless
     * all agree up to rounding. */
    unequal_pair (*find_asymmetry)(const csr_matrix *a, const csr_sources *sources,
                                   const void *values, int threads);
    /* size[i] = |U A U|(i, column[i]), or 0 where that is no entry; NULL stands for the diagonal.
     */
    void (*scaled_entries)(const csr_matrix *a, const int32_t *column, double *size, int threads);
    /* `count_doublings` finds how often each entry of U A U must double to reach 2 to this power;
     * UINT16_MAX for a zero. */
    void (*count_doublings)(const csr_matrix *a, int exponent, uint16_t *doublings, int threads);
    /* Column j of the copy takes from a's row `row[j]` the entries at offset[k], for
     * start[j] ≤ k < start[j + 1]. */
    void (*gather_scaled)(const csr_matrix *a, const int32_t *row, const int64_t *start,
                          const int32_t *offset, scaled_copy copy, int threads);

    /* x = P S b, and result = base + S Pᵀ x, where base may be NULL. */
    void (*to_tree_order)(dense_block b, row_transform transform, void *x, int threads);
    void (*from_tree_order)(const void *x, row_transform transform, const dense_block *base,
                            dense_block result, int threads);
    /* `find_norms` measures each column of x, of which there are at most HOST_MAX_COLUMNS. */
    void (*find_norms)(const csr_matrix *a, dense_block x, vector_norms *norms, int threads);
    /* `residual` does the job, given those norms, and finds each column's backward error. */
    void (*residual)(const csr_matrix *a, const residual_job *job, const vector_norms *norms,
                     double *error, int threads);
    void (*run_fused)(const fused_kernel *kernel, int threads);
    /* `narrow` first raises the exponents to those of its values. */
    void (*narrow)(narrowed_block block, int threads);
    void (*widen)(narrowed_block block, int threads);

    /* These three work on x whose rows lie together. `add_rows` adds row k of `from` to row row[k],
     * `multiply_rows` multiplies row i by factor[i], and `project` takes an orthonormal basis out,
     * which it conjugates first if `flip` is set and the matrix is complex symmetric. */
    void (*add_rows)(const void *from, const int32_t *row, int32_t count, int32_t columns, void *x);
    void (*multiply_rows)(const double *factor, int32_t rows, int32_t columns, void *x);
    void (*project)(dense_block basis, bool flip, int32_t columns, void *x);
    /* `subtract_couplings` takes from these rows of such an x their couplings times x. */
    void (*subtract_couplings)(couplings list, span rows, int32_t columns, void *x);
} host_kernels;

/* Right-hand sides go through the factors this many at a time: enough for matrix products to run
 * near their peak, and few enough to keep the work vectors small beside L. */
enum { HOST_MAX_COLUMNS = 32 };

/* host_kernels_for and host_front_kernels_for return a table in the widest instruction set that the
 * processor has. */
const host_kernels *host_kernels_for(int type);
const host_front_kernels *host_front_kernels_for(structure kind, int type);

/* Between flush_subnormals_begin and its end, the calling thread rounds results below the smallest
 * normal number to zero. The fill of a dominant matrix decays that far, where it means nothing
 * beside the scaled entries and makes some processors a hundred times slower. */
unsigned flush_subnormals_begin(void);
void flush_subnormals_end(unsigned callers_mode);

/* blas_serial_begin keeps BLAS on the calling thread until its end. Such spans may nest and
 * overlap. */
void blas_serial_begin(void);
void blas_serial_end(void);
/* Within such a span, each thread that calls BLAS does so between blas_thread_begin and its end. */
typedef struct {
    int of_openmp, of_blas;
} thread_counts;
thread_counts blas_thread_begin(void);
void blas_thread_end(thread_counts callers);

#endif
