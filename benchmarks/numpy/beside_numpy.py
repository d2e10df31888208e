"""Times each elementwise function and reduction beside NumPy's, in turns on the same buffers."""

import argparse
import ctypes
import functools
import os
import re
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

SHAPE = (1024, 1024)
TARGET = 1.2

# Inputs lie in -3 to 3 unless a function needs others.
POSITIVE = ("sqrt", "log", "log2", "log10", "log1p", "pow")
DOMAINS = {
    **dict.fromkeys(POSITIVE, (0.01, 10.0)),
    **dict.fromkeys(("asin", "acos", "atanh"), (-0.99, 0.99)),
    "acosh": (1.0, 10.0),
    "prod": (0.999, 1.001),
    "any": (0.0, 0.0),
}

Array = NDArray[Any]


def symbols() -> Iterator[str]:
    source = Path(__file__).with_name("functions.cpp").read_text()
    for kind, name in re.findall(r"^([A-Z]+)\((\w+)", source, re.MULTILINE):
        yield from (name, f"{name}_0", f"{name}_1") if kind == "REDUCTION" else (name,)


def numpy_job(name: str, axis: str, x: Array, y: Array) -> Callable[[], Any]:
    """With no allocation wherever NumPy has a way."""
    function = getattr(np, {"round": "rint", "stddev": "std"}.get(name, name))
    if isinstance(function, np.ufunc):
        operands = (x, y)[: function.nin]
        return functools.partial(function, *operands, out=function(*operands))
    if name == "clip":
        return functools.partial(np.clip, x, -0.5, 0.5, out=np.empty_like(x))
    if name == "where":
        return lambda: np.where(x < y, x, y)
    return functools.partial(function, x, axis=int(axis) if axis else None)


def seconds(job: Callable[[], Any]) -> float:
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def compare(library: ctypes.CDLL, symbol: str, turns: int) -> tuple[float, float]:
    name, axis = (symbol[:-2], symbol[-1]) if symbol.endswith(("_0", "_1")) else (symbol, "")
    rng = np.random.default_rng(0)
    x = rng.uniform(*DOMAINS.get(name, (-3.0, 3.0)), SHAPE).astype(np.float32)
    y = rng.uniform(-3, 3, SHAPE).astype(np.float32)
    theirs = numpy_job(name, axis, x, y)
    expected = np.array(theirs())
    out = theirs() if expected.shape == SHAPE else np.empty_like(expected)
    out.fill(1)
    pointers = [ctypes.c_void_p(array.ctypes.data) for array in (x, y, out)]
    ours = functools.partial(library[f"ndfuse_{symbol}"], *pointers, *map(ctypes.c_int64, SHAPE))
    ours()
    if not np.allclose(out, expected, rtol=2e-3, atol=1e-3 if name == "sum" else 1e-6):
        sys.exit(f"{symbol}: ndfuse and NumPy disagree")
    times = [(seconds(ours), seconds(theirs)) for _ in range(turns)]
    return statistics.median(t[0] for t in times), statistics.median(t[1] for t in times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library")
    parser.add_argument("--filter", default="", help="a regular expression for the names")
    parser.add_argument("--turns", type=int, default=51)
    arguments = parser.parse_args()
    os.environ["OMP_NUM_THREADS"] = "1"
    library = ctypes.CDLL(arguments.library)
    print(f"NumPy {np.__version__}, float32 {SHAPE}, one thread; _0 and _1 name an axis")
    print(f"{'':20}{'ndfuse us':>10}{'NumPy us':>10}{'ratio':>8}")
    for symbol in symbols():
        if re.search(arguments.filter, symbol):
            ours, theirs = compare(library, symbol, arguments.turns)
            mark = "  above the target" if ours > TARGET * theirs else ""
            print(f"{symbol:20}{ours * 1e6:10.0f}{theirs * 1e6:10.0f}{ours / theirs:8.2f}{mark}")


if __name__ == "__main__":
    main()
