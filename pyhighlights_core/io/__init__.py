"""Files in and out: `open_source` reads the cells, `propose` finds the columns, `build_corpus` checks them."""

from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.io.building import build_corpus
from pyhighlights_core.io.opening import SourcePaths, dataset_id, open_source
from pyhighlights_core.io.options import ReadOptions

__all__ = ["ReadOptions", "dataset_id", "read_corpus"]


def read_corpus(source: SourcePaths, options: ReadOptions | None = None) -> Corpus:
    """A file, one file per split, a folder, an archive or `hf:ID` as a corpus. Its receipt notes what was noticed."""
    options = options or ReadOptions()
    return build_corpus(open_source(source, options), options)
