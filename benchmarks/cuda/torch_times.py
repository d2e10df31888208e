"""Times PyTorch, eager and compiled, on the benchmark's operations. Prints CSV for report.py."""

import argparse
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial

try:
    import torch
    from torch import Tensor
    from torch.nn import functional
except ModuleNotFoundError:
    print(f"Skipped: {sys.executable} has no PyTorch", file=sys.stderr)
    sys.exit(77)

BATCHES = 9
RUNS = 10

# Each takes x, a residual, a weight and a bias.
OPERATIONS: dict[str, Callable[[Tensor, Tensor, Tensor, Tensor], Tensor]] = {
    "add": lambda x, r, w, b: x + r,
    "normalize": lambda x, r, w, b: functional.normalize(x, dim=-1),
    "layer_norm": lambda x, r, w, b: functional.layer_norm(x, w.shape, w, b),
    "softmax": lambda x, r, w, b: functional.softmax(x, dim=-1),
    "add_layer_norm": lambda x, r, w, b: functional.layer_norm(x + r, w.shape, w, b),
}


def batch_on_cuda(work: Callable[[], Tensor]) -> float:
    start = torch.Event("cuda", enable_timing=True)
    stop = torch.Event("cuda", enable_timing=True)
    # Python can take longer to launch a kernel than the kernel runs. A few milliseconds of other
    # work let it queue the whole batch first, so that only the device's time counts.
    ballast = torch.empty(2**28, device="cuda")
    for _ in range(10):
        ballast.zero_()
    work()
    start.record()
    for _ in range(RUNS):
        work()
    stop.record()
    stop.synchronize()
    return start.elapsed_time(stop) / RUNS


def batch_on_cpu(work: Callable[[], Tensor]) -> float:
    start = time.perf_counter()
    for _ in range(RUNS):
        work()
    return (time.perf_counter() - start) * 1e3 / RUNS


def measure(rows: int, columns: int, device: str) -> None:
    shapes = [(rows, columns), (rows, columns), (columns,), (columns,)]
    inputs = [torch.empty(shape, device=device).uniform_(-2, 2) for shape in shapes]
    batch = batch_on_cuda if device == "cuda" else batch_on_cpu
    for name, eager in OPERATIONS.items():
        compiled = torch.compile(eager, dynamic=False, fullgraph=True)
        torch.testing.assert_close(compiled(*inputs)[-1], eager(*inputs)[-1], rtol=1e-4, atol=1e-4)
        for mode, function in (("eager", eager), ("compiled", compiled)):
            work = partial(function, *inputs)
            milliseconds = statistics.median(batch(work) for _ in range(BATCHES))
            print(f"{mode},{name},{rows},{columns},{milliseconds:.6g}", flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", type=int)
    parser.add_argument("columns", type=int, nargs="+")
    parser.add_argument("--device", choices=("cuda", "cpu"), default="cuda")
    arguments = parser.parse_args()
    if arguments.device == "cuda" and not torch.cuda.is_available():
        print(f"Skipped: PyTorch {torch.__version__} finds no CUDA device", file=sys.stderr)
        return 77
    print(f"PyTorch {torch.__version__} on {arguments.device}", file=sys.stderr)
    with torch.no_grad():
        for columns in arguments.columns:
            measure(arguments.rows, columns, arguments.device)
    return 0


if __name__ == "__main__":
    sys.exit(main())
