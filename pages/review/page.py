"""Review: each prediction word by word."""

import streamlit as st

from pages.review import examples, send
from pages.widgets import scores
from pages.widgets.choice import linked_choice
from pages.widgets.plain import showing_errors
from pyhighlights_core.corpus.corpus import SPLITS
from pyhighlights_core.runs.workspace import Workspace
from pyhighlights_core.wording import split_name

st.title("Is the model right for the right words?", anchor=False)

runs = {run.id: run for run in Workspace().runs() if run.state != "damaged" and run.finished_seeds}
if not runs:
    st.info("There are no predictions yet. Train a model, and they appear here word by word.")
    st.page_link("pages/train/page.py", label="Go to Train", icon=":material/arrow_forward:")
    st.stop()

run_column, seed_column, split_column, send_column = st.columns([4, 1.2, 1.6, 2.2], vertical_alignment="bottom")
with run_column:
    run = runs[str(linked_choice("Run", "run", {name: run.title for name, run in runs.items()}))]
with seed_column:
    seed = linked_choice("Seed", "seed", {str(seed): str(seed) for seed in run.finished_seeds})
with split_column:
    split = linked_choice("Split", "split", {name: split_name(name).capitalize() for name in reversed(SPLITS)})
if send_column.button("Send to Label Studio", icon=":material/send:", type="primary", width="stretch"):
    send.dialog(run)

with showing_errors():
    scores.headline(run)
    examples.render(run, int(str(seed)), str(split))
