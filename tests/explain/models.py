"""Classifiers to explain: real architectures with a few random weights, and a rule whose word scores are known."""

import dataclasses
import math
import string

import pandas as pd

from pyhighlights_core.corpus.parts import join_parts
from tests.helpers import corpus_of

MAX_PIECES = 64
WEIGHTS = {"great": 2.0, "good": 1.0, "dull": -1.5, "awful": -3.0}
ROWS = [
    ("a great film with a dull end", "pos", {"highlights": [0, 1, 0, 0, 0, 0, 0]}),
    ("awful food but good wine", "neg", {"highlights": [1, 0, 0, 0, 0]}),
    ("Good,  very good", "pos"),
    ("dull", "neg"),
    ("", "neg"),
]
PAIRS = [("a man sleeps", "he is awake", "neg"), ("the dog runs home", "it moves", "pos")]


def films(**more):
    return corpus_of(train=[("the secret recipe", "pos"), ("bad", "neg")], test=ROWS, **more)


def pairs():
    corpus = corpus_of(test=[(join_parts(sides), label) for *sides, label in PAIRS])
    return dataclasses.replace(corpus, parts=("premise", "hypothesis"), is_pair=True)


def rule(texts):
    """The log-odds of "pos" are the sum of the words' weights. Its columns are not in the corpus's order."""
    positive = [1 / (1 + math.exp(-sum(WEIGHTS.get(word, 0) for word in text.split()))) for text in texts]
    return pd.DataFrame({"POS": positive, "NEG": [1 - share for share in positive]})


def tiny_classifier(folder, family="bert", labels=("POS", "NEG"), seed=0, max_pieces=MAX_PIECES, **settings):
    """It reads a letter at a time."""
    import torch
    import transformers

    letters = string.ascii_lowercase + string.digits
    pieces = ["[CLS]", "[PAD]", "[SEP]", "[UNK]", "[MASK]", *letters, *(f"##{sign}" for sign in letters)]
    tokenizer = transformers.BertTokenizer({piece: at for at, piece in enumerate(pieces)}, model_max_length=max_pieces)
    sizes = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 32}
    sizes |= {"vocab_size": len(pieces), "hidden_dim": 32, "type_vocab_size": 2, "pad_token_id": 1}
    config = transformers.AutoConfig.for_model(family, **sizes | settings, id2label=dict(enumerate(labels)))
    torch.manual_seed(seed)
    model = transformers.AutoModelForSequenceClassification.from_config(config)
    # Biases start at zero and weights near it, which would hide a mistake in either.
    for parameter in model.parameters():
        parameter.data.add_(torch.randn_like(parameter) * 0.25)
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)
