"""A run's trained model, applied to new texts."""

import threading
from collections.abc import Sequence

import numpy as np
import pandas as pd

from pyhighlights_core.corpus.text import tokenize
from pyhighlights_core.errors import InputError
from pyhighlights_core.io import limits
from pyhighlights_core.models.pretrained import best_device
from pyhighlights_core.runs.run import Run
from pyhighlights_core.training.apply import pretrained_name
from pyhighlights_core.training.batching import EncodedSplit
from pyhighlights_core.training.inference import predict, probabilities_from
from pyhighlights_core.training.model_file import load_model


class StoredModel:
    def __init__(self, run: Run, seed: int | None = None) -> None:
        """By default the first seed that has finished."""
        if run.manifest.kind != "training":
            raise InputError(f"The run {run.id} has no stored model: it was not trained here.")
        finished = run.require_finished(() if seed is None else [seed])
        path = run.model_path(finished[0] if seed is None else seed)
        self._model, self._parts, self._tokenizer = load_model(path, pretrained_name(run))
        self._model.to(best_device(self._parts.settings.device))
        # An open vocabulary grows as it reads, and several tabs may share this model.
        self._reading = threading.Lock()

    def predict(self, texts: Sequence[str]) -> pd.DataFrame:
        """`text`, `tokens` and the columns of stored predictions."""
        tokens = [tokenize(text, self._tokenizer) for text in texts]
        for number, words in enumerate(tokens, 1):
            limits.WORDS.check(len(words), f"Text {number:,}")
        with self._reading:
            return predict(self._model, self._encoded({"text": list(texts), "tokens": tokens})).drop(columns="empty")

    def answer(self, tokens: Sequence[str], selected: Sequence[int]) -> np.ndarray:
        """The class probabilities when the predictor is shown these word positions."""
        with self._reading:
            return probabilities_from(self._model, self._encoded({"tokens": [list(tokens)]}), [selected])[0]

    def _encoded(self, columns: dict[str, list]) -> EncodedSplit:
        return EncodedSplit(pd.DataFrame(columns), self._parts.lexicon, len(self._parts.knowledge))
