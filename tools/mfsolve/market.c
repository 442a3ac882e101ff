#include "market.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <strings.h>

enum {
    BANNER_WORDS = 5,
    DATA_WORDS = 3,          /* row, column, value; or rows, columns, entries */
    FIRST_CAPACITY = 1 << 12 /* memory follows the entries that come, not the header's claim */
};

static bool same_word(const char *word, const char *wanted) { return !strcasecmp(word, wanted); }

/* Splits the next line that is neither blank nor a comment; 0 words when there is none. */
static int next_words(struct text *text, char *words[DATA_WORDS]) {
    for (char *line = text_line(text); line; line = text_line(text)) {
        int count = split_words(line, words, DATA_WORDS);
        if (count > 0 && words[0][0] != '%') return count;
    }
    return 0;
}

static bool read_banner(struct text *text, struct market_header *header) {
    char *line = text_line(text), *words[BANNER_WORDS];
    if (!line) return REFUSE(text, "the file is empty");
    if (split_words(line, words, BANNER_WORDS) != BANNER_WORDS ||
        !same_word(words[0], "%%MatrixMarket") || !same_word(words[1], "matrix"))
        return REFUSE(text, "expected a Matrix Market banner, such as '%s'",
                      "%%MatrixMarket matrix coordinate real symmetric");

    const char *format = words[2], *field = words[3], *symmetry = words[4];
    header->array = same_word(format, "array");
    header->pattern = same_word(field, "pattern");
    header->symmetric = same_word(symmetry, "symmetric");
    if (!header->array && !same_word(format, "coordinate"))
        return REFUSE(text, "the format '%.40s' is neither coordinate nor array", format);
    if (!header->pattern && !same_word(field, "real") && !same_word(field, "integer"))
        return REFUSE(text, "the field '%.40s' is not supported, only real, integer and pattern",
                      field);
    if (!header->symmetric && !same_word(symmetry, "general"))
        return REFUSE(text, "the symmetry '%.40s' is not supported, only symmetric and general",
                      symmetry);
    if (header->array && header->pattern) return REFUSE(text, "an array cannot be a pattern");
    return true;
}

/* Reads a whole number from `least` to `most`; `what` names it in the message. */
static bool read_integer(struct text *text, const char *word, const char *what, int64_t least,
                         int64_t most, int64_t *value) {
    if (!parse_integer(word, value))
        return REFUSE(text, "the %s '%.40s' is not a whole number", what, word);
    if (*value < least || *value > most)
        return REFUSE(text, "the %s %.40s is out of range (%" PRId64 " to %" PRId64 ")", what, word,
                      least, most);
    return true;
}

static bool read_value(struct text *text, const char *word, double *value) {
    if (!parse_real(word, value)) return REFUSE(text, "the value '%.40s' is not a number", word);
    if (isnan(*value)) return REFUSE(text, "the value is NaN");
    if (isinf(*value)) return REFUSE(text, "the value '%.40s' is infinite as a double", word);
    return true;
}

static bool read_size(struct text *text, struct market_header *header) {
    char *words[DATA_WORDS];
    if (next_words(text, words) != (header->array ? 2 : 3))
        return REFUSE(text, "expected the size line: rows, columns%s",
                      header->array ? "" : ", entries");
    if (!read_integer(text, words[0], "number of rows", 1, INT32_MAX, &header->rows) ||
        !read_integer(text, words[1], "number of columns", 1, INT32_MAX, &header->columns))
        return false;
    int64_t rows = header->rows, columns = header->columns;
    if (header->symmetric && rows != columns)
        return REFUSE(text,
                      "the matrix is declared symmetric but is not square: %" PRId64 " x %" PRId64,
                      rows, columns);
    if (!header->array)
        return read_integer(text, words[2], "number of entries", 0, INT64_MAX - 1,
                            &header->entries);
    header->entries = header->symmetric ? rows * (rows + 1) / 2 : rows * columns;
    return true;
}

bool market_read_header(struct text *text, struct market_header *header) {
    return read_banner(text, header) && read_size(text, header);
}

/* Where the reading of the entries stands. */
struct cursor {
    int64_t row, column;            /* of the last entry */
    int64_t line_below, line_above; /* of the last entry on each side of the diagonal, or 0 */
};

/* An array runs down its columns, from the diagonal if it is symmetric. */
static bool read_array_entry(struct text *text, const struct market_header *header, char **words,
                             int count, struct cursor *at, double *value) {
    if (count != 1) return REFUSE(text, "expected one value, but found %d words", count);
    if (++at->row > header->rows) {
        at->column++;
        at->row = header->symmetric ? at->column : 1;
    }
    return read_value(text, words[0], value);
}

static bool read_coordinate_entry(struct text *text, const struct market_header *header,
                                  char **words, int count, struct cursor *at, double *value) {
    if (count != (header->pattern ? 2 : 3))
        return REFUSE(text, "expected 'row column%s', but found %d word%s",
                      header->pattern ? "" : " value", count, count == 1 ? "" : "s");
    if (!read_integer(text, words[0], "row index", 1, header->rows, &at->row) ||
        !read_integer(text, words[1], "column index", 1, header->columns, &at->column))
        return false;
    if (at->row > at->column) at->line_below = text->line;
    if (at->row < at->column) at->line_above = text->line;
    if (header->symmetric && at->line_below && at->line_above)
        return REFUSE(text,
                      "a symmetric file holds one triangle, but line %" PRId64
                      " is below the diagonal and line %" PRId64
                      " above it; for both triangles the banner says 'general'",
                      at->line_below, at->line_above);
    *value = 1;
    return header->pattern || read_value(text, words[2], value);
}

/* Doubles a full array, though never beyond what the header declares. */
static bool make_room(struct triplets *a, int64_t declared, struct outcome *outcome) {
    if (a->entries < a->capacity) return true;
    return triplets_reserve(a, 2 * a->capacity < declared ? 2 * a->capacity : declared, outcome);
}

bool market_read_entries(struct text *text, const struct market_header *header,
                         struct triplets *a) {
    *a = (struct triplets){
        .rows = header->rows, .columns = header->columns, .symmetric = header->symmetric};
    if (!triplets_reserve(a, FIRST_CAPACITY, text->outcome)) return false;
    struct cursor at = {.row = 0, .column = 1};
    char *words[DATA_WORDS];
    for (int64_t k = 0; k < header->entries; k++) {
        int count = next_words(text, words);
        if (count == 0)
            return REFUSE(text, "too few entries: the file ends after %" PRId64 " of %" PRId64, k,
                          header->entries);
        double value = 0;
        bool valid = header->array ? read_array_entry(text, header, words, count, &at, &value)
                                   : read_coordinate_entry(text, header, words, count, &at, &value);
        if (!valid || !make_room(a, header->entries, text->outcome)) return false;
        if (value != 0 || !header->array) triplets_append(a, at.row, at.column, value);
    }
    /* Reading to the very end also has zlib verify its checksum. */
    if (next_words(text, words) > 0)
        return REFUSE(text, "too many entries: the size line declares %" PRId64, header->entries);
    return !text->failed;
}

bool market_write(FILE *file, const struct dense *x) {
    if (fprintf(file, "%%%%MatrixMarket matrix array real general\n%" PRId64 " %" PRId64 "\n",
                x->rows, x->columns) < 0)
        return false;
    for (int64_t k = 0; k < x->rows * x->columns; k++)
        if (fprintf(file, "%.*g\n", DBL_DECIMAL_DIG, x->value[k]) < 0) return false;
    return fflush(file) == 0;
}
