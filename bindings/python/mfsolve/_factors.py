"""What a factorization and a Schur complement share: from a matrix to its factors, and on."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import Any, NamedTuple, NoReturn, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._arrays import Array, GpuArray, address, as_numbers, device_of, hand_over, module_of, on_host
from ._brief import BRIEF_SIZE
from ._columns import Columns, Trans, orientation, with_leading_dimensions
from ._handle import Handle, Option
from ._library import library
from ._matrix import Pattern, SparseMatrix
from ._storage import Storage, is_refusal_of_symmetry
from ._values import Parts, take_apart

# A factorization that is watched for Ctrl-C makes the host wait for each wave of the GPU, and takes
# the GIL a hundred times. After one that was this brief, Ctrl-C can wait for the end of the next.
BRIEF_SECONDS = 1.0

Self = TypeVar("Self", bound="Factors")


class Inertia(NamedTuple):
    """The numbers of eigenvalues by sign."""

    positive: int
    negative: int
    zero: int


def sign_of(log_size: Array, angle: Array, dtype: np.dtype[Any]) -> NDArray[Any]:
    """The determinant over its size, or 0 for a singular matrix."""
    turned = np.exp(1j * np.asarray(angle))
    return np.where(np.isneginf(log_size), 0, turned if dtype.kind == "c" else turned.real.round())


def values_alone(given: object) -> Array | None:
    """What `refactor` or `update_values` was given as an array, unless it is meant as a matrix."""
    if hasattr(given, "tocsr"):
        return None
    values = as_numbers("the values", given)
    return values if values.ndim == 1 else None


class Factors:
    def __init__(self, handle: Handle, storage: Storage) -> None:
        self._handle = handle
        self._storage = storage
        self._pattern: Pattern | None = None  # of the last matrix; None once closed
        self._kind: int | None = None  # the flags of its analysis; None while there is none
        self._factored = False

    @contextlib.contextmanager
    def _closing_on_failure(self) -> Iterator[None]:
        """For the first call, since a traceback may keep this object for long."""
        try:
            yield
        except BaseException:
            self.close()
            raise

    def _start(self: Self, parts: Parts) -> Self:
        with self._closing_on_failure():
            self._factor_matrix(parts)
        return self

    def refactor(self, A: SparseMatrix | ArrayLike | GpuArray) -> None:
        """Factors another matrix of the same shape, or an array of new values for the `data` of
        the last matrix. The analysis is reused if the pattern, the dtype and the device are the
        same. After a failure there are no factors."""
        given = values_alone(A)
        if given is None:
            return self._factor_matrix(self._parts_of(A))
        with self._handle.turn(), device_of(given):
            self._factored = False
            self._factor_as_any_kind(self._by_rows(given))

    def _parts_of(self, A: Any) -> Parts:
        parts = take_apart(A)
        if parts.pattern.unknowns != self._unknowns:
            raise ValueError(
                f"A has {parts.pattern.unknowns} rows, but the solver has {self._unknowns}"
            )
        return parts

    def _by_rows(self, values: Array) -> Array:
        assert self._pattern is not None
        return self._entry_order.by_rows(values, self._pattern)

    def _factor_matrix(self, parts: Parts) -> None:
        with self._handle.turn(), device_of(parts.values):
            self._factored = False
            self._take_pattern(parts)
            self._factor_as_any_kind(parts.values)

    def _take_pattern(self, parts: Parts) -> None:
        pattern = parts.pattern
        if not pattern.equals(self._pattern):
            self._storage.check(pattern)
            self._kind = None
            self._pattern = pattern.copy()  # the caller may change the matrix in place
            self._unknowns: int = pattern.unknowns
            self._dtype = pattern.dtype
            self._is_brief = max(self._unknowns, parts.values.size) <= BRIEF_SIZE
        self._entry_order = parts.order

    def _factor_as_any_kind(self, values: Array) -> None:
        assert self._pattern is not None
        kinds = self._storage.kinds(self._pattern, values, self._kind)
        for kind in kinds:
            try:
                if kind != self._kind:
                    self._analyze(on_host(values), kind)
                return self._factor(values)
            except ValueError as error:
                if kind == kinds[-1] or not is_refusal_of_symmetry(error):
                    raise

    def _analyze(self, values: NDArray[Any], kind: int) -> None:
        pattern = self._pattern
        assert pattern is not None
        self._kind = None
        starts, indices = on_host(pattern.starts), on_host(pattern.indices)
        self._handle.call(
            library.mf_analyze_elements if pattern.of_elements else library.mf_analyze_csr,
            pattern.unknowns,
            *([len(starts) - 1] if pattern.of_elements else []),
            *map(address, (starts, indices, values)),
            pattern.flags | kind,
            watched=not self._is_brief,
        )
        self._kind = kind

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
    def dtype(self) -> np.dtype[Any]:
        """That the solver works in: float32, float64, complex64 or complex128."""
        return self._dtype

    @property
    def inertia(self) -> Inertia:
        """Only a real symmetric or Hermitian matrix has one, and an iterative method finds none:
        ValueError."""
        with self._turn() as handle:
            return Inertia(*map(handle.count, Inertia._fields))

    @property
    def statistics(self) -> dict[str, float]:
        """Those of the library's statistics that the calls so far have produced."""
        with self._handle.turn():
            return self._handle.statistics()

    @property
    def ordering(self) -> NDArray[np.int64]:
        """The unknowns in the order of their elimination, for the option `ordering`."""
        with self._turn() as handle:
            order = np.empty(self._unknowns, np.int64)
            handle.call(library.mf_get_ordering, address(order))
            return order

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
