"""A sentence encoder's vectors, kept on disk by model and text, so that a corrected corpus is not encoded again."""

import hashlib
import uuid
from contextlib import suppress
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from pyhighlights_core.audit.near import paraphrases
from pyhighlights_core.storage import replacing


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:32]


def _version(encoder: str) -> str:
    """A folder's model may be trained again under the same name."""
    files = sorted(path for path in Path(encoder).rglob("*") if path.is_file()) if Path(encoder).is_dir() else []
    return _digest(repr([encoder, *((str(path), path.stat().st_size, path.stat().st_mtime_ns) for path in files)]))


def _stored(folder: Path, wanted: set[str]) -> dict[str, np.ndarray]:
    found: dict[str, np.ndarray] = {}
    for path in sorted(folder.glob("*.npz")):
        # What cannot be read is encoded again.
        with suppress(OSError, ValueError, KeyError, EOFError, BadZipFile), path.open("rb") as file:
            stored = np.load(file)
            digests = stored["digests"].astype(str)
            useful = [place for place, digest in enumerate(digests.tolist()) if digest in wanted]
            if useful:
                found.update(zip(digests[useful].tolist(), stored["vectors"][useful], strict=True))
    return found


def _encode(texts: list[str], encoder: str) -> np.ndarray:
    return np.asarray(paraphrases.encode(texts, encoder, "The label check with an encoder", "encoder"), np.float32)


def vectors_of(texts: list[str], encoder: str, folder: Path | None = None) -> np.ndarray:
    """One unit vector a text. If `folder` holds them all, the encoder is not even loaded."""
    if folder is None:
        return _encode(texts, encoder)
    folder, digests = folder / _version(encoder), [_digest(text) for text in texts]
    known = _stored(folder, set(digests))
    if missing := {digest: text for digest, text in zip(digests, texts, strict=True) if digest not in known}:
        vectors = _encode(list(missing.values()), encoder)
        known.update(zip(missing, vectors, strict=True))
        # A full disk costs only the next run's time.
        with suppress(OSError), replacing(folder / f"{uuid.uuid4().hex}.npz") as scratch, scratch.open("wb") as file:
            np.savez(file, digests=np.array(list(missing), "S"), vectors=vectors)
    return np.stack([known[digest] for digest in digests])
