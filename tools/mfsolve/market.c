#include "market.h"

#include <float.h>
#include <inttypes.h>

bool market_write(FILE *file, const struct dense *x) {
    if (fprintf(file, "%%%%MatrixMarket matrix array real general\n%" PRId64 " %" PRId64 "\n",
                x->rows, x->columns) < 0)
        return false;
    for (int64_t k = 0; k < x->rows * x->columns; k++)
        if (fprintf(file, "%.*g\n", DBL_DECIMAL_DIG, x->value[k]) < 0) return false;
    return fflush(file) == 0;
}
