"""Finding the texts of a file of predictions in a corpus."""

import dataclasses

import numpy as np
import pandas as pd

from pyhighlights_core.corpus.corpus import Corpus, reset_sample_ids
from pyhighlights_core.corpus.matching import match_on
from pyhighlights_core.corpus.provenance import ABSENT
from pyhighlights_core.corpus.receipt import Receipt
from pyhighlights_core.io.source import Source
from pyhighlights_core.io.table import as_text
from pyhighlights_core.notes import Note
from pyhighlights_core.prepare.tracking import tracked
from pyhighlights_core.wording import count, quoted


def match_texts(source: Source, rows: pd.DataFrame, corpus: Corpus, notes: list[Note]) -> tuple[pd.DataFrame, Corpus]:
    """`rows` with their `split` and `sample_id`, and the corpus that those refer to.

    That is `corpus` if the file has every text of the splits that it touches. Otherwise it is only the file's
    part of it, since scores on some of the texts must not stand beside scores on all of them.
    """
    theirs = _rows_of(corpus)
    ours = rows[["split"]].assign(id=_ids(source, corpus), text=rows["text"].map(_key))
    copies, ids = ours.groupby([rows["seed"], "split", "text"]).cumcount(), np.full(len(rows), ABSENT)
    for _, part in ours.groupby(rows["seed"]):
        # Another tool need not know our ids. Where it gives them, they tell copies of a text apart.
        found = match_on(theirs, part, ["split", "id", "text"], ["split", "text"])
        ids[part.index] = np.where(found == ABSENT, ABSENT, theirs["sample_id"].to_numpy()[found])
    if missing := [row for row, sample_id in enumerate(ids) if sample_id < 0]:
        first = rows.iloc[missing[0]]
        where = f"the {first['split']} split of {quoted(corpus.name)}"
        how = "more often than it is in" if copies[missing[0]] else "here, but not in"
        advice = 'Give the texts as the corpus has them, and a column "split" if they are not its test texts.'
        raise source.refusal(
            missing, f"the text {quoted(first['text'])} is {how} {where}.", advice, code="unknown-text"
        )
    rows = rows.assign(sample_id=ids)
    used = {split: sorted(set(part)) for split, part in rows.groupby("split")["sample_id"]}
    if all(len(part) == corpus.sizes[split] for split, part in used.items()):
        return rows, corpus
    size, whole = sum(map(len, used.values())), sum(corpus.sizes[split] for split in used)
    notes.append(
        Note(
            f"The file covers {size:,} of {count(whole, 'text')} of {quoted(corpus.name)}. Those were stored as a "
            "corpus of their own, so that its scores are not compared with scores on all of them.",
            code="partial-corpus",
        )
    )
    splits = {split: reset_sample_ids(corpus.splits[split].iloc[part]) for split, part in used.items()}
    receipt = Receipt(source={**source.origin, "part_of": corpus.fingerprint}, notes=corpus.receipt.notes)
    rows["sample_id"] = rows.groupby("split")["sample_id"].rank(method="dense").astype(int) - 1
    part = dataclasses.replace(corpus, name=f"{corpus.name} (part)", splits=splits, receipt=receipt)
    kept = [corpus.provenance.starts[split] + np.array(used[split]) for split in part.splits]
    return rows, tracked(corpus, part, np.concatenate(kept))


def _rows_of(corpus: Corpus) -> pd.DataFrame:
    parts = [frame[["sample_id", "text"]].assign(split=name) for name, frame in corpus.splits.items()]
    rows = pd.concat(parts, ignore_index=True)
    return rows.assign(id=corpus.provenance.source.ids(corpus.provenance.positions), text=rows["text"].map(_key))


def _ids(source: Source, corpus: Corpus) -> list[str | None]:
    """From a column that is named as the corpus's own ids are, or "id"."""
    title = source.named(corpus.provenance.source.columns.get("id", "id")) or source.named("id")
    return [as_text(cell).strip() for cell in source.columns[title]] if title else [None] * len(source)


def _key(text: str) -> str:
    """Spreadsheets and CSV writers change line ends and outer spaces."""
    return " ".join(text.split())
