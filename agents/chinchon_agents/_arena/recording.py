"""A duel's record file: adding matches as they finish, and going on from those that it holds."""

import codecs
import contextlib
import itertools
import json
import os
import warnings
from array import array
from collections.abc import Callable, Iterator
from pathlib import Path

import filelock
import numpy as np

import chinchon_env as ce
from chinchon_env.plumbing import Refusal, append_lines, brief, replacing, stop_deferred

from ..stored import check_outputs, lock_record
from .identity import MOST_ASKED, check_identities, moves_of
from .played import Played
from .schedule import PAIR, Contest

_START = b'{"format"'  # of a match's line


def _bare(line: bytes) -> bytes:
    return line.removeprefix(codecs.BOM_UTF8).strip()


def _has_content(path: Path) -> bool:
    return path.is_file() and path.stat().st_size > 0


@contextlib.contextmanager
def claimed(path: Path | None, resume: bool) -> Iterator[None]:
    """Refuse a record that can't be used, and keep other duels and tables out of it until the block ends."""
    if path is None and resume:
        raise Refusal("resuming goes on from a record: name it with record")
    with contextlib.ExitStack() as stack:
        if path is not None:
            if os.path.lexists(path) and not resume:
                raise Refusal(
                    f"{path} already exists, and a record is never overwritten: choose another name, or resume"
                )
            check_outputs(record=path)
            try:
                stack.enter_context(lock_record(path).acquire(blocking=False))
            except filelock.Timeout:
                raise Refusal(f"another duel, or a table, is recording in {path}") from None
            if resume and not _has_content(path):
                warnings.warn(f"{path} holds no match to resume from, so the duel starts afresh", stacklevel=4)
        yield


def recorded_seed(path: Path, seed: int | None) -> int | None:
    """The seed of the duel in a record, which one that is given must agree with."""
    others = False
    with warnings.catch_warnings(action="ignore"):  # a cut line is reported when the matches are read
        for record in ce.read_records(path, on_cut="warn") if _has_content(path) else ():
            if record.duel and seed not in (None, record.duel.seed):
                raise Refusal(f"cannot resume {path}: its seed is {record.duel.seed}, not {brief(seed)}")
            if record.duel:
                return record.duel.seed
            others = True
    if others:
        raise Refusal(f"cannot resume {path}: none of its matches has the seed and number of a duel")
    return seed


def _number_in(contest: Contest, record: ce.MatchRecord) -> int:
    """Which match of this duel a record is. Raises if it is from any other."""
    if record.duel is None or record.result == "unfinished":
        raise Refusal("it has a match that was not played to its end")
    number = record.duel.match - 1
    seats = slice(None, None, -1 if number % PAIR else 1)
    for entrant, name, sha256 in zip(
        contest.entrants, record.duel.agents[seats], record.duel.sha256[seats], strict=True
    ):
        if name != entrant.lasting_name:
            raise Refusal(f"it has the agent {brief(name)} where this duel has {brief(entrant.lasting_name)}")
        if sha256 != entrant.sha256:
            raise Refusal(f"{brief(entrant.name)} is not the policy file that played it: their hashes differ")
    if record.rules != contest.rules:
        raise Refusal(f"its rules are {record.rules.describe() or 'standard'}, and this duel's are not")
    if record.duel.paired != contest.paired:
        raise Refusal(f"its deals are {'paired' if record.duel.paired else 'unpaired'}, and this duel's are not")
    if record.duel.seed != contest.seed:
        raise Refusal(f"it has matches of the seeds {contest.seed} and {record.duel.seed}")
    return number


class Recording:
    """The file of one duel. `held[number]` is whether it had that match when the duel began."""

    def __init__(self, path: Path, contest: Contest, resume: bool) -> None:
        self._path, self._contest, self._resume = path, contest, resume
        self.held = np.zeros(contest.matches, bool)
        self._last, self._in_order = -1, True

    def earlier(self) -> Iterator[Played]:
        """The matches that it holds. Any that is from no duel, such as one from `play`, is passed over."""
        found = ce.read_records(self._path, on_cut="warn") if self._resume and _has_content(self._path) else ()
        records, checked = (record for record in found if record.duel), False
        while some := list(itertools.islice(records, MOST_ASKED)):
            try:
                numbered = {_number_in(self._contest, record): record for record in some}
                if not checked:
                    check_identities(self._contest, [(number, moves_of(one)) for number, one in numbered.items()])
            except Refusal as error:
                raise type(error)(f"cannot resume {self._path}: {error}") from error.__cause__
            wanted = [number for number in numbered if number < len(self.held) and not self.held[number]]
            self.held[wanted], checked = True, True
            if wanted:
                yield Played.from_records(self._contest, np.array(wanted), [numbered[number] for number in wanted])

    @contextlib.contextmanager
    def adding(self) -> Iterator[Callable[[Played], None]]:
        """Matches are added as they finish. At the end the file is put in their order, so that line n is match n."""
        self._path.touch(exist_ok=self._resume)  # which keeps out a duel that starts meanwhile
        self._in_order = not _has_content(self._path)
        try:
            yield self._add
        finally:
            if self._path.is_file() and not _has_content(self._path):
                self._path.unlink()
            elif not self._in_order:
                try:
                    with stop_deferred():
                        self._sort()
                except OSError as error:
                    warnings.warn(f"{self._path} is whole, but not in order: {error.strerror}", stacklevel=1)

    def _add(self, played: Played) -> None:
        self._in_order &= bool(played.numbers[0] > self._last)
        self._last = played.numbers[-1]
        append_lines(self._path, "".join(f"{line}\n" for line in played.lines))

    def _sort(self) -> None:
        """Lines that are not this duel's go last. Only blank ones go, and matches that were cut short or are copies."""
        numbers, starts, foreign, start = array("q"), array("q"), [], 0
        with replacing(self._path) as ordered, self._path.open("rb") as file:
            for line in file:
                try:
                    duel = json.loads(line)["duel"]
                    if duel["seed"] != self._contest.seed:
                        raise LookupError
                    numbers.append(duel["match"])
                    starts.append(start)
                except (ValueError, LookupError, TypeError) as error:
                    cut = isinstance(error, ValueError) and _START.startswith(_bare(line)[: len(_START)])
                    foreign += [] if cut else [start]
                start += len(line)
            for start in itertools.chain(np.array(starts)[np.unique(numbers, return_index=True)[1]], foreign):
                file.seek(start)
                ordered.write(_bare(file.readline()) + b"\n")
