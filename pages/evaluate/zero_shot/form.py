"""What to compare, and the button that starts it."""

import math
from typing import Any, get_args

import streamlit as st

from pages.evaluate import layout
from pages.evaluate.zero_shot.results import STARTED
from pages.frame import guard
from pages.widgets import run_card, visitor
from pages.widgets.corpus_picker import cache_key
from pages.widgets.plain import plain, sentences, showing_errors
from pages.widgets.uploads import on_disk, several_files
from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.evaluators.zero_shot import queries
from pyhighlights_core.evaluators.zero_shot.launch import Scoring, start_zero_shot
from pyhighlights_core.evaluators.zero_shot.rows import Rows
from pyhighlights_core.wording import count, quoted

_NAMES, _TYPED, _FILES = "The class names", "Typed here", "From a file"
_NO_PROMPT = "(no prompt)"
_PROMPTS = ["This text is about", "This is", "The subject is", _NO_PROMPT]
_SCORINGS = {"pair": "Each class on its own", "softmax": "Shared between the classes (softmax)"}
# A few minutes on one core, with the default model.
_PAIRS_AT_FIRST, _FEWEST_TEXTS = 2000, 20
_MAX_MODELS, _USUAL_CLASSES = 5, 4
_HELP = {
    "queries": "A query says in a few words what a class means. A class may have several, and scores its best.",
    "prompts": "A prompt goes before each query to make a sentence of it. Type to add your own.",
    "model": "A model for natural language inference (NLI): it judges whether one sentence follows from another.",
    "texts": "Fewer is quicker. The sample is stratified by class, and its scores are cached.",
    "scoring": "On its own, a class scores entailment against contradiction. Shared, a text's scores add up to 1.",
}


def render(corpus: Corpus) -> None:
    rows = _rows(cache_key(corpus), corpus)
    st.caption(
        f"The model reads each text beside a sentence about each class, and says whether it fits. {_HELP['queries']}"
    )
    if rows.notes:
        st.caption(sentences(rows.notes))
    sets = _query_sets(rows) if rows.classes else _own_classes(rows)
    prompt_column, size_column = st.columns([3, 1])
    prompts = prompt_column.multiselect(
        "Prompts", _PROMPTS, _PROMPTS[0], accept_new_options=True, help=_HELP["prompts"], key="zero-shot-prompts"
    )
    prompts = ["" if prompt == _NO_PROMPT else prompt for prompt in prompts] or [""]
    at_first = min(len(rows), max(_FEWEST_TEXTS, _PAIRS_AT_FIRST // (len(rows.classes) or _USUAL_CLASSES)))
    size = size_column.number_input(
        f"Texts to score, of {len(rows):,}",
        1,
        len(rows),
        at_first,
        help=_HELP["texts"],
        key=f"zero-shot-size {corpus.fingerprint}",
    )
    first = visitor.model_field("Model", "nli", "zero-shot-model-0", _HELP["model"])
    with st.expander("Expert settings"):
        models = list(dict.fromkeys(filter(None, [first, *_other_models()])))
        scoring = st.radio(
            "Scores", get_args(Scoring), format_func=_SCORINGS.__getitem__, horizontal=True, help=_HELP["scoring"]
        )
        device = layout.device_field("zero-shot")

    runs = len(models) * len(sets) * len(prompts)
    if runs:
        (first_class, first_query), *_ = sets[0].entries
        example = queries.hypothesis(prompts[0], first_query)
        pairs = size * len(models) * len(prompts) * sum(len(one.entries) for one in sets)
        asked = f"For the class {quoted(first_class)}, the model is asked: {quoted(example, 150)}."
        st.caption(plain(f"{asked} {count(runs, 'run')}, {count(pairs, 'pair')} of a text and a query."))
    if layout.start_button("zero-shot", bool(runs)):
        _start(corpus, models=models, queries=sets, prompts=prompts, scoring=scoring, sample=size, device=device)


@guard.action(lambda corpus, **settings: (corpus.fingerprint, settings), "Starting…")
def _start(corpus: Corpus, **settings: Any) -> guard.Done:
    # A row of the table of scores is what costs time here.
    rows = settings["sample"] * max(len(one.entries) for one in settings["queries"])
    visitor.allow_work(rows=rows, runs=math.prod(len(settings[name]) for name in ("models", "queries", "prompts")))
    runs = start_zero_shot(corpus, workspace=visitor.workspace(), **settings)
    return run_card.started(runs, then=lambda: st.session_state.update({STARTED: [run.id for run in runs]}))


@st.cache_resource(max_entries=visitor.cache_entries(4), show_spinner=False)
def _rows(key: tuple[str, str], _corpus: Corpus) -> Rows:
    return Rows.of(_corpus)


def _query_sets(rows: Rows) -> list[queries.QuerySet]:
    """Empty, below a message, until every chosen set can be used."""
    numbered, key = queries.only_numbers(rows.classes), rows.corpus.fingerprint
    chosen = st.pills(
        "Queries: choose several to compare them",
        [_NAMES, _TYPED, _FILES],
        default=_FILES if numbered else _NAMES,
        selection_mode="multi",
        key=f"zero-shot-sources {key}",
    )
    typed, uploads = "", []
    if _TYPED in chosen:
        lines = "\n".join(f"{name}: {'' if numbered else name}" for name in rows.classes)
        label = "One query a line, after its class and a colon. Repeat a class to give it more."
        typed = st.text_area(label, lines, height=min(360, 90 + 24 * len(rows.classes)), key=f"zero-shot-typed {key}")
    if _FILES in chosen:
        label = 'A table with the columns "query" and "label\\_ids" (its class). Each file is one set of queries.'
        uploads = several_files(label, key=f"zero-shot-files {key}")
    with showing_errors(), on_disk(*uploads) as paths:
        sets = [queries.query_set(None, rows.classes)] if _NAMES in chosen else []
        sets += [queries.parse_typed(typed, rows.classes)] if _TYPED in chosen else []
        sets += map(queries.read_queries, paths)
        if not sets:
            why = "These classes are only numbers, so the model needs words for them. " if numbered else ""
            st.info(f"{why}Upload a file of queries, or type them.")
            return []
        sets, _, notes = queries.match_classes(sets, rows)
        for note in notes:
            st.caption(sentences([note]))
        return sets
    return []


def _own_classes(rows: Rows) -> list[queries.QuerySet]:
    """For a corpus with no labels. Empty until there are two."""
    typed = st.text_area(
        "These texts have no labels. Name the classes to sort them into, one a line.",
        placeholder="billing\ndelivery: a parcel that is late or lost",
        help="After a class and a colon you may describe it. Repeat a class to give it more descriptions.",
        key=f"zero-shot-classes {rows.corpus.fingerprint}",
    )
    with showing_errors():
        own = queries.parse_typed(typed, ())
        if len({name for name, _ in own.entries}) > 1:
            return queries.match_classes([own], rows)[0]
    return []


def _other_models() -> list[str]:
    number = st.number_input("Models to compare", 1, _MAX_MODELS, key="zero-shot-models", width=200)
    return [
        visitor.model_field(f"Model {place + 1}", "nli", f"zero-shot-model-{place}", _HELP["model"], "")
        for place in range(1, number)
    ]
