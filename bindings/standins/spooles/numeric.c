/* SPOOLES's FrontMtx, which holds the factors. */
#include "shared/system.h"

#include <FrontMtx.h>
#include <MT.h>
#include <string.h>

const char replaced_name[] = "SPOOLES";

/* A `factors` is what the program takes for a FrontMtx. */
typedef struct {
    FrontMtx seen;
    linear_system system;
} factors;

static linear_system *system_of(FrontMtx *frontmtx) { return &((factors *)frontmtx)->system; }

static unsigned flags_of(const FrontMtx *frontmtx) {
    const unsigned type = frontmtx->type == SPOOLES_COMPLEX ? MF_COMPLEX : 0;
    if (frontmtx->symmetryflag == SPOOLES_NONSYMMETRIC) return type | MF_UNSYMMETRIC;
    return type && frontmtx->symmetryflag == SPOOLES_HERMITIAN ? MF_HERMITIAN : type;
}

/* SPOOLES too ends the program when it has no memory. */
EXPORTED FrontMtx *FrontMtx_new(void) {
    factors *new = calloc(1, sizeof *new);
    if (new) return &new->seen;
    lack_memory();
    exit(EXIT_FAILURE);
}

EXPORTED void FrontMtx_clearData(FrontMtx *frontmtx) { release_system(system_of(frontmtx)); }

EXPORTED void FrontMtx_free(FrontMtx *frontmtx) {
    release_system(system_of(frontmtx));
    free(frontmtx);
}

EXPORTED void FrontMtx_init(FrontMtx *frontmtx, ETree *frontETree, IVL *symbfacIVL, int type,
                            int symmetryflag, int sparsityflag, int pivotingflag, int lockflag,
                            int myid, IV *ownersIV, SubMtxManager *manager, int msglvl,
                            FILE *msgFile) {
    (void)symbfacIVL, (void)lockflag, (void)myid, (void)ownersIV, (void)msglvl, (void)msgFile;
    *frontmtx = (FrontMtx){.nfront = frontETree->nfront,
                           .neqns = frontETree->nvtx,
                           .type = type,
                           .symmetryflag = symmetryflag,
                           .sparsityflag = sparsityflag,
                           .pivotingflag = pivotingflag,
                           .tree = frontETree->tree,
                           .frontETree = frontETree,
                           .manager = manager};
}

/* Chevron j is the rest of row j and of column j. An offset below zero goes down the column. */
static mf_status analyze(FrontMtx *frontmtx, const InpMtx *matrix) {
    const int count = matrix->nent, *chevron = matrix->ivec1IV.vec, *offset = matrix->ivec2IV.vec;
    int *row = malloc(sizeof *row * (2 * (size_t)count + 1));
    if (!row) return lack_memory();
    int *column = row + count;
    for (int k = 0; k < count; k++) {
        row[k] = chevron[k] + (offset[k] < 0 ? -offset[k] : 0) + 1;
        column[k] = chevron[k] + (offset[k] > 0 ? offset[k] : 0) + 1;
    }
    /* Messages count from 1, as CalculiX numbers its equations. */
    const pattern given = {.form = BY_ENTRIES,
                           .flags = flags_of(frontmtx) | MF_ONE_BASED,
                           .n = frontmtx->neqns,
                           .count = count,
                           .first = row,
                           .second = column};
    const mf_status status = analyze_system(system_of(frontmtx), &given, matrix->dvecDV.vec, NULL);
    free(row);
    return status;
}

/* The error is the front that has failed, or -1. */
static Chv *refuse(const char *why, int *error) {
    note_arrival();
    tell("%s", why);
    *error = 0;
    return NULL;
}

static Chv *factor(FrontMtx *frontmtx, InpMtx *matrix, double droptol, int *error) {
    if (!INPMTX_IS_BY_CHEVRONS(matrix) || matrix->inputMode != frontmtx->type)
        return refuse("the InpMtx must be by chevrons, and of the FrontMtx's type", error);
    if (frontmtx->sparsityflag == FRONTMTX_SPARSE_FRONTS && droptol > 0)
        return refuse("a drop tolerance is not supported", error);
    if (frontmtx->patchinfo) return refuse("a PatchAndGoInfo is not supported", error);
    mf_status status = analyze(frontmtx, matrix);
    if (status == MF_OK) status = factor_as_regular(system_of(frontmtx), matrix->dvecDV.vec, NULL);
    /* SPOOLES meets such a zero for certain, and any other by chance. */
    if (status == MF_SINGULAR && has_local_null_space(system_of(frontmtx)))
        return refuse("the matrix is singular: a pivot is zero", error);
    *error = status >= MF_OK ? -1 : 0;
    return NULL;
}

EXPORTED Chv *FrontMtx_factorInpMtx(FrontMtx *frontmtx, InpMtx *inpmtx, double tau, double droptol,
                                    ChvManager *chvmanager, int *perror, double cpus[], int stats[],
                                    int msglvl, FILE *msgFile) {
    (void)tau, (void)chvmanager, (void)cpus, (void)stats, (void)msglvl, (void)msgFile;
    return factor(frontmtx, inpmtx, droptol, perror);
}

EXPORTED Chv *FrontMtx_MT_factorInpMtx(FrontMtx *frontmtx, InpMtx *inpmtx, double tau,
                                       double droptol, ChvManager *chvmanager, IV *ownersIV,
                                       int lookahead, int *perror, double cpus[], int stats[],
                                       int msglvl, FILE *msgFile) {
    (void)tau, (void)chvmanager, (void)ownersIV, (void)lookahead, (void)cpus, (void)stats;
    (void)msglvl, (void)msgFile;
    return factor(frontmtx, inpmtx, droptol, perror);
}

EXPORTED Chv *FrontMtx_factorPencil(FrontMtx *frontmtx, Pencil *pencil, double tau, double droptol,
                                    ChvManager *chvmanager, int *perror, double cpus[], int stats[],
                                    int msglvl, FILE *msgFile) {
    (void)frontmtx, (void)pencil, (void)tau, (void)droptol, (void)chvmanager, (void)cpus;
    (void)stats, (void)msglvl, (void)msgFile;
    return refuse("FrontMtx_factorPencil is not supported", perror);
}

EXPORTED Chv *FrontMtx_MT_factorPencil(FrontMtx *frontmtx, Pencil *pencil, double tau,
                                       double droptol, ChvManager *chvmanager, IV *ownersIV,
                                       int lookahead, int *perror, double cpus[], int stats[],
                                       int msglvl, FILE *msgFile) {
    (void)frontmtx, (void)pencil, (void)tau, (void)droptol, (void)chvmanager, (void)ownersIV;
    (void)lookahead, (void)cpus, (void)stats, (void)msglvl, (void)msgFile;
    return refuse("FrontMtx_MT_factorPencil is not supported", perror);
}

EXPORTED void FrontMtx_postProcess(FrontMtx *frontmtx, int msglvl, FILE *msgFile) {
    (void)frontmtx, (void)msglvl, (void)msgFile;
}

static bool fits(const DenseMtx *dense, const FrontMtx *frontmtx) {
    return dense->type == frontmtx->type && dense->nrow == frontmtx->neqns && dense->inc1 == 1;
}

static mf_status solve(FrontMtx *frontmtx, DenseMtx *x, const DenseMtx *b) {
    linear_system *system = system_of(frontmtx);
    if (!system->has_factors) {
        tell("a solve needs a factorization that has succeeded");
        return MF_BAD_CALL;
    }
    if (!fits(b, frontmtx) || !fits(x, frontmtx) || x->ncol != b->ncol) {
        tell("b and x must have the matrix's type and rows, and be stored by columns");
        return MF_BAD_CALL;
    }
    return judge_solve(
        system, mf.solve(system->solver, b->ncol, b->entries, b->nrow, x->entries, x->nrow, 0));
}

static void solve_or_poison(FrontMtx *frontmtx, DenseMtx *x, const DenseMtx *b) {
    const size_t scalar = scalar_bytes(x->type == SPOOLES_COMPLEX ? MF_COMPLEX : 0);
    if (solve(frontmtx, x, b) < MF_OK) poison(x->entries, scalar * x->nrow * x->ncol);
}

EXPORTED void FrontMtx_solve(FrontMtx *frontmtx, DenseMtx *solmtx, DenseMtx *rhsmtx,
                             SubMtxManager *mtxmanager, double cpus[], int msglvl, FILE *msgFile) {
    (void)mtxmanager, (void)cpus, (void)msglvl, (void)msgFile;
    solve_or_poison(frontmtx, solmtx, rhsmtx);
}

EXPORTED void FrontMtx_MT_solve(FrontMtx *frontmtx, DenseMtx *solmtx, DenseMtx *rhsmtx,
                                SubMtxManager *mtxmanager, SolveMap *solvemap, double cpus[],
                                int msglvl, FILE *msgFile) {
    (void)mtxmanager, (void)solvemap, (void)cpus, (void)msglvl, (void)msgFile;
    solve_or_poison(frontmtx, solmtx, rhsmtx);
}
