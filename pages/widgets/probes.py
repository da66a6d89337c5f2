"""Does a run's model use a shortcut? The buttons that ask, the progress, and the answers."""

from collections.abc import Sequence
from dataclasses import replace

import streamlit as st

from pages.frame import guard
from pages.widgets import visitor
from pages.widgets.highlighted_text import show_html
from pages.widgets.plain import plain, show_error, showing_errors
from pyhighlights_core.audit.shortcuts import Shortcut
from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.errors import DamagedFile
from pyhighlights_core.explain.predictor import is_of_function, model_at_hand
from pyhighlights_core.explain.probes.job import cancel_probe, probe_status, start_probe
from pyhighlights_core.explain.probes.markup import example_html
from pyhighlights_core.explain.probes.probing import LONGEST_PHRASE, Request
from pyhighlights_core.explain.probes.result import Probe, overall_sentence
from pyhighlights_core.explain.probes.stored import read_probes
from pyhighlights_core.explain.probes.suspects import run_to_probe
from pyhighlights_core.hosting import caps
from pyhighlights_core.runs.run import Run
from pyhighlights_core.wording import count, quoted

_UNFOLDED = 5
_ICON = ":material/science:"
_METHOD = (
    "A probe adds a phrase to held-out texts, takes it out of those that hold it, and counts the answers that change. "
    "Harmless words of like length are the yardstick. Relying on real evidence is no fault."
)


def render(run: Run, suspects: Sequence[Shortcut], others: Sequence[Shortcut]) -> None:
    """All that was asked of `run`, and the suspects that were not yet. `others` that predict a class are folded."""
    can_ask = model_at_hand(run)
    # Before the answers are read, or one that arrives in between would not be drawn.
    is_idle, stored = can_ask and not probe_status(run).is_active, _stored(run)
    if not (stored or can_ask):
        st.markdown(f"**Cannot tell whether the model uses a shortcut.** {_why_no_model(run)}")
        return
    unasked = f"The audit has {count(len(suspects), 'suspect')}." if suspects else "The audit has no suspect."
    st.markdown(f"**{plain(overall_sentence(list(stored.values())) or f'Does the model use a shortcut? {unasked}')}**")
    st.caption(_METHOD)
    if can_ask and ({one.feature.key for one in suspects} - stored.keys() or not stored):
        label = "Probe every suspect" if suspects else "Try letter case, punctuation and a typo"
        _button(label, "probe-all", run, Request(), is_idle)
    if can_ask:
        _phrase_form(run, is_idle)
    _show_status(run, is_idle or not can_ask)

    lines = {one.feature.key: one for one in suspects}
    # The latest answer stands where its progress did.
    answered = [key for key, probe in reversed(stored.items()) if probe.kind != "invariance"]
    relied = [key for key in answered if stored[key].relies]
    keys = list(dict.fromkeys([*answered[:1], *relied, *lines, *answered]))
    lines |= {one.feature.key: one for one in others}
    _lines(run, keys[:_UNFOLDED], lines, stored, is_idle)
    if rest := [*keys[_UNFOLDED:], *(key for key in lines if can_ask and key not in keys)]:
        with st.expander(f"{len(rest):,} more"):
            _lines(run, rest, lines, stored, is_idle)
    if invariances := [probe for probe in stored.values() if probe.kind == "invariance"]:
        sensitive = sum(probe.relies for probe in invariances)
        with st.expander("Changes that should not matter" + f": {sensitive} did" * bool(sensitive)):
            for probe in invariances:
                _answer(probe)


def beside_shortcut(corpus: Corpus, shortcut: Shortcut) -> None:
    """For Audit. Nothing until the corpus has a run whose model can be asked."""
    if not (run := run_to_probe(visitor.workspace(), corpus)):
        return
    is_idle = not probe_status(run).is_active
    probe, key = _stored(run).get(shortcut.feature.key), shortcut.feature.key
    question = plain(f"Does the model of {quoted(run.manifest.name)} use it?")
    _show_status(run, is_idle)
    if probe:
        st.markdown(question)
        _answer(probe)
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(question, width="content", help=_METHOD)
        _button("Probe it", f"probe {key}", run, Request(feature=key, audited=corpus.fingerprint), is_idle)


def _lines(run: Run, keys: list[str], suspects: dict[str, Shortcut], stored: dict[str, Probe], is_idle: bool) -> None:
    for key in keys:
        with st.container(border=True):
            if key in stored:
                _answer(stored[key])
                continue
            with st.container(horizontal=True, vertical_alignment="center"):
                title = f"{suspects[key].feature.title} → {suspects[key].class_name}"
                st.markdown(f":gray-badge[Not probed] **{plain(title)}**", width="stretch")
                _button("Probe it", f"probe {key}", run, Request(feature=key), is_idle)


def _answer(probe: Probe) -> None:
    colour = "gray" if probe.cannot_tell else "red" if probe.relies else "green"
    st.markdown(f":{colour}-badge[{probe.verdict}] **{plain(probe.feature)}**  \n{plain(probe.sentence)}")
    if probe.details:
        st.caption(plain(probe.details))
    if examples := [example for trial in probe.trials for example in trial.examples]:
        with st.expander("Texts whose answer changed"):
            show_html("".join(map(example_html, examples)))


def _phrase_form(run: Run, is_idle: bool) -> None:
    with st.form("probe-phrase", border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        phrase = st.text_input("Probe any phrase", max_chars=LONGEST_PHRASE, placeholder="Sent from my phone")
        is_pressed = st.form_submit_button("Probe the phrase", icon=_ICON, disabled=not is_idle)
    if is_pressed:
        with showing_errors():
            _start(run, Request(phrases=[phrase]))


def _button(label: str, key: str, run: Run, request: Request, is_idle: bool) -> None:
    if st.button(label, key, icon=_ICON, disabled=not is_idle):
        with showing_errors():
            _start(run, request)


@guard.action(lambda run, request: (run.id, request))
def _start(run: Run, request: Request) -> guard.Done:
    visitor.allow_run(run)
    # One that is under way is in the queue already.
    visitor.allow_work(runs=0 if probe_status(run).is_active else 1)
    start_probe(run, replace(request, seconds=caps.PROBE_SECONDS) if visitor.demo() else request)
    return guard.Done()


@guard.callback
def _cancel(run: Run) -> None:
    cancel_probe(run)


def _show_status(run: Run, is_idle: bool) -> None:
    # Always a container, so that what is below keeps its place.
    with st.container():
        if not is_idle:
            _progress(run)
        elif failure := probe_status(run).failure:
            show_error(failure)


@guard.fragment(run_every=1)
def _progress(run: Run) -> None:
    if not (status := probe_status(run)).is_active:
        st.rerun()
    with st.container(horizontal=True, vertical_alignment="center"):
        st.progress(status.share, plain(f"{status.doing}…"))
        st.button("Cancel", "cancel-probe", on_click=_cancel, args=[run], icon=":material/stop:")


def _stored(run: Run) -> dict[str, Probe]:
    try:
        return {probe.key: probe for probe in read_probes(run)}
    except DamagedFile as error:
        show_error(error.note)
        return {}


def _why_no_model(run: Run) -> str:
    if is_of_function(run):
        return "Its model is a Python object. Probe it there, with `probe_run(run)`, and the answers appear here."
    return "This run has predictions, but no model here to ask."
