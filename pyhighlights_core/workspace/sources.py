"""What a SOURCE names: files, a built-in corpus or a stored one."""

import os
import re
from pathlib import Path

from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.corpus.receipt import FINGERPRINT_PATTERN
from pyhighlights_core.datasets import BUILTINS, PUBLISHED, builtin, builtin_name
from pyhighlights_core.errors import InputError
from pyhighlights_core.io import ReadOptions, dataset_id, read_corpus
from pyhighlights_core.io.frames import Frames, is_in_memory
from pyhighlights_core.io.opening import HUB_HINT, SourcePaths
from pyhighlights_core.io.options import given_options
from pyhighlights_core.notes import Hint
from pyhighlights_core.prepare import Grouping
from pyhighlights_core.wording import count, did_you_mean, listing, quoted
from pyhighlights_core.workspace.listing import locate, superseded
from pyhighlights_core.workspace.store import CorpusStore


def open_corpus(
    source: SourcePaths | Frames, options: ReadOptions | None = None, workspace: CorpusStore | None = None
) -> Corpus:
    """Open a file or folder if there is one of that name, else a built-in corpus, else a stored one.

    Args:
        source: A path, `hf:owner/name`, a built-in corpus's name, or a stored one's name or fingerprint. Several are
            one file per split, or a published corpus's name followed by its own archive. Or a DataFrame, a Hugging
            Face dataset, or a dict of either by split.
        options: How files are read. A built-in or stored corpus takes only `group`.
        workspace: Where stored corpora and downloads are. By default the user's.

    Returns:
        The corpus. Opening it does not store it.

    Raises:
        InputError: `source` names nothing or several stored corpora, or cannot be read with `options`.
    """
    options, workspace = options or ReadOptions(), workspace or CorpusStore()
    if is_in_memory(source):
        return read_corpus(source, options)
    words = [source] if isinstance(source, str | Path) else list(source)
    if not words or words[0] == "":
        raise InputError(
            "Name a corpus: a file, a folder, a stored corpus, or a built-in one such as demo.", code="missing-option"
        )
    first, *rest = words
    if not rest and dataset_id(first):
        return read_corpus(first, options)
    # os.path, because it answers False for a name too long to be a file's.
    named = isinstance(first, str) and not os.path.exists(os.path.expanduser(first))  # noqa: PTH110, PTH111
    name = builtin_name(str(first)) if named else None
    if not named or (rest and name not in PUBLISHED):
        paths = [Path(word).expanduser() for word in words]
        return read_corpus(paths if rest else paths[0], options)
    stored = None if name else _find_stored(str(first), workspace)
    _refuse_reading_options(str(first), options)
    corpus = stored or builtin(str(first), rest, workspace.root / "downloads")
    if options.group is None or (options.group or None) == corpus.group:
        return corpus
    return Grouping(options.group).apply(corpus)


def _refuse_reading_options(word: str, options: ReadOptions) -> None:
    if given := [option for option in given_options(options) if option != "group"]:
        raise InputError(
            f"{quoted(word)} has been read already. The only reading option that it takes is the group.",
            *(Hint(f"Leave out the option {quoted(option)}.", option) for option in given),
            code="invalid-option",
        )


def _latest_copy(workspace: CorpusStore, named: set[str]) -> str | None:
    """Of one corpus's newest version, unless copies of that differ by more than its edit log."""
    lineage = locate(workspace, min(named))[0]
    copies = [one for one in lineage.versions[0].snapshots if one.fingerprint in named and one.rank == 0]
    replaced = superseded(copies) | {one.parent for one in copies if one.steps[-1:] in (("Edits",), ("CarriedSplit",))}
    left = [one.fingerprint for one in copies if one.fingerprint not in replaced]
    return left[0] if len(left) == 1 and named <= {one.fingerprint for one in lineage.snapshots} else None


def _find_stored(word: str, workspace: CorpusStore) -> Corpus:
    if workspace.holds(word):
        return workspace.corpus(word)
    records = workspace.corpora()
    matches = [record for record in records if record.name == word]
    if len(matches) > 1 and (latest := _latest_copy(workspace, {record.fingerprint for record in matches})):
        return workspace.corpus(latest)
    if len(matches) == 1:
        return workspace.corpus(matches[0].fingerprint)
    if matches:
        lines = (
            f"  {record.fingerprint}  {count(sum(record.rows.values()), 'row')}, "
            + (f"after {listing(step.step for step in record.steps)}" if record.steps else "as loaded")
            for record in matches
        )
        raise InputError(
            f"{len(matches)} stored corpora are named {quoted(word)}. Give a fingerprint, here newest first:\n"
            + "\n".join(lines),
            code="ambiguous-corpus",
        )
    if re.match(FINGERPRINT_PATTERN, word):
        return workspace.corpus(word)
    hint = did_you_mean(word, [*BUILTINS, *(record.name for record in records)])
    raise InputError(
        f"{quoted(word, 200)} is not a file, a folder, a stored corpus or a built-in one.{hint} "
        f"The built-in corpora are {listing(BUILTINS, len(BUILTINS))}. {HUB_HINT}",
        code="unknown-corpus",
    )
