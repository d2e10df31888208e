"""The layers of nn.hpp, beside PyTorch's."""

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch
from inputs import Case, Source, case, tensor
from library import rounded
from numpy.typing import NDArray
from product_cases import matmul_shapes
from torch.nn import functional

Array = NDArray[Any]
Sizes = tuple[int, ...]
MODES = ("nearest", "nearest-exact", "linear", "bilinear")


def summed(function: Callable[..., torch.Tensor], arrays: tuple[Array, ...], *rest: object) -> Case:
    """Rounding may grow with the sum of the terms' sizes. 16-bit floats round only the result."""
    expected = rounded(function(*map(tensor, arrays)).numpy(), arrays[0].dtype)
    sizes = np.abs(function(*(tensor(np.abs(each)) for each in arrays)).numpy())
    if arrays[0].dtype.itemsize == 2:
        return Case((*arrays, *rest), expected, 1, sizes / 1000)
    return Case((*arrays, *rest), expected, 4, sizes)


def each_axis(source: Source, axes: int, low: int, high: int) -> Sizes:
    return tuple(source.between(low, high) for _ in range(axes))


def image_shape(source: Source, channels: int, size: Sizes, dilation: Sizes) -> Sizes:
    """At least one window fits. There may be no batch axis."""
    extents = [
        gap * (taps - 1) + source.between(1, 45 if source.flag() else 5)
        for taps, gap in zip(size, dilation, strict=True)
    ]
    return (*each_axis(source, source.flag(), 1, 2), channels, *extents)


@case("linear")
def linear(_: str, source: Source) -> Case:
    inputs, outputs = source.rng.choice([1, 5, 64, 70, 200], 2).tolist()
    x = source.plain((*each_axis(source, source.between(0, 2), 1, 5), inputs))
    weight = source.plain((outputs, inputs)).astype(np.float16)
    return summed(functional.linear, (x, weight, source.plain((outputs,))))


@case("matmul_of_bytes")
def matmul_of_bytes(_: str, source: Source) -> Case:
    a_shape, b_shape = matmul_shapes(source)
    a, b = source.varied(a_shape), source.rng.integers(0, 256, b_shape, np.uint8)
    return Case((a, b), a.astype(np.int32) @ b.astype(np.int32))


@case("conv1d", "conv2d")
def convolution(name: str, source: Source) -> Case:
    warnings.filterwarnings("ignore", "Using padding='same'")
    axes = int(name[-2])
    groups, channels, filters = source.between(1, 3), source.between(1, 4), source.between(1, 8)
    size, dilation = each_axis(source, axes, 1, 4), each_axis(source, axes, 1, 2)
    is_same = source.number % 4 == 0
    stride = each_axis(source, axes, 1, 1 if is_same else 3)
    padding = () if is_same else each_axis(source, axes, 0, 3)
    arrays = (
        source.plain(image_shape(source, groups * channels, size, dilation)),
        source.plain((groups * filters, channels, *size)),
        source.plain((groups * filters,)),
    )
    options = {"stride": stride, "padding": padding or "same", "dilation": dilation}
    function = partial(getattr(functional, name), groups=groups, **options)
    return summed(function, arrays, stride, padding, dilation, groups)


@case("max_pool1d", "max_pool2d", "avg_pool1d", "avg_pool2d")
def pooling(name: str, source: Source) -> Case:
    axes, is_max = int(name[-2]), name.startswith("max")
    size, stride = each_axis(source, axes, 1, 4), each_axis(source, axes, 1, 3)
    padding = tuple(source.between(0, taps // 2) for taps in size)
    dilation = each_axis(source, axes, 1, 2 if is_max else 1)
    shape, ceil_mode = image_shape(source, source.between(1, 3), size, dilation), source.flag()
    function = partial(
        getattr(functional, name),
        kernel_size=size,
        stride=stride,
        padding=padding,
        ceil_mode=bool(ceil_mode),
    )
    if is_max:
        x = source.varied(shape, 0.03)
        expected = function(tensor(x), dilation=dilation).numpy().astype(x.dtype)
        return Case((x, size, stride, padding, dilation, ceil_mode), expected)
    counts_padding, divisor = source.flag(), 5 * (axes == 2 and source.number % 5 == 0)
    function = partial(function, count_include_pad=bool(counts_padding))
    if divisor:
        function = partial(function, divisor_override=divisor)
    rest = (size, stride, padding, ceil_mode, counts_padding, divisor)
    return summed(function, (source.plain(shape),), *rest)


@case("adaptive_max_pool1d", "adaptive_max_pool2d", "adaptive_avg_pool1d", "adaptive_avg_pool2d")
def adaptive_pooling(name: str, source: Source) -> Case:
    size = each_axis(source, int(name[-2]), 1, 1 if source.number % 4 == 0 else 7)
    extents = [
        count * source.between(1, 4) + source.flag() * source.between(0, 3) for count in size
    ]
    x = source.plain((2, 3, *(extents[::-1] if source.number % 3 == 0 else extents)))
    function = partial(getattr(functional, name), output_size=size)
    if "max" in name:
        return Case((x, size), function(torch.from_numpy(x)).numpy())
    return summed(function, (x,), size)


@case("interpolate")
def interpolate(_: str, source: Source) -> Case:
    """The nearest modes pick the pixels that PyTorch picks from an image of floats."""
    axes = source.between(1, 2)
    x = source.plain((2, 2, *each_axis(source, axes, 4, 30)))
    mode = source.flag() if source.dtype.kind != "f" or source.flag() else axes + 1
    align_corners = int(mode > 1 and source.flag())
    size = each_axis(source, axes * source.flag(), 1, 50)
    factor = float(source.rng.choice([0.5, 0.7, 1.5, 2, 2.3]))
    expected = functional.interpolate(
        torch.from_numpy(x if mode > 1 else np.arange(x.size, dtype=np.float32).reshape(x.shape)),
        size or None,
        None if size else factor,
        MODES[mode],
        bool(align_corners) or None,
    ).numpy()
    arguments = (x, size, factor, mode, align_corners)
    if mode < 2:
        return Case(arguments, x.ravel()[expected.astype(np.int64)])
    return Case(arguments, expected, 4, max(x.shape) * np.abs(x).max())


@case("attention")
def attention(_: str, source: Source) -> Case:
    queries, keys = source.rng.choice([1, 1, 3, 17, 70, 110], 2).tolist()
    features, outputs = source.rng.choice([1, 5, 16, 40], 2).tolist()
    key_heads, group = source.between(1, 2), source.between(1, 3)
    query = source.plain((2, key_heads * group, queries, features))
    key = source.plain((2, key_heads, keys, features))
    value = source.plain((2, key_heads, keys, outputs))
    mask_shape = (*source.broadcastable(query.shape[:2]), queries if source.flag() else 1, keys)
    added, allowed = source.plain(mask_shape), source.mask(mask_shape)
    is_causal, scale = source.flag(), 0.5 / features
    function = partial(
        functional.scaled_dot_product_attention, *map(tensor, (query, key, value)), enable_gqa=True
    )
    results = [
        function(is_causal=bool(is_causal), scale=scale),
        function(tensor(added).expand(*query.shape[:3], keys)),
        function(torch.from_numpy(allowed).expand(*query.shape[:3], keys)),
    ]
    expected = [rounded(result.numpy(), source.dtype) for result in results]
    arguments = (query, key, value, added, is_causal, scale, allowed)
    # An error in a score, which may be 20, becomes a relative one in its weight.
    floor = float(np.abs(value).max())
    if source.dtype.itemsize == 2:
        return Case(arguments, expected, 1, floor / 100)
    return Case(arguments, expected, 32, floor)
