"""Texts on which annotators disagree, and how each was settled.

A settlement waits in `settlements/` until its pull is stored, since only then are its votes in the edit log.
"""

import dataclasses
import hashlib
import json
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, get_args

from pyhighlights_core.corpus.corpus import UNLABELLED, Corpus
from pyhighlights_core.errors import DamagedFile, InputError
from pyhighlights_core.handoff.annotations import Annotation
from pyhighlights_core.handoff.tasks import highlight_spans, task_keys
from pyhighlights_core.prepare.corrections import Answer, Settlement, Subject
from pyhighlights_core.runs.store import Workspace
from pyhighlights_core.storage import read_json, write_json
from pyhighlights_core.wording import listing, quoted
from pyhighlights_core.workspace.authors import reviewer_id


@dataclass(frozen=True)
class Option:
    answer: Answer | None
    """None leaves the row as it is."""
    source: str
    """Who gave that answer, or how it is made."""


class Response(NamedTuple):
    annotator: str
    answer: Answer
    left_ticked: bool = False
    """A class that was left as it came is shown, but is no vote."""


@dataclass(frozen=True)
class Disagreement:
    key: str
    """Names the text and the answers given, but no run, row number or annotator: those differ between pulls."""
    split: str
    sample_id: int
    subject: Subject
    text: str
    tokens: Sequence[str]
    responses: Sequence[Response]
    present: Answer | None
    """What the corpus has now."""
    name: str
    """Of its row, in a sentence."""
    outcome: Answer | None = None
    """What the new corpus gets. None if the row stays as it is."""
    settlement: Settlement | None = None
    settled_at: float = 0.0

    @property
    def given_options(self) -> list[Option]:
        names = defaultdict(list)
        for one in self.responses:
            names[one.answer].append(f"{one.annotator} (left as ticked)" if one.left_ticked else one.annotator)
        return [Option(answer, listing(annotators)) for answer, annotators in names.items()]

    @property
    def options(self) -> list[Option]:
        """The answers given, then their union and intersection where those are new, then no change."""
        options = {option.answer: option for option in self.given_options}
        if self.subject == "words":
            chosen = [{*one.answer} for one in self.responses if isinstance(one.answer, tuple)]
            union, intersection = set.union(*chosen), set.intersection(*chosen)
            for words, source in (union, "Highlighted by anyone"), (intersection, "Highlighted by all"):
                if answer := tuple(sorted(words)):
                    options.setdefault(answer, Option(answer, source))
        if self.settlement and self.settlement.answer is not None:
            options.setdefault(self.settlement.answer, Option(self.settlement.answer, self.settlement.by or "Decided"))
        return [*options.values(), Option(None, "No change")]

    @property
    def title(self) -> str:
        return f"The {self.subject} of {self.name}"

    @property
    def state(self) -> str:
        if self.settlement:
            by = f" by {self.settlement.by}" if self.settlement.by else ""
            return f"Settled{by}: {self.format_answer(self.outcome)}."
        if self.outcome is None:
            return "Not settled, so the corpus keeps what it has."
        if any(one.left_ticked for one in self.responses):
            return f"Not settled. A class left as ticked is no vote, so {self.format_answer(self.outcome)} stands."
        return f"Not settled, so the majority's answer stands: {self.format_answer(self.outcome)}."

    def format_answer(self, answer: Answer | None) -> str:
        """A class, or each span of adjacent words, in quotation marks. None stands for the present one."""
        if (answer := self.present if answer is None else answer) is None:
            return "no label" if self.subject == "label" else "no highlights"
        if isinstance(answer, str):
            return quoted(answer)
        return ", ".join(quoted(self.text[start:end]) for start, end in self.spans(answer)) or "no word"

    def spans(self, words: Sequence[int]) -> list[tuple[int, int]]:
        return [(span["start"], span["end"]) for span in highlight_spans(self.tokens, self.text, words, merge=True)]

    def to_json(self) -> dict[str, Any]:
        return {
            **{name: getattr(self, name) for name in ("split", "sample_id", "subject", "name", "text", "outcome")},
            "answers": [one._asdict() for one in self.responses],
            "settled": self.settlement is not None,
        }


def find_disagreements(
    corpus: Corpus, annotations: Sequence[Annotation], standing: Callable[[str, int, Subject], Sequence[Response]]
) -> list[Disagreement]:
    """In the order of `annotations`, which hold one per text and annotator. `standing` gives the log's answers."""
    rows = defaultdict(list)
    for one in annotations:
        rows[one.correction.split, one.correction.sample_id].append(one)
    keys: dict[str, list[str]] = {}
    found = []
    for (split, row), group in rows.items():
        for subject in get_args(Subject):
            responses = [response for one in group if (response := _response(one, subject))]
            if any(not one.left_ticked for one in responses):
                given = {(reviewer_id(one.annotator), one.answer) for one in responses if not one.left_ticked}
                others = standing(split, row, subject)
                responses += [one for one in others if (reviewer_id(one.annotator), one.answer) not in given]
            if len({one.answer for one in responses}) < 2 or all(one.left_ticked for one in responses):
                continue
            if split not in keys:
                keys[split] = task_keys(split, corpus.splits[split])
            answers = sorted(json.dumps(one.answer) for one in responses)
            key = hashlib.sha256(json.dumps([keys[split][row], corpus.tokenizer, subject, answers]).encode())
            text, tokens = (corpus.splits[split][column].iat[row] for column in ("text", "tokens"))
            about = _present(corpus, split, row, subject), corpus.provenance.name(split, row)
            found.append(Disagreement(key.hexdigest()[:16], split, row, subject, text, tokens, responses, *about))
    return found


def _present(corpus: Corpus, split: str, row: int, subject: Subject) -> Answer | None:
    label, mask = (corpus.splits[split][column].iat[row] for column in ("label", "highlights"))
    if subject == "label":
        return None if label == UNLABELLED else corpus.classes[label]
    return None if mask is None else tuple(word for word, flag in enumerate(mask) if flag)


def _response(annotation: Annotation, subject: Subject) -> Response | None:
    if subject == "label" and annotation.left_ticked:
        return Response(annotation.correction.annotator, annotation.left_ticked, left_ticked=True)
    answer = annotation.correction.answer(subject)
    return None if answer is None else Response(annotation.correction.annotator, answer)


def settle(workspace: Workspace, disagreement: Disagreement, answer: Answer | None, by: str = "") -> None:
    """`answer` is that of one of its options. It replaces an earlier settlement."""
    if answer not in [option.answer for option in disagreement.options]:
        raise InputError(
            f"{disagreement.title} cannot be settled with an answer that is not among its options.",
            code="invalid-settlement",
        )
    write_json(_path(workspace, disagreement), {"answer": answer, "by": by, "time": time.time()})


def with_settlement(workspace: Workspace, disagreement: Disagreement) -> Disagreement:
    """A damaged record settles nothing, so the question is asked again."""
    if (path := _path(workspace, disagreement)).is_file():
        with suppress(DamagedFile, KeyError, TypeError, ValueError):
            record = read_json(path)
            answer = tuple(record["answer"]) if isinstance(record["answer"], list) else record["answer"]
            if answer in [option.answer for option in disagreement.options]:
                place = disagreement.split, disagreement.sample_id, disagreement.subject
                settlement, when = Settlement(*place, answer, str(record["by"])), float(record.get("time", 0))
                return dataclasses.replace(disagreement, settlement=settlement, settled_at=when)
    return disagreement


def _path(workspace: Workspace, disagreement: Disagreement) -> Path:
    # A file each, so two people who settle at once cannot overwrite each other's other decisions.
    return workspace.root / "settlements" / f"{disagreement.key}.json"
