"""Corpora that need no file of the user's: the generated ones and the published ones."""

from pyhighlights_core.datasets.base import HighlightLoader
from pyhighlights_core.datasets.builtins import BUILTINS, PUBLISHED, builtin, builtin_name
from pyhighlights_core.datasets.download import fetch_archive
from pyhighlights_core.datasets.eraser import ERASERLoader, MoviesLoader
from pyhighlights_core.datasets.hatexplain import HateXplainLoader
from pyhighlights_core.datasets.r2a import R2A_SHA256, BeerLoader, HotelLoader, R2ALoader
from pyhighlights_core.datasets.toy import ToyLoader

__all__ = [
    "BUILTINS",
    "PUBLISHED",
    "R2A_SHA256",
    "BeerLoader",
    "ERASERLoader",
    "HateXplainLoader",
    "HighlightLoader",
    "HotelLoader",
    "MoviesLoader",
    "R2ALoader",
    "ToyLoader",
    "builtin",
    "builtin_name",
    "fetch_archive",
]
