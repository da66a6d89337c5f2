"""Files in and out: `open_source` reads the cells, `propose` finds the columns, `build_corpus` checks them."""

from typing import cast

from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.io.building import build_corpus
from pyhighlights_core.io.frames import Frames, frames_source, is_in_memory
from pyhighlights_core.io.opening import SourcePaths, dataset_id, open_source
from pyhighlights_core.io.options import ReadOptions

__all__ = ["ReadOptions", "dataset_id", "read_corpus"]


def read_corpus(source: SourcePaths | Frames, options: ReadOptions | None = None) -> Corpus:
    """Files, a folder, an archive, `hf:ID` or tables in memory as a corpus. Its receipt notes what was noticed."""
    options = options or ReadOptions()
    cells = (
        frames_source(source, options.split_map)
        if is_in_memory(source)
        else open_source(cast(SourcePaths, source), options)
    )
    return build_corpus(cells, options)
