"""Real architectures with a few random weights, and a way to dictate a model's scores."""

import math
import string

import numpy as np
import torch
import transformers

from pyhighlights_core.evaluators.zero_shot import nli

MINILM_ORDER = ("contradiction", "entailment", "neutral")
MAX_TOKENS = 96
_SIZES = {"hidden_size": 16, "num_hidden_layers": 3, "num_attention_heads": 2, "intermediate_size": 32}


def tiny_model(folder, family="bert", labels=MINILM_ORDER, seed=0):
    letters = string.ascii_lowercase + string.digits
    pieces = ["[CLS]", "[PAD]", "[SEP]", "[UNK]", "[MASK]", *letters, *(f"##{sign}" for sign in letters)]
    tokenizer = transformers.BertTokenizer({piece: i for i, piece in enumerate(pieces)}, model_max_length=MAX_TOKENS)
    config = transformers.AutoConfig.for_model(
        family,
        **_SIZES,
        vocab_size=len(pieces),
        pad_token_id=1,
        type_vocab_size=2,
        id2label=dict(enumerate(labels)),
        label2id={label: index for index, label in enumerate(labels)},
    )
    torch.manual_seed(seed)
    model = transformers.AutoModelForSequenceClassification.from_config(config)
    # Biases start at zero and weights near it, which would hide a mistake in either.
    for parameter in model.parameters():
        parameter.data.add_(torch.randn_like(parameter) * 0.25)
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


def dictate(monkeypatch, score):
    """`score(text, hypothesis)` becomes every model's probability of entailment."""

    def batches(self, pairs):
        log_odds = [math.log(score(*pair) / (1 - score(*pair))) for pair in pairs]
        yield list(range(len(pairs))), np.array([[value, 0, 0] for value in log_odds])

    monkeypatch.setattr(nli.NliModel, "batches", batches)
