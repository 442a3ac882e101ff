/* The libraries that a stand-in finds at run time: mfsolve, and the one whose place it takes.
 *
 * A stand-in is preloaded into programs that may never call it. Were it linked with mfsolve, then
 * our BLAS, METIS and OpenMP would come too, start their threads, and answer the program's own
 * calls. So mfsolve is loaded by the first call, and its names stay out of the program's sight. */
#ifndef STANDINS_LIBRARY_H
#define STANDINS_LIBRARY_H
#include <mfsolve.h>
#include <stdbool.h>

/* EXPORTED marks the functions that a program calls. All others are hidden. */
#define EXPORTED __attribute__((visibility("default")))

/* CALLER is an address in the code that called the present function. */
#define CALLER __builtin_return_address(0)

/* clang-format off */
#define EACH_CALL(DO)                                                                              \
    DO(create) DO(destroy) DO(set) DO(get) DO(message) DO(status_name)                             \
    DO(analyze_csr) DO(analyze_coo) DO(analyze_elements) DO(share_analysis)                        \
    DO(set_ordering) DO(get_ordering) DO(factor) DO(update_values) DO(free_factors)                \
    DO(solve) DO(solve_part) DO(set_schur) DO(get_schur) DO(condense) DO(expand)                   \
    DO(null_space) DO(null_unknowns) DO(estimate_condition) DO(get_pivots)
/* clang-format on */

/* mf.solve is mf_solve, and so on, once load_mfsolve has succeeded. */
extern struct public_calls {
#define DECLARE(name) __typeof__(mf_##name) *(name);
    EACH_CALL(DECLARE)
#undef DECLARE
} mf;

/* load_mfsolve fills in `mf`, or says on standard error why it cannot. */
bool load_mfsolve(void);

/* replaced_function returns the function of this name that the code at `caller` would have reached
 * without the stand-in, or NULL if there is none. */
void *replaced_function(const char *name, const void *caller);

#endif
