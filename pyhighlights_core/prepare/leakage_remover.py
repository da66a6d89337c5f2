"""The exact repair: each text is kept once."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pyhighlights_core.corpus.corpus import UNLABELLED, Corpus, Splits, reset_sample_ids
from pyhighlights_core.corpus.receipt import Removal
from pyhighlights_core.corpus.rows import CONFLICT, loss_warnings, require_column, sample_ids, with_splits
from pyhighlights_core.corpus.text import normalize
from pyhighlights_core.notes import Note
from pyhighlights_core.prepare.preprocessor import Preprocessor
from pyhighlights_core.wording import count

# Where two splits hold a text, the one named first keeps it.
PRIORITY = ("test", "val", "train")


@dataclass
class LeakageRemover(Preprocessor):
    """Exact deduplication within and across splits: keeps each text once, and no blank one.

    Attributes:
        priority: Of equal texts, the first row of the first split named here stays.
        key: The column to compare.
        normalize_keys: Whether to ignore letter case and spacing.
    """

    priority: Sequence[str] = PRIORITY
    key: str = "text"
    normalize_keys: bool = True

    def process(self, splits: Splits) -> dict[str, pd.DataFrame]:
        require_column(splits, self.key)
        order = dict.fromkeys(name for name in (*self.priority, *splits) if name in splits)
        first: dict[str, tuple[str, int, object]] = {}
        result, removals, disputed = {}, [], set()
        for name in order:
            frame = splits[name]
            values = frame[self.key].tolist()
            texts = frame["text"].fillna("").tolist() if "text" in frame else values
            labels = frame["label"].fillna(UNLABELLED).tolist() if "label" in frame else [UNLABELLED] * len(frame)
            keep = np.zeros(len(frame), dtype=bool)
            for position, (sample_id, value) in enumerate(zip(sample_ids(frame).tolist(), values, strict=True)):
                key = normalize(value)
                if not key:
                    removals.append(Removal(split=name, sample_id=sample_id, text="", reason="blank"))
                    continue
                if not self.normalize_keys:
                    key = str(value)
                if key not in first:
                    first[key] = (name, sample_id, labels[position])
                    keep[position] = True
                    continue
                kept_split, kept_id, kept_label = first[key]
                reason = "repeat" if kept_split == name else "leakage"
                if kept_label != labels[position] and UNLABELLED not in (kept_label, labels[position]):
                    disputed.add(key)
                    reason = CONFLICT
                removals.append(
                    Removal(
                        split=name,
                        sample_id=sample_id,
                        text=str(texts[position]),
                        reason=reason,
                        kept_split=kept_split,
                        kept_sample_id=kept_id,
                    )
                )
            result[name] = reset_sample_ids(frame[keep])
        self._record(splits, removals)
        self.notes = []
        if disputed:
            self.notes = [
                Note(
                    f"{count(len(disputed), 'text')} had copies with different labels. "
                    "The copy that stayed kept its own label, which may be the wrong one.",
                    code="conflicting-labels",
                )
            ]
        self.notes = [*self.notes, *loss_warnings(splits, result)]
        return {name: result[name] for name in splits}

    def _apply_to_corpus(self, corpus: Corpus) -> Corpus:
        return with_splits(corpus, self.process(corpus.splits))


def remove_leakage(
    splits: Splits, priority: Sequence[str] = PRIORITY, key: str = "text", normalize_keys: bool = True
) -> dict[str, pd.DataFrame]:
    """Run `LeakageRemover` on bare frames.

    Args:
        splits: Frames by split name.
        priority: Of equal texts, the first row of the first split named here stays.
        key: The column to compare.
        normalize_keys: Whether to ignore letter case and spacing.

    Returns:
        Splits that share no row and repeat none.

    Raises:
        InputError: A split has no column `key`.
    """
    return LeakageRemover(priority, key, normalize_keys).process(splits)
