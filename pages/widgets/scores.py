"""A run's scores."""

import streamlit as st

from pages.widgets.plain import on_page, plain
from pyhighlights_core.results import summary
from pyhighlights_core.results.columns import UNMEASURED
from pyhighlights_core.runs.run import Run


def headline(run: Run) -> None:
    st.markdown(plain(summary.headline(run)))
    if warning := run.manifest.leak_warning:
        st.markdown(f":orange-badge[:material/warning: Its corpus leaks] :small[{plain(warning)}]")
    if unknown := run.manifest.leak_unknown:
        st.markdown(f":violet-badge[:material/help: Cannot tell] :small[{plain(on_page(unknown))}]")
    for caution in summary.cautions(run):
        st.warning(plain(on_page(caution)), icon=":material/warning:")


def details(run: Run) -> None:
    st.table(summary.detail_table(run).map(plain), hide_index=True, border="horizontal")
    if len(by_class := summary.class_table(run)):
        st.dataframe(by_class, hide_index=True)


def table(run: Run) -> None:
    rows = summary.score_table(run)
    rows = rows.loc[:, (rows != UNMEASURED).any()]
    st.table(rows.map(plain), hide_index=True, border="horizontal")
    terms = [f"**{title}:** {meaning}" for title, meaning in summary.METRICS.values() if title in rows]
    if run.baselines():
        terms.append("The other lines are baselines: a simple model that reads every word, and words chosen blindly.")
    st.caption("  \n".join(terms))
