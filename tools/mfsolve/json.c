/* The run as one JSON object. */
#include "run.h"

#include <float.h>
#include <math.h>

/* The length of the well-formed UTF-8 sequence that starts here, or 0 (RFC 3629, section 4). */
static int sequence_length(const unsigned char *text) {
    unsigned char lead = text[0];
    if (lead < 0x80) return 1;
    if (lead < 0xc2 || lead > 0xf4) return 0;
    /* The second byte rules out overlong forms, surrogates, and anything above U+10FFFF. */
    if ((lead == 0xe0 && text[1] < 0xa0) || (lead == 0xed && text[1] > 0x9f) ||
        (lead == 0xf0 && text[1] < 0x90) || (lead == 0xf4 && text[1] > 0x8f))
        return 0;
    int length = 2 + (lead >= 0xe0) + (lead >= 0xf0);
    for (int k = 1; k < length; k++)
        if ((text[k] & 0xc0) != 0x80) return 0;
    return length;
}

/* A file name may hold any bytes; those that are not UTF-8 become the replacement character. */
static void print_string(FILE *file, const char *string) {
    fputc('"', file);
    for (const unsigned char *c = (const unsigned char *)string; *c;) {
        int length = sequence_length(c);
        if (length == 0)
            fputs("\\ufffd", file);
        else if (*c == '"' || *c == '\\')
            fprintf(file, "\\%c", *c);
        else if (*c < ' ')
            fprintf(file, "\\u%04x", *c);
        else
            fwrite(c, 1, (size_t)length, file);
        c += length ? length : 1;
    }
    fputc('"', file);
}

static void print_number(FILE *file, const char *key, double value) {
    if (isfinite(value))
        fprintf(file, ",\n  \"%s\": %.*g", key, DBL_DECIMAL_DIG, value);
    else
        fprintf(file, ",\n  \"%s\": null", key);
}

static void print_facts(FILE *file, const struct file_facts *facts) {
    print_number(file, "rows", (double)facts->rows);
    print_number(file, "columns", (double)facts->columns);
    print_number(file, "entries", (double)facts->entries);
    fprintf(file, ",\n  \"symmetric\": %s", facts->symmetric ? "true" : "false");
    print_number(file, "sum", facts->sum);
    print_number(file, "sum_imaginary", facts->sum_imaginary);
}

static void print_statistics(FILE *file, const struct run *run) {
    for (int k = 0; run->solver && mf_describe_statistic(k); k++) {
        const char *name = mf_describe_statistic(k)->name;
        double value = 0;
        if (mf_get(run->solver, name, &value) == MF_OK) print_number(file, name, value);
    }
    if (run->has_solution_error) print_number(file, "solution_error", run->solution_error);
}

void print_json(FILE *file, const struct run *run) {
    fprintf(file, "{\n  \"status\": \"%s\",\n  \"message\": ", mf_status_name(run->outcome.status));
    print_string(file, run->outcome.message);
    if (run->has_facts)
        print_facts(file, &run->facts);
    else
        print_statistics(file, run);
    fputs("\n}\n", file);
}
