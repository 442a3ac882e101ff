"""What a factorization and a Schur complement share: from a matrix to its factors, and on."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import Any, NamedTuple, NoReturn, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._arrays import Array, GpuArray, address, as_numbers, device_of, hand_over, is_on_gpu, on_host
from ._brief import BRIEF_SIZE
from ._columns import with_leading_dimensions
from ._handle import Handle, Option
from ._library import library
from ._matrix import Pattern, SparseMatrix, Storage, compressed_rows, pattern_and_values
from ._values import EntryOrder

# A factorization that is watched for Ctrl-C makes the host wait for each wave of the GPU, and takes
# the GIL a hundred times. After one that was this brief, Ctrl-C can wait for the end of the next.
BRIEF_SECONDS = 1.0

Self = TypeVar("Self", bound="Factors")


class Inertia(NamedTuple):
    """The numbers of eigenvalues by sign."""

    positive: int
    negative: int
    zero: int


def _is_refusal_of_symmetry(error: ValueError) -> bool:
    return str(error).startswith(("the matrix is not symmetric", "the matrix is not Hermitian"))


def values_alone(given: object) -> Array | None:
    """What `refactor` or `update_values` was given as an array, unless it is meant as a matrix."""
    if hasattr(given, "tocsr"):
        return None
    values = as_numbers("the values", given)
    return values if values.ndim == 1 else None


class Factors:
    def __init__(self, handle: Handle, A: SparseMatrix, storage: Storage) -> None:
        self._handle = handle
        self._storage = storage
        self._pattern: Pattern | None = None  # of the last matrix; None once closed
        self._symmetry: int | None = None  # of the pattern's analysis; None while there is none
        self._factored = False
        try:
            rows = compressed_rows(A)
            self._unknowns: int = rows.shape[0]
            self._factor_matrix(rows, EntryOrder(A))
        except BaseException:
            self.close()  # now, since a traceback may keep this object for long
            raise

    def refactor(self, A: SparseMatrix | ArrayLike | GpuArray) -> None:
        """Factors another matrix of the same shape, or an array of new values for the `data` of
        the last matrix. The analysis is reused if the pattern, the dtype and the device are the
        same. After a failure there are no factors."""
        given = values_alone(A)
        if given is None:
            return self._factor_matrix(self._rows_of(A), EntryOrder(A))
        with self._handle.turn(), device_of(given):
            self._factored = False
            self._factor_by_any_symmetry(self._by_rows(given))

    def _rows_of(self, A: Any) -> Any:
        rows = compressed_rows(A)
        if rows.shape[0] != self._unknowns:
            raise ValueError(f"A has {rows.shape[0]} rows, but the solver has {self._unknowns}")
        return rows

    def _by_rows(self, values: Array) -> Array:
        assert self._pattern is not None
        return self._entry_order.by_rows(values, self._pattern)

    def _factor_matrix(self, rows: Any, entry_order: EntryOrder) -> None:
        with self._handle.turn(), device_of(rows.data):
            pattern, values = pattern_and_values(rows)
            self._factored = False
            if not pattern.equals(self._pattern):
                self._storage.check(pattern)
                self._symmetry = None
                self._pattern = pattern.copy()  # the caller may change the matrix in place
                self._dtype = pattern.dtype
                self._is_brief = max(self._unknowns, len(values)) <= BRIEF_SIZE
            self._entry_order = entry_order
            self._factor_by_any_symmetry(values)

    def _factor_by_any_symmetry(self, values: Array) -> None:
        candidates = self._storage.symmetries(values)
        candidates.sort(key=lambda symmetry: symmetry != self._symmetry)
        refusals = []
        for symmetry in candidates:
            try:
                if symmetry != self._symmetry:
                    self._analyze(values, symmetry)
                return self._factor(values)
            except ValueError as error:
                if not _is_refusal_of_symmetry(error) or self._storage.triangle:
                    raise
                refusals.append(str(error))
        raise ValueError(
            "; and ".join(refusals) + " (both triangles must be stored and agree, unless "
            'triangle="lower" or "upper" names the only one)'
        )

    def _analyze(self, values: Array, symmetry: int) -> None:
        assert self._pattern is not None
        self._symmetry = None
        row_start, column = on_host(self._pattern.row_start), on_host(self._pattern.column)
        self._handle.call(
            library.mf_analyze_csr,
            self._unknowns,
            address(row_start),
            address(column),
            None if is_on_gpu(values) else address(values),
            self._pattern.flags | self._storage.flags | symmetry,
            watched=not self._is_brief,
        )
        self._symmetry = symmetry

    def _factor(self, values: Array) -> None:
        last_seconds = self._handle.statistic("factor_seconds")
        watched = not self._is_brief if last_seconds is None else last_seconds > BRIEF_SECONDS
        self._handle.call(library.mf_factor, address(values), hand_over(values), watched=watched)
        self._factored = True

    @contextlib.contextmanager
    def _turn(self) -> Iterator[Handle]:
        with self._handle.turn():
            if not self._factored:
                raise ValueError("there are no factors, since the last refactor did not succeed")
            yield self._handle

    @property
    def dtype(self) -> np.dtype[Any]:
        """That the solver works in: float32, float64, complex64 or complex128."""
        return self._dtype

    @property
    def inertia(self) -> Inertia:
        """A complex symmetric matrix has none, and an iterative method finds none: ValueError."""
        with self._turn() as handle:
            return Inertia(*map(handle.count, Inertia._fields))

    @property
    def statistics(self) -> dict[str, float]:
        """Those of the library's statistics that the calls so far have produced."""
        with self._handle.turn():
            return self._handle.statistics()

    def null_space(self) -> NDArray[Any]:
        """A basis, as columns of length 1 that are independent but not orthogonal."""
        with self._turn() as handle:
            basis = np.empty((self._unknowns, handle.count("zero")), self._dtype, order="F")
            handle.call(library.mf_null_space, *with_leading_dimensions(basis), 0)
            return basis

    def null_unknowns(self) -> NDArray[np.int64]:
        """The unknowns at which some null vector is not zero, such as those of a loose part."""
        with self._turn() as handle:
            unknowns = np.empty(handle.count("null_unknowns"), np.int64)
            handle.call(library.mf_null_unknowns, address(unknowns))
            return unknowns

    def set_options(self, **options: Option) -> None:
        """Changes options for the calls that follow."""
        with self._handle.turn():
            self._handle.set_options(options)

    def close(self) -> None:
        """Frees the memory now. Else that happens with the last reference to this object."""
        self._handle.close()
        self._pattern = None

    def __reduce__(self) -> NoReturn:
        """Refuses copy, deepcopy and pickle, as scipy does: a copy would share the solver."""
        raise TypeError(
            f"a {type(self).__name__} cannot be copied or pickled, since the library holds its "
            "factors; factor the matrix again"
        )

    def __enter__(self: Self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
