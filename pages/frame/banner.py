"""The line above every page that says whose workspace this is."""

import streamlit as st

from pages.frame import gate, guard
from pages.widgets import visitor
from pages.widgets.plain import plain
from pyhighlights_core.hosting import caps
from pyhighlights_core.hosting.showcase import Showcase


def render(page: str) -> None:
    if name := visitor.reviewer_name():
        with st.container(horizontal=True, horizontal_alignment="right", vertical_alignment="center"):
            st.caption(plain(f"Logged in as {name}"), width="content")
            st.button("Log out", type="tertiary", icon=":material/logout:", on_click=gate.log_out)
    elif demo := visitor.demo():
        with st.container(horizontal=True, vertical_alignment="center", key="banner"):
            st.markdown(
                f":blue-badge[Demo] Other visitors cannot see your work. It is deleted after {caps.IDLE_MINUTES} "
                "minutes without a click. Upload nothing confidential.",
                width="stretch",
                help=caps.SUMMARY,
            )
            runs = len(visitor.workspace().runs())
            if demo.showcase.has_failed:
                st.caption("The example runs could not be trained. The server's log says why.", width="content")
            elif not demo.showcase.is_trained:
                _await_training(demo.showcase, runs)
            if runs and page == "Audit" and st.button("Read a model's highlights", icon=":material/ink_highlighter:"):
                st.switch_page("pages/review/page.py")


@guard.fragment(run_every=2)
def _await_training(showcase: Showcase, runs: int) -> None:
    if showcase.is_trained or showcase.has_failed or len(visitor.workspace().runs()) != runs:
        st.rerun()
    st.caption("The example models are being trained. Each appears as it finishes.", width="content")
