"""Logits of (text, hypothesis) pairs: from the cache, else from the model."""

import hashlib
from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING

import numpy as np

from pyhighlights_core.cache import Cache, model_identity
from pyhighlights_core.models.model_files import Device
from pyhighlights_core.models.pretrained import translate_load_errors

if TYPE_CHECKING:
    from pyhighlights_core.evaluators.zero_shot.nli import NliModel

Progress = Callable[[int, int], object]
"""Called with the pairs that are done and all that need the model."""

_PAIRS_PER_LOOKUP, _PAIRS_PER_CHUNK = 20_000, 512
_DTYPE = np.dtype("<f4")
# The app's sessions share one model, and a tokenizer serves one thread at a time.
_model_lock = Lock()


@lru_cache(maxsize=1)
def _load_nli_model(name: str, identity: str, device: Device) -> "NliModel":
    """`identity` makes a model that has changed load again."""
    from pyhighlights_core.evaluators.zero_shot.nli import NliModel

    return NliModel(name, device)


class Scorer:
    """The model is loaded, and torch imported, only when a pair is not in the cache. With no workspace none is."""

    def __init__(self, model: str, workspace_root: Path | None, device: Device = "auto") -> None:
        self.name, self.device = model, device
        self.cache = Cache(workspace_root / "cache" / "zero-shot.sqlite") if workspace_root else None
        with translate_load_errors(model):
            self.identity = model_identity(model)

    @property
    def model(self) -> "NliModel":
        return _load_nli_model(self.name, self.identity, self.device)

    def fits(self, text: str, hypotheses: Sequence[str]) -> bool:
        with _model_lock:
            return self.model.fits(text, hypotheses)

    def logits(
        self, texts: Sequence[str], hypotheses: Sequence[str], report: Progress = lambda done, total: None
    ) -> np.ndarray:
        """Texts × hypotheses × (entailment logit, contradiction logit, 1 if the text was cut to fit)."""
        (texts, text_places), (hypotheses, hypothesis_places) = _factorize(texts), _factorize(hypotheses)
        digests = [hashlib.sha256(text.encode()).hexdigest() for text in texts]
        width = len(hypotheses)

        def key(pair: int) -> str:
            return f"{self.identity}\n{digests[pair // width]}\n{hypotheses[pair % width]}"

        logits = np.full((len(texts) * width, 3), np.nan, _DTYPE)
        for start in range(0, len(logits), _PAIRS_PER_LOOKUP):
            pairs = {key(pair): pair for pair in range(start, min(start + _PAIRS_PER_LOOKUP, len(logits)))}
            for found, value in (self.cache.get_many(pairs) if self.cache else {}).items():
                logits[pairs[found]] = np.frombuffer(value, _DTYPE)

        missing, done = np.flatnonzero(np.isnan(logits[:, 0])), 0
        for start in range(0, len(missing), _PAIRS_PER_CHUNK):
            some = missing[start : start + _PAIRS_PER_CHUNK]
            with _model_lock:
                batches = self.model.batches([(texts[pair // width], hypotheses[pair % width]) for pair in some])
                for chosen, computed in batches:
                    logits[some[chosen]] = computed
                    if self.cache:
                        self.cache.put_many({key(pair): logits[pair].tobytes() for pair in some[chosen]})
                    done += len(chosen)
                    report(done, len(missing))
        return logits.reshape(len(texts), width, 3)[np.ix_(text_places, hypothesis_places)]


def _factorize(items: Sequence[str]) -> tuple[list[str], list[int]]:
    """Each item once, and where each of `items` is among those."""
    places: dict[str, int] = {}
    found = [places.setdefault(item, len(places)) for item in items]
    return list(places), found
