/* mfsolve: a multifrontal solver for sparse square systems A x = b, on the cores and the GPU.
 *
 *     mf_create -> mf_analyze_* -> mf_factor -> mf_solve -> mf_destroy
 *
 * Analyze once a pattern, factor once a set of values, and solve as often as needed. */
#ifndef MFSOLVE_H
#define MFSOLVE_H
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* One matrix, its options, its factors and its statistics. A solver serves one thread at a time;
 * different solvers share nothing that a caller can observe. */
typedef struct mf_solver mf_solver;

/* Positive: done, with a caveat. Negative: not done; the solver stays usable. */
typedef enum {
    MF_OK = 0,
    MF_SINGULAR = 1,   /* factor: singular, or too ill-conditioned to tell; see "zero" */
    MF_INACCURATE = 2, /* solve: x misses "tolerance", or b is outside the matrix's range */
    MF_BAD_INPUT = -1, /* index out of range, NaN, values not symmetric, too large */
    MF_BAD_CALL = -2,  /* unknown name or flag, bad option value, null pointer, wrong order */
    MF_NOT_DEFINITE = -3,
    MF_NO_MEMORY = -4,
    MF_GPU_FAILED = -5,
    MF_IO_FAILED = -6,
    MF_CANCELLED = -7
} mf_status;

/* With no flag: one triangle, either; 0-based int32_t indices; real doubles; host memory.
 * Entries on both sides of the diagonal need MF_FULL or MF_UNSYMMETRIC. */
enum {
    MF_FULL = 1 << 0,      /* analyze: both triangles are stored, and agree up to rounding */
    MF_ONE_BASED = 1 << 1, /* analyze: starts, indices and the positions in messages count from 1 */
    MF_INDEX64 = 1 << 2,   /* analyze: starts and indices are int64_t */
    MF_SINGLE = 1 << 3,    /* analyze: values, b and x are built on float */
    MF_COMPLEX = 1 << 4,   /* analyze: complex symmetric, real and imaginary parts interleaved */
    MF_HERMITIAN = 1 << 5, /* analyze: complex Hermitian, likewise */

    /* factor, solve, inverse, Schur: the arrays of scalars are in the memory of "gpu_device", and
     * all work on them is finished or on the stream of mf_set_stream */
    MF_ON_GPU = 1 << 6,

    MF_FIRST_GUESS = 1 << 7, /* solve: an iterative method starts from x, and not from zero */

    /* analyze: every entry is given, and none is mirrored. Each factorization looks at its values:
     * symmetric ones get L D Lᵀ, and others L D U. */
    MF_UNSYMMETRIC = 1 << 8,

    MF_TRANSPOSE = 1 << 9, /* solve: with Aᵀ */
    MF_CONJUGATE = 1 << 10 /* solve: with the conjugate of A; with both flags, that is Aᴴ */
};

/* "MAJOR.MINOR.PATCH". */
const char *mf_version(void);

/* The status in lower case and without its prefix: "ok", "bad_input", ... */
const char *mf_status_name(mf_status status);

/* A new solver takes its defaults from MFSOLVE_OPTIONS="name=value name=value" in the environment;
 * a mistake there is reported by the analysis. mf_destroy accepts NULL. */
mf_status mf_create(mf_solver **solver);
void mf_destroy(mf_solver *solver);

/* A statistic that the calls so far have not produced is MF_BAD_CALL. */
mf_status mf_set(mf_solver *solver, const char *option, const char *value);
mf_status mf_get(mf_solver *solver, const char *statistic, double *value);

/* Under the option "batch", an analysis takes one member's pattern and serves so many systems.
 * Their values follow each other, and column c of member m starts at b + (m * columns + c) * ldb,
 * and likewise in x. mf_factor and mf_solve do what they can for every member, and return the worst
 * status, whose message names the member. A member that has failed gets NaN for its x. mf_get gives
 * sums and the worst errors. This gives a statistic of member 0, 1, ..., or its "status" after the
 * last of those two calls. */
mf_status mf_get_member(mf_solver *solver, int64_t number, const char *name, double *value);

/* An option or a statistic, for help texts and reports. The library owns it. */
typedef struct {
    const char *name;
    const char *values; /* of an option, as "auto|cpu|gpu", the default first; else "" */
    const char *meaning;
} mf_description;

/* Number 0, 1, ... of those that this version offers; NULL after the last. */
const mf_description *mf_describe_option(int index);
const mf_description *mf_describe_statistic(int index);

/* In words for the end user: why the last call did not return MF_OK, or what it did otherwise than
 * asked, such as leaving a full GPU; else "". An mf_get that succeeds leaves it as it was. */
const char *mf_message(const mf_solver *solver);

/* Entries may come in any order, duplicates are summed, stored zeros stay in the pattern and the
 * diagonal may be missing. values may be NULL. No call keeps a pointer to the caller's arrays. */
mf_status mf_analyze_csr(mf_solver *solver, int64_t n, const void *row_start, const void *column,
                         const void *values, unsigned flags);
mf_status mf_analyze_csc(mf_solver *solver, int64_t n, const void *column_start, const void *row,
                         const void *values, unsigned flags);
mf_status mf_analyze_coo(mf_solver *solver, int64_t n, int64_t entries, const void *row,
                         const void *column, const void *values, unsigned flags);

/* The matrix as a sum of dense ones. Element e has the unknowns from unknown[element_start[e]] up
 * to the next element's. They may repeat. A negative one, and 0 under MF_ONE_BASED, is constrained:
 * the values in its row and column are ignored. values may be NULL, or holds one element matrix
 * after another, by columns: each column from the diagonal down, or under MF_FULL whole. */
mf_status mf_analyze_elements(mf_solver *solver, int64_t n, int64_t elements,
                              const void *element_start, const void *unknown, const void *values,
                              unsigned flags);

/* In place of mf_analyze_*: the pattern, flags and tree that `source` has now, with no copy.
 * Values, factors, options and statistics stay each solver's own, and from then on either may be
 * used, analyzed again or destroyed without regard to the other. This call only reads `source`:
 * several threads may share it at once, while it is in no other call. */
mf_status mf_share_analysis(mf_solver *solver, const mf_solver *source);

/* values are in the order of the analyzed entries or elements. Call again for new values. For an
 * iterative "method" it only takes them, unless the "preconditioner" is "factor". */
mf_status mf_factor(mf_solver *solver, const void *values, unsigned flags);

/* After mf_factor, and with its arguments. The matrix gets these values, and the factors stay those
 * of the old ones, for an iterative method or refinement to work from. If the values are refused,
 * the factors stay too, but mf_solve needs good ones first. */
mf_status mf_update_values(mf_solver *solver, const void *values, unsigned flags);

/* Gives back the memory of the factors, if there are any, and keeps the analysis for mf_factor. */
mf_status mf_free_factors(mf_solver *solver);

/* b and x are column-major; x may be b. The work is finished on return.
 * A singular system that has a solution gives MF_OK. One that has none gives MF_INACCURATE, and the
 * x of the plain factors, which may be huge. A solve that stalls may factor again, and so renew the
 * statistics of the factorization. */
mf_status mf_solve(mf_solver *solver, int64_t columns, const void *b, int64_t ldb, void *x,
                   int64_t ldx, unsigned flags);

/* mf_solve for a sparse b in compressed columns, whose duplicates are summed. Row k of x is the
 * unknown wanted[k], for k below `count`; NULL stands for all n. Starts and indices count from 1 if
 * the analysis had MF_ONE_BASED. It skips the fronts that neither needs, if the factors alone meet
 * the tolerance on a random combination of the columns. It takes MF_TRANSPOSE and MF_CONJUGATE. */
mf_status mf_solve_sparse(mf_solver *solver, int64_t columns, const int64_t *column_start,
                          const int64_t *row, const void *values, int64_t count,
                          const int64_t *wanted, void *x, int64_t ldx, unsigned flags);

/* After mf_factor. The matrix and its factors go to a file, which appears whole or not at all. */
mf_status mf_save(mf_solver *solver, const char *path);

/* In place of mf_analyze_* and mf_factor, with the latter's status. New values need a new analysis.
 */
mf_status mf_load(mf_solver *solver, const char *path);

/* After mf_load. The matrix as triplets, sorted by rows and as many as the statistic "entries", and
 * the flags that describe it; of one triangle it is the lower. Any of the four may be NULL. */
mf_status mf_get_matrix(mf_solver *solver, int64_t *row, int64_t *column, void *values,
                        unsigned *flags);

typedef struct {
    int64_t column;    /* from 1 if the analysis had MF_ONE_BASED */
    int64_t iteration; /* 0 is the first guess */
    double residual; /* ‖b − A x‖₂ / ‖b‖₂ by the method's own count; gmres divides rows by their
                        norms */
} mf_iterate;

/* Number 0, 1, ... of the iterations of the last mf_solve, column by column, if its "method" was an
 * iterative one; NULL after the last. It is good until the next call on the solver. */
const mf_iterate *mf_history(const mf_solver *solver, int64_t index);

/* The factors are A = G D H, where G holds L, the ordering and the scale, and H holds U. If A is
 * symmetric, H is Gᵀ or Gᴴ, and D has 1×1 and 2×2 blocks; it is diagonal under definite=yes. */
typedef enum { MF_FORWARD = 1, MF_DIAGONAL = 2, MF_BACKWARD = 3 } mf_part;

/* x = G⁻¹ b, D⁻¹ b or H⁻¹ b, for a regular matrix. The three in turn are a solve without
 * refinement. Every vector is numbered as the unknowns are. The arguments are those of mf_solve,
 * and the flags MF_TRANSPOSE, MF_CONJUGATE and MF_ON_GPU. A block triangular form is factored again
 * as a whole. */
mf_status mf_solve_part(mf_solver *solver, mf_part part, int64_t columns, const void *b,
                        int64_t ldb, void *x, int64_t ldx, unsigned flags);

/* After mf_factor, for a regular matrix: values[k] = A⁻¹(row[k], column[k]), with indices from 1 if
 * the analysis had MF_ONE_BASED. NULL for both lists stands for the places of the analyzed values,
 * and `count` must then be their number. Entries in the pattern of the factors cost a few
 * factorizations together; the others cost a solve for each of their columns, or of their rows.
 * MF_TRANSPOSE, MF_CONJUGATE and MF_ON_GPU are as in mf_solve; the lists stay on the host. */
mf_status mf_inverse_entries(mf_solver *solver, int64_t count, const int64_t *row,
                             const int64_t *column, void *values, unsigned flags);

/* The same for the n diagonal entries. */
mf_status mf_inverse_diagonal(mf_solver *solver, void *diagonal, unsigned flags);

/* After mf_factor: the n pivots in the matrix's units, each at the unknown that it eliminated. A
 * 2×2 block gives two numbers with its determinant and its inertia. Factors on a GPU are made again
 * on the host first. It takes no flag yet. */
mf_status mf_get_pivots(mf_solver *solver, void *pivots, unsigned flags);

/* Before mf_analyze_*. Later analyses keep these unknowns S, and mf_factor eliminates only the
 * interior I, the others: its statistics and its MF_SINGULAR are those of A(I,I). The three calls
 * below then stand in for the solves. A count of 0 removes the list. The one flag is MF_ONE_BASED.
 */
mf_status mf_set_schur(mf_solver *solver, int64_t count, const int64_t *unknowns, unsigned flags);

/* After mf_factor, with a regular interior. Arrays are column-major, and those on S are in the
 * list's order. The one flag is MF_ON_GPU.
 *     schur = A(S,S) − A(S,I) A(I,I)⁻¹ A(I,S), both triangles
 *     g     = b(S) − A(S,I) A(I,I)⁻¹ b(I)
 *     x(I)  = A(I,I)⁻¹ (b(I) − A(I,S) y), and x(S) = y; so A x = b if schur y = g */
mf_status mf_get_schur(mf_solver *solver, void *schur, int64_t ld, unsigned flags);
mf_status mf_condense(mf_solver *solver, int64_t columns, const void *b, int64_t ldb, void *g,
                      int64_t ldg, unsigned flags);
mf_status mf_expand(mf_solver *solver, int64_t columns, const void *b, int64_t ldb, const void *y,
                    int64_t ldy, void *x, int64_t ldx, unsigned flags);

/* After mf_factor. A basis of the null space: as many columns as the statistic "zero" has now, each
 * of length 1, column-major. MF_TRANSPOSE and MF_CONJUGATE give that of the matrix so changed. */
mf_status mf_null_space(mf_solver *solver, void *basis, int64_t ld, unsigned flags);

/* After mf_factor. The unknowns at which some null vector is not zero, such as those of a part that
 * has no support: ascending, as many as the statistic "null_unknowns", and from 1 if the analysis
 * had MF_ONE_BASED. */
mf_status mf_null_unknowns(mf_solver *solver, int64_t *unknowns);

/* After mf_factor, for the price of three solves. The 2-norm condition number of the equilibrated
 * matrix outside its null space, from below; x has about 16 − log₁₀ of it right digits, or 7 −
 * log₁₀ in floats. It is infinite if a large null space has only been counted. */
mf_status mf_estimate_condition(mf_solver *solver, double *condition);

/* After mf_analyze_*. The n unknowns in the order of their elimination, were no pivot delayed. A
 * factorization may order anew, if the analysis saw no values or very different ones. They count
 * from 1 if the analysis had MF_ONE_BASED. */
mf_status mf_get_ordering(mf_solver *solver, int64_t *order);

/* Before mf_analyze_*. An ordering as mf_get_ordering gives it, which all later analyses follow in
 * place of the options "ordering" and "keep_ordering", and which no factorization replaces. They
 * may rearrange it in ways that add no fill. NULL removes it. The one flag is MF_ONE_BASED. */
mf_status mf_set_ordering(mf_solver *solver, int64_t n, const int64_t *order, unsigned flags);

/* A dense matrix of the factorization, as the analysis predicts it. Schur unknowns are the pivots
 * of no front, and the border of the last. */
typedef struct {
    int64_t parent; /* a later front, or -1 */
    int64_t pivots; /* it eliminates the next so many unknowns of the ordering */
    int64_t border; /* its other rows */
    double flops;
    int on_gpu; /* in the present factors */
} mf_front;

/* After mf_analyze_*. Number 0, 1, ... of the fronts; NULL after the last. It is good until the
 * next call on the solver. */
const mf_front *mf_describe_front(mf_solver *solver, int64_t index);

typedef struct {
    const char *phase;   /* "analyze", "factor" or "solve" */
    double done, total;  /* unknowns ordered, predicted flops, or right-hand sides */
    double seconds;      /* since the call began */
    double seconds_left; /* of the phase, or -1 while there is no estimate */
} mf_progress;

/* Any result but 0 cancels the call, which returns MF_CANCELLED. A cancelled solve keeps the
 * factors, unless it was factoring the values of mf_update_values, and leaves x undefined. It must
 * not call the solver. */
typedef int mf_progress_callback(void *context, const mf_progress *progress);

/* The callback runs on the calling thread: as a phase starts and ends, and between those after
 * about each hundredth of the work or tenth of a second. A phase may start over. NULL removes it.
 */
mf_status mf_set_progress(mf_solver *solver, mf_progress_callback *callback, void *context);

/* Calls with MF_ON_GPU start their work after all that is on this cudaStream_t, and finish it
 * before they return. The stream must be one of "gpu_device", and live until it is replaced or has
 * served its last call. NULL, the default, is the legacy default stream. */
mf_status mf_set_stream(mf_solver *solver, void *stream);

/* A stretch of the host's time or of the GPU's. Those of one side come in the order of their
 * starts, and nest or do not overlap. */
typedef struct {
    const char *name;      /* "analyze", "factor", "solve", or others that may change */
    double start, seconds; /* from the start of the last mf_analyze_* */
    int on_gpu;
    int wave;             /* of the GPU's fronts, counted from the leaves; else -1 */
    double fronts, flops; /* of that wave, as the analysis predicts them; else 0 */
} mf_span;

/* Number 0, 1, ... of those since the last mf_analyze_*, while the option "timeline" was "yes";
 * NULL after the last. It is good until the next call on the solver. */
const mf_span *mf_timeline(const mf_solver *solver, int64_t index);

#ifdef __cplusplus
}
#endif
#endif
