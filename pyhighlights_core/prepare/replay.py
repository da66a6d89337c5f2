"""Repeats the steps of a receipt, and checks that they give the same corpus."""

import dataclasses
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from pyhighlights_core import prepare
from pyhighlights_core.corpus.corpus import UNLABELLED, Corpus, reset_sample_ids
from pyhighlights_core.corpus.receipt import Step
from pyhighlights_core.corpus.rows import with_splits
from pyhighlights_core.errors import InputError
from pyhighlights_core.io.corpus_folder import RECEIPT_FILE, CorpusRecord
from pyhighlights_core.prepare import Preprocessor
from pyhighlights_core.prepare.corrections import Corrections
from pyhighlights_core.prepare.edits import CarriedSplit, Edits
from pyhighlights_core.prepare.relabelling import with_labels
from pyhighlights_core.prepare.tracking import surviving_rows, tracked
from pyhighlights_core.wording import listing, quoted

# A receipt can name these and Repair, and nothing else, so it never chooses what code runs.
STEPS: dict[str, Any] = {
    step.__name__: step
    for step in (
        prepare.AnnotationAggregator,
        CarriedSplit,
        prepare.ClassWeights,
        Corrections,
        Edits,
        prepare.Grouping,
        prepare.KnowledgeWeights,
        prepare.LabelMapper,
        prepare.LeakageRemover,
        prepare.LengthFilter,
        prepare.Splitter,
    )
}
# What a step did before it had a setting, for the receipts that lack it.
_EARLIER_SETTINGS = {"Corrections": {"rule": "per-word", "keep_votes": False}}


def read_receipt(path: str | Path) -> CorpusRecord:
    """A `receipt.json`, or the one in a folder."""
    path = Path(path).expanduser()
    return CorpusRecord.read(path / RECEIPT_FILE if path.is_dir() else path)


def replay_receipt(receipt: CorpusRecord | str | Path, corpus: Corpus) -> Corpus:
    """Repeat the steps of a receipt, and check the fingerprint after each.

    Args:
        receipt: A `receipt.json`, the folder that holds one, or its parsed record.
        corpus: The receipt's source, or any stage on the way.

    Returns:
        The corpus that the receipt describes.

    Raises:
        InputError: The receipt cannot be read, `corpus` is no stage of it, or a step gives other rows.
    """
    record = receipt if isinstance(receipt, CorpusRecord) else read_receipt(receipt)
    stages = [*(step.parent for step in record.steps), record.fingerprint]
    if corpus.fingerprint not in stages:
        raise InputError(
            f"{corpus.name} is not what this receipt started from: its fingerprint is {corpus.fingerprint}, "
            f"not {stages[0]}. {_describe_source(record, corpus)} Nothing was replayed.",
            code="wrong-source",
        )
    start = stages.index(corpus.fingerprint)
    for number, step in enumerate(record.steps[start:], start + 1):
        corpus = _replay_repair(step, corpus) if step.step == "Repair" else build_step(step).apply(corpus)
        if corpus.fingerprint != stages[number]:
            raise InputError(
                f"Step {number}, {step.step}, gave other rows than the receipt records: the fingerprint is "
                f"{corpus.fingerprint}, not {stages[number]}. The receipt was edited, or written by a version of "
                "Highlights Workbench in which this step worked differently.",
                code="replay-mismatch",
            )
    return corpus


def _replay_repair(step: Step, corpus: Corpus) -> Corpus:
    """The search for near-duplicates may be tuned later, so a repair is taken from its record and not run again."""
    splits = {}
    for name, frame in corpus.splits.items():
        frame = with_labels(frame, name, step.relabelled, corpus.classes)
        gone, withheld = (
            frame["sample_id"].isin([row.sample_id for row in rows if row.split == name])
            for rows in (step.removed, step.withheld)
        )
        splits[name] = reset_sample_ids(frame.assign(label=frame["label"].mask(withheld, UNLABELLED))[~gone])
    repaired = dataclasses.replace(with_splits(corpus, splits), receipt=corpus.receipt.followed_by(step))
    removed = [row for row in step.removed if 0 <= row.sample_id < corpus.sizes.get(row.split, 0)]
    return tracked(corpus, repaired, surviving_rows(corpus, repaired, removed))


def build_step(step: Step) -> Preprocessor:
    if step.step not in STEPS:
        raise InputError(
            f"The receipt has a step {quoted(step.step)} that is not one of {', '.join(STEPS)} and Repair.",
            code="invalid-receipt",
        )
    kind = STEPS[step.step]
    if unknown := step.settings.keys() - {field.name for field in dataclasses.fields(kind) if field.init}:
        raise InputError(
            f"The receipt gives {step.step} the unknown setting {listing(map(quoted, sorted(unknown)))}.",
            code="invalid-receipt",
        )
    try:
        return TypeAdapter(kind).validate_python(_EARLIER_SETTINGS.get(step.step, {}) | step.settings)
    except ValidationError as error:
        fault = error.errors()[0]
        # Without its hints: a setting in a receipt is no option.
        refusal = fault.get("ctx", {}).get("error")
        cause = ": ".join(
            [*map(str, fault["loc"]), refusal.note.text if isinstance(refusal, InputError) else fault["msg"]]
        )
        raise InputError(
            f"The receipt's settings for {step.step} cannot be used. {cause}", code="invalid-receipt"
        ) from error


def _describe_source(record: CorpusRecord, corpus: Corpus) -> str:
    then, now = record.source, corpus.receipt.source
    if name := then.get("builtin") or then.get("dataset") or then.get("loader"):
        return f"The receipt's source is {quoted(name)}."
    if not isinstance(files := then.get("files"), dict):
        return "The receipt does not name its source."
    if set(map(str, files.values())) == set(now.get("files", {}).values()):
        return f"The files are the same, but were read with the options {then.get('options', {})}."
    return f"The receipt's source is {listing(map(quoted, files))}, with other content."
