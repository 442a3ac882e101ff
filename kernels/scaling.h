/* The arithmetic of a scaling step on one row, for host and GPU. lib/matrix/scaling.c has the
 * method. Until FILL_UNITS an anchor's unit is positive, a constraint's negative, and 0 is none. */
#ifndef KERNELS_SCALING_H
#define KERNELS_SCALING_H
#include "kernels/entry.h"

/* A scaled diagonal entry below this may fail as a pivot, so a matching looks for its partner. */
#define WEAK_DIAGONAL (1.0 / 16)
/* A diagonal entry is noise if all the others of its row are this much too large for it. */
#define NOISE_EXCESS 16.0
/* A constraint's entry is noise below this share of its largest, and so sets no price. */
#define NOISE_SHARE 0x1p-40
/* An anchor whose entries with other anchors sum to this has its unit from them, and keeps it. */
#define FIRM_COUPLING (1.0 / 64)
/* Within this range of a constraint's entries, no diagonal entry has misled the scale by much. */
#define NARROW_RANGE 0x1p-12

/* A row of a general matrix sums to about this at most. One outlier in a dense row's column would
 * else raise that whole row, against which thousands of pivots then fail. */
#define LARGEST_SUM 32.0

/* A row's sum moves by less than this share when only the order of its roundings changes. */
#define SAME_SUM 1e-13

/* A row_survey is what a step has seen of the magnitudes in a row of A U. */
typedef struct {
    double first, second; /* the two largest */
    double least;         /* that is not zero */
    double sum, count;
    double diagonal; /* of A itself; or for START_UNITS, the first unit */
} row_survey;

HOST_AND_DEVICE row_survey empty_survey(void) { return (row_survey){0, 0, INFINITY, 0, 0, 0}; }

HOST_AND_DEVICE double wide_smaller(double a, double b) { return a < b ? a : b; }

HOST_AND_DEVICE row_survey merge_surveys(row_survey a, row_survey b) {
    return (row_survey){
        wide_larger(a.first, b.first),
        wide_larger(wide_smaller(a.first, b.first), wide_larger(a.second, b.second)),
        wide_smaller(a.least, b.least),
        a.sum + b.sum,
        a.count + b.count,
        a.diagonal + b.diagonal};
}

HOST_AND_DEVICE bool is_left_out(const scaling_step *step, int32_t i) {
    return step->schur_place && step->schur_place[i] >= 0;
}

/* reads_row says whether the step has anything to learn from the row of an unknown that has this
 * unit now. */
HOST_AND_DEVICE bool reads_row(scaling_kind kind, const scaling_step *step, double own) {
    return kind == CHOOSE_ANCHORS    ? own * step->argument > 0
           : kind == BID_FOR_ANCHORS ? own <= 0
           : kind == CLIP_ANCHORS    ? own > 0
           : kind == FILL_UNITS      ? own <= 0
                                     : true;
}

/* A row_entry is an entry of A, with the unit that its column has so far. */
typedef struct {
    scalar value;
    double unit;
    int32_t column;
} row_entry;

HOST_AND_DEVICE row_entry read_entry(const csr_matrix *a, const scaling_step *step, int64_t p) {
    const int32_t j = a->column[p];
    return (row_entry){((const scalar *)a->values)[p],
                       (step->across ? step->across : step->from)[j], j};
}

/* rough_power returns x^(2^exponent) for x ≥ 0, by taking the bits of x for its logarithm. That is
 * exact at 1, never falls as x rises, and is within 7% for a root, which is all that a balance
 * needs. */
HOST_AND_DEVICE double rough_power(double x, int32_t exponent) {
    const int64_t one = (int64_t)(DBL_MAX_EXP - 1) << (DBL_MANT_DIG - 1);
    if (exponent == 0 || x == 0) return x;
    int64_t bits;
    memcpy(&bits, &x, sizeof bits);
    const int64_t logarithm = bits - one, widest = exponent < 0 ? one : (one >> exponent) - 1;
    bits = one + (exponent < 0          ? logarithm >> -exponent
                  : logarithm > widest  ? one
                  : logarithm < -widest ? -one
                                        : logarithm * ((int64_t)1 << exponent));
    memcpy(&x, &bits, sizeof x);
    return x;
}

/* survey_entry adds an entry of row i. `kind` is the step's, as a constant that the compiler can
 * use. */
HOST_AND_DEVICE void survey_entry(scaling_kind kind, const scaling_step *step, int32_t i,
                                  double own, row_entry e, row_survey *s) {
    const int32_t j = e.column;
    const double entry = full_magnitude(e.value), other = e.unit;
    if (j == i) s->diagonal = kind == START_UNITS ? first_unit_of(e.value) : entry;
    if (kind == SURVEY_ROWS || kind == BALANCE_MAXIMA) {
        const double size = is_left_out(step, j) ? 0 : entry * fabs(other);
        s->first = wide_larger(size, s->first);
        s->sum += size;
    } else if (kind >= BALANCE_COUPLINGS) {
        if (kind == BALANCE_COUPLINGS && j == i) return;
        const double size = rough_power(entry * other * own, -step->argument);
        s->sum += size;
        s->count += size > 0;
    } else if (kind == CLIP_ANCHORS) {
        s->first = wide_larger(entry * -other, s->first);
        if (j != i && other > 0) s->sum += entry * other;
    } else if (kind == FILL_UNITS) {
        s->first = wide_larger(entry * other, s->first);
    } else if (j != i && entry > 0 && !is_left_out(step, j)) {
        const double size = kind == CHOOSE_ANCHORS ? entry * wide_larger(other * step->argument, 0)
                            : own == 0             ? entry * fabs(other)
                                                   : entry * wide_larger(other, 0);
        s->second = wide_larger(wide_smaller(size, s->first), s->second);
        s->first = wide_larger(size, s->first);
        s->sum += entry;
        if (size > 0 || kind == CHOOSE_ANCHORS) s->least = wide_smaller(size, s->least);
    }
}

/* unit_within returns the largest unit that keeps both an entry of A U of this size, and the
 * diagonal, within 1. */
HOST_AND_DEVICE double unit_within(double size, double diagonal) {
    return 1 / (diagonal > size * size ? sqrt(diagonal) : size);
}

/* balanced_unit returns the unit that takes the row's norm half way to 1, since its column moves
 * too. */
HOST_AND_DEVICE double balanced_unit(double own, double norm) {
    return norm > 0 ? own / sqrt(wide_smaller(norm, DBL_MAX)) : own;
}

HOST_AND_DEVICE double next_unit(scaling_kind kind, const scaling_step *step, double own,
                                 row_survey s) {
    switch (kind) {
    case START_UNITS:
        return s.diagonal;
    case SURVEY_ROWS:
        return fabs(own);
    case CHOOSE_ANCHORS: {
        const bool is_noise = s.first > 0 && s.least * fabs(own) > NOISE_EXCESS;
        return own * step->argument > 0 && !is_noise ? fabs(own) : 0;
    }
    case BID_FOR_ANCHORS:
        if (s.first == 0) return own;
        return -unit_within(s.second > NOISE_SHARE * s.first ? s.second : s.first, s.diagonal);
    case CLIP_ANCHORS:
        return own > 0 && s.sum * own < FIRM_COUPLING ? unit_within(s.first, s.diagonal) : own;
    case FILL_UNITS:
        return own != 0         ? wide_smaller(fabs(own), 1 / s.first)
               : s.diagonal > 0 ? 1 / sqrt(s.diagonal)
                                : 1;
    case BALANCE_COUPLINGS:
    case BALANCE_MEANS:
    case BALANCE_SUMS:
        if (kind != BALANCE_SUMS && s.count > 0) s.sum /= s.count;
        return balanced_unit(own, rough_power(s.sum, step->argument));
    default:
        return balanced_unit(own, s.first * own);
    }
}

HOST_AND_DEVICE int32_t flags_of_row(scaling_kind kind, const scaling_step *step, double own,
                                     row_survey s) {
    const double largest = s.first * fabs(own);
    if (kind == CHOOSE_ANCHORS)
        return own * step->argument < 0     ? ROW_REGULARIZED
               : largest > 1 / NARROW_RANGE ? ROW_NOISY
                                            : 0;
    if (kind == BID_FOR_ANCHORS)
        return (s.least < NARROW_RANGE * s.first ? ROW_WIDE_RANGE : 0) |
               (own == 0 && s.first == 0 && s.sum > 0 ? ROW_UNREACHED : 0);
    if (kind != SURVEY_ROWS && kind != BALANCE_MAXIMA) return 0;
    const bool is_balanced = own != 0 && (s.first == 0 || (largest >= 0.5 && largest <= 2));
    return (is_balanced ? 0 : ROW_UNBALANCED) |
           (s.first > 0 && s.diagonal * own * own < WEAK_DIAGONAL ? ROW_WEAK_DIAGONAL : 0);
}

/* compare_sums returns the flags that come of holding row i against its stored sums. */
HOST_AND_DEVICE int32_t compare_sums(const csr_matrix *a, scaling_kind kind, int32_t i, double own,
                                     row_survey s) {
    if (kind == SURVEY_ROWS) {
        const double margin = (s.diagonal - (a->row_sum[i] - s.diagonal)) * own * own;
        return a->row_sum[i] < DBL_MAX && margin > DOMINANCE_MARGIN ? 0 : ROW_NOT_DOMINANT;
    }
    if (kind != BALANCE_MAXIMA) return 0;
    return fabs(s.sum - a->scaled_sum[i]) <= SAME_SUM * a->scaled_sum[i] ? 0 : ROW_CHANGED;
}

/* finish_scaling writes the next unit of row i, and returns what the row has shown. */
HOST_AND_DEVICE row_findings finish_scaling(const csr_matrix *a, scaling_kind kind,
                                            const scaling_step *step, int32_t i, row_survey s) {
    if (step->across && (kind == SURVEY_ROWS || kind == BALANCE_MAXIMA))
        s.first = wide_larger(s.first, s.sum / LARGEST_SUM);
    const double own = step->from[i], next = next_unit(kind, step, own, s);
    const double size = wide_larger(wide_smaller(fabs(next), 0x1p900), 0x1p-900);
    const bool counts = !is_left_out(step, i);
    step->to[i] = counts && next != 0 ? copysign(size, next) : 0;
    if (kind == SURVEY_ROWS) a->scaled_sum[i] = counts ? finite_sum(s.sum) : 0;
    if (!counts) return (row_findings){0, 0};
    const int32_t flags = flags_of_row(kind, step, own, s) | compare_sums(a, kind, i, own, s);
    return (row_findings){flags, (own > 0) - (own < 0)};
}

#endif
