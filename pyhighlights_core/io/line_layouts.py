"""Corpora whose texts, one a line, have their labels elsewhere: in a parallel file, or in the name of their file."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from pyhighlights_core.errors import InputError
from pyhighlights_core.io import layout, limits, names
from pyhighlights_core.io.columns.pairs import usual_pairs
from pyhighlights_core.io.files import refuse_pickle
from pyhighlights_core.io.formats.decoding import decode
from pyhighlights_core.io.formats.detection import BINARY, TABLE_SUFFIXES
from pyhighlights_core.io.formats.fasttext import PREFIX, is_fasttext, read_fasttext
from pyhighlights_core.io.formats.label_first import cut, first_word_labels, read_label_first
from pyhighlights_core.io.formats.one_column import (
    CSV_SUFFIXES,
    are_headers,
    cells_in,
    has_one_column,
    heads_labels,
    is_csv,
)
from pyhighlights_core.io.formats.placement import TextLines
from pyhighlights_core.io.formats.text_lines import Numbered, filled, is_table, lines_in, sample_of
from pyhighlights_core.io.layout import Member
from pyhighlights_core.io.options import ReadOptions
from pyhighlights_core.io.split_names import LEAVE_OUT, SplitMap, is_held_out, mapped, resolve
from pyhighlights_core.io.table import NoRows, Table
from pyhighlights_core.notes import Hint, Note
from pyhighlights_core.wording import count, listing, quoted

_LABEL_WORDS = {*names.USUAL["label"], "y", "targets", "classes", "intents", "sentiments", "lbl", "lab", "gold"}
_TEXT_WORDS = {*names.USUAL["text"], "x", "in", "input", "inputs", "data", "sentences", "sents", "tweets", "reviews"}
_NUMBERED_CLASS = re.compile(r"class|label|star|rating|score|grade|level", re.I)
_NO_DATA = re.compile(r"readme|\.(md|py|sh)$", re.I)
_TOKEN = re.compile(r"[^\s._-]+")
_MOST_FILES, _SNIFFED_BYTES = 6000, 2**18


class _Text(NamedTuple):
    lines: list[str]
    filled: Numbered
    notes: list[Note]
    is_by_line: bool = True
    """False for a CSV whose rows are not its lines. It cannot be written back."""


_Read = Callable[[Member], _Text]


def read_line_layout(
    members: Sequence[Member], scratch: Path, options: ReadOptions
) -> tuple[list[Table], list[Member]]:
    """The tables and the files used; none for any other layout."""
    if options.separator not in (None, "none") or options.header or len(members) > _MOST_FILES:
        return [], []
    given = _candidates(members, options)
    outer = {inner: file for file in given for inner in layout.unpack_member(file, scratch)}
    files = [file for file in outer if _is_text(file) and mapped(str(file.name), options.split_map) != LEAVE_OUT]
    read = cache(partial(_read, encoding=options.encoding))
    sides = _parallel_sides(files, read)
    pairs = {} if sides else _parallel_files(files, read, options)
    tables = [_two_sided(*found, labels, read) for labels, found in sides.items()]
    tables = tables or _parallel_tables(pairs, files, read)
    tables = tables or _class_tables(_named_alike(files), read, options, members)
    if not tables:
        return [], []
    # Empty ones too, since the classes are told from all the names.
    used = {table.file for table in tables} | {str(file.name) for file in pairs.values()}
    used |= {str(file.name) for labels, found in sides.items() for file in (labels, *found)}
    empty = [quoted(table.file) for table in tables if not table.rows]
    if not (tables := _with_splits(tables, options.split_map)):
        raise NoRows("Every file is empty or left out.", "line")
    tables[0].notes += [Note(f"{name} has no rows.", code="empty-table") for name in empty]
    return tables, [outer[file] for file in files if str(file.name) in used]


def read_like_largest(files: Sequence[Member], options: ReadOptions) -> dict[Member, list[Table]]:
    """A test file that is short, or has no labels, does not show its format. The training file does."""
    plain = [file for file in files if file.name.suffix.lower() not in TABLE_SUFFIXES and _is_text(file)]
    if len(plain) < 2 or options.separator or options.header or options.header_row or options.label == "":
        return {}
    largest = max(plain, key=lambda file: (file.split == "train", file.path.stat().st_size))
    start = _start(largest, options.encoding)
    labels = set() if is_fasttext(start) else first_word_labels(start)
    found = {}
    for file in plain if labels or is_fasttext(start) else ():
        limits.FILE_SIZE.check(file.path.stat().st_size / limits.MEGABYTE, name := str(file.name))
        if file == largest or not (text := _read(file, options.encoding)).filled or _has_own_labels(text):
            continue
        if 2 * sum(cut(line)[0] in labels for _, line in text.filled) > len(text.filled):
            table = read_label_first(text.filled, name)
        elif any(PREFIX in line for line in text.lines):
            table = read_fasttext(text.filled, name)
        elif file.split != "train" and not first_word_labels(text.filled):
            table = _table(file, text._replace(notes=[]), None, TextLines("parallel"))
        else:
            continue
        table.file, table.path, table.split, table.notes = name, file.path, file.split, table.notes + text.notes
        found[file] = [table]
    return found


def _start(file: Member, encoding: str | None) -> Numbered:
    with file.path.open("rb") as opened:
        data = opened.read(_SNIFFED_BYTES)
    try:
        whole_lines = data if len(data) < _SNIFFED_BYTES else data.rpartition(b"\n")[0]
        return filled(lines_in(decode(whole_lines, str(file.name), encoding)[0], str(file.name)))
    except InputError:
        return []


def _candidates(members: Sequence[Member], options: ReadOptions) -> list[Member]:
    """Those of one folder, or of train/ and test/. Any other folders are classes, with a text a file."""
    given = [file for file in members if not layout.is_stray(file) and not _NO_DATA.search(file.name.name)]
    usual = TABLE_SUFFIXES | layout.PACKED_SUFFIXES
    tables = {file for file in given if PurePosixPath(file.name.name.lower().removesuffix(".gz")).suffix in usual}
    if len(tables) > 1 and options.texts in ([], ["text"]) and all(_is_one_column(f, options) for f in sorted(tables)):
        tables = set()
    files = [file for file in given if file not in tables]
    if tables and (any(file.split for file in tables) or not any(file.split for file in files)):
        return []
    folders = {file.name.parent for file in files}
    if len(folders) > 1:
        # A list of class names may lie above them.
        folders -= {folder.parent for folder in folders} - {file.name.parent for file in files if file.split}
        found = resolve({folder.name: names.split_in(folder.name) for folder in folders}, options.split_map)
        # A folder of another name is a split too if it holds the same files as train/.
        held = Counter(file.name.name for file in files if file.name.parent in folders)
        are_splits = all(found.values()) or (set(held.values()) == {len(folders)} and "train" in found)
        if len(folders) < 2 or len({folder.parent for folder in folders}) > 1 or not are_splits:
            return []
    return [file for file in files if file.name.parent in folders] if files[1:] else []


def _is_one_column(file: Member, options: ReadOptions) -> bool:
    return is_csv(file.name) and _is_text(file) and has_one_column([line for _, line in _start(file, options.encoding)])


def _named_alike(files: list[Member]) -> list[Member]:
    """The text files, or else those that differ in their extension alone."""
    plain = [file for file in files if file.name.suffix.lower() in ("", ".txt", ".text", *CSV_SUFFIXES)]
    stems = {frozenset(word for word in names.words(file.name.stem) if not _is_split(word)) for file in files}
    return plain or (files if len(stems) == 1 else [])


def _is_text(file: Member) -> bool:
    with file.path.open("rb") as opened:
        return not BINARY.match(opened.read(16))


def _read(file: Member, encoding: str | None) -> _Text:
    data, name = file.path.read_bytes(), str(file.name)
    refuse_pickle(name, data[:16])
    text, notes = decode(data, name, encoding)
    lines, is_by_line = cells_in(text, name) if is_csv(name) else (lines_in(text, name), True)
    return _Text(lines, filled(lines), notes, is_by_line)


def _stem(file: Member) -> str:
    return re.sub(r"\.(txt|csv|tsv)$", "", file.name.name, flags=re.I)


def _words(file: Member) -> set[str]:
    return {*names.words(_stem(file)), *re.findall(r"\d+", _stem(file))}


def _has_own_labels(text: _Text) -> bool:
    return is_table(text.filled) or is_fasttext(text.filled)


def _parallel_files(files: list[Member], read: _Read, options: ReadOptions) -> dict[Member, Member]:
    """The file of labels for each file of texts."""
    pairs = {texts: file for file in files if _words(file) & _LABEL_WORDS and (texts := _texts_for(file, files, read))}
    return {} if not options.separator and any(_needs_no_labels(*pair, read) for pair in pairs.items()) else pairs


def _parallel_sides(files: list[Member], read: _Read) -> dict[Member, tuple[Member, Member]]:
    """The two files of texts for each file of labels, as s1.train and s2.train are for labels.train."""
    found = {}
    for labels in (file for file in files if _words(file) & _LABEL_WORDS):
        place = labels.name.parent, labels.split
        beside = {_side(file): file for file in files if file != labels and (file.name.parent, file.split) == place}
        if len(beside) == 2:
            lines = {title: list(sample_of(read(file).filled)) for title, file in beside.items()}
            shortest = min(map(len, lines.values()))
            for first, second in usual_pairs({title: cells[:shortest] for title, cells in lines.items()})[:1]:
                found[labels] = beside[first], beside[second]
    return found


def _side(file: Member) -> str:
    return "_".join(word for word in _TOKEN.findall(_stem(file)) if not _is_split(word))


def _two_sided(first: Member, second: Member, labels: Member, read: _Read) -> Table:
    has_header = _has_header(read(first), read(labels))
    table, other = (_paired(file, labels, read, has_header) for file in (first, second))
    firsts, seconds = (dict(zip(one.rows, one.columns["text"], strict=True)) for one in (table, other))
    named = dict(zip(table.rows, table.columns["label"], strict=True))
    table.rows = sorted({*firsts, *seconds})
    columns = {_side(first): firsts, _side(second): seconds, "label": named}
    table.columns = {title: [cells.get(row, "") for row in table.rows] for title, cells in columns.items()}
    table.placement = None
    return table


def _parallel_tables(pairs: Mapping[Member, Member], files: list[Member], read: _Read) -> list[Table]:
    # A short test file does not show its header.
    has_header = any(is_csv(labels.name) and _has_header(read(texts), read(labels)) for texts, labels in pairs.items())
    tables = [_paired(texts, labels, read, has_header) for texts, labels in pairs.items()]
    # The labels of a test set are often withheld.
    kinds = {frozenset(_words_but_splits(texts)) for texts in pairs}
    for file in files:
        if file not in pairs and file not in pairs.values() and frozenset(_words_but_splits(file)) in kinds:
            tables.append(_table(file, read(file), None, TextLines("parallel"), has_header))
    return sorted(tables, key=lambda table: table.file)


def _needs_no_labels(texts: Member, labels: Member, read: _Read) -> bool:
    """Beside a table, labels.txt lists the classes."""
    is_plainly_texts = _words(texts) & _TEXT_WORDS and len(read(texts).filled) == len(read(labels).filled)
    return not is_plainly_texts and _has_own_labels(read(texts))


def _words_but_splits(file: Member) -> set[str]:
    return {word for word in _words(file) if not _is_split(word)}


def _is_split(word: str) -> bool:
    return bool(names.parse_split(word)) or is_held_out(word)


def _texts_for(labels: Member, files: list[Member], read: _Read) -> Member | None:
    """train_text.txt or train.txt for train_labels.txt; seq.in for label."""
    own = _words(labels)
    beside = [
        file
        for file in files
        if file != labels
        and (file.name.parent, file.split) == (labels.name.parent, labels.split)
        and own - _LABEL_WORDS <= _words(file)
        and own - _words(file)
        and (_words(file) - own <= _TEXT_WORDS | {"seq"} or len(files) == 2)
    ]
    beside = [file for file in beside if _words(file) & _TEXT_WORDS] or beside
    if len(beside) != 1:
        return None
    # "sentiment_pos.txt" holds no labels, whatever it is called.
    sample = sample_of(read(labels).filled)
    is_short = sum(len(line.split()) for line in sample) <= 2 * len(sample)
    is_named = _words(beside[0]) - own <= _TEXT_WORDS | {"seq"}
    repeats = 2 * len(set(sample)) <= len(sample)
    return beside[0] if repeats or (is_short and is_named) else None


def _has_header(texts: _Text, labels: _Text) -> bool:
    """pandas calls a column without a name "0"."""
    return _is_headed(texts) or texts.lines[:1] == ["0"] or heads_labels([line for _, line in labels.filled])


def _paired(texts: Member, labels: Member, read: _Read, has_header: bool) -> Table:
    left, right = read(texts), read(labels)
    ends = [text.filled[-1][0] if text.filled else 0 for text in (left, right)]
    # Blank lines at the end stand for something only where both files have as many lines.
    if ends[0] != ends[1] and len(left.lines) != len(right.lines):
        raise InputError(
            f"{texts.name} has {count(ends[0], 'line')}, but {labels.name} has {ends[1]:,}, so it cannot be told which "
            "label belongs to which text.\nGive each text one line, and its label the same line of the other file. "
            "Nothing was imported.",
            code="unequal-lines",
        )
    numbers = sorted({number for text in (left, right) for number, _ in text.filled})
    columns = {
        title: [text.lines[number - 1].strip() for number in numbers]
        for title, text in (("text", left), ("label", right))
    }
    said = f"The lines of {labels.name} were read as the labels of {texts.name}."
    is_named = numbers and all(names.key(cells[0]) in names.USUAL[title] for title, cells in columns.items())
    if is_named or has_header:
        numbers, columns = numbers[1:], {title: cells[1:] for title, cells in columns.items()}
        said += " The first line of each is a header."
    note = Note(said, code="parallel-files")
    return Table(
        str(texts.name),
        dict(columns),
        numbers,
        "line",
        texts.split,
        [note, *left.notes, *right.notes],
        file=str(texts.name),
        placement=TextLines("parallel", label_file=str(labels.name)) if left.is_by_line and right.is_by_line else None,
        part=str(texts.name),
    )


def _is_headed(text: _Text) -> bool:
    return any(names.key(line) in names.USUAL["text"] for _, line in text.filled[:1])


def _table(file: Member, text: _Text, label: str | None, placement: TextLines, has_header: bool = False) -> Table:
    name, lines = str(file.name), text.filled[is_csv(file.name) and (has_header or _is_headed(text)) :]
    numbers, columns = [number for number, _ in lines], {"text": [line.strip() for _, line in lines]}
    if label is not None:
        columns["label"] = ["" if names.is_unlabelled(label) else label] * len(numbers)
    kept = placement if text.is_by_line else None
    return Table(
        name, dict(columns), numbers, "line", file.split, list(text.notes), file=name, placement=kept, part=name
    )


def _class_tables(files: list[Member], read: _Read, options: ReadOptions, members: Sequence[Member]) -> list[Table]:
    if not (classes := _class_names(files, _is_split) or _class_names(files, _is_plainly_split)):
        return []
    limits.UNPACKED_SIZE.check(sum(file.path.stat().st_size for file in files) / limits.MEGABYTE, "The source")
    texts = [read(file) for file in files]
    if 2 * sum(len(text.filled) > 1 for text in texts) < len(texts) or (not options.separator and _are_tables(texts)):
        return []
    if not options.separator and _are_only_numbered(files, {label for label, _ in classes.values()}):
        if options.label == "":
            return []
        raise InputError(
            f"{listing(file.name for file in files)} differ only by a number, so they may be classes, documents or "
            "parts of one file.",
            Hint("If each is a class with a text a line, give none as the separator.", "separator", "none"),
            code="ambiguous-table",
        )
    has_folders = len({file.name.parent for file in files}) > 1
    has_header = are_headers([text.filled[0][1] for text in texts if text.filled])
    tables = []
    for file, (label, said) in classes.items():
        table = _table(file, read(file), label, TextLines("class file", label=label), has_header)
        folder = file.name.parent.name
        table.part = said or (folder if has_folders or _is_split(folder) else "")
        table.split = names.split_in(table.part)
        tables.append(table)
    called = listing(map(quoted, sorted({label for label, _ in classes.values()})))
    text = f"Each line was read as one text, with the name of its file as its class: {called}."
    # notice.txt and citation.txt may be classes too, and are named nowhere else.
    strays = [file.name for file in members if layout.is_stray(file) and not _NO_DATA.search(file.name.name)]
    text += f" Not read as a class, by its name: {listing(strays)}." if strays else ""
    next((table for table in tables if table.rows), tables[0]).notes.append(Note(text, code="file-per-class"))
    return tables


def _are_only_numbered(files: list[Member], classes: set[str]) -> bool:
    is_scale = all(_NUMBERED_CLASS.search(file.name.name) for file in files) or {*map(_stem, files)} == {"0", "1"}
    return len({re.sub(r"\d+", "", label) for label in classes}) == 1 and not is_scale


def _are_tables(texts: list[_Text]) -> bool:
    """Every line of a short file may happen to hold a comma, so one such file decides nothing."""
    labels = [first_word_labels(text.filled) for text in texts if len(text.filled) > 3]
    own = sum(len(text.filled) for text in texts if _has_own_labels(text))
    return 2 * own >= sum(len(text.filled) for text in texts) or bool(labels and set.intersection(*labels))


def _is_plainly_split(word: str) -> bool:
    """Among other classes, "training" and "development" are classes too."""
    return word.casefold() in ("train", "test", "val", "valid", "dev")


def _class_names(files: list[Member], is_split: Callable[[str], bool]) -> dict[Member, tuple[str, str]]:
    """Each file's class and its word for a split, if the names hold classes.

    The class is what tells the names apart: "pos" of pos.txt, train_pos.txt and rt-polarity.pos.
    """
    tokens = {file: [token for token in _TOKEN.finditer(_stem(file)) if not is_split(token[0])] for file in files}
    if not all(tokens.values()):
        return {}
    for end in (0, -1):
        while all(its[1:] for its in tokens.values()) and len({its[end][0] for its in tokens.values()}) == 1:
            for its in tokens.values():
                its.pop(end)
    found = {
        file: (_stem(file)[its[0].start() : its[-1].end()], " ".join(filter(is_split, _TOKEN.findall(_stem(file)))))
        for file, its in tokens.items()
    }
    by_split: dict[object, set[str]] = {}
    for file, (label, said) in found.items():
        if not names.is_unlabelled(label):
            by_split.setdefault((file.name.parent, said), set()).add(label)
    most = max(by_split.values(), key=len, default=set())
    # Several names for splits, and nothing else, are no classes either.
    if len(most) < 2 or any(map(most.isdisjoint, by_split.values())) or 2 * sum(map(_is_split, most)) >= len(most):
        return {}
    is_role = any(label.casefold() in ("text", "texts", "label", "labels", "vocab", "all") for label in most)
    return {} if is_role else found


def _with_splits(tables: list[Table], split_map: SplitMap) -> list[Table]:
    """Less those that are empty or left out."""
    found: Mapping[str, str | None] = resolve({table.part: table.split for table in tables if table.part}, split_map)
    for table in tables:
        table.split = mapped(table.file, split_map) or found.get(table.part)
    if any(table.split for table in tables):
        for table in tables:
            table.part = table.part or table.file
    return [table for table in tables if table.rows and table.split != LEAVE_OUT]
