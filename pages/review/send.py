"""Hands runs over to Label Studio, as a project or as files."""

import streamlit as st

from pages.frame import guard
from pages.review import studio
from pages.review.queues import ChosenQueue
from pages.review.scope import Scope, predicted_splits
from pages.widgets.plain import plain, showing_errors
from pyhighlights_core.handoff.export import HOW_TO_IMPORT, task_files, zip_files
from pyhighlights_core.handoff.push import TITLE_LENGTHS, PushResult, push
from pyhighlights_core.handoff.tasks import RowSelection
from pyhighlights_core.review.queues import QUEUES
from pyhighlights_core.runs.run import Run
from pyhighlights_core.wording import count, split_name


def open_dialog(scope: Scope, queue: ChosenQueue, every: list[Run]) -> None:
    """For the texts that the page lists, in its order."""
    studio.clear_finished(studio.slot_for("sending", scope.run))
    provenance = scope.corpus.provenance
    keys = provenance.keys[provenance.starts[scope.split] + queue.order(scope.verdicts())].tolist()
    _dialog(scope, QUEUES[queue.name][0], keys, every)


# The rerun ends the progress bar's timer.
@guard.dialog("Send to Label Studio", width="large", on_dismiss="rerun")
def _dialog(scope: Scope, queue: str, keys: list[int], every: list[Run]) -> None:
    st.caption("Label Studio is an annotation tool. Each text opens there with the model's words highlighted, to fix.")
    if not keys:
        st.info("The page lists no text, so there is nothing to send. Choose another queue, or clear its filters.")
        return
    with showing_errors():
        noun = f"{split_name(scope.split)} text"
        st.markdown(f"**The page lists {count(len(keys), noun)}** under “{queue}”. Its queue and filters choose them.")
        if scope.split != "train" and "train" in predicted_splits(scope.run, scope.seed):
            st.caption(
                "Corrections stay in their split. To teach the next model, switch the page to the training split."
            )
        first_column, runs_column, seeds_column = st.columns([1, 2, 1])
        first = first_column.number_input("Only the first", min_value=1, value=None, placeholder="All of them")
        others = {one.id: one for one in every if one.id != scope.run.id}
        ids = runs_column.multiselect(
            "Other runs to compare",
            list(others),
            format_func=lambda one: others[one].title,
            placeholder="None",
            help="Each text is sent once, with the words of every run and seed.",
        )
        runs = [scope.run, *(others[one] for one in ids)]
        shared = [seed for seed in scope.run.finished_seeds if all(seed in one.finished_seeds for one in runs)]
        seeds = seeds_column.multiselect(
            "Seeds", shared, placeholder="All seeds", help="Each seed is one training, with its own selected words."
        )
        merge = st.checkbox("Join adjacent words into one span", help="A phrase is then moved or deleted in one go.")
        rows = RowSelection(scope.split, seeds or None, keys=keys[:first])
        what = count(len(keys[:first]), noun)
        if not studio.server_offered():
            st.caption("This demo connects to no server. Download the files, and import them into your Label Studio.")
            _download(runs, rows, merge, what)
            return
        sending, downloading = st.tabs(["Send to a server", "Download files"])
        with downloading:
            _download(runs, rows, merge, what)
        with sending:
            _send(runs, rows, merge, what, scope.seed)


def _download(runs: list[Run], rows: RowSelection, merge: bool, what: str) -> None:
    guard.download_button(
        f"Download {what}", lambda: zip_files(task_files(runs, rows, merge)), "label-studio.zip", mime="application/zip"
    )
    st.caption(plain(f"Unzip it: there is one file per seed. {HOW_TO_IMPORT}"))


def _send(runs: list[Run], rows: RowSelection, merge: bool, what: str, seed: int) -> None:
    slot = studio.slot_for("sending", runs[0])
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
            request = (server, title, [run.id for run in runs], rows, merge)
            studio.start(slot, request, lambda progress: push(runs, title, server, rows, progress, merge, seed))
    studio.follow(slot, lambda done, total: f"Sent {done:,} of {total:,} texts", _show_result)


def _show_result(pushed: PushResult) -> None:
    st.success(plain(pushed.summary), icon=":material/check_circle:")
    st.link_button("Open the project in Label Studio", pushed.url, icon=":material/open_in_new:")
    st.caption("Once texts are annotated there, press **Bring corrections back** on this page.")
