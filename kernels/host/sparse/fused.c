/* A pass over vectors. The rows fall into parts that do not depend on the number of threads, and a
 * part goes through all the steps a chunk at a time, which stays in the cache. */
#include "kernels/host/sparse/fused.h"

#include "kernels/step.h"

enum { ROWS_A_CHUNK = 256, MAX_PARTS = 256 };

#define ALWAYS_INLINE static inline __attribute__((always_inline))

/* With the kind as a constant, these loops lose their switch and are vectorized. */
ALWAYS_INLINE void set_rows(const fused_kernel *kernel, step_kind kind, const vector_step *step,
                            span rows, scalar a, scalar b) {
    scalar *z = step->z;
    const scalar *x = step->x, *y = step->y;
#pragma omp simd
    for (int64_t i = rows.first; i < rows.end; i++)
        z[i] = value_of_row(kernel, kind, i, a, x[i], b, y[i]);
}

ALWAYS_INLINE wide_scalar sum_rows(step_kind kind, const scalar *x, const scalar *y, span rows) {
    enum { CHAINS = 8 }; /* of additions, which do not wait for each other */
    wide_scalar chain[CHAINS] = {0}, sum = 0;
    int64_t i = rows.first;
    for (; i + CHAINS <= rows.end; i += CHAINS)
        for (int k = 0; k < CHAINS; k++) chain[k] += term_of_row(kind, x[i + k], y[i + k]);
    for (; i < rows.end; i++) sum += term_of_row(kind, x[i], y[i]);
    for (int k = 0; k < CHAINS; k++) sum += chain[k];
    return sum;
}

static void multiply_rows(const csr_matrix *a, const scalar *x, scalar *z, span rows) {
    const scalar *values = a->values;
    int64_t p = a->start[rows.first];
    for (int32_t i = rows.first; i < rows.end; i++) {
        const int64_t end = a->start[i + 1];
        scalar even = 0, odd = 0;
        for (; p + 1 < end; p += 2) {
            even += values[p] * x[a->column[p]];
            odd += values[p + 1] * x[a->column[p + 1]];
        }
        if (p < end) even += values[p] * x[a->column[p]];
        p = end;
        z[i] = even + odd;
    }
}

static wide_scalar take_step(const fused_kernel *kernel, const vector_step *step, span rows,
                             scalar a, scalar b) {
    const step_kind kind = step->kind;
    wide_scalar found = 0;
    if (kind == MULTIPLY) {
        multiply_rows(&kernel->matrix, step->x, step->z, rows);
        if (step->finds != NO_REDUCTION) found = sum_rows(FIND_PAIRING, step->x, step->z, rows);
    } else if (kind == FIND_DOT) {
        found = sum_rows(FIND_DOT, step->x, step->y, rows);
    } else if (kind == FIND_PAIRING) {
        found = sum_rows(FIND_PAIRING, step->x, step->y, rows);
    } else if (kind == SET_SUM && step->x && step->y) {
        set_rows(kernel, SET_SUM, step, rows, a, b);
    } else if (kind == SET_SUM && step->x) {
        for (int64_t i = rows.first; i < rows.end; i++)
            ((scalar *)step->z)[i] =
                value_of_row(kernel, SET_SUM, i, a, ((const scalar *)step->x)[i], b, 0);
    } else if (kind == SET_RANDOM) {
        for (int64_t i = rows.first; i < rows.end; i++)
            ((scalar *)step->z)[i] = value_of_row(kernel, SET_RANDOM, i, a, 0, b, 0);
    } else if (kind == SET_ENTRYWISE) {
        set_rows(kernel, SET_ENTRYWISE, step, rows, a, b);
    } else {
        for (int64_t i = rows.first; i < rows.end; i++) {
            const scalar x = entry_of(step->x, i), y = entry_of(step->y, i);
            if (step->z)
                ((scalar *)step->z)[i] = value_of_row(kernel, kind, i, a, x, b, y);
            else
                found = merged(kind, found, size_of_row(kernel, kind, i, a, x, b, y));
        }
    }
    return found;
}

/* A pass is a kernel under way, with its coefficients and what each part has found. */
typedef struct {
    const fused_kernel *kernel;
    int64_t chunks;
    int parts;
    scalar a[MAX_STEPS], b[MAX_STEPS];
    wide_scalar (*by_part)[MAX_STEPS];
} pass;

static void run_part(const pass *p, int part) {
    const fused_kernel *kernel = p->kernel;
    wide_scalar found[MAX_STEPS] = {0};
    for (int64_t chunk = p->chunks * part / p->parts; chunk < p->chunks * (part + 1) / p->parts;
         chunk++) {
        const int32_t first = (int32_t)chunk * ROWS_A_CHUNK;
        const span rows = {first, first + min32(ROWS_A_CHUNK, kernel->matrix.n - first)};
        for (int s = 0; s < kernel->count; s++)
            found[s] = merged(kernel->steps[s].kind, found[s],
                              take_step(kernel, &kernel->steps[s], rows, p->a[s], p->b[s]));
    }
    memcpy(p->by_part[part], found, sizeof found);
}

void run_fused_kernel(const fused_kernel *kernel, int threads) {
    const int64_t chunks = count_tiles(kernel->matrix.n, ROWS_A_CHUNK);
    const int parts = min32((int32_t)chunks, MAX_PARTS);
    wide_scalar by_part[MAX_PARTS][MAX_STEPS];
    pass p = {kernel, chunks, parts, .by_part = by_part};
    for (int s = 0; s < kernel->count; s++) {
        p.a[s] = evaluate(kernel->steps[s].a, kernel->reductions);
        p.b[s] = evaluate(kernel->steps[s].b, kernel->reductions);
    }
    if (threads == 1) {
        for (int part = 0; part < parts; part++) run_part(&p, part);
    } else {
#pragma omp parallel for num_threads(threads) schedule(static)
        for (int part = 0; part < parts; part++) run_part(&p, part);
    }
    for (int s = 0; s < kernel->count; s++) {
        if (kernel->steps[s].finds == NO_REDUCTION) continue;
        wide_scalar total = 0;
        for (int part = 0; part < parts; part++)
            total = merged(kernel->steps[s].kind, total, by_part[part][s]);
        kernel->reductions[kernel->steps[s].finds] = to_reduction(total);
    }
}
