"""Label Studio's tasks, read back as what each annotator says about each row of a corpus."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

from pydantic import BaseModel, ValidationError

from pyhighlights_core.corpus.corpus import SUGGESTED, Corpus
from pyhighlights_core.handoff.label_config import Controls
from pyhighlights_core.handoff.tasks import shown_text, task_keys
from pyhighlights_core.io.columns.highlights import align
from pyhighlights_core.prepare.corrections import Correction
from pyhighlights_core.wording import count, listing


@dataclass(frozen=True)
class Annotation:
    correction: Correction
    time: float
    model_version: str | None = None
    """Of the prediction that the annotator started from, or else of the run's first on that task."""
    offered: tuple[int, ...] | None = None
    """That prediction's words."""
    left_ticked: str | None = None
    """A class that came ticked and was left so. It is no part of `correction`, so it casts no vote."""
    left_words: tuple[int, ...] | None = None
    """The model's words, if they were left as they came. They are no part of `correction` on a row with gold words."""

    @property
    def words(self) -> tuple[int, ...] | None:
        """The words that were submitted, whether they were chosen or left."""
        return self.correction.selected if self.left_words is None else self.left_words

    @property
    def label(self) -> str | None:
        """The class that was submitted, whether it was chosen or left."""
        return self.correction.label or self.left_ticked


class Row(NamedTuple):
    split: str
    sample_id: int
    text: str
    tokens: list[str]
    label: str | None
    has_gold: bool
    """Whether it has highlights that did not begin as a model's."""


class _Value(BaseModel):
    start: int | None = None
    end: int | None = None
    labels: list[str] | None = None
    choices: list[str] = []


class _Part(BaseModel):
    from_name: str = ""
    origin: str | None = None
    value: _Value = _Value()


class _Prediction(BaseModel):
    id: int | None = None
    model_version: str | None = None
    result: list[_Part] | None = None


class _User(BaseModel):
    id: int
    email: str | None = None


class _Submitted(BaseModel):
    result: list[_Part] | None = None
    completed_by: int | _User | None = None
    updated_at: datetime | None = None
    parent_prediction: int | None = None
    prediction: _Prediction | None = None
    """The one that pre-fills the project. An exported file holds only the ids of the others."""


class _Unusable(Exception):
    """Why an annotation is left out, as the end of a sentence."""


@dataclass
class Annotations:
    """Gathers the tasks of any number of projects. A task counts only if its key and text are a row's."""

    corpus: Corpus
    run_id: str
    found: list[Annotation] = field(default_factory=list)
    texts: set[tuple[str, int]] = field(default_factory=set)
    """The rows that have a task, annotated or not."""
    _skipped: set[tuple[str, int]] = field(default_factory=set)
    _foreign: int = 0
    _left_out: dict[str, list[object]] = field(default_factory=lambda: defaultdict(list))

    def add(self, tasks: Sequence[Mapping[str, Any]], controls: Controls, names: Mapping[int, str]) -> None:
        """`names` gives an annotator's name by their number."""
        rows = _rows(self.corpus, {_identity(task)[1] for task in tasks})
        for task in tasks:
            said = task.get("annotations") or []
            submitted = [one for one in said if not one.get("was_cancelled")]
            if (row := rows.get(_identity(task))) is None:
                self._foreign += bool(submitted)
                continue
            self.texts.add(row[:2])
            if len(submitted) < len(said):
                self._skipped.add(row[:2])
            for one in submitted:
                try:
                    self.found.append(self._read(_Submitted.model_validate(one), task, row, controls, names))
                except (_Unusable, ValidationError) as error:
                    reason = str(error) if isinstance(error, _Unusable) else "not in Label Studio's usual form"
                    self._left_out[reason].append(task.get("id", "?"))

    @property
    def annotated(self) -> set[tuple[str, int]]:
        return {(one.correction.split, one.correction.sample_id) for one in self.found}

    @property
    def skipped(self) -> int:
        """The texts that somebody skipped and nobody annotated."""
        return len(self._skipped - self.annotated)

    @property
    def notes(self) -> list[str]:
        notes = [
            f"Left out {count(len(tasks), 'annotation')} {reason}: see task {listing(dict.fromkeys(tasks))}."
            for reason, tasks in self._left_out.items()
        ]
        if self._foreign:
            notes.append(
                f"Left out {count(self._foreign, 'annotated task')} whose text was edited in Label Studio, "
                "or is not in that split of this run's corpus."
            )
        return notes

    def _read(
        self, submitted: _Submitted, task: Mapping[str, Any], row: Row, controls: Controls, names: Mapping[int, str]
    ) -> Annotation:
        parts = submitted.result or []
        selected, label = _words(parts, row, controls), _label(parts, controls, self.corpus.classes)
        if label is None and not any(part.value.labels for part in parts):
            raise _Unusable("with neither words nor a class")
        source = self._started_from(submitted, task)
        try:
            offered = _words(source.result, row, controls) if source and source.result is not None else None
        except _Unusable:
            offered = None
        origins = {part.origin for part in parts if part.origin}
        # The editor records both the prediction and each span's origin. A script may record neither.
        suggested = bool(submitted.parent_prediction or origins - {"manual"}) or (not origins and selected == offered)
        # A script's own answer that names the row's label is a vote, although that class came ticked too.
        left_ticked = label if (suggested or label != row.label) and _left_as_ticked(parts, source, controls) else None
        left_words = selected if suggested and _left_as_offered(parts, selected, offered) else None
        words = None if row.has_gold and left_words is not None else selected
        name = _name(submitted.completed_by, names)
        return Annotation(
            Correction(row.split, row.sample_id, name, words, None if left_ticked else label, suggested),
            submitted.updated_at.timestamp() if submitted.updated_at else 0.0,
            source.model_version if source else None,
            offered,
            left_ticked,
            left_words,
        )

    def _started_from(self, submitted: _Submitted, task: Mapping[str, Any]) -> _Prediction | None:
        listed = [_Prediction.model_validate(one) for one in task.get("predictions") or [] if isinstance(one, dict)]
        listed += filter(None, [submitted.prediction])
        if submitted.parent_prediction:
            return next((one for one in listed if one.id == submitted.parent_prediction), None)
        own = [one for one in listed if (one.model_version or "").startswith(f"{self.run_id} seed=")]
        return min(own or listed, key=lambda one: one.id or 0, default=None)


def _identity(task: Mapping[str, Any]) -> tuple[str, str]:
    return str(task["data"].get("key")), str(task["data"].get("text"))


def _rows(corpus: Corpus, wanted: set[str]) -> dict[tuple[str, str], Row]:
    """By a key that holds the split, so an annotation can only reach the split that it was made in."""
    rows, classes = {}, dict(enumerate(corpus.classes))
    for split, frame in corpus.splits.items():
        frame = frame.loc[[shown_text(text) in wanted for text in frame["text"].tolist()]]
        for key, row in zip(task_keys(split, frame), frame.itertuples(), strict=True):
            has_gold = row.highlights is not None and getattr(row, SUGGESTED, "") != "yes"
            rows[key, shown_text(row.text)] = Row(
                split, int(row.sample_id), row.text, row.tokens, classes.get(row.label), has_gold
            )
    return rows


def _words(parts: Iterable[_Part], row: Row, controls: Controls) -> tuple[int, ...]:
    """Every word that a span touches. By offsets, since the text saved with a span loses double spaces."""
    marked = [part for part in parts if part.value.labels]
    ours = [part.value for part in marked if part.from_name == controls.words]
    spans = [(value.start, value.end) for value in ours if controls.span_label in (value.labels or ())]
    if marked and not spans:
        raise _Unusable("with marks of another kind and no highlight")
    if not all(start is not None and end is not None and 0 <= start < end <= len(row.text) for start, end in spans):
        raise _Unusable("with a mark outside the text")
    marks = align(spans, "spans", row.text, row.tokens).marks or []
    return tuple(position for position, mark in enumerate(marks) if mark)


def _choices(parts: Iterable[_Part], controls: Controls) -> set[str]:
    return {choice for part in parts if part.from_name == controls.choices for choice in part.value.choices}


def _left_as_ticked(parts: Sequence[_Part], source: _Prediction | None, controls: Controls) -> bool:
    """Whether the class is one that a prediction ticked. Earlier releases ticked the model's there."""
    origins = {part.origin for part in parts if part.from_name == controls.choices and part.origin}
    if origins - {"prediction"}:
        return False
    if source is None or source.result is None:
        return bool(origins)
    return _choices(parts, controls) == _choices(source.result, controls)


def _left_as_offered(parts: Sequence[_Part], selected: tuple[int, ...], offered: tuple[int, ...] | None) -> bool:
    """An exported file may lack the prediction, and then only the origins of the spans tell."""
    if offered is None:
        return {part.origin for part in parts if part.value.labels} == {"prediction"}
    return selected == offered


def _label(parts: Iterable[_Part], controls: Controls, classes: Sequence[str]) -> str | None:
    chosen = _choices(parts, controls)
    known = [name for name in classes if controls.aliases[name] in chosen]
    if len(chosen) > 1:
        raise _Unusable("with more than one class")
    if chosen and not known:
        raise _Unusable("with a class that the corpus lacks")
    return known[0] if known else None


def _name(user: int | _User | None, names: Mapping[int, str]) -> str:
    if isinstance(user, _User):
        return user.email or f"Annotator {user.id}"
    return "Unknown annotator" if user is None else names.get(user, f"Annotator {user}")
