"""What the server's owner has set, as it stands now: Streamlit reloads secrets.toml when it changes."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import streamlit as st

from pyhighlights_core.errors import InputError
from pyhighlights_core.hosting.policy import Policy


def owners_settings() -> Mapping[str, Any]:
    if st.secrets.load_if_toml_exists():
        return st.secrets
    # Or one typing mistake in it would switch the login off.
    if any(Path(file).is_file() for file in st.get_option("secrets.files")):
        raise InputError(
            "The server's secrets.toml cannot be read. Its owner has to mend it: it must be valid TOML.",
            code="server-config",
        )
    return {}


def policy() -> Policy:
    return Policy.read(owners_settings())
