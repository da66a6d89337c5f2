"""A run against its corpus's audit: the words that it selects most, and its scores on leaks and artefacts."""

import streamlit as st

from pages.results import loaded
from pages.widgets import probes, visitor
from pages.widgets.plain import plain
from pyhighlights_core.audit.shortcuts import Judgements, ShortcutResult, check_shortcuts
from pyhighlights_core.explain.probes.suspects import worth_probing
from pyhighlights_core.figures.results import top_words_figure
from pyhighlights_core.results import leaks, shortcuts
from pyhighlights_core.results.entries import Entry
from pyhighlights_core.workspace.shortcut_judgements import load_judgements

_SIDE_BY_SIDE = 3
_UNDECIDED_OFFERED = 10


def _scan(entry: Entry) -> ShortcutResult:
    return loaded.of_corpus(entry, "shortcuts", check_shortcuts)


def _suspects(entry: Entry) -> tuple[shortcuts.Suspects, Judgements]:
    judgements = load_judgements(visitor.workspace(), loaded.corpus(entry))
    audit = _scan(entry)
    return loaded.of_run(entry, ("suspects", judgements), lambda _: shortcuts.suspects(audit, judgements)), judgements


def render_words(entry: Entry) -> None:
    (suspects, judgements), classes = _suspects(entry), entry.manifest.classes
    tops = loaded.of_run(
        entry,
        ("words", judgements),
        lambda rows: {name: shortcuts.top_words(rows, label, suspects) for label, name in enumerate(classes)},
    )
    st.markdown(f"**{plain(shortcuts.words_sentence(list(tops.values()), _scan(entry).unknown))}**")
    shown = sorted(classes, key=lambda name: not tops[name]["shortcut"].any())[:_SIDE_BY_SIDE]
    if len(classes) > _SIDE_BY_SIDE:
        shown = st.multiselect("Classes", classes, shown, max_selections=_SIDE_BY_SIDE) or shown
    for column, name in zip(st.columns(len(shown)), shown, strict=True):
        column.markdown(f"When it predicts **{plain(name)}**")
        if tops[name].empty:
            column.caption("It never selects a word for this class.")
        else:
            column.plotly_chart(top_words_figure(tops[name]), key=f"words-{name}", config={"displayModeBar": False})
    st.caption("A shortcut gives the class away without being a reason for it, as a footer or a sender's name does.")
    _link_to_audit(entry)


def render_slices(entry: Entry) -> None:
    _leaks(entry)
    st.divider()
    suspects, judgements = _suspects(entry)
    scores = loaded.of_run(
        entry, ("artefacts", judgements), lambda rows: shortcuts.artefact_scores(rows, suspects, judgements)
    )
    st.markdown(f"**{plain(shortcuts.artefact_sentence(scores, _scan(entry).unknown))}**")
    if not scores.empty:
        st.dataframe(shortcuts.artefact_table(scores), hide_index=True)
    st.caption("An artefact points the wrong way in a text that holds it but has another label.")
    _link_to_audit(entry)


def _leaks(entry: Entry) -> None:
    if "train" not in loaded.corpus(entry).splits or entry.split == "train":
        st.markdown("**There are no separate training texts here, so leaks cannot be looked for.**")
        return
    leaked = loaded.of_corpus(entry, entry.split, lambda corpus: leaks.leaked_texts(corpus, entry.split))
    st.markdown(f"**{plain(leaks.leak_sentence(loaded.predictions(entry), leaked))}**")
    if leaked:
        scores = loaded.of_run(entry, "leaks", lambda rows: leaks.leak_scores(rows, leaked))
        st.dataframe(leaks.leak_table(scores), hide_index=True, width="content")
        st.caption("A model can remember a leaked text. The score on clean ones is the one to expect on new texts.")


def render_probes(entry: Entry) -> None:
    judgements, scan = load_judgements(visitor.workspace(), loaded.corpus(entry)), _scan(entry)
    found = worth_probing(scan, judgements)
    undecided = [one for one in scan.shortcuts if one.standing(judgements) in ("undecided", "weak")]
    undecided = [one for one in undecided if one not in found]
    probes.render(entry.run, found, undecided[:_UNDECIDED_OFFERED])


def _link_to_audit(entry: Entry) -> None:
    query = {"corpus": entry.run.corpus_fingerprint, "tab": "Shortcuts"}
    st.page_link("pages/audit/page.py", label="Judge shortcuts in Audit", icon=":material/flag:", query_params=query)
