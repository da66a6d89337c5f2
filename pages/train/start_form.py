"""What a run will do, and the button that starts it."""

from typing import Any, get_args

import streamlit as st
from pydantic.fields import FieldInfo

from pages.audit import repair
from pages.train.run_list import DIALOG_OPEN
from pages.widgets.choice import AWAITED_RUN
from pages.widgets.corpus_picker import cache_key
from pages.widgets.plain import plain
from pyhighlights_core.audit.near.check import NearSettings
from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.runs.workspace import Workspace
from pyhighlights_core.training.launch import MOST_SEEDS, start_planned
from pyhighlights_core.training.plan import Plan, plan_training
from pyhighlights_core.training.settings import MODELS, Settings

_SEEDS_HELP = "Each seed trains the model again from another random start. Three or more show how much is luck."
# The form has no open bounds, so it stops this short of them.
_NEARLY_ZERO = 1e-6
_SCHEMAS = Settings.model_json_schema()["properties"]


def render(corpus: Corpus) -> None:
    plan = _plan(cache_key(corpus), corpus)
    leaks = bool(plan.leak_warning)
    if leaks:
        st.warning(f"**This corpus leaks.** {plain(plan.leak_warning)}", icon=":material/warning:")

    method_column, seeds_column, name_column = st.columns([2, 1, 2])
    model = method_column.selectbox("Method", list(MODELS), format_func=MODELS.__getitem__)
    seeds = seeds_column.number_input("Seeds", 1, MOST_SEEDS, 1, help=_SEEDS_HELP)
    name = name_column.text_input("Name of the run", placeholder=f"{corpus.name}-{model}", key="run-name")
    with st.expander("Expert settings"):
        changes = _settings_form(plan)
    st.caption(plain(" ".join([*plan.notes, plan.sparsity_note(plan.settings(changes))])))

    with st.container(horizontal=True):
        repairing = leaks and st.button("Repair it first", type="primary", icon=":material/build:")
        label = "Start anyway" if leaks else "Start"
        start = st.button(label, type="secondary" if leaks else "primary", icon=":material/play_arrow:")
    st.session_state[DIALOG_OPEN] = repairing
    if repairing:
        # With its splits cut, since that is where the leak was found.
        repair.dialog(plan.corpus, NearSettings())
    if start:
        run = start_planned(plan, model, range(seeds), name, changes, Workspace())
        st.session_state[AWAITED_RUN] = run.id


@st.cache_resource(max_entries=4, show_spinner="Looking at the corpus…")
def _plan(key: tuple[str, str], _corpus: Corpus) -> Plan:
    return plan_training(_corpus)


def _settings_form(plan: Plan) -> dict[str, Any]:
    """Only what the user filled in, so that it outlasts a change of corpus and the rest follows the new one."""
    fields = dict(Settings.model_fields)
    recipe_field = fields.pop("recipe")
    recipes = get_args(recipe_field.annotation)
    recipe = st.radio(str(recipe_field.title), recipes, horizontal=True, help=recipe_field.description)
    defaults, values = plan.settings({"recipe": recipe}), {"recipe": recipe}
    st.caption("An empty field takes the value shown in grey.")
    columns = st.columns(4)
    for position, (name, field) in enumerate(fields.items()):
        with columns[position % len(columns)]:
            values[name] = _field(name, field, getattr(defaults, name))
    return {name: value for name, value in values.items() if value is not None}


def _field(name: str, field: FieldInfo, default: float) -> float | None:
    if isinstance(default, bool):
        return st.checkbox(str(field.title), default, key=f"set-{name}-{default}", help=field.description)
    bounds = _SCHEMAS[name]
    kind = type(default)
    return st.number_input(
        str(field.title),
        kind(bounds["minimum"] if "minimum" in bounds else bounds["exclusiveMinimum"] + _NEARLY_ZERO),
        kind(bounds["maximum"] if "maximum" in bounds else bounds["exclusiveMaximum"] - _NEARLY_ZERO),
        value=None,
        format="%g" if kind is float else None,
        placeholder=f"{default:g}",
        key=f"set-{name}",
        help=field.description,
    )
