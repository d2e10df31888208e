"""Times each loader beside Python's, in turns on the same file, which is in the page cache."""

import argparse
import functools
import math
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

Peer = Callable[[Path], Any]


def open_safetensors(path: Path) -> object:
    """A slice reads nothing until it is indexed."""
    return safetensors.safe_open(path, "np").get_slice("x")  # type: ignore[no-untyped-call]


def jobs(folder: Path, megabytes: int) -> Iterator[tuple[str, str, Path, Peer]]:
    """Writes each file, and gives its description, ndfuse's function, its path and the peer."""
    x = np.random.default_rng(0).uniform(0, 100, (megabytes * 125, 1000))
    for part in (x[:125], x):
        path = folder / "x.npy"
        np.save(path, part)
        if part is x:
            yield "", "load_npy", path, np.load
        yield "", "mmap_npy", path, functools.partial(np.load, mmap_mode="r")
        path = folder / "x.safetensors"
        safetensors.numpy.save_file({"x": part}, path)
        yield "", "mmap_safetensors", path, open_safetensors
    table = x[: len(x) // 25].reshape(-1, 10)
    for form in ("%.18e", "%.3f", "%d"):
        path = folder / "x.csv"
        np.savetxt(path, table, form, ",")
        yield form, "load_csv", path, functools.partial(np.loadtxt, delimiter=",")


def take_turn(program: str, function: str, path: Path, peer: Peer) -> tuple[float, float, float]:
    """ndfuse's seconds, the peer's, and ndfuse's peak memory."""
    ours, peak, total = map(float, subprocess.check_output([program, function, path]).split())
    start = time.perf_counter()
    loaded = peer(path)
    theirs = time.perf_counter() - start
    if not math.isclose(total, loaded[:].sum(), rel_tol=1e-12):
        sys.exit(f"{function}: ndfuse and its peer disagree")
    return ours, theirs, peak


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program")
    parser.add_argument("--megabytes", type=int, default=1000, help="of the largest file")
    parser.add_argument("--turns", type=int, default=15)
    arguments = parser.parse_args()
    print(f"NumPy {np.__version__}, safetensors {safetensors.__version__}, float64")
    print(f"{'':24}{'file MB':>9}{'ndfuse ms':>11}{'peer ms':>11}{'ratio':>7}{'peak MB':>9}")
    with tempfile.TemporaryDirectory() as folder:
        for note, function, path, peer in jobs(Path(folder), arguments.megabytes):
            turns = [
                take_turn(arguments.program, function, path, peer) for _ in range(arguments.turns)
            ]
            # A virtual machine gives idle memory back to its host, and whichever side touches it
            # next takes twice as long. So the best times count.
            our_times, their_times, peaks = zip(*turns, strict=True)
            ours, theirs, peak = min(our_times), min(their_times), max(peaks)
            print(
                f"{function + ' ' + note:24}{path.stat().st_size / 1e6:9.0f}{ours * 1e3:11.3f}"
                f"{theirs * 1e3:11.3f}{ours / theirs:7.2f}{peak / 1e6:9.0f}"
            )


if __name__ == "__main__":
    main()
