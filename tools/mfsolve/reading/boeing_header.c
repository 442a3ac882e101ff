#include "boeing_header.h"

#include <strings.h>

/* In either case. */
static bool is_one_of(char c, const char *small_letters) {
    return c >= 'A' && strchr(small_letters, c | ' ');
}

static bool is_matrix_type(struct span word) {
    return span_length(word) == 3 && is_one_of(word.start[0], "rcipq") &&
           is_one_of(word.start[1], "suhzr") && is_one_of(word.start[2], "ae");
}

static bool is_right_side_type(struct span word) {
    return span_length(word) == 5 && !strncasecmp(word.start, "rhs", 3) &&
           is_one_of(word.start[3], "rls") && is_one_of(word.start[4], "dse");
}

/* Leaves the last `count` words of the data. */
static struct span last_words(struct span data, int64_t count) {
    struct span word;
    for (int64_t k = count_cells(data, BLANKS); k > count; k--) next_cell(&data, BLANKS, &word);
    return data;
}

bool is_boeing_type_line(struct span line) {
    struct span data = data_of(line), type, word;
    if (!next_cell(&data, BLANKS, &type)) return false;
    if (is_right_side_type(type))
        data = last_words(data, 3);
    else if (!is_matrix_type(type))
        return false;
    int count = 0;
    for (; next_cell(&data, BLANKS, &word); count++)
        if (!looks_numeric(word)) return false;
    return count == 3 || count == 4;
}

static enum field field_of(char letter) {
    if (is_one_of(letter, "c")) return COMPLEX_FIELD;
    return is_one_of(letter, "p") ? PATTERN_FIELD : REAL_FIELD;
}

static enum symmetry symmetry_of(char letter) {
    if (is_one_of(letter, "ur")) return GENERAL;
    if (is_one_of(letter, "s")) return SYMMETRIC;
    return is_one_of(letter, "h") ? HERMITIAN : SKEW_SYMMETRIC;
}

static bool take_sizes(struct text *text, struct span data, struct shape *shape) {
    return take_whole(text, &data, rows_range, &shape->rows) &&
           take_whole(text, &data, columns_range, &shape->columns) &&
           take_whole(text, &data, entries_range, &shape->entries);
}

/* The fourth number, the count of the elements' values, follows from their pointers. */
static bool parse_matrix_type(struct text *text, const char *type, struct span data,
                              struct boeing_part *part) {
    part->storage = is_one_of(type[2], "e") ? ELEMENTAL : COMPRESSED;
    part->shape = (struct shape){.field = field_of(type[0]), .symmetry = symmetry_of(type[1])};
    if (is_one_of(type[0], "q"))
        return REFUSE(text, "the type '%.3s' says that the values are in another file", type);
    if (part->storage == ELEMENTAL && is_one_of(type[1], "r"))
        return REFUSE(text, "the type '%.3s' has rectangular elements, which are not read", type);
    if (!take_sizes(text, data, &part->shape)) return false;
    if (part->storage == ELEMENTAL) {
        part->elements = part->shape.columns;
        part->shape.columns = part->shape.rows;
    }
    return true;
}

/* Rutherford-Boeing keeps right-hand sides in a file of their own. */
static bool parse_right_side_type(struct text *text, const char *type, struct span data,
                                  struct boeing_part *part) {
    struct span field = trimmed(last_words(data, 4));
    struct shape *shape = &part->shape;
    if (is_one_of(type[4], "e"))
        return REFUSE(text, "right-hand sides by element cannot be read without their matrix");
    if (!is_one_of(*field.start, "rci"))
        return REFUSE(text, "expected the field r, c or i before the three sizes");
    part->storage = is_one_of(type[4], "d") ? FULL : COMPRESSED;
    shape->field = field_of(*field.start);
    if (!take_sizes(text, last_words(data, 3), shape)) return false;
    if (part->storage == FULL) shape->entries = shape->rows * shape->columns;
    return true;
}

static bool read_type_line(struct text *text, struct boeing_part *part) {
    struct span data, type;
    while (text_data(text, &data)) {
        if (!is_boeing_type_line(data) || !next_cell(&data, BLANKS, &type)) continue;
        return is_matrix_type(type) ? parse_matrix_type(text, type.start, data, part)
                                    : parse_right_side_type(text, type.start, data, part);
    }
    return REFUSE(text, "expected a Harwell-Boeing header");
}

/* Parses the formats that the part needs, and gives the last one on the line, if it is sound. */
static bool read_format_line(struct text *text, struct boeing_part *part,
                             struct card_format *last) {
    struct card_format *needed[] = {&part->pointers, &part->indices, &part->values};
    int first = part->storage == FULL ? 2 : 0, end = part->shape.field == PATTERN_FIELD ? 2 : 3;
    struct span data, format;
    struct cause cause;
    if (!text_data(text, &data)) return REFUSE(text, "the file ends before its line of formats");
    for (int k = first; k < end; k++) {
        if (!next_format(&data, &format))
            return REFUSE(text, "expected %d Fortran formats, such as (16I5)", end - first);
        if (!parse_card_format(format, needed[k], &cause)) return REFUSE(text, "%s", cause.text);
    }
    *last = part->values;
    while (next_format(&data, &format))
        if (!parse_card_format(format, last, &cause)) *last = (struct card_format){0};
    return true;
}

/* Harwell-Boeing's fifth line, which may be absent: F for full or M for stored like the matrix, G
 * for guesses, X for solutions; the number of right-hand sides, and that of their indices. */
static bool read_right_side_line(struct text *text, struct card_format values,
                                 struct boeing_header *header) {
    struct span data;
    if (!text_peek_data(text, &data) || !is_one_of(*data.start, "fm")) return !text->failed;
    text_data(text, &data);
    bool full = is_one_of(*data.start, "f");
    while (!is_empty(data) && !is_digit(*data.start))
        header->appendices += is_one_of(*data.start++, "gx");

    const struct boeing_part *matrix = &header->matrix;
    struct boeing_part *part = &header->right_sides;
    struct shape *shape = &part->shape;
    *part = *matrix;
    part->values = values;
    *shape = right_sides_for(&matrix->shape, 0);
    if (!take_whole(text, &data, columns_range, &shape->columns) ||
        !take_whole(text, &data, entries_range, &shape->entries))
        return false;
    if (full) part->storage = FULL;
    if (part->storage == FULL) shape->entries = shape->rows * shape->columns;
    if (shape->columns == 0) part->storage = ABSENT;
    if (part->storage == ELEMENTAL && shape->columns > 1)
        return REFUSE(text, "only one right-hand side can be read by element");
    if (part->storage != ABSENT && values.fields == 0)
        return REFUSE(text, "the line above has no usable format for the right-hand sides");
    return true;
}

bool read_boeing_header(struct text *text, struct purpose purpose, struct boeing_header *header) {
    struct card_format last_format;
    *header = (struct boeing_header){0};
    return read_type_line(text, &header->matrix) &&
           check_shape(text, &header->matrix.shape, purpose) &&
           read_format_line(text, &header->matrix, &last_format) &&
           read_right_side_line(text, last_format, header);
}
