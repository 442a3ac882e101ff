"""mfsolve-run is as if it were not there, but for what it preloads and its last word."""

import os
import shutil
import signal
import subprocess
import sys

import pytest

from conftest import HERE, LAUNCHER, LIBRARIES, run


def test_arguments_streams_and_status():
    done = subprocess.run([LAUNCHER, "sh", "-c", 'cat; echo "$1"; exit 7', "sh", "--help me"],
                          input="in ", capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (7, "in --help me\n")
    assert "no call of sh reached mfsolve" in done.stderr


def test_its_own_failures(tmp_path):
    assert "usage" in run(LAUNCHER, status=125).stderr
    assert "usage" in run(LAUNCHER, "--help").stdout
    assert "no call" not in run(LAUNCHER, tmp_path / "absent", status=127).stderr
    run(LAUNCHER, tmp_path, status=126)


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1])
def test_a_signal_reaches_the_program(sent):
    # Python runs a handler only after the sleep, if the signal came just before that began.
    program = (f"import os, signal, time; signal.signal({sent:d}, lambda *_: os._exit(9));"
               "print(flush=True); [time.sleep(0.1) for _ in range(600)]")
    with subprocess.Popen([LAUNCHER, sys.executable, "-c", program], stdout=subprocess.PIPE) as job:
        job.stdout.readline()
        job.send_signal(sent)
        assert job.wait(30) == 9


def test_the_program_does_not_outlive_a_kill(tmp_path):
    with subprocess.Popen([LAUNCHER, "sh", "-c", "echo; exec sleep 60"], stdout=subprocess.PIPE,
                          env={**os.environ, "TMPDIR": str(tmp_path)}) as job:
        job.stdout.readline()
        job.kill()
        job.communicate(timeout=30)


def test_death_by_a_signal_is_passed_back(tmp_path):
    run(LAUNCHER, "sh", "-c", "kill -TERM $$", status=-signal.SIGTERM, TMPDIR=str(tmp_path))
    assert not list(tmp_path.iterdir())


def test_a_program_that_never_solves_gets_no_other_library():
    maps = run(LAUNCHER, "cat", "/proc/self/maps", LD_PRELOAD="libz.so.1").stdout
    assert "libmfsolve_mumps" in maps and "libz.so" in maps
    assert not any(name in maps for name in ("libmfsolve.so", "blas", "gomp", "metis"))


def test_from_a_folder_with_a_space_through_a_link_and_a_script(tmp_path, log):
    folder = tmp_path / "my tools"
    folder.mkdir()
    for path in [LAUNCHER, *LIBRARIES.glob("libmfsolve*.so*")]:
        shutil.copy(path, folder, follow_symlinks=False)
    (tmp_path / "link").symlink_to(folder / "mfsolve-run")
    run("cc", HERE / "mumps_program.c", "-ldmumps_seq", cwd=tmp_path)
    done = run("./link", "./link", "sh", "-c", "./a.out && ./a.out", cwd=tmp_path)
    assert done.stderr == "" and len(log()) == 2


@pytest.mark.parametrize("name", ["pardiso", "mumps", "spooles"])
def test_exports(name):
    symbols = run("nm", "-D", "--defined-only", "-j", LIBRARIES / f"libmfsolve_{name}.so").stdout
    theirs = {"pardiso": ("pardiso", "PARDISO"), "mumps": tuple(f"{x}mumps_c" for x in "sdcz"),
              "spooles": ("FrontMtx_", "InpMtx_", "orderVia", "SolveMap_", "SymbFac_")}[name]
    assert symbols and all(symbol.startswith(theirs) for symbol in symbols.split())
