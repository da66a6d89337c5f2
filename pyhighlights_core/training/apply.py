"""Applying a stored model, without loading torch until then."""

from collections.abc import Iterable, Mapping, Sequence

import pandas as pd

from pyhighlights_core.corpus.reading.names import key, unused
from pyhighlights_core.corpus.spreadsheet_cells import as_csv, as_excel
from pyhighlights_core.corpus.text import bracketed
from pyhighlights_core.errors import InputError
from pyhighlights_core.models.settings import parse_settings
from pyhighlights_core.runs.run import Run
from pyhighlights_core.wording import count, listing, quoted

_WIDE = 30


def predict_texts(run: Run, texts: str | Iterable[str], seed: int | None = None) -> pd.DataFrame:
    """One row a text: `text`, `tokens`, `predicted`, `confidence`, `selected`, `scores` and `probabilities`.

    `predicted` indexes `run.classes`. The model is that of `seed`, by default the first that has finished.
    """
    from pyhighlights_core.training.stored_model import StoredModel

    listed = [texts] if isinstance(texts, str) else list(texts)
    for number, text in enumerate(listed, 1):
        if not isinstance(text, str):
            raise InputError(f"Text {number:,} is a {type(text).__name__}, not a string.")
    return StoredModel(run, seed).predict(listed)


def with_class_names(answers: pd.DataFrame, classes: Sequence[str]) -> pd.DataFrame:
    """`predict_texts` for a reader. A blank text keeps its row, and gets no answer."""
    named = answers.assign(predicted=[classes[label] for label in answers["predicted"]]).astype(object)
    named.loc[answers["tokens"].map(len) == 0, ["predicted", "confidence", "probabilities"]] = None
    return named


def answer_table(answers: pd.DataFrame, classes: Sequence[str], given: Mapping[str, Sequence[str]]) -> pd.DataFrame:
    """The user's table, whose columns are `given`, with the `answers` of `predict_texts` added on the right."""
    marked = [bracketed(row.text, row.tokens, row.selected) for row in answers.itertuples()]
    added = with_class_names(answers, classes)[["predicted", "confidence"]].astype({"confidence": float}).round(3)
    added = added.assign(**{"selected words": marked}).rename(columns=lambda name: unused(name, set(map(key, given))))
    return pd.concat([pd.DataFrame(given), added], axis=1)


def answer_file(table: pd.DataFrame, uploaded: str) -> tuple[str, bytes]:
    """The name and content of an `answer_table`. A workbook comes back as one, or Excel would read 00901 as 901."""
    if not uploaded.lower().endswith((".xlsx", ".xlsm", ".xls", ".ods")):
        return "answers.csv", as_csv(table)
    cells = table.astype(object).fillna("").map(str)
    wide = [column for column, title in enumerate(cells) if cells[title].str.len().mean() > _WIDE]
    return "answers.xlsx", as_excel([list(cells), *cells.to_numpy().tolist()], "answers", wide)


def answer_tally(answers: pd.DataFrame, classes: Sequence[str]) -> str:
    sizes = with_class_names(answers, classes)["predicted"].value_counts(dropna=False)
    each = listing(f"{size:,} {'blank' if pd.isna(name) else quoted(name)}" for name, size in sizes.items())
    return f"The answers for {count(len(answers), 'text')}: {each}."


def pretrained_name(run: Run) -> str | None:
    """The Hugging Face model, by name or folder, that this training run's own models load."""
    return None if "vectors_file" in run.manifest.inputs else parse_settings(run.manifest.settings).hub_model
