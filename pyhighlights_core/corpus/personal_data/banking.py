"""Card numbers and IBANs, which carry their own check digits."""

import re
from collections.abc import Iterator

from pyhighlights_core.corpus.personal_data.cues import cue_before, is_called_a_code

_ISSUERS = re.compile(
    r"4\d{15}(?:\d{3})?|4\d{12}"  # Visa
    r"|(?:5[0-8]\d\d|222[1-9]|22[3-9]\d|2[3-6]\d\d|27[01]\d|2720|220[0-4])\d{12}"  # Mastercard, Maestro, Mir
    r"|3[47]\d{13}|3(?:0[0-5]|[689]\d)\d{11}|35\d{14}"  # American Express, Diners Club, JCB
    r"|6[02-57]\d{14,17}"  # Discover, UnionPay, RuPay, Maestro
)
_CARD = re.compile(
    r"(?=[2-6])(?<![\d_])(?<!\d[.-])"
    r"(?=(\d{13,19}|\d{4}( {1,2}| ?- ?|\.)(?:\d{6}\2\d{4,5}|\d{4}\2\d{4}\2\d{4}))(?!\d|[.-]\d{4})(\2\d{3}(?!\d))?)"
)
_IN_PATH = re.compile(r"(?:://|\w\.[a-z]{2,6}/|(?<!\S)/\w+/|\d/)\S*\Z(?<=/)(?<!card/)", re.IGNORECASE)
_IBAN_LENGTHS = {
    country: length
    for length, countries in {
        15: "NO",
        16: "BE",
        18: "DK FI FK FO GL NL SD",
        19: "MK SI",
        20: "AT BA EE KZ LT LU MN XK",
        21: "CH HR LI LV",
        22: "BG BH CR DE GB GE IE ME RS VA",
        23: "AE GI IL IQ OM SO TL",
        24: "AD CZ ES MD PK RO SA SE SK TN VG",
        25: "LY PT ST",
        26: "IS TR",
        27: "BI DJ FR GR IT MC MR SM",
        28: "AL AZ BY CY DO GT HN HU LB NI PL SV",
        29: "BR EG PS QA UA",
        30: "JO KW MU YE",
        31: "MT SC",
        32: "LC",
        33: "RU",
    }.items()
    for country in countries.split()
}
_IBAN_START = re.compile(r"(?:(?<![A-Za-z0-9])|(?<=IBAN))([A-Za-z]{2}) ?\d\d")
_IBANS = {
    length: re.compile(rf"[A-Za-z]{{2}}(?:[ .-]?[A-Za-z0-9]){{{length - 2}}}(?![A-Za-z0-9])")
    for length in set(_IBAN_LENGTHS.values())
}


def cards(text: str) -> Iterator[tuple[int, int]]:
    done = 0
    for match in _CARD.finditer(text):
        start = match.start()
        # Three more digits are part of the number, or the security code.
        ends = (end for end in (match.end(1), match.end(3)) if end > 0 and _is_card(text[start:end]))
        if start >= done and (end := next(ends, None)) and (match[2] or not _is_code(text, start)):
            done = end
            yield start, end


def ibans(text: str) -> Iterator[tuple[int, int]]:
    """One that the text calls an account counts even if it is mistyped."""
    done = 0
    for start in _IBAN_START.finditer(text):
        length = _IBAN_LENGTHS.get(start[1].upper())
        if not length or start.start() < done or not (match := _IBANS[length].match(text, start.start())):
            continue
        code = re.sub("[ .-]", "", match[0])
        is_valid = int("".join(str(int(sign, 36)) for sign in code[4:] + code[:4])) % 97 == 1
        # Words after "at 10" pass the check one time in 97.
        if 2 * sum(map(str.isdigit, code)) >= length and (is_valid or cue_before(text, match.start()) == "account"):
            done = match.end()
            yield match.span()


def _is_code(text: str, start: int) -> bool:
    """One long id in ten passes the Luhn check."""
    if text[start - 1 : start] == "=":
        return cue_before(text, start) == "other"
    return is_called_a_code(text, start) or bool(_IN_PATH.search(text, max(start - 200, 0), start))


def _is_card(written: str) -> bool:
    number = re.sub(r"\D", "", written)
    luhn = sum(sum(divmod(int(digit) * (1 + at % 2), 10)) for at, digit in enumerate(reversed(number)))
    return luhn % 10 == 0 and bool(_ISSUERS.fullmatch(number))
