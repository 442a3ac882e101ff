#!/usr/bin/env python3
"""Times a linear static CalculiX job with SPOOLES and under mfsolve-run, on all cores.

The solver's time runs from ccx's line "Factoring the system" to that of the stress calculation. So
it includes handing over the entries, the ordering, the factorization and the solve.
"""

from __future__ import annotations

import argparse
import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

from locations import BUILD
from markdown import figure, markdown_table

HEADER = ["Solver", "Seconds in the solver", "Seconds in all", "Processor seconds", "Peak GB"]


def measure(launcher: list[str], deck: Path) -> list[str]:
    settings = {"OMP_NUM_THREADS": str(len(os.sched_getaffinity(0))), **os.environ}
    with tempfile.TemporaryDirectory() as work:
        shutil.copy(deck, Path(work, "job.inp"))
        start, solving = time.perf_counter(), 0.0
        since: float | None = None
        job = subprocess.Popen(
            [*launcher, "stdbuf", "-oL", "ccx", "job"],
            cwd=work, env=settings, stdout=subprocess.PIPE, text=True,
        )
        for line in job.stdout or []:
            if "Factoring the system" in line:
                since = time.perf_counter()
            elif since and "stress calculation" in line:
                solving, since = solving + time.perf_counter() - since, None
        _, status, usage = os.wait4(job.pid, 0)
        whole = time.perf_counter() - start
    if status != 0 or not solving:
        raise SystemExit(f"ccx has not solved {deck}")
    numbers = [solving, whole, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e9]
    return [figure(number) for number in numbers]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("deck", type=Path, help="an .inp file that includes no other")
    parser.add_argument("--launcher", type=Path, default=BUILD / "mfsolve-run")
    parser.add_argument("--only", choices=["SPOOLES", "mfsolve"])
    given = parser.parse_args()
    launchers = {"SPOOLES": [], "mfsolve": [str(given.launcher.resolve())]}
    rows = [
        [name, *measure(launcher, given.deck)]
        for name, launcher in launchers.items()
        if given.only in (None, name)
    ]
    print(markdown_table(HEADER, rows))


if __name__ == "__main__":
    main()
