#include "lib/api/statistics.h"

#include <string.h>

static const mf_description descriptions[STAT_COUNT] = {
    [STAT_N] = {"n", "", "the number of unknowns"},
    [STAT_ENTRIES] = {"entries", "", "the entries that were given, duplicates included"},
    [STAT_FRONTS] = {"fronts", "", "the fronts in the tree"},
    [STAT_PREDICTED_FACTOR_ENTRIES] = {"predicted_factor_entries", "",
                                       "factor_entries if no pivot is delayed"},
    [STAT_PREDICTED_FLOPS] = {"predicted_flops", "", "flops if no pivot is delayed"},
    [STAT_PREDICTED_BYTES] = {"predicted_bytes", "", "an estimate of host_bytes"},
    [STAT_PROCESSES] = {"processes", "", "of a solver across processes"},
    [STAT_ANALYZE_SECONDS] = {"analyze_seconds", "", "the time of the analysis"},

    [STAT_FACTOR_ENTRIES] = {"factor_entries", "",
                             "of L, and of U with the diagonal once; stored zeros included"},
    [STAT_FLOPS] = {"flops", "", "of the factorization; a multiply and an add count as two"},
    [STAT_GPU_FRONTS] = {"gpu_fronts", "", "the fronts that the GPU factored"},
    [STAT_GPU_FLOPS] = {"gpu_flops", "", "the flops of those fronts"},
    [STAT_POSITIVE] = {"positive", "", "the positive eigenvalues"},
    [STAT_NEGATIVE] = {"negative", "", "the negative eigenvalues"},
    [STAT_ZERO] = {"zero", "",
                   "the nullity: the eigenvalues or singular values that count as zero"},
    [STAT_NULL_UNKNOWNS] = {"null_unknowns", "", "the unknowns that the null space involves"},
    [STAT_DELAYED_PIVOTS] = {"delayed_pivots", "", "the pivots that left their own front"},
    [STAT_LOG_ABS_DETERMINANT] = {"log_abs_determinant", "",
                                  "ln |det A|; rough from factors in floats"},
    [STAT_DETERMINANT_SIGN] = {"determinant_sign", "", "1, -1, or 0 for a singular matrix"},
    [STAT_DETERMINANT_ANGLE] = {"determinant_angle", "", "the argument of det A, from -pi to pi"},
    [STAT_FACTOR_BITS] = {"factor_bits", "", "the bits of a real number in the factors"},
    [STAT_FAILED_UNKNOWN] = {"failed_unknown", "",
                             "the unknown whose pivot was not positive, under definite=yes"},
    [STAT_CONDITION_ESTIMATE] = {"condition_estimate", "",
                                 "of the equilibrated matrix, outside its null space"},
    [STAT_HOST_BYTES] = {"host_bytes", "", "the most host memory that the solver has held"},
    [STAT_GPU_BYTES] = {"gpu_bytes", "", "the most GPU memory that the solver has held"},
    [STAT_DISK_BYTES] = {"disk_bytes", "", "the most that the solver has held in scratch files"},
    [STAT_LARGEST_SHARE] = {"largest_share", "", "of factor_entries that any one process holds"},
    [STAT_FACTOR_BYTES_SENT] = {"factor_bytes_sent", "",
                                "between processes, in the last mf_factor"},
    [STAT_FACTOR_MESSAGES] = {"factor_messages", "", "that carried those bytes"},
    [STAT_FACTOR_SECONDS] = {"factor_seconds", "", "the time of the last factorization"},

    [STAT_BACKWARD_ERROR] = {"backward_error", "",
                             "the largest over rows and right-hand sides, unless refine=0"},
    [STAT_ITERATIONS] = {"iterations", "", "of refinement or of the iterative method, at most"},
    [STAT_PRODUCT_SECONDS] = {"product_seconds", "", "of an iterative method, in products with A"},
    [STAT_SUBSTITUTION_SECONDS] = {"substitution_seconds", "",
                                   "of an iterative method, in the factors"},
    [STAT_VECTOR_SECONDS] = {"vector_seconds", "",
                             "of an iterative method, in work on vectors, Jacobi included"},
    [STAT_SOLVE_BYTES_SENT] = {"solve_bytes_sent", "", "between processes, in the last mf_solve"},
    [STAT_SOLVE_MESSAGES] = {"solve_messages", "", "that carried those bytes"},
    [STAT_SOLVE_SECONDS] = {"solve_seconds", "", "the time of the last solve"},

    [STAT_BYTES_TO_GPU] = {"bytes_to_gpu", "", "copied to the GPU in the solver's life"},
    [STAT_BYTES_FROM_GPU] = {"bytes_from_gpu", "", "copied from the GPU in the solver's life"},
    [STAT_GPU_COPIES] = {"gpu_copies", "", "the number of those copies"},
};

const mf_description *mf_describe_statistic(int index) {
    return index >= 0 && index < STAT_COUNT ? &descriptions[index] : NULL;
}

void set_statistic(statistics *stats, statistic which, double value) {
    stats->value[which] = value;
    stats->known[which] = true;
}

void forget_statistics(statistics *stats, statistic first) {
    for (int k = first; k < FIRST_OF_ANY_PHASE; k++) stats->known[k] = false;
}

static void publish_analysis(statistics *stats, const linear_system *s) {
    set_statistic(stats, STAT_N, s->tree.n);
    set_statistic(stats, STAT_ENTRIES, (double)s->matrix.given_entries);
    if (!is_built(&s->tree)) return;
    set_statistic(stats, STAT_FRONTS, s->tree.fronts);
    set_statistic(stats, STAT_PREDICTED_FACTOR_ENTRIES, s->forecast.entries);
    set_statistic(stats, STAT_PREDICTED_FLOPS, s->forecast.flops);
    set_statistic(stats, STAT_PREDICTED_BYTES, s->forecast.bytes);
}

void publish_summary(statistics *stats, const linear_system *s, const factor_summary *summary,
                     int64_t unknowns) {
    const bool is_negative = summary->negative % 2;
    set_statistic(stats, STAT_FACTOR_ENTRIES, summary->entries);
    set_statistic(stats, STAT_FLOPS, summary->flops);
    set_statistic(stats, STAT_ZERO, (double)summary->zero);
    set_statistic(stats, STAT_DELAYED_PIVOTS, (double)summary->delayed);
    set_statistic(stats, STAT_LOG_ABS_DETERMINANT,
                  summary->zero ? -INFINITY : summary->log_abs_determinant);
    set_statistic(stats, STAT_DETERMINANT_ANGLE,
                  summary->zero ? 0
                                : remainder(summary->phase + (is_negative ? M_PI : 0), 2 * M_PI));
    set_statistic(stats, STAT_FACTOR_BITS, s->run.front_kernels->real_bits);
    if (s->run.kernels->type & COMPLEX_SYMMETRIC) return;
    set_statistic(stats, STAT_DETERMINANT_SIGN, summary->zero ? 0 : is_negative ? -1 : 1);
    set_statistic(stats, STAT_POSITIVE, (double)(unknowns - summary->negative - summary->zero));
    set_statistic(stats, STAT_NEGATIVE, (double)summary->negative);
    stats->known[STAT_POSITIVE] = stats->known[STAT_NEGATIVE] = s->stored.has_inertia;
}

static void publish_factors(statistics *stats, const linear_system *s) {
    const factors *stored = &s->stored;
    publish_summary(stats, s, &stored->summary, interior_unknowns(&s->tree));
    set_statistic(stats, STAT_GPU_FRONTS, stored->gpu_fronts);
    set_statistic(stats, STAT_GPU_FLOPS, stored->gpu_flops);
    set_statistic(stats, STAT_NULL_UNKNOWNS, stored->null.involved_count);
    set_statistic(stats, STAT_CONDITION_ESTIMATE, stored->condition);
    stats->known[STAT_CONDITION_ESTIMATE] = stored->condition > 0;
}

void publish_statistics(statistics *stats, const linear_system *s, mf_status status) {
    if (is_analyzed(s)) publish_analysis(stats, s);
    if (has_factors(s)) publish_factors(stats, s);
    if (!has_values(s) && stats->known[STAT_FACTOR_SECONDS])
        forget_statistics(stats, FIRST_OF_FACTORIZATION);
    if (!has_values(s) && status == MF_NOT_DEFINITE && is_built(&s->tree) && !s->matrix.is_forest)
        set_statistic(stats, STAT_FAILED_UNKNOWN,
                      s->tree.original[s->stored.summary.weakest_unknown] + s->matrix.base);
    if (s->run.remote) return; /* a collective call ends with the totals of all processes */
    set_statistic(stats, STAT_BYTES_TO_GPU, (double)s->link.bytes_up);
    set_statistic(stats, STAT_BYTES_FROM_GPU, (double)s->link.bytes_down);
    set_statistic(stats, STAT_GPU_COPIES, (double)s->link.copies);
    if (!has_values(s)) return;
    set_statistic(stats, STAT_HOST_BYTES, (double)s->run.host_memory.peak);
    set_statistic(stats, STAT_DISK_BYTES, (double)s->run.disk_bytes);
    set_statistic(stats, STAT_GPU_BYTES, (double)s->link.memory.peak);
}

static const char *producer_of(int which) {
    if (which == STAT_FAILED_UNKNOWN) return "a factorization that returns MF_NOT_DEFINITE";
    if (which == STAT_POSITIVE || which == STAT_NEGATIVE)
        return "a factorization of a real symmetric or Hermitian matrix";
    if (which == STAT_DETERMINANT_SIGN) return "a factorization of a real or Hermitian matrix";
    if (which == STAT_CONDITION_ESTIMATE) return "mf_estimate_condition";
    if (which == STAT_BACKWARD_ERROR) return "a solve with refine above 0";
    if (which >= STAT_PRODUCT_SECONDS && which <= STAT_VECTOR_SECONDS)
        return "an iterative solve on the host, or on the GPU with gpu_sync=yes";
    if (which == STAT_PROCESSES) return "an analysis across processes";
    if (which >= STAT_LARGEST_SHARE && which <= STAT_FACTOR_MESSAGES)
        return "a factorization across processes";
    if (which == STAT_SOLVE_BYTES_SENT || which == STAT_SOLVE_MESSAGES)
        return "a solve across processes";
    if (which >= FIRST_OF_SOLVE) return "a solve";
    return which >= FIRST_OF_FACTORIZATION ? "a factorization" : "an analysis";
}

mf_status get_statistic(runtime *run, const statistics *stats, const char *name, double *value) {
    int k = 0;
    while (name && k < STAT_COUNT && strcmp(name, descriptions[k].name) != 0) k++;
    if (name && value && k < STAT_COUNT && stats->known[k]) {
        *value = stats->value[k];
        return MF_OK;
    }
    clear_reports(run);
    if (!name || !value)
        return report(run, MF_BAD_CALL, "mf_get: the statistic or its place is NULL");
    if (k == STAT_COUNT) return report_unknown(run, "statistic", name, mf_describe_statistic);
    return report(run, MF_BAD_CALL, "statistic %s exists only after %s", name, producer_of(k));
}
