#include "lib/base/progress.h"

#include "lib/base/guest.h"

#include <math.h>
#include <omp.h>

/* The callback hears of each such step, in seconds or as a share of the work. */
#define LONGEST_SILENCE 0.1
#define MIN_NEWS 0.01

void restart_progress(progress_meter *meter) {
    if (meter->cancelled) meter->cancelled = false;
    if (!meter->callback) return;
    meter->caller = pthread_self();
    meter->call_began = meter->phase_began = omp_get_wtime();
    meter->told = (mf_progress){.phase = ""};
}

/* The callback runs in the caller's own floating-point environment. */
static void call_back(progress_meter *meter, double done, double now) {
    mf_progress *told = &meter->told;
    const bool has_estimate = done > 0 && done >= MIN_NEWS * told->total;
    told->done = done;
    told->seconds = now - meter->call_began;
    told->seconds_left = has_estimate ? (now - meter->phase_began) * (told->total / done - 1) : -1;
    fenv_t ours;
    fegetenv(&ours);
    fesetenv(&present_visit()->callers_arithmetic);
    if (meter->callback(meter->context, told)) meter->cancelled = true;
    fesetenv(&ours);
}

bool set_progress(progress_meter *meter, const char *phase, double done, double total) {
    if (!meter->callback || meter->cancelled) return !meter->cancelled;
    const double now = omp_get_wtime();
    if (done == 0) meter->phase_began = now;
    meter->told.phase = phase;
    meter->told.total = total;
    meter->done = (int64_t)done;
    call_back(meter, done, now);
    return !meter->cancelled;
}

bool add_progress(progress_meter *meter, double amount) {
    if (!meter->callback || meter->cancelled) return !meter->cancelled;
    const int64_t sum = atomic_fetch_add(&meter->done, (int64_t)amount) + (int64_t)amount;
    if (!pthread_equal(pthread_self(), meter->caller) || !*meter->told.phase) return true;
    const mf_progress *told = &meter->told;
    const double done = fmin((double)sum, told->total), now = omp_get_wtime();
    if (done - told->done > MIN_NEWS * told->total ||
        now - meter->call_began - told->seconds > LONGEST_SILENCE)
        call_back(meter, done, now);
    return !meter->cancelled;
}
