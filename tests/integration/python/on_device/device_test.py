"""Calls from PyTorch and CuPy on a GPU. run.py builds the extension and runs these."""

import gc
import importlib.util
import unittest

import ndfuse_device_probe as probe
import torch
from torch.nn import functional
from torch.testing import assert_close


def keep_busy() -> None:
    """Holds the current stream up for about half a second."""
    torch.cuda._sleep(1_000_000_000)


def full(value: float, size: int = 1 << 16) -> torch.Tensor:
    return torch.full((size,), float(value), device="cuda")


def doubled(x: torch.Tensor) -> torch.Tensor:
    return torch.from_dlpack(probe.doubled(x))


class Streams(unittest.TestCase):
    def setUp(self) -> None:
        # Loading a kernel and growing a pool may wait for the device, so each is done beforehand.
        x = full(1)
        probe.add_one(doubled(probe.layer_norm(x, x, x)).clone().add_(1))
        torch.cuda.synchronize()

    def test_a_call_is_on_the_current_stream_and_the_host_does_not_wait(self) -> None:
        for stream in (torch.cuda.default_stream(), torch.cuda.Stream()):
            with self.subTest(stream.cuda_stream), torch.cuda.stream(stream):
                x = full(0)
                keep_busy()
                x.add_(1)
                self.assertEqual(probe.stream_of(x), stream.cuda_stream)
                probe.add_one(x)
                # Enough results are dropped that their memory is used again.
                for _ in range(100):
                    y = doubled(x)
                    z = probe.layer_norm(x, x, y)
                self.assertFalse(stream.query())
                assert_close(z, full(4))

    def test_a_chosen_stream_is_in_order_with_the_current_one(self) -> None:
        current, chosen = torch.cuda.Stream(), torch.cuda.Stream()
        with torch.cuda.stream(current):
            x = full(0)
            keep_busy()
            x.add_(1)
            probe.add_one_on_stream(x, chosen.cuda_stream)
            self.assertFalse(current.query())
            assert_close(x.clone(), full(2))

    def test_a_result_that_another_stream_reads_is_not_overwritten(self) -> None:
        for size in (1 << 10, 1 << 24):
            first, second = full(1, size), full(5, size)
            reader = torch.cuda.Stream()
            result = doubled(first)
            reader.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(reader):
                copy = torch.empty_like(result)
                keep_busy()
                copy.copy_(result)
            result.record_stream(reader)
            del result
            for _ in range(100):
                doubled(second)
            self.assertFalse(reader.query())
            torch.cuda.synchronize()
            assert_close(copy, full(2, size))


class Graphs(unittest.TestCase):
    def test_calls_are_recorded_by_torch_cuda_graph(self) -> None:
        x = torch.randn(16, 64, device="cuda")
        weight, bias = torch.randn(2, 64, device="cuda")
        rows = torch.tensor([3, -1], device="cuda")
        earlier = doubled(x)
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            del earlier
            probe.add_one(x)
            y = probe.layer_norm(doubled(x).sin(), weight, bias)
            product = torch.from_dlpack(probe.rows_of_product(y, rows))
            noise = torch.from_dlpack(probe.noise_like(x))

        draws = set()
        for _ in range(3):
            source = torch.randn_like(x)
            x.copy_(source)
            # These would take any memory that the graph had let go of.
            others = [doubled(full(9, size)) for size in (1024, 4096) for _ in range(70)]
            graph.replay()
            expected = functional.layer_norm((2 * (source + 1)).sin(), (64,), weight, bias)
            assert_close(y, expected, rtol=0, atol=1e-4)
            sums = 2 * expected.sum(1, keepdim=True).expand(16, 64)
            assert_close(product, sums[rows], rtol=0, atol=1e-3)
            self.assertTrue(all(bool((other == 18).all()) for other in others))
            draws.add(noise[0, 0].item())
        self.assertEqual(len(draws), 3)

        rows.fill_(16)
        graph.replay()
        with self.assertRaisesRegex(IndexError, "take: index 16"):
            probe.synchronize()
        del graph
        probe.empty_cache()
        assert_close(
            y, functional.layer_norm((2 * x).sin(), (64,), weight, bias), rtol=0, atol=1e-4
        )


class Memory(unittest.TestCase):
    def test_running_out_is_a_memory_error(self) -> None:
        self.assertRaises(MemoryError, probe.too_large)
        assert_close(doubled(full(1)), full(2))

    def test_empty_cache_gives_idle_memory_back(self) -> None:
        # Other programs may share the device, so this asks the driver for half of what was held.
        x = torch.zeros(1, device="cuda").expand(1 << 31)
        doubled(x)
        torch.cuda.synchronize()
        before = torch.cuda.mem_get_info()[0]
        probe.empty_cache()
        self.assertGreater(torch.cuda.mem_get_info()[0] - before, 1 << 32)

    @unittest.skipIf(torch.cuda.device_count() < 2, "this needs two devices")
    def test_a_result_can_be_copied_to_another_device(self) -> None:
        assert_close(doubled(full(1)).to("cuda:1").cpu(), full(2).cpu())


@unittest.skipUnless(importlib.util.find_spec("cupy"), "CuPy is not installed")
class CuPy(unittest.TestCase):
    def test_a_call_is_on_the_current_stream_which_the_result_keeps(self) -> None:
        cupy = importlib.import_module("cupy")
        with cupy.cuda.Stream(non_blocking=True) as stream:
            x = cupy.zeros(1 << 16, cupy.float32)
            probe.add_one(x)
            probe.doubled(x)
            with torch.cuda.stream(torch.cuda.ExternalStream(stream.ptr)):
                keep_busy()
            self.assertEqual(probe.stream_of(x), stream.ptr)
            probe.add_one(x)
            y = probe.doubled(x)
            self.assertFalse(stream.done)
        del stream
        gc.collect()
        self.assertTrue(bool((cupy.from_dlpack(y) == 4).all()))

    def test_managed_memory(self) -> None:
        cupy = importlib.import_module("cupy")
        x = cupy.ndarray(8, cupy.float32, cupy.cuda.malloc_managed(32))
        x.fill(1)
        probe.add_one(x)
        self.assertEqual(x.tolist(), [2] * 8)
