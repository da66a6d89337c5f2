import pytest

from tests.evaluators.risk.helpers import model_server


@pytest.fixture
def server(monkeypatch):
    for name in "OPENAI_API_KEY", "OPENAI_BASE_URL":
        monkeypatch.delenv(name, raising=False)
    with model_server() as running:
        yield running


@pytest.fixture(scope="session")
def tiny_model(hub_model, tmp_path_factory):
    """The folder of a randomly initialised model with a real tokenizer."""
    import torch
    from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(hub_model("HuggingFaceTB/SmolLM2-135M-Instruct"))
    sizes = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "num_key_value_heads": 1}
    sizes |= {"intermediate_size": 32, "max_position_embeddings": 400, "initializer_range": 0.3}

    def build(kind="llama", **changes):
        folder = tmp_path_factory.mktemp(kind)
        torch.manual_seed(0)
        config = AutoConfig.for_model(
            kind, vocab_size=len(tokenizer), bos_token_id=1, eos_token_id=2, **sizes | changes
        )
        AutoModelForCausalLM.from_config(config).save_pretrained(folder)
        tokenizer.save_pretrained(folder)
        return str(folder)

    return build
