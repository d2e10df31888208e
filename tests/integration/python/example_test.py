"""The example extension, as pip built it, with NumPy and PyTorch."""

import ctypes
import gc
import re
import sys
import threading
import unittest
from pathlib import Path

import numpy as np
import torch
from ndfuse_example import add_one, layer_norm
from numpy.testing import assert_allclose, assert_array_equal

VIEWS = {
    "whole": lambda x: x,
    "transposed": lambda x: x.swapaxes(0, 2),
    "with gaps": lambda x: x[1:, ::2, 1::3],
    "one column": lambda x: x[:, 1, 2],
    "rank 0": lambda x: x[1, 1, 1, ...],
    "empty": lambda x: x[:, :0],
}


def heap_bytes():
    """What malloc has handed out, in C++ and in the libraries alike."""

    class Totals(ctypes.Structure):
        _fields_ = (("fields", ctypes.c_size_t * 10),)

    mallinfo = ctypes.CDLL(None).mallinfo2
    mallinfo.restype = Totals
    fields = mallinfo().fields
    return fields[4] + fields[7]


class AddOne(unittest.TestCase):
    def test_the_callers_array_grows_by_one(self):
        for dtype in ("float32", "float64", "int32", "int64"):
            for library in (np.asarray, torch.from_numpy):
                for name, view in VIEWS.items():
                    with self.subTest(dtype=dtype, library=library, view=name):
                        memory = np.arange(84, dtype=dtype).reshape(3, 4, 7)
                        expected = memory.copy()
                        view(expected)[...] += 1
                        add_one(view(library(memory)))
                        assert_array_equal(memory, expected)

    def test_a_reversed_view(self):
        x = np.arange(6.0)
        add_one(x[4::-2])
        assert_array_equal(x, [1, 1, 3, 3, 5, 5])

    def test_what_it_cannot_write_is_refused_and_not_copied(self):
        frozen = np.zeros(3, np.float32)
        frozen.flags.writeable = False
        arguments = {
            "another dtype": np.zeros(3, np.uint8),
            "read-only": frozen,
            "a broadcast": torch.zeros(3).expand(2, 3),
            "sliding windows": torch.zeros(5).unfold(0, 3, 1),
            "a list": [0.0, 0.0],
        }
        for name, x in arguments.items():
            expected = r"dtype=float32, device='cpu', writable=True"
            with self.subTest(name), self.assertRaisesRegex(TypeError, expected):
                add_one(x)

    def test_what_cannot_be_viewed_is_refused_with_the_cause(self):
        arguments = {
            "detach": torch.zeros(3, requires_grad=True),
            "resolve_neg": torch.tensor([1 + 2j]).conj().imag,
            "byte order": np.zeros(3, np.dtype("float32").newbyteorder()),
            "not aligned": np.zeros(13, np.uint8)[1:].view(np.float32),
            "multiple of itemsize": np.zeros(3, "f4,u1")["f0"],
            "no dtype": torch.zeros(3, dtype=torch.float8_e5m2),
            "layout": torch.zeros(3).to_sparse(),
            "rank 13": np.zeros((1,) * 13),
        }
        for cause, x in arguments.items():
            with self.subTest(cause), self.assertRaisesRegex(TypeError, cause):
                add_one(x)


class LayerNorm(unittest.TestCase):
    def setUp(self):
        generator = torch.Generator().manual_seed(0)
        self.x, self.residual = torch.randn(2, 40, 40, generator=generator)
        self.weight, self.bias = torch.randn(2, 40, generator=generator)

    def check(self, actual, x, eps=1e-5):
        weight, bias = self.weight.double(), self.bias.double()
        expected = torch.nn.functional.layer_norm(x.double(), (40,), weight, bias, eps)
        assert_allclose(actual, expected, atol=1e-5)

    def test_a_tensor_gives_a_tensor(self):
        y = layer_norm(self.x.T, self.weight, self.bias, residual=self.residual, eps=0.5)
        self.assertIsInstance(y, torch.Tensor)
        self.check(y, self.x.T + self.residual, 0.5)

    def test_a_numpy_array_gives_a_writable_numpy_array(self):
        x = np.broadcast_to(self.x.numpy()[::-1], (2, 40, 40))
        y = layer_norm(x, self.weight.numpy(), self.bias)
        self.assertIsInstance(y, np.ndarray)
        self.assertTrue(y.flags.writeable)
        self.check(y[1], self.x.flip(0))

    def test_errors(self):
        with self.assertRaisesRegex(TypeError, r"weight: ndarray\[dtype=float32, shape=\(\*\)"):
            layer_norm(self.x, self.x, self.bias)
        with self.assertRaisesRegex(ValueError, r"layer_norm: .*\(39\)"):
            layer_norm(self.x, self.weight[1:], self.bias)


class Calls(unittest.TestCase):
    def test_other_threads_run_during_a_call(self):
        x = np.ones((1024, 1024), np.float32)
        # With so long an interval, the interpreter never takes the GIL from the caller.
        self.addCleanup(sys.setswitchinterval, sys.getswitchinterval())
        sys.setswitchinterval(1000)
        for name, call in (
            ("add_one", lambda: add_one(x)),
            ("norm", lambda: layer_norm(x, *x[:2])),
        ):
            with self.subTest(name):
                self.assertTrue(self.lets_another_thread_run(call))

    def lets_another_thread_run(self, call):
        call()
        go = threading.Event()
        ran = []
        thread = threading.Thread(target=lambda: ran.append(go.wait()))
        thread.start()
        go.set()
        for _ in range(2000):
            if not ran:
                call()
        ran_during_a_call = bool(ran)
        thread.join()
        return ran_during_a_call

    def test_100000_calls_leak_nothing(self):
        for library in (np.asarray, torch.from_numpy):
            with self.subTest(library):
                x = library(np.ones(8, np.float32))
                wrong = library(np.ones(8, np.float64))

                def run(rounds, x=x, wrong=wrong):
                    for _ in range(rounds):
                        add_one(x[:])
                        layer_norm(x, x, x)
                    for _ in range(rounds // 10):
                        self.assertRaises(TypeError, layer_norm, x, x, wrong[:])
                    gc.collect()
                    return heap_bytes(), sys.getallocatedblocks(), sys.getrefcount(x)

                before = run(1000)
                after = run(50_000)
                # The least leak, 16 bytes in each failed call, would be 80,000.
                self.assertLess(after[0] - before[0], 40_000)
                self.assertLess(after[1] - before[1], 1000)
                self.assertEqual(after[2], before[2])
                self.assertEqual(x[0], 51_001)


class ManualTest(unittest.TestCase):
    def test_each_python_block_runs(self):
        pages = Path(__file__).parents[3].glob("docs/*/*.md")
        text = "".join(page.read_text(encoding="utf-8") for page in pages)
        blocks = re.findall(r"```python\n(.*?)```", text, re.DOTALL)
        self.assertTrue(blocks)
        for block in blocks:
            exec(block, {})
