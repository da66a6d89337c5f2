"""What one browser tab has before it while fixing, and its writes to the edit log."""

import uuid
from collections.abc import Callable, Sequence
from typing import NamedTuple

import streamlit as st

from pages.frame import guard
from pages.review import reviewer
from pages.widgets import visitor
from pages.widgets.corpus_picker import cache_key
from pyhighlights_core.audit.audit import Audit
from pyhighlights_core.audit.label_errors import LabelErrors
from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.corpus.label_sets import label_names
from pyhighlights_core.fixing.bulk import Preview, write_bulk
from pyhighlights_core.fixing.draft import Draft
from pyhighlights_core.fixing.history import actions, summary
from pyhighlights_core.fixing.label_decisions import decided_errors
from pyhighlights_core.fixing.questions import text_parts
from pyhighlights_core.fixing.worklist import Worklist
from pyhighlights_core.notes import Note
from pyhighlights_core.workspace.decisions import Edit
from pyhighlights_core.workspace.edit_log import EditLog
from pyhighlights_core.workspace.editing import before_edits

TAB, VIEW, TASK = "Fix", "fix-view", "fix-task"
FLAGGED, MANY, FIND, HISTORY = "Flagged rows", "Many at once", "Find a row", "History"
COPIES, PHRASE, SUGGESTIONS = "Keep one of each set of copies", "Remove a phrase", "Accept suggested labels"
_STATE = "fix-desk"


class LastAction(NamedTuple):
    id: int
    summary: str
    notes: list[Note]
    is_undo: bool
    position: int | None
    """The item that was open."""


class Editor(NamedTuple):
    """A text that is being edited. The draft is that of its opening, so that a change in the meantime is a clash."""

    row: int
    draft: Draft
    key: str

    @property
    def keys(self) -> list[str]:
        """Of its fields: one for each part of the text."""
        return [self.key, *(f"{self.key}-{part}" for part in range(1, len(text_parts(self.draft, self.row))))]


class Desk:
    def __init__(self, corpus: Corpus) -> None:
        workspace = visitor.workspace()
        self.id = uuid.uuid4().hex[:8]
        self.log = EditLog.of(workspace, corpus)
        self.draft = Draft(corpus, before_edits(workspace, corpus))
        self.labels = label_names(self.draft.base)
        self.worklist: Worklist | None = None
        self.position: int | None = None
        self.is_pinned = False
        """Whether the item stays open although it is done."""
        self.visited: set[int] = set()
        self.editor: Editor | None = None
        self.last: LastAction | None = None
        self.page = self.drawing = 0
        self._checks: list[object] = []
        self._label_errors: LabelErrors | None = None

    def refresh(self, audit: Audit | None = None) -> None:
        self.draft = self.draft.followed_by(self.log.decisions())
        errors = audit.label_errors.before_decisions if audit and audit.label_errors else None
        if audit and (checks := [audit.near, errors]) != self._checks:
            self._label_errors = errors
            self.worklist = Worklist.of(audit, self.draft) if all(checks) else None
            self._checks, self.position, self.is_pinned, self.visited = list(checks), None, False, set()
            self.last = self.last and self.last._replace(position=None)
        self.worklist = self.worklist and self.worklist.followed_by(self.draft)

    @property
    def stage(self) -> tuple[bool, bool]:
        """All that the folded verdict says: whether it is out of date, and whether rows are left."""
        return self.draft.is_ahead, bool(self.worklist and self.worklist.rows_left)

    @property
    def label_errors(self) -> LabelErrors | None:
        """After the decisions so far. A decision redraws only the tab, whose audit is then behind."""
        errors, draft = self._label_errors, self.draft
        return errors and decided_errors(draft.audited, errors, draft.decisions)

    def go_to(self, position: int | None) -> None:
        self.position, self.is_pinned = position, True

    @guard.callback
    def write(self, edits: Callable[[], Sequence[Edit]], seen: int) -> None:
        """`seen` is that of the drawing that the press was made on."""
        self.note(self.log.append(edits(), _author(), seen=seen))

    @guard.callback
    def write_many(self, preview: Preview) -> None:
        self.note(write_bulk(self.log, preview, _author()))
        self.position = None

    @guard.callback
    def undo(self, entries: Sequence[int], is_redo: bool = False) -> None:
        self.note(self.log.undo(_author(), entries=entries), is_undo=not is_redo)

    @guard.callback
    def undo_last(self, last: LastAction) -> None:
        if (action := self.log.undo(_author(), action=last.id)) is not None:
            self.position = last.position
            self.note(action, is_undo=not last.is_undo)

    def note(self, action: int | None, is_undo: bool = False) -> None:
        """Of an action that this tab has just written."""
        self.is_pinned = False
        if action is None:
            return
        self.refresh()
        entries = next(one for one in actions(self.draft.decisions) if one.id == action).entries
        notes = self.draft.view.out_of_reach() if is_undo else self.draft.notes_on([entry.edit for entry in entries])
        if clashes := self.draft.clash_notes(entries):
            notes, self.position = clashes, None
        self.last = LastAction(action, summary(self.draft, entries), notes, is_undo, self.position)


def _author() -> str:
    """Of a write to the log, which counts toward the demo's caps."""
    visitor.allow_work(runs=0)
    return reviewer.name()


def desk_of(corpus: Corpus) -> Desk:
    """With the workspace, since the demo's visitors share corpora but not their logs."""
    wanted = (str(visitor.workspace().root), cache_key(corpus))
    if st.session_state.get(_STATE, (None,))[0] != wanted:
        st.session_state[_STATE] = (wanted, Desk(corpus))
    desk: Desk = st.session_state[_STATE][1]
    return desk


def open_doubted_labels() -> None:
    """From a callback. The worklist then starts at the labels, whatever stands before them."""
    desk: Desk = st.session_state[_STATE][1]
    if desk.worklist and not desk.editor:
        desk.position, desk.is_pinned = desk.worklist.first_open("label"), False
    open_view()


def open_view(view: str = FLAGGED, task: str = COPIES) -> None:
    """From a callback, or before the Audit page's tabs are drawn."""
    st.session_state.update({"tab": TAB, VIEW: view, TASK: task})
