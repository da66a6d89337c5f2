"""A language model on this computer."""

import copy
import inspect
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import takewhile
from typing import Any, NamedTuple

import torch
from jinja2 import TemplateError
from transformers import AutoModelForCausalLM

from pyhighlights_core.cache import model_identity
from pyhighlights_core.errors import InputError
from pyhighlights_core.evaluators.risk.answers import Answer, OnAnswers
from pyhighlights_core.evaluators.risk.prompts import LETTERS, NUMBER_OPENING, Prompt
from pyhighlights_core.evaluators.risk.settings import RiskSettings, setting_hint
from pyhighlights_core.models.batches import batch_by_length
from pyhighlights_core.models.model_files import load_model, load_tokenizer
from pyhighlights_core.models.pretrained import best_device, resolve_model_path, translate_load_errors
from pyhighlights_core.notes import Hint
from pyhighlights_core.wording import quoted

# Of one batch: its new tokens, which bound the wait for Cancel, and the tokens in its key-value cache.
_MAX_BATCH_TOKENS, _MAX_CACHED_TOKENS = 2048, 16_384
_KIND = "transformer that continues text"


class _Row(NamedTuple):
    """A row's prompts as tokens: their common prefix, and the rest of each."""

    prompts: Sequence[Prompt]
    stem: list[int]
    tails: list[list[int]]


class LocalModel:
    def __init__(self, name: str, settings: RiskSettings) -> None:
        self.name, self.settings = resolve_model_path(name), settings

    @cached_property
    def tokenizer(self) -> Any:
        return load_tokenizer(self.name)

    @cached_property
    def model(self) -> Any:
        # Half precision is slower on most processors, and moves scores in their second digit.
        dtype = "float32" if best_device(self.settings.device) == "cpu" else "auto"
        return load_model(AutoModelForCausalLM, self.name, dtype, _KIND, self.settings.device)

    def identity(self) -> str:
        with translate_load_errors(self.name):
            return model_identity(self.name)

    def render(self, prompt: Prompt) -> str:
        if not self.settings.uses_chat:
            return prompt.plain
        if not self.tokenizer.chat_template:
            raise InputError(
                f"{quoted(self.name, 200)} has no chat template.",
                Hint("Ask it without one.", "chat", False),
                code="no-chat-template",
            )
        try:
            turns = self.tokenizer.apply_chat_template(
                prompt.messages, tokenize=False, add_generation_prompt=True, enable_thinking=self.settings.thinking
            )
        except TemplateError as error:
            hints = [setting_hint("Leave out the system prompt.", "system_prompt", "")] if prompt.system else []
            raise InputError(
                f"The chat template of {quoted(self.name, 200)} refuses: {error}.", *hints, code="chat-template-refused"
            ) from error
        return str(turns) + prompt.opening

    @torch.inference_mode()
    def answer(self, rows: Sequence[Sequence[Prompt]], on_answers: OnAnswers) -> None:
        fitting = []
        for prompts in rows:
            texts = [self.render(prompt) for prompt in prompts]
            # A chat template writes its own special tokens.
            tokens = self.tokenizer(texts, add_special_tokens=not self.settings.uses_chat)["input_ids"]
            if max(map(len, tokens)) + (self.settings.method != "choice") > self._context_length:
                on_answers(dict.fromkeys(prompts, Answer(failure="too_long")))
                continue
            stem = _common_prefix([each[:-1] for each in tokens]) if len(tokens) > 1 else tokens[0]
            fitting.append(_Row(prompts, stem, [each[len(stem) :] for each in tokens]))
        if fitting:
            (self._generate if self.settings.method == "reasoning" else self._score_next_token)(fitting, on_answers)

    @cached_property
    def _context_length(self) -> float:
        return getattr(self.model.config.get_text_config(), "max_position_embeddings", None) or float("inf")

    def _score_next_token(self, rows: list[_Row], on_answers: OnAnswers) -> None:
        """Prefix caching: what all prompts share is read once, and each row once for both answer orders."""
        prefix = _common_prefix([row.stem[:-1] for row in rows])
        after_prefix = self._forward([prefix], None)[1] if prefix else None
        for batch in _equal_length_batches(rows, len(prefix)):
            cache = copy.deepcopy(after_prefix)
            if cache is not None:
                cache.reorder_cache(torch.zeros(len(batch), dtype=torch.long, device=self.model.device))
            logits, cache = self._forward([row.stem[len(prefix) :] for row in batch], cache)
            answers: dict[Prompt, Answer] = {}
            for order, tail in enumerate(batch[0].tails):
                if tail:
                    logits, _ = self._forward([row.tails[order] for row in batch], copy.deepcopy(cache))
                read = self._letters(logits) if self.settings.method == "choice" else self._digits(logits, cache)
                answers |= zip((row.prompts[order] for row in batch), read, strict=True)
            on_answers(answers)

    def _forward(self, tokens: Any, cache: Any) -> tuple[torch.Tensor, Any]:
        """The logits of the next token alone, and the cache, which this extends."""
        takes = inspect.signature(self.model.forward).parameters
        # transformers has called it by both names.
        name = "cache" if "cache" in takes else "past_key_values"
        given = {name: cache} | ({"logits_to_keep": 1} if "logits_to_keep" in takes else {})
        output = self.model(input_ids=torch.as_tensor(tokens, device=self.model.device), use_cache=True, **given)
        if name not in takes or output.get(name) is None:
            raise InputError(
                f"{quoted(self.name, 200)} is not a {_KIND}.",
                Hint("Choose one that is.", "model"),
                code="wrong-model-kind",
            )
        return output.logits[:, -1].float(), output[name]

    @cached_property
    def _letter_tokens(self) -> list[list[int]]:
        """Each letter with and without a space before it, in either of the usual spellings of that space."""
        vocabulary = self.tokenizer.get_vocab()
        spellings = [[space + letter for space in ("", " ", "Ġ", "▁")] for letter in LETTERS]
        return [[vocabulary[way] for way in ways if way in vocabulary] for ways in spellings]

    def _letters(self, logits: torch.Tensor) -> list[Answer]:
        probabilities = logits.cpu().double().softmax(-1).nan_to_num()
        first, second = (probabilities[:, tokens].sum(-1).tolist() for tokens in self._letter_tokens)
        return [Answer(letters=pair) for pair in zip(first, second, strict=True)]

    @cached_property
    def _digit_tokens(self) -> dict[int, str]:
        return {token: text for text, token in self.tokenizer.get_vocab().items() if text.isascii() and text.isdigit()}

    def _digits(self, logits: torch.Tensor, cache: Any) -> list[Answer]:
        """The likeliest digit, and the next one too unless the model would rather end the number."""
        digits = self._digit_tokens
        if not digits:
            return [Answer(failure="no_probability")] * len(logits)
        tokens = torch.tensor(sorted(digits), device=logits.device)
        first = tokens[logits[:, tokens].argmax(-1)]
        second = self._forward(first[:, None], cache)[0].argmax(-1)
        pairs = zip(first.tolist(), second.tolist(), strict=True)
        return [Answer(text=NUMBER_OPENING + digits[one] + digits.get(two, "")) for one, two in pairs]

    def _generate(self, rows: list[_Row], on_answers: OnAnswers) -> None:
        """Greedy, so that it can be repeated. Decoding dominates the time here, so batches are padded and full."""
        ends = torch.tensor(self.model.generation_config.eos_token_id or self.tokenizer.eos_token_id or 0).flatten()
        budget, most = _MAX_CACHED_TOKENS // 2, self.settings.max_tokens
        # A row goes alone if the window leaves it less room than its neighbours should have.
        lengths = [len(row.stem) + most if len(row.stem) + most <= self._context_length else budget for row in rows]
        for chosen in batch_by_length(lengths, budget):
            batch = [rows[position] for position in chosen]
            longest = len(batch[0].stem)
            gaps = [longest - len(row.stem) for row in batch]
            tokens = torch.tensor([[int(ends[0])] * gap + row.stem for gap, row in zip(gaps, batch, strict=True)])
            mask = (torch.arange(longest) >= torch.tensor(gaps)[:, None]).long()
            written = self.model.generate(
                input_ids=tokens.to(self.model.device),
                attention_mask=mask.to(self.model.device),
                max_new_tokens=int(min(most, self._context_length - longest)),
                do_sample=False,
                pad_token_id=int(ends[0]),
            )[:, longest:].cpu()
            on_answers({row.prompts[0]: self._text(row, each, ends) for row, each in zip(batch, written, strict=True)})

    def _text(self, row: _Row, written: torch.Tensor, ends: torch.Tensor) -> Answer:
        before_end = torch.isin(written, ends).cumsum(0) == 0
        # Special tokens stay, since thinking tags may be among them. The template may have opened the block.
        opened = "<think>" if self.render(row.prompts[0]).rstrip().endswith("<think>") else ""
        return Answer(text=opened + self.tokenizer.decode(written[before_end]), cut=bool(before_end.all()))


def _common_prefix(sequences: list[list[int]]) -> list[int]:
    """The tokens that they all start with."""
    return [tokens[0] for tokens in takewhile(lambda tokens: len(set(tokens)) == 1, zip(*sequences, strict=False))]


def _equal_length_batches(rows: list[_Row], prefix: int) -> Iterator[list[_Row]]:
    """Batches that need no padding, which would shift positions and windows differently in each kind of model.

    The longest come first, so that a lack of memory shows at once.
    """
    by_length = defaultdict(list)
    for row in rows:
        by_length[len(row.stem), *map(len, row.tails)].append(row)
    for lengths, alike in sorted(by_length.items(), reverse=True):
        size = max(1, min(_MAX_BATCH_TOKENS // (sum(lengths) - prefix), _MAX_CACHED_TOKENS // sum(lengths)))
        yield from (alike[start : start + size] for start in range(0, len(alike), size))
