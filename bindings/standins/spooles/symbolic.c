/* SPOOLES's steps before the factorization, which mfsolve has no use for. Each returns the least
 * object that the real SPOOLES can go on with, and later free: it still serves the other calls. */
#include "shared/system.h"

#include <FrontMtx.h>
#include <SymbFac.h>
#include <misc.h>

/* These calls have no way to fail. SPOOLES too ends the program when it has no memory. */
static void *zeros(size_t count, size_t size) {
    void *memory = calloc(count ? count : 1, size);
    if (memory) return memory;
    lack_memory();
    exit(EXIT_FAILURE);
}

static int *one_number(int value) {
    int *number = zeros(1, sizeof *number);
    *number = value;
    return number;
}

static IV *vector_of(int size, int *entries) {
    IV *vector = zeros(1, sizeof *vector);
    *vector = (IV){.size = size, .maxsize = size, .owned = 1, .vec = entries};
    return vector;
}

static IVL *empty_lists(int count) {
    IVL *lists = zeros(1, sizeof *lists);
    *lists = (IVL){.type = IVL_CHUNKED,
                   .maxnlist = count,
                   .nlist = count,
                   .sizes = zeros(count, sizeof *lists->sizes),
                   .p_vec = zeros(count, sizeof *lists->p_vec),
                   .incr = IVL_INCR};
    return lists;
}

/* The entries stay as they came, since mfsolve needs them neither sorted nor summed. */
EXPORTED void InpMtx_changeStorageMode(InpMtx *inpmtx, int newMode) { (void)inpmtx, (void)newMode; }

/* The graph has the matrix's vertices, and no edges. */
EXPORTED IVL *InpMtx_fullAdjacency(InpMtx *inpmtx) {
    const int *first = inpmtx->ivec1IV.vec, *second = inpmtx->ivec2IV.vec;
    int last = 0;
    for (int k = 0; k < inpmtx->nent; k++) {
        const int other = INPMTX_IS_BY_CHEVRONS(inpmtx) ? first[k] + abs(second[k]) : second[k];
        if (first[k] > last) last = first[k];
        if (other > last) last = other;
    }
    return empty_lists(last + 1);
}

/* The tree has one front, with the unknowns in their natural order. */
EXPORTED ETree *orderViaBestOfNDandMS(Graph *graph, int maxdomainsize, int maxzeros, int maxsize,
                                      int seed, int msglvl, FILE *msgFile) {
    (void)maxdomainsize, (void)maxzeros, (void)maxsize, (void)seed, (void)msglvl, (void)msgFile;
    Tree *tree = zeros(1, sizeof *tree);
    *tree = (Tree){.n = 1, .par = one_number(-1), .fch = one_number(-1), .sib = one_number(-1)};
    ETree *fronts = zeros(1, sizeof *fronts);
    *fronts = (ETree){.nfront = 1,
                      .nvtx = graph->nvtx,
                      .tree = tree,
                      .nodwghtsIV = vector_of(1, one_number(graph->nvtx)),
                      .bndwghtsIV = vector_of(1, one_number(0)),
                      .vtxToFrontIV = vector_of(graph->nvtx, zeros(graph->nvtx, sizeof(int)))};
    return fronts;
}

EXPORTED IVL *SymbFac_initFromInpMtx(ETree *etree, InpMtx *inpmtx) {
    (void)inpmtx;
    return empty_lists(etree->nfront);
}

EXPORTED void SolveMap_ddMap(SolveMap *solvemap, int symmetryflag, IVL *upperBlockIVL,
                             IVL *lowerBlockIVL, int nproc, IV *ownersIV, Tree *tree, int seed,
                             int msglvl, FILE *msgFile) {
    (void)solvemap, (void)symmetryflag, (void)upperBlockIVL, (void)lowerBlockIVL, (void)nproc;
    (void)ownersIV, (void)tree, (void)seed, (void)msglvl, (void)msgFile;
}
