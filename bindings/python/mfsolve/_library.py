"""The part of mfsolve.h that the package uses. ctypes releases the GIL for every call."""

from __future__ import annotations

import ctypes
import enum
import os
import sys
from ctypes import POINTER, c_char_p, c_double, c_int, c_int64, c_uint, c_void_p
from pathlib import Path
from typing import Any


class Status(enum.IntEnum):
    OK = 0
    SINGULAR = 1
    INACCURATE = 2
    BAD_INPUT = -1
    BAD_CALL = -2
    NOT_DEFINITE = -3
    NO_MEMORY = -4
    GPU_FAILED = -5
    IO_FAILED = -6
    CANCELLED = -7


class Flag(enum.IntEnum):
    FULL = 1 << 0
    ONE_BASED = 1 << 1
    INDEX64 = 1 << 2
    SINGLE = 1 << 3
    COMPLEX = 1 << 4
    HERMITIAN = 1 << 5
    ON_GPU = 1 << 6
    FIRST_GUESS = 1 << 7
    UNSYMMETRIC = 1 << 8
    TRANSPOSE = 1 << 9
    CONJUGATE = 1 << 10


class Part(enum.IntEnum):
    FORWARD = 1
    DIAGONAL = 2
    BACKWARD = 3


class Description(ctypes.Structure):
    _fields_ = [("name", c_char_p), ("values", c_char_p), ("meaning", c_char_p)]


class Iterate(ctypes.Structure):
    _fields_ = [("column", c_int64), ("iteration", c_int64), ("residual", c_double)]


_COLUMNS = [c_void_p, c_int64]  # a column-major array and its leading dimension

# The result, and then the arguments.
PROTOTYPES: dict[str, list[Any]] = {
    "mf_version": [c_char_p],
    "mf_create": [c_int, POINTER(c_void_p)],
    "mf_destroy": [None, c_void_p],
    "mf_set": [c_int, c_void_p, c_char_p, c_char_p],
    "mf_get": [c_int, c_void_p, c_char_p, POINTER(c_double)],
    "mf_get_member": [c_int, c_void_p, c_int64, c_char_p, POINTER(c_double)],
    "mf_describe_statistic": [POINTER(Description), c_int],
    "mf_message": [c_char_p, c_void_p],
    "mf_set_progress": [c_int, c_void_p, c_void_p, c_void_p],
    "mf_analyze_csr": [c_int, c_void_p, c_int64, c_void_p, c_void_p, c_void_p, c_uint],
    "mf_analyze_csc": [c_int, c_void_p, c_int64, c_void_p, c_void_p, c_void_p, c_uint],
    "mf_analyze_elements": [c_int, c_void_p, c_int64, c_int64, *[c_void_p] * 3, c_uint],
    "mf_share_analysis": [c_int, c_void_p, c_void_p],
    "mf_get_ordering": [c_int, c_void_p, c_void_p],
    "mf_set_ordering": [c_int, c_void_p, c_int64, c_void_p, c_uint],
    "mf_factor": [c_int, c_void_p, c_void_p, c_uint],
    "mf_update_values": [c_int, c_void_p, c_void_p, c_uint],
    "mf_solve": [c_int, c_void_p, c_int64, *_COLUMNS, *_COLUMNS, c_uint],
    "mf_solve_part": [c_int, c_void_p, c_int, c_int64, *_COLUMNS, *_COLUMNS, c_uint],
    "mf_solve_sparse": [
        c_int,
        c_void_p,
        c_int64,
        *[c_void_p] * 3,
        c_int64,
        c_void_p,
        *_COLUMNS,
        c_uint,
    ],
    "mf_inverse_entries": [c_int, c_void_p, c_int64, *[c_void_p] * 3, c_uint],
    "mf_save": [c_int, c_void_p, c_char_p],
    "mf_load": [c_int, c_void_p, c_char_p],
    "mf_get_matrix": [c_int, c_void_p, *[c_void_p] * 3, POINTER(c_uint)],
    "mf_history": [POINTER(Iterate), c_void_p, c_int64],
    "mf_inverse_diagonal": [c_int, c_void_p, c_void_p, c_uint],
    "mf_null_space": [c_int, c_void_p, *_COLUMNS, c_uint],
    "mf_null_unknowns": [c_int, c_void_p, c_void_p],
    "mf_estimate_condition": [c_int, c_void_p, POINTER(c_double)],
    "mf_set_schur": [c_int, c_void_p, c_int64, c_void_p, c_uint],
    "mf_get_schur": [c_int, c_void_p, *_COLUMNS, c_uint],
    "mf_condense": [c_int, c_void_p, c_int64, *_COLUMNS, *_COLUMNS, c_uint],
    "mf_expand": [c_int, c_void_p, c_int64, *_COLUMNS, *_COLUMNS, *_COLUMNS, c_uint],
}


def installed_file(name: str) -> Path:
    # An editable installation has the sources in one folder, and what was built in another.
    for folder in sys.modules[__name__.rpartition(".")[0]].__path__:
        if Path(folder, name).exists():
            return Path(folder, name)
    raise ImportError(f"mfsolve in {Path(__file__).parent} lacks {name}; install it with pip")


def _loading_mode() -> int:
    """Local, so that the library's BLAS and numpy's do not see each other's names.

    A program may have made numpy's global, by sys.setdlopenflags. That OpenBLAS has renamed its
    public routines but not its inner ones, which would then replace ours, and crash. Deep binding
    prevents that, but is at odds with a preloaded malloc, and so is kept for this case.
    """
    everything = ctypes.CDLL(None)
    clashes = hasattr(everything, "dgemm_nt") and not hasattr(everything, "dgemm_")
    return os.RTLD_LOCAL | (getattr(os, "RTLD_DEEPBIND", 0) if clashes else 0)


def _load() -> ctypes.CDLL:
    path = installed_file("lib/libmfsolve.so.0")
    try:
        loaded = ctypes.CDLL(str(path), mode=_loading_mode())
    except OSError as error:
        raise ImportError(
            f"cannot load {path}: {error}. A wheel that auditwheel has not repaired needs the "
            "METIS, BLAS, LAPACKE and OpenMP libraries that it was built with."
        ) from None
    for name, (result, *arguments) in PROTOTYPES.items():
        function = getattr(loaded, name)
        function.restype, function.argtypes = result, arguments
    return loaded


library = _load()

# A forked child, as multiprocessing makes them, has none of OpenMP's waiting threads, and gcc's
# runtime would wait for them for ever. So they end before a fork, and start again on need.
if hasattr(library, "omp_pause_resource_all"):
    _OMP_PAUSE_SOFT = 1
    os.register_at_fork(before=lambda: library.omp_pause_resource_all(_OMP_PAUSE_SOFT))
