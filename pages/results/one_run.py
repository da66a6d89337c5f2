"""One run in depth. Only the tabs that its kind can fill are offered."""

from collections.abc import Callable

import streamlit as st

from pages.results import calibration, manage, mistakes, shortcuts, slices, spans
from pages.results.choosing import choose_entry
from pages.widgets import run_card
from pages.widgets.plain import on_page, plain, sentences, showing_errors
from pyhighlights_core.results import summary
from pyhighlights_core.results.entries import Entry, Group

# Links from earlier releases name these tabs. Each is now a fold of another, with this key.
_FORMER_TABS = {
    "Leaks and artefacts": ("Slices", "leaks-and-artefacts"),
    "Positions and spans": ("Words", "positions-and-spans"),
}


def render(group: Group) -> None:
    picker, actions = st.columns([5, 4], vertical_alignment="bottom")
    with picker:
        entry = choose_entry("Run", "run", [entry for section in group.sections for entry in section.entries])
    run, can = entry.run, entry.run.capabilities
    state = run.state
    with actions, st.container(horizontal=True, horizontal_alignment="right"):
        manage.buttons(run, state)
    if state != "finished":
        run_card.heading(run)
    if state == "damaged":
        return
    if can.has_predictions and not can.has_report:
        st.markdown(plain(summary.headline(run)))
    for warning in filter(None, [entry.manifest.leak_warning, entry.manifest.leak_unknown, *run.warnings()]):
        st.warning(plain(on_page(warning)), icon=":material/warning:")
    if entry.manifest.comment:
        st.markdown(f"**Note:** {plain(entry.manifest.comment)}")
    if not can.has_model and entry.manifest.notes:
        st.caption(sentences(entry.manifest.notes))
    if can.has_report:
        query = {"part": entry.manifest.kind, "run": run.id}
        query |= {"corpus": entry.manifest.corpus} if entry.manifest.corpus else {}
        st.page_link("pages/evaluate/page.py", label="See its report", icon=":material/analytics:", query_params=query)
    if can.has_predictions:
        _evidence(entry)
        query = {"run": run.id, "split": entry.split}
        if st.button("Read its predictions", type="primary", icon=":material/arrow_forward:"):
            st.switch_page("pages/review/page.py", query_params=query)


def _words(entry: Entry) -> None:
    shortcuts.render_words(entry)
    if (folded := st.expander("Positions and spans", key="positions-and-spans", on_change="rerun")).open:
        with folded:
            spans.render(entry)


def _evidence(entry: Entry) -> None:
    selects = entry.run.capabilities.has_words and bool(entry.mean("selection_rate"))
    labelled = entry.mean("f1") is not None
    offered: list[tuple[str, bool, Callable[[Entry], None]]] = [
        ("Mistakes", True, mistakes.render),
        ("Slices", labelled, slices.render),
        ("Words", selects, _words),
        ("Probes", True, shortcuts.render_probes),
        ("Seeds", entry.run.capabilities.has_seeds or len(entry.seeds) > 1, mistakes.render_seeds),
        ("Calibration", labelled, lambda entry: calibration.render(entry.run)),
    ]
    sections = {name: draw for name, applies, draw in offered if applies}
    name, fold = _FORMER_TABS.get(st.query_params.get("evidence", ""), ("", ""))
    if name in sections:
        st.session_state.update({"evidence": name, fold: True})
    tabs = st.tabs(list(sections), key="evidence", on_change="rerun", bind="query-params")
    for tab, draw in zip(tabs, sections.values(), strict=True):
        if tab.open:
            with tab, showing_errors():
                draw(entry)
