"""What a model will be asked, how often, and the button that starts it."""

from typing import Any

import streamlit as st

from pages.evaluate import layout
from pages.evaluate.risk import table_choice, task_form
from pages.frame import guard
from pages.widgets import run_card, visitor
from pages.widgets.memo import remembered
from pages.widgets.plain import plain, sentences
from pages.widgets.schema_field import schema_field
from pyhighlights_core.evaluators.risk.plan import RiskPlan, plan_risk
from pyhighlights_core.evaluators.risk.settings import METHODS, RiskSettings

RUN = "evaluation"
_SCHEMAS = RiskSettings.model_json_schema()["properties"]
_FIRST_ROWS, _TOKENS_A_ROW = 200, 32
_CHAT = {"Automatic": None, "On": True, "Off": False}


def render() -> None:
    chosen = table_choice.any_table()
    if chosen is None:
        return
    visitor.allow_work(rows=len(chosen.source), runs=0)
    task = task_form.render(chosen)
    model, key, settings = _model()
    method_place, rows_place, shots_place = st.columns([2, 1, 1])
    method = method_place.selectbox(
        "How to ask", list(METHODS), format_func=lambda name: f"{METHODS[name][0]}. {METHODS[name][1]}"
    )
    with rows_place:
        settings |= {"method": method, "rows": _field("rows", _FIRST_ROWS)}
    with shots_place:
        settings["shots"] = _field("shots")
    with st.expander("Expert settings"):
        settings |= _expert_settings(settings)
    plan = remembered(
        "risk-plan",
        (chosen.identity, task, model, settings),
        lambda: plan_risk(chosen.corpus or chosen.source, task, model, **settings),
    )
    if not model:
        st.info("Name a model.")
        return
    st.markdown("**The first prompt, exactly as the model gets it**")
    st.code(remembered("risk-preview", plan, plan.preview), language=None, wrap_lines=True, height=280)
    st.markdown(plain(plan.summary))
    st.caption(sentences([*plan.notes, "A prompt that was answered before is not sent again."]))
    name = st.text_input("Name of the run", placeholder=f"{plan.task.name}-risk", key="risk-name", width=400)
    if layout.start_button("risk"):
        _start(plan, key, name.strip())


@guard.action(lambda plan, key, name: (id(plan), key, name), "Starting…")
def _start(plan: RiskPlan, key: str, name: str) -> guard.Done:
    visitor.allow_work(rows=plan.requests * _rows_a_request(plan.settings))
    run = plan.start(name, key, workspace=visitor.workspace())
    return run_card.started([run], opens={RUN: run.id})


def _rows_a_request(settings: RiskSettings) -> int:
    """Each example is one more row to read, unless all prompts share them, and reasoning is as slow as many."""
    written = settings.max_tokens // _TOKENS_A_ROW if settings.method == "reasoning" else 0
    return 1 + written + (0 if settings.reuse_shots else settings.shots)


def _model() -> tuple[str, str, dict[str, Any]]:
    """Its name, its key, and the settings that say where it runs."""
    own = visitor.configured_address("model")
    places = ["On this computer", "At an OpenAI-compatible address"]
    if not visitor.may_type_addresses() or st.radio("Where the model runs", places, horizontal=True) == places[0]:
        meaning = "A language model, by its name on huggingface.co or its folder."
        return visitor.model_field("Model", "language", "risk-model", help=meaning), "", {}
    address_place, model_place, key_place = st.columns(3)
    address = visitor.reachable_address(address_place.text_input("Address", own, placeholder="https://…/v1"))
    model = model_place.text_input("Model's name there").strip()
    key = key_place.text_input("Key", type="password", help="Used for this run, and never stored.").strip()
    st.caption("The rows in the prompts are sent to this address.")
    return model if address else "", key, {"endpoint": address}


def _expert_settings(chosen: dict[str, Any]) -> dict[str, Any]:
    """Only those that would have an effect."""
    names = ["seed", "test_size", "val_size", "fit_rows", "false_positive_cost", "false_negative_cost", "threshold"]
    names += ["requests_per_minute", "retries", "timeout"] if chosen.get("endpoint") else ["device"]
    names += {"choice": ["both_orders"], "numeric": [], "reasoning": ["max_tokens", "thinking"]}[chosen["method"]]
    names += ["balance_shots", "reuse_shots"] if chosen["shots"] else []
    chat_place, system_place = st.columns([1, 3])
    chat, system = _SCHEMAS["chat"], _SCHEMAS["system_prompt"]
    values: dict[str, Any] = {
        "chat": _CHAT[chat_place.selectbox(chat["title"], list(_CHAT), help=chat["description"])],
        "system_prompt": system_place.text_input(system["title"], help=system["description"]),
    }
    columns = st.columns(4)
    for position, name in enumerate(names):
        with columns[position % len(columns)]:
            values[name] = _field(name)
    return {name: value for name, value in values.items() if value is not None}


def _field(name: str, start: int | None = None) -> Any:
    if name == "test_size":
        return schema_field(_SCHEMAS[name], "risk-test_size", placeholder="Automatic")
    return schema_field(_SCHEMAS[name], f"risk-{name}", start or _SCHEMAS[name]["default"])
