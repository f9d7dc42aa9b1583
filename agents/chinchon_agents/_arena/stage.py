"""What the batches of one run share: the agents' processes, and a watch on whoever keeps the others waiting."""

import threading
import time
from collections.abc import Callable
from typing import Self

from chinchon_env.plumbing import complain

from .children import Child

PATIENCE, _AGAIN = 10.0, 30.0  # seconds until a wait is told, and between two tellings
_MOST_IDLE = 8  # processes beyond one for each match in play, as a league has many agents


class Ended(BaseException):
    """The run is over, so a match on another thread goes no further."""


class Stage:
    def __init__(self, concurrency: int = 1) -> None:
        self.concurrency = concurrency
        self.turn = threading.Lock()  # for an agent that matches share
        self.waits: dict[object, tuple[float, Callable[[float], str]]] = {}  # since when, and how to tell it
        self.ended = threading.Event()
        self._lock, self._most_idle = threading.Lock(), 2 * concurrency + _MOST_IDLE
        self._children: list[Child] = []
        self._idle: list[tuple[str, Child]] = []
        threading.Thread(target=self._watch, daemon=True).start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self.ended.set()
        for child in self._children:
            child.close()

    def _watch(self) -> None:
        pause = PATIENCE / 10
        while not self.ended.wait(pause):
            since, tell = min([*self.waits.values()], key=lambda wait: wait[0], default=(time.monotonic(), str))
            pause = _AGAIN if (waited := time.monotonic() - since) >= PATIENCE else PATIENCE / 10
            if waited >= PATIENCE:
                complain(tell(waited))

    def adopt(self, child: Child) -> Child:
        with self._lock:
            if not self.ended.is_set():
                self._children = [*(one for one in self._children if not one.closed), child]
                return child
        child.close()
        raise Ended

    def take(self, token: str) -> Child | None:
        """An idle process of one agent."""
        with self._lock:
            places = [place for place, (own, _) in enumerate(self._idle) if own == token]
            return self._idle.pop(places[-1])[1] if places else None

    def put_back(self, token: str, child: Child) -> None:
        with self._lock:
            self._idle += [(token, child)] * (not child.closed)
            if len(self._idle) > self._most_idle:
                self._idle.pop(0)[1].close()
