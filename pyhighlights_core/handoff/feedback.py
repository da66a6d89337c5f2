"""The annotations of a run: progress, acceptance of the model's words, agreement, and the corrected corpus."""

import dataclasses
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from pyhighlights_core.corpus.agreement import Agreement, agreement
from pyhighlights_core.corpus.corpus import ANNOTATOR_COLUMNS, UNLABELLED, Corpus
from pyhighlights_core.handoff.annotations import Annotation, AnnotationReader
from pyhighlights_core.handoff.disagreements import Disagreement, find_disagreements, with_settlement
from pyhighlights_core.notes import Hint, Note
from pyhighlights_core.prepare.corrections import Correction, Corrections, by_row, corrected_name, votes
from pyhighlights_core.review.verdicts import Verdicts
from pyhighlights_core.runs.run import Run
from pyhighlights_core.runs.store import Workspace
from pyhighlights_core.wording import count, listing, quoted, split_name
from pyhighlights_core.workspace.authors import reviewer_id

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
class LabelChange:
    split: str
    sample_id: int
    text: str
    before: str | None
    after: str
    annotators: Sequence[str]
    """Those who chose the new label."""


@dataclass(frozen=True)
class Feedback:
    """The corrections made in Review, together with those read from Label Studio, if any were."""

    run: Run
    studio: AnnotationReader
    reviewed: Sequence[Annotation]
    projects: Sequence[Project] = ()
    file: str | None = None
    accept_ticked: bool = False
    """Whether a class that an annotator left ticked counts as their choice."""

    @classmethod
    def from_review(cls, run: Run) -> "Feedback":
        return cls(run, AnnotationReader(run.corpus(), run.id), review_corrections(run))

    @cached_property
    def annotations(self) -> list[Annotation]:
        """One per text and annotator."""
        return [_accept_ticked(one) for one in self._merged] if self.accept_ticked else self._merged

    @cached_property
    def _merged(self) -> list[Annotation]:
        return _merge_by_annotator([*self.studio.found, *self.reviewed])

    @property
    def workspace(self) -> Workspace:
        return Workspace(self.run.workspace_root)

    @cached_property
    def disagreements(self) -> list[Disagreement]:
        """With their settlements, as stored when this is first read."""
        workspace = self.workspace
        return [with_settlement(workspace, one) for one in find_disagreements(self.studio.corpus, self.annotations)]

    @property
    def left_ticked(self) -> int:
        """The texts in which somebody left a class ticked that is not their label."""
        ticked = [one for one in self._merged if one.left_ticked]
        return len(by_row(one.correction for one in ticked if one.left_ticked != self._present_label(one.correction)))

    def _present_label(self, correction: Correction) -> str | None:
        corpus = self.studio.corpus
        label = corpus.splits[correction.split]["label"].iat[correction.sample_id]
        return None if label == UNLABELLED else corpus.classes[label]

    @property
    def corrections(self) -> list[Correction]:
        """Without those that left everything as it came."""
        corrections = (one.correction for one in self.annotations)
        return [one for one in corrections if one.selected is not None or one.label is not None]

    @property
    def _submitted(self) -> dict[tuple[str, int], list[Correction]]:
        """By row, what each annotator submitted, with what they left as it came."""
        return by_row(
            dataclasses.replace(one.correction, selected=one.words, label=one.label) for one in self.annotations
        )

    @cached_property
    def corpus(self) -> Corpus | None:
        """The run's corpus with the corrections in it. None if they change nothing."""
        if not self.corrections:
            return None
        before = self.studio.corpus
        sources = [f"run {self.run.id}", *self._places, *["Review"] * bool(self.reviewed)]
        settlements = [one.settlement for one in self.disagreements if one.settlement]
        after = Corrections(self.corrections, before.classes, sources, settlements).apply(before)
        if after.fingerprint == before.fingerprint:
            return None
        # A second pull from one run is a round too, and only the workspace knows of the first.
        names = {record.fingerprint: record.name for record in self.workspace.corpora()}
        name = names.get(after.fingerprint) or corrected_name(before.name, names.values())
        return dataclasses.replace(after, name=name)

    @cached_property
    def label_changes(self) -> list[LabelChange]:
        """Read off the two corpora, so that the list cannot differ from what is stored."""
        if self.corpus is None:
            return []
        changes, classes = [], dict(enumerate(self.corpus.classes))
        for (split, row), corrections in self._submitted.items():
            old, new = self.studio.corpus.splits[split], self.corpus.splits[split]
            if (before := old["label"].iat[row]) != (after := new["label"].iat[row]):
                names = [one.annotator for one in corrections if one.label == classes[after]]
                changes.append(
                    LabelChange(split, row, old["text"].iat[row], classes.get(before), classes[after], names)
                )
        return changes

    @cached_property
    def agreement(self) -> Agreement | None:
        """Of these annotators alone, whatever votes the corpus came with. None unless two judged one text."""
        splits = self.studio.corpus.splits
        shared = [
            (tokens := splits[split]["tokens"].iat[row], *votes(corrections, len(tokens)))
            for (split, row), corrections in self._submitted.items()
            if len(corrections) > 1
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
        if compared := _with_prediction(self.annotations):
            share = _acceptance(compared)
            kept = "" if share["words_kept"] is None else f", and {share['words_kept']:.0%} of its words were kept"
            sentences.append(
                f"The model's words were accepted unchanged in {_count_unchanged(compared):,} of "
                f"{count(len(compared), 'annotation')} ({share['accepted']:.0%}){kept}."
            )
        if self.agreement:
            sentences += [self.agreement.word_sentence, self.agreement.label_sentence]
        return sentences

    @property
    def notes(self) -> list[Note]:
        """What was left out."""
        if self.accept_ticked or not self.left_ticked:
            return self.studio.notes
        ticked = Note(
            f"In {count(self.left_ticked, 'text')}, a class other than the label came ticked and was left so. "
            "That is not taken as a correction.",
            Hint("If the annotators meant those classes, accept them.", "accept_ticked"),
            code="left-ticked",
            severity="warning",
        )
        return [*self.studio.notes, ticked]

    @property
    def disagreement_sentence(self) -> str:
        texts = len({(one.split, one.sample_id) for one in self.disagreements})
        unsettled = len({(one.split, one.sample_id) for one in self.disagreements if not one.settlement})
        state = f"{unsettled:,} still to settle" if unsettled else "all settled"
        return f"Annotators disagree on {count(texts, 'text')}: {state}."

    @property
    def why_no_corpus(self) -> str:
        if self.corrections:
            return "This run's corpus holds all of these corrections already."
        return "Nothing has been corrected yet, so there is no new corpus."

    def annotators(self) -> list[dict[str, Any]]:
        return _acceptance_by(self.annotations, "annotator", lambda one: one.correction.annotator)

    def model_versions(self) -> list[dict[str, Any]]:
        return _acceptance_by(_with_prediction(self.annotations), "model_version", lambda one: one.model_version or "")

    def tables(self) -> list[pd.DataFrame]:
        """Annotators and model versions as a reader sees them, where there are several to compare."""
        return [_table(rows) for rows in (self.annotators(), self.model_versions()) if len(rows) > 1]

    def label_table(self) -> pd.DataFrame:
        """`label_changes` as a reader sees them."""
        rows = [
            (
                split_name(one.split),
                one.sample_id,
                one.before or "no label",
                one.after,
                listing(one.annotators),
                one.text,
            )
            for one in self.label_changes
        ]
        return pd.DataFrame(rows, columns=["Split", "No.", "Was", "Becomes", "Chosen by", "Text"])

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
            "label_changes": [asdict(change) for change in self.label_changes],
            "left_ticked": self.left_ticked,
            "disagreements": [one.to_json() for one in self.disagreements],
            "notes": [*self.notes, *(self.corpus.receipt.steps[-1].notes if self.corpus else ())],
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


def _accept_ticked(annotation: Annotation) -> Annotation:
    correction = dataclasses.replace(annotation.correction, label=annotation.label)
    return dataclasses.replace(annotation, correction=correction, left_ticked=None)


def _table(rows: list[dict[str, Any]]) -> pd.DataFrame:
    frame = pd.DataFrame(rows)
    for share in ("accepted", "words_kept"):
        frame[share] = ["-" if row[share] is None else f"{row[share]:.0%}" for row in rows]
    return frame.rename(columns=_TITLES)


def _merge_by_annotator(annotations: Sequence[Annotation]) -> list[Annotation]:
    """One per text and person. A person with several names, as "Ann (ann@x.org)" and "ann@x.org", gets the last."""
    names = {reviewer_id(one.correction.annotator): one.correction.annotator for one in annotations}
    groups = defaultdict(list)
    for one in sorted(annotations, key=lambda one: one.time):
        correction = dataclasses.replace(one.correction, annotator=names[reviewer_id(one.correction.annotator)])
        key = correction.split, correction.sample_id, correction.annotator
        groups[key].append(dataclasses.replace(one, correction=correction))
    return [_merge(groups[key][::-1]) for key in sorted(groups)]


def _merge(newest_first: Sequence[Annotation]) -> Annotation:
    """One person's latest words and latest class for a text. What they left as it came undoes no change of theirs."""
    words = max(newest_first, key=lambda one: (one.words is not None, one.left_words is None))
    label = max(newest_first, key=lambda one: (one.correction.label is not None, one.left_ticked is not None))
    correction = dataclasses.replace(words.correction, label=label.correction.label)
    return dataclasses.replace(words, correction=correction, left_ticked=label.left_ticked)


def _with_prediction(annotations: Sequence[Annotation]) -> list[Annotation]:
    return [one for one in annotations if one.offered is not None]


def _count_unchanged(annotations: Sequence[Annotation]) -> int:
    return sum(one.words == one.offered for one in annotations)


def _acceptance(annotations: Sequence[Annotation]) -> dict[str, Any]:
    compared = _with_prediction(annotations)
    offered = sum(len(one.offered or ()) for one in compared)
    kept = sum(len({*(one.offered or ())} & {*(one.words or ())}) for one in compared)
    return {
        "annotations": len(annotations),
        "accepted": _count_unchanged(compared) / len(compared) if compared else None,
        "words_kept": kept / offered if offered else None,
    }


def _acceptance_by(
    annotations: Sequence[Annotation], title: str, name: Callable[[Annotation], str]
) -> list[dict[str, Any]]:
    groups = defaultdict(list)
    for one in annotations:
        groups[name(one)].append(one)
    return [{title: key, **_acceptance(groups[key])} for key in sorted(groups)]
