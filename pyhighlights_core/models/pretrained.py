"""What everything that loads a Hugging Face model shares."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager

from pyhighlights_core.errors import InputError
from pyhighlights_core.wording import quoted


def resolve_model_path(name: str) -> str:
    """A folder or file by its full path, since the worker starts elsewhere, and a name on the hub as it is."""
    # os.path, since pathlib raises for ~nobody and for a name that is too long.
    path = os.path.expanduser(name)  # noqa: PTH111
    return os.path.abspath(path) if os.path.exists(path) else name  # noqa: PTH100, PTH110


def short_name(model: str) -> str:
    return re.split(r"[/\\]", model.rstrip("/\\"))[-1] or model


def best_device(wanted: str = "auto") -> str:
    """The accelerator that is present, unless the CPU is `wanted`."""
    import torch

    if wanted == "cpu":
        return wanted
    if torch.cuda.is_available():
        return "cuda"
    return "mps" if torch.backends.mps.is_available() else "cpu"


@contextmanager
def translate_load_errors(name: str) -> Iterator[None]:
    """Around `from_pretrained`: a model that cannot be loaded becomes an `InputError`."""
    from safetensors import SafetensorError
    from transformers.utils import logging

    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    except InputError:
        raise
    except (OSError, ValueError, SafetensorError) as error:
        reason = str(error).strip().partition("\n")[0]
        raise InputError(
            f"The model {quoted(name, 200)} cannot be loaded. Give its name on huggingface.co, which must be within "
            f"reach, or a folder with its config.json and safetensors weights. ({reason})",
            code="model-unavailable",
        ) from error
