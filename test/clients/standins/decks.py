"""usage: decks.py MFSOLVE_RUN [DECK...]

Runs CalculiX's test decks with SPOOLES and with mfsolve, and compares each block of the .dat and
.frd files. Without names it takes every deck that calls a solver and runs within two seconds.
"""

import gzip
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

DECKS = Path("/usr/share/doc/calculix-ccx-test/examples/test")
HERE = Path(__file__).resolve().parent
SECONDS = 2
AGREEMENT = 1e-4
# A block that misses AGREEMENT may still differ by this many times what SPOOLES's own results do
# when the entries of the matrix change in their last two bits.
SPREAD, SEEDS = 10, 6

NUMBER = re.compile(r"-?\d\.\d+E[-+]\d\d|NaN|Infinity")
TITLE = {".dat": re.compile(r"^(?!TOTAL)(.*(?:[a-z]{2} |[A-Z] [A-Z] |MODE).*)$", re.M),
         ".frd": re.compile(r"^(?: -4|    2C) +(\S+).*$", re.M)}


def read_blocks(path):
    """Each title with the real numbers that follow it."""
    text = path.read_text(errors="replace") if path.exists() else ""
    # Fortran drops the E of an exponent with three digits. Such a number is as good as zero.
    text = re.sub(r"\d\.\d+E?-\d{3}\b", "0.0E+00", text) if path.suffix == ".dat" else text
    parts = TITLE[path.suffix].split(text)
    blocks = [(" ".join(NUMBER.sub("", title).split()), np.array(NUMBER.findall(body), float))
              for title, body in zip(parts[1::2], parts[2::2])]
    return [(f"{path.suffix} {title}", numbers) for title, numbers in blocks if len(numbers)]


def run(text, launcher=(), seconds=120, **environment):
    """The exit status, the output, and the blocks of the results."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "job.inp").write_bytes(text)
        done = subprocess.run(
            ["prlimit", f"--cpu={seconds}", "--core=0", *launcher, "ccx", "job"],
            cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="replace",
            env={**os.environ, "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", **environment},
        )
        blocks = [b for end in ("dat", "frd") for b in read_blocks(Path(folder, f"job.{end}"))]
    return done.returncode, done.stdout, blocks


def read_deck(name):
    plain = DECKS / f"{name}.inp"
    if plain.exists():
        return plain.read_bytes()
    return gzip.decompress((DECKS / f"{name}.inp.gz").read_bytes())


def differences(expected, found):
    """For each block, as a share of its largest number; infinite where there is no like block."""
    shares = np.full(len(expected), np.inf)
    for k, ((title, a), (other, b)) in enumerate(zip(expected, found)):
        if title == other and a.shape == b.shape:
            is_same = (a == b) | (np.isnan(a) & np.isnan(b))
            gap = np.abs(a - b)[~is_same].max(initial=0)
            shares[k] = gap and gap / max(np.nanmax(np.abs(a)), np.nanmax(np.abs(b)))
    return np.nan_to_num(shares, nan=np.inf, posinf=np.inf)


def build_perturb(folder):
    library = Path(folder, "perturb.so")
    subprocess.run(["cc", "-shared", "-fPIC", "-D_GNU_SOURCE", HERE / "perturb.c",
                    "-o", library], check=True)
    return library


def compare(name, launcher, perturb, seconds=120, **environment):
    """The verdict, one of skipped, agrees, sensitive and differs; and the worst block."""
    text = read_deck(name)
    status, output, expected = run(text, seconds=seconds)
    if status < 0 or "spooles solver" not in output:
        return "skipped", ""
    own_status, output, found = run(text, [launcher], **environment)
    if own_status != status or "no call of ccx" in output:
        return "differs", output[-2000:]
    ours = differences(expected, found)
    if len(found) == len(expected) and ours.max(initial=0) <= AGREEMENT:
        return "agrees", f"{ours.max(initial=0):.1e}"
    theirs = np.zeros(len(expected))
    for seed in range(1, SEEDS + 1):
        perturbed = run(text, LD_PRELOAD=str(perturb), PERTURB_SEED=str(seed))[2]
        theirs = np.maximum(theirs, differences(expected, perturbed))
        unexplained = (ours > AGREEMENT) & (ours > SPREAD * theirs)
        if not unexplained.any():
            break
    is_sensitive = len(found) == len(expected) and not unexplained.any()
    worst = np.argmax(np.where(unexplained | is_sensitive, ours, 0))
    titles = sorted({expected[k][0] for k in np.nonzero(ours > AGREEMENT)[0]})
    return ("sensitive" if is_sensitive else "differs",
            f"{ours[worst]:.1e} in {expected[worst][0]!r}, where SPOOLES varies by "
            f"{theirs[worst]:.1e}; {np.sum(ours > AGREEMENT)} of {len(ours)} blocks: {titles}")


def main(launcher, *names):
    every = sorted(path.name.split(".")[0] for path in DECKS.glob("*.inp*"))
    verdicts = []
    with tempfile.TemporaryDirectory() as folder:
        perturb = build_perturb(folder)
        for name in names or every:
            verdict, detail = compare(name, Path(launcher).resolve(), perturb,
                                      120 if names else SECONDS)
            verdicts.append(verdict)
            print(name, verdict, detail, flush=True)
    print({verdict: verdicts.count(verdict) for verdict in sorted(set(verdicts))})
    return "differs" in verdicts


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if sys.argv[1:] else __doc__)
