/* Eigen's three PARDISO solvers, on systems with a known solution. It prints their errors. */
#include <Eigen/PardisoSupport>
#include <cstdio>
#include <vector>

using Sparse = Eigen::SparseMatrix<double>;

/* A shifted Laplacian on a square grid, with convection. */
static Sparse grid(int side, double shift, double convection) {
    std::vector<Eigen::Triplet<double>> entries;
    for (int k = 0; k < side * side; k++) {
        entries.emplace_back(k, k, 4 - shift);
        for (int next : {k % side + 1 < side ? k + 1 : -1, k + side < side * side ? k + side : -1})
            if (next >= 0) {
                entries.emplace_back(k, next, -1 + convection);
                entries.emplace_back(next, k, -1 - convection);
            }
    }
    Sparse a(side * side, side * side);
    a.setFromTriplets(entries.begin(), entries.end());
    return a;
}

/* The second factorization has new values. */
template <typename Solver>
static double error_of(const Sparse &a) {
    const Eigen::VectorXd x = Eigen::VectorXd::LinSpaced(a.rows(), -1, 1), b = a * x;
    Solver solver(a);
    const Eigen::VectorXd first = solver.solve(b);
    solver.factorize(2 * a);
    const Eigen::VectorXd second = solver.solve(b);
    return solver.info() == Eigen::Success ? (first - x).norm() + (2 * second - x).norm() : 1;
}

int main() {
    std::printf("%g %g %g\n", error_of<Eigen::PardisoLU<Sparse>>(grid(30, 0, 0.4)),
                error_of<Eigen::PardisoLDLT<Sparse>>(grid(30, 0.5, 0)),
                error_of<Eigen::PardisoLLT<Sparse>>(grid(30, 0, 0)));
}
