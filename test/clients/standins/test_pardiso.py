"""The same calls go to MKL and to the stand-in."""

import ctypes

import numpy as np
import pytest

from conftest import LIBRARIES, MKL
from systems import N, assert_close, draw, matrix, singular

THEIRS = ctypes.CDLL(str(next(MKL.glob("lib/libmkl_rt.so*"))))
OURS = ctypes.CDLL(str(LIBRARIES / "libmfsolve_pardiso.so"))
KINDS = {1: "unsymmetric", 2: "definite", -2: "symmetric", 3: "unsymmetric", 4: "definite",
         -4: "hermitian", 6: "symmetric", 11: "unsymmetric", 13: "unsymmetric"}
each_type = pytest.mark.parametrize("mtype", KINDS)


def address(array):
    return None if array is None else array.ctypes.data_as(ctypes.c_void_p)


def matrix_of(mtype, single=False, **more):
    dtype = ("F" if single else "D") if mtype in (3, 4, -4, 6, 13) else ("f" if single else "d")
    return matrix(KINDS[mtype], dtype, **more)


class Pardiso:
    def __init__(self, library, mtype, a, iparm=None, perm=None, name="pardiso", maxfct=1):
        self.function, self.mtype, self.maxfct = getattr(library, name), mtype, maxfct
        self.integer = np.int64 if "64" in name else np.int32
        self.pt, defaults = np.zeros(64, np.int64), np.zeros(64, np.int32)
        library.pardisoinit(address(self.pt), address(np.array(mtype, np.int32)), address(defaults))
        self.iparm = defaults.astype(self.integer)
        self.iparm[27] = a.dtype.char in "fF"
        for place, value in (iparm or {}).items():
            self.iparm[place] = value
        self.perm = None if perm is None else np.array(perm, self.integer)
        self.take(a)

    def take(self, a):
        is_stored = (a != 0) | (a.T != 0) if self.mtype in (1, 3) else a != 0
        is_stored |= np.eye(len(a), dtype=bool)
        if KINDS.get(self.mtype) != "unsymmetric":
            is_stored = np.triu(is_stored)
        base = 1 - self.iparm[34]
        self.n, self.a = len(a), a[is_stored]
        self.ia = (np.r_[0, is_stored.sum(1).cumsum()] + base).astype(self.integer)
        self.ja = (is_stored.nonzero()[1] + base).astype(self.integer)

    def __call__(self, phase, b=None, x=None, mnum=1, error=0):
        self.b = None if b is None else b.copy("F")
        x = np.ones_like(self.b) if x is None and b is not None else x
        columns = 1 if b is None or b.ndim == 1 else b.shape[1]
        numbers = [np.array(number, self.integer) for number in
                   (self.maxfct, mnum, self.mtype, phase, self.n, columns, 0, 99)]
        self.function(*map(address, (self.pt, *numbers[:5], self.a, self.ia, self.ja, self.perm,
                                     numbers[5], self.iparm, numbers[6], self.b, x, numbers[7])))
        assert numbers[7] == error
        return x

    def __del__(self):
        self(-1)


def both(*arguments, **more):
    return Pardiso(OURS, *arguments, **more), Pardiso(THEIRS, *arguments, **more)


def assert_same(pair, *calls, **more):
    """Each call is a phase with its arguments. What the last gives is compared."""
    assert_close(*([solver(*call, **more) for call in calls][-1] for solver in pair))


@each_type
@pytest.mark.parametrize("single", [False, True])
@pytest.mark.parametrize("name", ["pardiso", "pardiso_", "pardiso_64"])
@pytest.mark.parametrize("zero_based", [0, 1])
def test_types(mtype, single, name, zero_based, capfd):
    a = matrix_of(mtype, single)
    b = draw((N, 3), a.dtype)
    pair = both(mtype, a, {34: zero_based}, name=name)
    assert_same(pair, (13, b))
    assert (pair[0].b == b).all()
    assert capfd.readouterr() == ("", "")


@each_type
def test_phases_and_new_values(mtype):
    a = matrix_of(mtype)
    b = draw(N, a.dtype)
    pair = both(mtype, a)
    assert_same(pair, (11,), (22,), (33, b))
    for seed, calls in enumerate([[(22,), (33, b)], [(23, b)], [(0,), (23, b)], [(12,), (33, b)],
                                  [(-1,), (11,), (23, b)]]):
        for solver in pair:
            solver.take(matrix_of(mtype, seed=seed + 1))
        assert_same(pair, *calls)


@each_type
def test_defaults(mtype):
    ours, theirs = pair = both(mtype, matrix_of(mtype))
    assert (ours.iparm == theirs.iparm).all()
    for solver in pair:
        solver.iparm[:] = 0
        solver.iparm[[5, 11, 34]] = 1
    assert_same(pair, (13, draw(N, ours.a.dtype)))
    inputs = [0, 1, 3, 4, 5, 7, 9, 10, 11, 12, 20, 27, 34, 35]
    assert (ours.iparm[inputs] == theirs.iparm[inputs]).all()
    assert (ours.iparm[[14, 15, 16]] > 0).all()
    assert 0.3 < ours.iparm[17] / theirs.iparm[17] < 5


@each_type
@pytest.mark.parametrize("transposition", [0, 1, 2])
def test_transposed_and_in_parts(mtype, transposition):
    a = matrix_of(mtype)
    b = draw((N, 2), a.dtype)
    pair = both(mtype, a, {11: transposition, 7: 0, 10: 0, 12: 0})
    assert_same(pair, (13, b))
    assert_close(*(s(333, s(332, s(331, b))) for s in pair))
    if KINDS[mtype] in ("definite", "unsymmetric") and mtype != 6:
        assert_close(*(s(333, s(331, b)) for s in pair))


@pytest.mark.parametrize("mtype", [2, 4])
@pytest.mark.parametrize("single", [False, True])
def test_the_halves_of_a_definite_matrix_are_adjoint(mtype, single):
    a = matrix_of(mtype, single)
    b = draw((N, 3), a.dtype)
    halves = [(solver(12), solver(331, b))[1] for solver in both(mtype, a, {7: 0})]
    assert_close(*(half.conj().T @ half for half in halves))


def test_solution_in_b():
    pair = both(-2, matrix_of(-2), {5: 1})
    for solver in pair:
        solver(13, draw((N, 2), float))
    assert_close(pair[0].b, pair[1].b)


def test_inertia():
    ours, theirs = pair = both(-2, matrix_of(-2))
    assert_same(pair, (13, draw(N, float)))
    assert list(ours.iparm[[13, 21, 22]]) == list(theirs.iparm[[13, 21, 22]]) == [0, 26, 14]


@pytest.mark.parametrize("mtype", [-2, 11])
def test_singular(mtype, capfd):
    a = singular(KINDS[mtype])
    b = a @ draw(N, float)
    ours, theirs = pair = both(mtype, a)
    assert_close(*(a @ solver(13, b) for solver in pair))
    assert ours.iparm[13] == theirs.iparm[13] == 3
    assert "singular" in capfd.readouterr().err
    assert np.isnan(ours(33, draw(N, float), error=-4)).all()
    assert "the solve has failed" in capfd.readouterr().err


def test_a_barely_definite_matrix(capfd):
    a = np.array([[1, 1, 0], [1, 1 + 2e-15, 0], [0, 0, 2]])
    b = a @ np.ones(3)
    for solver in both(2, a):
        assert_close(a @ solver(13, b), b)
        assert_close(a @ solver(333, solver(331, b)), b)
    assert "zero but for rounding" in capfd.readouterr().err


def test_a_caveat_is_not_told_for_ever(capfd):
    solver = Pardiso(OURS, -2, np.ones((2, 2)))
    for _ in range(20):
        solver(12)
    lines = capfd.readouterr().err.splitlines()
    assert len(lines) == 5 and "singular" in lines[0] and "not shown" in lines[-1]


def test_not_definite(capfd):
    a = matrix_of(2)
    a[7, 7] = -1
    ours, theirs = both(2, a)
    theirs(13, np.ones(N), error=-4)
    assert np.isnan(ours(13, np.ones(N), error=-4)).all()
    assert ours.iparm[29] == 8 and theirs.iparm[29] > 0
    assert np.isnan(ours(33, np.ones(N), error=-1)).all()
    assert "definite" in capfd.readouterr().err


@pytest.mark.parametrize("zero_based", [0, 1])
def test_orderings(zero_based):
    """An arrow fills in unless its hub, the unknown 1, comes last."""
    a = 50 * np.eye(200)
    a[1] = a[:, 1] = 1
    a[1, 1] = 50
    good = np.r_[0, 2:200, 1] + 1 - zero_based
    for solver in both(2, a, {4: 2, 34: zero_based}, np.zeros(200)):
        solver(11)
        assert sorted(solver.perm) == sorted(good) and good[-1] in solver.perm[-2:]
    for order, is_dense in (good, False), (good[::-1], True):
        pair = both(2, a, {4: 1, 34: zero_based}, order)
        assert_same(pair, (13, draw(200, float)))
        assert [solver.iparm[17] > 15000 for solver in pair] == [is_dense] * 2


def diagonals(library, solver):
    pivots, diagonal = np.zeros((2, N), solver.a.dtype)
    mnum, error = np.array(1, np.int32), np.array(99, np.int32)
    solver(12)
    library.pardiso_getdiag(*map(address, (solver.pt, pivots, diagonal, mnum, error)))
    assert error == 0
    return pivots, diagonal


@each_type
def test_pivots(mtype):
    """With a dominant diagonal, each pivot is the ratio of two leading minors."""
    a, order = 1000 * matrix_of(mtype), np.random.default_rng(0).permutation(N) + 1
    ours, theirs = both(mtype, a, {4: 1, 55: 1, 10: 0, 12: 0}, order)
    found, expected = diagonals(OURS, ours), diagonals(THEIRS, theirs)
    assert_close(found[1], a.diagonal()[order - 1])
    assert_close(*(np.sort(diagonal) for _, diagonal in (found, expected)))
    minors = [np.linalg.det(a[np.ix_(order[:k] - 1, order[:k] - 1)]) for k in range(N + 1)]
    assert_close(found[0], np.divide(minors[1:], minors[:-1]))
    assert_close(np.prod(found[0]), np.prod(expected[0]))


def test_the_pivots_of_an_lu_multiply_to_the_determinant():
    a = np.roll(matrix_of(11), 3, 0) * np.logspace(-3, 3, N)
    pivots = diagonals(OURS, Pardiso(OURS, 11, a, {55: 1}))[0]
    assert np.log(np.abs(pivots)).sum() == pytest.approx(np.linalg.slogdet(a)[1])


def test_several_matrices_on_one_analysis(log):
    b = draw(43, float)
    pair = both(-2, matrix_of(-2, n=43), maxfct=3)
    for solver in pair:
        solver(11)
        for mnum in 1, 2, 3:
            solver.take(matrix_of(-2, n=43, seed=mnum))
            solver(22, mnum=mnum)
        solver(0, mnum=2)
    for mnum in 1, 3:
        for solver in pair:
            solver.take(matrix_of(-2, n=43, seed=mnum))
        assert_same(pair, (33, b), mnum=mnum)
    assert [line["analysis"] for line in log()] == ["new", "kept", "kept"]


@pytest.mark.parametrize("mtype, setting", [(2, 132), (11, 131)])
@pytest.mark.parametrize("phase", [23, 33])
def test_iteration_from_old_factors(mtype, setting, phase):
    a, b = matrix_of(mtype), draw(N, float)
    pair = both(mtype, a)
    for solver in pair:
        solver(12)
        solver.iparm[3] = setting
        solver.take(a + 0.01 * np.eye(N))
    assert_same(pair, (phase, b))
    assert all(solver.iparm[19] > 0 for solver in pair)


@pytest.mark.parametrize("mode", [1, 2, 3])
def test_partial_solves(mode):
    marked = np.arange(N) % 7 == 0
    b = draw(N, float) * (marked if mode == 2 else 1)
    pair = both(-2, matrix_of(-2), {30: mode, 7: 0}, marked)
    assert_close(*(solver(13, b)[marked | (mode == 2)] for solver in pair))


@pytest.mark.parametrize("mtype", [2, -2, -4, 6, 11, 13])
@pytest.mark.parametrize("mode", [1, 2])
def test_schur_complement(mtype, mode):
    a = matrix_of(mtype)
    b, kept = draw((N, 2), a.dtype), np.arange(N) % 6 == 1
    pair = both(mtype, a, {35: mode, 7: 0, 10: 0, 12: 0}, kept)
    complements = [solver(12, b, np.zeros((N, N), a.dtype)).ravel()[:49] for solver in pair]
    assert_close(*complements)
    if mtype == -2:
        assert (pair[0].iparm[21:23] == pair[1].iparm[21:23]).all()
    halfway = [solver(331, b) for solver in pair]
    assert_close(*(y[kept] for y in halfway))
    for y in halfway:
        y[kept] = np.linalg.solve(complements[1].reshape(7, 7), y[kept])
    assert_close(*(solver(333, y) for solver, y in zip(pair, halfway)))
    if mode == 2:
        assert_same(pair, (33, b))
        assert_close(*(s(333, s(332, s(331, b))) for s in pair))


def test_a_pattern_is_analyzed_once(log):
    for n in 41, 42, 41, 42, 44, 45, 41:
        a, b = matrix_of(-2, n=n, seed=len(log())), draw(n, float)
        assert_close(a @ Pardiso(OURS, -2, a)(13, b), b)
    assert " ".join(line["analysis"] for line in log()) == "new new kept kept new new new"


def test_another_pattern_of_the_same_size_is_analyzed():
    a, b = matrix_of(-2), draw(N, float)
    solver = Pardiso(OURS, -2, a)
    solver(12)
    solver.take(a[::-1, ::-1])
    assert_close(a[::-1, ::-1] @ solver(13, b), b)


@pytest.mark.parametrize("change", [{"mtype": 5}, {"n": 0}, {"maxfct": 0}])
def test_inconsistent_input(change, capfd):
    for solver in both(2, matrix_of(2)):
        vars(solver).update(change)
        solver(11, error=-1)
        solver(14, error=-1)
        vars(solver).update(mtype=2, n=N, maxfct=1)
    assert next(iter(change)) in capfd.readouterr().err


@pytest.mark.parametrize("place, value", [(35, -1), (36, 2), (42, 1)])
def test_unsupported_settings_are_named(place, value, capfd):
    solver = Pardiso(OURS, -2, matrix_of(-2), {place: value}, np.ones(N))
    assert np.isnan(solver(13, np.ones(N), error=-1)).all()
    assert f"iparm[{place}]" in capfd.readouterr().err


def test_bad_input_is_named(capfd):
    solver = Pardiso(OURS, -2, matrix_of(-2))
    assert np.isnan(solver(33, np.ones(N), error=-1)).all()
    assert "needs an analysis" in capfd.readouterr().err
    solver.a[0] = np.nan
    solver(11)
    assert np.isnan(solver(23, np.ones(N), error=-4)).all()
    assert "NaN" in capfd.readouterr().err
    solver.ja[5] = N + 1
    solver(11, error=-1)
    assert "out of range" in capfd.readouterr().err


@pytest.mark.parametrize("zero_based", [0, 1])
def test_wide_integers_under_the_narrow_name(zero_based):
    a, b = matrix_of(-2), draw(N, float)
    pair = both(-2, a, {34: zero_based}, name="pardiso_64")
    pair[0].function = OURS.pardiso
    assert_same(pair, (11,), (23, b))
