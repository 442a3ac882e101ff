#include "test/kernels/dense.h"

#include <stdlib.h>

/* An entry of a front may be off by so many roundings of its terms, and a solve by so many. */
enum { FRONT_ROUNDINGS = 20, SOLVE_ROUNDINGS = 200 };

typedef struct {
    int32_t rows, columns;
    number *value;
} dense;

static dense zeros(int32_t rows, int32_t columns) {
    return (dense){rows, columns, allocate((int64_t)rows * columns, sizeof(number))};
}

static number *at(dense a, int32_t i, int32_t j) { return a.value + i + (int64_t)j * a.rows; }

void zgemm_(const char *, const char *, const int *, const int *, const int *, const number *,
            const number *, const int *, const number *, const int *, const number *, number *,
            const int *, size_t, size_t);

/* The square a is taken as BLAS's letter says: "N" as it is, "T" transposed, "C" conjugated too. */
static dense product(dense a, const char *a_as, dense b) {
    const dense c = zeros(b.rows, b.columns);
    const number one = 1;
    zgemm_(a_as, "N", &c.rows, &c.columns, &c.rows, &one, a.value, &a.rows, b.value, &b.rows, &one,
           c.value, &c.rows, 1, 1);
    return c;
}

static const char *mirrored(const test_tree *t) { return t->flags & MF_HERMITIAN ? "C" : "T"; }

static number scalar_at(const test_tree *t, const void *array, int64_t k) {
    number value;
    unpack((const char *)array + k * bytes_of_scalar(t->flags), 1, t->flags, &value);
    return value;
}

static number stored_entry(const test_tree *t, const dense_front *front, int32_t i, int32_t j) {
    if (!front->bands) return scalar_at(t, front->l, i + j * front->ld);
    const int32_t lost = j - j % L_BAND_COLUMNS;
    return scalar_at(t, front->bands[j / L_BAND_COLUMNS],
                     i - lost + (j - lost) * (front->ld - lost));
}

static number contributed(const test_tree *t, const contribution *c, int half, int32_t i,
                          int32_t j) {
    return scalar_at(t, half_of_contribution(c, half).values, column_offset(c, j) + i);
}

/* row_unknowns returns those of the candidates' rows in a half. */
static const int32_t *row_unknowns(const dense_front *front, int half) {
    return half_of_front(front, 1 - half).order;
}

/* unknown_in returns the unknown in row i of front f, whose first rows are these `unknowns`. */
static int32_t unknown_in(const test_tree *t, int32_t f, const int32_t *unknowns, int32_t count,
                          int32_t i) {
    return i < count ? unknowns[i] : t->border[t->border_start[f] + i - count];
}

static void add_both(const test_tree *t, dense a, int32_t i, int32_t j, number value) {
    *at(a, i, j) += value;
    if (i != j) *at(a, j, i) += mirror_image(value, t->flags);
}

/* A placing says in which row and in which column of a front each unknown lies. */
typedef struct {
    int32_t *row, *column;
} placing;

/* add_term adds entry (u, v) of a half, by its unknowns. */
static void add_term(const test_tree *t, dense sum, placing of, int half, int32_t u, int32_t v,
                     number value) {
    if (t->kind == LDLT)
        add_both(t, sum, of.row[u], of.column[v], value);
    else if (half == 0 || u != v)
        *at(sum, of.row[half ? v : u], of.column[half ? u : v]) += value;
}

static void add_half(const test_tree *t, int32_t f, dense sum, placing of, int half) {
    for (int32_t j = t->first[f]; j < t->first[f + 1]; j++)
        for (int64_t k = t->entry_start[j]; k < t->entry_start[j + 1]; k++)
            add_term(t, sum, of, half, unknown_at(t, f, t->entry_row[k]), j,
                     scalar_at(t, half ? t->upper_values : t->values, k));
    for (int32_t slot = t->child_start[f]; slot < t->child_start[f + 1]; slot++) {
        const contribution *c = &t->contributions[slot];
        const int32_t child = t->child[slot];
        for (int32_t j = 0; j < c->delayed + c->border; j++)
            for (int32_t i = j; i < c->delayed + c->border; i++)
                add_term(t, sum, of, half, unknown_in(t, child, c->delayed_unknown, c->delayed, i),
                         unknown_in(t, child, c->delayed_unknown, c->delayed, j),
                         contributed(t, c, half, i, j));
    }
}

/* sum_front returns all of front f, with its candidates' rows and columns in these orders. */
static dense sum_front(const test_tree *t, int32_t f, const int32_t *rows, const int32_t *columns) {
    const dense sum = zeros(t->front[f].rows, t->front[f].rows);
    const placing of = {allocate(t->n, sizeof(int32_t)), allocate(t->n, sizeof(int32_t))};
    for (int32_t i = 0; i < sum.rows; i++) {
        of.row[unknown_in(t, f, rows, t->front[f].candidates, i)] = i;
        of.column[unknown_in(t, f, columns, t->front[f].candidates, i)] = i;
    }
    for (int half = 0; half < t->halves; half++) add_half(t, f, sum, of, half);
    free(of.row), free(of.column);
    return sum;
}

/* in_half returns entry (i, j) of a half of the whole matrix. */
static number in_half(dense whole, int half, int32_t i, int32_t j) {
    return half ? *at(whole, j, i) : *at(whole, i, j);
}

/* l_of returns L, or for the upper half Uᵀ. */
static dense l_of(const test_tree *t, const dense_front *front, int half) {
    const dense_front view = half_of_front(front, half);
    const dense l = zeros(front->rows, front->pivots);
    for (int32_t j = 0; j < l.columns; j++)
        for (int32_t i = j; i < l.rows; i++)
            *at(l, i, j) = i == j ? 1 : stored_entry(t, &view, i, j);
    return l;
}

/* d_at returns D(k + below, k). */
static number d_at(const test_tree *t, const dense_front *front, int32_t k, int below) {
    return scalar_at(t, front->d, 2 * (int64_t)k + below);
}

/* A front_product is a half of L D U, whose entry (i, j) has terms of the size root[i] root[j]. */
typedef struct {
    dense whole;
    double *root;
} front_product;

/* lower_product returns the lower triangle of a bᵀ, for a b that is lower triangular itself. It
 * goes by strips of columns, to skip most of the rest. */
static dense lower_product(const test_tree *t, dense a, dense b) {
    enum { STRIP = 64 };
    const dense c = zeros(a.rows, a.rows);
    const number one = 1;
    for (int32_t j = 0; j < c.rows; j += STRIP) {
        const int rows = c.rows - j, width = min32(STRIP, rows),
                  depth = min32(j + width, b.columns);
        zgemm_("N", mirrored(t), &rows, &width, &depth, &one, at(a, j, 0), &a.rows, at(b, j, 0),
               &b.rows, &one, at(c, j, j), &c.rows, 1, 1);
    }
    return c;
}

static front_product multiply_out(const test_tree *t, const dense_front *front, int half) {
    const dense l = l_of(t, front, half), other = l_of(t, front, 1 - half),
                ld = zeros(l.rows, l.columns);
    double *root = allocate(l.rows, sizeof *root);
    for (int32_t k = 0; k < l.columns; k++) {
        const number diagonal = d_at(t, front, k, 0), below = d_at(t, front, k, 1);
        for (int32_t i = k; i < l.rows; i++) {
            *at(ld, i, k) += *at(l, i, k) * diagonal;
            root[i] += creal(*at(l, i, k) * conj(*at(l, i, k)) +
                             *at(other, i, k) * conj(*at(other, i, k))) /
                       2;
            if (below == 0) continue;
            *at(ld, i, k) += *at(l, i, k + 1) * below;
            *at(ld, i, k + 1) += *at(l, i, k) * mirror_image(below, t->flags);
        }
    }
    for (int32_t i = 0; i < l.rows; i++) root[i] = sqrt(t->strength * (1 + root[i]));
    const front_product p = {lower_product(t, ld, other), root};
    free(l.value), free(other.value), free(ld.value);
    return p;
}

static void check_entry(const test_tree *t, int32_t i, int32_t j, number got, number right,
                        double size) {
    check_that(SITE("an entry"),
               cabs(got - right) <= FRONT_ROUNDINGS * epsilon_of(t->flags) * (size + cabs(right)),
               "(%d, %d) is %.17g%+.17gi, not %.17g%+.17gi", i, j, creal(got), cimag(got),
               creal(right), cimag(right));
}

void check_assembly(const test_tree *t, int32_t f, const int32_t *unknowns) {
    note(NOTE_OPTIONS, "the assembly of front %d", f);
    const dense sum = sum_front(t, f, unknowns, unknowns);
    for (int half = 0; half < t->halves; half++) {
        const dense_front view = half_of_front(&t->front[f], half);
        for (int32_t j = 0; j < view.candidates; j++)
            for (int32_t i = j + half; i < sum.rows; i++)
                check_entry(t, i, j, stored_entry(t, &view, i, j), in_half(sum, half, i, j), 1);
    }
    free(sum.value);
}

/* has_odd_rows counts the pairs that are out of order among the rows, and among the columns. */
static bool has_odd_rows(const dense_front *front) {
    const int32_t *row = row_unknowns(front, 0);
    bool odd = false;
    for (int32_t k = 0; k < front->candidates; k++)
        for (int32_t j = 0; j < k; j++)
            odd ^= (row[j] > row[k]) ^ (front->order[j] > front->order[k]);
    return odd;
}

static void check_pivots(const test_tree *t, int32_t f) {
    const dense_front *front = &t->front[f], upper = half_of_front(front, 1);
    CHECK_EQUAL(front->is_odd, has_odd_rows(front));
    for (int32_t k = 0; k < front->candidates; k++) {
        const int32_t u = front->order[k];
        CHECK_EQUAL(k < front->pivots, t->partner[u] < t->first[f + 1]);
        if (k >= front->pivots) continue;
        const bool opens_pair = d_at(t, front, k, 1) != 0;
        if (t->kind == LDU) CHECK(!opens_pair);
        if (t->kind == LDU && t->role[u] == PLAIN) CHECK_EQUAL(front->row_order[k], u);
        if (t->kind == LDLT && t->role[u] == PAIRED)
            CHECK(opens_pair ? front->order[k + 1] == t->partner[u]
                             : k > 0 && d_at(t, front, k - 1, 1) != 0);
        if (t->role[u] == VOID) CHECK(d_at(t, front, k, 0) == 0 && !opens_pair);
        for (int32_t i = k + 1; i < front->rows - t->schur_rows[f]; i++)
            CHECK_AT_MOST(
                fmax(cabs(stored_entry(t, front, i, k)), cabs(stored_entry(t, &upper, i, k))),
                1 / t->rule.threshold);
    }
}

void check_front(const test_tree *t, int32_t f) {
    note(NOTE_OPTIONS, "the factors of front %d", f);
    const dense_front *front = &t->front[f];
    const contribution *c = &t->contributions[t->slot[f]];
    const int32_t pivots = front->pivots;
    check_pivots(t, f);
    if (!CHECK_EQUAL(c->delayed, front->candidates - pivots)) return;
    const dense sum = sum_front(t, f, row_unknowns(front, 0), front->order);
    for (int half = 0; half < t->halves; half++) {
        const front_product p = multiply_out(t, front, half);
        for (int32_t j = 0; j < sum.rows; j++)
            for (int32_t i = j + half; i < sum.rows; i++) {
                const number passed =
                    j < pivots ? 0 : contributed(t, c, half, i - pivots, j - pivots);
                check_entry(t, i, j, *at(p.whole, i, j) + passed, in_half(sum, half, i, j),
                            p.root[i] * p.root[j]);
            }
        free(p.whole.value), free(p.root);
    }
    free(sum.value);
}

void check_block(const test_tree *t, int32_t f, const dense_front *block, const number *before) {
    note(NOTE_OPTIONS, "a block of front %d", f);
    const front_product p = multiply_out(t, &t->front[f], 0);
    const int32_t top = t->front[f].rows - block->rows;
    for (int32_t j = 0; j < block->candidates; j++)
        for (int32_t i = j; i < block->rows; i++)
            check_entry(t, i, j, stored_entry(t, block, i, j),
                        before[i + j * block->ld] - *at(p.whole, top + i, top + j),
                        p.root[top + i] * p.root[top + j]);
    free(p.whole.value), free(p.root);
}

/* add_pivot adds the 1×1 or 2×2 pivot that starts at k, and returns its size. */
static int32_t add_pivot(const test_tree *t, const dense_front *front, int32_t k,
                         factor_summary *sum) {
    const number a = d_at(t, front, k, 0), b = d_at(t, front, k, 1);
    const number determinant =
        b == 0 ? a : a * d_at(t, front, k + 1, 0) - b * mirror_image(b, t->flags);
    if (determinant != 0) sum->log_abs_determinant += log(cabs(determinant));
    sum->negative += creal(determinant) < 0 ? 1 : creal(a) < 0 ? 2 : 0;
    if (t->role[front->order[k]] == FAINT)
        sum->smallest_pivot = cabs(a), sum->weakest_unknown = front->order[k];
    return b == 0 ? 1 : 2;
}

void check_summary(const test_tree *t, const factor_summary *summary) {
    note(NOTE_OPTIONS, "the summary");
    factor_summary right = {0};
    for (const dense_front *front = t->front; front < t->front + t->fronts; front++) {
        for (int32_t k = 0; k < front->pivots;) k += add_pivot(t, front, k, &right);
        for (int32_t rows = front->rows; rows > front->rows - front->pivots; rows--)
            right.entries += 1 + t->halves * (rows - 1),
                right.flops += (double)t->halves * rows * rows;
        right.negative += has_odd_rows(front);
    }
    for (int32_t u = 0; u < t->n; u++)
        right.zero += t->role[u] == VOID, right.delayed += t->role[u] == WEAK;
    const double slack = FRONT_ROUNDINGS * epsilon_of(t->flags);
    CHECK_EQUAL(summary->entries, right.entries);
    CHECK_EQUAL(summary->flops, right.flops);
    CHECK_EQUAL(summary->zero, right.zero);
    CHECK_EQUAL(summary->delayed, right.delayed);
    if (!(t->flags & MF_COMPLEX)) CHECK_EQUAL(summary->negative, right.negative);
    CHECK_NEAR(summary->log_abs_determinant, right.log_abs_determinant,
               slack * right.log_abs_determinant);
    CHECK_NEAR(summary->smallest_pivot, right.smallest_pivot, slack * right.smallest_pivot);
    CHECK_EQUAL(summary->weakest_unknown, right.weakest_unknown);
}

/* gather_half returns the L or the Uᵀ of the whole tree. Its rows are those of A or of Aᵀ, and its
 * columns go by the pivots' unknowns. */
static dense gather_half(const test_tree *t, int half) {
    const dense l = zeros(t->n, t->n);
    int32_t *named = allocate(t->n, sizeof *named), *row = allocate(t->n, sizeof *row);
    for (int32_t u = 0; u < t->n; u++) named[u] = u; /* the row that has taken this unknown */
    for (int32_t f = 0; f < t->fronts; f++) {
        const dense_front *front = &t->front[f], view = half_of_front(front, half);
        for (int32_t i = 0; i < front->rows; i++)
            row[i] = named[unknown_in(t, f, row_unknowns(front, half), front->candidates, i)];
        for (int32_t k = 0; k < front->pivots; k++)
            for (int32_t i = k; i < front->rows; i++)
                *at(l, row[i], front->order[k]) = i == k ? 1 : stored_entry(t, &view, i, k);
        for (int32_t k = front->pivots; k < front->candidates; k++) named[front->order[k]] = row[k];
    }
    free(named), free(row);
    return l;
}

static dense gather_d(const test_tree *t) {
    const dense d = zeros(t->n, t->n);
    for (const dense_front *front = t->front; front < t->front + t->fronts; front++)
        for (int32_t k = 0; k < front->pivots; k++) {
            const int32_t u = front->order[k];
            *at(d, u, u) = d_at(t, front, k, 0);
            if (d_at(t, front, k, 1) != 0)
                add_both(t, d, front->order[k + 1], u, d_at(t, front, k, 1));
        }
    return d;
}

/* The sweeps only read the Schur unknowns, which are those of x throughout. */
static void check_sweep(const test_tree *t, tree_sweep *sweep, const dense *stage,
                        solve_parts parts) {
    const dense x = stage[MF_BACKWARD], given = zeros(x.columns, t->n),
                right = zeros(x.columns, t->n);
    note(NOTE_OPTIONS, "parts %d to %d of a %s solve with %d columns", parts.first, parts.last,
         parts.transposed ? "transposed" : "plain", x.columns);
    for (int32_t u = 0; u < t->n; u++)
        for (int32_t c = 0; c < x.columns; c++) {
            *at(given, c, u) = *at(u < t->interior ? stage[parts.first - 1] : x, u, c);
            *at(right, c, u) = *at(u < t->interior ? stage[parts.last] : x, u, c);
        }
    const int64_t count = (int64_t)t->n * x.columns;
    void *swept = packed(given.value, count, t->flags);
    sweep(t, swept, x.columns, parts);
    CHECK_AT_MOST(relative_distance(swept, t->flags, right.value, count),
                  SOLVE_ROUNDINGS * epsilon_of(t->flags));
    free(swept), free(given.value), free(right.value);
}

static void check_parts(const test_tree *t, tree_sweep *sweep, int32_t columns, bool transposed) {
    const dense l = gather_half(t, transposed), u = gather_half(t, !transposed), d = gather_d(t);
    const dense x = {t->n, columns, random_numbers((int64_t)t->n * columns, t->flags)};
    for (int32_t i = 0; i < t->n; i++) {
        const bool is_null = transposed ? has_null_row(t, i) : t->role[i] == VOID;
        for (int32_t c = 0; c < columns; c++)
            *at(x, i, c) *= is_null ? 0 : t->role[i] == SCHUR ? 0x1p-14 : 1;
    }
    /* These are b, and what it should be after each part. */
    dense stage[MF_BACKWARD + 1] = {[MF_BACKWARD] = x};
    stage[MF_DIAGONAL] = product(u, mirrored(t), x);
    stage[MF_FORWARD] = product(d, "N", stage[MF_DIAGONAL]);
    stage[0] = product(l, "N", stage[MF_FORWARD]);
    for (mf_part part = MF_FORWARD; part <= MF_BACKWARD; part++)
        check_sweep(t, sweep, stage, (solve_parts){part, part, transposed});
    check_sweep(t, sweep, stage, (solve_parts){MF_FORWARD, MF_BACKWARD, transposed});
    for (int k = 0; k < COUNT(stage); k++) free(stage[k].value);
    free(l.value), free(u.value), free(d.value);
}

void check_sweeps(const test_tree *t, tree_sweep *sweep, int32_t columns) {
    check_parts(t, sweep, columns, false);
    if (t->kind == LDU) check_parts(t, sweep, columns, true);
}
