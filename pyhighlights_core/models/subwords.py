"""Words as a Hugging Face tokenizer's subwords, and a transformer's states as one a word."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from pyhighlights_core.errors import InputError
from pyhighlights_core.models.model_files import WEIGHTS_ONLY
from pyhighlights_core.models.pretrained import translate_load_errors
from pyhighlights_core.wording import quoted

# Attention costs the square of a window's length, so even a model that takes more is given no more.
_LONGEST_WINDOW = 512
_SUBWORDS_AT_ONCE = 8192


def load_encoder(name: str, revision: str | None, **options: Any) -> Any:
    from transformers import AutoModel

    with translate_load_errors(name):
        model = AutoModel.from_pretrained(
            name, revision=revision, dtype="float32", trust_remote_code=False, **WEIGHTS_ONLY, **options
        )
    return model.get_encoder() if model.config.is_encoder_decoder else model


class SubwordVocabulary:
    """An open vocabulary: each new word gets the next id. It is tokenised once, and alone, so it stays one word."""

    def __init__(self, name: str, revision: str | None = None) -> None:
        from transformers import AutoConfig, AutoTokenizer
        from transformers.utils import cached_file

        self.name = name
        with translate_load_errors(name):
            config = AutoConfig.from_pretrained(name, revision=revision, trust_remote_code=False)
            # The hub's cache keeps each commit's files in a folder named after it.
            snapshot = Path(cached_file(name, "config.json", revision=revision)).parent
            self.revision = None if Path(name).is_dir() else snapshot.name
            self._tokenizer = AutoTokenizer.from_pretrained(
                name, revision=self.revision, add_prefix_space=True, trust_remote_code=False
            )
        probe = self._tokenizer("a", return_special_tokens_mask=True)
        plain = np.flatnonzero(np.array(probe["special_tokens_mask"]) == 0)
        if not len(plain):
            raise InputError(
                f"The model {quoted(name, 200)} has no tokenizer. Choose a model that reads text.",
                code="wrong-model-kind",
            )
        self._before, self._after = probe["input_ids"][: plain[0]], probe["input_ids"][plain[-1] + 1 :]
        fallbacks = (self._tokenizer.unk_token_id, self._tokenizer.pad_token_id, 0)
        self._unknown = next(piece for piece in fallbacks if piece is not None)
        # Less two: RoBERTa's positions start at 2.
        positions = getattr(config, "max_position_embeddings", 0)
        room = min(self._tokenizer.model_max_length, _LONGEST_WINDOW, positions - 2 if positions > 2 else np.inf)
        self.window = int(room) - len(self._before) - len(self._after)
        self._ids: dict[str, int] = {}
        self.pieces: list[list[int]] = [[]]

    def encode(self, tokens: Sequence[str]) -> list[int]:
        if new := [token for token in dict.fromkeys(tokens) if token not in self._ids]:
            cut = self._tokenizer(new, add_special_tokens=False, split_special_tokens=True)["input_ids"]
            for token, pieces in zip(new, cut, strict=True):
                self._ids[token] = len(self.pieces)
                # A zero-width space has no subword, and must keep its position all the same.
                self.pieces.append(pieces or [self._unknown])
        return [self._ids[token] for token in tokens]

    def stable_key(self, ids: list[int]) -> bytes:
        """The same for the same words, in whatever order they were first met."""
        return str([self.pieces[word] for word in ids]).encode()

    def exceeds_window(self, ids: Iterable[int]) -> bool:
        return sum(len(self.pieces[word]) for word in ids) > self.window

    def load_model(self) -> Any:
        return load_encoder(self.name, self.revision)

    def word_states(self, model: nn.Module, ids: Tensor, visible: Tensor | None) -> Tensor:
        """The mean of each word's subword states. A long text is read window by window, and no word is left out."""
        pieces, owners, present = (torch.from_numpy(part).to(ids.device) for part in self._windows(ids))
        attended = present
        if visible is not None:
            # Special tokens belong to one more word past the last, which is always in view.
            attended = present & torch.cat([visible.flatten() > 0.5, present.new_ones(1)])[owners]
            if not torch.is_grad_enabled():
                # Some models mix neighbours outside attention. Learning needs the hidden words; an answer never does.
                pieces = pieces.masked_fill(~attended, self._unknown)
        at_once = max(1, _SUBWORDS_AT_ONCE // pieces.shape[1])
        chunks = zip(pieces.split(at_once), attended.long().split(at_once), strict=True)
        states = torch.cat([model(input_ids=part, attention_mask=mask).last_hidden_state for part, mask in chunks])
        owners = owners.flatten()
        sums = states.new_zeros(ids.numel() + 1, states.shape[-1]).index_add(0, owners, states.flatten(0, 1))
        counts = torch.bincount(owners, minlength=len(sums)).clamp(min=1).unsqueeze(1)
        return (sums / counts)[:-1].view(*ids.shape, -1)

    def _windows(self, ids: Tensor) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """[window, subword]: its id, the place in `ids` of its word, and whether it is there at all."""
        no_word, windows = ids.numel(), []
        before, after = ([(piece, no_word) for piece in special] for special in (self._before, self._after))
        for line, row in enumerate(ids.tolist()):
            text = [(piece, at) for at, word in enumerate(row, line * len(row)) for piece in self.pieces[word]]
            text = text or [(self._unknown, no_word)]
            windows += [before + text[at : at + self.window] + after for at in range(0, len(text), self.window)]
        lengths = np.array([len(window) for window in windows])
        present = np.arange(lengths.max()) < lengths[:, None]
        filled = np.full((*present.shape, 2), (self._unknown, no_word), dtype=np.int64)
        filled[present] = [pair for window in windows for pair in window]
        return filled[..., 0], filled[..., 1], present
