"""Labels that stand in their cells as numbers, which a file such as labels.txt names."""

import json
import re
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath

from pyhighlights_core.corpus.label_sets import label_names
from pyhighlights_core.io.columns.labels import spelling
from pyhighlights_core.io.columns.numbered import label_names_of
from pyhighlights_core.io.formats.label_names import read_label_names
from pyhighlights_core.io.source import Source
from pyhighlights_core.io.write_back.difference import Difference
from pyhighlights_core.io.write_back.encoding import TextFile
from pyhighlights_core.io.write_back.packing import Bundle, Entry
from pyhighlights_core.io.write_back.patch import File


def numbers_of_labels(
    source: Source, titles: Sequence[str], difference: Difference, bundle: Bundle, encoding: str | None
) -> dict[str, str]:
    """Empty unless these columns hold such numbers.

    A label that was renamed keeps its number, and gets its new name in that file, which changes `bundle`.
    """
    numbers = {name: number for number, name in label_names_of(source, *titles).items()}
    if not numbers or not (renamed := _renamed(difference, numbers)):
        return numbers
    named = next(one for one in source.label_names if numbers.keys() <= set(map(spelling, one.names.values())))
    trail = next(bundle.find(named.file))
    opened, called = TextFile(File(named.file, bundle.read(trail), encoding)), named.names
    text = opened.text
    for old, new in renamed.items():
        typed = next(name for name in called.values() if spelling(name) == old)
        wanted = {number: new if name == typed else name for number, name in called.items()}
        fitting = (one for one in _with_name(text, typed, new) if _names_in(one, named.file) == wanted)
        if changed := next(fitting, None):
            text, called, numbers[new] = changed, wanted, numbers[old]
    bundle.change(trail, Entry(trail[-1], opened.saved(text).data))
    return numbers


def _renamed(difference: Difference, numbers: dict[str, str]) -> dict[str, str]:
    """Of the labels that were merged under a new name, the commonest."""
    present = set(label_names(difference.after.corpus))
    if present <= numbers.keys():
        return {}
    changes = Counter(map(difference.label_change, difference.positions["label"]))
    pairs: Counter[tuple[str, str]] = Counter()
    for (added, removed), rows in changes.items():
        pairs.update({(old, new): rows for old in removed for new in added})
    renamed: dict[str, str] = {}
    for (old, new), _ in pairs.most_common():
        if old in numbers and not (old in present or old in renamed or new in numbers or new in renamed.values()):
            renamed[old] = new
    return renamed


def _with_name(text: str, old: str, new: str) -> Iterator[str]:
    """The file as it may have to be. A name can also stand inside a longer one."""
    for is_ascii in (False, True):
        yield text.replace(json.dumps(old, ensure_ascii=is_ascii), json.dumps(new, ensure_ascii=is_ascii))
    for found in re.finditer(re.escape(old), text):
        yield text[: found.start()] + new + text[found.end() :]


def _names_in(text: str, name: str) -> dict[int, str]:
    with tempfile.TemporaryDirectory(prefix="highlights-") as scratch:
        (path := Path(scratch, "names")).write_bytes(text.encode())
        found = read_label_names(path, PurePosixPath(name), "utf-8")
    return found.names if found else {}
