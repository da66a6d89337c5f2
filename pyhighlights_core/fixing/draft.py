"""An audited corpus as it stands now, with the decisions that were made since."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from pyhighlights_core.corpus.corpus import UNLABELLED, Corpus
from pyhighlights_core.corpus.provenance import ABSENT
from pyhighlights_core.corpus.rewriting import phrase_pattern
from pyhighlights_core.corpus.rows import is_list
from pyhighlights_core.notes import Note
from pyhighlights_core.once import cached_property
from pyhighlights_core.prepare.edits import NOT_COMPARABLE, phrases_of
from pyhighlights_core.wording import listing
from pyhighlights_core.workspace.decisions import Decisions, Edit, Entry, Field, RowDecisions
from pyhighlights_core.workspace.editing import EditedView, RowState

_UNDECIDED: RowDecisions = {}
MASKED = "masked personal data"
"""The reason of such an edit."""


@dataclass(frozen=True, eq=False)
class Draft:
    """A "row" is one of `base`. Following a decision costs as much as the rows that it names, not the corpus."""

    audited: Corpus
    base: Corpus
    """`before_edits` of `audited`: it still has the rows that the log removes."""
    decisions: Decisions = field(default_factory=Decisions)
    changed: frozenset[int] = frozenset()
    """The rows that have decisions of their own, and now differ from `audited`."""
    clashes: frozenset[int] = frozenset()
    _states: dict[int, tuple[RowDecisions, tuple[str, ...], RowState]] = field(default_factory=dict, repr=False)
    _holders: dict[str, list[int]] = field(default_factory=dict, repr=False)

    def followed_by(self, decisions: Decisions) -> "Draft":
        if (new := entries_since(self.decisions, decisions)) is None:
            return Draft(self.audited, self.base).followed_by(decisions)
        if not new:
            return self
        draft = replace(self, decisions=decisions)
        rows = draft.rows_of(new if draft.phrases == self.phrases else decisions.entries).tolist()
        audited = self.audited.provenance.rows(self.base.provenance.keys[rows]).tolist()
        changed = [row for row, there in zip(rows, audited, strict=True) if draft._differs(row, there)]
        clashes = [row for row in rows if draft._has_clash(row)]
        return replace(
            draft,
            changed=self.changed.difference(rows).union(changed),
            clashes=self.clashes.difference(rows).union(clashes),
        )

    @cached_property
    def phrases(self) -> tuple[str, ...]:
        return tuple(rule.edit.subject for rule in self.decisions.phrases)

    @cached_property
    def is_ahead(self) -> bool:
        """Whether the log holds changes that the audit has not seen."""
        return bool(self.changed) or self.has_new_wording

    @cached_property
    def has_new_wording(self) -> bool:
        """Whether a phrase was removed, or has come back, since the audit."""
        return any(self._differs(row, int(self.audited.provenance.rows([self.key(row)])[0])) for row in self.rephrased)

    @property
    def rephrased(self) -> Iterator[int]:
        """The rows that hold such a phrase."""
        applied = phrases_of(self.audited.receipt.steps[len(self.base.receipt.steps) :])
        return (row for phrase in applied.symmetric_difference(self.phrases) for row in self._base_holders(phrase))

    @cached_property
    def view(self) -> EditedView:
        return EditedView(self.base, self.decisions)

    def key(self, row: int) -> int:
        return int(self.base.provenance.keys[row])

    def name(self, row: int) -> str:
        return self.base.provenance.source.name(int(self.base.provenance.positions[row]))

    def rows_of(self, entries: Iterable[Entry]) -> np.ndarray:
        """Those that are in this corpus, each once."""
        rows = self.base.provenance.rows(list({entry.edit.row for entry in entries if entry.edit.row is not None}))
        return np.sort(rows[rows != ABSENT])

    def decided(self, row: int) -> RowDecisions:
        return self.decisions.rows.get(self.key(row), _UNDECIDED)

    def is_decided(self, row: int, field: Field) -> bool:
        """Whether a person set or confirmed it, anywhere."""
        decision = self.decided(row).get((field, ""))
        return bool(decision and decision.standing)

    def is_reworded(self, row: int) -> bool:
        """Whether a person typed its text. Masking is no judgement on the rest of the wording."""
        entries = self.decided(row)["text", ""].entries if self.is_decided(row, "text") else ()
        return any(not (one.undoes or one.id in self.decisions.undone or one.edit.reason == MASKED) for one in entries)

    def is_kept(self, row: int, issue: str) -> bool:
        return bool(self.decisions.value(self.key(row), "keep", subject=issue))

    def state(self, row: int) -> RowState:
        decided, known = self.decided(row), self._states.get(row)
        if not (known and known[0] is decided and known[1] == self.phrases):
            known = self._states[row] = decided, self.phrases, self.view.row(row)
        return known[2]

    def edit(self, row: int, field: Field, after: Any, reason: str = "", subject: str = "") -> Edit:
        """With the value that the row has now as `before`."""
        state = self.state(row)
        cells = {"label": state.label, "text": state.text, "split": state.split, "removed": state.is_removed}
        details = self.view.grounds(row) if field == "removed" and after else None
        return Edit(self.key(row), field, after, cells.get(field, False), subject, reason, self.name(row), details)

    def removal(self, row: int, twin: int | None, reason: str) -> Edit:
        """Of a copy, in whose place `twin` stays."""
        edit = self.edit(row, "removed", True, reason)
        return edit if twin is None else edit._replace(details=self.view.grounds(row, twin))

    def holders(self, phrase: str) -> list[int]:
        """The rows whose text holds `phrase` now, but for the removed ones."""
        rows = sorted({*self._base_holders(phrase), *self._rewritten})
        search = phrase_pattern(phrase).search
        return [row for row in rows if not (state := self.state(row)).is_removed and search(state.text)]

    def find(self, query: str) -> list[int]:
        """The rows of that id or row number, then those whose id or text holds `query`. Removed ones too."""
        query, provenance = query.strip().lower(), self.base.provenance
        places = provenance.table(np.arange(len(provenance.positions)))
        ids = places["id"].str.lower()
        named = (ids == query) | (places["row"].astype("str") == query.removeprefix("row "))
        has_own_id = provenance.source.rows["id"].to_numpy()[provenance.positions] != ""
        holds = np.concatenate([texts.str.lower().str.contains(query, regex=False) for texts in self._texts])
        for row in self._rewritten:
            holds[row] = query in self.state(row).text.lower()
        holds |= has_own_id & ids.str.contains(query, regex=False).to_numpy()
        return list(dict.fromkeys([*np.flatnonzero(named).tolist(), *np.flatnonzero(holds).tolist()]))

    def notes_on(self, edits: Sequence[Edit]) -> list[Note]:
        """What to say of `edits`, before or after they are written."""
        changes = [one for one in edits if one.field not in ("keep", "dismiss") and one.after != one.before]
        rows = self.base.provenance.rows([one.row for one in changes if one.row is not None])
        splits = {split for one in changes if one.field == "split" for split in (one.before, one.after)}
        is_held_out = bool(splits - {"train"}) or self.any_held_out(rows[rows != ABSENT].tolist())
        phrases = (one.subject for one in changes if one.field == "phrase")
        return [NOT_COMPARABLE] * (is_held_out or any(self.any_held_out(self._base_holders(one)) for one in phrases))

    def clash_notes(self, entries: Sequence[Entry]) -> list[Note]:
        """On those of `entries` that met someone else's decision."""
        rows = [row for row in self.rows_of(entries).tolist() if row in self.clashes] if self.clashes else []
        text = (
            f"Someone else decided otherwise on {listing(map(self.name, rows), 3)} meanwhile. Both are kept: "
            "choose one under Flagged rows."
        )
        return [Note(text, code="clash", severity="warning")] * bool(rows)

    def any_held_out(self, rows: Sequence[int]) -> bool:
        # From the end, where the held-out splits lie.
        return any(self.state(row).split != "train" for row in sorted(rows, reverse=True))

    @property
    def _texts(self) -> list[Any]:
        return [frame["text"] for frame in self.base.splits.values()]

    @cached_property
    def _rewritten(self) -> list[int]:
        rows: list[int] = self.rows_of(self.decisions.winners("text")).tolist()
        return rows

    def _base_holders(self, phrase: str) -> list[int]:
        if phrase not in self._holders:
            search, texts = phrase_pattern(phrase).search, (text for part in self._texts for text in part.tolist())
            self._holders[phrase] = [row for row, text in enumerate(texts) if search(text)]
        return self._holders[phrase]

    def _has_clash(self, row: int) -> bool:
        return not self.state(row).is_removed and any(one.is_clash for one in self.decided(row).values())

    def _differs(self, row: int, audited_row: int) -> bool:
        state = self.state(row)
        if state.is_removed or audited_row == ABSENT:
            return state.is_removed != (audited_row == ABSENT)
        split, sample_id = self.audited.provenance.place(audited_row)
        text, label, mask = (
            self.audited.splits[split][name].iat[sample_id] for name in ("text", "label", "highlights")
        )
        words = tuple(at for at, flag in enumerate(mask) if flag) if is_list(mask) else None
        name = "" if label == UNLABELLED else self.audited.classes[label]
        return (state.text, state.label, state.split) != (text, name, split) or state.words not in (None, words)


def entries_since(earlier: Decisions, later: Decisions) -> Sequence[Entry] | None:
    """None if `later` is no continuation of `earlier`, as after the log was erased."""
    known = len(earlier.entries)
    return later.entries[known:] if list(later.entries[:known][-1:]) == list(earlier.entries[-1:]) else None
