"""Judges ndfuse's answer against PyTorch's in float64."""

import math
from collections.abc import Callable

import peers
import torch
from torch import Tensor

# Random draws have no one right answer. They are judged by their distribution function.
DISTRIBUTIONS: dict[Callable[..., Tensor], Callable[[Tensor], Tensor]] = {
    peers.normal: torch.special.ndtr,
    peers.uniform: lambda x: x,
}


def in_float64(function: Callable[..., Tensor], operands: list[Tensor]) -> Tensor:
    """The default dtype is for functions that make reals from integers."""
    torch.set_default_dtype(torch.float64)
    try:
        return function(*(x.double() if x.is_floating_point() else x for x in operands))
    finally:
        torch.set_default_dtype(torch.float32)


def largest_error(answer: Tensor, exact: Tensor) -> float:
    """The largest error of any element, relative to its own size plus that of a typical one.

    An element that is the exact value rounded has no error, even if it overflowed. NaN is wrong.
    """
    sample = exact.flatten()[:: exact.numel() // 100_000 + 1]
    typical = sample.abs().double().median()
    errors = (answer.double() - exact).abs() / (exact.abs() + typical)
    errors = torch.where(answer == exact.to(answer.dtype), 0, errors)
    return float(errors.nan_to_num(nan=math.inf, posinf=math.inf).max())


def allowed_error(theirs: Tensor, exact: Tensor) -> float:
    """Four times PyTorch's own error, plus enough that PyTorch's luck does not fail us."""
    if not theirs.is_floating_point():
        return 0
    arithmetic = torch.promote_types(theirs.dtype, torch.float32)
    floor = torch.finfo(theirs.dtype).eps + 64 * torch.finfo(arithmetic).eps
    return min(4 * largest_error(theirs, exact) + floor, 0.25)


def distribution_error(draws: Tensor, distribution: Callable[[Tensor], Tensor]) -> float:
    """The Kolmogorov-Smirnov statistic, in units of 1 / sqrt(n). A fair sample's is under 3."""
    count = draws.numel()
    ranks = (torch.arange(count, dtype=torch.float64, device=draws.device) + 0.5) / count
    gaps = distribution(draws.flatten().sort().values.double()) - ranks
    return float(gaps.abs().max()) * math.sqrt(count)


def judge(
    peer: Callable[..., Tensor], operands: list[Tensor], ours: Tensor, theirs: Tensor
) -> tuple[float, bool]:
    """The error of our answer, and whether it is right."""
    if peer in DISTRIBUTIONS:
        error = distribution_error(ours, DISTRIBUTIONS[peer])
        return error, error < 3
    if peer is peers.nearest_centre:
        # Rounding decides between centres that are almost equally near, so compare the distances.
        distances = in_float64(peers.squared_distances, operands)
        if ours.min() < 0 or ours.max() >= distances.shape[1]:
            return math.inf, False
        error = largest_error(distances.gather(1, ours[:, None])[:, 0], distances.amin(1))
        return error, error < 1e-6
    exact = in_float64(peer, operands)
    error = largest_error(ours, exact)
    return error, error <= allowed_error(theirs, exact)
