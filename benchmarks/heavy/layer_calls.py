"""Times the layers of nn.hpp beside PyTorch's, and prints tables for the manual.

The two take short turns on the same arrays, and a time is the least of the turns. One thread is
timed by its CPU clock. More are timed by the wall clock, and so need an idle machine.
"""

import argparse
import ctypes
import math
import re
import statistics
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import torch
from heavy_calls import Borrowed, Job, looped
from torch.nn import functional

# Channels, filters, the image's side, the kernel's side and the stride.
RESNET_18 = [
    (3, 64, 224, 7, 2),
    (64, 64, 56, 3, 1),
    (64, 128, 56, 3, 2),
    (64, 128, 56, 1, 2),
    (128, 128, 28, 3, 1),
    (128, 256, 28, 3, 2),
    (128, 256, 28, 1, 2),
    (256, 256, 14, 3, 1),
    (256, 512, 14, 3, 2),
    (256, 512, 14, 1, 2),
    (512, 512, 7, 3, 1),
]

FEW_FILTERS = [(3, 16, 256, 3, 1), (16, 16, 128, 3, 1), (32, 1, 128, 3, 1)]

DEPTHWISE = [(32, 32, 112, 3, 1), (384, 384, 14, 3, 1), (96, 96, 29, 7, 1), (960, 960, 7, 5, 1)]

# Query heads, key heads, queries, keys, features and the kind of mask.
ATTENTION = [
    (12, 12, 16, 16, 32, "none"),
    (12, 12, 128, 128, 64, "none"),
    (12, 12, 128, 128, 64, "bool"),
    (12, 12, 512, 512, 64, "causal"),
    (6, 6, 1500, 1500, 64, "none"),
    (2, 2, 4096, 4096, 64, "none"),
    (4, 1, 4096, 4096, 64, "causal"),
    (6, 6, 1, 1500, 64, "none"),
    (6, 6, 4, 1500, 64, "none"),
    (6, 6, 8, 1500, 64, "none"),
    (32, 8, 1, 2048, 128, "none"),
]


@dataclass
class Layer:
    """One of nn.cpp's functions with its arguments, and the same call of PyTorch."""

    label: str
    function: str
    operands: Sequence[torch.Tensor]
    options: Sequence[int]
    theirs: Callable[[], torch.Tensor]


def linear_layers(row_counts: Sequence[int], is_bfloat16: bool) -> Iterator[Layer]:
    """PyTorch's weights are float32 in both cases."""
    narrow = torch.randn(4096, 1024).bfloat16()
    weight, bias = narrow.float(), torch.randn(4096)
    for rows in row_counts:
        x = torch.randn(rows, 1024)
        operands = [x, narrow if is_bfloat16 else weight, bias]
        theirs = partial(functional.linear, x, weight, bias)
        yield Layer(f"{rows} x 1024 to 4096", "linear", operands, [is_bfloat16], theirs)


def byte_products() -> Iterator[Layer]:
    weight = torch.randint(-128, 128, (2039, 1021), dtype=torch.int8)
    for name, b in (("transposed", weight.T), ("row-major", weight.T.contiguous())):
        for rows in (1, 7, 33, 384):
            a = torch.randint(-128, 128, (rows, 1021), dtype=torch.int8)
            theirs = partial(torch._int_mm, a, b)
            yield Layer(f"{rows} x 1021 to 2039, {name}", "bytes", [a, b], [], theirs)
    for rows, depth, columns in ((100_000, 32, 16), (20_000, 64, 64)):
        a = torch.randint(-128, 128, (rows, depth), dtype=torch.int8)
        b = torch.randint(-128, 128, (depth, columns), dtype=torch.int8)
        theirs = partial(torch._int_mm, a, b)
        yield Layer(f"{rows} x {depth} to {columns}, row-major", "bytes", [a, b], [], theirs)


def convolutions(
    shapes: Sequence[tuple[int, ...]],
    is_depthwise: bool,
    layout: torch.memory_format = torch.contiguous_format,
) -> Iterator[Layer]:
    for channels, filters, side, size, stride in shapes:
        groups = channels if is_depthwise else 1
        x = torch.randn(1, channels, side, side).contiguous(memory_format=layout)
        weight = torch.randn(filters, channels // groups, size, size)
        label = f"{channels} x {side} x {side} to {filters}, kernel {size}, stride {stride}"
        theirs = partial(functional.conv2d, x, weight, None, stride, size // 2, 1, groups)
        yield Layer(label, "conv2d", [x, weight], [stride, size // 2, groups], theirs)


def attention_layers() -> Iterator[Layer]:
    for heads, key_heads, queries, keys, features, mask in ATTENTION:
        query = torch.randn(1, heads, queries, features)
        key, value = torch.randn(2, 1, key_heads, keys, features)
        allowed = torch.rand(queries, keys) < 0.8 if mask == "bool" else None
        theirs = partial(
            functional.scaled_dot_product_attention,
            query,
            key,
            value,
            allowed,
            is_causal=mask == "causal",
            enable_gqa=heads != key_heads,
        )
        operands = [each for each in (query, key, value, allowed) if each is not None]
        label = f"{heads}:{key_heads} heads of {features}, {queries} x {keys}, mask {mask}"
        yield Layer(label, "attention", operands, [mask == "causal", mask == "bool"], theirs)


def resampling_layers() -> Iterator[Layer]:
    x, small = torch.randn(1, 64, 112, 112), torch.randn(1, 512, 7, 7)
    maximum = partial(functional.max_pool2d, x, 3, 2, 1)
    yield Layer("max, 64 x 112 x 112, kernel 3, stride 2", "pool", [x], [3, 2, 1], maximum)
    average = partial(functional.avg_pool2d, x, 2)
    yield Layer("average, 64 x 112 x 112, kernel 2", "pool", [x], [2, 2, 0], average)
    adaptive = partial(functional.adaptive_avg_pool2d, small, 1)
    yield Layer("adaptive average, 512 x 7 x 7 to 1", "resize", [small], [1, 2], adaptive)
    last = torch.randn(1, 55, 55, 67).permute(0, 3, 1, 2)
    maximum = partial(functional.max_pool2d, last, 3, 2, 1)
    label = "max, 67 x 55 x 55, channels last, kernel 3, stride 2"
    yield Layer(label, "pool", [last], [3, 2, 1], maximum)
    adaptive = partial(functional.adaptive_avg_pool2d, last, 7)
    label = "adaptive average, 67 x 55 x 55 to 7, channels last"
    yield Layer(label, "resize", [last], [7, 2], adaptive)
    for method, mode in enumerate(("nearest", "bilinear")):
        resize = partial(functional.interpolate, x, 160, mode=mode)
        yield Layer(f"{mode}, 64 x 112 x 112 to 160", "resize", [x], [160, method], resize)
    for source, size in ((small, 15), (torch.randn(1, 256, 64, 64), 32)):
        channels, side = source.shape[1:3]
        last = source.contiguous(memory_format=torch.channels_last)
        for name, image in (("first", source), ("last", last)):
            resize = partial(functional.interpolate, image, size, mode="bilinear")
            label = f"bilinear, {channels} x {side} x {side} to {size}, channels {name}"
            yield Layer(label, "resize", [image], [size, 1], resize)


def borrowed(tensor: torch.Tensor) -> Borrowed:
    vector = ctypes.c_int64 * tensor.ndim
    return Borrowed(tensor.data_ptr(), tensor.ndim, vector(*tensor.shape), vector(*tensor.stride()))


def least_microseconds(jobs: Sequence[Job], turns: int) -> list[float]:
    """A turn lasts a millisecond or more."""
    clock = time.thread_time if torch.get_num_threads() == 1 else time.perf_counter
    least = [math.inf] * len(jobs)
    for _ in range(turns):
        for which, job in enumerate(jobs):
            count = max(math.ceil(1000 / least[which]), 1)
            start = clock()
            job(count)
            least[which] = min(least[which], (clock() - start) / count * 1e6)
    return least


def time_layer(library: ctypes.CDLL, layer: Layer, turns: int) -> float:
    """Prints a row, and returns its ratio."""
    expected = layer.theirs().contiguous()
    out = torch.zeros_like(expected)
    operands = (Borrowed * len(layer.operands))(*map(borrowed, layer.operands))
    arguments = (ctypes.pointer(borrowed(out)), operands, *map(ctypes.c_int64, layer.options))

    def job(count: int) -> None:
        library[f"ndfuse_{layer.function}"](ctypes.c_int64(count), *arguments)

    job(0)
    tolerance = 1e-4 * expected.abs().max().item() if expected.is_floating_point() else 0
    if not torch.allclose(out, expected, rtol=0, atol=tolerance):
        sys.exit(f"{layer.label}: the answer is not PyTorch's")
    ours, theirs = least_microseconds([job, looped(layer.theirs)], turns)
    print(f"| {layer.label} | {ours:,.1f} | {theirs:,.1f} | {ours / theirs:.2f} |", flush=True)
    return ours / theirs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--filter", default="", help="a regular expression for the tables' titles")
    parser.add_argument("--turns", type=int, default=9)
    parser.add_argument("--every-row-count", action="store_true", help="of linear, from 1 to 256")
    arguments = parser.parse_args()
    library = ctypes.CDLL(arguments.library)
    torch.set_num_threads(arguments.threads)
    if hasattr(library, "omp_set_num_threads"):  # Its OpenMP may be another than PyTorch's.
        library.omp_set_num_threads(arguments.threads)
    torch.manual_seed(0)
    some_rows = [1, 2, 3, 4, 5, 8, 16, 32, 50, 64, 128, 192, 256]
    row_counts = range(1, 257) if arguments.every_row_count else some_rows
    tables = {
        "linear, float32": linear_layers(row_counts, False),
        "linear, bfloat16": linear_layers(some_rows, True),
        "int8 products": byte_products(),
        "ResNet-18": convolutions(RESNET_18, False),
        "ResNet-18, channels last": convolutions(RESNET_18, False, torch.channels_last),
        "few filters, channels last": convolutions(FEW_FILTERS, False, torch.channels_last),
        "depthwise": convolutions(DEPTHWISE, True),
        "attention": attention_layers(),
        "pooling and resizing": resampling_layers(),
    }
    print(f"PyTorch {torch.__version__}, {arguments.threads} thread(s)")
    for title, layers in tables.items():
        if re.search(arguments.filter, title):
            print(f"\n| {title} | ndfuse, µs | PyTorch, µs | Ratio |\n|---|---|---|---|")
            ratios = [time_layer(library, layer, arguments.turns) for layer in layers]
            mean = statistics.geometric_mean(ratios)
            print(f"\nGeometric mean {mean:.2f}, highest {max(ratios):.2f}")


if __name__ == "__main__":
    main()
