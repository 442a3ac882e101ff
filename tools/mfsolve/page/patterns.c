/* Where the entries of A lie, before and after ordering, on a grid of bounded size. */
#include "markup.h"
#include "parts.h"

#include <math.h>
#include <stdlib.h>

enum {
    MOST_CELLS = 128, /* along a side: some pixels each, and about 150 KB if all differ */
    MOST_RULED = 40,  /* up to here, lines between the cells help to count them */
    SHADES = 4,
};

struct grid {
    int side;
    int64_t fullest, entries[MOST_CELLS][MOST_CELLS];
};

/* Of an unknown that counts from 1. `position` counts from 0, and is NULL for the given order. */
static int64_t cell_of(int32_t unknown, const int32_t *position, int64_t n, int side) {
    return (int64_t)(position ? position[unknown - 1] : unknown - 1) * side / n;
}

static void count_entry(struct grid *grid, int64_t i, int64_t j) {
    if (++grid->entries[i][j] > grid->fullest) grid->fullest = grid->entries[i][j];
}

static void count_entries(const struct triplets *a, const int32_t *position, struct grid *grid) {
    grid->side = a->rows < MOST_CELLS ? (int)a->rows : MOST_CELLS;
    for (int64_t k = 0; k < a->entries; k++) {
        const int64_t i = cell_of(a->row[k], position, a->rows, grid->side);
        const int64_t j = cell_of(a->column[k], position, a->rows, grid->side);
        count_entry(grid, i, j);
        if (a->symmetric && a->row[k] != a->column[k]) count_entry(grid, j, i);
    }
}

/* From 0 for an empty cell to SHADES for the fullest, by the logarithm: the diagonal holds orders
 * of magnitude more than a separator's rows, which must show too. */
static int shade_of(const struct grid *grid, int i, int j) {
    return (int)ceil(SHADES * (log1p((double)grid->entries[i][j]) / log1p((double)grid->fullest)));
}

/* One path, with a stroke through each run of such cells in a row. */
static void print_shade(FILE *file, const struct grid *grid, int shade) {
    fprintf(file, "<path class='shade%d' d='", shade);
    for (int i = 0; i < grid->side; i++) {
        for (int j = 0, end = 0; j < grid->side; j = ++end) {
            while (end < grid->side && shade_of(grid, i, end) == shade) end++;
            if (end > j) fprintf(file, "M%d %dh%d", j, i, end - j);
        }
    }
    fputs("'/>\n", file);
}

static void print_rules(FILE *file, int side) {
    for (int k = 1; k < side; k++)
        fprintf(file,
                "<line x1='%d' x2='%d' y1='-1' y2='%d'/><line x2='%d' y1='%d.5' y2='%d.5'/>\n", k,
                k, side, side, k - 1, k - 1);
}

static void print_pattern(FILE *file, const char *id, const char *title, const struct triplets *a,
                          const int32_t *position) {
    struct grid *grid = calloc(1, sizeof *grid);
    if (!grid) {
        print_caption(file, NO_MEMORY_TO_DRAW);
        return;
    }
    count_entries(a, position, grid);
    fprintf(file, "<figure id='%s'><figcaption>%s</figcaption>\n", id, title);
    fprintf(file, "<svg viewBox='0 -0.5 %d %d' role='img' aria-label='%s'>\n", grid->side,
            grid->side, title);
    for (int shade = 1; grid->fullest > 0 && shade <= SHADES; shade++)
        print_shade(file, grid, shade);
    if (grid->side <= MOST_RULED) print_rules(file, grid->side);
    fputs("</svg></figure>\n", file);
    free(grid);
}

static void print_ordered_pattern(FILE *file, const struct run *run) {
    const int64_t n = run->a.rows;
    int64_t *order = calloc((size_t)n, sizeof *order);
    int32_t *position = calloc((size_t)n, sizeof *position);
    if (order && position && mf_get_ordering(run->solver, order) == MF_OK) {
        for (int32_t k = 0; k < n; k++) position[order[k] - !run->counts_from_zero] = k;
        print_pattern(file, "after", "After ordering", &run->a, position);
    } else {
        print_caption(file, NO_MEMORY_TO_DRAW);
    }
    free(order);
    free(position);
}

static void explain(FILE *file, const struct run *run) {
    const double n = (double)run->a.rows;
    fputs("<p class='caption'>", file);
    if (n <= MOST_CELLS)
        fputs("A cell is one entry.", file);
    else
        fprintf(
            file,
            "A cell covers up to %s rows and columns; the stronger its colour, the more entries.",
            grouped(ceil(n / MOST_CELLS)).text);
    const bool factored = has_statistic(run, "factor_entries");
    const char *name = factored ? "factor_entries" : "predicted_factor_entries";
    if (has_statistic(run, name)) {
        const double entries = statistic_of(run, name);
        fputs(factored ? " The factor has " : " The factor would have ", file);
        print_datum(file, name, entries, counted(entries, "entry", "entries"));
        fputc('.', file);
    }
    fputs("</p>\n", file);
}

void show_patterns(FILE *file, const struct run *run) {
    if (!run->has_matrix || run->a.rows == 0) return;
    begin_section(file, "matrix", "Matrix");
    fputs("<div class='patterns'>\n", file);
    print_pattern(file, "before", "As given", &run->a, NULL);
    if (has_statistic(run, "fronts")) print_ordered_pattern(file, run);
    fputs("</div>\n", file);
    explain(file, run);
    end_section(file);
}
