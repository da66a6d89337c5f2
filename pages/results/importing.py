"""Bringing in a run: an archive from another workspace, or the predictions of another tool."""

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from pages.frame import guard
from pages.results.choosing import NEXT_VIEW
from pages.widgets import visitor
from pages.widgets.corpus_picker import stored_corpus
from pages.widgets.memo import forget, remembered
from pages.widgets.plain import on_page, plain, showing_errors
from pages.widgets.uploads import on_disk, one_file
from pyhighlights_core.errors import InputError
from pyhighlights_core.io import ReadOptions
from pyhighlights_core.io.opening import open_source
from pyhighlights_core.io.preview import first_rows
from pyhighlights_core.io.source import Source
from pyhighlights_core.results.imported.columns import find_columns, titles
from pyhighlights_core.results.imported.importing import KEEP, Imported, already_here, read_imported
from pyhighlights_core.runs.archive import import_archive, is_run_archive
from pyhighlights_core.runs.store import Workspace

_EXAMPLE = "text,label,predicted,selected\nThe room was filthy,bad,bad,filthy\nA lovely stay,good,good,lovely stay"
_ROLES = {
    "text": ("Text", "What the model read."),
    "predicted": ("Predicted", "The class that the model gave."),
    "selected": ("Selected words", "The words or phrases, their positions from 0, or one 0 or 1 per word."),
    "scores": ("Word scores", "One number per word, as SHAP gives, or pairs of word and score."),
    "label": ("Label", "The true class, if you know it."),
    "highlights": ("Gold highlights", "The words that a person highlighted."),
    "confidence": ("Confidence", "How sure the model was, from 0 to 1."),
}


def render(workspace: Workspace) -> None:
    st.markdown("**Review and score the predictions of any model, or open a run that was exported elsewhere.**")
    upload = one_file(
        "A table of predictions (CSV, JSON Lines, Excel), or the archive of a run",
        key=f"results-file {st.session_state.setdefault('runs-imported', 0)}",
    )
    if upload is None:
        st.caption("A table needs the text or its id, and the predicted class. It may add words or word scores:")
        st.code(_EXAMPLE, language=None)
        return
    if is_run_archive(upload):
        _archive(workspace, upload)
    else:
        _predictions(workspace, _opened(str(workspace.root), upload.file_id, upload), upload.file_id)


@st.cache_resource(max_entries=1, scope="session", show_spinner="Reading…")
def _opened(root: str, file_id: str, _upload: UploadedFile) -> Source:
    with on_disk(_upload) as (path,):
        return open_source(path, ReadOptions())


def _archive(workspace: Workspace, upload: UploadedFile) -> None:
    if visitor.demo():
        raise InputError(
            "This demo opens no archives, since one may name any model. A table of predictions works.",
            code="not-in-demo",
        )
    st.caption("This is the archive of a run. Its corpus comes with it.")
    if st.button("Import", type="primary", icon=":material/upload:"):
        _import_archive(workspace, upload)


def _predictions(workspace: Workspace, source: Source, identity: str) -> None:
    visitor.allow_work(rows=len(source), runs=0)
    answer = st.container()
    st.dataframe(first_rows(source), hide_index=True)
    records = {record.fingerprint: record.title for record in workspace.corpora()}
    left, right = st.columns(2)
    name = left.text_input("Name of the run", source.title, key=f"import-name {identity}")
    fingerprint = right.selectbox(
        "Corpus that the texts come from",
        list(records),
        None,
        records.__getitem__,
        placeholder="None: the file stands alone",
        help="Choose it to use its labels and gold highlights, and to compare this run with others on it.",
    )
    found = find_columns(source, {})
    complete = found["text"] and found["predicted"]
    with st.expander("Which column is what", expanded=not complete):
        columns = _column_choices(source, found, identity)
    keep = None
    if columns["scores"] and not columns["selected"]:
        keep = st.slider("Words to select, by their score", 1, 100, round(100 * KEEP), format="%d%%", width=400) / 100
    ending = st.container()
    with answer, showing_errors():
        corpus = stored_corpus(str(workspace.root), fingerprint) if fingerprint else None
        asked = (identity, columns, fingerprint, keep)
        imported = remembered("import", asked, lambda: read_imported(source, columns, corpus, keep, workspace))
        st.success(plain(f"Ready to import: {imported.summary}"), icon=":material/check_circle:")
        for note in imported.notes:
            ending.caption(plain(on_page(note)))
        if ending.button("Import", type="primary", icon=":material/upload:"):
            _import_predictions(workspace, source, imported, name)


def _column_choices(source: Source, found: dict[str, str], identity: str) -> dict[str, str]:
    options, chosen = ["", *titles(source)], {}
    for column, (role, (label, meaning)) in zip(st.columns(4) * 2, _ROLES.items(), strict=False):
        key = f"import-{role} {identity}"
        chosen[role] = column.selectbox(
            label, options, options.index(found[role]), lambda title: title or "None", key=key, help=meaning
        )
    return chosen


@guard.action(lambda workspace, upload: upload.file_id, "Checking the archive…")
def _import_archive(workspace: Workspace, upload: UploadedFile) -> guard.Done:
    with on_disk(upload) as (path,):
        archive = import_archive(path, workspace, visitor.allow_run)
    return guard.Done(archive.sentence(upload.name), {"run": archive.run.id}, _leave_form)


@guard.action(lambda workspace, source, imported, name: (id(imported), name), "Scoring it and its baselines…")
def _import_predictions(workspace: Workspace, source: Source, imported: Imported, name: str) -> guard.Done:
    visitor.allow_work(rows=len(source))
    earlier = {run.id for run in workspace.runs()}
    run = imported.store(workspace, name)
    message = already_here(source.name, run) if run.id in earlier else f"Imported {run.title}."
    return guard.Done(message, {"run": run.id}, _leave_form)


def _leave_form() -> None:
    forget("import")
    st.session_state["runs-imported"] += 1
    st.session_state[NEXT_VIEW] = "One run"
