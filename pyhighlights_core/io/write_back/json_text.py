"""A JSON list or object cut into its members as they were typed, so that one can change and the others not."""

import json
import re
from collections.abc import Collection

from pyhighlights_core.io.formats.json_files import BETWEEN_VALUES

_DECODER = json.JSONDecoder(strict=False)
_COLON = re.compile(r"\s*:\s*")


class Container:
    """`text` is one list or object, or with `bare`, values one after another as in JSON Lines."""

    def __init__(self, text: str, bare: bool = False) -> None:
        start = 0 if bare else _next_value(text, 0) + 1
        self.is_object = not bare and text[start - 1] == "{"
        self.values: list[str] = []
        self.keys: dict[str, int] = {}
        """Each member's position. Of two with one key the last counts, as in reading."""
        self._names: list[str] = []
        self._gaps: list[str] = []
        self._removed: set[int] = set()
        self._colon, end = ": ", start
        while (start := _next_value(text, end)) < len(text) and text[start] not in "]}":
            self._gaps.append(text[end if self.values else 0 : start])
            value_start = start
            if self.is_object:
                key, key_end = _DECODER.raw_decode(text, start)
                value_start = _end_of(_COLON, text, key_end)
                self.keys[key], self._colon = len(self.values), text[key_end:value_start]
            end = _DECODER.raw_decode(text, value_start)[1]
            self._names.append(text[start:value_start])
            self.values.append(text[value_start:end])
        self._head, self._tail = self._gaps[0] if self.values else text[:end], text[end:]
        self._usual_gap = self._gaps[-1] if len(self.values) > 1 else _gap_after_one(self._head, text, bare)

    def append(self, value: str, key: str | None = None, ensure_ascii: bool = True) -> None:
        if key is not None:
            self.keys[key] = len(self.values)
        self._names.append("" if key is None else json.dumps(key, ensure_ascii=ensure_ascii) + self._colon)
        self._gaps.append(self._usual_gap)
        self.values.append(value)

    def remove(self, positions: Collection[int]) -> None:
        """The others keep their positions."""
        self._removed.update(positions)

    def __str__(self) -> str:
        members = enumerate(zip(self._gaps, self._names, self.values, strict=True))
        pieces = [piece for position, member in members if position not in self._removed for piece in member]
        return self._head + "".join(pieces[1:]) + self._tail


def _next_value(text: str, start: int) -> int:
    return _end_of(BETWEEN_VALUES, text, start)


def _end_of(pattern: re.Pattern[str], text: str, start: int) -> int:
    return found.end() if (found := pattern.match(text, start)) else start


def _gap_after_one(head: str, text: str, bare: bool) -> str:
    if bare:
        return "\r\n" if "\r\n" in text else "\n"
    return "," + (head[len(head.rstrip()) :] or " ")
