/* Saved factors. docs/saved-factors.md defines the format, which every later release must read. */
#ifndef LIB_STORAGE_SAVED_H
#define LIB_STORAGE_SAVED_H
#include "lib/base/checked_file.h"
#include "lib/storage/factors.h"

#define SAVED_MAGIC "\x89MFSOLVE"
enum { SAVED_VERSION = 1 };

/* The bits of `kind`. */
enum {
    SAVED_SINGLE = 1 << 0,
    SAVED_COMPLEX = 1 << 1,
    SAVED_HERMITIAN = 1 << 2,
    SAVED_FLOAT_FACTORS = 1 << 3,
    SAVED_ONE_BASED = 1 << 4,
    SAVED_FULL = 1 << 5,
    SAVED_UNSYMMETRIC = 1 << 6,
    SAVED_PEELED = 1 << 7,
    SAVED_LDU = 1 << 8,
    SAVED_KINDS = 1 << 9
};

/* The saved_header starts the file, just as it is here. */
typedef struct {
    char magic[8];
    uint32_t version, kind;
    int64_t bytes; /* of the whole file */
    int64_t n, entries, fronts, levels;
    int64_t negative;
    double log_abs_determinant, phase;
} saved_header;

_Static_assert(sizeof(saved_header) == 80, "the header has no padding");

/* save_factors writes factors of the matrix's present values, wherever they lie. */
mf_status save_factors(runtime *run, sparse_matrix *a, const assembly_tree *tree, factors *stored,
                       const char *path);

/* The rest reads a file's sections, in this order. Each checks all that later code relies on for
 * its bounds, and returns whether all is well. */

/* read_header also finds the flags that the matrix was analyzed with. */
bool read_header(checked_file *file, saved_header *header, unsigned *flags);
/* read_saved_matrix needs the kernels of its type, and an empty `a`. */
bool read_saved_matrix(checked_file *file, const saved_header *header, unsigned flags,
                       sparse_matrix *a);
/* read_tree gives a tree that has no maps of A's entries, and so serves only to solve. */
bool read_tree(checked_file *file, const saved_header *header, const sparse_matrix *a,
               assembly_tree *tree);
/* read_fronts needs the kernels of the factors' type, and fills the host's records and the summary.
 */
bool read_fronts(checked_file *file, const saved_header *header, const assembly_tree *tree,
                 factors *stored);
bool read_null_space(checked_file *file, const assembly_tree *tree, factors *stored);

/* column_at returns where row 0 of a half's column j would lie. */
static inline char *column_at(const dense_front *half, int32_t j, int64_t scalar_bytes) {
    const int64_t lost = half->bands ? j - j % L_BAND_COLUMNS : 0;
    char *band = half->bands ? half->bands[j / L_BAND_COLUMNS] : half->l;
    return band + ((j - lost) * (half->ld - lost) - lost) * scalar_bytes;
}

#endif
