"""The look that all figures share."""

import plotly.graph_objects as go

# Okabe and Ito's colours stay apart for colour-blind readers, and read on light and dark.
BLUE, ORANGE, GREEN, RED, PINK, SKY, GREY = "#2f8fe0", "#e69f00", "#009e73", "#d55e00", "#cc79a7", "#56b4e9", "#8c8c8c"
SERIES = (BLUE, ORANGE, GREEN, PINK, RED, SKY)
SPLIT_COLOURS = {"train": BLUE, "val": ORANGE, "test": GREEN}


def label(text: object) -> str:
    """A user's words as a tick, legend or hover label. Plotly reads some HTML, and $...$ as LaTeX."""
    return str(text).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;").replace("$", "&#36;")


def styled(figure: go.Figure, height: int = 300) -> go.Figure:
    return figure.update_layout(
        height=height,
        margin={"l": 8, "r": 8, "t": 32, "b": 8},
        legend={"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "title": None},
        colorway=SERIES,
    )
