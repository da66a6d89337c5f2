"""The keyword baseline: BM25 as the bm25s library computes it, with Snowball stems."""

from collections.abc import Callable, Sequence

import numpy as np
import regex

from pyhighlights_core.corpus.text import UNSPACED
from pyhighlights_core.errors import InputError
from pyhighlights_core.evaluators.retrieval.search import Hits, top_k
from pyhighlights_core.notes import Hint
from pyhighlights_core.wording import listing, quoted

BM25 = "bm25"
# The library's words, of two characters or more, and single characters where a script has no spaces.
_WORD = regex.compile(rf"{UNSPACED}|[\w--{UNSPACED}]{{2,}}", regex.V1)


def languages() -> list[str]:
    import Stemmer

    return ["english", "none", *(name for name in Stemmer.algorithms() if name != "english" and "porter" not in name)]


def check_language(language: str) -> None:
    if language not in languages():
        raise InputError(
            f"BM25 has no stems for {quoted(language)}.",
            Hint(f"Choose {listing(languages(), 99, 'or')}.", "language"),
            code="invalid-option",
        )


def search_bm25(
    documents: Sequence[str],
    queries: Sequence[str],
    depths: Sequence[int],
    language: str,
    progress: Callable[[int, int], None],
) -> list[Hits]:
    """A document that shares no word with a query is not found."""
    import bm25s
    import Stemmer

    stopwords = set(getattr(bm25s.stopwords, f"STOPWORDS_{'EN' if language == 'english' else language.upper()}", ()))
    stems = list if language == "none" else Stemmer.Stemmer(language).stemWords

    def words(text: str) -> list[str]:
        return stems([word for word in _WORD.findall(text.lower()) if word not in stopwords])

    total = len(documents) + len(queries)
    vocabulary: dict[str, int] = {}
    numbered = []
    for done, text in enumerate(documents):
        if not done % 1000:
            progress(done, total)
        numbered.append([vocabulary.setdefault(word, len(vocabulary)) for word in words(text)])
    index = bm25s.BM25()
    if vocabulary:
        index.index(bm25s.tokenization.Tokenized(numbered, dict(vocabulary)), show_progress=False)
    found = []
    for done, (query, depth) in enumerate(zip(queries, depths, strict=True), len(documents)):
        progress(done, total)
        known = [word for word in words(query) if word in vocabulary]
        scores = index.get_scores(known) if known else np.empty(0)
        matching = np.flatnonzero(scores)
        found.append(top_k(scores[matching], matching, depth))
    return found
