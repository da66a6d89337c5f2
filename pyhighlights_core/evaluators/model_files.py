"""A pretrained model's files: what tells one state of them from another, and loading them."""

import hashlib
import json
import os
from pathlib import Path
from typing import Any

from pyhighlights_core.errors import InputError
from pyhighlights_core.models.pretrained import best_device, translate_load_errors
from pyhighlights_core.notes import Hint
from pyhighlights_core.wording import listing, quoted


def model_identity(name: str) -> str:
    """Text that changes when the model's files do: a hub model's commit, or the state of a folder's files.

    The hub's own errors pass through, so call it inside `models.pretrained.translate_load_errors`.
    """
    folder = os.path.expanduser(name)  # noqa: PTH111
    if os.path.isdir(folder):  # noqa: PTH112  (false, not an error, for a name too long)
        return _folder_identity(Path(folder).resolve())
    from huggingface_hub import hf_hub_download

    # A downloaded file lies in a folder that is named after its commit.
    return f"{name}@{Path(hf_hub_download(name, 'config.json')).parent.name}"


def _folder_identity(folder: Path) -> str:
    # One level down as well: sentence-transformers keeps its pooling and dense layers there.
    files = sorted(path for pattern in ("[!.]*", "[!.]*/[!.]*") for path in folder.glob(pattern) if path.is_file())
    states = [(str(path), (state := path.stat()).st_size, state.st_mtime_ns, state.st_ctime_ns) for path in files]
    return hashlib.sha256(json.dumps(states).encode()).hexdigest()


def load_tokenizer(name: str, **options: Any) -> Any:
    from transformers import AutoTokenizer

    with translate_load_errors(name):
        tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False, **options)
    # transformers makes up an empty one, which reads every text alike.
    if len(tokenizer) <= len(tokenizer.all_special_ids):
        raise InputError(
            f"{quoted(name, 200)} has no tokenizer. Save it in the same folder as the model.", code="incomplete-model"
        )
    return tokenizer


def load_model(auto_class: Any, name: str, dtype: str, kind: str) -> Any:
    """On the best device, in evaluation mode. `kind` says in words what `auto_class` loads."""
    with translate_load_errors(name):
        model, report = auto_class.from_pretrained(
            name, dtype=dtype, use_safetensors=True, trust_remote_code=False, output_loading_info=True
        )
    # transformers initialises missing weights at random, and the scores would be noise.
    if missing := sorted(report["missing_keys"]):
        raise InputError(
            f"{quoted(name, 200)} lacks the weights {listing(missing, 3)}.",
            Hint(f"Choose a whole {kind}.", "model"),
            code="incomplete-model",
        )
    return model.to(best_device()).eval()
