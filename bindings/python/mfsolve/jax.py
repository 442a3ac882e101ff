"""Sparse solves and determinants for JAX, under `jit`, `vmap` and `grad`.

    x = mfsolve.jax.solve(values, indices, indptr, b)

The three arrays are a CSR matrix, as scipy's or a BCSR has them. The keywords are the library's
options.
"""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable
from typing import Any, NoReturn

import jax
import jax.numpy as jnp
import numpy as np
from jax.experimental.buffer_callback import buffer_callback
from jax.typing import ArrayLike

from ._arrays import Array
from ._columns import Trans
from ._recent import clear_cache
from ._stacked import Stack, check_shapes, cupy_on

__all__ = ["clear_cache", "slogdet", "solve"]

# The options as sorted pairs, which `jit` can hash.
_Pairs = tuple[tuple[str, Any], ...]

_DLPACK_CPU = 1


def _run(
    work: Callable[..., tuple[Array, ...]], like: list[Any], options: _Pairs, *arrays: jax.Array
) -> list[jax.Array]:
    """Gives `work` the Stack of the first three arrays, and the others as arrays of numpy or CuPy.
    Its results have the shapes and the types of `like`."""

    def callback(context: Any, results: list[Any], *buffers: Any) -> None:
        kind, gpu = buffers[0].__dlpack_device__()
        on_host = kind == _DLPACK_CPU
        with contextlib.nullcontext(np) if on_host else cupy_on(gpu, context.stream) as xp:
            values, indices, indptr, *rest = map(xp.asarray, buffers)
            found = work(Stack(values, indices, indptr, dict(options), None), *rest)
            for result, array in zip(results, found):
                xp.asarray(result)[...] = array

    return list(buffer_callback(callback, like, vmap_method="expand_dims")(*arrays))


def _solve_columns(options: _Pairs, values: Any, indices: Any, indptr: Any, b: Any) -> Any:
    row = jnp.searchsorted(indptr, jnp.arange(len(values)), side="right") - 1
    matrix = jax.lax.stop_gradient(values), indices, indptr

    def multiply(x: jax.Array) -> jax.Array:
        return jax.ops.segment_sum(values[:, None] * x[indices], row, len(x))

    def inverse(trans: Trans) -> Callable[[Any, jax.Array], jax.Array]:
        return lambda _, b: _run(lambda A, b: (A.solve(b, trans),), [b], options, *matrix, b)[0]

    return jax.lax.custom_linear_solve(multiply, b, inverse("N"), inverse("T"))


def _plain_inverse(options: _Pairs, values: Any, indices: Any, indptr: Any) -> Any:
    return _run(lambda A: (A.transposed_inverse(),), [values], options, values, indices, indptr)[0]


def _refuse_derivative(*arguments: object) -> NoReturn:
    raise NotImplementedError("mfsolve.jax.slogdet has no second derivative")


def _plain_slogdet(options: _Pairs, values: Any, indices: Any, indptr: Any) -> Any:
    like = [jnp.zeros((), dtype) for dtype in (values.dtype, jnp.finfo(values.dtype).dtype)]
    return tuple(_run(Stack.slogdet, like, options, values, indices, indptr))


def _change_of_slogdet(options: _Pairs, matrix: tuple[Any, ...], changes: tuple[Any, ...]) -> Any:
    """The sign and the size are e^(i Im L) and Re L, for L = ln det A."""
    sign, size = _slogdet(options, *matrix)
    log = jnp.sum(changes[0] * _transposed_inverse(options, *matrix))
    turn = 1j * sign * log.imag if jnp.iscomplexobj(sign) else jnp.zeros_like(sign)
    return (sign, size), (turn, log.real)


_transposed_inverse: Any = jax.custom_jvp(_plain_inverse, nondiff_argnums=(0,))
_transposed_inverse.defjvp(_refuse_derivative)
_slogdet: Any = jax.custom_jvp(_plain_slogdet, nondiff_argnums=(0,))
_slogdet.defjvp(_change_of_slogdet)

# Without these, each call from outside `jit` would compile its callback anew.
_compiled_solve = jax.jit(_solve_columns, static_argnums=0)
_compiled_slogdet = jax.jit(_slogdet, static_argnums=0)


def _arrays(values: ArrayLike, indices: ArrayLike, indptr: ArrayLike, *b: ArrayLike) -> list[Any]:
    """The arguments as JAX's arrays, with the numbers in one of the library's types."""
    numbers = [jnp.asarray(each) for each in (values, *b)]
    dtype = functools.reduce(jnp.promote_types, [each.dtype for each in numbers], jnp.dtype("f"))
    entries, *rest = (each.astype(dtype) for each in numbers)
    arrays = [entries, jnp.asarray(indices), jnp.asarray(indptr), *rest]
    check_shapes(*arrays)
    return arrays


def solve(
    values: ArrayLike,
    indices: ArrayLike,
    indptr: ArrayLike,
    b: ArrayLike,
    **options: str | bool | int | float,
) -> jax.Array:
    """x with A x = b, for a b of the shape (n,) or (n, k). It has derivatives of any order by the
    values and by b."""
    *matrix, loads = _arrays(values, indices, indptr, b)
    columns = loads[:, None] if loads.ndim == 1 else loads
    x: jax.Array = _compiled_solve(tuple(sorted(options.items())), *matrix, columns)
    return x.reshape(loads.shape)


def slogdet(
    values: ArrayLike, indices: ArrayLike, indptr: ArrayLike, **options: str | bool | int | float
) -> tuple[jax.Array, jax.Array]:
    """The sign of det A and ln |det A|, as from jnp.linalg.slogdet, with first derivatives."""
    matrix = _arrays(values, indices, indptr)
    sign, size = _compiled_slogdet(tuple(sorted(options.items())), *matrix)
    return sign, size
