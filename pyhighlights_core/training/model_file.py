"""A model built from its settings, and kept in one safetensors file with them."""

import json
from pathlib import Path

from safetensors import safe_open
from safetensors.torch import load_file, save

from pyhighlights_core.models.fr import FR
from pyhighlights_core.models.gru import GruEncoder
from pyhighlights_core.storage import FORMAT, replacing
from pyhighlights_core.training.settings import Settings
from pyhighlights_core.training.vocabulary import Vocabulary


def build_model(settings: Settings, vocabulary: Vocabulary, classes: int) -> FR:
    encoder = GruEncoder(len(vocabulary), settings.embedding_size, settings.hidden_size, settings.dropout)
    if settings.improved:
        # At torch's own scale a word's random start outweighs what its few occurrences can teach.
        encoder.embeddings.weight.data *= 0.1
    return FR(encoder, classes, at_least_one=settings.improved)


def save_model(path: Path, model: FR, settings: Settings, vocabulary: Vocabulary) -> None:
    metadata = {
        "format": str(FORMAT),
        "settings": settings.model_dump_json(),
        "vocabulary": json.dumps(vocabulary.keys),
    }
    with replacing(path) as scratch:
        scratch.write_bytes(save(model.state_dict(), metadata))


def load_model(path: Path) -> tuple[FR, Vocabulary]:
    with safe_open(path, "pt") as stored:
        metadata = stored.metadata()
    settings = Settings.model_validate_json(metadata["settings"])
    vocabulary = Vocabulary(json.loads(metadata["vocabulary"]), fold=settings.improved)
    weights = load_file(path)
    model = build_model(settings, vocabulary, classes=len(weights["predictor.bias"]))
    model.load_state_dict(weights)
    return model.eval(), vocabulary
