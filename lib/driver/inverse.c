/* Entries of A⁻¹: by selected inversion where a front has them, and by solves for the rest. */
#include "lib/driver/inverse.h"

#include "lib/solve/blocks.h"

#include <stdlib.h>

/* More solves than this are likely to cost more than the factors of a block triangular form as a
 * whole, whose fronts also have the entries between its blocks. */
enum { SOLVES_WORTH_ONE_LEVEL = 256 };

/* The remaining_entries are those that no front has. Each solve gives a column of A⁻¹, or with the
 * transpose a row. */
typedef struct {
    wanted_entry *entries;
    int64_t count;
    int32_t solves;
    bool by_rows;
} remaining_entries;

typedef struct {
    linear_system *system;
    entry_list list;
    sorted_entries sorted;
    remaining_entries rest;
} inverse_plan;

static mf_status count_solves(const linear_system *s, runtime *run, remaining_entries *rest) {
    if (rest->count == 0) return MF_OK;
    SCOPED arena scratch = {.counter = &run->host_memory};
    bool(*is_seen)[2] = arena_allocate_zeros(&scratch, s->tree.n, sizeof *is_seen);
    if (!is_seen) return out_of_memory(run, "inverting");
    int32_t rows = 0, columns = 0;
    for (const wanted_entry *e = rest->entries; e < rest->entries + rest->count; e++) {
        rows += !is_seen[e->row][ROWS], columns += !is_seen[e->column][COLUMNS];
        is_seen[e->row][ROWS] = is_seen[e->column][COLUMNS] = true;
    }
    rest->by_rows = rows < columns;
    rest->solves = min32(rows, columns);
    return MF_OK;
}

/* plan_for_factors follows a step that may have made new ones, and takes its status. */
static mf_status plan_for_factors(inverse_plan *plan, mf_status status) {
    linear_system *s = plan->system;
    if (status == MF_OK && is_singular(&s->stored))
        status = report(&s->run, MF_BAD_CALL, "the matrix is singular, and so has no inverse");
    if (status != MF_OK) return status;
    const int64_t timed = begin_span(&s->run.times, "locate the entries");
    status = sort_entries(&s->solving, plan->list, &plan->sorted);
    end_span(&s->run.times, timed);
    if (status != MF_OK) return status;
    const int64_t *last = plan->sorted.start + s->tree.fronts;
    plan->rest = (remaining_entries){plan->sorted.entries + last[0], last[1] - last[0]};
    return count_solves(s, &s->run, &plan->rest);
}

static int by_column(const void *left, const void *right) {
    return ((const wanted_entry *)left)->column - ((const wanted_entry *)right)->column;
}

/* solve_for_columns finds as many of the next entries as x has columns for, and counts them off. */
static mf_status solve_for_columns(linear_system *s, remaining_entries *rest, dense_block x,
                                   char *values) {
    const int64_t bytes = s->run.kernels->scalar_bytes;
    const void *one = by_precision(&s->run, true, false) ? (void *)&(double){1} : &(float){1};
    const wanted_entry *e = rest->entries;
    memset(x.values, 0, bytes * x.rows * x.columns);
    int64_t count = 0;
    for (int32_t c = 0; c < x.columns; c++) {
        const int32_t j = e[count].column;
        memcpy((char *)x.values + (j + c * x.ld) * bytes, one, s->run.kernels->real_bits / 8);
        while (count < rest->count && e[count].column == j) count++;
    }
    solve_summary summary;
    const mf_status status = solve_directly(s, (right_hand_sides){x.columns, x, x}, &summary);
    for (int64_t k = 0, c = 0; k < count; k++) {
        c += k > 0 && e[k].column != e[k - 1].column;
        memcpy(values + e[k].at * bytes, (char *)x.values + (e[k].row + c * x.ld) * bytes, bytes);
    }
    rest->entries += count, rest->count -= count, rest->solves -= x.columns;
    return status;
}

static mf_status solve_for_rest(linear_system *s, remaining_entries rest, bool conjugates,
                                void *values) {
    for (wanted_entry *e = rest.entries; rest.by_rows && e < rest.entries + rest.count; e++)
        *e = (wanted_entry){e->at, e->column, e->row};
    qsort(rest.entries, rest.count, sizeof *rest.entries, by_column);
    orient(&s->solving, (rest.by_rows ? MF_TRANSPOSE : 0) | (conjugates ? MF_CONJUGATE : 0));
    SCOPED arena scratch = {.counter = &s->run.host_memory};
    const int32_t n = s->tree.n,
                  width = columns_that_fit(&s->solving, min32(rest.solves, GPU_MAX_COLUMNS));
    void *x = arena_allocate(&scratch, (int64_t)n * width, s->run.kernels->scalar_bytes);
    if (!x) return out_of_memory(&s->run, "inverting");
    mf_status worst = MF_OK;
    while (rest.count > 0 && worst >= MF_OK) {
        const dense_block block = {x, n, n, min32(width, rest.solves)};
        const mf_status status = solve_for_columns(s, &rest, block, values);
        if (status != MF_OK) worst = status;
    }
    return worst;
}

static mf_status find_values(const inverse_plan *plan, inverse_request request) {
    linear_system *s = plan->system;
    const mf_status status = invert_selectively(&s->solving, request);
    return status != MF_OK || plan->rest.count == 0
               ? status
               : solve_for_rest(s, plan->rest, request.conjugates, request.values);
}

/* follow_plan gathers values for the GPU on the host first, if any are found there. */
static mf_status follow_plan(const inverse_plan *plan, inverse_request request) {
    linear_system *s = plan->system;
    if (!request.on_device || (!has_host_fronts(&s->stored, &s->tree) && plan->rest.count == 0))
        return find_values(plan, request);
    SCOPED arena scratch = {.counter = &s->run.host_memory};
    const int64_t bytes = request.count * s->run.kernels->scalar_bytes;
    inverse_request staged = request;
    staged.values = arena_allocate(&scratch, bytes, 1), staged.on_device = false;
    const mf_status status =
        staged.values ? find_values(plan, staged) : out_of_memory(&s->run, "inverting");
    if (status < MF_OK) return status;
    link_enter(&s->link, "deliver the inverse");
    prepare_staging(&s->link, bytes);
    upload(&s->link, request.values, staged.values, bytes);
    link_leave(&s->link);
    return link_status(&s->link) == MF_OK ? status : status_of(&s->run);
}

mf_status find_inverse_entries(linear_system *s, entry_list list, void *values, unsigned flags) {
    inverse_plan plan = {s, list, .sorted.memory.counter = &s->run.host_memory};
    if (flags & MF_TRANSPOSE) plan.list = (entry_list){list.count, list.column, list.row};
    const inverse_request request = {.sorted = &plan.sorted,
                                     .count = list.count,
                                     .values = values,
                                     .on_device = flags & MF_ON_GPU,
                                     .conjugates = flags & MF_CONJUGATE};
    mf_status status = plan_for_factors(&plan, require_stable_factors(s));
    if (status == MF_OK && s->tree.levels && plan.rest.solves > SOLVES_WORTH_ONE_LEVEL)
        status = plan_for_factors(&plan, require_one_level(s));
    if (status == MF_OK) status = follow_plan(&plan, request);
    if (status == MF_NO_MEMORY && s->run.failure.cause == GPU_IS_FULL && has_factors(s)) {
        add_note(&s->run, "%s", forgive(&s->run).text);
        status = plan_for_factors(&plan, require_host_factors(s));
        if (status == MF_OK) status = follow_plan(&plan, request);
    }
    arena_free(&plan.sorted.memory);
    return status;
}
