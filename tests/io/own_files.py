"""One table as each format holds it, and edits to the corpus that is read from it."""

import csv
import gzip
import io
import json
import tarfile
import tempfile
import zipfile
from pathlib import Path

import pandas as pd

from pyhighlights_core.io import ReadOptions, read_corpus
from pyhighlights_core.io.formats.spreadsheet_cells import SheetValues, as_workbook
from pyhighlights_core.prepare.edits import Edits, RowEdit


def delimited(rows, separator=",", newline="\n", encoding="utf-8", before="", **dialect):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, lineterminator="\r\n", **dialect)
    lines = []
    for cells in [list(rows[0]), *(row.values() for row in rows)]:
        writer.writerow(cells)
        lines.append(text.getvalue().removesuffix("\r\n") + newline)
        text.seek(0), text.truncate()
    return (before + "".join(lines)).encode(encoding)


def as_json(document, **options):
    return json.dumps(document, **options).encode()


def json_lines(rows, **options):
    return b"".join(as_json(row, **options) + b"\n" for row in rows)


def workbook(**sheets):
    return as_workbook([SheetValues(title, rows) for title, rows in sheets.items()])[0]


def grid(rows):
    return [list(rows[0]), *(list(row.values()) for row in rows)]


def zipped(files):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def unzipped(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def tarred(files):
    with tarfile.open(fileobj=(data := io.BytesIO()), mode="w:gz") as archive:
        for name, content in files.items():
            info = tarfile.TarInfo(name)
            info.size = len(content)
            archive.addfile(info, io.BytesIO(content))
    return data.getvalue()


def by_split(rows, write):
    parts = {row["split"]: [] for row in rows}
    for row in rows:
        parts[row["split"]].append({title: cell for title, cell in row.items() if title != "split"})
    return {split: write(part) for split, part in parts.items()}


def files_by_split(rows, suffix, write):
    return {f"{split}{suffix}": data for split, data in by_split(rows, write).items()}


def parquet(rows):
    return pd.DataFrame(rows).to_parquet()


FORMS = {
    "csv": lambda rows: {"a.csv": delimited(rows)},
    "csv from Excel": lambda rows: {"a.csv": delimited(rows, ";", "\r\n", "utf-8-sig", "sep=;\r\nOur texts\r\n\r\n")},
    "csv, all quoted": lambda rows: {"a.csv": delimited(rows, "|", "\r", quoting=csv.QUOTE_ALL).rstrip(b"\r")},
    "tsv in UTF-16": lambda rows: {"a.tsv": delimited(rows, "\t", "\r\n", "utf-16-be", "\ufeff")},
    "gzip": lambda rows: {"a.csv.gz": gzip.compress(delimited(rows))},
    "json lines": lambda rows: {"a.jsonl": json_lines(rows, ensure_ascii=False)},
    "json list": lambda rows: {"a.json": as_json({"version": 1, "data": rows}, indent=2)},
    "json lists": lambda rows: {"a.json": as_json(grid(rows))},
    "json by split": lambda rows: {"a.json": as_json(by_split(rows, list), indent="\t")},
    "json of columns": lambda rows: {"a.json": as_json(pd.DataFrame(rows).to_dict("list"))},
    "pandas columns": lambda rows: {"a.json": pd.DataFrame(rows).to_json().encode()},
    "pandas index": lambda rows: {"a.json": pd.DataFrame(rows).set_index("id").to_json(orient="index").encode()},
    "pandas split": lambda rows: {"a.json": pd.DataFrame(rows).to_json(orient="split").encode()},
    "parquet": lambda rows: {"a.parquet": parquet(rows)},
    "workbook": lambda rows: {"a.xlsx": workbook(Texts=[["Our texts"], [], *grid(rows)], Notes=[["kept"]])},
    "sheets": lambda rows: {"a.xlsx": workbook(**by_split(rows, grid))},
    "csv files": lambda rows: files_by_split(rows, ".csv", delimited),
    "parquet files": lambda rows: files_by_split(rows, ".parquet", parquet),
    "zip": lambda rows: {
        "a.zip": zipped({f"data/{n}": d for n, d in files_by_split(rows, ".jsonl", json_lines).items()})
    },
    "tar of gzips": lambda rows: {
        "a.tgz": tarred(files_by_split(rows, ".csv.gz", lambda part: gzip.compress(delimited(part))))
    },
}


def loaded(files, **options):
    with tempfile.TemporaryDirectory() as folder:
        for name, data in files.items():
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).write_bytes(data.encode() if isinstance(data, str) else data)
        in_folders = any("/" in name for name in files)
        return read_corpus(folder if in_folders else [Path(folder, name) for name in files], ReadOptions(**options))


def edited(corpus, edits):
    """`edits` holds a `RowEdit`'s fields by the row's position in the source."""
    provenance = corpus.provenance
    rows = [RowEdit(*provenance.place(provenance.rows_by_position[at]), **fields) for at, fields in edits.items()]
    return Edits(rows).apply(corpus)
