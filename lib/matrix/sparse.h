/* The caller's matrix, checked and brought into one form: both triangles, by sorted rows. */
#ifndef LIB_MATRIX_SPARSE_H
#define LIB_MATRIX_SPARSE_H
#include "lib/device/link.h"
#include "lib/matrix/scaling.h"

/* A front's rows are counted in 32 bits, with room for the last tile. */
#define MAX_UNKNOWNS (INT32_MAX - 1024)

typedef enum { BY_ROWS, BY_COLUMNS, AS_TRIPLETS, BY_ELEMENTS } sparse_layout;

/* A given_pattern is the arguments of mf_analyze_*. */
typedef struct {
    sparse_layout layout;
    int64_t n;
    int64_t entries;   /* of triplets; the starts tell it otherwise */
    const void *major; /* the starts, or the triplets' rows */
    const void *minor; /* the index of each entry, or the triplets' columns */
    unsigned flags;
    int64_t elements; /* whose lists of unknowns are the entries */
} given_pattern;

static inline int64_t base_of(const given_pattern *given) {
    return given->flags & MF_ONE_BASED ? 1 : 0;
}

/* index_at returns the caller's k-th index, counted from 0. */
static inline int64_t index_at(const given_pattern *given, const void *array, int64_t k) {
    const int64_t raw =
        given->flags & MF_INDEX64 ? ((const int64_t *)array)[k] : ((const int32_t *)array)[k];
    return (int64_t)((uint64_t)raw - base_of(given));
}

/* shown returns an index as the caller would write it. */
static inline int64_t shown(const given_pattern *given, int64_t index) {
    return (int64_t)((uint64_t)index + base_of(given));
}

/* value_of_term returns the number of the caller's value that a term of csr_sources stands for. */
static inline int64_t value_of_term(int64_t term) { return term < 0 ? ~term : term; }

/* The pattern is that of A + Aᵀ. These marks say which of an entry's two sides the caller gave. */
enum { GIVEN = 1, MIRROR_GIVEN = 2 };

static inline uint8_t sides_of(const csr_sources *sources, int64_t p) {
    uint8_t sides = 0;
    const int64_t end = sources->start ? sources->start[p + 1] : p + 1;
    for (int64_t t = sources->start ? sources->start[p] : p; t < end; t++)
        sides |= sources->term[t] < 0 ? MIRROR_GIVEN : GIVEN;
    return sides;
}

/* type_of returns the scalar type that an analysis's flags name. */
static inline int type_of(unsigned flags) {
    return (flags & MF_SINGLE ? OF_FLOATS : 0) + (flags & MF_COMPLEX ? COMPLEX_SYMMETRIC : 0) +
           (flags & MF_HERMITIAN ? COMPLEX_HERMITIAN : 0);
}

/* A schur_list is the unknowns that are not to be eliminated. */
typedef struct {
    int32_t count, *unknown;
    int32_t *place; /* of each of the matrix's unknowns in that list, or -1 */
} schur_list;

/* The places that can have a matrix's values. Where the peers have them, the host has the units. */
enum { ON_HOST = 1, ON_GPU = 2, ON_PEERS = 4 };

/* A matrix_form says what the present values have turned out to be. */
typedef enum {
    SYMMETRIC_FORM,
    PEELED_FORM, /* symmetric but for cleared rows: `csr` has what is left (kernels/sides.h) */
    GENERAL_FORM
} matrix_form;

/* A gpu_copy is the copy of a matrix on a GPU. Its block is empty while there is none. */
typedef struct {
    gpu_link *link;
    extent block;
    gpu_matrix device;
    int32_t *schur_place;
} gpu_copy;

/* Any code may read the pattern in `csr`. Its values are reached through lib/matrix/values.h. */
typedef struct {
    runtime *run;
    arena memory; /* of the pattern, which never changes and may be shared */
    csr_matrix csr;
    csr_sources sources;
    bool may_be_unsymmetric;
    bool is_forest; /* of a batch, whose members name their own faults */
    bool is_loaded; /* from saved factors, so that the order of the caller's values is lost */
    schur_list schur;
    int64_t given_entries;  /* the length of the caller's values */
    int64_t *element_start; /* among those; NULL for a matrix given by its entries */
    int base;               /* the caller's first index, which messages count from too */

    arena value_memory;
    double *work;      /* a second array of units */
    other_sides other; /* if it may be unsymmetric */
    matrix_form form;
    bool stays_general; /* while new values are to be solved for with the factors of L D U */
    gpu_copy gpu;
    int64_t version; /* counts the sets of values that were offered; 0 if there is none to keep */
    unsigned valid;  /* the places that have that set: none if it was refused */
    scaling_summary scaling;
    unsigned scaled_on; /* the place that has the units of that summary, even of earlier values */
} sparse_matrix;

static inline structure structure_of(const sparse_matrix *a) {
    return a->form == GENERAL_FORM ? LDU : LDLT;
}

/* check_unknowns reports MF_BAD_INPUT for a number of unknowns that no matrix can have. */
mf_status check_unknowns(runtime *run, int64_t n);
/* check_pattern checks the sizes, the pointers and the starts, and sets given->entries. */
mf_status check_pattern(runtime *run, given_pattern *given);

/* import_pattern checks the indices, and builds the pattern of `a`, whose arena must be empty. */
mf_status import_pattern(runtime *run, given_pattern given, sparse_matrix *a);

/* An import starts with empty_matrix, and ends with allocate_values, which may find no memory. */
sparse_matrix empty_matrix(runtime *run, const given_pattern *given);
bool allocate_values(runtime *run, sparse_matrix *a);

/* share_pattern gives an empty `a` the pattern of `source`, and room for values of its own. */
mf_status share_pattern(runtime *run, const sparse_matrix *source, sparse_matrix *a);

void clear_matrix(sparse_matrix *a);

/* mark_schur_unknowns checks the list against an imported matrix, and gives it a copy. */
mf_status mark_schur_unknowns(runtime *run, const int32_t *unknowns, int32_t count,
                              sparse_matrix *a);

#endif
