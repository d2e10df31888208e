"""Times a transcription beside PyTorch's eager mode, in turns on the same sound and threads.

Both sides go from samples in memory to tokens. PyTorch is told the language, which spares it a
second run of the encoder, and ndfuse detects it.
"""

import argparse
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import torch
from whisper_reference import RATE, SENTENCES, Reference, Sound, save_wav, speak

# Idle threads spin for a while, and must not do so in the other side's turn.
PAUSE = 0.25


def compare(peer: Reference, probe: list[Path], sound: Sound, threads: int, turns: int) -> str:
    """A row of the table. One thread is timed by its processor time, which is the steadier."""
    torch.set_num_threads(threads)
    clock = time.process_time if threads == 1 else time.perf_counter
    ours, theirs = [], []
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(
            [*probe, save_wav(Path(folder, "speech.wav"), sound), Path(folder, "logits.npy")],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env=os.environ | {"OMP_NUM_THREADS": str(threads)},
        ) as process,
    ):
        assert process.stdin and process.stdout
        for _ in range(turns):
            print(file=process.stdin, flush=True)
            elapsed, used, *tokens = process.stdout.readline().split()
            ours.append(float(used if threads == 1 else elapsed))
            time.sleep(PAUSE)
            start = clock()
            expected = peer.tokens(sound, "en")
            theirs.append(clock() - start)
            time.sleep(PAUSE)
            if [int(token) for token in tokens] != expected:
                raise RuntimeError(f"ndfuse gives {tokens}, and PyTorch {expected}")

    ratios = [other / mine for mine, other in zip(ours, theirs, strict=True)]
    return (
        f"{threads:7}{len(sound) / RATE:10.1f}{len(expected):8}"
        f"{statistics.median(ours) * 1e3:11.0f}{statistics.median(theirs) * 1e3:12.0f}"
        f"{statistics.median(ratios):10.2f} ({min(ratios):.2f} to {max(ratios):.2f})"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=Path, help="the folder of the built examples")
    parser.add_argument("model", type=Path)
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--turns", type=int, default=5)
    arguments = parser.parse_args()

    peer = Reference(arguments.model)
    probe = [arguments.programs / "ndfuse_transcribe_probe", arguments.model]
    sounds = [speak(" ".join(SENTENCES[:count])) for count in (1, 7)]
    peer.tokens(sounds[0], "en")  # The probe too runs the network once before it is timed.
    print(f"PyTorch {torch.__version__}, float32")
    print("threads  speech s  tokens  ndfuse ms  PyTorch ms  speed-up")
    for threads in arguments.threads:
        for sound in sounds:
            print(compare(peer, probe, sound, threads, arguments.turns), flush=True)


if __name__ == "__main__":
    main()
