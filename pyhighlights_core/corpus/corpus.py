"""A corpus: one frame per split, with the class names and a receipt."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from pyhighlights_core.corpus.provenance import Provenance
from pyhighlights_core.corpus.receipt import Receipt
from pyhighlights_core.corpus.text import Tokenizer
from pyhighlights_core.display import Displayed
from pyhighlights_core.errors import InputError
from pyhighlights_core.once import cached_property
from pyhighlights_core.wording import count, listing, quoted

Splits = Mapping[str, pd.DataFrame]

SPLITS = ("train", "val", "test")
COLUMNS = ("sample_id", "text", "tokens", "label", "highlights")
# Per row, a list of class names and a list of 0/1 lists. Only corpora with several annotators have them.
ANNOTATOR_COLUMNS = ("annotator_labels", "annotator_highlights")
UNLABELLED = -1
# "yes" where a row's highlights began as a model's suggestion. Only corpora with corrections have it.
SUGGESTED = "highlights_suggested"

_HASHED_ROWS = 10_000


def make_frame(
    texts: Sequence[str],
    tokens: Sequence[list[str]],
    labels: Sequence[int],
    highlights: Sequence[list[int] | None] | None = None,
    other: Mapping[str, Sequence[Any]] | None = None,
) -> pd.DataFrame:
    """One split in the five columns, followed by the `other` ones."""
    return pd.DataFrame(
        {
            "sample_id": np.arange(len(texts), dtype=np.int64),
            "text": pd.Series(list(texts), dtype="str"),
            "tokens": pd.Series(list(tokens), dtype=object),
            "label": np.asarray(labels, dtype=np.int64),
            "highlights": pd.Series([None] * len(texts) if highlights is None else list(highlights), dtype=object),
            **{name: pd.Series(list(values)) for name, values in (other or {}).items()},
        }
    )


def reset_sample_ids(frame: pd.DataFrame) -> pd.DataFrame:
    """`frame` with `sample_id` counting from 0 again, as after rows were dropped."""
    return frame.reset_index(drop=True).assign(sample_id=np.arange(len(frame), dtype=np.int64))


def labelled(frame: pd.DataFrame) -> pd.DataFrame:
    """The rows that take part in classes, training and scores."""
    return frame[frame["label"] != UNLABELLED]


@dataclass(frozen=True, eq=False, repr=False)
class Corpus(Displayed):
    """A labelled corpus. Treat the frames as read-only: a step returns a new corpus.

    Attributes:
        name: What lists and runs call it.
        splits: One frame for each of "train", "val" and "test" that exists, in that order. `sample_id` is the row's
            position, `label` indexes `classes` or is -1, and the user's other columns hold text.
        classes: The class names, in id order.
        tokenizer: How texts were cut into `tokens`: "whitespace", "emoji", "punctuation" or "characters".
        group: The column that names a row's author, document or patient, if any.
        annotation_columns: The user's columns that are part of the annotation, and so are no shortcuts.
        receipt: Its source, the reader's notes and every step since.
        parts: The columns that each text was joined from, if several. A blank line with a hair space parts them.
        is_pair: Whether the last part is the second text of a pair, such as a hypothesis, and not more of the same.
        multi_label: Whether a text may have several labels. Each class is then a set, named as "anger, joy".
        traced: Where its rows came from, as the reader or a step found. Read it through `provenance`.

    Raises:
        InputError: A split has another name.
    """

    name: str
    splits: Splits
    classes: tuple[str, ...]
    tokenizer: Tokenizer = "whitespace"
    group: str | None = None
    annotation_columns: tuple[str, ...] = ()
    receipt: Receipt = field(default_factory=Receipt)
    parts: tuple[str, ...] = field(default=(), kw_only=True)
    is_pair: bool = field(default=False, kw_only=True)
    multi_label: bool = field(default=False, kw_only=True)
    traced: Provenance | None = field(default=None, kw_only=True, repr=False)

    def __post_init__(self) -> None:
        # A split's name becomes a file's, and their order is part of the fingerprint.
        if unknown := [name for name in self.splits if name not in SPLITS]:
            raise InputError(f"A split is called train, val or test, not {quoted(unknown[0])}.", code="invalid-split")
        object.__setattr__(self, "splits", {name: self.splits[name] for name in SPLITS if name in self.splits})
        if self.traced and not self.traced.fits(self.splits):
            object.__setattr__(self, "traced", None)

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the content. The name and the receipt are no part of it."""
        roles: list[Any] = [self.classes, self.tokenizer, self.group, *sorted(self.annotation_columns)]
        if self.parts or self.multi_label:
            roles.append([self.parts, self.is_pair, self.multi_label])
        digest = hashlib.sha256(json.dumps(roles).encode())
        for name, frame in self.splits.items():
            for column in sorted(frame.columns):
                digest.update(json.dumps([name, column]).encode())
                for start in range(0, len(frame), _HASHED_ROWS):
                    digest.update(json.dumps(frame[column].iloc[start : start + _HASHED_ROWS].tolist()).encode())
        return digest.hexdigest()[:16]

    @cached_property
    def provenance(self) -> Provenance:
        """Each row's permanent id, its file and row there, and the user's own id."""
        columns = [column for column in self.other_columns if column != self.group]
        found = self.traced or Provenance.by_split(self.splits, columns)
        return found if found.source.id else replace(found, source=found.source.sealed(self.fingerprint, self.origin))

    def with_provenance(self, provenance: Provenance) -> "Corpus":
        """The same content, which is not hashed again."""
        copy = replace(self, traced=provenance)
        vars(copy)["fingerprint"] = self.fingerprint
        return copy

    @property
    def origin(self) -> str:
        """The fingerprint before any step, which a corpus shares with its repaired copies."""
        return self.receipt.steps[0].parent if self.receipt.steps else self.fingerprint

    @property
    def sizes(self) -> dict[str, int]:
        """The number of rows in each split."""
        return {name: len(frame) for name, frame in self.splits.items()}

    @property
    def other_columns(self) -> list[str]:
        """The user's own columns, annotation columns included."""
        found = dict.fromkeys(column for frame in self.splits.values() for column in frame.columns)
        return [column for column in found if column not in COLUMNS + ANNOTATOR_COLUMNS]

    @property
    def separator(self) -> str:
        """What stands between two tokens in a phrase."""
        return "" if self.tokenizer == "characters" else " "

    @property
    def unit(self) -> str:
        """What a reader calls its tokens."""
        return "characters" if self.tokenizer == "characters" else "words"

    def _summary(self) -> tuple[str, pd.DataFrame]:
        def line(name: str, frame: pd.DataFrame) -> tuple[str, str, str]:
            sizes = frame["label"].value_counts() if "label" in frame else pd.Series()
            classes = (f"{names.get(label, 'no label')} ({size:,})" for label, size in sizes.items())
            return name, f"{len(frame):,}", listing(classes, 5)

        names: dict[Any, str] = dict(enumerate(map(quoted, self.classes)))
        size = f"{count(sum(self.sizes.values()), 'text')} in {count(len(self.classes), 'class', 'classes')}"
        lines = [line(name, frame) for name, frame in self.splits.items()]
        return f"Corpus {quoted(self.name)}: {size}", pd.DataFrame(lines, columns=["split", "rows", "classes"])

    def class_name(self, label: int) -> str | None:
        """The name of the class id `label`, or None for -1."""
        return None if label == UNLABELLED else self.classes[label]
