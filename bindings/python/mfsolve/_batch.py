"""Many systems of one pattern, factored and solved together."""

from __future__ import annotations

import ctypes
from typing import Any, NamedTuple, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._arrays import (
    Array,
    GpuArray,
    OnGpu,
    address,
    as_numbers,
    device_of,
    gpu_of,
    module_of,
    on_host,
    packed,
    solver_dtype,
)
from ._columns import Trans, orientation
from ._errors import warn
from ._factors import Factors, sign_of
from ._handle import Handle, Option
from ._library import Status, library
from ._matrix import SparseMatrix
from ._storage import Storage, Triangle
from ._values import Parts, take_apart

# In a batch, these are the fault of some members, and the others are done.
_OF_MEMBERS = (Status.BAD_INPUT, Status.NOT_DEFINITE)


class Inertias(NamedTuple):
    """Each member's numbers of eigenvalues by sign; -1 for a member that has none."""

    positive: NDArray[np.int64]
    negative: NDArray[np.int64]
    zero: NDArray[np.int64]


def _as_members(values: object) -> Array:
    members = as_numbers("values", values)
    if members.ndim != 2 or len(members) == 0:
        raise ValueError(f"values has the shape {members.shape}, but needs (members, entries)")
    return members


class Batch(Factors):
    """What `factorize_batch` returns. A member that fails is a warning, and gets NaN for its x."""

    def _take_pattern(self, parts: Parts) -> None:
        self._members = len(parts.values)
        super()._take_pattern(parts)

    def __len__(self) -> int:
        return self._members

    def refactor(self, values: ArrayLike | GpuArray) -> None:
        """Factors new values for as many members, on the same analysis."""
        members = _as_members(values)
        if len(members) != self._members:
            raise ValueError(f"there are {len(members)} members, but the batch has {len(self)}")
        self._factor_values(members)

    def _call_factor(self, values: Array, watched: bool) -> None:
        handle, is_many = self._handle, self._members > 1
        flags = handle.hand_over(values)
        failure = handle.call(
            library.mf_factor, address(values), flags, watched=watched, but=_OF_MEMBERS * is_many
        )
        if failure is None:
            return
        finite = on_host(module_of(values).isfinite(values).all(axis=1))
        refused = finite & (self._by_member("status") == Status.BAD_INPUT)
        if refused.any() and not self._storage.is_symmetric and not self._is_general:
            raise ValueError("the matrix is not symmetric")
        warn(failure)

    @overload
    def solve(self, b: OnGpu, trans: Trans = "N") -> OnGpu: ...
    @overload
    def solve(self, b: ArrayLike, trans: Trans = "N") -> NDArray[Any]: ...
    def solve(self, b: object, trans: Trans = "N") -> Array:
        """Each member's x, for a b of the shape (members, n) or (members, n, columns)."""
        given, front = as_numbers("b", b), (self._members, self._unknowns)
        if given.ndim not in (2, 3) or given.shape[:2] != front:
            needed = "({0}, {1}) or ({0}, {1}, k)".format(*front)
            raise ValueError(f"b has the shape {given.shape}, but needs {needed}")
        xp, split = module_of(given), given.dtype.kind == "c" and self._dtype.kind != "c"
        with self._turn() as handle, device_of(given):
            columns = (given[..., None] if given.ndim == 2 else given).swapaxes(1, 2)
            if split:
                columns = xp.concatenate([columns.real, columns.imag], axis=1)
            loads = packed(columns.T, self._dtype).T
            x, n = xp.empty(loads.shape, self._dtype), self._unknowns
            failure = handle.call(
                library.mf_solve,
                *(loads.shape[1], address(loads), n, address(x), n),
                orientation(trans) | handle.hand_over(x),
                watched=not self._is_brief,
                but=_OF_MEMBERS * (self._members > 1),
            )
            if failure:
                warn(failure)
            if split:
                real, imaginary = xp.split(x, 2, axis=1)
                x = real + 1j * imaginary
            return x.swapaxes(1, 2).reshape(given.shape)

    def _by_member(self, name: str) -> NDArray[np.float64]:
        found, value = np.full(self._members, np.nan), ctypes.c_double()
        pointer, text, place = self._handle.pointer, name.encode(), ctypes.byref(value)
        for member in range(self._members):
            if library.mf_get_member(pointer, member, text, place) == Status.OK:
                found[member] = value.value
        return found

    def member_statistic(self, name: str) -> NDArray[np.float64]:
        """One of the library's statistics for each member; NaN for a member that lacks it."""
        with self._handle.turn():
            found = self._by_member(name)
            if np.isnan(found).all():
                raise ValueError(library.mf_message(self._handle.pointer).decode())
            return found

    @property
    def status(self) -> NDArray[np.str_]:
        """Each member's, from the last factorization or solve: "ok", "singular", "inaccurate",
        "bad_input" or "not_definite"."""
        return np.array([Status(code).name.lower() for code in self.member_statistic("status")])

    @property
    def inertia(self) -> Inertias:
        counts = map(self.member_statistic, Inertias._fields)
        return Inertias(*(np.nan_to_num(each, nan=-1).astype(np.int64) for each in counts))

    def slogdet(self) -> tuple[NDArray[Any], NDArray[np.float64]]:
        """The determinants' signs and the logarithms of their sizes."""
        with self._turn():
            size, angle = map(self._by_member, ("log_abs_determinant", "determinant_angle"))
        return sign_of(size, angle, self._dtype), size


def factorize_batch(
    A: SparseMatrix,
    values: ArrayLike | GpuArray,
    *,
    triangle: Triangle | None = None,
    hermitian: bool | None = None,
    **options: Option,
) -> Batch:
    """Factors a matrix for each row of `values`, which takes the place of A's `data` and gives the
    dtype. See `factorize` for A and the keywords."""
    members = _as_members(values)
    pattern, _, order = take_apart(A)
    pattern = pattern._replace(dtype=solver_dtype(members.dtype), gpu=gpu_of(members))
    with device_of(members):
        parts = Parts(pattern, order.by_rows(members, pattern), order)
    return Batch(Handle(options), Storage(triangle, hermitian))._start(parts)
