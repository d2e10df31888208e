"""Times work on the default stream, by the same method for ndfuse and for PyTorch."""

import statistics
import time
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

# Makes the given number of calls.
Work = Callable[[int], None]

BATCHES = 7


def repeated(function: Callable[..., Tensor], *operands: Tensor) -> Work:
    def work(calls: int) -> None:
        for _ in range(calls):
            function(*operands)

    return work


def host_microseconds(work: Work, calls: int = 1000) -> float:
    """The median time of a call by the host's clock, for work whose cost is its launch."""
    times = []
    for _ in range(BATCHES):
        torch.cuda.synchronize()
        start = time.perf_counter()
        work(calls)
        torch.cuda.synchronize()
        times.append((time.perf_counter() - start) * 1e6 / calls)
    return statistics.median(times)


def timing_event() -> Any:  # noqa: ANN401 (PyTorch does not annotate this class)
    return torch.cuda.Event(enable_timing=True)  # type: ignore[no-untyped-call]


class DeviceStopwatch:
    """Times calls with CUDA events. It also measures a copy, which is the limit of memory."""

    def __init__(self) -> None:
        source = torch.randn(2**27, device="cuda")
        self._copy = repeated(torch.empty_like(source).copy_, source)
        self.copied_bytes_per_microsecond = 2 * source.nbytes / self.microseconds(self._copy)

    def microseconds(self, work: Work, calls: int = 8) -> float:
        """The median time of a call, without the host's part in launching it."""
        times: list[float] = []
        for _ in range(BATCHES):
            start, stop = timing_event(), timing_event()
            # The copies keep the device busy while the host queues the calls. They also empty the
            # cache, which the untimed call then leaves as the timed ones will.
            self._copy(4)
            work(1)
            start.record()
            work(calls)
            stop.record()
            stop.synchronize()
            times.append(start.elapsed_time(stop) * 1e3 / calls)
        return statistics.median(times)
