"""The browser's table, without the HTTP: one match at a time, which any number of tabs may show and move in.

Until a match is recorded, all that a page learns of its cards comes from `record.page(seat=YOU)`, and from advice on
the person's `Position`.
"""

import errno
import secrets
import threading
import time
from importlib import resources
from typing import Any

from chinchon_env.plumbing import Refusal, complain, whole_number

from .._analysis.pages import WEB
from .._loading import load
from .._players.agent import AgentError
from .coach import Coach
from .matches import key_of
from .opponents import LADDER
from .rule_sets import offer, rule_sets
from .session import YOU, Session
from .store import MatchStore

_FOLDERS = WEB, resources.files(__package__) / "web"
_SECONDS_TO_THINK = 15  # after which the page says that the bot is slow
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

        session = store.load() or store.deal(options.against, options.rules)
        if (session.against, session.games.rules) == (options.against, options.rules):  # a wrong name is refused now
            session.opponent()
            bot = session.agent
        else:
            bot = load(options.against, rules=options.rules)
        self._rule_sets = rule_sets(options.rules)
        self._offers = [offer(rules, None if options.against in LADDER else bot) for rules in self._rule_sets]
        with self._lock:
            self._sit_down(session)

    def notices(self) -> list[str]:
        """What the terminal is to say of the match that was left, as the page does."""
        against = self.session.against
        notices = {
            f"Your match against {against} goes on where you left it.": self.session.joined and not self._absent,
            f"To go on with the match that you left, start the table with --against {against}": self._absent,
            f"The policy file of {against} was replaced, and the new one plays on.": self.session.replaced,
            "The match was begun with other options. These apply once you choose New match.": self._store.unasked,
        }
        return [notice for notice, holds in notices.items() if holds]

    def html(self, *, lost: bool = False) -> str:
        """`lost` is for an address at which there is nothing."""
        with self._lock:
            page, status = self._page, self._status()
        return str(page.html(main="table", folders=_FOLDERS, extra={"status": status, "lost": lost}))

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

    def new_match(self, ticket: object, opponent: object, rules: object) -> None:
        """`opponent` and `rules` are places in the lists that the page was given."""
        against = self._opponents[whole_number("opponent", opponent, 0, len(self._opponents) - 1)]
        chosen = whole_number("rules", self._next_rules if rules is None else rules, 0, len(self._rule_sets) - 1)
        if against not in LADDER and not self._offers[chosen]["ownBotFits"]:
            raise Refusal("that bot cannot play with that deck")
        with self._lock:
            if not str(ticket).startswith(f"{self._match}."):
                raise Stale("another match has begun already")
            if self._in_progress:
                self._store.owe(self.session)
            self._sit_down(self._store.deal(against, self._rule_sets[chosen]))

    def retry(self, ticket: object) -> None:
        """Ask a bot that failed once more."""
        with self._lock:
            self._check(ticket)
            if self._bot_failed:
                self._wake_bot()

    def hint(self, ticket: object) -> Data:
        with self._lock:
            self._check(ticket)
            position = self.session.position
        return self._coach.hint(position, str(ticket))

    def matches(self) -> list[Data]:
        """Those of the record, newest first. The match in progress is not among them, so its cards stay hidden."""
        return [
            {
                "key": key,
                "players": match.players,
                "scores": match.scores,
                "winner": match.winner,
                "result": match.result,
            }
            for key, match in reversed(self._store.recorded().items())
        ]

    def match_html(self, key: str, reviewed: bool) -> str | None:
        """A recorded match's replay or its review. Until the review is ready, the replay shows how far that has got."""
        if (match := self._store.recorded().get(key)) is None:
            return None
        if reviewed and (html := self._coach.review(match, key).html):
            return html
        return str(match.page().html(main="recorded", folders=_FOLDERS, extra={"key": key, "reviewing": reviewed}))

    def review_progress(self, key: str) -> Data:
        """A review that is not `running` and has not `failed` is to be asked for again."""
        work = self._coach.reviews.get(key)
        return {"running": not work.html, "fraction": work.fraction, "failed": work.failed} if work else {}

    def close(self) -> list[str]:
        """Stop, with a last try at whatever could not be saved. Returns the records of what still is not."""
        with self._lock:
            self._match, self._coach.stopped = "", True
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

    @property
    def _absent(self) -> bool:
        """A name in a file is not reason enough to run a module."""
        return self.session.against not in self._opponents

    @property
    def _next_rules(self) -> int:
        """The place of those that a new match has unless others are chosen: the player's last, or the command's."""
        rules = self.session.games.rules
        chosen = rules in self._rule_sets and not self._store.unasked
        return self._rule_sets.index(rules if chosen else self._store.options.rules)

    def _check(self, ticket: object) -> None:
        if ticket != self._ticket:
            raise Stale("the match has moved on")

    def _status(self) -> Data:
        return {
            "match": self._match,
            "ticket": self._ticket,
            "opponents": self._opponents,
            "against": self.session.against,
            "ruleSets": self._offers,
            "nextRules": self._next_rules,
            "unasked": self._store.unasked,
            "botFault": "absent" if self._absent else "failed" if self._bot_failed else None,
            "slow": self.session.mover == 1 - YOU and time.monotonic() - self._moved_at > _SECONDS_TO_THINK,
            "replaced": self.session.replaced,
            "diskFault": self._disk_fault,
            "key": self._key,
        }

    def _sit_down(self, session: Session) -> None:
        self.session, self._match = session, secrets.token_hex(8)
        self._moved()
        self._wake_bot()

    def _moved(self) -> None:
        record, self._moved_at = self.session.record(), time.monotonic()
        self._page, self._key = record.page(seat=YOU), key_of(record) if self.session.mover < 0 else None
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
            self._disk_fault = errno.errorcode.get(error.errno or 0, "EIO")  # which the page puts into words

    def _wake_bot(self) -> None:
        self._bot_failed = False
        if self.session.mover == 1 - YOU and not self._absent:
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
                    self._bot_failed = True
                    return
                session.make(action)
                self._moved()
                if session.mover != 1 - YOU:
                    return
