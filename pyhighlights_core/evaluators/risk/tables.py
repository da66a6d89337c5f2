"""Files, frames and corpora as one kind of table, whose rows remember where they came from."""

from pathlib import Path
from typing import TypeAlias

import pandas as pd

from pyhighlights_core.corpus.corpus import SPLITS, UNLABELLED, Corpus
from pyhighlights_core.corpus.label_sets import label_names, yes_or_no
from pyhighlights_core.errors import InputError
from pyhighlights_core.evaluators.reader_advice import expecting, without_hints
from pyhighlights_core.evaluators.risk.cells import column_texts, require_column
from pyhighlights_core.evaluators.risk.outcomes import classes_in
from pyhighlights_core.evaluators.risk.settings import RiskSettings
from pyhighlights_core.evaluators.risk.task import RiskTask
from pyhighlights_core.io import ReadOptions, names
from pyhighlights_core.io.opening import open_source
from pyhighlights_core.io.source import Source
from pyhighlights_core.io.table import Table
from pyhighlights_core.notes import Hint, Note
from pyhighlights_core.prepare.splitter import Splitter
from pyhighlights_core.wording import count, listing, quoted

AnyTable: TypeAlias = str | Path | pd.DataFrame | Corpus | Source
_YES_OR_NO = {0: "no", 1: "yes", UNLABELLED: ""}


def open_table(table: AnyTable, label: str = "", other: str = "") -> Source:
    """`label` and `other` are columns that it should have, which help to find its header."""
    if isinstance(table, Source):
        return table
    if isinstance(table, pd.DataFrame):
        return frame_table(table, "The table")
    if isinstance(table, Corpus):
        return _corpus_table(table)
    with expecting("Give a header and one row per case, with what came true."):
        source = open_source(table, ReadOptions(label=label or None, text=other or None))
    return source if source.tables or not source.whole else _corpus_table(source.whole)


def reading_notes(source: Source) -> list[Note]:
    return list(map(without_hints, source.all_notes))


def frame_table(frame: pd.DataFrame, name: str) -> Source:
    cells = frame.astype(object).where(frame.notna(), None)
    columns = {str(title): column.tolist() for title, column in cells.items()}
    return Source(name, [Table(name, columns, range(len(frame)))], {})


def _label_column(name: str) -> str:
    """Where a text may have several labels, each is a column of yes or no."""
    return f"label {name}"


def _corpus_table(corpus: Corpus) -> Source:
    tables = []
    for split, frame in corpus.splits.items():
        columns = {"text": frame["text"].tolist(), "label": [corpus.class_name(label) for label in frame["label"]]}
        if corpus.multi_label:
            answers = ((name, yes_or_no(corpus, name).splits[split]["label"]) for name in label_names(corpus))
            columns = {"text": columns["text"]} | {
                _label_column(it): has.map(_YES_OR_NO).tolist() for it, has in answers
            }
        columns |= {title: frame[title].tolist() for title in corpus.other_columns if title in frame}
        tables.append(Table(f"{corpus.name}, {split}", columns, range(len(frame)), "text", split))
    return Source(corpus.name, tables, {"corpus": corpus.fingerprint})


def with_splits(corpus: Corpus, settings: RiskSettings) -> Corpus:
    """Cut as for training, which keeps equal texts and groups together."""
    if len(corpus.splits) == len(SPLITS) or "train" not in corpus.splits or settings.test_size == 1:
        return corpus
    test_size = settings.test_share(len(corpus.splits["train"]))
    return Splitter(settings.val_size, test_size, settings.seed).apply(corpus)


def corpus_task(corpus: Corpus, positive: str = "") -> RiskTask:
    """Whether a text has the class `positive`. With two classes it need not be named."""
    if not corpus.classes:
        raise InputError(
            f"{quoted(corpus.name)} has no labels, so there is nothing to hold scores against.", code="no-labels"
        )
    if corpus.multi_label and positive not in label_names(corpus):
        raise InputError(
            f"A text of {quoted(corpus.name)} may have several labels, and a risk score is about one.",
            Hint(f"Name one of {listing(map(quoted, label_names(corpus)), 30, 'or')}.", "positive"),
            code="too-many-classes",
        )
    if not positive and len(corpus.classes) != 2:
        raise InputError(
            f"{quoted(corpus.name)} has {count(len(corpus.classes), 'class', 'classes')}, and a risk score is about "
            "one of two.",
            Hint("Name the class to ask about.", "positive"),
            code="too-many-classes",
        )
    positive = positive or (classes_in(pd.Series(corpus.classes)) or corpus.classes)[-1]
    return RiskTask(
        question=f'Does this text belong to the class "{positive}"?',
        target=_label_column(positive) if corpus.multi_label else "label",
        positive="yes" if corpus.multi_label else positive,
        features=("text",),
        sensitive=corpus.group or "",
    )


def split_column(source: Source) -> str | None:
    """The column that says train, val or test in every row."""
    for title in filter(None, map(source.named, names.USUAL["split"])):
        if all(map(names.parse_split, column_texts(source, title).unique())):
            return title
    return None


def given_splits(source: Source) -> pd.Series:
    """Each row's split by its column or its file's name, else train."""
    if title := split_column(source):
        return column_texts(source, title).map(names.parse_split)
    return pd.Series([table.split or "train" for table in source.tables for _ in table.rows], dtype="str")


def resolve_columns(source: Source, task: RiskTask) -> RiskTask:
    """`task` with its name and features filled in, and each column under its header in `source`."""
    target = require_column(source, task.target, "target")
    features = [require_column(source, title, "features") for title in task.features]
    if target in features:
        raise InputError(
            f"The target {quoted(target)} is among the features, which gives the answer away. Remove it.",
            code="column-conflict",
        )
    features = features or [title for title in source.columns if title not in (target, split_column(source))]
    if not features:
        raise InputError(
            f"{source.name} has no column but the target, so there is nothing to tell the model.", code="missing-column"
        )
    resolved = {
        "name": task.name or source.title,
        "target": target,
        "features": tuple(dict.fromkeys(features)),
        "sensitive": task.sensitive and require_column(source, task.sensitive, "groups"),
        "population": {require_column(source, title, "filter"): it for title, it in task.population.items()},
        "columns": {require_column(source, title, "description"): it for title, it in task.columns.items()},
    }
    return task.model_copy(update=resolved)
