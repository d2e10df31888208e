"""The calls that time_calls.py times: their arguments at any size, and NumPy's form of each."""

import dataclasses
import functools
import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Shape = int | tuple[int, ...]
Option = Any  # A keyword argument of `vectors` or `matrices`.


@dataclasses.dataclass
class Arguments:
    """Those of the C++ files' CALL. One that a call does not use stays None."""

    x: Any = None
    y: Any = None
    i: Any = None
    mask: Any = None
    n: int = 0


class Inputs:
    """Makes arrays of one dtype, with about `size` elements."""

    def __init__(self, dtype: str, size: int) -> None:
        self.dtype = np.dtype(dtype)
        self.size = size
        self.random = np.random.default_rng(0)
        rows = math.isqrt(size * 2 // 3)
        self.matrix = (rows, size // rows)

    def rows_of(self, length: int) -> tuple[int, int]:
        return max(self.size // length, 2), length

    def values(self, shape: Shape | None = None, low: float = -3, high: float = 3) -> Array:
        """Integers ignore the limits. They are positive, and many are distinct."""
        shape = self.size if shape is None else shape
        if self.dtype.kind == "b":
            return self.flags(shape, 0.5)
        if self.dtype.kind in "iu":
            limit = min(np.iinfo(self.dtype).max, 10**9)
            return np.asarray(self.random.integers(1, limit, shape, self.dtype))
        parts = self.random.uniform(low, high, shape)
        if self.dtype.kind == "c":
            return np.asarray(parts + 1j * self.random.uniform(low, high, shape), self.dtype)
        return np.asarray(parts, self.dtype)

    def indices(self, shape: Shape, limit: int) -> Array:
        return np.asarray(self.random.integers(0, limit, shape))

    def flags(self, shape: Shape, share: float) -> Array:
        return np.asarray(self.random.random(shape) < share)


@dataclasses.dataclass
class Case:
    call: str
    variant: str
    make: Callable[[Inputs], Arguments]
    numpy: Callable[[Arguments], Any]
    is_random: bool = False  # The two sides draw different numbers.


def vectors(inputs: Inputs, low: float = -3, high: float = 3, n: int = 0) -> Arguments:
    x, y = inputs.values(None, low, high), inputs.values(None, low, high)
    return Arguments(x, y, mask=inputs.flags(inputs.size, 0.5), n=n)


def matrices(inputs: Inputs, n: int = 0, length: int = 0) -> Arguments:
    shape = inputs.rows_of(length) if length else inputs.matrix
    return Arguments(inputs.values(shape), inputs.values(shape), n=n)


def of_vectors(
    call: str, numpy: Callable[[Arguments], Any], variant: str = "", **how: Option
) -> Case:
    return Case(call, variant, functools.partial(vectors, **how), numpy)


def of_matrices(
    call: str, numpy: Callable[[Arguments], Any], variant: str = "", **how: Option
) -> Case:
    return Case(call, variant, functools.partial(matrices, **how), numpy)


def along_axes(call: str, numpy: Callable[[Arguments], Any]) -> Iterator[Case]:
    yield of_matrices(call, numpy, "axis 0", n=0)
    yield of_matrices(call, numpy, "axis 1", n=1)
    yield of_matrices(call, numpy, "rows of 5", n=1, length=5)


def plain(call: str, function: Callable[..., Any] | None = None, **how: Option) -> Case:
    """NumPy's function of the same name, unless another is given."""
    function = function or getattr(np, call)
    if getattr(function, "nin", 1) == 2:
        return of_vectors(call, lambda a: function(a.x, a.y), **how)
    return of_vectors(call, lambda a: function(a.x), **how)


def elementary() -> Iterator[Case]:
    for name in ("cbrt", "exp", "exp2", "expm1", "sin", "cos", "tan", "atan", "sinh", "cosh"):
        yield plain(name)
    yield from map(plain, ("tanh", "asinh", "hypot", "logaddexp", "atan2"))
    for name in ("sqrt", "log", "log2", "log10", "log1p", "pow"):
        yield plain(name, low=0.01, high=10)
    for name in ("asin", "acos", "atanh"):
        yield plain(name, low=-0.99, high=0.99)
    yield plain("acosh", low=1, high=10)
    for n in (1, 3, 4):
        yield of_vectors("pow_scalar", lambda a: a.x ** (a.n / 2), f"{n / 2}", low=0.01, n=n)


def arithmetic() -> Iterator[Case]:
    yield from map(plain, ("add", "multiply", "divide", "maximum", "floor_divide", "remainder"))
    yield from map(plain, ("abs", "sign", "floor", "copysign", "nextafter", "less", "isnan"))
    yield from map(plain, ("logical_and", "logical_not"))
    yield plain("round", np.rint)
    yield of_vectors("floor_divide_scalar", lambda a: a.x // a.n, n=7)
    for n in (2, 3):
        yield of_vectors("integer_power", lambda a: a.x**a.n, str(n), n=n)
    yield of_vectors("shift", lambda a: a.x >> a.n, n=3)
    yield of_vectors("clip", lambda a: np.clip(a.x, 1, 2))
    yield of_vectors("equal_scalar", lambda a: a.x == a.n, n=2)
    yield of_vectors("where", lambda a: np.where(a.mask, a.x, a.y))
    for dtype in ("float32", "float64", "float16", "int64", "int32", "uint8", "bool"):
        yield plain(f"to_{dtype}", functools.partial(np.array, dtype=dtype), low=0, high=200)


def complex_numbers() -> Iterator[Case]:
    for name in ("add", "multiply", "divide", "abs", "exp", "log", "sqrt", "sum", "sort"):
        yield plain(f"complex_{name}", getattr(np, name))
    yield from map(plain, ("conj", "angle"))
    yield plain("complex_scale", lambda x: x * 0.5)
    yield plain("complex_square", lambda x: x**2)
    yield plain("complex_formula", lambda x: np.abs(x * x + x))


def reductions() -> Iterator[Case]:
    yield from map(plain, ("sum", "max", "argmax", "mean", "count_nonzero", "diff"))
    yield plain("stddev", np.std)
    yield Case("any", "", lambda s: Arguments(s.flags(s.size, 0)), lambda a: a.x.any())
    yield from along_axes("sum_axis", lambda a: a.x.sum(a.n))
    yield from along_axes("max_axis", lambda a: a.x.max(a.n))
    yield from along_axes("argmax_axis", lambda a: a.x.argmax(a.n))
    yield from along_axes("var_axis", lambda a: a.x.var(a.n))
    yield of_matrices("prod_axis", lambda a: a.x.prod(a.n), n=1, length=5)
    yield of_vectors("cumulative_sum", lambda a: a.x.cumsum())
    yield from along_axes("cumulative_sum", lambda a: a.x.cumsum(a.n))
    yield of_vectors("cumulative_prod", lambda a: a.x.cumprod(), low=0.999, high=1.001)


def products() -> Iterator[Case]:
    def make(inputs: Inputs, shape_of: Callable[[Inputs], Shape], vector_first: bool) -> Arguments:
        matrix = inputs.values(shape_of(inputs))
        if vector_first:
            return Arguments(inputs.values(matrix.shape[0]), matrix)
        return Arguments(matrix, inputs.values(matrix.shape[1]))

    shapes: dict[str, Callable[[Inputs], Shape]] = {
        "square": lambda s: s.matrix,
        "rows of 6": lambda s: s.rows_of(6),
        "rows of 20": lambda s: s.rows_of(20),
        "rows of 50": lambda s: s.rows_of(50),
        "50 rows": lambda s: s.rows_of(50)[::-1],
    }
    for name, shape_of in shapes.items():
        for order, vector_first in (("A x", False), ("x A", True)):
            arguments = functools.partial(make, shape_of=shape_of, vector_first=vector_first)
            yield Case("matmul", f"{order}, {name}", arguments, lambda a: a.x @ a.y)


def sorting() -> Iterator[Case]:
    def few_distinct(inputs: Inputs) -> Arguments:
        return Arguments(inputs.indices(inputs.size, 20).astype(inputs.dtype))

    def ascending(inputs: Inputs, n: int = 0) -> Arguments:
        return Arguments(np.sort(inputs.values()), n=n)

    def search(inputs: Inputs, keys: int) -> Arguments:
        return Arguments(np.sort(inputs.values()), inputs.values(keys or inputs.size))

    def topk(a: Arguments) -> Array:
        best = np.take_along_axis(a.x, np.argpartition(a.x, -a.n)[..., -a.n :], -1)
        return np.take_along_axis(best, np.argsort(best)[..., ::-1], -1)

    # NumPy's default sorts are not stable, and are much faster than those that are.
    sorts: dict[str, Callable[[Arguments], Any]] = {
        "sort": lambda a: np.sort(a.x, a.n),
        "argsort": lambda a: np.argsort(a.x, a.n),
    }
    for call, numpy in sorts.items():
        yield of_vectors(call, numpy)
        yield Case(call, "20 values", few_distinct, numpy)
        yield Case(call, "in order", ascending, numpy)
        yield of_matrices(call, numpy, "rows of 60", n=1, length=60)
        yield from along_axes(call, numpy)
    yield of_vectors("topk", topk, "10", n=10)
    yield Case("topk", "10, in order", functools.partial(ascending, n=10), topk)
    yield Case("topk", "half", lambda s: Arguments(s.values(), n=s.size // 2), topk)
    yield of_matrices("topk", topk, "3 in rows of 200", n=3, length=200)
    yield from map(plain, ("median", "unique_values"))
    yield from along_axes("median_axis", lambda a: np.median(a.x, a.n))
    for variant, keys in (("5 keys", 5), ("many keys", 0)):
        many = functools.partial(search, keys=keys)
        yield Case("searchsorted", variant, many, lambda a: a.x.searchsorted(a.y))
    one = functools.partial(search, keys=1)
    yield Case("searchsorted_scalar", "", one, lambda a: a.x.searchsorted(a.y[0]))
    yield Case("unique_values", "20 values", few_distinct, lambda a: np.unique_values(a.x))
    yield plain("unique_counts", lambda x: np.unique_counts(x).counts)
    yield plain("unique_inverse", lambda x: np.unique_inverse(x).inverse_indices)
    yield Case("bincount", "", few_distinct, lambda a: np.bincount(a.x))
    yield Case(
        "bincount_weights",
        "",
        lambda s: Arguments(s.values(), i=s.indices(s.size, 100)),
        lambda a: np.bincount(a.i, a.x),
    )


def indexing() -> Iterator[Case]:
    def indexed(inputs: Inputs, shape_of: Callable[[Inputs], Shape], axis: int) -> Arguments:
        x = inputs.values(shape_of(inputs))
        return Arguments(x, inputs.values(x.shape), inputs.indices(*[x.shape[axis]] * 2), n=axis)

    def masked(inputs: Inputs, share: float) -> Arguments:
        return Arguments(inputs.values(inputs.matrix), mask=inputs.flags(inputs.matrix, share))

    def put(a: Arguments, key: object, values: object) -> object:
        a.x[key] = values
        return a.x

    def add(a: Arguments) -> object:
        key: Any = (slice(None), a.i) if a.n else a.i
        np.add.at(a.x, key, a.y)
        return a.x

    layouts: dict[str, tuple[Callable[[Inputs], Shape], int]] = {
        "elements": (lambda s: s.size, 0),
        "rows of 3": (lambda s: s.rows_of(3), 0),
        "rows": (lambda s: s.matrix, 0),
        "columns": (lambda s: s.matrix, 1),
    }
    for variant, (shape_of, axis) in layouts.items():
        make = functools.partial(indexed, shape_of=shape_of, axis=axis)
        yield Case("take", variant, make, lambda a: a.x.take(a.i, a.n))
        yield Case("put", variant, make, lambda a: put(a, (..., a.i) if a.n else a.i, a.y))
        yield Case("put_scalar", variant, make, lambda a: put(a, (..., a.i) if a.n else a.i, 1))
        yield Case("index_add", variant, make, add)
    yield Case(
        "take_along_axis",
        "",
        lambda s: Arguments(s.values(s.matrix), i=s.indices(s.matrix, s.matrix[1]), n=1),
        lambda a: np.take_along_axis(a.x, a.i, a.n),
    )
    yield Case(
        "index",
        "",
        lambda s: Arguments(s.values(s.matrix), i=s.indices((2, s.size), s.matrix[0])),
        lambda a: a.x[a.i[0], a.i[1]],
    )
    for share in (0.001, 0.5, 0.99):
        flagged, variant = functools.partial(masked, share=share), f"{share:.1%}"
        yield Case("masked_select", variant, flagged, lambda a: a.x[a.mask])
        yield Case("masked_put", variant, flagged, lambda a: put(a, a.mask, 1))
        yield Case("flatnonzero", variant, flagged, lambda a: np.flatnonzero(a.mask))
        yield Case("nonzero", variant, flagged, lambda a: a.mask.nonzero()[-1])


def making() -> Iterator[Case]:
    def viewed(inputs: Inputs, view: Callable[[Array], Array]) -> Arguments:
        return Arguments(view(inputs.values(inputs.matrix)))

    def counted(inputs: Inputs, most: int) -> Arguments:
        count = inputs.size * 2 // most
        return Arguments(inputs.values(count), i=inputs.indices(count, most + 1))

    def sized(inputs: Inputs) -> Arguments:
        return Arguments(inputs.values(1), n=inputs.size)

    views: dict[str, Callable[[Array], Array]] = {
        "": lambda x: x,
        "transposed": lambda x: x.T,
        "reversed": lambda x: x[:, ::-1],
        "every third": lambda x: x[:, ::3],
    }
    for variant, view in views.items():
        yield Case("copy", variant, functools.partial(viewed, view=view), lambda a: a.x.copy())
    yield from along_axes("concatenate", lambda a: np.concatenate((a.x, a.y), a.n))
    yield of_matrices("stack", lambda a: np.stack((a.x, a.y), a.n), n=2)
    yield of_matrices("pad", lambda a: np.pad(a.x, a.n), n=2)
    yield of_matrices("pad_reflect", lambda a: np.pad(a.x, a.n, "reflect"), n=2)
    yield from along_axes("repeat", lambda a: a.x.repeat(2, a.n))
    for most in (4, 100):
        counts = functools.partial(counted, most=most)
        yield Case("repeat_counts", f"up to {most}", counts, lambda a: a.x.repeat(a.i))
    yield of_matrices("tile", lambda a: np.tile(a.x, (2, 2)))
    yield from along_axes("roll", lambda a: np.roll(a.x, 5, a.n))
    yield of_matrices("tril", lambda a: np.tril(a.x))
    yield Case("zeros", "", sized, lambda a: np.zeros(a.n))
    yield Case("ones", "", sized, lambda a: np.ones(a.n, a.x.dtype))
    yield Case("arange", "", sized, lambda a: np.arange(a.n))
    yield Case("linspace", "", sized, lambda a: np.linspace(0, 1, a.n))
    random = np.random.default_rng(1)
    draws: dict[str, Callable[[Arguments], Any]] = {
        "uniform": lambda a: random.random(a.n, a.x.dtype),
        "normal": lambda a: random.standard_normal(a.n, a.x.dtype),
        "integers": lambda a: random.integers(0, 100, a.n, a.x.dtype),
        "permutation": lambda a: random.permutation(a.n),
    }
    for call, draw in draws.items():
        yield Case(call, "", sized, draw, is_random=True)


def images() -> Iterator[Case]:
    """Calls on arrays whose last axis has three channels."""

    def image(inputs: Inputs, n: int) -> Arguments:
        shape = (inputs.matrix[0], inputs.matrix[1] // 3, 3)
        x, y = inputs.values(shape), inputs.values(shape)
        i = inputs.indices(shape[n], shape[n])
        return Arguments(x, y, i, inputs.flags(shape[:2], 0.5), n)

    calls: dict[str, Callable[[Arguments], Any]] = {
        "take": lambda a: a.x.take(a.i, a.n),
        "concatenate": lambda a: np.concatenate((a.x, a.y), a.n),
        "stack": lambda a: np.stack((a.x, a.y), a.n),
        "repeat": lambda a: a.x.repeat(2, a.n),
        "roll": lambda a: np.roll(a.x, 5, a.n),
        "cumulative_sum": lambda a: a.x.cumsum(a.n),
        "median_axis": lambda a: np.median(a.x, a.n),
    }
    for call, numpy in calls.items():
        for axis in range(3):
            yield Case(call, f"image, axis {axis}", functools.partial(image, n=axis), numpy)
    pixels = functools.partial(image, n=1)
    yield Case("masked_select", "pixels", pixels, lambda a: a.x[a.mask])
    yield Case("pad", "image", pixels, lambda a: np.pad(a.x, a.n))
    yield Case("tile", "image", pixels, lambda a: np.tile(a.x, (2, 2)))


FAMILIES = (
    elementary,
    arithmetic,
    complex_numbers,
    reductions,
    products,
    sorting,
    indexing,
    making,
    images,
)
