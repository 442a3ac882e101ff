/* JOB = 3: a solve, a step with the Schur complement, null vectors, or entries of the inverse. */
#include "mumps.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* This many columns of the inverse are solved for at once: enough for matrix products to pay. */
enum { INVERSE_BLOCK = 32 };

/* A dense is the caller's array RHS. */
typedef struct {
    scalar *x;
    int64_t n, columns, ld;
} dense;

static void copy_columns(const dense *to, const scalar *from, int64_t ld) {
    for (int64_t j = 0; j < to->columns; j++)
        memcpy(to->x + j * to->ld, from + j * ld, sizeof *from * (size_t)to->n);
}

static bool check_sparse(mumps_structure *id) {
    if (!id->irhs_ptr) return lack_array(id, IRHS_PTR, "IRHS_PTR");
    if (id->nz_rhs > 0 && !id->irhs_sparse) return lack_array(id, IRHS_SPARSE, "IRHS_SPARSE");
    if (id->nz_rhs > 0 && !id->rhs_sparse) return lack_array(id, RHS_SPARSE, "RHS_SPARSE");
    const MUMPS_INT *start = id->irhs_ptr;
    bool is_in_order = start[0] == 1 && start[id->nrhs] == id->nz_rhs + 1;
    for (int64_t j = 0; j < id->nrhs; j++) is_in_order &= start[j] <= start[j + 1];
    if (!is_in_order)
        return refuse(id, BAD_IRHS_PTR, start[id->nrhs], "IRHS_PTR must rise from 1 to NZ_RHS + 1");
    for (int64_t k = 0; k < id->nz_rhs; k++)
        if (id->irhs_sparse[k] < 1 || id->irhs_sparse[k] > id->n)
            return refuse(id, BAD_IRHS_PTR, k + 1, "an entry of IRHS_SPARSE is out of range");
    return true;
}

static bool scatter_sparse(mumps_structure *id, const dense *b) {
    if (!check_sparse(id)) return false;
    for (int64_t j = 0; j < b->columns; j++) {
        scalar *column = b->x + j * b->ld;
        memset(column, 0, sizeof *column * (size_t)b->n);
        for (int64_t k = id->irhs_ptr[j] - 1; k < id->irhs_ptr[j + 1] - 1; k++)
            column[id->irhs_sparse[k] - 1] += ((const scalar *)id->rhs_sparse)[k];
    }
    return true;
}

/* With a Schur complement, a plain solve is one with the interior, and leaves zeros elsewhere. */
static bool solve_dense(mumps_structure *id, mumps_instance *self, const dense *b, unsigned flags) {
    linear_system *system = &self->system;
    const int64_t count = self->schur_count;
    scalar *zeros = count ? calloc((size_t)count * (size_t)b->columns, sizeof *zeros) : NULL;
    if (count && !zeros) return out_of_memory(id);
    const mf_status status =
        count ? mf.expand(system->solver, b->columns, b->x, b->ld, zeros, count, b->x, b->ld, 0)
              : mf.solve(system->solver, b->columns, b->x, b->ld, b->x, b->ld, flags);
    free(zeros);
    return succeeded(id, judge_solve(system, status), SINGULAR);
}

/* MUMPS keeps what the expansion needs, so the caller may use RHS for other things meanwhile. */
static bool condense(mumps_structure *id, mumps_instance *self, const dense *b, int64_t ld) {
    free(self->condensed);
    self->condensed = malloc(sizeof(scalar) * (size_t)b->n * (size_t)b->columns);
    self->condensed_columns = b->columns;
    if (!self->condensed) return out_of_memory(id);
    copy_columns(&(dense){self->condensed, b->n, b->columns, b->n}, b->x, b->ld);
    const mf_status status =
        mf.condense(self->system.solver, b->columns, b->x, b->ld, id->redrhs, ld, 0);
    return succeeded(id, judge_solve(&self->system, status), SINGULAR);
}

static bool step_with_schur(mumps_structure *id, mumps_instance *self, const dense *b) {
    const int64_t count = self->schur_count, ld = b->columns > 1 ? id->lredrhs : count;
    if (!count) return refuse(id, NO_SCHUR, ICNTL(26), "ICNTL(26) needs a Schur complement");
    if (ICNTL(26) == 2 && (!self->condensed || self->condensed_columns != b->columns))
        return refuse(id, NOT_CONDENSED, 1, "ICNTL(26) = 2 must follow 1, with the same NRHS");
    if (!id->redrhs) return lack_array(id, REDRHS, "REDRHS");
    if (ld < count) return refuse(id, BAD_LREDRHS, ld, "LREDRHS is less than SIZE_SCHUR");
    if (ICNTL(26) == 2) {
        const mf_status status = mf.expand(self->system.solver, b->columns, self->condensed, b->n,
                                           id->redrhs, ld, b->x, b->ld, 0);
        return succeeded(id, judge_solve(&self->system, status), SINGULAR);
    }
    if (condense(id, self, b, ld)) return true;
    for (int64_t j = 0; j < b->columns; j++) poison(id->redrhs + j * ld, sizeof(scalar) * count);
    return false;
}

static bool give_null_vectors(mumps_structure *id, const mumps_instance *self, const dense *b) {
    const linear_system *system = &self->system;
    const int64_t count = system->inertia.zero, which = ICNTL(25);
    if (!self->finds_null_pivots)
        return refuse(id, NO_NULL_PIVOT_DETECTION, 24, "ICNTL(25) needs ICNTL(24) = 1");
    if (which < -1 || which > count)
        return refuse(id, BAD_NULL_VECTOR, which, "ICNTL(25) must be from -1 to INFOG(28)");
    if (b->columns != (which == -1 ? count : 1))
        return refuse(id, BAD_NULL_SPACE_NRHS, b->columns, "NRHS must count the null vectors");
    scalar *basis = malloc(sizeof *basis * (size_t)b->n * (size_t)count);
    if (!basis) return out_of_memory(id);
    const mf_status status = checked(system, mf.null_space(system->solver, basis, b->n, 0));
    if (status >= MF_OK) copy_columns(b, basis + (which == -1 ? 0 : which - 1) * b->n, b->n);
    free(basis);
    return succeeded(id, status, SINGULAR);
}

/* The sparse right-hand sides name the entries, and receive them. */
static bool give_inverse_entries(mumps_structure *id, mumps_instance *self) {
    if (id->nrhs != id->n)
        return refuse(id, BAD_INVERSE_NRHS, id->nrhs, "ICNTL(30) needs NRHS = N");
    if (!check_sparse(id)) return false;
    const int64_t n = id->n;
    const MUMPS_INT *start = id->irhs_ptr;
    dense block = {.x = malloc(sizeof(scalar) * (size_t)n * INVERSE_BLOCK), .n = n, .ld = n};
    bool is_done = block.x || out_of_memory(id);
    for (int64_t next = 0; is_done && next < n;) {
        int64_t column[INVERSE_BLOCK];
        for (block.columns = 0; next < n && block.columns < INVERSE_BLOCK; next++)
            if (start[next] < start[next + 1]) column[block.columns++] = next;
        if (block.columns == 0) break;
        memset(block.x, 0, sizeof(scalar) * (size_t)(n * block.columns));
        for (int64_t j = 0; j < block.columns; j++) block.x[column[j] + j * n] = 1;
        is_done = solve_dense(id, self, &block, 0);
        for (int64_t j = 0; j < block.columns; j++)
            for (int64_t k = start[column[j]] - 1; k < start[column[j] + 1] - 1; k++)
                ((scalar *)id->rhs_sparse)[k] = block.x[id->irhs_sparse[k] - 1 + j * n];
    }
    free(block.x);
    return is_done;
}

/* The backward error bounds the scaled residual of RINFOG(6). The norm of A is not known here. */
static bool give_errors(mumps_structure *id, const linear_system *system, const dense *b) {
    double largest = 0, condition = 0;
    for (int64_t k = 0; k < b->n; k++) largest = fmax(largest, magnitude(b->x[k]));
    const double error = statistic(system, "backward_error");
    const mf_status status =
        ICNTL(11) == 1 ? checked(system, mf.estimate_condition(system->solver, &condition)) : MF_OK;
    RINFOG(4) = NAN;
    RINFOG(5) = (real)largest;
    RINFOG(6) = RINFOG(7) = (real)error;
    RINFOG(8) = RINFOG(11) = 0;
    RINFOG(9) = (real)(condition * error);
    RINFOG(10) = (real)condition;
    return succeeded(id, status, SINGULAR);
}

bool run_solve(mumps_structure *id, mumps_instance *self) {
    const linear_system *system = &self->system;
    if (!system->has_factors) return refuse(id, BAD_JOB, id->job, "this JOB needs a factorization");
    if (id->n != system->n) return refuse(id, BAD_N, id->n, "N has changed since the analysis");
    if (ICNTL(20) == 10 || ICNTL(20) == 11)
        return refuse(id, UNSUPPORTED, 20, "ICNTL(20) for a distributed RHS is not supported");
    if (ICNTL(21) == 1)
        return refuse(id, UNSUPPORTED, 21, "ICNTL(21), a distributed solution, is not supported");
    if (id->nrhs < 1) return refuse(id, BAD_NRHS, id->nrhs, "NRHS must be positive");
    if (ICNTL(30) == 1) return give_inverse_entries(id, self);

    const dense b = {.x = (scalar *)id->rhs,
                     .n = id->n,
                     .columns = id->nrhs,
                     .ld = id->nrhs > 1 ? id->lrhs : id->n};
    if (!b.x) return lack_array(id, RHS, "RHS");
    if (b.ld < b.n) return refuse(id, BAD_LRHS, b.ld, "LRHS is less than N");
    if (ICNTL(25)) return give_null_vectors(id, self, &b);
    if (ICNTL(20) >= 1 && ICNTL(20) <= 3 && ICNTL(26) != 2 && !scatter_sparse(id, &b)) return false;

    const unsigned flags = solve_flags(system, ICNTL(9) != 1, false);
    if (flags && self->schur_count)
        return refuse(id, UNSUPPORTED, 9, "ICNTL(9) with a Schur complement is not supported");
    if (ICNTL(26) == 1 || ICNTL(26) == 2) return step_with_schur(id, self, &b);
    if (!solve_dense(id, self, &b, flags)) return false;
    INFOG(15) = (MUMPS_INT)statistic(system, "iterations");
    const bool has_errors = (ICNTL(11) == 1 || ICNTL(11) == 2) && !self->schur_count;
    return !has_errors || b.columns > 1 || give_errors(id, system, &b);
}
