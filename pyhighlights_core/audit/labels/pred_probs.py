"""The caller's own out-of-sample probabilities, checked and put in the corpus's order."""

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from pyhighlights_core.audit.index import index_of
from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.corpus.label_sets import label_names
from pyhighlights_core.corpus.provenance import ABSENT
from pyhighlights_core.errors import InputError
from pyhighlights_core.io.columns.labels import spelling
from pyhighlights_core.io.names import parse_split
from pyhighlights_core.wording import count, listing, quoted

PredProbs: TypeAlias = np.ndarray | pd.DataFrame | Mapping[str, np.ndarray | pd.DataFrame]
# Probabilities may have been saved with two decimals, or at half precision.
_TOLERANCE, _TOLERANCE_A_CLASS, _MOST_TOLERANCE = 0.03, 0.005, 0.4
# How much more of the labels another order of the columns must fit for it to be the one that was meant.
_FITS_BETTER = 0.02


def read_pred_probs(corpus: Corpus, given: PredProbs) -> np.ndarray:
    """Rows by `label_names`. The lines of rows without a text or a label may hold anything, and come back uniform."""
    index = index_of(corpus)
    found = _by_split(corpus, given) if isinstance(given, Mapping) else _in_source_order(corpus, given)
    found[~index.usable] = 1 / max(len(corpus.classes), 1)

    def refuse(is_bad: np.ndarray | np.bool_, fault: str, remedy: str, code: str) -> None:
        if len(rows := np.flatnonzero(is_bad & index.usable)):
            where = f"{count(len(rows), 'labelled row')}, such as {index.name(rows[0])}"
            raise InputError(f"pred_probs {fault} for {where}. {remedy}", code=code)

    refuse(np.isnan(found).any(axis=1), "has NaN", "Every labelled row needs its probabilities.", "pred-probs-missing")
    remedy, code = "Give probabilities, not logits or scores: apply a softmax first.", "not-probabilities"
    refuse(((found < 0) | (found > 1 + 1e-6)).any(axis=1), "has values outside 0 to 1", remedy, code)
    if corpus.multi_label:
        return found.clip(0, 1)
    tolerance = np.clip(_TOLERANCE_A_CLASS * len(corpus.classes), _TOLERANCE, _MOST_TOLERANCE)
    refuse(abs(found.sum(axis=1) - 1) > tolerance, "does not add up to 1", remedy, code)
    parts = given.values() if isinstance(given, Mapping) else [given]
    if not all(isinstance(part, pd.DataFrame) and not isinstance(part.columns, pd.RangeIndex) for part in parts):
        _check_order(corpus.classes, found.argmax(axis=1)[index.usable], index.labels[index.usable])
    return np.asarray(found / found.sum(axis=1, keepdims=True))


def _check_order(classes: tuple[str, ...], columns: np.ndarray, labels: np.ndarray) -> None:
    """scikit-learn sorts classes by code point or as numbers, and a corpus may have them in another order."""
    for keys in (np.array(classes), pd.to_numeric(np.array(classes, object), errors="coerce")):
        order = np.argsort(keys, kind="stable")
        if (order[columns] == labels).mean() > (columns == labels).mean() + _FITS_BETTER:
            raise InputError(
                f"The columns of pred_probs seem to be in the order {listing(quoted(classes[one]) for one in order)}, "
                f"but the corpus's classes are {listing(map(quoted, classes))}. Name them: "
                "pd.DataFrame(probabilities, columns=model.classes_).",
                code="pred-probs-columns",
            )


def _in_source_order(corpus: Corpus, given: Any) -> np.ndarray:
    provenance = corpus.provenance
    positions = np.flatnonzero(provenance.rows_by_position != ABSENT)
    if provenance.source.index is not None:
        given = _aligned(given, provenance.source.index[positions])
    lines = _matrix(corpus, given, len(positions), "pred_probs", "the corpus has")
    # Where a text has a line for each annotator, its first counts.
    return lines[np.searchsorted(positions, provenance.positions)]


def _aligned(given: Any, own: pd.Index) -> Any:
    """A frame with the caller's index in another order is put in theirs. A fresh 0, 1, 2 … tells no order."""
    if not isinstance(given, pd.DataFrame) or given.index.equals(pd.RangeIndex(len(given))):
        return given
    is_reordered = len(own) == len(given) and own.is_unique and given.index.is_unique and own.isin(given.index).all()
    return given.loc[own] if is_reordered else given


def _by_split(corpus: Corpus, given: Mapping[str, Any]) -> np.ndarray:
    index, parts = index_of(corpus), {parse_split(name) or name: part for name, part in given.items()}
    labelled = {name for name in corpus.splits if index.usable[index.rows(name)].any()}
    if len(parts) < len(given) or not labelled <= parts.keys() <= corpus.splits.keys():
        raise InputError(
            f"pred_probs has {listing(map(quoted, given)) or 'no splits'}, but the corpus has "
            f"{listing(map(quoted, corpus.splits))}. Give each split that has labels once.",
            code="pred-probs-splits",
        )
    found = np.zeros((len(index.keys), len(index.label_names)))
    provenance = corpus.provenance
    for name, part in parts.items():
        rows = index.rows(name)
        rows = rows[np.argsort(provenance.positions[rows])]
        if provenance.source.index is not None:
            part = _aligned(part, provenance.source.index[provenance.positions[rows]])
        found[rows] = _matrix(corpus, part, len(rows), f"pred_probs[{quoted(name)}]", "that split has")
    return found


def _matrix(corpus: Corpus, given: Any, rows: int, title: str, whole: str) -> np.ndarray:
    names = label_names(corpus)
    try:
        if isinstance(given, pd.DataFrame):
            given = _class_columns(given, names, title).to_numpy(float, na_value=np.nan)
        matrix = np.asarray(given, float)
    except InputError:
        raise
    except (TypeError, ValueError) as error:
        raise InputError(f"{title} must be a table of numbers.", code="not-probabilities") from error
    if matrix.shape != (rows, len(names)):
        raise InputError(
            f"{title} has the shape {matrix.shape}, but {whole} {count(rows, 'row')} and "
            f"{count(len(names), 'class', 'classes')}. Give one line a row, in the source's order, and one "
            f"column for each of {listing(map(quoted, names))}, in that order.",
            code="pred-probs-shape",
        )
    return matrix


def _class_columns(frame: pd.DataFrame, classes: tuple[str, ...], title: str) -> pd.DataFrame:
    """By name. Columns that pandas only numbered are taken in the order of the classes."""
    for fold in (str, str.casefold):
        names = [fold(spelling(column)) for column in frame.columns]
        if all(names.count(fold(name)) == 1 for name in classes):
            return frame.iloc[:, [names.index(fold(name)) for name in classes]]
    if frame.columns.equals(pd.RangeIndex(frame.shape[1])):
        return frame
    lacking = (quoted(name) for name in classes if names.count(name.casefold()) != 1)
    raise InputError(
        f"{title} needs one column named after each class, and has none or several for {listing(lacking)}. "
        f"Its columns are {listing(map(quoted, frame.columns))}.",
        code="pred-probs-columns",
    )
