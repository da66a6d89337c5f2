"""`highlights fix`: the user's own file back, corrected."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from pyhighlights_core.cli.output import AsJson, print_json, stderr, stdout
from pyhighlights_core.cli.source import WITH_EDITS, takes_corpus
from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.fixing.fix_files import fix_corpus


@partial(takes_corpus, offers_edits=False)
def command(
    corpus: Corpus,
    context: typer.Context,
    out: Annotated[Path, typer.Option(metavar="PATH", help="The new file; a folder for a folder or several files.")],
    edits: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="A table with id and any of label, text, split and remove. The issues table serves."
        ),
    ] = None,
    phrases: Annotated[
        list[str] | None,
        typer.Option("--remove-phrase", metavar="TEXT", help="Take these words out of every text. Repeatable."),
    ] = None,
    remove_leakage: Annotated[
        bool, typer.Option("--remove-leakage", help="Keep each text once: in test, else in val, else in train.")
    ] = False,
    near: Annotated[bool, typer.Option("--near", help="Remove near-duplicates as well.")] = False,
    mask_personal_data: Annotated[
        bool,
        typer.Option(
            "--mask-personal-data",
            help="Put placeholders for e-mail addresses and phone, card and account numbers. Names are not found.",
        ),
    ] = False,
    with_edits: Annotated[bool, WITH_EDITS] = False,
    as_json: AsJson = False,
) -> None:
    """Write your own file again with only the decided cells changed, and a list of the changes beside it."""
    fixed = fix_corpus(
        corpus,
        edits=edits,
        remove_phrases=phrases or (),
        mask_personal_data=mask_personal_data,
        remove_leakage=remove_leakage,
        near=near,
        with_edits=with_edits,
        suffix=out.suffix,
    )
    saved = fixed.save(out, [*context.params["source"], *([edits] if edits else [])])
    for note in (*fixed.notes, *saved.notes):
        stderr.print(note)
    if as_json:
        print_json({"out": str(saved.out), "changed": fixed.changed, "removed": fixed.removed})
    else:
        stdout.print(f"Wrote {saved.out}: {fixed.summary}. The changes are listed in {saved.changes}.")
