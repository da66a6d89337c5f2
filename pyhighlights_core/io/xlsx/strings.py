"""The table in which a workbook keeps its cells' texts. A text that is edited or removed must not linger there."""

from collections import defaultdict

from lxml import etree

from pyhighlights_core.io.xlsx.markup import Element, LongPart, child
from pyhighlights_core.io.xlsx.package import Package
from pyhighlights_core.io.xlsx.report import Report


class SharedStrings:
    """Is shown each block of rows that may change `before` it does, and every block `after`."""

    def __init__(self, report: Report) -> None:
        self._report = report
        self._replaced: dict[int, list[str]] = defaultdict(list)
        self._released: set[int] = set()
        self._used: set[int] = set()
        self._uses_gained = 0

    def before(self, block: Element) -> None:
        indexes = _indexes(block)
        self._released.update(indexes)
        self._uses_gained -= len(indexes)

    def after(self, block: Element, changed: bool = False) -> None:
        indexes = _indexes(block)
        self._used.update(indexes)
        if changed:
            self._released.difference_update(indexes)
            self._uses_gained += len(indexes)

    def replacing(self, cell: Element, place: str) -> None:
        """This cell is about to get a plain value in place of its own, which may be a rich text."""
        if cell.get("t") == "s" and (index := cell.findtext("{*}v")):
            self._replaced[int(index)].append(place)
        elif _is_rich(cell):
            self._report.add("text-formatting-lost", place)

    def erase_released(self, package: Package, name: str) -> None:
        """Their entries stay, empty, so that no other cell of any sheet needs a new index."""
        unused = self._released - self._used
        if not unused and not self._replaced:
            return
        part, index = LongPart(package.read(name), "sst", "si"), 0
        for block in part.blocks():
            for entry in block.iterchildren("{*}si"):
                if index in self._replaced and _is_rich(entry):
                    for place in self._replaced[index]:
                        self._report.add("text-formatting-lost", place)
                if index in unused:
                    entry.clear()
                    child(entry, "t").text = ""
                index += 1
            part.keep(block)
        if unused:
            if uses := part.frame.get("count"):
                part.frame.set("count", str(max(int(uses) + self._uses_gained, 0)))
            package.write(name, *part.pieces())


def _is_rich(text: Element) -> bool:
    return len(list(text.iter("{*}r"))) > 1


def _indexes(block: Element) -> list[int]:
    namespace = etree.QName(block).namespace
    path, namespaces = ("*/*[@t='s']/s:v/text()", {"s": namespace}) if namespace else ("*/*[@t='s']/v/text()", {})
    return list(map(int, block.xpath(path, namespaces=namespaces, smart_strings=False)))
