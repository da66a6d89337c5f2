"""How a user's file is read: its sheet, header, separator and encoding, a look at it, and its columns."""

from collections.abc import Callable, Mapping
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from pages.widgets.memo import Result, forget, remembered
from pages.widgets.plain import on_page, plain
from pyhighlights_core.io import ReadOptions
from pyhighlights_core.io.columns.roles import Proposal
from pyhighlights_core.io.formats.decoding import ENCODINGS
from pyhighlights_core.io.options import as_option, as_titles
from pyhighlights_core.io.preview import first_rows
from pyhighlights_core.io.source import Source
from pyhighlights_core.notes import Note

_AUTOMATIC = "Automatic"
_PARSE_OPTIONS: dict[str, tuple[str, dict[Any, str]]] = {
    "header": ("First row", {True: "Names the columns", False: "Is a text"}),
    "separator": (
        "Separator",
        {
            ",": "Comma",
            ";": "Semicolon",
            "tab": "Tab",
            "|": "Vertical bar",
            "space": "Space after the label",
            "none": "None: one column",
        },
    ),
    "encoding": ("Encoding", {name: name for name in ENCODINGS}),
}
# Label, what "no column" is called, and the one-line explanation.
_ROLES = {
    "text": ("Text", "Choose a column", "The words that a model reads. Several columns are joined."),
    "pair": ("Second text", "None", "The other side of a pair, such as the hypothesis or the answer."),
    "label": ("Label", "None", "The class of each text, or its several labels."),
    "split": ("Split", "None", "Says train, val or test. Without one, file names decide, or training cuts them."),
    "highlights": ("Highlights", "None", "The words that justify the label: 0/1 lists, spans or the phrase itself."),
    "group": ("Group", "None", "The author, document or patient. One group's texts belong in one split."),
    "annotator": ("Annotator", "None", "Who labelled the row. A text's rows become one, with every vote."),
    "id": ("Id", "None", "Your own name for each row. It finds the row again in a later version."),
}


class ReadingForm:
    """Laid out on creation, so that a file that cannot be read leaves the choices that mend it on the page.

    `name` tells the forms apart, and `identity` changes with the files. The page writes its outcome into `answer`.
    """

    def __init__(self, name: str, identity: str) -> None:
        self._name, self._identity = name, identity
        self._slots: set[str] = set()
        self._parse_options: dict[str, Any] = {}
        self._sheet, self.answer, self._preview, self.choices = (st.container() for _ in range(4))
        expert = st.expander("More about how the file is read")
        self.more = expert.container()
        first, row, *others = expert.columns(4)
        for place, (field, (label, shown)) in zip([first, *others], _PARSE_OPTIONS.items(), strict=True):
            key = f"{name}-{field} {identity}"
            choice = place.selectbox(label, list(shown), None, shown.__getitem__, key, placeholder=_AUTOMATIC)
            self._parse_options[field] = choice
        self._parse_options["header_row"] = row.number_input(
            "Header row", 1, value=None, key=f"{name}-header_row {identity}", placeholder=_AUTOMATIC
        )

    def key(self, widget: str) -> str:
        """For a choice that starts anew when the file is read another way."""
        return f"{self._name}-{widget} {self._identity} {self._parse_options}"

    def remembered(self, slot: str, asked: object, work: Callable[[], Result]) -> Result:
        """With its error, so that a large file that cannot be read is not read again at each click."""
        self._slots.add(slot := f"{self._name}-{slot}")
        return remembered(slot, (self._identity, asked), work, keep_error=True)

    def forget(self) -> None:
        forget(*self._slots)

    def read(self, open_files: Callable[[ReadOptions], Source]) -> tuple[Source, ReadOptions]:
        """The cells as the user wants them read. Shows the first of them."""
        options = ReadOptions(**self._parse_options)
        source = self.remembered("source", options, lambda: open_files(options))
        if len(source.sheets) > 1:
            # Asked after a first reading, so that a sheet that cannot be read leaves the choice on the page.
            key = f"{self._name}-sheet {self._identity}"
            if sheet := self._sheet.selectbox("Sheet", source.sheets, None, placeholder=_AUTOMATIC, key=key, width=320):
                self._parse_options["sheet"] = sheet
                options = ReadOptions(**self._parse_options)
                source = self.remembered("sheet", options, lambda: open_files(options))
        if not source.whole:
            self._preview.dataframe(first_rows(source), hide_index=True)
        return source, options

    def columns(
        self, source: Source, proposal: Proposal, places: Mapping[str, DeltaGenerator], has_flags: bool = False
    ) -> dict[str, Any]:
        """The columns for each role as `ReadOptions` takes them, which are asked for in its place if it has one.

        With `has_flags`, several columns can be the labels.
        """
        chosen: dict[str, Any] = proposal.choices
        for role, place in places.items():
            label, nothing, meaning = _ROLES[role]
            texts = as_titles(chosen["text"])
            free = [title for title in source.columns if role != "pair" or title not in texts]
            usual = [title for title in proposal.titles(role) if title in free]
            several = {"text": True, "label": has_flags, "highlights": texts[1:] or chosen["pair"]}.get(role)
            if several or usual[1:]:
                key = self.key(f"{role} columns")
                chosen[role] = as_option(place.multiselect(label, free, usual, key=key, placeholder=nothing))
            else:
                titles = {"": nothing} | {title: title for title in free}
                position = list(titles).index("".join(usual))
                chosen[role] = place.selectbox(label, list(titles), position, titles.__getitem__, key=self.key(role))
            place.caption(meaning)
        for doubt in proposal.doubts if chosen == proposal.choices else ():
            # The form always names its label columns, so that option would find no more of them.
            asked = Note(doubt.text, *(hint for hint in doubt.hints if hint.option != "multi_label"), code=doubt.code)
            self.choices.warning(plain(f"{on_page(asked)} The choice above is a guess."), icon=":material/help:")
        return chosen
