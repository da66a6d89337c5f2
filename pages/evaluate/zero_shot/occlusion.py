"""For Review: the words that a zero-shot answer rests on, found when asked for."""

import streamlit as st

from pages.evaluate.zero_shot.results import stored_result
from pages.widgets import visitor
from pages.widgets.highlighted_text import show_html
from pages.widgets.plain import plain
from pyhighlights_core.evaluators.zero_shot import report
from pyhighlights_core.evaluators.zero_shot.occlusion import Occlusion
from pyhighlights_core.figures.highlights import occlusion_html
from pyhighlights_core.runs.run import Run

_FOUND = "zero-shot-occlusion"


def render(run: Run, split: str, sample_id: int) -> None:
    """`split` is always the test split, which is all that such a run scores."""
    result = stored_result(run.folder, run.manifest.created)
    text = f"{run.id} {split} {sample_id}"
    with st.container(horizontal=True, vertical_alignment="bottom"):
        names = report.class_titles(result)
        label = st.selectbox(
            "Class, best first", result.ranking(sample_id), format_func=names.__getitem__, key=f"occluded {text}"
        )
        asked = st.button("Find the words", key=f"occlude {text}", icon=":material/search:")
    if asked:
        visitor.allow_run(run)
        bar = st.progress(0.0, "Loading the model…")
        found = result.occlusion(
            sample_id,
            label,
            report=lambda done, total: bar.progress(done / total, "Leaving out each word…"),
        )
        bar.empty()
        st.session_state[_FOUND] = {(text, label): found}
    occlusion: Occlusion | None = st.session_state.get(_FOUND, {}).get((text, label))
    if occlusion is None:
        st.caption("The model reads the text again without each word in turn. That takes some seconds.")
        return
    st.markdown(plain(occlusion.sentence))
    show_html(occlusion_html(occlusion.text, occlusion.words, occlusion.strongest.index))
