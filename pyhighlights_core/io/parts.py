"""The tables of a source that has several: which are splits, and which might be."""

from collections.abc import Callable, Iterable, Mapping

from pyhighlights_core.errors import InputError
from pyhighlights_core.io import names
from pyhighlights_core.io.split_names import LEAVE_OUT, SplitMap, are_shards, is_held_out, mapped, resolve
from pyhighlights_core.io.table import NoRows, Table, as_text
from pyhighlights_core.notes import Hint, Note
from pyhighlights_core.wording import listing, quoted

Parts = Mapping[str, list[Table]]
"""By the name of their file, sheet or key."""


def gather(meant: Parts, others: Mapping[str, Callable[[], list[Table]]], split_map: SplitMap) -> list[Table]:
    """The `meant` tables, and those `others` that hold the same kind of texts and whose split can be told.

    The others that may be a split are named in `left_out`.
    """
    told = {name: mapped(name, split_map) for name in others}
    meant = {**{name: others[name]() for name in others if told[name] not in (None, LEAVE_OUT)}, **meant}
    rest = {name: _tables_or_none(read) for name, read in others.items() if not told[name]}
    text = _text_column(next(iter(meant.values()))[0])
    alike = {name: tables for name, tables in rest.items() if tables and _has_column(tables, [text])}
    said = {name: next((t.split for t in tables if t.split), None) for name, tables in meant.items()}
    found = resolve(dict.fromkeys(alike) | said, split_map)
    unnamed = [name for name in found if not found[name] and not names.split_in(name)]
    is_training = any(found.values()) and "train" not in found.values() and are_shards(unnamed)
    chosen = {name: alike[name] for name in alike if found[name] or (is_training and name in unnamed)} | meant
    tables = []
    for name, part in chosen.items():
        for table in part if found[name] != LEAVE_OUT else ():
            table.part = table.part if len(part) > 1 and table.part else name
            table.split = mapped(name, split_map) or table.split or (None if said.get(name) else found[name])
            tables.append(table)
    if not tables:
        raise InputError("Every table is left out.", Hint("Give one a split.", "split_map"), code="invalid-option")
    unread = {name: part for name, part in rest.items() if name not in chosen and not found.get(name)}
    left_out = [name for name, part in unread.items() if _may_be_split(name, part, tables, text)]
    tables[0].left_out += left_out
    tables[0].notes += [
        Note(f"{quoted(name)} has no rows.", code="empty-table") for name in left_out if rest[name] == []
    ]
    return tables


def _tables_or_none(read: Callable[[], list[Table]]) -> list[Table] | None:
    try:
        return read()
    except NoRows:
        return []
    except InputError:
        return None


def _text_column(table: Table) -> str:
    columns = table.columns
    return names.key(max(columns, key=lambda t: sum(len(as_text(cell)) for cell in columns[t][:100]), default=""))


def _has_column(tables: list[Table], keys: Iterable[str]) -> bool:
    return any(not set(map(names.key, table.columns)).isdisjoint(keys) for table in tables)


def _texts(tables: list[Table], text: str) -> set[str]:
    columns = (cells for table in tables for title, cells in table.columns.items() if names.key(title) == text)
    return {as_text(cell) for cells in columns for cell in cells}


def _may_be_split(name: str, part: list[Table] | None, read: list[Table], text: str) -> bool:
    """`part` is None if it cannot be read."""
    splits = {table.split for table in read}
    if part == []:
        return len(splits) == 1 and (is_held_out(name) or names.split_in(name) in ("val", "test"))
    if names.split_in(name) == "train" and "train" in splits:
        return False
    if part and _has_column(part, [text]):
        # A table with every text of every split is the whole that they were cut from.
        return len(splits) == 1 or not _texts(read, text) <= _texts(part, text)
    if part and _has_column(part, names.USUAL["text"]):
        return len(splits) == 1 or is_held_out(name)
    return len(splits) == 1 and (is_held_out(name) or (not part and splits == {"train"}))


def named_parts(keys: Iterable[str], split_map: SplitMap) -> tuple[dict[str, str], list[str], list[Note]]:
    """For where every key is a split: the split of those to read, the keys that are not understood, and notes."""
    found = resolve({key: LEAVE_OUT if names.is_unlabelled(key) else names.split_in(key) for key in keys}, split_map)
    unread = [quoted(key) for key, split in found.items() if split == LEAVE_OUT]
    return (
        {key: split for key, split in found.items() if split and split != LEAVE_OUT},
        [key for key, split in found.items() if not split],
        [Note(f"Left out {listing(unread)}.", code="splits-not-read")] if unread else [],
    )
