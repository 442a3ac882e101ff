#include "text.h"

#include "reading/number.h"

bool parse_real(const char *word, double *value) {
    struct real real = {0};
    bool parsed = parse_number((struct span){word, word + strlen(word)}, '.', &real);
    *value = real.value;
    return parsed;
}
