"""Tokens written as objects, as Prodigy does, and the spans that count them."""

from collections.abc import Sequence
from typing import Any

from pyhighlights_core.corpus.text import offsets
from pyhighlights_core.io.table import as_list
from pyhighlights_core.io.write_back.spelling import list_like


def tokens_like(cell: Any, tokens: Sequence[str], text: str) -> Any:
    model = next(iter(as_list(cell) or ()), None)
    if not isinstance(model, dict):
        return list_like(cell, list(tokens))
    objects = [
        {"text": token, "start": start, "end": end, "id": number, "ws": text[end : end + 1].isspace()}
        for number, (token, (start, end)) in enumerate(zip(tokens, offsets(tokens, text), strict=True))
    ]
    return list_like(cell, [{key: each[key] for key in model if key in each} for each in objects])


def with_token_numbers(cell: Any, tokens: Any) -> Any:
    """The spans of `cell`, with `token_start` and `token_end` where they have them. The end is included."""
    spans = as_list(cell) or []
    places = [token for token in as_list(tokens) or () if isinstance(token, dict) and {"start", "end"} <= token.keys()]
    if not (places and all(isinstance(span, dict) and {"start", "end", "token_start"} <= set(span) for span in spans)):
        return cell
    numbered = []
    for span in spans:
        inside = [
            at for at, token in enumerate(places) if token["start"] < span["end"] and span["start"] < token["end"]
        ]
        numbered.append(span | {"token_start": inside[0], "token_end": inside[-1]} if inside else span)
    return cell if numbered == spans else list_like(cell, numbered)
