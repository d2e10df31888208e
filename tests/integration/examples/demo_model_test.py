"""The demo on the embedding layer of a real model, against PyTorch."""

import json

import numpy as np
import torch
from programs import MODEL, ProgramTest
from safetensors.torch import load_file
from torch.nn import functional


class DemoTest(ProgramTest):
    def test_embedding_layer(self) -> None:
        eps = json.loads((MODEL / "config.json").read_bytes())["layer_norm_eps"]
        tensors = load_file(MODEL / "model.safetensors")
        words = tensors["embeddings.word_embeddings.weight"]
        positions = tensors["embeddings.position_embeddings.weight"]
        weight = tensors["embeddings.LayerNorm.weight"]
        bias = tensors["embeddings.LayerNorm.bias"]
        length, width = positions.shape
        sequences = words[: len(words) // length * length].reshape(-1, length, width)

        # Every word with a position of its own, then sequences that share them by broadcasting.
        for x, r in ((words, positions[torch.arange(len(words)) % length]), (sequences, positions)):
            inputs = {"x.npy": x, "r.npy": r, "weight.npy": weight, "bias.npy": bias}
            for name, tensor in inputs.items():
                np.save(self.folder / name, tensor.numpy())
            self.run_program("demo", *inputs, "result.npy", "--eps", eps)

            normed = functional.layer_norm(x + r, weight.shape, weight, bias, eps)
            expected = functional.normalize(normed, dim=-1).numpy()
            result = np.load(self.folder / "result.npy")
            np.testing.assert_allclose(result, expected, rtol=0, atol=1e-5, strict=True)
