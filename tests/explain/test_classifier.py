"""Runs of a Hugging Face classifier."""

import json
from pathlib import Path

import numpy as np
import pytest
import torch
from streamlit.testing.v1 import AppTest
from transformers import pipeline

from pyhighlights_core import explain_model, export_run, import_run, predict_texts, read_predictions, resume_run
from pyhighlights_core.explain import job
from pyhighlights_core.explain.classifier import Classifier
from pyhighlights_core.explain.occlusion import log_odds
from pyhighlights_core.runs.run import Cancelled
from pyhighlights_core.runs.store import Workspace
from tests.app_server import ROOT
from tests.evaluators.helpers import error_code
from tests.explain.models import PAIRS, ROWS, films, pairs, tiny_classifier
from tests.helpers import codes, corpus_of, refused

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("worker_in_this_process")]

LONG = "a long text goes on " * 6
BART = {
    "eos_token_id": 2,
    "decoder_layers": 1,
    "decoder_attention_heads": 2,
    "encoder_ffn_dim": 8,
    "decoder_ffn_dim": 8,
}


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return tiny_classifier(tmp_path_factory.mktemp("models") / "tiny")


def of_pipeline(folder, inputs):
    """[text, (neg, pos)]."""
    answers = pipeline("text-classification", folder, device="cpu")(inputs, top_k=None, truncation=True)
    return [[one["score"] for one in sorted(answer, key=lambda one: one["label"])] for answer in answers]


@pytest.mark.parametrize(
    ("family", "settings"),
    [
        ("bert", {}),
        ("distilbert", {}),
        ("roberta", {}),
        ("electra", {}),
        ("gpt2", {"pad_token_id": None}),
        ("bart", BART),
    ],
)
def test_probabilities_are_the_pipelines(tmp_path, family, settings):
    folder = tiny_classifier(tmp_path, family, **settings)
    texts = [row[0] for row in ROWS] + [LONG, "so [SEP] good"]
    run = explain_model(corpus_of(test=list(zip(texts, ["pos", "neg"] * 4, strict=False))), folder).wait()
    assert np.allclose(read_predictions(run)["probabilities"].tolist(), of_pipeline(folder, texts), atol=1e-5)


def test_a_pair_reaches_the_tokenizer_as_two_texts(model):
    expected = of_pipeline(model, [{"text": first, "text_pair": second} for first, second, _ in PAIRS])
    assert not np.allclose(expected, of_pipeline(model, [f"{first} {second}" for first, second, _ in PAIRS]), atol=1e-3)
    without = np.array(of_pipeline(model, [{"text": "a man sleeps", "text_pair": "he awake"}])[0])
    for given_as in (model, pipeline("text-classification", model, device="cpu")):
        rows = read_predictions(explain_model(pairs(), given_as).wait())
        assert np.allclose(rows["probabilities"].tolist(), expected, atol=1e-5)
        label = rows["predicted"][0]
        effect = log_odds(np.array(expected[0]), label) - log_odds(without, label)
        assert rows["scores"][0][4] == pytest.approx(effect, abs=1e-3)


@pytest.mark.parametrize("corpus", [films, pairs])
def test_integrated_gradients_add_up_to_what_the_text_adds_to_a_blank_one(model, corpus):
    row = read_predictions(explain_model(corpus(), model, method="integrated-gradients").wait()).iloc[0]
    classifier = Classifier(model, corpus().is_pair)
    inputs, pieces = classifier.piece_spans(row["text"])
    inputs["input_ids"][0, torch.from_numpy(pieces[:, 1] > 0)] = classifier.tokenizer.mask_token_id
    blank = classifier.model(**inputs).logits.softmax(dim=1).numpy()[0, ::-1]
    added = log_odds(np.array(row["probabilities"]), row["predicted"]) - log_odds(blank, row["predicted"])
    assert len(row["scores"]) == len(row["tokens"]) and sum(row["scores"]) == pytest.approx(added, rel=0.05, abs=0.005)


@pytest.mark.parametrize("method", ["occlusion", "integrated-gradients"])
def test_words_past_the_models_end_score_nothing_and_the_run_says_so(model, method):
    run = explain_model(corpus_of(test=[(LONG, "pos"), ("dull", "neg")]), model, method=method).wait()
    scores = read_predictions(run)["scores"][0]
    # 62 letters fit: four rounds of 15, a word, and the start of the next.
    assert (np.flatnonzero(scores).max(), len(scores), codes(run.warnings())) == (21, 30, ["texts-truncated"])


def test_a_cancelled_run_is_readable_and_resumes_without_repeating_work(model, monkeypatch):
    monkeypatch.setattr(job, "_WORDS_PER_STEP", 1)
    asked, probabilities = [], Classifier.probabilities

    def cancelled_once(self, texts):
        asked.extend(texts)
        if "food but good wine" in texts and asked.count("food but good wine") == 1:
            raise Cancelled
        return probabilities(self, texts)

    monkeypatch.setattr(Classifier, "probabilities", cancelled_once)
    run = explain_model(films(), model)
    assert (run.state, read_predictions(run)["scores"].map(len).tolist()) == ("cancelled", [7, 0, 0, 0, 0])
    rows = read_predictions(resume_run(run).wait())
    assert (rows["scores"].map(len).tolist(), run.warnings()) == ([7, 5, 3, 1, 0], [])
    assert asked.count("a film with a dull end") <= 2  # Once for its word, and at most once for faithfulness.
    asked.clear()
    again = explain_model(films(), model).wait()
    assert (asked, read_predictions(again)["scores"].tolist()) == ([], rows["scores"].tolist())


def test_the_run_travels_like_any_other(model, tmp_path):
    run = explain_model(films(), model).wait()
    rows, elsewhere = read_predictions(run), import_run(export_run(run, tmp_path / "a.zip"), Workspace(tmp_path / "w"))
    assert read_predictions(elsewhere)["scores"].tolist() == rows["scores"].tolist()
    assert predict_texts(elsewhere, ROWS[0][0])["scores"][0] == pytest.approx(rows["scores"][0], abs=1e-3)


def test_a_model_that_was_replaced_answers_for_no_earlier_run(tmp_path):
    run = explain_model(films(), tiny_classifier(tmp_path)).wait()
    tiny_classifier(tmp_path, seed=1)
    with refused("model-changed"):
        predict_texts(run, "good")


@pytest.mark.parametrize(
    "change",
    [
        {"architectures": ["BertForMaskedLM"]},
        {"problem_type": "multi_label_classification"},
        {"id2label": {"0": "score"}},
    ],
)
def test_what_is_no_classifier_is_refused_before_a_run_is_made(model, tmp_path, workspace, change):
    (tmp_path / "config.json").write_text(json.dumps(json.loads(Path(model, "config.json").read_text()) | change))
    with refused("wrong-model-kind", option="model"):
        explain_model(films(), tmp_path)
    assert workspace.runs() == []


def test_pickled_weights_and_a_models_own_code_are_never_opened(tmp_path):
    pickled, coded = (Path(tiny_classifier(tmp_path / name)) for name in ("pickled", "coded"))
    torch.save(Classifier(str(pickled)).model.state_dict(), pickled / "pytorch_model.bin")
    (pickled / "model.safetensors").unlink()
    own = {"model_type": "own", "auto_map": {"AutoConfig": "own.Config", "AutoModelForSequenceClassification": "own.M"}}
    (coded / "config.json").write_text(json.dumps(json.loads((coded / "config.json").read_text()) | own))
    (coded / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    for folder in (pickled, coded):
        with refused("model-unavailable"):
            explain_model(films(), folder).wait()
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("files", "code", "fact"),
    [
        (["pytorch_model.bin", "tokenizer.json"], "model-unavailable", "save_pretrained"),
        (["model.safetensors", "training_args.bin"], "incomplete-model", "tokenizer"),
    ],
)
def test_a_folder_that_cannot_load_is_refused_before_a_run_is_made(model, tmp_path, workspace, files, code, fact):
    (folder := tmp_path / "saved").mkdir()
    (folder / "config.json").write_bytes(Path(model, "config.json").read_bytes())
    for name in files:
        (folder / name).touch()
    with refused(code, fact):
        explain_model(films(), folder)
    assert workspace.runs() == []


def test_the_command_explains_every_test_text(highlights, tmp_path, workspace):
    explain = "explain", workspace.store(films()), "--model", tiny_classifier(tmp_path, labels=["LABEL_0", "LABEL_1"])
    assert error_code(highlights(*explain)) == "unmatched-classes"
    assert error_code(highlights(*explain, "--classes", "pos")) == "invalid-option"
    done = json.loads(highlights(*explain, "--classes", "LABEL_0=pos,LABEL_1=neg", "--json").stdout)
    assert done["metrics"]["test"]["sufficiency"]["mean"] is not None
    rows = json.loads(highlights("predictions", done["run"], "--json").stdout)
    assert [len(row["scores"]) for row in rows] == [len(row[0].split()) for row in ROWS]


def test_the_train_page_asks_for_the_classes_and_starts_the_run(workspace, tmp_path):
    workspace.store(films())
    app = AppTest.from_file(ROOT / "app.py", default_timeout=120).run().switch_page("pages/train/page.py")

    def drawn():
        app.session_state["own-model-form"] = True
        assert not app.run().exception
        return app

    app.session_state["own-model"] = tiny_classifier(tmp_path, labels=["POS", "LABEL_1"])
    assert drawn().button("own-start").disabled
    (unnamed,) = [box for box in app.selectbox if box.label.endswith("stands for")]
    unnamed.set_value("neg")
    drawn().button("own-start").click()
    drawn()
    (run,) = workspace.runs()
    assert (run.state, run.manifest.settings["classes"]) == ("finished", {"POS": "pos", "LABEL_1": "neg"})
    assert any(button.label == "Read its predictions" for button in app.button)
