"""Hints and reviews for a person who plays."""

import dataclasses
import threading
import traceback
from collections.abc import Callable
from typing import Any

import chinchon_env as ce

from .._analysis.advice import Advice, advise
from .._analysis.pages import advice_data, review_page
from .._analysis.review import Review, review

AGENT = "master"
_MOST_REVIEWS = 16  # that are kept. Another is worked out again, and comes out the same


def hint_for(position: ce.Position) -> Advice:
    """Its seed is not the match's, so it says nothing of the deal."""
    return advise(AGENT, position, seed=0)


def review_of(record: ce.MatchRecord, progress: bool | Callable[[float], None]) -> Review:
    return review(record, agent=AGENT, progress=progress)


class _Cancelled(Exception):
    pass


@dataclasses.dataclass
class Reviewing:
    fraction: float = 0
    html: str | None = None
    failed: bool = False


class Coach:
    """A table's hints and reviews, which take seconds and so must hold nothing else up."""

    def __init__(self) -> None:
        self.threads: list[threading.Thread] = []
        self.reviews: dict[str, Reviewing] = {}  # by the match's key
        self.stopped = False
        self._hinting, self._starting, self._reviewing = threading.Lock(), threading.Lock(), threading.Lock()
        self._hints: dict[str, dict[str, Any]] = {}

    def hint(self, position: ce.Position, moment: str) -> dict[str, Any]:
        """Requests for one `moment` share the work."""
        with self._hinting:
            if moment not in self._hints:
                self._hints = {moment: advice_data(hint_for(position))}
            return self._hints[moment]

    def review(self, record: ce.MatchRecord, key: str) -> Reviewing:
        """Start on a match's review, unless that is done or under way. Reviews wait for each other."""
        with self._starting:
            if key not in self.reviews or self.reviews[key].failed:
                self.reviews = dict([*self.reviews.items()][-_MOST_REVIEWS:]) | {key: Reviewing()}
                thread = threading.Thread(target=self._review, args=(record, self.reviews[key]), daemon=True)
                self.threads = [thread, *filter(threading.Thread.is_alive, self.threads)]
                thread.start()
            return self.reviews[key]

    def _review(self, record: ce.MatchRecord, work: Reviewing) -> None:
        def progress(fraction: float) -> None:
            if self.stopped:
                raise _Cancelled
            work.fraction = round(fraction, 2)

        try:
            with self._reviewing:
                work.html = review_page(review_of(record, progress), table="/")
        except _Cancelled:
            pass
        except Exception:
            traceback.print_exc()
            work.failed = True
