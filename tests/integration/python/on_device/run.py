"""Builds an extension with nvcc, and tests it with PyTorch and CuPy on a GPU.

It needs nvcc, a C++ compiler, nanobind, and the headers of xsimd and DLPack. The exit status is 77
if nvcc or nanobind is missing.
"""

import argparse
import importlib
import importlib.util
import os
import shutil
import statistics
import subprocess
import sys
import sysconfig
import time
import unittest
from collections.abc import Callable
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[3]
SKIPPED = 77


def build(folder: Path, libraries: Path) -> None:
    nanobind = Path(importlib.import_module("nanobind").include_dir()).parent
    headers = [ROOT / "include", libraries, sysconfig.get_path("include")]
    headers += [nanobind / "include", nanobind / "ext/robin_map/include"]
    common = ["-std=c++20", "-O2", "-DNDEBUG", "-c", *(f"-I{path}" for path in headers)]
    host = [os.environ.get("CXX", "c++"), "-fPIC", "-fvisibility=hidden", "-fno-strict-aliasing"]
    device = ["nvcc", "-arch=native", "--expt-relaxed-constexpr", "--extended-lambda"]
    compilers = {
        HERE / "kernels.cu": [*device, "-Xcompiler=-fPIC,-fvisibility=hidden"],
        HERE / "bindings.cpp": host,
        nanobind / "src/nb_combined.cpp": host,
    }
    folder.mkdir(parents=True, exist_ok=True)
    objects = [folder / f"{source.stem}.o" for source in compilers]
    jobs = [
        subprocess.Popen([*compiler, *common, source, "-o", output])
        for (source, compiler), output in zip(compilers.items(), objects, strict=True)
    ]
    if [job for job in jobs if job.wait() != 0]:
        sys.exit("The extension did not compile")
    extension = folder / "ndfuse_device_probe.so"
    subprocess.run(["nvcc", "-shared", *objects, "-lcublas", "-o", extension], check=True)


def print_times() -> None:
    """Small calls in a loop, in which the host is the limit."""
    torch = importlib.import_module("torch")
    probe = importlib.import_module("ndfuse_device_probe")

    def microseconds(call: Callable[[], object]) -> float:
        start = time.perf_counter()
        for _ in range(2000):
            call()
        torch.cuda.synchronize()
        return (time.perf_counter() - start) / 2000 * 1e6

    x = torch.randn(32, 768, device="cuda")
    weight, bias = torch.randn(2, 768, device="cuda")
    calls = {
        "layer_norm of 32 x 768": (
            lambda: probe.layer_norm(x, weight, bias),
            lambda: torch.nn.functional.layer_norm(x, (768,), weight, bias),
        ),
        "add 1 in place": (lambda: probe.add_one(x), lambda: x.add_(1)),
    }
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}")
    print(f"{'call':24}{'stream':9}ndfuse us  PyTorch us  ratio")
    for label, stream in (("default", torch.cuda.default_stream()), ("other", torch.cuda.Stream())):
        for name, pair in calls.items():
            with torch.cuda.stream(stream):
                turns = [[microseconds(call) for call in pair] for _ in range(9)]
            ours, theirs = map(statistics.median, zip(*turns, strict=True))
            print(f"{name:24}{label:9}{ours:9.1f}{theirs:12.1f}{ours / theirs:7.2f}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--headers", type=Path, default=ROOT / ".deps/libraries/include")
    parser.add_argument("--folder", type=Path, default=ROOT / "build/python-on-device")
    parser.add_argument("--built", action="store_true", help="use the last run's extension")
    parser.add_argument("--time", action="store_true", help="time small calls instead of testing")
    arguments = parser.parse_args()
    if not arguments.built:
        if shutil.which("nvcc") is None or importlib.util.find_spec("nanobind") is None:
            print("Skipped: this needs nvcc and nanobind")
            return SKIPPED
        build(arguments.folder, arguments.headers)
    sys.path.insert(0, str(arguments.folder))
    if arguments.time:
        print_times()
        return 0
    tests = unittest.defaultTestLoader.loadTestsFromName("device_test")
    return 0 if unittest.TextTestRunner(verbosity=2).run(tests).wasSuccessful() else 1


if __name__ == "__main__":
    sys.exit(main())
