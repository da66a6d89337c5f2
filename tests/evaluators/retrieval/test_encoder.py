import shutil

import numpy as np
import pytest

from pyhighlights_core.evaluators.retrieval import encoder
from pyhighlights_core.evaluators.retrieval.encoder import SentenceEncoder, nearest_examples
from pyhighlights_core.evaluators.retrieval.launch import start_retrieval
from pyhighlights_core.evaluators.retrieval.reading import read_collection
from pyhighlights_core.evaluators.retrieval.result import RetrievalResult
from pyhighlights_core.runs.run import Run
from pyhighlights_core.runs.worker import work
from tests.helpers import codes, corpus_of, refused


@pytest.fixture
def encoded(monkeypatch):
    """The texts that reached the model."""
    seen, real = [], encoder._encode_shard

    def watched(*arguments):
        for model_info, batch in real(*arguments):
            seen.extend(batch)
            yield model_info, batch

    monkeypatch.setattr(encoder, "_encode_shard", watched)
    return seen


def vectors(model, texts, role="passage"):
    model.encode_missing(texts, role)
    return model.cached_vectors(texts, role)[0]


def test_vectors_are_the_librarys_and_are_computed_once_for_a_text_and_prefix(minilm, encoded):
    texts = ["a cat", "", "a much longer text about a dog", "a cat"]
    plain = SentenceEncoder(minilm)
    library, _ = encoder._load_model(plain.name, plain.identity, "auto")
    assert vectors(plain, texts) == pytest.approx(library.encode(texts), abs=1e-5)
    assert len(encoded) == 3
    vectors(SentenceEncoder("all-MiniLM-L6-v2"), [*texts, "new"])
    assert encoded[3:] == ["new"]
    prefixed = vectors(SentenceEncoder(minilm, passage_prefix="passage: "), ["a cat"])
    assert prefixed == pytest.approx(library.encode(["passage: a cat"]), abs=1e-5)


def test_a_file_that_changed_costs_only_its_new_texts(minilm, beir, encoded):
    folder = beir()
    first = RetrievalResult(start_retrieval(read_collection(folder), model=minilm).wait())
    assert first.metrics["nDCG@10"] == first.baselines["bm25"]["nDCG@10"] == 1
    assert "fish" not in encoded
    encoded.clear()
    long = "Rain is expected" + " today" * 300
    (folder / "corpus.jsonl").write_text((folder / "corpus.jsonl").read_text().replace("A cat chased a mouse", long))
    second = RetrievalResult(start_retrieval(read_collection(folder), model=minilm).wait())
    assert encoded == [long]
    assert second.metrics["nDCG@10"] < 1
    assert codes(second.notes) == ["texts-truncated"] and "of 1 document." in second.notes[0]
    assert "better on 1 query and worse on 0" in second.comparison(10)


def test_a_cancelled_encoding_resumes(minilm, beir, encoded, monkeypatch):
    monkeypatch.setattr(encoder, "TEXTS_IN_SHARD", 2)
    stop_if_cancelled = Run.stop_if_cancelled

    def cancel_after_four_texts(run):
        if len(encoded) >= 4:
            run.cancel()
        stop_if_cancelled(run)

    with monkeypatch.context() as patch:
        patch.setattr(Run, "stop_if_cancelled", cancel_after_four_texts)
        run = start_retrieval(read_collection(beir()), model=minilm)
    assert (run.state, len(encoded)) == ("cancelled", 4)
    run.reopen()
    work([run])
    assert RetrievalResult(run).metrics["RR@10"] == 1
    assert len(encoded) == len(set(encoded)) == 7


def test_a_local_models_own_prefixes_and_similarity_count_and_so_does_a_change(minilm, tmp_path, monkeypatch):
    from huggingface_hub import hf_hub_download

    vectors(SentenceEncoder(minilm), ["downloaded"])
    folder = shutil.copytree(hf_hub_download(minilm, "config.json").removesuffix("config.json"), tmp_path / "e5-small")
    monkeypatch.chdir(tmp_path)
    before = SentenceEncoder("e5-small")
    vector = vectors(before, ["a cat"], "query")
    assert (before.name, before.prefix("query"), before.prefix("passage")) == (str(folder), "query: ", "passage: ")
    own = '{"prompts": {"query": "find: "}, "similarity_fn_name": "dot"}'
    (folder / "config_sentence_transformers.json").write_text(own)
    after = SentenceEncoder("e5-small")
    assert not np.allclose(vectors(after, ["a cat"], "query"), vector)
    assert (after.prefix("query"), after.model_info["similarity"]) == ("find: ", "dot")


def test_nearest_training_examples(minilm):
    train = [("my parcel never came", "delivery"), ("I was charged twice", "billing"), ("hello", None)]
    corpus = corpus_of(train=train, test=[("a double payment", "billing")])
    rows = nearest_examples(corpus, "a double payment", 2, SentenceEncoder(minilm))
    assert rows.iloc[0][["sample_id", "text", "label"]].tolist() == [1, *train[1]]
    assert len(rows) == 2
    assert rows["similarity"].is_monotonic_decreasing
    with refused("missing-split"):
        nearest_examples(corpus_of(test=train), "hello", 2, SentenceEncoder(minilm))
