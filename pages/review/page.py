"""Review: each prediction word by word."""

import streamlit as st

from pages.review import one_text, pull, queues, send, text_list, verdicts, what_if
from pages.review.scope import Scope, predicted_splits, title_of
from pages.widgets import scores, visitor
from pages.widgets.choice import linked_choice, open_awaited_run
from pages.widgets.plain import showing_errors
from pyhighlights_core.review.queues import reviewable_runs
from pyhighlights_core.runs.run import Run
from pyhighlights_core.wording import split_name


def choose(runs: dict[str, Run], seeds: dict[Run, tuple[int, ...]]) -> Scope:
    row = st.container(horizontal=True, wrap=False, vertical_alignment="bottom")
    with row:
        run = runs[linked_choice("Run", "run", {name: run.title for name, run in runs.items()}, queues.leave_slice)]
    split_place, more = row.container(width=125), row.popover("More")
    with more:
        seed = int(linked_choice("Seed", "seed", {str(seed): str(seed) for seed in seeds[run]}))
    with split_place:
        titles = {name: split_name(name).capitalize() for name in predicted_splits(run, seed)}
        split = linked_choice("Split", "split", titles, queues.leave_slice)
    with more:
        nearest = sorted(runs.values(), key=lambda one: (one is not run, one.manifest.corpus != run.manifest.corpus))
        others = {f"{one.id}:{other}": (one, other) for one in nearest for other in seeds[one]}
        del others[f"{run.id}:{seed}"]
        titles = {
            name: f"Seed {other} of this run" if one is run else title_of(one, other)
            for name, (one, other) in others.items()
        }
        beside = others.get(linked_choice("Side by side with", "comparison", {"none": "Nothing", **titles}))
    return Scope(run, seed, split, beside)


def show(scope: Scope) -> queues.ChosenQueue:
    judging = "example" in st.query_params
    capabilities = scope.run.capabilities
    if not judging and (capabilities.has_model or capabilities.has_signed_scores):
        scores.headline(scope.run)
        if capabilities.has_signed_scores and scope.run.is_active:
            st.button("Show the words scored since", type="tertiary", icon=":material/refresh:")
    texts, trial, summary = st.tabs(
        ["Texts", "Try a text", "Verdicts"], key="tab", on_change="rerun", bind="query-params"
    )
    # Always drawn, or a look at another tab would reset the queue.
    with texts:
        queue = queues.choose(scope)
        if texts.open:
            (one_text if judging else text_list).render(scope, queue)
    if trial.open:
        with trial, showing_errors():
            what_if.try_text(scope)
    if summary.open:
        with summary, showing_errors():
            verdicts.render(scope)
    return queue


title_column, send_column, pull_column = st.columns([5.4, 2, 2.2], vertical_alignment="center")
title_column.title("Is the model right for the right words?", anchor=False)

every_run = visitor.workspace().runs()
seeds = reviewable_runs(every_run)
runs = {run.id: run for run in seeds}
training = any(run not in seeds and run.capabilities.has_words and run.is_active for run in every_run)
if not runs and (demo := visitor.demo()):
    training = training or not demo.showcase.is_trained
if (training and "example" not in st.query_params) or not runs:
    st.info(
        "A model is still at work. Its predictions can be read here as soon as the first are stored."
        if training
        else "There are no predictions yet. Train a model or bring your own, or import predictions on the Results page."
    )
    st.page_link("pages/train/page.py", label="Go to Train", icon=":material/arrow_forward:")
if runs:
    open_awaited_run(runs)
    with showing_errors():
        scope = choose(runs, seeds)
        sending = send_column.button("Send to Label Studio", icon=":material/send:", width="stretch")
        with pull_column:
            pull.render(scope.run)
        queue = show(scope)
        if sending:
            send.open_dialog(scope, queue, list(seeds))
