#include "run.h"

#include "models/example.h"
#include "models/random.h"
#include "page/page.h"
#include "reading/list.h"
#include "writing/output.h"
#include "writing/trace.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* From this condition number on, no more than four digits of x are sure. */
#define POOR_CONDITION 1e12

static const char *input_name(const char *path) {
    return strcmp(path, "-") != 0 ? path : "standard input";
}

const char *matrix_name(const struct run *run) {
    if (run->arguments.load) return run->arguments.load;
    return run->arguments.example ? run->arguments.example : input_name(run->arguments.matrix);
}

bool has_statistic(const struct run *run, const char *name) {
    double value = 0;
    return run->solver && mf_get(run->solver, name, &value) == MF_OK;
}

double statistic_of(const struct run *run, const char *name) {
    double value = 0;
    return mf_get(run->solver, name, &value) == MF_OK ? value : NAN;
}

bool found_singular(const struct run *run) { return statistic_of(run, "zero") > 0; }

bool has_condition(const struct run *run) {
    return isfinite(statistic_of(run, "condition_estimate"));
}

/* Entry i of the solution from which b is made, in [-1, 1). */
static double known_solution(int64_t i) { return 2 * random_fraction(i) - 1; }

static bool make_right_side(const struct triplets *a, bool transposed, struct dense *b,
                            struct outcome *outcome) {
    struct dense known = {0};
    bool done = dense_create(&known, a->rows, 1, false, outcome) &&
                dense_create(b, a->rows, 1, a->is_complex, outcome);
    if (done) {
        for (int64_t i = 0; i < a->rows; i++) known.value[i] = known_solution(i);
        triplets_multiply(a, transposed, known.value, b->value);
    }
    dense_free(&known);
    return done;
}

static double distance_from_known_solution(const struct dense *x) {
    double error = 0, size = 0;
    for (int64_t i = 0; i < x->rows; i++) {
        const double *value = x->value + i * dense_parts(x);
        const double distance = hypot(value[0] - known_solution(i), x->is_complex ? value[1] : 0);
        if (isnan(distance)) return NAN; /* fmax would hide it */
        error = fmax(error, distance);
        size = fmax(size, fabs(known_solution(i)));
    }
    return error / size;
}

/* Takes in the answer of a library call on the data called `source`; true if the run goes on. */
static bool check_status(struct run *run, mf_status status, const char *source) {
    erase_progress_bar(&run->bar);
    const char *message = mf_message(run->solver);
    if (status == MF_BAD_INPUT && source)
        return FAIL(&run->outcome, status, "%s: %s", source, message);
    if (status != MF_OK && status != MF_SINGULAR) return FAIL(&run->outcome, status, "%s", message);
    if (status == MF_SINGULAR) run->outcome.status = status;
    remark(&run->outcome, status == MF_OK ? "note" : "warning", message);
    return true;
}

/* A file that cannot be read is bad input, as any other. The message has its name already. */
static bool load_factors(struct run *run) {
    const mf_status status = mf_load(run->solver, run->arguments.load);
    return check_status(run, status == MF_IO_FAILED ? MF_BAD_INPUT : status, NULL) &&
           take_loaded_matrix(run);
}

static bool take_matrix(struct run *run) {
    const struct arguments *arguments = &run->arguments;
    if (arguments->load) return load_factors(run);
    if (arguments->example) return make_example(arguments->example, &run->a, &run->outcome);
    return read_matrix(arguments->matrix, &run->a, &run->x, &run->outcome);
}

/* Both sides come first, so that a bad file is found before the long phases. */
static bool load(struct run *run) {
    const struct arguments *arguments = &run->arguments;
    struct outcome *outcome = &run->outcome;
    run->has_matrix = take_matrix(run);
    if (!run->has_matrix) return false;
    if (arguments->right_side) {
        dense_free(&run->x);
        return read_right_side(arguments->right_side, &run->a, &run->x, outcome);
    }
    if (arguments->analyze_only) return true;
    if (run->x.columns > 0) {
        remark(outcome, "note", "b is the right-hand side that the matrix's file holds");
        return true;
    }
    run->made_right_side = true;
    return make_right_side(&run->a, arguments->transpose, &run->x, outcome);
}

static mf_status analyze_as(const struct run *run, unsigned kind) {
    const struct triplets *a = &run->a;
    return mf_analyze_coo(run->solver, a->rows, a->entries, a->row, a->column, a->value,
                          kind | MF_ONE_BASED);
}

/* The file of a triangular matrix may well have left out that it is symmetric. */
static void warn_of_triangle(struct run *run) {
    const char *empty = triplets_empty_triangle(&run->a);
    if (!empty) return;
    char warning[MESSAGE_SIZE / 8];
    snprintf(warning, sizeof warning,
             "the %s triangle is empty, so the system is solved as triangular; if the other stands "
             "for both, write both, or declare the file symmetric, as by '%s' for 'general' in a "
             "Matrix Market banner",
             empty, run->a.is_complex ? "symmetric' or 'hermitian" : "symmetric");
    erase_progress_bar(&run->bar);
    remark(&run->outcome, "warning", warning);
}

/* A matrix with both triangles does not say what it is. The values never change here, so the most
 * special kind that they fit is best; the library refuses the others before it orders. */
static mf_status analyze_whole(struct run *run) {
    const unsigned type = run->a.is_complex ? MF_COMPLEX : 0;
    mf_status status = type ? analyze_as(run, MF_FULL | MF_HERMITIAN) : MF_BAD_INPUT;
    if (status == MF_BAD_INPUT) status = analyze_as(run, MF_FULL | type);
    if (status != MF_BAD_INPUT) return status;
    warn_of_triangle(run);
    return analyze_as(run, MF_UNSYMMETRIC | type);
}

static bool analyze(struct run *run) {
    const struct triplets *a = &run->a;
    const unsigned complex_type = a->mirror == MIRROR_CONJUGATE ? MF_HERMITIAN : MF_COMPLEX;
    const mf_status status =
        a->symmetric ? analyze_as(run, a->is_complex ? complex_type : 0) : analyze_whole(run);
    return check_status(run, status, matrix_name(run));
}

static unsigned orientation(const struct run *run) {
    return run->arguments.transpose ? MF_TRANSPOSE : 0;
}

static bool factor(struct run *run) {
    return check_status(run, mf_factor(run->solver, run->a.value, 0), matrix_name(run));
}

static bool save_factors(struct run *run) {
    const char *path = run->arguments.save;
    return !path || check_status(run, mf_save(run->solver, path), path);
}

/* Before the solve, since the basis explains most when there is no solution. */
static bool write_null_space(struct run *run) {
    struct dense basis = {0};
    if (!run->arguments.null_space) return true;
    const double nullity = has_statistic(run, "zero") ? statistic_of(run, "zero") : 0;
    bool written =
        dense_create(&basis, run->a.rows, (int64_t)nullity, run->a.is_complex, &run->outcome) &&
        check_status(run, mf_null_space(run->solver, basis.value, basis.rows, orientation(run)),
                     matrix_name(run)) &&
        write_array(run->arguments.null_space, &basis, &run->outcome);
    dense_free(&basis);
    return written;
}

static bool check_condition(struct run *run) {
    double condition = 0;
    if (!has_statistic(run, "factor_entries")) return true;
    if (!check_status(run, mf_estimate_condition(run->solver, &condition), matrix_name(run)))
        return false;
    if (condition < POOR_CONDITION) return true;
    if (isinf(condition)) {
        if (found_singular(run))
            remark(&run->outcome, "note",
                   "there is no estimate of the condition outside so large a null space");
        else
            remark(&run->outcome, "warning",
                   "the matrix is too ill-conditioned for an estimate: no digit of x can be "
                   "trusted");
        return true;
    }
    char warning[128];
    snprintf(warning, sizeof warning,
             "the matrix is ill-conditioned (about %.0e): only %.0f of the 16 digits of x can be "
             "trusted",
             condition, fmax(0, floor(-log10(DBL_EPSILON * condition))));
    remark(&run->outcome, "warning", warning);
    return true;
}

static bool solve(struct run *run) {
    struct dense *x = &run->x;
    const char *right_side = run->arguments.right_side;
    const bool by_parts = x->is_complex && !run->a.is_complex;
    if (run->a.is_complex && !dense_make_complex(x, &run->outcome)) return false;
    if (by_parts && !dense_split_or_join(x, &run->outcome)) return false;
    mf_status status =
        mf_solve(run->solver, x->columns, x->value, x->rows, x->value, x->rows, orientation(run));
    if (by_parts && !dense_split_or_join(x, &run->outcome)) return false;
    if (run->made_right_side && status >= MF_OK) {
        run->has_solution_error = true;
        run->solution_error = distance_from_known_solution(x);
        /* The report says this in a line of its own. */
        if (run->arguments.json) {
            erase_progress_bar(&run->bar);
            fputs("mfsolve: note: b was made from a fixed pseudo-random x\n", stderr);
        }
    }
    if (check_status(run, status, right_side ? input_name(right_side) : matrix_name(run)))
        return true;
    if (status == MF_INACCURATE && run->arguments.output && found_singular(run))
        remark(&run->outcome, "note",
               "x was not written; if the model is sound and only ill-conditioned, "
               "--null-tolerance=0 solves it as regular");
    return false;
}

/* With a singular interior there is none, which is a failure here. */
static bool write_schur(struct run *run) {
    const char *path = run->arguments.schur_unknowns;
    struct list list = {0};
    struct dense schur = {0};
    bool done = read_list(path, run->a.rows, &list, &run->outcome) &&
                check_status(run, mf_set_schur(run->solver, list.count, list.numbers, MF_ONE_BASED),
                             path) &&
                analyze(run) && factor(run);
    if (done && run->outcome.status == MF_SINGULAR)
        done = FAIL(&run->outcome, MF_INACCURATE, "there is no Schur complement: %s",
                    mf_message(run->solver));
    done = done && dense_create(&schur, list.count, list.count, run->a.is_complex, &run->outcome) &&
           check_status(run, mf_get_schur(run->solver, schur.value, schur.rows, 0), path) &&
           write_array(run->arguments.schur, &schur, &run->outcome) &&
           check_status(run, mf_set_schur(run->solver, 0, NULL, 0), path);
    free(list.numbers);
    dense_free(&schur);
    return done;
}

/* The command has one system, whatever MFSOLVE_OPTIONS says. The trace and the page both show the
 * timeline. */
static bool set_up(struct run *run) {
    const bool is_timed = run->arguments.trace || run->arguments.report;
    return check_status(run, mf_set(run->solver, "batch", "1"), NULL) &&
           (!is_timed || check_status(run, mf_set(run->solver, "timeline", "yes"), NULL));
}

static void work(struct run *run) {
    const struct arguments *arguments = &run->arguments;
    const bool asks_more =
        arguments->right_side || arguments->output || arguments->null_space || arguments->save;
    if (arguments->schur && !(write_schur(run) && asks_more)) return;
    const bool factored =
        arguments->load || (analyze(run) && !arguments->analyze_only && factor(run));
    const bool solved = factored && save_factors(run) && write_null_space(run) &&
                        check_condition(run) && solve(run);
    if (solved && arguments->output) write_array(arguments->output, &run->x, &run->outcome);
}

/* A trace or a page that was lost is a failure too, though it does not hide an earlier one. */
static struct outcome *first_failure(struct run *run, struct outcome *aside) {
    return exit_status(run->outcome.status) != 0 ? aside : &run->outcome;
}

void run_solver(struct run *run) {
    const struct arguments *arguments = &run->arguments;
    struct outcome aside = {0};
    if (arguments->info) {
        run->has_facts = read_facts(arguments->matrix, &run->facts, &run->outcome);
        return;
    }
    attach_progress_bar(&run->bar, run->solver);
    if (set_up(run) && load(run)) {
        work(run);
        if (arguments->trace)
            write_trace(arguments->trace, run->solver, first_failure(run, &aside));
    }
    if (arguments->report && run->outcome.status != MF_BAD_CALL)
        write_page(arguments->report, run, first_failure(run, &aside));
}
