/* Finds the form of new values, and their units. A symmetric matrix needs one unit for each unknown
 * (scaling.c). A general one needs one for each row and each column. Those come from a matching,
 * which the analysis makes; later values follow them, and move them only as far as it takes to
 * bring the largest entry of each row and column near 1 again. */
#include "lib/matrix/values.h"

enum {
    MAX_ROUNDS = 12, /* of Ruiz's iteration, which halve the range of doubles down to nothing */
    USUAL_ROUNDS = 3,
    /* Sinkhorn's iteration takes p = 2^−roots, from this many down, and so many rounds for each. */
    MANY_ROOTS = 5,
    FIRST_ROUNDS = 16,
    ROUNDS_A_NORM = 4
};

void set_form(sparse_matrix *a, matrix_form form) {
    a->form = form;
    a->csr.column_unit = form == GENERAL_FORM ? a->other.transposed.unit : NULL;
    a->csr.cleared = form == PEELED_FORM ? a->other.cleared : NULL;
}

/* step_on_both takes a step on the rows and then on the columns, and returns their flags. */
static int32_t step_on_both(matrix_rows rows, scaling_kind kind, int32_t roots) {
    scaling_step step = {.kind = kind,
                         .argument = roots,
                         .from = rows.unit,
                         .to = rows.unit,
                         .schur_place = rows.schur_place,
                         .across = rows.column_unit};
    const int32_t flags = rows.take_step(rows.context, &step).flags;
    step.from = step.to = rows.column_unit;
    step.across = rows.unit;
    step.on_transpose = true;
    return flags | rows.take_step(rows.context, &step).flags;
}

/* start_units gives a row and its column |A(i,i)|^(−1/2). Those without a diagonal take their units
 * from the others. */
static void start_units(matrix_rows rows) {
    scaling_step step = {
        .kind = SURVEY_ROWS, .from = rows.work, .to = rows.unit, .schur_place = rows.schur_place};
    rows.take_step(rows.context, &step);
    step.to = rows.column_unit;
    rows.take_step(rows.context, &step);
    step_on_both(rows, BID_FOR_ANCHORS, 0);
    step_on_both(rows, FILL_UNITS, 0);
}

/* balance_both returns the rounds that it took. It ends with a survey, which leaves the scaled sums
 * in their places. */
static int balance_both(matrix_rows rows) {
    if (!(step_on_both(rows, SURVEY_ROWS, 0) & ROW_UNBALANCED)) return 0;
    int rounds = 1;
    while (step_on_both(rows, BALANCE_MAXIMA, 0) & ROW_UNBALANCED && rounds < MAX_ROUNDS) rounds++;
    step_on_both(rows, SURVEY_ROWS, 0);
    return rounds;
}

/* From far away, Ruiz's iteration stops at units in which most entries are tiny, and a matching
 * would leave them so. The balance of p-norms, for a small p, weighs those entries too. */
static void balance_from_anywhere(matrix_rows rows) {
    if (balance_both(rows) <= USUAL_ROUNDS) return;
    for (int32_t roots = MANY_ROOTS; roots >= 0; roots--)
        for (int round = 0; round < (roots == MANY_ROOTS ? FIRST_ROUNDS : ROUNDS_A_NORM); round++)
            step_on_both(rows, roots > 1 ? BALANCE_MEANS : BALANCE_SUMS, roots);
    balance_both(rows);
}

static bool takes_symmetric(sparse_matrix *a, const value_side *side, const void *values,
                            int32_t flags, scaling_summary last) {
    if (flags & ROW_CLEARED) {
        set_form(a, PEELED_FORM);
        side->peel(a);
    }
    a->scaling = equilibrate_after(side->rows(a), last);
    return !(flags & ROW_UNLIKE_COLUMN) || side->is_symmetric(a, values);
}

load_outcome take_values(sparse_matrix *a, const value_side *side, const void *values) {
    const int32_t flags = side->load(a, values);
    if (flags & ROW_NOT_FINITE) return VALUES_NOT_FINITE;
    const bool has_units = a->scaled_on & side->place;
    bool follows = has_units && a->form == GENERAL_FORM;
    a->scaled_on = side->place;
    if (!a->stays_general && !(flags & ROW_FAR_FROM_COLUMN) &&
        !(flags & ROW_CLEARED && a->schur.count)) {
        set_form(a, SYMMETRIC_FORM);
        if (takes_symmetric(a, side, values, flags,
                            has_units && !follows ? a->scaling : (scaling_summary){0}))
            return VALUES_TAKEN;
        if (!a->may_be_unsymmetric) return VALUES_NOT_SYMMETRIC;
        side->load(a, values);
        follows = false;
    }
    set_form(a, GENERAL_FORM);
    if (!follows) start_units(side->rows(a));
    balance_from_anywhere(side->rows(a));
    a->scaling = (scaling_summary){.is_followed = true};
    return VALUES_TAKEN;
}

static void raise_units(int32_t n, const int32_t *exponent, double *unit) {
    const double widest = shifted_scale(1, WIDEST_EXPONENT);
    for (int32_t i = 0; i < n; i++)
        if (exponent[i] != 0 && unit[i] > 0)
            unit[i] = fmax(fmin(ldexp(unit[i], exponent[i]), widest), 1 / widest);
}

void keep_matched_units(sparse_matrix *a, const int32_t *row_exponent,
                        const int32_t *column_exponent) {
    raise_units(a->csr.n, row_exponent, a->csr.unit);
    raise_units(a->csr.n, column_exponent, a->other.transposed.unit);
    balance_both(rows_on_host(a));
    a->valid = a->scaled_on = ON_HOST;
    a->scaling = (scaling_summary){0};
}

void forget_matched_units(sparse_matrix *a) {
    matrix_on_host(a);
    const matrix_rows rows = rows_on_host(a);
    rows.take_step(a, &(scaling_step){START_UNITS, 0, rows.unit, rows.work, rows.schur_place});
    start_units(rows);
    balance_from_anywhere(rows);
    a->valid = a->scaled_on = ON_HOST;
    a->scaling = (scaling_summary){.is_thorough = true};
}

void share_units(const sparse_matrix *source, sparse_matrix *a) {
    if (source->form != GENERAL_FORM || !(source->scaled_on & ON_HOST)) return;
    set_form(a, GENERAL_FORM);
    const int64_t bytes = source->csr.n * (int64_t)sizeof(double);
    memcpy(a->csr.unit, source->csr.unit, bytes);
    memcpy(a->other.transposed.unit, source->other.transposed.unit, bytes);
    if (a->is_forest) {
        repeat_later(a->run->repeated, a->csr.unit, a->csr.n, source->csr.n);
        repeat_later(a->run->repeated, a->other.transposed.unit, a->csr.n, source->csr.n);
    }
    a->scaled_on = ON_HOST;
}

bool restore_values(sparse_matrix *a, const void *values, matrix_form form, const double *unit,
                    const double *column_unit) {
    if (host_side.load(a, values) & ROW_NOT_FINITE) return false;
    set_form(a, form);
    if (form == PEELED_FORM) host_side.peel(a);
    const matrix_rows rows = rows_on_host(a);
    memcpy(rows.unit, unit, a->csr.n * sizeof *unit);
    if (form == GENERAL_FORM) memcpy(rows.column_unit, column_unit, a->csr.n * sizeof *unit);
    const int32_t flags =
        form == GENERAL_FORM
            ? step_on_both(rows, SURVEY_ROWS, 0)
            : rows.take_step(a, &(scaling_step){SURVEY_ROWS, 0, rows.unit, rows.unit}).flags;
    a->scaling = (scaling_summary){.has_weak_diagonal = flags & ROW_WEAK_DIAGONAL,
                                   .is_followed = form == GENERAL_FORM};
    a->valid = a->scaled_on = ON_HOST;
    a->version++;
    a->is_loaded = true;
    return true;
}
