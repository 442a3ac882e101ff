#include "elements.h"

#include <inttypes.h>

/* A pattern's element has entries by the square of its variables, and no values to pay for them. */
enum { LARGEST_PATTERN_ELEMENT = 1000, LARGEST_ELEMENT = 1000000 };

bool count_element_entries(struct text *text, const struct lists *elements, struct shape *shape) {
    int largest = shape->field == PATTERN_FIELD ? LARGEST_PATTERN_ELEMENT : LARGEST_ELEMENT;
    shape->entries = 0;
    for (int64_t e = 0; e < elements->count; e++) {
        int64_t order = list_start(elements, e + 1) - list_start(elements, e);
        if (order > largest)
            return REFUSE_AT(text, elements->line,
                             "element %" PRId64 " has %" PRId64 " variables, which is more than %d",
                             e + 1, order, largest);
        shape->entries += entries_of_full(order, order, shape->symmetry);
    }
    return true;
}

/* Entry k stands for itself and its mirror image, which is the one to keep above the diagonal. A
 * collapsed element names a variable twice, and so puts both on the diagonal. */
static void fold_entry(struct triplets *a, int64_t k) {
    int32_t i = a->row[k], j = a->column[k];
    if (i > j) return;
    a->row[k] = j;
    a->column[k] = i;
    for (int part = 0; part < triplets_parts(a); part++) {
        double *value = &a->value[k * triplets_parts(a) + part];
        *value *= mirror_sign(a->mirror, part) + (i == j);
    }
}

void place_element_entries(const struct lists *elements, struct triplets *a) {
    int64_t k = 0, gap = a->mirror == MIRROR_NEGATIVE;
    for (int64_t e = 0; e < elements->count; e++) {
        int64_t start = list_start(elements, e), end = list_start(elements, e + 1);
        for (int64_t q = start; q < end; q++)
            for (int64_t p = a->symmetric ? q + gap : start; p < end; p++, k++) {
                a->row[k] = list_index(elements, p);
                a->column[k] = list_index(elements, q);
                if (a->symmetric && p != q) fold_entry(a, k);
            }
    }
}
