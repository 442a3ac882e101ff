/* The solve for several right-hand sides, as matrix products on the tensor cores.
 * A block holds its rows of the front as the columns of a tile, so a warp has 16 right-hand sides
 * to itself. L goes by in tiles through shared memory, and the solved rows come straight to
 * registers. */
#include "kernels/cuda/solve/solve.cuh"
#include "kernels/cuda/tile.cuh"

namespace {

constexpr int BLOCK_THREADS = row_tile::THREADS, BLOCK_RESIDENT = resident(3), LAST = GPU_TILE - 1;

/* A tile of L comes in slices. Complex doubles have no room for a whole one on every
 * card, and none for the triangle beside it, which they therefore fetch last. */
constexpr int SLICES = IS_COMPLEX ? 2 : 1, SLICE = GPU_TILE / SLICES;
constexpr bool TRIANGLE_IS_LAST = IS_WIDE;

/* A slice lies by columns. Its depth runs along the pivots forward, and along the rows backward. */
template <direction WAY>
struct slice {
    static constexpr int ROWS = WAY == FORWARD ? GPU_TILE : SLICE,
                         COLUMNS = GPU_TILE * SLICE / ROWS;
    scalar l[COLUMNS][ROWS + PADDING];
};

struct block_memory {
    static constexpr size_t TRIANGLE_AT = TRIANGLE_IS_LAST ? 0 : sizeof(slice<BACKWARD>);
    alignas(16) char of_l[TRIANGLE_AT + sizeof(tile_triangle)];
    scalar *row[GPU_TILE]; /* where each of the tile's rows is read from or written to, or null */
    scalar weight[GPU_TILE];

    template <direction WAY>
    __device__ slice<WAY> &fetched() {
        static_assert(sizeof(slice<WAY>) <= (TRIANGLE_IS_LAST ? sizeof of_l : TRIANGLE_AT), "room");
        return *(slice<WAY> *)of_l;
    }
    __device__ tile_triangle &triangle() { return *(tile_triangle *)(of_l + TRIANGLE_AT); }
};

struct block_solver : row_tile {
    const solved_front &front;
    block_memory &s;
    const int32_t top;

    __device__ block_solver(const solved_front &of, int32_t index)
        : front(of), s(shared_as<block_memory>()), top(index * GPU_TILE) {}

    __device__ bool has_side(int r) const { return row(r) < front.sweep.vectors.columns; }
    __device__ bool warp_has_work() const { return warp_top() < front.sweep.vectors.columns; }

    /* Each of the first threads names the row for one column of the tile. Returns whether any did.
     */
    __device__ bool name_rows(scalar *mine, scalar weight = 1) {
        __syncthreads();
        if (threadIdx.x < GPU_TILE) s.row[threadIdx.x] = mine, s.weight[threadIdx.x] = weight;
        return __syncthreads_or(threadIdx.x < GPU_TILE && mine);
    }

    __device__ bool add_rows(scalar *mine, scalar weight = 1) {
        if (!name_rows(mine, weight)) return false;
        for_each([&](scalar &v, int r, int c) {
            const scalar *from = s.row[column(c)];
            v +=
                s.weight[column(c)] * ((from != nullptr) & has_side(r) ? __ldcg(from + row(r)) : 0);
        });
        return true;
    }

    __device__ void write_rows(scalar *mine) {
        name_rows(mine);
        for_each([&](scalar &v, int r, int c) {
            scalar *to = s.row[column(c)];
            if ((to != nullptr) & has_side(r)) __stcg(to + row(r), v);
        });
    }

    /* Starts copying the slice of L that begins at this row and pivot. */
    template <direction WAY>
    __device__ void fetch_slice(int32_t first_row, int32_t first_pivot) const {
        constexpr int PAIRS = slice<WAY>::ROWS / 2;
        auto &l = s.fetched<WAY>().l;
        const int i = 2 * (threadIdx.x % PAIRS);
        __syncthreads();
#pragma unroll unrolled(4)
        for (int k = threadIdx.x / PAIRS; k < slice<WAY>::COLUMNS; k += BLOCK_THREADS / PAIRS) {
            const scalar *from = &front.entry(first_row + i, first_pivot + k);
            const int32_t below = first_pivot + k < front.pivots ? front.rows - first_row - i : 0;
            if (below == 1)
                start_copy<1>(&l[k][i], from, true), l[k][i + 1] = 0;
            else
                start_copy<2>(&l[k][i], from, below > 0);
        }
        end_copy_group();
    }

    /* Subtracts the product of `depth` solved rows with the fetched slice. `solved(k)` is where
     * such a row lies. */
    template <direction WAY, class Solved>
    __device__ void subtract_rows(int32_t depth, Solved solved) {
        const auto l = [this](int j, int k) {
            return WAY == FORWARD ? s.fetched<WAY>().l[k][j] : s.fetched<WAY>().l[LAST - j][k];
        };
        scalar known[SLICE / 8][2][2];
#pragma unroll
        for (int k = 0; k < SLICE / 4; k++) {
            const int32_t at = 4 * k + member();
            const scalar *from = solved(min(at, depth - 1));
#pragma unroll
            for (int r = 0; r < 2; r++) {
                const scalar x = at < depth && has_side(r) ? __ldcg(from + row(r)) : 0;
                known[k / 2][k % 2][r] = WAY == FORWARD ? x : front.mirror(x);
            }
        }
        finish_copies<0>();
        __syncthreads();
#pragma unroll unrolled(8)
        for (int k = 0; k < SLICE; k += 8) {
            if (k < depth && warp_has_work()) {
#pragma unroll
                for (int c = 0; c < COLUMNS; c += 2) {
                    const int j = 4 * c + group();
                    multiply_subtract(&value[0][c], &value[1][c], known[0],
                                      {l(j, k + member()), l(j, k + member() + 4)});
                }
            }
            /* The next rows move up, since registers have no addresses. */
#pragma unroll
            for (int q = 0; q < SLICE / 2 - 4; q++)
                known[q / 4][q / 2 % 2][q % 2] = known[q / 4 + 1][q / 2 % 2][q % 2];
        }
    }

    template <direction WAY>
    __device__ void solve_triangle() {
        if (TRIANGLE_IS_LAST) {
            __syncthreads();
            front.fetch_triangle<WAY, BLOCK_THREADS>(s.triangle(), top);
        }
        finish_copies<0>();
        __syncthreads();
        if (warp_has_work())
            substitute<unrolled(8)>(*this, s.triangle(), front.triangle_columns(WAY, top));
    }

    __device__ void forward() {
        const int32_t i = top + threadIdx.x % GPU_TILE, index = top / GPU_TILE;
        const int32_t u = i < front.candidates ? front.order[i] : -1;
        const solved_front::sources from = front.sources_of(i, u);
        if (!TRIANGLE_IS_LAST && top < front.pivots)
            front.fetch_triangle<FORWARD, BLOCK_THREADS>(s.triangle(), top);
        add_rows(u < 0 ? nullptr : front.x(u));
        for (int32_t k = 0; add_rows(
                 k < from.count ? front.in(front.sweep.vectors.received, from.list[k]) : nullptr);)
            k++;

        for (int32_t k = 0, known = 0; k < min(index * SLICES, count_tiles(front.pivots, SLICE));
             k++) {
            const int32_t left = k * SLICE;
            fetch_slice<FORWARD>(top, left);
            if (known <= k / SLICES) known = await(&front.solved[FORWARD], k / SLICES + 1);
            subtract_rows<FORWARD>(min(SLICE, front.pivots - left),
                                   [&](int32_t q) { return front.y(left + q); });
        }
        if (top < front.pivots) solve_triangle<FORWARD>();
        write_rows(i < front.rows ? front.forward_result(i, u) : nullptr);
        __syncthreads();
        if (threadIdx.x == 0 && top < front.pivots) front.announce(FORWARD, index);
    }

    /* The tile's columns run backwards. */
    __device__ void backward() {
        const int32_t i = top + LAST - threadIdx.x % GPU_TILE, index = top / GPU_TILE;
        if (top >= front.pivots) return;
        const int32_t u = front.unknown(i);
        const bool pivot = i < front.pivots;
        const pivot_row inverse = front.inverse(i);
        if (!TRIANGLE_IS_LAST) front.fetch_triangle<BACKWARD, BLOCK_THREADS>(s.triangle(), top);
        add_rows(pivot ? front.y(i) : u < 0 ? nullptr : front.x(u), inverse.diagonal);
        add_rows(inverse.partner != i ? front.y(inverse.partner) : nullptr, inverse.beside);
        mirror(front.sweep.kind);

        for (int32_t k = count_tiles(front.rows, GPU_TILE) - 1, known = 0; k > index; k--) {
            const int32_t needed = front.pivot_tiles() - k;
#pragma unroll 1
            for (int part = 0; part < SLICES; part++) {
                const int32_t first_row = k * GPU_TILE + part * SLICE;
                if (part > 0 && first_row >= front.rows) break;
                const int32_t below = front.unknown(first_row + threadIdx.x % GPU_TILE);
                fetch_slice<BACKWARD>(first_row, top);
                name_rows(front.x(max(below, 0)));
                if (known < needed) known = await(&front.solved[BACKWARD], needed);
                subtract_rows<BACKWARD>(min(SLICE, front.rows - first_row),
                                        [&](int32_t q) { return s.row[q]; });
            }
        }
        solve_triangle<BACKWARD>();
        mirror(front.sweep.kind);
        write_rows(pivot ? front.x(u) : nullptr);
        __syncthreads();
        if (threadIdx.x == 0) front.announce(BACKWARD, index);
    }
};

template <direction WAY>
__global__ void __launch_bounds__(BLOCK_THREADS, BLOCK_RESIDENT)
    solve_many_columns(const sweep_view sweep) {
    const gpu_task task = sweep.tasks[blockIdx.x];
    if (leaves_out(sweep.vectors, task.front)) return sit_out();
    const solved_front front(sweep, sweep.fronts[task.front]);
    block_solver solver(front, draw_tile(sweep, task, WAY));
    follow_previous_kernel();
    WAY == FORWARD ? solver.forward() : solver.backward();
}

} // namespace

void sweep_many_columns(gpu *g, direction way, const sweep_view &sweep) {
    launch(g, way == FORWARD ? solve_many_columns<FORWARD> : solve_many_columns<BACKWARD>,
           {sweep.task_count, BLOCK_THREADS, bytes_on_any_card<block_memory>()}, sweep);
}
