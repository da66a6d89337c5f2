"""The model's side: the same scores as transformers gives, each computed once."""

from pathlib import Path

import numpy as np
import pytest
import transformers

from pyhighlights_core.evaluators.zero_shot import job, launch, nli
from pyhighlights_core.evaluators.zero_shot.launch import start_zero_shot
from pyhighlights_core.evaluators.zero_shot.model_config import DEFAULT_MODEL, nli_outputs
from pyhighlights_core.evaluators.zero_shot.one_text import TextQuestion, split_labels
from pyhighlights_core.evaluators.zero_shot.result import ZeroShotResult, compare_zero_shot
from pyhighlights_core.explain.predictor import predictor_of
from pyhighlights_core.explain.probes.probing import probe_run
from pyhighlights_core.metrics.scores import class_scores
from pyhighlights_core.models import model_files
from pyhighlights_core.results.calibration import run_calibration
from pyhighlights_core.results.predictions import read_predictions
from pyhighlights_core.runs.kinds import ONLY_RESULT
from pyhighlights_core.runs.run import Cancelled
from tests.evaluators.zero_shot.models import MINILM_ORDER, dictate, tiny_model
from tests.helpers import corpus_of, refused

pytestmark = pytest.mark.slow

ROWS = [("They won the cup final", "sport"), ("Shares fell", "money"), ("Rain and hail all week", "weather")]
CORPUS = corpus_of(test=ROWS)


def result_of(corpus=CORPUS, **options):
    (run,) = start_zero_shot(corpus, **options)
    return ZeroShotResult(run.wait())


def pipeline_scores(model, corpus, **options):
    texts, classes = corpus.splits["test"]["text"].tolist(), list(corpus.classes)
    answers = transformers.pipeline("zero-shot-classification", model, device="cpu")(texts, classes, **options)
    return np.array([[one["scores"][one["labels"].index(name)] for name in classes] for one in answers])


@pytest.mark.parametrize(
    ("family", "labels"),
    [
        ("bert", MINILM_ORDER),
        ("roberta", ("CONTRADICTION", "NEUTRAL", "ENTAILMENT")),
        ("xlm-roberta", ("entailment", "neutral", "contradiction")),
        ("electra", ("entailment", "not_entailment")),
    ],
)
def test_scores_equal_the_pipelines(tmp_path, monkeypatch, family, labels):
    monkeypatch.setitem(nli.TOKENS_PER_BATCH, "cpu", 400)
    model = tiny_model(tmp_path, family, labels)
    corpus = corpus_of(test=[*ROWS, ("a text that is far too long " * 9, "sport"), ROWS[0]])
    for scoring in "pair", "softmax":
        result = result_of(corpus, models=model, prompts="About {} now", scoring=scoring)
        expected = pipeline_scores(model, corpus, hypothesis_template="About {} now", multi_label=scoring == "pair")
        assert expected.std() > 1e-3
        np.testing.assert_allclose(result.scores(), expected, atol=1e-5)
        assert result.notes[-1].code == "texts-truncated" and "1 text is" in result.notes[-1]


def test_the_default_model_agrees_with_the_pipeline_and_finds_the_topics(hub_model):
    result = result_of(models=hub_model(DEFAULT_MODEL), prompts="This text is about")
    expected = pipeline_scores(DEFAULT_MODEL, CORPUS, hypothesis_template="This text is about {}", multi_label=True)
    np.testing.assert_allclose(result.scores(), expected, atol=1e-4)
    assert result.ranking(0)[0] == "sport" and result.ranking(2)[0] == "weather"


def test_each_model_has_its_own_order_of_outputs(hub_model):
    assert nli_outputs(hub_model(DEFAULT_MODEL)) == (1, 0)
    assert nli_outputs(hub_model("facebook/bart-large-mnli")) == (2, 0)


@pytest.mark.parametrize("labels", [("LABEL_0", "LABEL_1", "LABEL_2"), ("entailment", "neutral", "other")])
def test_a_model_without_nli_outputs_is_refused_before_any_run(tmp_path, workspace, labels):
    with refused("wrong-model-kind", option="model"):
        start_zero_shot(CORPUS, models=tiny_model(tmp_path, labels=labels))
    assert not workspace.runs()


@pytest.mark.parametrize(
    ("gone", "code", "facts"),
    [
        ("*", "model-unavailable", []),
        ("*.safetensors", "model-unavailable", []),
        ("token*", "incomplete-model", ["tokenizer"]),
    ],
)
def test_an_incomplete_folder_is_refused(tmp_path, gone, code, facts):
    for path in Path(tiny_model(tmp_path)).glob(gone):
        path.unlink()
    with refused(code, *facts):
        result_of(models=tmp_path)


def test_a_model_without_its_head_is_refused(tmp_path):
    transformers.AutoModel.from_pretrained(tiny_model(tmp_path)).save_pretrained(tmp_path)
    with refused("incomplete-model", "classifier"):
        result_of(models=tmp_path)


def test_a_query_that_leaves_no_room_is_refused(model):
    with refused("over-limit", option="queries"):
        result_of(models=model, prompts="long " * 30)


def test_only_new_pairs_reach_the_model(model, computed):
    queries = {name: [name] for name in CORPUS.classes}
    first = result_of(corpus_of(test=ROWS * 2), models=model)
    assert len(computed) == 9
    computed.clear()
    result_of(models=model, scoring="softmax").metrics(["topk:2", "threshold:0.3"])
    assert not computed
    more = result_of(models=model, queries=queries | {"sport": ["sport", "football"]})
    assert computed == [(text, "football") for text, _ in ROWS]
    by_query = more.scores("query")
    assert more.scores()["sport"].equals(by_query[["sport: sport", "sport: football"]].max(axis=1))
    assert more.scores()["money"].equals(first.scores()["money"].head(3))


def test_new_weights_in_the_same_folder_are_not_served_old_scores(tmp_path):
    before = result_of(models=tiny_model(tmp_path)).scores()
    assert not np.allclose(before, result_of(models=tiny_model(tmp_path, seed=1)).scores())


def test_a_cancelled_run_goes_on_where_it_stopped(model, monkeypatch, computed):
    monkeypatch.setattr(launch, "start_worker", lambda runs: None)
    monkeypatch.setitem(nli.TOKENS_PER_BATCH, "cpu", 1)
    (run,) = start_zero_shot(CORPUS, models=model)
    run.cancel()
    with pytest.raises(Cancelled):
        job.execute_run(run)
    computed.clear()
    run.reopen()
    job.execute_run(run)
    assert len(computed) == 8 and run.finished_seeds == (ONLY_RESULT,)


def test_a_comparison_is_one_run_for_each_combination_and_reads_like_any_run(model, tmp_path):
    described = {name: f"news of {name}" for name in CORPUS.classes}
    models = [model, tiny_model(tmp_path, seed=1)]
    runs = start_zero_shot(corpus_of(train=ROWS), models=models, queries=[None, described], prompts=["", "This is "])
    table = compare_zero_shot(runs, ["argmax", "topk:2"])
    assert len(table.drop_duplicates(["model", "queries", "prompt", "strategy"])) == len(table) == 16
    assert table["macro_f1"].is_monotonic_decreasing
    for run in runs:
        predictions = read_predictions(run)
        np.testing.assert_allclose(predictions["probabilities"].map(sum), 1)
        assert predictions["predicted"].tolist() == ZeroShotResult(run).scores().to_numpy().argmax(axis=1).tolist()
        stored = {name: spread["mean"] for name, spread in run.metrics()["test"].items()}
        assert stored == pytest.approx(class_scores(predictions, run.classes))


def test_occlusion_finds_the_words_for_and_against(model, monkeypatch):
    def score(text, hypothesis):
        assert "  " not in text and text == text.strip()
        return 0.5 + 0.4 * ("cup" in text) - 0.2 * ("final" in text) if hypothesis == "football" else 0.1

    dictate(monkeypatch, score)
    result = result_of(models=model, queries={"sport": ["chess", "football"], "money": "cash", "weather": "rain"})
    found = result.occlusion(0)
    assert found.sentence == '"football" scores 70% for this text. For it: "cup". Against it: "final".'
    assert found.words["score_without"].tolist() == pytest.approx([0.7, 0.7, 0.7, 0.3, 0.9])
    assert "No single word" in result.occlusion(0, "money").sentence


@pytest.mark.parametrize(("text", "removals"), [("", 0), ("word " * 1000, 100), ("👩\u200d🔬 says\r\nno", 3)])
def test_occlusion_takes_any_text_in_bounded_work(model, text, removals):
    words = result_of(corpus_of(test=[(text, "a"), ("other", "b")]), models=model).occlusion(0).words
    assert len(words) == removals
    assert " ".join(words["words"]).split() == text.split()


def test_a_prediction_is_as_confident_as_its_class_scores(model, monkeypatch):
    dictate(monkeypatch, lambda text, query: 0.59 if query == "sport" else 0.001)
    run = result_of(corpus_of(test=ROWS[:2]), models=model).run
    assert read_predictions(run)["confidence"].tolist() == pytest.approx([0.59] * 2)
    assert predictor_of(run).probabilities(["new"])[0] == pytest.approx([0.001, 0.59])
    assert run_calibration(run).outcome == "a right answer"


@pytest.mark.parametrize(("words", "is_read"), [(3, True), (60, False)])
def test_a_probe_does_not_clear_a_model_of_a_phrase_that_it_never_read(model, monkeypatch, words, is_read):
    dictate(monkeypatch, lambda text, query: 0.9 if query == "sport" else 0.1)
    rows = [(f"{'ab ' * words}{number}", ["sport", "food"][number % 2]) for number in range(50)]
    (probe,) = probe_run(result_of(corpus_of(test=rows), models=model).run, "via desk", texts=20)
    assert probe.verdict == ("Does not rely on it" if is_read else "Cannot tell")
    assert ("past the end" in probe.sentence) != is_read


def test_runs_on_other_texts_are_not_ranked_together(model, monkeypatch):
    dictate(monkeypatch, lambda text, query: 0.9 if query == "sport" else 0.1)
    runs = [result_of(corpus_of(test=rows), models=model).run for rows in (ROWS, ROWS[:2], ROWS)]
    table = compare_zero_shot(runs)
    assert table["test_set"].tolist() == [1, 1, 2] and table["macro_f1"][2] > table["macro_f1"][0]


@pytest.mark.parametrize("tokenizer", ["facebook/bart-large-mnli", "google-t5/t5-small"])
def test_a_text_that_spells_the_end_token_is_only_text(hub_model, tmp_path, tokenizer):
    words = transformers.AutoTokenizer.from_pretrained(hub_model(tokenizer))
    sizes = {
        f"{side}_{name}": 1 for side in ("encoder", "decoder") for name in ("layers", "attention_heads", "ffn_dim")
    }
    tokens = {"vocab_size": len(words), "eos_token_id": words.eos_token_id, "pad_token_id": words.pad_token_id}
    config = transformers.BartConfig(d_model=4, id2label=dict(enumerate(MINILM_ORDER)), **sizes, **tokens)
    transformers.BartForSequenceClassification(config).save_pretrained(tmp_path)
    words.save_pretrained(tmp_path)
    corpus = corpus_of(test=[("was <s>bad</s> good", "a"), ("fine", "b</s>")])
    assert result_of(corpus, models=tmp_path).scores().notna().all(axis=None)


def test_the_cpu_can_be_asked_for_beside_a_gpu(tmp_path, monkeypatch):
    monkeypatch.setattr(model_files, "best_device", lambda wanted: "meta" if wanted == "auto" else wanted)
    assert result_of(models=tiny_model(tmp_path), device="cpu").scores().notna().all(axis=None)
    with refused("invalid-option", option="device"):
        start_zero_shot(CORPUS, device="gpu")


def test_one_text_scores_as_in_the_pipeline_and_stores_nothing(model, workspace):
    labels = split_labels(" sport,money, , weather,sport")
    found = TextQuestion(ROWS[0][0], labels, model).score_labels()
    expected = pipeline_scores(model, corpus_of(test=ROWS), hypothesis_template="This text is about {}")[0]
    assert found.scores[list(CORPUS.classes)].tolist() == pytest.approx(expected, abs=1e-5)
    assert found.scores.is_monotonic_decreasing and not list(workspace.root.rglob("*.sqlite"))
    assert TextQuestion("long " * 99, split_labels("red, white;"), model).score_labels().scores["red, white"] < 1
