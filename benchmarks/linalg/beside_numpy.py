"""Times each solver beside a direct call of LAPACK and beside NumPy, in turns on one thread."""

import argparse
import ctypes
import functools
import math
import re
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

# Each gives the result whose last element is compared.
NUMPY: dict[str, Callable[[Array, Array], Any]] = {
    "solve": np.linalg.solve,
    "inv": lambda a, _: np.linalg.inv(a),
    "slogdet": lambda a, _: np.linalg.slogdet(a).logabsdet,
    "cholesky": lambda a, _: np.linalg.cholesky(a),
    "qr": lambda a, _: np.linalg.qr(a).R,
    "eigh": lambda a, _: np.linalg.eigh(a).eigenvalues,
    "eig": lambda a, _: np.linalg.eig(a).eigenvalues,
    "svd": lambda a, _: np.linalg.svd(a, full_matrices=False).S,
    "lstsq": lambda a, b: np.linalg.lstsq(a, b)[0],
    "pinv": lambda a, _: np.linalg.pinv(a),
}


class Problem(ctypes.Structure):
    _fields_ = (
        ("name", ctypes.c_char_p),
        *((name, ctypes.c_void_p) for name in ("a", "a_by_columns", "b")),
        *((name, ctypes.c_int) for name in ("count", "rows", "columns")),
    )


def shapes(name: str) -> Iterator[tuple[int, ...]]:
    yield from ((extent, extent) for extent in (4, 8, 16, 64, 512))
    if name in ("qr", "svd", "lstsq", "pinv"):
        yield (10_000, 16)
    if name not in ("eig", "lstsq"):
        yield (100_000 if name in ("solve", "inv", "slogdet", "cholesky") else 10_000, 4, 4)


def seconds(job: Callable[[int], Any], repeats: int) -> float:
    start = time.thread_time()
    job(repeats)
    return (time.thread_time() - start) / repeats


def compare(library: ctypes.CDLL, name: str, shape: tuple[int, ...], turns: int) -> list[float]:
    """The least times of ndfuse, the direct calls and NumPy."""
    rng = np.random.default_rng(0)
    a = rng.normal(size=shape)
    if name in ("cholesky", "eigh"):
        a = a @ a.mT + np.eye(shape[-1])
    b = rng.normal(size=(*shape[:-1], 1) if len(shape) > 2 else shape[0])
    arrays = (a, np.ascontiguousarray(a.mT), b)
    sizes = (math.prod(shape[:-2]), *shape[-2:])
    problem = Problem(name.encode(), *(array.ctypes.data for array in arrays), *sizes)
    library.prepare(ctypes.byref(problem))

    def numpy_job(repeats: int) -> Array:
        function = NUMPY[name]
        for _ in range(repeats):
            result = function(a, b)
        return np.asarray(result)

    jobs = [functools.partial(library.run, 0), functools.partial(library.run, 1)]
    results = np.ravel(numpy_job(1)).real
    # Eigenvalues come in no set order.
    expected = results if name == "eig" else results[-1]
    if not all(np.isclose(job(1), expected, rtol=1e-6).any() for job in jobs):
        sys.exit(f"{name} of {shape}: the results disagree")
    timed: list[Callable[[int], Any]] = [*jobs, numpy_job]
    repeats = [math.ceil(1e-3 / seconds(job, 1)) for job in timed]
    rounds = turns if seconds(jobs[1], 1) < 0.02 else math.ceil(turns / 5)
    times = [list(map(seconds, timed, repeats)) for _ in range(rounds)]
    return [min(column) for column in zip(*times, strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library")
    parser.add_argument("--filter", default="", help="a regular expression, as in 'solve 4x4'")
    parser.add_argument("--turns", type=int, default=25)
    arguments = parser.parse_args()
    library = ctypes.CDLL(arguments.library)
    library.run.restype = ctypes.c_double
    print(f"NumPy {np.__version__}, float64; ndfuse's time, and that time over each peer's")
    print(f"{'':24}{'us':>12}{'direct':>8}{'NumPy':>8}")
    for name in NUMPY:
        for shape in shapes(name):
            label = f"{name} {'x'.join(map(str, shape))}"
            if re.search(arguments.filter, label):
                ours, direct, numpy = compare(library, name, shape, arguments.turns)
                print(f"{label:24}{ours * 1e6:12.2f}{ours / direct:8.2f}{ours / numpy:8.2f}")


if __name__ == "__main__":
    main()
