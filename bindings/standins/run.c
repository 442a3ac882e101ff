/* mfsolve-run PROGRAM [ARGUMENT...] runs a program with the stand-ins preloaded. */
#include "shared/report.h"

#include <errno.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* The exit statuses of our own are those of env(1). */
enum { OWN_FAILURE = 125, CANNOT_RUN = 126, NOT_FOUND = 127 };

static const char usage[] =
    "usage: mfsolve-run PROGRAM [ARGUMENT...]\n"
    "Runs a program with mfsolve in the place of MKL's PARDISO, MUMPS and SPOOLES.\n"
    "  MFSOLVE_LOG=FILE                  adds a line to FILE for each factorization\n"
    "  MFSOLVE_OPTIONS='name=value ...'  sets the solver's options\n";

static _Noreturn void fail(const char *what, const char *why) {
    fprintf(stderr, "mfsolve-run: %s: %s\n", what, why);
    exit(OWN_FAILURE);
}

static char *joined(const char *first, const char *between, const char *last) {
    char *text;
    if (asprintf(&text, "%s%s%s", first, between, last) < 0) fail(last, strerror(ENOMEM));
    return text;
}

static void set_variable(const char *name, const char *value) {
    if (setenv(name, value, 1) != 0) fail(name, strerror(errno));
}

/* The library lies beside this program in a build folder, and else in the prefix. */
static char *find_library(const char *name) {
    char *folder = realpath("/proc/self/exe", NULL), *found = NULL;
    if (!folder) fail("/proc/self/exe", strerror(errno));
    *strrchr(folder, '/') = '\0';
    const char *const ways[] = {"/", "/" TO_LIBRARIES "/"};
    for (size_t k = 0; k < sizeof ways / sizeof *ways && !found; k++) {
        char *path = joined(folder, ways[k], name);
        found = realpath(path, NULL);
        free(path);
    }
    free(folder);
    return found;
}

/* LD_PRELOAD has no way to quote a space or a colon. A library whose path has one is named alone,
 * and found through LD_LIBRARY_PATH, which takes spaces. */
static void preload(char *path) {
    const char *name = path, *before = getenv("LD_PRELOAD");
    if (strchr(path, ':')) fail(path, "a library cannot be preloaded from a path with a colon");
    if (strchr(path, ' ')) {
        char *slash = strrchr(path, '/');
        *slash = '\0';
        name = slash + 1;
        const char *folders = getenv("LD_LIBRARY_PATH");
        char *all = folders && *folders ? joined(folders, ":", path) : joined("", "", path);
        set_variable("LD_LIBRARY_PATH", all);
        free(all);
    }
    char *all = before && *before ? joined(before, ":", name) : joined("", "", name);
    set_variable("LD_PRELOAD", all);
    free(all);
}

static void put_in_place(void) {
    const char *const names[] = {STANDINS};
    for (size_t k = 0; k < sizeof names / sizeof *names; k++) {
        char *path = find_library(names[k]);
        if (!path) fail(names[k], "it is missing from this installation");
        /* pypardiso opens MKL by its path, where preloading has no effect. */
        if (strstr(names[k], "pardiso")) set_variable("PYPARDISO_MKL_RT", path);
        preload(path);
        free(path);
    }
}

static _Noreturn void become(char **command, const char *mark) {
    execvp(command[0], command);
    const int error = errno;
    if (mark) unlink(mark);
    fprintf(stderr, "mfsolve-run: %s: %s\n", command[0], strerror(error));
    _exit(error == ENOENT ? NOT_FOUND : CANNOT_RUN);
}

static char *make_mark(void) {
    const char *folder = getenv("TMPDIR");
    if (!folder || *folder != '/' || access(folder, W_OK | X_OK) != 0) folder = P_tmpdir;
    char *mark = joined(folder, "/", "mfsolve-run.XXXXXX");
    const int file = mkstemp(mark);
    if (file < 0) fail(mark, strerror(errno));
    close(file);
    set_variable(RUN_MARK, mark);
    return mark;
}

/* A signal from the terminal has reached the program too, as a member of our process group. */
static int pass_signals_until_exit(pid_t child, const sigset_t *signals) {
    for (;;) {
        siginfo_t sent;
        int status;
        if (sigwaitinfo(signals, &sent) < 0) continue;
        const bool is_key = sent.si_code == SI_KERNEL && sent.si_signo != SIGHUP;
        if (sent.si_signo != SIGCHLD && !is_key)
            kill(child, sent.si_signo);
        else if (waitpid(child, &status, WNOHANG) == child)
            return status;
    }
}

/* The program has left its core file, if any, and ours must not replace it. */
static int end_as(int status) {
    if (WIFEXITED(status)) return WEXITSTATUS(status);
    sigset_t none;
    sigemptyset(&none);
    prctl(PR_SET_DUMPABLE, 0);
    signal(WTERMSIG(status), SIG_DFL);
    sigprocmask(SIG_SETMASK, &none, NULL);
    raise(WTERMSIG(status));
    return 128 + WTERMSIG(status);
}

static int run(char **command) {
    /* The signals of job control stop and continue this process along with the program. */
    sigset_t signals, before;
    sigfillset(&signals);
    sigdelset(&signals, SIGTSTP);
    sigdelset(&signals, SIGTTIN);
    sigdelset(&signals, SIGTTOU);
    sigprocmask(SIG_BLOCK, &signals, &before);
    void (*const on_child)(int) = signal(SIGCHLD, SIG_DFL);

    char *mark = make_mark();
    const pid_t child = fork();
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL); /* the one signal that cannot be passed on */
        signal(SIGCHLD, on_child);
        sigprocmask(SIG_SETMASK, &before, NULL);
        become(command, mark);
    }
    if (child < 0) {
        unlink(mark);
        fail(command[0], "there is no room for another process");
    }
    const int status = pass_signals_until_exit(child, &signals);
    if (unlink(mark) == 0)
        fprintf(stderr,
                "mfsolve-run: no call of %s reached mfsolve. It may have solved nothing, have its "
                "solver linked in statically, or use none of " REPLACED ".\n",
                command[0]);
    free(mark);
    return end_as(status);
}

int main(int count, char **arguments) {
    char **command = arguments + 1;
    if (count > 1 && (!strcmp(*command, "--help") || !strcmp(*command, "-h")))
        return fputs(usage, stdout) < 0;
    const bool ends_options = count > 1 && !strcmp(*command, "--");
    command += ends_options;
    if (!*command || (**command == '-' && !ends_options)) {
        fputs(usage, stderr);
        return OWN_FAILURE;
    }
    /* Under another mfsolve-run, all is in place, and that one says whether a call came. */
    const char *preloaded = getenv("LD_PRELOAD");
    if (getenv(RUN_MARK) && preloaded && strstr(preloaded, "libmfsolve_")) become(command, NULL);
    put_in_place();
    return run(command);
}
