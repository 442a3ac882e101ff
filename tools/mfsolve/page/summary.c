/* The top of the page: which matrix, how the run ended, and its main numbers. */
#include "markup.h"
#include "parts.h"
#include "writing/escape.h"

static const char *verdict(const struct run *run) {
    switch (run->outcome.status) {
    case MF_OK:
        return run->arguments.analyze_only ? "Analyzed" : "Solved";
    case MF_SINGULAR:
        return "Solved, but singular";
    case MF_INACCURATE:
        return "No acceptable solution";
    case MF_NOT_DEFINITE:
        return "Not positive definite";
    case MF_BAD_INPUT:
        return "Bad input";
    case MF_NO_MEMORY:
        return "Out of memory";
    case MF_GPU_FAILED:
        return "The GPU failed";
    case MF_IO_FAILED:
        return "Reading or writing failed";
    default:
        return "Failed";
    }
}

static void print_outcome(FILE *file, const struct run *run) {
    const mf_status status = run->outcome.status;
    const char *tone = exit_status(status) != 0 ? "bad" : status == MF_OK ? "good" : "doubtful";
    fprintf(file, "<div class='outcome %s'><strong>%s</strong> <code id='status'>%s</code>\n", tone,
            verdict(run), mf_status_name(status));
    if (*run->outcome.message) {
        fputs("<p id='message'>", file);
        print_html_text(file, run->outcome.message);
        fputs("</p>\n", file);
    }
    fputs("</div>\n", file);
}

static void print_tile(FILE *file, const struct run *run, const char *label, const char *name,
                       struct phrase (*format)(double)) {
    if (!has_statistic(run, name)) return;
    fprintf(file, "<div><dt>%s</dt><dd>", label);
    print_datum(file, name, statistic_of(run, name), format(statistic_of(run, name)));
    fputs("</dd></div>\n", file);
}

static void print_tiles(FILE *file, const struct run *run) {
    fputs("<dl class='tiles'>\n", file);
    print_tile(file, run, "Unknowns", "n", grouped);
    print_tile(file, run, "Entries", "entries", grouped);
    print_tile(file, run, "Analysis", "analyze_seconds", as_time);
    if (has_statistic(run, "flops")) {
        print_tile(file, run, "Factorization", "factor_seconds", as_time);
        print_tile(file, run, "Work", "flops", as_flops);
        print_tile(file, run, "Backward error", "backward_error", as_magnitude);
    } else if (has_iterated(run)) {
        print_tile(file, run, "Solve", "solve_seconds", as_time);
        print_tile(file, run, "Iterations", "iterations", grouped);
        print_tile(file, run, "Backward error", "backward_error", as_magnitude);
    } else {
        print_tile(file, run, "Fronts", "fronts", grouped);
        print_tile(file, run, "Predicted work", "predicted_flops", as_flops);
        print_tile(file, run, "Predicted memory", "predicted_bytes", as_bytes);
    }
    fputs("</dl>\n", file);
}

void show_summary(FILE *file, const struct run *run) {
    fputs("<header>\n<p class='caption'>A run of mfsolve on</p>\n<h1>", file);
    print_html_text(file, matrix_name(run));
    fputs("</h1>\n", file);
    print_outcome(file, run);
    if (has_statistic(run, "n")) print_tiles(file, run);
    fputs("</header>\n", file);
}
