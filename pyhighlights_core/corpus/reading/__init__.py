"""Users' files as a corpus."""

from pyhighlights_core.corpus.reading.options import ReadOptions

__all__ = ["ReadOptions"]
