"""Times the Fourier transforms or einsum beside their peers, and prints a table for the manual.

The peers take short turns on the same arrays, on one thread. A time is the least of the turns, by
that thread's CPU clock.
"""

import argparse
import ctypes
import re
import sys
import time
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Job = Callable[[int], object]  # It makes a call that many times.
Integers = ctypes.POINTER(ctypes.c_int64)

# The function, the input's type and shape, and the axis of a transform along one.
TRANSFORMS: list[tuple[str, str, tuple[int, ...], int]] = [
    ("fft", "complex64", (64,), -1),
    ("fft", "complex64", (1024,), -1),
    ("fft", "complex128", (1024,), -1),
    ("fft", "complex128", (1009,), -1),
    ("fft", "complex64", (1 << 16,), -1),
    ("fft", "complex128", (1 << 20,), -1),
    ("ifft", "complex64", (4096,), -1),
    ("rfft", "float32", (512,), -1),
    ("rfft", "float32", (4096,), -1),
    ("rfft", "float64", (1 << 20,), -1),
    ("irfft", "complex64", (2049,), -1),
    ("fft", "complex64", (100_000, 8), -1),
    ("rfft", "float32", (3000, 400), -1),
    ("irfft", "complex64", (3000, 257), -1),
    ("fft", "complex128", (1024, 1024), 0),
    ("fft", "complex128", (1000, 500), 0),
    ("rfft", "float32", (4096, 256), 0),
    ("fft2", "complex64", (32, 32), -1),
    ("fft2", "complex64", (64, 64, 64), -1),
    ("fft2", "complex128", (1024, 1024), -1),
    ("rfft2", "float32", (1080, 1920), -1),
    ("irfft2", "complex64", (512, 257), -1),
]

# The subscripts, and the extent of each letter in the order of the alphabet.
CONTRACTIONS: list[tuple[str, tuple[int, ...]]] = [
    ("i,i", (64,)),
    ("ii", (16,)),
    ("ij,j", (8, 8)),
    ("ij,jk", (4, 4, 4)),
    ("ij,ij->i", (16, 16)),
    ("i,ij,j", (16, 16)),
    ("i,i", (100_000,)),
    ("ij->j", (512, 512)),
    ("i,j", (512, 512)),
    ("ij,j", (512, 512)),
    ("ij,ij->i", (128, 384)),
    ("ij,ij->i", (4096, 1024)),
    ("ij,ij->j", (512, 384)),
    ("ij,ji", (512, 512)),
    ("ij,ij->i", (100_000, 3)),
    ("ijk,ik->ij", (100_000, 3, 3)),
    ("bi,bj->bij", (1000, 8, 8)),
    ("ijk,ijk->j", (32, 64, 196)),
    ("ij,ij,ij->i", (512, 384)),
    ("ij,jk", (256, 256, 256)),
    ("bij,bjk->bik", (64, 32, 32, 32)),
    ("bqhd,bkhd->bhqk", (4, 64, 12, 128, 128)),
    ("ijkl,ljm->mik", (32, 16, 32, 16, 64)),
    ("bi,oij,bj->bo", (128, 32, 32, 32)),
    ("ij,jk,kl,l", (64, 64, 64, 64)),
]


class Borrowed(ctypes.Structure):
    _fields_ = (
        ("data", ctypes.c_void_p),
        ("rank", ctypes.c_int64),
        ("shape", Integers),
        ("strides", Integers),
    )


class Problem(ctypes.Structure):
    _fields_ = (
        ("name", ctypes.c_char_p),
        ("input", Borrowed),
        ("out", Borrowed),
        ("first_axis", ctypes.c_int64),
        ("last_axis", ctypes.c_int64),
        ("is_double", ctypes.c_int64),
    )


def borrowed(array: Array) -> Borrowed:
    vector = ctypes.c_int64 * array.ndim
    strides = vector(*(stride // array.itemsize for stride in array.strides))
    return Borrowed(array.ctypes.data, array.ndim, vector(*array.shape), strides)


def random_array(shape: Sequence[int], dtype: np.dtype[Any]) -> Array:
    """It starts on a cache line, as ndfuse's and FFTW's own arrays do."""
    size = int(np.prod(shape)) * dtype.itemsize
    memory = np.empty(size + 64, np.uint8)
    array: Array = memory[-memory.ctypes.data % 64 :][:size].view(dtype)
    parts = array.view(np.finfo(dtype).dtype)
    parts[:] = np.random.default_rng(size).uniform(-1, 1, parts.size)
    return array.reshape(shape)


def looped(call: Callable[[], object]) -> Job:
    def job(count: int) -> None:
        for _ in range(count):
            call()

    return job


def microseconds(job: Job, count: int) -> float:
    start = time.thread_time()
    job(count)
    return (time.thread_time() - start) / count * 1e6


def least_times(jobs: Sequence[Job], turns: int) -> list[float]:
    """A turn lasts about two milliseconds, or one call. A slow peer sits out the later turns."""
    counts = []
    for job in jobs:
        count = 1
        while min(microseconds(job, count), microseconds(job, count)) * count < 1000:
            count *= 4
        counts.append(count)
    least = [float("inf")] * len(jobs)
    for turn in range(turns):
        for which, job in enumerate(jobs):
            if turn < 3 or least[which] < 3e4:
                least[which] = min(least[which], microseconds(job, counts[which]))
    return least


def check(label: str, actual: Array, expected: Array) -> None:
    if not np.allclose(actual, expected, rtol=0, atol=1e-3 * np.abs(expected).max()):
        sys.exit(f"{label}: the answer is not NumPy's")
    actual.fill(0)


def print_row(label: str, ours: float, ratios: Sequence[float]) -> None:
    shown = f"{ours:.3g}" if ours < 100 else f"{ours:,.0f}"
    cells = [f"{ratio:.2f}" if ratio < 10 else f"{ratio:,.0f}" for ratio in ratios]
    print(f"| {label} | {shown} | {' | '.join(cells)} |", flush=True)


def time_transform(
    library: ctypes.CDLL, case: tuple[str, str, tuple[int, ...], int], label: str, turns: int
) -> None:
    name, dtype, shape, axis = case
    x = random_array(shape, np.dtype(dtype))
    function = getattr(np.fft, name)
    options = {} if name.endswith("2") else {"axis": axis}
    if name.startswith("irfft"):
        x[...] = getattr(np.fft, name[1:])(function(x, **options), **options)
    expected = function(x, **options)
    out = random_array(expected.shape, expected.dtype)
    last = axis % x.ndim
    first = last - name.endswith("2")
    is_double = np.finfo(x.dtype).bits == 64
    problem = ctypes.pointer(
        Problem(name.rstrip("2").encode(), borrowed(x), borrowed(out), first, last, is_double)
    )
    library.plan_direct_fft(problem)
    jobs: list[Job] = [
        lambda count: library.ndfuse_fft(ctypes.c_int64(count), problem),
        lambda count: library.direct_fft(ctypes.c_int64(count), problem),
        looped(lambda: function(x, **options)),
    ]
    for job, count in ((jobs[0], 0), (jobs[1], 1)):
        job(count)
        check(label, out, expected)
    ours, direct, theirs = least_times(jobs, turns)
    print_row(label, ours, [ours / direct, ours / theirs])


def time_contraction(
    library: ctypes.CDLL, text: str, operands: Sequence[Array], turns: int
) -> None:
    label = f"`{text}` | {', '.join(' x '.join(map(str, x.shape)) for x in operands)}"
    expected = np.einsum(text, *(x.astype(np.float64) for x in operands), optimize=True)
    out = np.empty(np.shape(expected), np.float32)
    arrays = (Borrowed * len(operands))(*map(borrowed, operands))
    arguments = (ctypes.pointer(borrowed(out)), text.encode(), arrays, ctypes.c_int64(len(arrays)))
    jobs: list[Job] = [
        lambda count: library.ndfuse_einsum(ctypes.c_int64(count), *arguments),
        looped(lambda: np.einsum(text, *operands)),
        looped(lambda: np.einsum(text, *operands, optimize=True)),
    ]
    jobs[0](0)
    check(label, out, expected)
    ours, plain, optimised = least_times(jobs, turns)
    print_row(label, ours, [plain / ours, optimised / ours])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("subject", choices=("fft", "einsum"))
    parser.add_argument("library")
    parser.add_argument("--filter", default="", help="a regular expression for the rows")
    parser.add_argument("--turns", type=int, default=15)
    arguments = parser.parse_args()
    library = ctypes.CDLL(arguments.library)
    print(f"NumPy {np.__version__}\n")
    if arguments.subject == "fft":
        print("| Call | Input | Time, µs | Over FFTW's | Over NumPy's |\n|---|---|---|---|---|")
        for case in TRANSFORMS:
            name, dtype, shape, axis = case
            along = "" if axis == -1 else f", axis {axis}"
            label = f"`{name}`{along} | {dtype}, {' x '.join(map(str, shape))}"
            if re.search(arguments.filter, label):
                time_transform(library, case, label, arguments.turns)
        return
    print("| Subscripts | Shapes | Time, µs | Speed over NumPy's | With `optimize=True` |")
    print("|---|---|---|---|---|")
    for text, sizes in CONTRACTIONS:
        extents = dict(zip(sorted(set(filter(str.isalpha, text))), sizes, strict=True))
        terms = text.partition("->")[0].split(",")
        shapes = [[extents[letter] for letter in term] for term in terms]
        if re.search(arguments.filter, text):
            operands = [random_array(shape, np.dtype(np.float32)) for shape in shapes]
            time_contraction(library, text, operands, arguments.turns)


if __name__ == "__main__":
    main()
