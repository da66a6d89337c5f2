"""Single-threaded tasks side by side on this computer's cores, each in a process of its own."""

import multiprocessing
import signal
import sys
import threading
import traceback
from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator
from multiprocessing.connection import Connection, wait
from typing import Any, TypeVar

import psutil

from pyhighlights_core.errors import InputError

Key = TypeVar("Key", bound=Hashable)
Message = TypeVar("Message")

_BYTES_PER_PROCESS = 2 * 2**30
_POLL_SECONDS = 0.1


def usable_cores() -> int:
    """Those that this process may run on, and that the free memory has room for."""
    from joblib import cpu_count

    return max(1, min(cpu_count(), psutil.virtual_memory().available // _BYTES_PER_PROCESS))


class ProcessPool:
    """At most `size` tasks at a time, whichever threads ask. A process a task, so cancelling one is ending it."""

    def __init__(self, size: int, preload: list[str]) -> None:
        self.size, self._free = size, threading.Semaphore(size)
        self._context: Any = multiprocessing.get_context("forkserver" if sys.platform == "linux" else "spawn")
        if sys.platform == "linux":
            from multiprocessing import forkserver

            # It imports them once for all tasks, while this process does the same for itself.
            self._context.set_forkserver_preload(preload)
            forkserver.ensure_running()

    def execute(
        self,
        keys: Iterable[Key],
        make_task: Callable[[Key], Callable[[], Iterator[Message]]],
        while_waiting: Callable[[], None],
    ) -> Iterator[tuple[Key, Message]]:
        waiting = deque(keys)
        running: dict[Any, tuple[Key, Any]] = {}
        try:
            while waiting or running:
                while_waiting()
                if waiting and self._free.acquire(timeout=0 if running else _POLL_SECONDS):
                    key = waiting.popleft()
                    try:
                        pipe, process = self._start(make_task(key))
                    except BaseException:
                        self._free.release()
                        raise
                    running[pipe] = key, process
                    continue
                for pipe in wait(list(running), _POLL_SECONDS) if running else ():
                    key, process = running[pipe]
                    kind, content = _receive(pipe)
                    if kind == "message":
                        yield key, content
                    elif kind == "error":
                        raise content
                    else:
                        self._end(pipe, running.pop(pipe)[1])
        finally:
            for pipe, (_, process) in running.items():
                self._end(pipe, process)

    def _start(self, task: Callable[[], Iterator[Any]]) -> tuple[Any, Any]:
        ours, theirs = self._context.Pipe(duplex=False)
        with theirs:
            process = self._context.Process(target=_send_messages, args=(task, theirs), daemon=True)
            process.start()
        return ours, process

    def _end(self, pipe: Any, process: Any) -> None:
        process.kill()
        process.join()
        pipe.close()
        self._free.release()


def _receive(pipe: Any) -> tuple[str, Any]:
    try:
        return pipe.recv()
    except (EOFError, OSError):
        text = "One of its processes was ended, as when memory runs out. Close other programs, then resume the run."
        raise InputError(text, code="worker-died") from None


def _send_messages(task: Callable[[], Iterator[Any]], pipe: Connection) -> None:
    """If the worker has died, the next message finds the pipe closed, and that ends this process too."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        for message in task():
            pipe.send(("message", message))
    except BrokenPipeError:
        return
    except Exception as error:
        if not isinstance(error, InputError):
            error.add_note(traceback.format_exc())
        pipe.send(("error", error))
    else:
        pipe.send(("end", None))
