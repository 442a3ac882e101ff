#include "test/kernels/tree.h"

#include "test/support/random.h"

#include <math.h>
#include <stdlib.h>

/* A front_plan's last three numbers say how many of its own unknowns have those roles. */
typedef struct {
    int32_t parent, own, border;
    int32_t pairs, weak, null;
} front_plan;

int32_t unknown_at(const test_tree *t, int32_t f, int32_t row) {
    const int32_t own = own_of(t, f);
    return row < own ? t->first[f] + row : t->border[t->border_start[f] + row - own];
}

static void link_fronts(test_tree *t, const front_plan *plan) {
    for (int32_t f = 0; f < t->fronts; f++) {
        t->parent[f] = plan[f].parent;
        t->first[f + 1] = t->first[f] + plan[f].own;
        t->border_start[f + 1] = t->border_start[f] + plan[f].border;
    }
    for (int32_t parent = 0, slot = 0; parent <= t->fronts; t->child_start[++parent] = slot)
        for (int32_t f = 0; f < parent; f++)
            if (t->parent[f] == parent) t->child[t->slot[f] = slot++] = f;
    t->interior = t->first[t->fronts];
    t->n = t->interior + plan[t->fronts - 1].border;
}

/* A border is a random choice of the parent's rows, and the root's is the Schur unknowns. */
static void choose_border(test_tree *t, int32_t f) {
    const int32_t parent = t->parent[f];
    const bool is_root = parent == t->fronts;
    const int32_t rows = is_root ? border_of(t, f) : own_of(t, parent) + border_of(t, parent);
    int64_t k = t->border_start[f];
    for (int32_t row = 0; row < rows; row++) {
        if (random_below(rows - row) >= t->border_start[f + 1] - k) continue;
        t->parent_row[k] = row;
        t->border[k] = is_root ? t->interior + row : unknown_at(t, parent, row);
        t->schur_rows[f] += t->border[k++] >= t->interior;
    }
}

/* cast gives the role to a plain unknown among these rows of front f, and returns it. */
static int32_t cast(test_tree *t, int32_t f, span rows, role given) {
    for (;;) {
        const int32_t u = unknown_at(t, f, rows.first + random_below(length(rows)));
        if (t->role[u] != PLAIN) continue;
        t->role[u] = given;
        return u;
    }
}

static void make_strong(test_tree *t, int32_t i, int32_t j) { t->partner[j] = i, t->across[i] = j; }

/* In L D U every other role takes a detour, so that the rows' order is not that of the columns: a
 * null row is not the null column's, a pair joins the last one in a cycle of four, and the row that
 * is delayed is not the weak column's. */
static void cast_roles(test_tree *t, int32_t f, front_plan plan) {
    const span own = {0, plan.own}, border = {plan.own, plan.own + plan.border};
    const bool detours = t->kind == LDU;
    if (f == t->fronts - 1) cast(t, f, own, FAINT);
    for (int32_t k = 0; k < plan.null; k++) {
        const int32_t u = cast(t, f, own, VOID);
        if (detours && k % 2 == 0) make_strong(t, u, cast(t, f, own, SPARE));
    }
    for (int32_t k = 0, last = 0; k < plan.pairs; k++) {
        const int32_t u = cast(t, f, own, PAIRED), v = cast(t, f, own, PAIRED);
        const bool joins = detours && k % 2 == 1;
        make_strong(t, u, v);
        make_strong(t, v, joins ? t->across[last] : u);
        if (joins) make_strong(t, last, u);
        last = v;
    }
    for (int32_t k = 0; k < plan.weak; k++) {
        const int32_t u = cast(t, f, own, WEAK), anchor = cast(t, f, border, ANCHOR);
        const int32_t delayed_row = detours && k % 2 == 1 ? cast(t, f, own, PAIRED) : u;
        make_strong(t, u, delayed_row);
        t->partner[u] = t->across[delayed_row] = anchor;
    }
}

static double unit_of(role r) {
    return r == FAINT ? 0.25 : r == VOID ? 1e-18 : r == SCHUR ? 1e4 : 1;
}

static double unit_of_row(const test_tree *t, int32_t i) {
    return unit_of(has_null_row(t, i) ? VOID : t->role[i] == VOID ? PLAIN : t->role[i]);
}

static bool is_strong(const test_tree *t, int32_t i, int32_t j) {
    return i == t->partner[j] || j == t->across[i];
}

/* entry_of makes A(i,j) of a random number. */
static number entry_of(const test_tree *t, int32_t i, int32_t j, number random) {
    if (i == j && t->rule.definite) random = 1;
    if (i == j && t->flags & MF_HERMITIAN) random = creal(random);
    if (is_strong(t, i, j)) random *= t->strength / cabs(random);
    return i == j && i != t->partner[j] ? 0 : random * unit_of_row(t, i) * unit_of(t->role[j]);
}

/* A quarter of the ordinary entries are absent. */
static void fill_entries(test_tree *t) {
    const int64_t most = (int64_t)t->n * (t->n + 1) / 2;
    number *value = random_numbers(t->halves * most, t->flags), *upper = value + most;
    t->entry_start = allocate(t->n + 1, sizeof *t->entry_start);
    t->entry_row = allocate(most, sizeof *t->entry_row);
    int64_t k = 0;
    for (int32_t f = 0; f < t->fronts; f++)
        for (int32_t j = t->first[f]; j < t->first[f + 1]; t->entry_start[++j] = k)
            for (int32_t row = j - t->first[f]; row < own_of(t, f) + border_of(t, f); row++) {
                const int32_t i = unknown_at(t, f, row);
                if (i != j && !is_strong(t, i, j) && !is_strong(t, j, i) && random_below(4) == 0)
                    continue;
                if (t->kind == LDU) upper[k] = i == j ? NAN : entry_of(t, j, i, upper[k]);
                value[k] = entry_of(t, i, j, value[k]);
                t->entry_row[k++] = row;
            }
    for (int32_t j = t->interior; j < t->n; j++) t->entry_start[j + 1] = k;
    t->values = packed(value, k, t->flags);
    if (t->kind == LDU) t->upper_values = packed(upper, k, t->flags);
    free(value);
}

static tree_check *checked_by;

static void check_tree(const front_plan *plan, int32_t fronts, structure kind, bool definite,
                       int type) {
    note(NOTE_MATRIX, "%s of scalar type %d", kind == LDU ? "L D U" : "L D Lᵀ", type);
    test_tree t = {.kind = kind,
                   .halves = kind == LDU ? 2 : 1,
                   .type = type,
                   .flags = type_flags[type],
                   .rule = {.threshold = 0.1, .definite = definite, .null_column = 1e-12},
                   .fronts = fronts};
    link_fronts(&t, plan);
    /* That is well above the norm of the ordinary entries, and above any of them over u. */
    t.strength = 20 + 3 * sqrt(t.n);
    t.border = allocate(t.border_start[fronts], sizeof *t.border);
    t.parent_row = allocate(t.border_start[fronts], sizeof *t.parent_row);
    t.role = allocate(t.n, sizeof *t.role);
    t.partner = allocate(t.n, sizeof *t.partner);
    t.across = allocate(t.n, sizeof *t.across);
    for (int32_t u = 0; u < t.n; u++)
        t.partner[u] = t.across[u] = u, t.role[u] = u < t.interior ? PLAIN : SCHUR;
    for (int32_t f = fronts - 1; f >= 0; f--) {
        choose_border(&t, f);
        cast_roles(&t, f, plan[f]);
    }
    fill_entries(&t);
    checked_by(&t);
    free(t.border), free(t.parent_row), free(t.role), free(t.partner), free(t.across);
    free(t.entry_start), free(t.entry_row), free(t.values), free(t.upper_values);
}

/* The plan is in postorder, and the parent of its one root is `fronts`. */
static void check_types(const front_plan *plan, int32_t fronts) {
    for (int type = 0; type < TYPES; type++) check_tree(plan, fronts, LDLT, false, type);
    for (int type = 0; type < COMPLEX_HERMITIAN; type++) check_tree(plan, fronts, LDU, false, type);
}

/* On the GPU, a warp takes up to 32 rows, and a thread block up to 64. */
static void small_fronts(void) {
    const front_plan plan[] = {{4, 1, 1},          {4, 1, 20, 0, 1},     {4, 12, 20, 2, 2, 1},
                               {4, 13, 20, 3, 1},  {6, 30, 24, 3, 2, 1}, {6, 34, 30, 5, 3, 2},
                               {7, 50, 0, 4, 0, 1}};
    check_types(plan, COUNT(plan));
}

/* The host's blocks have 24 columns and its panels 144; the GPU's panels have 64. */
static void many_children_around_the_panel_widths(void) {
    const front_plan plan[] = {{7, 24, 41, 2, 2, 1},  {7, 25, 170, 12},      {7, 64, 65, 0, 20},
                               {7, 65, 128, 8, 3, 2}, {7, 144, 30, 10},      {7, 145, 97, 30, 5, 3},
                               {7, 2, 9, 0, 1},       {8, 130, 70, 9, 4, 2}, {9, 100, 0, 6, 0, 2}};
    check_types(plan, COUNT(plan));
}

/* A contribution's bands have 240 columns, and those of L 720. They lie alike in all types, so
 * one will do for L D U, whose check takes longest. */
static void fronts_wider_than_a_band(void) {
    const front_plan plan[] = {{1, 190, 490, 75, 20, 2}, {2, 730, 0, 40, 0, 3}};
    for (int type = 0; type < TYPES; type++) check_tree(plan, COUNT(plan), LDLT, false, type);
    check_tree(plan, COUNT(plan), LDU, false, 0);
}

static void schur_rows(void) {
    const front_plan plan[] = {{2, 10, 20, 2, 1, 1},
                               {2, 70, 90, 6, 4, 1},
                               {4, 80, 60, 5, 3},
                               {4, 25, 35, 3, 2},
                               {5, 70, 30, 4, 0, 1}};
    check_types(plan, COUNT(plan));
}

static void definite_fronts(void) {
    const front_plan plan[] = {{3, 9, 14}, {3, 30, 30}, {3, 150, 100}, {4, 170, 0}};
    for (int type = 0; type < TYPES; type++)
        if (!(type_flags[type] & MF_COMPLEX)) check_tree(plan, COUNT(plan), LDLT, true, type);
}

int run_on_trees(tree_check *check, const char *only) {
    const test_case cases[] = {CASE(small_fronts), CASE(many_children_around_the_panel_widths),
                               CASE(fronts_wider_than_a_band), CASE(schur_rows),
                               CASE(definite_fronts)};
    checked_by = check;
    return run_cases(cases, COUNT(cases), only);
}
