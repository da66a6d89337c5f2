"""Validation of an unpacked archive, which is untrusted input."""

import dataclasses
from pathlib import Path
from typing import Annotated

import pandas as pd
from pydantic import BaseModel, Field, ValidationError

from pyhighlights_core.corpus.corpus import COLUMNS, UNLABELLED, Corpus
from pyhighlights_core.corpus.text import offsets
from pyhighlights_core.errors import InputError
from pyhighlights_core.runs.results import StoredSeedScores
from pyhighlights_core.runs.review_rows import DRAWN_BY_TEXT, Row, Targets
from pyhighlights_core.runs.run import Run
from pyhighlights_core.storage import check_format, read_json

_LATEST_START = 2**35


_Time = Annotated[float, Field(ge=0, lt=_LATEST_START)]


class _Event(BaseModel, strict=True):
    format: int
    time: float
    event: str
    cause: str = ""


class _Review(BaseModel, strict=True):
    seed: Annotated[int, Field(ge=-(2**63), lt=2**63)]
    split: str
    sample_id: int
    reviewer: Annotated[str, Field(pattern=r"\S")]
    time: _Time


class _Verdict(_Review):
    verdict: str | None
    note: Annotated[str, Field(min_length=0)]  # With a bound, pydantic also refuses what is no valid Unicode.
    sampled: Annotated[int, Field(ge=0, le=DRAWN_BY_TEXT)]
    verdict_time: _Time | None = None
    note_time: _Time | None = None


class _Correction(_Review):
    selected: list[int] | None
    label: int | None
    selected_time: _Time | None = None
    label_time: _Time | None = None


class _Reviews(BaseModel, strict=True):
    verdicts: list[_Verdict]
    corrections: list[_Correction]


def read_reviews(run: Run, path: Path) -> tuple[list[Row], list[Row]]:
    """The verdicts and corrections in `path`, oldest first. An archive of an earlier release has no such file."""
    if not path.exists():
        return [], []
    try:
        reviews = _Reviews.model_validate(read_json(path)).model_dump()
    except ValidationError as error:
        raise InputError("Its verdicts or corrections are damaged. Export it again.", code="damaged-file") from error
    verdicts, corrections = (sorted(reviews[name], key=lambda row: row["time"]) for name in _Reviews.model_fields)
    targets = Targets(run)
    try:
        for row in (*verdicts, *corrections):
            targets.check(row)
        # A correction's seed may be that of a deleted run.
        for seed in {row["seed"] for row in verdicts}:
            targets.check_seed(seed)
    except InputError as error:
        raise error.with_text(f"Its verdicts or corrections do not fit its run. {error.note.text}") from error
    return verdicts, targets.valid(corrections)


def validate_corpus(run: Run) -> Corpus | None:
    """Hashed anew: under a false fingerprint it would stand in for another corpus in every run that names that."""
    if run.manifest.corpus is None:
        return None
    corpus = dataclasses.replace(run.corpus())
    try:
        sound = corpus.fingerprint == run.manifest.corpus and corpus.classes == run.classes
        sound = sound and all(_is_split(frame, len(corpus.classes)) for frame in corpus.splits.values())
    except (TypeError, AttributeError):
        sound = False
    if not sound:
        raise InputError("Its corpus is not the one that its run was made on. Export it again.", code="damaged-file")
    return corpus


def _is_split(frame: pd.DataFrame, classes: int) -> bool:
    if not set(COLUMNS) <= set(frame.columns) or frame["sample_id"].tolist() != list(range(len(frame))):
        return False
    return frame["label"].isin(range(UNLABELLED, classes)).all() and all(
        len(offsets(tokens, text)) == len(tokens if highlights is None else highlights)
        for text, tokens, highlights in zip(frame["text"], frame["tokens"], frame["highlights"], strict=True)
    )


def check_run(run: Run, corpus: Corpus | None) -> None:
    """Raises unless the run is whole, and of a format that this version reads."""
    try:
        for event in run.events():
            check_format(_Event.model_validate(event).format, run.folder / "events.jsonl")
        for result in run.seed_results().values():
            StoredSeedScores.model_validate(result)
    except ValidationError as error:
        raise InputError("Its events or its scores are damaged. Export it again.", code="damaged-file") from error
    state, cause = run.status()
    if state == "damaged":
        raise InputError(cause.text, *cause.hints, code=cause.code)
    if not 0 <= run.manifest.created < _LATEST_START:
        raise InputError("Its manifest is damaged. Export it again.", code="damaged-file")
    for seed in run.finished_seeds if corpus else ():
        if corpus and not _predictions_fit(run.stored_predictions(seed), corpus):
            raise InputError(
                f"The predictions of seed {seed} do not fit its corpus. Export it again.", code="damaged-file"
            )


def _predictions_fit(predictions: pd.DataFrame, corpus: Corpus) -> bool:
    lengths = {name: dict(enumerate(frame["tokens"].map(len))) for name, frame in corpus.splits.items()}

    def fits(split: str, sample_id: int, predicted: int, selected: list[int], scores: list[float] | None) -> bool:
        length = lengths[split][sample_id]
        inside = all(isinstance(position, int) and 0 <= position < length for position in selected)
        return inside and len(scores or ()) in (0, length) and predicted in range(-1, len(corpus.classes))

    try:
        columns = (predictions[name] for name in ("split", "sample_id", "predicted", "selected", "scores"))
        return pd.api.types.is_numeric_dtype(predictions["confidence"]) and all(map(fits, *columns))
    except (KeyError, TypeError):
        return False
