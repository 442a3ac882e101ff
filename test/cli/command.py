"""What the tests of the command share: running it in a fresh folder, and small matrices.

MFSOLVE_COMMAND names the program. A matrix is a list of rows; b and x are lists of columns.
"""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

COMMAND = os.path.abspath(os.environ["MFSOLVE_COMMAND"])
TOLERANCE = 2e-14  # the command's 1e-14, and the rounding of the residual here

# A saddle point: three positive eigenvalues, one negative, and a missing diagonal entry.
SADDLE = [[4, -1, 0, 1], [-1, 5, 2, 0], [0, 2, 6, -3], [1, 0, -3, 0]]
LOAD = [[1.0, -2.0, 0.5, 3.0]]

# A file name with markup, controls of each kind and a stray byte; and how people are to see it.
ODD_NAME = "<b x='1'>\"&amp; é€\x1b[2J\r\n\x7f\x9b\u202e".encode() + b"\xff.mtx"
ODD_NAME_SHOWN = "<b x='1'>\"&amp; é€" + r"\x1b[2J\x0d\x0a\x7f\xc2\x9b\xe2\x80\xae\xff.mtx"


def market(kind, *lines):
    return "".join(f"{line}\n" for line in (f"%%MatrixMarket matrix {kind}", *lines))


def coordinate(a, kind="real symmetric", keep=lambda i, j: i >= j):
    entries = [
        f"{i + 1} {j + 1} {value!r}"
        for i, row in enumerate(a)
        for j, value in enumerate(row)
        if value and keep(i, j)
    ]
    return market(f"coordinate {kind}", f"{len(a)} {len(a[0])} {len(entries)}", *entries)


def array(columns):
    values = [repr(value) for column in columns for value in column]
    return market("array real general", f"{len(columns[0])} {len(columns)}", *values)


def parse_array(text):
    banner, size, *values = text.splitlines()
    assert banner == "%%MatrixMarket matrix array real general", banner
    rows, columns = map(int, size.split())
    assert len(values) == rows * columns
    return [[float(value) for value in values[k * rows : (k + 1) * rows]] for k in range(columns)]


def backward_error(a, b, x):
    size = max(map(abs, x))
    return max(
        abs(side - sum(p * q for p, q in zip(row, x)))
        / (sum(map(abs, row)) * size + abs(side) or 1)
        for row, side in zip(a, b)
    )


def refuse_constant(name):
    raise ValueError(f"{name} is not JSON")


class CommandTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def write(self, name, content):
        """Makes a file in the command's folder and returns its name."""
        (self.folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    def read(self, name):
        return (self.folder / name).read_text()

    def names(self):
        """All that is in the command's folder."""
        return sorted(os.listdir(self.folder))

    def start_command(self, *words, environment=(), **settings):
        """Starts the command and leaves it running, though not beyond the test."""
        process = subprocess.Popen(
            [COMMAND, *words],
            cwd=self.folder,
            env={**os.environ, "MFSOLVE_OPTIONS": "", **dict(environment)},
            **{"stdout": subprocess.DEVNULL, **settings},
        )
        self.addCleanup(process.wait)
        self.addCleanup(process.kill)
        return process

    def run_command(self, *words, status=0, options="", **settings):
        """Runs the command, with `options` as MFSOLVE_OPTIONS, and checks its exit status."""
        done = subprocess.run(
            [COMMAND, *words],
            cwd=self.folder,
            env={**os.environ, "MFSOLVE_OPTIONS": options},
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="surrogateescape",
            **{"stdout": subprocess.PIPE, **settings},
        )
        self.assertEqual(done.returncode, status, done.stderr)
        # A sanitizer exits with 1, which some tests expect for reasons of their own.
        self.assertNotRegex(done.stderr, "Sanitizer|runtime error")
        return done

    def run_json(self, *words, **settings):
        """The object that --json prints, which must be strict JSON in valid UTF-8."""
        printed = self.run_command("--json", *words, **settings).stdout
        return json.loads(printed.encode("utf-8"), parse_constant=refuse_constant)

    def assert_solution(self, a, b, x):
        self.assertEqual([len(column) for column in x], [len(column) for column in b])
        for b_column, x_column in zip(b, x):
            self.assertLessEqual(backward_error(a, b_column, x_column), TOLERANCE)

    def assert_solves(self, a, b, matrix_file, right_side_file=None):
        """Solves from files with these contents, checks x against a and b, and gives the JSON."""
        files = self.write("a.mtx", matrix_file), self.write("b.mtx", right_side_file or array(b))
        said = self.run_json(*files, "-o", "x.mtx")
        self.assert_solution(a, b, parse_array(self.read("x.mtx")))
        return said


class SaddleTest(CommandTest):
    """Has SADDLE in a.mtx and LOAD in b.mtx."""

    def setUp(self):
        super().setUp()
        self.system = self.write("a.mtx", coordinate(SADDLE)), self.write("b.mtx", array(LOAD))

    def assert_holds_solution(self, text):
        self.assert_solution(SADDLE, LOAD, parse_array(text))
