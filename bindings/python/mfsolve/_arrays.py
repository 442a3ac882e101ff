"""Dense arrays of numpy and of CuPy. CuPy is never imported: whoever has its arrays has done so."""

from __future__ import annotations

import contextlib
import sys
from typing import Any, ContextManager, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

# CuPy has no type annotations, so nothing narrower covers the arrays of both.
Array = Any


class GpuArray(Protocol):
    @property
    def __cuda_array_interface__(self) -> dict[str, Any]: ...


OnGpu = TypeVar("OnGpu", bound=GpuArray)

_ON_HOST = contextlib.nullcontext()


def is_on_gpu(array: object) -> bool:
    cupy = sys.modules.get("cupy")
    return cupy is not None and isinstance(array, cupy.ndarray)


def gpu_of(array: Array) -> int | None:
    return int(array.device.id) if is_on_gpu(array) else None


def module_of(array: object) -> Any:
    return sys.modules["cupy"] if is_on_gpu(array) else np


def device_of(array: Array) -> ContextManager[object]:
    """Makes the array's GPU the current one, which both CuPy and the library then work on."""
    if not is_on_gpu(array):
        return _ON_HOST
    device: ContextManager[object] = module_of(array).cuda.Device(array.device.id)
    return device


def on_host(array: Array) -> NDArray[Any]:
    with device_of(array):
        return np.asarray(array.get() if is_on_gpu(array) else array)


def address(array: Array) -> int:
    return int(array.data.ptr if is_on_gpu(array) else array.ctypes.data)


def as_numbers(name: str, given: object) -> Array:
    """The array, list or sparse matrix as a dense array, in the memory where it is."""
    if hasattr(given, "toarray"):
        given = given.toarray()
    array: Array = given if is_on_gpu(given) else np.asarray(given)
    if array.dtype.kind not in "biufc":
        raise TypeError(f"{name} must hold numbers, but its dtype is {array.dtype}")
    return array


def as_indices(name: str, given: object) -> NDArray[np.int64]:
    """The array or list on the host, as the library takes it."""
    array = on_host(given)
    if array.size and array.dtype.kind not in "iu":
        raise TypeError(f"{name} must be integers, but its dtype is {array.dtype}")
    return np.require(array, np.int64, ["C", "A"])


def solver_dtype(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """The nearest of the library's four types. Integers become doubles."""
    if dtype.kind == "c":
        return np.dtype(np.complex64 if dtype.itemsize <= 8 else np.complex128)
    return np.dtype(np.float32 if dtype.kind == "f" and dtype.itemsize <= 4 else np.float64)


def packed(array: Array, dtype: np.dtype[Any]) -> Array:
    """Column-major, aligned and of this type; the array itself if it is all that already."""
    if is_on_gpu(array):
        return module_of(array).asfortranarray(array, dtype=dtype)
    array = np.asarray(array, dtype, order="F")
    return array if array.flags.aligned else array.copy(order="F")
