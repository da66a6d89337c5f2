"""Loading a pretrained model's files."""

import re
from collections.abc import Iterable
from typing import Any, Literal, get_args

from pyhighlights_core.errors import InputError
from pyhighlights_core.models.pretrained import best_device, translate_load_errors
from pyhighlights_core.notes import Hint
from pyhighlights_core.wording import listing, quoted

Device = Literal["auto", "cpu"]
DEVICE_HELP = "auto takes a GPU if there is one. cpu is the way out when that fails or lacks memory."
WEIGHTS_ONLY = {"use_safetensors": True, "use_kernels": False}
"""For `from_pretrained`: it unpickles nothing, and fetches no kernel's code from the hub."""
# A tokenizer that states no limit holds a huge number.
_DEFAULT_MAX_LENGTH, _NO_LIMIT = 512, 10**9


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


def as_plain_text(tokenizer: Any, texts: Iterable[str]) -> list[str]:
    """With a space in whatever spells a separator token: BART and T5 fail on a batch with one more "</s>".

    `split_special_tokens` is not enough, since a SentencePiece vocabulary holds "</s>" as a piece too.
    """
    spellings = [re.escape(token) for token in (tokenizer.eos_token, tokenizer.sep_token) if token and len(token) > 1]
    if not spellings:
        return list(texts)
    special = re.compile("|".join(spellings))
    return [special.sub(lambda found: f"{found[0][0]} {found[0][1:]}", text) for text in texts]


def check_device(device: str) -> None:
    if device not in get_args(Device):
        raise InputError(
            f"There is no device {quoted(device)}.", Hint("Choose auto or cpu.", "device"), code="invalid-option"
        )


def load_model(auto_class: Any, name: str, dtype: str, kind: str, device: Device = "auto") -> Any:
    """In evaluation mode. `kind` says in words what `auto_class` loads."""
    with translate_load_errors(name):
        model, report = auto_class.from_pretrained(
            name, dtype=dtype, trust_remote_code=False, output_loading_info=True, **WEIGHTS_ONLY
        )
    # transformers initialises missing weights at random, and the scores would be noise.
    if missing := sorted(report["missing_keys"]):
        raise InputError(
            f"{quoted(name, 200)} lacks the weights {listing(missing, 3)}.",
            Hint(f"Choose a whole {kind}.", "model"),
            code="incomplete-model",
        )
    return model.to(best_device(device)).eval()


def max_input_length(model: Any, tokenizer: Any) -> int:
    """How many word pieces the model reads, special ones included."""
    positions = getattr(model.config, "max_position_embeddings", None) or 0
    table = getattr(getattr(model.base_model, "embeddings", None), "position_embeddings", None)
    # RoBERTa counts positions from its padding token on, so it has more than it can use.
    if (padding := getattr(table, "padding_idx", None)) is not None:
        positions -= padding + 1
    stated = [limit for limit in (positions, tokenizer.model_max_length) if 0 < limit < _NO_LIMIT]
    return min(stated, default=_DEFAULT_MAX_LENGTH)
