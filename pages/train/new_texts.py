"""A trained model applied to a file of new texts."""

import pandas as pd
import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from pages.widgets import visitor
from pages.widgets.marked_text import show_html
from pages.widgets.plain import plain
from pages.widgets.uploads import on_disk
from pyhighlights_core.corpus.reading.lines import Lines, read_lines
from pyhighlights_core.corpus.reading.preview import without_flags
from pyhighlights_core.figures.prediction import Shown, prediction_card
from pyhighlights_core.runs.run import Run
from pyhighlights_core.training.apply import answer_file, answer_table, answer_tally, predict_texts

_TEXTS_SHOWN = 10


def render(run: Run) -> None:
    upload = st.file_uploader("A table with a column of texts, or a .txt file with one a line", key=f"new-{run.id}")
    if upload is None:
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        column = st.text_input("Column with the texts", placeholder="Found by its name", key=f"new-column-{run.id}")
        header = False if st.checkbox("The first row is a text too", key=f"new-header-{run.id}") else None
    visitor.allow_run(run)
    lines, answers, (file_name, file) = _answers(
        str(run.folder), upload.file_id, column.strip() or None, header, run, upload
    )
    st.markdown(f"**{plain(answer_tally(answers, run.classes))}**")
    st.download_button(
        "Download your table with the answers",
        file,
        file_name,
        key=f"get-{run.id}",
        type="primary",
        icon=":material/download:",
        on_click="ignore",
    )
    more = f"The first {_TEXTS_SHOWN} are shown." if len(answers) > _TEXTS_SHOWN else ""
    st.caption(plain(without_flags(" ".join([*lines.notes, more]))))
    shown = answers.head(_TEXTS_SHOWN).itertuples()
    show_html("".join(prediction_card(Shown(row, run.classes)) for row in shown if row.tokens))


@st.cache_resource(max_entries=2, show_spinner="Reading the texts…")
def _answers(
    folder: str, file_id: str, column: str | None, header: bool | None, _run: Run, _upload: UploadedFile
) -> tuple[Lines, pd.DataFrame, tuple[str, bytes]]:
    with on_disk(_upload) as (path,):
        lines = read_lines(path, column, header)
    visitor.allow_work(rows=len(lines.texts), runs=0)
    answers = predict_texts(_run, lines.texts)
    return lines, answers, answer_file(answer_table(answers, _run.classes, lines.columns), _upload.name)
