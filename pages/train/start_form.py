"""What a run will do, and the button that starts it."""

from typing import Any, get_args

import streamlit as st

from pages.audit import leakage, repair
from pages.widgets.corpus_picker import cache_key
from pages.widgets.plain import plain
from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.training.launch import MOST_SEEDS, start_training
from pyhighlights_core.training.plan import Plan, plan_training
from pyhighlights_core.training.settings import MODELS, Settings

_SEEDS_HELP = "Each seed trains the model again from another random start. Three or more show how much is luck."


def render(corpus: Corpus) -> None:
    plan = _plan(cache_key(corpus), corpus)
    leaks = bool(plan.leak_warning)
    if leaks:
        st.warning(f"**This corpus leaks.** {plain(plan.leak_warning)}", icon=":material/warning:")

    method_column, seeds_column, name_column = st.columns([2, 1, 2])
    model = method_column.selectbox("Method", list(MODELS), format_func=MODELS.__getitem__)
    seeds = seeds_column.number_input("Seeds", 1, MOST_SEEDS, 1, help=_SEEDS_HELP)
    name = name_column.text_input("Name of the run", placeholder=f"{corpus.name}-{model}")
    with st.expander("Expert settings"):
        changes = _settings_form(plan)
    st.caption(plain(" ".join([*plan.notes, plan.sparsity_note(plan.settings(changes))])))

    with st.container(horizontal=True):
        if leaks and st.button("Repair it first", type="primary", icon=":material/build:"):
            repair.dialog(corpus, leakage.near_settings())
        label = "Start anyway" if leaks else "Start"
        start = st.button(label, type="secondary" if leaks else "primary", icon=":material/play_arrow:")
    if start:
        run = start_training(corpus, model=model, seeds=range(seeds), name=name, settings=changes)
        st.session_state["run"] = run.id


@st.cache_resource(max_entries=4, show_spinner="Reading the training split…")
def _plan(key: tuple[str, str], _corpus: Corpus) -> Plan:
    return plan_training(_corpus)


def _settings_form(plan: Plan) -> dict[str, Any]:
    fields = dict(Settings.model_fields)
    recipe_field = fields.pop("recipe")
    recipes = get_args(recipe_field.annotation)
    recipe = st.radio(str(recipe_field.title), recipes, horizontal=True, help=recipe_field.description)
    defaults, values = plan.settings({"recipe": recipe}), {"recipe": recipe}
    columns = st.columns(4)
    for position, (name, field) in enumerate(fields.items()):
        column, default = columns[position % len(columns)], getattr(defaults, name)
        # Keyed by corpus and recipe, since each has defaults of its own.
        title, key = str(field.title), f"{name}-{recipe}-{plan.corpus.fingerprint}"
        if isinstance(default, bool):
            values[name] = column.checkbox(title, default, key=key, help=field.description)
        elif isinstance(default, int):
            values[name] = column.number_input(title, value=default, key=key, help=field.description)
        else:
            step = 0.001 if 0 < default < 0.01 else 0.05
            values[name] = column.number_input(
                title, value=default, step=step, format="%g", key=key, help=field.description
            )
    return values
