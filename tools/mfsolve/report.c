/* The run as a dozen lines for people. */
#include "phrase.h"
#include "run.h"
#include "writing/escape.h"

enum { LABEL_WIDTH = 11 };

/* Prints one labelled line; the format must be a literal. */
#define LINE(file, label, format, ...)                                                             \
    fprintf(file, "%-*s" format "\n", LABEL_WIDTH, label, __VA_ARGS__)

static void print_name(FILE *file, const struct run *run) {
    fprintf(file, "%-*s", LABEL_WIDTH, "Matrix");
    print_visible(file, matrix_name(run));
    fputc('\n', file);
}

static void print_facts(FILE *file, const struct run *run) {
    const struct file_facts *facts = &run->facts;
    print_name(file, run);
    LINE(file, "Size", "%s, %s, %s", counted((double)facts->rows, "row", "rows").text,
         counted((double)facts->columns, "column", "columns").text,
         counted((double)facts->entries, "entry", "entries").text);
    LINE(file, "Symmetric", "%s", facts->symmetric ? "yes" : "no");
    if (facts->sum_imaginary != 0)
        LINE(file, "Sum", "%.15g%+.15gi", facts->sum, facts->sum_imaginary);
    else
        LINE(file, "Sum", "%.15g", facts->sum);
}

static void print_analysis(FILE *file, const struct run *run) {
    print_name(file, run);
    LINE(file, "Size", "%s, %s", counted(statistic_of(run, "n"), "unknown", "unknowns").text,
         counted(statistic_of(run, "entries"), "entry", "entries").text);
    if (run->arguments.load) return;
    const double fronts = statistic_of(run, "fronts");
    LINE(file, "Analyze", "%-9s %s", as_time(statistic_of(run, "analyze_seconds")).text,
         has_statistic(run, "fronts") ? counted(fronts, "front", "fronts").text
                                      : "nothing to order");
}

static void print_prediction(FILE *file, const struct run *run) {
    LINE(file, "Predicted", "%s in the factor, %s, %s of memory",
         counted(statistic_of(run, "predicted_factor_entries"), "entry", "entries").text,
         as_flops(statistic_of(run, "predicted_flops")).text,
         as_bytes(statistic_of(run, "predicted_bytes")).text);
}

static void print_factor_time(FILE *file, const struct run *run) {
    double flops = statistic_of(run, "flops"), seconds = statistic_of(run, "factor_seconds");
    LINE(file, "Factor", "%-9s %s at %s/s%s", as_time(seconds).text, as_flops(flops).text,
         as_flops(seconds > 0 ? flops / seconds : 0).text,
         statistic_of(run, "factor_bits") == 32 ? ", in single precision" : "");
}

static void print_solve_time(FILE *file, const struct run *run) {
    const double steps = statistic_of(run, "iterations");
    LINE(file, "Solve", "%-9s %s, %s", as_time(statistic_of(run, "solve_seconds")).text,
         counted((double)run->x.columns, "right-hand side", "right-hand sides").text,
         has_iterated(run) ? counted(steps, "iteration", "iterations").text
                           : counted(steps, "refinement step", "refinement steps").text);
    if (has_statistic(run, "product_seconds"))
        LINE(file, "", "%-9s in products, %s on vectors, %s in the factors",
             as_time(statistic_of(run, "product_seconds")).text,
             as_time(statistic_of(run, "vector_seconds")).text,
             as_time(statistic_of(run, "substitution_seconds")).text);
}

static void print_factor(FILE *file, const struct run *run) {
    if (!has_statistic(run, "negative"))
        LINE(file, "Nullity", "%s", grouped(statistic_of(run, "zero")).text);
    else
        LINE(file, "Inertia", "%s positive, %s negative, %s zero",
             grouped(statistic_of(run, "positive")).text,
             grouped(statistic_of(run, "negative")).text, grouped(statistic_of(run, "zero")).text);
    LINE(file, "Fill", "%s in the factor, %s",
         counted(statistic_of(run, "factor_entries"), "entry", "entries").text,
         counted(statistic_of(run, "delayed_pivots"), "delayed pivot", "delayed pivots").text);
}

static void print_condition(FILE *file, const struct run *run) {
    if (has_condition(run))
        LINE(file, "Condition", "about %.0e, once equilibrated%s",
             statistic_of(run, "condition_estimate"),
             found_singular(run) ? ", outside the null space" : "");
}

static void print_resources(FILE *file, const struct run *run) {
    double flops = statistic_of(run, "flops"), gpu_fronts = statistic_of(run, "gpu_fronts");
    if (gpu_fronts > 0)
        LINE(file, "GPU", "%s of the flops in %s; %s sent, %s fetched",
             as_percentage(statistic_of(run, "gpu_flops"), flops).text,
             counted(gpu_fronts, "front", "fronts").text,
             as_bytes(statistic_of(run, "bytes_to_gpu")).text,
             as_bytes(statistic_of(run, "bytes_from_gpu")).text);
    else if (!has_statistic(run, "gpu_fronts") && statistic_of(run, "gpu_bytes") > 0)
        LINE(file, "GPU", "%s sent, %s fetched", as_bytes(statistic_of(run, "bytes_to_gpu")).text,
             as_bytes(statistic_of(run, "bytes_from_gpu")).text);
    else
        LINE(file, "GPU", "%s", "not used");
    struct phrase host = as_bytes(statistic_of(run, "host_bytes"));
    if (statistic_of(run, "gpu_bytes") > 0)
        LINE(file, "Memory", "%s on the host, %s on the GPU", host.text,
             as_bytes(statistic_of(run, "gpu_bytes")).text);
    else
        LINE(file, "Memory", "%s on the host", host.text);
}

static void print_accuracy(FILE *file, const struct run *run) {
    if (has_statistic(run, "backward_error"))
        LINE(file, "Error", "%.1e backward error%s", statistic_of(run, "backward_error"),
             run->outcome.status == MF_INACCURATE ? ", which is not accepted" : "");
    else
        LINE(file, "Error", "%s", "backward error not measured");
    if (run->has_solution_error)
        LINE(file, "", "%.1e in x%s; b was made from a fixed pseudo-random x", run->solution_error,
             found_singular(run) ? ", which is not unique" : "");
}

void print_report(FILE *file, const struct run *run) {
    if (run->has_facts) print_facts(file, run);
    if (!has_statistic(run, "n")) return;
    print_analysis(file, run);
    if (!has_statistic(run, "host_bytes")) {
        if (has_statistic(run, "fronts")) print_prediction(file, run);
        return;
    }
    const bool factored = has_statistic(run, "factor_entries");
    if (run->arguments.load)
        LINE(file, "Load", "%s", as_time(statistic_of(run, "factor_seconds")).text);
    else if (factored)
        print_factor_time(file, run);
    if (has_statistic(run, "solve_seconds")) print_solve_time(file, run);
    if (factored) print_factor(file, run);
    print_resources(file, run);
    print_condition(file, run);
    if (has_statistic(run, "solve_seconds")) print_accuracy(file, run);
}
