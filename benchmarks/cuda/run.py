"""Checks and times ndfuse on a GPU, beside PyTorch eager, torch.compile and a device copy.

Exits with 1 if a workload fails, an answer is wrong or a speed target is missed.
"""

import argparse
import multiprocessing
import os
import re
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from itertools import groupby
from pathlib import Path
from typing import Any

import report
import torch
from answers import judge
from formula_library import Formula
from stopwatch import DeviceStopwatch, host_microseconds, repeated
from suites import WORKLOADS
from torch import Tensor
from workload import Workload

BUNDLE = Path(__file__).resolve().parents[2] / "build" / "gpu-check"


def compile_peer(workload: Workload) -> Callable[..., Tensor]:
    """Compiles for these shapes alone.

    Inductor times a few configurations of each kernel. Its choice must not be cached, since the
    processes that warm the cache disturb each other's times.
    """
    torch.compiler.reset()
    options: dict[str, Any] = {"autotune_local_cache": False, "compile_threads": 1}
    return torch.compile(workload.peer, dynamic=False, options=options)


def warm_one(workload: Workload) -> None:
    compile_peer(workload)(*workload.draw_operands())
    torch.cuda.empty_cache()


def warm(workloads: list[Workload], jobs: int) -> None:
    """Fills torch.compile's cache on disk, in several processes."""
    with ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn")) as pool:
        list(pool.map(warm_one, (each for each in workloads if each.has_compiled_peer)))


def measure(
    workload: Workload, library: Path, stopwatch: DeviceStopwatch, *, with_compiled: bool
) -> report.Result:
    operands = workload.draw_operands()
    formula = Formula(library, workload.peer.__name__, operands)
    theirs = workload.peer(*operands)
    ours = torch.empty_like(theirs, memory_format=torch.contiguous_format)
    formula.repeat(1, ours)
    error, right = judge(workload.peer, operands, ours, theirs)

    clock = host_microseconds if workload.is_launch_bound else stopwatch.microseconds
    compiled = None
    if with_compiled and workload.has_compiled_peer:
        compiled = clock(repeated(compile_peer(workload), *operands))
    moved_bytes = sum(tensor.nbytes for tensor in [*operands, ours])
    return report.Result(
        workload.suite,
        workload.family,
        workload.name,
        ndfuse=clock(formula.repeat),
        eager=clock(repeated(workload.peer, *operands)),
        compiled=compiled,
        copy=moved_bytes / stopwatch.copied_bytes_per_microsecond,
        error=error,
        right=right,
    )


def run(workloads: list[Workload], library: Path, times: Path, *, with_compiled: bool) -> bool:
    stopwatch = DeviceStopwatch()
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}")
    print(f"A device copy moves {stopwatch.copied_bytes_per_microsecond / 1e6:.2f} TB/s")
    print(f"Speed is the better PyTorch's time over ndfuse's\n\n{report.HEADING}")
    results = []
    for (suite, family), members in groupby(workloads, lambda each: (each.suite, each.family)):
        print(f"{suite}/{family}")
        for workload in members:
            try:
                results.append(measure(workload, library, stopwatch, with_compiled=with_compiled))
            except RuntimeError as error:
                print(f"  {workload.name:34}FAILED: {str(error).splitlines()[0]}", flush=True)
                continue
            print(report.table_row(results[-1]), flush=True)
            report.write_csv(times, results)  # A run that is cut short still leaves its times.
    main_count = sum(each.suite == "main" for each in WORKLOADS)
    passed = report.summarise(results, main_count, with_compiled=with_compiled)
    if failures := len(workloads) - len(results):
        print(f"{failures} workloads FAILED to run")
    return passed and failures == 0


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("pattern", nargs="?", default="", help="a regular expression to find in suite/family/name")
    add("--list", action="store_true", help="print the workloads that match, and stop")
    add("--no-compile", action="store_true", help="leave out torch.compile, and so the targets")
    add("--warm-only", action="store_true", help="fill torch.compile's cache, and stop")
    add("--jobs", type=int, default=min(os.cpu_count() or 1, 16), help="that fill it; 0 for none")
    add("--library", type=Path, default=BUNDLE / "ndfuse_cuda_benchmark.so")
    add("--csv", type=Path, default=BUNDLE / "times.csv")
    return parser.parse_args()


def main() -> int:
    arguments = parse_arguments()
    workloads = [each for each in WORKLOADS if re.search(arguments.pattern, each.title)]
    if not workloads:
        sys.exit(f"No workload matches {arguments.pattern}")
    if arguments.list:
        print("\n".join(each.title for each in workloads))
        return 0
    if not torch.cuda.is_available():
        sys.exit("PyTorch finds no GPU")
    if not arguments.warm_only and not arguments.library.exists():
        sys.exit(f"There is no {arguments.library}; run scripts/gpu-check --build benchmark")
    if arguments.jobs > 0 and not arguments.no_compile:
        warm(workloads, arguments.jobs)
    if arguments.warm_only:
        return 0
    passed = run(
        workloads, arguments.library, arguments.csv, with_compiled=not arguments.no_compile
    )
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
