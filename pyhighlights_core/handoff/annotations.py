"""Label Studio's tasks, read back as what each annotator says about each row of a corpus."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

from pydantic import BaseModel, ValidationError

from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.corpus.provenance import ABSENT
from pyhighlights_core.corpus.text import tokenize
from pyhighlights_core.handoff.label_config import ControlTags
from pyhighlights_core.handoff.tasks import checksum, names_row, shown_text, task_keys
from pyhighlights_core.io.columns.highlights import align
from pyhighlights_core.notes import Note
from pyhighlights_core.prepare.corrections import Correction
from pyhighlights_core.wording import count, listing
from pyhighlights_core.workspace.editing import highlight_value, highlighted_words

_REASONS = {
    "empty-annotation": "with neither words nor a class",
    "other-spans": "with spans of another kind and no highlight",
    "span-outside-text": "with a span outside the text",
    "several-classes": "with more than one class",
    "unknown-class": "with a class that the corpus lacks",
    "malformed-annotation": "not in Label Studio's usual form",
}


@dataclass(frozen=True)
class Annotation:
    """One person's work on one text: what they changed, and what they left as it came."""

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
    sent_from: str | None = None
    """The fingerprint of the corpus that its task was made from."""

    @property
    def words(self) -> tuple[int, ...] | None:
        """The words that were submitted, whether they were chosen or left."""
        return self.correction.selected if self.left_words is None else self.left_words

    @property
    def label(self) -> str | None:
        """The class that was submitted, whether it was chosen or left."""
        return self.correction.label or self.left_ticked


class _CorpusRow(NamedTuple):
    split: str
    sample_id: int
    text: str
    """As the task has it, which an edit or a later version may have changed since."""
    tokens: list[str]
    label: str | None
    has_gold: bool
    """Whether it has highlights, the corpus's own or an earlier correction's."""


class _Value(BaseModel):
    start: int | None = None
    end: int | None = None
    labels: list[str] | None = None
    choices: list[str] = []


class _Region(BaseModel):
    from_name: str = ""
    origin: str | None = None
    value: _Value = _Value()


class _Prediction(BaseModel):
    id: int | None = None
    model_version: str | None = None
    result: list[_Region] | None = None


class _User(BaseModel):
    id: int
    email: str | None = None


class _Submission(BaseModel):
    result: list[_Region] | None = None
    completed_by: int | _User | None = None
    updated_at: datetime | None = None
    parent_prediction: int | None = None
    prediction: _Prediction | None = None
    """The one that pre-fills the project. An exported file holds only the ids of the others."""


class _UnusableAnnotation(Exception):
    """An annotation is left out. The argument is a key of `_REASONS`."""


@dataclass
class AnnotationReader:
    """Reads the tasks of any number of projects. A task counts if its key is a row's, and its text as sent."""

    corpus: Corpus
    run_id: str
    found: list[Annotation] = field(default_factory=list)
    texts: set[tuple[str, int]] = field(default_factory=set)
    """The rows that have a task, annotated or not."""
    _skipped: set[tuple[str, int]] = field(default_factory=set)
    _foreign: int = 0
    _left_out: dict[str, list[object]] = field(default_factory=lambda: defaultdict(list))

    def add(self, tasks: Sequence[Mapping[str, Any]], controls: ControlTags, names: Mapping[int, str]) -> None:
        """`names` gives an annotator's name by their number."""
        for task, row in zip(tasks, _rows(self.corpus, [task["data"] for task in tasks]), strict=True):
            annotations = task.get("annotations") or []
            submitted = [one for one in annotations if not one.get("was_cancelled")]
            if row is None:
                self._foreign += bool(submitted)
                continue
            self.texts.add(row[:2])
            if len(submitted) < len(annotations):
                self._skipped.add(row[:2])
            for one in submitted:
                try:
                    self.found.append(self._read(_Submission.model_validate(one), task, row, controls, names))
                except (_UnusableAnnotation, ValidationError) as error:
                    code = error.args[0] if isinstance(error, _UnusableAnnotation) else "malformed-annotation"
                    self._left_out[code].append(task.get("id", "?"))

    @property
    def annotated(self) -> set[tuple[str, int]]:
        return {(one.correction.split, one.correction.sample_id) for one in self.found}

    @property
    def skipped(self) -> int:
        """The texts that somebody skipped and nobody annotated."""
        return len(self._skipped - self.annotated)

    @property
    def notes(self) -> list[Note]:
        notes = [
            Note(
                f"Left out {count(len(tasks), 'annotation')} {_REASONS[code]}: "
                f"see task {listing(dict.fromkeys(tasks))}.",
                code=code,
                severity="warning",
            )
            for code, tasks in self._left_out.items()
        ]
        if self._foreign:
            notes.append(
                Note(
                    f"Left out {count(self._foreign, 'annotated task')} whose text was edited in Label Studio, "
                    "or whose row is not in this run's corpus.",
                    code="unknown-task",
                    severity="warning",
                )
            )
        return notes

    def _read(
        self,
        submitted: _Submission,
        task: Mapping[str, Any],
        row: _CorpusRow,
        controls: ControlTags,
        names: Mapping[int, str],
    ) -> Annotation:
        parts = submitted.result or []
        selected, label = _words(parts, row, controls), _label(parts, controls, self.corpus.classes)
        if label is None and not any(part.value.labels for part in parts):
            raise _UnusableAnnotation("empty-annotation")
        source = self._source_prediction(submitted, task)
        try:
            offered = _words(source.result, row, controls) if source and source.result is not None else None
        except _UnusableAnnotation:
            offered = None
        origins = {part.origin for part in parts if part.origin}
        # The editor records both the prediction and each span's origin. A script may record neither.
        suggested = bool(submitted.parent_prediction or origins - {"manual"}) or (not origins and selected == offered)
        # A script's own answer that names the row's label is a vote, although that class came ticked too.
        is_label = label == row.label
        is_left = (suggested or not is_label) and _is_left_ticked(parts, source, controls, is_label)
        left_ticked = label if is_left else None
        left_words = selected if suggested and _is_left_unchanged(parts, selected, offered) else None
        words = None if row.has_gold and left_words is not None else selected
        name = _name(submitted.completed_by, names)
        words, offered, left_words = (self._in_corpus(row, one) for one in (words, offered, left_words))
        return Annotation(
            Correction(row.split, row.sample_id, name, words, None if left_ticked else label, suggested),
            submitted.updated_at.timestamp() if submitted.updated_at else 0.0,
            source.model_version if source else None,
            offered,
            left_ticked,
            left_words,
            str(task["data"].get("corpus")),
        )

    def _in_corpus(self, row: _CorpusRow, words: tuple[int, ...] | None) -> tuple[int, ...] | None:
        frame = self.corpus.splits[row.split]
        if (text := frame["text"].iat[row.sample_id]) == row.text:
            return words
        return highlighted_words(highlight_value(row.text, row.tokens, words), text, frame["tokens"].iat[row.sample_id])

    def _source_prediction(self, submitted: _Submission, task: Mapping[str, Any]) -> _Prediction | None:
        listed = [_Prediction.model_validate(one) for one in task.get("predictions") or [] if isinstance(one, dict)]
        listed += filter(None, [submitted.prediction])
        if submitted.parent_prediction:
            return next((one for one in listed if one.id == submitted.parent_prediction), None)
        own = [one for one in listed if (one.model_version or "").startswith(f"{self.run_id} seed=")]
        return min(own or listed, key=lambda one: one.id or 0, default=None)


def _rows(corpus: Corpus, tasks: Sequence[Mapping[str, Any]]) -> list[_CorpusRow | None]:
    """For the `data` of each task."""
    provenance, classes = corpus.provenance, dict(enumerate(corpus.classes))
    keys = [one["row_key"] if names_row(one, provenance.source) else ABSENT for one in tasks]
    by_text = _places_by_text(
        corpus, {str(one.get("text")) for one, key in zip(tasks, keys, strict=True) if key == ABSENT}
    )

    def find(task: Mapping[str, Any], key: int, row: int) -> _CorpusRow | None:
        sent = str(task.get("text"))
        if key != ABSENT:
            place = None if row == ABSENT else provenance.place(row)
        else:
            place = by_text.get((str(task.get("key")), sent))
        if place is None:
            return None
        frame = corpus.splits[place[0]]
        text, tokens, label, mask = (frame[name].iat[place[1]] for name in ("text", "tokens", "label", "highlights"))
        if shown_text(text) != sent:
            if task.get("checksum") != checksum(sent):
                return None
            text, tokens = sent, tokenize(sent, corpus.tokenizer)
        return _CorpusRow(*place, text, tokens, classes.get(label), mask is not None)

    return list(map(find, tasks, keys, provenance.rows(keys).tolist()))


def _places_by_text(corpus: Corpus, wanted: set[str]) -> dict[tuple[str, str], tuple[str, int]]:
    """For the tasks of earlier releases, and of a corpus that was loaded apart from this one."""
    places = {}
    for split, frame in corpus.splits.items() if wanted else ():
        frame = frame.loc[[shown_text(text) in wanted for text in frame["text"].tolist()]]
        for key, text, sample_id in zip(task_keys(split, frame), frame["text"], frame["sample_id"], strict=True):
            places[key, shown_text(text)] = split, int(sample_id)
    return places


def _words(parts: Iterable[_Region], row: _CorpusRow, controls: ControlTags) -> tuple[int, ...]:
    """Every word that a span touches. By offsets, since the text saved with a span loses double spaces."""
    labelled = [part for part in parts if part.value.labels]
    ours = [part.value for part in labelled if part.from_name == controls.words]
    spans = [(value.start, value.end) for value in ours if controls.span_label in (value.labels or ())]
    if labelled and not spans:
        raise _UnusableAnnotation("other-spans")
    if not all(start is not None and end is not None and 0 <= start < end <= len(row.text) for start, end in spans):
        raise _UnusableAnnotation("span-outside-text")
    mask = align(spans, "spans", row.text, row.tokens).mask or []
    return tuple(position for position, flag in enumerate(mask) if flag)


def _choices(parts: Iterable[_Region], controls: ControlTags) -> set[str]:
    return {choice for part in parts if part.from_name == controls.choices for choice in part.value.choices}


def _is_left_ticked(
    parts: Sequence[_Region], source: _Prediction | None, controls: ControlTags, is_label: bool
) -> bool:
    """Whether a prediction ticked this class: the row's label, or in earlier releases the model's class."""
    origins = {part.origin for part in parts if part.from_name == controls.choices and part.origin}
    if origins - {"prediction"}:
        return False
    if source is None or source.result is None:
        return bool(origins) or is_label
    return _choices(parts, controls) == _choices(source.result, controls)


def _is_left_unchanged(parts: Sequence[_Region], selected: tuple[int, ...], offered: tuple[int, ...] | None) -> bool:
    """An exported file may lack the prediction, and then only the origins of the spans tell."""
    if offered is None:
        return {part.origin for part in parts if part.value.labels} == {"prediction"}
    return selected == offered


def _label(parts: Iterable[_Region], controls: ControlTags, classes: Sequence[str]) -> str | None:
    chosen = _choices(parts, controls)
    known = [name for name in classes if controls.aliases[name] in chosen]
    if len(chosen) > 1:
        raise _UnusableAnnotation("several-classes")
    if chosen and not known:
        raise _UnusableAnnotation("unknown-class")
    return known[0] if known else None


def _name(user: int | _User | None, names: Mapping[int, str]) -> str:
    if isinstance(user, _User):
        return user.email or f"Annotator {user.id}"
    return "Unknown annotator" if user is None else names.get(user, f"Annotator {user}")
