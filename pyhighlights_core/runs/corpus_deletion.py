"""Deleting a corpus, which runs may rest on."""

from collections.abc import Collection
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from pyhighlights_core.errors import InputError
from pyhighlights_core.runs.deletion import delete_run
from pyhighlights_core.runs.run import MANIFEST_FILE, Run
from pyhighlights_core.runs.store import Workspace
from pyhighlights_core.wording import count, listing, quoted
from pyhighlights_core.workspace.deletion import Deletion, Scope


def runs_by_corpus(workspace: Workspace) -> dict[str, list[Run]]:
    found: dict[str, list[Run]] = {}
    for path in workspace.root.glob(f"runs/*/*/{MANIFEST_FILE}"):
        with suppress(InputError, OSError):
            for fingerprint in _corpora_of(path.parent, path.stat().st_ctime_ns):
                found.setdefault(fingerprint, []).append(Run(path.parent))
    return found


@lru_cache(maxsize=20_000)
def _corpora_of(folder: Path, revision: int) -> set[str]:
    """A zero-shot run scores a copy, and names the corpus that it was made from."""
    manifest = Run(folder).manifest
    return {one for one in (manifest.corpus, manifest.inputs.get("source")) if isinstance(one, str)}


def runs_on(workspace: Workspace, deletion: Deletion) -> list[Run]:
    used = runs_by_corpus(workspace)
    return list({run.id: run for one in sorted(deletion.fingerprints) for run in used.get(one, ())}.values())


def delete_corpus(
    workspace: Workspace,
    fingerprint: str,
    scope: Scope = "corpus",
    runs: Collection[str] = (),
    shown: Collection[str] | None = None,
) -> None:
    """Delete a corpus with all its versions, one version, or one copy.

    `runs` are the ids of the runs that may go with it; any other run on it stops the deletion. So does a copy that is
    not among the fingerprints `shown`, if those are given: nobody agreed to lose that one.
    """
    Deletion.of(workspace, fingerprint, scope)
    with workspace.lock():
        deletion = Deletion.of(workspace, fingerprint, scope)
        if shown is not None and not deletion.fingerprints.issubset(shown):
            raise InputError(
                "Another version or copy was stored meanwhile, so nothing was deleted. Look again at what would go.",
                code="corpus-changed",
            )
        using = runs_on(workspace, deletion)
        if others := [run for run in using if run.id not in runs]:
            raise InputError(
                f"{count(len(others), 'run uses', 'runs use')} this corpus: {_named(others)}. Nothing was deleted.",
                code="corpus-in-use",
            )
        if active := [run for run in using if run.is_active]:
            raise InputError(f"Cancel what is still at work on it first: {_named(active)}.", code="run-active")
        for run in using:
            delete_run(run)
        deletion.carry_out(workspace)


def _named(runs: list[Run]) -> str:
    return listing((quoted(run.title) for run in runs), 3)
