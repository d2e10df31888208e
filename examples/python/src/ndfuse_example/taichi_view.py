"""Views the memory of a Taichi ndarray, which offers no protocol for sharing it."""

from types import SimpleNamespace
from typing import Any

import numpy as np
import numpy.typing as npt
import taichi as ti


def view(array: Any) -> npt.NDArray[Any]:  # noqa: ANN401 (Taichi has no annotations)
    """A NumPy view of a ti.ndarray on the CPU, with vector or matrix elements as trailing axes.

    The view keeps the ndarray alive, but ti.init() and ti.reset() free both. It rests on the
    runtime of Taichi 1.7, which is not a public interface.
    """
    program = ti.lang.impl.get_runtime().prog
    if program.config().arch not in (ti.x64, ti.arm64):
        raise TypeError(f"view: expected an ndarray on the CPU, and got {program.config().arch}")
    ti.sync()
    interface = {
        "version": 3,
        "data": (program.get_ndarray_data_ptr_as_int(array.arr), False),
        "shape": (*array.shape, *array.element_shape),
        "typestr": np.dtype(ti.lang.util.to_numpy_type(array.dtype)).str,
    }
    return np.asarray(SimpleNamespace(__array_interface__=interface, owner=array))
