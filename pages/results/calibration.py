"""Is a run's confidence worth believing? Evaluate draws its risk scores with the same pieces."""

from collections.abc import Mapping

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from pages.results.choosing import choose_seed
from pages.widgets.memo import remembered
from pages.widgets.plain import on_page, plain, sentences
from pyhighlights_core.errors import InputError
from pyhighlights_core.figures.calibration import distribution_figure, reliability_figure, roc_figure
from pyhighlights_core.metrics.calibration import FEWEST_ROWS
from pyhighlights_core.results import calibration as words
from pyhighlights_core.results.calibration import Calibration, run_calibration
from pyhighlights_core.runs.run import Run

_MOST_LINES, _TABLE_HEIGHT = 7, 270


def render(run: Run) -> None:
    seed = choose_seed(run.require_finished())
    try:
        calibration = _measured(str(run.folder), seed, run)
    except InputError as error:
        st.info(plain(error))
        return
    show(calibration, "calibration")


@st.cache_resource(max_entries=8, show_spinner="Measuring…")
def _measured(folder: str, seed: int, _run: Run) -> Calibration:
    return run_calibration(_run, seed=seed)


def show(calibration: Calibration, key: str, beside: Mapping[str, Calibration] | None = None) -> Calibration:
    """`beside` holds it and its baselines, by title. It is given back with the smallest group that was chosen."""
    answer = st.container()
    if calibration.notes:
        st.caption(plain("\n".join(map(on_page, calibration.notes))))
    for column, measure in zip(st.columns(3), words.MAIN, strict=False):
        (title, meaning), value = words.MEASURES[measure], calibration.metrics[measure]
        column.metric(title, words.number(value))
        bounds = calibration.intervals.get(measure)
        column.caption(meaning + (f" Likely between {bounds[0]:.3f} and {bounds[1]:.3f}." if bounds else ""))

    left, right = st.columns(2, gap="large")
    with left:
        meaning = "On the dotted line a score means what it says. Below it, the score is too high."
        _chart("Do the scores come true?", reliability_figure({"All": calibration.reliability()}), meaning, key)
    with right:
        figure = distribution_figure(calibration.scored, calibration.threshold)
        _chart("Which scores were given?", figure, "The further apart the two kinds, the more a score tells.", key)
    if beside and len(beside) > 1:
        st.markdown("**Beside simpler ways to the same answer**")
        _table(words.comparison_table(beside))
        st.caption(
            "Recalibrated: the same scores, corrected on validation rows. The classic models learn from the training "
            "rows. In brackets, the 95% interval."
        )
    if calibration.groups:
        calibration = _groups(calibration, key)
    # Only now, since the verdict speaks of the groups that are compared.
    answer.subheader(plain(words.verdict(calibration)), anchor=False)
    answer.markdown(f"**{plain(words.advice(calibration))}** {plain(' '.join(words.evidence(calibration)))}")
    with st.expander("Every measure, and the ROC curve"):
        _table(words.measure_table(calibration))
        st.caption(words.threshold_note(calibration))
        if calibration.metrics["roc_auc"] is not None:
            curves = {name: each.tally.roc() for name, each in (beside or {"All": calibration}).items()}
            _chart("ROC curve", roc_figure(curves), "Each point is one threshold. The dotted line is guessing.", key)
    return calibration


def _groups(measured: Calibration, key: str) -> Calibration:
    usual = measured.fewest_group_rows
    fewest = st.number_input(
        "Smallest group to compare, in rows",
        FEWEST_ROWS,
        value=usual,
        step=10,
        help="A small group's figures are mostly chance, and so are the ratios that they enter.",
        key=f"{key}-smallest-group {usual}",
        width=260,
    )
    calibration = remembered("calibration-groups", (measured, fewest), lambda: measured.with_groups_from(fewest))
    table = words.group_table(calibration, words.GROUP_CALIBRATION)
    if len(table):
        left, right = st.columns(2, gap="large")
        with left:
            curves = {name: calibration.reliability(name) for name in table["Group"].head(_MOST_LINES)}
            meaning = "Lines that lie apart mean that one score says different things for different groups."
            if len(table) > _MOST_LINES:
                meaning += f" These are {_MOST_LINES} of {len(table):,}: any that are off, then the largest."
            _chart("Group by group", reliability_figure(curves), meaning, key)
        with right:
            for each in table, words.group_table(calibration, words.GROUP_RATES):
                with st.container(height=_TABLE_HEIGHT if len(table) > _MOST_LINES else "content", border=False):
                    _table(each)
            st.caption(f"{words.threshold_note(calibration)} A ratio of 1 means that the groups fare alike.")
    if note := words.small_groups_note(calibration):
        st.caption(sentences([note]))
    return calibration


def _chart(title: str, figure: go.Figure, meaning: str, key: str) -> None:
    st.markdown(f"**{title}**")
    st.plotly_chart(figure, key=f"{key}-{title}", config={"displayModeBar": False})
    st.caption(meaning)


def _table(frame: pd.DataFrame) -> None:
    st.table(frame.map(plain), hide_index=True, border="horizontal")
