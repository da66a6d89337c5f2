"""A queue as a list of highlighted texts, a page at a time."""

import math
from urllib.parse import urlencode

import streamlit as st

from pages.review.queues import ChosenQueue
from pages.review.scope import Scope
from pages.widgets.highlighted_text import show_html
from pyhighlights_core.corpus.prediction import each_prediction
from pyhighlights_core.figures.prediction import prediction_card
from pyhighlights_core.results.summary import tally
from pyhighlights_core.review.queues import QUEUES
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
    cards = []
    for row in rows:
        link = urlencode({**st.query_params.to_dict(), "example": row.sample_id})
        given = verdicts.loc[verdicts["sample_id"] == row.sample_id, "verdict"].dropna().unique()
        badge = f"Judged: {', '.join(VERDICTS[verdict].lower() for verdict in given)}" if len(given) else ""
        cards.append(prediction_card(*scope.sides(row), link=f"?{link}", badge=badge))
    show_html(scope.legend(rows))
    show_html("".join(cards))
