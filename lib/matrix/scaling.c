/* Finds units U that bring the largest entry of each row of U A U near 1.
 *
 * With a weak diagonal there are many such units, and most make the matrix look singular. So the
 * search starts from a point that a change of the caller's units cannot move, and takes only steps
 * that follow such a change:
 *
 * 1. Each row takes |A(i,i)|^(−1/2). If no entry then exceeds 2, as in a definite matrix, that is
 * all.
 * 2. The rows whose diagonal has the commoner sign, and is no noise, are anchors. The others are
 *    constraints, whose diagonal may be a mere regularization, and take their units from the
 * anchors.
 * 3. A barrier term can make an anchor far too large. So, as in an auction, each constraint bids
 * its unit up to its second-largest entry, and the anchors give way unless others hold them.
 * 4. Sinkhorn's iteration balances the rows' p-norms for a rising p, which tends to the scaling of
 * a weighted matching. The smaller p starts, the more it can undo.
 * 5. Ruiz's iteration, for p = ∞, ends it.
 *
 * Steps 3 and 4 are left out where each constraint's entries are of one size, as in most meshes.
 *
 * The values of an interior-point method drift from step to step. There the last units, if they
 * have served, are a better start than steps 1 to 3 give, and a little of steps 4 and 5 follows the
 * drift. Whoever then doubts the matrix must first search anew. */
#include "lib/matrix/scaling.h"

enum {
    AUCTION_ROUNDS = 4, /* more can drive the units of a long chain apart */
    /* Sinkhorn's iteration takes p = 2^−roots. From this many, one step can undo ten decades. */
    MANY_ROOTS = 5,
    FEW_ROOTS = 1,
    QUICK_STEPS = 4, /* for each p */
    THOROUGH_STEPS = 16,
    MAX_RUIZ_STEPS = 12, /* which halve the range of doubles down to nothing */
    USUAL_RUIZ_STEPS = 3
};

typedef struct {
    matrix_rows rows;
    double *present; /* the one of its two arrays that has the units so far */
} scaler;

static row_findings take_step(scaler *s, scaling_kind kind, int32_t argument) {
    const bool is_survey = kind == SURVEY_ROWS;
    double *next = is_survey || s->present == s->rows.work ? s->rows.unit : s->rows.work;
    const scaling_step step = {kind, argument, s->present, next, s->rows.schur_place};
    if (!is_survey) s->present = next;
    return s->rows.take_step(s->rows.context, &step);
}

/* hold_auction returns ROW_WIDE_RANGE if any bid saw that, and ROW_UNREACHED if the last one did.
 */
static int32_t hold_auction(scaler *s) {
    int32_t flags = 0;

    for (int round = 0; round < AUCTION_ROUNDS && (round == 0 || flags); round++) {
        flags = (flags & ROW_WIDE_RANGE) | take_step(s, BID_FOR_ANCHORS, 0).flags;
        take_step(s, CLIP_ANCHORS, 0);
    }
    take_step(s, FILL_UNITS, 0);
    return flags;
}

/* For a small p the rows' means are balanced, which can always be done; the sums of a structurally
 * singular matrix would drive its units apart fast. `means` says whether the diagonal counts there.
 */
static void balance_norms(scaler *s, scaling_kind means, int32_t roots, int steps) {
    for (; roots >= 0; roots--)
        for (int k = 0; k < steps; k++)
            take_step(s, roots > FEW_ROOTS ? means : BALANCE_SUMS, roots);
}

/* balance_maxima ends with a survey, which leaves the units and the scaled sums in their places. */
static scaling_summary balance_maxima(scaler *s) {
    int steps = 1;
    while (take_step(s, BALANCE_MAXIMA, 0).flags & ROW_UNBALANCED && steps < MAX_RUIZ_STEPS)
        steps++;
    const int32_t flags = take_step(s, SURVEY_ROWS, 0).flags;
    return (scaling_summary){.has_weak_diagonal = flags & ROW_WEAK_DIAGONAL,
                             .is_doubtful = steps > USUAL_RUIZ_STEPS,
                             .is_dominant = !(flags & ROW_NOT_DOMINANT)};
}

scaling_summary equilibrate(matrix_rows rows) {
    scaler s = {rows, rows.work};
    const row_findings first = take_step(&s, SURVEY_ROWS, 0);
    if (!(first.flags & ROW_UNBALANCED))
        return (scaling_summary){.is_dominant = !(first.flags & ROW_NOT_DOMINANT)};
    const int32_t others = take_step(&s, CHOOSE_ANCHORS, first.sign_balance < 0 ? -1 : 1).flags;
    const int32_t flags = hold_auction(&s);
    const bool is_far_off = flags & ROW_UNREACHED || others & ROW_NOISY;
    if (flags || is_far_off)
        balance_norms(&s, BALANCE_COUPLINGS, is_far_off ? MANY_ROOTS : FEW_ROOTS, QUICK_STEPS);
    scaling_summary summary = balance_maxima(&s);
    /* These units have not weighed a regularization, which may be all that keeps the matrix
     * regular. */
    summary.is_doubtful |= flags != 0 || (others == ROW_REGULARIZED && summary.has_weak_diagonal);
    return summary;
}

scaling_summary equilibrate_again(matrix_rows rows, bool thoroughly) {
    scaler s = {rows, rows.unit};
    if (!thoroughly) {
        take_step(&s, START_UNITS, 0);
        return equilibrate(rows);
    }
    balance_norms(&s, BALANCE_MEANS, MANY_ROOTS, THOROUGH_STEPS);
    scaling_summary summary = balance_maxima(&s);
    summary.is_doubtful = summary.is_thorough = true;
    return summary;
}

scaling_summary equilibrate_after(matrix_rows rows, scaling_summary last) {
    if (!last.has_weak_diagonal) return equilibrate(rows);
    scaler s = {rows, rows.unit};
    if (!(take_step(&s, BALANCE_MAXIMA, 0).flags & ROW_CHANGED)) {
        s.present = rows.unit;
        take_step(&s, SURVEY_ROWS, 0);
        return last;
    }
    if (!last.has_served) return equilibrate_again(rows, false);
    balance_norms(&s, BALANCE_SUMS, FEW_ROOTS, 1);
    scaling_summary summary = balance_maxima(&s);
    summary.is_followed = true;
    return summary.has_weak_diagonal ? summary : equilibrate_again(rows, false);
}
