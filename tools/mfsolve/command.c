#include "command.h"

#include "files.h"
#include "run.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

static bool start(struct run *run, int argc, char **argv) {
    run->arguments.json = wants_json(argc, argv);
    if (!run->solver)
        return FAIL(&run->outcome, MF_NO_MEMORY, "out of memory: cannot create a solver");
    return parse_arguments(argc, argv, &run->arguments, run->solver, &run->outcome);
}

static void tell(const struct run *run) {
    if (run->arguments.json)
        print_json(stdout, run);
    else
        print_report(takes_standard_output(&run->arguments) ? stderr : stdout, run);
}

/* Output that was lost is a failure too, though it does not hide an earlier one. */
static void flush_output(struct outcome *outcome) {
    if ((fflush(stdout) != 0 || ferror(stdout)) && exit_status(outcome->status) == 0)
        record_failure(outcome, MF_IO_FAILED, "standard output: cannot write: %s", strerror(errno));
}

static bool is_limited(int resource) {
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
}

int run_command(int argc, char **argv, mf_solver *solver) {
    /* So that a limit on file size or a closed pipe fails a write, as a full disk does. */
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGPIPE, SIG_IGN);
    setvbuf(stderr, NULL, _IOLBF, BUFSIZ); /* a message is written in one piece */
    struct run run = {.solver = solver};
    if (!start(&run, argc, argv)) {
        tell(&run);
    } else if (run.arguments.help) {
        print_help();
    } else if (run.arguments.version) {
        printf("mfsolve %s\n", mf_version());
    } else {
        if (check_files(&run.arguments, &run.outcome)) run_solver(&run);
        tell(&run);
    }
    flush_output(&run.outcome);
    mf_destroy(run.solver);
    triplets_free(&run.a);
    dense_free(&run.x);
    return exit_status(run.outcome.status);
}

int end_with(int status) {
    /* OpenBLAS's threads try for ever to map their buffers, and its exit handler waits for them. */
    if (is_limited(RLIMIT_AS) || is_limited(RLIMIT_DATA)) _exit(status);
    return status;
}
