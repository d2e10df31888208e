"""Producers of DLPack capsules that behave as NumPy and PyTorch do not, and a capsule reader."""

import ctypes

READ_ONLY = 1
IS_COPIED = 2


class Header(ctypes.Structure):
    """The start of a DLManagedTensorVersioned."""

    _fields_ = (
        ("major", ctypes.c_uint32),
        ("minor", ctypes.c_uint32),
        ("context", ctypes.c_void_p),
        ("deleter", ctypes.c_void_p),
        ("flags", ctypes.c_uint64),
        ("data", ctypes.c_void_p),
        ("device_type", ctypes.c_int32),
        ("device_id", ctypes.c_int32),
    )


def header_of(capsule: object) -> Header:
    """Valid while the capsule is alive and unused."""
    prototype = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    pointer_of = prototype(("PyCapsule_GetPointer", ctypes.pythonapi))
    return Header.from_address(pointer_of(capsule, b"dltensor_versioned"))


class Legacy:
    """Knows no keyword but stream, as before DLPack 1.0."""

    def __init__(self, array):
        self.array = array

    def __dlpack__(self, stream=None):
        return self.array.__dlpack__(stream=stream)

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()


class Altered(Legacy):
    """Records the keywords that it is given, and sets fields of the tensor's header."""

    def __init__(self, array, **fields):
        super().__init__(array)
        self.fields = fields
        self.keywords = {}

    def __dlpack__(self, **keywords):
        self.keywords = keywords
        capsule = self.array.__dlpack__(**keywords)
        for name, value in self.fields.items():
            setattr(header_of(capsule), name, value)
        return capsule


class Scripted:
    """Gives whatever a function returns or raises."""

    def __init__(self, function):
        self.function = function

    def __dlpack__(self, **_):
        return self.function()

    def __dlpack_device__(self):
        return (1, 0)
