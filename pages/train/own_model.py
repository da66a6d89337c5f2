"""A model that the user already has, run over the corpus."""

import streamlit as st

from pages.frame import guard
from pages.widgets import run_card, visitor
from pages.widgets.choice import AWAITED_RUN
from pages.widgets.memo import remembered
from pages.widgets.plain import plain, sentences, showing_errors
from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.explain.classes import named_alike
from pyhighlights_core.explain.classifier_config import output_names
from pyhighlights_core.explain.launch import DEFAULT_METHOD, Explaining, plan_explaining, start_explaining
from pyhighlights_core.explain.own_model import Method
from pyhighlights_core.models.pretrained import resolve_model_path
from pyhighlights_core.runs.run import Run
from pyhighlights_core.wording import count, listing, quoted

_MODEL_HELP = "A text classifier: its name on huggingface.co, or the folder that holds it. No code of its own is run."
_METHODS: dict[Method, tuple[str, str]] = {
    "occlusion": ("Leave each word out", "Occlusion. It works for every model, and is quicker on short texts."),
    "integrated-gradients": ("Integrated gradients", "About as faithful, and quicker on texts of over 40 words."),
}
_COLUMNS = 3


def render(corpus: Corpus) -> None:
    """Folded, and the hub is asked only once it is open."""
    folded = st.expander("Or bring a model that you already have", key="own-model-form", on_change="rerun")
    if folded.open:
        with folded, showing_errors():
            _form(corpus)


def first_texts(run: Run) -> None:
    """On the card of a run that is still scoring words."""
    if run.finished_seeds and st.button("Read its first predictions", f"first-{run.id}", type="primary"):
        st.session_state.pop(AWAITED_RUN, None)
        st.switch_page("pages/review/page.py", query_params={"run": run.id})


def _form(corpus: Corpus) -> None:
    st.caption("It answers each test text, and each word is scored for or against that answer. Nothing is trained.")
    model = visitor.model_field("Hugging Face model", "classifier", "own-model", _MODEL_HELP)
    if not model:
        return
    outputs = remembered("own-model", model, lambda: output_names(resolve_model_path(model.strip())))
    classes = _classes(corpus, model, outputs)
    with st.expander("Expert settings"):
        method = st.radio(
            "How words are scored",
            list(_METHODS),
            list(_METHODS).index(DEFAULT_METHOD),
            lambda name: _METHODS[name][0],
            captions=[meaning for _, meaning in _METHODS.values()],
            key="own-method",
        )
        name = st.text_input("Name of the run", placeholder="After the corpus and the model", key="own-name")
    plan = None
    if classes is not None:
        asked = (corpus.fingerprint, corpus.name, model, classes, method, name)
        plan = remembered("own-plan", asked, lambda: plan_explaining(corpus, model, classes, method, name))
        notes = (note for note in plan.manifest.notes if note.code != "classes-mapped")
        st.caption(f"{count(plan.corpus.sizes['test'], 'text')} will be explained. {sentences(notes)}")
    if st.button("Explain it", "own-start", type="primary", icon=":material/play_arrow:", disabled=not plan) and plan:
        _start(plan)


def _classes(corpus: Corpus, model: str, outputs: list[str]) -> dict[str, str] | None:
    """The class of each output that no class is named like. None until all are chosen, since none is ever guessed."""
    unnamed = [output for output in outputs if corpus.classes and named_alike(output, corpus.classes) is None]
    answers = f"It answers {listing(map(quoted, outputs), 6, 'or')}."
    if not unnamed:
        st.markdown(plain(f"{answers} Your corpus has classes of those names." if corpus.classes else answers))
        return {}
    st.markdown(plain(f"{answers} Say which of your classes {'each' if len(unnamed) > 1 else 'this one'} stands for."))
    columns, chosen = st.columns(_COLUMNS), {}
    for position, output in enumerate(unnamed):
        # An output that is mapped to itself stays a class of its own.
        titles = {name: name for name in corpus.classes} | {output: "None of them"}
        chosen[output] = columns[position % _COLUMNS].selectbox(
            plain(f"{quoted(output)} stands for"),
            list(titles),
            None,
            titles.__getitem__,
            key=f"own-class {model} {corpus.classes} {output}",
            placeholder="Choose a class",
        )
    return None if None in chosen.values() else {output: str(name) for output, name in chosen.items()}


@guard.action(lambda plan: plan.manifest.model_dump(exclude={"created"}))
def _start(plan: Explaining) -> guard.Done:
    visitor.allow_work(rows=plan.corpus.sizes["test"])
    run = start_explaining(plan, visitor.workspace())
    return run_card.started([run], then=lambda: st.session_state.update({AWAITED_RUN: run.id}))
