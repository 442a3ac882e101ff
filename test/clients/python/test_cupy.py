"""CuPy's arrays and sparse matrices. All of it is skipped without CuPy and a GPU."""

import numpy as np
import pytest
import scipy.sparse as sp

import mfsolve
from matrices import error, laplacian, random_vectors, shifted, unsymmetric, with_imaginary_part

cupy = pytest.importorskip("cupy")
if not cupy.cuda.is_available():
    pytest.skip("there is no GPU", allow_module_level=True)
gpu_sparse = pytest.importorskip("cupyx.scipy.sparse")
gpu_linalg = pytest.importorskip("cupyx.scipy.sparse.linalg")

A = shifted(laplacian(30, dimensions=3), -1)
N = A.shape[0]
X = random_vectors(N)


def gpu_error(found, wanted):
    assert isinstance(found, cupy.ndarray)
    return error(found.get(), wanted)


def traffic(factors):
    return factors.statistics["bytes_to_gpu"] + factors.statistics["bytes_from_gpu"]


@pytest.mark.parametrize("device", ["auto", "cpu", "gpu"])
@pytest.mark.parametrize("layout", ["csr", "csc", "coo"])
def test_spsolve(layout, device):
    matrix = gpu_sparse.csr_matrix(A).asformat(layout)
    assert gpu_error(mfsolve.spsolve(matrix, cupy.asarray(A @ X), device=device), X) < 1e-13


@pytest.mark.parametrize("hermitian", [False, True])
@pytest.mark.parametrize("dtype", ["float32", "float64", "complex64", "complex128"])
def test_types_and_columns(dtype, hermitian):
    matrix = with_imaginary_part(A, hermitian) if "complex" in dtype else A
    factors = mfsolve.factorize(gpu_sparse.csr_matrix(matrix.astype(dtype)), device="gpu")
    assert factors.dtype == dtype
    for x in (X, random_vectors(N, 5), random_vectors(N, 2, dtype=complex)):
        assert gpu_error(factors.solve(cupy.asarray(matrix @ x)), x) < 1000 * np.finfo(dtype).eps


def test_spsolve_takes_the_higher_precision():
    matrix = gpu_sparse.csr_matrix(A.astype("float32"))
    assert gpu_error(mfsolve.spsolve(matrix, cupy.asarray(A @ X)), X) < 1e-13


def test_values_and_vectors_stay_on_the_gpu():
    matrix = gpu_sparse.csr_matrix(A)
    factors = mfsolve.factorize(matrix, device="gpu")
    factors.solve(cupy.asarray(X))
    before = traffic(factors)
    matrix.data *= 2
    factors.refactor(matrix)
    assert gpu_error(factors.solve(cupy.asarray(A @ X)), X / 2) < 1e-13
    print(f"{traffic(factors) - before:.0f} bytes copied; x has {X.nbytes}, A {A.data.nbytes}")
    assert traffic(factors) - before < X.nbytes
    assert factors.statistics["gpu_fronts"] == factors.statistics["fronts"]


@pytest.mark.parametrize("layout", ["csr", "csc", "coo"])
def test_one_triangle_and_values_alone(layout):
    upper = gpu_sparse.csr_matrix(sp.triu(A, format="csr")).asformat(layout)
    factors = mfsolve.factorize(upper, triangle="upper", device="gpu")
    factors.refactor(2 * upper.data)
    assert gpu_error(factors(cupy.asarray(A @ X)), X / 2) < 1e-13
    before = traffic(factors)
    factors.refactor(4 * upper.data)
    assert traffic(factors) - before < X.nbytes
    factors.refactor(8 * upper.data.get())
    assert error(factors(A @ X), X / 8) < 1e-13


def test_either_memory_goes_with_the_other():
    factors = mfsolve.factorize(A, device="gpu")
    assert gpu_error(factors.solve(cupy.asarray(A @ X)), X) < 1e-13
    factors.refactor(gpu_sparse.csr_matrix(2 * A))
    assert error(factors.solve(A @ X), X / 2) < 1e-13


def test_it_waits_for_the_current_stream():
    copy_late = cupy.ElementwiseKernel(
        "float64 x",
        "float64 y",
        "if (i == 0) for (long long t = clock64(); clock64() - t < 200000000;); y = x",
    )
    factors, b = mfsolve.factorize(A, device="gpu"), cupy.asarray(A @ X)
    late = cupy.zeros(N)
    cupy.cuda.Device().synchronize()
    with cupy.cuda.Stream(non_blocking=True):
        copy_late(b, late)
        assert gpu_error(factors.solve(late), X) < 1e-13


def test_it_follows_the_arrays_to_another_gpu():
    if cupy.cuda.runtime.getDeviceCount() < 2:
        pytest.skip("there is only one GPU")
    with cupy.cuda.Device(1):
        matrix, b = gpu_sparse.csr_matrix(A), cupy.asarray(A @ X)
    x = mfsolve.spsolve(matrix, b, device="gpu")
    assert (x.device.id, cupy.cuda.Device().id) == (1, 0)
    assert gpu_error(x, X) < 1e-13


def test_the_inverse_in_cupy_s_eigsh():
    inverse = mfsolve.factorize(gpu_sparse.csr_matrix(A), device="gpu").inverse_operator()
    largest = gpu_linalg.eigsh(inverse, k=1, return_eigenvectors=False)
    assert 1 / float(largest[0]) == pytest.approx(1 + 12 * np.sin(np.pi / 62) ** 2, rel=1e-10)


def test_an_iterative_method_with_old_factors_and_a_first_guess():
    matrix = gpu_sparse.csr_matrix(A)
    solver = mfsolve.factorize(matrix, device="gpu", method="cg", preconditioner="factor")
    newer = shifted(A, -0.1)
    solver.update_values(gpu_sparse.csr_matrix(newer))
    for guess in (cupy.asarray(1.001 * X), 1.001 * X):
        assert gpu_error(solver.solve(cupy.asarray(newer @ X), x0=guess), X) < 1e-12
        assert solver.history["residual"][0] == pytest.approx(0.001)


def test_schur_complement():
    schur = mfsolve.schur_complement(gpu_sparse.csr_matrix(A), cupy.arange(20), device="gpu")
    b = cupy.asarray(A @ X)
    y = cupy.linalg.solve(cupy.asarray(schur.toarray()), schur.condense(b))
    assert gpu_error(schur.expand(b, y), X) < 1e-12


@pytest.mark.parametrize("dtype", ["float64", "complex128"])
def test_an_unsymmetric_matrix(dtype):
    matrix = unsymmetric(A, dtype)
    factors = mfsolve.factorize(gpu_sparse.csr_matrix(matrix), device="gpu")
    assert gpu_error(factors.solve(cupy.asarray(matrix @ X)), X) < 1e-12
    assert gpu_error(factors.solve(cupy.asarray(matrix.conj().T @ X), "H"), X) < 1e-12
