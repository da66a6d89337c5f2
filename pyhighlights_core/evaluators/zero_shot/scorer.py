"""Logits of (text, hypothesis) pairs: from the cache, else from the model."""

import hashlib
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING

import numpy as np

from pyhighlights_core.evaluators.cache import Cache
from pyhighlights_core.evaluators.model_files import model_identity
from pyhighlights_core.models.pretrained import loading

if TYPE_CHECKING:
    from pyhighlights_core.evaluators.zero_shot.nli import NliModel

Report = Callable[[int, int], object]
"""Called with the pairs that are done and all that need the model."""

_LOOKED_UP_AT_ONCE, _TOKENISED_AT_ONCE = 20_000, 512
_STORED = np.dtype("<f4")


class Scorer:
    """The model is loaded, and torch imported, only when a pair is not in the cache."""

    def __init__(self, model: str, workspace_root: Path) -> None:
        self.name = model
        self.cache = Cache(workspace_root / "cache" / "zero-shot.sqlite")
        with loading(model):
            self.identity = model_identity(model)
        # A page shares one scorer between its sessions, and a tokenizer serves one thread at a time.
        self._in_use = Lock()

    @cached_property
    def model(self) -> "NliModel":
        from pyhighlights_core.evaluators.zero_shot.nli import NliModel

        return NliModel(self.name)

    def logits(
        self, texts: Sequence[str], hypotheses: Sequence[str], report: Report = lambda done, total: None
    ) -> np.ndarray:
        """Texts × hypotheses × (entailment logit, contradiction logit, 1 if the text was cut to fit)."""
        (texts, text_places), (hypotheses, hypothesis_places) = _distinct(texts), _distinct(hypotheses)
        digests = [hashlib.sha256(text.encode()).hexdigest() for text in texts]
        width = len(hypotheses)

        def key(pair: int) -> str:
            return f"{self.identity}\n{digests[pair // width]}\n{hypotheses[pair % width]}"

        logits = np.full((len(texts) * width, 3), np.nan, _STORED)
        for start in range(0, len(logits), _LOOKED_UP_AT_ONCE):
            pairs = {key(pair): pair for pair in range(start, min(start + _LOOKED_UP_AT_ONCE, len(logits)))}
            for found, value in self.cache.get_many(pairs).items():
                logits[pairs[found]] = np.frombuffer(value, _STORED)

        missing, done = np.flatnonzero(np.isnan(logits[:, 0])), 0
        for start in range(0, len(missing), _TOKENISED_AT_ONCE):
            some = missing[start : start + _TOKENISED_AT_ONCE]
            with self._in_use:
                batches = self.model.batches([(texts[pair // width], hypotheses[pair % width]) for pair in some])
                for chosen, computed in batches:
                    logits[some[chosen]] = computed
                    self.cache.put_many({key(pair): logits[pair].tobytes() for pair in some[chosen]})
                    done += len(chosen)
                    report(done, len(missing))
        return logits.reshape(len(texts), width, 3)[np.ix_(text_places, hypothesis_places)]


def _distinct(items: Sequence[str]) -> tuple[list[str], list[int]]:
    """Each item once, and where each of `items` is among those."""
    places: dict[str, int] = {}
    found = [places.setdefault(item, len(places)) for item in items]
    return list(places), found
