/* The numerical rank. A small pivot does not prove a matrix singular, nor a large one the opposite:
 * the null pivots of an unsupported body can be 1e-9, and a sound beam's last one 1e-10. So:
 *
 * 1. A probing solve clears most matrices.
 * 2. A narrow block of inverse iteration finds a few null vectors, such as a rigid body's motions.
 * 3. Where there are more eigenvalues near zero than that can hold, Sylvester's law counts them:
 * the nullity is the negative count of U A U − τ I, less that of U A U + τ I.
 *
 * That takes at most three more factorizations, or four for a complex symmetric matrix. Poor units
 * can make a matrix look more singular than it is, so doubtful ones first send the attempt back. */
#include "lib/driver/system.h"
#include "lib/queries/queries.h"
#include "lib/queries/spectrum.h"

/* The first block holds the six motions of a rigid body, and two to spare. */
enum { FIRST_WIDTH = 8, SPARE_COLUMNS = 2, MAX_WIDTH = HOST_MAX_COLUMNS };

/* A shift of fewer roundings of the norm would drown in those of the factorization. */
#define LEAST_SHIFT_ROUNDINGS 8.0
/* So would any shift under the growth that a lower pivot threshold allows. */
#define COUNTING_THRESHOLD 0.4
/* A determinant needs a larger shift than a sign does. */
#define SHIFT_FOR_DETERMINANTS 30.0

typedef struct {
    int64_t negative, zero;
} inertia;

static mf_status factor_shifted(linear_system *s, const attempt *a, double shift) {
    factor_request request = {a->request.rule, shift, INFINITY};
    request.rule.threshold = fmax(request.rule.threshold, COUNTING_THRESHOLD);
    return factorize(&s->factoring, request, s->forecast.flops);
}

/* A matrix with no negative pivot has no eigenvalue below −τ, which saves a factorization. */
static mf_status count_by_signs(linear_system *s, const attempt *a, double shift,
                                bool may_be_negative, inertia *counted) {
    const factor_summary *found = &s->stored.summary;
    mf_status status = factor_shifted(s, a, -shift);
    const int64_t up_to_zero = found->negative + found->zero;
    may_be_negative &= up_to_zero > 0;
    if (status == MF_OK && may_be_negative) status = factor_shifted(s, a, shift);
    counted->negative = may_be_negative ? found->negative : 0;
    counted->zero = max64(0, up_to_zero - counted->negative);
    return status;
}

/* A complex symmetric matrix has no inertia. But each zero eigenvalue makes the determinant
 * proportional to the shift. The others add a small term to its logarithm, which is linear in the
 * shift: the mean of 4 and −4, weighted 5 to 3, has as much of that as the shift 1. */
static mf_status count_by_determinants(linear_system *s, const attempt *a, double shift,
                                       inertia *counted) {
    static const double multiple[] = {1, 4, -4};
    double logarithm[3];
    for (int k = 0; k < 3; k++) {
        if (factor_shifted(s, a, multiple[k] * shift) != MF_OK) return status_of(&s->run);
        logarithm[k] = s->stored.summary.log_abs_determinant;
    }
    const double zeros = ((5 * logarithm[1] + 3 * logarithm[2]) / 8 - logarithm[0]) / log(4);
    counted->zero = (int64_t)fmax(0, fmin(round(zeros), interior_unknowns(&s->tree)));
    return MF_OK;
}

static bool has_hidden_part(const null_space *null) {
    for (int32_t k = 0; k < null->part_count; k++)
        if (null->parts[k].basis.columns == 0) return true;
    return false;
}

/* What the count has found beyond the vectors at hand lies in the hidden parts. */
static void adopt_count(factors *stored, inertia counted) {
    null_space *null = &stored->null;
    null->hidden_count =
        has_hidden_part(null) ? (int32_t)max64(0, counted.zero - stored->summary.zero) : 0;
    stored->summary.zero += null->hidden_count;
    stored->summary.negative = counted.negative;
    int32_t kept = 0;
    for (int32_t k = 0; k < null->part_count; k++)
        if (null->hidden_count > 0 || null->parts[k].basis.columns > 0)
            null->parts[kept++] = null->parts[k];
    null->part_count = kept;
}

/* count_null_space ends with the plain factors again, unless their solves explode: then the shifted
 * ones stay. `is_semidefinite` is what the plain ones have said. */
static mf_status count_null_space(linear_system *s, const attempt *a, double norm, bool explodes,
                                  bool is_semidefinite) {
    const typed_queries *typed = queries_of(&s->run);
    const double rounding = by_precision(&s->run, DBL_EPSILON, FLT_EPSILON / 4);
    const double cutoff = a->null_tolerance * norm,
                 shift = fmax(cutoff, LEAST_SHIFT_ROUNDINGS * rounding * norm / 2);
    inertia counted = {0};
    mf_status status = s->run.kernels->type & COMPLEX_SYMMETRIC
                           ? count_by_determinants(s, a, SHIFT_FOR_DETERMINANTS * shift, &counted)
                           : count_by_signs(s, a, shift, !is_semidefinite, &counted);
    if (status == MF_OK) status = factor_shifted(s, a, explodes ? shift : 0);
    if (status == MF_OK)
        status = typed->prepare_pivots(&s->solving, a->null_tolerance, a->request.rule.null_column);
    const int64_t wanted = counted.zero - s->stored.summary.zero + SPARE_COLUMNS;
    if (status == MF_OK && wanted > SPARE_COLUMNS)
        status = typed->find_null_vectors(&s->solving, cutoff,
                                          wanted > MAX_WIDTH ? FIRST_WIDTH
                                                             : max32(FIRST_WIDTH, (int32_t)wanted));
    if (status == MF_OK) adopt_count(&s->stored, counted);
    return status;
}

static mf_status find_null_space(linear_system *s, const attempt *a) {
    const typed_queries *typed = queries_of(&s->run);
    const factor_summary *summary = &s->stored.summary;
    const bool is_semidefinite = summary->negative == 0;
    scaling_summary *scaling = &s->matrix.scaling;
    const bool doubts_units =
        scaling->is_followed || (scaling->is_doubtful && a->units != QUICK_UNITS_AFTER_ALL);
    if (doubts_units && summary->zero > 0)
        return report_cause(&s->run, DOUBTFUL_UNITS, "a pivot is zero");

    suspicion found = CLEARLY_REGULAR;
    double norm = 1;
    mf_status status =
        typed->prepare_pivots(&s->solving, a->null_tolerance, a->request.rule.null_column);
    if (status == MF_OK) status = probe_rank(&s->solving, a->null_tolerance, &found);
    scaling->has_served =
        status == MF_OK && found == CLEARLY_REGULAR && summary->zero == 0 && a->null_tolerance > 0;
    if (status == MF_OK && scaling->is_followed && !scaling->has_served)
        return report_cause(&s->run, DOUBTFUL_UNITS, "the matrix is not clearly regular");
    if (status == MF_OK && found != CLEARLY_REGULAR && a->request.rule.any_sign)
        return report(&s->run, MF_NOT_DEFINITE, "pivots in order cannot judge the rank");
    if (status == MF_OK && found != CLEARLY_REGULAR) status = estimate_norm(&s->solving, &norm);
    const double cutoff = a->null_tolerance * norm;
    if (status == MF_OK && found == MAY_BE_SINGULAR)
        status = typed->find_null_vectors(&s->solving, cutoff, FIRST_WIDTH);
    if (status != MF_OK) return status;
    if (doubts_units && (found == SOLVES_EXPLODE || is_singular(&s->stored)))
        return report_cause(&s->run, DOUBTFUL_UNITS, "the matrix looks singular");

    if (found == SOLVES_EXPLODE || has_hidden_part(&s->stored.null))
        status = count_null_space(s, a, norm, found == SOLVES_EXPLODE, is_semidefinite);
    return status == MF_OK && summary->zero > 0 ? typed->find_involved_unknowns(&s->solving, cutoff)
                                                : status;
}

mf_status judge_rank(linear_system *s, const attempt *a) {
    const factor_summary *summary = &s->stored.summary;
    const int64_t timed = begin_span(&s->run.times, "judge the rank");
    const mf_status status = s->tree.kind == LDU ? judge_rank_of_ldu(s, a) : find_null_space(s, a);
    end_span(&s->run.times, timed);
    if (status != MF_OK || !a->request.rule.definite || a->request.rule.any_sign ||
        summary->zero + summary->negative == 0)
        return status;
    need_whole_pattern(&s->run);
    return report(
        &s->run, MF_NOT_DEFINITE,
        "the matrix is not positive definite: the pivot of unknown %d is zero but for rounding",
        s->tree.original[summary->weakest_unknown] + s->matrix.base);
}
