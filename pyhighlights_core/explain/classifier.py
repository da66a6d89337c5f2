"""A Hugging Face sequence classifier in memory."""

import threading
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from transformers import AutoModelForSequenceClassification

from pyhighlights_core.corpus.text import offsets
from pyhighlights_core.explain.classifier_config import output_names, sides_of
from pyhighlights_core.explain.erasure import words_cut_off
from pyhighlights_core.models import fast_cpu
from pyhighlights_core.models.batches import TOKENS_PER_BATCH, batch_by_length
from pyhighlights_core.models.model_files import load_model, load_tokenizer, max_input_length

_TEXTS_PER_ENCODING = 4096
# A text has no more pieces than bytes, but for the special ones.
_MOST_SPECIAL_PIECES = 8


class Classifier:
    def __init__(self, name: str, is_pair: bool = False) -> None:
        self.name, self.outputs, self._is_pair = name, output_names(name), is_pair
        self.model = load_model(AutoModelForSequenceClassification, name, "float32", "sequence classifier")
        self.model.requires_grad_(False)
        self.tokenizer = load_tokenizer(name)
        self.max_length = max_input_length(self.model, self.tokenizer)
        self.tokens_per_batch = TOKENS_PER_BATCH[self.model.device.type]
        self._is_packed = self.model.device.type == "cpu" and fast_cpu.is_like_bert(self.model.config)
        # A decoder finds a text's last piece by the padding, and many were never told what that is.
        padding = self.tokenizer.pad_token_id
        self._can_pad = padding is not None and (self._is_packed or padding == self.model.config.pad_token_id)
        # Several tabs may share this model. Its tokenizer holds state, and Captum hooks into its layers.
        self.lock = threading.RLock()

    def sides(self, text: str) -> list[str]:
        return sides_of(text, self._is_pair)

    def encode(self, texts: Sequence[str], **options: Any) -> Any:
        inputs = [tuple(sides) if len(sides) > 1 else sides[0] for sides in map(self.sides, texts)]
        with self.lock:
            return self.tokenizer(inputs, **{"truncation": True, "max_length": self.max_length, **options})

    def probabilities(self, texts: Sequence[str]) -> np.ndarray:
        """[text, output]."""
        starts = range(0, len(texts), _TEXTS_PER_ENCODING)
        logits = [self._logits(texts[start : start + _TEXTS_PER_ENCODING]) for start in starts]
        return torch.cat([torch.empty(0, len(self.outputs)), *logits]).double().softmax(dim=1).numpy()

    def _logits(self, texts: Sequence[str]) -> torch.Tensor:
        encoded = self.encode(texts, return_attention_mask=True)
        rows = [{name: tuple(column[at]) for name, column in encoded.items()} for at in range(len(texts))]
        # Texts that differ only in what the tokenizer drops, or past the model's end, are read once.
        places: dict[tuple[Any, ...], int] = {}
        copies = [places.setdefault(tuple(row.values()), len(places)) for row in rows]
        distinct = [dict(zip(encoded, map(list, row), strict=True)) for row in places]
        lengths = [len(row["input_ids"]) for row in distinct]
        # Without special pieces, an empty text is no input at all, and every answer is as likely.
        logits = torch.zeros(len(distinct), len(self.outputs))
        # BART and T5 refuse a batch whose texts differ in how often they spell out the closing piece.
        closing = getattr(self.model.config, "eos_token_id", None)
        endings = [row["input_ids"].count(closing) for row in distinct]
        for ending in set(endings):
            alike = [at for at, length in enumerate(lengths) if length and endings[at] == ending]
            for batch in batch_by_length([lengths[at] for at in alike], self.tokens_per_batch * self._can_pad):
                chosen = [alike[at] for at in batch]
                logits[chosen] = self._forward([distinct[at] for at in chosen])
        return logits[copies]

    @torch.no_grad()
    def _forward(self, rows: list[dict[str, list[int]]]) -> torch.Tensor:
        with self.lock:
            side = "right" if self._is_packed else None
            batch = self.tokenizer.pad(rows, padding=len(rows) > 1, padding_side=side, return_tensors="pt")
            batch = batch.to(self.model.device)
            return (fast_cpu.bert_logits(self.model, batch) if self._is_packed else self.model(**batch).logits).cpu()

    def unread_words(self, text: str, tokens: Sequence[str]) -> list[int]:
        """The positions of the words that are cut off because the model's input is full."""
        if len(text.encode(errors="replace")) + _MOST_SPECIAL_PIECES <= self.max_length or self._fits(text):
            return []
        if not self.tokenizer.is_fast:
            return words_cut_off(text, tokens, self._fits)
        pieces, words = self.piece_spans(text)[1], self.word_spans(text, tokens)
        second = len(self.sides(text)[0]) + 1
        ends = [pieces[(pieces[:, 0] >= second) == side, 1].max(initial=0) for side in (False, True)]
        return np.flatnonzero(words[:, 0] >= np.where(words[:, 0] >= second, ends[1], ends[0])).tolist()

    def _fits(self, text: str) -> bool:
        return len(self.encode([text], max_length=self.max_length + 1)["input_ids"][0]) <= self.max_length

    def word_spans(self, text: str, tokens: Sequence[str]) -> np.ndarray:
        """[word, (start, end)], in the text's sides joined by a space."""
        return np.array(offsets(tokens, " ".join(self.sides(text))), np.int64).reshape(-1, 2)

    def piece_spans(self, text: str) -> tuple[Any, np.ndarray]:
        """The model's input, and [piece, (start, end)] as in `word_spans`. A special piece has (0, 0)."""
        encoded = self.encode([text], return_offsets_mapping=True, return_tensors="pt")
        spans = encoded.pop("offset_mapping")[0].numpy().reshape(-1, 2)
        spans[[side == 1 for side in encoded.sequence_ids(0)]] += len(self.sides(text)[0]) + 1
        return encoded.to(self.model.device), spans
