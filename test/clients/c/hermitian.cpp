// The header as C++, with std::complex and a lambda for the callback.
#include <complex>
#include <cstdio>
#include <memory>
#include <mfsolve.h>

int main() {
    using complex = std::complex<double>;
    const int32_t row[] = {0, 1, 1}, column[] = {0, 0, 1};
    const complex values[] = {2.0, {0, 1}, 3.0};
    complex x[] = {{2, -1}, {3, 1}};

    mf_solver *solver = nullptr;
    mf_status status = mf_create(&solver);
    const std::unique_ptr<mf_solver, void (*)(mf_solver *)> owner(solver, mf_destroy);
    int reports = 0;
    const auto count = [](void *context, const mf_progress *) {
        ++*static_cast<int *>(context);
        return 0;
    };
    if (status == MF_OK) status = mf_set_progress(solver, count, &reports);
    if (status == MF_OK) status = mf_analyze_coo(solver, 2, 3, row, column, values, MF_HERMITIAN);
    if (status == MF_OK) status = mf_factor(solver, values, 0);
    if (status == MF_OK) status = mf_solve(solver, 1, x, 2, x, 2, 0);
    std::printf("x = %g %g %s\n", x[0].real(), x[1].real(), mf_message(solver));
    return status != MF_OK || reports == 0 || std::abs(x[0] - 1.0) + std::abs(x[1] - 1.0) > 1e-14;
}
