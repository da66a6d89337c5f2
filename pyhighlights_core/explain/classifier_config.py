"""What a Hugging Face classifier takes and answers, and whether a model is one. Reads no weights, so it is quick."""

import json
import os
from pathlib import Path

from pyhighlights_core.corpus.parts import split_parts
from pyhighlights_core.errors import InputError
from pyhighlights_core.models.pretrained import translate_load_errors
from pyhighlights_core.notes import Hint
from pyhighlights_core.wording import quoted

EXAMPLE_MODEL = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
# What a model and its Trainer save. Tokenizers name their files in too many ways to list.
_NO_TOKENIZER = ("config.json", "model", "training_args", "trainer_state", "optimizer", "scheduler", "rng_", "README")


def sides_of(text: str, is_pair: bool) -> list[str]:
    """What a tokenizer is given: a text, or a text and its pair. A title and its body are one text."""
    *first, last = split_parts(text)
    return [" ".join(first), last] if is_pair and first else [" ".join([*first, last])]


def output_names(model: str) -> list[str]:
    """`model` is a name on the hub, or a full path."""
    from huggingface_hub import hf_hub_download

    example = Hint(f"Name a sequence classifier, such as {EXAMPLE_MODEL}.", "model")
    if not model:
        raise InputError("No model is named.", example, code="missing-option")
    if os.path.isfile(model):  # noqa: PTH113 - never raises
        raise InputError(
            f"{quoted(model, 200)} is a file. Give the folder that save_pretrained wrote. A pickle is never opened: "
            "load a scikit-learn model in Python, and pass it to explain_model.",
            code="model-unavailable",
        )
    if model.startswith((".", "~")) or (os.path.isabs(model) and not os.path.isdir(model)):  # noqa: PTH112, PTH117
        raise InputError(f"There is no folder {quoted(model, 200)}.", example, code="model-unavailable")
    with translate_load_errors(model):
        path = Path(model, "config.json") if os.path.isabs(model) else Path(hf_hub_download(model, "config.json"))  # noqa: PTH117
        config = json.loads(path.read_bytes())
        if not isinstance(config, dict) or not isinstance(config.get("id2label") or {}, dict):
            raise ValueError("Its config.json describes no model.")
        named = {int(place): str(name) for place, name in (config.get("id2label") or {}).items()}
        # transformers leaves out the names of two outputs that were never named.
        outputs = [named.get(place, f"LABEL_{place}") for place in range(len(named) or config.get("num_labels", 2))]
    if fault := _fault(config, len(outputs)):
        raise InputError(f"{quoted(model, 200)} {fault}.", example, code="wrong-model-kind")
    if os.path.isabs(model):  # noqa: PTH117
        _check_folder(Path(model))
    return outputs


def _check_folder(folder: Path) -> None:
    """What loading would find only once the run has waited its turn."""
    name, files = quoted(str(folder), 200), {path.name for path in folder.iterdir()}
    if not any(file.endswith(".safetensors") for file in files):
        advice = (
            "Its .bin weights are a pickle, which can run code and is never opened. If you trust it, load it in Python "
            "and call save_pretrained, which writes safetensors."
            if any(file.startswith("pytorch_model") for file in files)
            else "Give the folder that the model's save_pretrained wrote."
        )
        raise InputError(f"{name} has no safetensors weights. {advice}", code="model-unavailable")
    if all(file.startswith(_NO_TOKENIZER) for file in files):
        raise InputError(f"{name} has no tokenizer. Save it in the same folder as the model.", code="incomplete-model")


def _fault(config: dict, outputs: int) -> str:
    kinds = [str(name) for name in config.get("architectures") or ()]
    if kinds and not any(kind.endswith("ForSequenceClassification") for kind in kinds):
        return f"is a {kinds[0]}, which gives no class for a text"
    if outputs < 2 or config.get("problem_type") == "regression":
        return "gives a score, and not a probability for each class. In Python, a function can turn it into those"
    if config.get("problem_type") == "multi_label_classification":
        return "gives several labels a text. In Python, a function can give the probabilities of no and yes for one"
    return ""
