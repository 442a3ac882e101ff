/* mfsolve [OPTION...] MATRIX [RHS]: solves a sparse system and says how it went. */
#include "command.h"

#include <stddef.h>

int main(int argc, char **argv) {
    mf_solver *solver = NULL;
    mf_create(&solver);
    return end_with(run_command(argc, argv, solver));
}
