#include "matrix.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { HUGE_PAGE = 2 << 20 };

static const double GIBIBYTE = 1 << 30;

/* Linux grants more memory than it has and kills the process that uses it, so ask first. */
static bool machine_holds(double bytes) {
    long pages = sysconf(_SC_PHYS_PAGES);
    return pages <= 0 || bytes <= (double)pages * (double)sysconf(_SC_PAGESIZE);
}

void ask_for_huge_pages(void *array, size_t bytes) {
    size_t offset = (uintptr_t)array % (size_t)sysconf(_SC_PAGESIZE);
    if (bytes >= HUGE_PAGE) madvise((char *)array - offset, bytes + offset, MADV_HUGEPAGE);
}

static void *resized(void *array, int64_t count, size_t size, struct outcome *outcome) {
    double bytes = (double)count * (double)size;
    array = machine_holds(bytes) ? realloc(array, (size_t)(count > 0 ? count : 1) * size) : NULL;
    if (array)
        ask_for_huge_pages(array, (size_t)bytes);
    else
        record_failure(outcome, MF_NO_MEMORY, "out of memory: %" PRId64 " %s need %.1f GiB", count,
                       size == 1 ? "bytes" : "numbers", bytes / GIBIBYTE);
    return array;
}

bool resize_bytes(unsigned char **bytes, int64_t count, struct outcome *outcome) {
    unsigned char *array = resized(*bytes, count, sizeof *array, outcome);
    if (array) *bytes = array;
    return array;
}

bool resize_indices(int32_t **indices, int64_t count, struct outcome *outcome) {
    int32_t *array = resized(*indices, count, sizeof *array, outcome);
    if (array) *indices = array;
    return array;
}

bool resize_values(double **values, int64_t count, struct outcome *outcome) {
    double *array = resized(*values, count, sizeof *array, outcome);
    if (array) *values = array;
    return array;
}

bool triplets_resize(struct triplets *a, int64_t capacity, struct outcome *outcome) {
    int parts = triplets_parts(a);
    double bytes = (double)capacity * (double)(2 * sizeof *a->row + parts * sizeof *a->value);
    if (!machine_holds(bytes))
        return FAIL(outcome, MF_NO_MEMORY,
                    "out of memory: %" PRId64 " matrix entries need %.1f GiB", capacity,
                    bytes / GIBIBYTE);
    if (!resize_indices(&a->row, capacity, outcome) ||
        !resize_indices(&a->column, capacity, outcome) ||
        !resize_values(&a->value, capacity * parts, outcome))
        return false;
    a->capacity = capacity;
    return true;
}

bool triplets_reserve(struct triplets *a, int64_t capacity, struct outcome *outcome) {
    return capacity <= a->capacity || triplets_resize(a, capacity, outcome);
}

bool triplets_zero_at(const struct triplets *a, int64_t k) {
    return a->is_complex ? a->value[2 * k] == 0 && a->value[2 * k + 1] == 0 : a->value[k] == 0;
}

void triplets_drop(struct triplets *a, bool (*unwanted)(const struct triplets *a, int64_t k)) {
    int64_t kept = 0, parts = triplets_parts(a);
    for (int64_t k = 0; k < a->entries; k++) {
        if (unwanted(a, k)) continue;
        a->row[kept] = a->row[k];
        a->column[kept] = a->column[k];
        for (int part = 0; part < parts; part++)
            a->value[kept * parts + part] = a->value[k * parts + part];
        kept++;
    }
    a->entries = kept;
}

const char *triplets_empty_triangle(const struct triplets *a) {
    bool below = false, above = false;
    for (int64_t k = 0; k < a->entries; k++) {
        below |= a->row[k] > a->column[k] && !triplets_zero_at(a, k);
        above |= a->row[k] < a->column[k] && !triplets_zero_at(a, k);
    }
    return a->symmetric || below == above ? NULL : below ? "upper" : "lower";
}

/* Of one part of entry k's mirror image. */
static double image_part(const struct triplets *a, int64_t k, int part) {
    return mirror_sign(a->mirror, part) * a->value[k * triplets_parts(a) + part];
}

bool triplets_unfold(struct triplets *a, struct outcome *outcome) {
    const int64_t given = a->entries, parts = triplets_parts(a);
    if (!triplets_reserve(a, 2 * given, outcome)) return false;
    for (int64_t k = 0; k < given; k++) {
        if (a->row[k] == a->column[k]) continue;
        a->row[a->entries] = a->column[k];
        a->column[a->entries] = a->row[k];
        for (int part = 0; part < parts; part++)
            a->value[a->entries * parts + part] = image_part(a, k, part);
        a->entries++;
    }
    a->symmetric = false;
    a->mirror = MIRROR_SAME;
    return true;
}

void triplets_multiply(const struct triplets *a, bool transposed, const double *x, double *y) {
    const int parts = triplets_parts(a);
    const int32_t *row = transposed ? a->column : a->row, *column = transposed ? a->row : a->column;
    for (int64_t k = 0; k < a->entries; k++)
        for (int part = 0; part < parts; part++) {
            int64_t i = row[k] - 1, j = column[k] - 1;
            y[i * parts + part] += a->value[k * parts + part] * x[j];
            if (a->symmetric && i != j) y[j * parts + part] += image_part(a, k, part) * x[i];
        }
}

bool triplets_to_dense(const struct triplets *a, struct dense *b, struct outcome *outcome) {
    const int parts = triplets_parts(a);
    if (!dense_create(b, a->rows, a->columns, a->is_complex, outcome)) return false;
    for (int64_t k = 0; k < a->entries; k++)
        for (int part = 0; part < parts; part++) {
            int64_t i = a->row[k] - 1, j = a->column[k] - 1;
            b->value[(i + j * b->rows) * parts + part] += a->value[k * parts + part];
            if (a->symmetric && i != j)
                b->value[(j + i * b->rows) * parts + part] += image_part(a, k, part);
        }
    return true;
}

bool dense_to_triplets(const struct dense *b, struct triplets *a, struct outcome *outcome) {
    const int parts = dense_parts(b);
    const struct triplets all = {.is_complex = b->is_complex, .value = b->value};
    int64_t nonzeros = 0;
    for (int64_t k = 0; k < b->rows * b->columns; k++) nonzeros += !triplets_zero_at(&all, k);
    *a = (struct triplets){.rows = b->rows, .columns = b->columns, .is_complex = b->is_complex};
    if (!triplets_resize(a, nonzeros, outcome)) return false;
    for (int64_t k = 0; k < b->rows * b->columns; k++) {
        if (triplets_zero_at(&all, k)) continue;
        a->row[a->entries] = (int32_t)(k % b->rows + 1);
        a->column[a->entries] = (int32_t)(k / b->rows + 1);
        memcpy(a->value + a->entries++ * parts, b->value + k * parts, parts * sizeof *a->value);
    }
    return true;
}

bool dense_create(struct dense *b, int64_t rows, int64_t columns, bool is_complex,
                  struct outcome *outcome) {
    *b = (struct dense){.rows = rows, .columns = columns, .is_complex = is_complex};
    const size_t size = dense_parts(b) * sizeof *b->value;
    double bytes = (double)rows * (double)columns * (double)size;
    if (machine_holds(bytes)) b->value = calloc((size_t)(rows * columns), size);
    if (!b->value)
        return FAIL(outcome, MF_NO_MEMORY,
                    "out of memory: %" PRId64 " x %" PRId64 " values need %.1f GiB", rows, columns,
                    bytes / GIBIBYTE);
    return true;
}

bool dense_make_complex(struct dense *b, struct outcome *outcome) {
    const int64_t count = b->rows * b->columns;
    if (b->is_complex) return true;
    if (!resize_values(&b->value, 2 * count, outcome)) return false;
    for (int64_t k = count - 1; k >= 0; k--) b->value[2 * k] = b->value[k], b->value[2 * k + 1] = 0;
    b->is_complex = true;
    return true;
}

bool dense_split_or_join(struct dense *b, struct outcome *outcome) {
    const int64_t count = b->rows * b->columns * dense_parts(b) / 2;
    struct dense other;
    if (!dense_create(&other, b->rows, b->is_complex ? 2 * b->columns : b->columns / 2,
                      !b->is_complex, outcome))
        return false;
    for (int64_t k = 0; k < 2 * count; k++) {
        const int64_t apart = k / 2 + k % 2 * count;
        other.value[b->is_complex ? apart : k] = b->value[b->is_complex ? k : apart];
    }
    dense_free(b);
    *b = other;
    return true;
}

void triplets_free(struct triplets *a) {
    free(a->row);
    free(a->column);
    free(a->value);
    free(a->labels);
    *a = (struct triplets){0};
}

void dense_free(struct dense *b) {
    free(b->value);
    *b = (struct dense){0};
}
