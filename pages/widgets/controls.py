"""What the pages call each option that a note or an error can name."""

CONTROLS = {
    "text": "Text",
    "label": "Label",
    "split": "Split",
    "highlights": "Highlights",
    "group": "Group",
    "annotator": "Annotator",
    "tokens": "Words",
    "sheet": "Sheet",
    "header": "First row",
    "separator": "Separator",
    "encoding": "Encoding",
}
