/* The copies between the host and the GPU, and the memory of each. */
#include "markup.h"
#include "parts.h"

#include <math.h>

static struct gauge gauge_of(const struct run *run, const char *label, const char *name,
                             bool on_gpu) {
    return (struct gauge){label, name, statistic_of(run, name), on_gpu};
}

void show_copies(FILE *file, const struct run *run) {
    if (!has_statistic(run, "analyze_seconds")) return;
    const double copies = statistic_of(run, "gpu_copies");
    begin_section(file, "copies", "Copies");
    if (copies > 0) {
        const struct gauge gauges[] = {
            gauge_of(run, "To the GPU", "bytes_to_gpu", true),
            gauge_of(run, "From the GPU", "bytes_from_gpu", false),
        };
        print_byte_chart(file, gauges, sizeof gauges / sizeof *gauges);
        fputs("<p class='caption'>In ", file);
        print_datum(file, "gpu_copies", copies, counted(copies, "copy", "copies"));
        fputs(", over the whole run.</p>\n", file);
    } else {
        print_caption(file, "None: the GPU was not used.");
    }
    end_section(file);
}

void show_memory(FILE *file, const struct run *run) {
    if (!has_statistic(run, "analyze_seconds")) return;
    const double gpu_bytes = statistic_of(run, "gpu_bytes");
    const struct gauge gauges[] = {
        gauge_of(run, "Host, predicted", "predicted_bytes", false),
        gauge_of(run, "Host, at its peak", "host_bytes", false),
        {"GPU, at its peak", "gpu_bytes", gpu_bytes > 0 ? gpu_bytes : NAN, true},
    };
    begin_section(file, "memory", "Memory");
    print_byte_chart(file, gauges, sizeof gauges / sizeof *gauges);
    const struct triplets *a = &run->a;
    const size_t entry_bytes =
        sizeof *a->row + sizeof *a->column + triplets_parts(a) * sizeof *a->value;
    fprintf(file, "<p class='caption'>The command's own copy of the matrix adds %s.</p>\n",
            as_bytes((double)a->entries * (double)entry_bytes).text);
    end_section(file);
}
