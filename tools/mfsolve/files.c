#include "files.h"

#include "writing/destination.h"
#include "writing/output.h"

#include <string.h>
#include <unistd.h>

enum { INPUTS = 4, FILES = INPUTS + 6 };

/* The inputs, then the outputs. */
struct files {
    struct file {
        const char *role, *path; /* NULL where not given */
    } at[FILES];
};

static struct files list_files(const struct arguments *arguments) {
    return (struct files){{{"MATRIX", arguments->matrix},
                           {"--load", arguments->load},
                           {"RHS", arguments->right_side},
                           {"--schur-unknowns", arguments->schur_unknowns},
                           {"--schur", arguments->schur},
                           {"--save", arguments->save},
                           {"-o", arguments->output},
                           {"--null-space", arguments->null_space},
                           {"--trace", arguments->trace},
                           {"--report", arguments->report}}};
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

/* Taken for a flag, as in "--report a.mtx b.mtx", --report would cost the user a matrix, since even
 * a failed run writes the page. So that replaces only what looks like a page by name or content. */
static bool spares_other_data(const char *path, struct outcome *outcome) {
    struct destination old;
    if (find_destination(path, STDOUT_FILENO, &old) != 0 || old.kind != OLD_FILE) return true;
    FILE *file = strstr(path + folder_length(path), ".htm") ? NULL : fopen(path, "r");
    if (!file) return true;
    const int first = fgetc(file);
    fclose(file);
    return first == '<' || first == EOF ||
           FAIL(outcome, MF_BAD_CALL, "--report would replace '%s', which is not a web page", path);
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
    return !arguments->report || spares_other_data(arguments->report, outcome);
}

bool takes_standard_output(const struct arguments *arguments) {
    const struct files files = list_files(arguments);
    for (int k = INPUTS; k < FILES; k++)
        if (is_standard_output(files.at[k].path)) return true;
    return false;
}
