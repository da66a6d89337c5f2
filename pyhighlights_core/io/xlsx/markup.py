"""XML parts, read and written whatever their namespaces and prefixes, and long ones a block at a time."""

import re
from collections.abc import Iterator

from lxml import etree
from lxml.etree import _Element as Element

__all__ = ["Element", "LongPart", "child", "discard", "local_name", "parse", "relationship_id", "serialize"]

_BLOCK_BYTES = 2**18
_OTHER_ENCODING = re.compile(rb"""<\?xml[^>]*encoding\s*=\s*["'](?!utf-8["'])""", re.IGNORECASE)
_PREFIX = rb"(?:[^\s<>:/]+:)?"
# The schema forbids these to be empty.
_LISTS = {
    *("conditionalFormattings", "dataValidations", "ext", "extLst", "hyperlinks", "ignoredErrors", "mergeCells"),
    *("protectedRanges", "rowBreaks", "sparklineGroups", "sparklines", "cellWatches"),
}


def parse(data: bytes) -> Element:
    parser = etree.XMLParser(resolve_entities=False, no_network=True, remove_comments=True, remove_pis=True)
    root = etree.fromstring(data, parser)
    if root.getroottree().docinfo.doctype:
        raise ValueError("The parts of a workbook have no document type.")
    return root


def serialize(root: Element) -> bytes:
    return etree.tostring(root, xml_declaration=True, encoding="UTF-8", standalone=True)


def local_name(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def child(parent: Element, name: str, /, **attributes: str) -> Element:
    """A new last child, in its parent's namespace."""
    return etree.SubElement(parent, parent.tag.removesuffix(local_name(parent)) + name, attributes)


def relationship_id(element: Element) -> str | None:
    return next((value for name, value in element.items() if name.endswith("relationships}id")), None)


def discard(element: Element) -> None:
    """Take it out, and with it each list that it leaves empty."""
    parent = element.getparent()
    if parent is None:
        return
    parent.remove(element)
    if parent.get("count"):
        parent.set("count", str(max(int(parent.get("count")) - 1, 0)))
    if local_name(parent) in _LISTS and next(iter(parent), None) is None:
        discard(parent.getparent() if local_name(parent) == "sparklines" else parent)


class LongPart:
    """A part with one long list, such as a sheet's rows. As one tree, it would take 30 times its size in memory.

    Attributes:
        frame: The part with that list left empty.
    """

    def __init__(self, data: bytes, container: str, item: str) -> None:
        if b"<!" in data or b"\0" in data[:4] or _OTHER_ENCODING.search(data[:200]):
            data = serialize(parse(data))  # Now it is UTF-8, and each "<" starts a tag.
        opening = re.search(rb"<(%s%s)(?:\s[^>]*?)?(/?)>" % (_PREFIX, container.encode()), data)
        root = re.search(rb"<([^?\s/>]+)", data)
        if not opening or not root:
            raise ValueError(f"The part has no {container}.")
        closing = b"</%s>" % opening[1]
        self._data, self._start = data, opening.end()
        if opening[2]:
            self._head, self._end = data[: opening.start(2)] + b">", self._start
            tail = closing + data[self._end :]
        else:
            self._head, self._end = data[: self._start], data.rindex(closing[:-1])
            tail = data[self._end :]
        self._closing = closing if root[1] == opening[1] else closing + b"</%s>" % root[1]
        self._item_end = re.compile(rb"</%s%s\s*>" % (_PREFIX, item.encode()))
        self._container = f"{{*}}{container}"
        self._kept: list[bytes] = []
        self.frame = parse(self._head + tail)

    def blocks(self, holding: bytes = b"") -> Iterator[Element]:
        """The list's element, each time with its next items. Skips the blocks whose XML lacks `holding`."""
        start = self._start
        while start < self._end:
            cut = self._item_end.search(self._data, start + _BLOCK_BYTES, self._end)
            end = cut.end() if cut else self._end
            if holding in (items := self._data[start:end]):
                yield self.block(items)
            start = end

    def block(self, items: bytes = b"") -> Element:
        return next(parse(self._head + items + self._closing).iter(self._container))

    def keep(self, block: Element) -> None:
        """Add its items to the list that `pieces` gives."""
        if len(block):
            text = etree.tostring(block, encoding="UTF-8", xml_declaration=False)
            self._kept.append(text[text.index(b">") + 1 : text.rindex(b"<")])

    def pieces(self) -> list[bytes]:
        """The frame as it is now, around the blocks that were kept."""
        next(self.frame.iter(self._container)).append(etree.Comment("list"))
        head, tail = serialize(self.frame).split(b"<!--list-->")
        return [head, *self._kept, tail]
