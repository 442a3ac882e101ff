"""What a solver with loaded factors tells of its matrix."""

from __future__ import annotations

import ctypes

import numpy as np

from ._arrays import address
from ._handle import Handle
from ._library import Flag, library
from ._matrix import pattern_of
from ._storage import Storage
from ._values import EntryOrder, Parts


def loaded_matrix(handle: Handle) -> tuple[Parts, Storage]:
    """Its compressed rows, which are sorted; of one triangle, they are the lower."""
    flags, entries = ctypes.c_uint(), handle.count("entries")
    row, column = np.empty(entries, np.int64), np.empty(entries, np.int64)
    handle.call(library.mf_get_matrix, address(row), address(column), None, ctypes.byref(flags))
    is_single, is_complex, is_hermitian, base, is_whole = (
        bool(flags.value & bits)
        for bits in (
            Flag.SINGLE,
            Flag.COMPLEX | Flag.HERMITIAN,
            Flag.HERMITIAN,
            Flag.ONE_BASED,
            Flag.FULL | Flag.UNSYMMETRIC,
        )
    )
    real = np.float32 if is_single else np.float64
    values = np.empty(entries, np.result_type(real, np.complex64) if is_complex else real)
    starts = np.searchsorted(row - base, np.arange(handle.count("n") + 1))
    parts = Parts(pattern_of(starts, column - base, values), values, EntryOrder(entries))
    handle.base = int(base)
    return parts, Storage() if is_whole else Storage("lower", is_hermitian)
