#include "formats.h"

#include "boeing_header.h"
#include "market_header.h"

enum { HEAD_LINES = 1000 }; /* a header starts within these, however long the title above it */

enum format recognize(struct text *text) {
    struct span lines = text_ahead(text), line;
    for (int k = 0; k < HEAD_LINES && next_line(&lines, &line); k++) {
        if (is_market_banner(line)) return MATRIX_MARKET;
        if (is_boeing_type_line(line)) return HARWELL_BOEING;
    }
    return BARE_NUMBERS;
}

static bool read_bare_numbers(struct text *text, struct purpose purpose, struct stored *stored) {
    struct dialect dialect;
    struct span first;
    if (!find_dialect(text, &dialect) || !text_peek_data(text, &first)) return false;
    bool triplets =
        purpose.use == AS_ANYTHING ? is_triplet(first, &dialect) : purpose.use == AS_MATRIX;
    return (triplets ? read_triplets : read_columns)(text, &dialect, purpose, stored);
}

static bool read_text(struct text *text, struct purpose purpose, struct contents *contents) {
    switch (recognize(text)) {
    case MATRIX_MARKET:
        return read_market(text, purpose, contents);
    case HARWELL_BOEING:
        return read_boeing(text, purpose, contents);
    case BARE_NUMBERS:
        break;
    }
    return read_bare_numbers(text, purpose, &contents->matrix);
}

bool read_file(const char *path, struct purpose purpose, struct contents *contents,
               struct outcome *outcome) {
    struct text text;
    bool done = text_open(&text, path, outcome) && read_text(&text, purpose, contents);
    text_close(&text);
    return done;
}
