/* The residual of an iterative method, by iteration and on a logarithmic scale. */
#include "markup.h"
#include "parts.h"

#include <math.h>

enum {
    MOST_COLUMNS = 8,  /* that are drawn */
    MOST_POINTS = 400, /* of a curve */
    MOST_TICKS = 8,
    LEAST_DECADE = -20, /* stands for an exact zero too */
    MOST_DECADE = 20
};

struct frame {
    int64_t entries, iterations;
    int low, high; /* decades */
    bool leaves_out;
};

static double decade_of(const mf_iterate *entry) {
    return isnan(entry->residual) ? MOST_DECADE
                                  : fmax(LEAST_DECADE, fmin(log10(entry->residual), MOST_DECADE));
}

static struct frame measure_history(const mf_solver *solver) {
    struct frame frame = {0, 1, -1, 0};
    const mf_iterate *entry = NULL;
    for (; (entry = mf_history(solver, frame.entries)) != NULL; frame.entries++) {
        frame.leaves_out = entry->column > MOST_COLUMNS;
        if (frame.leaves_out) break;
        if (entry->iteration > frame.iterations) frame.iterations = entry->iteration;
        frame.low = (int)fmin(frame.low, floor(decade_of(entry)));
        frame.high = (int)fmax(frame.high, ceil(decade_of(entry)));
    }
    return frame;
}

static void print_ticks(FILE *file, struct frame frame) {
    const int decades = frame.high - frame.low, step = (decades + MOST_TICKS - 1) / MOST_TICKS;
    for (int decade = frame.high; decade >= frame.low; decade -= step) {
        const double y = 100.0 * (frame.high - decade) / decades;
        fprintf(file,
                "<line x2='100%%' y1='%.1f%%' y2='%.1f%%'/>"
                "<text x='-6' y='%.1f%%' dy='4' text-anchor='end'>1e%d</text>\n",
                y, y, y, decade);
    }
    fprintf(file,
            "<text y='100%%' dy='16'>0</text>"
            "<text x='100%%' y='100%%' dy='16' text-anchor='end'>%s</text>\n",
            counted((double)frame.iterations, "iteration", "iterations").text);
}

static void print_curves(FILE *file, const mf_solver *solver, struct frame frame) {
    const int64_t step = frame.iterations / MOST_POINTS + 1;
    fprintf(file, "<svg viewBox='0 %d %.0f %d' preserveAspectRatio='none'>\n", -frame.high,
            (double)frame.iterations, frame.high - frame.low);
    for (int64_t k = 0; k < frame.entries; k++) {
        const mf_iterate *entry = mf_history(solver, k);
        const bool is_last = k + 1 == frame.entries || mf_history(solver, k + 1)->iteration == 0;
        if (entry->iteration == 0) fputs("<polyline points='", file);
        if (entry->iteration % step == 0 || is_last)
            fprintf(file, "%.0f,%.2f ", (double)entry->iteration, -decade_of(entry));
        if (is_last) fputs("'/>\n", file);
    }
    fputs("</svg>\n", file);
}

void show_history(FILE *file, const struct run *run) {
    if (!has_iterated(run)) return;
    const struct frame frame = measure_history(run->solver);
    begin_section(file, "history", "Residual by iteration");
    fputs("<div class='plot'><svg role='img' aria-label='Residual by iteration'>\n", file);
    print_ticks(file, frame);
    print_curves(file, run->solver, frame);
    fputs("</svg></div>\n<p class='caption'>The length of the residual over that of b, as the "
          "method itself counts it. Whether x is accepted depends on the true residual alone.",
          file);
    if (run->x.columns > 1) fputs(" Each right-hand side has a curve", file);
    if (frame.leaves_out) fprintf(file, ", up to the first %d", MOST_COLUMNS);
    fputs(run->x.columns > 1 ? ".</p>\n" : "</p>\n", file);
    end_section(file);
}
