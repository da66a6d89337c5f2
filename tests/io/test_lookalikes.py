"""What only looks like the text, the label or the header."""

import hashlib
import uuid

import pytest

from pyhighlights_core import own_file
from tests.helpers import codes, refused
from tests.io.own_files import delimited, edited, grid, loaded, workbook
from tests.io.views import notes, rows

TEXTS = [f"the {n}th kettle boils" for n in range(12)]
LABELS = ["good", "bad", "bad"] * 4
EXPECTED = list(zip(TEXTS, LABELS, strict=True))


def table(**columns):
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def csv(columns):
    return {"a.csv": delimited(table(**columns))}


def digest(n):
    return hashlib.sha256(bytes([n])).hexdigest()


@pytest.mark.parametrize("title", ["text", "Item"])
@pytest.mark.parametrize(
    "form",
    [
        lambda n: digest(n)[:10],
        lambda n: str(uuid.UUID(digest(n)[:32])),
        "DOC-{:04}".format,
        "1234567890{}".format,
        "{},5".format,
        lambda n: f"2024-03-{n + 10}T10:00:00Z",
        "Mon {} March 2024".format,
        lambda n: digest(n)[: 8 + n],
        lambda n: f"row_{7**n}",
        lambda n: f"My scans/{'abcdefghijkl'[n]} side.pdf",
    ],
)
def test_a_column_of_codes_is_the_text_only_if_named(title, form):
    files = csv({title: list(map(form, range(12))), "label": LABELS})
    with refused("missing-column", f'"{title}" holds', option="text"):
        loaded(files)
    assert rows(loaded(files, text=title))[1] == (form(1), "bad")


@pytest.mark.parametrize(
    "form",
    [
        "https://example.org/post?id={}".format,
        lambda n: f"{'abcdefghijkl'[n]}@example.org",
        lambda n: f"{'xy' * n}shop.com",
        lambda n: f"C{'C' * n}1=CC=CC1",
    ],
)
def test_addresses_and_formulas_are_read_under_a_usual_header_with_a_warning(form):
    values = list(map(form, range(12)))
    for columns in {"text": values, "Remark": TEXTS}, {"Content": values}:
        corpus = loaded(csv(columns | {"label": LABELS}))
        assert rows(corpus) == list(zip(values, LABELS, strict=True))
        expected = [("text-of-codes", "warning")] + [("prose-not-read", "warning")] * ("Remark" in columns)
        assert [(note.code, note.severity) for note in corpus.receipt.notes] == expected
    assert rows(loaded(csv({"Post": values, "Remark": TEXTS, "label": LABELS}))) == EXPECTED
    with refused("missing-column", '"Item" holds', option="text"):
        loaded(csv({"Item": values, "label": LABELS}))


@pytest.mark.parametrize("separator", [",", "\t"])
def test_a_markdown_fence_is_no_row_and_stays_in_the_file(separator):
    def fenced(labels):
        return {"a.csv": delimited(table(text=TEXTS, label=labels), separator, before="```csv\n") + b"```\n"}

    corpus = loaded(fenced(LABELS))
    assert (rows(corpus), codes(corpus.receipt.notes)) == (EXPECTED, ["fences-skipped"])
    assert own_file(edited(corpus, {0: {"label": "bad"}})).files == fenced(["bad", *LABELS[1:]])


@pytest.mark.parametrize(
    "columns",
    [
        {"Item": [f"Case {n}" for n in range(12)]},
        {"订单": [f"订单{n}" for n in range(12)]},
        {"comment_id": ["x" * n for n in range(1, 13)]},
        {"Video": [f"q{letter}XwpLm" for letter in "abcdefghijkl"]},
        {"id": list(range(12)), "Shop": ["North side", "Mall"] * 6},
    ],
)
def test_nor_are_numbered_names_letter_codes_or_categories(columns):
    with refused("missing-column", option="text"):
        loaded(csv(columns | {"label": LABELS}))


@pytest.mark.parametrize(
    "texts",
    [
        "good awful May fine 10/10 decade faced meh A+ ok.thanks superb so-so",
        "很快 好吃 等了2小时 一般 难吃 5星 不错 太慢了 还行 量少 赞 差评",
        " ".join("ACGT" * n + "T" * 4 * (12 - n) for n in range(12)),
        "😀 😡 :) :( 👍 👎 !!! ??? ❤️ 💔 🙂 🙁",
    ],
)
def test_short_texts_are_texts_also_beside_ids(texts):
    title = "text" if "😀" in texts else "Said"
    corpus = loaded(csv({"Hash": list(map(digest, range(12))), title: texts.split(), "label": LABELS}))
    assert rows(corpus) == list(zip(texts.split(), LABELS, strict=True))


@pytest.mark.parametrize(
    ("title", "values"),
    [
        *(
            (title, ["Ann", "Bo"])
            for title in ("Labelled by", "labeledBy", "Labeler", "Reviewer name", "Classified by")
        ),
        *((title, ["high", "low"]) for title in ("Label confidence", "label_source", "Sentiment confidence")),
        *((title, ["2024-01-01", "2024-01-02"]) for title in ("Label date", "labelled_at", "Day")),
        ("Who", ["Coder A", "Coder B"]),
        ("Labelled", ["yes", "no"]),
    ],
)
def test_a_column_about_the_labelling_is_not_the_label(title, values):
    columns = {"Remark": TEXTS, title: values * 6}
    assert rows(loaded(csv(columns | {"Mark": LABELS}))) == EXPECTED
    if title == "Day":
        assert "no-labels" in codes(loaded(csv(columns)).receipt.notes)
    else:
        with refused("missing-column", f'"{title}" says', option="label"):
            loaded(csv(columns))
    assert loaded(csv(columns), label=title).classes == tuple(sorted(values))


def test_where_two_could_be_the_label_that_is_said():
    columns = {"Remark": TEXTS, "Assessment": LABELS}
    for title in "Predicted label", "Label check", "Coder 2":
        with refused("ambiguous-column", "Assessment", title, option="label"):
            loaded(csv(columns | {title: ["x", "y"] * 6}))
    corpus = loaded(csv(columns | {"Reviewer label": ["x", "y"] * 6}))
    assert '"Reviewer label", not "Assessment"' in notes(corpus, "column-guessed")


ABOVE = [
    [["Shop remarks, spring"], ["Coder:", "A"], []],
    [["Coder", "Ann"]],
    [["Version", "1"], ["Batch", "0"]],
    [["Author", "Ann"], ["Do not sort"], ["Exported", "2024-01-01"]],
    [["Dataset", "Reviews"], [], ["Project", "Kettles"]],
    [[f"Line {n}:", f"value {n}"] for n in range(9)],
]


@pytest.mark.parametrize("above", ABOVE)
@pytest.mark.parametrize("width", [2, 3])
@pytest.mark.parametrize("name", ["a.csv", "a.xlsx"])
def test_lines_above_the_header_are_skipped(above, width, name):
    body = [row[:width] for row in grid(table(Wording=TEXTS, Mark=["0", "1"] * 6, No=range(12)))]
    lines = "\n".join(",".join(f'"{cell}"' for cell in row) for row in above + body)
    corpus = loaded({name: lines if name == "a.csv" else workbook(Texts=above + body)})
    assert rows(corpus) == list(zip(TEXTS, "01" * 6, strict=True))
    assert f"row {len(above) + 1}" in notes(corpus, "title-rows-skipped")


@pytest.mark.parametrize("name", ["a.csv", "a.xlsx"])
def test_the_header_row_can_be_given_and_holds_on_the_way_back(name):
    def saved(labels):
        cells = [["text", "label"], ["a legend", "good"], [], *grid(table(Said=TEXTS, Mark=labels))]
        return {name: "\n".join(map(",".join, cells)) if name == "a.csv" else workbook(Texts=cells)}

    corpus = loaded(saved(LABELS), header_row=4)
    assert rows(corpus) == EXPECTED
    own = own_file(edited(corpus, {0: {"label": "bad"}}))
    assert (own.changes["row"].tolist(), codes(own.notes)) == ([5], [])
    assert loaded(own.files).fingerprint == loaded(saved(["bad", *LABELS[1:]])).fingerprint
    for row in 3, 99:
        with refused("invalid-option", option="header_row"):
            loaded(saved(LABELS), header_row=row)
