#include "phrase.h"

#include <stdio.h>
#include <string.h>

struct phrase grouped(double count) {
    char digits[PHRASE_SIZE / 2];
    snprintf(digits, sizeof digits, "%.0f", count);
    struct phrase phrase = {0};
    char *end = phrase.text;
    for (const char *digit = digits; *digit; digit++) {
        if (digit > digits && strlen(digit) % 3 == 0) *end++ = ',';
        *end++ = *digit;
    }
    return phrase;
}

struct phrase counted(double count, const char *one, const char *many) {
    struct phrase phrase = grouped(count);
    size_t used = strlen(phrase.text);
    snprintf(phrase.text + used, sizeof phrase.text - used, " %s", count == 1 ? one : many);
    return phrase;
}

/* Three digits, before the first of the NULL-ended units that keeps them below 1000. */
static struct phrase scaled(double value, double step, const char *const *units) {
    for (; value >= 999.5 && units[1]; units++) value /= step;
    struct phrase phrase;
    snprintf(phrase.text, sizeof phrase.text, value < 999.5 ? "%.3g %s" : "%.0f %s", value, *units);
    return phrase;
}

struct phrase as_flops(double flops) {
    static const char *const units[] = {"flop", "kflop", "Mflop", "Gflop", "Tflop", "Pflop", NULL};
    return scaled(flops, 1000, units);
}

struct phrase as_bytes(double bytes) {
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", NULL};
    return scaled(bytes, 1024, units);
}

struct phrase as_time(double seconds) {
    static const char *const units[] = {"ms", "s", NULL};
    return scaled(1000 * seconds, 1000, units);
}

struct phrase as_percentage(double part, double whole) {
    struct phrase phrase;
    snprintf(phrase.text, sizeof phrase.text, "%.1f%%", whole > 0 ? 100 * part / whole : 0);
    return phrase;
}

struct phrase as_magnitude(double value) {
    struct phrase phrase = {"0"};
    if (value != 0) snprintf(phrase.text, sizeof phrase.text, "%.1e", value);
    return phrase;
}
