/* The run as a dozen lines for people. */
#include "run.h"

#include <math.h>
#include <string.h>

enum { LABEL_WIDTH = 11, PHRASE_SIZE = 80 };

/* A few words, returned by value so that several fit in one printf. */
struct phrase {
    char text[PHRASE_SIZE];
};

/* "1,234,567". */
static struct phrase grouped(double count) {
    char digits[PHRASE_SIZE / 2];
    snprintf(digits, sizeof digits, "%.0f", count);
    struct phrase phrase = {0};
    char *end = phrase.text;
    for (const char *digit = digits; *digit; digit++) {
        if (digit > digits && strlen(digit) % 3 == 0) *end++ = ',';
        *end++ = *digit;
    }
    return phrase;
}

/* "1 front", "1,234 fronts". */
static struct phrase counted(double count, const char *one, const char *many) {
    struct phrase phrase = grouped(count);
    size_t used = strlen(phrase.text);
    snprintf(phrase.text + used, sizeof phrase.text - used, " %s", count == 1 ? one : many);
    return phrase;
}

/* Three digits, before the first of the NULL-ended units that keeps them below 1000. */
static struct phrase scaled(double value, double step, const char *const *units) {
    for (; value >= 999.5 && units[1]; units++) value /= step;
    struct phrase phrase;
    snprintf(phrase.text, sizeof phrase.text, value < 999.5 ? "%.3g %s" : "%.0f %s", value, *units);
    return phrase;
}

static struct phrase as_flops(double flops) {
    static const char *const units[] = {"flop", "kflop", "Mflop", "Gflop", "Tflop", "Pflop", NULL};
    return scaled(flops, 1000, units);
}

static struct phrase as_bytes(double bytes) {
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", NULL};
    return scaled(bytes, 1024, units);
}

static struct phrase as_time(double seconds) {
    static const char *const units[] = {"ms", "s", NULL};
    return scaled(1000 * seconds, 1000, units);
}

static bool has(const struct run *run, const char *statistic) {
    double value = 0;
    return run->solver && mf_get(run->solver, statistic, &value) == MF_OK;
}

static double get(const struct run *run, const char *statistic) {
    double value = 0;
    return mf_get(run->solver, statistic, &value) == MF_OK ? value : NAN;
}

/* Prints one labelled line; the format must be a literal. */
#define LINE(file, label, format, ...)                                                             \
    fprintf(file, "%-*s" format "\n", LABEL_WIDTH, label, __VA_ARGS__)

static void print_facts(FILE *file, const struct run *run) {
    const struct file_facts *facts = &run->facts;
    LINE(file, "Matrix", "%s", matrix_name(run));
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
    LINE(file, "Matrix", "%s", matrix_name(run));
    LINE(file, "Size", "%s, %s", counted(get(run, "n"), "unknown", "unknowns").text,
         counted(get(run, "entries"), "entry", "entries").text);
    LINE(file, "Analyze", "%-9s %s", as_time(get(run, "analyze_seconds")).text,
         counted(get(run, "fronts"), "front", "fronts").text);
}

static void print_prediction(FILE *file, const struct run *run) {
    LINE(file, "Predicted", "%s in the factor, %s, %s of memory",
         counted(get(run, "predicted_factor_entries"), "entry", "entries").text,
         as_flops(get(run, "predicted_flops")).text, as_bytes(get(run, "predicted_bytes")).text);
}

static void print_times(FILE *file, const struct run *run) {
    double flops = get(run, "flops"), seconds = get(run, "factor_seconds");
    LINE(file, "Factor", "%-9s %s at %s/s", as_time(seconds).text, as_flops(flops).text,
         as_flops(seconds > 0 ? flops / seconds : 0).text);
    if (!has(run, "solve_seconds")) return;
    LINE(file, "Solve", "%-9s %s, %s", as_time(get(run, "solve_seconds")).text,
         counted((double)run->x.columns, "right-hand side", "right-hand sides").text,
         counted(get(run, "iterations"), "refinement step", "refinement steps").text);
}

static void print_factor(FILE *file, const struct run *run) {
    LINE(file, "Inertia", "%s positive, %s negative, %s zero", grouped(get(run, "positive")).text,
         grouped(get(run, "negative")).text, grouped(get(run, "zero")).text);
    LINE(file, "Fill", "%s in the factor, %s",
         counted(get(run, "factor_entries"), "entry", "entries").text,
         counted(get(run, "delayed_pivots"), "delayed pivot", "delayed pivots").text);
}

static void print_condition(FILE *file, const struct run *run) {
    if (has(run, "condition_estimate"))
        LINE(file, "Condition", "about %.0e, once equilibrated%s", get(run, "condition_estimate"),
             get(run, "zero") > 0 ? ", outside the null space" : "");
}

static void print_resources(FILE *file, const struct run *run) {
    double flops = get(run, "flops"), gpu_fronts = get(run, "gpu_fronts");
    if (gpu_fronts > 0)
        LINE(file, "GPU", "%.1f%% of the flops in %s; %s sent, %s fetched",
             flops > 0 ? 100 * get(run, "gpu_flops") / flops : 0,
             counted(gpu_fronts, "front", "fronts").text, as_bytes(get(run, "bytes_to_gpu")).text,
             as_bytes(get(run, "bytes_from_gpu")).text);
    else
        LINE(file, "GPU", "%s", "not used");
    struct phrase host = as_bytes(get(run, "host_bytes"));
    if (get(run, "gpu_bytes") > 0)
        LINE(file, "Memory", "%s on the host, %s on the GPU", host.text,
             as_bytes(get(run, "gpu_bytes")).text);
    else
        LINE(file, "Memory", "%s on the host", host.text);
}

static void print_accuracy(FILE *file, const struct run *run) {
    if (has(run, "backward_error"))
        LINE(file, "Error", "%.1e backward error%s", get(run, "backward_error"),
             run->outcome.status == MF_INACCURATE ? ", which is not accepted" : "");
    else
        LINE(file, "Error", "%s", "backward error not measured");
    if (run->has_solution_error)
        LINE(file, "", "%.1e in x%s; b was made from a fixed pseudo-random x", run->solution_error,
             get(run, "zero") > 0 ? ", which is not unique" : "");
}

void print_report(FILE *file, const struct run *run) {
    if (run->has_facts) print_facts(file, run);
    if (!has(run, "analyze_seconds")) return;
    print_analysis(file, run);
    if (!has(run, "factor_entries")) {
        print_prediction(file, run);
        return;
    }
    print_times(file, run);
    print_factor(file, run);
    print_resources(file, run);
    print_condition(file, run);
    if (has(run, "solve_seconds")) print_accuracy(file, run);
}
