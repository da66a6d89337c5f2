"""Checks for faults in a collection that would distort its scores."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import pandas as pd

from pyhighlights_core.audit.finding import SEVERITIES, Finding, Severity
from pyhighlights_core.corpus.text import normalize
from pyhighlights_core.evaluators.retrieval.collection import Collection
from pyhighlights_core.wording import count


@dataclass(frozen=True, eq=False)
class CollectionAudit:
    findings: list[Finding]
    """The most severe first."""
    evidence: dict[str, pd.DataFrame]
    """The rows behind each finding, by its `check`."""

    @property
    def verdict(self) -> str:
        faults = sum(finding.is_fault for finding in self.findings)
        return f"{count(faults, 'fault')} in the collection" if faults else "No faults in the collection"

    def to_json(self) -> dict[str, Any]:
        return {check: len(rows) for check, rows in self.evidence.items()}


def audit_collection(collection: Collection) -> CollectionAudit:
    """Check a collection for leaked queries, duplicates, and missing or conflicting judgements.

    Args:
        collection: From `read_collection`.

    Returns:
        A `CollectionAudit`, with its `verdict`, its `findings` and the rows behind each in `evidence`.
    """
    checked = list(_checks(collection))
    findings = sorted((finding for finding, _ in checked), key=lambda finding: SEVERITIES.index(finding.severity))
    return CollectionAudit(findings, {finding.check: rows.reset_index(drop=True) for finding, rows in checked})


def _checks(collection: Collection) -> Iterator[tuple[Finding, pd.DataFrame]]:
    documents, queries, judged = collection.documents, collection.queries, collection.judgements

    def check(
        name: str, rows: pd.DataFrame, severity: Severity, one: str, many: str, fault: str, advice: str, passed: str
    ) -> tuple[Finding, pd.DataFrame]:
        code = name.replace("_", "-")
        if rows.empty:
            return Finding(name, "passed", passed, code=f"no-{code}"), rows
        return Finding(name, severity, f"{count(len(rows), one, many)} {fault}.", advice, code=code), rows

    yield check(
        "shared_queries",
        _shared_queries(collection),
        "problem",
        *("query is", "queries are", "also in an earlier split, by id or by text"),
        "A model that was tuned on one split has seen its answers. Keep each query in one split.",
        "No query is in two splits." if len(collection.splits) > 1 else "There is one split, so no query can leak.",
    )
    yield check(
        "duplicate_documents",
        _duplicate_documents(collection),
        "warning",
        *("document is a copy", "documents are copies", "of another, letter case and spacing aside"),
        "A copy takes a place in the ranking, and counts as wrong unless it is judged too. Keep one of each.",
        "No document is a copy of another.",
    )
    yield check(
        "missing_documents",
        judged[~judged["docid"].isin(documents["docid"])],
        "problem",
        *("judgement names", "judgements name", "a document that is missing"),
        "No search can find a missing document, so a relevant one lowers the scores. Add it or mend the id.",
        "Every judged document is there.",
    )
    yield check(
        "missing_queries",
        judged[~judged["qid"].isin(queries["qid"])],
        "warning",
        *("judgement names", "judgements name", "a query that is missing"),
        "Such a judgement is left out of the scores. Add the query or mend the id.",
        "Every judged query is there.",
    )
    distinct = judged.drop_duplicates()
    pairs = distinct[distinct.duplicated(["split", "qid", "docid"], keep=False)]
    yield check(
        "conflicting_judgements",
        pairs.groupby(["split", "qid", "docid"], as_index=False).agg(lowest=("grade", "min"), highest=("grade", "max")),
        "warning",
        *("document has", "documents have", "two grades for one query"),
        "The higher grade counts.",
        "No judgement contradicts another.",
    )
    yield check(
        "queries_in_documents",
        collection.own_documents,
        "note",
        *("query is also a document", "queries are also documents", "with the same id and text"),
        "Such a query would find itself first, so that document is left out of its ranking.",
        "No query is also a document.",
    )
    yield check(
        "empty_texts",
        pd.concat(
            pd.DataFrame({"kind": kind, "id": frame.loc[frame["text"] == "", column]})
            for kind, frame, column in (("document", documents, "docid"), ("query", queries, "qid"))
        ),
        "note",
        *("text is", "texts are", "empty"),
        "An empty text stays in, and can match only by chance.",
        "No text is empty.",
    )
    yield check(
        "unanswerable_queries",
        queries[queries["qid"].isin(judged["qid"]) & ~queries["qid"].isin(judged.loc[judged["grade"] > 0, "qid"])],
        "note",
        *("judged query has", "judged queries have", "no relevant document"),
        "Such a query scores 0, whatever is found.",
        "Every judged query has a relevant document.",
    )
    yield check(
        "unjudged_queries",
        queries[~queries["qid"].isin(judged["qid"])],
        "note",
        *("query has", "queries have", "no judgement"),
        "Such a query is not searched, scored or mined for negatives.",
        "Every query has a judgement.",
    )


def _shared_queries(collection: Collection) -> pd.DataFrame:
    """Each query of a split whose text is in an earlier one, with its twin there."""
    queries = collection.judgements[["split", "qid"]].drop_duplicates().merge(collection.queries[["qid", "text"]])
    queries = queries[queries["text"] != ""].assign(key=lambda rows: rows["text"].map(normalize))
    twins = queries.rename(columns={"split": "also_in", "qid": "as_qid"}).drop(columns="text")
    found = [
        queries[queries["split"] == later].merge(twins[twins["also_in"] == earlier].drop_duplicates("key"), on="key")
        for later, earlier in combinations(collection.splits, 2)
    ]
    return pd.concat(found).drop_duplicates(["split", "qid"]).drop(columns="key") if found else pd.DataFrame()


def _duplicate_documents(collection: Collection) -> pd.DataFrame:
    documents = collection.documents.assign(key=collection.document_keys.to_numpy())
    documents = documents[documents["key"] >= 0]
    documents = documents.assign(copy_of=documents.groupby("key")["docid"].transform("first"))
    return documents.loc[documents["docid"] != documents["copy_of"], ["docid", "copy_of", "text"]]
