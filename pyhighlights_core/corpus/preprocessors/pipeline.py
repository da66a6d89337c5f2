"""Several steps, one after another."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from pyhighlights_core.corpus.corpus import Corpus, Splits
from pyhighlights_core.corpus.preprocessor import Preprocessor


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
