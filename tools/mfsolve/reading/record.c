#include "record.h"

#include <inttypes.h>
#include <math.h>

static bool blame_count(const struct layout *layout, int64_t found, struct cause *cause) {
    static const char *const indices[] = {"", "row", "row column"};
    static const char *const values[] = {"", " value", " real imaginary"};
    const char *plural = found == 1 ? "" : "s";
    if (layout->indices > 0)
        return BLAME(cause, "expected '%s%s', but found %" PRId64 " word%s",
                     indices[layout->indices], values[layout->values], found, plural);
    if (layout->values == 1)
        return BLAME(cause, "expected one value, but found %" PRId64 " words", found);
    return BLAME(cause, "expected %" PRId64 " values, but found %" PRId64 " word%s", layout->values,
                 found, plural);
}

static bool parse_index(struct span *data, const struct layout *layout, const char *name,
                        int64_t most, int64_t *index, struct cause *cause) {
    struct span cell = {data->start, data->start};
    struct real real;
    next_cell(data, layout->delimiter, &cell);
    bool zero = parse_number(cell, layout->mark, &real) && real.value == 0;
    return parse_whole(cell, layout->mark, (struct range){name, zero ? 0 : 1, most}, index, cause);
}

bool parse_record(struct span line, const struct layout *layout, struct record *record,
                  struct cause *cause) {
    if (layout->card)
        return parse_card(line, layout->card, layout->whole, layout->values, record->values, cause);
    struct span data = data_of(line), cell;
    int64_t found = count_cells(data, layout->delimiter);
    if (found != layout->indices + layout->values) return blame_count(layout, found, cause);
    if (layout->indices > 0 &&
        !parse_index(&data, layout, "row index", layout->rows, &record->row, cause))
        return false;
    if (layout->indices > 1 &&
        !parse_index(&data, layout, "column index", layout->columns, &record->column, cause))
        return false;
    for (double *value = record->values; next_cell(&data, layout->delimiter, &cell); value++) {
        struct real real;
        if (!parse_value(cell, layout->mark, &real, cause)) return false;
        *value = real.value;
    }
    return true;
}

static inline const char *skip_spaces(const char *at) {
    while (*at == ' ' || *at == '\t') at++;
    return at;
}

/* From the end of a number to the next one, or to the line's end; NULL if something else follows.
 */
static inline const char *skip_gap(const char *at, char delimiter) {
    if (*at == delimiter) return skip_spaces(at + 1);
    const char *next = skip_spaces(at);
    if (*next == '\n' || (delimiter == BLANKS && next > at)) return next;
    return *next == delimiter ? skip_spaces(next + 1) : NULL;
}

static inline const char *scan_index(const char *start, char delimiter, int64_t most,
                                     int64_t *index) {
    uint64_t value;
    int count = scan_eight_digits(start, &value);
    const char *at = start + count;
    if (count == 8)
        for (; is_digit(*at) && value <= INT32_MAX; at++) value = 10 * value + (*at - '0');
    *index = (int64_t)value;
    return count > 0 && *index <= most ? skip_gap(at, delimiter) : NULL;
}

/* Whether parse_card would take this number as it stands. */
static inline bool suits_card(const struct decimal *number, double value,
                              const struct layout *layout) {
    const struct range *whole = &layout->whole;
    if (whole->name)
        return number->scale == 0 && value >= (double)whole->least && value <= (double)whole->most;
    return (number->has_mark || !layout->card->has_decimals) &&
           (number->has_exponent || !layout->card->has_scale);
}

const char *scan_record(const char *at, const struct layout *layout, struct record *record) {
    char delimiter = layout->delimiter;
    if (delimiter == layout->mark) return NULL; /* only quotes tell them apart */
    at = skip_spaces(at);
    if (layout->indices > 0) at = scan_index(at, delimiter, layout->rows, &record->row);
    if (at && layout->indices > 1) at = scan_index(at, delimiter, layout->columns, &record->column);
    for (int64_t k = 0; at && k < layout->values; k++) {
        struct decimal number;
        at = scan_decimal(at, layout->mark, &number);
        if (!at) return NULL;
        double value = nearest_double(&number);
        if (isinf(value) || (layout->card && !suits_card(&number, value, layout))) return NULL;
        record->values[k] = value;
        at = skip_gap(at, delimiter);
    }
    return at && *at == '\n' ? at + 1 : NULL;
}
