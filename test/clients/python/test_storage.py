"""Matrices that come as one triangle, and new values that come as an array alone."""

import numpy as np
import pytest
import scipy.sparse as sp

import mfsolve
from matrices import error, laplacian, random_vectors, shifted, with_imaginary_part

A = laplacian(7)
N = A.shape[0]
X = random_vectors(N)
TRIANGLES = {"lower": sp.tril, "upper": sp.triu}


def weighted(matrix):
    """D A D in the format and the order of A's entries, of which no two pairs are alike."""
    weight, entries, result = 1 + np.arange(N) / N, matrix.tocoo(), matrix.copy()
    result.data = entries.data * (weight[entries.row] * weight[entries.col])
    return result


def shuffled_with_duplicates(matrix):
    entries = matrix.tocoo()
    order = np.random.default_rng(2).permutation(2 * entries.nnz)
    values = np.r_[0.25 * entries.data, 0.75 * entries.data][order]
    return sp.coo_matrix((values, (np.tile(entries.row, 2)[order], np.tile(entries.col, 2)[order])))


@pytest.mark.parametrize("hermitian", [None, False, True])
@pytest.mark.parametrize("triangle", TRIANGLES)
def test_one_triangle(triangle, hermitian):
    whole = shifted(A, 1) if hermitian is None else with_imaginary_part(A, hermitian)
    half, said = TRIANGLES[triangle](whole), {"triangle": triangle, "hermitian": hermitian}
    assert error(mfsolve.spsolve(half, whole @ X, **said), X) < 1e-12
    wanted = 1 / np.linalg.inv(whole.toarray())[3:4, 3:4]
    assert error(mfsolve.schur_complement(half, [3], **said).toarray(), wanted) < 1e-12
    factors = mfsolve.factorize(half, **said)
    factors.refactor(2 * half)
    assert error(factors.solve(whole @ X), X / 2) < 1e-12


@pytest.mark.parametrize(
    ("matrix", "said", "words"),
    [
        (A, {"triangle": "upper"}, r"A\(1,0\) is stored, but is outside the upper.*triu"),
        (sp.triu(A), {"triangle": "lower"}, r"A\(0,1\) is stored, but is outside the lower"),
        (sp.triu(A), {"triangle": True}, "not True"),
        (sp.triu(A), {"hermitian": True}, "not symmetric"),
        (sp.triu(1j * A), {"triangle": "upper"}, "needs hermitian="),
        (sp.triu(1j * A), {"triangle": "upper", "hermitian": True}, "which is not real$"),
    ],
)
def test_a_matrix_that_is_not_as_said(matrix, said, words):
    with pytest.raises(ValueError, match=words):
        mfsolve.factorize(matrix, **said)


@pytest.mark.parametrize("triangle", [None, "upper"])
@pytest.mark.parametrize("layout", [sp.csr_array, sp.csc_array, shuffled_with_duplicates])
@pytest.mark.parametrize("whole", [shifted(A, 1), with_imaginary_part(A, hermitian=True)])
def test_values_alone_follow_the_order_of_data(whole, layout, triangle):
    given = layout(sp.triu(whole) if triangle else whole)
    factors = mfsolve.factorize(given, triangle=triangle, hermitian=True)
    analysis, values = factors.statistics["analyze_seconds"], weighted(given).data
    given.sum_duplicates()  # in place, which must not matter
    factors.refactor(values)
    assert error(factors.solve(weighted(whole) @ X), X) < 1e-12
    factors.update_values(1.001 * values)
    assert error(factors.solve(weighted(whole) @ X), X / 1.001) < 1e-12
    assert factors.statistics["analyze_seconds"] == analysis


def test_values_alone_follow_the_last_matrix_and_take_its_dtype():
    factors, last = mfsolve.factorize(A), sp.csc_matrix(A @ A, dtype=np.float32)
    factors.refactor(last)
    factors.refactor(weighted(last).data.tolist())
    assert factors.dtype == np.float32
    assert error(factors.solve(weighted(last) @ X), X) < 1e-3


def test_values_alone_may_change_the_symmetry():
    factors = mfsolve.factorize(with_imaginary_part(A, hermitian=True))
    symmetric = with_imaginary_part(A, hermitian=False)
    factors.refactor(symmetric.data)
    assert error(factors.solve(symmetric @ X), X) < 1e-12


@pytest.mark.parametrize(
    ("values", "kind", "words"),
    [
        (A.data[1:], ValueError, f"{A.nnz - 1} values, but A has {A.nnz} stored entries"),
        (1j * A.data, TypeError, "complex, but the matrix was real"),
        (np.r_[np.nan, A.data[1:]], ValueError, r"\(row 0, column 0\) is NaN"),
    ],
)
@pytest.mark.parametrize("layout", ["csr", "csc"])
def test_bad_values_leave_no_stale_factors(layout, values, kind, words):
    factors = mfsolve.factorize(A.asformat(layout))
    with pytest.raises(kind, match=words):
        factors.refactor(values)
    with pytest.raises(ValueError, match="no factors"):
        factors.solve(X)
    factors.refactor(2 * A.data)
    assert error(factors.solve(A @ X), X / 2) < 1e-13


def test_values_alone_need_a_format_that_lists_its_entries():
    with pytest.raises(ValueError, match="csr, csc or coo, but the last one was in bsr"):
        mfsolve.factorize(A.tobsr((7, 7))).refactor(A.data)
    with pytest.raises(TypeError, match="must be a sparse matrix"):
        mfsolve.factorize(A).refactor(A.toarray())
