#include "progress_bar.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#define LONG_RUN 1.0 /* seconds; a shorter one is over before anyone wonders */
#define FRAME 0.1    /* seconds between two drawings */
#define CLEAR_REST_OF_LINE "\033[K"

enum {
    USUAL_COLUMNS = 80, /* for a terminal that does not say */
    WORDS_WIDTH = sizeof "analyze 100% [] 59 min 59 s left" - 1,
    FEWEST_CELLS = 5,
    MOST_CELLS = 40,
    LINE_SIZE = 128,
};

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static bool terminal_can_erase(void) {
    const char *kind = getenv("TERM");
    return isatty(STDERR_FILENO) && kind && *kind && strcmp(kind, "dumb") != 0;
}

/* There the bar would overwrite what the user is typing. */
static bool in_background(void) {
    const pid_t foreground = tcgetpgrp(STDERR_FILENO);
    return foreground > 0 && foreground != getpgrp();
}

/* Asked each time, as the window may change. Some terminals wrap on the last column. */
static int usable_columns(void) {
    struct winsize size = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
    return (size.ws_col > 0 ? size.ws_col : USUAL_COLUMNS) - 1;
}

/* " [###-----]", or nothing where the words leave no room. */
static void format_cells(char text[LINE_SIZE], double share, int columns) {
    const int cells = columns - WORDS_WIDTH < MOST_CELLS ? columns - WORDS_WIDTH : MOST_CELLS;
    if (cells < FEWEST_CELLS) return;
    snprintf(text, LINE_SIZE, " [%*s]", cells, "");
    for (int k = 0; k < cells; k++) text[2 + k] = k + 1 <= share * cells ? '#' : '-';
}

static void format_time_left(char text[LINE_SIZE], double seconds_left) {
    const double seconds = ceil(seconds_left), minutes = floor(seconds / 60);
    if (minutes >= 60)
        snprintf(text, LINE_SIZE, " %.0f h %02.0f min left", floor(minutes / 60),
                 fmod(minutes, 60));
    else if (minutes >= 1)
        snprintf(text, LINE_SIZE, " %.0f min %02.0f s left", minutes, fmod(seconds, 60));
    else if (seconds > 0)
        snprintf(text, LINE_SIZE, " %.0f s left", seconds);
}

static void draw(const mf_progress *progress) {
    const double share = progress->total > 0 ? progress->done / progress->total : 0;
    const int columns = usable_columns();
    char cells[LINE_SIZE] = "", time_left[LINE_SIZE] = "", line[3 * LINE_SIZE];
    format_cells(cells, share, columns);
    format_time_left(time_left, progress->seconds_left);
    snprintf(line, sizeof line, "%-7s %3.0f%%%s%s", progress->phase, floor(100 * share), cells,
             time_left);
    fprintf(stderr, "\r%.*s" CLEAR_REST_OF_LINE, columns, line);
    fflush(stderr);
}

static int update(void *context, const mf_progress *progress) {
    struct progress_bar *bar = context;
    if (now() >= bar->due && !in_background()) {
        draw(progress);
        *bar = (struct progress_bar){.due = now() + FRAME, .showing = true};
    }
    return 0;
}

void attach_progress_bar(struct progress_bar *bar, mf_solver *solver) {
    *bar = (struct progress_bar){.due = now() + LONG_RUN};
    if (terminal_can_erase()) mf_set_progress(solver, update, bar);
}

void erase_progress_bar(struct progress_bar *bar) {
    if (!bar->showing) return;
    fputs("\r" CLEAR_REST_OF_LINE, stderr);
    fflush(stderr);
    *bar = (struct progress_bar){.due = now()}; /* the next phase takes over without a gap */
}
