"""What training on a corpus would do: the splits it cuts, the defaults it reads off, and what to know first."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pyhighlights_core.audit.groups import check_groups
from pyhighlights_core.audit.leakage import check_leakage
from pyhighlights_core.audit.near.check import check_near_duplicates
from pyhighlights_core.corpus.corpus import SPLITS, Corpus, labelled
from pyhighlights_core.corpus.splitting import Splitter
from pyhighlights_core.corpus.statistics import describe
from pyhighlights_core.errors import InputError
from pyhighlights_core.training.settings import PUBLISHED, Settings, parse_settings
from pyhighlights_core.wording import count, listing, quoted, split_name

_SPARSITY_RANGE = (0.05, 0.6)
# A batch small enough that an epoch takes this many steps, and holds no more than this many words.
_LEAST_STEPS, _MOST_BATCH_WORDS, _SMALLEST_BATCH = 30, 24_000, 4


@dataclass(frozen=True)
class Plan:
    corpus: Corpus
    """With all three splits."""
    notes: tuple[str, ...]
    leak_warning: str
    """Empty if no text, near-duplicate or group is in two splits."""
    highlight_rate: float | None
    """Of the training split, like everything here that becomes a setting."""
    batch_size: int

    def settings(self, changes: Mapping[str, Any] | None = None) -> Settings:
        """The defaults for this corpus, under the user's `changes`."""
        changes = changes or {}
        defaults: dict[str, Any] = {"batch_size": self.batch_size}
        if self.highlight_rate:
            defaults["sparsity"] = round(float(np.clip(self.highlight_rate, *_SPARSITY_RANGE)), 3)
        return parse_settings({**(defaults if parse_settings(changes).improved else PUBLISHED), **changes})

    def sparsity_note(self, settings: Settings) -> str:
        aim = f"The selector aims to keep {settings.sparsity:.0%} of the words"
        if self.highlight_rate is None:
            return f"{aim}."
        return f"{aim}; in the training split {self.highlight_rate:.0%} are gold words."


def plan_training(corpus: Corpus) -> Plan:
    _require_two_classes(corpus)
    notes: list[str] = []
    if not all(corpus.sizes.get(split) for split in SPLITS):
        corpus = Splitter().apply(corpus)
        notes += corpus.receipt.steps[-1].notes
    train = labelled(corpus.splits["train"])
    if labelled(corpus.splits["val"]).empty:
        raise InputError(
            "No validation text has a label, so training could not tell when to stop. "
            "Label some, or load the corpus without that split and one is cut from training."
        )
    statistics = describe({"train": train}).iloc[0]
    fitting = min(len(train) // _LEAST_STEPS, _MOST_BATCH_WORDS // max(1, statistics["tokens_mean"]))
    return Plan(
        corpus,
        notes=(*notes, *_label_notes(corpus)),
        leak_warning=_leak_warning(corpus),
        highlight_rate=None if pd.isna(statistics["highlight_rate"]) else float(statistics["highlight_rate"]),
        batch_size=int(np.clip(fitting, _SMALLEST_BATCH, Settings().batch_size)),
    )


def _leak_warning(corpus: Corpus) -> str:
    found = check_leakage(corpus).leak_findings() + check_groups(corpus).findings()
    leaks = [finding.sentence for finding in found + check_near_duplicates(corpus).findings() if finding.is_fault]
    return " ".join([*leaks, "Scores may look better than they are unless it is repaired."]) if leaks else ""


def _require_two_classes(corpus: Corpus) -> None:
    if not corpus.sizes.get("train"):
        raise InputError(f"{quoted(corpus.name)} has no training split. Load one with it, or split all rows anew.")
    train = labelled(corpus.splits["train"])
    classes = [quoted(corpus.classes[label]) for label in train["label"].unique()]
    if len(classes) < 2:
        has = f"only the class {classes[0]}" if classes else "no labelled text"
        raise InputError(f"The training split of {quoted(corpus.name)} has {has}. A model needs two classes or more.")
    if not train["tokens"].map(len).any():
        raise InputError(f"Every training text of {quoted(corpus.name)} is blank. Choose another text column.")


def _label_notes(corpus: Corpus) -> list[str]:
    unlabelled = {name: len(frame) - len(labelled(frame)) for name, frame in corpus.splits.items()}
    texts = [count(rows, f"{split_name(name)} text") for name, rows in unlabelled.items() if rows]
    notes = (
        [f"Without a label, and so predicted but neither learnt from nor scored: {listing(texts)}."] if texts else []
    )
    seen = set(corpus.splits["train"]["label"])
    if unseen := [quoted(name) for label, name in enumerate(corpus.classes) if label not in seen]:
        notes.append(f"No training text has the class {listing(unseen, last='or')}, so the model cannot learn it.")
    return notes
