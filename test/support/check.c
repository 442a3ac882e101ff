#include "test/support/check.h"

#include "test/support/random.h"

#include <math.h>
#include <omp.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* One fault can fail thousands of checks, and the first few tell it all. */
enum { MAX_FAILURES_SHOWN = 12 };

static atomic_int failures;
static char notes[NOTE_LEVELS][100];

void note(note_level level, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(notes[level], sizeof notes[level], format, arguments);
    va_end(arguments);
    while (++level < NOTE_LEVELS) notes[level][0] = '\0';
}

bool check_that(check_site site, bool holds, const char *format, ...) {
    if (holds || ++failures > MAX_FAILURES_SHOWN) return holds;
    char finding[600];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(finding, sizeof finding, format, arguments);
    va_end(arguments);
    printf("%s:%d: %s: %s\n", site.file, site.line, site.text, finding);
    for (int level = 0; level < NOTE_LEVELS; level++)
        if (notes[level][0]) printf("    with %s\n", notes[level]);
    return false;
}

bool check_near(check_site site, double a, double b, double slack) {
    return check_that(site, a == b || fabs(a - b) <= slack,
                      "%.17g and %.17g differ by more than %g", a, b, slack);
}

bool check_order(check_site site, double a, double b, bool or_equal) {
    return check_that(site, or_equal ? a <= b : a < b, "they are %.17g and %.17g", a, b);
}

bool check_contains(check_site site, const char *text, const char *part) {
    return check_that(site, strstr(text, part), "\"%s\" lacks \"%s\"", text, part);
}

static uint64_t bits_of(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

bool check_same_bits(check_site site, const double *a, const double *b, int64_t count) {
    for (int64_t k = 0; k < count; k++)
        if (bits_of(a[k]) != bits_of(b[k]))
            return check_that(site, false, "number %ld is %a and %a", (long)k, a[k], b[k]);
    return true;
}

void *allocate(int64_t count, size_t size) {
    void *data = calloc(count > 0 ? count : 1, size);
    if (data) return data;
    puts("the test is out of memory");
    exit(EXIT_FAILURE);
}

static bool passes(test_case c) {
    failures = 0;
    memset(notes, 0, sizeof notes);
    seed_random(1);
    const int threads = omp_get_max_threads();
    c.run();
    CHECK_EQUAL(omp_get_max_threads(), threads); /* on no path may the library change it */
    if (failures)
        printf("FAILED %s: %d checks\n", c.name, failures);
    else
        printf("ok     %s\n", c.name);
    return !failures;
}

int run_cases(const test_case *cases, int count, const char *only) {
    setvbuf(stdout, NULL, _IOLBF, 0); /* a crash must not swallow what came before it */
    int ran = 0, passed = 0;
    for (int k = 0; k < count; k++) {
        if (only && strcmp(only, cases[k].name) != 0) continue;
        ran++;
        passed += passes(cases[k]);
    }
    if (ran > 0) return passed == ran ? EXIT_SUCCESS : EXIT_FAILURE;
    printf("there is no case \"%s\"; the cases are\n", only ? only : "");
    for (int k = 0; k < count; k++) printf("    %s\n", cases[k].name);
    return EXIT_FAILURE;
}
