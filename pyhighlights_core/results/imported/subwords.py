"""Where a model's subword tokens stand in their text: WordPiece, BPE, byte-level BPE and SentencePiece."""

import codecs
import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import groupby, pairwise, product
from typing import NamedTuple

import regex

from pyhighlights_core.corpus.text import UNSPACED

Spans = list[tuple[int, int]]

_UNKNOWN = re.compile(r"\s*(?:\[UNK\]|<unk>|\ufffd+)\s*", re.IGNORECASE)
_SPECIAL = re.compile(
    r"\[(?:CLS|SEP|PAD|MASK|BOS|EOS)\]|</?[A-Za-z][\w-]*>|<[|｜].+[|｜]>|[a-z]{2,3}_[A-Z][A-Za-z]{1,3}"
)
_BYTE = re.compile(r"<0x([0-9A-Fa-f]{2})>")
_MARKER = re.compile(r"^##(?=.)|(?<=.)(?:@@|</w>)$")
_LETTER = rf"[\p{{L}}--{UNSPACED}]"
_INSIDE_WORD = regex.compile(rf"{_LETTER}\0{_LETTER}", regex.VERSION1)
# Byte-level BPE writes a printable byte as itself, and the others as the characters from U+0100 on.
_PRINTABLE = [*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)]
_BYTES = {chr(byte): byte for byte in _PRINTABLE} | {
    chr(0x100 + place): byte for place, byte in enumerate(sorted(set(range(0x100)) - set(_PRINTABLE)))
}


class Located(NamedTuple):
    spans: Spans
    """A special token's, or a space's, is empty."""
    is_whole: bool
    """False where the model cut the text short."""


class _Piece(NamedTuple):
    letters: str | None
    """None for an unknown token."""
    reach: tuple[int, int] = (0, 0)
    """How far it reaches into the letters before and after: an accent does, and so do some bytes of a character."""
    is_space: bool = False


def locate(tokens: Sequence[str], text: str) -> Located | None:
    """Each token's characters in `text`, or None if the tokens do not spell it from its start."""
    folded = list(map(_fold, text))
    letters, origins = "".join(folded), [at for at, some in enumerate(folded) for _ in some]
    for framed, byte_level in product((False, True), repeat=2):
        pieces = list(_decode(tokens, text, byte_level, framed))
        if found := _match(pieces, letters, origins, text):
            reached = [
                (max(start - piece.reach[0], 0), min(end + piece.reach[1], len(letters)))
                for (start, end), piece in zip(found, pieces, strict=True)
            ]
            spans = [(origins[start], origins[end - 1] + 1) if start < end else (0, 0) for start, end in reached]
            is_whole = found[-1][1] == len(letters)
            return Located(spans, is_whole) if is_whole or any(end for _, end in spans) else None
    return None


def cuts_words(tokens: Sequence[str]) -> bool:
    """Whether tokens that carry their own spaces, as SHAP's do, part a word between two letters."""
    has_spaces = any(token.strip() and token != token.strip() for token in tokens)
    return has_spaces and bool(_INSIDE_WORD.search("\0".join(tokens)))


def is_marked(tokens: Sequence[str]) -> bool:
    """Whether tokens bear a tokenizer's marks. With no text beside them, nothing else tells them from words."""
    return any(token in ("[CLS]", "[SEP]") or token.startswith(("▁", "Ġ")) for token in tokens)


def spell(tokens: Sequence[str]) -> str:
    """The text, as far as its tokens tell it."""
    kept = [one for one in tokens if _BYTE.fullmatch(one) or _UNKNOWN.fullmatch(one) or not _SPECIAL.fullmatch(one)]
    joined = "".join(kept)
    if "Ġ" in joined and _BYTES.keys() >= set(joined):
        return bytes(map(_BYTES.__getitem__, joined)).decode(errors="replace").strip()
    if "▁" in joined or " " in joined:
        spelt = (bytes.fromhex(byte[1]) if (byte := _BYTE.fullmatch(one)) else one.encode() for one in kept)
        return b"".join(spelt).decode(errors="replace").replace("▁", " ").strip()
    return " ".join(kept).replace(" ##", "")


@lru_cache(4096)
def _fold(character: str) -> str:
    """What no tokenizer changes: not letter case, accents, compatibility forms, spaces or invisible characters."""
    plain = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", character).casefold())
    dropped = ("Mn", "Cc", "Cf", "Co", "Zs", "Zl", "Zp")
    return "".join(one for one in plain if unicodedata.category(one) not in dropped and one not in "▁\ufffd")


def _decode(tokens: Sequence[str], text: str, byte_level: bool, framed: bool) -> Iterator[_Piece]:
    """A special token that stands in the text is text, unless it is the first or last of `framed` tokens."""
    decoder, unfinished = codecs.getincrementaldecoder("utf-8")("replace"), 0
    for place, token in enumerate(tokens):
        byte, spelt = _BYTE.fullmatch(token), ""
        is_unknown = bool(_UNKNOWN.fullmatch(token)) and token.strip() not in text
        if byte:
            spelt = decoder.decode(bytes.fromhex(byte[1]))
        elif is_unknown or (
            _SPECIAL.fullmatch(token.strip())
            and (token.strip() not in text or (framed and place in (0, len(tokens) - 1)))
        ):
            pass
        elif byte_level and _BYTES.keys() >= set(token):
            spelt = decoder.decode(bytes(map(_BYTES.__getitem__, token.removesuffix("</w>"))))
        else:
            spelt = _MARKER.sub("", token)
        if decoder.getstate()[0] and not (spelt.strip() or is_unknown):
            unfinished += 1
            continue
        # The first bytes of a character belong where that character does.
        yield from [_Piece("", (_is_accent(spelt[:1]), bool(_fold(spelt[:1]))))] * unfinished
        letters, unfinished = "".join(map(_fold, spelt)), 0
        is_space = spelt.replace("▁", " ").isspace()
        yield _Piece(None if is_unknown else letters, (not letters and _is_accent(spelt), 0), is_space)
    yield from [_Piece("")] * unfinished


def _is_accent(spelt: str) -> bool:
    return any(unicodedata.category(one) == "Mn" for one in spelt)


def _match(pieces: list[_Piece], letters: str, origins: list[int], text: str) -> Spans | None:
    """Each piece's span in `letters`. Unknown tokens take what lies between the known ones."""
    worded = [place for place, piece in enumerate(pieces) if piece.letters != ""]
    runs = [list(run) for _, run in groupby(worded, lambda place: pieces[place].letters is None)]
    spelt = ["".join(pieces[place].letters or "" for place in run) for run in runs]
    found: dict[int, tuple[int, int]] = {}
    at = 0
    for number, run in enumerate(runs):
        if spelt[number]:
            if not letters.startswith(spelt[number], at):
                return None
            for place in run:
                found[place] = at, (at := at + len(pieces[place].letters or ""))
            continue
        is_last = number + 1 == len(runs)
        end = len(letters) if is_last else _resumes(letters, spelt[number + 1], at, number + 2 == len(runs))
        if end < 0:
            return None
        characters = [cut for cut in range(at + 1, end) if origins[cut] != origins[cut - 1]]
        spaces = [cut for cut in characters if any(map(str.isspace, text[origins[cut - 1] : origins[cut]]))]
        words = [[run[0]]]
        for before, place in pairwise(run):
            if any(piece.is_space for piece in pieces[before:place]):
                words.append([])
            words[-1].append(place)
        singles = [[place] for place in run]
        if is_last and len(run) <= len(spaces):
            end, spaces = spaces[len(run) - 1], spaces[: len(run) - 1]
        # A word each, else a word between two space tokens, else a character each, else all of them share it.
        for groups, cuts in ((singles, spaces), (words, spaces), (singles, characters), ([run], [])):
            if len(groups) == len(cuts) + 1:
                shares = zip(groups, pairwise([at, *cuts, end]), strict=True)
                found |= {place: span for group, span in shares for place in group}
                break
        at = end
    spans, at = [], 0
    for place in range(len(pieces)):
        spans.append(found.get(place, (at, at)))
        at = spans[-1][1]
    return spans


def _resumes(letters: str, known: str, at: int, is_last: bool) -> int:
    """Where the `known` letters go on after unknown tokens, which may stand for no letter at all."""
    if is_last and letters.endswith(known, at):
        return len(letters) - len(known)
    later = letters.find(known, at + 1)
    return at if later < 0 and letters.startswith(known, at) else later
