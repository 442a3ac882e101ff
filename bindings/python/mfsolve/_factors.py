"""What all kinds of factors share: the way from a matrix to them, and their life."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Mapping
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from ._arrays import Array, address, device_of, on_host
from ._brief import BRIEF_SIZE
from ._handle import Handle, Option
from ._library import Flag, library
from ._matrix import Pattern
from ._storage import Storage, is_refusal_of_symmetry
from ._values import Parts

# A factorization that is watched for Ctrl-C makes the host wait for each wave of the GPU, and takes
# the GIL a hundred times. After one that was this brief, Ctrl-C can wait for the end of the next.
BRIEF_SECONDS = 1.0

Self = TypeVar("Self", bound="Factors")


def sign_of(log_size: Array, angle: Array, dtype: np.dtype[Any]) -> NDArray[Any]:
    """The determinant over its size, or 0 for a singular matrix."""
    turned = np.exp(1j * np.asarray(angle))
    return np.where(np.isneginf(log_size), 0, turned if dtype.kind == "c" else turned.real.round())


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

    def refactor(self, values: Any, /) -> None:
        raise NotImplementedError

    def _factor_values(self, given: Array) -> None:
        with self._handle.turn(), device_of(given):
            self._factored = False
            self._factor_as_any_kind(self._by_rows(given))

    def _alike(self: Self, A: Any, options: Mapping[str, Option]) -> Self:
        """Other factors, of a matrix or of values, that start from this analysis."""
        with self._handle.turn():
            other = object.__new__(type(self))
            vars(other).update(vars(self), _handle=Handle({**self._handle.options, **options}))
            if self._kind is not None:
                other._handle.call(library.mf_share_analysis, self._handle.pointer)
        with other._closing_on_failure():
            other.refactor(A)
        return other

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
        members = len(values) if values.ndim > 1 else 1
        self._handle.call(library.mf_set, b"batch", b"%d" % members)
        starts, indices = on_host(pattern.starts), on_host(pattern.indices)
        self._handle.call(
            library.mf_analyze_elements if pattern.of_elements else library.mf_analyze_csr,
            pattern.unknowns,
            *([len(starts) - 1] if pattern.of_elements else []),
            *map(address, (starts, indices, values)),
            pattern.flags | kind,
            watched=not self._is_brief,
        )
        self._kind, self._handle.base = kind, 0

    def _factor(self, values: Array) -> None:
        last_seconds = self._handle.statistic("factor_seconds")
        watched = not self._is_brief if last_seconds is None else last_seconds > BRIEF_SECONDS
        self._call_factor(values, watched)
        self._factored = True

    def _call_factor(self, values: Array, watched: bool) -> None:
        flags = self._handle.hand_over(values)
        self._handle.call(library.mf_factor, address(values), flags, watched=watched)

    @property
    def _is_general(self) -> bool:
        return bool((self._kind or 0) & Flag.UNSYMMETRIC)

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
    def statistics(self) -> dict[str, float]:
        """Those of the library's statistics that the calls so far have produced."""
        with self._handle.turn():
            return self._handle.statistics()

    def set_options(self, **options: Option) -> None:
        """Changes options for the calls that follow."""
        with self._handle.turn():
            self._handle.set_options(options)

    def close(self) -> None:
        """Frees the memory now. Else that happens with the last reference to this object."""
        self._handle.close()
        self._pattern = None

    def __reduce__(self) -> tuple[Any, ...]:
        """Refuses copy, deepcopy and pickle, since a copy would share the solver."""
        raise TypeError(
            f"a {type(self).__name__} cannot be copied or pickled, since the library holds its "
            "factors; factor the matrix again"
        )

    def __enter__(self: Self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
