#include "example.h"

#include "lib/base/spelling.h"
#include "models.h"
#include "reading/number.h"

#include <math.h>
#include <string.h>

enum { FEWEST_NODES = 2 }; /* along an axis: one element */

static const struct model {
    const char *name;
    int nodes[AXES]; /* at scale 1; an axis with one node is absent and stays so */
    double (*unknowns)(const double nodes[AXES]);
    bool (*assemble)(const int64_t nodes[AXES], struct triplets *a, struct outcome *outcome);
} models[] = {
    {"convection", {1000, 1000, 1}, grid_unknowns, assemble_convection},
    {"cylinders", {8, 160, 66}, cylinders_unknowns, assemble_cylinders},
    {"poisson2d", {1108, 1108, 1}, grid_unknowns, assemble_poisson},
    {"poisson3d", {100, 100, 100}, grid_unknowns, assemble_poisson},
};

/* The model with the first `length` characters as its name, or NULL. */
static const struct model *find_model(const char *name, size_t length) {
    for (size_t k = 0; k < sizeof models / sizeof *models; k++)
        if (strlen(models[k].name) == length && !strncmp(models[k].name, name, length))
            return &models[k];
    return NULL;
}

/* The scale is written as the numbers in files are. */
static bool parse_real(const char *word, double *value) {
    struct real real = {0};
    bool parsed = parse_number((struct span){word, word + strlen(word)}, '.', &real);
    *value = real.value;
    return parsed;
}

static bool refuse_name(const char *name, size_t length, struct outcome *outcome) {
    struct guess guess = {.typed = name, .length = length};
    for (size_t k = 0; k < sizeof models / sizeof *models; k++)
        consider_name(&guess, models[k].name);
    if (guess.nearest)
        return FAIL(outcome, MF_BAD_CALL,
                    "unknown example '%.*s'; did you mean %s? The examples are " EXAMPLE_NAMES,
                    (int)length, name, guess.nearest);
    return FAIL(outcome, MF_BAD_CALL, "unknown example '%.*s'; the examples are " EXAMPLE_NAMES,
                (int)length, name);
}

bool make_example(const char *request, struct triplets *a, struct outcome *outcome) {
    size_t length = strcspn(request, ":");
    const struct model *model = find_model(request, length);
    if (!model) return refuse_name(request, length, outcome);
    double scale = 1;
    if (request[length] &&
        !(parse_real(request + length + 1, &scale) && isfinite(scale) && scale > 0))
        return FAIL(outcome, MF_BAD_CALL, "%s: the scale must be a number above 0", request);

    double scaled[AXES]; /* nearbyint takes a half to the even neighbour */
    for (int axis = 0; axis < AXES; axis++)
        scaled[axis] =
            model->nodes[axis] == 1 ? 1 : fmax(FEWEST_NODES, nearbyint(model->nodes[axis] * scale));
    double n = model->unknowns(scaled);
    if (n > INT32_MAX)
        return FAIL(outcome, MF_BAD_INPUT, "%s: too large: the scale gives more than %d unknowns",
                    request, INT32_MAX);

    const int64_t nodes[AXES] = {(int64_t)scaled[0], (int64_t)scaled[1], (int64_t)scaled[2]};
    *a = (struct triplets){.rows = (int64_t)n, .columns = (int64_t)n, .symmetric = true};
    return model->assemble(nodes, a, outcome);
}
