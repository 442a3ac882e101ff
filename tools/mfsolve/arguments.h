/* The command line. */
#ifndef ARGUMENTS_H
#define ARGUMENTS_H
#include "outcome.h"

/* The strings point into argv, and are NULL where not given. */
struct arguments {
    char *const *words;                  /* all after the program's name, up to a NULL */
    const char *matrix, *example, *load; /* exactly one of them, unless help or version is set */
    const char *right_side, *output, *save, *null_space, *trace, *report;
    const char *schur_unknowns, *schur; /* both or neither */
    bool transpose, json, analyze_only, info, help, version;
};

/* Whether --json is there. Asked apart from the parsing, because a failure answers in JSON too. */
bool wants_json(int argc, char **argv);

/* Fills in the arguments, and hands the library's options to the solver. */
bool parse_arguments(int argc, char **argv, struct arguments *arguments, mf_solver *solver,
                     struct outcome *outcome);

/* is_offered tells whether an option of the library means anything for one system. */
bool is_offered(const mf_description *option);

/* Prints the text of --help. */
void print_help(void);

#endif
