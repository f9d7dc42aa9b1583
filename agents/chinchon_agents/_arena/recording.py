"""The record file of a duel or a benchmark: adding matches as they finish, and going on from those that it holds."""

import codecs
import collections
import contextlib
import itertools
import json
import os
import warnings
from array import array
from collections.abc import Iterator, Sequence
from pathlib import Path

import filelock
import numpy as np

import chinchon_env as ce
from chinchon_env.plumbing import Refusal, append_lines, brief, replacing, stop_deferred

from ..stored import check_outputs, lock_record
from .identity import MOST_ASKED, check_identities, moves_of
from .played import Played
from .schedule import PAIR, Contest, Numbers
from .stage import Stage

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
    """The file of some contests on one seed. If there are several, a match's is known by its players' names."""

    def __init__(self, path: Path, contests: Sequence[Contest], resume: bool) -> None:
        self._path, self._contests, self._resume = path, contests, resume
        self._places = {tuple(one.name for one in own.entrants): place for place, own in enumerate(contests)}
        self._held = np.zeros((len(contests), contests[0].matches), bool)  # when this run began
        self._last, self._in_order = (0, -1), True
        self._prompts = path.with_name(f"{path.stem}.prompts.jsonl")
        if any(contest.way_of(one) == "text" for contest in contests for one in contest.entrants):
            if os.path.lexists(self._prompts) and not resume:
                raise Refusal(f"{self._prompts} already exists, and is never overwritten: choose another record")
            check_outputs(record=self._prompts)

    def _place(self, players: Sequence[str], number: int = 0) -> int:
        names = tuple(players[:: -1 if number % PAIR else 1])
        if len(self._contests) > 1 and names not in self._places:
            raise Refusal(f"it has {brief(names[0])} against {brief(names[1])}, who do not meet here")
        return self._places.get(names, 0)

    def _place_of(self, contest: Contest) -> int:
        return self._place([one.name for one in contest.entrants])

    def to_play(self, contest: Contest, numbers: Numbers) -> Numbers:
        """An agent's chance is seeded by the batch, and one match can move the point at which a duel is decided.

        So such a duel plays a broken batch again whole, to be the same as an unbroken one.
        """
        lacking = ~self._held[self._place_of(contest), numbers]
        if contest.until and not contest.solo:
            lacking = np.isin(numbers % PAIR, numbers[lacking] % PAIR)
        return np.extract(lacking, numbers)

    def new_among(self, contest: Contest, played: Played) -> Played:
        return played.only(~self._held[self._place_of(contest), played.numbers])

    def earlier(self, stage: Stage) -> Iterator[tuple[int, Played]]:
        """The matches that it holds, by contest. Any that is from no duel, such as one from `play`, is passed over."""
        found = ce.read_records(self._path, on_cut="warn") if self._resume and _has_content(self._path) else ()
        records, checked = ((record.duel.match - 1, record) for record in found if record.duel), set[int]()
        while some := list(itertools.islice(records, MOST_ASKED)):
            try:
                numbered: dict[int, dict[int, ce.MatchRecord]] = collections.defaultdict(dict)
                for number, record in some:
                    place = self._place(record.players, number)
                    numbered[place][_number_in(self._contests[place], record)] = record
                for place in numbered.keys() - checked:
                    moves = [(number, moves_of(record)) for number, record in numbered[place].items()]
                    check_identities(stage, self._contests[place], moves)
                    checked.add(place)
            except Refusal as error:
                raise type(error)(f"cannot resume {self._path}: {error}") from error.__cause__
            for place, own in numbered.items():
                held = self._held[place]
                if wanted := [number for number in own if number < len(held) and not held[number]]:
                    held[wanted], kept = True, [own[number] for number in wanted]
                    yield place, Played.from_records(self._contests[place], np.array(wanted), kept)

    @contextlib.contextmanager
    def adding(self) -> Iterator[None]:
        """Matches are added as they finish. At the end the file is put in their order, so that line n is match n."""
        self._path.touch(exist_ok=self._resume)  # which keeps out a duel that starts meanwhile
        self._in_order = not _has_content(self._path)
        try:
            yield
        finally:
            if self._path.is_file() and not _has_content(self._path):
                self._path.unlink()
            elif not self._in_order:
                try:
                    with stop_deferred():
                        self._sort()
                except OSError as error:
                    warnings.warn(f"{self._path} is whole, but not in order: {error.strerror}", stacklevel=1)

    def add(self, contest: Contest, played: Played) -> None:
        if played.prompts:
            append_lines(self._prompts, "".join(f"{line}\n" for line in played.prompts))
        if played.lines:
            self._in_order &= ((place := self._place_of(contest)), played.numbers[0]) > self._last
            self._last = place, played.numbers[-1]
            append_lines(self._path, "".join(f"{line}\n" for line in played.lines))

    def _sort(self) -> None:
        """Lines that are not this duel's go last. Only blank ones go, and matches that were cut short or are copies."""
        numbers, starts, foreign, start = array("q"), array("q"), [], 0
        with replacing(self._path) as ordered, self._path.open("rb") as file:
            for line in file:
                try:
                    duel = (fields := json.loads(line))["duel"]
                    if duel["seed"] != self._contests[0].seed:
                        raise LookupError
                    numbers.append(self._place(fields["players"], duel["match"] - 1) << 32 | duel["match"])
                    starts.append(start)
                except (ValueError, LookupError, TypeError) as error:
                    cut = isinstance(error, json.JSONDecodeError | UnicodeError) and _START.startswith(
                        _bare(line)[: len(_START)]
                    )
                    foreign += [] if cut else [start]
                start += len(line)
            for start in itertools.chain(np.array(starts)[np.unique(numbers, return_index=True)[1]], foreign):
                file.seek(start)
                ordered.write(_bare(file.readline()) + b"\n")
