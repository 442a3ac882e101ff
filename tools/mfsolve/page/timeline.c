/* The timeline, with a row for each kind of work on the host and on the GPU. */
#include "markup.h"
#include "parts.h"

#include <math.h>
#include <string.h>

#define LAST_LABEL 0.92 /* of the axis; a later one would run into the next column */

enum {
    MOST_ROWS = 32, /* for one side; the library has far fewer kinds of work */
    SLOTS = 500,    /* across a row. Spans are rounded outwards to these, however many there are. */
    MOST_TICKS = 5,
};

/* All spans of one name on one side. */
struct row {
    const char *name;
    const struct row *whole; /* that they are parts of, or NULL */
    double spans, seconds;
    bool busy[SLOTS];
};

static double end_of_last_span(const mf_solver *solver) {
    double end = 0;
    const mf_span *span = NULL;
    for (int64_t k = 0; (span = mf_timeline(solver, k)) != NULL; k++)
        end = fmax(end, span->start + span->seconds);
    return end;
}

static int slot_at(double time, double end) {
    return (int)fmax(0, fmin(SLOTS - 1, SLOTS * time / end));
}

static void add_to_row(struct row *row, const mf_span *span, double end) {
    row->spans++;
    row->seconds += span->seconds;
    const int last = slot_at(span->start + span->seconds, end);
    for (int slot = slot_at(span->start, end); slot <= last; slot++) row->busy[slot] = true;
}

/* The row for this work, which may be a new one; or NULL if there is no room. */
static struct row *find_row(struct row *rows, const char *name, const struct row *whole) {
    for (struct row *row = rows; row < rows + MOST_ROWS; row++) {
        if (!row->name) *row = (struct row){.name = name, .whole = whole};
        if (row->whole == whole && !strcmp(row->name, name)) return row;
    }
    return NULL;
}

/* Spans come in the order of their starts, so each is a part of the last outer one, or is outer. */
static void gather_rows(const mf_solver *solver, bool on_gpu, double end, struct row *rows) {
    const struct row *outer = NULL;
    double outer_end = 0;
    const mf_span *span = NULL;
    for (int64_t k = 0; (span = mf_timeline(solver, k)) != NULL; k++) {
        if ((span->on_gpu != 0) != on_gpu) continue;
        const bool is_part = span->start + span->seconds / 2 < outer_end;
        struct row *row = find_row(rows, span->name, is_part ? outer : NULL);
        if (row) add_to_row(row, span, end);
        if (is_part) continue;
        outer = row;
        outer_end = span->start + span->seconds;
    }
}

/* 1, 2 or 5 times a power of ten. */
static double seconds_a_tick(double end) {
    const double least = end / MOST_TICKS, power = pow(10, floor(log10(least)));
    return power * (least <= 2 * power ? 2 : least <= 5 * power ? 5 : 10);
}

static void print_axis(FILE *file, double end) {
    const double tick = seconds_a_tick(end);
    fputs("<thead><tr><td></td><td class='bar'><svg class='axis'>", file);
    for (int k = 0; k * tick < LAST_LABEL * end; k++)
        fprintf(file, "<text x='%.1f%%' y='80%%'>%s</text>", 100 * k * tick / end,
                k > 0 ? as_time(k * tick).text : "0");
    fputs("</svg></td><td class='number'>Times</td><td class='number'>In all</td></tr></thead>\n",
          file);
}

static void print_track(FILE *file, const struct row *row, const char *paint, double end) {
    const double tick = seconds_a_tick(end);
    fputs("<td class='bar'><svg aria-hidden='true'>", file);
    for (int k = 0; k * tick < end; k++)
        fprintf(file, "<rect class='tick' x='%.1f%%' width='1' height='100%%'/>",
                100 * k * tick / end);
    fprintf(file, "<svg viewBox='0 0 %d 1' preserveAspectRatio='none'><path class='%s' d='", SLOTS,
            paint);
    for (int first = 0, past = 0; first < SLOTS; first = ++past) {
        while (past < SLOTS && row->busy[past]) past++;
        if (past > first) fprintf(file, "M%d 0H%dV1H%dz", first, past, first);
    }
    fputs("'/></svg></svg></td>", file);
}

/* The rows that are parts of `whole`, or the outer ones for NULL, each followed by its own parts.
 */
static void print_rows(FILE *file, const struct row *rows, const struct row *whole,
                       const char *paint, double end) {
    for (const struct row *row = rows; row < rows + MOST_ROWS && row->name; row++) {
        if (row->whole != whole) continue;
        fprintf(file, "<tr%s><th>%s</th>", whole ? " class='part'" : "", row->name);
        print_track(file, row, paint, end);
        print_datum_cell(file, "spans", row->spans, grouped(row->spans));
        print_datum_cell(file, "span_seconds", row->seconds, as_time(row->seconds));
        fputs("</tr>\n", file);
        print_rows(file, rows, row, paint, end);
    }
}

static void print_side(FILE *file, const mf_solver *solver, bool on_gpu, double end) {
    struct row rows[MOST_ROWS] = {0};
    gather_rows(solver, on_gpu, end, rows);
    if (!rows[0].name) return;
    const char *paint = on_gpu ? "gpu" : "host";
    fprintf(file, "<tbody id='%s'>\n<tr><th class='side' colspan='4'>%s</th></tr>\n", paint,
            on_gpu ? "GPU" : "Host");
    print_rows(file, rows, NULL, paint, end);
    fputs("</tbody>\n", file);
}

void show_timeline(FILE *file, const struct run *run) {
    const double end = end_of_last_span(run->solver);
    if (end <= 0) return;
    begin_section(file, "timeline", "Timeline");
    fputs("<table>\n", file);
    print_axis(file, end);
    print_side(file, run->solver, false, end);
    print_side(file, run->solver, true, end);
    fputs("</table>\n", file);
    fputs("<p class='caption'>From the start of the analysis; an indented row is a part of a phase."
          "</p>\n",
          file);
    end_section(file);
}
