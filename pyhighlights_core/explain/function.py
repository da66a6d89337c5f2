"""A user's Python function, scikit-learn pipeline or `transformers` pipeline, with its answers checked."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from pyhighlights_core.errors import InputError
from pyhighlights_core.explain.classifier_config import sides_of
from pyhighlights_core.notes import Hint
from pyhighlights_core.wording import count, listing, quoted

# Loose enough for half-precision and for rounded probabilities.
_SUM_TOLERANCE = 0.02
# A function that pads its texts into one tensor would run out of memory on thousands.
_TEXTS_PER_CALL, _CHARACTERS_PER_CALL = 256, 100_000


class Function:
    """`outputs` names its columns. Without them, the model must name them itself; it is asked once about `sample`."""

    def __init__(self, model: Any, sample: Sequence[str], outputs: Sequence[str] | None, is_pair: bool) -> None:
        self._call = _callable(model, is_pair)
        self.name: str = getattr(getattr(model, "__self__", model), "__name__", "").strip("<>") or _type_name(model)
        self._columns = [str(name) for name in getattr(getattr(model, "__self__", model), "classes_", ())]
        first = self._ask(sample)
        if not self._columns and not isinstance(first.columns, pd.RangeIndex):
            self._columns = list(first.columns)
        if not (outputs or self._columns):
            raise InputError(
                f"The model gives {first.shape[1]} probabilities a text, and does not say which class each is for. "
                "Pass their names in that order, as in classes=[...], or let it return a frame with named columns.",
                code="unmatched-classes",
            )
        self.outputs = list(outputs or self._columns)
        self._checked(first)

    def probabilities(self, texts: Sequence[str]) -> np.ndarray:
        longest = max(map(len, texts), default=0)
        step = int(np.clip(_CHARACTERS_PER_CALL // (longest or 1), 1, _TEXTS_PER_CALL))
        parts = [self._checked(self._ask(texts[start : start + step])) for start in range(0, len(texts), step)]
        return np.concatenate([np.empty((0, len(self.outputs))), *parts])

    def _ask(self, texts: Sequence[str]) -> pd.DataFrame:
        answer = self._call(list(texts))
        try:
            frame = _as_frame(answer)
        except (TypeError, ValueError, KeyError) as error:
            raise _invalid(f"gave {quoted(repr(answer), 80)}") from error
        if len(frame) != len(texts):
            raise _invalid(f"gave {count(len(frame), 'row')} for {count(len(texts), 'text')}")
        return frame

    def _checked(self, frame: pd.DataFrame) -> np.ndarray:
        if self._columns and set(frame.columns) == set(self._columns):
            frame = frame[self._columns]
        values = frame.to_numpy()
        if values.shape[1] != len(self.outputs):
            raise InputError(
                f"The model gives {values.shape[1]} probabilities a text, but {len(self.outputs)} are named: "
                f"{listing(map(quoted, self.outputs), 12)}.",
                Hint("Name each of them.", "classes"),
                code="invalid-probabilities",
            )
        is_sound = (values >= 0).all(axis=1) & (np.abs(values.sum(axis=1) - 1) <= _SUM_TOLERANCE)
        if not is_sound.all():
            row = listing((f"{value:.3g}" for value in values[is_sound.argmin()]), 8)
            raise _invalid(f"gave {row}, which are no probabilities that sum to 1")
        return values


def _callable(model: Any, is_pair: bool) -> Callable[[list[str]], Any]:
    if hasattr(model, "predict_proba"):
        return model.predict_proba
    if getattr(model, "task", None) in ("text-classification", "sentiment-analysis"):
        return lambda texts: model([_pipeline_input(text, is_pair) for text in texts], top_k=None, truncation=True)
    if not callable(model):
        advice = " Wrap it in CalibratedClassifierCV, which gives some." if hasattr(model, "predict") else ""
        raise InputError(
            f"The model is a {_type_name(model)}, which gives no probabilities.{advice} A model is a Hugging Face name "
            "or folder, a function from texts to probabilities, or anything with predict_proba.",
            code="wrong-type",
        )
    return model


def _pipeline_input(text: str, is_pair: bool) -> dict[str, str]:
    return dict(zip(("text", "text_pair"), sides_of(text, is_pair), strict=False))


def _type_name(model: Any) -> str:
    return type(getattr(model, "__self__", model)).__name__


def _as_frame(answer: Any) -> pd.DataFrame:
    """With a RangeIndex for columns, unless the answer names its classes."""
    if hasattr(answer, "detach"):
        answer = answer.detach().cpu().double().numpy()
    if not isinstance(answer, pd.DataFrame | np.ndarray):
        answer = list(map(_by_name, answer))
    if not isinstance(answer, pd.DataFrame) and not isinstance(next(iter(answer), None), Mapping):
        answer = np.asarray(answer, dtype=np.float64)
        if answer.ndim != 2:
            raise ValueError("not a table")
    frame = pd.DataFrame(answer).astype(np.float64)
    return frame if isinstance(frame.columns, pd.RangeIndex) else frame.rename(columns=str)


def _by_name(row: Any) -> Any:
    """A `transformers` pipeline gives a list of labels with their scores, the likeliest first."""
    if isinstance(row, list) and row and isinstance(row[0], Mapping):
        row = dict(sorted((one["label"], one["score"]) for one in row))
    return {str(name): value for name, value in row.items()} if isinstance(row, Mapping) else row


def _invalid(fault: str) -> InputError:
    return InputError(
        f"The model {fault}. It must give one row a text, with the probability of each class, as predict_proba does.",
        code="invalid-probabilities",
    )
