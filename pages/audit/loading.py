"""Bringing in a corpus of one's own: the files, what they hold and Load, then a look at them and their columns."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator
from streamlit.runtime.uploaded_file_manager import UploadedFile

from pages.audit import split_names
from pages.frame import guard
from pages.widgets import visitor
from pages.widgets.corpus_picker import allow_storing, opened
from pages.widgets.plain import on_page, plain, showing_errors
from pages.widgets.reading_form import ReadingForm
from pages.widgets.uploads import on_disk, several_files
from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.corpus.versions import since_phrase
from pyhighlights_core.io import ReadOptions
from pyhighlights_core.io.building import build_corpus
from pyhighlights_core.io.columns.flags import flag_columns
from pyhighlights_core.io.columns.prodigy import labels_to_choose
from pyhighlights_core.io.columns.roles import ROLES, propose
from pyhighlights_core.io.columns.splits import unsure_names
from pyhighlights_core.io.opening import open_source
from pyhighlights_core.io.options import as_titles
from pyhighlights_core.io.preview import summary
from pyhighlights_core.io.source import Source
from pyhighlights_core.workspace.deletion import LONGEST_NAME
from pyhighlights_core.workspace.listing import Lineage, titles
from pyhighlights_core.workspace.recognition import (
    Destination,
    candidates,
    known_destination,
    likely_destination,
    replacement_note,
)
from pyhighlights_core.workspace.versions import rows_since, store_version

_LABELS = {True: "Several labels", False: "One class"}
# If these are missed, Repair deletes good rows.
_OTHER_READINGS = ("prose-not-read", "possible-row-per-label")
_TOKENS = {
    "whitespace": "At spaces",
    "emoji": "At spaces and emoji",
    "punctuation": "At spaces and punctuation",
    "characters": "Each character",
}


def render() -> bool:
    """Returns whether files were uploaded."""
    # New keys empty the form once its corpus is loaded.
    loaded = st.session_state.setdefault("corpora-loaded", 0)
    uploads = several_files(
        "A table with one text and its label per row, or one table per split (train, val, test)",
        key=f"loading-files {loaded}",
    )
    st.caption("CSV, Excel, JSON, Parquet, Arrow, text files, a Label Studio, Prodigy or doccano export, or a zip.")
    with showing_errors():
        if given := uploads or _named_source(f"loading-path {loaded}"):
            _preview_and_load(given)
    return bool(uploads)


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
    with form.answer, showing_errors():
        source, options = form.read(partial(_open, given))
        if not source.whole:
            parsing, options = options, _column_choices(form, source, options)
            # Only files and sheets are chosen by it, so values alone need no second reading.
            if options.split_map and (source.tables[1:] or source.tables[0].left_out):
                parsing = parsing.model_copy(update={"split_map": options.split_map})
                source = form.remembered("mapped", parsing, lambda: _open(given, parsing))
        corpus = form.remembered("corpus", options, lambda: build_corpus(source, options))
        if unknown := [note.text for note in corpus.receipt.notes if note.code == "split-unknown"]:
            st.warning(plain(" ".join([*unknown, "Choose below."])), icon=":material/help:")
        else:
            st.success(plain(f"Ready to load: {summary(corpus)}"), icon=":material/check_circle:")
        for note in (note for note in corpus.receipt.notes if note.code in _OTHER_READINGS):
            st.warning(plain(f'{on_page(note)} See "More about how the file is read".'), icon=":material/help:")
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
    shown = ["text", *["pair"] * bool(proposal.columns["pair"]), "label", "split", "highlights"]
    folded = [role for role in ROLES if role not in shown]
    places = dict(zip(shown, form.choices.columns(len(shown)), strict=True))
    places |= zip(folded, form.more.columns(4), strict=False)
    has_flags = form.remembered("flags", options, lambda: len(flag_columns(source, source.columns)) > 1)
    chosen = form.columns(source, proposal, {role: places[role] for role in ROLES}, has_flags)
    changes = dict(chosen) if proposal.doubts or chosen != proposal.choices else {}
    if not (chosen["label"] or proposal.columns["label"]):
        changes["label"] = "" if form.choices.checkbox("The texts have no labels", key=form.key("no labels")) else None
    split = chosen["split"]
    unsure = form.remembered("unsure", (options, split), lambda: unsure_names(source, split, None))
    changes["split_map"] = split_names.choices(form, unsure, split)
    words, *others = form.more.columns(4)
    position = list(_TOKENS).index(proposal.tokens)
    tokens = words.selectbox("Words", list(_TOKENS), position, _TOKENS.__getitem__, key=form.key("tokens"))
    words.caption("Where a text is cut into the words that can be highlighted.")
    if (label := chosen["label"]) and isinstance(label, str):
        text = "".join(as_titles(chosen["text"])[:1])
        labels = form.remembered("labels", (options, label, text), lambda: labels_to_choose(source, label, text))
        changes |= _label_choices(form, label, labels, others)
    return options.model_copy(update=changes | ({} if tokens == proposal.tokens else {"tokens": tokens}))


def _label_choices(form: ReadingForm, title: str, labels: list[str], places: list[DeltaGenerator]) -> dict[str, Any]:
    """`labels` are those of the column `title`, if some text may have several. The question is then not folded away."""
    place = form.choices.container(width=320) if labels else places[0]
    key = form.key(f"several {title}")
    several = place.selectbox("Labels a text", list(_LABELS), None, _LABELS.__getitem__, key, placeholder="Automatic")
    place.caption('Whether a text has several: in a cell such as "a, b", or in a row each.')
    if not labels or several is False:
        return {"multi_label": several}
    one = places[0].selectbox("Only one label", labels, None, key=form.key(f"one {title}"), placeholder="Keep them all")
    places[0].caption("The classes then are yes and no, for having that label.")
    return {"multi_label": several, "one_label": one}


def _finish(corpus: Corpus, form: ReadingForm) -> None:
    if notes := [note for note in corpus.receipt.notes if note.code not in ("split-unknown", *_OTHER_READINGS)]:
        st.markdown("\n".join(f"- {plain(on_page(note))}" for note in notes))
    workspace = visitor.workspace()
    asked = (corpus.provenance.source.id, workspace.fingerprints())
    place = form.remembered("place", asked, lambda: likely_destination(workspace, corpus))
    with st.container(horizontal=True):
        place = place if place.is_certain else _chosen_place(corpus, place)
        earlier = place.earlier(corpus)
        usual = place.lineage.name if place.lineage and earlier else corpus.name
        name = st.text_input("Name", usual, width=320, max_chars=LONGEST_NAME).strip() or usual
    corpus = _named(corpus, name)
    if earlier:
        since = form.remembered("since", (asked, earlier.content), lambda: rows_since(workspace, corpus, earlier))
        st.info(
            f"Since version {earlier.number}: {since_phrase(since)}. "
            "Your edits, dismissals, shortcut judgements and the split carry over.",
            icon=":material/history:",
        )
    elif note := replacement_note(workspace, corpus, place):
        st.info(plain(note), icon=":material/content_copy:")
    if st.button("Load", type="primary", icon=":material/arrow_forward:", key="loading-load"):
        reset = partial(_reset_form, form, st.session_state["corpora-loaded"] + 1)
        _load(corpus, place.lineage.id if place.lineage and not place.is_certain else None, reset)


def _chosen_place(corpus: Corpus, likely: Destination) -> Destination:
    found = {lineage.id: lineage for lineage in candidates(visitor.workspace(), corpus)}
    if not found:
        return Destination(None, False)
    choices = {"": "A corpus of its own"} | _version_titles(list(found.values()))
    default = likely.lineage.id if likely.lineage and likely.lineage.id in found else ""
    chosen = st.selectbox(
        "Load it as",
        list(choices),
        list(choices).index(default),
        choices.__getitem__,
        key=f"loading-place {corpus.provenance.source.id}",
        help="A next version finds its rows again, by id or else by text, so that nothing is decided twice.",
        width=420,
    )
    return Destination(found.get(chosen), False)


def _version_titles(found: list[Lineage]) -> dict[str, str]:
    uses = Counter(lineage.name for lineage in found)
    lines = titles(found, set)
    return {
        one.id: "The next version of "
        + (one.name if uses[one.name] == 1 else lines.get(one.versions[0].least_changed.fingerprint, one.id))
        for one in found
    }


def _named(corpus: Corpus, name: str) -> Corpus:
    """Without hashing it again at each click."""
    copy = replace(corpus, name=name, traced=corpus.provenance)
    vars(copy)["fingerprint"] = corpus.fingerprint
    return copy


@guard.action(lambda corpus, lineage, then: (corpus.provenance.source.id, corpus.name), "Storing the corpus…")
def _load(corpus: Corpus, lineage: str | None, then: Callable[[], object]) -> guard.Done:
    allow_storing(corpus)
    workspace = visitor.workspace()
    replaced = replacement_note(workspace, corpus, known_destination(workspace, corpus) or Destination(None, False))
    return opened(workspace, store_version(workspace, corpus, lineage), then, replaced or "")


def _reset_form(form: ReadingForm, loaded: int) -> None:
    st.session_state["corpora-loaded"] = loaded
    form.forget()
