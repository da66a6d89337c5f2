"""The training runs: live curves and Cancel while they train, scores once they are done."""

import streamlit as st

from pages.frame import guard
from pages.train import new_texts, own_model
from pages.widgets import run_card, scores, visitor
from pages.widgets.choice import AWAITED_RUN
from pages.widgets.plain import plain, sentences, showing_errors
from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.errors import InputError
from pyhighlights_core.figures.curves import curve_figure
from pyhighlights_core.results.columns import METRICS
from pyhighlights_core.runs.progress import curves
from pyhighlights_core.runs.run import Run
from pyhighlights_core.training.launch import repeat_run
from pyhighlights_core.wording import count, listing

_RUNS_AT_FIRST = 8
_LIVE_CARDS = 3


def listed() -> list[Run]:
    """Newest first."""
    return [run for run in visitor.workspace().runs() if run.kind in ("training", "explained", None)]


def ran_on(run: Run, corpus: Corpus) -> bool:
    """On `corpus` itself, or on a copy that was made from it, by cutting a test split or asking for one label."""
    try:
        record = run.corpus_record()
    except InputError:
        return False
    if corpus.multi_label:
        return record.source.get("lineage") == corpus.provenance.source.lineage
    return corpus.fingerprint in (record.fingerprint, *(step.parent for step in record.steps))


def render(runs: list[Run]) -> None:
    if not runs:
        return
    st.subheader("Runs", anchor=False)
    active = [run for run in reversed(runs) if run.is_active]
    for run in active[:_LIVE_CARDS]:
        run_card.live(run, _curves if run.capabilities.has_model else own_model.first_texts)
    if waiting := active[_LIVE_CARDS:]:
        with st.container(horizontal=True, vertical_alignment="center", border=True):
            names = listing(run.manifest.name for run in waiting)
            st.markdown(f"{count(len(waiting), 'more run')} to come: {plain(names)}.", width="stretch")
            st.button(f"Cancel all {len(active)}", on_click=run_card.cancel, args=active[::-1], icon=":material/stop:")
    ended = [run for run in runs if run not in active]
    if len(ended) > 1:
        st.page_link("pages/results/page.py", label="Compare them in Results", icon=":material/arrow_forward:")
    show_all = st.session_state.get("all-runs")
    for position, run in enumerate(ended if show_all else ended[:_RUNS_AT_FIRST]):
        with st.container(border=True), showing_errors():
            _ended_card(run, unfolded=not position and not active)
    if len(ended) > _RUNS_AT_FIRST:
        st.toggle(f"Show all {len(ended)} runs", key="all-runs")


def _ended_card(run: Run, unfolded: bool) -> None:
    damaged = run.state == "damaged"
    has_results = not damaged and bool(run.finished_seeds)

    def read_button() -> None:
        if has_results and st.button("Read its predictions", run.id, type="primary" if unfolded else "secondary"):
            st.session_state.pop(AWAITED_RUN, None)
            st.switch_page("pages/review/page.py", query_params={"run": run.id})

    run_card.heading(run, read_button)
    if damaged:
        if run.capabilities.has_model:
            _repeat_button(run)
        return
    if has_results:
        scores.headline(run)
    title = "Scores and curves" if run.capabilities.has_model else "Scores"
    details = st.expander(title, expanded=unfolded, key=f"details-{run.id}-{unfolded}", on_change="rerun")
    if details.open:
        with details:
            _details(run, has_results)
    if has_results:
        new_texts.render(run)


def _details(run: Run, has_results: bool) -> None:
    if has_results:
        scores.table(run)
    _curves(run)
    st.caption(sentences(run.manifest.notes))
    if not has_results:
        return
    with st.expander("All measures"):
        scores.details(run)
    if run.capabilities.has_model:
        _repeat_button(run)


def _repeat_button(run: Run) -> None:
    again = "A new run with the same corpus, settings and seeds."
    if st.button("Repeat this run", f"repeat-{run.id}", again, icon=":material/replay:"):
        _repeat(run)


@guard.action(lambda run: run.id)
def _repeat(run: Run) -> guard.Done:
    visitor.allow_run(run)
    visitor.allow_work(runs=len(run.seeds))
    return run_card.started([repeat_run(run)])


def _curves(run: Run) -> None:
    epochs = curves(run)
    if epochs.empty:
        return
    shown = {"val_loss": ("Loss", "The error that training lowers.")} | {
        metric: METRICS[metric] for metric in ("f1", "highlight_f1", "selection_rate") if epochs[metric].notna().any()
    }
    for column, (metric, (title, meaning)) in zip(st.columns(len(shown)), shown.items(), strict=True):
        column.markdown(f"{title} on validation", help=f"{meaning} The star is the epoch that is kept.")
        target = run.manifest.settings["sparsity"] if metric == "selection_rate" else None
        figure = curve_figure(epochs, metric, target)
        column.plotly_chart(figure, key=f"{metric}-{run.id}", config={"displayModeBar": False})
