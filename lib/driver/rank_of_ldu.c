/* The numerical rank of a general matrix, which has no inertia to count by.
 *
 * 1. A probing solve clears most matrices.
 * 2. One pair of singular vectors clears those that only their units made look singular.
 * 3. The rest are factored again as one block, since two singular blocks may share one null vector.
 * 4. A narrow block of inverse iteration finds a few null vectors, left and right.
 * 5. Where there are more than it can hold, larger pivots are dropped as null, until the rest fit.
 * 6. A singular matrix is judged again in units that owe nothing to its matching. That may have
 * been forced along chains of small entries, whose prices stretch the units by many decades. Rook
 * pivoting shows nearly all of a large null space in its pivots. */
#include "lib/driver/system.h"
#include "lib/queries/queries.h"
#include "lib/queries/spectrum.h"

/* The first block holds the six motions of a rigid body, and two to spare. */
enum { FIRST_WIDTH = 8, MAX_WIDTH = HOST_MAX_COLUMNS, MAX_RAISES = 3 };

static mf_status search(linear_system *s, double tolerance, pivot_rule rule, double cutoff,
                        bool *is_settled) {
    const typed_queries *typed = queries_of(&s->run);
    mf_status status = typed->prepare_pivots(&s->solving, tolerance, rule.null_column);
    if (status == MF_OK)
        status = typed->find_null_pairs(&s->solving, cutoff, FIRST_WIDTH, is_settled);
    if (status == MF_OK && !*is_settled)
        status = typed->find_null_pairs(&s->solving, cutoff, MAX_WIDTH, is_settled);
    return status;
}

mf_status judge_rank_of_ldu(linear_system *s, const attempt *a) {
    suspicion found = MAY_BE_SINGULAR;
    mf_status status =
        s->stored.summary.zero > 0 ? MF_OK : probe_rank(&s->solving, a->null_tolerance, &found);
    if (status != MF_OK || found == CLEARLY_REGULAR) return status;
    if (s->matrix.scaling.is_followed || a->may_lower_threshold)
        return report_cause(&s->run, DOUBTFUL_UNITS, "the matrix looks singular");
    if (s->tree.levels) return report_cause(&s->run, SINGULAR_BLOCK, "a block looks singular");

    double norm = 1;
    status = estimate_norm(&s->solving, &norm);
    const double cutoff = a->null_tolerance * norm;
    factor_request request = {.rule = a->request.rule, .spare_flops = INFINITY};
    for (int raises = 0; status == MF_OK; raises++) {
        bool is_settled = false;
        status = search(s, a->null_tolerance, request.rule, cutoff, &is_settled);
        if (status != MF_OK || is_settled || raises == MAX_RAISES) break;
        request.rule.null_column *= by_precision(&s->run, 200, 30);
        status = factorize(&s->factoring, request, s->forecast.flops);
    }
    const int64_t nullity = s->stored.summary.zero;
    if (status != MF_OK || nullity == 0) return status;
    if (a->units < THOROUGH_UNITS || (a->units == THOROUGH_UNITS && nullity > a->matched_nullity))
        return report_cause(&s->run, STRETCHED_UNITS, "the matrix is singular");
    return queries_of(&s->run)->find_involved_unknowns(&s->solving, cutoff);
}
