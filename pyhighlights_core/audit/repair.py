"""The repair: one step that removes what the leakage checks find, and spares the test split."""

from collections import Counter
from dataclasses import dataclass, replace

import pandas as pd

from pyhighlights_core.audit.conflicts import check_conflicts
from pyhighlights_core.audit.groups import check_groups
from pyhighlights_core.audit.index import EXAMPLES, index_of
from pyhighlights_core.audit.near.check import THRESHOLD, NearSettings
from pyhighlights_core.audit.repair_plan import SETTLEMENTS, Plan, Settlement
from pyhighlights_core.corpus.corpus import UNLABELLED, Corpus, Splits
from pyhighlights_core.corpus.preprocessor import Preprocessor
from pyhighlights_core.corpus.receipt import Step
from pyhighlights_core.errors import InputError
from pyhighlights_core.wording import count, listing, quoted


@dataclass
class Repair(Preprocessor):
    """Test loses only its own repeats and blanks; validation gives way to test, and training to both.

    With `conflicts="first"` and nothing but `exact_copies`, the rows are `LeakageRemover`'s.
    """

    exact_copies: bool = True
    near_duplicates: bool = False
    threshold: float = THRESHOLD
    groups: bool = False
    conflicts: Settlement = "majority"

    def __post_init__(self) -> None:
        NearSettings(self.threshold)
        if self.conflicts not in SETTLEMENTS:
            raise InputError(
                f"Conflicts cannot be settled by {quoted(self.conflicts)}. Choose {listing(SETTLEMENTS, last='or')}."
            )

    def process(self, splits: Splits) -> dict[str, pd.DataFrame]:
        classes = 1 + max(int(frame["label"].to_numpy().max(initial=UNLABELLED)) for frame in splits.values())
        return dict(self._processed(Corpus("", splits, tuple(map(str, range(classes))))).splits)

    def _processed(self, corpus: Corpus) -> Corpus:
        if self.groups and corpus.group is None:
            raise InputError("To repair shared groups, name the column that holds the group when loading the corpus.")
        plan = Plan(index_of(corpus))
        plan.settle(check_conflicts(corpus).texts, self.conflicts)
        if self.groups:
            plan.remove_shared_groups(check_groups(corpus).groups)
        if self.exact_copies:
            plan.remove_copies()
        if self.near_duplicates:
            plan.remove_near_duplicates(self.threshold)
        plan.guard_what_is_left()
        self._record(corpus.splits, plan.removals())
        self.notes = plan.notes
        return replace(corpus, splits=plan.splits())


_REASONS = {
    "leakage": ("copy of a text in another split", "copies of texts in another split"),
    "blank": ("blank text", "blank texts"),
    "shared group": ("row of a shared group", "rows of shared groups"),
}


def repair_sentence(step: Step) -> str:
    """What a repair removes, by reason."""
    if not step.removed:
        return "With these choices there is nothing to remove."
    reasons = Counter(removal.reason for removal in step.removed).most_common()
    parts = [count(rows, *_REASONS.get(reason, (reason,))) for reason, rows in reasons]
    return f"This repair removes {count(len(step.removed), 'row')}: {listing(parts, most=len(parts))}."


def removed_rows(step: Step, most: int = EXAMPLES) -> pd.DataFrame:
    """The first rows that a step removed, taking some of each reason."""
    seen: Counter[str] = Counter()
    turns = []
    for removal in step.removed:
        seen[removal.reason] += 1
        turns.append((seen[removal.reason], removal))
    chosen = [removal.model_dump() for _, removal in sorted(turns, key=lambda turn: turn[0])[:most]]
    frame = pd.DataFrame(chosen, columns=["reason", "split", "sample_id", "text", "kept_split", "kept_sample_id"])
    return frame.astype({"kept_sample_id": "Int64"}).sort_values("reason", kind="stable", ignore_index=True)
