#include "markup.h"

#include <float.h>
#include <math.h>

#define THINNEST_BAR 0.4 /* percent: anything above zero stays visible */

void begin_section(FILE *file, const char *id, const char *title) {
    fprintf(file, "<section id='%s'>\n<h2>%s</h2>\n", id, title);
}

void end_section(FILE *file) { fputs("</section>\n", file); }

void print_caption(FILE *file, const char *text) {
    fprintf(file, "<p class='caption'>%s</p>\n", text);
}

void print_datum(FILE *file, const char *name, double value, struct phrase shown) {
    fprintf(file, "<data data-name='%s' value='%.*g'>%s</data>", name, DBL_DECIMAL_DIG, value,
            shown.text);
}

void print_datum_cell(FILE *file, const char *name, double value, struct phrase shown) {
    fputs("<td class='number'>", file);
    print_datum(file, name, value, shown);
    fputs("</td>", file);
}

static void print_rectangle(FILE *file, const char *paint, double amount, double full) {
    if (amount > 0)
        fprintf(file, "<rect class='%s' width='%.1f%%' height='100%%'/>", paint,
                fmax(THINNEST_BAR, 100 * amount / full));
}

void print_bar_cell(FILE *file, double amount, double on_gpu, double full) {
    fputs("<td class='bar'><svg aria-hidden='true'>", file);
    if (amount > on_gpu) print_rectangle(file, "host", amount, full);
    print_rectangle(file, "gpu", on_gpu, full);
    fputs("</svg></td>", file);
}

void print_byte_chart(FILE *file, const struct gauge *gauges, int count) {
    double most = 0;
    for (int k = 0; k < count; k++) most = fmax(most, gauges[k].value);
    fputs("<table>\n", file);
    for (const struct gauge *gauge = gauges; gauge < gauges + count; gauge++) {
        if (isnan(gauge->value)) continue;
        fprintf(file, "<tr><th>%s</th>", gauge->label);
        print_bar_cell(file, gauge->value, gauge->on_gpu ? gauge->value : 0, most);
        print_datum_cell(file, gauge->name, gauge->value, as_bytes(gauge->value));
        fputs("</tr>\n", file);
    }
    fputs("</table>\n", file);
}
