/* What the files of one variant share. kernels/host.h has the contracts of the table's members. */
#ifndef KERNELS_HOST_VARIANT_H
#define KERNELS_HOST_VARIANT_H
#include "kernels/host.h"
#include "kernels/host/target.h"
#include "kernels/pivot.h"

/* None of these sizes depends on the number of threads, so neither does any result. */
enum {
    PATCH_ROWS = 2 * LANES, /* a patch of a product fills twelve registers */
    PATCH_COLUMNS = 6,
    BLOCK_WIDTH = 24,  /* a diagonal block this small is factored column by column */
    PANEL_WIDTH = 144, /* deep enough for products near their peak, and cheap to take back */
    TILE_COLUMNS = BAND_COLUMNS, /* one task's share of a product */
    TILE_ROWS = 480,
    /* TILE_COLUMNS × TILE_DEPTH scalars stay in the second-level cache. */
    TILE_DEPTH = sizeof(scalar) > sizeof(double) ? PANEL_WIDTH : 256,
    PACKED_TILE = TILE_COLUMNS * TILE_DEPTH
};

/* The piece number `index` of `whole`, cut into pieces of `size`. */
static inline span piece(span whole, int32_t index, int32_t size) {
    int32_t first = whole.first + index * size;
    return (span){first, min32(first + size, whole.end)};
}

/* At the top of column j. */
static inline int32_t rows_lost(const dense_front *front, int32_t j) {
    return front->bands ? j - j % L_BAND_COLUMNS : 0;
}

static inline scalar *column_of(const dense_front *front, int32_t j) {
    if (!front->bands) return (scalar *)front->l + j * front->ld;
    const int32_t lost = rows_lost(front, j);
    return (scalar *)front->bands[j / L_BAND_COLUMNS] + ((j - lost) * (front->ld - lost) - lost);
}

/* The distance between column j and the others of its band. */
static inline int64_t ld_at(const dense_front *front, int32_t j) {
    return front->ld - rows_lost(front, j);
}

/* Those of these columns that lie in one band with the first. */
static inline span first_band(const dense_front *front, span columns) {
    if (front->bands)
        columns.end = min32(columns.end, rows_lost(front, columns.first) + L_BAND_COLUMNS);
    return columns;
}

static inline span next_band(const dense_front *front, span band, span columns) {
    return first_band(front, (span){band.end, columns.end});
}

/* largest_of returns the largest magnitude in these rows of a column. Most columns are short, so
 * the last vector overlaps the one before instead of leaving a remainder. */
static inline real largest_of(const scalar *column, int32_t first, int32_t end) {
    real largest = 0;
    if (end - first < LANES) {
        for (int32_t k = 0; k < LANES - 1 && first + k < end; k++)
            largest = larger(magnitude(column[first + k]), largest);
        return largest;
    }
    real lanes[LANES];
#pragma omp simd
    for (int k = 0; k < LANES; k++) lanes[k] = magnitude(column[end - LANES + k]);
    for (const scalar *next = column + first; next < column + end - LANES; next += LANES)
#pragma omp simd
        for (int k = 0; k < LANES; k++) lanes[k] = larger(magnitude(next[k]), lanes[k]);
    for (int k = 0; k < LANES; k++) largest = larger(lanes[k], largest);
    return largest;
}

/* assemble.c */
void assemble_front(const dense_front *front, const front_inputs *inputs, host_team team)
    OF_VARIANT(assemble_front);
/* Adds the children's entries in these rows and columns of the front to `target`, which
 * starts at the first of both. It leaves out the children's delayed pivots. */
void extend_add(const front_inputs *inputs, int32_t delayed, span rows, span columns,
                scalar *target, int64_t ld) OF_VARIANT(extend_add);

/* eliminate.c */
int64_t scratch_to_eliminate(int32_t rows, int32_t candidates) OF_VARIANT(scratch_to_eliminate);
void eliminate_front(dense_front *front, pivot_rule rule, void *scratch, host_team team)
    OF_VARIANT(eliminate_front);

/* pivots.c */
/* Eliminates, one pivot at a time, every remaining candidate that passes against its whole column.
 * A null column is a pivot only if `whole_columns`: a diagonal block cannot tell. */
void search_pivots(dense_front *front, pivot_rule rule, bool whole_columns)
    OF_VARIANT(search_pivots);
/* Reorders the remaining candidates in pairs that may make good 2×2 pivots. */
void seat_partners(const dense_front *front) OF_VARIANT(seat_partners);
/* Exchanges two candidates that are not yet eliminated: rows, columns and `order`. */
void swap_candidates(const dense_front *front, int32_t a, int32_t b) OF_VARIANT(swap_candidates);
void summarize_pivots(const dense_front *front, factor_summary *summary)
    OF_VARIANT(summarize_pivots);
void summarize_fronts(const dense_front *fronts, const int32_t *first, const bool *skipped,
                      span range, factor_summary *summary) OF_VARIANT(summarize_fronts);

/* ldlt/small.c */
void factor_small_front(dense_front *front, const front_inputs *inputs, const pivot_rule *rule,
                        void *scratch, contribution *result) OF_VARIANT(factor_small_front);

/* panel.c */
int64_t panel_scratch_size(int32_t rows, int32_t width) OF_VARIANT(panel_scratch_size);
/* solve_panel extends the factored diagonal `block` to the rows below it, and adds to the marks of
 * the columns that have failed. It returns how many pivots come before the first of those. */
int32_t solve_panel(const dense_front *front, const dense_front *block, double threshold,
                    bool *failed, scalar *scratch, host_team team) OF_VARIANT(solve_panel);
/* restore_panel takes that back in all but the `kept` columns, from the same scratch. */
void restore_panel(const dense_front *front, const dense_front *block, int32_t kept,
                   scalar *scratch, host_team team) OF_VARIANT(restore_panel);

/* update.c works on one half of a front, and reads the `other`. */
/* update_candidates subtracts the product over these pivots from the candidates after them. */
void update_candidates(const dense_front *front, const dense_front *other, span pivots,
                       host_team team) OF_VARIANT(update_candidates);
/* A look_ahead is work that needs only the candidates' rows before `end` to be up to date. */
typedef struct {
    int32_t end;
    void (*work)(void *context);
    void *context;
} look_ahead;
/* update_and_look_ahead is update_candidates for L D Lᵀ. One thread does that work meanwhile. */
void update_and_look_ahead(const dense_front *front, span pivots, const look_ahead *ahead,
                           host_team team) OF_VARIANT(update_and_look_ahead);
void update_half_block(const dense_front *front, const dense_front *other, const dense_front *block,
                       host_team team) OF_VARIANT(update_half_block);
void contribute_half(const dense_front *front, const dense_front *other, const front_inputs *inputs,
                     const contribution *result, host_team team) OF_VARIANT(contribute_half);

/* substitute.c applies L⁻¹ or L⁻ᵀ to the front's work rows. */
void substitute_forward(const dense_front *front, const front_vectors *v, const host_team *team)
    OF_VARIANT(substitute_forward);
void substitute_backward(const dense_front *front, const front_vectors *v, const host_team *team)
    OF_VARIANT(substitute_backward);

/* solve/fronts.c */
int32_t solve_twig_forward(const front_run *run) OF_VARIANT(solve_twig_forward);
int32_t solve_run_backward(const front_run *run, host_team team) OF_VARIANT(solve_run_backward);
void solve_forward(const dense_front *front, const front_vectors *vectors,
                   const contribution *children, int32_t child_count, host_team team)
    OF_VARIANT(solve_forward);
void solve_backward(const dense_front *front, const front_vectors *vectors, host_team team)
    OF_VARIANT(solve_backward);
void divide_by_pivots(const dense_front *front, void *x, int32_t columns)
    OF_VARIANT(divide_by_pivots);

/* diagonal.c */
bool has_plain_diagonal(const csr_matrix *a, const csr_sources *sources, const void *values,
                        bool may_be_weak, double *work, int threads) OF_VARIANT(has_plain_diagonal);

/* inverse.c */
void take_inverse_step(const struct inversion *z, const struct inverse_step *step, host_team team)
    OF_VARIANT(take_inverse_step);

/* values.c */
int64_t first_not_finite(const void *values, int64_t count, int threads)
    OF_VARIANT(first_not_finite);
row_findings load_matrix(const csr_matrix *a, const csr_sources *sources, const void *values,
                         double *first_unit, int threads) OF_VARIANT(load_matrix);
unequal_pair find_worst_pair(const csr_matrix *a, const csr_sources *sources, const void *values,
                             int threads) OF_VARIANT(find_worst_pair);
void gather_scaled_columns(const csr_matrix *a, const int32_t *row, const int64_t *start,
                           const int32_t *offset, scaled_copy copy, int threads)
    OF_VARIANT(gather_scaled_columns);

/* scaling.c */
row_findings take_scaling_step(const csr_matrix *a, const scaling_step *step, int threads)
    OF_VARIANT(take_scaling_step);
void find_scaled_entries(const csr_matrix *a, const int32_t *column, double *size, int threads)
    OF_VARIANT(find_scaled_entries);
void find_doublings(const csr_matrix *a, int exponent, uint16_t *doublings, int threads)
    OF_VARIANT(find_doublings);

/* vectors.c */
void permute_in(dense_block b, row_transform transform, void *x, int threads)
    OF_VARIANT(permute_in);
void permute_out(const void *x, row_transform transform, const dense_block *base,
                 dense_block result, int threads) OF_VARIANT(permute_out);
void compute_norms(const csr_matrix *a, dense_block x, vector_norms *norms, int threads)
    OF_VARIANT(compute_norms);
void compute_residual(const csr_matrix *a, const residual_job *job, const vector_norms *norms,
                      double *error, int threads) OF_VARIANT(compute_residual);
void add_to_rows(const void *from, const int32_t *row, int32_t count, int32_t columns, void *x)
    OF_VARIANT(add_to_rows);
void multiply_each_row(const double *factor, int32_t rows, int32_t columns, void *x)
    OF_VARIANT(multiply_each_row);
void project_rows(dense_block basis, bool flip, int32_t columns, void *x) OF_VARIANT(project_rows);

#endif
