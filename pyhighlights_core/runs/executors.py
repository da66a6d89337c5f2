"""Where a run's independent tasks are carried out: in this process, on its other cores, or on a Ray cluster.

A task is a picklable call that yields messages. It touches no workspace, so a cluster needs no shared folder:
whoever reads the messages stores them.
"""

import os
import threading
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextvars import ContextVar
from typing import Any, Literal, TypeVar

from pyhighlights_core.errors import InputError
from pyhighlights_core.extras import require
from pyhighlights_core.runs.processes import ProcessPool

Executor = Literal["local", "ray"]
Key = TypeVar("Key", bound=Hashable)
Message = TypeVar("Message")

_MAX_ATTEMPTS = 4
_POLL_SECONDS = 1.0
_connect_lock = threading.Lock()

POOL: ContextVar[ProcessPool | None] = ContextVar("pool", default=None)
"""The worker sets it for a run whose tasks take one core each, if there is more than one such task and core."""


def require_executor(executor: Executor) -> None:
    if executor == "ray":
        require("A cluster", "ray")
        # Ray Client cannot stream a task's messages.
        if os.environ.get("RAY_ADDRESS", "").startswith("ray://"):
            raise InputError(
                "A ray:// address cannot be used. Run Highlights Workbench on a node of the cluster, "
                "with RAY_ADDRESS=auto.",
                code="ray-client",
            )


def execute(
    keys: Iterable[Key],
    make_task: Callable[[Key], Callable[[], Iterator[Message]]],
    executor: Executor,
    while_waiting: Callable[[], None] = lambda: None,
    use_gpu: bool = True,
) -> Iterator[tuple[Key, Message]]:
    """Every task's messages, as they come. `while_waiting` may raise to stop the tasks.

    When a cluster's worker dies, `make_task` is asked again, so the new task can start from what has been stored.
    """
    if executor == "ray":
        yield from _on_ray(keys, make_task, while_waiting, use_gpu)
    elif pool := POOL.get():
        yield from pool.execute(keys, make_task, while_waiting)
    else:
        yield from ((key, message) for key in keys for message in make_task(key)())


def _call(task: Callable[[], Iterator[Any]]) -> Iterator[Any]:
    yield from task()


def _on_ray(
    keys: Iterable[Key],
    make_task: Callable[[Key], Callable[[], Iterator[Message]]],
    while_waiting: Callable[[], None],
    use_gpu: bool,
) -> Iterator[tuple[Key, Message]]:
    require_executor("ray")
    import ray

    with _connect_lock:
        if not ray.is_initialized():
            # Joins the cluster that RAY_ADDRESS names, or starts one on this computer.
            ray.init(include_dashboard=False, log_to_driver=False)
    remote = ray.remote(num_gpus=int(use_gpu and "GPU" in ray.cluster_resources()), max_retries=0)(_call)
    # Ray hands each waiting task to whichever worker is free, so a faster device takes more of them.
    streams = {remote.remote(make_task(key)): key for key in keys}
    deaths: Counter[Key] = Counter()
    try:
        while streams:
            while_waiting()
            ready, _ = ray.wait(list(streams), timeout=_POLL_SECONDS)
            for stream in ready:
                key = streams[stream]
                try:
                    yield key, ray.get(next(stream))
                except StopIteration:
                    del streams[stream]
                except ray.exceptions.RayTaskError as error:
                    raise error.cause from error
                except ray.exceptions.RayError as error:
                    del streams[stream]
                    deaths[key] += 1
                    if deaths[key] == _MAX_ATTEMPTS:
                        raise InputError(
                            f"A cluster worker died {_MAX_ATTEMPTS} times on one task: {error}", code="worker-died"
                        ) from error
                    streams[remote.remote(make_task(key))] = key
    finally:
        for stream in streams:
            ray.cancel(stream)
