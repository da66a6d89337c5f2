"""What every loader has in common, and the random draws of the generated corpora."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from random import Random
from typing import TypeVar

import pandas as pd

from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.corpus.receipt import Receipt
from pyhighlights_core.corpus.text import Tokenizer
from pyhighlights_core.datasets.download import Progress, default_directory
from pyhighlights_core.notes import Note


class HighlightLoader(ABC):
    """The base class of corpus loaders. A subclass implements `read`.

    Args:
        directory: Where downloads are kept. By default `downloads/` in the workspace.
        progress: Called with the bytes so far and in all (0 if unknown). By default a bar on standard error.

    Attributes:
        name: The corpus's name.
        classes: The class names in id order. Without them, a class is named by its id.
        tokenizer: How the texts were cut into tokens.
        notes: Sentences for the receipt, such as the credit.
    """

    name = "corpus"
    classes: tuple[str, ...] = ()
    tokenizer: Tokenizer = "whitespace"
    notes: tuple[Note, ...] = ()

    def __init__(self, directory: str | Path | None = None, progress: Progress | None = None) -> None:
        self.directory = Path(directory).expanduser() if directory else default_directory()
        self.progress = progress

    @abstractmethod
    def read(self) -> dict[str, pd.DataFrame]:
        """What a subclass supplies: the frames, by split name."""

    def load(self) -> dict[str, pd.DataFrame]:
        """Read the corpus as distributed. Later calls reuse the result.

        Returns:
            Frames by split name, with `sample_id`, `text`, `tokens`, `label` and `highlights`.

        Raises:
            InputError: A file cannot be fetched, has the wrong digest, or is in another layout.
        """
        return self._splits

    def corpus(self) -> Corpus:
        """Read the corpus with its class names and a receipt.

        Returns:
            The splits of `load` that have rows.

        Raises:
            InputError: As `load` does.
        """
        splits = {name: frame for name, frame in self.load().items() if len(frame)}
        largest = max((int(frame["label"].max()) for frame in splits.values()), default=-1)
        classes = self.classes or tuple(map(str, range(largest + 1)))
        receipt = Receipt(source={"loader": type(self).__name__}, notes=self.notes)
        return Corpus(self.name, splits, classes, self.tokenizer, receipt=receipt)

    def knowledge(self) -> Sequence[Sequence[str]] | None:
        """Tokenized entries that the column `knowledge` points to, if a subclass has any."""
        return None

    @cached_property
    def _splits(self) -> dict[str, pd.DataFrame]:
        return self.read()


T = TypeVar("T")


# Built on `Random.random` alone, the one method whose results Python promises to keep.
def choice(generator: Random, items: Sequence[T]) -> T:
    return items[int(generator.random() * len(items))]


def permutation(generator: Random, items: Iterable[T]) -> list[T]:
    return sorted(items, key=lambda _: generator.random())
