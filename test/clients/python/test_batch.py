"""Many systems of one pattern."""

import numpy as np
import pytest
import scipy.sparse as sp

import mfsolve
from matrices import error, laplacian, of_each_kind, random_vectors, shifted

A = laplacian(5)
N = A.shape[0]
KINDS = of_each_kind(A)


def dense(values):
    return np.array([sp.csr_array((row, A.indices, A.indptr)).toarray() for row in values])


@pytest.mark.parametrize(
    "kinds",
    [
        ["definite"],
        ["definite", "indefinite"],
        ["definite", "unsymmetric", "indefinite"],
        ["unsymmetric", "definite"],
        ["hermitian"] * 2,
        ["hermitian", "complex symmetric", "complex unsymmetric"],
    ],
)
def test_members_of_any_kinds(kinds):
    values = np.array([(1 + m) * KINDS[kind].data for m, kind in enumerate(kinds)])
    batch, matrices = mfsolve.factorize_batch(A, values), dense(values)
    x = random_vectors(len(kinds), N, 3, dtype=complex)
    assert error(batch.solve(matrices @ x), x) < 1e-11
    assert error(batch.solve((matrices @ x)[..., 0]), x[..., 0]) < 1e-11
    assert error(batch.solve(matrices.conj().swapaxes(1, 2) @ x, "H"), x) < 1e-11
    assert np.allclose(batch.slogdet(), np.linalg.slogdet(matrices))
    assert batch.status.tolist() == ["ok"] * len(batch)
    assert (batch.member_statistic("backward_error") < 1e-14).all()


def test_inertias_and_new_values_on_the_same_analysis():
    batch = mfsolve.factorize_batch(A, [A.data] * 3)
    analysis = batch.statistics["analyze_seconds"]
    values = np.array([shifted(A, shift).data for shift in (0, 2.5, 9)])
    batch.refactor(values)
    negative = (np.linalg.eigvalsh(dense(values)) < 0).sum(axis=1)
    assert np.array_equal(batch.inertia, [N - negative, negative, [0] * 3])
    assert batch.statistics["analyze_seconds"] == analysis


def test_one_triangle_in_another_format_and_in_floats():
    upper = sp.triu(A, format="csc")
    values = np.outer([1, 2], upper.data).astype(np.float32)
    x = mfsolve.factorize_batch(upper, values, triangle="upper").solve([A @ np.ones(N)] * 2)
    assert x.dtype == np.float32
    assert error(x, np.outer([1, 0.5], np.ones(N))) < 1e-5


@pytest.mark.parametrize("kind", ["definite", "unsymmetric"])
def test_a_bad_member_spoils_no_other(kind):
    values = np.array([np.full(A.nnz, np.nan), 0 * A.data, KINDS[kind].data])
    with pytest.warns(mfsolve.SolverWarning, match="member 0.*NaN"):
        batch = mfsolve.factorize_batch(A, values)
    assert batch.status.tolist() == ["bad_input", "singular", "ok"]
    with pytest.warns(mfsolve.SolverWarning):
        x = batch.solve([KINDS[kind] @ np.ones(N)] * 3)
    assert batch.status.tolist() == ["bad_input", "inaccurate", "ok"]
    assert np.isnan(x[0]).all() and error(x[2], np.ones(N)) < 1e-12


def test_wrong_shapes():
    with pytest.raises(ValueError, match=r"needs \(members, entries\)"):
        mfsolve.factorize_batch(A, A.data)
    with pytest.raises(ValueError, match=f"4 values, but A has {A.nnz}"):
        mfsolve.factorize_batch(A, np.ones((2, 4)))
    batch = mfsolve.factorize_batch(A, [A.data] * 2)
    with pytest.raises(ValueError, match="3 members, but the batch has 2"):
        batch.refactor([A.data] * 3)
    with pytest.raises(ValueError, match=r"needs \(2, 25\) or \(2, 25, k\)"):
        batch.solve(np.ones(N))
    with pytest.raises(ValueError, match="factorize_batch"):
        mfsolve.factorize(A, batch=2)
