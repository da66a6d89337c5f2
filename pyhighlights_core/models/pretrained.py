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


def best_device(wanted: str = "auto", recurrent: bool = False) -> str:
    """The accelerator that works, unless the CPU is `wanted`. For a GRU auto leaves out MPS, which does not fuse it."""
    import torch

    if wanted == "cpu":
        return wanted
    if torch.cuda.is_available() and _cuda_has_kernels():
        return "cuda"
    return "mps" if torch.backends.mps.is_available() and not (recurrent and wanted == "auto") else "cpu"


def _cuda_has_kernels() -> bool:
    """A card that is older or newer than this build of torch counts as available, and fails at its first kernel."""
    import torch

    try:
        return bool(torch.ones(1, device="cuda").add(1).item())
    except RuntimeError:
        return False


@contextmanager
def translate_load_errors(name: str) -> Iterator[None]:
    """Around `from_pretrained`: a model that cannot be loaded becomes an `InputError`."""
    from safetensors import SafetensorError
    from transformers.utils import logging

    logging.set_verbosity_error()
    logging.disable_progress_bar()
    # transformers otherwise asks a service on huggingface.co to convert .bin weights, and waits for it.
    os.environ.setdefault("DISABLE_SAFETENSORS_CONVERSION", "1")
    try:
        yield
    except InputError:
        raise
    except (OSError, ValueError, ImportError, SafetensorError) as error:
        raise _load_error(name, error) from error


def _load_error(name: str, error: Exception) -> InputError:
    from huggingface_hub.errors import GatedRepoError

    model, reason = f"The model {quoted(name, 200)}", str(error).strip().partition("\n")[0]
    if isinstance(error, GatedRepoError) or isinstance(error.__cause__, GatedRepoError):
        return InputError(
            f"{model} is gated. Ask for access on its page at huggingface.co, then set HF_TOKEN to a token of that "
            "account where the app runs.",
            code="model-gated",
        )
    if isinstance(error, ImportError):
        return InputError(f"{model} needs a library that is not installed. ({reason})", code="missing-library")
    return InputError(
        f"{model} cannot be loaded. Give its name on huggingface.co, which must be within reach, or a folder with "
        f"its config.json and safetensors weights. ({reason})",
        code="model-unavailable",
    )
