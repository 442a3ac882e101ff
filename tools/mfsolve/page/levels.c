/* Fronts and flops by level of the tree, with the GPU's share. A root is at level 0. */
#include "markup.h"
#include "parts.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_BANDS = 24 }; /* rows of the chart; the levels of a deeper tree share them */

/* The sums over some consecutive levels. */
struct band {
    double fronts, gpu_fronts, flops, gpu_flops;
    double largest; /* the rows of its largest front */
};

struct profile {
    int64_t levels, levels_a_band;
    struct band bands[MOST_BANDS], total;
};

/* Parents come after their children, so one pass backwards does it. Gives the number of levels. */
static int64_t find_levels(mf_solver *solver, int64_t fronts, int64_t *level) {
    int64_t levels = 0;
    for (int64_t f = fronts - 1; f >= 0; f--) {
        const int64_t parent = mf_describe_front(solver, f)->parent;
        level[f] = parent < 0 ? 0 : level[parent] + 1;
        if (level[f] >= levels) levels = level[f] + 1;
    }
    return levels;
}

static void add_front(struct band *band, const mf_front *front) {
    band->fronts++;
    band->flops += front->flops;
    band->largest = fmax(band->largest, (double)(front->pivots + front->border));
    if (!front->on_gpu) return;
    band->gpu_fronts++;
    band->gpu_flops += front->flops;
}

static bool measure_tree(mf_solver *solver, int64_t fronts, struct profile *profile) {
    int64_t *level = calloc((size_t)fronts, sizeof *level);
    if (!level) return false;
    profile->levels = find_levels(solver, fronts, level);
    profile->levels_a_band = 1 + (profile->levels - 1) / MOST_BANDS;
    for (int64_t f = 0; f < fronts; f++) {
        const mf_front *front = mf_describe_front(solver, f);
        add_front(&profile->bands[level[f] / profile->levels_a_band], front);
        add_front(&profile->total, front);
    }
    free(level);
    return true;
}

/* `full` has the amounts that fill a bar. */
static void print_cells(FILE *file, const struct band *band, const struct band *full, bool gpu) {
    print_datum_cell(file, "level_largest", band->largest, grouped(band->largest));
    print_datum_cell(file, "level_fronts", band->fronts, grouped(band->fronts));
    print_bar_cell(file, band->fronts, band->gpu_fronts, full->fronts);
    print_datum_cell(file, "level_flops", band->flops, as_flops(band->flops));
    print_bar_cell(file, band->flops, band->gpu_flops, full->flops);
    if (gpu)
        print_datum_cell(file, "level_gpu_flops", band->gpu_flops,
                         as_percentage(band->gpu_flops, band->flops));
    fputs("</tr>\n", file);
}

static void print_chart(FILE *file, const struct profile *profile) {
    const bool gpu = profile->total.gpu_fronts > 0;
    struct band full = {0};
    for (int k = 0; k < MOST_BANDS; k++) {
        full.fronts = fmax(full.fronts, profile->bands[k].fronts);
        full.flops = fmax(full.flops, profile->bands[k].flops);
    }
    if (gpu) fputs("<p class='legend'><b class='gpu'>GPU</b> <b class='host'>Host</b></p>\n", file);
    fprintf(file,
            "<table>\n<thead><tr><th>Level</th><td class='number'>Largest</td>"
            "<td class='number'>Fronts</td><td></td><td class='number'>Flops</td><td></td>%s"
            "</tr></thead>\n<tbody>\n",
            gpu ? "<td class='number'>On GPU</td>" : "");
    for (int64_t first = 0; first < profile->levels; first += profile->levels_a_band) {
        const double last =
            fmin((double)(first + profile->levels_a_band), (double)profile->levels) - 1;
        fprintf(file, "<tr><th>%s", grouped((double)first).text);
        if (last > (double)first) fprintf(file, "–%s", grouped(last).text);
        fputs("</th>", file);
        print_cells(file, &profile->bands[first / profile->levels_a_band], &full, gpu);
    }
    fputs("</tbody>\n<tfoot><tr><th>All</th>", file);
    print_cells(file, &profile->total, &profile->total, gpu);
    fputs("</tfoot>\n</table>\n", file);
    print_caption(file, "Level 0 is the root. The flops, and the rows of the largest front, are as "
                        "the analysis predicts them, with no pivot delayed.");
}

void show_levels(FILE *file, const struct run *run) {
    const double fronts = statistic_of(run, "fronts");
    if (!(fronts > 0)) return;
    struct profile profile = {0};
    begin_section(file, "tree", "Fronts and flops by level of the tree");
    if (measure_tree(run->solver, (int64_t)fronts, &profile))
        print_chart(file, &profile);
    else
        print_caption(file, NO_MEMORY_TO_DRAW);
    end_section(file);
}
