"""Applying a run's model to new texts, whatever its kind."""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeAlias

import pandas as pd

from pyhighlights_core.corpus.parts import join_parts
from pyhighlights_core.corpus.text import Tokenizer, bracket_selected, tokenize
from pyhighlights_core.errors import InputError
from pyhighlights_core.explain.erasure import selects_words
from pyhighlights_core.explain.own_model import prediction_columns
from pyhighlights_core.explain.predictor import Predictor, predictor_of, require_predictor
from pyhighlights_core.io import limits
from pyhighlights_core.io.formats.placement import Sheet
from pyhighlights_core.io.formats.spreadsheet_cells import infer_types
from pyhighlights_core.io.names import USUAL, key
from pyhighlights_core.io.source import Source
from pyhighlights_core.io.write_back.new_columns import with_columns
from pyhighlights_core.io.write_back.patch import File
from pyhighlights_core.notes import Note
from pyhighlights_core.runs.run import Run
from pyhighlights_core.wording import count, listing, quoted

Texts: TypeAlias = str | Iterable[str | tuple[str, ...]] | pd.DataFrame

_FIRST_STEP, _SECONDS_PER_STEP = 4, 2.0
_PLAIN_BRACKETS = str.maketrans("⟦⟧", "[]")


def predict_texts(run: Run, texts: Texts, seed: int | None = None, *, words: bool = True) -> pd.DataFrame:
    """Classify new texts with a run's model.

    Args:
        run: A training run with a finished seed, a run of your own model, or a zero-shot run.
        texts: One text, several, or a frame. Of a frame it reads the column `text`, else the only column, or the
            only one with a usual name such as `review`. A pair, or a title with its body, is a tuple, or a frame
            with the corpus's columns.
        seed: Whose model to use. By default the first seed that has finished.
        words: False spares a model that was not trained here its word scores, which cost one reading a word.

    Returns:
        One row a text: `text`, `tokens`, `predicted` (an index into `run.classes`), `confidence`, `selected` (word
        positions), `scores` (one a word) and `probabilities` (one a class). A grounded model adds `links`, and a
        zero-shot one gives no words. The index is that of a Series or a frame.

    Raises:
        InputError: If the run has no such model or its file is damaged, the text column is not clear, or a text
            is too long or not a string.
    """
    require_predictor(run)
    record = run.corpus_record()
    return answer_texts(
        texts, record.parts, lambda listed: answers_of(predictor_of(run, seed), listed, record.tokenizer, words)
    )


def answers_of(predictor: Predictor, texts: Sequence[str], tokenizer: Tokenizer, words: bool = True) -> pd.DataFrame:
    """`predict_texts` for a caller that holds the model. One that gives only probabilities has no words."""
    if (predict := getattr(predictor, "predict", None)) is not None and (words or selects_words(predictor)):
        return predict(texts)
    frame = pd.DataFrame({"text": list(texts), "tokens": [tokenize(text, tokenizer) for text in texts]})
    return frame.join(prediction_columns(predictor.probabilities(texts)))


def answers_in_steps(
    predictor: Predictor, texts: Sequence[str], tokenizer: Tokenizer, words: bool = True, start: int = 0
) -> Iterator[pd.DataFrame]:
    """`answers_of` the texts from `start` on, a few seconds' worth at a time, however fast the model is."""
    # Here, where a text's number is still that in the file.
    for number, text in enumerate(texts, 1):
        limits.WORDS.check(len(text.split()), f"Text {number:,}")
    size = _FIRST_STEP
    while start < len(texts):
        began = time.monotonic()
        answers = answers_of(predictor, texts[start : start + size], tokenizer, words)
        start += size
        size = 2 * size if time.monotonic() - began < _SECONDS_PER_STEP else max(1, size // 2)
        yield answers


def answer_texts(texts: Texts, parts: Sequence[str], predict: Callable[[list[str]], pd.DataFrame]) -> pd.DataFrame:
    """`parts` are the columns that the model's texts were joined from. Texts are checked before `predict` loads it."""
    if isinstance(texts, Mapping):
        raise InputError(
            "The texts are a mapping, whose keys would be classified. Pass the texts alone, as a list.",
            code="wrong-type",
        )
    index = texts.index if isinstance(texts, pd.Series | pd.DataFrame) else None
    if isinstance(texts, pd.DataFrame):
        texts = _of_frame(texts, parts)
    answers = predict([texts] if isinstance(texts, str) else [_joined(*one) for one in enumerate(texts, 1)])
    return answers if index is None else answers.set_axis(index)


def _joined(number: int, text: object) -> str:
    cells = text if isinstance(text, tuple) else (text,)
    for cell in cells:
        if not isinstance(cell, str):
            raise InputError(f"Text {number:,} is a {type(cell).__name__}, not a string.", code="wrong-type")
    return join_parts(cells) if len(cells) != 1 else cells[0]


def _of_frame(frame: pd.DataFrame, parts: Sequence[str]) -> list[Any]:
    keys = list(map(key, frame.columns))
    if parts and all(key(part) in keys for part in parts):
        return list(zip(*(_cells(frame, keys.index(key(part))) for part in parts), strict=True))
    if parts and "text" not in keys:
        raise InputError(
            f"The model reads the columns {listing(map(quoted, parts))}, and the frame has "
            f"{listing(map(quoted, frame), 20) or 'none'}. Rename them, or pass one tuple of texts a row.",
            code="missing-column",
        )
    return _text_column(frame)


def _cells(frame: pd.DataFrame, position: int) -> list[Any]:
    """pandas reads an empty cell as missing. It is a blank text, which keeps its row."""
    return list(frame.iloc[:, position].astype(object).fillna(""))


def _text_column(frame: pd.DataFrame) -> list[Any]:
    keys = list(map(key, frame.columns))
    for names in (["text"], USUAL["text"], keys):
        if len(found := [position for position, name in enumerate(keys) if name in names]) == 1:
            return _cells(frame, found[0])
    raise InputError(
        f"It is not clear which column holds the texts: the frame has {listing(map(quoted, frame), 20) or 'none'}. "
        'Pass that column alone, as in predict_texts(run, frame["name"]).',
        code="ambiguous-column",
    )


def with_class_names(answers: pd.DataFrame, classes: Sequence[str]) -> pd.DataFrame:
    """`predict_texts` for a reader. A blank text keeps its row, and gets no answer."""
    named = answers.assign(predicted=[classes[label] for label in answers["predicted"]]).astype(object)
    named.loc[answers["tokens"].map(len) == 0, ["predicted", "confidence", "probabilities"]] = None
    return named


def answered_file(
    answers: pd.DataFrame, classes: Sequence[str], source: Source, upload: File
) -> tuple[str, bytes, list[Note]]:
    """The name and content of `upload`, read as `source`, with the `answers` of `predict_texts` on the right."""
    named = with_class_names(answers, classes)
    in_workbook = all(isinstance(table.placement, Sheet) for table in source.tables)
    typed = zip(classes, infer_types(classes), strict=True)
    numbers = {name: value for name, value in typed if in_workbook and isinstance(value, float)}

    has_words = any(map(len, answers["selected"])) or any(map(len, answers.get("scores", ())))

    def columns(is_unicode: bool) -> dict[str, list[Any]]:
        selections = list(map(bracket_selected, answers["text"], answers["tokens"], answers["selected"]))
        if not is_unicode:
            selections = [text.translate(_PLAIN_BRACKETS) for text in selections]
        words = {"selected words": [text or None for text in selections]}
        return {
            "predicted": [numbers.get(name, name) for name in named["predicted"]],
            "confidence": [None if share is None else round(float(share), 3) for share in named["confidence"]],
        } | (words if has_words else {})

    return with_columns(source, upload, columns, "answers")


def answer_tally(answers: pd.DataFrame, classes: Sequence[str]) -> str:
    sizes = with_class_names(answers, classes)["predicted"].value_counts(dropna=False)
    each = listing(f"{size:,} {'blank' if pd.isna(name) else quoted(name)}" for name, size in sizes.items())
    return f"The answers for {count(len(answers), 'text')}: {each}."
