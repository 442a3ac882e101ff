"""MFSOLVE_PREFIX is an installation or a build folder, and MKL_PREFIX has MKL's lib and include."""

import os
import subprocess
from pathlib import Path

import pytest

os.environ["MKL_THREADING_LAYER"] = "SEQUENTIAL"
HERE = Path(__file__).resolve().parent
PREFIX = Path(os.environ["MFSOLVE_PREFIX"]).resolve()
LIBRARIES = PREFIX if (PREFIX / "mfsolve-run").exists() else PREFIX / "lib"
LAUNCHER = (PREFIX if LIBRARIES == PREFIX else PREFIX / "bin") / "mfsolve-run"
MKL = Path(os.environ["MKL_PREFIX"]).resolve()


def run(*command, status=0, cwd=None, **environment):
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True, cwd=cwd,
                          env={**os.environ, **environment}, timeout=300)
    assert done.returncode == status, done.stdout[-3000:] + done.stderr[-3000:]
    return done


@pytest.fixture
def log(tmp_path, monkeypatch):
    """A function that returns the lines of MFSOLVE_LOG so far, each as a dictionary."""
    path = tmp_path / "log"
    path.touch()
    monkeypatch.setenv("MFSOLVE_LOG", str(path))
    return lambda: [dict(word.split("=") for word in line.split(": ")[1].split())
                    for line in path.read_text().splitlines()]
