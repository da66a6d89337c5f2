"""What reviewers made of a run's predictions: verdicts, notes and corrections."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import pandas as pd

from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.errors import InputError
from pyhighlights_core.review.elsewhere import Decided
from pyhighlights_core.runs import corrections, review_database
from pyhighlights_core.runs.corrections import RunCorrections
from pyhighlights_core.runs.review_database import ReviewDatabase
from pyhighlights_core.runs.review_rows import DRAWN_BY_POSITION, DRAWN_BY_TEXT, VERDICTS, Row, Targets, Verdict
from pyhighlights_core.runs.run import Run
from pyhighlights_core.runs.store import Workspace
from pyhighlights_core.workspace.authors import normalize_name, reviewer_id

__all__ = [
    "VERDICTS",
    "Verdict",
    "Verdicts",
    "column_values",
    "normalize_name",
    "reviewer_id",
    "save_correction",
    "validate_row",
]

# The rest stay objects, or pandas would turn None into NaN and the labels beside it into floats.
_TYPES = {"seed": int, "sample_id": int, "sampled": bool, "time": float}


class Verdicts:
    """The verdicts, notes and corrections of a workspace.

    Each write sets one field of one reviewer's row. So two reviewers never overwrite each other, and a note from one
    tab leaves the verdict from another alone. Every method raises `InputError` if the database is damaged or of a newer
    format. Corrections go into the edit log of the run's corpus.

    Args:
        workspace: The workspace that holds the runs.

    Attributes:
        path: Its `reviews.sqlite`, which the first write makes.
    """

    def __init__(self, workspace: Workspace) -> None:
        self._database = ReviewDatabase(workspace.root)
        self.path = self._database.path

    def judge(
        self,
        run: Run,
        seed: int,
        split: str,
        sample_id: int,
        reviewer: str,
        verdict: Verdict | None,
        *,
        sampled: bool = False,
    ) -> None:
        """Give a verdict on the words that one seed selected in a text.

        Args:
            run: The run under review.
            seed: The seed whose words the reviewer saw.
            split: The text's split.
            sample_id: The text's number in it.
            reviewer: A name. Letter case makes no second reviewer.
            verdict: "right", "partly", "wrong" or "wrong label". None takes it back.
            sampled: Whether the random queue led to this text. Once true, it stays true.

        Raises:
            InputError: The run was deleted, the name is blank, or the seed, text or verdict does not exist.
        """
        drawn = DRAWN_BY_TEXT if sampled else 0
        self._database.update_row(
            run, _signed_row(run, seed, split, sample_id, reviewer, verdict=verdict, sampled=drawn)
        )

    def note(self, run: Run, seed: int, split: str, sample_id: int, reviewer: str, note: str) -> None:
        """Write a note beside a verdict.

        Args:
            run: The run under review.
            seed: The seed whose words the reviewer saw.
            split: The text's split.
            sample_id: The text's number in it.
            reviewer: A name. Letter case makes no second reviewer.
            note: Any text. An empty one takes it back.

        Raises:
            InputError: The run was deleted, the name is blank, or the seed or text does not exist.
        """
        self._database.update_row(run, _signed_row(run, seed, split, sample_id, reviewer, note=note.strip()))

    def correct_words(
        self, run: Run, seed: int, split: str, sample_id: int, reviewer: str, selected: Iterable[int] | None
    ) -> None:
        """Correct a text's highlight.

        Args:
            run: The run under review.
            seed: The seed whose words the reviewer saw.
            split: The text's split.
            sample_id: The text's number in it.
            reviewer: A name. Letter case makes no second reviewer.
            selected: The positions of the words that are the evidence, which may be none. None takes it back.

        Raises:
            InputError: The run was deleted, the name is blank, or the seed, text or word does not exist.
        """
        RunCorrections(run).save_field(_signed_row(run, seed, split, sample_id, reviewer, selected=selected))

    def correct_label(self, run: Run, seed: int, split: str, sample_id: int, reviewer: str, label: int | None) -> None:
        """Correct a text's label.

        Args:
            run: The run under review.
            seed: The seed whose words the reviewer saw.
            split: The text's split.
            sample_id: The text's number in it.
            reviewer: A name. Letter case makes no second reviewer.
            label: An index into `run.classes`. None, or the label that the text has, takes it back.

        Raises:
            InputError: The run was deleted, the name is blank, or the seed, text or class does not exist.
        """
        RunCorrections(run).save_field(_signed_row(run, seed, split, sample_id, reviewer, label=label))

    def of(self, run: Run, *, seed: int | None = None, split: str | None = None) -> pd.DataFrame:
        """Read a run's verdicts and notes.

        Args:
            run: The run under review.
            seed: Only this seed's, if given.
            split: Only this split's, if given.

        Returns:
            One row per seed, text and reviewer, oldest first: `seed`, `split`, `sample_id`, `reviewer`, `verdict` (None
            beside a note alone), `note`, `sampled`, and `time` in seconds since 1970.
        """
        seed = None if seed is None else int(seed)  # SQLite would take NumPy's for bytes, and match nothing.
        return _frame(self._database.read(run, seed=seed, split=split), review_database.COLUMNS)

    def corrections(self, run: Run, *, split: str | None = None) -> pd.DataFrame:
        """Read the corrections made in a run. Those of deleted runs on its corpus fill the gaps.

        Args:
            run: The run under review.
            split: Only this split's, if given.

        Returns:
            One row per text and reviewer, oldest first. `selected` lists word positions and `label` indexes
            `run.classes`; either is None where it was left alone. `seed` is the one whose words the reviewer started
            from, and `time` is in seconds since 1970.
        """
        return _frame(RunCorrections(run).read(split), corrections.COLUMNS)

    def drawn_by_position(self, run: Run, seed: int, split: str) -> list[int]:
        """The texts that were judged in the random order of earlier releases."""
        rows = self._database.read(run, seed=int(seed), split=split, sampled=DRAWN_BY_POSITION)
        return [row["sample_id"] for row in rows if row["verdict"]]

    def forget(self, run: Run) -> None:
        """Remove the verdicts and notes given in a run, and undo its corrections, which `delete_run` keeps.

        Args:
            run: The run, which itself stays.
        """
        RunCorrections(run).forget_run()


def _frame(rows: Sequence[Row], columns: Sequence[str]) -> pd.DataFrame:
    """Typed column by column: converting and filtering a whole frame took longer than the rest of a step."""
    return pd.DataFrame(
        {name: pd.Series([row[name] for row in rows], dtype=_TYPES.get(name, object)) for name in columns}
    )


def save_correction(
    run: Run, corpus: Corpus, address: tuple[int, str, int], reviewer: str, seen: Decided | None, **field: Any
) -> None:
    """For a page, which holds the run's corpus. The correction replaces the decision from elsewhere that was `seen`."""
    RunCorrections(run, corpus).save_field(_signed_row(run, *address, reviewer, **field), seen.entry if seen else None)


def _signed_row(run: Run, seed: int, split: str, sample_id: int, reviewer: str, **fields: Any) -> Row:
    if not (reviewer := normalize_name(reviewer)):
        raise InputError(
            "Give your name first, so that your work is kept apart from a colleague's.", code="missing-name"
        )
    return validate_row(run, seed, split, sample_id, reviewer=reviewer, **fields)


def validate_row(run: Run, seed: int, split: str, sample_id: int, **fields: Any) -> Row:
    """As it is stored, in Python's own numbers. Raises unless all that it names exists."""
    run.require_exists()
    row = {"split": split, "sample_id": sample_id, **fields}
    if has_words := fields.get("selected") is not None:
        row["selected"] = list(fields["selected"])
    targets = Targets(run)
    targets.check(row)
    targets.check_seed(seed)
    if has_words:
        row["selected"] = sorted(set(map(int, row["selected"])))
    if fields.get("label") is not None:
        row["label"] = int(fields["label"])
    return targets.valid([row | {"seed": int(seed), "sample_id": int(sample_id)}])[0]


def column_values(rows: pd.DataFrame, *names: str) -> Iterator[tuple[Any, ...]]:
    """Each row's values of `names`. On the few rows that people judge, this is far quicker than a frame's masks."""
    return zip(*(rows[name].tolist() for name in names), strict=True)
