"""Bringing in a corpus of one's own: the files, a look at them, the columns, then Load."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from pages.widgets import visitor
from pages.widgets.corpus_picker import switch_to
from pages.widgets.plain import on_page, plain, showing_errors
from pages.widgets.reading_form import ReadingForm
from pages.widgets.uploads import on_disk, several_files
from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.io import ReadOptions
from pyhighlights_core.io.building import build_corpus
from pyhighlights_core.io.columns.labels import several_labels
from pyhighlights_core.io.columns.roles import ROLES, propose
from pyhighlights_core.io.opening import open_source
from pyhighlights_core.io.preview import summary
from pyhighlights_core.io.source import Source

_TOKENS = {"whitespace": "At spaces", "punctuation": "At spaces and punctuation", "characters": "Each character"}


def render() -> None:
    # New keys empty the form once its corpus is loaded.
    loaded = st.session_state.setdefault("corpora-loaded", 0)
    uploads = several_files(
        "A table with one text and its label per row, or one table per split (train, val, test)",
        key=f"loading-files {loaded}",
    )
    st.caption("CSV, TSV, Excel, JSON, JSON Lines, Parquet, a Label Studio export, or a zip of these.")
    with showing_errors():
        if given := uploads or _named_source(f"loading-path {loaded}"):
            _preview_and_load(given)


def _named_source(key: str) -> str:
    """What was typed, once the server's owner allows it."""
    if visitor.demo():
        return ""
    folders = visitor.policy().folders
    example = f"{folders[0] / 'reviews.csv'}" if folders else "~/reviews.csv"
    label, placeholder = "Or name a file, a folder or a Hugging Face dataset", f"{example}   or   hf:owner/name"
    if not visitor.may_type_paths():
        label, placeholder = "Or name a Hugging Face dataset", "hf:owner/name"
    # Windows' "Copy as path" adds the quotation marks.
    typed = st.text_input(label, placeholder=placeholder, key=key).strip().strip('"')
    return typed and str(visitor.policy().corpus_source(typed))


def _preview_and_load(given: Sequence[UploadedFile] | str) -> None:
    identity = (
        f"{given} {_modified_time(given)}" if isinstance(given, str) else " ".join(file.file_id for file in given)
    )
    form = ReadingForm("loading", identity)
    ending = st.container()
    with form.answer, showing_errors():
        source, options = form.read(partial(_open, given))
        if not source.whole:
            options = _column_choices(form, source, options)
        corpus = form.remembered("corpus", options, lambda: build_corpus(source, options))
        st.success(plain(f"Ready to load: {summary(corpus)}"), icon=":material/check_circle:")
        with ending:
            _finish(corpus, form)


def _modified_time(named: str) -> int:
    try:
        path = Path(named).expanduser()
        return max(each.stat().st_mtime_ns for each in [path, *path.glob("*")])
    except (OSError, RuntimeError, ValueError):
        return 0


def _open(given: Sequence[UploadedFile] | str, options: ReadOptions) -> Source:
    if isinstance(given, str):
        return open_source(given, options)
    with on_disk(*given) as paths:
        source = open_source(paths, options)
    visitor.allow_work(rows=len(source), runs=0)
    return source


def _column_choices(form: ReadingForm, source: Source, options: ReadOptions) -> ReadOptions:
    """Only what the user changed, and what was in doubt, goes into the options."""
    proposal = form.remembered("proposal", options, lambda: propose(source, options))
    *places, last = [*form.choices.columns(4), *form.more.columns(4)]
    chosen = form.columns(source, proposal, dict(zip(ROLES, places, strict=True)))
    position = list(_TOKENS).index(proposal.tokens)
    tokens = last.selectbox("Words", list(_TOKENS), position, _TOKENS.__getitem__, key=form.key("tokens"))
    last.caption("Where a text is cut into the words that can be highlighted.")
    changes: dict[str, Any] = dict(chosen) if proposal.doubts or chosen != proposal.columns else {}
    if label := chosen["label"]:
        labels = form.remembered("labels", (options, label), lambda: several_labels(label, source.columns[label]))
        if labels:
            question = "Some texts have several labels. Which one should be studied, as yes or no?"
            changes["one_label"] = form.choices.selectbox(question, labels, key=form.key(f"one {label}"))
    return options.model_copy(update=changes | ({} if tokens == proposal.tokens else {"tokens": tokens}))


def _finish(corpus: Corpus, form: ReadingForm) -> None:
    if corpus.receipt.notes:
        st.markdown("\n".join(f"- {plain(on_page(note))}" for note in corpus.receipt.notes))
    name = st.text_input("Name", corpus.name, width=320).strip() or corpus.name
    if st.button("Load", type="primary", icon=":material/arrow_forward:", key="loading-load"):
        switch_to(replace(corpus, name=name), then=partial(_reset_form, form, st.session_state["corpora-loaded"] + 1))


def _reset_form(form: ReadingForm, loaded: int) -> None:
    st.session_state["corpora-loaded"] = loaded
    form.forget()
