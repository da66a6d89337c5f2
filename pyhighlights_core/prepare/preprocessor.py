"""What every preprocessing step has in common."""

import dataclasses
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from pydantic_core import to_jsonable_python

from pyhighlights_core.corpus.corpus import Corpus, Splits
from pyhighlights_core.corpus.receipt import Relabel, Removal, Step, WithheldLabel
from pyhighlights_core.notes import Note
from pyhighlights_core.prepare.tracking import described, surviving_rows, tracked


class Preprocessor(ABC):
    """A preprocessing step. It builds new frames, so the ones passed in stay as they were.

    Write a step as a dataclass: its fields are the settings that go into the receipt, and its
    constructor takes them back from JSON. `process` sets the attributes as it needs.

    Attributes:
        removed: Per split, the number of rows that the latest call took out.
        removals: Those rows, each with its reason.
        withheld: The rows that stayed but lost their label.
        relabelled: The rows that stayed but got another label.
        notes: What the user should know about the latest call. A plain string gets the code "other".
    """

    removed: dict[str, int]
    removals: Sequence[Removal] = ()
    withheld: Sequence[WithheldLabel] = ()
    relabelled: Sequence[Relabel] = ()
    notes: Sequence[Note] = ()

    @abstractmethod
    def process(self, splits: Splits) -> dict[str, pd.DataFrame]:
        """Run the step on bare frames.

        Args:
            splits: Frames by split name.

        Returns:
            The new frames, by split name.

        Raises:
            InputError: The frames lack a column, or do not fit the step's settings.
        """

    def apply(self, corpus: Corpus) -> Corpus:
        """Run the step on a corpus.

        Args:
            corpus: It is left unchanged.

        Returns:
            A new corpus, with this step written to its receipt.

        Raises:
            InputError: The corpus does not fit the step's settings, or would lose every training row.
        """
        result = self._apply_to_corpus(corpus)
        result = tracked(corpus, result, self._rows_before(corpus, result))
        step = Step(
            step=type(self).__name__,
            settings=self._settings(),
            parent=corpus.fingerprint,
            rows_before=corpus.sizes,
            rows_after=result.sizes,
            removed=described(self.removals, corpus),
            withheld=tuple(self.withheld),
            relabelled=tuple(self.relabelled),
            notes=tuple(self.notes),
        )
        return dataclasses.replace(result, receipt=corpus.receipt.followed_by(step))

    def _apply_to_corpus(self, corpus: Corpus) -> Corpus:
        """A step that reads or changes more than the frames (class names, the group) overrides this."""
        return dataclasses.replace(corpus, splits=self.process(corpus.splits))

    def _rows_before(self, before: Corpus, after: Corpus) -> np.ndarray | None:
        """For each row of `after`, its row in `before`. A step that moves rows or rewrites texts overrides this."""
        return surviving_rows(before, after, self.removals)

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


@dataclass
class Pipeline(Preprocessor):
    """Runs several steps as one. On a `Corpus`, each is written to the receipt as a step of its own.

    Attributes:
        steps: In the order in which they run.
    """

    steps: Sequence[Preprocessor] = ()

    def process(self, splits: Splits) -> dict[str, pd.DataFrame]:
        result = dict(splits)
        for step in self.steps:
            result = step.process(result)
        self._collect_results(splits)
        return result

    def apply(self, corpus: Corpus) -> Corpus:
        result = corpus
        for step in self.steps:
            result = step.apply(result)
        self._collect_results(corpus.splits)
        return result

    def _collect_results(self, splits: Splits) -> None:
        self.removals = [removal for step in self.steps for removal in step.removals]
        self.notes = [note for step in self.steps for note in step.notes]
        self.removed = dict.fromkeys(splits, 0)
        for step in self.steps:
            # A user's own step may keep no count.
            for name, rows in getattr(step, "removed", {}).items():
                self.removed[name] = self.removed.get(name, 0) + rows
