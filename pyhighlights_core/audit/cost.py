"""What a leak costs: a linear classifier's accuracy on leaked test texts beside that on clean ones."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from pyhighlights_core.audit.blind_spots import BlindSpot
from pyhighlights_core.audit.finding import Finding
from pyhighlights_core.audit.index import RowIndex, index_of
from pyhighlights_core.audit.leakage import Leakage
from pyhighlights_core.audit.linear import MAX_CLASSES, LinearClassifier, can_learn
from pyhighlights_core.audit.near.check import NearDuplicates
from pyhighlights_core.audit.parallel import in_parallel
from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.wording import count, split_name

MIN_ROWS_FOR_PERCENTAGE = 30


@dataclass(frozen=True, eq=False)
class LeakCost:
    """Empty, with no `split`, where nothing leaks from training or nothing can be scored."""

    index: RowIndex
    split: str | None = None
    rows: np.ndarray = field(default_factory=lambda: np.empty(0, np.int64))
    """The labelled rows of `split`. The arrays below have one entry for each."""
    leaked: np.ndarray = field(default_factory=lambda: np.empty(0, bool))
    correct: np.ndarray = field(default_factory=lambda: np.empty(0, bool))
    correct_without_copies: np.ndarray | None = None
    """The same for a model fitted without the copies, if enough is left to fit one."""
    blind_spot: BlindSpot | None = None

    def findings(self) -> list[Finding]:
        if self.blind_spot:
            return [self.blind_spot.finding("cost", "What the leak costs", "cost-not-checked")]
        if self.split is None:
            return []
        leaked, clean = int(self.leaked.sum()), int((~self.leaked).sum())
        on_leaked = _accuracy_phrase(self.correct[self.leaked], f"leaked {split_name(self.split)} text")
        sentence = f"A linear classifier {on_leaked}"
        if clean:
            sentence += f", and {_accuracy_phrase(self.correct[~self.leaked], 'clean one')}"
        advice = ["Any one of a text's labels counts as right."] * self.index.multi_label
        if self.correct_without_copies is not None:
            seen, unseen = f"{self.correct.mean():.1%}", f"{self.correct_without_copies.mean():.1%}"
            change = f"stays at {seen}" if seen == unseen else f"goes from {seen} to {unseen}"
            advice.append(f"With the copies taken out of training, its accuracy on the whole split {change}.")
        if leaked < MIN_ROWS_FOR_PERCENTAGE:
            advice.append("So few leaked texts give only a rough figure.")
        return [Finding("cost", "note", f"{sentence}.", " ".join(advice), code="leak-cost")]

    def to_json(self) -> dict[str, Any]:
        scores = {line.pop("texts"): line for line in self._scores()}
        return {"leak_cost": {"split": self.split, **scores} if self.split else None}

    def scores(self) -> pd.DataFrame:
        """For the leaked, the clean and all `texts`: their `rows`, `accuracy` and `accuracy_without_copies`."""
        return pd.DataFrame(self._scores(), columns=["texts", "rows", "accuracy", "accuracy_without_copies"])

    def _scores(self) -> list[dict[str, Any]]:
        def share(correct: np.ndarray | None, which: np.ndarray) -> float | None:
            return None if correct is None else round(float(correct[which].mean()), 4)

        parts = {"leaked": self.leaked, "clean": ~self.leaked, "all": np.ones_like(self.leaked)}
        return [
            {
                "texts": name,
                "rows": int(which.sum()),
                "accuracy": share(self.correct, which),
                "accuracy_without_copies": share(self.correct_without_copies, which),
            }
            for name, which in parts.items()
            if which.any()
        ]


def _accuracy_phrase(correct: np.ndarray, noun: str) -> str:
    if len(correct) == 1:
        return f"gets the one {noun} {'right' if correct[0] else 'wrong'}"
    part = f"{correct.sum():,}" if len(correct) < MIN_ROWS_FOR_PERCENTAGE else f"{correct.mean():.0%}"
    return f"is right on {part} of the {count(len(correct), noun)}"


def check_cost(corpus: Corpus, leakage: Leakage, near: NearDuplicates) -> LeakCost:
    """Score the test split, or else validation. A text is leaked if training has a copy or near-duplicate of it."""
    index = index_of(corpus)
    usable = {name: rows[index.usable[rows]] for name in index.names for rows in [index.rows(name)]}
    split = next((name for name in ("test", "val") if len(usable.get(name, ()))), None)
    leaks = [one for one in (*leakage.overlaps, *near.overlaps) if one.overlap and "train" in (one.left, one.right)]
    if not leaks or not index.usable.any():
        return LeakCost(index)
    if split is None:
        return LeakCost(index, blind_spot=BlindSpot("no-labels", "no test or validation text has a label", ""))
    shared = np.zeros(len(index.keys), bool)
    for overlap in leaks:
        if {overlap.left, overlap.right} == {"train", split}:
            shared[overlap.rows] = True
    rows, training = usable[split], np.random.default_rng(0).permutation(usable["train"])
    if not shared[rows].any():
        return LeakCost(index)
    if not can_learn(index.one_label[training]):
        return LeakCost(index, blind_spot=BlindSpot("classes", f"it takes 2 to {MAX_CLASSES} classes in training", ""))
    # The copies first: a model that learns from a sample must have seen them.
    with_copies, rest = training[np.argsort(~shared[training], kind="stable")], training[~shared[training]]

    def scored(seen: np.ndarray) -> np.ndarray | None:
        return LinearClassifier(index, seen).is_correct(rows) if can_learn(index.one_label[seen]) else None

    correct, correct_without_copies = in_parallel(scored, (with_copies, rest))
    assert correct is not None
    return LeakCost(index, split, rows, shared[rows], correct, correct_without_copies)
