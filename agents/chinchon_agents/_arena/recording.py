"""A duel's record file: adding matches as they finish, and going on from those that it holds."""

import contextlib
import itertools
import json
import os
import warnings
from array import array
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

import chinchon_env as ce
from chinchon_env.plumbing import Refusal, append_lines, brief, replacing, stop_deferred

from ..stored import check_outputs
from .played import Played
from .schedule import PAIR, Contest

_AT_ONCE = 256  # matches read before they are counted


def _has_content(path: Path) -> bool:
    return path.is_file() and path.stat().st_size > 0


def check_record(path: Path | None, resume: bool) -> None:
    if path is None:
        if resume:
            raise Refusal("resuming goes on from a record: name it with record")
        return
    if os.path.lexists(path) and not resume:
        raise Refusal(f"{path} already exists, and a record is never overwritten: choose another name, or resume")
    check_outputs(record=path)
    if resume and not _has_content(path):
        warnings.warn(f"{path} holds no match to resume from, so the duel starts afresh", stacklevel=3)


def recorded_seed(path: Path, seed: int | None) -> int | None:
    """The seed of the duel in a record, which one that is given must agree with."""
    with warnings.catch_warnings(action="ignore"):  # a cut line is reported when the matches are read
        first = next(ce.read_records(path, on_cut="warn"), None) if _has_content(path) else None
    if first is None or first.duel is None:
        return seed
    if seed not in (None, first.duel.seed):
        raise Refusal(f"cannot resume {path}: its seed is {first.duel.seed}, not {brief(seed)}")
    return first.duel.seed


def _number_in(contest: Contest, record: ce.MatchRecord) -> int:
    """Which match of this duel a record is. Raises if it is from any other."""
    if record.duel is None or record.result == "unfinished":
        raise Refusal("it has a match with no seed and number, as release 1.0.0 and play record them")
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
        records = ce.read_records(self._path, on_cut="warn") if self._resume and _has_content(self._path) else iter(())
        while some := list(itertools.islice(records, _AT_ONCE)):
            try:
                numbered = {_number_in(self._contest, record): record for record in some}
            except Refusal as error:
                raise Refusal(f"cannot resume {self._path}: {error}") from None
            wanted = [number for number in numbered if number < len(self.held) and not self.held[number]]
            self.held[wanted] = True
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
        """Every line has been checked or was written here. Any that is not JSON is blank, or was reported as cut."""
        numbers, starts, start = array("q"), array("q"), 0
        with replacing(self._path) as ordered, self._path.open("rb") as file:
            for line in file:
                with contextlib.suppress(json.JSONDecodeError):
                    numbers.append(json.loads(line)["duel"]["match"])
                    starts.append(start)
                start += len(line)
            for place in np.unique(numbers, return_index=True)[1]:
                file.seek(starts[place])
                ordered.write(file.readline().decode("utf-8-sig").strip().encode() + b"\n")
