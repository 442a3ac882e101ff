#include "boeing_cards.h"

#include <inttypes.h>

static const struct range any_real = {0};

/* All cards but the last are full. */
static bool read_block(struct text *text, const struct card_format *format, struct range range,
                       int64_t count, const char *what, struct table *table) {
    if (count == 0) return true;
    struct layout full = {
        .values = format->fields, .delimiter = BLANKS, .mark = '.', .card = format, .whole = range};
    struct layout last = full;
    last.values = count % format->fields;
    if (!read_table(text, &full, count / format->fields, table) ||
        !read_table(text, &last, last.values > 0, table))
        return false;
    if (table->values == count) return true;
    return REFUSE(text, "too few entries: the file ends after %" PRId64 " of %" PRId64 " %s",
                  table->values, count, what);
}

static int64_t next_data_line(struct text *text) {
    struct span data;
    text_peek_data(text, &data);
    return text->line + 1;
}

/* The first pointer shows whether the file counts from 0 or 1. */
static bool check_pointers(struct text *text, int64_t line, int64_t entries, struct lists *lists) {
    const double *pointer = lists->pointers.value;
    if (pointer[0] > 1)
        return REFUSE_AT(text, line, "the first pointer is %.0f, not 1", pointer[0]);
    lists->base = (int)pointer[0];
    for (int64_t k = 1; k <= lists->count; k++)
        if (pointer[k] < pointer[k - 1])
            return REFUSE_AT(text, line,
                             "of the pointers that start here, number %" PRId64
                             " falls from %.0f to %.0f",
                             k + 1, pointer[k - 1], pointer[k]);
    if (list_start(lists, lists->count) != entries)
        return REFUSE(text,
                      "the pointers cover %" PRId64 " entries, but the header declares %" PRId64,
                      list_start(lists, lists->count), entries);
    if (lists->base == 0) warn_of_base_zero(text, line);
    return true;
}

bool read_lists(struct text *text, const struct boeing_part *part, struct lists *lists) {
    const struct shape *shape = &part->shape;
    int64_t line = next_data_line(text);
    lists->count = part->storage == ELEMENTAL ? part->elements : shape->columns;
    if (!read_block(text, &part->pointers, (struct range){"pointer", 0, shape->entries + 1},
                    lists->count + 1, "pointers", &lists->pointers) ||
        !check_pointers(text, line, shape->entries, lists))
        return false;
    lists->line = next_data_line(text);
    struct range rows = {"row index", lists->base, shape->rows - 1 + lists->base};
    return read_block(text, &part->indices, rows, shape->entries, "indices", &lists->indices);
}

void lists_free(struct lists *lists) {
    table_free(&lists->pointers);
    table_free(&lists->indices);
}

bool read_values(struct text *text, const struct boeing_part *part, int64_t entries,
                 struct table *table) {
    return read_block(text, &part->values, any_real, entries * values_an_entry(part->shape.field),
                      "values", table);
}
