"""Downloads a model for an example from the Hugging Face hub. Needs huggingface_hub."""

import argparse
import json
from pathlib import Path

from huggingface_hub import hf_hub_download

# What each kind of model needs beside its configuration and its weights.
FILES = {
    "bert": (
        "modules.json",
        "sentence_bert_config.json",
        "tokenizer_config.json",
        "1_Pooling/config.json",
        "vocab.txt",
    ),
    "whisper": ("generation_config.json", "vocab.json"),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "model", help="such as sentence-transformers/all-MiniLM-L6-v2 or openai/whisper-tiny"
    )
    parser.add_argument("folder", type=Path, help="where to save the model")
    arguments = parser.parse_args()

    def download(name: str) -> Path:
        return Path(hf_hub_download(arguments.model, name, local_dir=arguments.folder))

    kind = json.loads(download("config.json").read_bytes()).get("model_type")
    if kind not in FILES:
        parser.error(f"{arguments.model} is of type {kind}; the examples run {' and '.join(FILES)}")
    for name in (*FILES[kind], "model.safetensors"):
        download(name)


if __name__ == "__main__":
    main()
