"""Several labels a text. Each set of labels that occurs is one class, so a row still has one `label`."""

import csv
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from pyhighlights_core.corpus.corpus import ANNOTATOR_COLUMNS, UNLABELLED, Corpus
from pyhighlights_core.corpus.provenance import Provenance, SourceTable
from pyhighlights_core.corpus.receipt import Receipt
from pyhighlights_core.errors import InputError
from pyhighlights_core.notes import Note
from pyhighlights_core.wording import listing, quoted

NO_LABELS = "(none)"
"""The class of a text that was judged and has none of the labels."""


def set_name(labels: Iterable[str]) -> str:
    """The class name of a set, such as "anger, joy". It is stored in corpora and in the edit log."""
    cells = ('"' + name.replace('"', '""') + '"' if {",", '"'} & set(name) else name for name in sorted(set(labels)))
    return ", ".join(cells) or NO_LABELS


def labels_in(name: str) -> tuple[str, ...]:
    """The inverse of `set_name`."""
    return () if name == NO_LABELS else tuple(next(csv.reader([name], skipinitialspace=True)))


def label_names(corpus: Corpus) -> tuple[str, ...]:
    """The single labels. Where a text has one label, they are the classes."""
    if not corpus.multi_label:
        return corpus.classes
    return tuple(sorted({label for name in corpus.classes for label in labels_in(name)}))


def label_matrix(corpus: Corpus, classes: np.ndarray) -> csr_array:
    """[row, label]: whether each row, given by its class id, has each of `label_names`. An unlabelled row has none."""
    column = {name: number for number, name in enumerate(label_names(corpus))}
    sets = [labels_in(name) if corpus.multi_label else (name,) for name in corpus.classes]
    columns = np.array([column[label] for labels in sets for label in labels], np.int64)
    # The empty last row is the one that -1 picks.
    ends = np.cumsum([0, *map(len, sets), 0])
    by_class = csr_array((np.ones(len(columns), bool), columns, ends), shape=(len(sets) + 1, len(column)))
    return by_class[np.asarray(classes, np.int64)]


def asked_label(corpus: Corpus) -> str:
    """The label that its classes yes and no are about, if `yes_or_no` made it. Else empty."""
    return str(corpus.receipt.source.get("label", ""))


def yes_or_no(corpus: Corpus, label: str) -> Corpus:
    """The same rows, with the classes "no" and "yes" for having `label`.

    It is a corpus of its own, with its own edit log: a "yes" in the log of `corpus` would replace a whole set.
    The two share their judgements of shortcuts.
    """
    if label not in (names := label_names(corpus)):
        raise InputError(
            f"No text has the label {quoted(label)}. The labels are {listing(map(quoted, names), 30)}.",
            code="unknown-class",
        )
    has = label_matrix(corpus, np.arange(len(corpus.classes)))[:, [names.index(label)]].toarray().ravel()
    answer = np.append(has.astype(np.int64), UNLABELLED)
    splits = {name: frame.assign(label=answer[frame["label"].to_numpy()]) for name, frame in corpus.splits.items()}
    # Votes on sets are no votes on this question.
    splits = {name: frame.drop(columns=list(ANNOTATOR_COLUMNS), errors="ignore") for name, frame in splits.items()}
    text = f"The classes yes and no say whether a text of {quoted(corpus.name)} has the label {quoted(label)}."
    source, rows = corpus.provenance.source, np.arange(sum(corpus.sizes.values()))
    origin = {"corpus": corpus.fingerprint, "lineage": source.lineage, "label": label}
    receipt = Receipt(source=origin, notes=(Note(text, code="one-label"),))
    places = source.rows.iloc[corpus.provenance.positions].reset_index(drop=True).assign(key=rows, first=rows)
    columns = {role: title for role, title in source.columns.items() if role == "id"}
    traced = Provenance.of(SourceTable(places, columns=columns, unit=source.unit), rows, splits)
    title = f"{corpus.name}-{label}"
    return replace(
        corpus, name=title, splits=splits, classes=("no", "yes"), multi_label=False, receipt=receipt, traced=traced
    )
