#include "lib/driver/options.h"

#include <float.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef enum { CHOICE, WHOLE_NUMBER, NUMBER, BYTES, FOLDER } option_kind;

typedef struct {
    mf_description description;
    option_kind kind;
    double preset, least, most; /* a number whose preset is AUTOMATIC also takes "auto" */
} option_rule;

static const option_rule rules[OPTION_COUNT] = {
    [OPTION_DEVICE] = {{"device", "auto|cpu|gpu",
                        "where to factor; auto takes the GPU where one works and pays"},
                       CHOICE},
    [OPTION_GPU_DEVICE] = {{"gpu_device", "auto|NUMBER",
                            "which GPU; auto is the calling thread's current one"},
                           WHOLE_NUMBER,
                           AUTOMATIC,
                           0,
                           1 << 16},
    [OPTION_THREADS] = {{"threads", "0|COUNT", "host threads; 0 is OpenMP's own number"},
                        WHOLE_NUMBER,
                        0,
                        0,
                        1024},
    [OPTION_GPU_THRESHOLD] = {{"gpu_threshold", "auto|FLOPS",
                               "fronts of at least this many flops go to the GPU; 0 sends all"},
                              NUMBER,
                              AUTOMATIC,
                              0,
                              DBL_MAX},
    [OPTION_GPU_PRODUCTS] = {{"gpu_products", "auto|own|cublas|emulated",
                              "who forms the contributions of the GPU's largest fronts"},
                             CHOICE},
    [OPTION_ORDERING] = {{"ordering", "auto|minimum_degree|metis|parallel|natural",
                          "the fill-reducing ordering"},
                         CHOICE},
    [OPTION_KEEP_ORDERING] =
        {{"keep_ordering", "no|yes",
          "yes lets an analysis reuse the last one's ordering while it is good"},
         CHOICE},
    [OPTION_BATCH] = {{"batch", "1|COUNT",
                       "the systems of one pattern that the next analysis is for"},
                      WHOLE_NUMBER,
                      1,
                      1,
                      1 << 24},
    [OPTION_DEFINITE] =
        {{"definite", "auto|yes|no|quasi",
          "yes and quasi skip the pivot search; yes fails on a pivot that is not positive"},
         CHOICE},
    [OPTION_PIVOT_THRESHOLD] =
        {{"pivot_threshold", "auto|NUMBER",
          "from 0 to 0.5; higher is more stable, and delays more; auto is 0.01, or 0.001 in an LU"},
         NUMBER,
         AUTOMATIC,
         0,
         0.5},
    [OPTION_NULL_TOLERANCE] =
        {{"null_tolerance", "auto|NUMBER",
          "an eigenvalue below this share of the norm is zero; auto is 3e-15, or 1e-7 for floats"},
         NUMBER,
         AUTOMATIC,
         0,
         1},
    [OPTION_TOLERANCE] =
        {{"tolerance", "auto|NUMBER",
          "the backward error that a solve must reach; auto is 1e-14, or 1e-6 for floats"},
         NUMBER,
         AUTOMATIC,
         0,
         DBL_MAX},
    [OPTION_REFINE] = {{"refine", "auto|COUNT",
                        "the most refinement steps; 0 also skips the check of the residual"},
                       WHOLE_NUMBER,
                       AUTOMATIC,
                       0,
                       INT32_MAX},
    [OPTION_PRECISION] =
        {{"precision", "native|mixed",
          "mixed factors in floats, refines in doubles, and factors again if it must"},
         CHOICE},
    [OPTION_METHOD] = {{"method", "direct|cg|gmres|bicgstab",
                        "how to solve; cg needs a positive definite matrix"},
                       CHOICE},
    [OPTION_PRECONDITIONER] =
        {{"preconditioner", "jacobi|none|factor",
          "of an iterative method; only factor orders and factors the matrix"},
         CHOICE},
    [OPTION_MAX_ITERATIONS] = {{"max_iterations", "auto|COUNT",
                                "of an iterative method; auto is 10 n, from 1000 to 100000"},
                               WHOLE_NUMBER,
                               AUTOMATIC,
                               0,
                               INT32_MAX},
    [OPTION_RESTART] =
        {{"restart", "30|COUNT",
          "gmres starts again after so many iterations, and keeps two vectors for each"},
         WHOLE_NUMBER,
         30,
         1,
         1000},
    [OPTION_GPU_SYNC] = {{"gpu_sync", "no|yes",
                          "yes waits for the GPU after each operation of an iteration, to time it"},
                         CHOICE},
    [OPTION_GPU_MEMORY] =
        {{"gpu_memory", "auto|BYTES",
          "the most to take there, with K, M or G; factors that do not fit go to the host"},
         BYTES,
         AUTOMATIC,
         4096,
         DBL_MAX},
    [OPTION_HOST_MEMORY] =
        {{"host_memory", "auto|BYTES",
          "the most to take there, with K, M or G; factors that do not fit go to scratch"},
         BYTES,
         AUTOMATIC,
         4096,
         DBL_MAX},
    [OPTION_SCRATCH] = {{"scratch", "auto|FOLDER",
                         "for factors beyond host_memory; auto is TMPDIR, or /var/tmp"},
                        FOLDER},
    [OPTION_TIMELINE] = {{"timeline", "no|yes", "yes records what took how long, for mf_timeline"},
                         CHOICE},
};

const mf_description *mf_describe_option(int index) {
    return index >= 0 && index < OPTION_COUNT ? &rules[index].description : NULL;
}

options default_options(void) {
    options settings = {0};
    for (int k = 0; k < OPTION_COUNT; k++) settings.value[k] = rules[k].preset;
    return settings;
}

memory_limits limits_of(const options *settings) {
    const double host = settings->value[OPTION_HOST_MEMORY],
                 gpu = settings->value[OPTION_GPU_MEMORY];
    return (memory_limits){host == AUTOMATIC ? INFINITY : host, gpu == AUTOMATIC ? INFINITY : gpu,
                           settings->scratch, INFINITY};
}

/* The place of `text` among "a|b|c", or NaN. */
static double parse_choice(const char *words, const char *text) {
    for (int place = 0; *words; place++) {
        const size_t length = strcspn(words, "|");
        if (length == strlen(text) && strncmp(words, text, length) == 0) return place;
        words += length + (words[length] == '|');
    }
    return NAN;
}

/* "", "K", "kB", "KiB" and so on, all in powers of 1024; else NaN. */
static double parse_unit(const char *text) {
    static const char prefixes[] = "KkMmGgTt";
    const char *prefix = *text ? strchr(prefixes, *text) : NULL;
    if (!prefix) return !*text || strcmp(text, "B") == 0 ? 1 : NAN;
    const bool is_unit = !text[1] || strcmp(text + 1, "B") == 0 || strcmp(text + 1, "iB") == 0;
    return is_unit ? ldexp(1, 10 * (1 + (int)(prefix - prefixes) / 2)) : NAN;
}

/* With a decimal point whatever the caller's locale; NaN if it is no number. */
static double parse_number(const char *text, bool has_unit) {
    const locale_t plain = newlocale(LC_NUMERIC_MASK, "C", (locale_t)0);
    if (!plain) return NAN;
    char *end;
    const double number = strtod_l(text, &end, plain);
    freelocale(plain);
    return end == text ? NAN : has_unit ? number * parse_unit(end) : *end ? NAN : number;
}

static double parse(const option_rule *rule, const char *text) {
    if (rule->kind == CHOICE) return parse_choice(rule->description.values, text);
    /* Whether a folder will serve shows only once it is needed, perhaps on another machine. */
    if (rule->kind == FOLDER) return *text && strlen(text) < PATH_MAX ? 0 : NAN;
    if (rule->preset == AUTOMATIC && strcmp(text, "auto") == 0) return AUTOMATIC;
    const double number = parse_number(text, rule->kind == BYTES);
    if (rule->kind == WHOLE_NUMBER && number != floor(number)) return NAN;
    return number >= rule->least && number <= rule->most ? number : NAN;
}

static mf_status refuse(runtime *run, const option_rule *rule, const char *text) {
    const char *name = rule->description.name;
    if (rule->kind == CHOICE)
        return report(run, MF_BAD_CALL, "option %s takes one of %s, not \"%.100s\"", name,
                      rule->description.values, text);
    if (rule->kind == FOLDER)
        return report(run, MF_BAD_CALL, "option %s takes auto or a folder, not \"%.100s\"", name,
                      text);
    if (rule->kind == BYTES)
        return report(
            run, MF_BAD_CALL,
            "option %s takes auto or a size from 4K up, such as 512M or 1.5G, not \"%.100s\"", name,
            text);
    char range[40] = "up";
    if (rule->most < INT32_MAX) snprintf(range, sizeof range, "to %g", rule->most);
    return report(run, MF_BAD_CALL, "option %s takes %sa %snumber from %g %s, not \"%.100s\"", name,
                  rule->preset == AUTOMATIC ? "auto or " : "",
                  rule->kind == WHOLE_NUMBER ? "whole " : "", rule->least, range, text);
}

/* '-' stands for '_', as on the command line. */
static bool is_named(const option_rule *rule, const char *name) {
    const char *own = rule->description.name;
    while (*own && *own == (*name == '-' ? '_' : *name)) own++, name++;
    return !*own && !*name;
}

mf_status set_option(runtime *run, options *settings, const char *name, const char *text) {
    for (int k = 0; k < OPTION_COUNT; k++) {
        if (!is_named(&rules[k], name)) continue;
        const double value = parse(&rules[k], text);
        if (isnan(value)) return refuse(run, &rules[k], text);
        settings->value[k] = value;
        if (rules[k].kind == FOLDER)
            snprintf(settings->scratch, sizeof settings->scratch, "%s",
                     strcmp(text, "auto") == 0 ? "" : text);
        return MF_OK;
    }
    return report_unknown(run, "option", name, mf_describe_option);
}

mf_status set_options(runtime *run, options *settings, const char *list) {
    static const char blanks[] = " \t\r\n";
    mf_status status = MF_OK;
    for (list += strspn(list, blanks); *list && status == MF_OK; list += strspn(list, blanks)) {
        char item[MESSAGE_BYTES];
        const size_t length = strcspn(list, blanks);
        snprintf(item, sizeof item, "%.*s", (int)min64((int64_t)length, sizeof item), list);
        list += length;
        char *equals = strchr(item, '=');
        if (!equals || length >= sizeof item)
            return report(run, MF_BAD_CALL, "\"%.100s\" is not name=value", item);
        *equals = '\0';
        status = set_option(run, settings, item, equals + 1);
    }
    return status;
}
