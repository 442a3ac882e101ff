/* One block of right-hand sides on its way to the tolerance, with its vectors on either side. */
#ifndef LIB_TYPED_REFINE_H
#define LIB_TYPED_REFINE_H
#include "kernels/scalar.h"
#include "lib/solve.h"

extern const vector_side host_vectors TYPED(host_vectors);

/* result = base + A⁻¹ b, by the factors, for at most HOST_MAX_COLUMNS. `base` may be NULL, and the
 * blocks may be the same. Returns false, with `result` untouched, when memory runs out. */
bool substitute(substitution *work, dense_block b, const dense_block *base, dense_block result)
    TYPED(substitute);

/* r = b − A x, and each column's backward error. */
void find_residual(const substitution *work, dense_block b, dense_block x, dense_block r,
                   double *error) TYPED(find_residual);

/* One cycle of GMRES from the single column x. Returns its steps, or -1 when memory runs out. */
int improve_by_gmres(substitution *work, dense_block b, dense_block x, double tolerance,
                     dense_block result) TYPED(improve_by_gmres);

/* Each column of x is the best of its iterates, and `error` is that one's. */
typedef struct {
    substitution *work;
    const refinement *limits;
    const vector_side *side;
    dense_block b, x, r, trial;
    double error[GPU_MAX_COLUMNS];
    int steps;
} block_solve;

/* Those that return a bool return false when memory runs out. */

/* Solves, and refines as far as the limits and the gains allow. If b is x, a copy takes its place.
 */
bool solve_block(block_solve *s) TYPED(solve_block);
/* Whether any column misses the tolerance, and more than refinement may help. */
bool falls_short(const block_solve *s) TYPED(falls_short);
/* For vectors on the host: GMRES on the factors, and then stricter factors. */
mf_status try_harder(block_solve *s) TYPED(try_harder);
/* For those too: the first column of a singular system that has no solution, or -1. */
int32_t find_inconsistent(const block_solve *s) TYPED(find_inconsistent);

void add_solve_facts(solve_facts *facts, const block_solve *s) TYPED(add_solve_facts);

/* lib/numerics.h has the contracts of these. */
mf_status solve_part(substitution *work, mf_part part, right_hand_sides given) TYPED(solve_part);
mf_status invert_selectively(substitution *work, void *diagonal) TYPED(invert_selectively);
mf_status solve_refined(substitution *work, right_hand_sides given, refinement limits,
                        solve_facts *facts) TYPED(solve_refined);

#endif
