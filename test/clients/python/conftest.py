"""The tests of the installed Python package. Any warning that a test does not expect fails it."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1]))  # for header.py


def pytest_configure(config):
    config.addinivalue_line("filterwarnings", "error::RuntimeWarning")
    config.addinivalue_line("filterwarnings", "error::pytest.PytestUnraisableExceptionWarning")
