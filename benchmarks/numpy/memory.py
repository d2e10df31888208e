"""The time and the peak memory of large calls beside NumPy's, at each of several sizes.

Each call runs once, in a process of its own. Its peak is what it adds to the process, so the result
counts and the arguments do not. This needs Linux.
"""

import argparse
import ctypes
import functools
import multiprocessing
import tempfile
import time
from collections.abc import Callable
from multiprocessing.connection import Connection
from pathlib import Path

import numpy as np
from cases import FAMILIES, Arguments, Case, Inputs
from library import Library

M_MMAP_THRESHOLD = -3

# As (call, variant, dtype).
MEASURED = (
    *((call, "", "uint8") for call in ("sort", "unique_values", "median")),
    *((call, "", "float32") for call in ("sort", "argsort", "unique_values", "median")),
    ("sort", "axis 0", "float32"),
    ("topk", "half", "float32"),
    ("zeros", "", "float64"),
    ("save_again", "", "uint8"),
)


def megabytes_in_status(field: str) -> float:
    words = Path("/proc/self/status").read_text().split()
    return int(words[words.index(f"{field}:") + 1]) * 1024 / 1e6


def measure_here(job: Callable[[], object], results: Connection) -> None:
    Path("/proc/self/clear_refs").write_text("5")  # This resets the peak.
    before = megabytes_in_status("VmRSS")
    start = time.thread_time()
    result = job()
    results.send((time.thread_time() - start, megabytes_in_status("VmHWM") - before))
    del result


def measure(job: Callable[[], object]) -> str:
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)
    child = context.Process(target=measure_here, args=(job, sender))
    child.start()
    sender.close()
    seconds, megabytes = receiver.recv()
    child.join()
    return f"{seconds * 1e3:12.1f}{megabytes:12.1f}"


def saving_again(folder: Path) -> Case:
    paths = (folder / "first.npz", folder / "second.npz")

    def make(inputs: Inputs) -> Arguments:
        np.savez(paths[0], x=inputs.values())
        x, y = (np.frombuffer(bytes(path), np.uint8) for path in paths)
        return Arguments(x, y)

    return Case("save_again", "", make, lambda _: np.savez(paths[1], **np.load(paths[0])))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library")
    parser.add_argument("--megabytes", type=int, nargs="+", default=(19, 190))
    options = parser.parse_args()
    # Otherwise glibc keeps large blocks that were freed, and a call could reuse them unseen.
    ctypes.CDLL(None).mallopt(M_MMAP_THRESHOLD, 1 << 20)
    library = Library(options.library)
    headings = ("input MB", "ndfuse ms", "peak MB", "NumPy ms", "peak MB")
    print(f"NumPy {np.__version__:24}" + "".join(f"{heading:>12}" for heading in headings))
    with tempfile.TemporaryDirectory() as folder:
        cases = [saving_again(Path(folder)), *(case for family in FAMILIES for case in family())]
        for call, variant, dtype in MEASURED:
            case = next(case for case in cases if (case.call, case.variant) == (call, variant))
            for megabytes in options.megabytes:
                arguments = case.make(Inputs(dtype, megabytes * 10**6 // np.dtype(dtype).itemsize))
                ours = measure(functools.partial(library.bind(call, dtype, arguments), 1))
                theirs = measure(functools.partial(case.numpy, arguments))
                print(f"{f'{call} {dtype} {variant}':30}{megabytes:12}{ours}{theirs}", flush=True)


if __name__ == "__main__":
    main()
