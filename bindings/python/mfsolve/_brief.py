"""The short way through `spsolve`, for a small real system whose arrays the library can take as
they are. Keeping a `Factorization` ready for any later call would take longer than the solve."""

from __future__ import annotations

import ctypes
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._handle import Option, as_text
from ._library import Flag, library

# A matrix of up to so many rows and entries takes a second at worst, so Ctrl-C can wait for it.
BRIEF_SIZE = 30_000

_ANALYSES = {"csr": library.mf_analyze_csr, "csc": library.mf_analyze_csc}
_VALUE_FLAGS = {np.dtype(np.float64): 0, np.dtype(np.float32): int(Flag.SINGLE)}
_INDEX_FLAGS = {np.dtype(np.int32): 0, np.dtype(np.int64): int(Flag.INDEX64)}
_UNSYMMETRIC = int(Flag.UNSYMMETRIC)


def _is_plain(solver: ctypes.c_void_p, status: int) -> bool:
    return status == 0 and not library.mf_message(solver)


def _takes(solver: ctypes.c_void_p, name: str, value: Option) -> bool:
    return (
        name != "batch"
        and isinstance(value, (str, int, float))
        and _is_plain(solver, library.mf_set(solver, name.encode(), as_text(name, value)))
    )


def solve_briefly(A: Any, b: Any, options: Mapping[str, Option]) -> NDArray[Any] | None:
    """x with A x = b; or None for any other system, and if the library has anything to say."""
    analyze = _ANALYSES.get(getattr(A, "format", ""))
    if analyze is None or type(b) is not np.ndarray or type(A.data) is not np.ndarray:
        return None
    starts, indices, values, n = A.indptr, A.indices, A.data, len(A.indptr) - 1
    if not (
        A.shape == (n, n)
        and b.ndim in (1, 2)
        and len(b) == n
        and 0 < b.size <= BRIEF_SIZE
        and starts[n] == len(indices) == len(values) <= BRIEF_SIZE
        and values.dtype == b.dtype in _VALUE_FLAGS
        and starts.dtype == indices.dtype in _INDEX_FLAGS
    ):
        return None
    flags = _VALUE_FLAGS[values.dtype] | _INDEX_FLAGS[starts.dtype] | _UNSYMMETRIC
    # For arrays this small, a packed copy costs less than asking numpy for an address.
    numbers, x = values.tobytes(), b.copy(order="F")
    place = ctypes.byref(ctypes.c_char.from_buffer(x.T.data))
    solver = ctypes.c_void_p()
    try:
        is_solved = (
            library.mf_create(ctypes.byref(solver)) == 0
            and all(_takes(solver, *option) for option in options.items())
            and library.mf_set(solver, b"batch", b"1") == 0  # whatever MFSOLVE_OPTIONS says
            and _is_plain(
                solver, analyze(solver, n, starts.tobytes(), indices.tobytes(), numbers, flags)
            )
            and _is_plain(solver, library.mf_factor(solver, numbers, 0))
            and _is_plain(solver, library.mf_solve(solver, b.size // n, place, n, place, n, 0))
        )
    finally:
        library.mf_destroy(solver)
    return x if is_solved else None
