"""The logins that have ended. A login is a signed cookie, which would otherwise hold for 30 days wherever it is."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any


class Logins:
    """Keeps an empty file for each ended login, so that a restart revives none."""

    def __init__(self, home: Path) -> None:
        self._ended = home / "logouts"
        # Two tabs of a browser that each logged in hold two logins, and Log out must end both.
        self._by_browser: dict[str, set[str]] = defaultdict(set)

    def register(self, claims: Mapping[str, Any], browser: str) -> None:
        self._by_browser[browser].add(_login_id(claims))

    def end(self, browser: str) -> None:
        """End every login that `browser` has used. The account's logins elsewhere go on."""
        for login in list(self._by_browser.get(browser, ())):
            self._ended.mkdir(parents=True, exist_ok=True)
            (self._ended / login).touch()
        self._by_browser.pop(browser, None)

    def has_ended(self, claims: Mapping[str, Any]) -> bool:
        return (self._ended / _login_id(claims)).exists()


def _login_id(claims: Mapping[str, Any]) -> str:
    """The ID token's nonce is drawn anew for each login."""
    named = [claims.get(name) for name in ("iss", "sub", "email", "nonce", "iat")]
    return hashlib.sha256(json.dumps(named, default=str).encode()).hexdigest()[:32]
