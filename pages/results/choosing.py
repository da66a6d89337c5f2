"""Which runs the page is about. The URL holds a run, and with it its corpus. A link may name a corpus instead."""

from collections.abc import Sequence

import streamlit as st

from pages.widgets.choice import linked_choice, open_awaited_run, remember, steady_choice
from pyhighlights_core.errors import InputError
from pyhighlights_core.results.entries import Entry, Group
from pyhighlights_core.results.table import best_run
from pyhighlights_core.runs.store import Workspace
from pyhighlights_core.wording import count

# The session key of the tab to open next. The tabs' own key cannot be set once they are drawn.
NEXT_VIEW = "next-results-view"


def choose_group(groups: Sequence[Group]) -> Group:
    by_key = {group.key: group for group in groups}
    of_run = {entry.run.id: group for group in groups for entry in group.entries}
    if "corpus" not in st.query_params:
        open_awaited_run(of_run)
    wanted = st.query_params.get("run") or st.session_state.get("run")
    if wanted not in of_run and wanted != st.session_state.get("run"):
        st.toast("The link names a run that is not here.", icon=":material/link_off:", duration="long")
    if (fingerprint := st.query_params.pop("corpus", None)) and st.query_params.get("run") not in of_run:
        if linked := _on_corpus(groups, fingerprint):
            wanted = best_run(linked).run.id
        else:
            st.toast("The link names a corpus that has no results here.", icon=":material/link_off:", duration="long")
    current = str(wanted) if wanted in of_run else best_run(groups[0]).run.id
    remember("run", current)
    steady_choice(
        "Corpus",
        "run",
        {key: f"{_title(group)} · {count(len(group.entries), 'run')}" for key, group in by_key.items()},
        of_run[current].key,
        lambda key: remember("run", best_run(by_key[key]).run.id),
        key="results-corpus",
        help="Scores hold only for the same texts and labels, so each corpus has a table of its own.",
    )
    return of_run[current]


def _on_corpus(groups: Sequence[Group], fingerprint: str) -> Group | None:
    """Its own table, else that of a sample or a copy: training stores the splits that it cuts as one."""
    own = [group for group in groups if fingerprint in (group.key[:16], group.entries[0].manifest.corpus)]
    copies = (group for group in groups if _stored(group)[1] == fingerprint)
    return min(own, key=lambda group: bool(group.scope)) if own else next(copies, None)


def _title(group: Group) -> str:
    """As the other pages call the corpus, which tells a repaired copy from its original."""
    stored = "" if group.entries[0].yes_or_no else _stored(group)[0]
    return stored + group.scope if stored else group.title


def _stored(group: Group) -> tuple[str, str]:
    entry = group.entries[0]
    corpus = entry.manifest.corpus
    return _title_and_parent(str(entry.run.workspace_root), corpus) if corpus else ("", "")


@st.cache_data(max_entries=2000, show_spinner=False)
def _title_and_parent(root: str, fingerprint: str) -> tuple[str, str]:
    try:
        record = Workspace(root).record(fingerprint)
    except InputError:
        return "", ""
    return record.title, record.steps[-1].parent if record.steps else ""


def choose_entry(label: str, name: str, entries: Sequence[Entry]) -> Entry:
    by_id = {entry.run.id: entry for entry in entries}
    return by_id[linked_choice(label, name, {key: entry.run.title for key, entry in by_id.items()})]


def choose_seed(seeds: Sequence[int]) -> int:
    if len(seeds) == 1:
        return seeds[0]
    with st.container(width=120):
        return int(linked_choice("Seed", "seed", {str(seed): str(seed) for seed in seeds}))


def open_run(run_id: str) -> None:
    remember("run", run_id)
    st.session_state[NEXT_VIEW] = "One run"
