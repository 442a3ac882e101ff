/* One line on standard error that shows how far a long run is:
 *     factor   42% [#############-----------------] 1 min 05 s left */
#ifndef PROGRESS_BAR_H
#define PROGRESS_BAR_H
#include <mfsolve.h>
#include <stdbool.h>

struct progress_bar {
    double due; /* the time before which it is not drawn, or drawn again */
    bool showing;
};

/* Has the solver draw the bar once the run is long, if standard error is a terminal that can. */
void attach_progress_bar(struct progress_bar *bar, mf_solver *solver);

/* Clears its line, for a message or the report. */
void erase_progress_bar(struct progress_bar *bar);

#endif
