"""For Review: the training texts nearest in meaning to the one on screen."""

import streamlit as st

from pages.widgets import visitor
from pages.widgets.plain import plain
from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.evaluators.retrieval.encoder import SentenceEncoder, nearest_examples

_SHOWN, _FIRST_CHARACTERS = 5, 600


def render(corpus: Corpus, text: str, key: str) -> None:
    """Call it only on request: the first call encodes the training split."""
    st.caption("The training texts nearest in meaning. A near twin with another label often explains a mistake.")
    answer = st.container(key=f"neighbours-{key}")
    # Not keyed by the text, so that the choice lasts from one text to the next.
    if not (model := visitor.model_field("Compared by", "embedding", "neighbours-model")):
        return
    visitor.allow_work(rows=corpus.sizes.get("train", 0), runs=0)
    bar = answer.empty()

    def progress(done: int, total: int) -> None:
        if done < total:
            bar.progress(done / total, "Reading the texts, once only. Fold this away to pause.")

    rows = nearest_examples(corpus, text, _SHOWN, SentenceEncoder(model, workspace=visitor.workspace()), progress)
    bar.empty()
    for row in rows.itertuples():
        label = plain(row.label) if isinstance(row.label, str) else "no label"
        same = " · this very text" if row.text == text else ""
        with answer.container(border=True, gap=None):
            st.markdown(f"**{label}** :small[:gray[· similarity {row.similarity:.2f}{same}]]")
            st.text(row.text if len(row.text) <= _FIRST_CHARACTERS else f"{row.text[:_FIRST_CHARACTERS]}…")
