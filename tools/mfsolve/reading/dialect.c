/* Each dialect is tried on line after line, and drops out at one that it cannot read. Two that
 * survive read the same numbers, unless a line such as 1,5 is one number to one and two to the
 * other. */
#include "dialect.h"

#include "number.h"

static const struct dialect dialects[] = {
    {';', '.'}, {';', ','}, {',', '.'}, {',', ','}, {BLANKS, '.'}, {BLANKS, ','},
};
enum { DIALECTS = sizeof dialects / sizeof *dialects };

/* What the last line above the numbers looks like. */
enum heading { NO_HEADING, ONE_NAME, TWO_NAMES, EMPTY_CORNER, OTHER_HEADING };

static bool has_empty_corner(struct span data) {
    struct span corner;
    char delimiter = contains(data, ';') ? ';' : ',';
    return next_cell(&data, delimiter, &corner) && is_empty(corner);
}

/* A line of numbers with a fault in it must not pass for a title. */
static bool is_heading(struct span data) {
    if (has_empty_corner(data)) return true;
    int64_t numbers = 0, words = 0;
    for (struct span word; next_word(&data, &word); words++) {
        numbers += looks_numeric(word);
        if (numbers > 0 && words == 0) return false;
    }
    return 2 * numbers <= words;
}

static enum heading classify_heading(struct span data) {
    if (has_empty_corner(data)) return EMPTY_CORNER;
    if (count_cells(data, ',') == 1) return ONE_NAME;
    /* A blank after the comma, which the numbers lack, makes it a title such as "Load, kN". */
    const char *comma = memchr(data.start, ',', span_length(data));
    return count_cells(data, ',') == 2 && comma[1] != ' ' ? TWO_NAMES : OTHER_HEADING;
}

static bool skip_heading(struct text *text, struct span *data, enum heading *heading) {
    for (*heading = NO_HEADING; text_peek_data(text, data); text_data(text, data)) {
        if (contains(*data, '\0'))
            return REFUSE_AT(text, text->line + 1, "a null byte: this is not a plain text file");
        if (!is_heading(*data)) return true;
        *heading = classify_heading(*data);
    }
    if (*heading == NO_HEADING) return REFUSE(text, "the file is empty");
    return REFUSE(text, "the file has no Matrix Market banner, no Harwell-Boeing header and no "
                        "line of numbers");
}

static bool can_read(const struct dialect *dialect, struct span data) {
    int64_t cells = 0;
    struct real real;
    for (struct span cell; next_cell(&data, dialect->delimiter, &cell); cells++)
        if (!parse_number(cell, dialect->mark, &real)) return false;
    return cells == dialect->cells;
}

struct contest {
    struct dialect left[DIALECTS];
    int count;
    bool only_fractions; /* some line makes no sense as two numbers */
};

static struct contest enter_dialects(struct span first) {
    struct contest contest = {0};
    for (int k = 0; k < DIALECTS; k++) {
        struct dialect dialect = dialects[k];
        dialect.cells = count_cells(first, dialect.delimiter);
        if (dialect.delimiter == BLANKS || contains(first, dialect.delimiter))
            contest.left[contest.count++] = dialect;
    }
    return contest;
}

/* Nobody writes two numbers as 1,05 or -0,5 or 1,50e+03. */
static bool is_surely_fraction(struct span data) {
    const char *comma = memchr(data.start, ',', span_length(data));
    if (!comma || data.end - comma < 2) return false;
    if (same_word((struct span){data.start, comma}, "-0")) return true;
    struct span after = {comma + 1, data.end};
    bool two_digits =
        span_length(after) > 1 && is_digit(after.start[0]) && is_digit(after.start[1]);
    return two_digits && (after.start[0] == '0' || contains(after, 'e') || contains(after, 'E'));
}

/* A line that none can read ends the contest as it stands; the table will refuse that line. */
static void hold_contest(struct contest *contest, struct span lines) {
    for (struct span line; contest->count > 1 && next_line(&lines, &line);) {
        struct span data = data_of(line);
        if (is_empty(data)) continue;
        int count = 0;
        for (int k = 0; k < contest->count; k++)
            if (can_read(&contest->left[k], data)) contest->left[count++] = contest->left[k];
        if (count == 0) return;
        contest->count = count;
        contest->only_fractions |= is_surely_fraction(data);
    }
}

/* Without a comma, the marks agree and there is nothing to decide, which saves the whole contest.
 */
static void drop_decimal_commas(struct contest *contest) {
    int count = 0;
    for (int k = 0; k < contest->count; k++)
        if (contest->left[k].mark == '.') contest->left[count++] = contest->left[k];
    contest->count = count;
}

static bool choose(struct text *text, const struct contest *contest, struct span first,
                   enum heading heading, struct dialect *dialect) {
    const struct dialect *two = &contest->left[0], *one = &contest->left[contest->count - 1];
    *dialect = *two;
    bool ambiguous = two->cells == 2 && two->delimiter == ',' && can_read(two, first) &&
                     one->cells == 1 && can_read(one, first);
    if (!ambiguous || heading == TWO_NAMES || heading == EMPTY_CORNER) return true;
    *dialect = *one;
    if (contest->only_fractions || heading == ONE_NAME) return true;
    return REFUSE_AT(text, text->line + 1,
                     "'%.*s' is ambiguous: one number with a decimal comma, or two numbers; "
                     "add a header row, such as 'b' or 'b1,b2'",
                     SHOWN(first));
}

bool find_dialect(struct text *text, struct dialect *dialect) {
    struct span first;
    enum heading heading;
    if (!skip_heading(text, &first, &heading)) return false;
    struct span lines = text_ahead(text);
    struct contest contest = enter_dialects(first);
    if (!contains(lines, ',')) drop_decimal_commas(&contest);
    hold_contest(&contest, lines);
    if (!choose(text, &contest, first, heading, dialect)) return false;
    dialect->has_labels = heading == EMPTY_CORNER;
    /* Only semicolons rule out that the commas part numbers, or group thousands. */
    if (dialect->mark == ',' && dialect->delimiter != ';')
        text_remark(text, "warning", text->line + 1, "commas are read as decimal marks");
    return true;
}
