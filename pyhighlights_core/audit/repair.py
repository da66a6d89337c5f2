"""The repair: one step that removes what the leakage checks find, and spares the test split."""

from dataclasses import dataclass

import pandas as pd

from pyhighlights_core.audit.conflicts import check_conflicts
from pyhighlights_core.audit.groups import check_groups
from pyhighlights_core.audit.index import index_of
from pyhighlights_core.audit.near.check import THRESHOLD, NearSettings
from pyhighlights_core.audit.repair_plan import CONFLICT_RULES, ConflictRule, RepairPlan
from pyhighlights_core.corpus.corpus import UNLABELLED, Corpus, Splits
from pyhighlights_core.corpus.rows import loss_warnings, require_column, with_splits
from pyhighlights_core.errors import InputError
from pyhighlights_core.notes import Hint
from pyhighlights_core.prepare.preprocessor import Preprocessor
from pyhighlights_core.wording import listing, quoted


@dataclass
class Repair(Preprocessor):
    """Removes what the leakage checks find. `apply(corpus)` returns the repaired copy, whose receipt lists each row.

    Test loses only its own repeats and blanks; validation gives way to test, and training to both. With
    `conflicts="first"` and nothing but `exact_copies`, the rows are `LeakageRemover`'s.

    Attributes:
        exact_copies: Remove exact copies and blank texts.
        near_duplicates: Remove near-duplicates.
        threshold: The similarity from which two texts are near-duplicates, from 0.7 to 1.
        groups: Keep each group of the corpus's group column in one split.
        conflicts: For a text with several labels: keep the "majority" label or the "first", or "drop" the text. With
            "majority" all copies vote, and a test text that they outvote is relabelled.

    Raises:
        InputError: If `threshold` or `conflicts` is invalid. When applied: if `groups` is set for a corpus without
            a group column, or no training row would be left.
    """

    exact_copies: bool = True
    near_duplicates: bool = False
    threshold: float = THRESHOLD
    groups: bool = False
    conflicts: ConflictRule = "majority"

    def __post_init__(self) -> None:
        NearSettings(self.threshold)
        if self.conflicts not in CONFLICT_RULES:
            raise InputError(
                f"Conflicts cannot be settled by {quoted(self.conflicts)}.",
                Hint(f"Choose {listing(CONFLICT_RULES, last='or')}.", "conflicts"),
                code="invalid-option",
            )

    def process(self, splits: Splits) -> dict[str, pd.DataFrame]:
        """Repair bare frames.

        Args:
            splits: Frames with `text`, and class ids in `label`. They are not changed.

        Returns:
            The rows that are left of each.

        Raises:
            InputError: If a column is missing, a label is not a class id, or no training row would be left.
        """
        for column in ("text", "label"):
            require_column(splits, column)
        labels = pd.Series([label for frame in splits.values() for label in frame["label"].dropna().unique()])
        if len(labels) and not pd.api.types.is_numeric_dtype(labels):
            raise InputError(
                f"Repair needs class ids counted from 0, but a label is {quoted(labels[0])}. "
                "Load the file with open_corpus, and repair that with apply.",
                code="wrong-type",
            )
        classes = 1 + int(max(labels, default=UNLABELLED))
        return self._repair(Corpus("", splits, tuple(map(str, range(classes)))))

    def _apply_to_corpus(self, corpus: Corpus) -> Corpus:
        return with_splits(corpus, self._repair(corpus))

    def _repair(self, corpus: Corpus) -> dict[str, pd.DataFrame]:
        if self.groups and corpus.group is None:
            raise InputError(
                "This corpus has no group column.",
                Hint("To repair shared groups, name the column that holds the group when loading the corpus.", "group"),
                code="missing-option",
            )
        plan = RepairPlan(index_of(corpus))
        plan.resolve_conflicts(check_conflicts(corpus).texts, self.conflicts)
        if self.groups:
            plan.remove_shared_groups(check_groups(corpus).groups)
        if self.exact_copies:
            plan.remove_copies()
        if self.near_duplicates:
            plan.remove_near_duplicates(self.threshold)
        plan.check_remaining_rows()
        self._record(corpus.splits, plan.removals())
        splits = plan.splits()
        self.withheld, self.relabelled = plan.withheld, plan.relabelled
        self.notes = [*plan.notes, *loss_warnings(corpus.splits, splits)]
        return splits
