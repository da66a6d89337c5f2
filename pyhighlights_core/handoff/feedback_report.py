"""A pull as its reader sees it: sentences, tables and JSON."""

from dataclasses import asdict
from typing import Any

import pandas as pd

from pyhighlights_core.handoff.acceptance import (
    acceptance,
    acceptance_by,
    acceptance_table,
    count_unchanged,
    with_prediction,
)
from pyhighlights_core.handoff.feedback import Feedback
from pyhighlights_core.prepare.corrections import (
    by_row,
)
from pyhighlights_core.wording import count, listing, split_name


def progress_sentences(feedback: Feedback) -> list[str]:
    sentences = []
    if feedback.places:
        done = len(feedback.studio.annotated)
        # An export leaves out the tasks that nobody has opened.
        texts = count(done, "text") if feedback.file else f"{done:,} of {count(len(feedback.studio.texts), 'text')}"
        skipped = f" Skipped, and so left out: {feedback.studio.skipped:,}." if feedback.studio.skipped else ""
        sentences.append(f"Annotated in {listing(feedback.places)}: {texts}.{skipped}")
    if feedback.reviewed:
        rows = by_row(one.correction for one in feedback.reviewed)
        sentences.append(f"Corrected in Review: {count(len(rows), 'text')}.")
    return sentences


def finding_sentences(feedback: Feedback) -> list[str]:
    sentences = []
    if compared := with_prediction(feedback.annotations):
        share = acceptance(compared)
        kept = "" if share["words_kept"] is None else f", and {share['words_kept']:.0%} of its words were kept"
        sentences.append(
            f"The model's words were accepted unchanged in {count_unchanged(compared):,} of "
            f"{count(len(compared), 'annotation')} ({share['accepted']:.0%}){kept}."
        )
    if feedback.agreement:
        sentences += [feedback.agreement.word_sentence, feedback.agreement.label_sentence]
    return sentences


def disagreement_sentence(feedback: Feedback) -> str:
    texts = len({(one.split, one.sample_id) for one in feedback.disagreements})
    unsettled = len({(one.split, one.sample_id) for one in feedback.disagreements if not one.settlement})
    state = f"{unsettled:,} still to settle" if unsettled else "all settled"
    return f"Annotators disagree on {count(texts, 'text')}: {state}."


def why_no_corpus(feedback: Feedback) -> str:
    if feedback.corrections:
        return "This run's corpus holds all of these corrections already."
    return "Nothing has been corrected yet, so there is no new corpus."


def annotators(feedback: Feedback) -> list[dict[str, Any]]:
    return acceptance_by(feedback.annotations, "annotator", lambda one: one.correction.annotator)


def model_versions(feedback: Feedback) -> list[dict[str, Any]]:
    return acceptance_by(with_prediction(feedback.annotations), "model_version", lambda one: one.model_version or "")


def tables(feedback: Feedback) -> list[pd.DataFrame]:
    """Annotators and model versions as a reader sees them, where there are several to compare."""
    return [acceptance_table(rows) for rows in (annotators(feedback), model_versions(feedback)) if len(rows) > 1]


def label_table(feedback: Feedback) -> pd.DataFrame:
    """`label_changes` as a reader sees them."""
    rows = [
        (
            split_name(one.split),
            one.name,
            one.before or "no label",
            one.after,
            listing(one.annotators),
            one.text,
        )
        for one in feedback.label_changes
    ]
    return pd.DataFrame(rows, columns=["Split", "Row", "Was", "Becomes", "Chosen by", "Text"])


def disagreement_table(feedback: Feedback) -> pd.DataFrame:
    rows = [
        (
            one.name,
            one.subject,
            "; ".join(f"{option.source}: {one.format_answer(option.answer)}" for option in one.given_options),
            one.state,
            one.text,
        )
        for one in feedback.disagreements
    ]
    return pd.DataFrame(rows, columns=["Row", "About", "Answers", "State", "Text"])


def to_json(feedback: Feedback) -> dict[str, Any]:
    return {
        "project": feedback.projects[0].id if feedback.projects else None,
        "projects": [project.id for project in feedback.projects],
        "tasks": len(feedback.studio.annotated),
        "total_tasks": len(feedback.studio.texts),
        "skipped": feedback.studio.skipped,
        "review_corrections": len(feedback.reviewed),
        **acceptance(feedback.annotations),
        "annotators": annotators(feedback),
        "model_versions": model_versions(feedback),
        "agreement": {name: getattr(feedback.agreement, name, None) for name in ("labels", "words")},
        "corpus": feedback.corpus.fingerprint if feedback.corpus else None,
        "label_changes": [asdict(change) for change in feedback.label_changes],
        "left_ticked": feedback.left_ticked,
        "disagreements": [one.to_json() for one in feedback.disagreements],
        "notes": [*feedback.notes, *feedback.change_notes],
    }
