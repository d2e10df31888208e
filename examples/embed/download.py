"""Downloads all-MiniLM-L6-v2 (90 MB) from the Hugging Face hub. Needs huggingface_hub."""

import argparse
from pathlib import Path

from huggingface_hub import hf_hub_download

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
FILES = (
    "config.json",
    "modules.json",
    "sentence_bert_config.json",
    "tokenizer_config.json",
    "1_Pooling/config.json",
    "vocab.txt",
    "model.safetensors",
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where to save the model")
    parser.add_argument("--model", default=MODEL, help="another uncased BERT with mean pooling")
    arguments = parser.parse_args()
    for name in FILES:
        hf_hub_download(arguments.model, name, local_dir=arguments.folder)


if __name__ == "__main__":
    main()
