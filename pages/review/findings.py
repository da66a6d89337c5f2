"""What the reviewers found: the share judged right, each verdict and correction, and the way on."""

import streamlit as st

from pages.review import queues
from pages.review.scope import Scope
from pages.widgets.plain import plain
from pyhighlights_core.corpus.spreadsheet_cells import as_csv
from pyhighlights_core.review.queues import QUEUES
from pyhighlights_core.review.verdicts import VERDICTS
from pyhighlights_core.review.verdicts_share import share_right
from pyhighlights_core.review.verdicts_table import review_table


def render(scope: Scope) -> None:
    verdicts = scope.verdicts()
    share = share_right(verdicts, queues.sample_ids(scope, "random"))
    st.markdown(f"**{plain(share.sentence)}**")
    if share.texts:
        for column, (verdict, votes) in zip(st.columns(len(share.votes)), share.votes.items(), strict=True):
            column.metric(VERDICTS[verdict], f"{votes / share.texts:.0%}", border=True)
    st.caption(
        "The share judged right comes from the random sample alone, as the other queues seek out trouble. Its interval "
        "is where the share for the whole split likely lies: 100 verdicts bring that within 10 points either way."
    )
    st.button("Judge the random sample", icon=":material/gavel:", type="primary", on_click=_open_random)

    table = review_table(verdicts, scope.corrections(), scope.predictions, scope.run.classes, scope.corpus.separator)
    if table.empty:
        return
    st.dataframe(
        table,
        hide_index=True,
        placeholder="",
        column_config={"Text": st.column_config.TextColumn(width="large")},
    )
    st.download_button(
        "Download as a spreadsheet",
        lambda: as_csv(table),
        "verdicts.csv",
        "text/csv",
        icon=":material/download:",
        on_click="ignore",
    )


def _open_random() -> None:
    st.session_state.update(tab="Texts", queue=QUEUES["random"][0])
    queues.start_over()
