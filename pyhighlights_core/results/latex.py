"""A frame as LaTeX that compiles without any package, whatever its cells hold."""

import unicodedata
from collections.abc import Sequence
from numbers import Real

import pandas as pd

from pyhighlights_core.results.columns import as_pair, column, title

_SPECIAL = {sign: f"\\{sign}" for sign in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "±": r"$\pm$",
}
# What pdfLaTeX can set in its default font: these, and a Latin letter under one of these accents.
_KNOWN = "ßæÆøØœŒłŁ·–—‘’“”…×"
_ACCENTS = "\u0300\u0301\u0302\u0303\u0306\u0307\u0308\u030a\u030b\u030c\u0327"


def escape(value: object) -> str:
    text = "".join(map(_character, unicodedata.normalize("NFC", " ".join(str(value).split()))))
    # After the \\ that ends a row, [ and * would be read as its options.
    return f"{{}}{text}" if text.startswith(("[", "*")) else text


def _character(character: str) -> str:
    letter, *accents = list(unicodedata.normalize("NFD", character))
    if " " <= character <= "~" or character in _SPECIAL:
        return _SPECIAL.get(character, character)
    if character in _KNOWN or (character <= "ž" and letter.isalpha() and accents and accents[0] in _ACCENTS):
        return character
    code = f"[U+{ord(character):04X}]"
    # XeLaTeX and LuaLaTeX take any character. pdfLaTeX would stop at this one, so it gets its number.
    return f"{{\\ifdefined\\Umathchar {character}\\else{code}\\fi}}" if character.isprintable() else f"{{{code}}}"


def latex_table(frame: pd.DataFrame, precision: int = 2, percentage: bool = True) -> str:
    r"""A frame as the body of a LaTeX table.

    Args:
        frame: A (mean, std) cell becomes $12.34_{\pm 0.56}$. Any other is escaped.
        precision: The decimals of such a cell.
        percentage: Multiply those by 100, but for counts of words, seconds, megabytes and the log loss.

    Returns:
        The header and the rows, a line each.
    """
    return "\n".join(map(_row, escaped_rows(frame, precision, percentage)))


def escaped_rows(frame: pd.DataFrame, precision: int = 2, percentage: bool = True) -> list[list[str]]:
    """The header first."""
    scales = [100 if percentage and column(str(name)).is_share else 1 for name in frame.columns]
    return [list(map(escape, frame.columns))] + [
        [_cell(value, f".{precision}f", scale) for value, scale in zip(row, scales, strict=True)]
        for row in frame.itertuples(index=False, name=None)
    ]


def metric_title(metric: str) -> str:
    return escape(title(metric) + (" (%)" if column(metric).is_share else ""))


def metric_cell(metric: str, values: Sequence[float | None]) -> str:
    """The mean and std of the seeds' `values`: a share in percent, anything else as on the screen."""
    pair, style = as_pair(values), column(metric)
    return _cell(pair, "z.2f", 100) if style.is_share else _cell(pair, style.format, 1)


def _cell(value: object, form: str, scale: int) -> str:
    match value:
        case (Real() as mean, Real() | None as std):
            below = "" if pd.isna(std) else f"_{{\\pm {float(std or 0) * scale:{form}}}}"
            # In mathematics, a bare comma would get a space after it.
            return f"${float(mean) * scale:{form}}{below}$".replace(",", "{,}")
    return escape(value)


def tabular(rows: Sequence[Sequence[str]], notes: Sequence[str] = ()) -> str:
    """A whole table of cells that are LaTeX already, with names on the left, scores centred and `notes` below."""
    header, *body = map(_row, rows)
    width = len(rows[0])
    below = [_row([f"\\multicolumn{{{width}}}{{l}}{{\\footnotesize {note}}}"]) for note in notes]
    start = f"\\begin{{tabular}}{{l{'c' * (width - 1)}}}"
    return "\n".join([start, r"\hline", header, r"\hline", *body, r"\hline", *below, r"\end{tabular}"])


def _row(cells: Sequence[str]) -> str:
    return " & ".join(cells) + r" \\"
