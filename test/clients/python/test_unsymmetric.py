"""The values choose the factorization, each time anew."""

import itertools

import numpy as np
import pytest
import scipy.sparse as sp

import mfsolve
from matrices import error, laplacian, of_each_kind, random_vectors, unsymmetric

A = laplacian(6)
N = A.shape[0]
X = random_vectors(N, 2, dtype=complex)
KINDS = of_each_kind(A)
WITH_INERTIA = {"definite", "indefinite", "hermitian"}


def oriented(matrix, trans):
    return {"N": matrix, "T": matrix.T, "H": matrix.conj().T}[trans]


@pytest.mark.parametrize("layout", ["csr", "csc", "coo"])
@pytest.mark.parametrize("kind", KINDS)
def test_each_orientation_and_the_determinant(kind, layout):
    matrix = KINDS[kind].asformat(layout)
    factors = mfsolve.factorize(matrix)
    for trans in "NTH":
        assert error(factors.solve(oriented(matrix, trans) @ X, trans), X) < 1e-11
    assert error(mfsolve.spsolve(matrix, matrix @ X.real), X.real) < 1e-11
    assert factors.slogdet() == pytest.approx(tuple(np.linalg.slogdet(matrix.toarray())))
    assert ("negative" in factors.statistics) == (kind in WITH_INERTIA)


@pytest.mark.parametrize(("first", "second"), list(itertools.permutations(KINDS, 2)))
def test_later_values_of_another_kind(first, second):
    old, new = KINDS[first], KINDS[second]
    factors = mfsolve.factorize(old)
    factors.refactor(new.data if old.dtype == new.dtype else new)
    assert error(factors.solve(new @ X), X) < 1e-11
    assert ("negative" in factors.statistics) == (second in WITH_INERTIA)


def test_an_unsymmetric_analysis_serves_values_of_both_kinds():
    factors = mfsolve.factorize(KINDS["unsymmetric"])
    analysis = factors.statistics["analyze_seconds"]
    for kind in "indefinite", "unsymmetric":
        factors.refactor(KINDS[kind])
    assert factors.statistics["analyze_seconds"] == analysis


def test_updated_values_may_lose_the_symmetry():
    factors, new = mfsolve.factorize(A), unsymmetric(A)
    factors.update_values(new)
    assert error(factors.solve(new @ X), X) < 1e-11


def test_one_triangle_is_a_triangular_matrix_unless_named():
    upper = sp.triu(A, format="csr")
    assert error(mfsolve.spsolve(upper, upper @ X.real), X.real) < 1e-14


def test_both_null_spaces():
    with pytest.warns(mfsolve.SingularWarning):
        factors = mfsolve.factorize(sp.csr_array([[1.0, 2], [3, 6]]))
    for trans, ratio in ("N", -2), ("T", -3):
        first, second = factors.null_space(trans)[:, 0]
        assert first / second == pytest.approx(ratio)
    assert factors.slogdet() == (0, -np.inf)


def test_schur_complement():
    matrix, kept = KINDS["complex unsymmetric"], [30, 3, 17]
    schur = mfsolve.schur_complement(matrix, kept)
    wanted = np.linalg.inv(np.linalg.inv(matrix.toarray())[np.ix_(kept, kept)])
    assert error(schur.toarray(), wanted) < 1e-12
    y = np.linalg.solve(wanted, schur.condense(matrix @ X))
    assert error(schur.expand(matrix @ X, y), X) < 1e-11


def test_refusals():
    factors = mfsolve.factorize(KINDS["unsymmetric"])
    with pytest.raises(ValueError, match="trans is .* not 'C'"):
        factors.solve(X, trans="C")
    with pytest.raises(ValueError, match="symmetric or Hermitian"):
        print(factors.inertia)
