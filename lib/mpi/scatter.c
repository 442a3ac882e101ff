#include "lib/mpi/mpi.h"

void write_stream(stream *s, extent piece) {
    while (piece.bytes > 0) {
        const int64_t bytes = min64(piece.bytes, LONGEST_MESSAGE - s->filled);
        memcpy(s->group->spare + s->filled, piece.data, bytes);
        piece = (extent){piece.data + bytes, piece.bytes - bytes};
        s->filled += bytes;
        if (s->filled == LONGEST_MESSAGE) close_stream(s);
    }
}

void close_stream(stream *s) {
    send_bytes(s->group, s->to, s->group->spare, s->filled);
    s->filled = 0;
}

/* run_for returns the run of the unknown that is number k when they are sorted by owner. */
static extent run_for(const mpi_state *a, runs all, int32_t k) {
    const int32_t unknown = a->plan.by_owner[k], run = all.run ? all.run[unknown] : unknown;
    const int64_t first = all.start ? all.start[run] : run,
                  end = all.start ? all.start[run + 1] : run + 1;
    return (extent){(char *)all.items + first * all.size, (end - first) * all.size};
}

void scatter(mpi_state *a, runs from, void *own, int64_t count) {
    if (!is_leader(&a->group)) {
        receive_bytes(&a->group, LEADER, own, count * from.size);
        return;
    }
    for (int p = LEADER + 1; p < a->group.size; p++) {
        stream out = {&a->group, p};
        for (int32_t k = a->plan.owner_start[p]; k < a->plan.owner_start[p + 1]; k++)
            write_stream(&out, run_for(a, from, k));
        close_stream(&out);
    }
    for (int32_t k = 0; k < a->plan.owned.count; k++) {
        const extent run = run_for(a, from, k);
        own = mempcpy(own, run.data, run.bytes);
    }
}

void scatter_starts(mpi_state *a, runs from, int64_t count, int64_t *ends, int64_t *start) {
    scatter(a, from, start + 1, count);
    if (from.items) from.items = (int64_t *)from.items + 1;
    scatter(a, from, ends, count);
    start[0] = 0;
    for (int64_t k = 0; k < count; k++) start[k + 1] = start[k] + ends[k] - start[k + 1];
}

/* `unread` is the leader's own bytes, or else empty. */
static void receive_runs(mpi_state *a, int from, extent unread, runs to) {
    for (int32_t k = a->plan.owner_start[from]; k < a->plan.owner_start[from + 1]; k++)
        for (extent run = run_for(a, to, k); run.bytes > 0;) {
            if (unread.bytes == 0) {
                unread = (extent){a->group.spare, LONGEST_MESSAGE};
                receive_bytes(&a->group, from, unread.data, unread.bytes);
            }
            const int64_t bytes = min64(run.bytes, unread.bytes);
            memcpy(run.data, unread.data, bytes);
            run = (extent){run.data + bytes, run.bytes - bytes};
            unread = (extent){unread.data + bytes, unread.bytes - bytes};
        }
}

void collect(mpi_state *a, const void *own, int64_t count, runs to) {
    if (!is_leader(&a->group)) {
        send_bytes(&a->group, LEADER, own, count * to.size);
        return;
    }
    receive_runs(a, LEADER, (extent){(char *)own, count * to.size}, to);
    for (int p = LEADER + 1; p < a->group.size; p++) receive_runs(a, p, (extent){0}, to);
}
