"""What pip has installed."""

import ctypes
import importlib.metadata
import json
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

import header
import mfsolve
from mfsolve import _library

COMMAND = Path(sysconfig.get_path("scripts"), "mfsolve")


@pytest.mark.parametrize("command", [[COMMAND], [sys.executable, "-m", "mfsolve"]])
def test_the_command_solves_with_no_environment(command):
    printed = subprocess.check_output([*command, "--example", "cylinders:0.1", "--json"], env={})
    assert json.loads(printed)["solution_error"] < 1e-9


def test_the_command_keeps_its_exit_status():
    done = subprocess.run([COMMAND, "no such.mtx"], capture_output=True, text=True, check=False)
    assert done.returncode == 2
    assert "no such.mtx" in done.stderr


def test_the_package_is_typed_and_has_the_library_s_version():
    assert Path(mfsolve.__file__).with_name("py.typed").exists()
    assert importlib.metadata.version("mfsolve") == mfsolve.__version__


def kind_of(c_type):
    plain = {None: "void", ctypes.c_int: "int", ctypes.c_uint: "int", ctypes.c_int64: "int64_t"}
    return {**plain, ctypes.c_double: "double"}.get(c_type, "pointer")


def test_the_declarations_are_the_header_s():
    functions, constants = header.functions(), header.constants()
    for name, types in _library.PROTOTYPES.items():
        result, arguments = functions[name]
        assert list(map(kind_of, types)) == [result, *(kind for kind, _ in arguments)], name
    for constant in [*_library.Status, *_library.Flag, *_library.Part]:
        assert constant == constants[f"MF_{constant.name}"]
    for structure in [_library.Description, _library.Iterate]:
        fields = [(kind_of(c_type), name) for name, c_type in structure._fields_]
        assert fields == header.structures()[f"mf_{structure.__name__.lower()}"]
