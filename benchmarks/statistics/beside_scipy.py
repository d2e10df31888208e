"""Times the functions of statistics.hpp beside NumPy's or SciPy's, in turns on the same buffers."""

import argparse
import ctypes
import functools
import re
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

Array = NDArray[Any]
Shape = tuple[int, ...]

RNG = np.random.default_rng(0)
TURN_SECONDS = 0.002
SKIPPING = "sum prod mean var std min max argmin argmax median cumsum"


class RawArray(ctypes.Structure):
    _fields_ = (
        ("data", ctypes.c_void_p),
        ("rank", ctypes.c_int64),
        ("shape", ctypes.POINTER(ctypes.c_int64)),
    )


@dataclass
class Case:
    symbol: str
    peer: Callable[..., Any]
    arguments: tuple[Array, ...]
    note: str = ""


def doubles(*shape: int) -> Array:
    return RNG.normal(size=shape)


def floats(*shape: int) -> Array:
    return doubles(*shape).astype(np.float32)


def with_gaps(shape: Shape) -> Array:
    """A tenth are NaN. The others are near 1, so that their product is in range."""
    x = (1 + doubles(*shape) / 10_000).astype(np.float32)
    x[RNG.random(shape) < 0.1] = np.nan
    return x


def reduction_cases(side: int) -> Iterator[Case]:
    x = with_gaps((side, side))
    for name in (f"nan{each}" for each in SKIPPING.split()):
        for suffix, axis in (("", None), ("_0", 0), ("_1", 1)):
            yield Case(name + suffix, functools.partial(getattr(np, name), axis=axis), (x,))
    yield Case("nanquantile", lambda x: np.nanquantile(x, 0.9, 1), (x,))
    x = floats(side, side)
    yield Case("quantiles", lambda x: np.quantile(x, [0.25, 0.5, 0.75]), (x,))
    yield Case("average", lambda x, y: np.average(x, 0, y), (x, np.abs(floats(side))))
    yield Case("gradient", np.gradient, (x,))


def vector_cases(size: int) -> Iterator[Case]:
    x, edges = doubles(size), np.sort(floats(101))
    yield Case("histogram", lambda x: np.histogram(x, 100)[0], (x,))
    yield Case("histogram_weights", lambda x, y: np.histogram(x, 100, weights=y)[0], (x, x * x))
    yield Case("histogram_edges", lambda x, y: np.histogram(x, y)[0], (floats(size), edges))
    yield Case("digitize", np.digitize, (floats(size), edges))
    for knots in (10, size // 4):
        table = np.sort(doubles(knots)), doubles(knots)
        yield Case("interp", np.interp, (x, *table))
        yield Case("interp", np.interp, (np.sort(x), *table), ", in order")
    at = np.cumsum(1 + RNG.random(size))
    yield Case("gradient_at", np.gradient, (x, at))
    yield Case("trapezoid", np.trapezoid, (x, at))
    yield Case("hanning", lambda x: np.hanning(x.size), (x[: 1 << 16],))
    yield Case("kaiser", lambda x: np.kaiser(x.size, 8.6), (x[: 1 << 16],))


def pair_cases() -> Iterator[Case]:
    for length, taps in ((64, 5), (1 << 20, 5), (1 << 17, 128), (4096, 4096)):
        yield Case("convolve", np.convolve, (floats(length), floats(taps)))
        yield Case("correlate", np.correlate, (doubles(length), doubles(taps)))
    for shape in ((3, 100), (3, 100_000), (64, 4096), (512, 1024)):
        yield Case("cov", np.cov, (doubles(*shape),))
        yield Case("cov_columns", lambda x: np.cov(x, rowvar=False), (doubles(*shape[::-1]),))
        yield Case("corrcoef", np.corrcoef, (doubles(*shape),))
    for first, second, size in ((8, 8, 3), (1000, 1000, 3), (256, 256, 128), (1, 10_000, 128)):
        points = doubles(first, size), doubles(second, size)
        yield Case("cdist", cdist, points)
        for metric in ("cityblock", "cosine"):
            yield Case(f"cdist_{metric}", functools.partial(cdist, metric=metric), points)
        yield Case("cdist_minkowski", functools.partial(cdist, metric="minkowski", p=3), points)


def cases() -> Iterator[Case]:
    for side in (16, 1024):
        yield from reduction_cases(side)
        yield from vector_cases(side * side)
    yield from pair_cases()


def seconds(job: Callable[[int], object], repeats: int) -> float:
    """Of one repeat, on this thread's clock, which other programs do not advance."""
    start = time.thread_time()
    job(repeats)
    return (time.thread_time() - start) / repeats


def compare(library: ctypes.CDLL, case: Case, turns: int) -> tuple[float, float]:
    padded = (case.arguments * 3)[:3]
    raws = (RawArray * 3)(
        *(RawArray(x.ctypes.data, x.ndim, (ctypes.c_int64 * x.ndim)(*x.shape)) for x in padded)
    )

    def ours(repeats: int, out: int | None = None) -> None:
        library[f"ndfuse_{case.symbol}"](raws, ctypes.c_int64(repeats), ctypes.c_void_p(out))

    def theirs(repeats: int) -> None:
        for _ in range(repeats):
            case.peer(*case.arguments)

    expected = np.array(case.peer(*case.arguments), np.float64)
    out = np.full(expected.shape, np.nan)
    ours(1, out.ctypes.data)
    if not np.allclose(out, expected, rtol=2e-2 if "prod" in case.symbol else 2e-3, atol=1e-4):
        sys.exit(f"{case.symbol}: ndfuse and its peer disagree")
    repeats = max(1, int(TURN_SECONDS / seconds(theirs, 1)))
    times = [(seconds(ours, repeats), seconds(theirs, repeats)) for _ in range(turns)]
    return min(pair[0] for pair in times), min(pair[1] for pair in times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library")
    parser.add_argument("--filter", default="", help="a regular expression for the names")
    parser.add_argument("--turns", type=int, default=7)
    arguments = parser.parse_args()
    library = ctypes.CDLL(arguments.library)
    print(f"NumPy {np.__version__}, SciPy {scipy.__version__}, one thread; _0 and _1 name an axis")
    print(f"{'':66}{'ndfuse us':>10}{'peer us':>10}{'ratio':>7}")
    for case in cases():
        if re.search(arguments.filter, case.symbol):
            ours, theirs = compare(library, case, arguments.turns)
            shapes = ", ".join("x".join(map(str, x.shape)) for x in case.arguments)
            label = f"{case.symbol:18}{case.arguments[0].dtype} {shapes}{case.note}"
            print(f"{label:66}{ours * 1e6:10.2f}{theirs * 1e6:10.2f}{ours / theirs:7.2f}")


if __name__ == "__main__":
    main()
