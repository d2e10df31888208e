"""Saves the embedding layer of all-MiniLM-L6-v2 as .npy files that the demo can read.

words.npy           (30522, 384)    the word embeddings
word_positions.npy  (30522, 384)    the position embeddings, repeated so that each word has one
sequences.npy       (59, 512, 384)  the words, cut into sequences of the model's full length
positions.npy       (512, 384)      the position embeddings, which broadcast over the sequences
weight.npy          (384)           the layer norm's weight
bias.npy            (384)           the layer norm's bias
eps.txt                             the layer norm's eps, which is not the usual 1e-5
"""

import argparse
import json
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file

MODEL = "sentence-transformers/all-MiniLM-L6-v2"


def export(folder: Path) -> None:
    config = json.loads(Path(hf_hub_download(MODEL, "config.json")).read_text(encoding="utf-8"))
    tensors = load_file(hf_hub_download(MODEL, "model.safetensors"))
    words = tensors["embeddings.word_embeddings.weight"]
    positions = tensors["embeddings.position_embeddings.weight"]
    length, width = positions.shape
    arrays = {
        "words": words,
        "word_positions": positions[np.arange(len(words)) % length],
        "sequences": words[: len(words) // length * length].reshape(-1, length, width),
        "positions": positions,
        "weight": tensors["embeddings.LayerNorm.weight"],
        "bias": tensors["embeddings.LayerNorm.bias"],
    }
    folder.mkdir(parents=True, exist_ok=True)
    for name, array in arrays.items():
        np.save(folder / f"{name}.npy", array)
    (folder / "eps.txt").write_text(f"{config['layer_norm_eps']}\n", encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path, help="where to save the files")
    export(parser.parse_args().folder)


if __name__ == "__main__":
    main()
