"""Bytes as text."""

import chardet

from pyhighlights_core.errors import InputError
from pyhighlights_core.notes import Hint, Note
from pyhighlights_core.wording import quoted

# What today's programs save. Left to choose among DOS and mainframe code pages too, short files are misjudged.
ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"),
    *("cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp874", "mac_roman", "koi8-r"),
    *("gb18030", "big5hkscs", "cp932", "euc_jis_2004", "cp949"),
)


def encoding_of(data: bytes) -> str:
    return chardet.detect(data, max_bytes=len(data) + 1, include_encodings=ENCODINGS)["encoding"] or "utf-8"


def decode(data: bytes, name: str, encoding: str | None) -> tuple[str, list[Note]]:
    """The text, and a note if its encoding is a guess."""
    used = encoding or encoding_of(data)
    try:
        text = data.decode(used).lstrip("\ufeff")
    except LookupError as error:
        raise InputError(
            f"There is no encoding {quoted(used)}.",
            Hint("Usual ones are utf-8, utf-16 and cp1252.", "encoding"),
            code="invalid-option",
        ) from error
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise InputError(
            f"{name}, line {line}: this is not {used} text. Save the file as CSV UTF-8, Excel, JSON or Parquet.",
            Hint("Or name its encoding.", "encoding"),
            code="wrong-encoding",
        ) from error
    if encoding or used.lower().startswith(("utf", "ascii")):
        return text, []
    return text, [
        Note(
            f"{name} was read as {used}.",
            Hint("If letters look wrong, name its encoding.", "encoding"),
            code="encoding-guessed",
        )
    ]
