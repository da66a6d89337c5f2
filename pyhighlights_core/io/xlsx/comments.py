"""Comments, and the VML shapes that show them and a sheet's form controls."""

import re
from xml.sax.saxutils import escape, unescape

from pyhighlights_core.io.xlsx.changes import Area, Changes
from pyhighlights_core.io.xlsx.formulas import Formulas
from pyhighlights_core.io.xlsx.markup import Element

# Excel's VML is often not well-formed XML, so it is edited as text.
_SHAPE = re.compile(r"<((?:\w+:)?shape)\s(?:[^>]*/>|.*?</\1>)", re.DOTALL)
_ROW = re.compile(r"(<(?:\w+:)?Row>)\s*(\d+)\s*(?=<)")
_ANCHOR = re.compile(r"(<(?:\w+:)?Anchor>)((?:\s*-?\d+\s*,){7}\s*-?\d+\s*)(?=<)")
_FORMULA = re.compile(r"(<(?:\w+:)?Fmla(?:Link|Range|Group|Txbx|Pict)>)([^<]+)")


def move_comments(root: Element, changes: Changes) -> int:
    """In a part of plain or threaded comments. Returns how many went with their rows."""
    gone = 0
    for comment in list(root.iter("{*}comment", "{*}threadedComment")):
        if not comment.get("ref"):
            continue
        area = Area.of(comment.get("ref"))
        if area.top in changes.removed or area.top in changes.emptied:
            comment.getparent().remove(comment)
            gone += 1
        else:
            comment.set("ref", str(changes.area(area)))
    return gone


def move_shapes(sheet: str, vml: bytes, changes: Changes, formulas: Formulas) -> bytes:
    def linked(match: re.Match[str]) -> str:
        old = unescape(match[2])
        new = formulas.moved(old, sheet, f"a control on {sheet}")
        return match[0] if new == old else match[1] + escape(new)

    text = _SHAPE.sub(lambda shape: _moved_shape(shape[0], changes), vml.decode(errors="surrogateescape"))
    return _FORMULA.sub(linked, text).encode(errors="surrogateescape")


def _moved_shape(shape: str, changes: Changes) -> str:
    """VML counts rows from 0. A comment's box keeps its distance from its cell, and every shape its size."""
    cell, anchor = _ROW.search(shape), _ANCHOR.search(shape)
    corners = [int(number) for number in anchor[2].split(",")] if anchor else [0] * 8
    row = (int(cell[2]) if cell else corners[2]) + 1
    if cell and (row in changes.removed or row in changes.emptied):
        return ""
    if not (up := row - changes.position(row)):
        return shape
    top = max(corners[2] - up, 0)
    corners[2], corners[6] = top, top + corners[6] - corners[2]
    shape = _ANCHOR.sub(lambda match: match[1] + ", ".join(map(str, corners)), shape)
    return _ROW.sub(lambda match: f"{match[1]}{row - up - 1}", shape)
