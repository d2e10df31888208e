"""PyTorch on the suite's buffers: eager, with `out=` wherever it has one, and compiled."""

import ctypes
import math
import sys
from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch._inductor import config
from torch.nn import functional

torch.set_num_threads(1)
torch.set_grad_enabled(False)
# Its probe for SIMD can fail on a machine that has it, and it then emits scalar code.
config.cpp.vec_isa_ok = True
# Compiled kernels call SLEEF, which conda-forge's PyTorch does not link them to.
ctypes.CDLL(f"{sys.prefix}/lib/libsleef.so", ctypes.RTLD_GLOBAL)

Job = Callable[[], Any]


class Problem(NamedTuple):
    op: str
    type_name: str
    shape: list[int]
    strides: list[int]
    axis: int
    addresses: list[int]


def view(address: int, dtype: torch.dtype, shape: list[int], strides: list[int]) -> Tensor:
    span = 1 + sum((extent - 1) * stride for extent, stride in zip(shape, strides, strict=True))
    memory = (ctypes.c_char * (span * dtype.itemsize)).from_address(address)
    return torch.frombuffer(memory, dtype=dtype).as_strided(shape, strides)


def dense(address: int, dtype: torch.dtype, shape: list[int]) -> Tensor:
    return view(address, dtype, [math.prod(shape)], [1]).view(shape)


def operands(problem: Problem) -> list[Tensor]:
    """x, y, w, b and out."""
    op, type_name, shape, strides, axis, addresses = problem
    dtype = getattr(torch, type_name)
    out_shape = {"image": [3, *shape[:2]], "sum": shape[:axis] + shape[axis + 1 :]}.get(op, shape)
    return [
        *(view(a, torch.uint8 if op == "image" else dtype, shape, strides) for a in addresses[:2]),
        *(dense(address, dtype, [shape[axis]]) for address in addresses[2:4]),
        dense(addresses[4], dtype, out_shape),
    ]


def pytorch(problem: Problem) -> Job:
    x, y, w, b, out = operands(problem)
    axis = problem.axis
    # Eager layer norm has no `out=`, so it pays for a copy here.
    jobs: dict[str, Job] = {
        "add": lambda: torch.add(x, y, out=out),
        "arithmetic": lambda: torch.mul(x, y, out=out).add_(x, alpha=2).sub_(y),
        "scale_shift": lambda: torch.addcmul(b, x, w, out=out),
        "add_transposed": lambda: torch.add(x, y.T, out=out),
        "image": lambda: out.copy_(x.permute(2, 0, 1)).mul_(1 / 255),
        "sum": lambda: torch.sum(x, axis, out=out),
        "normalize": lambda: functional.normalize(x, dim=axis, out=out),
        "layer_norm": lambda: out.copy_(functional.layer_norm(x, w.shape, w, b)),
        "add_layer_norm": lambda: out.copy_(
            functional.layer_norm(torch.add(x, y, out=out), w.shape, w, b)
        ),
        "softmax": lambda: torch.softmax(x, axis, out=out),
    }
    return jobs[problem.op]


def pytorch_compiled(problem: Problem) -> Job:
    x, y, w, b, out = operands(problem)
    axis = problem.axis
    formulas: dict[str, Callable[[], Tensor]] = {
        "add": lambda: x + y,
        "arithmetic": lambda: x * y + x * 2 - y,
        "scale_shift": lambda: x * w + b,
        "add_transposed": lambda: x + y.T,
        "image": lambda: x.permute(2, 0, 1) * (1 / 255),
        "sum": lambda: x.sum(axis),
        "normalize": lambda: functional.normalize(x, dim=axis),
        "layer_norm": lambda: functional.layer_norm(x, w.shape, w, b),
        "add_layer_norm": lambda: functional.layer_norm(x + y, w.shape, w, b),
        "softmax": lambda: x.softmax(axis),
    }
    formula = formulas[problem.op]
    # Without this, it falls back to eager after a few shapes of one function.
    torch.compiler.reset()
    job: Job = torch.compile(lambda: out.copy_(formula()), dynamic=False, fullgraph=True)
    return job
