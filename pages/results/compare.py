"""Whether two runs on the same texts really differ."""

import streamlit as st

from pages.results import loaded
from pages.results.choosing import NEXT_VIEW, choose_entry
from pages.widgets.choice import remember
from pages.widgets.plain import plain
from pyhighlights_core.figures.results import differences_figure
from pyhighlights_core.metrics import intervals
from pyhighlights_core.results import comparison
from pyhighlights_core.results.columns import title
from pyhighlights_core.results.entries import Entry, Group
from pyhighlights_core.results.pairing import before_and_after, rivals
from pyhighlights_core.runs.run import Run


def offer(group: Group, every: list[Entry]) -> None:
    """The way from a table to the runs on the same texts that stand in another, as after corrections."""
    if pair := before_and_after(group, every):
        before, after = (entry.run for entry in pair)
        later, earlier = map(plain, comparison.distinct_names(after, before))
        with st.container(horizontal=True, vertical_alignment="center", border=True):
            st.markdown(
                f"{later} ran on a later version of the corpus than {earlier}, with the same test texts.",
                width="stretch",
            )
            if st.button("Did it get better?", icon=":material/compare_arrows:"):
                _open(after, before)


def _open(first: Run, second: Run) -> None:
    remember("run", first.id)
    remember("against", second.id)
    st.session_state[NEXT_VIEW] = "Compare two"
    st.rerun()


def render(group: Group, every: list[Entry]) -> None:
    entries = [entry for section in group.sections for entry in section.entries]
    if not entries[0].manifest.corpus:
        st.info("These runs predict no classes. Their reports on the Evaluate page compare them with a baseline.")
        return
    left, right = st.columns(2)
    with left:
        first = choose_entry("First run", "run", entries)
    if not (others := rivals(first, [*entries, *every])):
        st.info("No other run answers the same question on its texts. Train another, or import predictions for them.")
        return
    with right:
        second = choose_entry("Second run", "against", others)
    found, cautions = loaded.compared(first, second)
    st.markdown(f"**{plain(comparison.verdict(found, first.run, second.run))}**")
    if found.empty:
        return
    if words_kept := comparison.words_kept(found, first.run, second.run):
        st.markdown(plain(words_kept))
    st.dataframe(comparison.readable(found, first.run, second.run), hide_index=True)
    if cautions:
        st.info("\n".join(f"- {plain(caution)}" for caution in cautions))
    st.plotly_chart(differences_figure(found, list(map(title, found["metric"]))), config={"displayModeBar": False})
    st.caption(
        f"A paired bootstrap: the texts and the seeds were drawn anew {intervals.RESAMPLES:,} times, with the same "
        "texts for both runs. A gap is called real if its 95% interval leaves out zero."
    )
