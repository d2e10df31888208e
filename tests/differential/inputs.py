"""Seeded inputs, and the form of a case."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from library import name_of, rounded

CASES = {}


@dataclass
class Case:
    """An error may be `ulps` of the expected value, and as many again of `floor`.

    Where results are not unique, as eigenvectors are not, `canonical` gives forms that are.
    """

    arguments: tuple
    expected: object
    ulps: float = 0
    floor: float = 0
    signed_zeros: bool = False
    canonical: Callable = list


def case(*names):
    """Registers a function from a name and a Source to a Case."""

    def register(function):
        CASES.update(dict.fromkeys(names, function))
        return function

    return register


def limits(dtype):
    return torch.finfo(torch.bfloat16) if name_of(dtype) == "bfloat16" else np.finfo(dtype)


def real_type(dtype):
    """The type of a quotient or a mean."""
    return dtype if dtype.kind in "fc" else np.dtype(np.float64)


def widened(array):
    """With more precision than any result has."""
    return array.astype(np.clongdouble if array.dtype.kind == "c" else np.longdouble)


def tensor(array):
    return torch.from_numpy(array.astype(np.complex128 if array.dtype.kind == "c" else np.float64))


def special_values(dtype):
    if dtype.kind == "b":
        return np.array([False, True])
    if dtype.kind in "iu":
        info = np.iinfo(dtype)
        small = [0, 1, 2, 7, info.bits - 1, info.bits] + ([-1, -2, -9] if info.min else [])
        return np.array([*small, info.min, info.min + 1, info.max - 1, info.max], dtype)
    info = limits(dtype)
    tiny, eps = float(info.tiny), float(info.eps)
    sizes = [0, tiny * eps, tiny, eps, 0.5, 1 - eps, 1, 1.5, 2, 2.5, 3, 10, 88.5, 100, 709.5, 711]
    sizes += [np.pi / 2, np.pi, 1 / eps + 1, float(info.max) / 3, float(info.max), np.inf]
    return rounded([*sizes, *(-size if size else -0.0 for size in sizes), np.nan], dtype)


@dataclass
class Source:
    rng: np.random.Generator
    dtype: np.dtype
    number: int  # Of the case, for each function and type.

    def between(self, low, high):
        return int(self.rng.integers(low, high + 1))

    def flag(self):
        return self.between(0, 1)

    def shape(self, least_rank=0, least_extent=0, most_rank=4):
        """Small, or with one axis that is longer than a batch, a tile or a chunk."""
        shape = [self.between(1, 5) for _ in range(self.between(least_rank, most_rank))]
        if shape and self.flag():
            longest = 9001 if len(shape) == 1 else 700 if len(shape) == 2 else 70
            extent = self.rng.choice([least_extent, 17, 67, longest, longest])
            shape[self.between(0, len(shape) - 1)] = int(extent)
        return tuple(shape)

    def axis(self, array):
        return self.between(-array.ndim, array.ndim - 1)

    def axes(self, array):
        chosen = self.rng.permutation(array.ndim)[: self.between(0, array.ndim)]
        return tuple(int(axis) - array.ndim * self.flag() for axis in chosen)

    def broadcastable(self, shape):
        kept = shape[self.between(0, len(shape)) * self.flag() :]
        return tuple(extent if self.between(0, 3) else 1 for extent in kept)

    def plain(self, shape):
        """Values of ordinary size."""
        if self.dtype.kind == "b":
            return self.mask(shape)
        if self.dtype.kind in "iu":
            values = self.rng.integers(-100 if self.dtype.kind == "i" else 0, 100, shape)
        else:
            values = self.rng.normal(size=shape) * 2
        if self.dtype.kind == "c":
            values = values + 2j * self.rng.normal(size=shape)
        return rounded(values, self.dtype)

    def whole(self, shape):
        """Small whole numbers, whose sums are exact and among which there are ties."""
        return rounded(
            self.rng.integers(0 if self.dtype.kind in "bu" else -3, 4, shape), self.dtype
        )

    def varied(self, shape, specials=0.2):
        """Plain values, with a share of special ones. Complex numbers get only ties and zeros."""
        if self.dtype.kind == "c":
            odd = self.whole(shape)
        else:
            odd = self.rng.choice(special_values(self.dtype), shape)
        return rounded(np.where(self.mask(shape, specials), odd, self.plain(shape)), self.dtype)

    def mask(self, shape, share=0.5):
        return np.asarray(self.rng.random(shape) < share)

    def indices(self, shape, extent, dtype=np.int64):
        return np.asarray(self.rng.integers(-extent, extent, shape)).astype(dtype)

    def operands(self, count):
        """Arrays that broadcast together. In the first case they cross every special value."""
        if self.number == 0 and self.dtype.kind != "c":
            values = special_values(self.dtype)
            return (values.reshape(-1, 1), values, values[::-1])[:count]
        shape = self.shape()
        shapes = [shape, *(self.broadcastable(shape) for _ in range(count - 1))]
        return tuple(self.varied(each) for each in shapes)
