"""Random draws built on `Random.random` alone, the one method whose results Python promises to keep."""

from collections.abc import Iterable, Sequence
from random import Random
from typing import TypeVar

T = TypeVar("T")


def choice(generator: Random, items: Sequence[T]) -> T:
    return items[int(generator.random() * len(items))]


def permutation(generator: Random, items: Iterable[T]) -> list[T]:
    return sorted(items, key=lambda _: generator.random())
