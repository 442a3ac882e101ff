#include "contents.h"

#include <inttypes.h>

const struct range rows_range = {"number of rows", 0, MOST_ROWS};
const struct range columns_range = {"number of columns", 0, MOST_ROWS};
const struct range entries_range = {"number of entries", 0, MOST_ENTRIES};

static void stored_free(struct stored *stored) {
    dense_free(&stored->full);
    triplets_free(&stored->sparse);
}

void contents_free(struct contents *contents) {
    stored_free(&contents->matrix);
    stored_free(&contents->right_sides);
}

bool take_whole(struct text *text, struct span *data, struct range range, int64_t *value) {
    struct span word;
    struct cause cause;
    if (!next_cell(data, BLANKS, &word)) return true;
    return parse_whole(word, '.', range, value, &cause) || REFUSE(text, "%s", cause.text);
}

bool check_end(struct text *text, int64_t entries) {
    struct span data;
    if (!text_data(text, &data)) return !text->failed;
    return REFUSE(text, "too many entries: the header declares %" PRId64 ", but '%.*s' follows",
                  entries, SHOWN(data));
}

/* Whether more than `most` of `count` rows or columns are sure to be empty. */
static bool too_empty(int64_t count, const struct shape *shape, int64_t most) {
    /* An entry and its mirror image fill two at best. */
    return shape->entries < count && count - 2 * shape->entries > most;
}

static bool check_fullness(const struct shape *shape, struct cause *cause) {
    bool tall = shape->rows >= shape->columns;
    if (!too_empty(tall ? shape->rows : shape->columns, shape, MOST_EMPTY_ROWS)) return true;
    return BLAME(
        cause, "%" PRId64 " entries in %" PRId64 " x %" PRId64 " leave more than %d %s empty",
        shape->entries, shape->rows, shape->columns, MOST_EMPTY_ROWS, tall ? "rows" : "columns");
}

static bool check_matrix(const struct shape *shape, struct cause *cause) {
    if (shape->rows != shape->columns)
        return BLAME(cause, "the matrix is not square: %" PRId64 " x %" PRId64, shape->rows,
                     shape->columns);
    if (shape->rows == 0) return BLAME(cause, "the matrix has no rows");
    return check_fullness(shape, cause);
}

static bool check_right_sides(const struct shape *shape, int64_t unknowns, struct cause *cause) {
    if (unknowns > 0 && shape->rows != unknowns)
        return BLAME(cause, "the right-hand side has %" PRId64 " rows, but the matrix has %" PRId64,
                     shape->rows, unknowns);
    if (shape->columns == 0) return BLAME(cause, "the right-hand side has no columns");
    if (too_empty(shape->columns, shape, MOST_EMPTY_RIGHT_SIDES))
        return BLAME(
            cause, "%" PRId64 " right-hand sides with %" PRId64 " entries leave more than %d empty",
            shape->columns, shape->entries, MOST_EMPTY_RIGHT_SIDES);
    return true;
}

bool shape_suits(const struct shape *shape, struct purpose purpose, struct cause *cause) {
    if (shape->rows > MOST_ROWS || shape->columns > MOST_ROWS)
        return BLAME(cause, "there are more than %d rows or columns", MOST_ROWS);
    if (shape->symmetry != GENERAL && shape->rows != shape->columns)
        return BLAME(cause,
                     "the matrix is declared symmetric but is not square: %" PRId64 " x %" PRId64,
                     shape->rows, shape->columns);
    if (purpose.use == AS_ANYTHING) return check_fullness(shape, cause);
    return purpose.use == AS_MATRIX ? check_matrix(shape, cause)
                                    : check_right_sides(shape, purpose.unknowns, cause);
}

bool check_shape(struct text *text, const struct shape *shape, struct purpose purpose) {
    struct cause cause;
    return shape_suits(shape, purpose, &cause) || REFUSE(text, "%s", cause.text);
}

struct shape extent_of(const struct table *table, int64_t first) {
    int32_t rows = 0, columns = 0;
    for (int64_t k = first; k < table->records; k++) {
        rows = table->row[k] > rows ? table->row[k] : rows;
        columns = table->column[k] > columns ? table->column[k] : columns;
    }
    return (struct shape){rows, columns, table->records - first};
}

static enum mirror mirror_of(const struct shape *shape) {
    if (shape->symmetry == SKEW_SYMMETRIC) return MIRROR_NEGATIVE;
    bool conjugate = shape->symmetry == HERMITIAN && shape->field == COMPLEX_FIELD;
    return conjugate ? MIRROR_CONJUGATE : MIRROR_SAME;
}

bool store_sparse(struct table *table, const struct shape *shape, struct stored *stored,
                  struct outcome *outcome) {
    struct triplets *a = &stored->sparse;
    stored->shape = *shape;
    *a = (struct triplets){.rows = shape->rows,
                           .columns = shape->columns,
                           .entries = table->records,
                           .capacity = table->records,
                           .symmetric = shape->symmetry != GENERAL,
                           .mirror = mirror_of(shape),
                           .is_complex = shape->field == COMPLEX_FIELD,
                           .row = table->row,
                           .column = table->column,
                           .value = table->value};
    *table = (struct table){0};
    /* Also trims the arrays, and gives a matrix with no entries some to point to. */
    if (!triplets_resize(a, a->entries, outcome)) return false;
    if (shape->field == PATTERN_FIELD)
        for (int64_t k = 0; k < a->entries; k++) a->value[k] = 1;
    return true;
}

void store_full(struct table *table, const struct shape *shape, struct stored *stored) {
    stored->shape = *shape;
    stored->is_full = true;
    stored->full = (struct dense){.rows = shape->rows,
                                  .columns = shape->columns,
                                  .is_complex = shape->field == COMPLEX_FIELD,
                                  .value = table->value};
    table->value = NULL;
}

void warn_of_base_zero(struct text *text, int64_t line) {
    text_remark(text, "warning", line, "the indices count from 0; messages count them from 1");
}

void count_from_one(struct table *table) {
    for (int64_t k = 0; k < table->records; k++) {
        table->row[k]++;
        table->column[k]++;
    }
}
