#include "market_header.h"

#include <strings.h>

/* A banner answers four questions, in any order. The answer 0 is the default. */
enum question { OBJECT, FORMAT, FIELD, SYMMETRY, QUESTIONS };
enum { MATRIX, VECTOR };
enum { COORDINATE, ARRAY };

static const struct keyword {
    const char *word;
    enum question question;
    int answer;
} keywords[] = {
    {"matrix", OBJECT, MATRIX},
    {"vector", OBJECT, VECTOR},
    {"coordinate", FORMAT, COORDINATE},
    {"sparse", FORMAT, COORDINATE},
    {"array", FORMAT, ARRAY},
    {"dense", FORMAT, ARRAY},
    {"real", FIELD, REAL_FIELD},
    {"double", FIELD, REAL_FIELD},
    {"float", FIELD, REAL_FIELD},
    {"integer", FIELD, REAL_FIELD},
    {"unsigned-integer", FIELD, REAL_FIELD},
    {"complex", FIELD, COMPLEX_FIELD},
    {"pattern", FIELD, PATTERN_FIELD},
    {"general", SYMMETRY, GENERAL},
    {"unsymmetric", SYMMETRY, GENERAL},
    {"symmetric", SYMMETRY, SYMMETRIC},
    {"hermitian", SYMMETRY, HERMITIAN},
    {"skew-symmetric", SYMMETRY, SKEW_SYMMETRIC},
};

static const struct keyword *find_keyword(struct span word) {
    for (size_t k = 0; k < sizeof keywords / sizeof *keywords; k++)
        if (same_word(word, keywords[k].word)) return &keywords[k];
    return NULL;
}

static bool take_prefix(struct span *line, const char *prefix) {
    *line = trimmed(*line);
    size_t length = strlen(prefix);
    if ((size_t)span_length(*line) < length || strncasecmp(line->start, prefix, length) != 0)
        return false;
    line->start += length;
    return true;
}

/* Takes %%MatrixMarket off a line, with any blanks and any number of marks. */
static bool take_trademark(struct span *line) {
    while (take_prefix(line, "%") || take_prefix(line, "#") || take_prefix(line, "\"")) continue;
    return take_prefix(line, "matrix") && take_prefix(line, "market");
}

/* Unless it starts exactly right, it must be mostly keywords, or it is a title or a comment. */
bool is_market_banner(struct span line) {
    struct span exact = line, word;
    if (take_prefix(&exact, "%%MatrixMarket")) return true;
    if (!take_trademark(&line)) return false;
    int lead = 0;
    for (line = data_of(line); next_word(&line, &word);) lead += find_keyword(word) ? 1 : -1;
    return lead >= 2;
}

static bool is_all_numbers(struct span data) {
    int count = 0;
    for (struct span word; next_word(&data, &word); count++)
        if (!looks_numeric(word)) return false;
    return count > 1;
}

static bool skip_title(struct text *text, struct span *banner) {
    while (text_line(text, banner)) {
        if (is_market_banner(*banner)) return true;
        if (is_all_numbers(data_of(*banner)))
            return REFUSE(text, "these numbers come before the Matrix Market banner");
    }
    return REFUSE(text, "expected a Matrix Market banner");
}

static bool parse_banner(struct text *text, struct span line, struct market_header *header) {
    const struct keyword *said[QUESTIONS] = {0};
    int answer[QUESTIONS] = {0};
    take_trademark(&line);
    line = data_of(line);
    if (contains(line, '\0')) return REFUSE(text, NOT_TEXT);
    for (struct span word; next_word(&line, &word);) {
        const struct keyword *keyword = find_keyword(word);
        if (!keyword)
            return REFUSE(text, "the banner's word '%.*s' is unknown; a banner is such as '%s'",
                          SHOWN(word), "%%MatrixMarket matrix coordinate real symmetric");
        enum question question = keyword->question;
        if (said[question] && answer[question] != keyword->answer)
            return REFUSE(text, "the banner says both '%s' and '%s'", said[question]->word,
                          keyword->word);
        said[question] = keyword;
        answer[question] = keyword->answer;
    }
    if (!said[FORMAT]) return REFUSE(text, "the banner says neither 'coordinate' nor 'array'");
    if (!said[SYMMETRY] && answer[OBJECT] == MATRIX)
        text_remark(text, "warning", text->line,
                    "the banner names no symmetry, so it is 'general'");
    *header =
        (struct market_header){.shape = {.field = answer[FIELD], .symmetry = answer[SYMMETRY]},
                               .array = answer[FORMAT] == ARRAY,
                               .vector = answer[OBJECT] == VECTOR};
    if (header->array && answer[FIELD] == PATTERN_FIELD)
        return REFUSE(text, "an array cannot be a pattern");
    if (header->vector && answer[SYMMETRY] != GENERAL)
        return REFUSE(text, "a vector cannot be '%s'", said[SYMMETRY]->word);
    return true;
}

/* Lis has two more numbers on a matrix's size line, and leaves the entries off a vector's. */
static bool parse_size(struct text *text, struct span data, struct market_header *header) {
    struct shape *shape = &header->shape;
    int64_t words = count_cells(data, BLANKS), right_side = 0, solution = 0;
    int64_t usual = 3 - header->array - header->vector;
    int64_t in_lis = header->array ? usual : header->vector ? 1 : 5;
    if (words != usual && words != in_lis)
        return REFUSE(text, "expected the size line: rows%s%s", header->vector ? "" : ", columns",
                      header->array ? "" : ", entries");
    shape->columns = 1;
    if (!take_whole(text, &data, rows_range, &shape->rows) ||
        (!header->vector && !take_whole(text, &data, columns_range, &shape->columns)))
        return false;
    shape->entries = entries_of_full(shape->rows, shape->columns, shape->symmetry);
    bool parsed =
        take_whole(text, &data, entries_range, &shape->entries) &&
        take_whole(text, &data, (struct range){"number of right-hand sides", 0, 1}, &right_side) &&
        take_whole(text, &data, (struct range){"number of solutions", 0, 1}, &solution);
    header->has_right_side = right_side;
    header->has_solution = solution;
    return parsed;
}

bool read_market_header(struct text *text, struct market_header *header) {
    struct span line;
    if (!skip_title(text, &line) || !parse_banner(text, line, header)) return false;
    if (!text_data(text, &line)) return REFUSE(text, "the file ends before its size line");
    return parse_size(text, line, header);
}
