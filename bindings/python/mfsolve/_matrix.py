"""A sparse matrix of scipy or of CuPy, as the arrays that the library takes."""

from __future__ import annotations

import importlib
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from ._arrays import Array, device_of, gpu_of, module_of, on_host, packed, solver_dtype
from ._library import Flag


class SparseMatrix(Protocol):
    def tocsr(self) -> Any: ...


def compressed_rows(matrix: SparseMatrix) -> Any:
    """The matrix as CSR, checked so far that the library reads nothing outside its arrays."""
    if not hasattr(matrix, "tocsr"):
        raise TypeError(
            f"A must be a sparse matrix of scipy or CuPy, not {type(matrix).__name__}; "
            "scipy.sparse.csr_array(A) makes one"
        )
    shape: tuple[int, ...] = getattr(matrix, "shape", ())
    if len(shape) != 2 or shape[0] != shape[1]:
        raise ValueError(f"A must be square, but has the shape {shape}")
    with device_of(getattr(matrix, "data", None)):
        rows = matrix.tocsr()
        if rows.dtype.kind not in "biufc":
            raise TypeError(f"A must hold numbers, but its dtype is {rows.dtype}")
        stored = min(len(rows.indices), len(rows.data))
        if len(rows.indptr) != shape[0] + 1 or not 0 <= int(rows.indptr[-1]) <= stored:
            raise ValueError("A is damaged: its indptr does not fit its shape, indices and data")
    return rows


def expanded(starts: Array) -> NDArray[np.int64]:
    """The row of each entry, from the starts of compressed rows; or likewise the column."""
    lengths = np.diff(on_host(starts))
    if (lengths < 0).any():
        raise ValueError("A is damaged: its indptr does not ascend")
    return np.repeat(np.arange(len(lengths), dtype=np.int64), lengths)


class Pattern(NamedTuple):
    """All that an analysis depends on: compressed rows, or the elements' lists of unknowns."""

    unknowns: int
    starts: Array
    indices: Array
    dtype: np.dtype[Any]
    gpu: int | None
    of_elements: bool = False

    def copy(self) -> Pattern:
        return self._replace(starts=self.starts.copy(), indices=self.indices.copy())

    def equals(self, other: Pattern | None) -> bool:
        if other is None or (self.unknowns, *self[3:]) != (other.unknowns, *other[3:]):
            return False
        equal = module_of(self.indices).array_equal
        return bool(equal(self.starts, other.starts) and equal(self.indices, other.indices))

    def places(self) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """The row and the column of each value. Those of constrained unknowns are negative."""
        owner, indices = expanded(self.starts), on_host(self.indices).astype(np.int64)
        if not self.of_elements:
            return owner, indices
        lengths = np.diff(self.starts)[owner]  # of each column of each element
        offsets = np.repeat(self.starts[owner] - (np.cumsum(lengths) - lengths), lengths)
        return indices[offsets + np.arange(len(offsets))], np.repeat(indices, lengths)

    def assembled(self, values: Array) -> Any:
        """scipy's CSR array with these values, sorted and without duplicates."""
        row, column = self.places()
        free = (row >= 0) & (column >= 0)
        entries = on_host(values)[free], (row[free], column[free])
        sparse = importlib.import_module("scipy.sparse")
        return sparse.csr_array(entries, shape=(self.unknowns, self.unknowns))

    @property
    def flags(self) -> int:
        single = np.finfo(self.dtype).bits == 32
        wide = self.indices.dtype == np.int64
        return (Flag.SINGLE if single else 0) | (Flag.INDEX64 if wide else 0)


def pattern_of(indptr: Array, indices: Array, values: Array) -> Pattern:
    index = np.dtype(np.int32 if indptr.dtype == indices.dtype == np.int32 else np.int64)
    starts, indices = packed(indptr, index), packed(indices, index)
    return Pattern(len(starts) - 1, starts, indices, values.dtype, gpu_of(values))


def pattern_and_values(rows: Any) -> tuple[Pattern, Array]:
    entries = int(rows.indptr[-1])
    values = packed(rows.data[:entries], solver_dtype(rows.dtype))
    return pattern_of(rows.indptr, rows.indices[:entries], values), values
