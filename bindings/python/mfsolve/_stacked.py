"""What `mfsolve.torch` and `mfsolve.jax` compute, on arrays of numpy or CuPy.

Each level of `vmap` adds a leading axis to every array, of length 1 where it does not map that one.
Axes along which the values differ make a batch, and the others make more right-hand sides. As in
the frameworks' own functions, a NaN goes on into the results that depend on it.
"""

from __future__ import annotations

import contextlib
import importlib
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from . import _recent
from ._arrays import Array, is_on_gpu, module_of
from ._batch import Batch
from ._columns import Trans
from ._factorization import Factorization
from ._matrix import pattern_of
from ._recent import Claim, Options


def check_shapes(values: Any, indices: Any, indptr: Any, b: Any = None) -> None:
    """Refuses arrays of either framework that are not a CSR matrix and its right-hand side."""
    shapes = [tuple(array.shape) for array in (values, indices, indptr)]
    if any(len(shape) != 1 for shape in shapes) or shapes[0] != shapes[1] or shapes[2] == (0,):
        raise ValueError(
            "values, indices and indptr need the shapes (entries,), (entries,) and (n + 1,), but "
            "have {}, {} and {}; vmap makes a batch".format(*shapes)
        )
    n = shapes[2][0] - 1
    if b is not None and (b.ndim not in (1, 2) or b.shape[0] != n):
        raise ValueError(f"b has the shape {tuple(b.shape)}, but needs ({n},) or ({n}, k)")


@contextlib.contextmanager
def cupy_on(gpu: int, stream: int) -> Iterator[Any]:
    """CuPy, working on a framework's GPU and in its stream."""
    try:
        cupy = importlib.import_module("cupy")
    except ImportError as error:
        raise ImportError("mfsolve needs CuPy for a framework's arrays on the GPU") from error
    with cupy.cuda.Device(gpu), cupy.cuda.ExternalStream(stream):
        yield cupy


def _common(indices: Array) -> Array:
    stack = indices.reshape(math.prod(indices.shape[:-1]), indices.shape[-1])
    if stack.dtype.kind not in "iu":
        raise TypeError(f"indices and indptr must be integers, not {stack.dtype}")
    if len(stack) > 1 and not (stack == stack[0]).all():
        raise ValueError("the matrices of a batch must have the same indices and indptr")
    return stack[0]


class Stack:
    """Matrices of one pattern, with values of the shape (..., entries)."""

    def __init__(
        self, values: Array, indices: Array, indptr: Array, options: Options, claim: Claim | None
    ) -> None:
        indices, indptr = _common(indices), _common(indptr)
        if int(indptr[-1]) != len(indices):
            raise ValueError(f"indptr ends with {indptr[-1]}, but there are {len(indices)} entries")
        self._xp, self._axes, self._claim = module_of(values), values.shape[:-1], claim
        self._options = {"device": "gpu", **options} if is_on_gpu(values) else options
        members = values.reshape(math.prod(self._axes), len(indices))
        self._sound = self._xp.flatnonzero(self._xp.isfinite(members).all(axis=1))
        self._members, self._dtype = len(members), values.dtype
        self._values = members[self._sound]
        self._pattern = pattern_of(indptr, indices, values)

    def _factors(self, is_backward: bool) -> Factorization | Batch:
        values = self._values[0] if len(self._values) == 1 else self._values
        return _recent.factors_of(self._pattern, values, self._options, self._claim, is_backward)

    def _unknown(self, *shape: int, dtype: np.dtype[Any] | None = None) -> Array:
        return self._xp.full((self._members, *shape), np.nan, dtype or self._dtype)

    def solve(self, b: Array, trans: Trans) -> Array:
        """x for a b of the shape (..., n, k)."""
        xp, depth = self._xp, len(self._axes)
        b = xp.broadcast_to(b, (*np.broadcast_shapes(self._axes, b.shape[:-2]), *b.shape[-2:]))
        shared = [axis for axis in range(depth) if self._axes[axis] == 1]
        order = [*(axis for axis in range(depth + 1) if axis not in shared), *shared, depth + 1]
        arranged = b.transpose(order)
        columns = math.prod(arranged.shape[depth + 1 - len(shared) :])
        x = self._unknown(b.shape[-2], columns)
        loads = arranged.reshape(x.shape)[self._sound]
        finite = xp.isfinite(loads).all(axis=1, keepdims=True)
        loads = xp.where(finite, loads, 0)
        if len(loads):
            with _recent.lock:
                solved = self._factors(trans != "N").solve(
                    loads[0] if len(loads) == 1 else loads, trans
                )
            x[self._sound] = xp.where(finite, solved, np.nan)
        return x.reshape(arranged.shape).transpose(np.argsort(order).tolist())

    def slogdet(self) -> tuple[Array, Array]:
        sign, size = self._unknown(), self._unknown(dtype=np.finfo(self._dtype).dtype)
        if len(self._sound):
            with _recent.lock:
                found = self._factors(is_backward=False).slogdet()
            sign[self._sound], size[self._sound] = map(self._xp.asarray, found)
        return sign.reshape(self._axes), size.reshape(self._axes)

    def transposed_inverse(self) -> Array:
        """The entries of A⁻ᵀ on the pattern, which are the derivatives of ln det A."""
        entries = self._unknown(self._values.shape[1])
        # A batch has no inverse entries, so its members take turns.
        claim = self._claim if len(self._sound) == 1 else None
        for member, values in zip(self._sound.tolist(), self._values):
            with _recent.lock:
                factors = _recent.factors_of(self._pattern, values, self._options, claim, True)
                assert isinstance(factors, Factorization)
                entries[member] = factors._transposed_inverse(values)
        return entries.reshape(*self._axes, entries.shape[1])
