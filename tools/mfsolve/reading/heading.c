#include "heading.h"

#include "number.h"

static bool has_empty_corner(struct span data) {
    struct span corner;
    char delimiter = contains(data, ';') ? ';' : ',';
    return next_cell(&data, delimiter, &corner) && is_empty(corner);
}

/* A line of numbers with a fault in it should not pass for a title. */
static bool is_heading(struct span data, const struct heading *above) {
    if (has_empty_corner(data) && !above->has_labels) return true;
    int64_t numbers = 0, words = 0;
    for (struct span word; next_word(&data, &word); words++) {
        numbers += looks_numeric(word);
        if (numbers > 0 && words == 0) return false;
    }
    return 2 * numbers <= words;
}

static bool value_leads(struct span data) {
    static const char *const names[] = {"v", "val", "value", "values", "data"};
    struct span word[4];
    int count = 0;
    while (count < 4 && next_word(&data, &word[count])) count++;
    for (size_t k = 0; count == 3 && k < sizeof names / sizeof *names; k++)
        if (same_word(word[0], names[k]) || same_word(word[1], names[k])) return true;
    return false;
}

/* A blank after the comma makes it a title, such as "Load, kN". */
static int64_t count_names(struct span data) {
    const char *comma = memchr(data.start, ',', span_length(data));
    return comma && comma + 1 < data.end && comma[1] == ' ' ? 0 : count_cells(data, ',');
}

bool skip_heading(struct text *text, struct heading *heading, struct span *first) {
    for (*heading = (struct heading){0}; text_peek_data(text, first); text_data(text, first)) {
        if (contains(*first, '\0')) return REFUSE_AT(text, text->line + 1, NOT_TEXT);
        if (!is_heading(*first, heading)) return true;
        *heading = (struct heading){text->line + 1, count_names(*first), has_empty_corner(*first),
                                    value_leads(*first)};
    }
    if (!heading->line) return REFUSE(text, "the file is empty");
    return REFUSE(text, "the file has no Matrix Market banner, no Harwell-Boeing header and no "
                        "line of numbers");
}
