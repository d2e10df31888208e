"""Calls the library that NDFUSE_LIBRARY names, which is built from the C++ files here."""

import ctypes
import os

import numpy as np

# NumPy has no bfloat16. Here it is float32 with a mark, and holds only values that bfloat16 does.
BFLOAT16 = np.dtype(np.float32, metadata={"name": "bfloat16"})

Integers = ctypes.POINTER(ctypes.c_int64)


class RawArray(ctypes.Structure):
    _fields_ = (
        ("dtype", ctypes.c_char_p),
        ("buffer", ctypes.c_void_p),
        ("buffer_size", ctypes.c_int64),
        ("offset", ctypes.c_int64),
        ("rank", ctypes.c_int64),
        ("shape", Integers),
        ("strides", Integers),
    )


Receiver = ctypes.CFUNCTYPE(None, ctypes.POINTER(RawArray))

# NumPy may have loaded MKL for the whole process, with the symbols of both LAPACK and FFTW. This
# mode makes the library call those that it was linked to.
_library = ctypes.CDLL(os.environ["NDFUSE_LIBRARY"], os.RTLD_DEEPBIND)
_library.ndfuse_entries.restype = ctypes.c_char_p
_library.ndfuse_call.restype = ctypes.c_char_p

ENTRIES = [tuple(entry.split(":")) for entry in _library.ndfuse_entries().decode().split()]


def dtype_named(name):
    return BFLOAT16 if name == "bfloat16" else np.dtype(name)


def name_of(dtype):
    return (dtype.metadata or {}).get("name", dtype.name)


def rounded(values, dtype):
    if name_of(dtype) != "bfloat16":
        return np.asarray(values).astype(dtype)
    wide = np.asarray(values, np.longdouble)
    last_place = np.ldexp(np.longdouble(1), np.maximum(np.frexp(wide)[1], -125) - 8)
    return np.asarray(np.rint(wide / last_place) * last_place, np.float32).view(BFLOAT16)


def scattered(array, rng):
    """A flat buffer, and a view of it with the array's values and random strides."""
    if rng is None or array.size == 0 or rng.integers(3) == 0:
        buffer = array.flatten()
        return buffer, buffer.reshape(array.shape)
    order = rng.permutation(array.ndim)
    steps = rng.choice([1, 1, 2, -1], array.ndim)
    shape = [array.shape[axis] * abs(steps[axis]) for axis in order]
    buffer = np.full(int(np.prod(shape)) + 1, 113).astype(array.dtype)
    whole = buffer[1:].reshape(shape).transpose(np.argsort(order))
    view = whole[(*(slice(None, None, step) for step in steps), ...)]
    view[...] = array
    return buffer, view


def _describe(argument, rng, keep):
    array = np.asarray(argument)
    if not isinstance(argument, np.ndarray):
        array, rng = array.astype(np.float64 if isinstance(argument, float) else np.int64), None
    name = name_of(array.dtype)
    if name == "bfloat16":
        array = np.asarray(array.view(np.uint32) >> 16).astype(np.uint16)
    buffer, view = scattered(array, rng)
    keep.append(buffer)
    vector = ctypes.c_int64 * view.ndim
    return RawArray(
        name.encode(),
        buffer.ctypes.data,
        buffer.size,
        (view.ctypes.data - buffer.ctypes.data) // view.itemsize if view.size else 0,
        view.ndim,
        vector(*view.shape),
        vector(*(stride // view.itemsize for stride in view.strides)),
    )


def call(name, *arguments, rng=None):
    """The results of a function. Given a generator, array arguments get random strides."""
    results = []

    def receive(pointer):
        raw = pointer.contents
        dtype = raw.dtype.decode()
        stored = np.dtype("uint16" if dtype == "bfloat16" else dtype)
        data = ctypes.string_at(raw.buffer, raw.buffer_size * stored.itemsize)
        flat = np.frombuffer(data, stored)
        if dtype == "bfloat16":
            flat = (flat.astype(np.uint32) << 16).view(BFLOAT16)
        results.append(flat.reshape(raw.shape[: raw.rank]))

    keep = []
    raws = (RawArray * len(arguments))(*(_describe(each, rng, keep) for each in arguments))
    entry = f"{name}:{name_of(arguments[0].dtype)}"
    if error := _library.ndfuse_call(entry.encode(), raws, Receiver(receive)):
        raise RuntimeError(error.decode())
    return results
