"""Unmodified programs from Debian and PyPI, with their own solvers and under mfsolve-run."""

import os
import re
import sys
from pathlib import Path

import numpy as np
import pytest

import decks
from conftest import HERE, LAUNCHER, LIBRARIES, MKL, run

OURS = [f"-L{LIBRARIES}", f"-Wl,-rpath,{LIBRARIES}"]


def link_mkl(interface):
    parts = [next(MKL.glob(f"lib/libmkl_{part}.so*")) for part in (interface, "sequential", "core")]
    return ["-Wl,--no-as-needed", *parts, f"-Wl,-rpath,{MKL}/lib", "-lm"]


def assert_same_results(log, count, *command, pattern=r"^result (\S+)", **more):
    theirs, ours = run(*command, **more), run(LAUNCHER, *command, **more)
    expected, found = (np.array(re.findall(pattern, done.stdout, re.M), float)
                       for done in (theirs, ours))
    assert len(expected) == count and len(log()) >= count
    assert np.allclose(found, expected, rtol=1e-8, atol=0)
    assert "mfsolve" not in ours.stderr


def test_getfem(log):
    assert_same_results(log, 3, "/usr/bin/python3", "-I", HERE / "membrane.py")


def test_freefem(log):
    assert_same_results(log, 4, "FreeFem++-nw", "-ne", "-v", "0", HERE / "flow.edp",
                        FF_LOADPATH="/usr/lib/freefem++")


@pytest.fixture(scope="module")
def optimize(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ipopt")
    sources = [path for path in HERE.parent.glob("ipopt/*.c") if path.name != "calls.c"]
    flags = run("pkg-config", "--cflags", "--libs", "ipopt").stdout.split()
    run("cc", "-O1", *sources, *flags, "-lm", "-o", folder / "optimize")
    return folder / "optimize"


@pytest.mark.parametrize("problem", ["hs71", "cart_pole", "heating", "heating 1"])
def test_ipopt(optimize, problem, log):
    """A dependent constraint, as in "heating 1", leaves the optimum. MUMPS would miss that one."""
    theirs = run(optimize, problem.split()[0]).stdout.split()[-8:]
    ours = run(LAUNCHER, optimize, *problem.split()).stdout.split()[-8:]
    assert float(ours[1]) == pytest.approx(float(theirs[1]), rel=1e-7)
    assert int(ours[3]) <= min(1.1 * int(theirs[3]) + 1, len(log()))


def test_pypardiso(log):
    """Its own tests, in an environment that has no MKL."""
    done = run(LAUNCHER, sys.executable, "-B", "-m", "pytest", "-q", "-p", "no:cacheprovider",
               "tests", cwd=os.environ["PYPARDISO_SOURCE"])
    assert re.search(r"^\d\d passed", done.stdout, re.M) and log()


def test_eigen(tmp_path, log):
    run("c++", "-c", "-I/usr/include/eigen3", f"-I{MKL}/include", HERE / "eigen.cpp", cwd=tmp_path)
    run("c++", "eigen.o", *OURS, "-lmfsolve_pardiso", "-o", "ours", cwd=tmp_path)
    run("c++", "eigen.o", *link_mkl("intel_lp64"), "-o", "theirs", cwd=tmp_path)
    for command, lines in (["./theirs"], 0), (["./ours"], 6), ([LAUNCHER, "./theirs"], 12):
        errors = np.array(run(*command, cwd=tmp_path).stdout.split(), float)
        assert len(errors) == 3 and (errors < 1e-10).all() and len(log()) == lines


@pytest.mark.parametrize("interface", ["lp64", "ilp64"])
def test_the_fortran_module(interface, tmp_path, log):
    wide = ["-fdefault-integer-8"] * (interface == "ilp64")
    run("gfortran", "-c", *wide, MKL / "include/mkl_pardiso.f90", HERE / "module.f90", cwd=tmp_path)
    run("gfortran", "module.o", *OURS, "-lmfsolve_pardiso", "-o", "ours", cwd=tmp_path)
    run("gfortran", "module.o", *link_mkl(f"gf_{interface}"), "-o", "theirs", cwd=tmp_path)
    printed = [run("./theirs", cwd=tmp_path), run(LAUNCHER, "./theirs", cwd=tmp_path),
               run("./ours", cwd=tmp_path, MKL_INTERFACE_LAYER=interface.upper())]
    assert [done.stdout.split() for done in printed] == [["1.00", "2.00", "3.00", "1"]] * 3
    assert len(log()) == 2


def test_mumps_of_another_version(tmp_path, log):
    other = Path(os.environ["OTHER_MUMPS_PREFIX"])
    source, solved = HERE / "mumps_program.c", "0 1.00 2.00 3.00\n"
    run("cc", source, *OURS, "-lmfsolve_mumps", "-o", "same", cwd=tmp_path)
    assert run("./same", cwd=tmp_path).stdout == solved and len(log()) == 1

    run("cc", source, f"-I{other}/include", f"-L{other}/lib", f"-Wl,-rpath,{other}/lib",
        "-ldmumps_seq", "-o", "other", cwd=tmp_path)
    done = run(LAUNCHER, "./other", cwd=tmp_path)
    assert done.stdout == solved and len(log()) == 1
    assert re.search(r"refused: .* version 5\.8.* built for 5\.5", done.stderr)
    assert "no call" in done.stderr

    run("cc", source, f"-I{other}/include", *OURS, "-lmfsolve_mumps", "-o", "mixed", cwd=tmp_path)
    done = run("./mixed", cwd=tmp_path)
    assert done.stdout.startswith("-22 ") and "another version" in done.stderr


@pytest.fixture(scope="module")
def perturb(tmp_path_factory):
    return decks.build_perturb(tmp_path_factory.mktemp("perturb"))


# Statics, modes, buckling, dynamics, heat, radiation, contact with friction, and free modes.
SOME_DECKS = """
    achtelp acou1 beam8p beamb beamdy1 beamf beamhtfc2 beamnlp beampsensfreq beamptied5
    changefric changesurfbeh contact1 contact5 fricloop friction1 friction2 metalforming oneel20cf
    planestress segment segmentbeam segmentbeam2 segmentface shell1 truss wire
"""
RUNS = [*((name, "1") for name in SOME_DECKS.split()), ("beamf", "2"), ("friction1", "2")]


@pytest.mark.parametrize("name, threads", RUNS)
def test_calculix(name, threads, perturb):
    verdict, detail = decks.compare(name, LAUNCHER, perturb, CCX_NPROC_EQUATION_SOLVER=threads)
    assert verdict in ("agrees", "sensitive"), detail


def sheet(thickness, support="ROOT,1,6"):
    """A steel sheet of 1000 by 500 mm in 200 shell elements, whose tip should deflect by 1 mm."""
    node = np.arange(1, 41 * 21 + 1).reshape(41, 21)
    force = 210000 * 500 * thickness**3 / 4 / 1000**3
    weights = [1, *[4, 2] * 9, 4, 1]
    lines = ["*NODE", *(f"{k},{25 * i},{25 * j},0" for (i, j), k in np.ndenumerate(node)),
             "*ELEMENT,TYPE=S8R,ELSET=SHEET"]
    for number, (i, j) in enumerate(np.ndindex(20, 10), 1):
        nodes = node[2 * i :, 2 * j :][[0, 2, 2, 0, 1, 2, 1, 0], [0, 0, 2, 2, 0, 1, 2, 1]]
        lines.append(",".join(map(str, [number, *nodes])))
    lines += ["*NSET,NSET=ROOT,GENERATE", "1,21", "*NSET,NSET=TIP", str(node[-1, 10]),
              "*MATERIAL,NAME=STEEL", "*ELASTIC", "210000,0",
              "*SHELL SECTION,ELSET=SHEET,MATERIAL=STEEL", str(thickness), "*BOUNDARY", support,
              "*STEP", "*STATIC", "*CLOAD",
              *(f"{k},3,{force * weight / 60:.9e}" for k, weight in zip(node[-1], weights)),
              "*NODE PRINT,NSET=TIP", "U", "*END STEP", ""]
    return "\n".join(lines).encode()


def test_a_thin_sheet_deflects():
    status, _, blocks = decks.run(sheet(0.5), [LAUNCHER])
    assert status == 0 and blocks[0][1][2] == pytest.approx(1, rel=0.02)


def test_a_loose_sheet_is_told_of():
    assert "SPOOLES: the matrix is singular" in decks.run(sheet(20, "ROOT,1,2"), [LAUNCHER])[1]


def test_an_unknown_without_stiffness_ends_the_job():
    spring = (b"*NODE\n1,0,0,0\n2,1,0,0\n*ELEMENT,TYPE=SPRINGA,ELSET=E\n1,1,2\n*SPRING,ELSET=E\n\n"
              b"10.\n*BOUNDARY\n1,1,3\n*STEP\n*STATIC\n*CLOAD\n2,2,1.\n*END STEP\n")
    status, output, _ = decks.run(spring, [LAUNCHER])
    assert status == decks.run(spring)[0] == 255 and "singular" in output


def test_calculix_stops_at_a_failure():
    status, output, _ = decks.run(sheet(20), [LAUNCHER], MFSOLVE_OPTIONS="ordering=best")
    assert status != 0 and "option ordering" in output


def test_calculix_keeps_the_analysis(log):
    decks.run(decks.read_deck("beamnlp"), [LAUNCHER])
    assert len(log()) > 2 and [line["analysis"] for line in log()].count("new") == 1
