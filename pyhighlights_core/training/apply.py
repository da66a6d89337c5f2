"""Applying a stored model, without loading torch until then."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import pandas as pd

from pyhighlights_core.corpus.text import bracket_selected
from pyhighlights_core.errors import InputError
from pyhighlights_core.io.formats.spreadsheet_cells import (
    DOWNLOAD_COLUMNS,
    apostrophe_note,
    as_csv,
    as_excel,
    infer_types,
)
from pyhighlights_core.io.names import USUAL, key, unused
from pyhighlights_core.io.table import as_text
from pyhighlights_core.notes import Note
from pyhighlights_core.runs.run import Run
from pyhighlights_core.wording import count, listing, quoted

_ADDED = ("predicted", "confidence", "selected words")
_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_DELIMITED = (".csv", ".tsv", ".tab")


def predict_texts(run: Run, texts: str | Iterable[str] | pd.DataFrame, seed: int | None = None) -> pd.DataFrame:
    """Classify new texts with a run's stored model.

    Args:
        run: A training run with a finished seed.
        texts: One text, several, or a frame. Of a frame it reads the column `text`, else the only column, or the
            only one with a usual name such as `review`.
        seed: Whose model to use. By default the first seed that has finished.

    Returns:
        One row a text: `text`, `tokens`, `predicted` (an index into `run.classes`), `confidence`, `selected` (word
        positions), `scores` (one a word) and `probabilities` (one a class). A grounded model adds `links`.

    Raises:
        InputError: If the run has no such model or its file is damaged, the text column is not clear, or a text
            is too long or not a string.
    """
    from pyhighlights_core.training.stored_model import StoredModel

    if isinstance(texts, Mapping):
        raise InputError(
            "The texts are a mapping, whose keys would be classified. Pass the texts alone, as a list.",
            code="wrong-type",
        )
    if isinstance(texts, pd.DataFrame):
        texts = _text_column(texts)
    listed = [texts] if isinstance(texts, str) else list(texts)
    for number, text in enumerate(listed, 1):
        if not isinstance(text, str):
            raise InputError(f"Text {number:,} is a {type(text).__name__}, not a string.", code="wrong-type")
    return StoredModel(run, seed).predict(listed)


def _text_column(frame: pd.DataFrame) -> list[Any]:
    keys = list(map(key, frame.columns))
    for names in (["text"], USUAL["text"], keys):
        if len(found := [position for position, name in enumerate(keys) if name in names]) == 1:
            # pandas reads an empty cell as missing. It is a blank text, which keeps its row.
            return list(frame.iloc[:, found[0]].astype(object).fillna(""))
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


def answer_table(answers: pd.DataFrame, classes: Sequence[str], given: Mapping[str, Sequence[Any]]) -> pd.DataFrame:
    """The user's table, whose columns are `given`, with the `answers` of `predict_texts` added on the right."""
    named = with_class_names(answers, classes)
    selections = list(map(bracket_selected, answers["text"], answers["tokens"], answers["selected"]))
    added = (named["predicted"], named["confidence"].astype(float).round(3), selections)
    taken = set(map(key, given))
    titles = [unused(title, taken) for title in _ADDED]
    return pd.DataFrame(given, dtype=object).assign(**dict(zip(titles, added, strict=True)))


def answer_file(table: pd.DataFrame, uploaded: str) -> tuple[str, bytes]:
    """The name and content of an `answer_table`. A workbook comes back as one, or Excel would read 00901 as 901."""
    if not uploaded.lower().endswith(_WORKBOOKS):
        return "answers.csv", as_csv(table.map(as_text), verbatim=_verbatim(table, uploaded))
    predicted = table.columns[-len(_ADDED)]
    classes = pd.Series(infer_types(list(map(as_text, table[predicted]))), dtype=object)
    return "answers.xlsx", as_excel(table.assign(**{predicted: classes}), "answers")


def answer_note(table: pd.DataFrame, uploaded: str) -> Note:
    """How many cells of the `answer_file` got an apostrophe. Empty if none did."""
    if uploaded.lower().endswith(_WORKBOOKS):
        return Note("", code="formulas-escaped")
    return apostrophe_note(table, _verbatim(table, uploaded))


def _verbatim(table: pd.DataFrame, uploaded: str) -> int:
    """How many columns were CSV cells before. Those of a text or JSON file become such by our doing."""
    # The reader takes the apostrophes off one of our own downloads, so its cells must get them back.
    if list(table.columns[: len(DOWNLOAD_COLUMNS)]) == DOWNLOAD_COLUMNS:
        return 0
    return len(table.columns) - len(_ADDED) if uploaded.lower().endswith(_DELIMITED) else 0


def answer_tally(answers: pd.DataFrame, classes: Sequence[str]) -> str:
    sizes = with_class_names(answers, classes)["predicted"].value_counts(dropna=False)
    each = listing(f"{size:,} {'blank' if pd.isna(name) else quoted(name)}" for name, size in sizes.items())
    return f"The answers for {count(len(answers), 'text')}: {each}."
