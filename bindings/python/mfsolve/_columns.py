"""Right-hand sides on their way to the library, and results on their way back."""

from __future__ import annotations

from typing import Any, Literal

import numpy as np

from ._arrays import Array, address, as_numbers, module_of, on_host, packed
from ._library import Flag

Trans = Literal["N", "T", "H"]

_ORIENTATIONS = {"N": 0, "T": int(Flag.TRANSPOSE), "H": Flag.TRANSPOSE | Flag.CONJUGATE}


def orientation(trans: Trans) -> int:
    """The flags for scipy's `trans`."""
    if trans not in _ORIENTATIONS:
        raise ValueError(f'trans is "N", "T" or "H", not {trans!r}')
    return _ORIENTATIONS[trans]


def as_vectors(name: str, given: object, rows: int) -> Array:
    array = as_numbers(name, given)
    if array.ndim not in (1, 2) or array.shape[0] != rows:
        raise ValueError(f"{name} has the shape {array.shape}, but needs ({rows},) or ({rows}, k)")
    return array


class Columns:
    """How the arrays of one call, which have the same columns, are laid out for the library.

    Real factors serve a complex vector as two real ones: all real parts, then all imaginary ones.
    """

    def __init__(self, dtype: np.dtype[Any], *arrays: Array) -> None:
        self._dtype = dtype
        self._module = module_of(arrays[0])
        self._trailing_shape = arrays[0].shape[1:]
        self._given = self._trailing_shape[0] if self._trailing_shape else 1
        self._split = dtype.kind != "c" and any(array.dtype.kind == "c" for array in arrays)
        self.count = 2 * self._given if self._split else self._given

    def pack(self, array: Array) -> Array:
        array = array.reshape(len(array), self._given)
        if self._split:
            array = self._module.concatenate([array.real, array.imag], axis=1)
        return packed(array, self._dtype)

    def empty(self, rows: int) -> Array:
        return self._module.empty((rows, self.count), self._dtype, order="F")

    def copy(self, array: Array) -> Array:
        """Packed, and in the memory of the first array, for the library to overwrite."""
        here = on_host(array) if self._module is np else self._module.asarray(array)
        return self.pack(here).copy(order="F")

    def unpack(self, array: Array) -> Array:
        if self._split:
            array = array[:, : self._given] + 1j * array[:, self._given :]
        return array.reshape(len(array), *self._trailing_shape)


def with_leading_dimensions(*arrays: Array) -> list[int]:
    """Each packed array as its two arguments. The caller keeps the arrays alive."""
    return [argument for array in arrays for argument in (address(array), len(array))]
