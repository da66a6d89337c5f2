"""The settings as a form. Only what the user filled in is returned, so the rest follows the corpus and the method."""

import hashlib
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import streamlit as st

from pages.frame import guard
from pages.widgets import visitor
from pages.widgets.plain import sentences
from pages.widgets.schema_field import schema_field
from pages.widgets.uploads import one_file
from pyhighlights_core.corpus.corpus import SUGGESTED
from pyhighlights_core.errors import InputError
from pyhighlights_core.models.registry import METHODS
from pyhighlights_core.models.settings import MODEL_SETTINGS, PHRASE_SETTINGS, Settings
from pyhighlights_core.storage import replacing
from pyhighlights_core.training.artefacts import artefact_notes, artefact_phrases
from pyhighlights_core.training.plan import Plan
from pyhighlights_core.wording import count
from pyhighlights_core.workspace.shortcut_judgements import load_judgements

_FIELDS = Settings.model_fields
_SCHEMAS = Settings.model_json_schema()["properties"]
_OWN_CONTROLS = ("recipe", "supervised", "finetune", "hide_artefacts", *MODEL_SETTINGS, *PHRASE_SETTINGS)
# None of these can make a model large.
_IN_DEMO = ("sparsity", "epochs", "patience", "sparsity_weight", "contiguity_weight", "class_weights", "compact")
_ENCODERS = {
    "default": "Attention over pretrained word vectors",
    "scratch": "A GRU that learns its words from this corpus",
    "file": "A GRU over word vectors from a file (GloVe, word2vec)",
    "embeddings": "A GRU over a pretrained model's word vectors",
    "frozen": "A pretrained transformer, frozen",
    "tuned": "A pretrained transformer, fine-tuned",
}


def offered() -> list[str]:
    """The settings that are a number, a switch or a choice."""
    return [name for name in (_IN_DEMO if visitor.demo() else _FIELDS) if name not in _OWN_CONTROLS]


def render(plan: Plan, models: Sequence[str], without: Collection[str]) -> dict[str, Any]:
    values: dict[str, Any] = {}
    if plan.annotated and "supervised" not in without and not any(METHODS[model].evolved for model in models):
        # Corrections are made in order to be learnt from.
        corrected = SUGGESTED in plan.corpus.other_columns
        label = f"Learn from the gold highlights of {count(plan.annotated, 'training text')}"
        values["supervised"] = st.checkbox(label, corrected, help=_FIELDS["supervised"].description)
    values |= _taught_words(plan)
    with st.expander("Expert settings"):
        if "recipe" not in without:
            recipes = visitor.policy().recipes
            values["recipe"] = st.radio("Recipe", recipes, horizontal=True, help=_FIELDS["recipe"].description)
        if not visitor.demo():
            values |= _encoder_settings(len(models) == 1 and bool(plan.settings(values, models[0]).word_encoder))
        defaults = plan.settings(values if len(models) == 1 else {**values, "word_encoder": ""}, models[0])
        st.caption("An empty field takes the value shown in grey.")
        names = [name for name in offered() if name not in without and defaults.uses(name, models)]
        names.sort(key=lambda name: isinstance(getattr(defaults, name), bool))
        for start in range(0, len(names), 4):
            for column, name in zip(st.columns(4), names[start : start + 4], strict=False):
                with column:
                    values[name] = _field(name, getattr(defaults, name))
    return {name: value for name, value in values.items() if value is not None}


def _last_settings(plan: Plan) -> dict[str, Any]:
    """Of the corpus's newest training run, so that retraining does not forget what was taught."""
    for run in visitor.workspace().runs():
        with suppress(InputError):
            if run.manifest.kind == "training" and run.manifest.corpus_name == plan.corpus.name:
                return run.manifest.settings
    return {}


def _taught_words(plan: Plan) -> dict[str, Any]:
    values: dict[str, Any] = {}
    judgements = load_judgements(visitor.workspace(), plan.corpus)
    phrases, last = artefact_phrases(judgements), _last_settings(plan)
    hidden = f": {count(len(phrases), 'artefact')} known" if phrases else ""
    with st.expander(f"Teach it with words{hidden}"):
        for column, name in zip(st.columns(2), PHRASE_SETTINGS, strict=True):
            title, about = str(_FIELDS[name].title), _FIELDS[name].description
            before = ", ".join(phrase for phrase in last.get(name, ()) if phrase not in phrases)
            key, hint = f"set-{name}-{plan.corpus.name}", "Words or phrases, with commas"
            typed = column.text_input(title, before, placeholder=hint, help=about, key=key)
            values[name] = typed.strip() or None
        if phrases:
            values["hide_artefacts"] = st.checkbox("Hide artefacts", True, help=_FIELDS["hide_artefacts"].description)
        if values.get("hide_artefacts", True) and (notes := artefact_notes(judgements)):
            st.caption(sentences(notes))
    return {name: value for name, value in values.items() if value is not None}


def _encoder_settings(has_word_vectors: bool) -> dict[str, Any]:
    left, right = st.columns(2)
    hint = "Transformers are slow without a GPU. A pretrained model is downloaded once."
    choices = [name for name in _ENCODERS if has_word_vectors or name != "default"]
    encoder = left.selectbox("Encoder", choices, format_func=_ENCODERS.__getitem__, help=hint)
    with right:
        if encoder == choices[0]:
            return {}
        if encoder == "scratch":
            return {"encoder": "gru"}
        if encoder == "file":
            return {"embeddings": _vectors_file()}
        name = visitor.model_field("Hugging Face model", "encoder", key="train-encoder")
    return {"embeddings": name} if encoder == "embeddings" else {"encoder": name, "finetune": encoder == "tuned"}


def _vectors_file() -> str:
    typed = st.text_input("Path of the file") if visitor.may_type_paths() else ""
    if typed.strip():
        return str(visitor.readable_path(typed.strip()))
    if (upload := one_file("Word vectors", "vectors", help="Until one is given, the GRU learns its own.")) is None:
        return ""
    path = visitor.vectors_folder() / f"{hashlib.sha256(upload.getbuffer()).hexdigest()[:16]}.txt"
    if not path.exists():
        _store_vectors(path, upload.getbuffer())
    return str(path)


@guard.action(lambda path, content: path)
def _store_vectors(path: Path, content: memoryview) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(content)


def _field(name: str, default: Any) -> Any:
    if isinstance(default, bool):
        ticked = schema_field(_SCHEMAS[name], f"set-{name}-{default}", default)
        return None if ticked == default else ticked
    return schema_field(_SCHEMAS[name], f"set-{name}", placeholder=None if isinstance(default, str) else f"{default:g}")
