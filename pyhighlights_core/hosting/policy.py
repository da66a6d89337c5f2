"""What the server's owner allows a visitor, as set in the environment or in Streamlit's secrets."""

# os.path, since it answers where pathlib raises: for a name that is too long, or for ~nobody.
# ruff: noqa: PTH110, PTH111, PTH112

import ipaddress
import os
import re
from collections import ChainMap
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pyhighlights_core.errors import InputError
from pyhighlights_core.io.opening import HUB_HINT, dataset_id
from pyhighlights_core.notes import Hint, Note
from pyhighlights_core.runs.kinds import Kind
from pyhighlights_core.runs.launch import WORKER_FOLDER
from pyhighlights_core.runs.manifest import Manifest
from pyhighlights_core.services import SERVICES, is_configured
from pyhighlights_core.wording import listing, quoted

Mode = Literal["personal", "team", "open", "demo"]
Purpose = Literal["encoder", "nli", "embedding", "language", "classifier"]

DEMO = "HIGHLIGHTS_DEMO"
ALLOW = "HIGHLIGHTS_ALLOW"
NO_LOGIN = "HIGHLIGHTS_NO_LOGIN"
FOLDERS = "HIGHLIGHTS_FOLDERS"

# Small enough for two shared cores. The first of each is the default.
SHORT_LIST: dict[Purpose, tuple[str, ...]] = {
    "encoder": ("distilbert/distilbert-base-uncased", "sentence-transformers/all-MiniLM-L6-v2"),
    "nli": ("cross-encoder/nli-MiniLM2-L6-H768", "facebook/bart-large-mnli"),
    "embedding": (
        "sentence-transformers/all-MiniLM-L6-v2",
        "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    ),
    "language": ("HuggingFaceTB/SmolLM2-135M-Instruct", "distilbert/distilgpt2"),
    "classifier": ("distilbert/distilbert-base-uncased-finetuned-sst-2-english",),
}
OWN_COPY = "Install Highlights Workbench on your own computer to go further."
UNGUARDED = Note(
    "",
    Hint(f"Set up a login, or run it as a public demo with {DEMO}=1.", "demo"),
    Hint(f"To let anyone who can reach it read and change the whole workspace, set {NO_LOGIN}=1.", "no_login"),
    code="unguarded-server",
)


@dataclass(frozen=True)
class Policy:
    mode: Mode = "personal"
    allowed: tuple[str, ...] = ()
    """Email addresses, and domains as `@example.org`, in lower case."""
    folders: tuple[Path, ...] = ()

    @classmethod
    def read(cls, secrets: Mapping[str, Any]) -> "Policy":
        """From Streamlit's secrets, else the environment. Half a login is a team server too, which admits nobody."""
        settings = ChainMap(dict(secrets), os.environ)
        if _is_on(settings.get(DEMO, "")):
            return cls("demo")
        allowed = tuple(entry.lower() for entry in _entries(settings.get(ALLOW, ""), r"[\s,;]"))
        folders = (Path(folder).expanduser().resolve() for folder in _entries(settings.get(FOLDERS, ""), os.pathsep))
        unguarded: Mode = "open" if _is_on(settings.get(NO_LOGIN, "")) else "personal"
        return cls("team" if "auth" in secrets or allowed else unguarded, allowed, tuple(folders))

    def check_listening(self, address: str | None) -> None:
        """Streamlit takes no address to mean every one."""
        if self.mode == "personal" and not _is_loopback(address or ""):
            raise InputError(
                f"Listening on {address or 'every address'} lets other computers in.",
                *UNGUARDED.hints,
                code=UNGUARDED.code,
            )

    def admits(self, claims: Mapping[str, Any]) -> bool:
        """Some providers never say whether they checked the address, so only a plain no counts against it."""
        email = str(claims.get("email") or "").lower()
        name, _, domain = email.rpartition("@")
        listed = bool(name) and (email in self.allowed or f"@{domain}" in self.allowed)
        return listed and _is_on(claims.get("email_verified", True))

    @property
    def may_type_paths(self) -> bool:
        return self.mode == "personal" or bool(self.folders)

    def readable_path(self, typed: str | Path) -> Path:
        """A relative path starts in the first named folder that holds it."""
        if self.mode == "personal":
            return Path(os.path.expanduser(typed))
        if not self.folders:
            raise InputError(
                "This server opens no path that is typed here. Upload the file instead.", code="paths-not-allowed"
            )
        # By name first, since on Windows even looking at \\host\share connects to that host.
        named = [Path(os.path.normpath(folder / typed)) for folder in self.folders if "\0" not in str(typed)]
        inside = [path for path in named if self._holds(path)]
        path = next(filter(os.path.exists, inside), inside[0] if inside else None)
        if path is None or not all(self._holds(Path(os.path.realpath(one))) for one in _with_links_below(path)):
            raise InputError(
                f"{quoted(typed, 200)} leads outside the folders that this server may read: "
                f"{listing(self.folders)}. Upload the file, or ask the server's owner to add its folder.",
                code="outside-folders",
            )
        return path

    def _holds(self, path: Path) -> bool:
        return any(path.is_relative_to(folder) for folder in self.folders)

    @property
    def may_type_addresses(self) -> bool:
        return self.mode != "demo"

    def reachable_address(self, typed: str) -> str:
        address = typed.strip()
        if self.may_type_addresses or any(is_configured(address, service) for service in SERVICES):
            return address
        raise InputError(f"This demo connects to no address that is typed here. {OWN_COPY}", code="address-not-allowed")

    def corpus_source(self, typed: str) -> str | Path:
        """A path that may be read, or `hf:` and the name of a dataset on the hub."""
        dataset = dataset_id(typed)
        if self.mode == "personal":
            return typed
        if dataset is None or self.mode == "demo":
            return self.readable_path(typed)
        name = dataset.partition(":")[0]
        # The library would also take a folder, or a bare word such as csv, which reads the working directory.
        if not _is_on_hub(name) or "/" not in name:
            raise InputError(f"{quoted(typed)} is no dataset on the hub. {HUB_HINT}", code="invalid-dataset-name")
        return typed

    @property
    def recipes(self) -> tuple[str, ...]:
        """Those that may be trained with, the default first. The demo's need no download."""
        return ("scratch", "published") if self.mode == "demo" else ("workbench", "scratch", "published")

    def offers(self, model: str, purpose: Purpose) -> bool:
        return self.mode != "demo" or model in SHORT_LIST[purpose]

    def model_name(self, typed: str, purpose: Purpose) -> str:
        """A hub's name as typed, or a folder that may be read."""
        name = typed.strip()
        if not self.offers(name, purpose):
            raise InputError(
                f"This demo offers only {listing(SHORT_LIST[purpose])}. {OWN_COPY}", code="model-not-allowed"
            )
        on_hub = _is_on_hub(name) and not any(os.path.isdir(folder / name) for folder in self.folders)
        return name if on_hub or not name or self.mode == "personal" else str(self.readable_path(name))

    def check_run(self, manifest: Manifest, uploads: Path) -> None:
        """A run may come from anywhere, and its names are opened as they stand. `uploads` holds word vectors."""
        if self.mode == "personal":
            return
        for name, purpose in _files_opened_by(manifest):
            if self.mode == "demo":
                self.model_name(name, purpose or "encoder")
            elif not ((purpose and _is_on_hub(name)) or self._opens(name, uploads)):
                raise InputError(
                    f"This run reads {quoted(name, 200)}, which is outside the folders that this server may read: "
                    f"{listing(self.folders) or 'none'}. Ask the server's owner to add its folder.",
                    code="outside-folders",
                )

    def _opens(self, name: str, uploads: Path) -> bool:
        if Path(name).parent in (uploads.absolute(), uploads.resolve()) and name.endswith(".txt"):
            return True
        try:
            return str(self.readable_path(name.strip())) == name
        except InputError:
            return False


def _files_opened_by(manifest: Manifest) -> list[tuple[str, Purpose | None]]:
    """The models that a run loads, each with its purpose, or None for a file of word vectors.

    A kind that is not listed here could open anything, so it is refused.
    """
    settings = manifest.settings
    named: dict[Kind, list[tuple[object, Purpose | None]]] = {
        "training": [
            ("" if settings.get("encoder") == "gru" else settings.get("encoder"), "encoder"),
            (settings.get("word_encoder"), "embedding"),
            (settings.get("embeddings"), None if "vectors_file" in manifest.inputs else "encoder"),
        ],
        # A Python object's name is only a title.
        "explained": [("" if settings.get("function") else manifest.model, "classifier")],
        "imported": [],
        "zero-shot": [(manifest.model, "nli")],
        "retrieval": [("" if manifest.model == "bm25" else manifest.model, "embedding")],
        "risk": [("" if settings.get("endpoint") else manifest.model, "language")],
    }
    if manifest.kind not in named:
        raise InputError(f"This server does not allow runs of the kind {quoted(manifest.kind)}.", code="wrong-run-kind")
    return [(str(name), purpose) for name, purpose in named[manifest.kind] if name]


def _is_on(value: object) -> bool:
    return str(value).strip().lower() not in ("", "0", "false", "no", "off")


def _entries(value: str | list[str], separator: str) -> list[str]:
    entries = re.split(separator, value) if isinstance(value, str) else value
    return [entry.strip() for entry in entries if entry.strip()]


def _is_loopback(address: str) -> bool:
    try:
        return ipaddress.ip_address(address).is_loopback
    except ValueError:
        return address == "localhost"


def _is_on_hub(name: str) -> bool:
    """A library looks on the disk first: from here in a page, and from the worker's own folder in a run."""
    shaped = bool(re.fullmatch(r"\w[\w.-]*(/\w[\w.-]*)?", name))
    return shaped and not os.path.exists(name) and not os.path.exists(WORKER_FOLDER / name)


def _with_links_below(path: Path) -> list[Path]:
    """A folder is read whole, so a link anywhere in it counts."""
    links = [one for one in path.rglob("*") if one.is_symlink()] if os.path.isdir(path) else []
    return [path, *links]
