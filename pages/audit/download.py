"""The user's own file back with their decisions in it; or the corpus as a tidy file; and its receipt."""

from collections.abc import Callable, Sequence
from typing import Generic, NamedTuple

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from pages.frame import guard
from pages.widgets import visitor
from pages.widgets.memo import Result
from pages.widgets.plain import on_page, plain, sentences, showing_errors
from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.fixing.fix_files import own_file_with_notes
from pyhighlights_core.io.downloads import FORMATS, Download, download, receipt_json
from pyhighlights_core.io.formats.spreadsheet_cells import as_csv
from pyhighlights_core.io.write_back.nearest import what_comes_back
from pyhighlights_core.io.write_back.own_file import OwnFile
from pyhighlights_core.notes import Note
from pyhighlights_core.workspace.edit_log import EditLog
from pyhighlights_core.workspace.editing import Edited, with_edits

_USES = {
    "CSV": "Opens almost anywhere. A cell that would run as a formula gets an apostrophe; a number never does.",
    "Excel": "For editing by hand. Numbers and dates stay such, codes like 007 stay text, and no formula runs.",
    "JSON Lines": "For scripts: one object a line.",
    "Parquet": "Small and exact. It carries the receipt too, and so the texts of the rows that steps removed.",
}
# Up to here the file is written in a moment, so nobody is asked to press a button for it.
_ROWS_WRITTEN_UNASKED = 20_000


class _Tidy(NamedTuple):
    file: Download
    notes: list[Note]


class _Prepared(Generic[Result]):
    """Something made of the corpus with its edits, and made again once the log has grown.

    A click on a download runs no script, and may come after a decision in another tab. So it asks `current` too.
    """

    def __init__(self, corpus: Corpus, make: Callable[[Edited], Result]) -> None:
        self._workspace, self._corpus, self._make = visitor.workspace(), corpus, make
        self._log = EditLog.of(self._workspace, corpus)
        self._made: tuple[int, Result] | None = None

    @property
    def is_current(self) -> bool:
        return self._made is not None and self._made[0] == self._log.decisions().seen

    def current(self) -> Result:
        made, seen = self._made, self._log.decisions().seen
        if made is None or made[0] != seen:
            made = self._made = seen, self._make(with_edits(self._workspace, self._corpus))
        return made[1]


def render(corpus: Corpus) -> None:
    if corpus.provenance.source.files:
        with showing_errors():
            _own_file(corpus)
        place: DeltaGenerator = st.expander("Or one tidy table, in a format of your choice")
    else:
        st.info(sentences(what_comes_back(corpus)), icon=":material/info:")
        place = st.container()
    with place, showing_errors():
        _tidy_file(corpus)


def _prepared(slot: str, asked: object, corpus: Corpus, make: Callable[[Edited], Result]) -> _Prepared[Result]:
    wanted = (corpus.fingerprint, corpus.provenance.source.id, asked)
    if st.session_state.get(slot, (None,))[0] != wanted:
        st.session_state[slot] = (wanted, _Prepared(corpus, make))
    prepared: _Prepared[Result] = st.session_state[slot][1]
    return prepared


def _own_file(corpus: Corpus) -> None:
    def make(edited: Edited) -> OwnFile:
        return own_file_with_notes(edited.corpus, corpus, edited.notes)

    st.write("Your own file, as it came. Only what was decided here differs.")
    prepared, beforehand = _prepared("download-own", None, corpus, make), what_comes_back(corpus)
    place, is_small = st.empty(), len(corpus.provenance.source) <= _ROWS_WRITTEN_UNASKED
    if not (
        is_small or prepared.is_current or place.button("Prepare your file", type="primary", icon=":material/draft:")
    ):
        _show(beforehand)
        return
    with st.spinner("Writing the file and reading it back…"):
        own = prepared.current()
    with place.container():
        is_changed = bool(own.changed or own.removed)
        st.markdown(f"**{own.summary}.**" if is_changed else "**Nothing has changed yet.**")
        _show([note for note in own.notes if note.severity == "warning"])
        with st.container(horizontal=True):
            label = f"Download {plain(own.file_name)}"
            guard.download_button(
                label, lambda: prepared.current().data, own.file_name, type="primary", key="download-own-file"
            )
            if is_changed:
                name = f"{own.file_name.partition('.')[0]}-changes.csv"
                guard.download_button(
                    "Download the list of changes", lambda: as_csv(prepared.current().changes), name, mime="text/csv"
                )
        said = {note.code for note in own.notes}
        _show([note for note in own.notes if note.severity != "warning"])
        _show([note for note in beforehand if note.code not in said])


def _tidy_file(corpus: Corpus) -> None:
    st.write("One file with every text, its split, its label, its highlights and your other columns.")
    form = st.radio("Format", list(FORMATS), horizontal=True, key="download-format")
    st.caption(_USES[form])
    prepared = _prepared(
        "download-file", form, corpus, lambda edited: _Tidy(download(edited.corpus, form), edited.notes)
    )
    place = st.empty()
    if prepared.is_current or place.button(f"Prepare the {form} file", icon=":material/draft:"):
        with showing_errors():
            with st.spinner("Writing the file and reading it back…"):
                file, notes = prepared.current()
            with place:
                label = f"Download {plain(file.file_name)}"
                kind = "secondary" if corpus.provenance.source.files else "primary"
                guard.download_button(
                    label, lambda: prepared.current().file.data, file.file_name, type=kind, key="download-tidy-file"
                )
            if file.caveat:
                st.info(plain(file.caveat), icon=":material/info:")
            else:
                st.caption("Checked: this file loads back as the same corpus.")
            _show([*notes, *filter(None, [file.note])])
    receipt = _prepared("download-receipt", None, corpus, lambda edited: receipt_json(edited.corpus))
    guard.download_button("Download the receipt", receipt.current, "receipt.json", mime="application/json")
    st.caption(
        "The receipt says where the corpus came from, and which rows each step removed and why, with their texts."
    )


def _show(notes: Sequence[Note]) -> None:
    for note in notes:
        if note.severity == "warning":
            st.warning(plain(on_page(note)), icon=":material/warning:")
    if others := [note for note in notes if note.severity != "warning"]:
        st.caption(sentences(others))
