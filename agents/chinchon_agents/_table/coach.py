"""Hints and reviews for a person who plays."""

import threading
import traceback
from collections.abc import Callable
from typing import Any

import chinchon_env as ce

from .._analysis.advice import Advice, advise
from .._analysis.pages import advice_data, review_page
from .._analysis.review import Review, review

AGENT = "master"


def hint_for(position: ce.Position) -> Advice:
    """Its seed is not the match's, so it says nothing of the deal."""
    return advise(AGENT, position, seed=0)


def review_of(record: ce.MatchRecord, progress: bool | Callable[[float], None]) -> Review:
    return review(record, agent=AGENT, progress=progress)


class _Cancelled(Exception):
    pass


class Coach:
    """A table's hints and reviews, which take seconds and so must hold nothing else up."""

    def __init__(self) -> None:
        self.review_html: str | None = None
        self.threads: list[threading.Thread] = []
        self._hinting = threading.Lock()
        self._hints: dict[str, dict[str, Any]] = {}
        self._reviews: dict[str, dict[str, Any]] = {}  # by match: at most the one that is wanted

    def hint(self, position: ce.Position, moment: str) -> dict[str, Any]:
        """Requests for one `moment` share the work."""
        with self._hinting:
            if moment not in self._hints:
                self._hints = {moment: advice_data(hint_for(position))}
            return self._hints[moment]

    def review_status(self, match: str) -> dict[str, Any] | None:
        """The `stage`, which is "running", "ready" or "failed", and the `fraction` done."""
        return dict(self._reviews.get(match, {})) or None

    def start_review(self, record: ce.MatchRecord, match: str) -> None:
        if self._reviews.get(match, {}).get("stage") not in ("running", "ready"):
            self._reviews = {match: {"stage": "running", "fraction": 0}}
            thread = threading.Thread(target=self._review, args=(record, match, self._reviews[match]), daemon=True)
            self.threads = [thread, *filter(threading.Thread.is_alive, self.threads)]
            thread.start()

    def cancel_review(self) -> None:
        self._reviews = {}

    def _review(self, record: ce.MatchRecord, match: str, status: dict[str, Any]) -> None:
        def progress(fraction: float) -> None:
            if match not in self._reviews:
                raise _Cancelled
            status["fraction"] = round(fraction, 2)

        try:
            self.review_html = review_page(review_of(record, progress), table="/")
            status["stage"] = "ready"
        except _Cancelled:
            pass
        except Exception:
            traceback.print_exc()
            status["stage"] = "failed"
