"""Compares every function with NumPy or PyTorch. NDFUSE_TEST_SEED picks other inputs."""

import importlib
import os
import unittest
import warnings
import zlib
from pathlib import Path

import numpy as np
from inputs import CASES, Case, Source, limits, widened
from library import ENTRIES, call, dtype_named, name_of

for path in Path(__file__).parent.glob("*_cases.py"):
    importlib.import_module(path.stem)

SEED = int(os.environ.get("NDFUSE_TEST_SEED", "0"))
CASES_EACH = 24


def agreement(actual, expected, case):
    agrees = actual == expected
    if expected.dtype.kind == "f" and case.signed_zeros:
        agrees &= np.signbit(actual) == np.signbit(expected)
    if expected.dtype.kind in "fc":
        info = limits(expected.dtype)
        size = np.maximum(np.abs(widened(expected)), info.tiny) + case.floor
        near = np.abs(widened(actual) - widened(expected)) <= case.ulps * size * info.eps
        agrees |= near & np.isfinite(expected) & (actual != expected)
        agrees |= np.isnan(actual) & np.isnan(expected)
    if expected.dtype.kind == "c":
        # Libraries differ over which parts of a result that is not finite are NaN.
        agrees |= ~np.isfinite(actual) & ~np.isfinite(expected)
    return agrees


def difference(results, case):
    """The first way in which the results are wrong, or None."""
    wanted = case.expected if isinstance(case.expected, list) else [case.expected]
    results = case.canonical(results)
    if len(results) != len(wanted):
        return f"{len(results)} results, not {len(wanted)}"
    for number, (actual, expected) in enumerate(zip(results, map(np.asarray, wanted), strict=True)):
        forms = [(name_of(each.dtype), each.shape) for each in (actual, expected)]
        if forms[0] != forms[1]:
            return f"result {number} is {forms[0]}, not {forms[1]}"
        wrong = np.argwhere(~np.asarray(agreement(actual, expected, case)))
        if len(wrong):
            at = tuple(wrong[0].tolist())
            given = [element(each, actual.shape, at) for each in case.arguments]
            return f"result {number} at {at} is {actual[at]!r}, not {expected[at]!r}; given {given}"
    return None


def element(argument, shape, at):
    if not isinstance(argument, np.ndarray):
        return argument
    try:
        return np.broadcast_to(argument, shape)[at]
    except ValueError:
        return f"shape {argument.shape}"


class Differential(unittest.TestCase):
    def setUp(self):
        warnings.simplefilter("ignore", RuntimeWarning)

    def test_every_case_has_a_function(self):
        self.assertEqual(set(CASES), {name for name, _ in ENTRIES})

    def test_a_wrong_result_is_noticed(self):
        x = np.float32([1, 0])
        self.assertIsNone(difference([x], Case((), x, signed_zeros=True)))
        for wrong in (x + 1e-6, x[:1], np.float64(x), np.float32([1, -0.0]), x * np.nan):
            self.assertIsNotNone(difference([wrong], Case((), x, 4, signed_zeros=True)))

    def test_every_function(self):
        for name, dtype in ENTRIES:
            rng = np.random.default_rng([SEED, zlib.crc32(f"{name}:{dtype}".encode())])
            with self.subTest(name=name, dtype=dtype):
                for number in range(CASES_EACH):
                    case = CASES[name](name, Source(rng, dtype_named(dtype), number))
                    if fault := difference(call(name, *case.arguments, rng=rng), case):
                        self.fail(f"case {number}: {fault}")


if __name__ == "__main__":
    unittest.main()
