"""The ways to get a corpus in."""

import streamlit as st

from pages.audit import loading, published
from pages.widgets.corpus_picker import switch_to
from pyhighlights_core.datasets import builtin


def render() -> None:
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        st.markdown(
            "**New here?** The demo is a set of generated hotel reviews with faults planted in it.", width="stretch"
        )
        if st.button("Open the demo", type="primary", icon=":material/play_arrow:"):
            switch_to(builtin("demo"))
        if st.button("Open the toy corpus", help="Generated strings of letters with no faults, to test a method on."):
            switch_to(builtin("toy"))
    own, research = st.tabs(["Your own corpus", "A published corpus"])
    with own:
        loading.render()
    with research:
        published.render()
