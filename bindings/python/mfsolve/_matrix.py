"""A sparse matrix of scipy or of CuPy, as the arrays that the library takes."""

from __future__ import annotations

from typing import Any, NamedTuple, Protocol

import numpy as np

from ._arrays import Array, device_of, is_on_gpu, module_of, packed, solver_dtype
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


class Pattern(NamedTuple):
    """All that an analysis depends on."""

    row_start: Array
    column: Array
    dtype: np.dtype[Any]
    gpu: int | None

    def copy(self) -> Pattern:
        return self._replace(row_start=self.row_start.copy(), column=self.column.copy())

    def equals(self, other: Pattern | None) -> bool:
        if other is None or (self.dtype, self.gpu) != (other.dtype, other.gpu):
            return False
        equal = module_of(self.column).array_equal
        return bool(equal(self.row_start, other.row_start) and equal(self.column, other.column))

    @property
    def flags(self) -> int:
        single = np.finfo(self.dtype).bits == 32
        wide = self.column.dtype == np.int64
        return Flag.FULL | (Flag.SINGLE if single else 0) | (Flag.INDEX64 if wide else 0)


def pattern_and_values(rows: Any) -> tuple[Pattern, Array]:
    entries = int(rows.indptr[-1])
    narrow = rows.indptr.dtype == rows.indices.dtype == np.int32
    index = np.dtype(np.int32 if narrow else np.int64)
    values = packed(rows.data[:entries], solver_dtype(rows.dtype))
    gpu = values.device.id if is_on_gpu(values) else None
    row_start, column = packed(rows.indptr, index), packed(rows.indices[:entries], index)
    return Pattern(row_start, column, values.dtype, gpu), values


def symmetries(values: Array) -> list[int]:
    """The flags under which the library may accept these values, the likelier first."""
    if values.dtype.kind != "c":
        return [0]
    # The imaginary parts of a Hermitian matrix cancel. A wrong guess costs only time.
    imaginary = values.imag
    if abs(imaginary.sum()) > 1e-4 * abs(imaginary).sum():
        return [Flag.COMPLEX, Flag.HERMITIAN]
    return [Flag.HERMITIAN, Flag.COMPLEX]
