"""Asking which split a value, a file or a sheet stands for, where its name does not say."""

from pages.widgets.controls import CONTROLS
from pages.widgets.plain import plain
from pages.widgets.reading_form import ReadingForm
from pyhighlights_core.io.columns.splits import MOST_NAMES, Unsure, shown
from pyhighlights_core.io.split_names import LEAVE_OUT

_SPLITS = {"train": "Training", "val": "Validation", "test": "Test"}
_ABREAST = 4


def choices(form: ReadingForm, unsure: Unsure, column: str) -> dict[str, str] | None:
    """None until the user changes one. They are folded away if each name has a guess."""
    guesses = dict(list((dict.fromkeys(unsure.left_out) | unsure.tables | unsure.values).items())[:MOST_NAMES])
    if not guesses:
        return None
    place = form.more if all(guesses.values()) else form.choices
    place.markdown(f"**{CONTROLS['split_map']}**")
    cells = [cell for _ in range(0, len(guesses), _ABREAST) for cell in place.columns(_ABREAST)]
    chosen = {}
    for cell, (name, guess) in zip(cells, guesses.items(), strict=False):
        offered = _SPLITS if name in unsure.values else _SPLITS | {LEAVE_OUT: "Leave it out"}
        position = list(offered).index(guess) if guess else None
        key = form.key(f"split {column} {name}")
        label = plain(f"{shown(name)} is")
        chosen[name] = cell.selectbox(label, list(offered), position, offered.__getitem__, key, placeholder="Not known")
    return None if chosen == guesses else {name: split for name, split in chosen.items() if split}
