"""Hands runs over to Label Studio, as a project or as files."""

import streamlit as st

from pages.review import studio
from pages.review.scope import predicted_splits
from pages.widgets.plain import plain, showing_errors
from pyhighlights_core.review.export import HOW_TO_IMPORT, task_files, zipped
from pyhighlights_core.review.push import TITLE_LENGTHS, Pushed, push
from pyhighlights_core.review.tasks import Column, Rows, classes_of
from pyhighlights_core.runs.run import Run
from pyhighlights_core.wording import count, split_name

_COLUMNS: dict[Column, str] = {"label": "The text's label", "predicted": "The model's prediction"}


# The rerun ends the progress bar's timer.
@st.dialog("Send to Label Studio", width="large", on_dismiss="rerun")
def dialog(run: Run, every: list[Run]) -> None:
    st.caption("Label Studio is an annotation tool. Each text opens there with the model's words marked, to correct.")
    with showing_errors():
        offered = {one.id: one for one in [run, *every]}
        left, right = st.columns([2, 1])
        ids = left.multiselect(
            "Runs",
            list(offered),
            default=[run.id],
            format_func=lambda one: offered[one].title,
            key=f"send-runs-{run.id}",
            help="Each text is sent once, with the words of every run and seed to compare.",
        )
        if not ids:
            st.info("Choose at least one run.")
            return
        runs = [offered[one] for one in ids]
        shared = [seed for seed in runs[0].finished_seeds if all(seed in one.finished_seeds for one in runs)]
        seeds = right.multiselect(
            "Seeds", shared, placeholder="All seeds", help="Each seed is one training, with its own marked words."
        )
        rows = _choose_rows(runs, seeds)
        merge = st.checkbox("Join adjacent words into one mark", help="A phrase is then moved or deleted in one go.")
        texts = _count_texts([(str(one.folder), one.finished_seeds) for one in runs], rows, runs)
        if not texts:
            st.info(plain(f"Nothing to send. {rows.why_none}"))
            return
        what = count(texts, f"{split_name(rows.split)} text")
        if not studio.server_offered():
            st.caption("This demo connects to no server. Download the files, and import them into your Label Studio.")
            _download(runs, rows, merge, what)
            return
        sending, downloading = st.tabs(["Send to a server", "Download files"])
        with downloading:
            _download(runs, rows, merge, what)
        with sending:
            _send(runs, rows, merge, what)


def _choose_rows(runs: list[Run], seeds: list[int]) -> Rows:
    first, second, third = st.columns(3)
    splits = list(predicted_splits(runs[0], runs[0].finished_seeds[0]))
    on_page = splits.index(shown) if (shown := st.query_params.get("split")) in splits else 0
    split = first.selectbox("Split", splits, on_page, format_func=lambda name: split_name(name).capitalize())
    only = second.selectbox("Only this class", classes_of(runs), index=None, placeholder="All classes")
    column = third.selectbox(
        "Class according to",
        list(_COLUMNS),
        format_func=_COLUMNS.__getitem__,
        disabled=only is None,
        help="Going by the prediction includes the model's false alarms, and works on texts with no label.",
    )
    if split != "train" and "train" in splits:
        st.caption("Corrections stay in their split. To teach the next model, send the training split.")
    return Rows(split, seeds or None, only, column)


@st.cache_data(max_entries=32, show_spinner=False)
def _count_texts(folders: list[tuple[str, tuple[int, ...]]], rows: Rows, _runs: list[Run]) -> int:
    """A run comes with its finished seeds, so that one more of them renews the count."""
    return rows.count_texts(_runs)


def _download(runs: list[Run], rows: Rows, merge: bool, what: str) -> None:
    st.download_button(
        f"Download {what}",
        lambda: zipped(task_files(runs, rows, merge)),
        "label-studio.zip",
        "application/zip",
        icon=":material/download:",
        on_click="ignore",
    )
    st.caption(plain(f"Unzip it: there is one file per seed. {HOW_TO_IMPORT}"))


def _send(runs: list[Run], rows: Rows, merge: bool, what: str) -> None:
    transfer = f"sending-{runs[0].id}"
    with st.form("send", border=False):
        login = studio.login_fields()
        title = st.text_input(
            "Project title",
            f"{runs[0].manifest.corpus_name} highlights"[: TITLE_LENGTHS[-1]],
            max_chars=TITLE_LENGTHS[-1],
            help="A new title creates a project. An existing one adds to that project.",
        )
        submitted = st.form_submit_button(f"Send {what}", type="primary", icon=":material/send:")
    st.caption("Sending again adds only what is missing, and never touches an annotation.")
    if submitted:
        with showing_errors():
            server = login()
            studio.start(transfer, lambda progress: push(runs, title, server, rows, progress, merge))
    if transfer in st.session_state:
        studio.follow(transfer, lambda done, total: f"Sent {done:,} of {total:,} texts", _sent)


def _sent(pushed: Pushed) -> None:
    st.success(plain(pushed.summary), icon=":material/check_circle:")
    st.link_button("Open the project in Label Studio", pushed.url, icon=":material/open_in_new:")
    st.caption("Once texts are annotated there, press **Bring corrections back** on this page.")
