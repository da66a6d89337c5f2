"""What people made of a run: how far they are, how often they took the model's words, and the corpus that results."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from pyhighlights_core.corpus.agreement import Agreement, agreement
from pyhighlights_core.corpus.corpus import ANNOTATOR_COLUMNS, Corpus
from pyhighlights_core.review.annotations import Annotation, Annotations
from pyhighlights_core.review.corrections import Correction, Corrections, by_row, votes
from pyhighlights_core.review.verdicts import Verdicts
from pyhighlights_core.runs.run import Run
from pyhighlights_core.runs.workspace import Workspace
from pyhighlights_core.wording import count, listing, quoted

_TITLES = {
    "annotator": "Annotator",
    "model_version": "Started from",
    "annotations": "Texts",
    "accepted": "Accepted unchanged",
    "words_kept": "Model's words kept",
}


@dataclass(frozen=True)
class Project:
    id: int
    title: str


@dataclass(frozen=True)
class Feedback:
    """The corrections made in Review, together with those read from Label Studio, if any were."""

    run: Run
    studio: Annotations
    reviewed: Sequence[Annotation]
    projects: Sequence[Project] = ()
    file: str | None = None

    @classmethod
    def from_review(cls, run: Run) -> "Feedback":
        return cls(run, Annotations(run.corpus(), run.id), review_corrections(run))

    @cached_property
    def annotations(self) -> list[Annotation]:
        """One per text and annotator: their latest."""
        return _latest([*self.studio.found, *self.reviewed])

    @property
    def corrections(self) -> list[Correction]:
        return [one.correction for one in self.annotations]

    @cached_property
    def corpus(self) -> Corpus | None:
        """The run's corpus with the corrections in it. None if they change nothing."""
        if not self.annotations:
            return None
        before = self.studio.corpus
        sources = [f"run {self.run.id}", *self._places, *["Review"] * bool(self.reviewed)]
        after = Corrections(self.corrections, before.classes, sources).apply(before)
        return None if after.fingerprint == before.fingerprint else after

    @cached_property
    def agreement(self) -> Agreement | None:
        """Of these annotators alone, whatever votes the corpus came with. None unless two judged one text."""
        splits = self.studio.corpus.splits
        shared = [
            (tokens := splits[split]["tokens"].iat[row], *votes(said, len(tokens)))
            for (split, row), said in by_row(self.corrections).items()
            if len(said) > 1
        ]
        frame = pd.DataFrame(shared, columns=["tokens", *ANNOTATOR_COLUMNS])
        return agreement(Corpus("", {"train": frame}, ())) if shared else None

    @property
    def _places(self) -> list[str]:
        projects = [f"the project {quoted(project.title)}" for project in self.projects]
        return [f"the file {quoted(self.file)}"] if self.file else projects

    @property
    def progress_sentences(self) -> list[str]:
        sentences = []
        if self._places:
            done = len(self.studio.annotated)
            # An export leaves out the tasks that nobody has opened.
            texts = count(done, "text") if self.file else f"{done:,} of {count(len(self.studio.texts), 'text')}"
            skipped = f" Skipped, and so left out: {self.studio.skipped:,}." if self.studio.skipped else ""
            sentences.append(f"Annotated in {listing(self._places)}: {texts}.{skipped}")
        if self.reviewed:
            rows = by_row(one.correction for one in self.reviewed)
            sentences.append(f"Corrected in Review: {count(len(rows), 'text')}.")
        return sentences

    @property
    def finding_sentences(self) -> list[str]:
        sentences = []
        if compared := _compared(self.annotations):
            share = _acceptance(compared)
            kept = "" if share["words_kept"] is None else f", and {share['words_kept']:.0%} of its words were kept"
            sentences.append(
                f"The model's words were accepted unchanged in {_unchanged(compared):,} of "
                f"{count(len(compared), 'annotation')} ({share['accepted']:.0%}){kept}."
            )
        if self.agreement:
            sentences += [self.agreement.word_sentence, self.agreement.label_sentence]
        return sentences

    @property
    def why_no_corpus(self) -> str:
        if self.annotations:
            return "This run's corpus holds all of these corrections already."
        return "Nothing has been corrected yet, so there is no new corpus."

    def annotators(self) -> list[dict[str, Any]]:
        return _grouped(self.annotations, "annotator", lambda one: one.correction.annotator)

    def model_versions(self) -> list[dict[str, Any]]:
        return _grouped(_compared(self.annotations), "model_version", lambda one: one.model_version or "")

    def tables(self) -> list[pd.DataFrame]:
        """Annotators and model versions as a reader sees them, where there are several to compare."""
        return [_table(rows) for rows in (self.annotators(), self.model_versions()) if len(rows) > 1]

    def to_json(self) -> dict[str, Any]:
        return {
            "project": self.projects[0].id if self.projects else None,
            "projects": [project.id for project in self.projects],
            "tasks": len(self.studio.annotated),
            "total_tasks": len(self.studio.texts),
            "skipped": self.studio.skipped,
            "review_corrections": len(self.reviewed),
            **_acceptance(self.annotations),
            "annotators": self.annotators(),
            "model_versions": self.model_versions(),
            "agreement": {name: getattr(self.agreement, name, None) for name in ("labels", "words")},
            "corpus": self.corpus.fingerprint if self.corpus else None,
            "notes": [*self.studio.notes, *(self.corpus.receipt.steps[-1].notes if self.corpus else ())],
        }


def review_corrections(run: Run) -> list[Annotation]:
    """Review shows the model's words to click on, so each of these began as its suggestion.

    They count in no acceptance: a reviewer saves a correction only where the model was wrong.
    """
    return [
        Annotation(
            Correction(
                row.split,
                int(row.sample_id),
                row.reviewer,
                None if row.selected is None else tuple(row.selected),
                None if row.label is None else run.classes[row.label],
                suggested=row.selected is not None,
            ),
            row.time,
        )
        for row in Verdicts(Workspace(run.workspace_root)).corrections(run).itertuples()
    ]


def _table(rows: list[dict[str, Any]]) -> pd.DataFrame:
    frame = pd.DataFrame(rows)
    for share in ("accepted", "words_kept"):
        frame[share] = ["-" if row[share] is None else f"{row[share]:.0%}" for row in rows]
    return frame.rename(columns=_TITLES)


def _latest(annotations: Sequence[Annotation]) -> list[Annotation]:
    latest = {
        (one.correction.split, one.correction.sample_id, one.correction.annotator): one
        for one in sorted(annotations, key=lambda one: one.time)
    }
    return [latest[key] for key in sorted(latest)]


def _compared(annotations: Sequence[Annotation]) -> list[Annotation]:
    return [one for one in annotations if one.offered is not None]


def _unchanged(annotations: Sequence[Annotation]) -> int:
    return sum(one.correction.selected == one.offered for one in annotations)


def _acceptance(annotations: Sequence[Annotation]) -> dict[str, Any]:
    compared = _compared(annotations)
    offered = sum(len(one.offered or ()) for one in compared)
    kept = sum(len({*(one.offered or ())} & {*(one.correction.selected or ())}) for one in compared)
    return {
        "annotations": len(annotations),
        "accepted": _unchanged(compared) / len(compared) if compared else None,
        "words_kept": kept / offered if offered else None,
    }


def _grouped(annotations: Sequence[Annotation], title: str, name: Callable[[Annotation], str]) -> list[dict[str, Any]]:
    groups = defaultdict(list)
    for one in annotations:
        groups[name(one)].append(one)
    return [{title: key, **_acceptance(groups[key])} for key in sorted(groups)]
