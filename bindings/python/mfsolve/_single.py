"""What a factorization and a Schur complement share, as the factors of a single matrix."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._arrays import Array, GpuArray, address, as_numbers, device_of, module_of, on_host
from ._columns import Columns, Trans, orientation, with_leading_dimensions
from ._factors import Factors, sign_of
from ._library import library
from ._matrix import SparseMatrix
from ._values import Parts, take_apart


class Inertia(NamedTuple):
    """The numbers of eigenvalues by sign."""

    positive: int
    negative: int
    zero: int


def values_alone(given: object) -> Array | None:
    """What `refactor` or `update_values` was given as an array, unless it is meant as a matrix."""
    if hasattr(given, "tocsr"):
        return None
    values = as_numbers("the values", given)
    return values if values.ndim == 1 else None


class SingleFactors(Factors):
    def refactor(self, A: SparseMatrix | ArrayLike | GpuArray) -> None:
        """Factors another matrix of the same shape, or an array of new values for the `data` of
        the last matrix. The analysis is reused if the pattern, the dtype and the device are the
        same. After a failure there are no factors."""
        given = values_alone(A)
        if given is None:
            return self._factor_matrix(self._parts_of(A))
        self._factor_values(given)

    def _parts_of(self, A: Any) -> Parts:
        parts = take_apart(A)
        if parts.pattern.unknowns != self._unknowns:
            raise ValueError(
                f"A has {parts.pattern.unknowns} rows, but the solver has {self._unknowns}"
            )
        return parts

    def _apply(
        self, function: Any, first: list[int], given: list[Array], rows: int, flags: int = 0
    ) -> Array:
        """Calls a function of `first`, some arrays of columns and one for its result of `rows`.
        The library takes these arrays on the host alone. The result goes to where b is."""
        fetched = [on_host(array) for array in given]
        with self._turn() as handle:
            columns = Columns(self._dtype, *fetched)
            arrays = [*map(columns.pack, fetched), columns.empty(rows)]
            places = with_leading_dimensions(*arrays)
            handle.call(function, *first, columns.count, *places, flags, watched=True)
        with device_of(given[0]):
            return module_of(given[0]).asarray(columns.unpack(arrays[-1]))

    @property
    def inertia(self) -> Inertia:
        """Only a real symmetric or Hermitian matrix has one, and an iterative method finds none:
        ValueError."""
        with self._turn() as handle:
            return Inertia(*map(handle.count, Inertia._fields))

    @property
    def ordering(self) -> NDArray[np.int64]:
        """The unknowns in the order of their elimination, for the option `ordering`."""
        with self._turn() as handle:
            order = np.empty(self._unknowns, np.int64)
            handle.call(library.mf_get_ordering, address(order))
            return order - handle.base

    def slogdet(self) -> tuple[float | complex, float]:
        """The determinant's sign and the logarithm of its size, as from numpy.linalg.slogdet."""
        with self._turn() as handle:
            size, angle = map(handle.number, ("log_abs_determinant", "determinant_angle"))
            return sign_of(size, angle, self._dtype).item(), size

    def null_space(self, trans: Trans = "N") -> NDArray[Any]:
        """A basis, as columns of length 1 that are independent but not orthogonal. "T" and "H"
        give that of the transpose and of the adjoint."""
        with self._turn() as handle:
            basis = np.empty((self._unknowns, handle.count("zero")), self._dtype, order="F")
            handle.call(library.mf_null_space, *with_leading_dimensions(basis), orientation(trans))
            return basis

    def null_unknowns(self) -> NDArray[np.int64]:
        """The unknowns at which some null vector is not zero, such as those of a loose part."""
        with self._turn() as handle:
            unknowns = np.empty(handle.count("null_unknowns"), np.int64)
            handle.call(library.mf_null_unknowns, address(unknowns))
            return unknowns - handle.base
