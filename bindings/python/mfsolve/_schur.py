"""The Schur complement on some unknowns, and the right-hand sides that go with it."""

from __future__ import annotations

from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._arrays import Array, OnGpu, address, as_indices
from ._columns import as_vectors, with_leading_dimensions
from ._handle import Handle, Option
from ._library import library
from ._matrix import SparseMatrix
from ._single import SingleFactors
from ._storage import Storage, Triangle
from ._values import take_apart


class SchurComplement(SingleFactors):
    """What `schur_complement` returns: A(S,S) − A(S,I) A(I,I)⁻¹ A(I,S), for the kept unknowns S
    and the interior I. The inertia and the null space are those of A(I,I)."""

    def __init__(self, handle: Handle, storage: Storage, kept: int) -> None:
        self._kept = kept
        super().__init__(handle, storage)

    @property
    def shape(self) -> tuple[int, int]:
        return self._kept, self._kept

    def toarray(self) -> NDArray[Any]:
        """The complement, dense, in the order in which the unknowns were given."""
        with self._turn() as handle:
            schur = np.empty(self.shape, self._dtype, order="F")
            handle.call(library.mf_get_schur, *with_leading_dimensions(schur), 0)
            return schur

    @overload
    def condense(self, b: OnGpu) -> OnGpu: ...
    @overload
    def condense(self, b: ArrayLike | SparseMatrix) -> NDArray[Any]: ...
    def condense(self, b: object) -> Array:
        """g = b(S) − A(S,I) A(I,I)⁻¹ b(I), the right-hand side for the complement."""
        return self._apply(
            library.mf_condense, [], [as_vectors("b", b, self._unknowns)], self._kept
        )

    @overload
    def expand(self, b: OnGpu, y: OnGpu | ArrayLike) -> OnGpu: ...
    @overload
    def expand(self, b: ArrayLike | SparseMatrix, y: ArrayLike) -> NDArray[Any]: ...
    def expand(self, b: object, y: object) -> Array:
        """x with x(S) = y that solves the interior's rows; so A x = b if y solves for g."""
        loads, known = as_vectors("b", b, self._unknowns), as_vectors("y", y, self._kept)
        if loads.shape[1:] != known.shape[1:]:
            raise ValueError(f"b and y differ in their columns: {loads.shape} and {known.shape}")
        return self._apply(library.mf_expand, [], [loads, known], self._unknowns)


def schur_complement(
    A: SparseMatrix,
    unknowns: ArrayLike,
    *,
    triangle: Triangle | None = None,
    hermitian: bool | None = None,
    **options: Option,
) -> SchurComplement:
    """Eliminates all but these unknowns. See `factorize` for A and the keywords."""
    kept = as_indices("unknowns", unknowns)
    if kept.ndim != 1 or kept.size == 0:
        raise ValueError(f"unknowns must list at least one index, but has the shape {kept.shape}")
    handle = Handle(options)
    handle.call(library.mf_set_schur, len(kept), address(kept), 0)
    return SchurComplement(handle, Storage(triangle, hermitian), len(kept))._start(take_apart(A))
