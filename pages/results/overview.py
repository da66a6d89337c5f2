"""All runs on one corpus: the answer, the table, and what their F1 costs in words."""

from functools import partial

import streamlit as st

from pages.frame import guard
from pages.results.choosing import open_run
from pages.results.score_table import draw
from pages.widgets.csv_download import csv_download
from pages.widgets.plain import plain
from pyhighlights_core.figures.results import trade_off_figure
from pyhighlights_core.results import table as table_formats
from pyhighlights_core.results import table as table_lines
from pyhighlights_core.results.columns import metric_help, title
from pyhighlights_core.results.entries import Group, measured_metrics


def render(group: Group) -> None:
    st.markdown(f"**{plain(table_lines.headline(group))}**")
    tables, actions = st.container(), st.container(horizontal=True, vertical_alignment="center")
    notes = st.empty()
    best = table_lines.best_run(group)
    actions.button(
        f"Look into {plain(best.manifest.name)}",
        type="primary",
        icon=":material/arrow_forward:",
        on_click=open_run,
        args=[best.run.id],
    )
    known = measured_metrics(entry.values for entry in group.entries)
    chosen = actions.popover("Other scores", icon=":material/view_column:").multiselect(
        "Columns", known, format_func=title, placeholder="The main ones", key="columns", bind="query-params"
    )
    with actions:
        csv_download("CSV", "results.csv", table_formats.as_frame([group], chosen), note_in=notes)
        guard.download_button("LaTeX", partial(table_formats.as_latex, [group], chosen), "results.tex")
    with tables:
        for section in group.sections:
            draw(section, chosen or section.main_metrics)
        shown = [name for section in group.sections for name in chosen or section.main_metrics]
        baselines = [name for entry in group.entries if not entry.yes_or_no for name in entry.baselines]
        terms = [f"**{name}:** {meaning}" for name, meaning in metric_help(shown + baselines).items()]
        if any(len(entry.seeds) > 1 for entry in group.entries):
            terms.insert(
                0, "**Seeds:** Repeats of a training, each with its own luck. Their values stand below the mean ± std."
            )
        st.expander("What the scores mean").caption("  \n".join(terms))

    points = table_lines.seed_points(group)
    if len(points) > 1:
        with st.expander("F1 against words kept"):
            st.caption("One point for each seed. Up and to the left is better: right more often, from fewer words.")
            figure = trade_off_figure(points, table_lines.whole_text_f1(group.entries))
            st.plotly_chart(figure, config={"displayModeBar": False})
