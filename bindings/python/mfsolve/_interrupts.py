"""Ctrl-C during a call of the library.

Python runs a signal's handler only between bytecodes, on the main thread. The progress callback
gives it that chance, and cancels the call if the handler raises.
"""

from __future__ import annotations

import ctypes
import threading
from collections.abc import Callable, Generator

from ._library import library

# It has no use for the callback's two arguments, and C lets it ignore them.
_Callback = ctypes.CFUNCTYPE(ctypes.c_int)


def _answers(raised: list[BaseException]) -> Generator[int, None, None]:
    """The callback's results. A function would not do: handlers run as it is entered, before its
    `try`, and ctypes prints and drops what escapes. A generator wakes up inside its `try`."""
    try:
        for _ in iter(int, 1):  # `while True` would jump out of the `try` in some versions
            yield 0
    except GeneratorExit:
        raise
    except BaseException as exception:
        raised.append(exception)
    while True:
        yield 1


def run(solver: ctypes.c_void_p, call: Callable[[], int], watched: bool) -> int:
    """The status of the call; or, once that has stopped, what a signal's handler raised.

    Every call starts by replacing the last one's callback, which no longer exists. Removing it at
    the end would not be safe, since an exception may strike there.
    """
    if not watched or threading.current_thread() is not threading.main_thread():
        library.mf_set_progress(solver, None, None)
        return call()
    raised: list[BaseException] = []
    answers = _answers(raised)
    callback = _Callback(answers.__next__)
    next(answers)
    library.mf_set_progress(solver, callback, None)
    try:
        status = call()
    finally:
        answers.close()  # the garbage collector would drop an exception that strikes meanwhile
    if raised:
        raise raised.pop()
    return status
