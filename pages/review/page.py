"""Review: each prediction word by word."""

import streamlit as st

from pages.review import examples, send
from pages.widgets import scores
from pages.widgets.choice import AWAITED_RUN, linked_choice, remember
from pages.widgets.plain import showing_errors
from pyhighlights_core.corpus.corpus import SPLITS
from pyhighlights_core.runs.run import ACTIVE
from pyhighlights_core.runs.workspace import Workspace
from pyhighlights_core.wording import split_name

st.title("Is the model right for the right words?", anchor=False)

states = [(run, run.state) for run in Workspace().runs()]
runs = {run.id: run for run, state in states if state != "damaged" and run.finished_seeds}
training = any(state in ACTIVE and run.id not in runs for run, state in states)
if training or not runs:
    st.info(
        "A model is still training. Its predictions can be read here as soon as one seed has finished."
        if training
        else "There are no predictions yet. Train a model, and they appear here word by word."
    )
    st.page_link("pages/train/page.py", label="Go to Train", icon=":material/arrow_forward:")
if not runs:
    st.stop()
if st.session_state.get(AWAITED_RUN) in runs and "run" not in st.query_params:
    remember("run", st.session_state.pop(AWAITED_RUN))

run_column, seed_column, split_column, send_column = st.columns([4, 1.2, 1.6, 2.2], vertical_alignment="bottom")
with run_column:
    titles = {name: run.title for name, run in runs.items()}
    run = runs[linked_choice("Run", "run", titles, examples.start_over)]
with seed_column:
    seed = linked_choice("Seed", "seed", {str(seed): str(seed) for seed in run.finished_seeds})
with split_column:
    titles = {name: split_name(name).capitalize() for name in reversed(SPLITS)}
    split = linked_choice("Split", "split", titles, examples.start_over)
if send_column.button("Send to Label Studio", icon=":material/send:", type="primary", width="stretch"):
    send.dialog(run)

with showing_errors():
    scores.headline(run)
    examples.render(run, int(seed), split)
