"""Which table the scores are about: a file, a stored corpus or a census task."""

from typing import NamedTuple

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from pages.widgets import visitor
from pages.widgets.corpus_picker import corpus_picker
from pages.widgets.edited_corpus import edited_or_as_stored
from pages.widgets.memo import remembered
from pages.widgets.uploads import on_disk, one_file
from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.corpus.label_sets import label_names
from pyhighlights_core.evaluators.risk import acs
from pyhighlights_core.evaluators.risk.tables import corpus_task, frame_table, open_table
from pyhighlights_core.evaluators.risk.task import RiskTask
from pyhighlights_core.io.preview import first_rows
from pyhighlights_core.io.source import Source


class TableChoice(NamedTuple):
    identity: str
    source: Source
    task: RiskTask | None = None
    """The one that comes with it."""
    corpus: Corpus | None = None


def any_table() -> TableChoice | None:
    kinds = {"A table": file_table, "A corpus of texts": _corpus}
    if visitor.may_type_addresses():
        kinds["US census (ACS)"] = _census
    return kinds[st.radio("What should the model be asked about?", list(kinds), horizontal=True, key="risk-kind")]()


def file_table(folded: bool = False) -> TableChoice | None:
    """`folded` hides its first rows, where they would push an answer off the screen."""
    upload = one_file("A table with one case per row, and a column that says what came true", key="risk-file")
    if upload:
        identity = upload.file_id
        source = remembered("risk-table", identity, lambda: _read_upload(upload))
    elif visitor.may_type_paths() and (typed := st.text_input("Or name a file", key="risk-path").strip().strip('"')):
        path = visitor.readable_path(typed)
        identity = f"{path} {path.stat().st_mtime_ns if path.exists() else ''}"
        source = remembered("risk-table", identity, lambda: open_table(path))
    else:
        st.caption("CSV, Excel, JSON or Parquet.")
        return None
    (st.expander("Its first rows") if folded else st).dataframe(first_rows(source), hide_index=True)
    return TableChoice(identity, source)


def _read_upload(upload: UploadedFile) -> Source:
    with on_disk(upload) as (path,):
        return open_table(path)


def _corpus() -> TableChoice | None:
    corpus = corpus_picker()
    if corpus is None or len(corpus.classes) < 2:
        st.info("This needs a corpus with two classes or more. Load one on the Audit page.")
        return None
    corpus = edited_or_as_stored(corpus)
    source = remembered("risk-table", corpus.fingerprint, lambda: open_table(corpus))
    task = corpus_task(corpus, "" if len(corpus.classes) == 2 and not corpus.multi_label else label_names(corpus)[0])
    # Left open, so that it follows the class that is chosen.
    return TableChoice(corpus.fingerprint, source, task.model_copy(update={"question": ""}), corpus)


def _census() -> TableChoice | None:
    task_place, states_place, year_place = st.columns([3, 1, 1])
    name = task_place.selectbox("Question", list(acs.QUESTIONS), format_func=acs.QUESTIONS.__getitem__)
    states = states_place.text_input("States", placeholder="CA, NY").replace(",", " ").split()
    year = year_place.selectbox("Year", acs.YEARS)
    typed = ""
    if visitor.may_type_paths():
        typed = st.text_input("Folder with a local copy, in place of the download").strip().strip('"')
    if not states and not typed:
        st.caption("Name a state, and its survey is downloaded once from the US Census Bureau.")
        return None

    def load() -> tuple[Source, RiskTask]:
        folder = visitor.readable_path(typed) if typed else None
        frame, task = acs.acs_task(name, states, year, folder, visitor.workspace())
        return frame_table(frame, name), task

    identity = f"{name} {states} {year} {typed}"
    return TableChoice(identity, *remembered("risk-table", identity, load))
