"""highlights evaluate retrieval"""

from pathlib import Path
from typing import Annotated

import typer

from pyhighlights_core.cli.output import AsJson, print_json, print_table, stderr, stdout
from pyhighlights_core.cli.waiting import wait_for
from pyhighlights_core.errors import InputError
from pyhighlights_core.evaluators.retrieval.audit import audit_collection
from pyhighlights_core.evaluators.retrieval.encoder import DEFAULT_MODEL
from pyhighlights_core.evaluators.retrieval.launch import DEPTH, MAX_DEPTH, start_retrieval
from pyhighlights_core.evaluators.retrieval.reading import files_read, read_collection
from pyhighlights_core.evaluators.retrieval.result import RetrievalResult, json_lines
from pyhighlights_core.models.model_files import DEVICE_HELP, Device
from pyhighlights_core.notes import Hint
from pyhighlights_core.runs.executors import Executor
from pyhighlights_core.storage import replacing
from pyhighlights_core.wording import count, quoted

_WORST_SHOWN = 5


def command(
    source: Annotated[
        list[Path],
        typer.Argument(metavar="DIR", help="A folder or zip with corpus.jsonl, queries.jsonl and qrels/test.tsv."),
    ],
    model: Annotated[
        str, typer.Option(help="A sentence-transformers model's name or folder, or bm25.")
    ] = DEFAULT_MODEL,
    k: Annotated[list[int] | None, typer.Option("--k", help="Score the top k, by default 10; may be repeated.")] = None,
    split: Annotated[str | None, typer.Option(help="train, dev or test. By default the last that is judged.")] = None,
    qrels: Annotated[Path | None, typer.Option(metavar="FILE", help="Judgements to use in place of DIR's.")] = None,
    negatives: Annotated[
        int | None, typer.Option(metavar="N", min=1, max=MAX_DEPTH, help="Mine N hard negatives a query.")
    ] = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE", dir_okay=False, help="Where the negatives go.")] = None,
    trec: Annotated[Path | None, typer.Option(metavar="FILE", dir_okay=False, help="Write a TREC run.")] = None,
    depth: Annotated[int, typer.Option(help="How many results a query keeps.")] = DEPTH,
    query_prefix: Annotated[str | None, typer.Option(help="Put before each query. By default the model's.")] = None,
    passage_prefix: Annotated[str | None, typer.Option(help="Put before each document. Likewise.")] = None,
    language: Annotated[str, typer.Option(help="Of BM25's stems and stop words, or none.")] = "english",
    executor: Annotated[Executor, typer.Option(help="Where texts are encoded.")] = "local",
    device: Annotated[Device, typer.Option(help=DEVICE_HELP)] = "auto",
    name: Annotated[str | None, typer.Option(help="By default the collection's name and the model's.")] = None,
    as_json: AsJson = False,
) -> None:
    """Search a collection, and score the ranking against its judgements, beside BM25."""
    if (negatives is None) != (out is None):
        raise InputError(
            "--negatives N and --out FILE go together: how many a query, and where to write them.",
            code="missing-option",
        )
    if out and trec and out.resolve() == trec.resolve():
        raise InputError("--out and --trec name the same file. Give each its own.", code="invalid-option")
    for flag, path in (("--out", out), ("--trec", trec)):
        if path and path.resolve().exists() and any(map(path.resolve().samefile, files_read(source, qrels))):
            raise InputError(
                f"{flag} would overwrite {path}, which is one of the files read.",
                Hint("Name another file.", flag.removeprefix("--")),
                code="would-overwrite",
            )
    collection = read_collection(source, qrels)
    run = start_retrieval(
        collection,
        model=model,
        k=k or 10,
        split=split,
        depth=max(depth, negatives) if negatives else depth,
        query_prefix=query_prefix,
        passage_prefix=passage_prefix,
        language=language,
        executor=executor,
        name=name,
        device=device,
    )
    audit = audit_collection(collection)
    found = [f"{each.sentence} {each.advice}" for each in audit.findings if each.severity != "passed"]
    for note in (f"{collection.name}: {collection.summary}. {audit.verdict}.", *found, *collection.notes):
        stderr.print(note)
    wait_for(run)
    result = RetrievalResult(run)
    for note in result.notes:
        stderr.print(note)
    if negatives and out:
        mined = result.hard_negatives(negatives)
        _write(out, json_lines(mined))
        if short := sum(len(row["docid"]) < negatives for row in mined):
            stderr.print(f"Fewer than {negatives:,} unjudged documents match {count(short, 'query', 'queries')}.")
    if trec:
        _write(trec, result.trec_run())
    if not as_json:
        _print(result)
        return
    print_json(
        {
            "run": run.id,
            "split": result.settings.split,
            "metrics": result.metrics,
            "baselines": result.baselines,
            "per_query": result.per_query().drop(columns="text").to_dict("index"),
            "audit": audit.to_json(),
            "notes": [*run.notes, *result.notes],
        }
    )


def _write(path: Path, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="\n")
    stderr.print(f"Wrote {path}.")


def _print(result: RetrievalResult) -> None:
    first = result.settings.k[0]
    stdout.print(result.headline(first), style="bold")
    stdout.print(result.comparison(first))
    for k in result.settings.k:
        print_table(result.table(k).map("{:.4f}".format).reset_index(names=""))
    stdout.print(f"The worst queries, by nDCG@{first}:")
    for qid, row in result.per_query(first).head(_WORST_SHOWN).iterrows():
        stdout.print(f"  {row[f'nDCG@{first}']:.3f}  {qid}  {quoted(row['text'], 90)}")
    stdout.print(f"Read what each found on the Evaluate page (highlights app), in the run {result.run.id}.")
