#include "number.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <strings.h>

void describe(struct cause *cause, const char *format, ...) {
    va_list values;
    va_start(values, format);
    vsnprintf(cause->text, sizeof cause->text, format, values);
    va_end(values);
}

bool parse_number(struct span word, char mark, struct real *real) {
    char copy[LONGEST_NUMBER + SCAN_MARGIN]; /* so that the scan stops where the word does */
    int64_t length = span_length(word);
    if (length > LONGEST_NUMBER) return false;
    memcpy(copy, word.start, length);
    memset(copy + length, 0, SCAN_MARGIN);
    struct decimal number;
    if (scan_decimal(copy, mark, &number) != copy + length) return false;
    *real = (struct real){.value = nearest_double(&number),
                          .has_mark = number.has_mark,
                          .has_exponent = number.has_exponent,
                          .shows_units = number.scale <= 0};
    return true;
}

static struct span without_sign(struct span word) {
    if (!is_empty(word) && is_sign(*word.start)) word.start++;
    return word;
}

static bool spells_nan(struct span word) {
    word = without_sign(word);
    return same_word(word, "nan") || same_word(word, "nan(ind)") || same_word(word, "na");
}

static bool spells_infinity(struct span word) {
    word = without_sign(word);
    return same_word(word, "inf") || same_word(word, "infinity");
}

bool looks_numeric(struct span word) {
    struct real real;
    return parse_number(word, '.', &real) || spells_nan(word) || spells_infinity(word);
}

static bool blame_word(struct span word, const char *name, const char *wanted,
                       struct cause *cause) {
    if (is_empty(word)) return BLAME(cause, "the %s is missing: a cell is empty", name);
    if (contains(word, '\0')) return BLAME(cause, NOT_TEXT);
    return BLAME(cause, "the %s '%.*s' is not %s", name, SHOWN(word), wanted);
}

bool parse_value(struct span word, char mark, struct real *real, struct cause *cause) {
    bool parsed = parse_number(word, mark, real);
    if (parsed && isfinite(real->value)) return true;
    if (parsed || spells_infinity(word))
        return BLAME(cause, "the value '%.*s' is infinite as a double", SHOWN(word));
    if (spells_nan(word)) return BLAME(cause, "the value is NaN");
    return blame_word(word, "value", mark == ',' ? "a number with a decimal comma" : "a number",
                      cause);
}

bool parse_whole(struct span word, char mark, struct range range, int64_t *value,
                 struct cause *cause) {
    struct real real;
    if (!parse_number(word, mark, &real) || real.value != floor(real.value))
        return blame_word(word, range.name, "a whole number", cause);
    if (real.value < (double)range.least || real.value > (double)range.most)
        return BLAME(cause, "the %s %.*s is out of range (%" PRId64 " to %" PRId64 ")", range.name,
                     SHOWN(word), range.least, range.most);
    if (!real.shows_units)
        return BLAME(cause, "the %s %.*s may have been rounded: write all its digits", range.name,
                     SHOWN(word));
    *value = (int64_t)real.value;
    return true;
}
