"""`highlights results`: the table of all runs, or whether two of them really differ."""

import codecs
from typing import Annotated, Literal

import pandas as pd
import typer
from rich.cells import cell_len, set_cell_size

from pyhighlights_core.cli.options import Split
from pyhighlights_core.cli.output import AsJson, print_json, stderr, stdout
from pyhighlights_core.corpus.corpus import SPLITS
from pyhighlights_core.errors import InputError
from pyhighlights_core.io.formats.spreadsheet_cells import apostrophe_note, as_csv
from pyhighlights_core.results import comparison, table
from pyhighlights_core.results.columns import title
from pyhighlights_core.results.entries import Group, by_corpus, check_metrics, newest_by_name, read_entries
from pyhighlights_core.results.joining import joined
from pyhighlights_core.results.latex import escape, escaped_rows, tabular
from pyhighlights_core.results.pairing import before_and_after
from pyhighlights_core.results.table import cell, lines
from pyhighlights_core.runs.run import Run
from pyhighlights_core.runs.store import Workspace
from pyhighlights_core.wording import count, listing, quoted

Form = Literal["text", "csv", "json", "latex"]


def command(
    runs: Annotated[
        list[str] | None, typer.Argument(metavar="[RUN]...", help="By default, the newest run of each name.")
    ] = None,
    form: Annotated[Form, typer.Option("--format", help="How the table is printed.")] = "text",
    metrics: Annotated[str, typer.Option(metavar="NAMES", help="The columns, such as f1,selection_rate.")] = "",
    split: Split = "test",
    every: Annotated[bool, typer.Option("--all", help="Also the older runs of each name.")] = False,
    compare: Annotated[bool, typer.Option("--compare", help="Say whether the two named runs really differ.")] = False,
    as_json: AsJson = False,
) -> None:
    """Print mean ± std for each run, in one table for each corpus."""
    if split not in SPLITS:
        raise InputError(f"--split takes train, val or test, not {quoted(split)}.", code="invalid-option")
    workspace, form = Workspace(), "json" if as_json else form
    named = workspace.runs_named(dict.fromkeys(runs)) if runs else []
    if compare:
        _print_comparison(named, split, form)
        return
    entries, rest = read_entries(named or workspace.runs(), split)
    entries = joined(entries)
    if rest:
        stderr.print(f"No results: {listing(f'{run.id} ({run.state})' for run in rest)}.")
    shown = entries if named or every else newest_by_name(entries)
    if damaged := [entry.run.id for entry in shown if entry.run.state == "damaged"]:
        stderr.print(f"Damaged, though their scores are whole: {listing(damaged)}. `highlights runs` says how.")
    if older := len(entries) - len(shown):
        stderr.print(f"Left out: {count(older, 'older run')} of the same name. --all shows every run.")
    if not entries:
        stderr.print("No run has results yet. Try: highlights train demo")
    wanted = [name.strip() for name in metrics.split(",") if name.strip()]
    check_metrics(wanted, shown)
    groups = by_corpus(shown)
    if form == "json":
        print_json(table.as_json(groups, wanted))
    elif form == "text":
        for group in groups:
            _print_group(group, wanted)
        if groups and (versions := before_and_after(groups[0], shown)):
            before, after = versions
            pair = f"{after.run.id} {before.run.id}" + ("" if split == "test" else f" --split {split}")
            stderr.print(f"Two tables are on the same texts. To score runs alike: highlights results {pair} --compare")
    elif form == "csv":
        _print_csv(table.as_frame(groups, wanted))
    else:
        typer.echo(table.as_latex(groups, wanted), nl=False)


def _print_csv(frame: pd.DataFrame) -> None:
    if note := apostrophe_note(frame):
        stderr.print(note)
    if not frame.empty:
        typer.echo(as_csv(frame, "\n").removeprefix(codecs.BOM_UTF8), nl=False)


def _print_group(group: Group, wanted: list[str]) -> None:
    stdout.print(group.title, style="bold")
    for section in group.sections:
        metrics = wanted or section.main_metrics
        rows = [[section.title, "Seeds", *map(title, metrics), ""]]
        for line in lines(section):
            about = [line.name, str(len(line.entry.seeds))] if line.entry else [f"  {line.name}", ""]
            cells = [cell(line, metric) for metric in metrics]
            rows.append([*about, *cells, ", ".join(line.remarks)])
        _print_rows(rows)


def _print_rows(rows: list[list[str]]) -> None:
    """Padded by hand, since Rich's tables cut numbers short in a narrow terminal."""
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        stdout.print("  ".join(map(set_cell_size, row, widths)).rstrip())
    stdout.print()


def _print_comparison(runs: list[Run], split: str, form: Form) -> None:
    if len(runs) != 2:
        raise InputError("--compare takes two runs: highlights results FIRST SECOND --compare", code="invalid-option")
    first, second = runs
    found, cautions = comparison.compare_with_cautions(first, second, split)
    for caution in cautions:
        stderr.print(caution)
    readable = comparison.readable(found, first, second)
    answer = list(filter(None, [comparison.verdict(found, first, second), comparison.words_kept(found, first, second)]))
    if form == "json":
        print_json(found.astype(object).where(found.notna(), None).to_dict("records"))
    elif form == "csv":
        _print_csv(found)
    elif form == "text":
        _print_rows([list(readable), *readable.to_numpy().tolist()])
        stdout.print(" ".join(answer))
    else:
        comments = [f"% {escape(sentence)}" for sentence in (*answer, *cautions)]
        typer.echo("\n".join(comments if found.empty else [*comments, tabular(escaped_rows(readable))]))
