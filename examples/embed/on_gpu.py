"""Times the encoder on a GPU beside PyTorch, from tokens on the host to embeddings on the host.

The weights are random, in the shapes of all-MiniLM-L6-v2, so nothing is downloaded.
"""

import argparse
import ctypes
import statistics
import time
from collections.abc import Callable
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional

LAYERS, HEADS, WIDTH, HIDDEN, WORDS, POSITIONS, EPS = 6, 12, 384, 1536, 30522, 512, 1e-12

Weights = dict[str, Tensor]
Encoder = Callable[[Tensor, Tensor], Tensor]


def random_weights() -> Weights:
    weights = {
        f"embeddings.{name}_embeddings.weight": torch.randn(rows, WIDTH)
        for name, rows in (("word", WORDS), ("position", POSITIONS), ("token_type", 2))
    }
    norms = ["embeddings.LayerNorm"]
    linears = {f"attention.self.{name}": (WIDTH, WIDTH) for name in ("query", "key", "value")}
    linears["attention.output.dense"] = (WIDTH, WIDTH)
    linears |= {"intermediate.dense": (HIDDEN, WIDTH), "output.dense": (WIDTH, HIDDEN)}
    for layer in (f"encoder.layer.{index}" for index in range(LAYERS)):
        norms += [f"{layer}.attention.output.LayerNorm", f"{layer}.output.LayerNorm"]
        for name, (rows, columns) in linears.items():
            weights[f"{layer}.{name}.weight"] = torch.randn(rows, columns) / columns**0.5
            weights[f"{layer}.{name}.bias"] = torch.randn(rows) / 10
    for name in norms:
        weights[f"{name}.weight"] = 1 + torch.randn(WIDTH) / 10
        weights[f"{name}.bias"] = torch.randn(WIDTH) / 10
    return weights


def pytorch_network(host_weights: Weights) -> Encoder:
    """The network as the transformers package has it, with fused attention."""
    weights = {name: torch.nn.Parameter(tensor.cuda()) for name, tensor in host_weights.items()}

    def linear(x: Tensor, name: str) -> Tensor:
        return functional.linear(x, weights[f"{name}.weight"], weights[f"{name}.bias"])

    def norm(x: Tensor, name: str) -> Tensor:
        weight, bias = weights[f"{name}.LayerNorm.weight"], weights[f"{name}.LayerNorm.bias"]
        return functional.layer_norm(x, (WIDTH,), weight, bias, EPS)

    def encode(ids: Tensor, mask: Tensor) -> Tensor:
        x = functional.embedding(ids, weights["embeddings.word_embeddings.weight"])
        x = x + weights["embeddings.position_embeddings.weight"][: ids.shape[1]]
        x = norm(x + weights["embeddings.token_type_embeddings.weight"][0], "embeddings")
        for layer in (f"encoder.layer.{index}" for index in range(LAYERS)):
            q, k, v = (
                linear(x, f"{layer}.attention.self.{name}")
                .view(*ids.shape, HEADS, -1)
                .transpose(1, 2)
                for name in ("query", "key", "value")
            )
            mixed = functional.scaled_dot_product_attention(q, k, v, mask[:, None, None])
            mixed = linear(mixed.transpose(1, 2).flatten(2), f"{layer}.attention.output.dense")
            x = norm(x + mixed, f"{layer}.attention.output")
            hidden = functional.gelu(linear(x, f"{layer}.intermediate.dense"))
            x = norm(x + linear(hidden, f"{layer}.output.dense"), f"{layer}.output")
        counted = mask.unsqueeze(-1)
        return functional.normalize((x * counted).sum(1) / counted.sum(1))

    return encode


def from_host(network: Encoder) -> Encoder:
    return lambda ids, mask: network(ids.cuda(), mask.cuda()).cpu()


def ndfuse_encoder(path: Path, weights: Weights) -> Encoder:
    library = ctypes.CDLL(str(path.resolve()))
    pointer, number = ctypes.c_void_p, ctypes.c_int64

    def find(name: bytes, extents: "ctypes._Pointer[ctypes.c_int64]") -> int:
        tensor = weights[name.decode()]
        for axis, extent in enumerate(tensor.shape):
            extents[axis] = extent
        return tensor.data_ptr()

    callback = ctypes.CFUNCTYPE(pointer, ctypes.c_char_p, ctypes.POINTER(number))(find)
    library.embed_create.restype = pointer
    library.embed_encode.restype = ctypes.c_bool
    library.embed_encode.argtypes = (pointer, pointer, pointer, number, number, pointer)
    handle = library.embed_create(callback, LAYERS, HEADS, ctypes.c_double(EPS))
    if not handle:
        raise RuntimeError("the encoder could not be made")

    def encode(ids: Tensor, mask: Tensor) -> Tensor:
        rows = torch.empty(len(ids), WIDTH)
        arguments = (ids.data_ptr(), mask.data_ptr(), *ids.shape, rows.data_ptr())
        if not library.embed_encode(handle, *arguments):
            raise RuntimeError("the encoder failed")
        return rows

    return encode


def random_batch(sentences: int, length: int) -> tuple[Tensor, Tensor]:
    lengths = torch.randint(length // 2 + 1, length + 1, (sentences, 1))
    lengths[0] = length
    ids = torch.randint(WORDS, (sentences, length), dtype=torch.int32)
    return ids, torch.arange(length) < lengths


def microseconds(encode: Encoder, batch: tuple[Tensor, Tensor]) -> float:
    """The mean of the runs that fit in a twentieth of a second."""
    runs, start = 0, time.perf_counter()
    while (taken := time.perf_counter() - start) < 0.05:
        encode(*batch)
        runs += 1
    return taken / runs * 1e6


def print_kernels(name: str, encode: Encoder, batch: tuple[Tensor, Tensor]) -> None:
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        encode(*batch)
    print(f"  {name}: microseconds, launches, kernel")
    for event in sorted(profile.key_averages(), key=lambda event: -event.device_time_total):
        if event.device_time_total > 0:
            print(f"  {event.device_time_total:9.1f}{event.count:4}  {event.key}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=Path, help="the target ndfuse_cuda_embed_interface")
    parser.add_argument("--sizes", nargs="+", default=["1x21", "32x85", "256x128"])
    parser.add_argument("--turns", type=int, default=7)
    parser.add_argument("--kernels", action="store_true", help="list the time of each kernel too")
    arguments = parser.parse_args()

    torch.manual_seed(0)
    torch.set_grad_enabled(False)
    weights = random_weights()
    network = pytorch_network(weights)
    encoders = {
        "ndfuse": ndfuse_encoder(arguments.library, weights),
        "eager": from_host(network),
        "compiled": from_host(torch.compile(network, mode="reduce-overhead", dynamic=False)),
    }
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}, float32, microseconds")
    print("sentences x tokens    ndfuse     eager  compiled, with graphs")
    for size in arguments.sizes:
        sentences, length = map(int, size.split("x"))
        # Both sides record a graph in their first few runs. Each run has other tokens.
        for _ in range(4):
            batch = random_batch(sentences, length)
            ours, *theirs = (encode(*batch) for encode in encoders.values())
            for other in theirs:
                torch.testing.assert_close(ours, other, rtol=0, atol=1e-5)
        turns = [
            [microseconds(encode, batch) for encode in encoders.values()]
            for _ in range(arguments.turns)
        ]
        times = map(statistics.median, zip(*turns, strict=True))
        print(f"{size:18}" + "".join(f"{taken:10.0f}" for taken in times), flush=True)
        if arguments.kernels:
            for name in ("ndfuse", "compiled"):
                print_kernels(name, encoders[name], batch)


if __name__ == "__main__":
    main()
