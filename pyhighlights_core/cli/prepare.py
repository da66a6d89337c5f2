"""`highlights prepare`: repair, filter and split a corpus, and write it to a folder."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer
from pydantic import ValidationError

from pyhighlights_core import prepare as steps
from pyhighlights_core.audit.repair import Repair
from pyhighlights_core.audit.repair_plan import CONFLICT_RULES, ConflictRule
from pyhighlights_core.cli.output import AsJson, print_json, stdout
from pyhighlights_core.cli.source import takes_corpus
from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.corpus.label_sets import label_names
from pyhighlights_core.corpus.rows import CONFLICT
from pyhighlights_core.corpus.votes import HighlightRule
from pyhighlights_core.errors import InputError
from pyhighlights_core.io import ReadOptions, dataset_id
from pyhighlights_core.io.corpus_folder import RECEIPT_FILE
from pyhighlights_core.io.writing import write_splits
from pyhighlights_core.prepare.aggregator import TieRule
from pyhighlights_core.prepare.replay import read_receipt, replay_receipt
from pyhighlights_core.prepare.summary import sentences
from pyhighlights_core.wording import count, listing, quoted, split_name

_FILTERING, _SPLITTING, _REPAIRING = "1. Classes and lengths", "2. Splitting", "3. Repairing"


def _flag(name: str, panel: str, sentence: str, metavar: str | None = None) -> Any:
    return typer.Option(name, help=sentence, metavar=metavar, show_default=False, rich_help_panel=panel)


def _is_unprepared(source: str) -> bool:
    path = Path(source).expanduser()
    return bool(dataset_id(source)) or (path.exists() and not (path / RECEIPT_FILE).exists())


def _reading_as_recorded(run: Callable[..., None]) -> Callable[..., None]:
    """With --replay, read the original files as the receipt says they were read, unless a flag says otherwise."""

    @functools.wraps(run)
    def filled(**arguments: Any) -> None:
        if arguments["receipt"] and _is_unprepared(arguments["source"][0]):
            try:
                options = ReadOptions.model_validate(read_receipt(arguments["receipt"]).source.get("options", {}))
            except ValidationError as error:
                raise InputError(
                    f"{arguments['receipt']} is damaged: its reading options cannot be used.", code="damaged-file"
                ) from error
            arguments |= {name: value for name, value in options if arguments[name] is None}
        run(**arguments)

    return filled


@_reading_as_recorded
@takes_corpus
def command(
    corpus: Corpus,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the splits and receipt.json are written.")],
    renames: Annotated[
        list[str] | None,
        _flag("--rename", _FILTERING, "Rename a class, or merge it into another. Repeatable.", "OLD=NEW"),
    ] = None,
    drops: Annotated[
        list[str] | None,
        _flag("--drop-label", _FILTERING, "Take a label off its texts, which stay. Repeatable.", "NAME"),
    ] = None,
    aggregate: Annotated[
        HighlightRule | None,
        _flag("--aggregate", _FILTERING, "Combine the annotators, highlighting words by this rule."),
    ] = None,
    ties: Annotated[
        TieRule | None, _flag("--ties", _FILTERING, "Combine the annotators, and drop or keep texts with no majority.")
    ] = None,
    max_length: Annotated[int | None, _flag("--max-length", _FILTERING, "Drop texts with more words.", "N")] = None,
    cut: Annotated[bool, _flag("--cut-splits", _SPLITTING, "Cut a missing val or test split from train.")] = False,
    resplit: Annotated[bool, _flag("--resplit", _SPLITTING, "Pool all rows and split them anew.")] = False,
    val: Annotated[float | None, _flag("--val-share", _SPLITTING, "0.1 unless given; 0 for none.", "SHARE")] = None,
    test: Annotated[float | None, _flag("--test-share", _SPLITTING, "0.1 unless given; 0 for none.", "SHARE")] = None,
    seed: Annotated[int | None, _flag("--seed", _SPLITTING, "Decides which rows are cut. 0 unless given.", "N")] = None,
    together: Annotated[
        str | None,
        _flag("--keep-together", _SPLITTING, "Cut rows with the same cell here as one, such as a premise's.", "COLUMN"),
    ] = None,
    remove_leakage: Annotated[
        bool, _flag("--remove-leakage", _REPAIRING, "Keep each text once: in test, else in val, else in train.")
    ] = False,
    near: Annotated[bool, _flag("--near", _REPAIRING, "Remove near-duplicates as well.")] = False,
    threshold: Annotated[
        float | None, _flag("--threshold", _REPAIRING, "How alike near-duplicates are, up to 1.", "SHARE")
    ] = None,
    groups: Annotated[bool, _flag("--separate-groups", _REPAIRING, "Keep each --group in one split as well.")] = False,
    conflicts: Annotated[
        ConflictRule | None,
        _flag("--conflicts", _REPAIRING, "Which label stays where copies differ: majority unless given."),
    ] = None,
    receipt: Annotated[
        Path | None, typer.Option("--replay", metavar="RECEIPT", help="Repeat a receipt's steps and check the result.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Write a corpus as train, val and test files with a receipt, after the steps asked for, in the order below."""
    chosen: list[steps.Preprocessor] = []
    if renames:
        chosen.append(steps.LabelMapper(_mapping(renames, label_names(corpus))))
    if drops:
        chosen.append(steps.LabelMapper(dict.fromkeys(drops)))
    if aggregate or ties:
        chosen.append(steps.AnnotationAggregator(**_given(highlights=aggregate, ties=ties)))
    if max_length is not None:
        chosen.append(steps.LengthFilter(max_length))
    # Before the repair, which then also removes the near-duplicates that a cut has put in different splits.
    how = _given(val=val, test=test, seed=seed, group=together)
    if cut or resplit:
        chosen.append(steps.Splitter(resplit=resplit, **how))
    elif how:
        raise InputError(
            "--val-share, --test-share, --seed and --keep-together say how to split. Add --cut-splits or --resplit.",
            code="invalid-option",
        )
    if threshold is not None and not near:
        raise InputError(
            "--threshold says how alike near-duplicates are. Add --near to remove them.", code="invalid-option"
        )
    if remove_leakage or near or groups or conflicts:
        chosen.append(Repair(near_duplicates=near, groups=groups, **_given(threshold=threshold, conflicts=conflicts)))
    if receipt and chosen:
        raise InputError(
            "--replay takes its steps from the receipt. Leave out the other steps, or run them afterwards.",
            code="invalid-option",
        )

    prepared = replay_receipt(receipt, corpus) if receipt else steps.Pipeline(chosen).apply(corpus)
    write_splits(prepared, out)
    _report(prepared, len(corpus.receipt.steps), out, bool(receipt), as_json)


def _given(**settings: Any) -> dict[str, Any]:
    return {name: value for name, value in settings.items() if value is not None}


def _mapping(renames: list[str], classes: tuple[str, ...]) -> dict[str, str]:
    mapping: dict[str, str] = {}
    for rename in renames:
        if "=" not in rename:
            raise InputError(
                f"--rename takes OLD=NEW, such as offensive=hatespeech, not {quoted(rename)}.", code="invalid-option"
            )
        # A class such as "<=50K" has an equals sign of its own.
        old = max((name for name in classes if rename.startswith(f"{name}=")), key=len, default=rename.split("=")[0])
        if old in mapping:
            raise InputError(f"--rename names the class {quoted(old)} twice.", code="invalid-option")
        mapping[old] = rename[len(old) + 1 :]
    return mapping


def _report(corpus: Corpus, earlier_steps: int, out: Path, replayed: bool, as_json: bool) -> None:
    applied = corpus.receipt.steps[earlier_steps:]
    if as_json:
        done = [
            step.model_dump(exclude={"parent", "removed", "withheld"})
            | {"removed": len(step.removed), "withheld": len(step.withheld), "notes": sentences(step)}
            for step in applied
        ]
        print_json({"out": str(out), "fingerprint": corpus.fingerprint, "rows": corpus.sizes, "steps": done})
        return
    for step in applied:
        stdout.print(f"{step.step}: " + "\n  ".join(sentences(step)))
        if not replayed and any(removal.reason == CONFLICT for removal in step.removed):
            others = listing((rule for rule in CONFLICT_RULES if rule != step.settings["conflicts"]), last="or")
            stdout.print(f"  For another rule on conflicting labels, add --conflicts {others}.")
    rows = listing(count(rows, f"{split_name(name)} row") for name, rows in corpus.sizes.items())
    stdout.print(f"Wrote {rows} to {out}, with {RECEIPT_FILE}.")
    stdout.print(f"Fingerprint: {corpus.fingerprint}" + (", the same as in the receipt." if replayed else ""))
