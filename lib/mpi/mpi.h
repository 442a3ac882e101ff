/* A solver across processes. docs/mpi.md has the method.
 *
 * The leader, process 0, has the whole pattern, analyzes it, and takes the decisions by the code of
 * the plain solver. Where that needs the values or the factors, it gives a command, and all carry
 * it out. Each unknown has one owner, which has its row of A and of the vectors. */
#ifndef LIB_MPI_MPI_H
#define LIB_MPI_MPI_H
#include "lib/api/solver.h"
#include "lib/mpi/arithmetic.h"
#include "lib/mpi/mailbox.h"
#include "lib/mpi/mapping.h"
#include "lib/mpi/route.h"
#include "lib/storage/front_memory.h"

/* The owned_rows are the unknowns that this process owns, in the order of elimination. In the
 * matrix and in vectors, an unknown stands for the row and the column that have its row's number.
 */
typedef struct {
    int32_t count, ghosts; /* the second are the other unknowns that their rows have entries for */
    int32_t *unknown;      /* of both */
    sparse_matrix matrix;  /* their rows, with columns that count both, and the units of both */
    csr_matrix diagonal;   /* its diagonal alone, with rows for the ghosts too */
} owned_rows;

/* The owned_entries are S A S in the columns of the fronts that this process assembles. */
typedef struct {
    int64_t *start;   /* by owned unknown */
    void *values[2];  /* by half */
    double *scale[2]; /* by axis: S for the owned rows and their ghosts */
    /* The lower half's entries as the owned rows have them. Where a matching has moved the columns,
     * they are other processes' to assemble. */
    int64_t *lower_start;
    int32_t *lower_offset;
    route to_fronts;
} owned_entries;

typedef struct {
    int64_t first, end;
} value_stretch;

/* The value_sources say where the owned rows get their values, and where those that this process is
 * given go. The rows' terms count the values that come here. */
typedef struct {
    int64_t *coming; /* by process: the first of those that is its */
    int64_t *going;  /* by process: its first stretch */
    value_stretch *stretches;
} value_sources;

/* A layout is all that follows from the assembly tree. */
typedef struct {
    arena memory;
    mapping map;
    bool shares_on_hosts; /* a GPU has failed at the shared fronts, or had no room for them */
    bool *elsewhere;
    owned_rows owned;
    owned_entries entries;
    value_sources sources;
    int32_t *by_owner, *owner_start; /* all unknowns, sorted by process */
    int64_t ordering;   /* the number of the leader's tree that this is for; 0 for none */
    route halo;         /* owners want their ghosts */
    route from_callers; /* owners want their rows of the caller's vectors */
    route from_leader;  /* and those of the leader's, in the order of elimination */
    route from_pivots;  /* and their columns of x from the pivots that a matching gave them to */
    route to_callers;   /* callers want their rows of the leader's whole vectors */
} layout;

/* A block_state says how far a process has come with a block of its own. */
typedef struct {
    int32_t awaited; /* messages of the children's columns */
    message *inputs; /* those that have arrived, by child */
    int32_t applied; /* the panels that it has been updated with */
    bool is_assembled;
    extent on_gpu; /* the sum of its updates so far, while that lies there */
} block_state;

/* A held_front is what a process has of one shared front. All arrays are NULL if that is
 * nothing. */
typedef struct held_front {
    const shared_front *plan;
    int32_t awaited; /* messages that tell the children's delays */
    message *delays; /* those that had any, by child */
    int32_t delayed, rows;
    int32_t *unknown; /* of each row, as assembled */
    message **block;  /* its own, and others' panels while they are needed */
    block_state *state;
    int32_t released;        /* the panels that all its blocks are past */
    int32_t sent;            /* and those that have gone to the GPU */
    struct held_front *next; /* that is at work */
} held_front;

typedef struct {
    arena memory;
    pool storage;
    disk_store disk;    /* maps the chunks of `storage` that the memory has no room for */
    held_front *fronts; /* as the mapping lists them */
    /* The candidates of each panel, on whatever process. */
    int32_t *candidate_start, *candidate;
    /* By crossing: its contribution, at the two ends. The values last only for the factorization.
     * The delayed unknowns lie in `memory`, since each solve passes their rows. */
    contribution *crossed;
    arena arrived;
    enum { AWAITED, ARRIVED, NOT_COMING, WITHOUT_ROOM, DECLINED } arrivals;
    double largest_share;
    arena lent; /* the leader's copy of D, until the others have it back */
    void *lent_d;
    int32_t *lent_start;
} shared_factors;

/* A given_part is what each process gave to the analysis. */
typedef struct {
    int64_t rows, lines, entries, values;
    int64_t lacks_values;
} given_part;

typedef struct mpi_state {
    group group;
    arena memory;
    mf_solver *solver;      /* the caller's */
    linear_system *system;  /* that solver's */
    linear_system subtrees; /* a plain one, which factors this process's own */
    bool dismissed;         /* the leader's solver is destroyed */
    int node_rank, node_size, node_cores;
    int gpu_count; /* -1 until it is needed */

    int64_t asked_rows;  /* -1 without mf_set_own_rows */
    given_part *given;   /* by process, for the present analysis */
    given_part *offered; /* and for the next */
    layout plan;

    const void *callers_values; /* during mf_factor and mf_update_values */
    solve_context solving;      /* of the owned rows */
    bool has_stopped;           /* a solve has failed, and all know it */

    shared_factors factors;
    double told_flops; /* to the progress callback, of the subtrees */
} mpi_state;

/* All processes call the following together, unless a comment says otherwise. */

/* commands.c. In run_on_leader the leader runs the handler as a plain solver would, and the others
 * follow its commands. Every process returns its status. */
mf_status run_on_leader(mpi_state *a, call_handler *handler, const public_call *call);
/* The leader alone calls the command_ functions, as the members of remote_operations. */
mf_status command_loading(mpi_state *a);
mf_status command_scaling(mpi_state *a, bool thoroughly);
void command_fetching(mpi_state *a);
mf_status command_factoring(mpi_state *a, factor_request request);
mf_status command_sweep(mpi_state *a, void *x, int32_t columns, mf_part part);
mf_status command_lending(mpi_state *a, const int32_t **row_of_pivot);
void command_returning(mpi_state *a);

/* gather.c */
mf_status analyze_collectively(mpi_state *a, public_call call);
/* take_values_collectively is mf_factor or mf_update_values. */
mf_status take_values_collectively(mpi_state *a, public_call call);
/* name_fault brings all values to the leader, which reports what is wrong with them. */
mf_status name_fault(mpi_state *a);

/* layout.c. lay_out gives each process the leader's tree, and its part of the pattern. */
mf_status lay_out(mpi_state *a);
void forget_layout(mpi_state *a); /* by itself */

/* scatter.c moves what belongs to unknowns between the leader, which has it for all, and their
 * owners. It never allocates, so it never fails. */

/* `runs` is an array of the leader's, with a run of items for each unknown. */
typedef struct {
    void *items;
    int64_t size;
    const int64_t *start; /* of each run; NULL if each is one item */
    const int32_t *run;   /* of each unknown; NULL if that is its own number */
} runs;

/* by_callers_row describes an array with one item for each of the caller's rows. */
static inline runs by_callers_row(const mpi_state *a, void *items, int64_t size) {
    return (runs){items, size, NULL, a->system->tree.original};
}

/* scatter and collect move runs from and to the leader. A process's own are `count` items. */
void scatter(mpi_state *a, runs from, void *own, int64_t count);
void collect(mpi_state *a, const void *own, int64_t count, runs to);

/* Each of `count` items of `from` is the start of something, which the next in its array ends.
 * scatter_starts makes `start` that of the owned ones. `ends` has room for a number each. */
void scatter_starts(mpi_state *a, runs from, int64_t count, int64_t *ends, int64_t *start);

/* A stream joins short pieces for one receive_bytes. It starts as {group, receiver}. */
typedef struct {
    group *group;
    int to;
    int64_t filled;
} stream;

void write_stream(stream *s, extent piece);
void close_stream(stream *s);

/* sources.c. plan_sources renumbers the owned rows' terms; fetch_values brings what they count. */
mf_status plan_sources(mpi_state *a, int64_t terms, arena *scratch);
void fetch_values(mpi_state *a, void *values);

/* values.c. Loading and scaling leave the leader with the units; collect_values with the values.
 * hand_out_values does the reverse. */
mf_status load_owned_rows(mpi_state *a);
mf_status scale_owned_rows_again(mpi_state *a, bool thoroughly);
void collect_values(mpi_state *a);
mf_status hand_out_values(mpi_state *a);
/* fetch_ghosts completes an array that has an item for each owned row and ghost. */
void fetch_ghosts(mpi_state *a, void *items, int64_t size);

/* entries.c. scale_entries makes the entries of this process's fronts. */
mf_status plan_entries(mpi_state *a, arena *scratch);
mf_status scale_entries(mpi_state *a, double shift);

/* factor.c. factorize_distributed leaves the summary of all factors in each process's system. */
mf_status factorize_distributed(mpi_state *a, factor_request request, bool in_floats);
void forget_shared_factors(mpi_state *a); /* by itself */

/* node.c. find_node counts the processes and the cores of this node. It is false if MPI fails. */
bool find_node(mpi_state *a);
/* share_node, by itself, gives the system of the subtrees its options for this call. */
void share_node(mpi_state *a);
/* divide_memory, by itself, limits the subtrees so that the shared fronts have room too. It returns
 * the bytes that the process may hold in all. */
double divide_memory(mpi_state *a, double shared_bytes);
/* limit_shared_fronts, by itself, gives those fronts what the factored subtrees have left. */
void limit_shared_fronts(mpi_state *a, double process_bytes);
/* explain_shared_memory adds to the message if any process has shared fronts in mapped files. */
void explain_shared_memory(mpi_state *a);

/* subtrees.c. Each process calls these by itself. factor_subtrees leaves it to another process to
 * report why its contributions are NOT_COMING. */
mf_status factor_subtrees(mpi_state *a, factor_request request);
/* expects_gpu says, before there are subtrees, whether they are likely to go to one. */
bool expects_gpu(mpi_state *a);
/* start_own_gpu starts it if the subtrees will go there. It reports nothing: the factorization
 * meets any failure again. */
void start_own_gpu(mpi_state *a);
/* start_shared_products says whether that GPU, which is entered, is to update the shared fronts. */
bool start_shared_products(mpi_state *a);
/* adopt_reports moves the subtrees' failure and notes to the caller's solver, and returns `status`.
 */
mf_status adopt_reports(mpi_state *a, mf_status status);
/* with_team runs `work` on the calling thread, with the others as its team. Only factoring needs
 * the kernels' scratch for each thread, and flushes subnormal numbers. */
void with_team(const mpi_state *a, char *scratch, void (*work)(void *context, host_team team),
               void *context);

/* crossings.c. Each process calls these by itself. begin_crossings returns the bytes that are to
 * arrive. The subtrees' factorization calls receive_crossings when it needs them. end_crossings
 * follows that, whatever its status, and returns the status that then holds. */
double begin_crossings(mpi_state *a);
mf_status receive_crossings(void *context, factorization *work);
mf_status end_crossings(mpi_state *a, mf_status status);
int32_t most_crossing_rows(const mpi_state *a);

typedef struct {
    const int32_t *unknown;
    int32_t count;
} unknown_list;

/* visit_crossings goes through the rows that come to this process, or that leave it, on a way up or
 * down the tree. Its peer visits the same rows, in an order in which both may wait for the other.
 */
typedef void crossing_visitor(void *context, int peer, unknown_list rows);
void visit_crossings(const mpi_state *a, bool upward, bool incoming, crossing_visitor *pass,
                     void *context);

/* pivots.c. The search for the rank changes D: it is lent to the leader for that. */
mf_status list_candidates(mpi_state *a);
/* A front's parts are its panels, or the whole of it if it is not shared. own_part returns an
 * empty one if another process has it. Each process calls these two by itself. */
int32_t count_parts_of(const mpi_state *a, int32_t f);
dense_front own_part(const mpi_state *a, int32_t f, int32_t k);
mf_status lend_pivots(mpi_state *a, const int32_t **row_of_pivot);
void return_pivots(mpi_state *a);

/* sweep.c. x = (S A S)⁻¹ x, or its transpose's, in the factors' type. Each process has all rows of
 * x but gives and gets only its own. The others start as zeros. */
mf_status sweep_distributed(mpi_state *a, void *x, int32_t columns, bool transposed);
/* sweep_leaders_vectors does that, or a part of it, for an x that the leader alone has. */
mf_status sweep_leaders_vectors(mpi_state *a, void *x, int32_t columns, bool transposed,
                                mf_part part);

/* vectors.c. All processes take the same steps on their own rows of the vectors, with `solving`,
 * between begin_steps and end_steps. One that has failed may skip any; end_steps returns its
 * failure on all, or else the status given. */
vector_side owned_vectors(void);
void begin_steps(mpi_state *a, unsigned flags);
bool stays_in_step(mpi_state *a);
mf_status end_steps(mpi_state *a, mf_status status);

/* solve.c */
mf_status solve_collectively(mpi_state *a, public_call call);
mf_status solve_part_collectively(mpi_state *a, public_call call);
mf_status null_space_collectively(mpi_state *a, public_call call);

static inline int64_t scalar_bytes_of(const mpi_state *a) {
    return a->system->run.kernels->scalar_bytes;
}

static inline const host_front_kernels *shared_kernels(const mpi_state *a) {
    return a->subtrees.run.front_kernels;
}

static inline int64_t front_bytes_of(const mpi_state *a) { return shared_kernels(a)->scalar_bytes; }

/* swept_rows describes the x of a sweep. */
static inline vectors swept_rows(const mpi_state *a, void *x, int32_t columns) {
    return (vectors){x, columns, 1, front_bytes_of(a)};
}

static inline bool has_moved_columns(const mpi_state *a) {
    const assembly_tree *tree = &a->system->tree;
    return original_of(tree, COLUMNS) != tree->original;
}

static inline int threads_for_rows(const mpi_state *a) {
    const csr_matrix *rows = &a->plan.owned.matrix.csr;
    return threads_for(&a->subtrees.run, (double)rows->start[rows->n]);
}

/* A block's body has its columns in each half, room for a panel's D, and each half's order. */
static inline int64_t block_bytes(const mpi_state *a, int32_t rows, int32_t columns) {
    const int halves = shared_kernels(a)->halves;
    return columns * ((halves * leading_dimension(rows) + 2) * front_bytes_of(a) +
                      halves * (int64_t)sizeof(int32_t));
}

static inline dense_front front_in(const mpi_state *a, message *block) {
    const message_label *label = &block->label;
    const int halves = shared_kernels(a)->halves;
    const int64_t ld = leading_dimension(label->rows),
                  half_bytes = ld * label->candidates * front_bytes_of(a);
    char *d = block->body + halves * half_bytes;
    int32_t *order = (int32_t *)(d + 2 * front_bytes_of(a) * label->candidates);
    return (dense_front){label->rows,
                         label->candidates,
                         label->pivots,
                         ld,
                         block->body,
                         d,
                         order,
                         .u = halves > 1 ? block->body + half_bytes : NULL,
                         .row_order = halves > 1 ? order + label->candidates : NULL};
}

#endif
