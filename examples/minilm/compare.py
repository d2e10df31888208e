"""Compares the demo's result with PyTorch's. Takes the arguments that the demo was given."""

import argparse
import sys
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional

TOLERANCE = 1e-5


def load(path: Path) -> torch.Tensor:
    return torch.from_numpy(np.load(path)).float()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    names = ("x", "r", "weight", "bias", "result")
    for name in names:
        parser.add_argument(name, type=Path, help="a .npy file")
    parser.add_argument("--eps", type=float, default=1e-5, help="the layer norm's eps")
    arguments = parser.parse_args()
    x, r, weight, bias, result = (load(getattr(arguments, name)) for name in names)

    normed = functional.layer_norm(x + r, weight.shape, weight, bias, arguments.eps)
    expected = functional.normalize(normed, dim=-1)
    if result.shape != expected.shape:
        print(f"The result has shape {tuple(result.shape)}, not {tuple(expected.shape)}")
        return 1

    # A NaN in either tensor makes the difference NaN, which fails.
    difference = (result - expected).abs().max().item()
    agrees = difference <= TOLERANCE
    print(
        f"{'Agrees' if agrees else 'DISAGREES'} with PyTorch {torch.__version__} on "
        f"{tuple(result.shape)}: largest difference {difference:.2g}, allowed {TOLERANCE:g}"
    )
    return 0 if agrees else 1


if __name__ == "__main__":
    sys.exit(main())
