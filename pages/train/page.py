"""Train: choose a corpus, press Start, watch the runs."""

import streamlit as st

from pages.train import own_model, run_list, start_form
from pages.widgets.corpus_picker import corpus_picker
from pages.widgets.edited_corpus import edited_or_as_stored
from pages.widgets.new_run import new_run
from pages.widgets.plain import showing_errors

st.title("Train a model that shows its words", anchor=False)
st.caption(
    "A selector picks a few words of each text, and a predictor reads only those. "
    "So you can see what each answer rests on."
)

runs = run_list.listed()
with showing_errors():
    corpus = corpus_picker()
    if corpus is None:
        st.info("There is no corpus yet. Load yours, or open the demo.")
        st.page_link("pages/audit/page.py", label="Go to Audit", icon=":material/arrow_forward:")
    else:
        corpus = edited_or_as_stored(corpus)
        with new_run(runs if runs and run_list.ran_on(runs[0], corpus) else ()):
            # Apart, since a corpus that cannot be trained on, as one without labels, can still be explained.
            with showing_errors():
                start_form.render(corpus)
            own_model.render(corpus)

run_list.render(runs)
