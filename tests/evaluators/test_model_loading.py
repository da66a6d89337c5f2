"""What the hub's answers and a model's files become. The hub is stood in for, and nothing is sent anywhere."""

import json

import httpx2
import huggingface_hub
import pytest
import sentencepiece
import transformers
from huggingface_hub.errors import GatedRepoError, LocalEntryNotFoundError

from pyhighlights_core.cache import model_identity
from pyhighlights_core.evaluators.zero_shot.model_config import nli_outputs
from pyhighlights_core.models.model_files import load_model, load_tokenizer
from tests.evaluators.zero_shot.models import tiny_model
from tests.helpers import refused

pytestmark = pytest.mark.slow


def test_a_gated_model_is_no_network_fault(monkeypatch):
    def gated(name, file):
        raise GatedRepoError("401", response=httpx2.Response(401, request=httpx2.Request("GET", "/")))

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", gated)
    with refused("model-gated", "org/model", "HF_TOKEN"):
        nli_outputs("org/model")


def test_a_static_embedding_model_is_known_without_a_config(monkeypatch):
    def download(name, file):
        if file != "modules.json":
            raise LocalEntryNotFoundError(file)
        return f"snapshots/abc123/{file}"

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    assert model_identity("org/static") == "org/static@abc123"


def test_a_tokenizer_that_comes_only_as_a_sentencepiece_file_loads(tmp_path):
    texts = iter(["the cat sat on the mat", "a cat chased a mouse"])
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=texts, model_prefix=tmp_path / "spm", vocab_size=19, hard_vocab_limit=False, minloglevel=2
    )
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "deberta-v2"}))
    assert "".join(load_tokenizer(str(tmp_path)).tokenize("the cat")) == "▁the▁cat"


def test_loading_fetches_no_kernel_and_has_no_weights_converted(tmp_path, monkeypatch):
    kind, modeling = transformers.AutoModelForSequenceClassification, transformers.modeling_utils
    assert not load_model(kind, tiny_model(tmp_path), "float32", "model").use_kernels

    monkeypatch.delenv("DISABLE_SAFETENSORS_CONVERSION")
    monkeypatch.setattr(modeling, "cached_file", lambda *_, **__: None)
    monkeypatch.setattr(modeling, "auto_conversion", lambda *_, **__: pytest.fail("it asked for a conversion"))

    class OnlyPickled:
        @staticmethod
        def from_pretrained(name, **options):
            modeling._get_resolved_checkpoint_files(name, None, None, options["use_safetensors"], None, False)

    with refused("model-unavailable", "safetensors"):
        load_model(OnlyPickled, "org/pickled", "float32", "model")
