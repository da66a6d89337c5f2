"""Survey tools' exports, whose header takes two or three rows."""

import re
from collections.abc import Sequence
from typing import Any

from pyhighlights_core.io import names
from pyhighlights_core.io.table import as_text, is_blank

_Row = Sequence[Any]

ROWS_SEARCHED = 30
_IMPORT_ID = re.compile(r"""\s*\{\W*ImportId\W""")
_KINDS_OF_ANSWER = {"response", "open_ended_response"}
# What Qualtrics and SurveyMonkey record of every response, without spaces.
_RECORDED = {"startdate", "enddate", "status", "responsetype", "ipaddress", "progress", "durationinseconds", "finished"}
_RECORDED |= {"recordeddate", "responseid", "responseset", "distributionchannel", "userlanguage", "externalreference"}
_RECORDED |= {"locationlatitude", "locationlongitude", "respondentid", "collectorid"}


def is_recorded(title: Any) -> bool:
    """Whether the tool fills this column, and no respondent or coder."""
    return "".join(names.words(as_text(title)[:50])) in _RECORDED


def find_survey_header(rows: Sequence[_Row]) -> int | None:
    """The position of the first of its rows."""
    starts = [at for at in range(len(rows)) if extra_header_rows(rows[at : at + 3])]
    return next((at for at in starts if not at or sum(not is_blank(cell) for cell in rows[at]) > 1), None)


def extra_header_rows(rows: Sequence[_Row]) -> int:
    """How many rows under the first belong to the header."""
    header, *below = rows[:3]
    for extra, row in enumerate(below, 1):
        if _are_import_ids(row) and all(len(_filled(above)) >= len(_filled(row)) for above in rows[:extra]):
            return extra
    return int(bool(below) and (_are_questions(header, below[0]) or _are_choices(header, below[0])))


def survey_titles(header: Sequence[str], below: _Row) -> list[str]:
    """SurveyMonkey names a question once, above the first of its choices."""
    if not _are_choices(header, below):
        return list(header)
    titles, question = [], ""
    for place, title in enumerate(header):
        question, choice = title or question, as_text(below[place]).strip() if place < len(below) else ""
        says_more = choice not in ("", title) and names.key(choice) not in _KINDS_OF_ANSWER
        titles.append(f"{question}: {choice}" if says_more else title)
    return titles


def _filled(row: _Row) -> list[str]:
    return [as_text(cell) for cell in row if not is_blank(cell)]


def _are_import_ids(row: _Row) -> bool:
    return 2 * sum(bool(_IMPORT_ID.match(cell)) for cell in _filled(row)) > len(_filled(row))


def _are_questions(header: _Row, row: _Row) -> bool:
    """Qualtrics names its own columns again in the row of the questions: "Start Date" under "StartDate" or "V8"."""
    pairs = zip(map(as_text, header), row, strict=False)
    return sum(is_recorded(cell) and bool(is_recorded(top) or re.fullmatch(r"V\d+", top)) for top, cell in pairs) > 1


def _are_choices(header: _Row, row: _Row) -> bool:
    """SurveyMonkey's second row is empty under its own columns, as no response is."""
    own = [cell for title, cell in zip(header, row, strict=False) if is_recorded(title)]
    is_tools = "open_ended_response" in map(names.key, row) or "collector_id" in map(names.key, header)
    return is_tools and all(map(is_blank, own)) and (bool(own) or set(map(names.key, _filled(row))) <= _KINDS_OF_ANSWER)
