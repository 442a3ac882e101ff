/* Our own nested dissection, against METIS's and against itself on other numbers of threads; the
 * reduction rules; and the choice among the orderings. */
#include "test/support/fingerprint.h"
#include "test/support/models.h"
#include "test/support/solver.h"

#include <stdlib.h>
#include <string.h>

static double flops_by(const char *ordering, const matrix *a) {
    mf_solver *solver = shared_solver();
    set(solver, "ordering", ordering);
    analyze(solver, a);
    return get(solver, "predicted_flops");
}

/* Frees the matrix. Only a permutation of the unknowns can solve the system. */
static void check_is_as_good(const char *name, matrix a) {
    note(NOTE_MATRIX, "%s", name);
    const double reference = flops_by("metis", &a);
    CHECK_AT_MOST(flops_by("parallel", &a), 1.25 * reference);
    mf_solver *solver = shared_solver();
    CHECK_OK(solver, mf_factor(solver, a.value, 0));
    check_solves(solver, &a);
    free_matrix(&a);
}

static void meshes(void) {
    check_is_as_good("a plane", grid_matrix(110, 90, 1, 1, DEFINITE));
    check_is_as_good("a cube", grid_matrix(20, 20, 20, 1, DEFINITE));
    check_is_as_good("a bar", grid_matrix(200, 5, 4, 3, DEFINITE));
}

/* The dissection numbers such a mesh anew for itself. Its parts make the search start again. */
static void a_mesh_numbered_at_random(void) {
    matrix a = grid_matrix(150, 140, 1, 1, NO_DIAGONAL);
    for (int32_t v = 0; v + 151 < a.n; v++)
        if (v % 150 < 149) add_entry(&a, v + 151, v, 1);
    append_part(&a, grid_matrix(10, 10, 10, 1, NO_DIAGONAL));
    for (int32_t k = 0; k < a.entries; k++) {
        const int32_t i = (int32_t)(a.row[k] * 7919LL % a.n),
                      j = (int32_t)(a.column[k] * 7919LL % a.n);
        a.row[k] = i > j ? i : j, a.column[k] = i > j ? j : i;
    }
    add_diagonal(&a, DEFINITE);
    check_is_as_good("two meshes", a);
}

static bool is_in_ring(int32_t x, int32_t y, int32_t side) {
    const int32_t square = (2 * x - side) * (2 * x - side) + (2 * y - side) * (2 * y - side);
    return square < side * side && 5 * square > side * side;
}

/* A lattice with its opposite faces joined, or else a flat ring with the points round it alone. */
static matrix lattice(int32_t side, int32_t layers, bool is_periodic) {
    matrix a = {.n = side * side * layers};
    for (int32_t v = 0; v < a.n; v++) {
        const int32_t x = v % side, y = v / side % side, z = v / side / side;
        const int32_t next[] = {v - x + (x + 1) % side, v + side * ((y + 1) % side - y),
                                v + side * side * ((z + 1) % layers - z)};
        for (int k = 0; k < (layers > 1 ? 3 : 2); k++)
            if (is_periodic ||
                (is_in_ring(x, y, side) && is_in_ring(x + (k == 0), y + (k == 1), side)))
                add_entry(&a, v > next[k] ? v : next[k], v > next[k] ? next[k] : v, 1);
    }
    add_diagonal(&a, DEFINITE);
    return a;
}

/* METIS cuts a cube along its axes, which takes half as many flops again. */
static void lattices(void) {
    check_is_as_good("a periodic plane", lattice(100, 1, true));
    check_is_as_good("a periodic cube", lattice(18, 18, true));
    check_is_as_good("a ring", lattice(130, 1, false));
    matrix cube = grid_matrix(24, 24, 24, 1, DEFINITE);
    CHECK_AT_MOST(flops_by("parallel", &cube), 0.75 * flops_by("metis", &cube));
    free_matrix(&cube);
}

/* Each new vertex joins the ends of earlier edges, so that some become hubs. */
static matrix network(int32_t n, int32_t every_other_has) {
    matrix a = {.n = n};
    add_entry(&a, 1, 0, 1);
    for (int32_t v = 2; v < n; v++) {
        const int32_t edge = (int32_t)(((uint64_t)v * 2654435761U >> 8) % (uint64_t)a.entries);
        const int32_t other = a.row[(edge + a.entries / 2) % a.entries], hub = a.column[edge];
        add_entry(&a, v, hub, 1);
        if (every_other_has == 2 && v % 2 && other != hub) add_entry(&a, v, other, 1);
    }
    add_diagonal(&a, DEFINITE);
    return a;
}

static void graphs_that_are_no_meshes(void) {
    check_is_as_good("a tree with hubs", network(8000, 1));
    check_is_as_good("a network with hubs", network(6000, 2));
    check_is_as_good("an expander", scattered_matrix(2500, 2, DEFINITE));
    check_is_as_good("nearly a clique", scattered_matrix(400, 150, DEFINITE));
    check_is_as_good("dense rows", arrow_matrix(6000, 3, DEFINITE));
}

static void disconnected_parts(void) {
    matrix a = grid_matrix(14, 13, 12, 1, DEFINITE);
    for (int32_t k = 0; k < 600; k++)
        append_part(&a, grid_matrix(1 + k % 4, 1 + k % 3, 1, 1, DEFINITE));
    append_part(&a, grid_matrix(40, 40, 1, 2, DEFINITE));
    check_is_as_good("large and tiny parts", a);
}

static void graphs_of_every_small_size(void) {
    for (int32_t n = 1; n < 420; n += 1 + n / 8) {
        note(NOTE_MATRIX, "order %d", n);
        matrix a = n < 8 ? dense_matrix(n, DEFINITE) : scattered_matrix(n, 3, DEFINITE);
        mf_solver *solver = shared_solver();
        set(solver, "ordering", "parallel");
        analyze(solver, &a);
        CHECK_OK(solver, mf_factor(solver, a.value, 0));
        check_solves(solver, &a);
        free_matrix(&a);
    }
}

/* Frees the matrix. */
static void check_threads_agree(matrix a) {
    static const int threads[] = {1, 2, 5, 16};
    uint32_t first = 0;
    for (int k = 0; k < COUNT(threads); k++) {
        mf_solver *solver = shared_solver();
        set(solver, "ordering", "parallel");
        set_number(solver, "threads", threads[k]);
        analyze(solver, &a);
        CHECK_OK(solver, mf_factor(solver, a.value, 0));
        const uint32_t bits = fingerprint(solver, &a);
        if (k == 0) first = bits;
        CHECK_EQUAL(bits, first);
    }
    free_matrix(&a);
}

/* These are large enough for the first cuts to be shared among the threads. The second is cut in
 * the general way, and has vertices for the rules all over it. */
static void any_number_of_threads_gives_the_same_bits(void) {
    check_threads_agree(grid_matrix(230, 220, 1, 1, MIXED_SIGNS));
    matrix a = lattice(220, 1, true);
    for (int32_t v = 0, n = a.n; v < n; v += 2) {
        add_entry(&a, a.n, v, 0.01);
        add_entry(&a, a.n, a.n, 1);
        a.n++;
    }
    check_threads_agree(a);
}

/* Frees the matrix. The three orderings must differ on it, or the check would say nothing. */
static void check_auto_takes(const char *wanted, matrix a) {
    static const char *const orderings[] = {"minimum_degree", "metis", "parallel"};
    note(NOTE_MATRIX, "of order %d, for %s", a.n, wanted);
    const double flops = flops_by("auto", &a);
    for (int k = 0; k < COUNT(orderings); k++)
        CHECK_EQUAL(flops_by(orderings[k], &a) == flops, strcmp(orderings[k], wanted) == 0);
    free_matrix(&a);
}

static void auto_dissects_only_where_that_pays(void) {
    check_auto_takes("minimum_degree", grid_matrix(60, 50, 1, 1, DEFINITE));
    check_auto_takes("minimum_degree", grid_matrix(400, 4, 3, 1, DEFINITE));
    check_auto_takes("minimum_degree", network(6000, 2));
    check_auto_takes("metis", grid_matrix(10, 10, 10, 3, DEFINITE));
    check_auto_takes("parallel", grid_matrix(22, 22, 22, 1, DEFINITE));
}

/* count_fill eliminates a small graph in the solver's order, and counts the edges that that adds.
 */
static int64_t count_fill(mf_solver *solver, const matrix *a) {
    const int64_t n = a->n;
    int64_t *order = allocate(n, sizeof *order), fill = 0;
    bool *joined = allocate(n * n, sizeof *joined);
    CHECK_OK(solver, mf_get_ordering(solver, order));
    for (int32_t k = 0; k < a->entries; k++)
        joined[a->row[k] * n + a->column[k]] = joined[a->column[k] * n + a->row[k]] = true;
    for (int64_t k = 0; k < n; k++)
        for (int64_t i = k + 1; i < n; i++)
            for (int64_t j = i + 1; joined[order[k] * n + order[i]] && j < n; j++) {
                if (!joined[order[k] * n + order[j]]) continue;
                fill += !joined[order[i] * n + order[j]];
                joined[order[i] * n + order[j]] = joined[order[j] * n + order[i]] = true;
            }
    free(order), free(joined);
    return fill;
}

/* Each vertex is joined to the `width` before it, and those of a ring go on round its end. */
static matrix band(int32_t n, int32_t width, bool is_ring) {
    matrix a = {.n = n};
    for (int32_t v = 1; v < n; v++)
        for (int32_t u = v > width ? v - width : 0; u < v; u++) add_entry(&a, v, u, 1);
    if (is_ring) add_entry(&a, n - 1, 0, 1);
    add_diagonal(&a, DEFINITE);
    return a;
}

/* A chordal graph has an order without fill, and a ring needs n − 3 chords in any order. */
static void the_rules_leave_the_least_fill(void) {
    static const char *const orderings[] = {"auto", "minimum_degree", "metis", "parallel"};
    matrix graphs[] = {band(700, 1, false), band(500, 4, false), network(600, 1),
                       band(400, 1, true)};
    const int64_t least[] = {0, 0, 0, 397};
    for (int g = 0; g < COUNT(graphs); free_matrix(&graphs[g++]))
        for (int k = 0; k < COUNT(orderings); k++) {
            note(NOTE_MATRIX, "graph %d by %s", g, orderings[k]);
            mf_solver *solver = shared_solver();
            set(solver, "ordering", orderings[k]);
            analyze(solver, &graphs[g]);
            CHECK_EQUAL(count_fill(solver, &graphs[g]), least[g]);
        }
}

static void a_band_keeps_its_order(void) {
    matrix a = band(700, 3, false);
    int64_t order[700];
    mf_solver *solver = shared_solver();
    set(solver, "device", "cpu");
    analyze(solver, &a);
    CHECK_OK(solver, mf_get_ordering(solver, order));
    for (int32_t k = 0; k < a.n; k++) CHECK_EQUAL(order[k], k);
    free_matrix(&a);
}

static int32_t count_levels(mf_solver *solver) {
    const int64_t fronts = (int64_t)get(solver, "fronts");
    int32_t *level = allocate(fronts, sizeof *level), levels = 0;
    for (int64_t f = fronts - 1; f >= 0; f--) {
        const int64_t parent = mf_describe_front(solver, f)->parent;
        level[f] = parent < 0 ? 1 : level[parent] + 1;
        if (level[f] > levels) levels = level[f];
    }
    free(level);
    return levels;
}

static void a_long_chain_becomes_a_low_tree(void) {
    matrix a = band(300000, 1, false);
    mf_solver *solver = shared_solver();
    analyze(solver, &a);
    CHECK_AT_MOST(count_levels(solver), 50);
    CHECK_OK(solver, mf_factor(solver, a.value, 0));
    check_solves(solver, &a);
    free_matrix(&a);
}

/* Each part is a root, so no front holds two. */
static void parts_keep_to_their_own_fronts(void) {
    enum { PARTS = 3000 };
    matrix a = network(500, 2);
    for (int32_t k = 1; k < PARTS; k++)
        append_part(&a, grid_matrix(1 + k % 4, 1 + k % 3, 1, 1, DEFINITE));
    mf_solver *solver = shared_solver();
    analyze(solver, &a);
    int32_t roots = 0;
    for (int64_t f = 0; mf_describe_front(solver, f); f++)
        roots += mf_describe_front(solver, f)->parent < 0;
    CHECK_EQUAL(roots, PARTS);
    free_matrix(&a);
}

int main(int argc, char **argv) {
    const test_case cases[] = {CASE(meshes),
                               CASE(a_mesh_numbered_at_random),
                               CASE(lattices),
                               CASE(graphs_that_are_no_meshes),
                               CASE(disconnected_parts),
                               CASE(graphs_of_every_small_size),
                               CASE(any_number_of_threads_gives_the_same_bits),
                               CASE(auto_dissects_only_where_that_pays),
                               CASE(the_rules_leave_the_least_fill),
                               CASE(a_band_keeps_its_order),
                               CASE(a_long_chain_becomes_a_low_tree),
                               CASE(parts_keep_to_their_own_fronts)};
    return run_on_device(argc, argv, cases, COUNT(cases));
}
