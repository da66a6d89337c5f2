"""An NLI model in memory."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from transformers import AutoModelForSequenceClassification

from pyhighlights_core.errors import InputError
from pyhighlights_core.evaluators.zero_shot.model_config import nli_outputs
from pyhighlights_core.models import fast_cpu
from pyhighlights_core.models.batches import TOKENS_PER_BATCH, batch_by_tokens
from pyhighlights_core.models.model_files import Device, as_plain_text, load_model, load_tokenizer, max_input_length
from pyhighlights_core.notes import Hint
from pyhighlights_core.wording import quoted

_MIN_TEXT_TOKENS = 16


class NliModel:
    def __init__(self, name: str, device: Device = "auto") -> None:
        self.outputs = nli_outputs(name)
        self.tokenizer = load_tokenizer(name, padding_side="right")
        self.model = load_model(AutoModelForSequenceClassification, name, "float32", "NLI model", device)
        self.device: str = self.model.device.type
        self.unpadded = self.device == "cpu" and fast_cpu.is_like_bert(self.model.config)
        self.max_length = max_input_length(self.model, self.tokenizer)

    def batches(self, pairs: Sequence[tuple[str, str]]) -> Iterator[tuple[list[int], np.ndarray]]:
        """Positions in `pairs`, each with its entailment logit, its contradiction logit, and 1 if its text was cut."""
        texts, hypotheses = (as_plain_text(self.tokenizer, side) for side in zip(*pairs, strict=True))
        self._check_lengths(list(set(hypotheses)))
        encoded = self.tokenizer(texts, hypotheses, truncation="only_first", max_length=self.max_length)
        lengths = np.array([len(ids) for ids in encoded["input_ids"]])
        # Where padding costs nothing, pairs with the same text stay together and share work.
        order = list(range(len(pairs))) if self.unpadded else np.argsort(lengths).tolist()
        for chosen in batch_by_tokens(order, lengths.tolist(), TOKENS_PER_BATCH[self.device]):
            unpadded = {name: [rows[position] for position in chosen] for name, rows in encoded.items()}
            batch = self.tokenizer.pad(unpadded, return_attention_mask=True, return_tensors="pt").to(self.device)
            with torch.inference_mode():
                logits = fast_cpu.bert_logits(self.model, batch) if self.unpadded else self.model(**batch).logits
            cut = lengths[chosen] == self.max_length
            yield chosen, np.column_stack([logits[:, list(self.outputs)].cpu().numpy(), cut])

    def fits(self, text: str, hypotheses: Sequence[str]) -> bool:
        """Whether all of the text is read beside each of them."""
        sides = as_plain_text(self.tokenizer, [text, *hypotheses])
        encoded = self.tokenizer(sides, add_special_tokens=False, truncation=True, max_length=self.max_length)
        own, *others = map(len, encoded["input_ids"])
        return bool(own + max(others) + self.tokenizer.num_special_tokens_to_add(pair=True) <= self.max_length)

    def _check_lengths(self, hypotheses: list[str]) -> None:
        for hypothesis, ids in zip(hypotheses, self.tokenizer(hypotheses)["input_ids"], strict=True):
            if len(ids) + _MIN_TEXT_TOKENS > self.max_length:
                raise InputError(
                    f"The query {quoted(hypothesis)} takes {len(ids):,} of the {self.max_length:,} word pieces that "
                    "the model reads, which leaves no room for the text.",
                    Hint("Shorten it.", "queries"),
                    code="over-limit",
                )
