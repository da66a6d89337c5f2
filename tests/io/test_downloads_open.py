"""Downloads in the programs that people open them with: pdfLaTeX and LibreOffice."""

import shutil
import subprocess
from xml.etree import ElementTree

import pandas as pd
import pytest

from pyhighlights_core.io.downloads import download
from pyhighlights_core.io.formats.spreadsheet_cells import as_excel
from pyhighlights_core.results.analyzers import MetricsAnalyzer
from pyhighlights_core.results.latex import escaped_rows, tabular
from tests.explain.test_apply import answered
from tests.io.test_cells import ledger
from tests.results.runs import flawed_run, reviews, scored_run

TABLE, OFFICE, TEXT = (f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}" for name in ("table", "office", "text"))


def needs(*programs):
    reason = f"needs {' and '.join(programs)}, which `make test` installs on Debian"
    return pytest.mark.skipif(not all(map(shutil.which, programs)), reason=reason)


def typeset(folder, *tables):
    """The text of the PDF."""
    start = r"\documentclass{article}\pdfpagewidth=60cm\begin{document}"
    (folder / "paper.tex").write_text("\n\n".join([start, *tables, r"\end{document}"]), encoding="utf-8")
    done = subprocess.run(["pdflatex", "-interaction=nonstopmode", "paper.tex"], cwd=folder, capture_output=True)
    assert done.returncode == 0, done.stdout.decode(errors="replace")
    text = subprocess.check_output(["pdftotext", "-layout", "paper.pdf", "-"], cwd=folder, encoding="utf-8")
    return " ".join(text.split())


@needs("pdflatex", "pdftotext")
def test_the_pdf_shows_the_numbers_and_the_warnings(workspace, highlights, tmp_path):
    flawed_run(workspace)
    latex = highlights("results", "--format", "latex", "--metrics", "f1,selection_size,seconds,peak_memory_mb").stdout
    text = typeset(tmp_path, latex)
    assert "F1 (%) Words kept per text Seconds Peak memory, MB" in text
    assert "100.00 1.0 71 737" in text
    assert "its corpus leaks" in text


@needs("pdflatex", "pdftotext")
def test_the_latex_compiles_whatever_the_names(workspace, highlights, tmp_path):
    baselines = {"whole_text": {"f1": 0.9}, "random_words": {"f1": 0.5}}
    runs = [
        scored_run(workspace, reviews(2), baselines, {"corpus_name": name}, name=name, seeds=(0, 1))
        for name in (r"50% & $more_#{}~^\input{x}", "[draft]\n*", "外卖 👩‍🔬 Größe ± ą")
    ]
    alphabet = pd.DataFrame({"sign": [chr(code) for code in [*range(0x250), *range(0x2000, 0x2040)]]})
    table = highlights("results", "--format", "latex").stdout
    compared = highlights("results", runs[0].id, runs[1].id, "--compare", "--format", "latex").stdout
    frames = [tabular(escaped_rows(frame)) for frame in (MetricsAnalyzer(pairs=True).analyze(), alphabet)]
    assert "[U+5916]" in typeset(tmp_path, table, compared, *frames)
    assert r"$100.00_{\pm 0.00}$" in table


def as_libreoffice_reads(folder, files):
    """By file name, each row's filled cells as (type, shown text). A formula's type is "formula"."""
    for name, data in files.items():
        (folder / name).write_bytes(data)
    command = ["soffice", f"-env:UserInstallation={(folder / 'profile').as_uri()}", "--headless"]
    # In place of its import dialog: commas, double quotes, UTF-8.
    for suffix, options in (".csv", ["--infilter=CSV:44,34,76"]), (".xlsx", []):
        arguments = [*options, "--convert-to", "fods", *(name for name in files if name.endswith(suffix))]
        subprocess.run([*command, *arguments], cwd=folder, check=True, capture_output=True, timeout=180)

    def described(cell):
        kind = "formula" if cell.get(f"{TABLE}formula") else cell.get(f"{OFFICE}value-type")
        return kind, "".join(cell.find(f"{TEXT}p").itertext())

    sheets = {name: ElementTree.parse((folder / name).with_suffix(".fods")) for name in files}
    return {
        name: [[described(cell) for cell in row if len(cell)] for row in sheet.iter(f"{TABLE}table-row")]
        for name, sheet in sheets.items()
    }


@pytest.mark.slow
@needs("soffice")
def test_a_spreadsheet_reads_numbers_as_numbers_and_runs_no_formula_of_ours(workspace, highlights, tmp_path):
    flawed_run(workspace, name="=1+1")
    given = pd.DataFrame({"own": ["=2+2"], "amount": [-12.5], "text": ["=1+1 fine"]})
    files = {
        "corpus.csv": download(ledger(), "CSV").data,
        "workbook.xlsx": download(ledger(), "Excel").data,
        "answers.csv": answered(tmp_path, "new.csv", given.to_csv(index=False).encode("utf-8-sig"), "no")[1],
        "answered.xlsx": answered(tmp_path, "new.xlsx", as_excel(given, "new"), "no")[1],
        "results.csv": highlights("results", "--format", "csv", "--metrics", "seconds").stdout_bytes,
    }
    first = {name: rows[1] for name, rows in as_libreoffice_reads(tmp_path, files).items()}
    numbers = [("float", "-1"), ("float", "-12.5"), ("date", "2024-03-01")]
    assert first["workbook.xlsx"] == [("string", "train"), ("string", "=1+1"), *numbers, ("string", "007")]
    assert first["corpus.csv"][1:5] == [("string", "'=1+1"), *numbers]
    added = [("string", "no"), ("float", "0.877")]
    assert first["answered.xlsx"] == [
        ("string", "=2+2"),
        ("float", "-12.5"),
        ("string", "=1+1 fine"),
        *added,
        ("string", "=1+1 ⟦fine⟧"),
    ]
    # The user's own formula still runs, which also shows that ours would have.
    assert first["answers.csv"][0] == ("formula", "4")
    assert first["answers.csv"][3:] == [*added, ("string", "'=1+1 ⟦fine⟧")]
    assert {("string", "'=1+1"), ("float", "71.19"), ("string", "3 test texts are in training.")} < {
        *first["results.csv"]
    }
