"""A queue as a list of highlighted texts, a page at a time."""

import math
from urllib.parse import urlencode

import streamlit as st

from pages.frame import guard
from pages.review.queues import ChosenQueue
from pages.review.scope import Scope
from pages.widgets.highlighted_text import show_html
from pyhighlights_core.corpus.prediction import each_prediction
from pyhighlights_core.figures.prediction import prediction_card
from pyhighlights_core.io.formats.spreadsheet_cells import as_csv
from pyhighlights_core.results.summary import tally
from pyhighlights_core.review.queues import QUEUES, queue_table
from pyhighlights_core.review.verdicts import VERDICTS

_PAGE_SIZE = 10


def render(scope: Scope, queue: ChosenQueue) -> None:
    predictions, verdicts = scope.predictions, scope.verdicts()
    order = queue.order(verdicts)
    if not len(order):
        st.info(queue.why_empty)
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button(
            "Judge them one by one",
            type="primary",
            icon=":material/gavel:",
            on_click=queue.open_first,
            args=[scope],
        )
        st.markdown(f"**{tally(predictions[['label', 'predicted']].loc[order])}**", width="stretch")
        # In a box that fits its content, it would hide pages that there is room for.
        with st.container(width=380, horizontal_alignment="right"):
            page = st.pagination(math.ceil(len(order) / _PAGE_SIZE), key="page", bind="query-params")
    if queue.name != "all":
        st.caption(QUEUES[queue.name][1])

    rows = list(each_prediction(predictions.loc[order[(page - 1) * _PAGE_SIZE : page * _PAGE_SIZE]]))
    cards, decisions, corpus = [], scope.decisions(), scope.corpus
    for row in rows:
        link = urlencode({**st.query_params.to_dict(), "example": row.sample_id})
        given = verdicts.loc[verdicts["sample_id"] == row.sample_id, "verdict"].dropna().unique()
        badges = [f"Judged: {', '.join(VERDICTS[verdict].lower() for verdict in given)}"] if len(given) else []
        if (label := scope.elsewhere(decisions, row.sample_id, "label")) and label.value != row.label:
            badges.append(f"Label corrected to {scope.run.classes[label.value]}")
        if scope.elsewhere(decisions, row.sample_id, "highlights"):
            badges.append("Words corrected")
        if scope.is_removed(decisions, row.sample_id):
            badges.append("Removed on the Audit page")
        name = scope.name(row.sample_id)
        cards.append(prediction_card(*scope.sides(row), link=f"?{link}", badge=" · ".join(badges), name=name))
    show_html(scope.legend(rows))
    show_html("".join(cards))
    guard.download_button(
        "Download this list",
        lambda: as_csv(queue_table(predictions.loc[order], corpus, scope.split)),
        "texts.csv",
        mime="text/csv",
        type="tertiary",
        help="All its pages, as CSV. A cell that a spreadsheet would run as a formula starts with an apostrophe.",
    )
