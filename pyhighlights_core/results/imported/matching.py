"""Finding the rows of a file of predictions in a corpus."""

from collections.abc import Iterable
from contextlib import suppress

import numpy as np
import pandas as pd

from pyhighlights_core.corpus.corpus import SPLITS, Corpus
from pyhighlights_core.corpus.matching import match_on
from pyhighlights_core.corpus.provenance import ABSENT
from pyhighlights_core.errors import InputError
from pyhighlights_core.io.source import Source
from pyhighlights_core.io.table import as_text
from pyhighlights_core.notes import Hint, Note
from pyhighlights_core.prepare.splitter import Splitter
from pyhighlights_core.runs.store import Workspace
from pyhighlights_core.wording import count, quoted

# Another tool's ids may be its own row numbers. They are ours if this share of them names the same text as here.
_IDS_AGREE = 0.5


def split_for_training(workspace: Workspace, corpus: Corpus) -> Corpus | None:
    """The copy with the splits that `corpus` lacks, if the newest run trained on it cut one."""
    for run in workspace.runs() if set(SPLITS) - set(corpus.splits) else ():
        with suppress(InputError):
            if run.capabilities.has_model:
                if run.corpus_fingerprint == corpus.fingerprint:
                    return None
                last = workspace.record(run.corpus_fingerprint).steps[-1:]
                if last and (last[0].step, last[0].parent) == (Splitter.__name__, corpus.fingerprint):
                    return run.corpus()
    return None


def id_title(source: Source, corpus: Corpus) -> str | None:
    """A column that is named as the corpus's own ids are, or "id"."""
    return source.named(corpus.provenance.source.columns.get("id", "id")) or source.named("id")


def match_rows(source: Source, rows: pd.DataFrame, corpus: Corpus) -> pd.DataFrame:
    """For each of `rows`, the corpus's `split`, `sample_id` and `text`. A row that a step has removed gets `ABSENT`.

    `rows` has `seed`, and the file's `text` and `split`, which are None where it gives none.
    """
    theirs, title = _rows_of(corpus), id_title(source, corpus)
    ids = [as_text(cell).strip() or None for cell in source.columns[title]] if title else None
    ours = rows.assign(id=ids, key=rows["text"].map(_key, na_action="ignore")).astype({"id": "str", "key": "str"})
    if not _are_our_ids(ours, theirs):
        ours["id"] = pd.Series(None, ours.index, dtype="str")
    # Of a text's copies, take the one in the split that the file is mostly about.
    covered = theirs["key"].isin(ours["key"]).groupby(theirs["split"]).transform("mean")
    theirs = theirs.iloc[np.lexsort((-theirs["split"].map(SPLITS.index), -covered))].reset_index(drop=True)
    gone, found, is_gone = _removed_rows(corpus), np.full(len(rows), ABSENT), np.zeros(len(rows), bool)
    for _, part in ours.groupby("seed"):
        by_id = match_on(theirs, part, ["split", "id", "key"], ["id", "key"], ["id"])
        # A removed copy must not take the place of its twin.
        removed = (by_id == ABSENT) & part["id"].isin(gone["id"].dropna()).to_numpy()
        left, free = (by_id == ABSENT) & ~removed, np.setdiff1d(np.arange(len(theirs)), by_id)
        by_text = match_on(theirs.iloc[free], part[left], ["split", "key"], ["key"])
        by_id[left] = np.append(free, ABSENT)[by_text]
        found[part.index] = by_id
        is_gone[part.index] = removed | ((by_id == ABSENT) & part["key"].isin(gone["key"]).to_numpy())
    if len(missing := np.flatnonzero((found == ABSENT) & ~is_gone)):
        raise _unknown(source, ours.iloc[missing[0]], missing.tolist(), theirs, corpus)
    if is_gone.all():
        raise InputError(f"Every row of {source.name} was removed from {quoted(corpus.name)}.", code="unknown-text")
    matched = theirs[["split", "sample_id", "text"]].iloc[found].reset_index(drop=True)
    texts = rows["text"].fillna(ours["id"].map(gone.drop_duplicates("id").set_index("id")["text"]).astype("str"))
    return matched.assign(
        sample_id=matched["sample_id"].mask(is_gone, ABSENT), text=matched["text"].mask(is_gone, texts)
    )


def covers(matched: pd.DataFrame, split: str) -> int:
    """How many texts of `split` have a prediction."""
    return int(matched.loc[(matched["split"] == split) & (matched["sample_id"] != ABSENT), "sample_id"].nunique())


def reworded_rows(texts: Iterable[str], matched: pd.DataFrame) -> list[int]:
    """Those that were found by their id, and have another text here."""
    return [row for row, pair in enumerate(zip(texts, matched["text"], strict=True)) if _key(pair[0]) != _key(pair[1])]


def joining_note(workspace: Workspace, texts: Iterable[str]) -> list[Note]:
    """For a file that was given no corpus, though it has all the test texts of the newest trained run."""
    run = next((run for run in workspace.runs() if run.capabilities.has_model), None)
    with suppress(InputError):
        if run and set(map(_key, run.corpus().splits["test"]["text"])) <= set(map(_key, texts)):
            text = f"This file has all the test texts of the run {quoted(run.manifest.name)}."
            advice = f"To have both in one table, import it with the corpus {quoted(run.manifest.corpus_name)}."
            return [Note(text, Hint(advice, "corpus", run.corpus_fingerprint), code="corpus-known")]
    return []


def _are_our_ids(ours: pd.DataFrame, theirs: pd.DataFrame) -> bool:
    pairs = ours.dropna(subset=["id", "key"]).merge(theirs, on="id")
    agree = (pairs["key_x"].str.lower() == pairs["key_y"].str.lower()).groupby(pairs["id"]).any()
    return bool(ours["key"].isna().all() or (len(agree) and agree.mean() >= _IDS_AGREE))


def _unknown(source: Source, first: pd.Series, rows: list[int], theirs: pd.DataFrame, corpus: Corpus) -> InputError:
    column, what = ("id", "id") if pd.isna(first["key"]) else ("key", "text")
    how = "more often than it is in" if (theirs[column] == first[column]).any() else "here, but in no split of"
    value = "" if pd.isna(first[what]) else first[what]
    advice = f"Give the ids or the texts as the corpus has them. It has {count(len(theirs), 'row')}."
    problem = f"the {what} {quoted(value)} is {how} {quoted(corpus.name)}."
    return source.refusal(rows, problem, advice, code="unknown-text")


def _rows_of(corpus: Corpus) -> pd.DataFrame:
    parts = [frame[["sample_id", "text"]].assign(split=name) for name, frame in corpus.splits.items()]
    rows = pd.concat(parts, ignore_index=True)
    return rows.assign(id=corpus.provenance.source.ids(corpus.provenance.positions), key=rows["text"].map(_key))


def _removed_rows(corpus: Corpus) -> pd.DataFrame:
    removals = [(one.id, one.text, _key(one.text)) for step in corpus.receipt.steps for one in step.removed]
    return pd.DataFrame(removals, columns=["id", "text", "key"], dtype="str")


def _key(text: str) -> str:
    """Spreadsheets and CSV writers change line ends and outer spaces."""
    return " ".join(text.split())
