"""As much of mfsolve's C interface as fronts.py and scalars.py need."""

from __future__ import annotations

import ctypes
import itertools
from ctypes import POINTER, byref, c_char_p, c_double, c_int, c_int64, c_void_p
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

SINGLE, COMPLEX, HERMITIAN = 1 << 3, 1 << 4, 1 << 5


class Span(ctypes.Structure):
    _fields_ = [
        ("name", c_char_p),
        ("start", c_double),
        ("seconds", c_double),
        ("on_gpu", c_int),
        ("wave", c_int),
        ("fronts", c_double),
        ("flops", c_double),
    ]


class Solver:
    """An mf_solver. A call that fails ends the program with the library's message."""

    def __init__(self, library: Path, **options: str) -> None:
        self.library, self.handle = ctypes.CDLL(str(library)), c_void_p()
        self.library.mf_message.restype = c_char_p
        self.library.mf_timeline.restype = POINTER(Span)
        if self.library.mf_create(byref(self.handle)) != 0:
            raise MemoryError
        for name, value in options.items():
            self.call("mf_set", name.encode(), value.encode())

    def close(self) -> None:
        self.library.mf_destroy(self.handle)

    def call(self, function: str, *arguments: object) -> None:
        if self.library[function](self.handle, *arguments) < 0:
            raise SystemExit(f"{function}: {self.library.mf_message(self.handle).decode()}")

    def analyze(self, triangle: sp.csr_matrix, flags: int = 0) -> None:
        starts, columns = triangle.indptr.astype(np.int32), triangle.indices.astype(np.int32)
        n = c_int64(triangle.shape[0])
        self.call("mf_analyze_csr", n, starts.ctypes, columns.ctypes, triangle.data.ctypes, flags)

    def factor(self, triangle: sp.csr_matrix) -> None:
        self.call("mf_factor", triangle.data.ctypes, 0)

    def solve(self, vector: NDArray[np.inexact[Any]]) -> None:
        n = c_int64(len(vector))
        self.call("mf_solve", c_int64(1), vector.ctypes, n, vector.ctypes, n, 0)

    def get(self, statistic: str) -> float:
        value = c_double()
        self.call("mf_get", statistic.encode(), byref(value))
        return value.value

    def timeline(self) -> list[Span]:
        spans = (self.library.mf_timeline(self.handle, c_int64(k)) for k in itertools.count())
        return [Span.from_buffer_copy(span.contents) for span in itertools.takewhile(bool, spans)]
