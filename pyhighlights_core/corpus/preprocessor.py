"""What every preprocessing step has in common."""

import dataclasses
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import pandas as pd
from pydantic_core import to_jsonable_python

from pyhighlights_core.corpus.corpus import Corpus, Splits
from pyhighlights_core.corpus.receipt import Removal, Step


class Preprocessor(ABC):
    """Turns one set of splits into another, and leaves its input alone.

    Write a step as a dataclass: its fields are the settings that go into the receipt, and its
    constructor takes them back from JSON. `process` sets the three attributes below as it needs.
    """

    removed: dict[str, int]
    """How many rows each split lost in the last `process`."""
    removals: Sequence[Removal] = ()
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
            removed=tuple(self.removals),
            notes=tuple(self.notes),
        )
        receipt = corpus.receipt.model_copy(update={"steps": (*corpus.receipt.steps, step)})
        return dataclasses.replace(result, receipt=receipt)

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
