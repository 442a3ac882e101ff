"""Code that was written for scipy's solvers, with scipy itself as the witness."""

import copy
import pickle

import numpy as np
import pytest
import scipy.sparse as sp
import scipy.sparse.linalg as scipy_linalg

import mfsolve
from matrices import error, free_chain, laplacian, random_vectors, shifted

A = laplacian(7).tocsc()
B = np.arange(A.shape[0]) % 3
DTYPES = ["int8", "int16", "int32", "int64", "float32", "float64", "complex64", "complex128"]


@pytest.mark.parametrize("of_b", ["bool", "float16", *DTYPES])
@pytest.mark.parametrize("of_a", DTYPES)
def test_the_dtype_of_the_result(of_a, of_b):
    matrix, b = A.astype(of_a), B.astype(of_b)
    found, wanted = mfsolve.spsolve(matrix, b), scipy_linalg.spsolve(matrix, b)
    assert found.dtype == wanted.dtype
    assert error(found, wanted) < 100 * np.finfo(wanted.dtype).eps


@pytest.mark.parametrize("ordering", [None, "NATURAL", "COLAMD", "MMD_ATA", "mmd_at_plus_a"])
def test_the_keywords_of_spsolve(ordering):
    wanted = scipy_linalg.spsolve(A, B, permc_spec=ordering, use_umfpack=False)
    assert error(mfsolve.spsolve(A=A, b=B, permc_spec=ordering, use_umfpack=False), wanted) < 1e-13
    assert error(mfsolve.spsolve(A, B, ordering, True), wanted) < 1e-13


def test_the_natural_ordering_is_followed_and_an_unknown_one_refused():
    matrix = laplacian(30)
    b = random_vectors(matrix.shape[0])
    natural = mfsolve.spsolve(matrix, b, "NATURAL")
    assert np.array_equal(natural, mfsolve.spsolve(matrix, b, ordering="natural"))
    assert not np.array_equal(natural, mfsolve.spsolve(matrix, b))
    with pytest.raises(ValueError, match="permc_spec is one of NATURAL.*'best'"):
        mfsolve.spsolve(A, B, "best")


def test_a_factorization_can_be_called():
    assert error(mfsolve.factorize(A)(B), scipy_linalg.factorized(A)(B)) < 1e-13


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, pickle.dumps])
def test_no_copy_shares_the_solver(duplicate):
    for factors in (mfsolve.factorize_batch(A, [A.data]), mfsolve.schur_complement(A, [0])):
        with pytest.raises(TypeError, match="cannot be copied or pickled"):
            duplicate(factors)
        assert factors.inertia.negative == 0


@pytest.mark.filterwarnings("ignore::mfsolve.InaccurateWarning")
@pytest.mark.parametrize("place", [0, 1, 5, 40])
@pytest.mark.parametrize("shape", [(17, 20), (12, 12)])
def test_eigsh_with_a_shift_at_an_eigenvalue(shape, place):
    """A free membrane. The square one has double eigenvalues."""
    free = sp.kronsum(*map(free_chain, shape), format="csr")
    lines = (2 - 2 * np.cos(np.pi * np.arange(side) / side) for side in shape)
    values = np.sort(np.add.outer(*lines).ravel())
    with pytest.warns(mfsolve.SingularWarning):
        inverse = mfsolve.factorize(shifted(free, values[place])).inverse_operator()
    start = random_vectors(len(values))
    found = scipy_linalg.eigsh(free, 3, sigma=values[place], OPinv=inverse, v0=start)[0]
    wanted = np.sort(abs(values - values[place]))[:3]
    assert np.sort(abs(found - values[place])) == pytest.approx(wanted, abs=1e-4)


@pytest.mark.parametrize("index", ["int32", "int64"])
@pytest.mark.parametrize("form", ["csr", "csc"])
def test_a_small_system_needs_no_factorization_object(form, index, monkeypatch):
    monkeypatch.delattr("mfsolve._factorization.Factorization")
    matrix = A.asformat(form, copy=True)
    matrix.indptr, matrix.indices = matrix.indptr.astype(index), matrix.indices.astype(index)
    matrix.data = np.repeat(matrix.data, 2)[::2]
    loads = np.ascontiguousarray(random_vectors(A.shape[0], 3))
    for b in loads, loads[:, 1]:
        before = b.copy()
        assert error(mfsolve.spsolve(matrix, b, threads=1), scipy_linalg.spsolve(A, b)) < 1e-13
        assert np.array_equal(b, before)
