/* The analysis, which outlives its system: many programs start over for each Newton step. */
#include "system.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* A coupled problem alternates between two patterns. Each one more would hold memory that the
 * program believes free. */
enum { SHELF_SIZE = 2 };

/* The shelf has the systems that were released last, the latest first, without their factors. */
static linear_system shelf[SHELF_SIZE];
static pthread_mutex_t shelf_lock = PTHREAD_MUTEX_INITIALIZER;

enum { KEY_ARRAYS = 4 };

/* A key_pieces says where the bytes of a pattern lie. A key is its numbers and then its arrays. */
typedef struct {
    int64_t numbers[6];
    struct {
        const void *data;
        size_t bytes;
    } arrays[KEY_ARRAYS];
    size_t bytes;
} key_pieces;

/* Starts that are out of order give no length here, and are refused by the analysis. */
static int64_t second_length(const pattern *p) {
    if (p->form == BY_ENTRIES) return p->count;
    const int64_t base = p->flags & MF_ONE_BASED ? 1 : 0;
    int64_t last = base;
    for (int64_t k = 0; k <= p->count; k++) {
        const int64_t start =
            p->flags & MF_INDEX64 ? ((const int64_t *)p->first)[k] : ((const int32_t *)p->first)[k];
        if (start < last || (k == 0 && start != base)) return 0;
        last = start;
    }
    return last - base;
}

static key_pieces pieces_of(const pattern *p) {
    const size_t index = p->flags & MF_INDEX64 ? sizeof(int64_t) : sizeof(int32_t);
    key_pieces key = {
        .numbers = {p->form, p->flags, p->is_definite, p->n, p->count, p->schur_count},
        .arrays = {{p->first, index * (size_t)(p->count + (p->form != BY_ENTRIES))},
                   {p->second, index * (size_t)second_length(p)},
                   {p->order, p->order ? sizeof *p->order * (size_t)p->n : 0},
                   {p->schur, sizeof *p->schur * (size_t)p->schur_count}},
        .bytes = sizeof key.numbers};
    for (int k = 0; k < KEY_ARRAYS; k++) key.bytes += key.arrays[k].bytes;
    return key;
}

static bool has_key(const linear_system *system, const key_pieces *key) {
    if (!system->key || system->key_bytes != key->bytes ||
        memcmp(system->key, key->numbers, sizeof key->numbers) != 0)
        return false;
    const char *next = system->key + sizeof key->numbers;
    for (int k = 0; k < KEY_ARRAYS; next += key->arrays[k++].bytes)
        if (key->arrays[k].bytes && memcmp(next, key->arrays[k].data, key->arrays[k].bytes) != 0)
            return false;
    return true;
}

/* Without the memory for a key, the pattern is analyzed again the next time. */
static void keep_key(linear_system *system, const key_pieces *key) {
    system->key_bytes = key->bytes;
    system->key = malloc(key->bytes);
    if (!system->key) return;
    char *next = mempcpy(system->key, key->numbers, sizeof key->numbers);
    for (int k = 0; k < KEY_ARRAYS; k++)
        if (key->arrays[k].bytes) next = mempcpy(next, key->arrays[k].data, key->arrays[k].bytes);
}

static void destroy(linear_system *system) {
    if (system->solver) mf.destroy(system->solver);
    free(system->key);
    *system = (linear_system){0};
}

static linear_system take_from_shelf(const key_pieces *key) {
    linear_system found = {0};
    pthread_mutex_lock(&shelf_lock);
    for (int k = 0; k < SHELF_SIZE && !found.solver; k++) {
        if (!has_key(&shelf[k], key)) continue;
        found = shelf[k];
        memmove(&shelf[k], &shelf[k + 1], sizeof *shelf * (size_t)(SHELF_SIZE - 1 - k));
        shelf[SHELF_SIZE - 1] = (linear_system){0};
    }
    pthread_mutex_unlock(&shelf_lock);
    return found;
}

void free_factors(linear_system *system) {
    if (system->solver) mf.free_factors(system->solver);
    system->has_factors = false;
}

void release_system(linear_system *system) {
    if (system->key) {
        free_factors(system);
        pthread_mutex_lock(&shelf_lock);
        const linear_system oldest = shelf[SHELF_SIZE - 1];
        memmove(&shelf[1], &shelf[0], sizeof *shelf * (SHELF_SIZE - 1));
        shelf[0] = *system;
        pthread_mutex_unlock(&shelf_lock);
        *system = oldest;
    }
    destroy(system);
}

static mf_status analyze(mf_solver *solver, const pattern *p, const void *values) {
    if (p->form == BY_ROWS)
        return mf.analyze_csr(solver, p->n, p->first, p->second, values, p->flags);
    return (p->form == BY_ENTRIES ? mf.analyze_coo : mf.analyze_elements)(
        solver, p->n, p->count, p->first, p->second, values, p->flags);
}

static mf_status prepare_solver(mf_solver *solver, const pattern *p, const void *values,
                                const mf_solver *source) {
    const unsigned base = p->flags & MF_ONE_BASED;
    mf_status status = p->is_definite ? mf.set(solver, "definite", "yes") : MF_OK;
    if (status == MF_OK && source) return mf.share_analysis(solver, source);
    if (status == MF_OK && p->order) status = mf.set_ordering(solver, p->n, p->order, base);
    if (status == MF_OK && p->schur_count)
        status = mf.set_schur(solver, p->schur_count, p->schur, base);
    if (status != MF_OK) return status;
    status = analyze(solver, p, values);
    return status == MF_BAD_INPUT && values ? analyze(solver, p, NULL) : status;
}

mf_status analyze_system(linear_system *system, const pattern *given, const void *values,
                         const linear_system *sibling) {
    note_arrival();
    if (!load_mfsolve()) return MF_BAD_CALL;
    const key_pieces key = pieces_of(given);
    system->has_factors = false;
    if (has_key(system, &key)) return MF_OK;

    const linear_system shelved = take_from_shelf(&key);
    release_system(system);
    *system = shelved;
    if (system->solver) return MF_OK;

    const mf_solver *source = sibling && has_key(sibling, &key) ? sibling->solver : NULL;
    *system = (linear_system){.flags = given->flags, .n = given->n, .is_new = !source};
    if (mf.create(&system->solver) != MF_OK) return lack_memory();
    const mf_status status = checked(system, prepare_solver(system->solver, given, values, source));
    if (status == MF_OK)
        keep_key(system, &key);
    else
        destroy(system);
    return status;
}
