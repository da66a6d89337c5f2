"""Which split a name stands for: the name of a file, a folder, a sheet or a key, or a value in a column."""

import re
from collections.abc import Mapping
from pathlib import PurePosixPath

from pyhighlights_core.io import names

SplitMap = Mapping[str, str] | None
LEAVE_OUT, THE_REST = "none", "*"

SHARD = re.compile(r"(part|shard|chunk)[\W_]?\d+|(?<!\d)0\d{3,4}(?!\d)", re.I)
# The likeliest to be the test split comes first.
_HELD_OUT = [
    re.compile(rf"\b({word})(set|data)?\b")
    for word in ("h[eo]ld ?out|held ?back|unseen", "eval", "evaluation|evaluacion|avaliacao|valutazione")
]


def mapped(name: str, split_map: SplitMap) -> str | None:
    """What the user said of `name`. A file also goes by its name without folder or extension, and by its folder."""
    said = {names.key(given): split for given, split in (split_map or {}).items()}
    path = PurePosixPath(name)
    others = (path.name, path.name.partition(".")[0], str(path.parent)) if path.suffix[1:2].isalpha() else ()
    return next((said[key] for key in map(names.key, (name, *others)) if key in said), None)


def is_held_out(name: str) -> bool:
    """Whether it says so without saying which of the two held-out splits it is."""
    return any(word.search(" ".join(names.words(name))) for word in _HELD_OUT)


def resolve(said: Mapping[str, str | None], split_map: SplitMap) -> dict[str, str | None]:
    """The split of each name, or None. `said` has the split that the name itself says, if it does.

    The user's word comes first. A name such as "eval" takes the held-out split that no other name has.
    """
    found = {name: mapped(name, split_map) or split for name, split in said.items()}
    # Without a training split beside it, "evaluation" may be what the texts are about.
    for word in _HELD_OUT if "train" in found.values() else _HELD_OUT[:-1]:
        free = [split for split in ("test", "val") if split not in found.values()]
        called = [name for name in found if not found[name] and word.search(" ".join(names.words(name)))]
        if free and called:
            plainest = SHARD.sub("", names.key(min(called, key=len)))
            found |= {name: free[0] for name in called if SHARD.sub("", names.key(name)) == plainest}
    return {name: split or (split_map or {}).get(THE_REST) for name, split in found.items()}


def are_shards(called: list[str]) -> bool:
    """Whether these are one table, or pieces of one. Other numbers may be versions or folds."""
    return len({SHARD.sub("", name) for name in called}) == 1
