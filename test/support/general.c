#include "test/support/general.h"

#include "test/support/random.h"

#include <lapacke.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static int64_t size_of(const general *a) { return (int64_t)a->n * a->n; }

general empty_general(int32_t n, unsigned flags) {
    const general a = {n, flags, allocate((int64_t)n * n, sizeof(number)),
                       allocate((int64_t)n * n, sizeof(bool)),
                       allocate(2 * (int64_t)n, sizeof(double))};
    for (int32_t i = 0; i < 2 * n; i++) a.unit[i] = 1;
    return a;
}

general copy_of_general(const general *a) {
    const general copy = empty_general(a->n, a->flags);
    memcpy(copy.value, a->value, size_of(a) * sizeof *a->value);
    memcpy(copy.is_stored, a->is_stored, size_of(a));
    memcpy(copy.unit, a->unit, 2 * sizeof *a->unit * a->n);
    return copy;
}

void free_general(general *a) { free(a->value), free(a->is_stored), free(a->unit); }

static number rounded(number value, unsigned flags) {
    if (!(flags & MF_COMPLEX)) value = creal(value);
    return flags & MF_SINGLE ? (float complex)value : value;
}

void put(general *a, int32_t i, int32_t j, number value) {
    a->value[i + (int64_t)a->n * j] = rounded(value, a->flags);
    a->is_stored[i + (int64_t)a->n * j] = true;
}

number entry_at_place(const general *a, int32_t i, int32_t j) {
    return a->value[i + (int64_t)a->n * j];
}

number random_number(unsigned flags) {
    return random_entry() * (flags & MF_COMPLEX ? cexp(I * random_between(0, 2 * M_PI)) : 1);
}

general scattered(int32_t n, int beside, unsigned flags) {
    general a = empty_general(n, flags);
    for (int32_t i = 0; i < n; i++) {
        for (int k = 0; k < beside; k++) put(&a, i, random_below(n), random_number(flags));
        put(&a, i, i, 3 * random_number(flags));
    }
    return a;
}

static void add_convection(general *a, int32_t m, double peclet) {
    for (int32_t i = 0; i < m * m; i++) {
        const int32_t across = i % m, down = i / m;
        const double wind[] = {peclet * sin(3.0 * down / m + 1), peclet * cos(3.0 * across / m)};
        put(a, i, i, 4 + I);
        if (across > 0) put(a, i, i - 1, -1 - wind[0]);
        if (across < m - 1) put(a, i, i + 1, -1 + wind[0]);
        if (down > 0) put(a, i, i - m, -1 - wind[1]);
        if (down < m - 1) put(a, i, i + m, -1 + wind[1]);
    }
}

general convection(int32_t m, double peclet, unsigned flags) {
    general a = empty_general(m * m, flags);
    add_convection(&a, m, peclet);
    return a;
}

general flow(int32_t m, unsigned flags) {
    const int32_t velocities = m * m, constraints = velocities / 3;
    general a = empty_general(velocities + constraints, flags);
    add_convection(&a, m, 2);
    for (int32_t k = 0; k < constraints; k++)
        for (int32_t j = 3 * k; j < 3 * k + 4 && j < velocities; j++) {
            const number value = random_number(flags);
            put(&a, velocities + k, j, value);
            put(&a, j, velocities + k, -value);
        }
    return a;
}

general reducible(int32_t n, unsigned flags) {
    general a = empty_general(n, flags);
    for (int32_t first = 0, size; first < n; first += size) {
        size = random_below(3) ? 1 : 1 + random_below(n / 3 + 1);
        size = size < n - first ? size : n - first;
        for (int32_t i = first; i < first + size; i++) {
            put(&a, i, random_below(first + size), random_number(flags) / 2);
            put(&a, i, first + random_below(size), random_number(flags));
            put(&a, i, first + (i - first + 1) % size, random_number(flags));
            put(&a, i, i, 4 * random_number(flags));
        }
    }
    return a;
}

static void swap_entries(general *a, int64_t p, int64_t q) {
    const number value = a->value[p];
    const bool is_stored = a->is_stored[p];
    a->value[p] = a->value[q], a->is_stored[p] = a->is_stored[q];
    a->value[q] = value, a->is_stored[q] = is_stored;
}

void shuffle(general *a) {
    const int64_t n = a->n;
    for (int32_t i = a->n - 1; i > 0; i--) {
        const int64_t row = random_below(i + 1), column = random_below(i + 1);
        for (int64_t k = 0; k < n; k++) swap_entries(a, i + n * k, row + n * k);
        for (int64_t k = 0; k < n; k++) swap_entries(a, k + n * i, k + n * column);
    }
}

void change_units(general *a, int widest_exponent) {
    const int64_t n = a->n;
    for (int64_t i = 0; i < n; i++) {
        const double row = ldexp(1, random_below(2 * widest_exponent + 1) - widest_exponent);
        const double column = ldexp(1, random_below(2 * widest_exponent + 1) - widest_exponent);
        for (int64_t k = 0; k < n; k++) a->value[i + n * k] *= row;
        for (int64_t k = 0; k < n; k++) a->value[k + n * i] *= column;
        a->unit[i] /= row, a->unit[n + i] /= column;
    }
}

typedef struct {
    int64_t count;
    int32_t *row, *column;
    void *values;
} triplets;

static triplets triplets_of(const general *a) {
    int64_t count = 0;
    for (int64_t p = 0; p < size_of(a); p++) count += a->is_stored[p];
    triplets t = {0, allocate(count, sizeof(int32_t)), allocate(count, sizeof(int32_t))};
    number *values = allocate(count, sizeof *values);
    for (int64_t p = 0; p < size_of(a); p++) {
        if (!a->is_stored[p]) continue;
        t.row[t.count] = (int32_t)(p % a->n), t.column[t.count] = (int32_t)(p / a->n);
        values[t.count++] = a->value[p];
    }
    t.values = packed(values, count, a->flags);
    free(values);
    return t;
}

static mf_status after_freeing(triplets t, mf_status status) {
    free(t.row), free(t.column), free(t.values);
    return status;
}

mf_status analyze_general(mf_solver *solver, const general *a, bool with_values) {
    const triplets t = triplets_of(a);
    return after_freeing(t,
                         mf_analyze_coo(solver, a->n, t.count, t.row, t.column,
                                        with_values ? t.values : NULL, a->flags | MF_UNSYMMETRIC));
}

mf_status factor_general(mf_solver *solver, const general *a) {
    const triplets t = triplets_of(a);
    return after_freeing(t, mf_factor(solver, t.values, 0));
}

mf_status update_general(mf_solver *solver, const general *a) {
    const triplets t = triplets_of(a);
    return after_freeing(t, mf_update_values(solver, t.values, 0));
}

/* add_products adds A x to y, and |A| |x| to `size` unless that is NULL. */
static void add_products(const general *a, unsigned way, const number *x, number *y, double *size) {
    for (int64_t j = 0, p = 0; j < a->n; j++)
        for (int64_t i = 0; i < a->n; i++, p++) {
            if (!a->is_stored[p]) continue;
            const number term = (way & MF_CONJUGATE ? conj(a->value[p]) : a->value[p]) *
                                x[way & MF_TRANSPOSE ? i : j];
            y[way & MF_TRANSPOSE ? j : i] += term;
            if (size) size[way & MF_TRANSPOSE ? j : i] += cabs(term);
        }
}

number *general_product(const general *a, unsigned way, const number *x) {
    number *y = allocate(a->n, sizeof *y);
    add_products(a, way, x, y, NULL);
    for (int32_t i = 0; i < a->n; i++) y[i] = rounded(y[i], a->flags);
    return y;
}

double general_error(const general *a, unsigned way, const number *b, const number *x) {
    number *ax = allocate(a->n, sizeof *ax);
    double *size = allocate(a->n, sizeof *size), error = 0;
    add_products(a, way, x, ax, size);
    for (int32_t i = 0; i < a->n; i++) {
        const double share = b[i] == ax[i] ? 0 : cabs(b[i] - ax[i]) / (size[i] + cabs(b[i]));
        error = isnan(share) ? INFINITY : fmax(error, share);
    }
    free(ax), free(size);
    return error;
}

mf_status solve_general(mf_solver *solver, const general *a, unsigned way, int32_t columns,
                        const number *b, number *x) {
    const int64_t count = (int64_t)a->n * columns;
    void *vectors = packed(b, count, a->flags);
    const mf_status status = mf_solve(solver, columns, vectors, a->n, vectors, a->n, way);
    unpack(vectors, count, a->flags, x);
    free(vectors);
    return status;
}

static number *random_solution(const general *a, unsigned way) {
    number *x = random_numbers(a->n, a->flags);
    for (int32_t j = 0; j < a->n; j++) x[j] *= a->unit[(way & MF_TRANSPOSE ? 0 : a->n) + j];
    return x;
}

void check_general_solves(mf_solver *solver, const general *a, unsigned way) {
    enum { COLUMNS = 2 };
    const int64_t n = a->n;
    number *b = allocate(COLUMNS * n, sizeof *b), *x = allocate(COLUMNS * n, sizeof *x);
    for (int c = 0; c < COLUMNS; c++) {
        number *truth = random_solution(a, way), *product = general_product(a, way, truth);
        memcpy(b + c * n, product, n * sizeof *b);
        free(truth), free(product);
    }
    CHECK_OK(solver, solve_general(solver, a, way, COLUMNS, b, x));
    /* Rounding takes b out of a singular matrix's range, by an amount that is only small in norm.
     */
    double nullity = 0;
    mf_get(solver, "zero", &nullity); /* an iteration without factors has none */
    const double allowed = (nullity > 0 ? 20 : 1.5) * tolerance_of(a->flags);
    for (int c = 0; c < COLUMNS; c++)
        CHECK_AT_MOST(general_error(a, way, b + c * n, x + c * n), allowed);
    free(b), free(x);
}

/* LAPACK gets the matrix in the units that it had at first, since it does not scale. */
void check_determinant(mf_solver *solver, const general *a, double slack) {
    general lu = copy_of_general(a);
    lapack_int *pivot = allocate(a->n, sizeof *pivot);
    double logarithm = 0, angle = 0;
    for (int64_t p = 0; p < size_of(a); p++)
        lu.value[p] *= a->unit[p % a->n] * a->unit[a->n + p / a->n];
    CHECK_EQUAL(LAPACKE_zgetrf(LAPACK_COL_MAJOR, a->n, a->n, lu.value, a->n, pivot), 0);
    for (int32_t k = 0; k < a->n; k++) {
        logarithm += log(cabs(entry_at_place(&lu, k, k))) - log(a->unit[k] * a->unit[a->n + k]);
        angle += carg(entry_at_place(&lu, k, k)) + (pivot[k] != k + 1) * M_PI;
    }
    CHECK_NEAR(get(solver, "log_abs_determinant"), logarithm, slack);
    CHECK_NEAR(remainder(get(solver, "determinant_angle") - angle, 2 * M_PI), 0, slack);
    if (!(a->flags & MF_COMPLEX)) CHECK_EQUAL(get(solver, "determinant_sign"), round(cos(angle)));
    free(pivot);
    free_general(&lu);
}
