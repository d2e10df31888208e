"""The same model in PyTorch, as its users run it. The checks and the benchmark compare with it."""

from pathlib import Path

import torch
import transformers
from torch.nn import functional

MOST_TOKENS = 256


class Reference:
    def __init__(self, folder: Path) -> None:
        transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]
        self.tokenizer = transformers.BertTokenizer.from_pretrained(folder)
        self.model = transformers.BertModel.from_pretrained(folder)
        self.model.pooler = None  # Mean pooling takes its place.

    def tokens(self, sentences: list[str]) -> list[list[int]]:
        return list(self.tokenizer(sentences, truncation=True, max_length=MOST_TOKENS).input_ids)

    def batch(self, sentences: list[str]) -> dict[str, torch.Tensor]:
        return dict(self.tokenizer.pad({"input_ids": self.tokens(sentences)}, return_tensors="pt"))

    def encode(self, batch: dict[str, torch.Tensor]) -> torch.Tensor:
        with torch.inference_mode():
            mask = batch["attention_mask"].unsqueeze(-1)
            mean = (self.model(**batch).last_hidden_state * mask).sum(1) / mask.sum(1)
            return functional.normalize(mean)
