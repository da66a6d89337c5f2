"""A vector for each word, from a pretrained sentence encoder that reads it alone. Vectors are cached across runs."""

import os
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

from pyhighlights_core.cache import Cache, model_identity
from pyhighlights_core.errors import InputError
from pyhighlights_core.models.pretrained import best_device, translate_load_errors

ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
MEGABYTES = {ENGLISH: 91, MULTILINGUAL: 480}

_HUB_TIMEOUT_SECONDS = 5
# With the special ones. A longer word is an address or a code, and its start says so.
_MAX_SUBWORDS = 10
_WORDS_AT_ONCE = 256
# The runs of a grid get here in threads, and the lazy imports of transformers are not safe in those.
_loading = threading.Lock()


def local_revision(name: str) -> str | None:
    """The commit of a hub model whose weights are on this computer. The network is not asked."""
    from huggingface_hub import try_to_load_from_cache

    with suppress(ValueError):
        if isinstance(weights := try_to_load_from_cache(name, "model.safetensors"), str):
            return Path(weights).parent.name
    return None


def is_within_reach(name: str) -> bool:
    """Whether the hub serves the model, known in seconds: a download would wait and try again for minutes."""
    from huggingface_hub import get_hf_file_metadata, hf_hub_url

    try:
        get_hf_file_metadata(hf_hub_url(name, "config.json"), timeout=_HUB_TIMEOUT_SECONDS)
    except Exception:
        return False
    return True


def vectors_cache() -> Cache:
    """Beside the downloaded models, since a stored model needs it with no workspace at hand."""
    from huggingface_hub import constants

    return Cache(Path(constants.HF_ASSETS_CACHE) / "highlights-workbench" / "word-vectors.sqlite")


class WordEncoder:
    """The model is loaded only for a word that is not in the cache."""

    def __init__(self, name: str, revision: str | None = None, device: str = "auto") -> None:
        self.name, self._device = name, device
        is_folder = os.path.isdir(name)  # noqa: PTH112 - never raises
        self.revision = None if is_folder else revision or local_revision(name) or self._latest_revision()
        self._identity = model_identity(name) if is_folder else f"{name}@{self.revision}"

    def _latest_revision(self) -> str:
        with translate_load_errors(self.name):
            return model_identity(self.name).rpartition("@")[2]

    def vectors(self, words: Sequence[str], progress: Callable[[int, int], None] = lambda *_: None) -> np.ndarray:
        """[word, size], each of length 1, in half precision. `progress` gets the new words done, and their number."""
        keys, cache, found = {word: f"{self._identity}\n{word}" for word in words}, vectors_cache(), {}
        # A damaged cache or a full disk costs only time.
        with suppress(InputError, OSError):
            found = cache.get_many(keys.values())
        if new := [word for word, key in keys.items() if key not in found]:
            known = len(found)
            for batch in self._batches(new):
                progress(len(found) - known, len(new))
                vectors = self._encode([pieces for _, pieces in batch])
                encoded = {keys[word]: vector.tobytes() for (word, _), vector in zip(batch, vectors, strict=True)}
                found |= encoded
                with suppress(InputError, OSError):
                    cache.put_many(encoded)
        return np.frombuffer(b"".join(found[keys[word]] for word in words), np.float16).reshape(len(words), -1)

    def _batches(self, words: list[str]) -> list[list[tuple[str, list[int]]]]:
        """Each word with its subwords. Those of a batch have as many, so nothing is padded."""
        readable = [word.encode(errors="replace").decode() for word in words]
        cut = self._loaded[0](readable, truncation=True, max_length=_MAX_SUBWORDS, split_special_tokens=True)
        pairs = sorted(zip(words, (pieces or [0] for pieces in cut["input_ids"]), strict=True), key=_subwords)
        groups = (list(alike) for _, alike in groupby(pairs, _subwords))
        return [alike[at : at + _WORDS_AT_ONCE] for alike in groups for at in range(0, len(alike), _WORDS_AT_ONCE)]

    def _encode(self, pieces: list[list[int]]) -> np.ndarray:
        import torch

        model = self._loaded[1]
        with torch.no_grad():
            states = model(input_ids=torch.tensor(pieces, device=model.device)).last_hidden_state
        return torch.nn.functional.normalize(states.mean(dim=1)).half().cpu().numpy()

    def unload(self) -> None:
        vars(self).pop("_loaded", None)

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        from pyhighlights_core.models.model_files import load_tokenizer
        from pyhighlights_core.models.subwords import load_encoder

        def load(**options: bool) -> tuple[Any, Any]:
            tokenizer = load_tokenizer(self.name, revision=self.revision, **options)
            return tokenizer, load_encoder(self.name, self.revision, **options).to(best_device(self._device)).eval()

        # With no network, asking the hub about each file would take minutes.
        with _loading:
            with suppress(InputError):
                return load(local_files_only=True)
            return load()


def _subwords(pair: tuple[str, list[int]]) -> int:
    return len(pair[1])
