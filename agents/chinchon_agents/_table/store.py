"""A table's series of matches, on disk: the one in progress beside the record, and the others in it, once each."""

import contextlib
import json
import os
from pathlib import Path
from typing import Any, NamedTuple

import filelock

import chinchon_env as ce
from chinchon_env.kernels.terms import stored_fields
from chinchon_env.plumbing import Refusal, append_lines, check_seed, derive_seed, whole_number, write_atomically

from ..stored import lock_record
from .matches import count_before_adding, key_of, lock_table, matches_in
from .opponents import LADDER, same_bot
from .session import Session

FORMAT = 1
_MOST_SEED = 2**128 - 1


class Options(NamedTuple):
    """What the command asks for."""

    against: str
    seed: int | None
    rules: ce.Rules

    def as_json(self) -> list[object]:
        return [self.against, self.seed, self.rules.describe()]


class MatchStore:
    """While it is open, no duel and no other table uses its record.

    A line that is owed to the record is first noted beside it, with the record's size. So after a stop at any moment,
    what follows that size shows whether the line arrived.
    """

    def __init__(self, record: Path, options: Options) -> None:
        real = Path(os.path.realpath(record))
        if real.exists() and not real.is_file():
            raise Refusal(f"cannot keep matches in {record}: it is not an ordinary file")
        self.record, self.path = record, real.with_name(f".{real.name}.table")
        self.options = options
        self.owed: list[str] = []
        self._owed_matches: dict[str, ce.MatchRecord] = {}
        self._dealt_under = options.as_json()
        self._last_seed: int | None = None
        self._size_before = 0
        self._read: tuple[object, dict[str, ce.MatchRecord]] = None, {}  # the record's stamp, and its matches then
        with contextlib.ExitStack() as locks:
            for lock, user in ((lock_table(record), "another table"), (lock_record(record), "a duel")):
                try:
                    locks.enter_context(lock.acquire(blocking=False))
                except filelock.Timeout:
                    raise Refusal(f"{user} is using {record}: give another --record") from None
            count_before_adding(record)
            self._locks = locks.pop_all()

    def close(self) -> None:
        self._locks.close()

    @property
    def unasked(self) -> bool:
        """Whether the match in progress was dealt under other options than these."""
        return self._dealt_under != self.options.as_json()

    def deal(self, against: str, rules: ce.Rules) -> Session:
        """A new match. A seed among the options deals the first as `play` would, and settles those that follow."""
        seed = self.options.seed
        if seed is not None and self._last_seed is not None and not self.unasked:
            seed = derive_seed(self._last_seed, "next match")
        self._last_seed, self._dealt_under = check_seed(seed), self.options.as_json()
        return Session(against, self._last_seed, rules)

    def load(self) -> Session | None:
        """The match that was left in progress. One in which the person has not moved gives way to other options."""
        if not self.path.exists():
            return None
        try:
            kept = json.loads(self.path.read_bytes())
            if kept["format"] > FORMAT:
                raise Refusal("it is from a newer release")
            self._size_before = kept["record_size"]
            arrived = self._lines_added() if kept["owed"] else []
            self.owed = [line for line in kept["owed"] if line.encode() not in arrived]
            if (match := kept["match"]) is None:
                return None
            session = self._resume(match)
            return session if session.joined or not self.unasked else None
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
            raise Refusal(f"cannot go on with the match in {self.path} ({error}): move that file away") from None

    def _resume(self, match: dict[str, Any]) -> Session:
        """A bot that is on offer takes the name that it has now, however that was spelled then."""
        policies, rules = [str(own) for own in match.get("sha256", [])], ce.Rules.parse(match["rules"])
        last = policies[-1] if policies else None

        def renamed(kept: str, *names: str) -> str:
            return next((name for name in names if same_bot(kept, name, last, rules)), kept)

        first, *others = match["options"]
        self._dealt_under = [renamed(first, self.options.against), *others]
        self._last_seed = whole_number("seed", match["seed"], 0, _MOST_SEED)
        against = renamed(match["against"], self.options.against, *LADDER)
        return Session(against, self._last_seed, rules, match["actions"], policies)

    def recorded(self) -> dict[str, ce.MatchRecord]:
        """The matches that the record holds or is owed, by key, oldest first."""
        owed = dict(self._owed_matches)  # before the record is read, since they may be on their way into it
        stamp = self.record.is_file() and (self.record.stat().st_size, self.record.stat().st_mtime_ns)
        if stamp != self._read[0]:
            self._read = stamp, {key_of(match): match for match in matches_in(self.record)}
        return self._read[1] | owed

    def owe(self, session: Session) -> None:
        """The next `save` is to add this match to the record."""
        if not self.owed:
            self._size_before = self.record.stat().st_size if self.record.is_file() else 0
        match = session.record()
        self.owed.append(match.to_json())
        self._owed_matches[key_of(match)] = match

    def save(self, session: Session | None) -> None:
        """Keep the match in progress, and pay what is owed. After an `OSError`, the next call tries all of it again."""
        if self.owed:
            with contextlib.suppress(OSError):  # there may still be room for the record itself
                self._note(session)
            append_lines(self.record, "".join(f"{line}\n" for line in self.owed))
            self.owed.clear()
            self._owed_matches.clear()
        self._note(session)

    def _lines_added(self) -> list[bytes]:
        if not self.record.is_file():
            return []
        with self.record.open("rb") as file:
            file.seek(self._size_before)
            return file.read().splitlines()

    def _note(self, session: Session | None) -> None:
        if session is None and not self.owed:
            self.path.unlink(missing_ok=True)
            return
        match = session and {
            "against": session.against,
            "seed": session.seed,
            "rules": stored_fields(session.games.rules),
            "actions": session.actions,
            "sha256": session.policies,
            "options": self._dealt_under,
        }
        kept = {"format": FORMAT, "match": match, "owed": self.owed, "record_size": self._size_before}
        write_atomically(self.path, json.dumps(kept).encode())
