import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from pyhighlights_core.evaluators.retrieval.bm25 import search_bm25
from pyhighlights_core.evaluators.retrieval.metrics import score_ranking
from pyhighlights_core.evaluators.retrieval.search import exact_search

# Few values, so that many scores tie.
VECTORS = arrays(np.float32, st.tuples(st.integers(1, 30), st.just(3)), elements=st.integers(-2, 2))
SCORES = {
    "dot": lambda query, document: query @ document,
    "euclidean": lambda query, document: -np.linalg.norm(query - document),
    "manhattan": lambda query, document: -np.abs(query - document).sum(),
}


def test_the_metrics_by_hand():
    scores = score_ranking({"q": {"a": 2, "b": 1, "c": 1}, "lost": {"a": 1}}, {"q": ["x", "a", "b"], "other": ["a"]}, 2)
    by_hand = {"P@2": 1 / 2, "R@2": 1 / 3, "AP@2": 1 / 6, "RR@2": 1 / 2, "nDCG@2": 0.4796}
    assert scores.loc["q"].to_dict() == pytest.approx(by_hand, abs=5e-5)
    assert list(scores.index) == ["q", "lost"]
    assert not scores.loc["lost"].any()


@given(VECTORS, VECTORS, st.integers(1, 9), st.integers(1, 35), st.sampled_from(list(SCORES)))
def test_chunks_give_what_a_full_sort_gives(queries, documents, size, depth, similarity):
    chunks = (documents[start : start + size] for start in range(0, len(documents), size))
    depths = [depth + number % 3 for number in range(len(queries))]
    for query, most, hits in zip(queries, depths, exact_search(queries, chunks, depths, similarity), strict=True):
        best = sorted(((SCORES[similarity](query, one), at) for at, one in enumerate(documents)), reverse=True)[:most]
        assert hits[0].tolist() == [at for _, at in best]
        assert hits[1] == pytest.approx([score for score, _ in best])


def test_memory_is_far_below_queries_times_documents():
    chance = np.random.default_rng(0)
    queries = chance.standard_normal((1000, 4), np.float32)
    tracemalloc.start()
    found = exact_search(queries, (chance.standard_normal((500, 4), np.float32) for _ in range(50)), [10] * 1000, "dot")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert len(found) == 1000
    assert peak < 1000 * 25_000 * 4 / 10


def test_bm25_is_the_librarys_own():
    import bm25s
    import Stemmer

    documents, query = ["The cats were running", "A cat, a dog and a cat", "Vitamin C", ""], "is the cat running"
    words = {"stemmer": Stemmer.Stemmer("english"), "return_ids": False, "show_progress": False}
    index = bm25s.BM25()
    index.index(bm25s.tokenize(documents, **words), show_progress=False)
    [(positions, scores)] = search_bm25(documents, [query], [10], "english", lambda *_: None)
    assert positions.tolist() == [0, 1]
    assert scores == pytest.approx(index.get_scores(bm25s.tokenize(query, **words)[0])[:2])


@pytest.mark.parametrize(
    ("documents", "query", "language", "expected"),
    [
        (["今天下雨", "我的猫很好"], "猫", "none", [1]),
        (["die Häuser", "die Katzen"], "die Katze", "german", [1]),
        (["cat", "dog"], "the unknown", "english", []),
        (["", "the"], "the cat", "english", []),
    ],
)
def test_bm25_in_other_languages_and_without_a_match(documents, query, language, expected):
    assert search_bm25(documents, [query], [10], language, lambda *_: None)[0][0].tolist() == expected
