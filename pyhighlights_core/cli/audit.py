"""highlights audit"""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

from pyhighlights_core.audit.audit import CHECKS, GATES, Audit, gates_of
from pyhighlights_core.audit.baseline import Comparison, compare_audits
from pyhighlights_core.audit.blind_spots import in_brief
from pyhighlights_core.audit.issues_file import require_known_format, write_issues
from pyhighlights_core.audit.labels.vectors import vectors_cache
from pyhighlights_core.audit.near.check import THRESHOLD, NearSettings
from pyhighlights_core.audit.report import html_report
from pyhighlights_core.cli.output import AsJson, print_json, print_table, stderr, stdout
from pyhighlights_core.cli.source import takes_corpus
from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.errors import InputError
from pyhighlights_core.fixing.label_decisions import with_label_decisions
from pyhighlights_core.io import ReadOptions, dataset_id
from pyhighlights_core.io.write_back.packing import content
from pyhighlights_core.runs.store import Workspace
from pyhighlights_core.storage import replacing
from pyhighlights_core.wording import listing, quoted
from pyhighlights_core.workspace.decisions import Decisions
from pyhighlights_core.workspace.dismissals import dismissals_in
from pyhighlights_core.workspace.edit_log import EditLog
from pyhighlights_core.workspace.shortcut_judgements import load_judgements
from pyhighlights_core.workspace.sources import open_corpus

_STYLES = {"problem": "red", "warning": "yellow", "unknown": "magenta", "note": "blue", "passed": "green"}


@takes_corpus
def command(
    corpus: Corpus,
    context: typer.Context,
    html: Annotated[Path | None, typer.Option(metavar="FILE", dir_okay=False, help="Also write a report.")] = None,
    unmasked: Annotated[
        bool, typer.Option("--unmasked", help="Leave e-mail addresses and other personal data in the report.")
    ] = False,
    issues: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", dir_okay=False, help="Also write each row with its issues: .csv, .xlsx, .jsonl or .parquet."
        ),
    ] = None,
    fail_on: Annotated[
        list[str] | None, typer.Option(metavar="CHECKS", help=f"Exit with 1 on a fault in any of {','.join(GATES)}.")
    ] = None,
    baseline: Annotated[
        list[str] | None,
        typer.Option(
            metavar="EARLIER",
            help="An earlier version, read alike: fail only on faults that it lacked. Repeat it for several files.",
        ),
    ] = None,
    threshold: Annotated[float, typer.Option(help="How alike near-duplicates are, from 0.7 to 1.")] = THRESHOLD,
    paraphrases: Annotated[
        str | None, typer.Option(metavar="MODEL", help="Also look for paraphrases, with this sentence encoder.")
    ] = None,
    encoder: Annotated[
        str | None, typer.Option(metavar="MODEL", help="Find more wrong labels, with this sentence encoder.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Check a corpus for leakage, wrong labels, shortcuts, drift and personal data."""
    gates = _gates(fail_on or [])
    if issues:
        require_known_format(issues)
    earlier = _open_baseline(baseline, context.params) if baseline else None
    inputs = _paths([*context.params["source"], *(baseline or ())])
    for path in filter(None, (html, issues)):
        _refuse_input(path.expanduser(), inputs, [corpus, earlier or corpus])
    audit = _audited(corpus, NearSettings(threshold, paraphrases), encoder)
    comparison = compare_audits(_audited(earlier, NearSettings(threshold), encoder), audit) if earlier else None
    if issues:
        for note in write_issues(audit.rows(), issues.expanduser()):
            stderr.print(note)
        stderr.print(f"Wrote {issues}.")
    if html:
        with replacing(html.expanduser()) as scratch:
            scratch.write_text(html_report(audit, masked=not unmasked), encoding="utf-8")
        stderr.print(f"Wrote {html}.")
    if as_json:
        print_json(audit.to_json() | (comparison.to_json() if comparison else {}))
    else:
        _print(audit, comparison)
    failed = (comparison or audit).failed_gates(gates)
    unknown = gates_of((finding for finding in audit.findings if finding.severity == "unknown"), gates)
    if unchecked := [gate for gate in unknown if gate not in failed]:
        stderr.print(f"Not failed, but not fully checked: {listing(unchecked, len(GATES))}.")
    if failed:
        stderr.print(f"Failed on {listing(failed, len(GATES))}.")
        raise typer.Exit(1)


def _open_baseline(words: list[str], flags: Mapping[str, Any]) -> Corpus:
    """With SOURCE's reading flags. A stored or built-in corpus has been read already, and takes only the group."""
    names = ReadOptions.model_fields if _paths(words[:1]) or dataset_id(words[0]) else ["group"]
    return open_corpus(words, ReadOptions(**{name: flags[name] for name in names if name in flags}))


def _paths(words: list[str]) -> list[Path]:
    # os.path, because it answers False for a name too long to be a file's.
    return [path for word in words if word and os.path.exists(path := Path(os.path.expanduser(word)))]  # noqa: PTH110, PTH111


def _audited(corpus: Corpus, near: NearSettings, encoder: str | None) -> Audit:
    """With what was decided about `corpus` in the app."""
    workspace = Workspace()
    corpus, decisions = workspace.identify(corpus), Decisions()
    try:
        decisions = EditLog.of(workspace, corpus).decisions()
    except InputError as error:
        stderr.print(f"{error} What was decided in the app does not count here.")
    audit = Audit(
        corpus,
        near,
        load_judgements(workspace, corpus),
        dismissed=dismissals_in(decisions),
        encoder=encoder,
        vectors=vectors_cache(workspace.root),
    )
    with stderr.status(CHECKS[audit.pending[0]]) as status:
        for audit in audit.run_checks():  # noqa: B020
            status.update(CHECKS[audit.pending[0]] if audit.pending else "")
    return with_label_decisions(audit, decisions)


def _refuse_input(path: Path, inputs: list[Path], corpora: list[Corpus]) -> None:
    """A stored corpus does not know where its files lie, but it knows their content."""
    real = path.resolve()
    # A table in the source's folder would be read with it next time.
    places = [real, *real.parents] if path.suffix.lower() != ".html" else [real]
    is_input = any(place.exists() and place.samefile(given) for place in places for given in inputs)
    files = (file for corpus in corpora for file in corpus.provenance.source.files.values())
    if is_input or (path.is_file() and path.read_bytes() in map(content, files)):
        raise InputError(
            f"{path} is an input, or lies in the source's folder. Your own files are never changed.",
            code="would-overwrite",
        )


def _gates(flags: list[str]) -> list[str]:
    gates = " ".join(flags).lower().replace(",", " ").replace("_", "-").split()
    if unknown := [gate for gate in gates if gate not in GATES]:
        raise InputError(
            f"--fail-on has no check {quoted(unknown[0])}. Choose from {listing(GATES, len(GATES))}.",
            code="invalid-option",
        )
    return list(dict.fromkeys(gates))


def _print(audit: Audit, comparison: Comparison | None) -> None:
    stdout.print(f"Can {quoted(audit.corpus.name)} be trusted? {audit.verdict}\n", style="bold")
    for finding in in_brief(audit.findings):
        stdout.print(f"{finding.heading:<13}", style=_STYLES[finding.severity], end="")
        stdout.print(finding.sentence)
        if finding.advice and finding.severity != "passed":
            stdout.print(f"{'':<13}{finding.advice}", style="dim")
    if comparison:
        stdout.print("\n" + "\n".join(comparison.sentences()))
    assert audit.overview
    # One column a split: the other way round is too wide for a terminal.
    print_table(audit.overview.table().set_index("Split").T.reset_index(names=""))
    if audit.repairable:
        stdout.print(
            "To get your file back without the copies: highlights fix SOURCE --remove-leakage --near --out PATH"
        )
    if any(finding.check == "groups" and finding.is_fault for finding in audit.findings):
        stdout.print(
            "To part groups, run highlights prepare and add --resplit, or --separate-groups to keep the test split."
        )
    if any(finding.issue and not finding.dismissed for finding in audit.findings):
        stdout.print(
            "To list the rows, add --issues FILE. Edit that table, then: highlights fix SOURCE --edits FILE --out PATH"
        )
    stdout.print("To read the texts behind each finding, add --html FILE or open the Audit page.")
