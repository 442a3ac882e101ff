/* Right-hand sides as plain columns or CSV: a line for each unknown, a cell for each system. */
#include "formats.h"

#include <inttypes.h>

/* More than are wanted, so that a refusal can give their number. */
static int64_t most_rows(struct purpose purpose) {
    return purpose.use == AS_RIGHT_SIDES ? 2 * purpose.unknowns + 1000 : MOST_ROWS;
}

static bool check_no_more_rows(struct text *text, struct purpose purpose) {
    struct span data;
    if (!text_data(text, &data)) return !text->failed;
    if (purpose.use != AS_RIGHT_SIDES)
        return REFUSE(text, "there are more than %d rows", MOST_ROWS);
    return REFUSE(text,
                  "the right-hand side has over %" PRId64 " rows, but the matrix has %" PRId64,
                  most_rows(purpose), purpose.unknowns);
}

static bool counts_the_rows(const struct table *table, int64_t cells) {
    double first = table->value[0];
    for (int64_t i = 0; i < table->records; i++)
        if (table->value[i * cells] != first + (double)i) return false;
    return table->records > 1 && (first == 0 || first == 1);
}

/* Stores the table's last `shape->columns` cells of each line. */
static bool store_transposed(const struct table *table, int64_t cells, const struct shape *shape,
                             struct stored *stored, struct outcome *outcome) {
    *stored = (struct stored){.shape = *shape, .is_full = true};
    if (!dense_create(&stored->full, shape->rows, shape->columns, false, outcome)) return false;
    const double *value = table->value + cells - shape->columns;
    for (int64_t i = 0; i < shape->rows; i++)
        for (int64_t j = 0; j < shape->columns; j++)
            stored->full.value[i + j * shape->rows] = value[i * cells + j];
    return true;
}

static bool store_columns(struct text *text, const struct dialect *dialect, struct purpose purpose,
                          int64_t first_line, struct table *table, struct stored *stored) {
    int64_t cells = dialect->cells, columns = cells - dialect->heading.has_labels;
    struct shape shape = {table->records, columns, table->records * columns};
    bool one_row_vector =
        purpose.use == AS_RIGHT_SIDES && shape.rows == 1 && cells == purpose.unknowns;
    if (one_row_vector && !dialect->heading.has_labels) {
        store_full(table, &(struct shape){cells, 1, cells}, stored);
        return true;
    }
    /* A fault can make the first line of numbers look like a header row. */
    if (shape.rows == purpose.unknowns - 1 && dialect->heading.line)
        return REFUSE_AT(text, dialect->heading.line,
                         "this is read as a header row, so the right-hand side has %" PRId64
                         " rows, but the matrix has %" PRId64,
                         shape.rows, purpose.unknowns);
    if (!check_shape(text, &shape, purpose)) return false;
    if (cells > 1 && !dialect->heading.has_labels && counts_the_rows(table, cells))
        text_remark(text, "warning", first_line,
                    "the first column looks like row numbers, but is read as values; "
                    "if it is not meant, remove it");
    return store_transposed(table, cells, &shape, stored, text->outcome);
}

bool read_columns(struct text *text, const struct dialect *dialect, struct purpose purpose,
                  struct stored *columns) {
    struct layout layout = {
        .values = dialect->cells, .delimiter = dialect->delimiter, .mark = dialect->mark};
    struct table table = {0};
    int64_t first_line = text->line + 1;
    bool done = read_table(text, &layout, most_rows(purpose), &table) &&
                check_no_more_rows(text, purpose) &&
                store_columns(text, dialect, purpose, first_line, &table, columns);
    table_free(&table);
    return done;
}
