/* The L D U of a front that fits a tile. */
#include "kernels/cuda/ldu/pivots.cuh"
#include "kernels/cuda/small_front.cuh"

namespace {

template <class Tile>
struct square_front : small_front<Tile, 2, typename rook_search<Tile>::shared> {
    __device__ void factorize() {
        dense_front &factor = this->factor;
        auto &s = this->s;
        front_tile<Tile> t({0, factor.rows}, {0, factor.rows}, 0, BOTH_TRIANGLES, this->kind());
        this->assemble(t);
        const block_factors out = {(scalar *)factor.l, (scalar *)factor.u, nullptr,
                                   (scalar *)factor.d, factor.ld};
        rook_search<Tile> found(t, s.pivots, out, factor.rows, factor.candidates);
        this->eliminate(found);
        const bool swapped = found.finish();
        factor.is_odd = found.is_odd;
        if (const int32_t k = threadIdx.x; k < factor.candidates) {
            factor.row_order[k] = s.unknown[s.pivots.at[0][k]];
            factor.order[k] = s.unknown[s.pivots.at[1][k]];
        }

        const auto in_contribution = [&](int half) {
            return [&, half](int32_t i, bool inside) {
                return inside ? s.pivots.place[half][i] - factor.pivots : -1;
            };
        };
        const auto at = t.locate(in_contribution(0), in_contribution(1));
        const matrix_view lower = this->passed(0);
        const int32_t to_upper = (int32_t)(this->passed(1).values - lower.values);
        t.for_each([&](scalar &v, int r, int c) {
            const int32_t i = at.i[r], j = at.j[c], ld = lower.ld;
            const int32_t place = i >= j ? i + j * ld : to_upper + j + i * ld;
            store_if((i | j) >= 0, lower.values + place, v);
        });
        if (swapped) found.put_in_order();
        this->close(lower.values, lower.values + to_upper);
    }
};

} // namespace

void assemble_ldu(gpu *g, const gpu_factors *factors, const gpu_wave *wave) {
    assemble_wave(g, factors, wave, factor_small_fronts<square_front>);
}
