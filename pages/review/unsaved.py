"""Words that were clicked in other texts. They may be a question to the predictor, so are never saved unasked."""

import streamlit as st

from pages.frame import guard
from pages.review import reviewer
from pages.review.queues import open_text
from pages.widgets import visitor
from pages.widgets.choice import remember
from pages.widgets.corpus_picker import stored_corpus
from pages.widgets.plain import plain
from pyhighlights_core.review.in_progress import Address, Drafts
from pyhighlights_core.runs.run import Run
from pyhighlights_core.wording import count


def render(run: Run, place: str, apart_from: Address | None = None) -> None:
    """`place` tells the page's buttons from a dialog's."""
    drafts = Drafts(run, reviewer.name(), visitor.browser_id())
    left = [address for address in drafts.read() if address != apart_from]
    if not left:
        return
    first = left[0]
    more = f" and {count(len(left) - 1, 'other text')}" if len(left) > 1 else ""
    with st.container(horizontal=True, vertical_alignment="center", border=True):
        where = (
            plain(
                stored_corpus(str(run.workspace_root), run.corpus_fingerprint).provenance.name(
                    first.split, first.sample_id
                )
            )
            + more
        )
        st.markdown(f":orange-badge[:material/edit: Not saved] The words that you clicked in {where}.", width="stretch")
        if st.button("Go to it", f"{place}-open-unsaved"):
            remember("seed", str(first.seed))
            remember("split", first.split)
            open_text(first.sample_id)
            st.rerun()
        st.button("Discard", f"{place}-discard-unsaved", on_click=_discard, args=[drafts, left])


@guard.callback
def _discard(drafts: Drafts, addresses: list[Address]) -> None:
    drafts.discard_drafts(addresses)
