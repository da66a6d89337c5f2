"""A run's `events.jsonl`: the worker appends to it, everyone else only reads."""

import json
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from pyhighlights_core.storage import FORMAT

Event = dict[str, Any]


def append_event(path: Path, event: str, **details: Any) -> None:
    line = json.dumps({"format": FORMAT, "time": round(time.time(), 3), "event": event, **details})
    with path.open("ab+") as log:
        # A line that a crash cut short must not swallow the next one.
        log.seek(max(0, log.tell() - 1))
        log.write((b"" if log.read(1) in (b"", b"\n") else b"\n") + line.encode() + b"\n")


def read_events_backwards(path: Path) -> Iterator[Event]:
    """Every whole line. One that is still being written, or that a crash cut short, is left out."""
    for line in reversed(path.read_bytes().splitlines()) if path.is_file() else ():
        with suppress(ValueError):
            if isinstance(event := json.loads(line), dict) and "event" in event:
                yield event
