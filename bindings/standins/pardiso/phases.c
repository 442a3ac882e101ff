/* The handle, and the steps of a phase up to the factorization. */
#include "pardiso.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The steps are the digits of a phase, which runs from its first to its last. */
enum { ANALYSIS = 1, FACTORIZATION = 2, SOLVE = 3 };

/* The second place of pt has this array's address, to tell our handle from what else may be there.
 */
static char handle_tag[1];

pardiso_handle *handle_of(void *const *pt) { return pt[1] == handle_tag ? pt[0] : NULL; }

static bool is_unsymmetric(int64_t mtype) {
    return mtype == 1 || mtype == 3 || mtype == 11 || mtype == 13;
}

static bool is_known(int64_t mtype) {
    return is_unsymmetric(mtype) || is_definite(mtype) || mtype == -2 || mtype == -4 || mtype == 6;
}

static unsigned flags_of(const pardiso_call *call) {
    const int64_t mtype = call->mtype;
    return (is_unsymmetric(mtype) ? MF_UNSYMMETRIC : 0) |
           (mtype == 3 || mtype == 6 || mtype == 13 ? MF_COMPLEX : 0) |
           (mtype == 4 || mtype == -4 ? MF_HERMITIAN : 0) |
           (call->iparm[SINGLE_PRECISION] == 1 ? MF_SINGLE : 0) |
           (call->iparm[ZERO_BASED] ? 0 : MF_ONE_BASED) | (call->is_wide ? MF_INDEX64 : 0);
}

void default_settings(int64_t mtype, int64_t iparm[IPARM_SIZE]) {
    memset(iparm, 0, IPARM_SIZE * sizeof *iparm);
    iparm[HAS_SETTINGS] = 1;
    iparm[ORDERING] = iparm[MOST_REFINEMENT_STEPS] = 2;
    iparm[PERTURBATION] = is_unsymmetric(mtype) ? 13 : is_definite(mtype) ? 0 : 8;
    iparm[SCALING] = iparm[MATCHING] = mtype >= 11;
    iparm[FACTOR_ENTRIES] = iparm[MEGAFLOPS] = -1;
    iparm[PIVOTING] = !is_unsymmetric(mtype) && !is_definite(mtype);
}

static void forget_factors(pardiso_matrix *matrix) {
    free_factors(&matrix->complement);
    free(matrix->halves);
    free(matrix->diagonal);
    matrix->halves = matrix->diagonal = NULL;
}

static void forget_lists(pardiso_handle *handle) {
    free(handle->order);
    free(handle->schur);
    handle->order = handle->schur = NULL;
    handle->n = handle->schur_count = 0;
}

static void release(void **pt) {
    pardiso_handle *handle = handle_of(pt);
    if (!handle) return;
    for (int64_t k = 0; k < handle->count; k++) {
        forget_factors(&handle->matrices[k]);
        release_system(&handle->matrices[k].complement);
        release_system(&handle->matrices[k].system);
    }
    forget_lists(handle);
    free(handle);
    pt[0] = pt[1] = NULL;
}

static mf_status check_settings(const pardiso_call *call) {
    const int64_t *iparm = call->iparm;
    if (!is_known(call->mtype)) return REFUSE("there is no mtype %" PRId64, call->mtype);
    if (call->n < 1 || call->n > INT32_MAX) return REFUSE("n is %" PRId64, call->n);
    if (call->mnum < 1 || call->mnum > call->maxfct)
        return REFUSE("mnum is %" PRId64 ", and maxfct %" PRId64, call->mnum, call->maxfct);
    if (iparm[BLOCK_SIZE] > 1) return REFUSE("iparm[36] > 1, the block format, is not supported");
    if (iparm[SCHUR] < 0 || iparm[SCHUR] > SCHUR_AND_SOLVES)
        return REFUSE("iparm[35] = %" PRId64 " is not supported: the Schur complement is dense, "
                      "under 1 or 2",
                      iparm[SCHUR]);
    if (iparm[INVERSE_DIAGONAL])
        return REFUSE("iparm[42], the diagonal of the inverse, is not supported");
    const int uses = !!iparm[PERMUTATION] + !!iparm[PARTIAL_SOLVE] + !!iparm[SCHUR];
    if (uses > 1) return REFUSE("only one of iparm[4], iparm[30] and iparm[35] may use perm");
    if (uses && !call->perm && call->phase / 10 == ANALYSIS) return REFUSE("perm is NULL");
    return MF_OK;
}

static mf_status open_handle(const pardiso_call *call) {
    const pardiso_handle *old = handle_of(call->pt);
    if (old && old->count >= call->maxfct) return MF_OK;
    if (!old && call->pt[0]) return REFUSE("pt must be all zeros at the first call");
    release(call->pt);
    const size_t count = (size_t)call->maxfct;
    pardiso_handle *handle =
        count <= INT32_MAX ? calloc(1, sizeof *handle + count * sizeof *handle->matrices) : NULL;
    if (!handle) return lack_memory();
    handle->count = call->maxfct;
    call->pt[0] = handle;
    call->pt[1] = handle_tag;
    return MF_OK;
}

/* perm is an ordering, or has a 1 for each unknown of the Schur complement. */
static mf_status read_perm(pardiso_handle *handle, const pardiso_call *call) {
    const bool is_order = call->iparm[PERMUTATION] == TAKES_PERMUTATION;
    handle->has_order = is_order;
    if (!is_order && !call->iparm[SCHUR]) return MF_OK;
    int64_t *list = malloc(sizeof *list * (size_t)call->n);
    if (!list) return lack_memory();
    *(is_order ? &handle->order : &handle->schur) = list;
    for (int64_t k = 0; k < call->n; k++) {
        const int64_t entry = integer_at(call->perm, k, call->is_wide);
        if (is_order)
            list[k] = entry;
        else if (entry == 1)
            list[handle->schur_count++] = k + !call->iparm[ZERO_BASED];
    }
    return MF_OK;
}

static mf_status take_ordering(pardiso_handle *handle, const linear_system *system,
                               const pardiso_call *call) {
    handle->order = malloc(sizeof *handle->order * (size_t)call->n);
    if (!handle->order) return lack_memory();
    const mf_status status = checked(system, mf.get_ordering(system->solver, handle->order));
    if (status != MF_OK || call->iparm[PERMUTATION] != GIVES_PERMUTATION) return status;
    for (int64_t k = 0; k < call->n; k++)
        set_integer(call->perm, k, call->is_wide, handle->order[k]);
    return MF_OK;
}

static mf_status take_pattern(const pardiso_handle *handle, pardiso_matrix *matrix,
                              const pardiso_call *call, const void *values) {
    if (!call->ia || !call->ja) return REFUSE("ia or ja is NULL");
    const pattern given = {.form = BY_ROWS,
                           .flags = flags_of(call),
                           .is_definite = is_definite(call->mtype),
                           .n = call->n,
                           .count = call->n,
                           .first = call->ia,
                           .second = call->ja,
                           .order = handle->has_order ? handle->order : NULL,
                           .schur_count = handle->schur_count,
                           .schur = handle->schur};
    forget_factors(matrix);
    return analyze_system(&matrix->system, &given, values, &handle->analyzed->system);
}

static mf_status analyze(pardiso_handle *handle, pardiso_matrix *matrix, pardiso_call *call) {
    int64_t *iparm = call->iparm;
    const linear_system *system = &matrix->system;
    /* In phase 11, MKL reads the values only to scale or to match. */
    const bool has_values = call->phase != 11 || iparm[SCALING] || iparm[MATCHING];
    forget_lists(handle);
    handle->is_wide = call->is_wide;
    if (!handle->analyzed) handle->analyzed = matrix;
    mf_status status = read_perm(handle, call);
    if (status == MF_OK) status = take_pattern(handle, matrix, call, has_values ? call->a : NULL);
    if (status == MF_OK && !handle->has_order) status = take_ordering(handle, system, call);
    if (status != MF_OK) return status;
    handle->analyzed = matrix;
    handle->mtype = call->mtype;
    handle->n = call->n;
    handle->schur_mode = iparm[SCHUR];
    /* MKL's peak is the larger of iparm[14] and iparm[15] + iparm[16]. We know just that peak. */
    iparm[PEAK_ANALYSIS_KILOBYTES] = iparm[ANALYSIS_KILOBYTES] =
        (int64_t)system->key_bytes / 1024 + 1;
    iparm[FACTOR_KILOBYTES] = (int64_t)statistic(system, "predicted_bytes") / 1024 + 1;
    iparm[FACTOR_ENTRIES] = (int64_t)statistic(system, "predicted_factor_entries");
    iparm[MEGAFLOPS] = (int64_t)(statistic(system, "predicted_flops") / 1e6);
    return MF_OK;
}

static mf_status factor(const pardiso_handle *handle, pardiso_matrix *matrix, pardiso_call *call) {
    int64_t *iparm = call->iparm;
    linear_system *system = &matrix->system;
    mf_status status = take_pattern(handle, matrix, call, call->a);
    if (status == MF_OK) status = factor_as_regular(system, call->a, NULL);
    iparm[FAILED_EQUATION] =
        status == MF_NOT_DEFINITE
            ? (int64_t)statistic(system, "failed_unknown") + !!iparm[ZERO_BASED]
            : 0;
    if (status < MF_OK) return status;
    const bool has_inertia = call->mtype < 0;
    iparm[PERTURBED_PIVOTS] = system->inertia.zero;
    iparm[POSITIVE] = has_inertia ? system->inertia.positive : 0;
    iparm[NEGATIVE] = has_inertia ? system->inertia.negative : 0;
    iparm[FACTOR_ENTRIES] = (int64_t)statistic(system, "factor_entries");
    iparm[MEGAFLOPS] = (int64_t)(statistic(system, "flops") / 1e6);
    if (call->msglvl > 0)
        printf("mfsolve for PARDISO: n %" PRId64 ", %" PRId64 " entries in the factors, %.3g s\n",
               call->n, iparm[FACTOR_ENTRIES], statistic(system, "factor_seconds"));
    status = handle->schur_count ? give_schur(handle, matrix, call) : MF_OK;
    if (status >= MF_OK && iparm[KEEPS_DIAGONAL]) status = keep_diagonal(matrix, call);
    if (status < MF_OK) free_factors(system);
    return status;
}

static pardiso_error error_of(mf_status status, int step) {
    if (status >= MF_OK) return NO_ERROR;
    if (status == MF_NO_MEMORY) return OUT_OF_MEMORY;
    if (status == MF_IO_FAILED) return FILE_ERROR;
    if (status == MF_NOT_DEFINITE || (status == MF_BAD_INPUT && step > ANALYSIS)) return ZERO_PIVOT;
    return status == MF_BAD_INPUT || status == MF_BAD_CALL ? INCONSISTENT_INPUT : INTERNAL_ERROR;
}

static mf_status run_step(pardiso_call *call, int step) {
    const mf_status status = step == ANALYSIS ? open_handle(call) : MF_OK;
    if (status != MF_OK) return status;
    pardiso_handle *handle = handle_of(call->pt);
    if (step != ANALYSIS && (!handle || call->mnum > handle->count || call->n != handle->n ||
                             call->mtype != handle->mtype))
        return REFUSE("phase %" PRId64 " needs an analysis with the same mtype, n and maxfct",
                      call->phase);
    pardiso_matrix *matrix = &handle->matrices[call->mnum - 1];
    if (step == ANALYSIS) return analyze(handle, matrix, call);
    return step == FACTORIZATION ? factor(handle, matrix, call) : solve(handle, matrix, call);
}

static void release_factors(const pardiso_call *call) {
    pardiso_handle *handle = handle_of(call->pt);
    if (!handle || call->mnum < 1 || call->mnum > handle->count) return;
    forget_factors(&handle->matrices[call->mnum - 1]);
    free_factors(&handle->matrices[call->mnum - 1].system);
}

static void poison_solution(const pardiso_call *call) {
    if (call->n < 1 || call->n > INT32_MAX || call->nrhs < 1 || !is_known(call->mtype)) return;
    poison(call->iparm[SOLUTION_IN_B] == 1 ? call->b : call->x,
           scalar_bytes(flags_of(call)) * (size_t)call->n * (size_t)call->nrhs);
}

pardiso_error run_phase(pardiso_call *call) {
    if (call->phase < RELEASE_FACTORS) release(call->pt);
    if (call->phase == RELEASE_FACTORS) release_factors(call);
    if (call->phase <= RELEASE_FACTORS) return NO_ERROR;

    note_arrival();
    if (!call->iparm[HAS_SETTINGS]) default_settings(call->mtype, call->iparm);
    const int64_t steps = call->phase >= FORWARD && call->phase <= BACKWARD ? 33 : call->phase;
    const int64_t first = steps / 10, last = steps % 10;
    if (first < ANALYSIS || first > last || last > SOLVE)
        return error_of(REFUSE("there is no phase %" PRId64, call->phase), ANALYSIS);

    pardiso_error error = error_of(check_settings(call), ANALYSIS);
    for (int step = (int)first; step <= last && !error; step++)
        error = error_of(run_step(call, step), step);
    if (error && last == SOLVE) poison_solution(call);
    return error;
}
