"""Open a published corpus: download it, or take the archive that the user fetched."""

import streamlit as st

from pages.widgets import visitor
from pages.widgets.corpus_picker import switch_to
from pages.widgets.plain import plain, showing_errors
from pages.widgets.uploads import on_disk, several_files
from pyhighlights_core.datasets import PUBLISHED, builtin
from pyhighlights_core.hosting.policy import OWN_COPY
from pyhighlights_core.wording import listing


def render() -> None:
    if visitor.demo():
        st.info(f"Published corpora, such as HateXplain, are too large for this demo. {OWN_COPY}")
        return
    name = st.selectbox("Published corpus", list(PUBLISHED), format_func=lambda name: PUBLISHED[name].title)
    st.caption(plain(PUBLISHED[name].summary))
    if st.button("Download and open", type="primary", icon=":material/download:"):
        _download(name)
    st.caption(f"{PUBLISHED[name].megabytes} MB from its publisher, downloaded once and checked.")
    with st.expander("No download possible from here? Upload the file"):
        _upload_files(name)


def _download(name: str) -> None:
    bar = st.empty()

    def show(done: int, total: int) -> None:
        share = min(done / (total or PUBLISHED[name].megabytes * 1e6), 1.0)
        bar.progress(share, f"Downloading: {done / 1e6:,.1f} MB" if share < 1 else "Checking and unpacking…")

    with showing_errors(), st.spinner("Opening the corpus…"):
        # Any click stops the script at its next drawing, and the download with it.
        cancel = st.empty()
        cancel.button("Cancel", key="cancel-download")
        try:
            corpus = builtin(name, directory=visitor.workspace().root / "downloads", progress=show)
        finally:
            cancel.empty()
            bar.empty()
        switch_to(corpus)


def _upload_files(name: str) -> None:
    addresses = PUBLISHED[name].files
    links = listing(f"[{address.rpartition('/')[2]}]({address})" for address in addresses)
    st.markdown(f"Fetch {links} on any computer. Add what you get here, without unpacking it.")
    uploads = several_files("Downloaded files", key=f"archive-{name}")
    if st.button("Check and open", disabled=len(uploads) < len(addresses)):
        with showing_errors(), st.spinner("Checking and opening…"), on_disk(*uploads) as paths:
            switch_to(builtin(name, paths))
