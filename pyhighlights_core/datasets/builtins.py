"""The corpora that can be opened by name."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pyhighlights_core.corpus.corpus import Corpus
from pyhighlights_core.corpus.votes import with_majority
from pyhighlights_core.datasets.base import HighlightLoader
from pyhighlights_core.datasets.demo import DemoLoader, ShortcutDemoLoader
from pyhighlights_core.datasets.download import Progress
from pyhighlights_core.datasets.eraser import ERASERLoader, MoviesLoader
from pyhighlights_core.datasets.hatexplain import HateXplainLoader
from pyhighlights_core.datasets.r2a import R2A_SHA256, R2A_URL, BeerLoader, HotelLoader
from pyhighlights_core.datasets.toy import ToyLoader
from pyhighlights_core.errors import InputError
from pyhighlights_core.io.files import digest
from pyhighlights_core.wording import count, listing, quoted


@dataclass(frozen=True)
class Published:
    title: str
    summary: str
    megabytes: int
    loader: type[HighlightLoader]
    files: dict[str, str]
    """Each file's address and digest, in the order of the loader's `url` and `divisions_url`."""


def _r2a(loader: type[HighlightLoader], title: str, training_rows: int) -> Published:
    summary = f"{training_rows:,} training reviews, and 200 test reviews with highlights. Bao et al., 2018."
    return Published(title, summary, 162, loader, {R2A_URL: R2A_SHA256})


PUBLISHED = {
    "movies": Published(
        "Film reviews (ERASER)",
        "1,999 long reviews, negative or positive, with highlights. DeYoung et al., 2020.",
        4,
        MoviesLoader,
        {MoviesLoader.URL.format(task="movies"): MoviesLoader.SHA256},
    ),
    "hatexplain": Published(
        "Hate speech (HateXplain)",
        "About 20,000 posts, each labelled by three people. Contains slurs. Mathew et al., 2021.",
        13,
        HateXplainLoader,
        {
            HateXplainLoader.URL: HateXplainLoader.SHA256,
            HateXplainLoader.DIVISIONS_URL: HateXplainLoader.DIVISIONS_SHA256,
        },
    ),
    "beer0": _r2a(BeerLoader, "Beer reviews: appearance", 32_276),
    "beer1": _r2a(BeerLoader, "Beer reviews: aroma", 28_984),
    "beer2": _r2a(BeerLoader, "Beer reviews: palate", 25_748),
    "hotel_Location": _r2a(HotelLoader, "Hotel reviews: location", 14_472),
    "hotel_Service": _r2a(HotelLoader, "Hotel reviews: service", 101_484),
    "hotel_Cleanliness": _r2a(HotelLoader, "Hotel reviews: cleanliness", 150_098),
}
_DEMOS = {loader.name: loader for loader in (DemoLoader, ShortcutDemoLoader)}
BUILTINS = (*_DEMOS, "toy", *PUBLISHED)


def builtin_name(word: str) -> str | None:
    """The built-in name that `word` is, in any letter case. ERASER's query tasks count, to be refused with a reason."""
    return next((name for name in (*BUILTINS, *ERASERLoader.QUERY_TASKS) if name.lower() == word.lower()), None)


def builtin(
    name: str, files: Sequence[str | Path] = (), directory: Path | None = None, progress: Progress | None = None
) -> Corpus:
    """The corpus of that name. `files` are a published corpus's own, fetched by the user in place of a download."""
    known = builtin_name(name)
    if known is None:
        raise InputError(
            f"There is no built-in corpus {quoted(name)}. There are {listing(BUILTINS, len(BUILTINS))}.",
            code="unknown-corpus",
        )
    loader: HighlightLoader
    if known in PUBLISHED:
        task: dict[str, Any] = {} if known == "hatexplain" else {"task": known}
        loader = PUBLISHED[known].loader(
            directory=directory, progress=progress, **task, **_source_arguments(known, files)
        )
    elif known in ERASERLoader.QUERY_TASKS:
        loader = ERASERLoader(known)
    elif files:
        raise InputError(f"{known} is generated, so it takes no file.", code="unexpected-file")
    else:
        loader = _DEMOS[known]() if known in _DEMOS else ToyLoader({"train": 2000, "val": 400, "test": 400})
    corpus = with_majority(loader.corpus())
    return dataclasses.replace(corpus, receipt=corpus.receipt.model_copy(update={"source": {"builtin": known}}))


def _source_arguments(name: str, files: Sequence[str | Path]) -> dict[str, Any]:
    """The loader's addresses and digests, with the user's files in place of the addresses."""
    expected = PUBLISHED[name].files
    sources: list[str | Path] = list(expected)
    if files:
        paths = [Path(file).expanduser() for file in files]
        if missing := [path for path in paths if not path.is_file()]:
            raise InputError(f"There is no file {missing[0]}.", code="missing-file")
        if len(paths) != len(expected):
            raise InputError(
                f"{name} comes as {count(len(expected), 'file')}: {listing(expected)}.", code="wrong-file-count"
            )
        # By content, so that their order and names do not matter. The loader refuses an unknown file.
        found = {digest(path): path for path in paths}
        unknown = [path for sha256, path in found.items() if sha256 not in expected.values()] or paths
        sources = [found.get(sha256, unknown[0]) for sha256 in expected.values()]
    arguments: dict[str, Any] = {}
    for prefix, source, sha256 in zip(("", "divisions_"), sources, expected.values(), strict=False):
        arguments |= {f"{prefix}url": source, f"{prefix}sha256": sha256}
    return arguments
