#include "matrix.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

static const double GIBIBYTE = 1 << 30;

/* Linux grants more memory than it has and kills the process that uses it, so ask first. */
static bool machine_holds(double bytes) {
    long pages = sysconf(_SC_PHYS_PAGES);
    return pages <= 0 || bytes <= (double)pages * (double)sysconf(_SC_PAGESIZE);
}

/* Grows the three arrays; those that cannot grow stay as they were. */
static bool grow(struct triplets *a, size_t capacity) {
    int32_t *row = realloc(a->row, capacity * sizeof *row);
    if (row) a->row = row;
    int32_t *column = realloc(a->column, capacity * sizeof *column);
    if (column) a->column = column;
    double *value = realloc(a->value, capacity * sizeof *value);
    if (value) a->value = value;
    return row && column && value;
}

bool triplets_reserve(struct triplets *a, int64_t capacity, struct outcome *outcome) {
    if (capacity <= a->capacity) return true;
    double bytes = (double)capacity * (sizeof *a->row + sizeof *a->column + sizeof *a->value);
    if (!machine_holds(bytes) || !grow(a, (size_t)capacity))
        return FAIL(outcome, MF_NO_MEMORY,
                    "out of memory: %" PRId64 " matrix entries need %.1f GiB", capacity,
                    bytes / GIBIBYTE);
    a->capacity = capacity;
    return true;
}

void triplets_multiply(const struct triplets *a, const double *x, double *y) {
    for (int64_t k = 0; k < a->entries; k++) {
        int64_t i = a->row[k] - 1, j = a->column[k] - 1;
        y[i] += a->value[k] * x[j];
        if (a->symmetric && i != j) y[j] += a->value[k] * x[i];
    }
}

bool triplets_to_dense(const struct triplets *a, struct dense *b, struct outcome *outcome) {
    if (!dense_create(b, a->rows, a->columns, outcome)) return false;
    for (int64_t k = 0; k < a->entries; k++) {
        int64_t i = a->row[k] - 1, j = a->column[k] - 1;
        b->value[i + j * b->rows] += a->value[k];
        if (a->symmetric && i != j) b->value[j + i * b->rows] += a->value[k];
    }
    return true;
}

bool dense_create(struct dense *b, int64_t rows, int64_t columns, struct outcome *outcome) {
    double bytes = (double)rows * (double)columns * sizeof *b->value;
    *b = (struct dense){.rows = rows, .columns = columns};
    if (machine_holds(bytes)) b->value = calloc((size_t)(rows * columns), sizeof *b->value);
    if (!b->value)
        return FAIL(outcome, MF_NO_MEMORY,
                    "out of memory: %" PRId64 " x %" PRId64 " values need %.1f GiB", rows, columns,
                    bytes / GIBIBYTE);
    return true;
}

void triplets_free(struct triplets *a) {
    free(a->row);
    free(a->column);
    free(a->value);
    *a = (struct triplets){0};
}

void dense_free(struct dense *b) {
    free(b->value);
    *b = (struct dense){0};
}
