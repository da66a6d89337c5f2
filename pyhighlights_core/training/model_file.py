"""A model built from its settings, and kept in one safetensors file."""

import json
from pathlib import Path

from safetensors import safe_open
from safetensors.torch import load_file, save

from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.models.fr import FR
from pyhighlights_core.models.gru import GruEncoder
from pyhighlights_core.storage import FORMAT, check_format, replacing
from pyhighlights_core.training.settings import Settings
from pyhighlights_core.training.vocabulary import Vocabulary


def build_model(settings: Settings, vocabulary: Vocabulary, classes: int) -> FR:
    encoder = GruEncoder(len(vocabulary), settings.embedding_size, settings.hidden_size, settings.dropout)
    if settings.improved:
        # At torch's own scale a word's random start outweighs what its few occurrences can teach.
        encoder.embeddings.weight.data *= 0.1
    return FR(encoder, classes, "expected_count" if settings.improved else "larger_logit")


def save_model(path: Path, model: FR, vocabulary: Vocabulary, corpus: Corpus) -> None:
    """The file says all that applying the model takes, in terms that do not move when a recipe does."""
    description = {
        "model": "fr",
        "encoder": "gru",
        "rule": model.rule,
        "classes": corpus.classes,
        "tokenizer": corpus.tokenizer,
        "fold": vocabulary.fold,
        "vocabulary": vocabulary.keys,
    }
    with replacing(path) as scratch:
        scratch.write_bytes(save(model.state_dict(), {"format": str(FORMAT), "model": json.dumps(description)}))


def load_model(path: Path) -> tuple[FR, Vocabulary]:
    """For prediction only: dropout is off."""
    with safe_open(path, "pt") as stored:
        metadata = stored.metadata()
    check_format(int(metadata["format"]), path)
    description, weights = json.loads(metadata["model"]), load_file(path)
    words, embedding_size = weights["encoder.embeddings.weight"].shape
    encoder = GruEncoder(words, embedding_size, len(weights["encoder.norm.weight"]) // 2, dropout=0.0)
    model = FR(encoder, len(description["classes"]), description["rule"])
    model.load_state_dict(weights)
    return model.eval(), Vocabulary(description["vocabulary"], description["fold"])
