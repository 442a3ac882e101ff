#include "input.h"

#include "reading/formats.h"

static bool take_triplets(struct stored *stored, struct triplets *a, struct outcome *outcome) {
    if (stored->is_full) return dense_to_triplets(&stored->full, a, outcome);
    *a = stored->sparse;
    stored->sparse = (struct triplets){0};
    return a->mirror != MIRROR_NEGATIVE || triplets_unfold(a, outcome);
}

static bool take_dense(struct stored *stored, struct dense *b, struct outcome *outcome) {
    if (!stored->is_full) return triplets_to_dense(&stored->sparse, b, outcome);
    *b = stored->full;
    stored->full = (struct dense){0};
    return true;
}

static bool has_right_sides(const struct contents *contents) {
    return contents->right_sides.shape.columns > 0;
}

bool read_matrix(const char *path, struct triplets *a, struct dense *own_right_sides,
                 struct outcome *outcome) {
    struct contents contents = {0};
    bool done = read_file(path, (struct purpose){AS_MATRIX}, &contents, outcome) &&
                take_triplets(&contents.matrix, a, outcome) &&
                (!has_right_sides(&contents) ||
                 take_dense(&contents.right_sides, own_right_sides, outcome));
    contents_free(&contents);
    return done;
}

/* A file with both a matrix and right-hand sides is named here for the latter. */
bool read_right_side(const char *path, const struct triplets *a, struct dense *b,
                     struct outcome *outcome) {
    struct contents contents = {0};
    bool done =
        read_file(path, (struct purpose){AS_RIGHT_SIDES, a->rows, a->labels}, &contents, outcome) &&
        take_dense(has_right_sides(&contents) ? &contents.right_sides : &contents.matrix, b,
                   outcome);
    contents_free(&contents);
    return done;
}
