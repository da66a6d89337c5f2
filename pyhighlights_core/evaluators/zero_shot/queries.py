"""Queries: the words that stand for each class."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from pyhighlights_core.errors import InputError
from pyhighlights_core.evaluators.reader_advice import expecting
from pyhighlights_core.evaluators.zero_shot.rows import NAMED, Rows
from pyhighlights_core.io import ReadOptions, names
from pyhighlights_core.io.columns import labels
from pyhighlights_core.io.columns.labels import spelling
from pyhighlights_core.io.limits import Limit
from pyhighlights_core.io.opening import open_source
from pyhighlights_core.io.table import as_text
from pyhighlights_core.notes import Hint, Note
from pyhighlights_core.wording import listing, quoted

QUERIES = Limit(10_000, "queries", "Keep the few that describe each class best.")
LENGTH = Limit(2_000, "characters", "Shorten it to a sentence or two.")
_QUERY_COLUMNS = ("query", "queries", "hypothesis", "description", "text")
_CLASS_COLUMNS = (NAMED, "label_id", "label", "labels", "class", "category")


@dataclass(frozen=True)
class QuerySet:
    name: str
    entries: tuple[tuple[str, str], ...]
    """Each query, after its class."""


Queries = QuerySet | str | Path | Mapping[str, str | Sequence[str]] | None
"""A file, `{class: query or queries}`, or None for the class names."""


def query_set(given: Queries, classes: Sequence[str]) -> QuerySet:
    if given is None:
        return QuerySet("class names", tuple(zip(classes, classes, strict=True)))
    if isinstance(given, Mapping):
        listed = {str(name): [some] if isinstance(some, str) else some for name, some in given.items()}
        return QuerySet("queries", tuple((name, query) for name, some in listed.items() for query in some))
    return given if isinstance(given, QuerySet) else read_queries(given)


def read_queries(path: str | Path) -> QuerySet:
    if not os.path.isfile(os.path.expanduser(path)):  # noqa: PTH111, PTH113
        raise InputError(
            f"There is no file of queries {quoted(path, 200)}.",
            Hint("Check the spelling.", "queries"),
            code="missing-file",
        )
    with expecting("Give one row per query, with its class."):
        # Naming the columns lets the reader find their header below a title.
        source = open_source(Path(path), ReadOptions(text="query", label=NAMED))
    QUERIES.check(len(source), source.name)
    titles = [next(filter(None, map(source.named, usual)), None) for usual in (_CLASS_COLUMNS, _QUERY_COLUMNS)]
    if None in titles:
        raise InputError(
            f'{source.name} needs a column "query" and a column "{NAMED}" with each query\'s class. '
            f"Its columns are {listing(map(quoted, source.columns), 10)}.",
            code="missing-column",
        )
    classes, queries = ([as_text(cell).strip() for cell in source.columns[str(title)]] for title in titles)
    for cells, what in (classes, "class"), (queries, "query"):
        if blank := [row for row, cell in enumerate(cells) if not cell]:
            raise source.refusal(blank, f"there is no {what}.", "Give each row a query and its class.")
    return QuerySet(source.name, tuple(zip(classes, queries, strict=True)))


def parse_typed(typed: str, classes: Sequence[str]) -> QuerySet:
    """From lines of `class: query`. Either may hold colons. Where no classes are known, a name alone will do."""
    known, entries = set(map(_key, classes)), []
    for number, line in enumerate(typed.splitlines(), 1):
        if not line.strip():
            continue
        colons = [place for place, sign in enumerate(line[: LENGTH.most]) if sign == ":"]
        if not colons and not classes:
            entries.append((line.strip(), line.strip()))
            continue
        if not colons:
            raise InputError(
                f"Line {number}, {quoted(line)}, has no colon. Write the class, a colon, then its query.",
                code="invalid-queries",
            )
        colon = max((place for place in colons if _key(line[:place]) in known), default=colons[0])
        entries.append((line[:colon].strip(), line[colon + 1 :].strip()))
    return QuerySet("typed queries", tuple(entries))


def _key(name: str) -> str:
    return names.fold_value(spelling(name))


def match_classes(sets: Sequence[QuerySet], rows: Rows) -> tuple[list[QuerySet], tuple[str, ...], list[Note]]:
    """The sets in the corpus's own class names, the classes that compete, and what the user should know."""
    classes, notes = rows.classes, []
    if not classes and rows.judgements is None:
        classes = tuple({_key(name): spelling(name) for one in sets for name, _ in one.entries if name}.values())
        if len(classes) < 2:
            raise InputError(
                f"{rows.corpus.name} has no labels, so the classes to choose from must be given.",
                Hint("Name two or more.", "class"),
                Hint("Or describe them.", "queries"),
                code="too-few-classes",
            )
    elif rows.judgements is not None:
        # True and false rows need not mention every class, and the others still compete for the best score.
        offered = {_key(name): spelling(name) for one in sets for name, _ in one.entries if name}
        if extra := [offered[key] for key in offered.keys() - set(map(_key, classes))]:
            classes = labels.in_order([*classes, *extra])
            notes.append(
                Note(
                    f"No row names {listing(map(quoted, labels.in_order(extra)))}, which only compete.",
                    code="classes-without-rows",
                )
            )
    if len(classes) < 2:
        raise InputError(
            f"{rows.corpus.name} names fewer than two classes.",
            Hint("Give queries for the others too.", "queries"),
            code="too-few-classes",
        )
    sets = [query_set(None, classes) if one == query_set(None, rows.classes) else one for one in sets]
    return [_resolve_classes(one, classes, rows, notes) for one in sets], classes, notes


def _resolve_classes(given: QuerySet, classes: Sequence[str], rows: Rows, notes: list[Note]) -> QuerySet:
    QUERIES.check(len(given.entries), given.name)
    known = {_key(name): name for name in classes}
    positions = {str(position): name for position, name in enumerate(classes)}
    offered = list(dict.fromkeys(name for name, _ in given.entries))
    if offered and known.keys().isdisjoint(map(_key, offered)) and positions.keys() >= set(map(_key, offered)):
        known = positions
        meanings = (f"{position} as {quoted(name)}" for position, name in positions.items())
        notes.append(
            Note(
                f"{given.name}: the ids were read in the corpus's order, {listing(meanings)}.", code="read-as-positions"
            )
        )
    if unknown := [name for name in offered if _key(name) not in known]:
        raise InputError(
            f"{given.name}: {rows.corpus.name} has no class {listing(map(quoted, unknown), last='or')}. "
            f"Its classes are {listing(map(quoted, classes), 20)}.",
            code="unknown-class",
        )
    entries = dict.fromkeys((known[_key(name)], query.strip()) for name, query in given.entries if query.strip())
    described = {name for name, _ in entries}
    if lacking := [name for name in classes if name not in described]:
        unused = [quoted(name) for name in labels.in_order(described) if rows.classes and name not in rows.classes]
        hint = f" No row names {listing(unused)}: do the ids in the two files match?" if unused else ""
        raise InputError(
            f"{given.name}: there is no query for the class {listing(map(quoted, lacking), 10, 'or')}. "
            f"Give each class at least one.{hint}",
            code="missing-query",
        )
    for _, query in entries:
        LENGTH.check(len(query), f"{given.name}: the query {quoted(query)}")
    return QuerySet(given.name, tuple(entries))


def only_numbers(queries: Sequence[str]) -> bool:
    """Whether they are mere numbers, as class names often are."""
    return not any(sign.isalpha() for query in queries for sign in query)


def hypothesis(prompt: str, query: str) -> str:
    """The query after the prompt, or in place of its `{}`."""
    if "{}" in prompt:
        return prompt.replace("{}", query)
    return f"{prompt.strip()} {query}".strip()
