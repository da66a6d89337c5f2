"""One file of a collection as rows: texts with their ids, or judgements."""

import re
from collections.abc import Mapping, Sequence

import pandas as pd

from pyhighlights_core.errors import InputError
from pyhighlights_core.evaluators.reader_advice import expecting, without_hints
from pyhighlights_core.io import limits, names
from pyhighlights_core.io.formats.decoding import decode
from pyhighlights_core.io.formats.detection import TABLE_SUFFIXES, read_tables
from pyhighlights_core.io.layout import Member
from pyhighlights_core.io.options import ReadOptions
from pyhighlights_core.io.table import Table, as_text, same_problem
from pyhighlights_core.notes import Note
from pyhighlights_core.wording import count, listing, quoted

_QUERY_IDS = ("query_id", "qid", "queryid", "q_id", "topic_id", "question_id")
_DOCUMENT_IDS = ("corpus_id", "doc_id", "docid", "document_id", "docno", "passage_id", "pid")
# The names that each column goes by, the likeliest first.
_COLUMNS: dict[str, dict[str, tuple[str, ...]]] = {
    "documents": {
        "id": ("_id", *_DOCUMENT_IDS, "id"),
        "text": ("text", "contents", "content", "body", "passage", "document", "abstract"),
        "title": ("title",),
    },
    "queries": {"id": ("_id", *_QUERY_IDS, "id"), "text": ("text", "query", "question", "title")},
    "judgements": {
        "query id": (*_QUERY_IDS, "query", "topic", "question"),
        "document id": (*_DOCUMENT_IDS, "document", "doc", "passage"),
        "grade": ("score", "relevance", "grade", "rel", "relevant", "label", "judgement", "judgment", "rating"),
        "split": ("split",),
    },
}
# What the columns are in a table without a header, by their number.
_UNNAMED: dict[str, dict[int, tuple[str, ...]]] = {
    "documents": {2: ("id", "text"), 3: ("id", "title", "text")},
    "queries": {2: ("id", "text")},
    "judgements": {3: ("query id", "document id", "grade")},
}
_TREC_LINE = re.compile(r"\s*\S+[ \t]+Q?[\d.]+[ \t]+\S+[ \t]+-?[\d.]+[ \t]*(\r|\n|$)")
_GRADE = re.compile(r"([-+]?\d{1,3})(\.0*)?")
_GRADE_WORDS = dict.fromkeys(("yes", "y", "true", "relevant", "positive"), 1) | dict.fromkeys(
    ("no", "n", "false", "irrelevant", "notrelevant", "nonrelevant", "negative"), 0
)
_GRADE_TITLE = re.compile(r"relev|score|grade|rating|(^|_)(q?rel|label|gain|judge?ment)s?(_|$)")
_NO_GRADE_TITLE = re.compile(r"^(column_?\d+|unnamed.*|q0|)$|(^|_)(id|index|row|rank|iter|iteration|round|fold)$")
_MAX_TITLE_ROWS, _MAX_GRADES = 30, 11


def read_texts(file: Member, role: str, notes: list[Note]) -> pd.DataFrame:
    """`id` and `text` of documents or queries, and `body`: the text without its title."""
    rows = pd.concat([_select_columns(table, role, notes) for table in _tables(file, role)])
    rows["id"], rows["body"] = rows["id"].str.strip(), rows["text"]
    if "title" in rows:
        rows["text"] = rows["title"].fillna("") + " " + rows["text"]
    rows["text"] = rows["text"].str.strip()
    _reject_rows(file, rows[rows["id"] == ""], "the id is empty. Give every text an id.")
    if (long := rows[rows["text"].str.len() > limits.CHARACTERS.most]).size:
        raise limits.CHARACTERS.refusal(f"{file.name}, {long['place'].iloc[0]},")
    distinct = rows.drop_duplicates(["id", "text"])
    if (reused := distinct[distinct["id"].duplicated()]).size:
        _reject_rows(
            file,
            reused,
            f"the id {quoted(reused['id'].iloc[0])} is taken by another text. Give each its own.",
            "duplicate-id",
        )
    if repeats := len(rows) - len(distinct):
        notes.append(
            Note(
                f"{file.name}: left out {count(repeats, 'row')} with the id and text of an earlier one.",
                code="duplicate-rows",
            )
        )
    return distinct[["id", "text", "body"]]


def read_judgements(file: Member, notes: list[Note]) -> pd.DataFrame:
    """`split`, `qid`, `docid` and `grade`. Judgements that name no split are the test split."""
    frames = []
    for table in _trec_qrels(file) or _tables(file, "judgements"):
        rows = _select_columns(table, "judgements", notes).apply(lambda column: column.str.strip())
        frames.append(rows.assign(grade=rows.get("grade", "1"), split=rows.get("split", table.split or "test")))
    rows = pd.concat(frames, ignore_index=True)
    _reject_rows(file, rows[(rows["query id"] == "") | (rows["document id"] == "")], "an id is empty. Fill in both.")
    found = {}
    for column, read, advice in (
        ("grade", _grade, "Give a whole number below 1,000: 0 for not relevant, and 1 or more for relevant."),
        ("split", names.parse_split, "Give train, dev or test."),
    ):
        found[column] = rows[column].map({cell: read(cell) for cell in rows[column].unique()})
        if (odd := rows[found[column].isna()]).size:
            _reject_rows(file, odd, f"{quoted(odd[column].iloc[0])} is no {column}. {advice}")
    return pd.DataFrame(
        {"split": found["split"], "qid": rows["query id"], "docid": rows["document id"], "grade": found["grade"]}
    ).astype({"grade": "int64"})


def _grade(cell: str) -> int | None:
    number = _GRADE.fullmatch(cell)
    return int(number[1]) if number else _GRADE_WORDS.get(re.sub(r"[\s_-]", "", cell.lower()))


def _reject_rows(file: Member, rows: pd.DataFrame, problem: str, code: str = "invalid-cell") -> None:
    if len(rows):
        first, *others = rows["place"]
        raise InputError(f"{file.name}, {first}: {problem}\n{same_problem(others)}", code=code)


def _trec_qrels(file: Member) -> list[Table]:
    """Lines of query, iteration, document and grade, set apart by any white space. No table for another format."""
    if file.name.suffix.lower() in TABLE_SUFFIXES - {".tsv", ".tab"}:
        return []
    with expecting(_expected("judgements")):
        text, notes = decode(file.path.read_bytes(), str(file.name), None)
    if not _TREC_LINE.match(text):
        return []
    lines = {number: fields for number, line in enumerate(text.splitlines(), 1) if (fields := line.split())}
    limits.ROWS.check(len(lines), str(file.name))
    odd = pd.DataFrame({"place": [f"line {number}" for number, fields in lines.items() if len(fields) != 4]})
    _reject_rows(
        file, odd, "a TREC judgement has four fields: the query, 0, the document and the grade.", "wrong-layout"
    )
    qids, _, docids, grades = map(list, zip(*lines.values(), strict=True))
    columns = {"qid": qids, "docid": docids, "grade": grades}
    return [Table(str(file.name), columns, list(lines), "line", file.split, notes)]


def _tables(file: Member, role: str) -> list[Table]:
    with expecting(_expected(role)):
        # The reader knows a header by the columns of a labelled corpus, so `_select_columns` looks for this one.
        tables = read_tables(file.path, str(file.name), ReadOptions(header=False))
    for table in tables:
        table.split = table.split or file.split
    return tables


def _expected(role: str) -> str:
    columns = '"query-id", "corpus-id" and "score"' if role == "judgements" else '"id" and "text"'
    return f"A file of {role} has the columns {columns}."


def _positions(header: Sequence[str], wanted: Mapping[str, tuple[str, ...]]) -> dict[str, int]:
    """Where each wanted column is; nothing unless the first two, which are required, are there."""
    keys = [names.key(title) for title in header]
    found = {column: [keys.index(name) for name in usual if name in keys] for column, usual in wanted.items()}
    return {column: at[0] for column, at in found.items() if at} if all(list(found.values())[:2]) else {}


def _select_columns(table: Table, role: str, notes: list[Note]) -> pd.DataFrame:
    """The cells as text, under the names of `_COLUMNS`, and each row's `place` in its file."""
    notes += [without_hints(note) for note in table.notes if note.code != "no-header"]
    header = list(table.columns)
    cells = pd.DataFrame({at: list(map(as_text, column)) for at, column in enumerate(table.columns.values())})
    cells.index = pd.Index(table.rows)
    positions = _positions(header, _COLUMNS[role])
    if all(re.fullmatch(r"column \d+", title) for title in header):
        header, cells, positions = _below_header(cells, role, table.name, notes)
    if cells.empty:
        raise InputError(f"{table.name} has a header but no rows.", code="no-rows")
    if not positions:
        raise InputError(
            f"{table.name} starts with {listing(map(quoted, header), 8)}. {_expected(role)}", code="missing-column"
        )
    if role == "judgements" and "grade" not in positions:
        others = {at: title for at, title in enumerate(header) if at not in positions.values()}
        positions |= _find_grades(cells, others, table.name, notes)
    rows = pd.DataFrame({column: cells[at] for column, at in positions.items()})
    return rows.assign(place=f"{table.unit} " + cells.index.astype(str))


def _find_grades(cells: pd.DataFrame, others: Mapping[int, str], name: str, notes: list[Note]) -> dict[str, int]:
    """Among the columns with no usual name. To overlook it would count every pair that was judged 0 as relevant."""
    named = [at for at, title in others.items() if _GRADE_TITLE.search(names.key(title))]
    grades = {at: {_grade(cell.strip()) for cell in cells[at].unique() if cell.strip()} for at in others}
    whole = {at: [grade for grade in found if grade is not None] for at, found in grades.items() if None not in found}
    alike = [
        at
        for at, found in whole.items()
        if 1 < len(found) <= _MAX_GRADES
        and min(found) <= 0 < max(found)
        and not _NO_GRADE_TITLE.search(names.key(others[at]))
    ]
    likely = [at for at in named if at in whole] or alike or named
    if len(likely) > 1:
        raise InputError(
            f"{name}: the grades could be in {listing((quoted(others[at]) for at in likely), last='or')}. "
            'Name the right column "score".',
            code="ambiguous-column",
        )
    if not likely:
        notes.append(_no_grades(cells, others, name))
        return {}
    notes.append(Note(f"{name}: the grades were read from {quoted(others[likely[0]])}.", code="grades-guessed"))
    return {"grade": likely[0]}


def _no_grades(cells: pd.DataFrame, others: Mapping[int, str], name: str) -> Note:
    """A warning if a column has few values, as grades on a scale that we do not know would."""
    text = f'{name} has no column "score", so every pair in it counts as relevant.'
    unread = [
        quoted(title)
        for at, title in others.items()
        if 1 < cells[at].nunique() <= _MAX_GRADES and not _NO_GRADE_TITLE.search(names.key(title))
    ]
    if not unread:
        return Note(text, code="no-grades")
    advice = f'If {listing(unread, last="or")} holds grades, name it "score", with 0 for not relevant.'
    return Note(f"{text} {advice}", code="no-grades", severity="warning")


def _below_header(
    cells: pd.DataFrame, role: str, name: str, notes: list[Note]
) -> tuple[list[str], pd.DataFrame, dict[str, int]]:
    """The header, or the first row if there is none; the rows of data; and where the wanted columns are."""
    for skipped, row in enumerate(cells.head(_MAX_TITLE_ROWS).itertuples(index=False)):
        if positions := _positions(row, _COLUMNS[role]):
            body = cells.iloc[skipped + 1 :]
            if skipped:
                notes.append(
                    Note(f"{name}: skipped {count(skipped, 'row')} above the header.", code="title-rows-skipped")
                )
            return list(row), body[(body != list(row)).any(axis=1)], positions
    order = _UNNAMED[role].get(cells.shape[1], ())
    usual = {known for column in _COLUMNS[role].values() for known in column}
    first = cells.iloc[0].tolist() if len(cells) else []
    if not order or not usual.isdisjoint(map(names.key, first)):
        return first, cells, {}
    notes.append(Note(f"{name} has no header, so its columns were read as {listing(order)}.", code="no-header"))
    return first, cells, {column: at for at, column in enumerate(order)}
