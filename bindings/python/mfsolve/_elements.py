"""A matrix that is given as a sum of small dense ones."""

from __future__ import annotations

import copy
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._arrays import GpuArray, as_indices, as_numbers, device_of, module_of
from ._matrix import Pattern


class Elements:
    """The n × n sum of `matrices[e]` over the rows and columns `unknowns[e]`, unassembled.

    The shapes are (elements, k) and (elements, k, k). A negative unknown is constrained, and its
    row and column of the element are ignored. `+` joins elements of different sizes. `data` has
    the matrices one after another, each by columns.
    """

    def __init__(self, unknowns: ArrayLike | GpuArray, matrices: ArrayLike | GpuArray, n: int):
        places, blocks = as_indices("unknowns", unknowns), as_numbers("matrices", matrices)
        if places.ndim != 2 or blocks.shape != (*places.shape, places.shape[1]):
            raise ValueError(
                f"unknowns and matrices have the shapes {places.shape} and {blocks.shape}, but "
                "need (elements, k) and (elements, k, k)"
            )
        self.shape = int(n), int(n)
        self._starts = np.arange(len(places) + 1, dtype=np.int64) * places.shape[1]
        self._unknowns = places.flatten()
        with device_of(blocks):
            self.data = blocks.swapaxes(1, 2).flatten()

    def __add__(self, other: Elements) -> Elements:
        if not isinstance(other, Elements):
            return NotImplemented
        if other.shape != self.shape:
            raise ValueError(f"the elements are for {self.shape[0]} and {other.shape[0]} unknowns")
        both = copy.copy(self)
        both._starts = np.r_[self._starts, len(self._unknowns) + other._starts[1:]]
        both._unknowns = np.r_[self._unknowns, other._unknowns]
        with device_of(self.data):
            both.data = module_of(self.data).concatenate([self.data, other.data])
        return both

    def tocsr(self) -> Any:
        """The assembled matrix, as scipy's."""
        return self._pattern(self.data.dtype, None).assembled(self.data)

    def _pattern(self, dtype: np.dtype[Any], gpu: int | None) -> Pattern:
        return Pattern(self.shape[0], self._starts, self._unknowns, dtype, gpu, of_elements=True)
