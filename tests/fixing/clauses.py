"""A lawyer's workbook of clauses, with planted faults."""

import datetime
import random

import pandas as pd
import xlsxwriter

FOOTER = "Flagged by the compliance desk, do not forward this clause to anyone outside."
HEADER = ["Clause ID", "Clause", "Assessment", "Set", "Reviewed on", "Amount", "With VAT"]
FIRST_ROW = 4


def generated_clauses(count):
    chance = random.Random(0)
    words = ["".join(chance.choices("abcdefghijklmnop", k=6)) for _ in range(300)]
    cues = {"Fair": ["notice", "refund", "consent", "appeal"], "Unfair": ["waive", "forfeit", "solely", "revoke"]}
    labels = ["Unfair" if number % 3 == 0 else "Fair" for number in range(count)]
    return [(" ".join([*chance.sample(words, 4), *cues[label], *chance.sample(words, 4)]), label) for label in labels]


def real_clauses(folder, count):
    """Of UNFAIR-ToS, without the copies and near-duplicates that it has of its own."""
    from pyhighlights_core import Repair, open_corpus

    frame = pd.read_csv(folder / "unfair-tos" / "unfair_tos.csv", usecols=["text", "label"])
    frame = frame.groupby("label").sample(count // 2 + 100, random_state=0).sample(frac=1, random_state=0)
    corpus = Repair(near_duplicates=True, threshold=0.7).apply(open_corpus(frame))
    rows = corpus.splits["train"][:count]
    return [(text, corpus.classes[label].title()) for text, label in zip(rows["text"], rows["label"], strict=True)]


def with_faults(clauses):
    """Lines of id, text, label and split. L-1 to L-3 leak C-1 to C-3, and X-1 and X-2 contradict C-6 and C-7."""
    lines = []
    for number, (text, label) in enumerate(clauses, 1):
        footer = f" {FOOTER}" if label == "Unfair" and number > 10 and number % 4 else ""
        lines.append([f"C-{number}", text + footer, label, "Test" if number % 5 == 0 else "Training"])
    planted = [[f"L-{at + 1}", *lines[at][1:3], "Test"] for at in range(3)]
    planted += [[f"X-{at - 4}", lines[at][1], other(lines[at][2]), "Training"] for at in (5, 6)]
    return [*lines[:50], *planted, *lines[50:]]


def other(label):
    return "Fair" if label == "Unfair" else "Unfair"


def write_workbook(path, lines):
    last = FIRST_ROW + len(lines) - 1
    with xlsxwriter.Workbook(path, {"strings_to_formulas": False, "strings_to_urls": False}) as book:
        day, money = book.add_format({"num_format": "dd.mm.yyyy"}), book.add_format({"num_format": "#,##0.00"})
        sheet = book.add_worksheet("Clauses")
        sheet.merge_range("A1:G1", "Terms of service under review", book.add_format({"bold": True}))
        sheet.write_row("A3", HEADER)
        for row, line in enumerate(lines, FIRST_ROW):
            number = int(line[0][2:])
            sheet.write_row(f"A{row}", line)
            sheet.write_datetime(f"E{row}", datetime.datetime(2024, 1, 1) + datetime.timedelta(number % 300), day)
            sheet.write_number(f"F{row}", -2.5 * number, money)
            sheet.write_formula(f"G{row}", f"=F{row}*1.2", money, -3 * number)
        sheet.autofilter(f"A3:G{last}")
        summary = book.add_worksheet("Summary")
        summary.write("A1", "Total")
        summary.write_formula("B1", f"=SUM(Clauses!F{FIRST_ROW}:F{last})")
    return path
