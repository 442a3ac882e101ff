#include "input.h"

#include "market.h"

#include <inttypes.h>

/* Unknowns and right-hand sides cost memory even if no entry mentions them. These bounds are far
 * above any real model, and keep a three-line file from claiming the machine. */
enum { MOST_EMPTY_ROWS = 10000000, MOST_EMPTY_COLUMNS = 1000 };

/* Whether more than `most` of `count` rows or columns are sure to be empty. */
static bool too_empty(int64_t count, const struct market_header *header, int64_t most) {
    /* An entry and its mirror image fill two at best. */
    return header->entries < count && count - 2 * header->entries > most;
}

static bool suits_matrix(struct text *text, const struct market_header *header) {
    if (header->rows != header->columns)
        return REFUSE(text, "the matrix is not square: %" PRId64 " x %" PRId64, header->rows,
                      header->columns);
    if (too_empty(header->rows, header, MOST_EMPTY_ROWS))
        return REFUSE(text,
                      "%" PRId64 " unknowns with %" PRId64 " entries leave more than %d rows empty",
                      header->rows, header->entries, MOST_EMPTY_ROWS);
    return true;
}

static bool suits_right_side(struct text *text, const struct market_header *header, int64_t n) {
    if (header->rows != n)
        return REFUSE(text, "the right-hand side has %" PRId64 " rows, but the matrix has %" PRId64,
                      header->rows, n);
    if (too_empty(header->columns, header, MOST_EMPTY_COLUMNS))
        return REFUSE(
            text, "%" PRId64 " right-hand sides with %" PRId64 " entries leave more than %d empty",
            header->columns, header->entries, MOST_EMPTY_COLUMNS);
    return true;
}

bool read_matrix(const char *path, struct triplets *a, struct outcome *outcome) {
    struct text text;
    struct market_header header;
    if (!text_open(&text, path, outcome)) return false;
    bool done = market_read_header(&text, &header) && suits_matrix(&text, &header) &&
                market_read_entries(&text, &header, a);
    text_close(&text);
    return done;
}

bool read_right_side(const char *path, int64_t n, struct dense *b, struct outcome *outcome) {
    struct text text;
    struct market_header header;
    struct triplets entries = {0};
    if (!text_open(&text, path, outcome)) return false;
    bool done = market_read_header(&text, &header) && suits_right_side(&text, &header, n) &&
                market_read_entries(&text, &header, &entries) &&
                triplets_to_dense(&entries, b, outcome);
    triplets_free(&entries);
    text_close(&text);
    return done;
}
