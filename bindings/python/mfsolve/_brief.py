"""The short way through `spsolve`, for a small real system whose arrays the library can take as
they are. Keeping a `Factorization` ready for any later call would take longer than the solve."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._handle import Handle, Option
from ._library import Flag, library

# A matrix of up to so many rows and entries takes a second at worst, so Ctrl-C can wait for it.
BRIEF_SIZE = 30_000

_ANALYSES = {"csr": library.mf_analyze_csr, "csc": library.mf_analyze_csc}
_VALUE_FLAGS = {np.dtype(np.float64): 0, np.dtype(np.float32): int(Flag.SINGLE)}
_INDEX_FLAGS = {np.dtype(np.int32): 0, np.dtype(np.int64): int(Flag.INDEX64)}


def solve_briefly(A: Any, b: Any, options: Mapping[str, Option]) -> NDArray[Any] | None:
    """x with A x = b; or None for any other system, and for one that the library refuses."""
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
    flags = _VALUE_FLAGS[values.dtype] | _INDEX_FLAGS[starts.dtype]
    # For arrays this small, a packed copy costs less than asking numpy for an address.
    numbers, x = values.tobytes(), b.copy(order="F")
    place = x.ctypes.data
    handle = Handle(options)
    try:
        library.mf_set(handle.pointer, b"batch", b"1")  # whatever MFSOLVE_OPTIONS says
        matrix = n, starts.tobytes(), indices.tobytes(), numbers
        try:
            handle.call(analyze, *matrix, flags | Flag.FULL)
        except ValueError:
            handle.call(analyze, *matrix, flags | Flag.UNSYMMETRIC)
        handle.call(library.mf_factor, numbers, 0)
        handle.call(library.mf_solve, b.size // n, place, n, place, n, 0)
    except ValueError:
        return None
    finally:
        handle.close()
    return x
