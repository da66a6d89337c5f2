"""Columns that look like the text or the label, and are not."""

import re
from collections.abc import Iterable, Sequence
from statistics import fmean

import regex

from pyhighlights_core.corpus.text import UNSPACED
from pyhighlights_core.io import names
from pyhighlights_core.io.columns.labels import is_yes_no
from pyhighlights_core.io.table import as_text

_UNSPACED = regex.compile(UNSPACED)
_MOST = 0.8
_LONGEST_CODE, _MOST_WORDS, _LEAST_ROWS, _MOST_CATEGORIES = 200, 8, 5, 20

# Of letters alone. Longer ones are sequences, as of DNA.
_LONGEST_ID = 30

_CALENDAR = (
    r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?"
    r"|(?:mon|tue|wed|thu|fri|sat|sun)(?:s?day|nesday|rsday|urday)?|[ap]m|utc|gmt|[a-z]{1,2}[sd]t|st|nd|rd|th|[tz]"
)
_DATE = re.compile(
    rf"(?=(?:[\d\W年月日]|(?:{_CALENDAR})(?![a-z]))++$).*(\d[-/.年]\d\d?[-/.月]\d|\d:\d\d|[a-z]{{3}}\W*\d\d).*", re.I
)
_CODES = {
    "dates": _DATE,
    "numbers": re.compile(r"(?=.*\d)[\d\W]+|-?[\d.]+e[-+]?\d+", re.I),
    "addresses": re.compile(r"([a-z]+://|www\.)\S+|[\w.+-]+@[\w-]+\.[\w.-]+|[\w-]+(\.[\w-]+)+/\S*", re.I),
    "file names": re.compile(r"(\S+ ){0,3}\S*[\w)]\.([a-z][a-z\d]{1,4}|[A-Z]{3,4})|([A-Z]:\\|\.{0,2}/)\S+"),
    "ids or codes": re.compile(r"(?=.*\d)[!-~]+|[a-f]{8,}"),
}
_HASH = re.compile(r"[\W_]*([a-z]+[_:-]|0x)?[\da-f-]{6,}\W*", re.I)
_CODE_HEADS = {"id", "ids", "uid", "uuid", "guid", "key", "ref", "reference", "code", "hash", "sku", "file", "filename"}
_CODE_HEADS |= {"path", "url", "slug", "user", "username", "handle"}

_PEOPLE = "|".join(["reviewer", "assignee", *(word for who in names.ANNOTATORS for word in names.words(who))])
_WHO = "who labelled"
_LABELLING = "label+(ed|ing)?|annotat(ed|ion)|coding|review|rating|class|classification|category|sentiment"
# Each is matched against the words of a header. The last word says what a column holds: "Reviewer label" is a label.
_ABOUT_LABELS = {
    _WHO: re.compile(
        rf".+ (by|von|par|por)|(label+ed|annotated|assigned) (by|to)\b.*"
        rf"|(.+ )?({_PEOPLE})s?( ?(id|no|number|name|initials|email))?|({_LABELLING}) (author|owner|user)"
    ),
    "when": re.compile(
        r"(.+ )?(date|datum|fecha|timestamp)( .+)?|.+ed (at|on)|(label+(ed|ing)?|annotation|lead) time|time .+ed"
    ),
    "how sure": re.compile(r"(.+ )?(confidence|certainty)( .+)?|.+ (conf|probability|prob|agreement)|label score"),
    "how it was labelled": re.compile(
        rf"({_LABELLING}) (source|origin|method|tool|status|version|round|batch|count|notes?|comments?|reason|quality)"
    ),
}
_DONE = re.compile(r"(is )?(label+ed|annotated|reviewed)")
_PERSON = re.compile(rf"({_PEOPLE})[\W_]*\w{{1,3}}", re.I)


def length_in_words(text: str) -> int:
    return len(text.split()) + len(_UNSPACED.findall(text))


def _kind_of_code(value: str) -> str | None:
    forms = _CODES.items() if value.count(" ") < _MOST_WORDS else ()
    return next((kind for kind, form in forms if form.fullmatch(value)), None)


def _values(filled: Sequence[str]) -> list[str]:
    return [value.strip()[:_LONGEST_CODE] for value in filled]


def kind_of_codes(filled: Sequence[str]) -> str | None:
    """Such as "dates", if that is what most cells are, each by its own look."""
    kinds = list(map(_kind_of_code, _values(filled)))
    return max(_CODES, key=kinds.count) if kinds and kinds.count(None) <= (1 - _MOST) * len(kinds) else None


def is_coded_text(filled: Sequence[str]) -> bool:
    """Whether these codes can be what a model reads, as URLs and formulas can. Ids, numbers and dates cannot."""
    kind, distinct = kind_of_codes(filled), set(_values(filled))
    if kind not in ("file names", "ids or codes"):
        return kind == "addresses"
    are_hashes = sum(bool(_HASH.fullmatch(value)) for value in distinct) >= _MOST * len(distinct)
    return not (are_hashes or _are_numbered(distinct) or len(set(map(len, distinct))) <= 2)


def _are_numbered(distinct: set[str]) -> bool:
    return len({re.sub(r"\d+", "0", value) for value in distinct}) * _LEAST_ROWS <= len(distinct)


def is_answer(cells: Iterable[object]) -> bool:
    """Whether they are yes and no, as under "Moderator" where that asks who wrote the text."""
    found = {names.fold_value(as_text(cell)) for cell in cells} - {""}
    return bool(found) and found <= {"yes", "no", "true", "false"}


def instead_of_texts(title: str, filled: Sequence[str]) -> str | None:
    """What a column holds, such as "dates", if that is not texts. Single words are texts."""
    if not (values := _values(filled)):
        return None
    if kind := kind_of_codes(values):
        return kind
    # The rest goes by the column as a whole, which a header such as "text" outweighs.
    if names.key(title) in names.USUAL["text"]:
        return None
    distinct, words = set(values), fmean(len(value.split()) + len(_UNSPACED.findall(value)) / 2 for value in values)
    if words == 1 and _CODE_HEADS.intersection(names.words(title)[-1:]):
        return "ids or codes"
    is_one_length = words == 1 and len(set(map(len, distinct))) == 1 and 5 < len(values[0]) < _LONGEST_ID
    is_numbered = words <= 2 and _are_numbered(distinct)
    if len(distinct) >= _LEAST_ROWS and (is_one_length or is_numbered):
        return "ids or codes"
    if words <= 3 and (names.key(title) in ("author", "speaker") or instead_of_labels(title, values) == _WHO):
        return "people's names"
    if (
        words <= 2
        and names.key(title) not in names.LIKELY["text"]
        and len(distinct) <= max(min(_MOST_CATEGORIES, len(values) / 3), len(values) / _MOST_CATEGORIES)
    ):
        return "a few names that repeat"
    return None


def instead_of_labels(title: str, filled: Sequence[str]) -> str | None:
    """What a column says about the labelling, such as "who labelled", if it holds no labels itself."""
    header, values = " ".join(names.words(title)), {value.strip()[:100] for value in filled}
    # "Coder 1" and "Coder 2" hold those coders' labels.
    header = "" if _PERSON.fullmatch(title) and title[-1].isdigit() else header
    if names.annotators([title]):
        return _WHO
    if said := next((about for about, form in _ABOUT_LABELS.items() if form.fullmatch(header)), None):
        return said
    if _DONE.fullmatch(header) and is_yes_no(values):
        return "whether it was labelled"
    if values and all(map(_PERSON.fullmatch, values)):
        return _WHO
    return "when" if values and all(_DATE.fullmatch(v) and re.search(r"\d{4}|\d/\d", v) for v in values) else None
