"""What will be trained, and the button that starts it."""

from dataclasses import replace

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from pages.audit.fix.desk import MANY, TAB, open_view
from pages.frame import guard
from pages.train import grid_form, knowledge_form, settings_form
from pages.widgets import visitor
from pages.widgets.choice import AWAITED_RUN
from pages.widgets.corpus_picker import cache_key
from pages.widgets.plain import plain, sentences
from pages.widgets.run_card import started
from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.models.registry import METHODS
from pyhighlights_core.runs.manifest import LEAK_UNKNOWN, Manifest
from pyhighlights_core.runs.run import Run
from pyhighlights_core.training.grid import MAX_SEEDS, Grid
from pyhighlights_core.training.launch import plan_manifests, start_labels, start_manifests
from pyhighlights_core.training.plan import Plan, plan_training
from pyhighlights_core.training.yes_or_no import LabelQuestions
from pyhighlights_core.wording import count, listing

_SEEDS_HELP = "Each seed trains the model again from another random start. Three or more show how much is luck."
_METHODS_HELP = "  \n".join(f"**{info.title}:** {info.idea}" for info in METHODS.values())
_DEFAULT_MODEL = "Attention over pretrained word vectors selects the words that give the answer."
_LABELS_AT_FIRST = 3
_WAYS = ("One model", "Compare several", "From a TOML file")


def render(corpus: Corpus) -> None:
    if not corpus.classes:
        st.info("This corpus has no labels to learn from. Bring a model below, or score it zero-shot on Evaluate.")
        return
    questions = _questions(cache_key(corpus), corpus) if corpus.multi_label else None
    labels = _chosen_labels(questions) if questions else []
    if questions and not labels:
        st.info("Choose at least one label.")
        return
    plan = _label_plan(cache_key(corpus), labels[0], questions) if questions else _plan(cache_key(corpus), corpus)
    leaks = bool(plan.leak_warning)
    if leaks:
        # The audit of a file with no splits has seen no leak.
        opening = "Once it is split, this" if len(corpus.splits) == 1 else "This"
        st.warning(f"**{opening} corpus leaks.** {plain(plan.leak_warning)}", icon=":material/warning:")
    for note in (note for note in plan.notes if note.code == LEAK_UNKNOWN):
        st.warning(sentences([note]), icon=":material/help:")
    # A file could ask for any size of model.
    ways = _WAYS[:2] if visitor.demo() else _WAYS
    usual, methods = st.container(), st.expander("Choose another method, or compare several")
    way = methods.segmented_control("What to train", ways, default=ways[0], required=True, label_visibility="collapsed")
    grid = grid_form.uploaded_grid() if way == _WAYS[2] else _typed_grid(plan, way == _WAYS[1], usual, methods)
    if grid is None:
        return
    manifests = plan_manifests(plan, grid)
    if len(labels) > 1:
        st.markdown(f"**{count(len(labels) * len(manifests), 'run')}**. Results puts them in one table.")
    elif len(manifests) > 1:
        names = listing((manifest.name for manifest in manifests), 12)
        st.markdown(f"**{count(len(manifests), 'run')}** of {count(len(grid.seeds), 'seed')} each: {plain(names)}.")
    notes = manifests[0].notes if len(manifests) == 1 else plan.notes
    st.caption(sentences(note for note in notes if note.code != LEAK_UNKNOWN))

    with st.container(horizontal=True):
        fixing = leaks and st.button("Fix it first", type="primary", icon=":material/build:")
        label = "Start anyway" if leaks else "Start"
        start = st.button(label, type="secondary" if leaks else "primary", icon=":material/play_arrow:")
    if fixing:
        open_view(MANY)
        st.switch_page("pages/audit/page.py", query_params={"corpus": st.session_state["corpus"], "tab": TAB})
    if start and questions:
        _start_labels(questions, replace(grid, for_label=labels), manifests)
    elif start:
        _start(plan, manifests)


def _chosen_labels(questions: LabelQuestions) -> list[str]:
    return st.multiselect(
        "A text here may have several labels. Each that you choose gets a run, which answers yes or no.",
        list(questions.texts),
        list(questions.texts)[:_LABELS_AT_FIRST],
        lambda label: f"{label} ({questions.texts[label]:,})",
        help="In brackets: the training texts that have it.",
    )


@guard.action(lambda plan, manifests: [manifest.model_dump(exclude={"created"}) for manifest in manifests])
def _start(plan: Plan, manifests: list[Manifest]) -> guard.Done:
    _allow_work(plan.corpus, manifests)
    return _started(start_manifests(plan.corpus, manifests, visitor.workspace()))


@guard.action(lambda questions, grid, manifests: (questions.corpus.fingerprint, repr(grid)))
def _start_labels(questions: LabelQuestions, grid: Grid, manifests: list[Manifest]) -> guard.Done:
    """`manifests` are those of one label."""
    _allow_work(questions.corpus, manifests * len(grid.for_label))
    return _started(start_labels(questions, grid, visitor.workspace()))


def _allow_work(corpus: Corpus, manifests: list[Manifest]) -> None:
    visitor.allow_work(
        rows=sum(corpus.sizes.values()),
        epochs=max(manifest.settings["epochs"] for manifest in manifests),
        runs=sum(len(manifest.seeds) for manifest in manifests),
    )


def _started(runs: list[Run]) -> guard.Done:
    return started(runs, then=lambda: st.session_state.update({AWAITED_RUN: runs[0].id}))


def _typed_grid(plan: Plan, several: bool, usual: DeltaGenerator, methods: DeltaGenerator) -> Grid | None:
    """None while something that it needs is still to be chosen."""
    about, seeds_column, name_column = usual.columns([3, 1, 2], vertical_alignment="bottom")
    titles = {name: info.title for name, info in METHODS.items()}
    if several:
        proposed = [name for name in METHODS if name in ("fr", "mcd", "grat")]
        models = methods.multiselect("Methods", list(METHODS), proposed, titles.__getitem__, help=_METHODS_HELP)
    else:
        models = [methods.selectbox("Method", list(METHODS), format_func=titles.__getitem__, help=_METHODS_HELP)]
    seeds = seeds_column.number_input("Number of seeds", 1, MAX_SEEDS, 1, help=_SEEDS_HELP)
    name = name_column.text_input("Name of the run", placeholder="After the corpus and the method", key="run-name")
    if not models:
        st.info("Choose at least one method.")
        return None
    varied = grid_form.varied_settings(plan) if several else {}
    changes = {**settings_form.render(plan, models, without=varied), **varied}
    if several:
        about.markdown(plain(f"{listing(titles[model] for model in models)}, on the same texts."))
    elif plan.settings(changes, models[0]).word_encoder:
        about.markdown(_DEFAULT_MODEL, help="For FR's own network, choose another recipe under Expert settings.")
    else:
        info = METHODS[models[0]]
        about.markdown(plain(f"{info.title}: {info.idea} {info.advice}"), help=plain(info.citation))
    if "grounded" not in models:
        return Grid(models, range(seeds), changes, name)
    entries, links = knowledge_form.render(plan.corpus)
    return Grid(models, range(seeds), changes, name, entries, links) if entries and links else None


@st.cache_resource(max_entries=10, show_spinner="Looking at the corpus…")
def _plan(key: tuple[str, ...], _corpus: Corpus) -> Plan:
    return plan_training(_corpus)


@st.cache_resource(max_entries=4, show_spinner="Looking at the corpus…")
def _questions(key: tuple[str, ...], _corpus: Corpus) -> LabelQuestions:
    return LabelQuestions(_corpus)


@st.cache_resource(max_entries=4, show_spinner="Looking at the corpus…")
def _label_plan(key: tuple[str, ...], label: str, _questions: LabelQuestions) -> Plan:
    return _questions.plan(label)
