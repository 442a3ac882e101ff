/* The L D Lᵀ of a front that fits a tile. */
#include "kernels/cuda/ldlt/pivots.cuh"
#include "kernels/cuda/small_front.cuh"

namespace {

template <class Tile>
struct symmetric_front : small_front<Tile, 1, typename pivot_search<Tile>::shared> {
    __device__ void factorize() {
        const dense_front &factor = this->factor;
        auto &s = this->s;
        front_tile<Tile> t({0, factor.rows}, {0, factor.rows}, 0, BOTH_TRIANGLES, this->kind());
        this->assemble(t);
        pivot_search<Tile> found(t, t.kind, s.pivots, factor.rows, factor.candidates);
        this->eliminate(found);
        found.template store<false>(factor.rows, (scalar *)factor.d,
                                    {(scalar *)factor.l, factor.ld});
        if ((int32_t)threadIdx.x < factor.candidates)
            factor.order[threadIdx.x] = s.unknown[s.pivots.at[threadIdx.x]];

        const matrix_view result = this->passed(0);
        t.visit_below(
            t.locate([&](int32_t i, bool) { return found.live >> i & 1 ? found.rank_of(i) : -1; }),
            result, store_entry_to());
        this->close(result.values, nullptr);
    }
};

} // namespace

void assemble_ldlt(gpu *g, const gpu_factors *factors, const gpu_wave *wave) {
    assemble_wave(g, factors, wave, factor_small_fronts<symmetric_front>);
}
