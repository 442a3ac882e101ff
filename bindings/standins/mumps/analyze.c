/* JOB = 1. */
#include "mumps.h"

#include <stdlib.h>

/* INFOG(7) names the ordering: the caller's, or METIS for a nested dissection. */
enum { GIVEN_ORDERING = 1, DISSECTION = 5 };

/* Each of several processes would take its own share of the entries for the whole matrix. */
static bool is_one_of_several(void) {
    const char *const sizes[] = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"};
    for (int k = 0; k < LENGTH(sizes); k++) {
        const char *size = getenv(sizes[k]);
        if (size && strtol(size, NULL, 10) > 1) return true;
    }
    return false;
}

static bool is_in_range(const mumps_structure *id, MUMPS_INT row, MUMPS_INT column) {
    return row >= 1 && row <= id->n && column >= 1 && column <= id->n;
}

/* MUMPS skips the entries that are out of range, and takes a symmetric matrix's from both sides. */
static bool take_entries(mumps_structure *id, mumps_instance *self, pattern given,
                         const void *values) {
    const MUMPS_INT *irn = given.first, *jcn = given.second;
    const int64_t count = given.count;
    given.count = 0;
    for (int64_t k = 0; k < count; k++) given.count += is_in_range(id, irn[k], jcn[k]);
    self->kept_count = given.count;
    if (given.count < count) {
        INFO(1) = ENTRIES_IGNORED;
        INFO(2) = large_count((double)(count - given.count));
        self->kept = malloc(sizeof *self->kept * (size_t)count);
        if (!self->kept) return out_of_memory(id);
    }
    MUMPS_INT *row = malloc(sizeof *row * 2 * (size_t)count);
    if (!row) return out_of_memory(id);
    MUMPS_INT *column = row + count;
    for (int64_t k = 0, next = 0; k < count; k++) {
        if (!is_in_range(id, irn[k], jcn[k])) continue;
        const bool is_mirrored = id->sym && irn[k] < jcn[k];
        if (self->kept) self->kept[next] = k;
        row[next] = is_mirrored ? jcn[k] : irn[k];
        column[next++] = is_mirrored ? irn[k] : jcn[k];
    }
    given.first = row;
    given.second = column;
    const mf_status status =
        analyze_system(&self->system, &given, self->kept ? NULL : values, NULL);
    free(row);
    if (self->kept) tell_caveat(&self->system, "entries that are out of range are ignored");
    return succeeded(id, status, BAD_SIZE_SCHUR);
}

/* NZ is the older name of NNZ. */
static int64_t count_entries(const mumps_structure *id, bool is_local) {
    if (is_local) return id->nnz_loc > 0 ? id->nnz_loc : id->nz_loc;
    return id->nnz > 0 ? id->nnz : id->nz;
}

bool take_pattern(mumps_structure *id, mumps_instance *self, bool is_local, const void *values) {
    const bool by_elements = self->format;
    const pattern given = {.form = by_elements ? BY_ELEMENTS : BY_ENTRIES,
                           .flags = (IS_SINGLE ? MF_SINGLE : 0) | (IS_COMPLEX ? MF_COMPLEX : 0) |
                                    MF_ONE_BASED | (id->sym ? 0 : MF_UNSYMMETRIC) |
                                    (sizeof(MUMPS_INT) == sizeof(int64_t) ? MF_INDEX64 : 0),
                           .n = id->n,
                           .count = by_elements ? id->nelt : count_entries(id, is_local),
                           .first = by_elements ? id->eltptr
                                    : is_local  ? id->irn_loc
                                                : id->irn,
                           .second = by_elements ? id->eltvar
                                     : is_local  ? id->jcn_loc
                                                 : id->jcn,
                           .order = self->order,
                           .schur_count = self->schur_count,
                           .schur = self->schur};
    free(self->kept);
    self->kept = NULL;
    if (given.count < 1)
        return refuse(id, by_elements ? BAD_NELT : BAD_NNZ, given.count, "the matrix is empty");
    if (!given.first) return lack_array(id, IRN_OR_ELTPTR, by_elements ? "ELTPTR" : "IRN");
    if (!given.second) return lack_array(id, JCN_OR_ELTVAR, by_elements ? "ELTVAR" : "JCN");
    if (!by_elements) return take_entries(id, self, given, values);
    return succeeded(id, analyze_system(&self->system, &given, values, NULL), BAD_NELT);
}

/* PERM_IN gives each unknown's place, where mfsolve lists the unknown of each place. */
static bool read_ordering(mumps_structure *id, mumps_instance *self) {
    if (!id->perm_in) return lack_array(id, PERM_IN, "PERM_IN");
    self->order = calloc(id->n, sizeof *self->order);
    if (!self->order) return out_of_memory(id);
    for (int64_t k = 1; k <= id->n; k++) {
        const MUMPS_INT place = id->perm_in[k - 1];
        if (place < 1 || place > id->n || self->order[place - 1])
            return refuse(id, BAD_PERM_IN, k, "PERM_IN is no permutation");
        self->order[place - 1] = k;
    }
    return true;
}

static bool read_schur_list(mumps_structure *id, mumps_instance *self) {
    if (id->size_schur < 0 || id->size_schur >= id->n)
        return refuse(id, BAD_SIZE_SCHUR, id->size_schur, "SIZE_SCHUR must be from 0 to N - 1");
    if (!id->listvar_schur) return lack_array(id, LISTVAR_SCHUR, "LISTVAR_SCHUR");
    self->schur = malloc(sizeof *self->schur * ((size_t)id->size_schur + 1));
    if (!self->schur) return out_of_memory(id);
    for (; self->schur_count < id->size_schur; self->schur_count++)
        self->schur[self->schur_count] = id->listvar_schur[self->schur_count];
    if (self->schur_mode > 1) {
        id->nprow = id->npcol = 1;
        id->schur_mloc = id->schur_nloc = id->size_schur;
    }
    return true;
}

static bool give_ordering(mumps_structure *id, mumps_instance *self) {
    const linear_system *system = &self->system;
    int64_t *order = calloc(id->n, sizeof *order);
    id->sym_perm = self->sym_perm = malloc(sizeof *self->sym_perm * (size_t)id->n);
    const mf_status status = order && self->sym_perm
                                 ? checked(system, mf.get_ordering(system->solver, order))
                                 : lack_memory();
    for (MUMPS_INT k = 0; status == MF_OK && k < id->n; k++) self->sym_perm[order[k] - 1] = k + 1;
    free(order);
    return succeeded(id, status, UNSUPPORTED);
}

/* Under ICNTL(18) = 1 the caller asks which process is to hold each entry. */
static bool give_mapping(mumps_structure *id, mumps_instance *self) {
    id->mapping = self->mapping = calloc(count_entries(id, false), sizeof *self->mapping);
    return self->mapping || out_of_memory(id);
}

static void give_forecast(mumps_structure *id, const mumps_instance *self) {
    const linear_system *system = &self->system;
    INFO(3) = INFO(24) = INFOG(3) = INFOG(20) =
        large_count(statistic(system, "predicted_factor_entries"));
    INFO(6) = INFOG(6) = large_count(statistic(system, "fronts"));
    INFOG(7) = self->order ? GIVEN_ORDERING : DISSECTION;
    INFO(15) = INFO(17) = INFOG(16) = INFOG(17) = INFOG(26) = INFOG(27) =
        large_count(statistic(system, "predicted_bytes") / 1e6 + 1);
    INFOG(32) = 1;
    RINFO(1) = RINFOG(1) = (real)statistic(system, "predicted_flops");
}

static void forget_analysis(mumps_structure *id, mumps_instance *self) {
    free(self->order);
    free(self->schur);
    free(self->sym_perm);
    free(self->mapping);
    self->order = self->schur = NULL;
    id->sym_perm = id->mapping = self->sym_perm = self->mapping = NULL;
    self->schur_count = 0;
    self->is_analyzed = self->system.has_factors = false;
}

bool run_analysis(mumps_structure *id, mumps_instance *self) {
    forget_analysis(id, self);
    self->format = ICNTL(5) == 1;
    self->distribution = ICNTL(18) >= 1 && ICNTL(18) <= 3 && !self->format ? (int)ICNTL(18) : 0;
    self->schur_mode = ICNTL(19) >= 1 && ICNTL(19) <= 3 ? (int)ICNTL(19) : 0;
    if (self->distribution && is_one_of_several())
        return refuse(id, UNSUPPORTED, 18, "ICNTL(18) is not supported on several processes");
    if (id->n < 1) return refuse(id, BAD_N, id->n, "N must be positive");
    if (ICNTL(32) == 1)
        return refuse(id, UNSUPPORTED, 32,
                      "ICNTL(32), the forward solve during the factorization, is not supported");
    if (ICNTL(7) == GIVEN_ORDERING && !read_ordering(id, self)) return false;
    if (self->schur_mode && !read_schur_list(id, self)) return false;

    /* In JOB = 1, MUMPS reads the values only for a matching, which needs all in one place. */
    const bool is_local = self->distribution == 3;
    const bool may_match = id->sym != 1 && ICNTL(6) && !self->format && !self->distribution;
    const bool has_values = id->job == 1 ? may_match : is_local || !self->distribution;
    self->is_analyzed = take_pattern(id, self, is_local, has_values ? values_of(id, self) : NULL) &&
                        give_ordering(id, self) &&
                        (self->distribution != 1 || give_mapping(id, self));
    if (self->is_analyzed) give_forecast(id, self);
    return self->is_analyzed;
}
