/* What --info tells of a file. */
#include "formats.h"
#include "input.h"

/* The pieces are the same for any number of threads, and so is the sum. */
enum { PIECES = 256, LEAST_PARALLEL_ENTRIES = 100000 };

/* A stiffness matrix sums to almost nothing, so the error of each addition is kept. */
struct sum {
    double rounded, error;
};

static inline void add(struct sum *sum, double term) {
    double rounded = sum->rounded + term, added = rounded - sum->rounded;
    sum->error += (sum->rounded - (rounded - added)) + (term - added);
    sum->rounded = rounded;
}

/* Of the real parts, or of the imaginary ones. A dense matrix comes as triplets with no indices. */
static double sum_of_part(const struct triplets *a, int part) {
    int parts = triplets_parts(a);
    double off_diagonal = 1 + mirror_sign(a->mirror, part);
    struct sum pieces[PIECES], total = {0};
#pragma omp parallel for if (a->entries >= LEAST_PARALLEL_ENTRIES)
    for (int p = 0; p < PIECES; p++) {
        struct sum sum = {0};
        for (int64_t k = a->entries * p / PIECES; k < a->entries * (p + 1) / PIECES; k++) {
            bool mirrored = a->symmetric && a->row[k] != a->column[k];
            add(&sum, (mirrored ? off_diagonal : 1) * a->value[k * parts + part]);
        }
        pieces[p] = sum;
    }
    for (int p = 0; p < PIECES; p++) {
        add(&total, pieces[p].rounded);
        total.error += pieces[p].error;
    }
    return total.rounded + total.error;
}

static struct file_facts facts_of(const struct stored *stored) {
    const struct shape *shape = &stored->shape;
    struct triplets a = stored->sparse;
    if (stored->is_full)
        a = (struct triplets){.entries = shape->entries,
                              .is_complex = stored->full.is_complex,
                              .value = stored->full.value};
    return (struct file_facts){.rows = shape->rows,
                               .columns = shape->columns,
                               .entries = shape->entries,
                               .symmetric = a.symmetric && a.mirror == MIRROR_SAME,
                               .sum = sum_of_part(&a, 0),
                               .sum_imaginary = a.is_complex ? sum_of_part(&a, 1) : 0};
}

bool read_facts(const char *path, struct file_facts *facts, struct outcome *outcome) {
    struct contents contents = {0};
    bool done = read_file(path, (struct purpose){AS_ANYTHING}, &contents, outcome);
    if (done) *facts = facts_of(&contents.matrix);
    contents_free(&contents);
    return done;
}
