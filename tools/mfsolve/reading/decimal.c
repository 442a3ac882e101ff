/* One multiplication by a 64-bit power of ten gives a number's leading bits, a few units too low
 * at most. That settles the rounding unless they lie just below a midpoint between two doubles;
 * those few cases go to strtod. The idea is Eisel's and Lemire's. */
#include "decimal.h"

#include <float.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

__extension__ typedef unsigned __int128 uint128;

enum {
    LEAST_POWER = DBL_MIN_10_EXP - KEPT_DIGITS,
    MOST_POWER = DBL_MAX_10_EXP,
    FRACTION_BITS = DBL_MANT_DIG - 1,
    EXPONENT_BIAS = DBL_MAX_EXP - 1,
    /* How far the product can fall short: a unit for its own truncation and just over one for the
     * power's. Digits that were cut add 16, since those that were kept have 60 bits or more. */
    SHORTFALL = 3,
    SHORTFALL_IF_CUT = SHORTFALL + 16
};

const uint64_t whole_powers_of_ten[KEPT_DIGITS + 1] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,
                                                       1e7,  1e8,  1e9,  1e10, 1e11, 1e12, 1e13,
                                                       1e14, 1e15, 1e16, 1e17, 1e18, 1e19};

/* 10^k is at least bits × 2^exponent, where the top bit is set. */
static struct power {
    uint64_t bits;
    int exponent;
} powers[MOST_POWER - LEAST_POWER + 1];

/* Walks from 10^0 to 10^last in 128 bits, so that the errors stay far below the 64 it keeps. */
static void tabulate_to(int last) {
    uint128 bits = 1;
    for (int k = 0, exponent = 0;; k += last > 0 ? 1 : -1) {
        for (; !(bits >> 127); bits <<= 1) exponent--;
        powers[k - LEAST_POWER] = (struct power){(uint64_t)(bits >> 64), exponent + 64};
        if (k == last) return;
        bits = last > 0 ? bits / 16 * 10 : bits / 10;
        exponent += last > 0 ? 4 : 0;
    }
}

__attribute__((constructor)) static void tabulate_powers(void) {
    tabulate_to(LEAST_POWER);
    tabulate_to(MOST_POWER);
}

/* The bits of the magnitude; false if they are in doubt, or not those of a normal double. */
static bool round_quickly(const struct decimal *number, uint64_t *bits) {
    int64_t k = number->scale + number->cut;
    if (k < LEAST_POWER || k > MOST_POWER) return false;
    struct power power = powers[k - LEAST_POWER];
    int shift = __builtin_clzll(number->leading);
    uint64_t product = (uint64_t)((uint128)(number->leading << shift) * power.bits >> 64);

    int spare = 63 - DBL_MANT_DIG + (int)(product >> 63); /* the bits below a double's */
    uint64_t half = UINT64_C(1) << (spare - 1), rest = product & (2 * half - 1);
    if (half - rest <= (number->cut ? SHORTFALL_IF_CUT : SHORTFALL)) return false;

    int exponent = power.exponent - shift + 64 + spare + FRACTION_BITS + EXPONENT_BIAS;
    if (exponent < 1 || exponent > 2 * EXPONENT_BIAS) return false;
    /* The leading bit adds one to the exponent, and so does a carry from rounding up. */
    *bits = ((uint64_t)(exponent - 1) << FRACTION_BITS) + (product >> spare) + (rest > half);
    return true;
}

/* Without its decimal mark, a number is the same in every locale. */
__attribute__((noinline)) static double round_slowly(const struct decimal *number) {
    char text[LONGEST_NUMBER + sizeof "-e-9223372036854775808"], *end = text;
    if (number->negative) *end++ = '-';
    for (const char *at = number->digits.start; at < number->digits.end; at++)
        if (is_digit(*at)) *end++ = *at;
    snprintf(end, sizeof text - (size_t)(end - text), "e%" PRId64, number->scale);
    return strtod(text, NULL);
}

double nearest_to_any(const struct decimal *number) {
    uint64_t bits = 0;
    if (number->leading != 0 && !round_quickly(number, &bits)) return round_slowly(number);
    bits |= (uint64_t)number->negative << 63;
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}
