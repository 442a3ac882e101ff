"""Saved factors, and pickles."""

import copy
import json
import pickle
import subprocess
import sys

import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp

import mfsolve
from matrices import error, laplacian, of_each_kind, random_vectors

A = laplacian(7)
N = A.shape[0]
B = random_vectors(N, 2)
KINDS = of_each_kind(A)


@pytest.mark.parametrize("single", [False, True])
@pytest.mark.parametrize("kind", KINDS)
def test_loaded_factors_give_the_same_bits_and_take_new_values(kind, single, tmp_path):
    matrix = KINDS[kind]
    if single:
        matrix = matrix.astype(np.complex64 if matrix.dtype.kind == "c" else np.float32)
    factors = mfsolve.factorize(matrix)
    factors.save(tmp_path / "factors")
    loaded = mfsolve.load(tmp_path / "factors")
    assert (loaded.shape, loaded.dtype, loaded.slogdet()) == (
        A.shape,
        matrix.dtype,
        factors.slogdet(),
    )
    assert np.array_equal(loaded.solve(B), factors.solve(B))
    assert error(loaded.inverse_entries().data, factors.inverse_entries().data) < 1e-4
    loaded.update_values(2 * matrix.data)
    assert error(2 * loaded.solve(B), factors.solve(B)) < (1e-2 if single else 1e-10)


@pytest.mark.parametrize("duplicate", [copy.copy, lambda each: pickle.loads(pickle.dumps(each))])
def test_a_copy_is_independent_and_keeps_the_options_and_the_order_of_values(duplicate):
    whole = KINDS["hermitian"]
    upper = sp.triu(whole, format="csc")
    with mfsolve.factorize(upper, triangle="upper", hermitian=True, refine=0) as factors:
        other = duplicate(factors)
    assert error(other.solve(whole @ B), B) < 1e-10
    assert "backward_error" not in other.statistics
    other.refactor(2 * upper.data)
    assert error(other.solve(whole @ B), B / 2) < 1e-10


def test_the_command_and_the_package_read_each_other_s_files(tmp_path):
    def command(*words):
        line = [sys.executable, "-m", "mfsolve", "--json", *words]
        return json.loads(subprocess.check_output(line, cwd=tmp_path))

    mfsolve.factorize(KINDS["unsymmetric"]).save(tmp_path / "ours")
    assert command("--load=ours", "--report=run.html")["solution_error"] < 1e-11

    scipy.io.mmwrite(tmp_path / "a.mtx", A, symmetry="symmetric")
    command("a.mtx", "--save=theirs")
    loaded, inverse = mfsolve.load(tmp_path / "theirs"), np.linalg.inv(A.toarray())
    assert sorted(loaded.ordering) == list(range(N))
    assert error(loaded.solve(sp.eye(N, 2), rows=[0, N - 1]), inverse[[0, -1], :2]) < 1e-13
    assert error(loaded.inverse_entries().toarray(), np.tril(inverse * (A != 0).toarray())) < 1e-13


def test_bad_files(tmp_path):
    path = tmp_path / "factors"
    with pytest.raises(OSError, match="factors"):
        mfsolve.load(path)
    with pytest.raises(OSError, match="factors"):
        mfsolve.factorize(A).save(path / "nowhere")
    mfsolve.factorize(A).save(path)
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(ValueError, match="factors"):
        mfsolve.load(path)
