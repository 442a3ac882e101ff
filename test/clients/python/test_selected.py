"""Entries of the inverse, sparse right-hand sides and chosen rows of x, beside LAPACK's inverse."""

import numpy as np
import pytest
import scipy.sparse as sp

import mfsolve
from matrices import error, laplacian, of_each_kind

KINDS = of_each_kind(laplacian(12))
N = 144
ELSEWHERE = sp.random(N, N, 0.02, "coo", random_state=1)


@pytest.mark.parametrize("kind", KINDS)
def test_inverse_entries(kind):
    matrix = KINDS[kind]
    factors, inverse = mfsolve.factorize(matrix), np.linalg.inv(matrix.toarray())
    for pattern, found in (
        (matrix, factors.inverse_entries()),
        (ELSEWHERE, factors.inverse_entries(ELSEWHERE)),
    ):
        assert found.nnz == pattern.nnz
        assert error(found.toarray(), inverse * (pattern.toarray() != 0)) < 1e-10


def test_inverse_entries_have_the_matrix_s_class_and_each_place_once():
    twice = sp.csr_array(([1.0, 1, 0, 4], [0, 0, 1, 1], [0, 3, 4]))
    found = mfsolve.factorize(twice).inverse_entries()
    assert isinstance(found, sp.csr_array) and found.data.tolist() == [0.5, 0, 0.25]
    assert isinstance(mfsolve.factorize(sp.coo_matrix(twice)).inverse_entries(), sp.csr_matrix)


@pytest.mark.parametrize("rows", [None, [140, 3, 3, 77], []])
@pytest.mark.parametrize("kind", KINDS)
def test_sparse_right_hand_sides_and_chosen_rows(kind, rows):
    factors, inverse = mfsolve.factorize(KINDS[kind]), np.linalg.inv(KINDS[kind].toarray())
    b = (1 + 2j) * ELSEWHERE.tocsr()[:, :7]
    for trans, x in ("N", inverse @ b), ("H", inverse.conj().T @ b):
        wanted = x if rows is None else x[rows]
        for given in b, b.toarray():
            found = factors.solve(given, trans, rows=rows)
            assert found.shape == wanted.shape
            assert np.allclose(found, wanted, 0, 1e-10 * abs(x).max())


def test_rows_out_of_range():
    with pytest.raises(ValueError, match="from 0 to 143"):
        mfsolve.factorize(KINDS["definite"]).solve(ELSEWHERE, rows=[N])
