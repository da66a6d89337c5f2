"""A user's own model behind the `Predictor` interface, with the scores of its words."""

import math
from collections.abc import Sequence
from typing import Literal, Protocol

import numpy as np
import pandas as pd

from pyhighlights_core.corpus.text import Tokenizer, tokenize
from pyhighlights_core.errors import InputError
from pyhighlights_core.explain.erasure import only_words
from pyhighlights_core.explain.occlusion import occlusion_scores
from pyhighlights_core.explain.predictor import is_of_function
from pyhighlights_core.runs.kinds import ONLY_RESULT
from pyhighlights_core.runs.run import Run
from pyhighlights_core.wording import quoted

Method = Literal["occlusion", "integrated-gradients"]

SELECTED_SHARE = 0.2
WORDS_MISSING = "words-missing"
"""The code of the warning that a run has for as long as some texts lack their words."""
_TEXTS_COMPARED, _SAME_ANSWER = 4, 0.01


class RawModel(Protocol):
    @property
    def outputs(self) -> Sequence[str]: ...

    def probabilities(self, texts: Sequence[str]) -> np.ndarray:
        """[text, output]."""


class OwnModel:
    def __init__(
        self, raw: RawModel, classes: Sequence[str], targets: Sequence[str], method: Method, tokenizer: Tokenizer
    ) -> None:
        """`targets` holds the class of each of the model's outputs."""
        self.raw, self.method, self._tokenizer = raw, method, tokenizer
        self._to_classes = np.equal.outer(np.array(targets, object), np.array(classes, object)).astype(np.float64)

    @classmethod
    def of(cls, run: Run, raw: RawModel) -> "OwnModel":
        settings = run.manifest.settings
        targets = settings["classes"]
        if set(raw.outputs) != set(targets):
            raise _another_model(run, "it has other outputs")
        in_order = [targets[output] for output in raw.outputs]
        return cls(raw, run.classes, in_order, settings["method"], settings["tokenizer"])

    def probabilities(self, texts: Sequence[str]) -> np.ndarray:
        distinct = {text: position for position, text in enumerate(dict.fromkeys(texts))}
        return (self.raw.probabilities(list(distinct)) @ self._to_classes)[[distinct[text] for text in texts]]

    def unread_words(self, text: str, tokens: Sequence[str]) -> list[int]:
        """The positions of those that lie past the end of what the model reads. A function does not say."""
        return getattr(self.raw, "unread_words", lambda text, tokens: [])(text, tokens)

    def scores(self, texts: Sequence[str], tokens: Sequence[Sequence[str]], whole: np.ndarray) -> list[np.ndarray]:
        """One a word, in log-odds of the predicted class. `whole` holds the texts' probabilities."""
        if self.method == "integrated-gradients":
            from pyhighlights_core.explain.gradients import integrated_gradients

            members = self._to_classes.T[whole.argmax(axis=1)] > 0
            return [integrated_gradients(self.raw, *one) for one in zip(texts, tokens, members, strict=True)]  # type: ignore[arg-type]
        # What the model does not read is cut first, or each removal would let a new word in.
        read = [np.delete(np.arange(len(one[1])), self.unread_words(*one)) for one in zip(texts, tokens, strict=True)]
        rows = list(zip(texts, tokens, read, strict=True))
        found = occlusion_scores(
            self,
            [text if len(kept) == len(words) else only_words(text, words, kept) for text, words, kept in rows],
            [[words[position] for position in kept.tolist()] for _, words, kept in rows],
            whole,
        )
        return [np.bincount(kept, one, len(words)) for (_, words, kept), one in zip(rows, found, strict=True)]

    def predict(self, texts: Sequence[str]) -> pd.DataFrame:
        """`text`, `tokens` and the columns of stored predictions."""
        tokens, whole = [tokenize(text, self._tokenizer) for text in texts], self.probabilities(texts)
        frame = pd.DataFrame({"text": list(texts), "tokens": tokens})
        return frame.join(prediction_columns(whole, self.scores(texts, tokens, whole)))


def prediction_columns(probabilities: np.ndarray, scores: Sequence[np.ndarray] = ()) -> pd.DataFrame:
    """`scores` are those of the first texts. The others have no words."""
    rounded = [(one.round(4) + 0.0).tolist() for one in scores]
    none: list[list[float]] = [[] for _ in range(len(probabilities) - len(scores))]
    return pd.DataFrame(
        {
            "predicted": probabilities.argmax(axis=1),
            "confidence": probabilities.max(axis=1),
            "selected": pd.Series([*map(top_words, rounded), *none], dtype=object),
            "scores": pd.Series([*rounded, *none], dtype=object),
            "probabilities": pd.Series(probabilities.tolist(), dtype=object),
        }
    )


def top_words(scores: Sequence[float]) -> list[int]:
    """The positions of the strongest fifth of the words, as far as they speak for the predicted class."""
    strongest = np.argsort(np.negative(scores), kind="stable")[: math.ceil(round(SELECTED_SHARE * len(scores), 6))]
    return sorted(position for position in strongest.tolist() if scores[position] > 0)


def load_predictor(run: Run, seed: int | None) -> OwnModel:
    if seed is not None and seed != ONLY_RESULT:
        run.require_finished([seed])
    if is_of_function(run):
        raise InputError(
            f"The model of {run.id} is the Python object {quoted(run.manifest.model)}, which is never stored. "
            "Go on in Python, after attach_model(run, model).",
            code="model-not-at-hand",
        )
    from pyhighlights_core.explain.classifier import Classifier

    return same_as_stored(run, Classifier(run.manifest.model, run.manifest.settings["pair"]))


def same_as_stored(run: Run, raw: RawModel) -> OwnModel:
    """By its answers, since a function has no digest, and a folder may have been copied."""
    model = OwnModel.of(run, raw)
    if run.finished_seeds and run.manifest.corpus:
        stored = run.stored_predictions(ONLY_RESULT)
        # Two models agree most where they are sure.
        compared = stored.nsmallest(_TEXTS_COMPARED, "confidence")
        texts = run.corpus().splits["test"]["text"].iloc[compared["sample_id"]].tolist()
        if not np.allclose(model.probabilities(texts), compared["probabilities"].tolist(), atol=_SAME_ANSWER):
            raise _another_model(run, "it answers differently")
    return model


def _another_model(run: Run, reason: str) -> InputError:
    return InputError(
        f"{quoted(run.manifest.model, 200)} is no longer the model that {run.id} explained: {reason}. Explain it anew.",
        code="model-changed",
    )
