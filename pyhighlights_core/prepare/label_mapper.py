"""Renames and merges classes."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pyhighlights_core.corpus.corpus import UNLABELLED, Corpus, Splits
from pyhighlights_core.corpus.rows import is_list, require_column
from pyhighlights_core.errors import InputError
from pyhighlights_core.prepare.preprocessor import Preprocessor
from pyhighlights_core.wording import count, listing, quoted

_VOTES = "annotator_labels"


@dataclass
class LabelMapper(Preprocessor):
    """Looks up each value of `column` in `mapping`, inside lists too, and replaces those that it finds.

    On a `Corpus`, `mapping` holds class names (a whole number is a class id), and the class names, the labels
    and the annotators' votes change together. The texts of a class that is mapped to None stay, without a label.
    """

    mapping: Mapping[Any, Any]
    column: str = "label"

    def process(self, splits: Splits) -> dict[str, pd.DataFrame]:
        require_column(splits, self.column)
        self._record(splits, ())
        return {
            name: frame.assign(**{self.column: frame[self.column].map(self._mapped)}) for name, frame in splits.items()
        }

    def _mapped(self, value: Any) -> Any:
        return [self._mapped(item) for item in value] if is_list(value) else self.mapping.get(value, value)

    def _processed(self, corpus: Corpus) -> Corpus:
        if self.column not in ("label", _VOTES):
            self._applied: Mapping[str, str | None] = {str(old): str(new) for old, new in self.mapping.items()}
            self._record(corpus.splits, ())
            return dataclasses.replace(corpus, splits=LabelMapper(self._applied, self.column).process(corpus.splits))
        require_column(corpus.splits, self.column)
        names = self._applied = self._by_name(corpus.classes)
        renamed = [names.get(name, name) for name in corpus.classes]
        classes = tuple(filter(None, dict.fromkeys(renamed)))
        if len(classes) < 2 <= len(corpus.classes):
            left = f"the one class {quoted(classes[0])}" if classes else "no class"
            raise InputError(f"This would leave {left}. A model needs two to tell apart.")
        # Last, so that an unlabelled row's -1 finds it.
        ids = np.array([classes.index(name) if name else UNLABELLED for name in (*renamed, None)], dtype=np.int64)
        splits = {name: frame.assign(label=ids[frame["label"].to_numpy()]) for name, frame in corpus.splits.items()}
        self.notes = [
            f"{quoted(old)} became {quoted(new) if new else 'no label'}, in {_rows_of(corpus, old)}."
            for old, new in names.items()
        ]
        if all(_VOTES in frame for frame in splits.values()):
            if None in names.values():
                raise InputError("An annotator's vote cannot be taken off. Merge that class into another.")
            splits = LabelMapper(names, _VOTES).process(splits)
            self.notes.append("The annotators' votes changed with them. Combine the annotators to count them again.")
        self._record(splits, ())
        return dataclasses.replace(corpus, splits=splits, classes=classes)

    def _by_name(self, classes: tuple[str, ...]) -> dict[str, str | None]:
        def name(value: Any) -> str:
            is_id = isinstance(value, int | np.integer) and 0 <= value < len(classes)
            return classes[value] if is_id else str(value)

        names = {name(old): None if new is None else name(new).strip() for old, new in self.mapping.items()}
        for old, new in names.items():
            if old not in classes:
                raise InputError(f"There is no class {quoted(old)}. There are {listing(map(quoted, classes), 12)}.")
            if new == "":
                raise InputError(f"The class {quoted(old)} needs a new name that is not blank.")
        return names

    def _settings(self) -> dict[str, Any]:
        # By name: JSON would turn the id 1 into "1", which may be the name of another class.
        return {"mapping": self._applied, "column": self.column}


def _rows_of(corpus: Corpus, class_name: str) -> str:
    label = corpus.classes.index(class_name)
    return count(sum(int((frame["label"] == label).sum()) for frame in corpus.splits.values()), "row")
