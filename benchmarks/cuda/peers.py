"""PyTorch's side of each workload. formulas/ has ndfuse's, under the same name."""

import torch
from torch import Tensor
from torch.nn import functional


def add(x: Tensor, y: Tensor) -> Tensor:
    return x + y


def to_bfloat16(x: Tensor) -> Tensor:
    return x.to(torch.bfloat16)


def choose(x: Tensor, y: Tensor) -> Tensor:
    return torch.where(x > 0, x, y * 0.1)


def gate(x: Tensor, y: Tensor) -> Tensor:
    return torch.where(x < 0, y, x * y)


def biased_gelu(x: Tensor, bias: Tensor) -> Tensor:
    return functional.gelu(x + bias)


def swiglu(x: Tensor) -> Tensor:
    gates, values = x.chunk(2, dim=1)
    return functional.silu(gates) * values


def elementary(x: Tensor, y: Tensor) -> Tensor:
    return torch.exp(x) * torch.sin(y) + torch.tanh(x)


def power(x: Tensor, y: Tensor) -> Tensor:
    return torch.pow(torch.abs(x), y)


def stencil(x: Tensor) -> Tensor:
    before, inner, after = slice(0, -2), slice(1, -1), slice(2, None)
    return (x[before, inner] + x[after, inner] + x[inner, before] + x[inner, after]) * 0.25


def differences(x: Tensor) -> Tensor:
    return x[1:] - x[:-1]


def even_times_odd(x: Tensor) -> Tensor:
    return x[:, 0::2] * x[:, 1::2]


def mirror(x: Tensor) -> Tensor:
    return torch.flip(x, [1])


def concatenate(x: Tensor, y: Tensor) -> Tensor:
    return torch.cat((x, y), dim=1)


def pad(x: Tensor) -> Tensor:
    return functional.pad(x, [1, 1, 1, 1])


def add_transposed(x: Tensor, y: Tensor) -> Tensor:
    return x + y.t()


def transpose(x: Tensor) -> Tensor:
    return x.t().contiguous()


def channels_last(x: Tensor) -> Tensor:
    return x.permute(0, 2, 3, 1).contiguous()


def split_heads(x: Tensor) -> Tensor:
    return x.transpose(1, 2).contiguous()


def image_to_planes(x: Tensor) -> Tensor:
    return x.permute(0, 3, 1, 2).contiguous() / 255


def layer_norm(x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    return functional.layer_norm(x, weight.shape, weight, bias)


def add_layer_norm(x: Tensor, residual: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    return layer_norm(x + residual, weight, bias)


def embedding_head(x: Tensor, residual: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    return normalize(add_layer_norm(x, residual, weight, bias))


def rms_norm(x: Tensor, weight: Tensor) -> Tensor:
    return functional.rms_norm(x, list(weight.shape), weight, eps=1e-5)


def rms_norm_of_queries(x: Tensor, weight: Tensor) -> Tensor:
    return rms_norm(x[:, : len(weight)], weight)


def normalize(x: Tensor) -> Tensor:
    return functional.normalize(x, dim=1)


def standardize(x: Tensor) -> Tensor:
    variance = torch.var(x, dim=-1, correction=0, keepdim=True)
    return (x - torch.mean(x, dim=-1, keepdim=True)) / torch.sqrt(variance + 1e-5)


def silu_group_norm(x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    return functional.silu(functional.group_norm(x, 32, weight, bias))


def centre_channels(x: Tensor) -> Tensor:
    return x - torch.mean(x, dim=(0, 2, 3), keepdim=True)


def channel_variance(x: Tensor) -> Tensor:
    return torch.var(x, dim=(0, 2, 3), correction=0)


def average_pool(x: Tensor) -> Tensor:
    return torch.mean(x, dim=(2, 3))


def softmax(x: Tensor) -> Tensor:
    return torch.softmax(x, dim=1)


def total(x: Tensor) -> Tensor:
    return torch.sum(x, dim=None, keepdim=True)


def row_sums(x: Tensor) -> Tensor:
    return torch.sum(x, dim=1)


def column_sums(x: Tensor) -> Tensor:
    return torch.sum(x, dim=0)


def outer_sums(x: Tensor) -> Tensor:
    return torch.sum(x, dim=(0, 2))


def row_variance(x: Tensor) -> Tensor:
    return torch.var(x, dim=1, correction=0)


def row_argmax(x: Tensor) -> Tensor:
    return torch.argmax(x, dim=1)


def column_max(x: Tensor) -> Tensor:
    return torch.amax(x, dim=0)


def logsumexp(x: Tensor) -> Tensor:
    return torch.logsumexp(x, dim=1)


def log_softmax(x: Tensor) -> Tensor:
    return torch.log_softmax(x, dim=1)


def cosine_similarity(x: Tensor, y: Tensor) -> Tensor:
    return functional.cosine_similarity(x, y)


def squared_distances(points: Tensor, centres: Tensor) -> Tensor:
    return torch.sum(torch.square(points.unsqueeze(1) - centres), dim=-1)


def nearest_centre(points: Tensor, centres: Tensor) -> Tensor:
    return torch.argmin(squared_distances(points, centres), dim=1)


def sort(x: Tensor) -> Tensor:
    return torch.sort(x).values


def argsort(x: Tensor) -> Tensor:
    return torch.argsort(x, stable=True)


def top_8(x: Tensor) -> Tensor:
    return torch.topk(x, 8).values


def top_50(x: Tensor) -> Tensor:
    return torch.topk(x, 50).values


def top_100(x: Tensor) -> Tensor:
    return torch.topk(x, 100).values


def median(x: Tensor) -> Tensor:
    return torch.median(x)


def first_axis_scan(x: Tensor) -> Tensor:
    return torch.cumsum(x, dim=0)


def row_scan(x: Tensor) -> Tensor:
    return torch.cumsum(x, dim=1)


def above_one(x: Tensor) -> Tensor:
    return x[x > 1]


def unique(x: Tensor) -> Tensor:
    values: Tensor = torch.unique(x)
    return values


def take_rows(table: Tensor, rows: Tensor) -> Tensor:
    return torch.index_select(table, 0, rows)


def add_to_rows(table: Tensor, rows: Tensor, updates: Tensor) -> Tensor:
    return torch.index_add(table, 0, rows, updates)


def bincount(x: Tensor) -> Tensor:
    return torch.bincount(x)


def normal(like: Tensor) -> Tensor:
    return torch.randn_like(like)


def uniform(like: Tensor) -> Tensor:
    return torch.rand_like(like)


def matmul(x: Tensor, y: Tensor) -> Tensor:
    return torch.matmul(x, y)
