"""Calls ndfuse's formulas, which interface.hpp exports, on PyTorch's tensors."""

import ctypes
from pathlib import Path

from torch import Tensor


class RawArray(ctypes.Structure):
    _fields_ = (
        ("dtype", ctypes.c_char_p),
        ("data", ctypes.c_void_p),
        ("rank", ctypes.c_int64),
        ("shape", ctypes.POINTER(ctypes.c_int64)),
    )


def dtype_name(tensor: Tensor) -> str:
    return str(tensor.dtype).removeprefix("torch.")


def describe(tensor: Tensor) -> RawArray:
    shape = (ctypes.c_int64 * tensor.dim())(*tensor.shape)
    return RawArray(dtype_name(tensor).encode(), tensor.data_ptr(), tensor.dim(), shape)


class Formula:
    """A formula bound to its operands. It runs on the default stream, as PyTorch does."""

    def __init__(self, library: Path, name: str, operands: list[Tensor]) -> None:
        self._run = ctypes.CDLL(str(library.resolve())).ndfuse_run
        self._run.restype = ctypes.c_char_p
        self._signature = " ".join([name, *map(dtype_name, operands)]).encode()
        self._tensors = operands
        self._operands = (RawArray * len(operands))(*map(describe, operands))

    def repeat(self, calls: int, answer: Tensor | None = None) -> None:
        destination = None if answer is None else ctypes.byref(describe(answer))
        if error := self._run(self._signature, self._operands, ctypes.c_int64(calls), destination):
            raise RuntimeError(error.decode())
