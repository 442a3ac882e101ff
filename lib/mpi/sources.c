/* Takes the callers' values straight to the owners whose rows they are summed into.
 *
 * The values are numbered through the processes by rank. An owner keeps those that it needs in that
 * order, so each caller's lie together there; and a caller keeps, for each owner, the stretches of
 * its array that go to it. */
#include "lib/mpi/mpi.h"

/* A mark_word has marks for 64 of the callers' values, and counts those set before them. */
typedef struct {
    uint64_t marks;
    int64_t before;
} mark_word;

static int64_t marked_before(const mark_word *words, int64_t k) {
    const mark_word word = words[k / 64];
    return word.before + __builtin_popcountll(word.marks & ((UINT64_C(1) << k % 64) - 1));
}

static bool is_marked(const mark_word *words, int64_t k) {
    return words[k / 64].marks >> k % 64 & 1;
}

/* renumber_terms marks the values that the terms stand for, and makes them count those alone. */
static void renumber_terms(int64_t *term, int64_t terms, mark_word *words, int64_t word_count) {
    for (int64_t t = 0; t < terms; t++)
        words[value_of_term(term[t]) / 64].marks |= UINT64_C(1) << value_of_term(term[t]) % 64;
    for (int64_t w = 1; w < word_count; w++)
        words[w].before = words[w - 1].before + __builtin_popcountll(words[w - 1].marks);
    for (int64_t t = 0; t < terms; t++) {
        const int64_t k = marked_before(words, value_of_term(term[t]));
        term[t] = term[t] < 0 ? ~k : k;
    }
}

/* find_stretches counts the marked ones among a caller's values, and fills `list` if given. */
static int64_t find_stretches(const mark_word *words, value_stretch all, value_stretch *list) {
    int64_t count = 0;
    for (int64_t k = all.first, first; k < all.end;) {
        if (!is_marked(words, k)) {
            k += words[k / 64].marks ? 1 : 64 - k % 64;
            continue;
        }
        for (first = k; k < all.end && is_marked(words, k);) k++;
        if (list) list[count] = (value_stretch){first - all.first, k - all.first};
        count++;
    }
    return count;
}

/* In each of `size` rounds the processes meet in pairs, or a process with itself. */
static int partner_in(const group *g, int round) { return (round - g->rank + g->size) % g->size; }

mf_status plan_sources(mpi_state *a, int64_t terms, arena *scratch) {
    group *g = &a->group;
    value_sources *from = &a->plan.sources;
    int64_t values = 0;
    for (int p = 0; p < g->size; p++) values += a->given[p].values;
    mark_word *words = arena_allocate_zeros(scratch, values / 64 + 1, sizeof *words);
    int64_t *first = arena_allocate_zeros(scratch, g->size + 1, sizeof *first);
    from->coming = arena_allocate_zeros(&a->plan.memory, g->size + 1, sizeof(int64_t));
    from->going = arena_allocate_zeros(&a->plan.memory, g->size + 1, sizeof(int64_t));
    int64_t *asks = arena_allocate(scratch, g->size, sizeof *asks), longest = 0;
    mf_status status =
        agree_on_memory(g, !scratch->failed && !a->plan.memory.failed, "receiving the pattern");
    if (status != MF_OK) return status;
    renumber_terms(a->plan.owned.matrix.sources.term, terms, words, values / 64 + 1);
    for (int p = 0; p < g->size; p++) {
        first[p + 1] = first[p] + a->given[p].values;
        from->coming[p + 1] = marked_before(words, first[p + 1]);
        asks[p] = find_stretches(words, (value_stretch){first[p], first[p + 1]}, NULL);
        longest = max64(longest, asks[p]);
    }
    exchange_counts(g, asks, from->going + 1, sizeof *asks);
    for (int p = 0; p < g->size; p++) from->going[p + 1] += from->going[p];
    from->stretches = arena_allocate(&a->plan.memory, from->going[g->size], sizeof(value_stretch));
    value_stretch *list = arena_allocate(scratch, longest, sizeof *list);
    status = agree_on_memory(g, from->stretches && list, "receiving the pattern");
    for (int round = 0; status == MF_OK && round < g->size; round++) {
        const int p = partner_in(g, round);
        const int64_t size = sizeof *list, answers = from->going[p + 1] - from->going[p];
        value_stretch *theirs = from->stretches + from->going[p];
        find_stretches(words, (value_stretch){first[p], first[p + 1]},
                       p == g->rank ? theirs : list);
        if (p < g->rank) receive_bytes(g, p, theirs, answers * size);
        if (p != g->rank) send_bytes(g, p, list, asks[p] * size);
        if (p > g->rank) receive_bytes(g, p, theirs, answers * size);
    }
    return status;
}

/* send_values sends an owner its values, or copies them to `own` if that is this process. */
static void send_values(mpi_state *a, int to, char *own) {
    const value_sources *from = &a->plan.sources;
    const int64_t size = scalar_bytes_of(a);
    stream out = {&a->group, to};
    for (int64_t k = from->going[to]; k < from->going[to + 1]; k++) {
        const value_stretch s = from->stretches[k];
        const extent piece = {(char *)a->callers_values + s.first * size, (s.end - s.first) * size};
        if (to == a->group.rank)
            own = mempcpy(own, piece.data, piece.bytes);
        else
            write_stream(&out, piece);
    }
    close_stream(&out);
}

void fetch_values(mpi_state *a, void *values) {
    group *g = &a->group;
    const int64_t size = scalar_bytes_of(a), *coming = a->plan.sources.coming;
    for (int round = 0; round < g->size; round++) {
        const int p = partner_in(g, round);
        char *theirs = (char *)values + coming[p] * size;
        if (p < g->rank) receive_bytes(g, p, theirs, (coming[p + 1] - coming[p]) * size);
        send_values(a, p, theirs);
        if (p > g->rank) receive_bytes(g, p, theirs, (coming[p + 1] - coming[p]) * size);
    }
}
