"""Checks of a server's configuration."""

import os
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from pyhighlights_core.errors import InputError
from pyhighlights_core.hosting.policy import ALLOW, DEMO, FOLDERS, NO_LOGIN, Policy
from pyhighlights_core.notes import Note
from pyhighlights_core.services import SERVICES
from pyhighlights_core.wording import did_you_mean, listing, quoted

_SETTINGS = (DEMO, NO_LOGIN, ALLOW, FOLDERS, "HIGHLIGHTS_HOME", *(name for pair in SERVICES.values() for name in pair))
_LOGIN_KEYS = ("redirect_uri", "cookie_secret", "client_id", "client_secret", "server_metadata_url")
_EXAMPLE_SECRET = "a long random string"


def check_login(policy: Policy, secrets: Mapping[str, Any]) -> None:
    """Raises unless somebody can log in. Strangers may read the message, so it quotes no value."""
    login = secrets.get("auth")
    if not isinstance(login, Mapping):
        raise InputError(
            f"{ALLOW} says who may log in, but .streamlit/secrets.toml has no [auth] section.",
            code="invalid-login-config",
        )
    # Streamlit also takes the provider's keys from [auth.default].
    if missing := [key for key in _LOGIN_KEYS if key not in login and key not in login.get("default", ())]:
        raise InputError(
            f"The [auth] section of secrets.toml lacks {listing(missing)}. Check the spelling.",
            code="invalid-login-config",
        )
    if not str(login.get("redirect_uri")).endswith("/oauth2callback"):
        raise InputError(
            "In secrets.toml, redirect_uri must be this server's address followed by /oauth2callback.",
            code="invalid-login-config",
        )
    if login.get("cookie_secret") == _EXAMPLE_SECRET:
        raise InputError(
            "In secrets.toml, cookie_secret is still the manual's example, which would let anyone in. "
            'Make your own: python -c "import secrets; print(secrets.token_hex())"',
            code="example-secret",
        )
    if not any(map(_can_match, policy.allowed)):
        raise InputError(
            f"The login is set up, but {ALLOW} admits nobody. Above the line [auth], "
            f'list email addresses or domains: {ALLOW} = ["@example.org"]',
            code="empty-allow-list",
        )


def ineffective_settings(policy: Policy, secrets: Mapping[str, Any]) -> list[Note]:
    """What the owner set that has no effect."""
    misplaced = [
        f"{name} stands below [{section}] in secrets.toml, where it has no effect. Move it to the top of the file."
        for section, table in secrets.items()
        if isinstance(table, Mapping)
        for name in _SETTINGS
        if name in table
    ]
    misspelt = [
        f"{quoted(name)} is no setting.{hint}"
        for name in secrets
        if name not in _SETTINGS and (hint := did_you_mean(name.upper(), _SETTINGS))
    ]
    entries = [
        f"In {ALLOW}, {quoted(entry)} admits nobody. A whole domain is written {quoted('@' + entry.split('@')[-1])}."
        for entry in policy.allowed
        if not _can_match(entry)
    ]
    absent = [f"In {FOLDERS}, {folder} is no folder." for folder in policy.folders if not os.path.isdir(folder)]  # noqa: PTH112
    by_code = {
        "misplaced-setting": misplaced,
        "unknown-setting": misspelt,
        "invalid-allow-entry": entries,
        "missing-folder": absent,
    }
    return [Note(text, code=code, severity="warning") for code, texts in by_code.items() for text in texts]


def _can_match(entry: str) -> bool:
    return "@" in entry and not entry.startswith("*@")


def toml_errors(files: Iterable[str]) -> list[str]:
    """Why each of these TOML files cannot be read, without a word of what it holds."""
    causes = []
    for file in filter(Path.is_file, map(Path, files)):
        try:
            tomllib.loads(file.read_text(encoding="utf-8"))
        except (OSError, ValueError) as error:
            causes.append(f"{file}: {error}.")
    return causes
