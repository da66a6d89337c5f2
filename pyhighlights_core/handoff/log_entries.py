"""What a pull adds to the edit log: each annotator's changes, and the settlements of their disagreements."""

import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import get_args

from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.handoff.annotations import Annotation
from pyhighlights_core.handoff.disagreements import Disagreement, Response
from pyhighlights_core.prepare.corrections import Answer, Settlement, Subject
from pyhighlights_core.workspace.authors import reviewer_id
from pyhighlights_core.workspace.corrections import answer_of, cell_edit, decision_on, seen_in_corpus
from pyhighlights_core.workspace.decisions import Decision, Decisions, Entry, Field

_FIELDS: dict[Subject, Field] = {"label": "label", "words": "highlights"}


@dataclass(frozen=True, eq=False)
class LogView:
    """An edit log in the terms of one corpus and of a pull."""

    corpus: Corpus
    decisions: Decisions

    def decision(self, split: str, sample_id: int, subject: Subject) -> Decision:
        return decision_on(self.decisions, self.corpus.provenance.key(split, sample_id), _FIELDS[subject])

    def outcome(self, split: str, sample_id: int, subject: Subject) -> Answer | None:
        """None leaves the row as it is."""
        winner = self.decision(split, sample_id, subject).winner
        if winner is None or (winner.edit.details or {}).get("no_change"):
            return None
        return answer_of(winner, self.corpus, split, sample_id)

    def followed_by(self, entries: Sequence[Entry]) -> "LogView":
        """As it will be once `entries` are written."""
        first = self.decisions.seen + 1
        numbered = [entry._replace(id=number, action=first) for number, entry in enumerate(entries, first)]
        return LogView(self.corpus, self.decisions.followed_by(numbered)) if entries else self

    def votes(self, annotations: Iterable[Annotation], reviewed: Iterable[Annotation], run_id: str) -> list[Entry]:
        """What `annotations`, one per text and person, say that the log has not heard. It holds `reviewed`."""
        logged = {(*_whose(one), subject, answer) for one in reviewed for subject, answer in _answers(one)}
        annotations, entries, now = list(annotations), [], time.time()
        voters = set(map(_whose, annotations))
        for one in annotations:
            split, sample_id, name = _whose(one)
            for subject, answer in _answers(one):
                decision = self.decision(split, sample_id, subject)
                if (split, sample_id, name, subject, answer) in logged or self._is_known(one, subject, decision):
                    continue
                # Words that were left as they came are the model's, and stand against nobody outside this pull.
                is_left = subject == "words" and one.left_words is not None
                if is_left and any(
                    (split, sample_id, reviewer_id(other.author)) not in voters for other in decision.standing
                ):
                    continue
                edit = cell_edit(self.corpus, split, sample_id, _FIELDS[subject], answer)
                suggested = subject == "words" and one.correction.suggested
                details = {"run": run_id, "annotated": one.time, "suggested": suggested}
                seen = seen_in_corpus(edit, decision.standing) if one.sent_from == self.corpus.fingerprint else 0
                edit = edit._replace(reason="annotated in Label Studio", details=details)
                entries.append(Entry(0, 0, now, one.correction.annotator, "label studio", seen, None, edit))
        return entries

    def _is_known(self, annotation: Annotation, subject: Subject, decision: Decision) -> bool:
        """Whether it was pulled before, whatever became of it, or its author has said something later."""
        split, sample_id, name = _whose(annotation)
        own = [one for one in decision.entries if not one.undoes and reviewer_id(one.author) == name]
        if pulled := [one for one in own if "annotated" in (one.edit.details or {})]:
            is_same = answer_of(pulled[-1], self.corpus, split, sample_id) == annotation.correction.answer(subject)
            if is_same or annotation.time < (pulled[-1].edit.details or {})["annotated"]:
                return True
        is_left = subject == "words" and annotation.left_words is not None
        here = (one for one in own if one not in pulled and one in decision.standing)
        return any(is_left or one.time > annotation.time for one in here)

    def without_undone(self, annotation: Annotation) -> Annotation:
        """An answer is no vote unless the log holds it. A replaced one stays on show, beside what replaced it."""
        split, sample_id, name = _whose(annotation)
        gone = {
            "label" if subject == "label" else "selected": None
            for subject, answer in _answers(annotation)
            if not any(
                reviewer_id(one.author) == name and answer_of(one, self.corpus, split, sample_id) == answer
                for one in self._live(self.decision(split, sample_id, subject))
            )
        }
        return replace(annotation, correction=replace(annotation.correction, **gone)) if gone else annotation  # type: ignore[arg-type]

    def _live(self, decision: Decision) -> list[Entry]:
        return [one for one in decision.entries if not one.undoes and one.id not in self.decisions.undone]

    def standing(self, split: str, sample_id: int, subject: Subject) -> list[Response]:
        """From any run or page. Not what was decided with the other answers in view, if that is all that stands."""
        decision = self.decision(split, sample_id, subject)
        if self.ruling(split, sample_id, subject):
            return []
        answers = ((one.author, answer_of(one, self.corpus, split, sample_id)) for one in decision.standing)
        return [Response(name or "Unnamed", answer) for name, answer in answers if answer is not None]

    def ruling(self, split: str, sample_id: int, subject: Subject) -> Settlement | None:
        """The decision that replaced other people's answers, here or on another page."""
        decision = self.decision(split, sample_id, subject)
        if decision.winner and len({repr(one.edit.after) for one in decision.standing}) == 1:
            for entry in decision.standing:
                replaced = (one for one in self._live(decision) if one.id <= entry.seen)
                if "settles" in (entry.edit.details or {}) or any(one.author != entry.author for one in replaced):
                    return Settlement(split, sample_id, subject, self.outcome(split, sample_id, subject), entry.author)
        return None

    def settlements(self, disagreements: Iterable[Disagreement]) -> list[Entry]:
        """Those that are saved, but new to the log. Each has seen the votes."""
        entries = []
        for one in disagreements:
            if not (settlement := one.settlement):
                continue
            decision = self.decision(one.split, one.sample_id, one.subject)
            edit = cell_edit(self.corpus, one.split, one.sample_id, _FIELDS[one.subject], settlement.answer)
            suggested = any((vote.edit.details or {}).get("suggested") for vote in decision.entries)
            details = {"settles": one.key, "no_change": settlement.answer is None, "suggested": suggested}
            edit = edit._replace(reason="settled a disagreement", details=details)
            rulings = [
                entry for entry in decision.entries if entry.place == "audit" or "settles" in (entry.edit.details or {})
            ]
            is_stale = any(entry.time >= one.settled_at for entry in rulings)
            if not is_stale and [entry.edit for entry in decision.standing] != [edit]:
                seen = max((entry.id for entry in decision.entries), default=0)
                entries.append(Entry(0, 0, time.time(), settlement.by, "label studio", seen, None, edit))
        return entries


def _whose(annotation: Annotation) -> tuple[str, int, str]:
    correction = annotation.correction
    return correction.split, correction.sample_id, reviewer_id(correction.annotator)


def _answers(annotation: Annotation) -> Iterator[tuple[Subject, Answer]]:
    for subject in get_args(Subject):
        if (answer := annotation.correction.answer(subject)) is not None:
            yield subject, answer
