"""Sparse solves and determinants for PyTorch, with gradients.

    x = mfsolve.torch.solve(A, b)

A is a sparse CSR tensor, or the tuple (values, indices, indptr), which also works under `vmap`. The
keywords are the library's options.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, Union, cast

import numpy as np
import torch
from torch import Tensor

from ._arrays import Array
from ._columns import Trans
from ._recent import Claim, Options, clear_cache
from ._stacked import Stack, check_shapes, cupy_on

__all__ = ["clear_cache", "slogdet", "solve"]

Matrix = Union[Tensor, tuple[Tensor, Tensor, Tensor]]


class _Call(Claim):
    """One call of the user's. Its graph holds it, which keeps the factors for the way back."""

    def __init__(self, options: Options) -> None:
        self._options = options

    def run(self, work: Callable[..., tuple[Array, ...]], *tensors: Tensor) -> tuple[Tensor, ...]:
        """Gives `work` the Stack of the first three tensors, and the others as arrays."""
        plain = [tensor.detach().resolve_conj().resolve_neg() for tensor in tensors]
        if not plain[0].is_cuda:
            values, indices, indptr, *rest = (tensor.numpy() for tensor in plain)
            results = work(Stack(values, indices, indptr, self._options, self), *rest)
            return tuple(torch.from_numpy(np.asarray(result)) for result in results)
        stream = torch.cuda.current_stream(plain[0].device).cuda_stream
        with cupy_on(plain[0].device.index, stream) as cupy:
            values, indices, indptr, *rest = map(cupy.from_dlpack, plain)
            results = work(Stack(values, indices, indptr, self._options, self), *rest)
            return tuple(map(torch.from_dlpack, results))


def _mapped(axes: tuple[int | None, ...], arguments: tuple[Any, ...]) -> list[Any]:
    """The arguments with one more leading axis on each tensor."""
    return [
        (each[None] if axis is None else each.movedim(axis, 0)) if torch.is_tensor(each) else each
        for each, axis in zip(arguments, axes)
    ]


def _places(indices: Tensor, indptr: Tensor, adjoint: bool) -> tuple[Tensor, Tensor]:
    """The row and the column of each entry, in the matrix or in its adjoint."""
    column, starts = (each.reshape(-1, each.shape[-1])[0].long() for each in (indices, indptr))
    entries = torch.arange(len(column), device=column.device)
    row = torch.searchsorted(starts.contiguous(), entries, right=True) - 1
    return (column, row) if adjoint else (row, column)


class _Solve(torch.autograd.Function):  # type: ignore[misc, unused-ignore]
    """x = A⁻¹ b or A⁻ᴴ b, for a b of the shape (..., n, k)."""

    @staticmethod
    def forward(
        values: Tensor, indices: Tensor, indptr: Tensor, b: Tensor, adjoint: bool, call: _Call
    ) -> Tensor:
        trans: Trans = "H" if adjoint else "N"
        return call.run(lambda A, b: (A.solve(b, trans),), values, indices, indptr, b)[0]

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
        *matrix, b, ctx.adjoint, ctx.call = inputs
        ctx.b_shape = b.shape
        ctx.save_for_backward(*matrix, output)
        ctx.save_for_forward(*matrix, output)

    @staticmethod
    def backward(ctx: Any, by_x: Tensor) -> tuple[Tensor | None, ...]:
        values, indices, indptr, x = ctx.saved_tensors
        by_b = _solve(values, indices, indptr, by_x, not ctx.adjoint, ctx.call)
        by_values = None
        if ctx.needs_input_grad[0]:
            row, column = _places(indices, indptr, ctx.adjoint)
            by_entries = -(by_b[..., row, :] * x[..., column, :].conj()).sum(-1)
            by_values = (by_entries.conj() if ctx.adjoint else by_entries).sum_to_size(values.shape)
        return by_values, None, None, by_b.sum_to_size(ctx.b_shape), None, None

    @staticmethod
    def jvp(ctx: Any, *changes: Tensor) -> Tensor:
        values, indices, indptr, x = ctx.saved_tensors
        row, column = _places(indices, indptr, ctx.adjoint)
        entries = changes[0].conj() if ctx.adjoint else changes[0]
        terms = entries[..., None] * x[..., column, :]
        load = changes[3] - terms.new_zeros(x.shape).index_add(-2, row, terms)
        return _solve(values, indices, indptr, load, ctx.adjoint, ctx.call)

    @staticmethod
    def vmap(info: Any, axes: tuple[int | None, ...], *arguments: Any) -> tuple[Tensor, int]:
        x = _solve(*_mapped(axes, arguments))
        return x.expand(info.batch_size, *x.shape[1:]), 0


class _TransposedInverse(torch.autograd.Function):  # type: ignore[misc, unused-ignore]
    """The entries of A⁻ᵀ on A's pattern."""

    @staticmethod
    def forward(values: Tensor, indices: Tensor, indptr: Tensor, call: _Call) -> Tensor:
        return call.run(lambda A: (A.transposed_inverse(),), values, indices, indptr)[0]

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
        pass

    @staticmethod
    def backward(ctx: Any, *changes: Tensor) -> Any:
        raise NotImplementedError("mfsolve.torch.slogdet has no second derivative")

    jvp = backward

    @staticmethod
    def vmap(info: Any, axes: tuple[int | None, ...], *arguments: Any) -> tuple[Tensor, int]:
        entries = _transposed_inverse(*_mapped(axes, arguments))
        return entries.expand(info.batch_size, *entries.shape[1:]), 0


class _Slogdet(torch.autograd.Function):  # type: ignore[misc, unused-ignore]
    """The sign and the size are e^(i Im L) and Re L, for L = ln det A."""

    @staticmethod
    def forward(values: Tensor, indices: Tensor, indptr: Tensor, call: _Call) -> tuple[Tensor, ...]:
        return call.run(Stack.slogdet, values, indices, indptr)

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: tuple[Tensor, Tensor]) -> None:
        *matrix, ctx.call = inputs
        ctx.save_for_backward(*matrix, output[0])
        ctx.save_for_forward(*matrix, output[0])

    @staticmethod
    def backward(ctx: Any, by_sign: Tensor, by_size: Tensor) -> tuple[Tensor | None, ...]:
        *matrix, sign = ctx.saved_tensors
        by_log = by_size + 1j * (by_sign * sign.conj()).imag if sign.is_complex() else by_size
        return by_log[..., None] * _transposed_inverse(*matrix, ctx.call).conj(), None, None, None

    @staticmethod
    def jvp(ctx: Any, *changes: Tensor) -> tuple[Tensor, Tensor]:
        *matrix, sign = ctx.saved_tensors
        log = (changes[0] * _transposed_inverse(*matrix, ctx.call)).sum(-1)
        return (1j * sign * log.imag, log.real) if sign.is_complex() else (0 * log, log)

    @staticmethod
    def vmap(info: Any, axes: tuple[int | None, ...], *arguments: Any) -> tuple[Any, ...]:
        results = _slogdet(*_mapped(axes, arguments))
        return tuple(each.expand(info.batch_size, *each.shape[1:]) for each in results), (0, 0)


_solve: Callable[..., Tensor] = _Solve.apply
_transposed_inverse: Callable[..., Tensor] = _TransposedInverse.apply
_slogdet: Callable[..., tuple[Tensor, Tensor]] = _Slogdet.apply


def _values_of(A: Tensor) -> Tensor:
    """The backward pass of torch.sparse_csr_tensor forms a dense n × n matrix. So the gradient goes
    around it, to the values that it was given, unless A is to keep its own."""
    is_built = type(A.grad_fn).__name__.startswith("SparseCompressedTensorBackward")
    given = getattr(A.grad_fn, "_saved_values", None) if is_built and not A.retains_grad else None
    return A.values() if given is None else cast(Tensor, given)


def _arrays(A: Matrix, *others: Tensor) -> list[Tensor]:
    """The values, indices and indptr of A, and then the others, in one of the library's types."""
    if not isinstance(A, tuple):
        if getattr(A, "layout", None) != torch.sparse_csr:
            raise TypeError(
                "A must be a sparse CSR tensor, as from A.to_sparse_csr(), or the tuple "
                "(values, indices, indptr)"
            )
        if A.ndim != 2 or A.shape[0] != A.shape[1]:
            raise ValueError(f"A must be square, but has the shape {tuple(A.shape)}")
        A = _values_of(A), A.col_indices(), A.crow_indices()
    check_shapes(*A, *others)
    numbers, device = [A[0], *others], A[0].device
    if any(each.device != device for each in others):
        raise ValueError(f"A is on {device}, but b is on {others[0].device}")
    dtype = functools.reduce(torch.promote_types, [each.dtype for each in numbers], torch.float32)
    values, *rest = (each.to(dtype) for each in numbers)
    return [values, A[1].to(device), A[2].to(device), *rest]


def solve(A: Matrix, b: Tensor, **options: str | bool | int | float) -> Tensor:
    """x with A x = b, for a b of the shape (n,) or (n, k). It has derivatives of any order by A's
    values and by b, which take no further factorization."""
    *matrix, b = _arrays(A, b)
    columns = b[:, None] if b.ndim == 1 else b
    return _solve(*matrix, columns, False, _Call(options)).reshape(b.shape)


def slogdet(A: Matrix, **options: str | bool | int | float) -> tuple[Tensor, Tensor]:
    """The sign of det A and ln |det A|, as from torch.linalg.slogdet, with first derivatives."""
    return _slogdet(*_arrays(A), _Call(options))
