"""A matrix as its pattern and its values; and new values that come as an array alone."""

from __future__ import annotations

import importlib
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._arrays import Array, device_of, gpu_of, on_host, packed, solver_dtype
from ._elements import Elements
from ._matrix import Pattern, SparseMatrix, compressed_rows, expanded, pattern_and_values


class EntryOrder:
    """The order in which a matrix had its entries, before it became compressed rows.

    It keeps copies of the index arrays, since the caller may change the matrix in place.
    """

    def __init__(self, entries: int, matrix: Any = None) -> None:
        """`entries` counts the pattern's values. Without a matrix, the order is theirs."""
        self._entries = entries
        self.is_legacy = type(matrix).__name__.endswith("_matrix")  # not one of scipy's arrays
        self._format: str = getattr(matrix, "format", "csr" if matrix is None else "another")
        names = {"csc": ("indices", "indptr"), "coo": ("row", "col")}.get(self._format, ())
        with device_of(getattr(matrix, "data", None)):
            self._indices = [getattr(matrix, name).copy() for name in names]
        self._gathers: dict[int | None, Any] = {}  # by the GPU that holds them

    def by_rows(self, values: Array, pattern: Pattern) -> Array:
        """The values as the library takes them for `pattern`, in the memory where they are. A
        batch has a row for each member."""
        if self._format not in ("csr", "csc", "coo"):
            raise ValueError(
                "values alone need a matrix in the format csr, csc or coo, but the last one was "
                f"in {self._format}; refactor(A.tocsr()) fixes their order"
            )
        if values.dtype.kind == "c" and pattern.dtype.kind != "c":
            raise TypeError("the values are complex, but the matrix was real")
        gather = self._gather(pattern, gpu_of(values)) if self._indices else None
        entries = self._entries if gather is None else gather.shape[1]
        if (count := values.shape[-1]) != entries:
            raise ValueError(f"there are {count} values, but A has {entries} stored entries")
        columns = packed(values.T, pattern.dtype)
        return (columns if gather is None else packed(gather @ columns, pattern.dtype)).T

    def _gather(self, pattern: Pattern, gpu: int | None) -> Any:
        """The sparse matrix of ones that sums each value into its place in the rows."""
        if gpu not in self._gathers:
            places = self._places(pattern)
            gather = importlib.import_module("scipy.sparse").csr_matrix(
                (np.ones(len(places), pattern.dtype), (places, np.arange(len(places)))),
                shape=(self._entries, len(places)),
            )
            if gpu is not None:
                gather = importlib.import_module("cupyx.scipy.sparse").csr_matrix(gather)
            self._gathers[gpu] = gather
        return self._gathers[gpu]

    def _places(self, pattern: Pattern) -> NDArray[np.intp]:
        """For each entry, the index of one in `pattern` that has its row and its column."""
        row, column = map(on_host, self._indices)
        if self._format == "csc":
            column = expanded(column)
        given = row[: len(column)].astype(np.int64) * pattern.unknowns + column
        stored_row, stored_column = pattern.places()
        stored = stored_row * pattern.unknowns + stored_column
        ascending = np.argsort(stored, kind="stable")
        return np.asarray(ascending[np.searchsorted(stored, given, sorter=ascending)])


class Parts(NamedTuple):
    """A matrix as the library takes it."""

    pattern: Pattern
    values: Array
    order: EntryOrder


def take_apart(A: SparseMatrix) -> Parts:
    with device_of(getattr(A, "data", None)):
        if isinstance(A, Elements):
            values = packed(A.data, solver_dtype(A.data.dtype))
            return Parts(A._pattern(values.dtype, gpu_of(values)), values, EntryOrder(len(values)))
        pattern, values = pattern_and_values(compressed_rows(A))
    return Parts(pattern, values, EntryOrder(len(values), A))
