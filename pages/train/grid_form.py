"""Settings to try several values of, typed or from a TOML file."""

import re
from dataclasses import replace
from typing import Any

import streamlit as st

from pages.train import settings_form
from pages.widgets import visitor
from pages.widgets.uploads import one_file
from pyhighlights_core.models.settings import MODEL_SETTINGS, SettingError, Settings, parse_settings
from pyhighlights_core.training.grid import Grid, read_grid
from pyhighlights_core.training.plan import Plan

_FIELDS = Settings.model_fields
_EXAMPLE = """\
models = ["fr", "mcd", "grat"]
seeds = [0, 1, 2]

[settings]
sparsity = [0.1, 0.2]   # a list is tried value by value
epochs = 10"""


def varied_settings(plan: Plan) -> dict[str, list[Any]]:
    names = [*(["supervised"] if plan.annotated else []), "recipe", *settings_form.offered()]
    chosen = st.multiselect(
        "Settings to vary",
        [name for name in names if name not in ("device", "executor", "baselines", "eval_x")],
        format_func=lambda name: str(_FIELDS[name].title),
        placeholder="None: compare the methods alone",
        help="Each method is trained with every combination. A switch is tried both on and off.",
    )
    varied: dict[str, list[Any]] = {}
    for name in chosen:
        default = getattr(plan.settings(), name)
        if isinstance(default, bool) or name == "recipe":
            varied[name] = [visitor.policy().recipes[0], "published"] if name == "recipe" else [False, True]
        else:
            typed = st.text_input(f"{_FIELDS[name].title}: values to try", placeholder=f"{default:g}, {default * 2:g}")
            varied[name] = re.findall(r"[^\s,;]+", typed) or [default]
            _check(name, varied[name])
    return varied


def _check(name: str, values: list[Any]) -> None:
    """Before the grid does, which would name the setting as a TOML file spells it."""
    try:
        for value in values:
            parse_settings({name: value})
    except SettingError as error:
        raise error.by_title() from error


def uploaded_grid() -> Grid | None:
    upload = one_file("A TOML file with the methods, seeds and settings", "grid-file", type="toml")
    if upload is None:
        st.code(_EXAMPLE, "toml")
        return None
    grid, policy = read_grid(upload.getvalue(), upload.name), visitor.policy()
    settings = dict(grid.settings)
    for key in settings.keys() & set(MODEL_SETTINGS):
        settings[key] = [name if name == "gru" else policy.model_name(name, "encoder") for name in settings[key]]
    knowledge = visitor.readable_path(grid.knowledge) if isinstance(grid.knowledge, str) else grid.knowledge
    return replace(grid, settings=settings, knowledge=knowledge)
