"""The same calls go to Debian's sequential MUMPS and to the stand-in."""

import subprocess

import cffi
import numpy as np
import pytest

from conftest import LIBRARIES
from systems import N, assert_close, beam, draw, matrix, singular

LETTERS = {"f": "s", "d": "d", "F": "c", "D": "z"}
ffi = cffi.FFI()
# cffi knows stdint.h's types, but cannot read that header.
ffi.cdef(subprocess.run(
    ["cc", "-E", "-P", "-D_GCC_WRAP_STDINT_H", "-xc", "-"], text=True, capture_output=True,
    input="".join(f"#include <{letter}mumps_c.h>\n" for letter in "sdcz"), check=True).stdout)
THEIRS = {letter: ffi.dlopen(f"lib{letter}mumps_seq.so") for letter in "sdcz"}
OURS = dict.fromkeys("sdcz", ffi.dlopen(str(LIBRARIES / "libmfsolve_mumps.so")))
KINDS = ["unsymmetric", "definite", "symmetric"]
each_type = pytest.mark.parametrize("dtype", LETTERS)
each_sym = pytest.mark.parametrize("sym", [0, 1, 2])


def matrix_of(sym, dtype="d", **more):
    return matrix("symmetric" if sym and dtype in "FD" else KINDS[sym], dtype, **more)


def entries_of(a, sym, suffix=""):
    row, column = np.nonzero(np.triu(a) if sym else a)
    members = {"nnz": len(row), "irn": row + 1, "jcn": column + 1, "a": a[row, column]}
    return {name + suffix: value for name, value in members.items()}


class Mumps:
    """Members are set by keyword, with icntl7 for ICNTL(7). `arrays` has copies of the arrays."""

    def __init__(self, library, sym, given, **members):
        letter = LETTERS[given.dtype.char]
        self.function = getattr(library[letter], f"{letter}mumps_c")
        self.id, self.arrays = ffi.new(f"{letter.upper()}MUMPS_STRUC_C *"), {}
        self(-1, sym=sym, par=1, comm_fortran=-987654)
        self.defaults = list(self.id.icntl)[:37], list(self.id.cntl), self.id.nrhs
        self.set(icntl1=0, icntl2=0, icntl3=0, icntl4=0, n=len(given), **entries_of(given, sym))
        self.set(**members)

    def set(self, **members):
        for name, value in members.items():
            if name[-1].isdigit():
                array = name.rstrip("0123456789")
                getattr(self.id, array)[int(name[len(array):]) - 1] = value
            elif isinstance(value, np.ndarray):
                copy = value.astype(np.int32 if value.dtype.kind == "i" else value.dtype, "F")
                self.arrays[name] = copy
                setattr(self.id, name, ffi.cast("void *", copy.ctypes.data))
            else:
                setattr(self.id, name, ffi.NULL if value is None else value)

    def __call__(self, job, info=0, **members):
        if members.get("rhs") is not None:
            self.set(lrhs=len(members["rhs"]), nrhs=members["rhs"][0].size)
        self.set(job=job, **members)
        self.function(self.id)
        assert self.id.info[0] == self.id.infog[0] == info
        return self.arrays.get("rhs")

    def infog(self, number):
        return self.id.infog[number - 1]

    def __del__(self):
        self(-2)


def both(*arguments, **more):
    return Mumps(OURS, *arguments, **more), Mumps(THEIRS, *arguments, **more)


def assert_same(pair, job, array="rhs", **members):
    for solver in pair:
        solver(job, **members)
    assert_close(*(solver.arrays[array] for solver in pair))


@each_type
@each_sym
def test_jobs(sym, dtype, capfd):
    b = draw((N + 2, 3), dtype)
    ours, theirs = pair = both(sym, matrix_of(sym, dtype))
    assert ours.defaults == theirs.defaults
    assert ffi.string(ours.id.version_number) == ffi.string(theirs.id.version_number)
    assert_same(pair, 6, rhs=b)
    for seed, jobs in enumerate([(1, 2, 3), (4, 3), (1, 5), (2, 3), (5,)]):
        for solver in pair:
            solver.set(**entries_of(matrix_of(sym, dtype, seed=seed + 1), sym))
            for job in jobs[:-1]:
                solver(job)
        assert_same(pair, jobs[-1], rhs=b)
    assert_same(pair, 3, rhs=b[:N, 0], lrhs=0, icntl9=0)
    if sym and dtype in "fd":
        assert ours.infog(12) == theirs.infog(12) == (14 if sym == 2 else 0)
    assert 0.3 < ours.infog(29) / theirs.infog(29) < 5
    assert capfd.readouterr() == ("", "")


def test_sym_1_may_be_indefinite():
    pair = both(1, matrix_of(2))
    assert_same(pair, 6, rhs=draw(N, "d"))
    assert pair[0].infog(12) == pair[1].infog(12) == 14


def test_symmetric_values_under_sym_0():
    assert_same(both(0, matrix_of(2)), 6, rhs=draw(N, "d"))


@each_sym
def test_entries_as_programs_give_them(sym, capfd):
    """With NZ, in halves on both sides of the diagonal, and with some out of range."""
    a = matrix_of(sym)
    _, row, column, values = entries_of(a, sym).values()
    irn = np.r_[0, row, column if sym else row, 2]
    jcn = np.r_[1, column, row if sym else column, 99]
    pair = both(sym, a, nnz=0, nz=len(irn), irn=irn, jcn=jcn, a=np.r_[7, values, values, 7] / 2)
    assert_same(pair, 6, rhs=draw(N, "d"), info=1)
    assert pair[0].infog(2) == pair[1].infog(2) == 2
    assert "out of range" in capfd.readouterr().err


@each_sym
@pytest.mark.parametrize("mode", [1, 2, 3])
def test_distributed_entries(sym, mode):
    a = matrix_of(sym)
    pair = both(sym, a, icntl18=mode, a=None)
    local = entries_of(a, sym, "_loc")
    local = {name: value if name == "nnz_loc" else value[::-1] for name, value in local.items()}
    for solver in pair:
        solver(1, **({**local, "irn": None, "jcn": None} if mode == 3 else {}))
        assert mode != 1 or not any(solver.id.mapping[0 : solver.id.nnz])
    assert_same(pair, 5, rhs=draw(N, "d"), **local)


@each_type
@each_sym
def test_elements(sym, dtype):
    unknowns = [(3 * first + np.array([4, 0, 1, 2, 7])) % 30 + 1 for first in range(10)]
    dense = [draw((5, 5), dtype, seed) + 8 * np.eye(5, dtype=dtype) for seed in range(10)]
    values = [e.T[np.triu_indices(5)] if sym else e.ravel("F") for e in dense]
    pair = both(sym, np.eye(30, dtype=dtype), icntl5=1, nelt=10, eltptr=np.arange(1, 52, 5),
                eltvar=np.concatenate(unknowns), a_elt=np.concatenate(values))
    assert_same(pair, 6, rhs=draw(30, dtype))


@each_type
@each_sym
def test_sparse_right_hand_sides(sym, dtype):
    pair = both(sym, matrix_of(sym, dtype), icntl20=1, nz_rhs=4, irhs_ptr=np.array([1, 4, 4, 5]),
                irhs_sparse=np.array([9, 2, 30, 40]), rhs_sparse=draw(4, dtype))
    assert_same(pair, 6, rhs=draw((N, 3), dtype))


@each_sym
def test_entries_of_the_inverse(sym):
    counts = np.where(np.arange(N) % 9, 2, 0)
    rows = np.concatenate([[k + 1, (k + 3) % N + 1] for k in np.nonzero(counts)[0]])
    pair = both(sym, matrix_of(sym), icntl30=1, nrhs=N, nz_rhs=len(rows), irhs_sparse=rows,
                irhs_ptr=np.r_[1, 1 + counts.cumsum()], rhs_sparse=np.zeros(len(rows)))
    assert_same(pair, 6, "rhs_sparse")


def test_orderings():
    """An arrow fills in unless its hub, the unknown 2, comes last."""
    a = 50 * np.eye(200)
    a[1] = a[:, 1] = 1
    a[1, 1] = 50
    good = np.r_[1, 200, 2:200]
    for places, is_dense in (good, False), (201 - good, True):
        pair = both(2, a, icntl7=1, perm_in=places)
        assert_same(pair, 6, rhs=draw(200, "d"))
        for solver in pair:
            assert (solver.infog(29) > 15000) == is_dense and solver.infog(7) == 1
            assert sorted(solver.id.sym_perm[0:200]) == sorted(good)
            assert is_dense or solver.id.sym_perm[1] > 150


@each_type
@each_sym
def test_determinant(sym, dtype):
    pair = both(sym, 1000 * matrix_of(sym, dtype), icntl33=1)
    for solver in pair:
        solver(4)
    found, expected = (complex(*s.id.rinfog[11:13]) * 2.0 ** s.infog(34) for s in pair)
    assert abs(found / expected - 1) < 1e4 * np.finfo(dtype).eps


@each_type
@each_sym
@pytest.mark.parametrize("mode", [1, 2, 3])
def test_schur_complement(sym, dtype, mode):
    b, ld = draw((N, 2), dtype), 4 if mode == 1 else 6
    pair = both(sym, matrix_of(sym, dtype), icntl19=mode, size_schur=4, schur_lld=ld,
                listvar_schur=np.array([30, 2, 17, 5]), schur=np.zeros((ld, 4), dtype))
    assert_same(pair, 4, "schur")
    assert mode == 1 or [s.id.schur_mloc for s in pair] == [4, 4]
    for icntl9 in (1, 0) if sym else (1,):
        assert_same(pair, 3, rhs=b, icntl26=0, icntl9=icntl9)
        assert_same(pair, 3, "redrhs", rhs=b, icntl26=1, lredrhs=5, redrhs=np.zeros((5, 2), dtype))
        assert_same(pair, 3, rhs=0 * b, icntl26=2, redrhs=draw((5, 2), dtype, 1))


@each_type
@pytest.mark.parametrize("sym", [0, 2])
def test_null_pivots(sym, dtype, capfd):
    a = singular(KINDS[sym], dtype)
    b = a @ draw(N, dtype)
    for solver in both(sym, a):
        solver(6, rhs=b, info=-10)
    assert np.isnan(Mumps(OURS, sym, a)(6, rhs=b, info=-10)).all()
    assert "singular" in capfd.readouterr().err
    for solver in both(sym, a, icntl24=1):
        x = solver(6, rhs=b)
        assert_close(a @ x, b)
        assert solver.infog(28) == 3
        others = np.setdiff1d(np.arange(N), np.array(list(solver.id.pivnul_list[0:3])) - 1)
        assert np.linalg.matrix_rank(a[others]) == N - 3 == len(others)
        basis = solver(3, icntl25=-1, rhs=np.zeros((N, 3), dtype))
        assert np.linalg.matrix_rank(basis) == 3
        assert np.abs(a @ basis).max() < 1e3 * np.finfo(dtype).eps
        assert_close(solver(3, icntl25=2, rhs=b), basis[:, 1])
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("transposed", [False, True])
def test_equal_rows_are_singular_however_they_round(transposed):
    for seed in range(8):
        a = draw((6, 6), "d", seed)
        a[4] = a[1]
        Mumps(OURS, 0, a.T if transposed else a)(4, info=-10)


@pytest.mark.parametrize("sym", [0, 2])
def test_a_neumann_problem_passes(sym):
    line = np.diag([1, *[2] * 10, 1]) - np.eye(12, k=1) - np.eye(12, k=-1)
    a = np.kron(line, np.eye(12)) / 3 + np.kron(np.eye(12), line) / 7
    b = a @ draw(144, "d")
    assert_close(*(a @ solver(6, rhs=b) for solver in both(sym, a)))


def test_the_null_pivots_of_an_lu_are_rows():
    a = np.array([[1.0, 0, 0], [1, 0, 0], [0, 1, 1]])
    solver = Mumps(OURS, 0, a, icntl24=1)
    solver(4)
    assert solver.infog(28) == 1 and solver.id.pivnul_list[0] in (1, 2)


def test_the_threshold_for_null_pivots(capfd):
    a = singular("symmetric")
    for solver in both(2, a, icntl24=1, cntl3=1e-6):
        solver(4)
        assert solver.infog(28) == 3
    a[3, 3] += 1e-9
    Mumps(OURS, 2, a, icntl24=1, cntl3=1e-6)(4, info=-800)
    assert "CNTL(3)" in capfd.readouterr().err


def test_static_pivoting_goes_on():
    a = singular("symmetric")
    b = a @ draw(N, "d")
    pair = both(2, a, cntl4=1e-14)
    assert_close(*(a @ solver(6, rhs=b) for solver in pair))
    assert pair[0].infog(25) == pair[1].infog(25) == 3


def test_a_slender_model_is_solved_with_a_caveat(capfd):
    row, column, values = beam(4000)
    load = np.zeros(8000)
    load[-2] = 3
    for solver in both(2, np.eye(1), n=8000, nnz=len(row), irn=row + 1, jcn=column + 1, a=values):
        assert abs(solver(6, rhs=load)[-2] - 1) < 0.1
    assert "ill-conditioned" in capfd.readouterr().err


def test_error_analysis():
    pair = both(2, matrix_of(2), icntl11=1, icntl10=2)
    assert_same(pair, 6, rhs=draw(N, "d"))
    ours, theirs = (np.array(list(solver.id.rinfog)) for solver in pair)
    assert_close(ours[4], theirs[4])
    assert 0 < ours[6] < 1e-14 and 0 < ours[8] < 1e-12 and 0.1 < ours[9] / theirs[9] < 10


ONE = np.array([1])
SCHUR = {"icntl19": 1, "size_schur": 1, "listvar_schur": ONE, "schur": np.zeros(1)}


@pytest.mark.parametrize("job, members, info", [
    (2, {}, -3), (3, {}, -3), (17, {}, -3), (1, {"n": 0}, -16), (1, {"nnz": 0}, -2),
    (1, {"irn": None}, -22), (1, {"jcn": None}, -22), (4, {"a": None}, -22),
    (6, {"rhs": None}, -22), (6, {"nrhs": 0}, -45), (6, {"nrhs": 2, "lrhs": 3}, -26),
    (1, {"icntl7": 1}, -22), (1, {"icntl7": 1, "perm_in": np.ones(N, int)}, -4),
    (6, {"icntl25": 1}, -37), (6, {"icntl24": 1, "icntl25": -1}, -32), (6, {"icntl26": 1}, -33),
    (6, {"icntl20": 1}, -22), (1, {**SCHUR, "size_schur": N}, -49),
    (1, {**SCHUR, "listvar_schur": None}, -22), (4, {**SCHUR, "schur": None}, -22),
    (4, {**SCHUR, "icntl19": 3}, -30), (6, {**SCHUR, "icntl26": 2, "redrhs": np.ones(1)}, -35),
])
def test_error_codes(job, members, info, capfd):
    pair = both(2, matrix_of(2), rhs=np.ones(2 * N))
    for solver in pair:
        solver(job, info, **members)
    assert pair[0].infog(2) == pair[1].infog(2)
    assert f"INFO(1) = {info}" in capfd.readouterr().err


@pytest.mark.parametrize("number, value", [(20, 10), (21, 1), (32, 1)])
def test_unsupported_settings_are_named(number, value, capfd):
    solver = Mumps(OURS, 2, matrix_of(2), **{f"icntl{number}": value})
    assert np.isnan(solver(6, rhs=np.ones(N), info=-800)).all()
    assert solver.infog(2) == number and f"ICNTL({number})" in capfd.readouterr().err


def test_a_share_of_the_entries_is_not_taken_for_all(monkeypatch):
    monkeypatch.setenv("OMPI_COMM_WORLD_SIZE", "2")
    a = matrix_of(2)
    Mumps(OURS, 2, a, icntl18=3, **entries_of(a, 2, "_loc"))(1, info=-800)


def test_freed_factors_are_not_solved_with():
    solver = Mumps(OURS, 2, matrix_of(2))
    x = solver(6, rhs=np.ones(N))
    solver(-4)
    assert np.isnan(solver(3, rhs=np.ones(N), info=-3)).all()
    assert_close(solver(5, rhs=np.ones(N)), x)


def test_a_pattern_is_analyzed_once(log):
    for seed in range(3):
        a, b = matrix_of(2, n=47, seed=seed), draw(47, "d")
        assert_close(a @ Mumps(OURS, 2, a)(6, rhs=b), b)
    assert [line["analysis"] for line in log()] == ["new", "kept", "kept"]
