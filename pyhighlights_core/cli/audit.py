"""highlights audit"""

from pathlib import Path
from typing import Annotated

import typer

from pyhighlights_core.audit.audit import CHECKS, GATES, Audit
from pyhighlights_core.audit.near.check import THRESHOLD, NearSettings
from pyhighlights_core.audit.report import html_report
from pyhighlights_core.cli.output import AsJson, print_json, print_table, stderr, stdout
from pyhighlights_core.cli.source import takes_corpus
from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.errors import InputError
from pyhighlights_core.runs.store import Workspace
from pyhighlights_core.storage import replacing
from pyhighlights_core.wording import listing, quoted
from pyhighlights_core.workspace.shortcut_judgements import load_judgements

_STYLES = {"problem": "red", "warning": "yellow", "note": "blue", "passed": "green"}


@takes_corpus
def command(
    corpus: Corpus,
    html: Annotated[Path | None, typer.Option(metavar="FILE", dir_okay=False, help="Also write a report.")] = None,
    fail_on: Annotated[
        list[str] | None, typer.Option(metavar="CHECKS", help=f"Exit with 1 on a fault in any of {','.join(GATES)}.")
    ] = None,
    threshold: Annotated[float, typer.Option(help="How alike near-duplicates are, from 0.7 to 1.")] = THRESHOLD,
    paraphrases: Annotated[
        str | None, typer.Option(metavar="MODEL", help="Also look for paraphrases, with this sentence encoder.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Check a corpus for leakage, conflicting labels and shortcuts."""
    gates = _gates(fail_on or [])
    audit = Audit(corpus, NearSettings(threshold, paraphrases), load_judgements(Workspace(), corpus))
    with stderr.status("") as status:
        while audit.pending:
            status.update(CHECKS[audit.pending[0]])
            audit = audit.run_next_check()
    if html:
        with replacing(html.expanduser()) as scratch:
            scratch.write_text(html_report(audit), encoding="utf-8")
        stderr.print(f"Wrote {html}.")
    if as_json:
        print_json(audit.to_json())
    else:
        _print(audit)
    if failed := audit.failed_gates(gates):
        stderr.print(f"Failed on {listing(failed)}.")
        raise typer.Exit(1)


def _gates(flags: list[str]) -> list[str]:
    gates = " ".join(flags).lower().replace(",", " ").replace("_", "-").split()
    if unknown := [gate for gate in gates if gate not in GATES]:
        raise InputError(
            f"--fail-on has no check {quoted(unknown[0])}. Choose from {listing(GATES)}.", code="invalid-option"
        )
    return list(dict.fromkeys(gates))


def _print(audit: Audit) -> None:
    stdout.print(f"Can {quoted(audit.corpus.name)} be trusted? {audit.verdict}\n", style="bold")
    for finding in audit.findings:
        stdout.print(f"{finding.severity:<9}", style=_STYLES[finding.severity], end="")
        stdout.print(finding.sentence)
        if finding.advice and finding.severity != "passed":
            stdout.print(f"{'':<9}{finding.advice}", style="dim")
    assert audit.overview
    # One column a split: the other way round is too wide for a terminal.
    print_table(audit.overview.table().set_index("Split").T.reset_index(names=""))
    if audit.repairable:
        stdout.print("To repair a copy: highlights prepare SOURCE --remove-leakage --near --out DIR")
    if any(finding.check == "groups" and finding.is_fault for finding in audit.findings):
        stdout.print("Groups stay shared unless you add --resplit, or --separate-groups to keep the test split.")
    stdout.print("To read the texts behind each finding, add --html FILE or open the Audit page.")
