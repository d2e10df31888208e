"""Times each family of functions beside NumPy's, in turns on the same arrays and on one thread."""

import argparse
import copy
import re
import statistics
import sys
import time
from collections.abc import Callable

import numpy as np
from cases import FAMILIES, Arguments, Case, Inputs
from library import Library

SIZES = (331, 47_000, 1_300_000)
TARGET = 1.3
SECONDS_IN_TURN = 0.001


def agree(library: Library, case: Case, dtype: str, arguments: Arguments) -> bool:
    # Some calls write to x.
    own = copy.copy(arguments)
    own.x = np.copy(arguments.x) if arguments.x.flags.c_contiguous else arguments.x
    ours = library.result(case.call, dtype, own)
    theirs = np.ravel(case.numpy(arguments))
    if case.is_random or ours.shape != theirs.shape:
        return bool(ours.shape == theirs.shape)
    if case.call == "unique_values":
        theirs = np.sort(theirs)
    if case.call == "argsort":
        ours, theirs = (
            np.take_along_axis(arguments.x, order.reshape(arguments.x.shape), arguments.n)
            for order in (ours, theirs)
        )
    if theirs.dtype.kind in "biu":
        return np.array_equal(ours, theirs)
    return np.allclose(ours, theirs, 1e-3, 1e-4 * float(np.abs(theirs).max(initial=0)))


def seconds(job: Callable[[int], object], repeats: int) -> float:
    start = time.thread_time()
    job(repeats)
    return (time.thread_time() - start) / repeats


def least_times(
    library: Library, case: Case, dtype: str, arguments: Arguments, turns: int
) -> tuple[float, float]:
    def theirs(repeats: int) -> None:
        call = case.numpy
        for _ in range(repeats):
            call(arguments)

    jobs = (library.bind(case.call, dtype, arguments), theirs)
    first = [seconds(job, 1) for job in jobs]
    repeats = [1 + int(SECONDS_IN_TURN / max(each, 1e-6)) for each in first]
    times = [first, *(list(map(seconds, jobs, repeats)) for _ in range(turns))]
    return min(turn[0] for turn in times), min(turn[1] for turn in times)


def compare(library: Library, case: Case, dtype: str, options: argparse.Namespace) -> list[float]:
    label = f"{case.call} {dtype} {case.variant}"
    if not re.search(options.filter, label):
        return []
    ratios = []
    line = f"{label:44}"
    for size in options.sizes:
        arguments = case.make(Inputs(dtype, size))
        if not agree(library, case, dtype, arguments):
            sys.exit(f"{label}, size {size}: ndfuse and NumPy disagree")
        ours, theirs = least_times(library, case, dtype, arguments, options.turns)
        ratios.append(ours / theirs)
        line += f"{ours * 1e6:11.2f}{ours / theirs:6.2f}"
    print(line + ("  above the target" if max(ratios) > TARGET else ""), flush=True)
    return ratios


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library")
    parser.add_argument("--filter", default="", help="a regular expression for the lines")
    parser.add_argument("--turns", type=int, default=5)
    parser.add_argument("--sizes", type=int, nargs="+", default=SIZES)
    options = parser.parse_args()
    library = Library(options.library)
    print(f"NumPy {np.__version__}. For each size: ndfuse's microseconds, and those over NumPy's.")
    print(" " * 44 + "".join(f"{size:17,}" for size in options.sizes))
    for family in FAMILIES:
        lines = [
            compare(library, case, dtype, options)
            for case in family()
            for dtype in library.dtypes[case.call]
        ]
        if ratios := [ratio for line in lines for ratio in line]:
            print(
                f"= {family.__name__}: geometric mean {statistics.geometric_mean(ratios):.2f}, and "
                f"{sum(ratio > TARGET for ratio in ratios)} of {len(ratios)} above {TARGET}"
            )


if __name__ == "__main__":
    with np.errstate(all="ignore"):
        main()
