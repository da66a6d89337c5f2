"""`highlights slices`: where a run fails."""

from typing import Annotated

import typer

from pyhighlights_core.cli.options import OneRun, Split
from pyhighlights_core.cli.output import AsJson, print_json, print_table, stderr, stdout
from pyhighlights_core.results.slices import METHOD, find_slices, slices_sentence, slices_table, worth_showing
from pyhighlights_core.runs.store import Workspace
from pyhighlights_core.wording import count


def command(
    run: OneRun,
    split: Split = "test",
    seed: Annotated[int | None, typer.Option(help="Whose answers count. By default the first finished one's.")] = None,
    word: Annotated[
        list[str] | None, typer.Option(metavar="TEXT", help="Also score the texts that hold this. May be repeated.")
    ] = None,
    every: Annotated[bool, typer.Option("--all", help="List every slice, as --json does.")] = False,
    as_json: AsJson = False,
) -> None:
    """Find where a run fails: by your own columns, class, length, shortcuts, leaks and words."""
    found = find_slices(Workspace().run(run), split, seed=seed, words=word or ())
    is_asked = (found["kind"] == "word") & found["value"].isin(word or ())
    for missing in sorted(set(word or ()) - set(found.loc[is_asked, "value"])):
        stderr.print(f"Too few texts hold {missing!r}, or all do, so it makes no slice.")
    if as_json:
        print_json(found.to_dict("records"))
        return
    stdout.print(slices_sentence(found), style="bold")
    shown = found if every else found[found.index.isin(worth_showing(found).index) | is_asked]
    if len(shown):
        print_table(slices_table(shown))
    stdout.print(METHOD + f" --all lists {count(len(found), 'slice')}." * (len(shown) < len(found)), style="dim")
