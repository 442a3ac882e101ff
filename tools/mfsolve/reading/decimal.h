/* From the digits of a number to the nearest double, whatever the locale. The scanners are inline
 * because they are where the time of reading goes. */
#ifndef READING_DECIMAL_H
#define READING_DECIMAL_H
#include "words.h"

#include <stddef.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "digits are scanned eight at a time");

enum {
    SCAN_MARGIN = 8,       /* a scanner may read this many bytes beyond its number */
    LONGEST_NUMBER = 2000, /* any double can be written exactly in 1100 characters */
    KEPT_DIGITS = 19       /* as many as fit 64 bits */
};

/* ± (the digits, without their mark) × 10^scale = ± (leading + a fraction) × 10^(scale + cut). */
struct decimal {
    struct span digits;
    int64_t scale;
    uint64_t leading;
    int64_t cut; /* how many digits did not fit `leading` */
    bool negative, has_mark, has_exponent;
};

extern const uint64_t whole_powers_of_ten[KEPT_DIGITS + 1];

double nearest_to_any(const struct decimal *number);

/* Correctly rounded, so infinite if it is too large. A short number is the quotient of two that
 * are exact as doubles. */
static inline double nearest_double(const struct decimal *number) {
    const uint64_t short_digits = 100000000000000;
    if (number->leading >= short_digits || number->scale > 0 || number->scale <= -KEPT_DIGITS)
        return nearest_to_any(number);
    double sign = 1 - 2 * number->negative;
    return sign * (double)(int64_t)number->leading /
           (double)(int64_t)whole_powers_of_ten[-number->scale];
}

/* Gives the number of digits at `at`, up to eight, and their value, without a branch on each. */
static inline int scan_eight_digits(const char *at, uint64_t *value) {
    const uint64_t each_byte = 0x0101010101010101;
    uint64_t bytes;
    memcpy(&bytes, at, sizeof bytes);
    bytes ^= '0' * each_byte;
    uint64_t above_nine = ((bytes + (0x7F - 9) * each_byte) | bytes) & (0x80 * each_byte);
    int count = above_nine ? __builtin_ctzll(above_nine) / 8 : 8;
    /* Shift out what follows the digits, then join neighbours: pairs, fours, the eight. */
    bytes = count ? bytes << (64 - 8 * count) : 0;
    bytes = (bytes * 10 + (bytes >> 8)) & 0x00FF00FF00FF00FF;
    bytes = (bytes * 100 + (bytes >> 16)) & 0x0000FFFF0000FFFF;
    *value = (bytes * 10000 + (bytes >> 32)) & 0xFFFFFFFF;
    return count;
}

/* Appends a run of digits to the number. Like each scanner below, gives the end of what it took. */
static inline const char *scan_digits(const char *at, struct decimal *number) {
    for (;;) {
        uint64_t value;
        int count = scan_eight_digits(at, &value);
        if (number->leading >= whole_powers_of_ten[KEPT_DIGITS - count]) break;
        number->leading = number->leading * whole_powers_of_ten[count] + value;
        at += count;
        if (count < 8 || !is_digit(*at)) return at;
    }
    for (; is_digit(*at); at++)
        if (number->leading < whole_powers_of_ten[KEPT_DIGITS - 1])
            number->leading = number->leading * 10 + (uint64_t)(*at - '0');
        else
            number->cut++;
    return at;
}

static inline bool is_sign(char c) { return (c == '-') | (c == '+'); }

/* E or D with a power of ten, if there is one. Fortran drops the letter before three digits. */
static inline const char *scan_exponent(const char *start, struct decimal *number) {
    const int64_t beyond_all_doubles = 1000000;
    bool letter = (*start | ' ') == 'e' || (*start | ' ') == 'd';
    if (!letter && !(is_sign(*start) && number->has_mark)) return start;
    const char *sign = start + letter, *digits = sign + is_sign(*sign), *at = digits;
    int64_t power = 0;
    for (; is_digit(*at); at++)
        if (power < beyond_all_doubles) power = power * 10 + (*at - '0');
    if (letter ? at == digits : at != digits + 3) return start;
    number->scale += *sign == '-' ? -power : power;
    number->has_exponent = true;
    return at;
}

/* A number with `mark` as its decimal point; NULL if none starts here. */
static inline const char *scan_decimal(const char *at, char mark, struct decimal *number) {
    *number = (struct decimal){.negative = *at == '-'};
    number->digits.start = at += is_sign(*at);
    if (is_digit(at[0]) && at[1] == mark) /* the usual case, and not worth a scan of eight */
        number->leading = (uint64_t)(*at++ - '0');
    else
        at = scan_digits(at, number);
    if (*at == mark) {
        const char *fraction = at + 1;
        at = scan_digits(fraction, number);
        number->scale = fraction - at;
        number->has_mark = true;
    }
    number->digits.end = at;
    int64_t count = span_length(number->digits) - number->has_mark;
    return count > 0 && count <= LONGEST_NUMBER ? scan_exponent(at, number) : NULL;
}

#endif
