/* The matrix of saved factors, from which the command makes b and draws the page. */
#include "run.h"

#include <stdlib.h>

static bool refuse(struct run *run, mf_status status) {
    return FAIL(&run->outcome, status, "%s", mf_message(run->solver));
}

static bool fetch_entries(struct run *run, int64_t *row, int64_t *column) {
    struct triplets *a = &run->a;
    const mf_status status = mf_get_matrix(run->solver, row, column, a->value, NULL);
    if (status != MF_OK) return refuse(run, status);
    for (a->entries = 0; a->entries < a->capacity; a->entries++) {
        a->row[a->entries] = (int32_t)(row[a->entries] + run->counts_from_zero);
        a->column[a->entries] = (int32_t)(column[a->entries] + run->counts_from_zero);
    }
    return true;
}

bool take_loaded_matrix(struct run *run) {
    unsigned flags = 0;
    const mf_status status = mf_get_matrix(run->solver, NULL, NULL, NULL, &flags);
    if (status != MF_OK) return refuse(run, status);
    const int64_t n = (int64_t)statistic_of(run, "n"),
                  count = (int64_t)statistic_of(run, "entries");
    if (flags & MF_SINGLE || n == 0)
        return FAIL(&run->outcome, MF_BAD_INPUT, "%s: the matrix %s", matrix_name(run),
                    n ? "is in floats, and the command works in doubles" : "has no rows");
    run->counts_from_zero = !(flags & MF_ONE_BASED);
    run->a = (struct triplets){.rows = n,
                               .columns = n,
                               .symmetric = !(flags & (MF_FULL | MF_UNSYMMETRIC)),
                               .mirror = flags & MF_HERMITIAN ? MIRROR_CONJUGATE : MIRROR_SAME,
                               .is_complex = flags & (MF_COMPLEX | MF_HERMITIAN)};
    unsigned char *room = NULL;
    const bool done = triplets_resize(&run->a, count, &run->outcome) &&
                      resize_bytes(&room, 2 * count * (int64_t)sizeof(int64_t), &run->outcome) &&
                      fetch_entries(run, (int64_t *)room, (int64_t *)room + count);
    free(room);
    return done;
}
