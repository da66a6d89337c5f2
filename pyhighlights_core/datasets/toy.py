"""A generated control corpus: strings of letters whose class is decided by known patterns."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path, PurePosixPath
from random import Random
from typing import Any
from urllib.parse import urlsplit

import pandas as pd

from pyhighlights_core.corpus.corpus import COLUMNS, make_frame, reset_sample_ids
from pyhighlights_core.corpus.rows import is_list
from pyhighlights_core.datasets.base import HighlightLoader, choice, permutation
from pyhighlights_core.datasets.download import cached_path, fetch_archive, fetch_file, is_remote
from pyhighlights_core.errors import InputError
from pyhighlights_core.io.corpus_folder import read_frame
from pyhighlights_core.io.files import refuse_pickle
from pyhighlights_core.notes import Note
from pyhighlights_core.storage import replacing
from pyhighlights_core.wording import listing, quoted

_ARCHIVES = (".zip", ".tar", ".tar.gz", ".tgz")


class ToyLoader(HighlightLoader):
    """Generates a corpus, or reads the one at `url`. Each character is a token, and the patterns are the highlights.

    Args:
        sizes: Rows by split name. By default 64, 16 and 16. Classes are balanced.
        triggers: Per class, the pattern or patterns that all its texts hold.
        length: Characters a text.
        vocabulary_size: The number of filler letters. None of them is in a pattern.
        contaminations: Pieces of patterns a text, not highlighted, so that no piece gives a class away.
        min_chunk: The least length of such a piece.
        seed: Of the generated texts.
        url: The address or path of a saved corpus, bare or in an archive, to read in place of generating one.
        sha256: The digest that it must have. Required for an address.
        member: The corpus's file, if `url` is an archive.
        archive_name: What the kept download is called. By default as in `url`.
        train_ratio: In a file without a `split` column, the share of rows before the test split.
        val_ratio: The share of those that go to validation.
        split_seed: Of that choice.
        **kwargs: `directory` and `progress`, as for `HighlightLoader`.

    Raises:
        InputError: No corpus fits these settings.
    """

    ALPHABET = "abcdefghijklmnopqrstuvwxyz"
    ATTEMPTS = 100
    name = "toy"
    tokenizer = "characters"

    def __init__(
        self,
        sizes: Mapping[str, int] | None = None,
        triggers: Sequence[str | Sequence[str]] = ("aa", "bc"),
        length: int = 20,
        vocabulary_size: int = 20,
        contaminations: int = 0,
        min_chunk: int = 2,
        seed: int = 0,
        url: str | Path | None = None,
        sha256: str | None = None,
        member: str = "corpus.jsonl",
        archive_name: str | None = None,
        train_ratio: float = 0.8,
        val_ratio: float = 0.2,
        split_seed: int = 0,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.sizes = dict({"train": 64, "val": 16, "test": 16} if sizes is None else sizes)
        self.triggers = [(trigger,) if isinstance(trigger, str) else tuple(trigger) for trigger in triggers]
        self.length, self.contaminations, self.seed = length, contaminations, seed
        self.url, self.sha256, self.member, self.archive_name = url, sha256, member, archive_name
        self.train_ratio, self.val_ratio, self.split_seed = train_ratio, val_ratio, split_seed

        patterns = [pattern for trigger in self.triggers for pattern in trigger]
        self.filler = [letter for letter in self.ALPHABET if letter not in "".join(patterns)][:vocabulary_size]
        pieces = {
            pattern[start : start + width]
            for pattern in patterns
            for width in range(max(min_chunk, 1), len(pattern))
            for start in range(len(pattern) - width + 1)
        }
        self.chunks = sorted(piece for piece in pieces if not any(pattern in piece for pattern in patterns))
        if not (0 < train_ratio <= 1 and 0 <= val_ratio < 1):
            raise InputError(
                "train_ratio must be above 0 and at most 1, and val_ratio at least 0 and below 1.",
                code="invalid-option",
            )
        if url is None:
            self._check_settings(vocabulary_size, min_chunk)
            self.classes = tuple("+".join(trigger) for trigger in self.triggers)
            self.notes = (
                Note(
                    f"Generated: random letters, in which a pattern ({listing(self.classes, last='or')}) "
                    "decides the class and is the gold highlight. Nothing else goes with a class.",
                    code="generated",
                ),
            )

    def _check_settings(self, vocabulary_size: int, min_chunk: int) -> None:
        if len(self.triggers) < 2 or not all(self.triggers):
            raise InputError("A toy corpus needs at least two classes, each with a trigger.", code="invalid-option")
        if any(pattern.split() != [pattern] for trigger in self.triggers for pattern in trigger):
            raise InputError(
                "A pattern is a string of characters such as 'aa': not empty, and without spaces.",
                code="invalid-option",
            )
        if vocabulary_size < 1 or len(self.filler) < vocabulary_size:
            spare = len(set(self.ALPHABET) - set(str(self.triggers)))
            raise InputError(
                f"vocabulary_size must be between 1 and {spare}, the letters that no trigger uses.",
                code="invalid-option",
            )
        if self.contaminations < 0 or any(size < 0 for size in self.sizes.values()):
            raise InputError("sizes and contaminations cannot be negative.", code="invalid-option")
        if self.contaminations and not self.chunks:
            raise InputError(
                f"Contaminations are pieces of patterns, but none has a piece of {min_chunk} characters.",
                code="invalid-option",
            )
        decoys = self.contaminations * (max(map(len, self.chunks), default=0) + 1)
        needed = max(len(" ".join(trigger)) for trigger in self.triggers) + decoys
        if self.length < needed:
            raise InputError(
                f"length is {self.length}, but the patterns, pieces and gaps need {needed} characters.",
                code="invalid-option",
            )

    def satisfied(self, text: str) -> set[int]:
        """The classes whose patterns all occur in `text`."""
        return {label for label, trigger in enumerate(self.triggers) if all(pattern in text for pattern in trigger)}

    def place(self, trigger: Sequence[str], generator: Random) -> tuple[list[str], list[int]]:
        """One text's tokens and highlights. Every arrangement that fits is equally likely."""
        patterns = [trigger] if isinstance(trigger, str) else trigger
        decoys = [(choice(generator, self.chunks), 0) for _ in range(self.contaminations)]
        runs = permutation(generator, [(pattern, 1) for pattern in patterns] + decoys)
        slack = self.length - sum(len(run) for run, _ in runs) - (len(runs) - 1)
        # Stars and bars: distinct cuts leave a filler between runs, so nothing is ever rejected for its position.
        cuts = sorted(permutation(generator, range(slack + len(runs)))[: len(runs)])
        tokens, mask = [choice(generator, self.filler) for _ in range(self.length)], [0] * self.length
        written = 0
        for cut, (run, flag) in zip(cuts, runs, strict=True):
            span = slice(cut + written, cut + written + len(run))
            tokens[span], mask[span] = run, [flag] * len(run)
            written += len(run)
        return tokens, mask

    def read(self) -> dict[str, pd.DataFrame]:
        """With a `url`, what it holds or an error: never a generated corpus in its place."""
        if self.url is not None:
            return self.divide(self.parse(_read_table(self.fetch())))
        generator = Random(self.seed)
        return {name: self._generate_split(size, generator) for name, size in self.sizes.items()}

    def _generate_split(self, size: int, generator: Random) -> pd.DataFrame:
        labels = permutation(generator, (row % len(self.triggers) for row in range(size)))
        samples = [self._sample(label, generator) for label in labels]
        tokens = [sample[0] for sample in samples]
        return make_frame(list(map("".join, tokens)), tokens, labels, [sample[1] for sample in samples])

    def _sample(self, label: int, generator: Random) -> tuple[list[str], list[int]]:
        for _ in range(self.ATTEMPTS):
            tokens, mask = self.place(self.triggers[label], generator)
            if self.satisfied("".join(tokens)) == {label}:
                return tokens, mask
        raise InputError(
            f"Every text of the class {quoted(self.classes[label])} also holds another class's trigger.",
            code="overlapping-triggers",
        )

    def save(self, path: str | Path) -> Path:
        """Write the corpus with a `split` column, for `url` to read back.

        Args:
            path: A .jsonl or .parquet file.

        Returns:
            That path.

        Raises:
            InputError: It has another suffix.
        """
        path = Path(path)
        if path.suffix not in (".jsonl", ".parquet"):
            raise InputError(
                f"{path.name}: a toy corpus is saved as .jsonl or .parquet, never as a pickle.",
                code="unsupported-format",
            )
        frame = pd.concat([frame.assign(split=name) for name, frame in self.load().items()], ignore_index=True)
        with replacing(path) as scratch:
            if path.suffix == ".parquet":
                frame.to_parquet(scratch, index=False)
            else:
                frame.to_json(scratch, orient="records", lines=True)
        return path

    def fetch(self) -> Path:
        """The corpus file: `url` itself, or `member` of the archive there. A download must be pinned."""
        if self.url is None:
            raise InputError("This toy corpus is generated: it has no url to fetch.", code="missing-option")
        if is_remote(self.url) and not self.sha256:
            raise InputError(
                f"Give the sha256 of {self.url}, so that a changed file cannot pass for this corpus.",
                code="missing-option",
            )
        given = PurePosixPath(urlsplit(str(self.url)).path) if is_remote(self.url) else Path(self.url)
        path = cached_path(self.directory, self.archive_name or given.name, self.url, self.sha256)
        if not path.name.endswith(_ARCHIVES):
            refuse_pickle(given.name)
            return fetch_file(self.url, path, self.sha256, self.progress)
        root = fetch_archive(self.url, path, path.with_name("unpacked"), self.sha256, self.progress)
        files = sorted(file for file in root.rglob("*") if file.is_file())
        if found := [file for file in files if file.as_posix().endswith(f"/{self.member}")]:
            return found[0]
        raise InputError(
            f"{given.name} holds no {self.member}. Set member to one of {listing(f.name for f in files)}.",
            code="missing-file",
        )

    def parse(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Convert a freshly read file. Override it for a corpus that has other columns.

        Args:
            frame: The file's rows.

        Returns:
            Them, starting with `sample_id`, `text`, `tokens`, `label` and `highlights`.

        Raises:
            InputError: A column is missing, has the wrong type, or does not fit the tokens.
        """
        if missing := [column for column in ("text", "label", "highlights") if column not in frame]:
            raise InputError(
                f"{self.url} has no column {listing(map(quoted, missing), last='or')}.", code="missing-column"
            )
        if not pd.api.types.is_integer_dtype(frame["label"]) or not pd.api.types.is_string_dtype(frame["text"]):
            raise InputError(
                f'{self.url}: every "label" must be a whole number, and every "text" a string.', code="wrong-layout"
            )
        if "tokens" not in frame:
            frame = frame.assign(tokens=frame["text"].map(list))
        for row, (tokens, mask) in enumerate(zip(frame["tokens"], frame["highlights"], strict=True), start=1):
            if is_list(mask) and len(mask) != len(tokens):
                raise InputError(
                    f"{self.url}, row {row}: the text has {len(tokens)} tokens but {len(mask)} 0/1 values.",
                    code="invalid-highlights",
                )
        return reset_sample_ids(frame)[[*COLUMNS, *(column for column in frame if column not in COLUMNS)]]

    def divide(self, frame: pd.DataFrame) -> dict[str, pd.DataFrame]:
        """The splits that `frame` names. Failing that, its tail is test, and validation is drawn from the rest."""
        if "split" in frame:
            return {
                str(name): reset_sample_ids(rows.drop(columns="split"))
                for name, rows in frame.groupby("split", sort=False)
            }
        head = int(len(frame) * self.train_ratio)
        val = set(Random(self.split_seed).sample(range(head), int(head * self.val_ratio)))
        rows = {"train": sorted(set(range(head)) - val), "val": sorted(val), "test": list(range(head, len(frame)))}
        return {name: reset_sample_ids(frame.iloc[positions]) for name, positions in rows.items()}


def _read_table(path: Path) -> pd.DataFrame:
    refuse_pickle(path.name)
    if path.suffix == ".parquet":
        return read_frame(path)
    try:
        return pd.DataFrame([dict(json.loads(line)) for line in path.read_bytes().splitlines() if line.strip()])
    except (ValueError, TypeError, RecursionError) as error:
        raise InputError(f"{path.name} is not JSON Lines with one object per text.", code="invalid-json") from error
