"""What reviewers are in the middle of: words clicked but not saved, and the text that each has open."""

import hashlib
import json
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from pyhighlights_core.review.verdicts import reviewer_id, validate_row
from pyhighlights_core.runs.review_database import ReviewDatabase
from pyhighlights_core.runs.run import Run

# Nothing tells a closed tab from a slow reader, so a claim lapses.
CLAIM_SECONDS = 10 * 60


class Address(NamedTuple):
    seed: int
    split: str
    sample_id: int


class Drafts:
    """One reviewer's unsaved words in a run. They are no correction: they may be only a question to the predictor.

    Words clicked before a name is given belong to the browser. They show there under any name, so typing one
    loses none.
    """

    def __init__(self, run: Run, reviewer: str, browser_id: str) -> None:
        # Hashed, since the id is a secret that opens a demo workspace. No reviewer's name starts with a space.
        self.browser = f" browser:{hashlib.sha256(browser_id.encode()).hexdigest()}"
        self.run, self.reviewer = run, reviewer_id(reviewer) or self.browser
        self._database = ReviewDatabase(run.workspace_root)

    def read(self) -> dict[Address, list[int]]:
        query = "SELECT seed, split, sample_id, selected FROM drafts WHERE run = ? AND reviewer IN (?, ?)"
        rows = self._database.query(f"{query} ORDER BY rowid", [self.run.id, self.reviewer, self.browser])
        return {Address(*address): json.loads(selected) for *address, selected in rows}

    def save_draft(self, address: Address, selected: Iterable[int]) -> None:
        row = validate_row(self.run, *address, selected=selected)
        values = [self.run.id, row["seed"], row["split"], row["sample_id"], self.reviewer, json.dumps(row["selected"])]
        with self._database.run_transaction(self.run) as database:
            database.execute("INSERT OR REPLACE INTO drafts VALUES (?, ?, ?, ?, ?, ?)", values)

    def discard_drafts(self, addresses: Iterable[Address]) -> None:
        with self._database.run_transaction(self.run) as database:
            database.executemany(
                "DELETE FROM drafts WHERE run = ? AND reviewer IN (?, ?) AND (seed, split, sample_id) = (?, ?, ?)",
                [[self.run.id, self.reviewer, self.browser, *address] for address in addresses],
            )


@dataclass(frozen=True)
class Claims:
    """Each person holds the one text that they have open, so that nobody else is led to it."""

    run: Run
    seed: int
    split: str
    reviewer: str
    session: str
    """Tells apart people who have not given a name yet."""

    def of_others(self) -> set[int]:
        return {row[0] for row in ReviewDatabase(self.run.workspace_root).query(*self._others_query())}

    def claim_text(self, choose: Callable[[set[int]], int | None]) -> int | None:
        """Claim the text that `choose` picks, given those that others hold. Nobody else claims meanwhile."""
        name = reviewer_id(self.reviewer) or None
        with ReviewDatabase(self.run.workspace_root).run_transaction(self.run) as database:
            chosen = choose({row[0] for row in database.execute(*self._others_query())})
            if chosen is not None:
                database.execute(
                    "DELETE FROM claims WHERE session = ? OR (run = ? AND reviewer = ?) OR time < ?",
                    [self.session, self.run.id, name, time.time() - CLAIM_SECONDS],
                )
                values = [self.run.id, self.seed, self.split, int(chosen), name, self.session, time.time()]
                database.execute("INSERT INTO claims VALUES (?, ?, ?, ?, ?, ?, ?)", values)
        return chosen

    def _others_query(self) -> tuple[str, list[object]]:
        return (
            "SELECT sample_id FROM claims WHERE (run, seed, split) = (?, ?, ?) AND time >= ? "
            "AND session != ? AND reviewer IS NOT ?",
            [self.run.id, self.seed, self.split, time.time() - CLAIM_SECONDS, self.session, reviewer_id(self.reviewer)],
        )
