"""Whether a corpus that was just read is stored already, or is plainly the next version of one that is."""

from contextlib import suppress
from typing import NamedTuple

import pandas as pd
import pyarrow as pa

from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.corpus.provenance import SourceTable
from pyhighlights_core.corpus.versions import are_related, cells_of
from pyhighlights_core.errors import InputError
from pyhighlights_core.notes import Note
from pyhighlights_core.wording import listing, quoted
from pyhighlights_core.workspace.listing import Lineage, Snapshot, Version, lineages
from pyhighlights_core.workspace.store import CorpusStore

_MOST = 0.5
# A file that holds a stored corpus among ten times as many other rows is not plainly its next version.
_MOST_GROWTH = 10
_SAMPLED_IDS = 200


class Destination(NamedTuple):
    """Where a corpus that was just read would go."""

    lineage: Lineage | None
    is_certain: bool
    """Whether its very rows are there, so that it can go nowhere else."""

    def earlier(self, corpus: Corpus) -> Version | None:
        """The version that `corpus` would follow. None if it is a corpus of its own, or a version already."""
        if not self.lineage:
            return None
        own = self.lineage.version(corpus.fingerprint)
        if own and own.record and self.is_certain:
            return None
        return next((one for one in self.lineage.versions if not own or one.number < own.number), None)


def known_destination(workspace: CorpusStore, corpus: Corpus) -> Destination | None:
    """The lineage that holds these very rows."""
    source = workspace.identify(corpus).provenance.source
    equal = workspace.source_record(corpus.fingerprint) if workspace.holds(corpus.fingerprint) else None
    if source.stored is None and not (equal and workspace.sources.holds(equal.id)):
        return None
    return next((Destination(one, True) for one in lineages(workspace) if one.id == source.lineage), None)


def likely_destination(workspace: CorpusStore, corpus: Corpus) -> Destination:
    """The lineage whose newest version has most of its texts or ids in `corpus`, if there is one."""
    if known := known_destination(workspace, corpus):
        return known
    cells, best, most = cells_of(corpus), None, _MOST
    for lineage in candidates(workspace, corpus):
        version = Destination(lineage, False).earlier(corpus)
        assert version
        for snapshot in dict.fromkeys([version.least_changed, version.working_copy]):
            with suppress(InputError, OSError, pa.ArrowException):
                if (share := _share(workspace, snapshot, corpus, cells)) > most:
                    best, most = lineage, share
    return Destination(best, False)


def candidates(workspace: CorpusStore, corpus: Corpus) -> list[Lineage]:
    """The lineages that `corpus` could be the next version of."""
    versions = ((lineage, Destination(lineage, False).earlier(corpus)) for lineage in lineages(workspace))
    return [lineage for lineage, version in versions if version and version.least_changed.sizes]


def _share(workspace: CorpusStore, snapshot: Snapshot, corpus: Corpus, cells: pd.DataFrame) -> float:
    """Of the stored texts or ids, the share that `corpus` has. Only their text column is read."""
    if not snapshot.texts * _MOST < len(cells) <= snapshot.texts * _MOST_GROWTH:
        return 0.0
    # Texts without labels may come again with or without them.
    if snapshot.classes and set(snapshot.classes).isdisjoint(corpus.classes):
        return 0.0
    folder = workspace.corpus_folder(snapshot.fingerprint)
    parts = [pd.read_parquet(folder / f"{split}.parquet", columns=["text"])["text"] for split, _ in snapshot.sizes]
    texts = pd.concat(parts, ignore_index=True)
    share = float((pd.Index(cells["text"].unique()).get_indexer(pd.Index(texts)) >= 0).mean())
    if not snapshot.source_id or (share <= _MOST and "id" not in corpus.provenance.source.columns):
        return share
    source, positions = workspace.sources.read_positions(folder, len(texts))
    if not _has_same_task(source, corpus.provenance.source):
        return 0.0
    if share > _MOST:
        return share
    # Running numbers are in every file, so an id counts only where its text is still alike.
    sample = pd.DataFrame({"id": source.rows["id"].array.take(positions), "text": texts})
    sample = sample.iloc[:: len(sample) // _SAMPLED_IDS + 1]
    pairs = sample.merge(cells[cells["id"] != ""].drop_duplicates("id"), on="id")
    return sum(are_related(*pair, 1) for pair in zip(pairs["text_x"], pairs["text_y"], strict=True)) / len(sample)


def _has_same_task(one: SourceTable, other: SourceTable) -> bool:
    """The same texts under another label column are another corpus. Our tidy export calls that column "label"."""
    titles = {source.columns.get("label", "label").casefold() for source in (one, other)} - {"label"}
    return len(titles) < 2 and one.options.get("one_label") == other.options.get("one_label")


def replacement_note(workspace: CorpusStore, corpus: Corpus, place: Destination) -> Note | None:
    """What storing `corpus` takes from the stored one with the same rows."""
    version = place.lineage.version(corpus.fingerprint) if place.lineage and place.is_certain else None
    if not version:
        return None
    old, new = version.least_changed, corpus.provenance.source
    stored = workspace.source_record(old.fingerprint)
    replaced = [f"name {quoted(old.name)}"] * (old.name != corpus.name)
    if stored and stored.files and new.files and stored.id != new.id:
        replaced.append(f"{'file' if len(stored.files) == 1 else 'files'} {listing(map(quoted, stored.files), 3)}")
        replaced += ["row ids"] * (stored.columns.get("id") != new.columns.get("id"))
    if not replaced:
        return None
    return Note(
        f"The same rows were stored before. These replace the old {listing(replaced)}; edits and runs stay.",
        code="replaces-stored",
    )
