"""The solvers and decompositions, beside numpy.linalg in double precision.

The other names of nd::linalg are functions of the core, and have their cases with those.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from inputs import Case, Source, case
from numpy.typing import NDArray

Array = NDArray[Any]
Results = list[Array]

# On both sides of the limits between lanes and LAPACK, and past the tiles of a transposition.
EXTENTS = (0, 1, 2, 3, 3, 4, 4, 5, 8, 9, 17, 40, 70)
STACKS = ((), (), (1,), (3,), (19,), (2, 3), (3, 1, 2), (0,), (2, 0))


def solved_type(source: Source) -> np.dtype[Any]:
    if source.dtype.kind not in "fc":
        return np.dtype(np.float64)
    return np.promote_types(source.dtype, np.float32)


def real_type(source: Source) -> np.dtype[Any]:
    return np.finfo(solved_type(source)).dtype


def complex_type(source: Source) -> np.dtype[Any]:
    return np.promote_types(solved_type(source), np.complex64)


def precise(array: Array) -> Array:
    return array.astype(np.promote_types(array.dtype, np.float64))


def adjoint(array: Array) -> Array:
    return np.conj(array).mT


def identity(like: Array, extent: int) -> Array:
    return np.broadcast_to(np.eye(extent, dtype=like.dtype), (*like.shape[:-2], extent, extent))


def extent(source: Source) -> int:
    return int(source.rng.choice(EXTENTS))


def stack(source: Source) -> tuple[int, ...]:
    return STACKS[source.between(0, len(STACKS) - 1)]


def orthonormal(source: Source, shape: Sequence[int]) -> Array:
    values = source.rng.normal(size=shape)
    if source.dtype.kind == "c":
        values = values + 1j * source.rng.normal(size=shape)
    return np.linalg.qr(values).Q


def matrices(source: Source, square: bool = False, any_rank: bool = False) -> Array:
    """Their singular values are from 1 to 2, or with `any_rank` some are 0."""
    rows = extent(source)
    columns = rows if square else extent(source)
    outer, count = stack(source), min(rows, columns)
    values = source.rng.uniform(1, 2, (*outer, 1, count))
    if any_rank:
        values *= source.mask(values.shape, 0.8)
    left, right = (orthonormal(source, (*outer, size, count)) for size in (rows, columns))
    scale = 50 if source.dtype.kind == "i" else 1
    return np.asarray(left * values @ adjoint(right) * scale, source.dtype)


def right_sides(source: Source, a: Array) -> Array:
    """A vector, or matrices whose stack is shorter or longer than that of a."""
    outer = source.broadcastable(a.shape[:-2]) if source.flag() else (2, *a.shape[:-2])
    columns = int(source.rng.choice([0, 1, 2, 8, 9]))
    return source.plain((*outer, a.shape[-2], columns) if source.between(0, 2) else a.shape[-2:-1])


def near(
    arguments: tuple[Any, ...],
    expected: Results,
    canonical: Callable[[Results], Results] = list,
) -> Case:
    """An error may be in proportion to the extent, and to the largest element expected."""
    size = max(float(np.abs(each).max(initial=0)) for each in expected)
    ulps = 8 + 2 * max(arguments[0].shape[-2:])
    return Case(arguments, expected, ulps, size, canonical=canonical)


@case("linalg.solve")
def solve(_: str, source: Source) -> Case:
    a = matrices(source, square=True)
    b = right_sides(source, a)
    return near((a, b), [np.linalg.solve(precise(a), precise(b)).astype(solved_type(source))])


@case("linalg.inv")
def inv(_: str, source: Source) -> Case:
    a = matrices(source, square=True)
    return near((a,), [np.linalg.inv(precise(a)).astype(solved_type(source))])


@case("linalg.det")
def det(_: str, source: Source) -> Case:
    a = matrices(source, square=True)
    expected = np.asarray(np.linalg.det(precise(a)), solved_type(source))
    # NumPy takes the exponential of a sum of logarithms, which costs it digits.
    return Case((a,), expected, 16 + 20 * a.shape[-1])


@case("linalg.slogdet")
def slogdet(_: str, source: Source) -> Case:
    a = matrices(source, square=True)
    sign, logarithm = np.linalg.slogdet(precise(a))
    return near((a,), [np.asarray(sign, a.dtype), np.asarray(logarithm, real_type(source))])


def with_one_triangle(a: Array, upper: int) -> Array:
    unread = np.tri(a.shape[-1], k=-1, dtype=bool)
    return np.asarray(np.where(unread if upper else unread.T, np.nan, a), a.dtype)


@case("linalg.cholesky")
def cholesky(_: str, source: Source) -> Case:
    root, upper = matrices(source, square=True), source.flag()
    a = root @ adjoint(root)
    expected = np.linalg.cholesky(precise(a), upper=bool(upper)).astype(a.dtype)
    return near((with_one_triangle(a, upper), upper), [expected])


@case("linalg.qr")
def qr(_: str, source: Source) -> Case:
    a, complete = matrices(source, any_rank=True), source.flag()
    inner = np.linalg.qr(a, "complete" if complete else "reduced").Q.shape[-1]

    def canonical(results: Results) -> Results:
        q, r = results
        return [q @ np.triu(r), adjoint(q) @ q, np.tril(r, -1)]

    zeros = np.zeros((*a.shape[:-2], inner, a.shape[-1]), a.dtype)
    return near((a, complete), [a, identity(a, inner), zeros], canonical)


@case("linalg.eigh", "linalg.eigvalsh")
def eigh(name: str, source: Source) -> Case:
    half, upper = matrices(source, square=True, any_rank=True), source.flag()
    a = half + adjoint(half)
    arguments = (with_one_triangle(a, upper), upper)
    values = np.linalg.eigvalsh(precise(a)).astype(real_type(source))
    if name == "linalg.eigvalsh":
        return near(arguments, [values])

    def canonical(results: Results) -> Results:
        w, v = results
        return [w, v * w[..., None, :] @ adjoint(v), adjoint(v) @ v]

    return near(arguments, [values, a, identity(a, a.shape[-1])], canonical)


@case("linalg.eig", "linalg.eigvals")
def eig(name: str, source: Source) -> Case:
    a = matrices(source, square=True)
    values = np.linalg.eigvals(precise(a)).astype(complex_type(source))

    def nearest(w: Array) -> Array:
        """The value that is nearest to each of NumPy's."""
        if w.size == 0:
            return w
        return np.take_along_axis(w, np.abs(values[..., None] - w[..., None, :]).argmin(-1), -1)

    if name == "linalg.eigvals":
        return near((a,), [values], lambda results: [nearest(results[0])])

    def canonical(results: Results) -> Results:
        w, v = results
        return [nearest(w), a @ v - v * w[..., None, :], np.vecdot(v, v, axis=-2)]

    return near((a,), [values, np.zeros(a.shape, values.dtype), np.ones_like(values)], canonical)


@case("linalg.svd", "linalg.svdvals")
def svd(name: str, source: Source) -> Case:
    a, full = matrices(source, any_rank=True), source.flag()
    left, precise_values, right = np.linalg.svd(precise(a), full_matrices=bool(full))
    values = precise_values.astype(real_type(source))
    if name == "linalg.svdvals":
        return near((a,), [values])

    def canonical(results: Results) -> Results:
        u, s, vh = results
        product = u[..., : s.shape[-1]] * s[..., None, :] @ vh[..., : s.shape[-1], :]
        return [s, product, adjoint(u) @ u, vh @ adjoint(vh)]

    expected = [values, a, identity(a, left.shape[-1]), identity(a, right.shape[-2])]
    return near((a, full), expected, canonical)


def tolerances(source: Source, a: Array) -> Array:
    """Each cuts off the singular values that are meant to be 0, or all of them."""
    return np.where(source.mask(source.broadcastable(a.shape[:-2]), 0.8), 1e-3, 1.5)


@case("linalg.pinv")
def pinv(_: str, source: Source) -> Case:
    a = matrices(source, any_rank=True)
    each = tolerances(source, a)
    expected = [np.linalg.pinv(precise(a), rtol=rtol).astype(a.dtype) for rtol in (1e-3, each)]
    return near((a, 1e-3, each), expected)


@case("linalg.matrix_rank")
def matrix_rank(_: str, source: Source) -> Case:
    a = matrices(source)
    a[..., : source.between(0, 2), :] = 0
    each = tolerances(source, a)
    values = np.linalg.svdvals(precise(a))
    largest = values.max(-1, initial=0, keepdims=True)
    cutoffs = (1e-3 * largest, each[..., None] * largest)
    return Case((a, each), [np.asarray((values > cutoff).sum(-1)) for cutoff in cutoffs])


@case("linalg.lstsq")
def lstsq(_: str, source: Source) -> Case:
    a = matrices(source, any_rank=source.flag() == 1)
    b = right_sides(source, a) / 8
    columns = precise(b[:, None] if b.ndim == 1 else b)
    outer = np.broadcast_shapes(a.shape[:-2], columns.shape[:-2])
    each_a, each_b = (np.broadcast_to(x, outer + x.shape[-2:]) for x in (precise(a), columns))
    x = np.empty((*outer, a.shape[-1], columns.shape[-1]), each_a.dtype)
    rank = np.empty(outer, np.int64)
    values = np.empty((*outer, min(a.shape[-2:])), real_type(source))
    for index in np.ndindex(outer):
        fit = np.linalg.lstsq(each_a[index], each_b[index], 1e-3)
        x[index], rank[index], values[index] = fit[0], fit[2], fit[3]
    residuals = (np.abs(each_b - each_a @ x) ** 2).sum(-2).astype(values.dtype)
    solution = (x[..., 0] if b.ndim == 1 else x).astype(a.dtype)
    return near((a, b, 1e-3), [solution, residuals, rank, values])


@case("linalg.matrix_power")
def matrix_power(_: str, source: Source) -> Case:
    a = matrices(source, square=True)
    if a.dtype.kind == "i":
        exponent = source.between(0, 21)
        return Case((a, exponent), np.linalg.matrix_power(a, exponent))
    exponent = source.between(-3, 6)
    return near((a, exponent), [np.linalg.matrix_power(precise(a), exponent).astype(a.dtype)])


@case("linalg.matrix_norm")
def matrix_norm(_: str, source: Source) -> Case:
    a, keep = matrices(source), source.flag()
    order = float(source.rng.choice([1, 2, np.inf]))
    order = -order if source.flag() and min(a.shape[-2:]) > 0 else order
    norms = [np.linalg.matrix_norm(precise(a), keepdims=bool(keep), ord=order)]
    norms += [np.linalg.matrix_norm(precise(a), ord=name) for name in ("nuc", "fro", "fro")]
    expected = [np.asarray(norm, real_type(source)) for norm in norms]
    return Case((a, order, keep), expected, 8 + 2 * max(a.shape[-2:]))


@case("linalg.vector_norm")
def vector_norm(_: str, source: Source) -> Case:
    x, keep = source.plain(source.shape(1)), source.flag()
    axes = source.axes(x) or (0,)
    order = float(source.rng.choice([0, 1, 2, 3, np.inf, *((-1, -np.inf) if x.size else ())]))
    expected = np.linalg.vector_norm(precise(x), axis=axes, keepdims=bool(keep), ord=order)
    return Case((x, axes, order, keep), np.asarray(expected, real_type(source)), 64)


@case("linalg.trace")
def trace(_: str, source: Source) -> Case:
    a = source.whole((*stack(source), extent(source), extent(source)))
    offset = source.between(-4, 4)
    return Case((a, offset), np.linalg.trace(a, offset=offset))
