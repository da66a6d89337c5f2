"""Gives a corpus's next version the split and the preparation that the one before it got here."""

import numpy as np
import pandas as pd
from pydantic import TypeAdapter, ValidationError

from pyhighlights_core.corpus.corpus import SPLITS, Corpus
from pyhighlights_core.corpus.label_sets import label_names
from pyhighlights_core.corpus.receipt import Step
from pyhighlights_core.corpus.versions import cells_of
from pyhighlights_core.errors import InputError
from pyhighlights_core.notes import Note
from pyhighlights_core.prepare.edits import CarriedSplit, RowEdit
from pyhighlights_core.prepare.replay import STEPS
from pyhighlights_core.prepare.splitter import find_clusters
from pyhighlights_core.wording import count

SPLITTING = ("Splitter", "CarriedSplit")
# They choose among rows, and would do so before the owner has seen the new ones or their own decisions apply.
REPAIRING = ("Repair", "LeakageRemover")
_IN_THE_LOG = ("Edits", "Corrections")
_RULES = {
    "AnnotationAggregator": "Combining the annotators",
    "ClassWeights": "Weighting the classes",
    "Grouping": "The choice of the group column",
    "KnowledgeWeights": "Weighting the links",
    "LabelMapper": "The renaming of classes",
    "LengthFilter": "Leaving out long texts",
}


def with_carried_split(later: Corpus, as_read: Corpus, split: Corpus) -> tuple[Corpus, list[Note]]:
    """`split` is a copy of `as_read`, the earlier version. Where the later file has splits of its own, they stand."""
    cells = cells_of(later).sort_index()
    present, then, target = cells["split"], _by_key(cells, as_read, "split"), _by_key(cells, split, "split")
    was_cut_anew = any(step.settings.get("resplit") or step.step == "CarriedSplit" for step in split.receipt.steps)
    if len(later.splits) == 1:
        may_move = pd.Series("train" in later.splits, cells.index)
    elif was_cut_anew and list(later.splits) == list(as_read.splits) and not _follows(present, then, target):
        may_move = (present == then) | then.isna()
    else:
        may_move = (present == "train") & ~target.isin(list(later.splits))
    is_known = target.notna()
    wanted = target.where(may_move & is_known, present)
    if (wanted == present).all():
        return later, []

    groups = [step.settings.get("group") for step in split.receipt.steps if step.step == "Splitter"]
    sides = [name for name in later.parts if groups and name.casefold() == (groups[-1] or "").casefold()]
    columns = [name for name in (*groups[-1:], split.group, later.group) if name in later.other_columns][:1]
    pool = pd.concat([frame.reindex(columns=["text", *columns]) for frame in later.splits.values()], ignore_index=True)
    clusters = pd.Series(find_clusters(pool, [*sides, *columns], later.parts))
    # Where its copies lie in two splits already, a new row stays out of the held-out one.
    homes = wanted[is_known].map(SPLITS.index).groupby(clusters[is_known]).min()
    joined = clusters.map(homes).map(dict(enumerate(SPLITS)))
    joins = may_move & ~is_known & joined.notna()
    wanted = wanted.mask(joins, joined)

    rows = np.flatnonzero(wanted != present).tolist()
    moves = [
        RowEdit(*later.provenance.place(row), to_split=to) for row, to in zip(rows, wanted.iloc[rows], strict=True)
    ]
    is_new = then.isna()
    joining, others = int((joins & is_new).sum()), int((is_new & ~joins & (wanted == "train")).sum())
    sentences = [
        "Each row is in the split that it had before.",
        *[f"{count(joining, 'new row')} joined a copy{' or a group' * bool(sides or columns)}."] * bool(joining),
        *[f"{count(others, 'new row')} went to training."] * bool(others),
    ]
    return CarriedSplit(moves).apply(later), [Note(" ".join(sentences), code="split-carried")]


def with_repeated_steps(later: Corpus, as_read: Corpus, prepared: Corpus) -> tuple[Corpus, list[Note]]:
    """`prepared` is a copy of `as_read`, the earlier version. A note is a warning where a step was not repeated."""
    notes = []
    cells = cells_of(later)
    is_renamed = _follows(cells["label"], _by_key(cells, as_read, "label"), _by_key(cells, prepared, "label"))
    for step in prepared.receipt.steps[len(as_read.receipt.steps) :]:
        if step.step in REPAIRING:
            notes.append(_not_repeated("The repair", "Repair this version once you have seen what is new in it."))
        elif step.step in _RULES:
            try:
                later = _repeat(step, later, is_renamed)
                notes.append(Note(f"{_RULES[step.step]} was repeated.", code="step-repeated"))
            except (InputError, ValidationError) as error:
                cause = error.note.text if isinstance(error, InputError) else "Its settings cannot be read."
                notes.append(_not_repeated(_RULES[step.step], cause))
        elif step.step not in (*SPLITTING, *_IN_THE_LOG):
            notes.append(_not_repeated(f"The step {step.step}", "Apply it again from Python."))
    return later, list(dict.fromkeys(notes))


def _repeat(step: Step, corpus: Corpus, is_renamed: bool) -> Corpus:
    settings = step.settings
    if step.step == "LabelMapper" and settings.get("column") == "label":
        mapping = settings["mapping"]
        # A file that began as a download has the new names, and must not have two of them swapped back.
        done = set(mapping.values()) if is_renamed else set()
        present = (old for old in label_names(corpus) if old in mapping and old not in done)
        settings = settings | {"mapping": {old: mapping[old] for old in present}}
    result: Corpus = TypeAdapter(STEPS[step.step]).validate_python(settings).apply(corpus)
    return corpus if result.fingerprint == corpus.fingerprint else result


def _not_repeated(what: str, advice: str) -> Note:
    return Note(f"{what} was not repeated. {advice}", code="step-not-carried", severity="warning")


def _by_key(cells: pd.DataFrame, corpus: Corpus, cell: str) -> pd.Series:
    """For each row of `cells`, what `corpus` has in that row's `cell`. Missing where it lacks the row."""
    return cells_of(corpus).set_index("key")[cell].reindex(cells["key"]).set_axis(cells.index)


def _follows(present: pd.Series, as_read: pd.Series, ours: pd.Series) -> bool:
    """Whether the later file mostly has our values, where those differ from the earlier file's."""
    differs = ours.notna() & (ours != as_read)
    return bool(((present == ours) & differs).sum() > ((present == as_read) & differs).sum())
