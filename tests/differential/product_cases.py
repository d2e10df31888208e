"""The products of linear algebra."""

import numpy as np
from inputs import Case, case, widened
from library import rounded


def factor(source, shape):
    """Integers overflow, and about half of a product of bools is true."""
    if source.dtype.kind == "b":
        return source.mask(shape, (1 + max(shape)) ** -0.5)
    return source.varied(shape) if source.dtype.kind in "iu" else source.plain(shape)


def summed(function, a, b, *arguments):
    """Rounding may grow with the sum of the terms' sizes. 16-bit floats round only the result."""
    if a.dtype.kind not in "fc":
        return Case((a, b, *arguments), function(a, b))
    sizes = function(np.abs(widened(a)), np.abs(widened(b)))
    expected = rounded(function(widened(a), widened(b)), a.dtype)
    if a.dtype.itemsize == 2:
        return Case((a, b, *arguments), expected, 1, sizes / 1000)
    return Case((a, b, *arguments), expected, 4, sizes)


def matmul_shapes(source):
    rows, depth, columns = source.rng.choice([0, 1, 2, 3, 4, 7, 7, 17, 33, 40], 3).tolist()
    if source.number % 8 == 0:
        depth = 777  # Of several blocks.
    stack = tuple(source.between(1, 3) for _ in range(source.between(0, 2)))
    a = (*source.broadcastable(stack), rows, depth) if source.between(0, 5) else (depth,)
    b = (*source.broadcastable(stack), depth, columns) if source.between(0, 5) else (depth,)
    return a, b


@case("matmul")
def matmul(_, source):
    return summed(np.matmul, *(factor(source, shape) for shape in matmul_shapes(source)))


@case("mixed_matmul")
def mixed_matmul(_, source):
    a, b = (source.whole(shape) for shape in matmul_shapes(source))
    return Case((a, np.float32(b) / 4), a @ (np.float32(b) / 4))


@case("vecdot")
def vecdot(_, source):
    shape = source.shape(1)
    other = list(source.broadcastable(shape)) or [1]
    axis = -source.between(1, len(other))
    other[axis] = shape[axis]
    a, b = factor(source, shape), factor(source, other)
    return summed(lambda x, y: np.vecdot(x, y, axis=axis), a, b, axis)


@case("tensordot")
def tensordot(_, source):
    a = factor(source, source.shape())
    a_axes = source.axes(a)
    shape = [source.between(1, 5) for _ in range(len(a_axes) + source.between(0, 2))]
    b_axes = tuple(source.rng.permutation(len(shape))[: len(a_axes)].tolist())
    for a_axis, b_axis in zip(a_axes, b_axes, strict=True):
        shape[b_axis] = a.shape[a_axis]
    b = factor(source, shape)
    return summed(lambda x, y: np.tensordot(x, y, (a_axes, b_axes)), a, b, a_axes, b_axes)


@case("tensordot_count")
def tensordot_count(_, source):
    a = factor(source, source.shape())
    count = source.between(0, a.ndim)
    b = factor(source, (*a.shape[a.ndim - count :], *(2, 5)[: source.between(0, 2)]))
    return summed(lambda x, y: np.tensordot(x, y, count), a, b, count)


@case("cross")
def cross(_, source):
    """Real products round once each, so they have NumPy's bits."""
    shape = list(source.shape(1))
    other = list(source.broadcastable(shape)) or [1]
    axis = -source.between(1, len(other))
    shape[axis] = other[axis] = 3
    values = source.whole if source.dtype.kind == "c" else source.varied
    a, b = values(shape), values(other)
    return Case((a, b, axis), np.cross(a, b, axis=axis))


@case("kron")
def kron(_, source):
    a = source.varied(source.shape(most_rank=3))
    b = source.varied([source.between(0, 4) for _ in range(source.between(0, 3))])
    return Case((a, b), np.kron(a, b), signed_zeros=True)


@case("trace")
def trace(_, source):
    x, offset = source.whole(source.shape(2, most_rank=2)), source.between(-6, 6)
    return Case((x, offset), np.trace(x, offset))


@case("outer")
def outer(_, source):
    a, b = source.varied(source.shape()), source.varied((3, 2)[: source.between(0, 2)])
    return Case((a, b), np.outer(a, b), signed_zeros=True)
