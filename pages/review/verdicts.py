"""The Verdicts tab: the share judged right, the reviewers' agreement, and each verdict and correction."""

from urllib.parse import urlencode

import streamlit as st

from pages.review import queues
from pages.review.scope import Scope
from pages.widgets.plain import plain
from pages.widgets.row_table import row_table
from pyhighlights_core.review.queues import QUEUES
from pyhighlights_core.review.summary import ReviewerAgreement, review_table, reviewer_agreement, tally_verdicts
from pyhighlights_core.review.verdicts import VERDICTS
from pyhighlights_core.wording import count


def render(scope: Scope) -> None:
    verdicts = scope.verdicts()
    share, tally = queues.random_share(scope, verdicts), tally_verdicts(verdicts)
    st.markdown(f"**{plain(share.sentence)}**")
    if tally.reviewers > 1:
        _agreement(scope, reviewer_agreement(verdicts))
    if tally.texts:
        st.write(tally.sentence)
        with st.container(horizontal=True):
            for verdict, number in tally.counts.items():
                votes = share.votes.get(verdict) if share.texts else None
                sampled = None if votes is None else f"{votes / share.texts:.0%} of the random sample"
                st.metric(
                    VERDICTS[verdict], f"{number:,}", sampled, "off", delta_arrow="off", border=True, height="stretch"
                )
    st.caption(
        "The share judged right comes from the random sample alone, as the other queues seek out trouble. Its interval "
        "is where the share for the whole split likely lies: 100 verdicts bring that within 10 points either way."
    )
    st.button("Judge the random sample", icon=":material/gavel:", type="primary", on_click=_open_random)

    classes, separator = scope.run.classes, scope.corpus.separator
    table = review_table(verdicts, scope.corrections(), scope.predictions, classes, separator, scope.name)
    columns = {"Text": st.column_config.TextColumn(width="large"), "Text number": None}
    row_table(table, "verdicts", "verdicts.csv", **columns)


def _agreement(scope: Scope, agreement: ReviewerAgreement) -> None:
    st.markdown(f"**{plain(agreement.sentence)}**" if agreement.shared else plain(agreement.sentence))
    if not (disputed := agreement.disputed):
        return
    with st.expander(f"{count(len(disputed), 'text')} on which they disagree"):
        table = agreement.table(scope.predictions, scope.corpus.separator, scope.name)
        query = urlencode({"run": scope.run.id, "seed": scope.seed, "split": scope.split})
        table["Link"] = [f"?{query}&example={number}" for number in table.pop("Text number")]
        row_table(table, "disputed", "disputed.csv", Link=st.column_config.LinkColumn(display_text="Open"))
        st.caption("Krippendorff's alpha is 1 if they always agree, and 0 if only by chance. From 0.8 it is reliable.")


def _open_random() -> None:
    st.session_state.update(tab="Texts", queue=QUEUES["random"][0])
    queues.start_over()
