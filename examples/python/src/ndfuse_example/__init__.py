"""C++ functions, written with ndfuse, that share the memory of NumPy, PyTorch and Taichi."""

from ._native import add_one, instruction_set, layer_norm

__all__ = ["add_one", "instruction_set", "layer_norm"]
