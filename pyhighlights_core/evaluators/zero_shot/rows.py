"""Which rows are scored, and what their labels say. Reads the true-positive/false-positive format."""

import dataclasses
from collections.abc import Sequence

import numpy as np
import pandas as pd

from pyhighlights_core.corpus.corpus import ANNOTATOR_COLUMNS, UNLABELLED, Corpus
from pyhighlights_core.corpus.label_sets import label_names, labels_in, set_name
from pyhighlights_core.corpus.receipt import Step
from pyhighlights_core.errors import InputError
from pyhighlights_core.evaluators.zero_shot.strategies import GroundTruth
from pyhighlights_core.io import names
from pyhighlights_core.io.columns import labels
from pyhighlights_core.io.columns.labels import spelling
from pyhighlights_core.notes import Note
from pyhighlights_core.prepare.tracking import tracked
from pyhighlights_core.wording import count, quoted, split_name

NAMED, VERDICT = "label_ids", "nli_label"
TRUE, FALSE = "0", "2"
LABEL_SET = "zero_shot_labels"
"""The column that keeps each text's set of labels, since a run's classes are the single ones."""
JUDGED_NOTE = Note(
    "Each row tests only the class that it names (label_ids), as true (nli_label 0) or false (2). "
    "A false row does not say which class is right, so it shows as having no label.",
    code="true-false-rows",
)
SETS_NOTE = Note(
    "A text may have several labels, so each is scored on its own, and a threshold suits them better than argmax. "
    "Review and Results give a text one class, so there a text with several shows as having no label.",
    code="several-labels",
)
PAIRS_NOTE = Note(
    "The two sides of each pair are read as one text. That can find what a pair is about, but not how its sides "
    "relate: for that, bring a model that was trained on such pairs.",
    code="pairs-read-as-one",
    severity="warning",
)


@dataclasses.dataclass(frozen=True)
class Rows:
    corpus: Corpus
    split: str
    classes: tuple[str, ...]
    judgements: pd.DataFrame | None
    """`NAMED` and `VERDICT` as text, where each row judges one class."""

    @classmethod
    def of(cls, corpus: Corpus) -> "Rows":
        """The test split, else the validation split, else all that there is."""
        split = next((split for split in reversed(list(corpus.splits)) if len(corpus.splits[split])), None)
        if split is None:
            raise InputError(f"{corpus.name} has no texts.", code="no-texts")
        judgements = None if corpus.multi_label else _judgements(corpus, corpus.splits[split])
        if judgements is None:
            return cls(corpus, split, label_names(corpus), None)
        return cls(corpus, split, labels.in_order(filter(None, judgements[NAMED])), judgements)

    def __len__(self) -> int:
        return len(self.corpus.splits[self.split])

    @property
    def notes(self) -> list[Note]:
        applies = {JUDGED_NOTE: self.judgements is not None, SETS_NOTE: self.corpus.multi_label}
        notes = [note for note, holds in (applies | {PAIRS_NOTE: self.corpus.is_pair}).items() if holds]
        if self.split != "test" and len(self.corpus.splits) > 1:
            notes.append(
                Note(
                    f"{self.corpus.name} has no test split, so its {split_name(self.split)} split is scored.",
                    code="missing-split",
                )
            )
        return notes

    def as_test_split(self, classes: Sequence[str]) -> Corpus:
        """The corpus that a run names. Review and Results read its test split, and take its labels for classes."""
        corpus, frame = self.corpus, self.corpus.splits[self.split]
        if self.split == "test" and self.judgements is None and self.classes and not corpus.multi_label:
            return corpus
        annotation = corpus.annotation_columns
        if corpus.multi_label:
            sets = frame["label"].map(lambda label: corpus.class_name(label) or "").astype("str")
            alone = pd.Index([set_name([name]) for name in classes]).get_indexer(sets).astype(np.int64)
            frame = frame.drop(columns=ANNOTATOR_COLUMNS[0], errors="ignore").assign(label=alone, **{LABEL_SET: sets})
            annotation = (*annotation, LABEL_SET)
        if self.judgements is not None:
            ids = self.judgements[NAMED].map({name: label for label, name in enumerate(classes)})
            label = ids.where(self.judgements[VERDICT] == TRUE).fillna(UNLABELLED).astype(np.int64)
            replaced = [column for column in corpus.other_columns if names.key(column) in (NAMED, VERDICT)]
            frame = frame.drop(columns=replaced).assign(label=label).join(self.judgements)
            annotation = (*(column for column in annotation if column not in replaced), NAMED, VERDICT)
        step = Step(
            step="ZeroShot",
            settings={},
            parent=corpus.fingerprint,
            rows_before=corpus.sizes,
            rows_after={"test": len(frame)},
            notes=(Note("The rows that zero-shot runs score, as a test split.", code="zero-shot-rows"), *self.notes),
        )
        scored = dataclasses.replace(
            corpus,
            name=f"{corpus.name} (zero-shot)",
            splits={"test": frame},
            classes=tuple(classes),
            annotation_columns=annotation,
            multi_label=False,
            receipt=corpus.receipt.followed_by(step),
        )
        return tracked(corpus, scored, corpus.provenance.starts[self.split] + np.arange(len(frame)))


def _judgements(corpus: Corpus, frame: pd.DataFrame) -> pd.DataFrame | None:
    """A reader took one of the format's two columns for the label, and kept the other."""
    own = {names.key(column): frame[column].map(spelling) for column in corpus.other_columns if column in frame}
    if NAMED not in own and VERDICT not in own:
        return None
    label = frame["label"].map(lambda label: corpus.class_name(label) or "")
    if VERDICT not in own and set(corpus.classes) != {TRUE, FALSE}:
        restates = len(set(zip(label, own[NAMED], strict=True))) == label.nunique()
        if restates or {TRUE, FALSE}.isdisjoint(corpus.classes):
            return None
    named, verdict = own.get(NAMED, label), own.get(VERDICT, label)
    if len(wrong := np.flatnonzero(~verdict.isin([TRUE, FALSE, ""]))):
        raise InputError(
            f"{corpus.name}: {VERDICT} is {quoted(verdict.iloc[wrong[0]])} for the text "
            f"{quoted(frame['text'].iloc[wrong[0]])}. Write 0 where the text belongs to the class in {NAMED}, and 2 "
            f"where it does not. {count(len(wrong), 'row has', 'rows have')} another value.",
            code="invalid-label",
        )
    named = named.map(labels.class_names(named, []) | {"": ""})
    return pd.DataFrame({NAMED: named, VERDICT: verdict}, dtype="str")


def ground_truth(frame: pd.DataFrame, classes: Sequence[str]) -> GroundTruth:
    """For rows of `Rows.as_test_split`."""
    if LABEL_SET in frame:
        of_text, sets = pd.factorize(frame[LABEL_SET])
        true = np.array([np.isin(classes, labels_in(name) if name else ()) for name in sets])[of_text]
        tested = np.broadcast_to((frame[LABEL_SET] != "").to_numpy()[:, None], true.shape)
        return GroundTruth(true, tested, frame["label"].to_numpy(), "several labels")
    if VERDICT not in frame:
        return GroundTruth.of_named(frame["label"].to_numpy(), len(classes))
    named = np.where(frame[VERDICT] == "", UNLABELLED, pd.Index(classes).get_indexer(frame[NAMED]))
    return GroundTruth.of_named(named, len(classes), (frame[VERDICT] == TRUE).to_numpy())


def stratified_sample(frame: pd.DataFrame, classes: Sequence[str], size: int | None) -> pd.DataFrame:
    """Seeded, and stratified by class and verdict. A larger sample holds every smaller one."""
    truth, generator = ground_truth(frame, classes), np.random.RandomState(0)
    strata = pd.Series(generator.random_sample(len(frame))).groupby([truth.named, truth.holds])
    quantile = (strata.rank(method="first") - 0.5) / strata.transform("size")
    return frame.iloc[np.sort(np.lexsort([generator.random_sample(len(frame)), quantile])[:size])]
