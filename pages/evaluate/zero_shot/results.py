"""The finished runs on one corpus: which did best, then one of them by class."""

from pathlib import Path
from typing import Any, Literal

import pandas as pd
import streamlit as st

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
    answer = st.container()
    strategies = _strategies("argmax,threshold:0.5" + (",topk:3" if len(results[0].classes) > 3 else ""))
    compared, titles = comparison(results, strategies), report.titles(results)
    verdict, how = report.headline(results, compared)
    answer.subheader(plain(verdict), anchor=False)
    answer.markdown(plain(how))
    measured = compared["macro_f1"].notna().any()
    if measured:
        _comparison(compared)
        with st.container(horizontal=True, vertical_alignment="center"):
            csv_download("This table (CSV)", "zero-shot-comparison.csv", compared)
            csv_download("The same by class (CSV)", "zero-shot-metrics.csv", all_metrics(results, strategies))
        if len(compared) > 1:
            st.plotly_chart(strategy_figure(compared, titles, strategies), config=_NO_TOOLBAR)

    st.subheader("A closer look", anchor=False)
    run_column, strategy_column = st.columns([2, 1])
    with run_column:
        chosen = linked_choice("Run", "result", {run: titles[run] for run in compared["run"]})
    result = next(result for result in results if result.run.id == chosen)
    if measured:
        with strategy_column:
            best_first = compared.loc[compared["run"] == chosen, "strategy"]
            strategy = linked_choice("Strategy", "strategy", {name: name for name in best_first})
        _by_class(result, strategy)
    st.caption(sentences(result.notes))
    _scores(result)
    if st.button("Read its predictions", type="primary", icon=":material/arrow_forward:"):
        st.switch_page("pages/review/page.py", query_params={"run": chosen})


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


def _comparison(compared: pd.DataFrame) -> None:
    table = compared.assign(model=compared["model"].map(short_name))
    varying = [name for name in ("scoring", "texts") if table[name].nunique() > 1]
    columns: dict[str, Any] = {name: name.capitalize() for name in ("model", "queries", "prompt", *varying, "strategy")}
    for average, how in report.AVERAGES.items():
        for name in ("f1", "precision", "recall", "accuracy"):
            title, meaning = report.TERMS[name]
            columns[f"{average}_{name}"] = _number(f"{average.capitalize()} {title}", f"{meaning} {how}")
    st.dataframe(table[list(columns)], hide_index=True, column_config=columns, placeholder="-")
    terms = [*report.TERMS.values(), *((average.capitalize(), how) for average, how in report.AVERAGES.items())]
    st.caption(" ".join(f"**{title}:** {meaning}" for title, meaning in terms))
    if "texts" in varying:
        st.warning("These runs scored different numbers of texts, so their figures are not quite comparable.")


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
