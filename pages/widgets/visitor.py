"""Who is looking at the page, and what they may ask of the server. Every page asks here."""

import secrets
from collections.abc import Sequence
from pathlib import Path

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from pages.widgets.owner import owners_settings, policy
from pages.widgets.plain import showing_errors
from pyhighlights_core.hosting import caps
from pyhighlights_core.hosting.demo import Demo
from pyhighlights_core.hosting.logins import Logins
from pyhighlights_core.hosting.policy import SHORT_LIST, Purpose
from pyhighlights_core.runs.run import Run
from pyhighlights_core.runs.store import Workspace
from pyhighlights_core.services import configured_address, configured_key
from pyhighlights_core.storage import default_home

__all__ = ["configured_address", "configured_key", "owners_settings", "policy"]

COOKIE = "highlights_visitor"
EXPIRED = f"Your work here expired after {caps.IDLE_MINUTES} minutes without a click. This is a fresh start."
_WORKSPACE_ID = "workspace-id"


def demo() -> Demo | None:
    """None unless this server is a public demo."""
    return _demo(Workspace().root) if policy().mode == "demo" else None


@st.cache_resource(show_spinner=False)
def _demo(home: Path) -> Demo:
    return Demo(home)


def logins() -> Logins:
    return _logins(default_home())


@st.cache_resource(show_spinner=False)
def _logins(home: Path) -> Logins:
    return Logins(home)


def browser_id() -> str:
    """Where the browser or the host drops the cookie, it is this tab's alone."""
    return st.session_state.setdefault(COOKIE, dict(st.context.cookies).get(COOKIE) or secrets.token_urlsafe())


def workspace() -> Workspace:
    """Call it in the script itself: a thread, or a download's callable, does not know whose session it serves."""
    return public.workspace(browser_id()) if (public := demo()) else Workspace()


def has_expired() -> bool:
    """Whether the demo has deleted the workspace that this tab was showing. A new one is in its place."""
    if not (public := demo()):
        return False
    current = public.workspace_id(workspace())
    return st.session_state.setdefault(_WORKSPACE_ID, current) != current


def reset_session() -> None:
    """Forget all that this tab knows of an expired workspace."""
    for key in st.session_state.keys() - {COOKIE}:
        del st.session_state[key]
    st.query_params.clear()


def cache_entries(for_one_user: int) -> int:
    """How many entries a cache of corpora or audits needs, so that visitors do not push out each other's."""
    return for_one_user * {"personal": 1, "demo": 10}.get(policy().mode, 3)


def reviewer_name() -> str | None:
    """Who is logged in, or None where nobody logs in. With the address, since two people may share a name."""
    if policy().mode != "team":
        return None
    name, email = st.user.get("name"), st.user.get("email")
    return f"{name} ({email})" if name and name != email else str(email)


def may_type_paths() -> bool:
    return policy().may_type_paths


def readable_path(typed: str | Path) -> Path:
    return policy().readable_path(typed)


def may_type_addresses() -> bool:
    """If not, offer `configured_address(service)` alone, which is empty unless the owner set one."""
    return policy().may_type_addresses


def reachable_address(typed: str) -> str:
    return policy().reachable_address(typed)


def model_field(label: str, purpose: Purpose, key: str, help: str | None = None, default: str | None = None) -> str:
    """A select box in the demo, else a text field. Empty, below a message, for a folder that may not be read."""
    offered = SHORT_LIST[purpose]
    if policy().mode == "demo":
        return st.selectbox(label, offered, key=key, help=help)
    typed = st.text_input(label, offered[0] if default is None else default, key=key, help=help)
    with showing_errors():
        return policy().model_name(typed, purpose)
    return ""


def allow_uploads(files: Sequence[UploadedFile]) -> None:
    """Streamlit caps each file. This caps their sum."""
    if demo():
        caps.check_upload(sum(file.size for file in files))


def vectors_folder() -> Path:
    """Uploaded word vectors stay in the workspace, since repeating or resuming a run reads them again."""
    return workspace().root / "vectors"


def allow_run(run: Run) -> None:
    """Raises if `run` names a model or file that may not be opened. Call it before any load, Resume or Repeat."""
    policy().check_run(run.manifest, vectors_folder())


def allow_work(*, rows: int = 0, epochs: int = 0, runs: int = 1, size: int = 0) -> None:
    """Raises past a cap of the demo. `runs` counts what is about to be queued: each seed or grid cell is one.

    `size` is that of the files that are about to be stored, in bytes.
    """
    if public := demo():
        caps.check_work(rows, epochs, runs)
        public.check_room(workspace(), runs, size)
