"""Sentence embeddings, each computed once for a model, and a text's nearest neighbours among them."""

import json
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache, partial
from typing import Any, Literal

import numpy as np
import pandas as pd

from pyhighlights_core.cache import Cache, model_identity
from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.errors import InputError
from pyhighlights_core.evaluators.retrieval.search import DOCUMENTS_IN_CHUNK, exact_search
from pyhighlights_core.extras import require
from pyhighlights_core.models.batches import batch_by_length
from pyhighlights_core.models.model_files import WEIGHTS_ONLY, Device
from pyhighlights_core.models.pretrained import best_device, resolve_model_path, short_name, translate_load_errors
from pyhighlights_core.notes import Hint
from pyhighlights_core.runs.executors import Executor, execute
from pyhighlights_core.runs.store import Workspace
from pyhighlights_core.wording import quoted

Role = Literal["query", "passage"]
Progress = Callable[[int, int], None]

DEFAULT_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
TEXTS_IN_SHARD = 256
_TEXTS_IN_LOOKUP = 4096
# On a CPU, a batch that fits the processor's cache is faster than a large one.
_TOKENS_IN_BATCH = {"cpu": 1024, "other": 32_768}
# Families that were trained with prefixes, but whose files do not say so.
_PREFIXES: dict[str, dict[Role, str]] = {
    r"(multilingual-)?e5-(small|base|large)(-v2|-unsupervised)?": {"query": "query: ", "passage": "passage: "},
    r"bge-(small|base|large)-en(-v1\.5)?": {"query": "Represent this sentence for searching relevant passages: "},
}
_PROMPT_NAMES: dict[Role, tuple[str, ...]] = {"query": ("query",), "passage": ("document", "passage", "corpus")}


class SentenceEncoder:
    """A sentence-transformers model by its name or folder. A prefix of None is the model's own."""

    def __init__(
        self,
        model: str = DEFAULT_MODEL,
        *,
        query_prefix: str | None = None,
        passage_prefix: str | None = None,
        executor: Executor = "local",
        workspace: Workspace | None = None,
        device: Device = "auto",
    ) -> None:
        require("Retrieval", "sentence_transformers")
        self.name, self.identity = _resolve_model(resolve_model_path(model.strip()))
        self._prefixes: dict[Role, str | None] = {"query": query_prefix, "passage": passage_prefix}
        self._executor, self._device = executor, device
        self._cache = Cache((workspace or Workspace()).root / "cache" / "embeddings.sqlite")

    def _missing(self, texts: Sequence[str], role: Role) -> list[str]:
        distinct, missing = list(dict.fromkeys(texts)), []
        for start in range(0, len(distinct), _TEXTS_IN_LOOKUP):
            keys = {self._key(text, role): text for text in distinct[start : start + _TEXTS_IN_LOOKUP]}
            stored = self._cache.get_many(keys)
            missing += [text for key, text in keys.items() if key not in stored]
        return missing

    def encode_missing(self, texts: Sequence[str], role: Role, progress: Progress = lambda done, total: None) -> None:
        """Encode what the cache lacks. Each batch is stored as it comes, so an interruption loses no more than one."""
        # Alike in length, so that little is padding; the longest first, so that no device is left with a slow shard.
        missing = sorted(self._missing(texts, role), key=len, reverse=True)
        left = set(missing)

        def task_of(start: int) -> Callable[[], Iterator[tuple[dict[str, Any], dict[str, bytes]]]]:
            shard = [text for text in missing[start : start + TEXTS_IN_SHARD] if text in left]
            return partial(_encode_shard, self.name, self.identity, self._device, shard, role, self._prefixes[role])

        def report() -> None:
            progress(len(texts) - len(left), len(texts))

        report()
        shards = range(0, len(missing), TEXTS_IN_SHARD)
        encoded = execute(shards, task_of, self._executor, report, use_gpu=self._device != "cpu")
        for _, (model_info, batch) in encoded if missing else ():
            entries = {self._key(text, role): entry for text, entry in batch.items()}
            self._cache.put_many({self.identity: json.dumps(model_info).encode(), **entries})
            left.difference_update(batch)
            report()

    def cached_vectors(self, texts: Sequence[str], role: Role) -> tuple[np.ndarray, int]:
        """After `encode_missing`: the vectors, of length 1 under cosine, and how many texts were truncated."""
        keys = [self._key(text, role) for text in texts]
        found = self._cache.get_many(keys)
        if len(found) < len(set(keys)):
            raise InputError(
                f"The cache {self._cache.path} was emptied while it was in use. Start again.", code="cache-emptied"
            )
        entries = np.frombuffer(b"".join(found[key] for key in keys), "<f4").reshape(len(keys), -1)
        return entries[:, 1:].copy(), int(entries[:, 0].sum())

    @property
    def model_info(self) -> dict[str, Any]:
        """After `encode_missing`: `similarity`, `most_tokens` and the model's own `prefixes`, from the cache."""
        return dict(json.loads(self._cache.get_many([self.identity])[self.identity]))

    def prefix(self, role: Role) -> str:
        given = self._prefixes[role]
        return self.model_info["prefixes"][role] if given is None else given

    def _key(self, text: str, role: Role) -> str:
        return json.dumps([self.identity, role, self._prefixes[role]]) + text


def nearest_examples(
    corpus: Corpus, text: str, number: int, encoder: SentenceEncoder, progress: Progress = lambda done, total: None
) -> pd.DataFrame:
    """`sample_id`, `text`, `label` as the class name, and `similarity`, the nearest first."""
    train = corpus.splits.get("train")
    if train is None or train.empty:
        raise InputError(f"{corpus.name} has no training texts to compare with.", code="missing-split")
    texts = train["text"].tolist()
    # The comparison is symmetric, so both sides are encoded as queries.
    encoder.encode_missing([*texts, text], "query", progress)
    starts = range(0, len(texts), DOCUMENTS_IN_CHUNK)
    chunks = (encoder.cached_vectors(texts[start : start + DOCUMENTS_IN_CHUNK], "query")[0] for start in starts)
    [(positions, scores)] = exact_search(
        encoder.cached_vectors([text], "query")[0], chunks, [number], encoder.model_info["similarity"]
    )
    rows = train.iloc[positions][["sample_id", "text", "label"]].reset_index(drop=True)
    return rows.assign(label=rows["label"].map(corpus.class_name), similarity=scores)


def _resolve_model(model: str) -> tuple[str, str]:
    """The model's full name, and its identity."""
    try:
        return model, model_identity(model)
    except (OSError, ValueError):
        # The library's own models also go by their short names.
        with suppress(OSError, ValueError):
            return (full := f"sentence-transformers/{model}"), model_identity(full)
        # Entered only now: it imports transformers, which a run from the cache does without.
        with translate_load_errors(model):
            raise


@lru_cache(maxsize=1)
def _load_model(name: str, identity: str, device: Device) -> tuple[Any, dict[str, Any]]:
    """The model and its `model_info`. `identity` makes a model that has changed load again."""
    from sentence_transformers import SentenceTransformer

    with translate_load_errors(name):
        model = SentenceTransformer(name, device=best_device(device), model_kwargs=dict(WEIGHTS_ONLY))
    name_alone = short_name(name).lower()
    known = next((prefixes for family, prefixes in _PREFIXES.items() if re.fullmatch(family, name_alone)), {})
    prefixes = {
        role: next(filter(None, map(model.prompts.get, (*titles, model.default_prompt_name))), known.get(role, ""))
        for role, titles in _PROMPT_NAMES.items()
    }
    return model, {"similarity": model.similarity_fn_name, "most_tokens": model.max_seq_length, "prefixes": prefixes}


def _encode_shard(
    name: str, identity: str, device: Device, texts: list[str], role: Role, prefix: str | None
) -> Iterator[tuple[dict[str, Any], dict[str, bytes]]]:
    """The model's `model_info`, with each batch's entries: 1 if the text was cut short, else 0, and then its vector."""
    if not texts:
        return
    model, model_info = _load_model(name, identity, device)
    prefix = model_info["prefixes"][role] if prefix is None else prefix
    most = int(min(model_info["most_tokens"] or sys.maxsize, sys.maxsize))
    lengths = _token_counts(model, [prefix + text for text in texts])
    budget = _TOKENS_IN_BATCH.get(model.device.type, _TOKENS_IN_BATCH["other"])
    encode = model.encode_query if role == "query" else model.encode_document
    options = {
        "prompt": prefix,
        "normalize_embeddings": model_info["similarity"] == "cosine",
        "show_progress_bar": False,
    }
    for chosen in batch_by_length([min(length, most) for length in lengths], budget):
        batch = [texts[position] for position in chosen]
        vectors = encode(batch, batch_size=len(batch), **options)
        if not np.isfinite(vectors).all():
            raise InputError(
                f"The model {quoted(name, 200)} gives vectors that are not numbers.",
                Hint("Try another model.", "model"),
                code="invalid-embeddings",
            )
        entries = np.column_stack([[lengths[position] > most for position in chosen], vectors]).astype("<f4")
        yield model_info, {text: entry.tobytes() for text, entry in zip(batch, entries, strict=True)}


def _token_counts(model: Any, texts: list[str]) -> list[int]:
    if not callable(model.tokenizer):
        # A table of word vectors, which neither pads nor cuts.
        return [1] * len(texts)
    return [len(ids) for ids in model.tokenizer(texts, verbose=False)["input_ids"]]
