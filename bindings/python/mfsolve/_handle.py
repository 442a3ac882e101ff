"""One mf_solver: its life, whose turn it is, and what its statuses become."""

from __future__ import annotations

import contextlib
import ctypes
import itertools
import threading
import weakref
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Union

import numpy as np
from numpy.typing import NDArray

from . import _interrupts
from ._arrays import Array, address, as_indices, is_on_gpu, module_of
from ._errors import ERRORS, WARNINGS, NotDefiniteError, SolverWarning, warn
from ._library import Flag, Status, library

Option = Union[str, bool, int, float, np.generic, Sequence[int], NDArray[np.integer[Any]]]


def as_text(name: str, value: Option) -> bytes:
    if isinstance(value, (bool, np.bool_)):
        value = "yes" if value else "no"
    if "\0" in f"{name}{value}":
        raise ValueError(f"the option {name!r} has a null character")
    return str(value).encode(errors="surrogateescape")


class Handle:
    """All but `close` is for the thread that has the `turn`."""

    def __init__(self, options: Mapping[str, Option]) -> None:
        self.pointer = ctypes.c_void_p()
        if library.mf_create(ctypes.byref(self.pointer)) != Status.OK:
            raise MemoryError("out of memory while creating a solver")
        self._destroy = weakref.finalize(self, library.mf_destroy, self.pointer)
        self._destroy.atexit = False  # a daemon thread may still be in a call then
        self._lock = threading.RLock()
        self._busy = False
        self.base = 0  # the first index; 1 in factors that were saved by such a caller
        self.options: dict[str, Option] = {}  # those that were set
        self.set_options(options)

    @contextlib.contextmanager
    def turn(self) -> Iterator[None]:
        with self._lock:
            self._refuse_if_busy()
            if not self._destroy.alive:
                raise ValueError("the solver is closed")
            try:
                self._busy = True
                yield
            finally:
                self._busy = False

    def close(self) -> None:
        with self._lock:
            self._refuse_if_busy()
            self._destroy()

    def _refuse_if_busy(self) -> None:
        if self._busy:
            raise RuntimeError("a signal's handler cannot use the solver that it interrupted")

    def call(
        self, function: Any, *arguments: object, watched: bool = False, but: Sequence[int] = ()
    ) -> str | None:
        """Calls a function that takes the solver first. Ctrl-C stops it only if it is watched. A
        failure is raised, unless it is one of `but`: then its message is returned."""
        status = _interrupts.run(self.pointer, lambda: function(self.pointer, *arguments), watched)
        words: str = library.mf_message(self.pointer).decode(errors="replace")
        if status in but:
            return words
        if status < Status.OK:
            error = ERRORS.get(status, RuntimeError)(words)
            if isinstance(error, NotDefiniteError):
                error.unknown = self.count("failed_unknown")
            raise error
        if words:
            warn(words, WARNINGS.get(status, SolverWarning))
        return None

    def hand_over(self, array: Array) -> int:
        """The flags for this array. The library does not know CuPy's current stream, so this waits
        for it, and must come after all that allocates or writes the arrays of a call."""
        if not is_on_gpu(array):
            return 0
        module_of(array).cuda.get_current_stream().synchronize()
        return Flag.ON_GPU

    def set_options(self, options: Mapping[str, Option]) -> None:
        for name, value in options.items():
            if name == "batch":
                raise ValueError("batch is no option here; factorize_batch makes one")
            if name == "ordering" and np.ndim(value) == 1:
                value = as_indices("ordering", value).copy()
                self.call(library.mf_set_ordering, len(value), address(value), 0)
            else:
                self.call(library.mf_set, name.encode(), as_text(name, value))
                if name == "ordering":
                    self.call(library.mf_set_ordering, 0, None, 0)
            self.options[name] = value

    def statistic(self, name: str) -> float | None:
        """None for one that the calls so far have not produced."""
        value = ctypes.c_double()
        status = library.mf_get(self.pointer, name.encode(), ctypes.byref(value))
        return value.value if status == Status.OK else None

    def count(self, name: str) -> int:
        return int(self.number(name))

    def number(self, name: str) -> float:
        value = self.statistic(name)
        if value is None:
            raise ValueError(library.mf_message(self.pointer).decode())
        return value

    def statistics(self) -> dict[str, float]:
        described = itertools.takewhile(bool, map(library.mf_describe_statistic, itertools.count()))
        names = (description.contents.name.decode() for description in described)
        return {name: value for name in names if (value := self.statistic(name)) is not None}
