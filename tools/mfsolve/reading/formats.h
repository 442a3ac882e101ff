/* The formats, each known by its content. A reader takes the whole of a freshly opened text. */
#ifndef READING_FORMATS_H
#define READING_FORMATS_H
#include "contents.h"
#include "dialect.h"

enum format { MATRIX_MARKET, HARWELL_BOEING, BARE_NUMBERS };

/* Looks at the first lines, and hands none out. */
enum format recognize(struct text *text);

bool read_file(const char *path, struct purpose purpose, struct contents *contents,
               struct outcome *outcome);

bool read_market(struct text *text, struct purpose purpose, struct contents *contents);
bool read_boeing(struct text *text, struct purpose purpose, struct contents *contents);

/* The two meanings of bare numbers. These start from the first line of numbers. */
bool read_triplets(struct text *text, const struct dialect *dialect, struct purpose purpose,
                   struct stored *matrix);
bool read_columns(struct text *text, const struct dialect *dialect, struct purpose purpose,
                  struct stored *columns);

/* Whether a line of bare numbers could be 'row column value', or the same with a complex value. */
bool is_triplet(struct span data, const struct dialect *dialect);

#endif
