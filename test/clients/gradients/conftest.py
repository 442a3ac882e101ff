"""The tests of mfsolve.torch and mfsolve.jax. They run on the GPU too, where there is one."""

import collections
import sys
from pathlib import Path

import pytest

from mfsolve import _handle, _recent

sys.path.append(str(Path(__file__).parents[1] / "python"))  # for matrices.py


def pytest_configure(config):
    config.addinivalue_line("filterwarnings", "error::RuntimeWarning")
    config.addinivalue_line("filterwarnings", "ignore:Sparse .* (beta state|implicitly disabled)")


@pytest.fixture
def calls(monkeypatch):
    """Counts the library's calls that succeed, by name, from an empty cache on."""
    counts, call = collections.Counter(), _handle.Handle.call

    def counted(self, function, *arguments, **keywords):
        result = call(self, function, *arguments, **keywords)
        counts[function.__name__] += 1
        return result

    monkeypatch.setattr(_handle.Handle, "call", counted)
    _recent.clear_cache()
    return counts
