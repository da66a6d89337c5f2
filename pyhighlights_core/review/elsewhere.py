"""What was decided about a text outside the run under review: in another run, in Label Studio or on the Audit page."""

from typing import Any, NamedTuple

from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.workspace.authors import reviewer_id
from pyhighlights_core.workspace.corrections import answer_of, decision_on
from pyhighlights_core.workspace.decisions import Decisions, Entry, Field
from pyhighlights_core.workspace.editing import EditedView

_PLACES = {"audit": "on the Audit page", "review": "in another run", "label studio": "in Label Studio"}


class Decided(NamedTuple):
    value: Any
    """A class index, or a list of word positions."""
    entry: Entry

    @property
    def origin(self) -> str:
        return f"by {self.entry.author} " * bool(self.entry.author) + _PLACES[self.entry.place]


def decided_elsewhere(
    corpus: Corpus, decisions: Decisions, run_id: str, split: str, sample_id: int, field: Field, reviewer: str = ""
) -> Decided | None:
    """Not what colleagues corrected in this run, where each judges alone, nor where `reviewer`'s own answer stands."""
    decision = decision_on(decisions, corpus.provenance.key(split, sample_id), field)
    here = [one for one in decision.standing if one.place == "review" and (one.edit.details or {}).get("run") == run_id]
    if not decision.winner or reviewer_id(reviewer) in [reviewer_id(one.author) for one in here]:
        return None
    agreeing = [one for one in decision.standing if one not in here and one.edit.after == decision.winner.edit.after]
    if not agreeing:
        return None
    entry = agreeing[-1]
    answer = answer_of(entry, corpus, split, sample_id)
    if field == "highlights":
        return None if answer is None else Decided(list(answer), entry)
    label = EditedView(corpus, decisions).row(corpus.provenance.starts[split] + sample_id).label
    # Unless the user's file has changed that cell since.
    return Decided(corpus.classes.index(label), entry) if label and answer in (label, None) else None
