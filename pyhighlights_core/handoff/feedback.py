"""The annotations of a run: progress, acceptance of the model's words, agreement, and the corrected corpus."""

import dataclasses
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import get_args

import numpy as np
import pandas as pd

from pyhighlights_core.corpus.agreement import Agreement, agreement
from pyhighlights_core.corpus.corpus import ANNOTATOR_COLUMNS, UNLABELLED, Corpus
from pyhighlights_core.handoff.annotations import Annotation, AnnotationReader
from pyhighlights_core.handoff.disagreements import Disagreement, find_disagreements, settle, with_settlement
from pyhighlights_core.handoff.log_entries import LogView
from pyhighlights_core.notes import Hint, Note
from pyhighlights_core.prepare.corrections import (
    Answer,
    Correction,
    Corrections,
    Settlement,
    Subject,
    by_row,
    corrected_name,
    decide,
    votes,
)
from pyhighlights_core.review.verdicts import Verdicts
from pyhighlights_core.runs.run import Run
from pyhighlights_core.runs.store import Workspace
from pyhighlights_core.wording import count, quoted
from pyhighlights_core.workspace.authors import reviewer_id
from pyhighlights_core.workspace.decisions import Entry
from pyhighlights_core.workspace.edit_log import EditLog
from pyhighlights_core.workspace.editing import Edited, EditedView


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
    name: str
    """Of the row, in a sentence."""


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
    def _log(self) -> LogView:
        """As it is when this is first read."""
        return LogView(self.studio.corpus, EditLog.of(self.workspace, self.studio.corpus).decisions())

    @cached_property
    def _new_votes(self) -> list[Entry]:
        return self._log.votes(self.annotations, self.reviewed, self.run.id)

    @cached_property
    def _voted(self) -> LogView:
        return self._log.followed_by(self._new_votes)

    @cached_property
    def _counted(self) -> list[Annotation]:
        return list(map(self._voted.without_undone, self.annotations))

    @cached_property
    def _questions(self) -> list[Disagreement]:
        """With the settlements that are saved when this is first read."""
        workspace, found = self.workspace, find_disagreements(self.studio.corpus, self._counted, self._voted.standing)
        return [with_settlement(workspace, one) for one in found]

    @cached_property
    def _settled(self) -> LogView:
        """The log as storing this pull leaves it. All that is shown and stored is read off that."""
        return self._voted.followed_by(self._voted.settlements(self._questions))

    @cached_property
    def disagreements(self) -> list[Disagreement]:
        log, places = self._settled, [(one.split, one.sample_id, one.subject) for one in self._questions]
        return [
            dataclasses.replace(one, outcome=log.outcome(*place), settlement=log.ruling(*place))
            for one, place in zip(self._questions, places, strict=True)
        ]

    @property
    def is_stored(self) -> bool:
        is_held = self.corpus is None or self.workspace.holds(self.corpus.fingerprint)
        return is_held and self._settled is self._log

    def settle(self, disagreement: Disagreement, answer: Answer | None, by: str) -> None:
        """Where the log holds all the votes, as from Review, it takes the settlement at once."""
        workspace, corpus = self.workspace, self.studio.corpus
        settle(workspace, disagreement, answer, by)
        key = corpus.provenance.key(disagreement.split, disagreement.sample_id)
        if all(entry.edit.row != key for entry in self._new_votes):
            settled = [with_settlement(workspace, disagreement)]
            EditLog.of(workspace, corpus).append_entries(
                lambda decisions: LogView(corpus, decisions).settlements(settled)
            )

    def store_pull(self) -> None:
        """Append what is new to the edit log, and store `corpus`. A repeat adds nothing."""
        workspace, before, corpus, questions = self.workspace, self.studio.corpus, self.corpus, self._questions
        if self._settled is not self._log:
            # Worked out again under the lock, since somebody may have stored the same pull meanwhile.
            EditLog.of(workspace, before).append_entries(
                lambda decisions: LogView(before, decisions).votes(self.annotations, self.reviewed, self.run.id),
                lambda decisions: LogView(before, decisions).settlements(questions),
            )
        if corpus and self._corrected:
            step = corpus.receipt.steps[-1]
            # Removed rows and phrases can only come back from the copy that still has them.
            if step.removed or step.settings.get("phrases"):
                workspace.store_if_new(dataclasses.replace(self._corrected, name=f"{corpus.name}-before-edits"))
            workspace.store(corpus)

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
        """Without those that left everything as it came, or were undone."""
        corrections = (one.correction for one in self._counted)
        return [one for one in corrections if one.selected is not None or one.label is not None]

    @property
    def _submitted(self) -> dict[tuple[str, int], list[Correction]]:
        """By row, what each annotator submitted, with what they left as it came."""
        return by_row(
            dataclasses.replace(one.correction, selected=one.words, label=one.label) for one in self.annotations
        )

    @cached_property
    def _corrected(self) -> Corpus | None:
        if not self.corrections:
            return None
        before, log, settlements = self.studio.corpus, self._settled, []
        for (split, row), corrections in by_row(self.corrections).items():
            for subject in get_args(Subject):
                answers = [answer for one in corrections if (answer := one.answer(subject)) is not None]
                if not answers:
                    continue
                outcome, ruling = log.outcome(split, row, subject), log.ruling(split, row, subject)
                # The log also holds the answers from other runs and pages.
                if outcome != decide(answers, None) or (ruling and (len(set(answers)) > 1 or outcome is None)):
                    settlements.append(ruling or Settlement(split, row, subject, outcome, ""))
        sources = [f"run {self.run.id}", *self.places, *["Review"] * bool(self.reviewed)]
        return Corrections(self.corrections, before.classes, sources, settlements).apply(before)

    @cached_property
    def _edited(self) -> Edited | None:
        return EditedView(self._corrected, self._settled.decisions).apply() if self._corrected else None

    @property
    def change_notes(self) -> list[Note]:
        """What `corpus` changes."""
        steps = self.corpus.receipt.steps[len(self.studio.corpus.receipt.steps) :] if self.corpus else ()
        # That warning counts this pull alone, and the log's other edits may teach a model something.
        notes = [note for step in steps for note in step.notes if note.code != "training-unchanged" or len(steps) == 1]
        skipped = [note for note in self._edited.notes if note.code != "unsettled-clashes"] if self._edited else []
        return [*notes, *skipped]

    @cached_property
    def corpus(self) -> Corpus | None:
        """The run's corpus with the corrections, and all else that its log holds. None if that changes nothing."""
        before = self.studio.corpus
        if not self._edited or (after := self._edited.corpus).fingerprint == before.fingerprint:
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
        before, after = self.studio.corpus, self.corpus
        old, new = (np.concatenate([frame["label"] for frame in one.splits.values()]) for one in (before, after))
        rows = before.provenance.rows(after.provenance.keys)
        changes, classes, submitted = [], dict(enumerate(before.classes)), self._submitted
        for at in np.flatnonzero((old[rows] != new) & (new != UNLABELLED)):
            split, row = place = before.provenance.place(rows[at])
            label, text = classes[new[at]], before.splits[split]["text"].iat[row]
            names = [one.annotator for one in submitted.get(place, ()) if one.label == label]
            standing = self._settled.decision(split, row, "label").standing
            names = names or [one.author for one in standing if one.author and one.edit.after == label]
            name = before.provenance.name(split, row)
            changes.append(LabelChange(split, row, text, classes.get(old[rows[at]]), label, names, name))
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
    def places(self) -> list[str]:
        projects = [f"the project {quoted(project.title)}" for project in self.projects]
        return [f"the file {quoted(self.file)}"] if self.file else projects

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
