#!/usr/bin/env python3
"""Prints the times of `helmholtz` in each scalar type, with its arrays on the host."""

from __future__ import annotations

import argparse
from contextlib import closing

import numpy as np
import scipy.sparse as sp

from arguments import add_common_arguments
from library import COMPLEX, HERMITIAN, SINGLE, Solver
from locations import find_library
from markdown import figure, markdown_table
from problems import PROBLEMS, scale

HEADER = ["Type", "Analyze", "Factor", "Refactor", "Solve", "Steps", "Backward error"]
TYPES = {
    "double": (0, "float64"),
    "float": (SINGLE, "float32"),
    "complex double": (COMPLEX, "complex128"),
    "complex float": (COMPLEX | SINGLE, "complex64"),
    "Hermitian double": (HERMITIAN, "complex128"),
    "Hermitian float": (HERMITIAN | SINGLE, "complex64"),
}
DAMPING = 0.02  # a twentieth of the squared wave number
REPEATS = 3


def triangle_of(matrix: sp.csr_matrix, flags: int, dtype: str) -> sp.csr_matrix:
    """The complex symmetric one is damped, and the Hermitian one has a phase along each edge."""
    diagonal, above = sp.diags(matrix.diagonal()), sp.triu(matrix, 1)
    if flags & COMPLEX:
        diagonal = diagonal - 1j * DAMPING * sp.identity(matrix.shape[0])
    if flags & HERMITIAN:
        above = above * np.exp(0.1j)
    return sp.csr_matrix(diagonal + above).astype(dtype)


def measure(solver: Solver, triangle: sp.csr_matrix, flags: int) -> list[str]:
    b = np.random.default_rng(0).uniform(-1, 1, triangle.shape[0]).astype(triangle.dtype)
    solver.analyze(triangle, flags)
    factors, solves = [], []
    for _ in range(1 + REPEATS):
        solver.factor(triangle)
        solver.solve(b.copy())
        factors.append(solver.get("factor_seconds"))
        solves.append(solver.get("solve_seconds"))
    seconds = solver.get("analyze_seconds"), factors[0], min(factors[1:]), min(solves)
    accuracy = f"{solver.get('iterations'):.0f}", f"{solver.get('backward_error'):.0e}"
    return [*(figure(1e3 * time) for time in seconds), *accuracy]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=scale, default=1.0, help="multiplies each edge (1)")
    add_common_arguments(parser)
    arguments = parser.parse_args()
    library = find_library(arguments.mfsolve, "mfsolve")
    problem = PROBLEMS["helmholtz"]
    matrix = problem.build(*(round(count * arguments.scale) for count in problem.edges))
    rows = []
    # Twice the first, so that none pays for starting the GPU or the threads.
    for name, (flags, dtype) in [next(iter(TYPES.items())), *TYPES.items()]:
        with closing(Solver(library)) as solver:
            rows.append([name, *measure(solver, triangle_of(matrix, flags, dtype), flags)])
    print(markdown_table(HEADER, rows[1:]))


if __name__ == "__main__":
    main()
