"""Taichi's kernels and ndarrays, beside ndfuse's on the same memory."""

import gc
import os
import unittest
import weakref

import ndfuse_probe as probe
import numpy as np
import taichi as ti
import torch
from ndfuse_example import add_one, layer_norm
from ndfuse_example.taichi_view import view
from numpy.testing import assert_allclose, assert_array_equal


def setUpModule():
    # Taichi would otherwise ask a server for its latest version.
    os.environ["TI_SKIP_VERSION_CHECK"] = "ON"
    ti.init(arch=ti.cpu, offline_cache=False)


@ti.kernel
def taichi_add_one(x: ti.types.ndarray()):
    for index in ti.grouped(x):
        x[index] += 1


@ti.kernel
def number_components(x: ti.types.ndarray(ti.types.matrix(3, 4, ti.f32), 2)):
    for i, j in x:
        for row, column in ti.static(ti.ndrange(3, 4)):
            x[i, j][row, column] = i + 1000 * j + 0.25 * (4 * row + column)


@ti.kernel
def normalize_vectors(x: ti.types.ndarray(ti.math.vec3, 1)):
    for i in x:
        x[i] = x[i].normalized()


class Taichi(unittest.TestCase):
    def test_add_one_does_what_taichis_does(self):
        for library in (np.asarray, torch.from_numpy):
            ours, theirs = (library(np.arange(16, dtype=np.int32).reshape(4, 4)) for _ in range(2))
            add_one(ours)
            taichi_add_one(theirs)
            assert_array_equal(ours, theirs)
            assert_array_equal(ours.reshape(-1), range(1, 17))

    def test_a_kernel_writes_to_an_array_that_cpp_holds(self):
        x = np.array([[1, 3]], np.float32)
        y = layer_norm(x, np.ones(2, np.float32), np.zeros(2, np.float32))
        probe.keep(y)
        taichi_add_one(y)
        assert_allclose(probe.kept(), [[0, 2]], atol=1e-5)

    def test_an_ndarray_is_written_in_place_and_through_a_slice(self):
        array = ti.ndarray(ti.i32, (2, 3))
        taichi_add_one(array)
        add_one(view(array)[:, ::2])
        assert_array_equal(array.to_numpy(), [[2, 1, 2], [2, 1, 2]])

    def test_an_ndarray_of_vectors(self):
        array = ti.Vector.ndarray(3, ti.f32, (4, 4))
        add_one(view(array))
        self.assertEqual(list(array[3, 3]), [1, 1, 1])
        array[0, 0] = (1, 2, 3)
        probe.set_components(view(array)[0], 2.2)
        assert_allclose(list(array[0, 0]), [1, 2.2, 3], rtol=1e-7)
        self.assertEqual(list(array[1, 0]), [1, 1, 1])

    def test_an_ndarray_of_matrices(self):
        array = ti.Matrix.ndarray(3, 4, ti.f32, (256, 512))
        number_components(array)
        self.assertEqual(probe.component(view(array), 200, 300, 2, 1), 200 + 300_000 + 0.25 * 9)
        transposed = probe.transposed_grid(view(array))
        self.assertEqual(transposed.shape, (512, 256, 3, 4))
        assert_array_equal(transposed, array.to_numpy().swapaxes(0, 1))
        transposed[300, 200, 2, 1] = -1
        self.assertEqual(array[200, 300][2, 1], -1)

    def test_a_kernel_takes_vectors_that_cpp_returned(self):
        vectors = probe.doubled_vectors(np.array([[3, 0, 4], [0, 1, 0]], np.float32))
        probe.keep(vectors)
        normalize_vectors(vectors)
        assert_allclose(probe.kept(), [[0.6, 0, 0.8], [0, 1, 0]], atol=1e-6)

    def test_cpp_keeps_an_ndarray_alive(self):
        array = ti.ndarray(ti.f32, (4,))
        array.fill(3)
        watcher = weakref.ref(array)
        probe.keep(view(array))
        del array
        gc.collect()
        assert_array_equal(probe.kept(), [3, 3, 3, 3])
        self.assertIsNotNone(watcher())
        probe.drop_on_another_thread()
        self.assertIsNone(watcher())
