"""A run's model applied to a file of new texts."""

from functools import partial
from threading import Lock
from typing import NamedTuple

import pandas as pd
import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from pages.frame import guard
from pages.widgets import visitor
from pages.widgets.highlighted_text import show_html
from pages.widgets.plain import plain, sentences, showing_errors
from pages.widgets.reading_form import ReadingForm
from pages.widgets.row_table import row_list
from pages.widgets.run_model import model_of
from pages.widgets.uploads import on_disk, one_file
from pyhighlights_core.corpus.prediction import each_prediction
from pyhighlights_core.explain.apply import answer_tally, answered_file, answers_in_steps
from pyhighlights_core.explain.predictor import model_at_hand
from pyhighlights_core.figures.prediction import Shown, legend, prediction_card
from pyhighlights_core.hosting.policy import OWN_COPY
from pyhighlights_core.io import ReadOptions
from pyhighlights_core.io.limits import Limit
from pyhighlights_core.io.lines import Lines, lines_of, open_lines, propose_texts
from pyhighlights_core.io.source import Source
from pyhighlights_core.io.write_back.patch import File
from pyhighlights_core.notes import Note
from pyhighlights_core.runs.run import Run

_TEXTS_SHOWN = 10
# Up to here, scoring every word takes about a minute with a small transformer.
_WORDS_SCORED_UNASKED = 1500
_TEXTS_IN_DEMO = Limit(100, "texts", f"That is this demo's limit for a pretrained model. {OWN_COPY}")


class _Download(NamedTuple):
    answers: pd.DataFrame
    file_name: str
    file: bytes
    notes: list[Note]


def render(run: Run) -> None:
    """Folded away. Nothing, for a run whose model cannot be asked."""
    if not model_at_hand(run):
        return
    applying = st.expander("Apply it to new texts", key=f"apply-{run.id}", on_change="rerun")
    if applying.open:
        with applying, showing_errors():
            _form(run)


def _form(run: Run) -> None:
    upload = one_file("A table with a column of texts, or a .txt file with one a line", key=f"new-{run.id}")
    if upload is None:
        return
    visitor.allow_run(run)
    form = ReadingForm(f"new-{run.id}", upload.file_id)
    examples = st.container()
    with form.answer, showing_errors():
        source, options = form.read(partial(_open, upload))
        record = run.corpus_record()
        proposal = form.remembered(
            "proposal", options, lambda: propose_texts(source, options, parts=record.parts, is_pair=record.is_pair)
        )
        roles = ("text", "pair") if record.is_pair else ("text",)
        chosen = form.columns(source, proposal, {role: form.choices.container(width=320) for role in roles})
        options = options.model_copy(update={role: chosen[role] for role in roles})
        lines = form.remembered(
            "lines", options, lambda: lines_of(source, options, parts=record.parts, is_pair=record.is_pair)
        )
        if visitor.demo() and not run.capabilities.has_model:
            _TEXTS_IN_DEMO.check(len(lines.texts), upload.name)
        words = _wants_words(run, lines, form)
        done, lock = form.remembered("answers", (options, words), lambda: (list[pd.DataFrame](), Lock()))
        # After a click, the script that it stopped may still be adding its last step.
        with lock:
            _answer_the_rest(run, lines.texts, words, done)
        file = File(source.name, upload.getvalue(), options.encoding)
        download = form.remembered("download", (options, words), lambda: _download(run, done, source, file, lines))
        st.markdown(f"**{plain(answer_tally(download.answers, run.classes))}**")
        label = "Download your table with the answers"
        guard.download_button(label, lambda: download.file, download.file_name, key=f"get-{run.id}", type="primary")
        if download.notes:
            st.caption(sentences(download.notes))
        with examples:
            _show_answers(download.answers, run)


def _wants_words(run: Run, lines: Lines, form: ReadingForm) -> bool:
    """A user's own model reads each text again for each word, so a long file gets its answers first."""
    size = sum(len(text.split()) for text in lines.texts)
    if not run.capabilities.has_signed_scores or size <= _WORDS_SCORED_UNASKED:
        return True
    why = f"The model would read a text again for each of its words, {size:,} in all. That takes minutes or more."
    return not visitor.demo() and form.choices.toggle("Also score the words", key=form.key("words"), help=why)


def _open(upload: UploadedFile, options: ReadOptions) -> Source:
    with on_disk(upload) as (path,):
        source = open_lines(path, options)
    visitor.allow_work(rows=len(source), runs=0)
    return source


def _answer_the_rest(run: Run, texts: list[str], words: bool, done: list[pd.DataFrame]) -> None:
    """Streamlit stops a script where it draws. So any click ends this within a step, and it goes on from `done`."""
    if (answered := sum(map(len, done))) == len(texts):
        return
    model, place = model_of(run, run.require_finished()[0]), st.empty()
    for answers in answers_in_steps(model, texts, run.corpus_record().tokenizer, words, answered):
        done.append(answers)
        answered += len(answers)
        place.progress(answered / len(texts), f"{answered:,} of {len(texts):,} texts. Remove the file to stop.")
    place.empty()


def _download(run: Run, done: list[pd.DataFrame], source: Source, file: File, lines: Lines) -> _Download:
    answers = pd.concat(done, ignore_index=True)
    name, data, notes = answered_file(answers, run.classes, source, file)
    return _Download(answers, name, data, [*lines.notes, *notes])


def _show_answers(answers: pd.DataFrame, run: Run) -> None:
    parts, signed = run.corpus_record().parts, run.capabilities.has_signed_scores

    def draw(page: pd.DataFrame) -> None:
        rows = [row for row in each_prediction(page) if row.tokens]
        key = legend(rows, signed=True) if signed and any(len(row.scores) for row in rows) else ""
        show_html(key + "".join(prediction_card(Shown(row, run.classes, "", parts, signed)) for row in rows))

    row_list(answers, f"answers-{run.id}", None, draw, _TEXTS_SHOWN, ["text"])
