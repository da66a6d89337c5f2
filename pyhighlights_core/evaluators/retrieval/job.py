"""What the worker does for a retrieval run: BM25, then encoding and search, then the scores."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from pyhighlights_core.evaluators.retrieval.bm25 import BM25, search_bm25
from pyhighlights_core.evaluators.retrieval.collection import Collection
from pyhighlights_core.evaluators.retrieval.encoder import Role, SentenceEncoder
from pyhighlights_core.evaluators.retrieval.launch import RetrievalSettings
from pyhighlights_core.evaluators.retrieval.metrics import score_frames
from pyhighlights_core.evaluators.retrieval.result import BASELINE_FILE, NOTES_FILE, RANKING_FILE, trec_field
from pyhighlights_core.evaluators.retrieval.search import DOCUMENTS_IN_CHUNK, Hits, exact_search
from pyhighlights_core.io.corpus_folder import write_frame
from pyhighlights_core.notes import Note, note_details
from pyhighlights_core.runs.run import Run
from pyhighlights_core.runs.store import Workspace
from pyhighlights_core.storage import write_json
from pyhighlights_core.wording import count, listing, quoted


def execute_run(run: Run) -> None:
    if run.finished_seeds:
        return
    settings = RetrievalSettings.of(run)
    collection = Collection.load(run.folder, run.manifest.corpus_name)
    # Of equal scores the later id then comes first, as trec_eval will have it for the exported run.
    documents = collection.documents.sort_values("docid", key=lambda ids: ids.map(trec_field))
    queries = collection.judged_queries(settings.split)
    # Deep enough that `depth` results are left once the judged ones, and the query itself, are taken out.
    judged, own = collection.never_negative["qid"].value_counts(), collection.own_documents
    depths = (settings.depth + judged[queries["qid"]].to_numpy() + queries["qid"].isin(own["qid"])).tolist()
    texts, questions, grades = documents["text"].tolist(), queries["text"].tolist(), collection.grades(settings.split)

    def store_and_score(found: list[Hits], file: str) -> dict[str, float | None]:
        ranking = _ranking(found, queries["qid"], documents["docid"], own)
        write_frame(run.folder / file, ranking)
        return score_frames(grades, ranking, settings.k).mean().to_dict()

    found = search_bm25(texts, questions, depths, settings.language, partial(run.report, doing="Searching by keyword"))
    baselines: dict[str, dict[str, float | None]] = {}
    notes: list[Note] = []
    if run.manifest.model != BM25:
        baselines[BM25] = store_and_score(found, BASELINE_FILE)
        found, notes = _dense_search(run, settings, texts, questions, depths)
    write_json(run.folder / NOTES_FILE, {"notes": notes, "note_details": note_details(notes)})
    run.store_result(None, {settings.split: store_and_score(found, RANKING_FILE)}, baselines)


def _dense_search(
    run: Run, settings: RetrievalSettings, documents: list[str], queries: list[str], depths: list[int]
) -> tuple[list[Hits], list[Note]]:
    encoder = SentenceEncoder(
        run.manifest.model,
        query_prefix=settings.query_prefix,
        passage_prefix=settings.passage_prefix,
        executor=settings.executor,
        device=settings.device,
        workspace=Workspace(run.workspace_root),
    )
    encoder.encode_missing(queries, "query", partial(run.report, doing="Encoding queries"))
    encoder.encode_missing(documents, "passage", partial(run.report, doing="Encoding documents"))
    vectors, cut_queries = encoder.cached_vectors(queries, "query")
    cut_documents = 0

    def chunks() -> Iterator[np.ndarray]:
        nonlocal cut_documents
        for start in range(0, len(documents), DOCUMENTS_IN_CHUNK):
            run.report(start, len(documents), "Searching by meaning")
            chunk, cut = encoder.cached_vectors(documents[start : start + DOCUMENTS_IN_CHUNK], "passage")
            cut_documents += cut
            yield chunk

    found = exact_search(vectors, chunks(), depths, encoder.model_info["similarity"])
    roles: tuple[Role, ...] = ("query", "passage")
    notes = [
        Note(f"Each {role} began with {quoted(encoder.prefix(role), 200)}.", code="prefix-used")
        for role in roles
        if encoder.prefix(role)
    ]
    if cut_documents or cut_queries:
        cut = [(cut_documents, "document", "documents"), (cut_queries, "query", "queries")]
        notes.append(
            Note(
                f"The model reads {encoder.model_info['most_tokens']:,} tokens (words or parts of words) of a text, "
                f"so it missed the end of {listing(count(*part) for part in cut if part[0])}.",
                code="texts-truncated",
            )
        )
    return found, notes


def _ranking(found: list[Hits], qids: pd.Series, docids: pd.Series, left_out: pd.DataFrame) -> pd.DataFrame:
    hits = pd.DataFrame(
        {
            "qid": qids.array.repeat([len(positions) for positions, _ in found]),
            "docid": docids.array.take(np.concatenate([positions for positions, _ in found])),
            "score": np.concatenate([scores for _, scores in found]),
        }
    )
    if len(left_out):
        hits = hits.merge(left_out[["qid", "docid"]], how="left_anti").reset_index(drop=True)
    hits.insert(2, "rank", hits.groupby("qid", sort=False).cumcount() + 1)
    return hits
