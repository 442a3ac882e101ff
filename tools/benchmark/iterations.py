#!/usr/bin/env python3
"""Prints the times of CG on each side, and its rate and count beside CuPy's and scipy's."""

from __future__ import annotations

import argparse
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import scipy.sparse as sp
import scipy.sparse.linalg
from numpy.typing import NDArray

from arguments import add_common_arguments
from library import Solver
from locations import find_library
from markdown import figure, markdown_table
from problems import PROBLEMS, scale
from stencils import laplacian

Vector = NDArray[np.float64]

GRID = 256
REPEATS = 3
TIMED_ITERATIONS = 400
VECTORS_AN_ITERATION = 12  # the reads and writes of Jacobi-CG with all fused that can be
TOLERANCES = 1e-8, 1e-14


@dataclass
class Outcome:
    x: Vector
    seconds: float
    iterations: float
    bytes_copied: float


def solve(library: Path, a: sp.csr_matrix, b: Vector, **options: str) -> Outcome:
    """The fastest of a few solves."""
    triangle, outcomes = sp.csr_matrix(sp.triu(a)), []
    with closing(Solver(library, **options)) as solver:
        solver.analyze(triangle)
        solver.factor(triangle)
        for _ in range(REPEATS):
            x, before = b.copy(), solver.get("bytes_to_gpu") + solver.get("bytes_from_gpu")
            solver.solve(x)
            copied = solver.get("bytes_to_gpu") + solver.get("bytes_from_gpu") - before
            seconds, iterations = solver.get("solve_seconds"), solver.get("iterations")
            outcomes.append(Outcome(x, seconds, iterations, copied))
    return min(outcomes, key=lambda outcome: outcome.seconds)


def random_side(a: sp.csr_matrix) -> Vector:
    side: Vector = np.random.default_rng(0).uniform(-1, 1, a.shape[0])
    return side


def compare_sides(library: Path, edge: int, with_gpu: bool) -> Iterator[list[str]]:
    a = laplacian(edge, edge)
    b = random_side(a)
    direct = solve(library, a, b, device="cpu").x
    sides = [("one thread", "cpu", "1"), ("all threads", "cpu", "0"), ("GPU", "gpu", "0")]
    for name, device, threads in sides if with_gpu else sides[:2]:
        found = solve(library, a, b, method="cg", device=device, threads=threads)
        distance = abs(found.x - direct).max() / abs(direct).max()
        yield [name, figure(1e3 * found.seconds), f"{found.iterations:.0f}", f"{distance:.0e}"]


def time_cupy(a: sp.csr_matrix, b: Vector) -> float:
    """The seconds of an iteration, or NaN without CuPy."""
    try:
        import cupy
        import cupyx.scipy.sparse.linalg
    except ImportError:
        return np.nan
    matrix, side = cupyx.scipy.sparse.csr_matrix(a), cupy.asarray(b)
    inverse = 1 / matrix.diagonal()
    jacobi = cupyx.scipy.sparse.linalg.LinearOperator(a.shape, lambda r: inverse * r, dtype=a.dtype)
    seconds = []
    for _ in range(REPEATS):
        start = time.perf_counter()
        # Its tolerance is never met, since the residual does not fall so far in these steps.
        _, steps = cupyx.scipy.sparse.linalg.cg(
            matrix, side, None, rtol=1e-100, maxiter=TIMED_ITERATIONS, M=jacobi
        )
        cupy.cuda.Device().synchronize()
        seconds.append((time.perf_counter() - start) / steps)
    return float(min(seconds))


def measure_rate(library: Path, a: sp.csr_matrix, bandwidth: float) -> list[str]:
    b = random_side(a)
    options = {"method": "cg", "device": "gpu", "max_iterations": str(TIMED_ITERATIONS)}
    found = solve(library, a, b, **options)
    seconds = found.seconds / found.iterations
    rate = (12 * a.nnz + (8 + 8 * VECTORS_AN_ITERATION) * len(b)) / seconds / 1e12
    times = figure(1e6 * seconds), figure(1e6 * time_cupy(a, b))
    others = (found.bytes_copied - 2 * b.nbytes) / found.iterations
    return [*times, figure(rate), f"{rate / bandwidth:.0%}", f"{others:.0f}"]


def count_scipy(a: sp.csr_matrix, b: Vector) -> list[int]:
    """The first iterations at which the backward error meets each tolerance."""
    norms, errors = abs(a) @ np.ones(len(b)), []

    def watch(x: Vector) -> None:
        errors.append((abs(b - a @ x) / (norms * abs(x).max() + abs(b))).max())
        if errors[-1] <= min(TOLERANCES):
            raise StopIteration

    with suppress(StopIteration):
        scipy.sparse.linalg.cg(a, b, rtol=1e-100, M=sp.diags(1 / a.diagonal()), callback=watch)
    return [1 + int(np.argmax(np.array(errors) <= tolerance)) for tolerance in TOLERANCES]


def compare_counts(library: Path, a: sp.csr_matrix, device: str) -> Iterator[list[str]]:
    b = random_side(a)
    for tolerance, theirs in zip(TOLERANCES, count_scipy(a, b)):
        ours = solve(library, a, b, method="cg", device=device, tolerance=str(tolerance))
        yield [f"{tolerance:.0e}", f"{ours.iterations:.0f}", str(theirs)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=scale, default=1.0, help="multiplies each edge (1)")
    parser.add_argument("--device", choices=["gpu", "cpu"], default="gpu", help="cpu uses no GPU")
    parser.add_argument("--bandwidth", type=float, default=3.35, help="TB/s (3.35, an H100's peak)")
    add_common_arguments(parser)
    arguments = parser.parse_args()
    library, with_gpu = find_library(arguments.mfsolve, "mfsolve"), arguments.device == "gpu"

    def build(name: str) -> sp.csr_matrix:
        problem = PROBLEMS[name]
        return problem.build(*(round(count * arguments.scale) for count in problem.edges))

    rows = list(compare_sides(library, round(GRID * arguments.scale), with_gpu))
    print(markdown_table(["Grid, on", "ms", "Iterations", "From the direct x"], rows), end="\n\n")
    rows = list(compare_counts(library, build("poisson3d"), arguments.device))
    print(markdown_table(["poisson3d, to", "Iterations", "scipy's"], rows), end="\n\n")
    if with_gpu:
        header = ["An iteration of", "µs", "CuPy's", "TB/s", "Of the peak", "Bytes copied"]
        names = "poisson3d", "plate"
        rows = [[name, *measure_rate(library, build(name), arguments.bandwidth)] for name in names]
        print(markdown_table(header, rows))


if __name__ == "__main__":
    main()
