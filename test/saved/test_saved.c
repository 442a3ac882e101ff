/* Saved factors: they solve as the ones that were saved, and a bad file is refused with its cause.
 */
#include "test/support/general.h"
#include "test/support/models.h"
#include "test/support/random.h"
#include "test/support/structures.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static char folder[] = "saved-XXXXXX", path[64], other_path[64];

static char *contents_of(const char *name, int64_t *bytes) {
    struct stat facts = {0};
    FILE *file = fopen(name, "rb");
    if (!CHECK(file && stat(name, &facts) == 0)) exit(EXIT_FAILURE);
    char *data = allocate(facts.st_size + 1, 1);
    *bytes = (int64_t)fread(data, 1, facts.st_size, file);
    fclose(file);
    return data;
}

static void write_file(const char *name, const char *data, int64_t bytes) {
    FILE *file = fopen(name, "wb");
    if (!CHECK(file && (int64_t)fwrite(data, 1, bytes, file) == bytes)) exit(EXIT_FAILURE);
    fclose(file);
}

static void check_same_file(const char *one, const char *other) {
    int64_t bytes[2];
    char *data[] = {contents_of(one, &bytes[0]), contents_of(other, &bytes[1])};
    CHECK(bytes[0] == bytes[1] && memcmp(data[0], data[1], bytes[0]) == 0);
    free(data[0]), free(data[1]);
}

static void check_same_statistics(mf_solver *one, mf_solver *other) {
    static const char *const names[] = {"n",
                                        "fronts",
                                        "factor_entries",
                                        "negative",
                                        "zero",
                                        "null_unknowns",
                                        "delayed_pivots",
                                        "log_abs_determinant",
                                        "determinant_angle",
                                        "factor_bits"};
    for (int k = 0; k < COUNT(names); k++) {
        double values[2] = {0};
        note(NOTE_OPTIONS, "%s", names[k]);
        CHECK_EQUAL(mf_get(one, names[k], &values[0]), mf_get(other, names[k], &values[1]));
        CHECK_EQUAL(values[0], values[1]);
    }
}

/* check_round_trip takes a factored solver, and a b in the library's form that has a solution. */
static void check_round_trip(mf_solver *solver, unsigned flags, unsigned way, const void *b) {
    const int64_t n = (int64_t)get(solver, "n"), bytes = n * bytes_of_scalar(flags);
    const mf_status verdict = get(solver, "zero") > 0 ? MF_SINGULAR : MF_OK;
    char *x = allocate(2 * bytes, 1);
    CHECK_OK(solver, mf_solve(solver, 1, b, n, x, n, way));
    CHECK_OK(solver, mf_save(solver, path));
    for (int on_host = 0; on_host < 1 + on_gpu(); on_host++) {
        mf_solver *loaded = new_solver();
        if (on_host) set(loaded, "device", "cpu");
        CHECK_STATUS(loaded, mf_load(loaded, path), verdict);
        check_same_statistics(solver, loaded);
        CHECK_OK(loaded, mf_save(loaded, other_path));
        check_same_file(path, other_path);
        CHECK_OK(loaded, mf_solve(loaded, 1, b, n, x + bytes, n, way));
        if (!has_more_options()) CHECK_EQUAL(get(loaded, "gpu_fronts") > 0, on_gpu() && !on_host);
        if (!on_host && !(on_gpu() && has_more_options())) CHECK(memcmp(x, x + bytes, bytes) == 0);
        number *first = allocate(n, sizeof *first);
        unpack(x, n, flags, first);
        if (verdict == MF_OK)
            CHECK_BELOW(relative_distance(x + bytes, flags, first, n),
                        sqrt(epsilon_of(flags)) * 30);
        free(first);
        mf_destroy(loaded);
    }
    free(x);
}

static void check_symmetric(typed_matrix a, const char *precision) {
    mf_solver *solver = shared_solver();
    set(solver, "precision", precision);
    number *x = random_numbers(a.real.n, a.flags), *b = allocate(a.real.n, sizeof *b);
    multiply_typed(&a, x, b);
    void *given = packed(b, a.real.n, a.flags);
    if (CHECK_AT_MOST(MF_OK, analyze_and_factor(solver, &a, 0)))
        check_round_trip(solver, a.flags, 0, given);
    free(x), free(b), free(given);
    free_typed(&a);
}

static void of_type(unsigned flags) {
    check_symmetric(with_random_phases(grid_matrix(5, 4, 4, 2, TINY_DIAGONAL), flags), "native");
}

static void symmetric_matrices(void) {
    for_each_type(of_type);
    note(NOTE_MATRIX, "others");
    check_symmetric(with_random_phases(two_front_matrix(730, 30, 300, MIXED_SIGNS), 0), "native");
    check_symmetric(with_random_phases(grid_matrix(6, 5, 4, 1, MIXED_SIGNS), 0), "mixed");
    for (int32_t pendulums = 0; pendulums <= 30; pendulums += 30) {
        matrix a = truss_matrix(3, UNSUPPORTED);
        add_pendulums(&a, pendulums);
        check_symmetric(with_random_phases(a, 0), "native");
    }
}

static void unsymmetric_matrices(void) {
    for (int k = 0; k < 8; k++) {
        const unsigned flags = k < 4 ? 0 : MF_COMPLEX, way = k % 3 ? MF_TRANSPOSE : 0;
        note(NOTE_MATRIX, "draw %d", k);
        general a = k % 4 == 0   ? reducible(90, flags)
                    : k % 4 == 1 ? flow(11, flags)
                                 : convection(8, k % 2, flags);
        if (k % 4 == 0) shuffle(&a);
        for (int32_t j = 0; j < a.n && k % 4 > 1; j++)
            put(&a, 9, j, k % 2 ? entry_at_place(&a, 30, j) : j == 9);
        mf_solver *solver = shared_solver();
        number *x = random_numbers(a.n, flags), *b = general_product(&a, way, x);
        void *given = packed(b, a.n, flags);
        CHECK_OK(solver, analyze_general(solver, &a, true));
        CHECK_STATUS(solver, factor_general(solver, &a), k % 4 == 3 ? MF_SINGULAR : MF_OK);
        check_round_trip(solver, flags, way, given);
        free(x), free(b), free(given);
        free_general(&a);
    }
}

static void loaded_factors_can_be_bettered(void) {
    matrix a = behind_a_tiny_pivot(5e-19);
    mf_solver *solver = shared_solver();
    set(solver, "ordering", "natural");
    set(solver, "pivot_threshold", "0");
    analyze(solver, &a);
    CHECK_OK(solver, mf_factor(solver, a.value, 0));
    CHECK_OK(solver, mf_save(solver, path));
    solver = shared_solver();
    CHECK_OK(solver, mf_load(solver, path));
    check_solves(solver, &a);
    CHECK_CONTAINS(mf_message(solver), "factored again");
    free_matrix(&a);
}

/* Each sample is of a matrix that is given here, by rows. They must load for ever. */
static void samples_of_version_1(void) {
    enum { N = 4 };
    static const struct {
        const char *name;
        unsigned flags;
        double zero, log_abs_determinant;
        number a[N][N];
    } samples[] = {
        {"saddle",
         0,
         0,
         2.302585092994046,
         {{2, 1, 0, 0},
          {1, 3, 0, 0},
          {0, 0, 0, 1.4142135623730951},
          {0, 0, 1.4142135623730951, 0}}},
        {"blocks",
         MF_COMPLEX,
         0,
         2.995732273553991,
         {{0, 2 * I, 0, 0}, {1, 1, 0, 3}, {4, 0, 0, 2}, {0, 1, 1, 1}}},
        {"singular", 0, 1, -INFINITY, {{1, 2, 0, 0}, {3, 6, 0, 0}, {0, 1, 2, 1}, {0, 0, 5, 1}}},
        {"cleared",
         MF_SINGLE,
         0,
         3.091042453358316,
         {{2, 0, 0, 0}, {1, 4, 1, 0}, {0, 1, 3, 0}, {0, 0, 0, 1}}}};
    for (int k = 0; k < COUNT(samples); k++) {
        note(NOTE_MATRIX, "%s", samples[k].name);
        general a = empty_general(N, samples[k].flags);
        for (int p = 0; p < N * N; p++)
            if (samples[k].a[p / N][p % N] != 0) put(&a, p / N, p % N, samples[k].a[p / N][p % N]);
        char name[4096];
        snprintf(name, sizeof name, "%s/%s.factors", SAMPLES, samples[k].name);
        mf_solver *solver = shared_solver();
        CHECK_STATUS(solver, mf_load(solver, name), samples[k].zero ? MF_SINGULAR : MF_OK);
        CHECK_EQUAL(get(solver, "zero"), samples[k].zero);
        CHECK_NEAR(get(solver, "log_abs_determinant"), samples[k].log_abs_determinant, 1e-6);
        check_general_solves(solver, &a, 0);
        check_general_solves(solver, &a, MF_TRANSPOSE);
        CHECK_EQUAL(strlen(mf_message(solver)), 0);
        free_general(&a);
    }
}

static void check_refused(const char *data, int64_t bytes, const char *cause) {
    mf_solver *solver = shared_solver();
    write_file(path, data, bytes);
    CHECK_STATUS(solver, mf_load(solver, path), MF_BAD_INPUT);
    CHECK_CONTAINS(mf_message(solver), cause);
    CHECK_STATUS(solver, mf_solve(solver, 0, NULL, 4, NULL, 4, 0), MF_BAD_CALL);
}

static void bad_files(void) {
    enum { VERSION_AT = 8, LENGTH_AT = 16, LENGTH_END = 24 };
    int64_t bytes;
    char *data = contents_of(SAMPLES "/singular.factors", &bytes);
    for (int64_t k = 0; k < bytes; k++) {
        note(NOTE_OPTIONS, "byte %ld", (long)k);
        check_refused(data, k, "is truncated");
        data[k] ^= 4;
        check_refused(data, bytes,
                      k < VERSION_AT                     ? "not a file of saved factors"
                      : k < VERSION_AT + 4               ? "newer mfsolve"
                      : k >= LENGTH_AT && k < LENGTH_END ? path
                                                         : "is damaged");
        data[k] ^= 4;
    }
    check_refused(data, bytes + 1, "longer than it says");
    free(data);
}

static void calls_and_paths(void) {
    const int32_t row[] = {1, 1, 2, 1}, column[] = {1, 2, 2, 1};
    const double values[] = {1, 2, 7, 3};
    mf_solver *solver = new_solver();
    CHECK_STATUS(solver, mf_save(solver, path), MF_BAD_CALL);
    CHECK_STATUS(solver, mf_load(solver, NULL), MF_BAD_CALL);
    CHECK_STATUS(solver, mf_load(solver, "no such file"), MF_IO_FAILED);
    CHECK_CONTAINS(mf_message(solver), "cannot read no such file");
    CHECK_OK(solver, mf_analyze_coo(solver, 2, 4, row, column, values, MF_ONE_BASED));
    CHECK_OK(solver, mf_factor(solver, values, 0));
    CHECK_STATUS(solver, mf_save(solver, folder), MF_IO_FAILED);
    CHECK_STATUS(solver, mf_save(solver, "no such folder/file"), MF_IO_FAILED);

    struct stat facts;
    write_file(path, "old", 3);
    remove(other_path);
    CHECK(chmod(path, 0600) == 0 && symlink(strchr(path, '/') + 1, other_path) == 0);
    CHECK_OK(solver, mf_save(solver, other_path));
    CHECK(lstat(other_path, &facts) == 0 && S_ISLNK(facts.st_mode) && remove(other_path) == 0);
    CHECK(stat(path, &facts) == 0 && (facts.st_mode & 0777) == 0600);
    CHECK_OK(solver, mf_update_values(solver, values, 0));
    CHECK_STATUS(solver, mf_save(solver, path), MF_BAD_CALL);

    int64_t rows[3], columns[3];
    double entries[3];
    unsigned flags = 0;
    CHECK_OK(solver, mf_load(solver, path));
    CHECK_EQUAL(get(solver, "entries"), 3);
    CHECK_OK(solver, mf_get_matrix(solver, rows, columns, entries, &flags));
    CHECK(flags == MF_ONE_BASED && rows[1] == 2 && columns[1] == 1 && entries[0] == 4 &&
          entries[1] == 2 && entries[2] == 7);
    CHECK_STATUS(solver, mf_factor(solver, values, 0), MF_BAD_CALL);
    CHECK_CONTAINS(mf_message(solver), "needs mf_analyze_* after mf_load");

    CHECK_OK(solver, mf_analyze_coo(solver, 0, 0, NULL, NULL, NULL, 0));
    CHECK_OK(solver, mf_factor(solver, NULL, 0));
    CHECK_OK(solver, mf_save(solver, path));
    CHECK_OK(solver, mf_load(solver, path));
    mf_destroy(solver);
}

int main(int argc, char **argv) {
    const test_case cases[] = {CASE(symmetric_matrices),
                               CASE(unsymmetric_matrices),
                               CASE(loaded_factors_can_be_bettered),
                               CASE(samples_of_version_1),
                               CASE(bad_files),
                               CASE(calls_and_paths)};
    if (!mkdtemp(folder)) return EXIT_FAILURE;
    snprintf(path, sizeof path, "%s/one", folder);
    snprintf(other_path, sizeof other_path, "%s/other", folder);
    const int status = run_on_device(argc, argv, cases, COUNT(cases));
    remove(path), remove(other_path);
    return rmdir(folder) == 0 ? status : EXIT_FAILURE; /* no draft may be left */
}
