"""Errors are exceptions that name the cause and the place, and caveats are warnings."""

import pickle

import numpy as np
import pytest

import mfsolve
from matrices import error, free_chain, laplacian, shifted

A = laplacian(3)
ONES = np.ones(9)


def with_entry(row, column, value):
    changed = A.astype(type(value)).tolil()
    changed[row, column] = value
    return changed


def with_arrays(**arrays):
    damaged = A.copy()
    vars(damaged).update(arrays)
    return damaged


@pytest.mark.parametrize(
    ("matrix", "kind", "words"),
    [
        (with_entry(4, 4, np.nan), ValueError, r"\(row 4, column 4\) is NaN"),
        (with_entry(4, 4, complex(np.inf, np.inf)), ValueError, r"\(row 4, column 4\) is NaN"),
        (A[:, :8], ValueError, r"square, but has the shape \(9, 8\)"),
        (A.toarray(), TypeError, "sparse matrix of scipy or CuPy, not ndarray"),
        (with_arrays(data=A.data[:5]), ValueError, "damaged"),
        (with_arrays(indptr=A.indptr[:5]), ValueError, "damaged"),
        (with_arrays(indices=A.indices + 1), ValueError, "out of range"),
    ],
)
def test_bad_matrices(matrix, kind, words):
    with pytest.raises(kind, match=words):
        mfsolve.factorize(matrix)


@pytest.mark.parametrize(
    ("b", "kind", "words"),
    [
        (np.ones(8), ValueError, r"b has the shape \(8,\), but needs \(9,\) or \(9, k\)"),
        (np.ones((9, 1, 1)), ValueError, "b has the shape"),
        (1.0, ValueError, r"b has the shape \(\)"),
        (["a"] * 9, TypeError, "b must hold numbers"),
        (np.r_[ONES[:8], np.nan], ValueError, "NaN or infinite in row 8"),
    ],
)
def test_bad_right_hand_sides(b, kind, words):
    with pytest.raises(kind, match=words):
        mfsolve.spsolve(A, b)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"thraeds": 2}, "did you mean threads"),
        ({"pivot_threshold": 0.7}, "pivot_threshold.*0.7"),
        ({"device": None}, "device.*None"),
        ({"device": "cpu\0gpu"}, "null character"),
    ],
)
def test_bad_options(options, words):
    with pytest.raises(ValueError, match=words):
        mfsolve.factorize(A, **options)


@pytest.mark.parametrize(
    ("unknowns", "kind", "words"),
    [
        ([], ValueError, "at least one"),
        ([True, False], TypeError, "integers"),
        ([2, -1], ValueError, "-1 in place 1"),
        ([2, 9], ValueError, "9"),
        ([2, 2], ValueError, "twice"),
    ],
)
def test_bad_schur_unknowns(unknowns, kind, words):
    with pytest.raises(kind, match=words):
        mfsolve.schur_complement(A, unknowns)


def test_expanding_needs_the_same_columns():
    with pytest.raises(ValueError, match=r"\(9, 2\) and \(1,\)"):
        mfsolve.schur_complement(A, [0]).expand(np.ones((9, 2)), [1])


def test_not_definite_names_the_unknown_also_across_processes():
    with pytest.raises(mfsolve.NotDefiniteError, match="unknown 4") as raised:
        mfsolve.factorize(with_entry(4, 4, -1.0), definite=True)
    assert pickle.loads(pickle.dumps(raised.value)).unknown == 4


def test_a_missing_gpu():
    with pytest.raises(mfsolve.GpuError, match="no GPU"):
        mfsolve.factorize(A, device="gpu", gpu_device=999)


def test_a_note_is_a_warning():
    with pytest.warns(mfsolve.SolverWarning, match="factored on the host, since"):
        assert error(mfsolve.spsolve(A, A @ ONES, gpu_threshold=0, gpu_device=999), ONES) < 1e-14


def test_a_complex_symmetric_matrix_has_no_inertia():
    with pytest.raises(ValueError, match="real symmetric or Hermitian"):
        print(mfsolve.factorize(shifted(A, 1j)).inertia)


def test_warnings_point_at_the_caller():
    with pytest.warns(mfsolve.SolverWarning) as caught:
        mfsolve.spsolve(free_chain(9), ONES)
    assert [each.category for each in caught] == [
        mfsolve.SingularWarning,
        mfsolve.InaccurateWarning,
    ]
    assert {each.filename for each in caught} == {__file__}


def test_a_failed_refactor_leaves_no_stale_factors_and_the_next_one_works():
    factors = mfsolve.factorize(A)
    with pytest.raises(ValueError, match="A has 16 rows, but the solver has 9"):
        factors.refactor(laplacian(4))
    with pytest.raises(ValueError, match="NaN"):
        factors.refactor(with_entry(1, 0, np.nan))
    with pytest.raises(ValueError, match="no factors"):
        factors.solve(ONES)
    factors.refactor(A)
    assert error(factors.solve(A @ ONES), ONES) < 1e-14


def test_a_closed_solver():
    with mfsolve.factorize(A) as factors:
        pass
    factors.close()
    with pytest.raises(ValueError, match="closed"):
        factors.solve(ONES)
