"""Each way in and out of a bound function, through the extension of probe.cpp."""

import gc
import subprocess
import sys
import tempfile
import unittest
import weakref
from pathlib import Path

import ndfuse_probe as probe
import numpy as np
import torch
from ndfuse_probe import Framework
from numpy.testing import assert_array_equal
from producers import IS_COPIED, READ_ONLY, Altered, Legacy, Scripted, header_of

DTYPES = (
    *("bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"),
    *("float16", "float32", "float64", "complex64", "complex128"),
)


def matrix():
    return np.arange(6, dtype=np.float32).reshape(2, 3)


def frozen(array):
    array.flags.writeable = False
    return array


class Subclass(torch.Tensor):
    """It goes through __dlpack__, and not PyTorch's table of C functions."""


class Arguments(unittest.TestCase):
    def test_every_dtype_crosses_both_ways_with_equal_pointers(self):
        for dtype in DTYPES:
            with self.subTest(dtype):
                array = np.arange(12).reshape(3, 4).astype(dtype)[1:, 1::2].T
                tensor = torch.from_numpy(array)
                for x in (array, tensor, tensor.as_subclass(Subclass), Legacy(array)):
                    self.assertEqual(probe.dtype(x), dtype)
                    self.assertEqual(probe.address(x), array.ctypes.data)
                    shared = frozen(array[:]) if isinstance(x, Legacy) else array
                    self.assertEqual(probe.same(x).__array_interface__, shared.__array_interface__)
                tensor = probe.give(array, Framework.torch)
                self.assertEqual(tensor.numpy().__array_interface__, array.__array_interface__)

    def test_writes_reach_the_caller(self):
        for wrap in (np.asarray, torch.from_numpy, Altered):
            x = matrix()
            probe.write_corner(wrap(x[1:, 1:]))
            self.assertEqual(x[1, 1], 7)

    def test_a_type_error_says_what_was_expected(self):
        expected = r"ndarray\[dtype=float32, shape=\(\*, \*\), device='cpu', writable=True\]"
        arguments = {
            "dtype": matrix().astype(np.float64),
            "rank": matrix()[0],
            "device": probe.doubled_on_device(matrix(), 0),
            "read-only": frozen(matrix()),
            "a producer's copy": Altered(matrix(), flags=IS_COPIED),
            "a legacy tensor, which may be immutable": Legacy(matrix()),
            "none": None,
        }
        for name, x in arguments.items():
            with self.subTest(name), self.assertRaisesRegex(TypeError, expected):
                probe.write_corner(x)

    def test_overloads_are_tried_in_turn(self):
        # An int for a double makes the binding library go through them a second time.
        for scale in (2.0, 2):
            self.assertEqual(probe.overloaded(matrix(), scale), "writable")
            self.assertEqual(probe.overloaded(frozen(matrix()), scale), "read-only")
        self.assertEqual(probe.overloaded(torch.ones(1, requires_grad=True), "name"), "other")

    def test_an_optional_array(self):
        self.assertEqual(probe.optional(matrix()), 6)
        for x in (matrix().astype(np.float64), torch.ones(1, requires_grad=True)):
            self.assertRaises(TypeError, probe.optional, x)

    def test_a_kept_tensor_outlives_a_change_of_its_storage(self):
        tensor = torch.full((1600,), 7.0)
        probe.keep(tensor)
        tensor.data = torch.zeros(1)
        others = [torch.full((1600,), -1.0) for _ in range(50)]
        self.assertNotIn(probe.address(probe.kept()), [other.data_ptr() for other in others])
        assert_array_equal(probe.kept(), 7)
        probe.drop_on_another_thread()

    def test_autograd_learns_of_a_write(self):
        weight = torch.ones(2, 2, requires_grad=True)
        x = torch.full((2, 2), 2.0)
        loss = (weight * x).sum()
        probe.write_corner(x)
        with self.assertRaisesRegex(RuntimeError, "modified by an inplace operation"):
            loss.backward()
        for mode in (torch.no_grad, torch.inference_mode):
            with mode():
                self.assertEqual(probe.address(weight), weight.data_ptr())
                probe.write_corner(torch.zeros(1, 1))

    def test_autograd_learns_of_a_write_to_an_untyped_array_and_of_no_read(self):
        for fill_if in (probe.fill_if, probe.fill_object_if):
            for view in (lambda x: x, lambda x: x[1:], lambda x: x.as_subclass(Subclass)):
                weight = torch.ones(2, 2, requires_grad=True)
                x = torch.full((2, 2), 2.0)
                loss = (weight * x).sum()
                references = sys.getrefcount(x)
                fill_if(view(x), False)
                loss.backward(retain_graph=True)
                result = fill_if(view(x), True)
                with self.assertRaisesRegex(RuntimeError, "modified by an inplace operation"):
                    loss.backward()
                del result
                self.assertEqual(sys.getrefcount(x), references)

    def test_masked_elements_are_not_taken_for_values(self):
        with self.assertRaisesRegex(TypeError, "masked elements"):
            probe.doubled(np.ma.masked_greater(matrix(), 4))
        assert_array_equal(probe.doubled(np.ma.masked_greater(matrix(), 5)), 2 * matrix())

    def test_errors_have_pythons_types(self):
        with self.assertRaisesRegex(TypeError, "holds int64, not float32"):
            probe.as_floats(np.arange(3))
        with self.assertRaisesRegex(TypeError, "__dlpack__, and got list"):
            probe.as_floats([1.0])
        with self.assertRaisesRegex(IndexError, r"index 0 .* shape \(0, 3\)"):
            probe.write_corner(matrix()[:0])
        with tempfile.TemporaryDirectory() as folder, self.assertRaisesRegex(OSError, "missing"):
            probe.load(f"{folder}/missing.npy")

    def test_a_faulty_producer(self):
        x = matrix()
        references = sys.getrefcount(x)
        with self.assertRaisesRegex(TypeError, r"DLPack 2\."):
            probe.address(Altered(x, major=2))
        self.assertEqual(sys.getrefcount(x), references)

        capsule = x.__dlpack__()
        probe.address(Scripted(lambda: capsule))
        for result in (capsule, 3):
            with self.assertRaisesRegex(TypeError, "not an unused DLPack capsule"):
                probe.address(Scripted(lambda result=result: result))
        self.assertEqual(sys.getrefcount(x), references)

        with self.assertRaises(SystemExit):
            probe.overloaded(Scripted(sys.exit), 2.0)


class Elements(unittest.TestCase):
    def test_vectors_are_the_last_axis(self):
        for wrap in (np.asarray, torch.from_numpy):
            x = np.zeros((2, 3, 3), np.float32)
            probe.set_components(wrap(x[:, ::2]), 7)
            probe.set_components(wrap(x[0, 1]), 8)
            assert_array_equal(x[..., 1], [[7, 8, 7], [7, 0, 7]])
            self.assertFalse(x[..., ::2].any())
        assert_array_equal(probe.doubled_vectors(frozen(matrix()[::-1])), 2 * matrix()[::-1])
        self.assertEqual(probe.doubled_vectors(matrix()[:0]).shape, (0, 3))

    def test_matrices_are_the_last_two_axes(self):
        x = np.arange(120, dtype=np.float32).reshape(2, 5, 3, 4)[:, ::2]
        self.assertEqual(probe.component(x, 1, 2, 2, 1), x[1, 2, 2, 1])
        result = probe.transposed_grid(x)
        self.assertEqual(result.__array_interface__, x.swapaxes(0, 1).__array_interface__)

    def test_a_type_error_shows_the_elements_axes(self):
        for x in (matrix().T, matrix()[0, 0, ...], frozen(matrix())):
            with self.assertRaisesRegex(TypeError, r"float32, shape=\(\.\.\., 3\).*writable=True"):
                probe.set_components(x, 7)
        for shape in ((2, 2, 4, 3), (2, 3, 4), (4,)):
            with self.assertRaisesRegex(TypeError, r"shape=\(\*, \*, 3, 4\)"):
                probe.transposed_grid(np.zeros(shape, np.float32))

    def test_components_that_lie_apart_are_refused_and_not_copied(self):
        for x in (np.zeros((3, 2), np.float32).T, np.zeros((2, 4), np.float32)[:, :3]):
            with self.assertRaisesRegex(TypeError, "do not lie as whole elements"):
                probe.set_components(x, 7)


class Lifetimes(unittest.TestCase):
    def test_cpp_keeps_an_argument_alive_and_lets_go_on_any_thread(self):
        for wrap in (np.asarray, torch.from_numpy):
            x = matrix()
            watcher = weakref.ref(x.base)
            probe.keep(wrap(x))
            del x
            gc.collect()
            assert_array_equal(probe.kept(), matrix())
            self.assertIsNotNone(watcher())
            probe.drop_on_another_thread()
            self.assertIsNone(watcher())

    def test_a_result_lives_as_long_as_python_holds_it(self):
        holders = {
            "a NumPy view": lambda x: x[:],
            "a tensor": lambda x: probe.give(x, Framework.torch),
            "a DLPack object": lambda x: probe.give(x, Framework.dlpack),
            "its consumer": lambda x: np.from_dlpack(probe.give(x, Framework.dlpack)),
            "an unused capsule": lambda x: probe.give(x, Framework.dlpack).__dlpack__(),
        }
        for name, hold in holders.items():
            with self.subTest(name):
                holder = hold(probe.counted())
                self.assertEqual(probe.count(), 1)
                del holder
                self.assertEqual(probe.count(), 0)

    def test_a_callback_cannot_write_to_a_copy(self):
        self.assertEqual(probe.call_with_ownerless(sum), 6)
        with self.assertRaisesRegex(ValueError, "read-only"):
            probe.call_with_ownerless(lambda array: array.fill(7))

    def test_a_view_that_is_alive_at_exit_frees_its_parent(self):
        code = f"import {probe.__name__} as probe; view = probe.Holder().internal"
        result = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True)
        self.assertEqual(result.stderr, b"")

    def test_memory_with_no_owner_is_copied_unless_the_policy_says_who_keeps_it(self):
        holder = probe.Holder()
        holder.ownerless()[0] = 5
        self.assertEqual(holder.first(), 1)
        references = sys.getrefcount(holder)
        holder.borrowed()[0] = 6
        self.assertEqual(holder.first(), 6)
        view = holder.internal
        view[0] = 7
        self.assertEqual(holder.first(), 7)
        self.assertEqual(sys.getrefcount(holder), references + 1)
        del view
        self.assertEqual(sys.getrefcount(holder), references)

    def test_an_array_may_outlive_the_interpreter(self):
        # A deleter that is Python code would crash if it ran then.
        program = (
            f"import ctypes, numpy, producers, {probe.__name__} as probe\n"
            "deleter = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(lambda tensor: None)\n"
            "address = ctypes.cast(deleter, ctypes.c_void_p).value\n"
            "probe.keep(producers.Altered(numpy.ones(3), deleter=address))\n"
            "result = probe.give(numpy.ones(3), probe.Framework.dlpack)\n"
        )
        command = [sys.executable, "-c", program]
        run = subprocess.run(command, cwd=Path(__file__).parent, capture_output=True, check=False)
        self.assertEqual((run.returncode, run.stderr), (0, b""))


class Results(unittest.TestCase):
    def test_numpy_gets_any_view_as_it_is(self):
        x = matrix()
        for view in (x[::-1, ::-2], np.broadcast_to(x[0], (4, 3)), x[1, 1, ...], frozen(x.T)):
            self.assertEqual(probe.same(view).__array_interface__, view.__array_interface__)
        self.assertEqual(probe.same(x[:0]).shape, (0, 3))
        self.assertEqual(probe.give(x[:0], Framework.torch).shape, (0, 3))

    def test_an_expression_is_evaluated_and_the_copy_policy_copies(self):
        x = matrix()
        assert_array_equal(probe.doubled(x.T), 2 * x.T)
        assert_array_equal(probe.copied(x.T), x.T)
        self.assertFalse(np.shares_memory(probe.copied(x), x))

    def test_bfloat16_comes_as_a_dlpack_object(self):
        x = torch.arange(4, dtype=torch.bfloat16)
        y = torch.from_dlpack(probe.same(x))
        self.assertEqual((y.dtype, y.data_ptr()), (x.dtype, x.data_ptr()))
        with self.assertRaisesRegex(TypeError, "NumPy cannot hold an array of bfloat16"):
            probe.give(x, Framework.numpy)

    def test_a_view_knows_its_arguments_framework(self):
        self.assertEqual(probe.framework_of_view(matrix()), Framework.numpy)
        self.assertEqual(probe.framework_of_view(torch.ones(2)), Framework.torch)
        self.assertEqual(probe.framework_of_view(Legacy(matrix())), Framework.dlpack)

    def test_pytorch_never_sees_a_negative_stride(self):
        x = matrix()[:, ::-1]
        assert_array_equal(probe.give(x, Framework.torch), x)
        offered = probe.give(x, Framework.dlpack)
        assert_array_equal(torch.from_dlpack(offered), x)
        with self.assertRaisesRegex(BufferError, "negative stride"):
            torch.from_dlpack(offered, copy=False)
        row = matrix()[::-1][:1]
        self.assertEqual(probe.give(row, Framework.torch).data_ptr(), row.ctypes.data)

    def test_a_mapped_file_is_read_only_in_numpy_and_copied_for_pytorch(self):
        with tempfile.TemporaryDirectory() as folder:
            np.save(f"{folder}/x.npy", matrix())
            mapped = probe.load(f"{folder}/x.npy")
            self.assertFalse(mapped.flags.writeable)
            self.assertRaises(ValueError, mapped.setflags, write=True)
            assert_array_equal(probe.give(mapped, Framework.torch).add_(1), matrix() + 1)
            assert_array_equal(mapped, matrix())


class Protocol(unittest.TestCase):
    def flags_and_sharing(self, x, **keywords):
        capsule = probe.give(x, Framework.dlpack).__dlpack__(max_version=(1, 0), **keywords)
        return header_of(capsule).flags, header_of(capsule).data == x.ctypes.data

    def test_flags_and_copies(self):
        self.assertEqual(self.flags_and_sharing(matrix(), dl_device=(1, 0)), (0, True))
        self.assertEqual(self.flags_and_sharing(frozen(matrix()), copy=False), (READ_ONLY, True))
        self.assertEqual(self.flags_and_sharing(frozen(matrix()), copy=True), (IS_COPIED, False))

    def test_an_old_consumer_gets_a_legacy_capsule_and_cannot_write_what_is_read_only(self):
        x = matrix()
        offered = probe.give(x, Framework.dlpack)
        for keywords in ({}, {"max_version": (0, 8)}):
            self.assertIn('"dltensor"', repr(offered.__dlpack__(**keywords)))
        self.assertEqual(torch.from_dlpack(offered.__dlpack__()).data_ptr(), x.ctypes.data)

        offered = probe.give(frozen(x), Framework.dlpack)
        self.assertNotEqual(torch.from_dlpack(offered.__dlpack__()).data_ptr(), x.ctypes.data)
        with self.assertRaisesRegex(BufferError, "read-only"):
            offered.__dlpack__(copy=False)

    def test_bad_requests(self):
        offered = probe.give(matrix(), Framework.dlpack)
        self.assertEqual(offered.__dlpack_device__(), (1, 0))
        for keywords in ({"stream": 1}, {"dl_device": (2, 0)}):
            self.assertRaises(BufferError, offered.__dlpack__, **keywords)
        for keywords in ({"stream": "1"}, {"max_version": 1}, {"unknown": 1}):
            self.assertRaises(TypeError, offered.__dlpack__, **keywords)
        self.assertRaises(TypeError, type(offered))
