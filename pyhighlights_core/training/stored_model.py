"""A run's trained model, applied to new texts."""

import threading
from collections.abc import Sequence

import numpy as np
import pandas as pd

from pyhighlights_core.corpus.text import tokenize
from pyhighlights_core.errors import InputError
from pyhighlights_core.io import limits
from pyhighlights_core.models.settings import parse_settings
from pyhighlights_core.runs.kinds import KINDS
from pyhighlights_core.runs.run import Run
from pyhighlights_core.training.batching import EncodedSplit
from pyhighlights_core.training.inference import masked_probabilities, predict
from pyhighlights_core.training.inputs import model_device
from pyhighlights_core.training.model_file import load_model


class StoredModel:
    def __init__(self, run: Run, seed: int | None = None) -> None:
        """By default the first seed that has finished."""
        # By its manifest, so that a damaged one is reported as such.
        if not KINDS[run.manifest.kind].has_model:
            raise InputError(f"The run {run.id} has no stored model: it was not trained here.", code="wrong-run-kind")
        finished = run.require_finished(() if seed is None else [seed])
        path = run.model_path(finished[0] if seed is None else seed)
        self._model, self._factory, self._reading = load_model(path, _pretrained_name(run))
        self._model.to(model_device(self._factory.settings))
        # An open vocabulary grows as it reads, and several tabs may share this model.
        self._lock = threading.Lock()

    def predict(self, texts: Sequence[str]) -> pd.DataFrame:
        """`text`, `tokens` and the columns of stored predictions."""
        tokens = [tokenize(text, self._reading.tokenizer) for text in texts]
        for number, words in enumerate(tokens, 1):
            limits.WORDS.check(len(words), f"Text {number:,}")
        with self._lock:
            return predict(self._model, self._encode({"text": list(texts), "tokens": tokens})).drop(columns="empty")

    def probabilities(self, texts: Sequence[str]) -> np.ndarray:
        return np.array(self.predict(texts)["probabilities"].tolist()).reshape(len(texts), self._factory.classes)

    def answer(self, tokens: Sequence[str], selected: Sequence[int], text: str = "") -> np.ndarray:
        """The class probabilities when the predictor is shown these word positions. `text` tells a pair's sides."""
        row: dict[str, list] = {"text": [text or " ".join(tokens)], "tokens": [list(tokens)]}
        with self._lock:
            return masked_probabilities(self._model, self._encode(row), [selected])[0]

    def _encode(self, columns: dict[str, list]) -> EncodedSplit:
        factory = self._factory
        return EncodedSplit(pd.DataFrame(columns), factory.vocabulary, len(factory.knowledge), self._reading)


def load_predictor(run: Run, seed: int | None) -> StoredModel:
    return StoredModel(run, seed)


def _pretrained_name(run: Run) -> str | None:
    """The Hugging Face model, by name or folder, that this training run's own models load."""
    return None if "vectors_file" in run.manifest.inputs else parse_settings(run.manifest.settings).hub_model
