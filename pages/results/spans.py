"""Where the selected words lie, and how many pieces they come in."""

import streamlit as st

from pages.results import loaded
from pages.widgets.plain import plain
from pyhighlights_core.figures import results
from pyhighlights_core.results import selections
from pyhighlights_core.results.entries import Entry

_BINS, _DRAWN_CLASSES = 10, 6
_TITLES = {"selection_size": "Words", "selection_rate": "Words kept", "spans": "Spans"}


def render(entry: Entry) -> None:
    left, right = st.columns(2, gap="large")
    with left:
        _positions(entry)
    with right:
        _spans(entry)


def _positions(entry: Entry) -> None:
    answer = st.container()
    ways = ["Share of the text", "Word number"]
    way = st.segmented_control("Count by", ways, default=ways[0], required=True, key="position", bind="query-params")
    absolute = way == ways[1]
    shares, chance = loaded.of_run(
        entry,
        ("positions", absolute),
        lambda rows: (
            selections.position_shares(rows, _BINS, absolute).iloc[:, -_BINS:],
            selections.random_position_shares(rows, _BINS, absolute),
        ),
    )
    answer.markdown(f"**{selections.position_sentence(shares.mean().to_numpy(), chance, absolute)}**")
    st.plotly_chart(results.positions_figure(shares, chance, absolute), config={"displayModeBar": False})
    st.caption("Bars far above the dashed line may mean that it chooses words by their place, not their meaning.")


def _spans(entry: Entry) -> None:
    answer = st.container()
    ways = ["Label", "Predicted"] if entry.mean("f1") is not None else ["Predicted"]
    way = st.segmented_control("Class by", ways, default=ways[0], required=True, key="by", bind="query-params")
    by, names = str(way).lower(), {-1: "(none)", **dict(enumerate(entry.manifest.classes))}
    means, shares = loaded.of_run(
        entry, ("spans", by), lambda rows: (selections.readability(rows, by), selections.span_shares(rows, by))
    )
    answer.markdown(f"**{plain(selections.spans_sentence(means))}**")
    means = means.sort_values("samples", ascending=False, kind="stable")
    drawn = shares.loc[means[by].head(_DRAWN_CLASSES)].rename(index=names)
    st.plotly_chart(results.spans_figure(drawn), config={"displayModeBar": False})
    st.caption("A span is an unbroken stretch of selected words. Two phrases can be read; eight fragments cannot.")
    table = means[list(_TITLES)].rename(columns=_TITLES)
    table.insert(0, "Class", means[by].map(names))
    formats = {"Words": "{:.1f}", "Words kept": "{:.0%}", "Spans": "{:.1f}"}
    st.dataframe(table.style.format(formats, na_rep="-"), hide_index=True)
