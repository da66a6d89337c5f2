"""A task, built in the page or read from a file and then changed."""

from typing import Any

import pandas as pd
import streamlit as st

from pages.evaluate import layout
from pages.evaluate.risk.table_choice import TableChoice
from pages.widgets.memo import remembered
from pages.widgets.uploads import one_file
from pyhighlights_core.evaluators.risk import cells
from pyhighlights_core.evaluators.risk.cells import to_numbers
from pyhighlights_core.evaluators.risk.outcomes import classes_in
from pyhighlights_core.evaluators.risk.tables import resolve_columns, split_column
from pyhighlights_core.evaluators.risk.task import RiskTask, validate_fields
from pyhighlights_core.io.source import Source
from pyhighlights_core.wording import quoted

GROUP_HELP = "A column such as sex or age band. The scores are then checked for each group."
_MAX_OFFERED = 200


def render(chosen: TableChoice) -> RiskTask:
    source, titles = chosen.source, list(chosen.source.columns)
    main, wording = st.container(), st.expander("Wording, filter and task file")
    with wording:
        saved = one_file("Start from a saved task (TOML)", key="risk-task-file")
    start = resolve_columns(source, RiskTask.from_toml(saved.getvalue(), saved.name)) if saved else chosen.task
    start = start or RiskTask.model_construct(question="", target=titles[-1])
    key = f"risk {chosen.identity} {saved and saved.file_id}"
    with main:
        target_place, yes_place, group_place = st.columns(3)
        target = target_place.selectbox("What came true", titles, titles.index(start.target), key=f"{key} target")
        with yes_place:
            outcome = _outcome(chosen, start, target, f"{key} {target}")
        group = titles.index(start.sensitive) if start.sensitive else None
        sensitive = group_place.selectbox(
            "Compare groups by", titles, group, placeholder="No groups", help=GROUP_HELP, key=f"{key} group"
        )
        usual = f"Is the {target} {outcome.get('threshold') or quoted(outcome['positive'], 200)}?"
        question = st.text_input(
            "Question, to be answered yes or no", start.question, placeholder=usual, key=f"{key} q"
        )
        others = [title for title in titles if title != target]
        told = [title for title in start.features or others if title not in (target, split_column(source))]
        features = st.multiselect(
            "What the model is told", others, told, placeholder="Every other column", key=f"{key} {target} features"
        )
    with wording:
        fields = {
            "question": question.strip() or usual,
            "target": target,
            "features": features,
            "sensitive": sensitive or "",
            **outcome,
            **_wording(source, start, key),
        }
        task = validate_fields(RiskTask, start.model_dump(exclude={"positive", "threshold"}) | fields, "The task")
        layout.download("This task (TOML)", "task.toml", task.to_toml)
    return task


def _outcome(chosen: TableChoice, start: RiskTask, target: str, key: str) -> dict[str, str]:
    def look() -> tuple[list[str], bool]:
        column = cells.column_texts(chosen.source, target)
        return classes_in(column), bool(to_numbers(column[column != ""]).notna().mean() > 0.5)

    classes, numeric = remembered("risk-classes", (chosen.identity, target), look)
    same = target == start.target
    if (same and start.threshold) or (numeric and len(classes) > 2 and not (same and start.positive)):
        usual = start.threshold if same and start.threshold else f">{classes[len(classes) // 2]}"
        typed = st.text_input("Counts as yes", usual, help="A comparison, such as >50000.", key=f"{key} threshold")
        return {"threshold": typed.strip() or usual}
    offered = list(dict.fromkeys([*([start.positive] if same and start.positive else []), *reversed(classes)]))
    return {"positive": st.selectbox("Counts as yes", offered[:_MAX_OFFERED], key=f"{key} positive") or ""}


def _wording(source: Source, start: RiskTask, key: str) -> dict[str, Any]:
    description = st.text_input(
        "Who or what the rows are", start.description, placeholder="Each case is a patient.", key=f"{key} description"
    )
    columns: dict[str, dict[str, Any]] = {title: {"description": "", "values": {}} for title in source.columns}
    population: dict[str, list[str]] = {}
    left, middle, right = st.columns(3)
    with left:
        st.caption('Columns in plain words, to complete "The … is".')
        rows = [(title, start.columns[title].description if title in start.columns else "") for title in columns]
        for title, said in _edit_table(source, rows, ["Call it"], f"{key} columns"):
            columns[title]["description"] = said
    with middle:
        st.caption('Codes in plain words, such as "F" as "female".')
        names = [(title, *pair) for title, column in start.columns.items() for pair in column.values.items()]
        for title, value, said in _edit_table(source, names, ["Value", "Call it"], f"{key} values"):
            columns[title]["values"] |= {value: said} if said else {}
    with right:
        st.caption("Keep only rows with a value, or within a bound such as >=30.")
        rows = [(title, value) for title, values in start.population.items() for value in values]
        for title, value in _edit_table(source, rows, ["Keep"], f"{key} population"):
            if value:
                population.setdefault(title, []).append(value)
    worded = {title: column for title, column in columns.items() if any(column.values())}
    return {"description": description, "columns": worded, "population": population}


def _edit_table(source: Source, rows: list[Any], headers: list[str], key: str) -> list[list[str]]:
    """The lines that name a column."""
    frame = st.data_editor(
        pd.DataFrame(rows, columns=["Column", *headers], dtype="str"),
        column_config={"Column": st.column_config.SelectboxColumn(options=list(source.columns))},
        num_rows="dynamic",
        hide_index=True,
        height=250,
        key=key,
    )
    return [[title, *map(str.strip, rest)] for title, *rest in frame.fillna("").to_numpy().tolist() if title]
