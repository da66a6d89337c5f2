"""How an object shows itself in a terminal and in a notebook: a heading over a short table."""

from abc import ABC, abstractmethod
from html import escape

import pandas as pd


class Displayed(ABC):
    @abstractmethod
    def _summary(self) -> tuple[str, pd.DataFrame]:
        """The heading and the table."""

    def __repr__(self) -> str:
        heading, table = self._summary()
        if table.empty:
            return heading
        lines = [list(map(str, table.columns)), *table.astype(str).to_numpy().tolist()]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        return "\n".join([heading, *("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)])

    def _repr_html_(self) -> str:
        heading, table = self._summary()
        with pd.option_context("display.max_colwidth", None):
            rows = "" if table.empty else table.to_html(index=False, justify="left", border=0)
        # The classes keep MathJax from reading a user's dollar signs.
        return f'<div class="tex2jax_ignore mathjax_ignore"><p><strong>{escape(heading)}</strong></p>{rows}</div>'
