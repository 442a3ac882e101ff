/* What the files of one variant share. kernels/host.h has the contracts of the table's members. */
#ifndef KERNELS_HOST_VARIANT_H
#define KERNELS_HOST_VARIANT_H
#include "kernels/host.h"
#include "kernels/host/target.h"
#include "kernels/pivot.h"

#define assemble_front OF_VARIANT(assemble_front)
#define add_children OF_VARIANT(add_children)
#define scratch_to_eliminate OF_VARIANT(scratch_to_eliminate)
#define eliminate_front OF_VARIANT(eliminate_front)
#define search_pivots OF_VARIANT(search_pivots)
#define seat_partners OF_VARIANT(seat_partners)
#define swap_candidates OF_VARIANT(swap_candidates)
#define summarize_pivots OF_VARIANT(summarize_pivots)
#define panel_scratch_size OF_VARIANT(panel_scratch_size)
#define finish_panel OF_VARIANT(finish_panel)
#define update_candidates OF_VARIANT(update_candidates)
#define form_contribution OF_VARIANT(form_contribution)
#define solve_forward OF_VARIANT(solve_forward)
#define solve_backward OF_VARIANT(solve_backward)
#define first_not_finite OF_VARIANT(first_not_finite)
#define load_matrix OF_VARIANT(load_matrix)
#define find_scaled_maxima OF_VARIANT(find_scaled_maxima)
#define find_scaled_entries OF_VARIANT(find_scaled_entries)
#define find_mean_exponents OF_VARIANT(find_mean_exponents)
#define find_doublings OF_VARIANT(find_doublings)
#define gather_scaled_columns OF_VARIANT(gather_scaled_columns)
#define permute_in OF_VARIANT(permute_in)
#define permute_out OF_VARIANT(permute_out)
#define compute_residual OF_VARIANT(compute_residual)

/* No size depends on the number of threads, so neither does any result. */
enum {
    PATCH_ROWS = 2 * LANES, /* a patch of a product fills twelve registers */
    PATCH_COLUMNS = 6,
    BLOCK_WIDTH = 24,  /* a diagonal block this small is factored column by column */
    PANEL_WIDTH = 144, /* deep enough for products near their peak, and cheap to take back */
    TILE_COLUMNS = BAND_COLUMNS, /* one task's share of a product */
    TILE_ROWS = 480,
    TILE_DEPTH = 256 /* TILE_COLUMNS × TILE_DEPTH scalars stay in the second-level cache */
};

/* The piece number `index` of `whole`, cut into pieces of `size`. */
static inline span piece(span whole, int32_t index, int32_t size) {
    int32_t first = whole.first + index * size;
    return (span){first, least(first + size, whole.end)};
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

static inline scalar *contributed_column(const contribution *c, int32_t j) {
    const int64_t cut = rows_cut(c, j);
    if (!c->bands || cut == 0) return (scalar *)c->values + column_offset(c, j);
    return (scalar *)c->bands[cut / BAND_COLUMNS] + ((j - c->delayed - cut) * (c->ld - cut) - cut);
}

/* The distance between column j and the others of its band. */
static inline int64_t ld_at(const dense_front *front, int32_t j) {
    return front->ld - rows_lost(front, j);
}

/* Those of these columns that lie in one band with the first. */
static inline span first_band(const dense_front *front, span columns) {
    if (front->bands)
        columns.end = least(columns.end, rows_lost(front, columns.first) + L_BAND_COLUMNS);
    return columns;
}

static inline span next_band(const dense_front *front, span band, span columns) {
    return first_band(front, (span){band.end, columns.end});
}

/* The largest magnitude in these rows of a column. */
static inline real largest_of(const scalar *column, int32_t first, int32_t end) {
    real largest = 0;
#pragma omp simd reduction(max : largest)
    for (int32_t i = first; i < end; i++) largest = larger(magnitude(column[i]), largest);
    return largest;
}

/* assemble.c */
void assemble_front(const dense_front *front, const front_inputs *inputs, host_team team);
/* Adds the children's entries in these rows and columns of the front to `target`, which
 * starts at the first of both. It leaves out the children's delayed pivots. */
void add_children(const front_inputs *inputs, int32_t delayed, span rows, span columns,
                  scalar *target, int64_t ld);

/* eliminate.c */
int64_t scratch_to_eliminate(int32_t rows, int32_t candidates);
void eliminate_front(dense_front *front, pivot_rule rule, void *scratch, host_team team);

/* pivots.c */
/* Eliminates, one pivot at a time, every remaining candidate that passes against its whole column.
 * A null column is a pivot only if `whole_columns`: a diagonal block cannot tell. */
void search_pivots(dense_front *front, pivot_rule rule, bool whole_columns);
/* Reorders the remaining candidates in pairs that may make good 2×2 pivots. */
void seat_partners(const dense_front *front);
/* Exchanges two candidates that are not yet eliminated: rows, columns and `order`. */
void swap_candidates(const dense_front *front, int32_t a, int32_t b);
void summarize_pivots(const dense_front *front, factor_facts *facts);

/* panel.c */
int64_t panel_scratch_size(int32_t rows, int32_t width);
/* Extends the factored diagonal `block` to the rows below it, and marks the columns that fail.
 * Returns how many pivots come before the first failure; the other columns stay as they were. */
int32_t finish_panel(const dense_front *front, const dense_front *block, double threshold,
                     bool *failed, scalar *scratch, host_team team);

/* update.c */
/* Subtracts L D Lᵀ, over these pivots, from the candidates after them. */
void update_candidates(const dense_front *front, span pivots, host_team team);
void form_contribution(const dense_front *front, const front_inputs *inputs,
                       const contribution *result, host_team team);

/* substitute.c */
void solve_forward(const dense_front *front, const front_vectors *vectors,
                   const contribution *children, int32_t child_count, host_team team);
void solve_backward(const dense_front *front, const front_vectors *vectors, host_team team);

/* values.c */
int64_t first_not_finite(const void *values, int64_t count, int threads);
unequal_pair load_matrix(const csr_matrix *a, const csr_sources *sources, const void *values,
                         int threads);
void find_scaled_maxima(const csr_matrix *a, const double *scale, double *largest, int threads);
void find_scaled_entries(const csr_matrix *a, const double *scale, const int32_t *column,
                         double *size, int threads);
void find_mean_exponents(const csr_matrix *a, const double *scale, double *mean, int threads);
void find_doublings(const csr_matrix *a, const double *scale, int exponent, uint16_t *doublings,
                    int threads);
void gather_scaled_columns(const csr_matrix *a, const double *scale, const int32_t *row,
                           const int64_t *start, const int32_t *offset, void *values, int threads);

/* vectors.c */
void permute_in(dense_block b, row_transform transform, void *x, int threads);
void permute_out(const void *x, row_transform transform, const dense_block *base,
                 dense_block result, int threads);
void compute_residual(const csr_matrix *a, dense_block b, dense_block x, dense_block r,
                      double *error, int threads);

#endif
