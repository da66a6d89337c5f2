import html
import random
import re

import pandas as pd
import pytest

from pyhighlights_core.audit.audit import audit_corpus
from pyhighlights_core.audit.blind_spots import in_brief
from pyhighlights_core.audit.personal_data import check_personal_data
from pyhighlights_core.audit.report import html_report
from pyhighlights_core.audit.report_mask import Mask
from pyhighlights_core.audit.shortcuts.result import Example
from pyhighlights_core.figures.highlights import Span
from pyhighlights_core.io import ReadOptions, read_corpus
from tests.audit.noisy import flipped, probabilities, texts
from tests.helpers import codes, corpus_of

# Every planted address has "qz" in each of its words, and every planted number a "77" in each of its groups.
SECRET = re.compile(r"qz|(?<![\d.,])\d*77\d*(?![\d,%]| more)", re.IGNORECASE)
INBOXES = ["billqz@firmqz.com", "helpqz@firmqz.com"]
TOPICS = [["fee", "refund", "charge", "price"], ["crash", "screen", "login", "update"]]


def planted(folder):
    draw, rows = random.Random(0), []
    common = ["".join(draw.choices("bdgklmnprst", k=3)) + ending for ending in "aeiou" * 40]

    def words(n, label):
        return " ".join(draw.choices(common, k=n) + draw.choices(TOPICS[label], k=3))

    for number in range(160):
        label = number % 2
        text = f"{words(90 if number % 8 == 1 else 8, label)} "
        # Signatures that give the label away, in pieces, since the numbers end differently.
        text += f"ring 0770 7700 77{number // 2:02} today" if label else f"from janeqz.doeqz@mail{number // 2}qz.com"
        rows.append((text, label, "test" if number % 5 == 0 else "train"))
    long = words(150, 0)
    rows += [
        *(("leaked card 4477 7700 0077 0770", 0, split) for split in ("train", "test")),
        *[("repeated to account number 12771277", 0, "train")] * 2,
        *(("torn, so pay 12771277 or tornqz@xqz.org", label, "train") for label in (0, 1)),
        (f"{long} twin +44 7700 977077 oneqz@xqz.org {long}", 0, "train"),
        (f"{long} twin +44 7700 977177 twoqz@xqz.org {long}", 1, "test"),
        (f"{words(8, 1)} crash login screen update doubtqz@xqz.org ring 0770 7700 7799 today", 0, "train"),
    ]
    table = pd.DataFrame(rows, columns=["text", "label", "split"])
    table["id"] = [f"userqz{chr(97 + n % 26)}{chr(97 + n // 26)}@idqz.net" for n in table.index]
    table["account_no"] = [f"177{n // 2 + 1000}" for n in table.index]
    table["phone"] = [["4157700771", "4157700772"][label] for label in table["label"]]
    table["label"] = [INBOXES[label] for label in table["label"]]
    table.to_csv(folder / "inbox of ownerqz@xqz.org.csv", index=False)
    return folder / "inbox of ownerqz@xqz.org.csv"


def readable(report):
    """All but the plotting library and the figures' numbers, with the markup taken out of the words."""
    head, body = report.split("</head>")
    scripts = " ".join(re.findall(r'"(?:[^"\\]|\\.)*"', " ".join(re.findall(r"(?s)<script.*?</script>", body))))
    scripts = re.sub(r'"bdata" "[^"]*"|"[0-9a-f-]{36}"|"#\w+"', "", scripts)
    body = re.sub(r"(?s)<script.*?</script>|</?(mark|span)[^>]*>|Corpus [0-9a-f]+,", "", body)
    return html.unescape(re.search("<title>.*", head)[0] + re.sub("<[^>]*>", "\n", body) + scripts)


@pytest.mark.parametrize("tokenizer", ["whitespace", "characters"])
def test_the_report_quotes_no_personal_data_nor_a_piece_of_it(tmp_path, tokenizer):
    audit = audit_corpus(read_corpus(planted(tmp_path), ReadOptions(id="id", group="account_no", tokens=tokenizer)))
    plain, masked = (readable(html_report(audit, masked=choice)) for choice in (False, True))
    for quoted in ("4477 7700", "12771277", "oneqz", "tornqz", "0770 7700", "415770077", "1771002", "idqz", "ownerqz"):
        assert quoted in plain
    assert [masked[max(one.start() - 40, 0) : one.end() + 20] for one in SECRET.finditer(masked)] == []
    assert all(left in masked for left in ("leaked card [card]", "ring [phone]", "[email] 2", "are masked"))
    assert "are masked" not in plain


@pytest.fixture
def mask():
    found = ["write to jane.doe@example.com or ring 415-555-0132 soon", "送餐员13800138000态度很差", "tel 67441233"]
    return Mask(check_personal_data(corpus_of(train=[(text, "a") for text in found])), None)


def test_a_piece_is_masked_where_it_comes_from_personal_data(mask):
    assert mask.phrase("to jane . do", ["write to jane.doe@example.com"]) == "to [email]"
    assert mask.phrase("8000态度", ["送餐员13800138000态度很差"]) == "[phone]态度"
    assert mask.phrase("jane", ["Jane is jane.doe@example.com"]) == "jane"
    assert (
        mask.text('It says "write to jane.d…" and "ring 415-55…".')
        == 'It says "write to [email]…" and "ring [phone]…".'
    )
    assert mask.text("6744 1233 again, in row 1233") == "[phone] again, in row 1233"


def test_an_excerpt_that_starts_inside_a_number_keeps_its_marks(mask):
    text, spans = mask.example(Example("train", 0, "a", "…5-0132 soon", (Span(3, 5), Span(5, 7), Span(8, 12)), ""))
    assert (text, [text[one.start : one.end] for one in spans]) == ("…[phone] soon", ["[phone]", "soon"])


def test_a_check_that_could_not_look_has_its_own_badge():
    audit = audit_corpus(corpus_of(train=[("", "a"), ("", "b")], test=[("", "a")]))
    report = html_report(audit)
    assert '<span class="badge unknown">Cannot tell</span>' in report
    verdict = report.split('<div class="verdict">')[1].split("<h2>")[0]
    assert verdict.count("badge unknown") == sum(one.severity == "unknown" for one in in_brief(audit.findings))
    assert len(in_brief(audit.findings)) < len(audit.findings)


@pytest.mark.parametrize("options", [ReadOptions(), ReadOptions(annotator="annotator")])
def test_a_long_address_in_another_column_is_masked_though_it_is_quoted_in_part(options):
    long = "margaretheqz.oberhuberqz-lindqvistqz.customer.care.team.north@regional-support.example.com"
    rows = texts(300)
    rows[:90:3] = flipped(rows[:90:3])
    frame = pd.DataFrame(rows, columns=["text", "label"]).assign(annotator=[long, "bo", "cy"] * 100)
    corpus = read_corpus(frame, options)
    audit = audit_corpus(corpus, pred_probs=probabilities(corpus))
    assert "annotator-apart" in codes(audit.findings)
    assert "qz" not in readable(html_report(audit))
