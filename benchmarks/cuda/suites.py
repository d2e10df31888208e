"""The workloads, in two suites.

The speed targets are set on "main". "other" shows whether that speed carries over to shapes and
types that no kernel was tuned on, so do not tune on it.
"""

import peers
import torch
from workload import Entry, Floats, Operand, Workload, bf16, f16, f32, f64


def layer_norms(kind: Floats, *lengths: int) -> list[Entry]:
    return [
        (f"layer_norm {kind.label} {n}", peers.layer_norm, [kind.rows_of(n), kind(n), kind(n)])
        for n in lengths
    ]


def softmaxes(kind: Floats, *lengths: int) -> list[Entry]:
    return [(f"softmax {kind.label} {n}", peers.softmax, [kind.rows_of(n)]) for n in lengths]


def with_residual(kind: Floats, length: int) -> list[Operand]:
    return [kind.rows_of(length), kind.rows_of(length), kind(length), kind(length)]


def indices(count: int, limit: int) -> Operand:
    return Operand(torch.int64, (count,), limit)


MATRIX = f32(16384, 4096)
BF16_MATRIX = bf16(32768, 4096)
SQUARE = f32(8192, 8192)
FEATURE_MAPS = f32(256, 256, 28, 28)
VIDEO = Operand(torch.uint8, (16, 1080, 1920, 3), limit=256)

MAIN: dict[str, list[Entry]] = {
    "elementwise": [
        ("add", peers.add, [MATRIX, MATRIX]),
        ("add bf16", peers.add, [BF16_MATRIX, BF16_MATRIX]),
        ("add, rows of 3 + offset", peers.add, [f32(2**24, 3), f32(3)]),
        ("add, column", peers.add, [MATRIX, f32(16384, 1)]),
        ("add, NCHW + channel", peers.add, [FEATURE_MAPS, f32(256, 1, 1)]),
        ("gelu(x + bias) bf16", peers.biased_gelu, [BF16_MATRIX, bf16(4096)]),
        ("swiglu bf16", peers.swiglu, [BF16_MATRIX]),
        ("cast to bf16", peers.to_bfloat16, [MATRIX]),
        ("where", peers.choose, [MATRIX, MATRIX]),
        ("exp, sin, tanh", peers.elementary, [MATRIX, MATRIX]),
        ("pow", peers.power, [MATRIX, MATRIX]),
        ("five-point stencil", peers.stencil, [SQUARE]),
        ("user's map", peers.gate, [MATRIX, MATRIX]),
    ],
    "layout": [
        ("x + y.T", peers.add_transposed, [SQUARE, SQUARE]),
        ("transpose bf16", peers.transpose, [bf16(8192, 16384)]),
        ("NCHW to NHWC bf16", peers.channels_last, [bf16(256, 128, 56, 56)]),
        ("uint8 HWC to float CHW", peers.image_to_planes, [VIDEO]),
        ("concatenate", peers.concatenate, [MATRIX, f32(16384, 1024)]),
        ("pad", peers.pad, [SQUARE]),
    ],
    "rows": [
        *layer_norms(f32, 64, 768, 1001, 4096, 16384, 65536),
        *layer_norms(bf16, 768, 4096, 8192),
        ("add + layer_norm f32 768", peers.add_layer_norm, with_residual(f32, 768)),
        ("add + layer_norm bf16 4096", peers.add_layer_norm, with_residual(bf16, 4096)),
        ("normalize(layer_norm(x + r)) 768", peers.embedding_head, with_residual(f32, 768)),
        ("rms_norm bf16 4096", peers.rms_norm, [BF16_MATRIX, bf16(4096)]),
        ("layer norm as a formula 768", peers.standardize, [f32.rows_of(768)]),
        ("normalize 3", peers.normalize, [f32.rows_of(3)]),
        ("normalize 384", peers.normalize, [f32.rows_of(384)]),
        *softmaxes(f32, 197, 1024, 32000, 50257),
        *softmaxes(bf16, 4096, 131072),
        ("softmax, 8 rows of 128256", peers.softmax, [f32(8, 128256)]),
        ("softmax over NCHW channels", peers.softmax, [f32(16, 21, 512, 512)]),
        ("silu(group_norm) bf16", peers.silu_group_norm, [bf16(32, 320, 64, 64), *[bf16(320)] * 2]),
    ],
    "reductions": [
        ("sum of all", peers.total, [MATRIX]),
        ("sum of rows of 768", peers.row_sums, [f32.rows_of(768)]),
        ("sum of rows of 8", peers.row_sums, [f32.rows_of(8)]),
        ("sum down 1024 columns", peers.column_sums, [f32.rows_of(1024)]),
        ("sum down 4 columns", peers.column_sums, [f32.rows_of(4)]),
        ("sum down columns bf16", peers.column_sums, [BF16_MATRIX]),
        ("variance of NCHW channels", peers.channel_variance, [FEATURE_MAPS]),
        ("argmax of rows of 32000", peers.row_argmax, [f32.rows_of(32000)]),
        ("logsumexp bf16 32000", peers.logsumexp, [bf16.rows_of(32000)]),
        ("cosine_similarity 384", peers.cosine_similarity, [f32.rows_of(384), f32(1, 384)]),
        ("nearest of 64 centres", peers.nearest_centre, [f32(2**18, 16), f32(64, 16)]),
    ],
    "algorithms": [
        ("sort 2^24", peers.sort, [f32(2**24)]),
        ("argsort rows of 1024", peers.argsort, [f32(16384, 1024)]),
        ("top 50 of 64 x 128256", peers.top_50, [f32(64, 128256)]),
        ("top 100 of 2^24", peers.top_100, [f32(2**24)]),
        ("median of 2^24 + 1", peers.median, [f32(2**24 + 1)]),
        ("cumulative_sum 2^26", peers.first_axis_scan, [f32(2**26)]),
        ("cumulative_sum of rows", peers.row_scan, [MATRIX]),
        ("masked_select", peers.above_one, [MATRIX]),
        ("take rows", peers.take_rows, [f32(50257, 768), indices(65536, limit=50257)]),
        (
            "index_add rows",
            peers.add_to_rows,
            [f32(4096, 128), indices(2**18, 4096), f32(2**18, 128)],
        ),
        ("bincount 256", peers.bincount, [indices(2**24, limit=256)]),
        ("unique", peers.unique, [indices(2**24, limit=10**6)]),
        ("normal 2^26", peers.normal, [MATRIX]),
        ("uniform 2^26", peers.uniform, [MATRIX]),
    ],
    "products": [
        ("matmul 4096", peers.matmul, [f32(4096, 4096), f32(4096, 4096)]),
        ("matmul bf16 4096", peers.matmul, [bf16(4096, 4096), bf16(4096, 4096)]),
        ("matmul bf16, batched", peers.matmul, [bf16(384, 512, 64), bf16(384, 64, 512)]),
        ("matrix times vector", peers.matmul, [MATRIX, f32(4096)]),
    ],
    "small": [
        ("small add", peers.add, [f32(16, 16), f32(16, 16)]),
        ("small layer_norm", peers.layer_norm, [f32(8, 768), f32(768), f32(768)]),
        ("small sum of all", peers.total, [f32(512, 512)]),
    ],
}

OTHER: dict[str, list[Entry]] = {
    "elementwise": [
        ("add f16, rows of 37 + offset", peers.add, [f16.rows_of(37), f16(37)]),
        ("add f64, column + row", peers.add, [f64(6007, 1), f64(5003)]),
        ("differences f16", peers.differences, [f16(10**8)]),
        ("even times odd columns", peers.even_times_odd, [f32.rows_of(3000)]),
    ],
    "layout": [
        ("transpose f64 5001 x 7003", peers.transpose, [f64(5001, 7003)]),
        ("split heads f16", peers.split_heads, [f16(48, 1500, 16, 80)]),
        ("mirror rows bf16", peers.mirror, [bf16.rows_of(1920)]),
    ],
    "rows": [
        *layer_norms(f16, 1280, 4099),
        *layer_norms(f64, 1000),
        *layer_norms(f32, 2**20),
        ("rms_norm of a slice f16 1536", peers.rms_norm_of_queries, [f16(40000, 4608), f16(1536)]),
        ("normalize over NCHW channels", peers.normalize, [f32(64, 256, 60, 60)]),
        ("centre NCHW channels f16", peers.centre_channels, [f16(128, 96, 75, 75)]),
        *softmaxes(f16, 77),
        *softmaxes(f64, 5000),
        *softmaxes(f32, 2**20),
        ("softmax across memory, 3000", peers.softmax, [f32(20, 3000, 1100)]),
        ("log_softmax bf16 151936", peers.log_softmax, [bf16.rows_of(151936)]),
    ],
    "reductions": [
        ("sum of rows of 33", peers.row_sums, [f32.rows_of(33)]),
        ("variance of rows of 2^20", peers.row_variance, [f32.rows_of(2**20)]),
        ("max down 1001 columns f16", peers.column_max, [f16.rows_of(1001)]),
        ("mean over 7 x 7 f16", peers.average_pool, [f16(640, 2048, 7, 7)]),
        ("sum over outer axes f64", peers.outer_sums, [f64(3000, 101, 110)]),
    ],
    "algorithms": [
        ("sort rows of 3000 f16", peers.sort, [f16(5000, 3000)]),
        ("top 8 of rows of 160", peers.top_8, [f32(100000, 160)]),
        ("cumulative_sum down columns f64", peers.first_axis_scan, [f64(4000, 8000)]),
    ],
}

WORKLOADS = [
    Workload(suite, family, *entry)
    for suite, families in (("main", MAIN), ("other", OTHER))
    for family, entries in families.items()
    for entry in entries
]
