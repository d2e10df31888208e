"""Device arrays in and out of a bound function, on the emulator.

It runs queued work as late as it may, so a missing wait gives wrong values or a fault.
"""

import gc
import sys
import types
import unittest
import weakref
from unittest import mock

import ndfuse_probe as probe
import numpy as np
from numpy.testing import assert_array_equal
from producers import Altered, Legacy, header_of

MANAGED = 13


def matrix():
    return np.arange(6, dtype=np.float32).reshape(2, 3)


def on_host(array):
    return np.from_dlpack(array, device="cpu")


class DeviceCase(unittest.TestCase):
    def tearDown(self):
        gc.collect()
        probe.empty_caches()
        self.assertEqual(probe.device_allocations(), 0)


class AnyProducer(DeviceCase):
    def test_a_result_stays_on_the_device_until_the_host_asks(self):
        y = probe.doubled_on_device(matrix(), probe.new_stream())
        self.assertEqual(y.__dlpack_device__(), (2, 0))
        assert_array_equal(np.from_dlpack(y, device="cpu"), 2 * matrix())
        self.assertRaises(BufferError, y.__dlpack__, dl_device=(1, 0), copy=False)
        self.assertRaises(BufferError, y.__dlpack__, stream=0)
        with self.assertRaisesRegex(TypeError, "device='cuda'"):
            probe.to_host(matrix())

    def test_a_parameter_is_on_the_default_stream_which_waits(self):
        y = Altered(probe.doubled_on_device(matrix(), probe.new_stream()))
        assert_array_equal(probe.to_host(y), 2 * matrix())
        self.assertEqual((y.keywords["stream"], y.keywords["copy"]), (1, False))

    def test_the_consumers_stream_waits(self):
        stream = probe.new_stream()
        for wrap in (Altered, Legacy):
            y = wrap(probe.doubled_on_device(matrix(), probe.new_stream()))
            assert_array_equal(
                np.from_dlpack(probe.on_stream(y, stream), device="cpu"), 2 * matrix()
            )

    def test_our_own_result_comes_back_on_its_stream_with_no_wait(self):
        stream = probe.new_stream()
        y = probe.doubled_on_device(matrix(), stream)
        before = probe.synchronizations()
        self.assertEqual(probe.place_of(probe.device_doubled(y)), (0, stream))
        self.assertEqual(probe.synchronizations(), before)

    def test_managed_memory_is_on_the_device_that_allocated_it(self):
        x = Altered(probe.device_ones(3, 1), device_type=MANAGED, device_id=0)
        self.assertEqual(probe.place_of(x), (1, 0))

    def test_running_out_of_memory(self):
        self.assertRaisesRegex(MemoryError, "bytes on device 0", probe.device_ones, 1 << 40, 0)


class Consumers(DeviceCase):
    def test_the_deleter_neither_waits_nor_counts_on_the_consumers_stream(self):
        stream = probe.new_stream()
        capsules = [probe.device_ones(3, 0).__dlpack__(stream=number) for number in (stream, -1)]
        probe.destroy_stream(stream)
        before = probe.synchronizations()
        capsules.clear()
        self.assertEqual(probe.synchronizations(), before)

    def test_a_dropped_result_is_freed_after_any_streams_read_of_it(self):
        reader = probe.new_stream()
        copy = probe.device_ones(6, 0)
        capsule = probe.doubled_on_device(matrix(), 0).__dlpack__(max_version=(1, 0))
        probe.synchronize(0)
        self.assertTrue(probe.copy_unseen(copy, header_of(capsule).data, reader))
        del capsule
        for _ in range(200):
            probe.device_ones(6, 0).__dlpack__()
        self.assertLess(probe.device_allocations(), 70)
        probe.synchronize(reader)
        assert_array_equal(on_host(copy), 2 * matrix().ravel())

    def test_a_result_can_be_copied_to_another_device(self):
        capsule = probe.device_ones(3, 1).__dlpack__(max_version=(1, 0))
        copy = probe.doubled_on_device(np.zeros(3, np.float32), 0)
        self.assertTrue(probe.copy_unseen(copy, header_of(capsule).data, 0))
        assert_array_equal(on_host(copy), 1)


class Stream:
    def __init__(self, ptr):
        self.ptr = ptr


class CupyArray(Altered):
    pass


class CurrentStream(DeviceCase):
    """With a stand-in for CuPy. PyTorch's tensors take the same path, and on_device/ tests both."""

    def setUp(self):
        self.streams = {0: Stream(probe.new_stream()), 1: Stream(0)}
        cuda = types.SimpleNamespace(get_current_stream=lambda device: self.streams[device])
        cupy = types.SimpleNamespace(ndarray=CupyArray, cuda=cuda)
        self.enterContext(mock.patch.dict(sys.modules, cupy=cupy))
        self.stream = self.streams[0].ptr

    def pending(self):
        """An array whose kernel is still queued on the current stream."""
        return CupyArray(probe.doubled_on_device(matrix(), self.stream))

    def test_a_call_is_on_the_current_stream_and_the_host_does_not_wait(self):
        x = self.pending()
        before = probe.synchronizations()
        self.assertEqual(probe.place_of(x), (0, self.stream))
        probe.add_one_on(x, 0)
        y = probe.device_doubled(x)
        self.assertEqual(probe.synchronizations(), before)
        assert_array_equal(on_host(y), 4 * matrix() + 2)

    def test_an_array_takes_the_stream_of_its_own_device(self):
        self.assertEqual(probe.place_of(CupyArray(probe.device_ones(3, 1))), (1, 0))

    def test_a_chosen_stream_is_in_order_with_the_current_one(self):
        x = self.pending()
        before = probe.synchronizations()
        probe.add_one_on(x, probe.new_stream())
        self.assertEqual(probe.synchronizations(), before)
        assert_array_equal(on_host(x.array), 2 * matrix() + 1)

    def test_a_result_keeps_its_stream_alive(self):
        y = probe.device_doubled(self.pending())
        watcher = weakref.ref(self.streams.pop(0))
        self.assertIsNotNone(watcher())
        del y
        self.assertIsNone(watcher())

    def test_a_capture_of_the_current_stream_takes_the_calls_work_on_other_streams(self):
        x = self.pending()
        results = []
        launch = probe.record(self.stream, lambda: results.append(probe.one_plus(x)))
        for count in (1, 2):
            launch()
            probe.synchronize(self.stream)
            assert_array_equal(on_host(results[0]), 2 * matrix() + count)
            probe.add_one_on(x, 0)
