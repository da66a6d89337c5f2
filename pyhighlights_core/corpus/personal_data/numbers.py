"""Numbers without check digits: phone numbers by their shape, and numbers that the words before them name."""

import re
from collections.abc import Iterator, Sequence

from pyhighlights_core.corpus.personal_data.cues import Cue, cue_after, cue_before, is_amount, is_called_a_code

_GAP = r"(?: ?[-/] ?|\.|[ -]?\((?=\d{1,5}\))|\)[ .-]?| {1,2})"
_START = r"(?=[\d(+A-Z])(?<![\d_])(?<!\d[-.:])"
_END = r"(?![\d_]|[-.:]\d|[a-f]{1,8}\d)"
_GROUP, _GROUP_END = re.compile(r"\d+"), re.compile(_END)

_COUNTRY_CODE = re.compile(
    r"[17]|2[07]|3[0-469]|4[013-9]|5[1-8]|6[0-6]|8[1246]|9[0-58]|2[1-69]\d|3[578]\d|42[013]|5[09]\d|6[7-9]\d"
    r"|85[02356]|88[06]|9[679]\d"
)
# Digits after the country code, the likeliest count first.
_NATIONAL_LENGTHS = {"1": (10,), "7": (10,), "33": (9,), "34": (9,), "44": (10, 9), "61": (9,), "86": (11, 10)}
_NATIONAL_LENGTHS |= {"91": (10,), "49": (11, 10, 9, 8, 7), "39": (10, 9, 11), "81": (10, 9)}
_ANY_LENGTH = (11, 10, 9, 8, 7)
_INTERNATIONAL = re.compile(rf"(?:{_START}|(?=%))\(?(\+ ?|00 ?|%2[Bb])(?=[1-9])(\d(?:{_GAP}?\d){{7,16}})")

_TRUNK_ZERO = re.compile(rf"{_START}(?:\((?=\d{{2,5}}\)))?0[1-9](?:{_GAP}?\d){{8,11}}")
_SHAPED = re.compile(
    rf"{_START}(?:"
    r"(?:1[-. ]?)?(?:\(\d{3}\)[-. ]?\d{3}[-. ]?\d{4}|\d{3} ?[-/] ?\d{3} ?- ?\d{4}|\d{3}\.\d{3}\.\d{4})"  # America
    r"|(?<!\d )(?:1 )?[2-9]\d\d [2-9]\d\d \d{4}(?! \d)|[2-9]\d\d \d{3}-\d{4}"
    r"|1[3-9]\d[- ]\d{4}[- ]\d{4}(?! \d{4})|(?P<among_chinese>1[3-9]\d{9})"  # Chinese mobiles
    r"|447\d{9}"  # British mobiles, as text messages give their sender
    r"|\(\d\d\) ?9?\d{4}-\d{4}|8 ?\(\d{3}\) ?\d{3}[- ]\d\d[- ]\d\d"  # Brazil, Russia
    rf"){_END}"
)
_NAMED = re.compile(rf"{_START}(?<!\d )(?:\((?=\d{{2,5}}\))|(?<![A-Za-z])[A-Z]{{1,4}}-?)?\d(?:{_GAP}?\d){{5,25}}")
_NAMED_LENGTHS: dict[Cue, Sequence[int]] = {
    "phone": range(13, 6, -1),
    "card": range(19, 11, -1),
    "account": range(26, 5, -1),
}
_NEXT_IN_LIST = re.compile(r" ?(?:,|;|/|or|and|&|或|、)? ?")

_DAY, _YEAR = r"(?:[0-2]?\d|3[01])", r"(?:19|20)\d\d"
_DATE = rf"{_YEAR}[-./]{_DAY}[-./]{_DAY}|{_DAY}[-./]{_DAY}[-./]{_YEAR}|{_YEAR} ?[-/] ?{_YEAR}"
_OTHER_NUMBER = re.compile(
    rf"(?=\d)(?<!\d)(?<!\d[-./])(?<!\) )(?:{_DATE}|[0-2]?\d:\d\d(?::\d\d)?"
    r"|(?P<dotted>(?:0|[1-9]\d{0,8})\.\d+|[1-9]\d{0,2}(?:[.,]\d{3}){1,6}(?:[.,]\d\d)?"
    r"|(?!1\.\d{3}\.\d{3}\.\d{4})(?:0|[1-9]\d?)(?:\.\d+){2,3}|(?:\d{1,3}\.){3}\d{1,3}))(?!\d|[-./]\d)"
    r"|(?P<link>(?:https?://|www\.)(?!wa\.me)[!-.0-~]{0,200}/[!-~]*)"
)
_PARAMETER = re.compile(r"[?&;#][\w.-]{1,40}=([^&#;]*)")
_CHINESE = re.compile(r"[\u4e00-\u9fff]")
# A word that merely lacks its space, as in "Help08714742804", starts no code.
_CODE_BEFORE = re.compile(r"(?:[A-Z#=]|(?<![A-Za-z]{2})[a-z]|[a-f]{3}|[A-Z]-|[A-Za-z]/)\Z")
_NAME_BEFORE = re.compile(r"(?<![\w/.])[A-Z][a-z]{1,20}/\Z")
_ROUND = re.compile(r"[1-9]\d{0,2}(?:(?: 000){2,}|0{4,})|[1-9]\d*00 ?- ?[1-9]\d*000")
# A short code and its price, a date, and the seconds or milliseconds since 1970.
_NO_PHONE = re.compile(r"\d{5} \d{2,3}|20[0-3]\d[01]\d[0-3]\d|1[2-9]\d{8}(?:\d{3})?")


def international(text: str) -> Iterator[tuple[int, int]]:
    for match in _INTERNATIONAL.finditer(text):
        number, is_plus = re.sub(r"\D", "", match[2]), not match[1].startswith("00")
        if not (code := _COUNTRY_CODE.match(number)):
            continue
        # As in "+44 (0)20".
        skipped = code.end() + (number[code.end()] == "0" and code[0] != "39")
        end = _end(text, match.span(2), [skipped + length for length in _NATIONAL_LENGTHS.get(code[0], _ANY_LENGTH)])
        if not end or is_amount(text, match.start(), end) or _ROUND.fullmatch(written := text[match.start(2) : end]):
            continue
        is_decimal = bool(re.fullmatch(r"\d+\.\d+", written)) and not written.startswith("1.")
        # A padded serial number starts with zeros too.
        is_padded = not is_plus and written.isdigit() and len(written) < 11
        if not (is_decimal or is_padded) and (is_plus or _stands_alone(text, match.start(), end)):
            yield match.start() + (match[0][0] == "(" and ")" not in written), end


def other_numbers(text: str) -> Iterator[tuple[int, int]]:
    """Dates, times, decimals, versions and links."""
    for match in _OTHER_NUMBER.finditer(text):
        if match["link"]:
            yield from _around_personal_parameters(text, *match.span())
        elif not (match["dotted"] and match[0].count(".") > 1 and cue_before(text, match.start()) == "account"):
            yield match.span()


def _around_personal_parameters(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """The pieces of a link without such as "phone=4155550132"."""
    for parameter in _PARAMETER.finditer(text, start, end):
        if cue_before(text, parameter.start(1)) not in (None, "other"):
            yield start, parameter.start()
            start = parameter.end()
    yield start, end


def national(text: str) -> Iterator[tuple[int, int]]:
    for match in _SHAPED.finditer(text):
        is_in_place = not match["among_chinese"] or _CHINESE.search(text, max(match.start() - 20, 0), match.end() + 20)
        if is_in_place and _stands_alone(text, *match.span()):
            yield match.span()


def with_trunk_zero(text: str) -> Iterator[tuple[int, int]]:
    """As most countries write a number at home: 020 7946 0958, 06 12 34 56 78, 010-12345678."""
    at = 0
    while match := _TRUNK_ZERO.search(text, at):
        start, end = match.start(), _end(text, match.span(), (11, 10, 12))
        if end and _is_dialled(text[start:end]) and _stands_alone(text, start, end):
            yield start, end
            at = end
        else:
            at = start + 2


def named(text: str) -> Iterator[tuple[int, int, Cue]]:
    """Numbers that the text calls a phone, card or account number, and those listed after one."""
    at, last = 0, None
    while match := _NAMED.search(text, at):
        start = match.start()
        first_digit = start + len(match[0]) - len(match[0].lstrip("ABCDEFGHIJKLMNOPQRSTUVWXYZ-"))
        # Capitals before the digits are the cue itself, or part of an account number.
        if cue := cue_before(text, first_digit):
            start = first_digit
        elif start < first_digit:
            cue = "account" if cue_before(text, start) == "account" else None
        elif last and _NEXT_IN_LIST.fullmatch(text, at, start):
            cue = last
        else:
            cue = cue_after(text, match.end())
            cue = cue if cue and _end(text, match.span(), _NAMED_LENGTHS[cue]) == match.end() else None
        end = _end(text, match.span(), _NAMED_LENGTHS.get(cue, ())) if cue else None
        if cue and end and _can_be(cue, text[start:end]) and not is_amount(text, start, end):
            yield start, end, cue
            at, last = end, cue
        else:
            at, last = match.end(), None


def _end(text: str, span: tuple[int, int], lengths: Sequence[int]) -> int | None:
    """Where the number has the first of `lengths` that ends a group of digits. Another number may follow it."""
    ends, digits = {}, 0
    for group in _GROUP.finditer(text, *span):
        digits += len(group[0])
        if _GROUP_END.match(text, group.end()):
            ends[digits] = group.end()
    return next((ends[length] for length in lengths if length in ends), None)


def _can_be(cue: Cue, written: str) -> bool:
    return not (_ROUND.fullmatch(written) or (cue == "phone" and _NO_PHONE.fullmatch(written)))


def _is_dialled(written: str) -> bool:
    groups = _GROUP.findall(written)
    if len(groups) == 1:
        return len(written) == 11 or (len(written) == 10 and written[1] in "4679")
    lengths = list(map(len, groups))
    is_isbn = lengths[-1] == 1
    return not is_isbn and len(groups) <= 5 and lengths.count(1) < 2 and written.count("/") < 2


def _stands_alone(text: str, start: int, end: int) -> bool:
    """Whether it is no amount, no part of a code, and not called something else."""
    cue, written = cue_before(text, start), text[start:end]
    is_after_name = _NAME_BEFORE.search(text, max(start - 22, 0), start)
    is_code = not is_after_name and bool(_CODE_BEFORE.search(text, max(start - 3, 0), start))
    # The more it is written like a phone number, the more it takes to make it something else.
    if "(" in written:
        return cue in (None, "other", "phone")
    if not written.isdigit():
        cue = None if cue == "other" and not is_called_a_code(text, start) else cue
        is_code = is_code and text[start - 1] not in "/="
    return not is_amount(text, start, end) and (cue == "phone" or (cue is None and not is_code))
