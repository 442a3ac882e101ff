#include "test/faults/stories.h"

#include "test/support/random.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static general matrix_of(story_kind kind) {
    general a = kind == WITH_DELAYS    ? flow(6, 0)
                : kind == CLEARED_ROWS ? convection(5, 0, 0)
                                       : reducible(24, 0);
    for (int32_t j = 0; j < a.n; j++) {
        if (kind == CLEARED_ROWS && j != 3 && entry_at_place(&a, 3, j) != 0) put(&a, 3, j, 0);
        if (kind == SINGULAR) put(&a, 1, j, entry_at_place(&a, a.n - 1, j));
    }
    if (kind == IN_BLOCKS) shuffle(&a);
    return a;
}

story new_story(story_kind kind) {
    story s = {.kind = kind, .a = matrix_of(kind)};
    const int64_t n = s.a.n;
    s.row = allocate(n * n, sizeof *s.row), s.column = allocate(n * n, sizeof *s.column);
    s.values = allocate(STORY_MEMBERS * n * n, sizeof *s.values);
    s.b = allocate(STORY_MEMBERS * n, sizeof *s.b), s.x = allocate(STORY_MEMBERS * n, sizeof *s.x);
    for (int64_t p = 0; p < n * n; p++)
        if (s.a.is_stored[p])
            s.row[s.count] = (int32_t)(p % n), s.column[s.count++] = (int32_t)(p / n);
    for (int32_t k = 0; k < STORY_MEMBERS * s.count; k++)
        s.values[k] = creal(entry_at_place(&s.a, s.row[k % s.count], s.column[k % s.count]));
    number *x = random_numbers(n, 0), *b = general_product(&s.a, MF_TRANSPOSE, x);
    for (int64_t i = 0; i < STORY_MEMBERS * n; i++) s.b[i] = creal(b[i % n]);
    free(x), free(b);
    snprintf(s.path, sizeof s.path, "story-%d.factors", (int)getpid());
    return s;
}

void free_story(story *s) {
    remove(s->path);
    free_general(&s->a);
    free(s->row), free(s->column), free(s->values), free(s->b), free(s->x);
}

mf_status tell_story(mf_solver *solver, const story *s) {
    enum { MOST = 64 };
    const int64_t n = s->a.n;
    int64_t rows[MOST];
    for (int k = 0; k < MOST; k++) rows[k] = k;
    mf_status status = mf_set(solver, "batch", s->kind == BATCH ? "3" : "1");
    if (status == MF_OK)
        status = mf_analyze_coo(solver, n, s->count, s->row, s->column,
                                s->kind == WITH_DELAYS ? NULL : s->values, MF_UNSYMMETRIC);
    if (status == MF_OK) status = mf_factor(solver, s->values, 0);
    if (s->kind == SINGULAR && status == MF_SINGULAR) status = MF_OK;
    if (status == MF_OK && s->kind == SAVED) status = mf_save(solver, s->path);
    if (status == MF_OK && s->kind == SAVED) status = mf_load(solver, s->path);
    if (status != MF_OK) return status;
    return s->kind == SPARSE ? mf_solve_sparse(solver, 1, (int64_t[]){0, n}, rows, s->b, 0, NULL,
                                               s->x, n, MF_TRANSPOSE)
                             : mf_solve(solver, 1, s->b, n, s->x, n, MF_TRANSPOSE);
}

void check_story(const story *s) {
    const int64_t n = s->a.n;
    number *b = allocate(n, sizeof *b), *x = allocate(n, sizeof *x);
    for (int m = 0; m < (s->kind == BATCH ? STORY_MEMBERS : 1); m++) {
        for (int64_t i = 0; i < n; i++)
            b[i] = s->b[m * n + i], x[i] = s->x[m * n + i], s->x[m * n + i] = 0;
        CHECK_BELOW(general_error(&s->a, MF_TRANSPOSE, b, x), 1e-13);
    }
    free(b), free(x);
}
