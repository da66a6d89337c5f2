"""A sentence encoder's vectors, kept by model and text, so that a corrected corpus is not encoded again."""

from contextlib import suppress
from pathlib import Path

import numpy as np

from pyhighlights_core.audit.near import paraphrases
from pyhighlights_core.cache import Cache, model_identity
from pyhighlights_core.errors import InputError


def vectors_cache(workspace_root: Path) -> Cache:
    return Cache(workspace_root / "cache" / "label-vectors.sqlite")


def _identity(encoder: str) -> str | None:
    # The library's own models also go by their short names.
    for name in (encoder, f"sentence-transformers/{encoder}"):
        with suppress(ImportError, OSError, ValueError):
            return model_identity(name)
    return None


def _encode(texts: list[str], encoder: str) -> np.ndarray:
    return np.asarray(paraphrases.encode(texts, encoder, "The label check with an encoder", "encoder"), np.float32)


def vectors_of(texts: list[str], encoder: str, cache: Cache | None = None) -> np.ndarray:
    """One unit vector a text. If `cache` holds them all, the encoder is not even loaded."""
    if not (cache and (identity := _identity(encoder))):
        return _encode(texts, encoder)
    keys, known = [f"{identity}\n{text}" for text in texts], {}
    # A damaged cache or a full disk costs only time.
    with suppress(InputError, OSError):
        known = cache.get_many(keys)
    if missing := {key: text for key, text in zip(keys, texts, strict=True) if key not in known}:
        vectors = _encode(list(missing.values()), encoder)
        new = {key: vector.tobytes() for key, vector in zip(missing, vectors, strict=True)}
        known |= new
        with suppress(InputError, OSError):
            cache.put_many(new)
    return np.stack([np.frombuffer(known[key], np.float32) for key in keys])
