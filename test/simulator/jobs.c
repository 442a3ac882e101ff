/* cuSOLVER's jobs by plain loops, and what a root makes of its Cholesky factor. */
#include "kernels/pivot.h"
#include "kernels/subspace.h"
#include "test/simulator/typed.h"

static int32_t find_cholesky(dense_block a) {
    for (int32_t k = 0; k < a.columns; k++) {
        scalar *column = vector_of(a, k);
        if (!(real_part(column[k]) > 0)) return k + 1;
        multiply_by(a.rows - k, 1 / sqrt(real_part(column[k])), column + k);
        for (int32_t j = k + 1; j < a.columns; j++)
            add_multiple(a.rows - j, -conjugate(column[j]), column + j, vector_of(a, j) + j);
    }
    return 0;
}

void run_dense_job(gpu *g, const command *c) {
    const dense_job *job = &c->job;
    EXPECT_SCALARS(g, job->a.values, job->a.ld * job->a.columns);
    spoil(g, job->work, job->work_bytes, "a job's work in device memory");
    *(int32_t *)job->work = job->kind == FIND_CHOLESKY ? find_cholesky(job->a) : 0;
    if (job->kind == FIND_BASIS) orthonormalize(job->a);
}

void run_adopt_cholesky(gpu *g, const command *c) {
    large_front *p = g->large;
    while (p->number != c->count) p++;
    insist(p->stage == AT_VENDOR, "a root that was left to the vendor");
    const dense_front *front = &c->factors.fronts[p->number].factor;
    for (; p->done < front->candidates && p->done + 1 != *(const int32_t *)c->from; p->done++) {
        scalar *l = (scalar *)front->l + p->done * (front->ld + 1),
               *d = (scalar *)front->d + 2 * (int64_t)p->done;
        d[0] = real_part(*l) * real_part(*l), d[1] = 0;
        if (!passes_in_order(d[0], c->factors.rule)) break;
        multiply_by(front->rows - p->done, 1 / real_part(*l), l);
        *l = 1;
    }
    p->stage = AT_END;
}
