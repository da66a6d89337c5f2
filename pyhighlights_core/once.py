"""Results that are worked out once, with no thread waiting for work on another object."""

import threading
from collections.abc import Callable
from functools import wraps
from typing import Any, Generic, TypeVar, cast
from weakref import WeakKeyDictionary

_Work = TypeVar("_Work", bound=Callable[..., Any])
_Value = TypeVar("_Value")


def once(work: _Work) -> _Work:
    """Keeps each result for as long as the first argument lives, which the result must not refer to.

    A caller waits only for the same work on the same arguments.
    """
    slots: WeakKeyDictionary[Any, dict[Any, tuple[threading.Lock, list[Any]]]] = WeakKeyDictionary()

    @wraps(work)
    def kept(owner: Any, *arguments: Any) -> Any:
        lock, result = slots.setdefault(owner, {}).setdefault(arguments, (threading.Lock(), []))
        with lock:
            if not result:
                result.append(work(owner, *arguments))
        return result[0]

    return cast(_Work, kept)


class cached_property(Generic[_Value]):
    """As in Python 3.12. Before that, the standard one holds one lock for all objects of a class."""

    def __init__(self, compute: Callable[[Any], _Value]) -> None:
        self._compute, self.__doc__ = compute, compute.__doc__

    def __get__(self, owner: Any, kind: type | None = None) -> _Value:
        if owner is None:
            return cast(_Value, self)
        return cast(_Value, vars(owner).setdefault(self._compute.__name__, self._compute(owner)))
