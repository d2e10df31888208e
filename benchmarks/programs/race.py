"""Times whole programs in ndfuse, in NumPy and as plain loops, in turns on the same buffers.

The exit status is 1 if a program's answer differs from NumPy's.
"""

import argparse
import ctypes
import functools
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from in_numpy import PROGRAMS, Array


class Buffer(ctypes.Structure):
    """The struct of problem.hpp."""

    _fields_ = (("data", ctypes.c_void_p), ("shape", ctypes.c_int64 * 3))


def agree(actual: Array, expected: Array) -> bool:
    """Within rounding, since the contenders add in different orders."""
    if expected.dtype.kind != "f":
        return np.array_equal(actual, expected)
    tolerance = float(np.finfo(expected.dtype).eps) ** 0.5 * max(np.abs(expected).max(), 1)
    return bool(np.abs(actual - expected).max() <= tolerance)


def race(name: str, libraries: list[ctypes.CDLL], turns: int) -> tuple[list[float], bool]:
    """The least times of NumPy and of each library, and whether all their answers agree."""
    program = PROGRAMS[name]
    arrays = [array.copy() for array in program.arrays]
    buffers = (Buffer * len(arrays))(
        *(Buffer(array.ctypes.data, (*array.shape, 1, 1)[:3]) for array in arrays)
    )
    jobs: list[Callable[[], None]] = [functools.partial(program.function, program.steps, *arrays)]
    jobs += [functools.partial(library[name], buffers, program.steps) for library in libraries]

    def run(job: Callable[[], None]) -> float:
        for array, first_values in zip(arrays, program.arrays, strict=True):
            array[...] = first_values
        start = time.thread_time()
        job()
        return time.thread_time() - start

    answers = []
    for job in jobs:
        run(job)
        answers.append([array.copy() for array in arrays])
    times = [[run(job) for job in jobs] for _ in range(turns)]
    is_right = all(all(map(agree, answer, answers[0])) for answer in answers[1:])
    return [min(column) for column in zip(*times, strict=True)], is_right


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("loops", type=Path, help="loops.cpp, as a shared library")
    parser.add_argument("builds", type=Path, nargs="+", help="ndfuse.cpp, likewise")
    parser.add_argument("--turns", type=int, default=30)
    parser.add_argument("--only", nargs="+", choices=list(PROGRAMS), default=list(PROGRAMS))
    arguments = parser.parse_args()
    libraries = [ctypes.CDLL(path.resolve()) for path in (arguments.loops, *arguments.builds)]
    # After glibc has freed one large block, it stops mapping each of NumPy's temporaries anew.
    np.empty(16 << 20, np.uint8)

    print("Microseconds of NumPy and of the loops, and then ndfuse's time over each, for")
    print(" and ".join(path.stem for path in arguments.builds))
    rows = []
    status = 0
    for name in arguments.only:
        (numpy, loops, *builds), is_right = race(name, libraries, arguments.turns)
        rows.append([seconds / peer for seconds in builds for peer in (numpy, loops)])
        ratios = "".join(f"{ratio:8.2f}" for ratio in rows[-1])
        verdict = "" if is_right else "  WRONG ANSWER"
        print(f"{name:20}{numpy * 1e6:8.0f}{loops * 1e6:8.0f}{ratios}{verdict}")
        status |= not is_right
    means = (statistics.geometric_mean(column) for column in zip(*rows, strict=True))
    print(f"{'geometric mean':36}" + "".join(f"{mean:8.2f}" for mean in means))
    return status


if __name__ == "__main__":
    sys.exit(main())
