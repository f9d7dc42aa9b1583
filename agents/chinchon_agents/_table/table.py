"""The browser's table, without the HTTP: one match at a time, which any number of tabs may show and move in.

All that a page learns of the cards comes from `record.page(seat=YOU)`, and from advice on the person's `Position`.
"""

import secrets
import threading
from importlib import resources
from typing import Any

from chinchon_env.plumbing import Refusal, complain, whole_number

from .._analysis.pages import WEB
from .._loading import load
from .._players.agent import AgentError
from .coach import Coach
from .session import YOU, Session
from .store import MatchStore

LADDER = ("random", "greedy", "lookahead", "search", "champion", "master")
_SECONDS_TO_STOP = 2  # after which a bot that is still thinking is left behind

Data = dict[str, Any]


class Stale(Refusal):
    """A request about a moment of the match that has passed."""


class Table:
    """Every request carries the `ticket` of the state that its page showed, so that none can act twice, or too late."""

    def __init__(self, store: MatchStore) -> None:
        """A match that was left goes on as it was, even if the options have changed since."""
        self._store, self._lock, self._coach, options = store, threading.Lock(), Coach(), store.options
        self._opponents = list(dict.fromkeys([*LADDER, options.against]))
        self._bots: list[threading.Thread] = []
        self._disk_fault: str | None = None

        session = store.load() or store.deal(options.against)
        if session.against == options.against:  # a wrong name is refused now
            session.opponent()
        else:
            load(options.against, rules=options.rules)
        with self._lock:
            self._sit_down(session)

    def html(self) -> str:
        with self._lock:
            page, status = self._page, self._status()
        folders = WEB, resources.files(__package__) / "web"
        return str(page.html(main="table", folders=folders, extra={"status": status}))

    def state(self, match: str | None = None, since: int = 0) -> Data:
        """The match as the person knows it. A page that has `since` steps of this `match` is sent only the rest."""
        with self._lock:
            page, status = self._page, self._status()
        since = since if match == status["match"] else 0
        return {"status": status, "since": since, "match": page.data(since=since)}

    def move(self, ticket: object, move: Any) -> None:
        with self._lock:
            self._check(ticket)
            self.session.move(move)
            self._moved()
            self._wake_bot()

    def new_match(self, ticket: object, opponent: object) -> None:
        """`opponent` is a place in the list that the page was given."""
        against = self._opponents[whole_number("opponent", opponent, 0, len(self._opponents) - 1)]
        with self._lock:
            if not str(ticket).startswith(f"{self._match}."):
                raise Stale("another match has begun already")
            if self._in_progress:
                self._store.owe(self.session)
            self._coach.cancel_review()
            self._sit_down(self._store.deal(against))

    def retry(self, ticket: object) -> None:
        """Ask a bot that failed once more."""
        with self._lock:
            self._check(ticket)
            if self._bot_fault == "failed":
                self._wake_bot()

    def hint(self, ticket: object) -> Data:
        with self._lock:
            self._check(ticket)
            position = self.session.position
        return self._coach.hint(position, str(ticket))

    def review(self, ticket: object) -> None:
        with self._lock:
            self._check(ticket)
            if self.session.mover >= 0:
                raise Refusal("a review shows both hands, so it must wait for the end of the match")
            self._coach.start_review(self.session.record(), self._match)

    def review_html(self) -> str | None:
        """The page of the last review that was finished."""
        return self._coach.review_html

    def close(self) -> list[str]:
        """Stop, with a last try at whatever could not be saved. Returns the records of what still is not."""
        with self._lock:
            self._match = ""
            self._coach.cancel_review()
            if self._disk_fault:
                self._save()
            in_progress = [self.session.record().to_json()] * self._in_progress
            unsaved = [*self._store.owed, *in_progress] if self._disk_fault else []
        for thread in (*self._bots, *self._coach.threads):
            thread.join(_SECONDS_TO_STOP)
        return unsaved

    @property
    def _ticket(self) -> str:
        return f"{self._match}.{len(self.session.actions)}"

    @property
    def _in_progress(self) -> bool:
        return self.session.joined and self.session.mover >= 0

    def _check(self, ticket: object) -> None:
        if ticket != self._ticket:
            raise Stale("the match has moved on")

    def _status(self) -> Data:
        return {
            "match": self._match,
            "ticket": self._ticket,
            "opponents": self._opponents,
            "against": self.session.against,
            "nextRules": self._store.options.rules.describe(),
            "unasked": self._store.unasked,
            "botFault": self._bot_fault,
            "diskFault": self._disk_fault,
            "review": self._coach.review_status(self._match),
        }

    def _sit_down(self, session: Session) -> None:
        self.session, self._match = session, secrets.token_hex(8)
        self._moved()
        self._wake_bot()

    def _moved(self) -> None:
        self._page = self.session.record().page(seat=YOU)
        if self.session.mover < 0:
            self._store.owe(self.session)
        self._save()

    def _save(self) -> None:
        try:
            self._store.save(self.session if self.session.mover >= 0 else None)
            self._disk_fault = None
        except OSError as error:
            if not self._disk_fault:
                complain(f"The match cannot be saved in {error.filename}: {error.strerror}. Each move tries again.")
            self._disk_fault = error.strerror or type(error).__name__

    def _wake_bot(self) -> None:
        self._bot_fault: str | None = None
        if self.session.against not in self._opponents:  # a name in a file is not reason enough to run a module
            self._bot_fault = "absent"
        elif self.session.mover == 1 - YOU:
            bot = threading.Thread(target=self._play_bot, args=(self.session, self._match), daemon=True)
            self._bots = [bot, *filter(threading.Thread.is_alive, self._bots)]
            bot.start()

    def _play_bot(self, session: Session, match: str) -> None:
        """Move until it is the person's turn. The lock is free while the bot thinks, however long that takes."""
        while True:
            try:
                action = session.think()
            except AgentError as error:
                complain(error)  # and not to the page, since the cause may name the bot's cards
                action = None
            with self._lock:
                if match != self._match:
                    return
                if action is None:
                    self._bot_fault = "failed"
                    return
                session.make(action)
                self._moved()
                if session.mover != 1 - YOU:
                    return
