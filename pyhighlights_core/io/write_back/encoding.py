"""A text file opened for changing, and saved in the encoding that it came in."""

import codecs

from pyhighlights_core.io.formats.decoding import encoding_of
from pyhighlights_core.io.write_back.patch import File, Written
from pyhighlights_core.notes import Note
from pyhighlights_core.wording import quoted

BOM, _END_OF_FILE = "\ufeff", "\x1a"


class TextFile:
    """`text` lacks the byte order mark and DOS's end of file, which `saved` puts back."""

    def __init__(self, file: File) -> None:
        self._file = file
        self.codec = _plain_codec(file.encoding or encoding_of(file.data), file.data)
        self._whole = whole = file.data.decode(self.codec)
        self.text = whole.lstrip(BOM).removesuffix(_END_OF_FILE)
        self._head, self._tail = whole[: len(whole) - len(whole.lstrip(BOM))], _END_OF_FILE * whole.endswith("\x1a")

    @property
    def is_unicode(self) -> bool:
        """Whether every program sees that it is. Plain ASCII could be any code page."""
        return self.codec.startswith("utf") and not self._whole.isascii()

    def saved(self, text: str) -> Written:
        whole = self._head + text + self._tail
        try:
            return Written(self._encoded(whole))
        except UnicodeEncodeError as error:
            note = Note(
                f"{self._file.name} was in {self.codec}, which has no {quoted(error.object[error.start])}. "
                "It comes back in UTF-8, so that no letter is lost.",
                code="encoding-changed",
                severity="warning",
            )
            # Without the byte order mark, Excel takes UTF-8 for the local code page.
            return Written((text + self._tail).encode("utf-8-sig", "backslashreplace"), [note])

    def _encoded(self, whole: str) -> bytes:
        if self.codec.startswith("utf") or self._whole.encode(self.codec) == self._file.data:
            return whole.encode(self.codec)
        # Some East Asian code pages have two codes for one character. Untouched lines keep the one they had.
        as_typed = {line.decode(self.codec, "replace"): line for line in self._file.data.split(b"\n")}
        return b"\n".join(as_typed.get(line) or line.encode(self.codec) for line in whole.split("\n"))


def _plain_codec(encoding: str, data: bytes) -> str:
    """One that neither takes a byte order mark off nor adds one."""
    name = codecs.lookup(encoding).name
    if name in ("utf-16", "utf-32"):
        return f"{name}-be" if data.startswith(BOM.encode(f"{name}-be")) else f"{name}-le"
    return "utf-8" if name in ("ascii", "utf-8-sig") else name
