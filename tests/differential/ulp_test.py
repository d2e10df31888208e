"""The error of each elementary function, on NumPy's validation sets and on a sweep."""

import csv
import os
import unittest
from pathlib import Path

import numpy as np
from library import ENTRIES, call

# The most that the manual allows on the sweep, in units of the last place of the exact value.
SWEEP_LIMIT = 3.5
NAMES = (
    *("exp", "exp2", "expm1", "log", "log2", "log10", "log1p", "cbrt"),
    *(
        "sin",
        "cos",
        "tan",
        "asin",
        "acos",
        "atan",
        "sinh",
        "cosh",
        "tanh",
        "asinh",
        "acosh",
        "atanh",
    ),
)
FUNCTIONS = [entry for entry in ENTRIES if entry[0] in NAMES and entry[1] in ("float32", "float64")]


def errors(actual, exact):
    nearest = exact.astype(actual.dtype)
    error = np.abs(actual - exact) / np.spacing(np.abs(nearest))
    agrees = (actual == exact) | (~np.isfinite(nearest) & (actual == nearest))
    agrees |= np.isnan(actual) & np.isnan(exact)
    return np.where(agrees, 0, np.nan_to_num(error, nan=np.inf))


def validation_set(folder, name, dtype):
    """Inputs, correct outputs and the steps allowed between those and a result."""
    stem = name.replace("a", "arc", 1) if name.startswith("a") else name
    lines = (folder / f"{stem}.csv").read_text().splitlines()
    rows = [row for row in csv.reader(lines) if row and row[0] == f"np.{dtype}"]
    bits = dtype.replace("float", "uint")
    x, y = (np.array([int(row[i], 16) for row in rows], bits).view(dtype) for i in (1, 2))
    return x, y, np.array([int(row[3]) for row in rows])


def steps_between(a, b):
    def position(x):
        size = np.abs(x).view(f"int{8 * x.itemsize}").astype(object)
        return np.where(np.signbit(x), -size, size)

    return np.where(np.isnan(a) & np.isnan(b), 0, np.abs(position(a) - position(b)))


def sweep(dtype):
    rng = np.random.default_rng(0)
    count = 30_000
    anywhere = np.frombuffer(rng.bytes(count * np.dtype(dtype).itemsize), dtype)
    spans = [rng.uniform(-limit, limit, count) for limit in (1, 3, 100, 750, 1e5)]
    near_one = 1 + rng.normal(size=count) * 10.0 ** rng.integers(-12, 0, count)
    quarter_turns = np.arange(count) * (np.pi / 2)
    return np.concatenate([anywhere, *spans, near_one, quarter_turns], dtype=dtype)


class Ulp(unittest.TestCase):
    def setUp(self):
        self.enterContext(np.errstate(all="ignore"))

    def test_numpy_validation_sets(self):
        if not os.environ.get("NDFUSE_TEST_DATA"):
            self.skipTest("NDFUSE_TEST_DATA is not set")
        folder = Path(os.environ["NDFUSE_TEST_DATA"], "numpy-ulp")
        self.assertEqual({name for name, _ in FUNCTIONS}, set(NAMES))
        for name, dtype in FUNCTIONS:
            with self.subTest(name=name, dtype=dtype):
                x, y, allowed = validation_set(folder, name, dtype)
                steps = steps_between(call(name, x)[0], y)
                worst = np.argmax(steps - allowed)
                self.assertLessEqual(steps[worst], allowed[worst], f"at {x[worst]!r}")

    def test_sweep(self):
        if np.finfo(np.longdouble).nmant <= 52:
            self.skipTest("long double is no more precise than double here")
        for name, dtype in FUNCTIONS:
            with self.subTest(name=name, dtype=dtype):
                x = sweep(dtype)
                error = errors(call(name, x)[0], getattr(np, name)(x.astype(np.longdouble)))
                print(f"{name} {dtype} {error.max():.1f}", end="; ")
                self.assertLessEqual(error.max(), SWEEP_LIMIT, f"at {x[error.argmax()]!r}")


if __name__ == "__main__":
    unittest.main()
