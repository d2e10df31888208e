"""Times the encoder beside PyTorch's eager mode, in turns on the same tokens and threads."""

import argparse
import functools
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from reference import Reference

SAMPLE = Path(__file__).with_name("sentences.txt")

# Idle threads spin for a while, and must not do so in the other side's turn.
PAUSE = 0.25


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def compare(peer: Reference, probe: list[str], lines: list[str], threads: int, turns: int) -> str:
    """A row of the table. A turn's time is the median of its runs."""
    torch.set_num_threads(threads)
    batch = peer.batch(lines)
    runs = max(2, 400 // batch["input_ids"].numel())
    with tempfile.TemporaryDirectory() as folder:
        text, result = Path(folder, "lines.txt"), Path(folder, "result.npy")
        text.write_text("\n".join(lines), encoding="utf-8")
        with subprocess.Popen(
            [*probe, text, result],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env=os.environ | {"OMP_NUM_THREADS": str(threads)},
        ) as process:
            assert process.stdin and process.stdout
            ours, theirs = [], []
            for _ in range(turns):
                print(runs, file=process.stdin, flush=True)
                ours.append(statistics.median(map(float, process.stdout.readline().split())))
                time.sleep(PAUSE)
                theirs.append(
                    statistics.median(seconds(lambda: peer.encode(batch)) for _ in range(runs))
                )
                time.sleep(PAUSE)
        np.testing.assert_allclose(np.load(result), peer.encode(batch), rtol=0, atol=1e-4)

    ratios = [mine / other for mine, other in zip(ours, theirs, strict=True)]
    return (
        f"{threads:7}{len(lines):7}{batch['input_ids'].shape[1]:7}"
        f"{statistics.median(ours) * 1e3:11.1f}{statistics.median(theirs) * 1e3:12.1f}"
        f"{statistics.median(ratios):7.2f} ({min(ratios):.2f} to {max(ratios):.2f})"
    )


def report_start(program: Path, model: Path) -> None:
    """Whole processes that embed a query and one line, with the model in the page cache."""
    script = "import sys, reference; r = reference.Reference(sys.argv[1]); "
    script += "r.encode(r.batch(['tea', 'coffee']))"
    commands: dict[str, tuple[list[str | Path], int]] = {
        "ndfuse": ([program, model, "/dev/stdin", "tea"], 9),
        "PyTorch": ([sys.executable, "-c", script, model], 1),
    }
    for name, (command, runs) in commands.items():
        run = functools.partial(
            subprocess.check_output, command, input=b"coffee", cwd=SAMPLE.parent
        )
        print(f"{name} starts and answers in {min(seconds(run) for _ in range(runs)):.3f} s")
    libraries = Path(torch.__file__).with_name("lib").glob("libtorch_cpu.*")
    for path in (program, *libraries):
        print(f"{path.name} has {path.stat().st_size / 1e6:.1f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=Path, help="the folder of the built examples")
    parser.add_argument("model", type=Path)
    parser.add_argument(
        "--threads", type=int, nargs="+", default=sorted({1, torch.get_num_threads()})
    )
    parser.add_argument("--turns", type=int, default=5)
    arguments = parser.parse_args()
    programs, model = arguments.programs.resolve(), arguments.model.resolve()

    peer = Reference(model)
    probe = [str(programs / "ndfuse_embed_probe"), str(model)]
    sentences = SAMPLE.read_text(encoding="utf-8").splitlines()
    paragraphs = [" ".join((sentences * 2)[start : start + 5]) for start in range(32)]
    print(f"PyTorch {torch.__version__}, float32")
    print("threads  batch tokens  ndfuse ms  PyTorch ms  ratio")
    for threads in arguments.threads:
        for lines in (sentences[:1], paragraphs[:1], sentences, paragraphs):
            # Short turns are the noisier ones.
            turns = arguments.turns * (3 if len(lines) == 1 else 1)
            print(compare(peer, probe, lines, threads, turns), flush=True)
    report_start(programs / "ndfuse_embed", model)


if __name__ == "__main__":
    main()
