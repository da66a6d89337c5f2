"""A collection: documents, queries, and judgements of which document answers which query."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd

from pyhighlights_core.corpus.corpus import SPLITS
from pyhighlights_core.corpus.text import normalize
from pyhighlights_core.errors import InputError
from pyhighlights_core.io.corpus_folder import read_frame, write_frame
from pyhighlights_core.io.names import parse_split
from pyhighlights_core.notes import Hint, Note
from pyhighlights_core.wording import count, listing, quoted, split_name

_PARTS = ("documents", "queries", "judgements")
OWN_DOCUMENT = "own_document"
"""The id of the document that a query is, or ""."""


@dataclass(frozen=True, eq=False)
class Collection:
    """Treat the frames as read-only. Ids are text, and a query's id has nothing to do with a document's."""

    name: str
    documents: pd.DataFrame
    """`docid` and `text`, which starts with the title."""
    queries: pd.DataFrame
    """`qid` and `text`. Where the reader found a query among the documents, also `OWN_DOCUMENT`."""
    judgements: pd.DataFrame
    """`split`, `qid`, `docid` and `grade`, as given. A grade from 1 up is relevant."""
    notes: tuple[Note, ...] = ()

    @cached_property
    def fingerprint(self) -> str:
        digest = hashlib.sha256()
        for part in _PARTS:
            digest.update(pd.util.hash_pandas_object(getattr(self, part), index=False).to_numpy().tobytes())
        return digest.hexdigest()[:16]

    @property
    def splits(self) -> list[str]:
        """Those that have judgements, the test split first."""
        judged = set(self.judgements["split"].unique())
        return [split for split in reversed(SPLITS) if split in judged]

    @property
    def summary(self) -> str:
        return (
            f"{count(len(self.documents), 'document')}, {count(len(self.queries), 'query', 'queries')} "
            f"and {count(len(self.judgements), 'judgement')}"
        )

    @cached_property
    def document_keys(self) -> pd.Series:
        """A number for each document, by its id, which its copies share. An empty one has -1."""
        texts = self.documents["text"].map(normalize)
        return pd.Series(pd.factorize(texts.where(texts != ""))[0], index=self.documents["docid"])

    def choose_split(self, wanted: str | None) -> str:
        """The split to score, once it is known that its ids match."""
        split = parse_split(wanted) if wanted else self.splits[0]
        if split not in self.splits:
            choices = listing(self.splits, last="or")
            raise InputError(
                f"{self.name} has no judgements for the split {quoted(wanted)}.",
                Hint(f"Choose {choices}.", "split"),
                code="missing-split",
            )
        judged = self.judgements[self.judgements["split"] == split]
        for column, frame, noun in (("qid", self.queries, "query"), ("docid", self.documents, "document")):
            if not judged[column].isin(frame[column]).any():
                raise InputError(
                    f"The ids in {self.name} do not match: no {split_name(split)} judgement names a {noun} that is "
                    f"there. The judgements name {listing(map(quoted, judged[column].unique()), 3)}, but the {noun} "
                    f"ids are {listing(map(quoted, frame[column]), 3)}. Spell the ids alike in both files.",
                    code="ids-do-not-match",
                )
        if not (self.grades(split)["grade"] > 0).any():
            raise InputError(
                f"No {split_name(split)} judgement in {self.name} is relevant. Grade those from 1 up.",
                code="no-relevant-documents",
            )
        return str(split)

    def grades(self, split: str) -> pd.DataFrame:
        """`qid`, `docid` and `grade` for the queries that exist. A pair that is judged twice has its higher grade."""
        rows = self.judgements[(self.judgements["split"] == split) & self.judgements["qid"].isin(self.queries["qid"])]
        return rows.groupby(["qid", "docid"], sort=False, as_index=False)["grade"].max()

    def judged_queries(self, split: str) -> pd.DataFrame:
        return self.queries[self.queries["qid"].isin(self.grades(split)["qid"])]

    @cached_property
    def never_negative(self) -> pd.DataFrame:
        """`qid` and `docid`: what is judged in any split, and the copies of what is relevant."""
        keys = self.document_keys
        copies = keys[keys.duplicated(keep=False) & (keys >= 0)].rename("key").reset_index()
        relevant = self.judgements[self.judgements["grade"] > 0].merge(copies, on="docid")
        pairs = [self.judgements, relevant[["qid", "key"]].drop_duplicates().merge(copies, on="key")]
        return pd.concat([frame[["qid", "docid"]] for frame in pairs]).drop_duplicates()

    @cached_property
    def own_documents(self) -> pd.DataFrame:
        """`qid`, `docid` and `text` of the queries that are documents too, as in ArguAna, and would find themselves.

        Both id and text must be equal, since ids overlap by chance. One that is judged relevant to itself stays.
        """
        if OWN_DOCUMENT in self.queries:
            own = self.queries[self.queries[OWN_DOCUMENT] != ""].rename(columns={OWN_DOCUMENT: "docid"})
        else:
            own = self.queries.merge(self.documents, left_on=["qid", "text"], right_on=["docid", "text"])
        relevant = self.judgements.loc[self.judgements["grade"] > 0, ["qid", "docid"]]
        return own.loc[own["text"] != "", ["qid", "docid", "text"]].merge(relevant, how="left_anti")

    def save(self, folder: Path) -> None:
        for part in _PARTS:
            write_frame(folder / f"{part}.parquet", getattr(self, part))

    @classmethod
    def load(cls, folder: Path, name: str) -> "Collection":
        documents, queries, judgements = (read_frame(folder / f"{part}.parquet") for part in _PARTS)
        return cls(name, documents, queries, judgements)
