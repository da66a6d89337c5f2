"""The keyboard. Its script finds a control by its key: "fix-key-k-…" answers to K."""

from pathlib import Path

import streamlit as st

from pages.audit.fix.desk import Desk
from pages.review import reviewer

_HERE = Path(__file__).parent
_SCRIPT = "\n".join((_HERE / name).read_text(encoding="utf-8") for name in ("../../widgets/keys.js", "keys.js"))
HELP = "Keys: ↑ ↓ choose a row, then L label, M move, E edit, X remove."


def listen(desk: Desk, has_item: bool) -> None:
    """Last in a drawing, so that the controls are in place when the script hears of it."""
    desk.drawing += 1
    data = {
        "drawing": desk.drawing,
        "item": f"{desk.id}:{desk.position}" if has_item else None,
        "page": desk.page,
        "editor": desk.editor.key if desk.editor else None,
        "cookie": reviewer.cookie(reviewer.name()),
    }
    st.components.v2.component("highlights_fix_keys", js=_SCRIPT)(key="fix-keys", data=data)
