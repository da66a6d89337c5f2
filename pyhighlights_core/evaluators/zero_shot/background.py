"""A question about one text, answered off the page's thread by a model that stays in memory.

A run would load the model anew for every try, and leave a corpus and a run behind each time.
"""

import queue
import threading
from concurrent.futures import CancelledError, Future, wait
from functools import cache

from pyhighlights_core.errors import InputError
from pyhighlights_core.evaluators.zero_shot.one_text import TextQuestion, TextScores
from pyhighlights_core.notes import Hint


class Asking:
    """One thread serves every session in turn, so that many visitors take no more memory or cores than one."""

    def __init__(self, question: TextQuestion) -> None:
        self.question, self.share, self.doing = question, 0.0, "Waiting for its turn…"
        self._future: Future[TextScores] = Future()
        self._withdrawn = False
        _questions().put(self)

    def withdraw(self) -> None:
        """A model that is loading goes on, and is there for the next question."""
        self._withdrawn = True

    def is_over(self, seconds: float = 0) -> bool:
        return bool(wait([self._future], seconds).done)

    def scores(self) -> TextScores:
        return self._future.result()

    def _advance(self, done: int, total: int, doing: str = "Scoring the labels…") -> None:
        if self._withdrawn:
            raise CancelledError
        self.share, self.doing = done / total, doing

    def _work(self) -> None:
        try:
            self._advance(0, 1, "Loading the model. The first time it is downloaded, which can take minutes…")
            self._future.set_result(self.question.score_labels(self._advance))
        except (InputError, OSError, CancelledError) as error:
            self._future.set_exception(error)
        except Exception as error:
            advice = Hint("Try another model, or the CPU.", "device", "cpu")
            text = f"The model stopped on {type(error).__name__}: {error}."
            self._future.set_exception(InputError(text, advice, code="unexpected-error"))


@cache
def _questions() -> queue.SimpleQueue[Asking]:
    waiting: queue.SimpleQueue[Asking] = queue.SimpleQueue()

    def serve() -> None:
        while True:
            waiting.get()._work()

    # A daemon, so that a download does not keep the app from stopping.
    threading.Thread(target=serve, daemon=True).start()
    return waiting
