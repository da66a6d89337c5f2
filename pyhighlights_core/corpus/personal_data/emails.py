"""E-mail addresses. The search starts at the "@" and looks a bounded way to each side, so it is linear."""

from collections.abc import Iterator

import regex

# Not the scripts that run on into an address without a space, such as Chinese and Korean.
_LETTER = r"\p{Latin}\p{Cyrillic}\p{Greek}0-9"
_AT = regex.compile(
    r"(?P<sign>@|%(?:25)?40|&\#0?64;|&\#x40;)|(?P<bracketed>[(\[{] ?at ?[)\]}])|(?<= )at(?= )", regex.IGNORECASE
)
_DOT = r"(?:\.| ?[(\[{] ?dot ?[)\]}] ?| dot | \. )"
_NAME = regex.compile(
    rf"(?ri)(?:[{_LETTER}_][{_LETTER}_%+'-]{{0,63}}(?:\.| ?[(\[]dot[)\]] ?| dot )){{0,5}}"
    rf"[{_LETTER}_][{_LETTER}_%+'-]{{0,63}}\.?(?P<gap> ?)"
)
_HOST = regex.compile(
    rf"(?i)(?P<gap> ?)(?P<label>[{_LETTER}][{_LETTER}-]{{0,62}}+)"
    rf"(?:(?P<dot>{_DOT})(?P<label>[{_LETTER}][{_LETTER}-]{{0,62}}+)){{1,6}}"
)
_ENDING = regex.compile(r"[A-Za-z]{2,24}+|\p{Cyrillic}{2,6}+")
_COMMON_ENDING = regex.compile("(?i)com|org|net|edu|gov|info|uk|de|fr|cn|ru|in|io")
_NO_ENDING = regex.compile("(?i)png|jpe?g|gif|svg|webp|pdf|js|css|html|txt|exe|am|pm")
_PROVIDER = regex.compile("(?i)gmail|googlemail|hotmail|outlook|yahoo|aol|icloud|protonmail|gmx|yandex|qq|163|126")
_NO_NAME = regex.compile("me|us|you|it|is|am|are|look|work(?:s|ing)?|account|e?mail|address|out|up")
_REACH = 200

# What every address has, for Arrow.
HINT = r"[^ ][@\x{ff20}]|%(?:25)?40|&#(?:0?64|x40);|[@\x{ff20}] [^ ]+ ?\.|[(\[{] ?at ?[)\]}]| at [^ ]+ ?[(\[{]? ?dot\b"


def emails(text: str) -> Iterator[tuple[int, int]]:
    done = 0
    for at in _AT.finditer(text):
        if at.start() < done or not (host := _HOST.match(text, at.end())) or not (end := _end_of(host)):
            continue
        name = _NAME.match(text, max(done, at.start() - _REACH), at.start())
        if name and _is_address(name, at, host):
            done = end
            yield name.start(), end


def _end_of(host: "regex.Match[str]") -> int | None:
    """After the last label that can end an address. A capital or a space starts the next sentence."""
    for dot, label, start in reversed(
        list(zip(host.captures("dot"), host.captures("label")[1:], host.starts("label")[1:], strict=True))
    ):
        if not (ending := _ENDING.match(label)) or _NO_ENDING.fullmatch(ending[0]):
            continue
        is_in_line = dot != " . " and (not ending[0].istitle() or len(ending[0]) == 2 == len(label))
        if is_in_line or _COMMON_ENDING.fullmatch(ending[0]):
            return start + ending.end()
    return None


def _is_address(name: "regex.Match[str]", at: "regex.Match[str]", host: "regex.Match[str]") -> bool:
    """With spaces around it, "@" is mostly the word "at", as in "find us @ example.com"."""
    if at["bracketed"] or (at["sign"] and not name["gap"] and not host["gap"]):
        return name[0] != "git"
    if not (host["gap"] if at["sign"] else "dot" in host.captures("dot")[0].lower()):
        return False
    written = name[0].strip().lower()
    is_provider = bool(_PROVIDER.fullmatch(host.captures("label")[0]))
    return (is_provider and not _NO_NAME.fullmatch(written)) or bool(regex.search(r"\pL(?:[._]| dot )\pL", written))
