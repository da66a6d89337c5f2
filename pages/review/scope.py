"""The predictions on show: one seed of one run on one split, read once and then looked up by position."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import pandas as pd
import streamlit as st

from pages.widgets import visitor
from pages.widgets.corpus_picker import stored_corpus
from pyhighlights_core.corpus.corpus import SPLITS, Corpus
from pyhighlights_core.corpus.prediction import Prediction, each_prediction
from pyhighlights_core.corpus.provenance import ABSENT
from pyhighlights_core.figures.prediction import Shown, legend
from pyhighlights_core.results.predictions import joined_predictions
from pyhighlights_core.review.elsewhere import Decided, decided_elsewhere
from pyhighlights_core.review.verdicts import Verdicts
from pyhighlights_core.runs.run import Run
from pyhighlights_core.runs.store import Workspace
from pyhighlights_core.workspace.decisions import Decisions, Field
from pyhighlights_core.workspace.edit_log import EditLog

_FIND_WORDS = '<div class="hw-text hw-legend">Open a text, then “Which words does the answer rest on?” below it.</div>'
_STILL_SCORING = '<div class="hw-text hw-legend">A text with no marks has its answer, and not yet its words.</div>'


@dataclass(frozen=True)
class Scope:
    run: Run
    seed: int
    split: str
    other: tuple[Run, int] | None = None
    """The run and seed that stand beside it."""

    @cached_property
    def key(self) -> str:
        """For caches. The folder names the workspace too, and an explained run gains words as it goes."""
        stamp = self.run.predictions_stamp(self.seed) if self.run.capabilities.has_signed_scores else ""
        return f"{self.run.folder}:{self.seed}:{self.split}:{stamp}"

    @property
    def corpus(self) -> Corpus:
        return stored_corpus(str(self.run.workspace_root), self.run.corpus_fingerprint)

    @property
    def predictions(self) -> pd.DataFrame:
        """Indexed by `sample_id`."""
        return _predictions(self.key, self)

    def row(self, sample_id: int) -> Prediction:
        # A slice: picking by label would first join all the chunks of the text column.
        predictions = self.predictions
        position = predictions.index.get_loc(sample_id)
        return next(each_prediction(predictions.iloc[position : position + 1]))

    @cached_property
    def store(self) -> Verdicts:
        return Verdicts(Workspace(self.run.workspace_root))

    def verdicts(self) -> pd.DataFrame:
        return self.store.of(self.run, seed=self.seed, split=self.split)

    def corrections(self) -> pd.DataFrame:
        return self.store.corrections(self.run, split=self.split)

    def name(self, sample_id: int) -> str:
        return self.corpus.provenance.name(self.split, sample_id)

    def decisions(self) -> Decisions:
        return EditLog(self.run.workspace_root, self.corpus.provenance.source.lineage).decisions()

    def is_removed(self, decisions: Decisions, sample_id: int) -> bool:
        return bool(decisions.value(self.corpus.provenance.key(self.split, sample_id), "removed"))

    def elsewhere(self, decisions: Decisions, sample_id: int, field: Field, reviewer: str = "") -> Decided | None:
        return decided_elsewhere(self.corpus, decisions, self.run.id, self.split, sample_id, field, reviewer)

    def legend(self, rows: Sequence[Prediction]) -> str:
        capabilities = self.run.capabilities
        signed = capabilities.has_signed_scores
        waiting = signed and any(len(row.tokens) and not len(row.scores) for row in rows)
        extra = _FIND_WORDS * capabilities.has_occlusion + _STILL_SCORING * waiting
        return legend(rows, capabilities.has_model, signed) + extra

    def shown(self, row: Prediction, title: str = "") -> Shown:
        return Shown(row, self.run.classes, title, self.corpus.parts, self.run.capabilities.has_signed_scores)

    def sides(self, row: Prediction) -> list[Shown]:
        """`row`, and beside it what the other run or seed made of the same row, if it has that row."""
        if self.other is None:
            return [self.shown(row)]
        run, seed = self.other
        ours, title = self.shown(row, f"Under review: {title_of(self.run, self.seed)}"), title_of(run, seed)
        for split in sorted(predicted_splits(run, seed), key=lambda split: split != self.split):
            theirs = Scope(run, seed, split)
            sample_id = self._same_row(row, theirs)
            if sample_id is not None and sample_id in theirs.predictions.index:
                return [ours, theirs.shown(theirs.row(sample_id), title)]
        return [ours._replace(title=f"{title} has no prediction on this text.")]

    def _same_row(self, row: Prediction, theirs: "Scope") -> int | None:
        ours, other = self.corpus.provenance, theirs.corpus.provenance
        if ours.source.lineage != other.source.lineage:  # Unrelated corpora share nothing but their texts.
            return _ids_by_text(theirs.key, theirs).get(row.text)
        (found,) = other.rows([ours.key(self.split, row.sample_id)])
        split, sample_id = (None, None) if found == ABSENT else other.place(found)
        return sample_id if split == theirs.split else None


def title_of(run: Run, seed: int) -> str:
    return f"{run.title} · seed {seed}" if len(run.seeds) > 1 else run.title


def predicted_splits(run: Run, seed: int) -> list[str]:
    """Test first."""
    return _predicted_splits(str(run.folder), seed, run)


@st.cache_data(max_entries=256, show_spinner="Reading the predictions…")
def _predicted_splits(folder: str, seed: int, _run: Run) -> list[str]:
    found = set(_run.stored_predictions(seed)["split"].unique())
    return [split for split in reversed(SPLITS) if split in found]


@st.cache_resource(max_entries=visitor.cache_entries(8), show_spinner="Reading the predictions…")
def _predictions(key: str, _scope: Scope) -> pd.DataFrame:
    rows = joined_predictions(_scope.run, _scope.corpus, _scope.split, [_scope.seed])
    return rows.set_axis(rows["sample_id"].to_numpy())


@st.cache_resource(max_entries=visitor.cache_entries(6), show_spinner=False)
def _ids_by_text(key: str, _scope: Scope) -> dict[str, int]:
    rows = _scope.predictions[::-1]
    return dict(zip(rows["text"].tolist(), rows["sample_id"].tolist(), strict=True))
