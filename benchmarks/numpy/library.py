"""Makes the calls of the C++ files here, on NumPy's own arrays."""

import ctypes
from collections.abc import Callable
from typing import Any

import numpy as np
from cases import Arguments, Array

Integers = ctypes.POINTER(ctypes.c_int64)
ReceiveName = ctypes.CFUNCTYPE(None, ctypes.c_char_p)
ReceiveResult = ctypes.CFUNCTYPE(None, ctypes.c_char_p, ctypes.c_void_p, ctypes.c_int64)


class RawArray(ctypes.Structure):
    _fields_ = (
        ("data", ctypes.c_void_p),
        ("rank", ctypes.c_int64),
        ("shape", Integers),
        ("strides", Integers),
    )


class RawArguments(ctypes.Structure):
    _fields_ = (*((name, RawArray) for name in ("x", "y", "i", "mask")), ("n", ctypes.c_int64))


def raw_array(array: Array | None) -> RawArray:
    array = np.empty(0) if array is None else array
    vector = ctypes.c_int64 * array.ndim
    strides = (stride // array.itemsize for stride in array.strides)
    return RawArray(array.ctypes.data, array.ndim, vector(*array.shape), vector(*strides))


class Library:
    def __init__(self, path: str) -> None:
        self.module = ctypes.CDLL(path)
        names: list[bytes] = []
        self.module.ndfuse_list_calls(ReceiveName(names.append))
        self.dtypes: dict[str, list[str]] = {}
        for name in names:
            call, dtype = name.decode().split(":")
            self.dtypes.setdefault(call, []).append(dtype)

    def bind(self, call: str, dtype: str, a: Arguments) -> Callable[..., Any]:
        """A function of how many times to make the call. The arguments must outlive it."""
        name = f"{call}:{dtype}".encode()
        raw = ctypes.pointer(RawArguments(*map(raw_array, (a.x, a.y, a.i, a.mask)), a.n))
        return lambda repeats, receive=None: self.module.ndfuse_call(
            name, raw, ctypes.c_int64(repeats), receive
        )

    def result(self, call: str, dtype: str, arguments: Arguments) -> Array:
        """The elements of the result, as a vector."""
        results = []

        def receive(stored: bytes, data: int, size: int) -> None:
            kind = np.dtype(stored.decode())
            results.append(np.frombuffer(ctypes.string_at(data, size * kind.itemsize), kind))

        self.bind(call, dtype, arguments)(1, ReceiveResult(receive))
        return results[0]
