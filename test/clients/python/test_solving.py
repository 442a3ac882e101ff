"""Every format, type and shape that a matrix or a right-hand side may have."""

import numpy as np
import pytest
import scipy.sparse as sp

import mfsolve
from matrices import error, free_chain, laplacian, random_vectors, shifted, with_imaginary_part

A = laplacian(7)
N = A.shape[0]
X = random_vectors(N)


@pytest.mark.parametrize("family", ["matrix", "array"])
@pytest.mark.parametrize("layout", ["csr", "csc", "coo", "bsr", "dia", "dok", "lil"])
def test_formats(layout, family):
    assert error(mfsolve.spsolve(getattr(sp, f"{layout}_{family}")(A), A @ X), X) < 1e-13


@pytest.mark.parametrize(
    ("given", "used"),
    [
        ("int8", "float64"),
        ("int64", "float64"),
        ("float32", "float32"),
        ("longdouble", "float64"),
        ("complex64", "complex64"),
        ("complex128", "complex128"),
        ("clongdouble", "complex128"),
    ],
)
def test_dtypes(given, used):
    factors = mfsolve.factorize(A.astype(given))
    x = factors.solve(A @ X)
    assert factors.dtype == x.dtype == used
    assert error(x, X) < 100 * np.finfo(used).eps
    assert factors.inertia == (N, 0, 0)


def test_booleans_and_lists():
    assert mfsolve.spsolve(sp.csr_matrix([[False, True], [True, False]]), [1, 2]).tolist() == [2, 1]


def test_spsolve_takes_the_higher_precision():
    assert error(mfsolve.spsolve(A.astype(np.float32), A @ X), X) < 1e-13
    assert mfsolve.spsolve(A.astype(np.float32), X.astype(np.float32)).dtype == np.float32
    assert mfsolve.spsolve(A.astype(np.complex64), X).dtype == np.complex128


@pytest.mark.parametrize("dtype", [np.complex64, np.complex128])
@pytest.mark.parametrize("hermitian", [False, True])
def test_complex_matrices(hermitian, dtype):
    C, x = with_imaginary_part(shifted(A, -1), hermitian), random_vectors(N, 3, dtype=complex)
    factors = mfsolve.factorize(C.astype(dtype).tocsc())
    inverse, limit = factors.inverse_operator(), 100 * np.finfo(dtype).eps
    assert error(inverse @ (C @ x), x) < limit
    assert error(inverse.H @ (C.conj().T @ x), x) < limit
    assert ("negative" in factors.statistics) == hermitian


def test_complex_symmetric_values_that_cancel_like_hermitian_ones():
    C = A + 1j * sp.diags(np.arange(N) - (N - 1) / 2)
    assert error(mfsolve.spsolve(C, C @ X), X) < 1e-13


@pytest.mark.parametrize("shape", [(N,), (N, 1), (N, 3)])
@pytest.mark.parametrize("dtype", [float, complex])
def test_right_hand_sides_keep_their_shape_and_values(shape, dtype):
    x = random_vectors(*shape, dtype=dtype)
    factors = mfsolve.factorize(A)
    b = A @ x
    strided, swapped = np.repeat(b, 2, axis=0)[::2], b.astype(b.dtype.newbyteorder())
    for given in (b.copy(), np.asfortranarray(b), strided, swapped):
        given.flags.writeable = False
        assert error(factors.solve(given), x) < 1e-13
        assert np.array_equal(given, A @ x)


def test_a_sparse_right_hand_side():
    assert error(mfsolve.spsolve(A, A), np.eye(N)) < 1e-13


def test_nothing_to_solve():
    assert mfsolve.factorize(A).solve(np.empty((N, 0))).shape == (N, 0)
    assert mfsolve.spsolve(sp.csr_matrix((0, 0)), []).shape == (0,)


def test_duplicates_unsorted_rows_and_wide_indices_are_taken_and_left_alone():
    raw = sp.csr_matrix(([1.0, 1, 1, 3, 1], [1, 0, 0, 1, 0], [0, 3, 5]))
    raw.indptr, raw.indices = raw.indptr.astype(np.int64), raw.indices.astype(np.int64)
    assert error(mfsolve.spsolve(raw, [4, 7]), np.array([1, 2])) < 1e-15
    assert raw.indices.tolist() == [1, 0, 0, 1, 0]


def test_refactor_reuses_the_analysis():
    factors = mfsolve.factorize(A)
    analysis = factors.statistics["analyze_seconds"]
    factors.refactor(shifted(A, 9))
    assert factors.inertia == mfsolve.Inertia(positive=0, negative=N, zero=0)
    assert error(factors.solve(shifted(A, 9) @ X), X) < 1e-13
    assert factors.statistics["analyze_seconds"] == analysis


def test_refactor_follows_the_pattern_the_dtype_and_the_symmetry():
    factors = mfsolve.factorize(A)
    for other in (
        A @ A,
        A.astype(np.float32),
        with_imaginary_part(A, hermitian=True),
        with_imaginary_part(A, hermitian=False),
        with_imaginary_part(A, hermitian=True),
        A,
    ):
        factors.refactor(other)
        assert error(factors.solve(other @ X), X) < 1000 * np.finfo(other.dtype).eps


def test_refactor_sees_a_pattern_that_changed_in_place():
    swap = sp.csr_matrix(np.eye(2))
    factors = mfsolve.factorize(swap)
    swap.indices[:] = [1, 0]
    factors.refactor(swap)
    assert factors.solve([1, 2]).tolist() == [2, 1]


def test_null_space():
    with pytest.warns(mfsolve.SingularWarning):
        factors = mfsolve.factorize(sp.block_diag([A, free_chain(4)]))
    assert factors.inertia == (N + 3, 0, 1)
    assert factors.null_unknowns().tolist() == [N, N + 1, N + 2, N + 3]
    assert error(abs(factors.null_space()), np.r_[np.zeros(N), [0.5] * 4][:, None]) < 1e-13
    assert mfsolve.factorize(A).null_space().shape == (N, 0)


def test_what_else_the_factors_tell():
    factors, dense = mfsolve.factorize(A, device="cpu"), A.toarray()
    assert factors.shape == (N, N)
    assert error(factors.inverse_diagonal(), np.linalg.inv(dense).diagonal()) < 1e-13
    assert 0.3 < factors.estimate_condition() / np.linalg.cond(dense) < 1.001
    assert factors.statistics["log_abs_determinant"] == pytest.approx(np.linalg.slogdet(dense)[1])


def test_options_reach_the_library():
    factors = mfsolve.factorize(
        A, ordering="natural", threads=np.int64(1), tolerance=1e-10, refine=0
    )
    assert factors.statistics["flops"] != mfsolve.factorize(A).statistics["flops"]
    factors.solve(X)
    assert "backward_error" not in factors.statistics
    factors.set_options(refine="auto")
    factors.solve(X)
    assert factors.statistics["backward_error"] < 1e-14


@pytest.mark.parametrize("matrix", [shifted(A, 1), with_imaginary_part(A, hermitian=True)])
def test_schur_complement(matrix):
    kept, dense = [40, 3, 17], matrix.toarray()
    schur = mfsolve.schur_complement(matrix, kept)
    wanted = np.linalg.inv(np.linalg.inv(dense)[np.ix_(kept, kept)])
    assert error(schur.toarray(), wanted) < 1e-12
    assert schur.shape == (3, 3)
    assert sum(schur.inertia) == N - 3
    for x in (X, random_vectors(N, 2, dtype=complex)):
        y = np.linalg.solve(schur.toarray(), schur.condense(dense @ x))
        assert error(schur.expand(dense @ x, y), x) < 1e-11
    schur.refactor(2 * matrix)
    assert error(schur.toarray(), 2 * wanted) < 1e-12


def test_a_small_system_is_held_to_the_symmetry_that_it_claims():
    lower = sp.tril(A, format="csr")
    with pytest.raises(ValueError, match="not symmetric"):
        mfsolve.spsolve(lower, np.ones(lower.shape[0]), hermitian=True)
