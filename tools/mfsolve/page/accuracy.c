/* How far x can be trusted, and what the factorization found out about the matrix. */
#include "markup.h"
#include "parts.h"

#include <float.h>
#include <math.h>

enum { ALL_DIGITS = 16 }; /* of a double */

/* The bar has the digits that a relative error of this size leaves right. */
static void print_error(FILE *file, const char *label, const char *name, double error) {
    fprintf(file, "<tr><th>%s</th>", label);
    print_bar_cell(file, isnan(error) ? 0 : fmin(ALL_DIGITS, -log10(error)), 0, ALL_DIGITS);
    print_datum_cell(file, name, error, as_magnitude(error));
    fputs("</tr>\n", file);
}

static void print_errors(FILE *file, const struct run *run) {
    const bool unique = !found_singular(run);
    fprintf(file,
            "<table>\n<thead><tr><td></td><td>Right digits, of %d</td><td></td></tr></thead>\n",
            ALL_DIGITS);
    if (has_statistic(run, "backward_error"))
        print_error(file, "Backward error", "backward_error", statistic_of(run, "backward_error"));
    if (run->has_solution_error && unique)
        print_error(file, "Error in x", "solution_error", run->solution_error);
    if (has_condition(run))
        print_error(file, "Condition × ε", "expected_error",
                    DBL_EPSILON * statistic_of(run, "condition_estimate"));
    fputs("</table>\n<p class='caption'>", file);
    fputs(has_condition(run) ? "Condition × ε is about the error to expect in x."
                             : "There is no estimate of the condition.",
          file);
    if (!has_statistic(run, "backward_error")) fputs(" The backward error was not measured.", file);
    if (run->made_right_side) fputs(" b was made from a fixed pseudo-random x.", file);
    if (!unique) fputs(" The matrix is singular, so no x is the only one.", file);
    if (run->outcome.status == MF_INACCURATE)
        fputs(" <strong>This x was not accepted</strong>, for the reason given at the top.", file);
    fputs("</p>\n", file);
}

static void print_finding(FILE *file, const struct run *run, const char *label, const char *name,
                          struct phrase (*format)(double)) {
    if (!has_statistic(run, name)) return;
    fprintf(file, "<tr><th>%s</th>", label);
    print_datum_cell(file, name, statistic_of(run, name), format(statistic_of(run, name)));
    fputs("</tr>\n", file);
}

static void print_findings(FILE *file, const struct run *run) {
    fputs("<table class='findings'>\n", file);
    print_finding(file, run, "Positive eigenvalues", "positive", grouped);
    print_finding(file, run, "Negative eigenvalues", "negative", grouped);
    print_finding(file, run, has_statistic(run, "negative") ? "Zero eigenvalues" : "Nullity",
                  "zero", grouped);
    if (has_condition(run))
        print_finding(file, run, "Condition, once equilibrated", "condition_estimate",
                      as_magnitude);
    print_finding(file, run, "Delayed pivots", "delayed_pivots", grouped);
    print_finding(file, run, has_iterated(run) ? "Iterations" : "Refinement steps", "iterations",
                  grouped);
    fputs("</table>\n", file);
}

void show_accuracy(FILE *file, const struct run *run) {
    if (!has_statistic(run, "host_bytes")) return;
    begin_section(file, "accuracy", "Accuracy");
    fputs("<div class='pair'>\n<div>\n", file);
    if (has_statistic(run, "solve_seconds"))
        print_errors(file, run);
    else
        print_caption(file, "The run ended before it had a solution.");
    fputs("</div>\n", file);
    print_findings(file, run);
    fputs("</div>\n", file);
    end_section(file);
}
