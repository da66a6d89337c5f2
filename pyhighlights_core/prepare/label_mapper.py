"""Renames and merges classes."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pyhighlights_core.corpus.corpus import UNLABELLED, Corpus, Splits
from pyhighlights_core.corpus.label_sets import label_matrix, label_names
from pyhighlights_core.corpus.rows import is_list, require_column
from pyhighlights_core.errors import InputError
from pyhighlights_core.notes import Hint, Note
from pyhighlights_core.prepare.preprocessor import Preprocessor
from pyhighlights_core.prepare.set_changes import renamed_set
from pyhighlights_core.wording import count, listing, quoted

_VOTES = "annotator_labels"


@dataclass
class LabelMapper(Preprocessor):
    """Renames and merges classes, or replaces the values of another column.

    On a `Corpus`, the class names, the labels and the annotators' votes change together. Where a text has several
    labels, it renames, merges and drops single labels in every set.

    Attributes:
        mapping: Old values to new ones; others stay. On a `Corpus` these are class names (a whole number is a class
            id), and the texts of a class that is mapped to None stay, without a label.
        column: Where to replace them, inside lists too.
    """

    mapping: Mapping[Any, Any]
    column: str = "label"

    def process(self, splits: Splits) -> dict[str, pd.DataFrame]:
        require_column(splits, self.column)
        self._record(splits, ())
        return {
            name: frame.assign(**{self.column: frame[self.column].map(self._map_value)})
            for name, frame in splits.items()
        }

    def _map_value(self, value: Any) -> Any:
        return [self._map_value(item) for item in value] if is_list(value) else self.mapping.get(value, value)

    def _apply_to_corpus(self, corpus: Corpus) -> Corpus:
        if self.column not in ("label", _VOTES):
            self._mapping_by_name: Mapping[str, str | None] = {str(old): str(new) for old, new in self.mapping.items()}
            self._record(corpus.splits, ())
            return dataclasses.replace(
                corpus, splits=LabelMapper(self._mapping_by_name, self.column).process(corpus.splits)
            )
        require_column(corpus.splits, self.column)
        labels = label_names(corpus)
        given = names = self._mapping_by_name = self._by_name(labels)
        if corpus.multi_label:
            names = {name: renamed_set(name, given) for name in corpus.classes}
        renamed = [names.get(name, name) for name in corpus.classes]
        classes = tuple(filter(None, dict.fromkeys(renamed)))
        if len(classes) < 2 <= len(corpus.classes):
            left = f"the one class {quoted(classes[0])}" if classes else "no class"
            raise InputError(f"This would leave {left}. A model needs two to tell apart.", code="too-few-classes")
        numbers: dict[str | None, int] = {name: number for number, name in enumerate(classes)}
        # Last, so that an unlabelled row's -1 finds it.
        ids = np.array([numbers.get(name, UNLABELLED) for name in (*renamed, None)], dtype=np.int64)
        every = np.concatenate([frame["label"].to_numpy() for frame in corpus.splits.values()])
        rows = dict(zip(labels, label_matrix(corpus, every).sum(axis=0).tolist(), strict=True))
        splits = {name: frame.assign(label=ids[frame["label"].to_numpy()]) for name, frame in corpus.splits.items()}
        self.notes = [
            Note(
                f"{quoted(old)} became {quoted(new) if new else 'no label'}, in {count(rows[old], 'row')}.",
                code="class-renamed",
            )
            for old, new in given.items()
        ]
        if all(_VOTES in frame for frame in splits.values()):
            if None in names.values():
                raise InputError(
                    "An annotator's vote cannot be taken off. Merge that class into another.", code="vote-not-removable"
                )
            splits = LabelMapper(names, _VOTES).process(splits)
            self.notes.append(
                Note(
                    "The annotators' votes changed with them. Combine the annotators to count them again.",
                    code="votes-renamed",
                )
            )
        self._record(splits, ())
        return dataclasses.replace(corpus, splits=splits, classes=classes)

    def _by_name(self, classes: tuple[str, ...]) -> dict[str, str | None]:
        def name(value: Any) -> str:
            is_id = isinstance(value, int | np.integer) and 0 <= value < len(classes)
            return classes[value] if is_id else str(value)

        names = {name(old): None if new is None else name(new).strip() for old, new in self.mapping.items()}
        for old, new in names.items():
            if old not in classes:
                raise InputError(
                    f"There is no class {quoted(old)}. There are {listing(map(quoted, classes), 12) or 'none'}.",
                    Hint("Choose one of them.", "rename"),
                    code="unknown-class",
                )
            if new == "":
                raise InputError(
                    f"The new name of the class {quoted(old)} is blank.",
                    Hint("Give it a name.", "rename"),
                    code="invalid-option",
                )
        return names

    def _settings(self) -> dict[str, Any]:
        # By name: JSON would turn the id 1 into "1", which may be the name of another class.
        return {"mapping": self._mapping_by_name, "column": self.column}
