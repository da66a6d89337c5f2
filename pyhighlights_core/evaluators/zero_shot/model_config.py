"""Whether a model is an NLI model, and which of its outputs is which. Reads no weights, so it answers at once."""

import json
import os
from pathlib import Path
from typing import NamedTuple

from pyhighlights_core.errors import InputError
from pyhighlights_core.io import names
from pyhighlights_core.models.pretrained import translate_load_errors
from pyhighlights_core.notes import Hint
from pyhighlights_core.wording import listing, quoted

DEFAULT_MODEL = "cross-encoder/nli-MiniLM2-L6-H768"
# A model with two outputs joins contradiction and neutral.
_CONTRADICTION_NAMES = ("contradict", "not_entail", "non_entail")


class Outputs(NamedTuple):
    entailment: int
    contradiction: int


def nli_outputs(model: str) -> Outputs:
    from huggingface_hub import hf_hub_download

    if not model:
        raise InputError(
            "No model is named.", Hint(f"Name an NLI model, such as {DEFAULT_MODEL}.", "model"), code="missing-option"
        )
    with translate_load_errors(model):
        path = Path(model, "config.json") if os.path.isabs(model) else Path(hf_hub_download(model, "config.json"))  # noqa: PTH117
        config = json.loads(path.read_bytes())
        labels = config.get("id2label") if isinstance(config, dict) else None
        outputs = {names.key(label): int(index) for index, label in labels.items()} if isinstance(labels, dict) else {}
    entailment = [index for label, index in outputs.items() if label.startswith("entail")]
    contradiction = [index for label, index in outputs.items() if label.startswith(_CONTRADICTION_NAMES)]
    if len(entailment) != 1 or len(contradiction) != 1:
        found = f"names its outputs {listing(map(quoted, outputs))}" if outputs else "names no outputs"
        raise InputError(
            f"{quoted(model, 200)} is not an NLI model: its config.json {found} (id2label), where one must be "
            '"entailment" and one "contradiction".',
            Hint(f"Choose a model such as {DEFAULT_MODEL}.", "model"),
            code="wrong-model-kind",
        )
    return Outputs(entailment[0], contradiction[0])
