"""What every preprocessing step has in common."""

import dataclasses
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd
from pydantic_core import to_jsonable_python

from pyhighlights_core.corpus.corpus import Corpus, Splits
from pyhighlights_core.corpus.receipt import Removal, Step, WithheldLabel


class Preprocessor(ABC):
    """A step of preparation. It builds new frames, so the ones passed in stay as they were.

    Write a step as a dataclass: its fields are the settings that go into the receipt, and its
    constructor takes them back from JSON. `process` sets the attributes below as it needs.
    """

    removed: dict[str, int]
    """Per split, the number of rows that the latest `process` took out."""
    removals: Sequence[Removal] = ()
    withheld: Sequence[WithheldLabel] = ()
    notes: Sequence[str] = ()

    @abstractmethod
    def process(self, splits: Splits) -> dict[str, pd.DataFrame]:
        """The processed splits."""

    def apply(self, corpus: Corpus) -> Corpus:
        """A new corpus, with this step written to its receipt."""
        result = self._processed(corpus)
        step = Step(
            step=type(self).__name__,
            settings=self._settings(),
            parent=corpus.fingerprint,
            rows_before=corpus.sizes,
            rows_after=result.sizes,
            removed=_with_class_names(self.removals, corpus),
            withheld=tuple(self.withheld),
            notes=tuple(self.notes),
        )
        return dataclasses.replace(result, receipt=corpus.receipt.followed_by(step))

    def _processed(self, corpus: Corpus) -> Corpus:
        """A step that reads or changes more than the frames (class names, the group) overrides this."""
        return dataclasses.replace(corpus, splits=self.process(corpus.splits))

    def _settings(self) -> dict[str, Any]:
        if not dataclasses.is_dataclass(self):
            return {}
        fields = dataclasses.fields(self)
        return {field.name: to_jsonable_python(getattr(self, field.name)) for field in fields if field.init}

    def _record(self, splits: Splits, removals: Sequence[Removal]) -> None:
        self.removals = removals
        self.removed = dict.fromkeys(splits, 0)
        for removal in removals:
            self.removed[removal.split] += 1


def _with_class_names(removals: Sequence[Removal], corpus: Corpus) -> tuple[Removal, ...]:
    names = dict(enumerate(corpus.classes))
    labels = {split: corpus.splits[split]["label"].tolist() for split in {removal.split for removal in removals}}
    return tuple(row.model_copy(update={"label": names.get(labels[row.split][row.sample_id])}) for row in removals)


@dataclass
class Pipeline(Preprocessor):
    """Runs `steps` in order. On a `Corpus`, each is written to the receipt as a step of its own."""

    steps: Sequence[Preprocessor] = ()

    def process(self, splits: Splits) -> dict[str, pd.DataFrame]:
        result = dict(splits)
        for step in self.steps:
            result = step.process(result)
        self._add_up(splits)
        return result

    def apply(self, corpus: Corpus) -> Corpus:
        result = corpus
        for step in self.steps:
            result = step.apply(result)
        self._add_up(corpus.splits)
        return result

    def _add_up(self, splits: Splits) -> None:
        self.removals = [removal for step in self.steps for removal in step.removals]
        self.notes = [note for step in self.steps for note in step.notes]
        self.removed = dict.fromkeys(splits, 0)
        for step in self.steps:
            # A user's own step may keep no count.
            for name, rows in getattr(step, "removed", {}).items():
                self.removed[name] = self.removed.get(name, 0) + rows
