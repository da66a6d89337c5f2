"""The finished runs on one corpus: one of them in a line and by class, then those on the same texts beside it."""

from pathlib import Path
from typing import Any, Literal

import pandas as pd
import streamlit as st

from pages.train import new_texts
from pages.widgets.choice import linked_choice, remember
from pages.widgets.csv_download import csv_download
from pages.widgets.plain import plain, sentences, showing_errors
from pages.widgets.row_table import row_table
from pyhighlights_core.evaluators.zero_shot import report
from pyhighlights_core.evaluators.zero_shot.result import ZeroShotResult, all_metrics, comparison
from pyhighlights_core.evaluators.zero_shot.strategies import METRICS, PRESET_STRATEGIES, Strategy
from pyhighlights_core.figures.zero_shot import class_figure, strategy_figure
from pyhighlights_core.models.pretrained import short_name
from pyhighlights_core.runs.run import Run
from pyhighlights_core.wording import count

STARTED = "zero-shot-started"
"""The session key of the ids of the runs that this user started last."""
_FINISHED = "zero-shot-finished"
_NO_TOOLBAR = {"displayModeBar": False}


@st.cache_resource(max_entries=200, show_spinner=False)
def stored_result(folder: Path, created: float) -> ZeroShotResult:
    """By its starting time too, since a deleted run's folder name can come back."""
    return ZeroShotResult(Run(folder))


def render(runs: list[Run]) -> None:
    results = []
    for run in runs:
        with showing_errors():
            results.append(stored_result(run.folder, run.manifest.created))
    if not results:
        return
    by_id = {result.run.id: result for result in results}
    answer, choices, closer_look = st.container(), st.container(), st.container()
    measured = any(result.truth.tested.any() for result in results)
    strategies = ["argmax"]
    if measured:
        others = st.expander("Compare the set-ups, and try other strategies")
        with others:
            strategies = _strategies("argmax,threshold:0.5" + (",topk:3" if len(results[0].classes) > 3 else ""))
    compared, titles = comparison(results, strategies), report.titles(results)
    _open_newest(compared)
    run_column, strategy_column = choices.columns([2, 1])
    with run_column:
        chosen = linked_choice("Run", "result", {run: titles[run] for run in compared["run"]}, _forget_strategy)
    result, own = by_id[chosen], compared[compared["run"] == chosen]
    strategy = own["strategy"].iloc[0]
    if result.truth.tested.any():
        with strategy_column:
            strategy = linked_choice("Strategy", "strategy", {name: name for name in own["strategy"]})
        with closer_look:
            st.subheader("A closer look", anchor=False)
            _by_class(result, strategy)
        with others:
            rivals = compared[compared["test_set"] == own["test_set"].iloc[0]]
            _comparison(rivals, [by_id[run] for run in rivals["run"].unique()], titles, strategies)
            if apart := len(results) - rivals["run"].nunique():
                st.caption(f"Left out, for being on other texts: {count(apart, 'run')}. Choose one above to see it.")
    with answer:
        verdict, how = report.headline(result, strategy, compared)
        st.subheader(plain(verdict), anchor=False)
        st.markdown(plain(how))
        if result.notes:
            st.caption(sentences(result.notes))
        if st.button("Read its predictions", type="primary", icon=":material/arrow_forward:"):
            st.switch_page("pages/review/page.py", query_params={"run": chosen})
    _scores(result)
    new_texts.render(result.run)


def _open_newest(compared: pd.DataFrame) -> None:
    """When runs finish while the page is open, the best of those that were last started together is shown."""
    finished, before = set(compared["run"]), st.session_state.get(_FINISHED)
    st.session_state[_FINISHED] = finished
    started = compared[compared["run"].isin(st.session_state.get(STARTED, ()))]
    if len(started) and not set(started["run"]) <= (before or set()):
        remember("result", started["run"].iloc[0])
        remember("strategy", started["strategy"].iloc[0])


def _forget_strategy() -> None:
    """Another run opens with its own best."""
    st.session_state.pop("strategy", None)
    st.query_params.pop("strategy", None)


def _strategies(at_first: str) -> list[str]:
    key = "zero-shot-strategies"
    linked = st.query_params.get("strategies") or st.session_state.get("strategies") or at_first
    valid = []
    for typed in linked.split(","):
        with showing_errors():
            valid.append(str(Strategy.parse(typed)))
    st.session_state[key] = chosen = list(dict.fromkeys(valid)) or ["argmax"]
    remember("strategies", ",".join(chosen))
    st.multiselect(
        "Strategies: which classes a text gets",
        list(dict.fromkeys([*PRESET_STRATEGIES, *chosen])),
        accept_new_options=True,
        key=key,
        # A decimal comma must not be taken for the list's.
        on_change=lambda: remember(
            "strategies", ",".join(one.replace(",", ".") for one in st.session_state[key]) or "argmax"
        ),
    )
    st.caption(
        "**argmax:** its best class. **threshold\\:0.5:** every class that scores above 0.5. "
        "**topk\\:3:** its three best. Type another number to try it: nothing is scored again."
    )
    return chosen


def _number(title: str, meaning: str) -> Any:
    return st.column_config.NumberColumn(title, format="%.3f", help=meaning)


def _comparison(
    compared: pd.DataFrame, results: list[ZeroShotResult], titles: dict[str, str], strategies: list[str]
) -> None:
    table = compared.assign(model=compared["model"].map(short_name))
    varying = ["scoring"] if table["scoring"].nunique() > 1 else []
    columns: dict[str, Any] = {name: name.capitalize() for name in ("model", "queries", "prompt", *varying, "strategy")}
    for average, how in report.AVERAGES.items():
        for name in ("f1", "precision", "recall", "accuracy"):
            title, meaning = report.TERMS[name]
            columns[f"{average}_{name}"] = _number(f"{average.capitalize()} {title}", f"{meaning} {how}")
    st.dataframe(table[list(columns)], hide_index=True, column_config=columns, placeholder="-")
    terms = [*report.TERMS.values(), *((average.capitalize(), how) for average, how in report.AVERAGES.items())]
    st.caption(" ".join(f"**{title}:** {meaning}" for title, meaning in terms))
    with st.container(horizontal=True, vertical_alignment="center"):
        csv_download("This table (CSV)", "zero-shot-comparison.csv", compared)
        csv_download("The same by class (CSV)", "zero-shot-metrics.csv", all_metrics(results, strategies))
    if len(compared) > 1:
        st.plotly_chart(strategy_figure(compared, titles, strategies), config=_NO_TOOLBAR)


def _by_class(result: ZeroShotResult, strategy: str) -> None:
    table = result.metrics(strategy).query("level == 'class'")
    table = table.assign(queries=table["class"].map(result.queries.groupby("class")["query"].agg("; ".join)))
    columns = {"class": "Class", "queries": "Queries"} | {name: _number(*report.TERMS[name]) for name in METRICS}
    plot, numbers = st.tabs(["By class, weakest first", "As a table"])
    plot.plotly_chart(class_figure(table, report.class_titles(result)), config=_NO_TOOLBAR)
    numbers.dataframe(table[list(columns)], hide_index=True, column_config=columns, placeholder="-")


def _scores(result: ZeroShotResult) -> None:
    folded = st.expander("Every text's scores", key="zero-shot-scores", on_change="rerun")
    if not folded.open:
        return
    with folded:
        by: Literal["class", "query"] = "query" if st.toggle("One column per query") else "class"
        table = report.score_table(result, by)
        formats = {name: st.column_config.NumberColumn(format="%.2f") for name in table.select_dtypes("float")}
        row_table(table, "zero-shot-texts", "zero-shot-scores.csv", **formats, text={"width": "large"})
