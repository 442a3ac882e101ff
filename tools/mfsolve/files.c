#include "files.h"

#include "destination.h"
#include "output.h"

#include <unistd.h>

enum { INPUTS = 2, FILES = INPUTS + 3 };

/* The inputs, then the outputs. */
struct files {
    struct file {
        const char *role, *path; /* NULL where not given */
    } at[FILES];
};

static struct files list_files(const struct arguments *arguments) {
    return (struct files){{{"MATRIX", arguments->matrix},
                           {"RHS", arguments->right_side},
                           {"-o", arguments->output},
                           {"--null-space", arguments->null_space},
                           {"--trace", arguments->trace}}};
}

/* An input that cannot be found clashes with nothing, and is left for its reader to explain. */
static bool locate(const struct files *files, int k, struct destination *found) {
    const char *path = files->at[k].path;
    return path && find_destination(path, k < INPUTS ? STDIN_FILENO : STDOUT_FILENO, found) == 0;
}

static bool differs_from_earlier(const struct files *files, int k, struct outcome *outcome) {
    struct destination output, earlier;
    if (!locate(files, k, &output)) return true;
    for (int j = 0; j < k; j++)
        if (locate(files, j, &earlier) && destinations_clash(&earlier, &output))
            return FAIL(outcome, MF_BAD_CALL, "%s '%s' and %s '%s' are the same file",
                        files->at[j].role, files->at[j].path, files->at[k].role, files->at[k].path);
    return true;
}

bool check_files(const struct arguments *arguments, struct outcome *outcome) {
    const struct files files = list_files(arguments);
    for (int k = INPUTS; k < FILES; k++) {
        const struct file *file = &files.at[k];
        if (!file->path) continue;
        if (arguments->json && is_standard_output(file->path))
            return FAIL(outcome, MF_BAD_CALL, "--json and '%s %s' cannot share standard output",
                        file->role, file->path);
        if (!differs_from_earlier(&files, k, outcome) || !check_writable(file->path, outcome))
            return false;
    }
    return true;
}

bool takes_standard_output(const struct arguments *arguments) {
    const struct files files = list_files(arguments);
    for (int k = INPUTS; k < FILES; k++)
        if (is_standard_output(files.at[k].path)) return true;
    return false;
}
