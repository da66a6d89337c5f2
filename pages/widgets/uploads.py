"""The upload field of every page, and uploads as files, which is what the readers take."""

import hashlib
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from pages.widgets import visitor
from pages.widgets.plain import plain
from pyhighlights_core.hosting.policy import OWN_COPY
from pyhighlights_core.wording import quoted

_MOST_NAME_BYTES = 200
_WATCHER = Path(__file__).with_suffix(".js").read_text(encoding="utf-8")


def one_file(label: str, key: str, type: str | None = None, help: str | None = None) -> UploadedFile | None:
    """None, below a message, while the field lists a file that did not arrive."""
    return _field(label, key, type=type, help=help)


def several_files(label: str, key: str) -> list[UploadedFile]:
    """All that were chosen. While one of them did not arrive, none, below a message."""
    return _field(label, key, accept_multiple_files=True) or []


def _field(label: str, key: str, **options: Any) -> Any:
    """The browser refuses a file without a word to the server, so a script beside the field reports it."""
    # A component's key may not hold "__", which the name of a run can.
    watcher = f"refused-uploads-{hashlib.sha256(key.encode()).hexdigest()[:16]}"
    refused = (st.session_state.get(watcher) or {}).get("refused") or []
    with st.container():
        with st.container(gap=None):
            files = st.file_uploader(label, key=key, **options)
            watch = st.components.v2.component("highlights_uploads", js=_WATCHER, isolate_styles=False)
            watch(key=watcher, data={"refused": refused}, on_refused_change=lambda: None)
        if refused:
            st.error(plain("\n".join(map(_refusal, refused))), icon=":material/error:")
    return None if refused else files


def _refusal(file: dict[str, Any]) -> str:
    name, advice = quoted(file["name"]), "Take it off the list to go on."
    if not file["tooLarge"]:
        return f"{name} was not uploaded: {file['reason'].rstrip('.')}. {advice}"
    limit = f"takes files of up to {st.get_option('server.maxUploadSize'):,} MB"
    if visitor.demo():
        return f"{name} is too large: this demo {limit}. {advice} {OWN_COPY}"
    return f"{name} is too large: this server {limit}. {advice}"


@contextmanager
def on_disk(*uploads: UploadedFile) -> Iterator[list[Path]]:
    """Each under its own name, in a scratch folder that lasts as long as the block."""
    visitor.allow_uploads(uploads)
    # Hidden, so that no corpus is named after it.
    with tempfile.TemporaryDirectory(prefix=".") as scratch:
        paths = [Path(scratch, _file_name(upload.name)) for upload in uploads]
        if len({path.name.lower() for path in paths}) < len(paths):
            paths = [Path(scratch, str(number), path.name) for number, path in enumerate(paths, 1)]
        for path, upload in zip(paths, uploads, strict=True):
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(upload.getbuffer())
        yield paths


def _file_name(sent: str) -> str:
    """One that every file system takes. A long one keeps its end, which tells the format."""
    name = re.sub(r'[\0-\x1f<>:"|?*]', "_", re.split(r"[/\\]", sent)[-1])
    return name.encode(errors="replace")[-_MOST_NAME_BYTES:].decode(errors="ignore").lstrip(".") or "upload"
