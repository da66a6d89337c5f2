"""A trained model in one safetensors file. Frozen weights from the hub are named by revision, not copied."""

import json
from pathlib import Path
from typing import Any, NamedTuple

from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save

from pyhighlights_core.errors import DamagedFile, InputError
from pyhighlights_core.models.factory import ModelFactory
from pyhighlights_core.models.method import Method, build_model
from pyhighlights_core.models.registry import method_name
from pyhighlights_core.models.settings import parse_stored_settings
from pyhighlights_core.models.subwords import SubwordVocabulary
from pyhighlights_core.models.vocabulary import Vocabulary
from pyhighlights_core.models.word_table import WordTable
from pyhighlights_core.storage import FORMAT, check_format
from pyhighlights_core.training.batching import Reading
from pyhighlights_core.training.checkpoint import Weights, load_weights, weights_of
from pyhighlights_core.training.inputs import TrainingInputs


class LoadedModel(NamedTuple):
    model: Method
    factory: ModelFactory
    reading: Reading


def model_bytes(model: Method, inputs: TrainingInputs) -> bytes:
    factory, vocabulary = inputs.factory, inputs.vocabulary
    description: dict[str, Any] = {
        "model": inputs.method,
        "settings": factory.settings.model_dump(),
        "classes": inputs.corpus.classes,
        "tokenizer": inputs.corpus.tokenizer,
        "is_pair": inputs.corpus.is_pair,
        "knowledge": factory.knowledge,
    }
    if isinstance(vocabulary, SubwordVocabulary | WordTable):
        description |= {"pretrained": vocabulary.name, "revision": vocabulary.revision}
    else:
        description |= {"fold": vocabulary.fold, "vocabulary": vocabulary.keys}
    weights = weights_of(model) | model.fitted() | ({} if factory.vectors is None else {"vectors": factory.vectors})
    tensors = {name: tensor.cpu().contiguous() for name, tensor in weights.items()}
    return save(tensors, {"format": str(FORMAT), "model": json.dumps(description)})


def load_model(path: Path, pretrained: str | None) -> LoadedModel:
    """`pretrained` is the one Hugging Face model that the file may name, so that it cannot fetch another unseen."""
    try:
        with safe_open(path, "pt") as stored:
            metadata = stored.metadata()
        check_format(int(metadata["format"]), path)
        description, weights = json.loads(metadata["model"]), load_file(path)
        if "settings" not in description:
            description, weights = _from_first_layout(description, weights)
        if description.get("pretrained", pretrained) != pretrained:
            raise DamagedFile(
                f"{path} is damaged: it names another pretrained model than its run does.", code="damaged-file"
            )
        return _rebuild(description, weights)
    except InputError:
        raise
    except (SafetensorError, FileNotFoundError, KeyError, TypeError, ValueError, RuntimeError) as error:
        raise DamagedFile(f"{path} is missing or damaged.", code="damaged-file") from error


def _rebuild(description: dict[str, Any], weights: Weights) -> LoadedModel:
    settings, classes = parse_stored_settings(description["settings"]), len(description["classes"])
    vocabulary: Vocabulary | SubwordVocabulary | WordTable
    if settings.word_encoder:
        vocabulary = WordTable(description["pretrained"], description["revision"], settings.device)
    elif "pretrained" in description:
        vocabulary = SubwordVocabulary(description["pretrained"], description["revision"])
    else:
        vocabulary = Vocabulary(description["vocabulary"], description["fold"])
    factory = ModelFactory(settings, classes, vocabulary, weights.get("vectors"), description["knowledge"])
    model = build_model(method_name(description["model"]), factory)
    model.restore_fitted(weights)
    load_weights(model, weights)
    reading = Reading(settings, description["tokenizer"], description.get("is_pair", False))
    return LoadedModel(model.eval(), factory, reading)


def _from_first_layout(description: dict[str, Any], weights: Weights) -> tuple[dict[str, Any], Weights]:
    """A file without `settings` holds FR on a GRU, with the encoder beside the two heads."""
    settings = {
        "recipe": "workbench" if description["rule"] == "expected_count" else "published",
        "embedding_size": weights["encoder.embeddings.weight"].shape[1],
        "hidden_size": len(weights["encoder.norm.weight"]) // 2,
    }
    renamed = {
        f"selector.{name}" if name.startswith("encoder.") else name.replace(".", ".head."): tensor
        for name, tensor in weights.items()
    }
    return {**description, "settings": settings, "knowledge": []}, renamed
