"""Work side by side, in threads: NumPy, SciPy and Arrow release the interpreter's lock.

No pool is shared, so no audit queues behind another. What is computed never depends on the number of cores.
"""

import importlib
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager
from functools import cache
from itertools import chain, islice
from typing import Any, TypeVar

from joblib import cpu_count
from threadpoolctl import threadpool_limits

_SWITCH_SECONDS = 0.0002
_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


@cache
def cores() -> int:
    """Those that this process may use, also in a container."""
    return int(cpu_count())


def start(work: Callable[..., _Result], *arguments: Any) -> Future[_Result]:
    """In a daemon thread, so that Ctrl+C does not wait for it."""
    future: Future[_Result] = Future()

    def run() -> None:
        try:
            future.set_result(work(*arguments))
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future


def in_parallel(work: Callable[[_Item], _Result], items: Iterable[_Item], most: int = 8) -> Iterator[_Result]:
    """As `map`, with a core for each item. `most` at a time bounds the memory."""
    items = iter(items)
    first = list(islice(items, min(cores(), most)))
    if len(first) < 2:
        yield from map(work, chain(first, items))
        return
    started = deque(start(work, item) for item in first)
    while started:
        result = started.popleft().result()
        started.extend(start(work, item) for item in islice(items, 1))
        yield result


class _SideBySide:
    def __init__(self) -> None:
        self._lock, self._audits, self._limit = threading.Lock(), 0, ExitStack()

    @contextmanager
    def __call__(self) -> Iterator[None]:
        """Keeps BLAS to one thread until the last audit ends: its own threads would change the order of its sums."""
        with self._lock:
            if not self._audits:
                # It brings all of SciPy that the checks use, whose circular imports can fail in two threads at once.
                importlib.import_module("scipy.stats")
                self._limit.enter_context(threadpool_limits(1, "blas"))
                # Or a thread that comes back from each short step in NumPy waits 5 ms for one that runs Python.
                self._limit.callback(sys.setswitchinterval, sys.getswitchinterval())
                sys.setswitchinterval(_SWITCH_SECONDS)
            self._audits += 1
        try:
            yield
        finally:
            with self._lock:
                self._audits -= 1
                if not self._audits:
                    self._limit.close()


side_by_side = _SideBySide()
