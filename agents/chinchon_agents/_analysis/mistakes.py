"""One player's mistakes over a whole record: the costliest, and what each kind costs a match."""

from __future__ import annotations

import dataclasses
import heapq
import math
import os
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

import chinchon_env as ce
from chinchon_env.plumbing import Refusal, brief, check_seed, derive_seed, one_of, show_progress, whole_number

from .._arena.statistics import Estimate, ratio
from .._loading import AgentLike, name_of
from .._players.agent import Interrupted
from .._report import MARGINS, Grid, Report, house_rules, margin, other_rules_note, percent
from .mistake_kinds import KINDS
from .mistake_search import Slip, slips_in
from .pricing import master_of

_LISTED = 10  # rows that are printed
_SETTLED, _MOST_SETTLED = 20, 200  # the dearest rows, which are priced again; and how many may be tried for that
_MOST_NAMES = 10  # that an error lists


class MistakeRow(NamedTuple):
    """A decision at which master found a better move. Cards are text, and the position is as the mover saw it."""

    match: int
    """Its place among the matches given, from 1, as `chinchon review --match` takes it."""
    decision: int
    """Counted from 0, as in `record.position`."""
    round: int
    """Counted from 1."""
    turn: int
    """The turns finished in that round."""
    score: int
    """The mover's."""
    their_score: int
    """The opponent's."""
    hand: str
    """Before the move."""
    up_card: str
    """Empty if there is none."""
    their_known: str
    """The cards that the opponent was known to hold."""
    move: str
    """What was played."""
    better: str
    """Master's move."""
    kind: str
    """One of the keys of `Mistakes.kinds`."""
    cost: float
    """In chance of winning the match."""
    error: float
    """The standard error of `cost`."""


def _interval(cost: Estimate) -> str:
    return f"{cost.low:z.1%} to {cost.high:z.1%}" if -math.inf < cost.low < cost.high else "-"


def _told(row: MistakeRow) -> list[str]:
    move, better = (own.replace("up-card", row.up_card) for own in (row.move, row.better))
    top, known = (
        f", up-card {row.up_card}" * bool(row.up_card),
        f"; they hold {row.their_known}" * bool(row.their_known),
    )
    return [
        f"{percent(row.cost)} ± {margin(row.error):.1%}, {row.kind}: {move}, where {better} is better",
        f"    {row.hand}{top}, at {row.score} to {row.their_score}, turns played {row.turn}{known}"
        f" (match {row.match}, decision {row.decision})",
    ]


@dataclasses.dataclass(frozen=True, repr=False)
class Mistakes(Report):
    """What one player's moves cost beside master's, in chance of winning the match. Print it for the tables."""

    player: str
    """The name, as the record has it."""
    agent: str
    """The reviewer's name."""
    matches: int
    """Those that the player was in. One that has the name in both seats counts twice."""
    forfeits: int
    """Of those, the ones that the player forfeited, which is no part of any cost."""
    unfinished: int
    """Of those, the ones that were left unfinished."""
    rows: tuple[MistakeRow, ...]
    """The decisions at which master's move did better, worst first."""
    kinds: dict[str, Estimate]
    """What each kind of mistake costs a match, with its 95% interval, costliest first."""
    lost: Estimate
    """What all of them cost a match."""
    rules: tuple[ce.Rules, ...]
    """Those that the matches were played under."""
    other_rules: bool
    """Whether the network learned other rules than some match's."""

    def to_dict(self) -> dict[str, Any]:
        """As `--json` prints it. An interval that a single match cannot give is None."""

        def plain(cost: Estimate) -> dict[str, Any]:
            return {"value": cost.value, "interval": [cost.low, cost.high] if math.isfinite(cost.high) else None}

        return {
            **{name: getattr(self, name) for name in ("player", "agent", "matches", "forfeits", "unfinished")},
            "lost": plain(self.lost),
            "kinds": {kind: plain(cost) for kind, cost in self.kinds.items()},
            "rows": [row._asdict() for row in self.rows],
            "other_rules": self.other_rules,
            "rules": [dataclasses.asdict(rules) for rules in self.rules],
            "version": ce.__version__,
        }

    def __repr__(self) -> str:
        return f"<Mistakes of {self.player!r}: {self.lost.value:z.1%} lost a match, most by {next(iter(self.kinds))}>"

    def _sections(self) -> list[str | Grid]:
        kinds, matches = (
            [row.kind for row in self.rows],
            "1 match" if self.matches == 1 else f"{self.matches:,} matches",
        )
        counts = {kind: kinds.count(kind) for kind in self.kinds} | {"all": len(kinds)}
        costs = [
            [kind, f"{counts[kind] / self.matches:.1f}", f"{cost.value:z.1%}", _interval(cost)]
            for kind, cost in (self.kinds | {"all": self.lost}).items()
        ]
        clear = [row for row in self.rows if row.cost > margin(row.error)][:_LISTED]
        return [
            f"{self.player} in {matches}, reviewed by {self.agent}. Costs are in chance of winning the match.",
            Grid(["kind", "times a match", "cost a match", "95% interval"], costs),
            *["A cost below zero is noise."] * any(line[2].startswith("-") for line in costs),
            *[f"Forfeited: {self.forfeits:,} of {matches}. No cost counts that."] * bool(self.forfeits),
            *[f"Unfinished: {self.unfinished:,} of {matches}, each counted as a whole one."] * bool(self.unfinished),
            f"The costliest decisions. {MARGINS}" if clear else "No clearly better move was found.",
            *(line for row in clear for line in _told(row)),
            *(sentence for rules in self.rules for sentence in house_rules(rules)),
            *other_rules_note(self.other_rules),
        ]


class _Side(NamedTuple):
    match: int
    record: ce.MatchRecord
    seat: int


def _records(given: object) -> list[ce.MatchRecord]:
    if isinstance(given, str | os.PathLike):
        return list(ce.read_records(given, on_cut="warn"))
    records: list[Any] = list(given) if isinstance(given, Iterable) else [given]
    if not records or not all(isinstance(record, ce.MatchRecord) for record in records):
        raise Refusal(f"mistakes takes a record file's path, or matches as read_records gives them, not {brief(given)}")
    return records


def _player_among(player: object, records: Sequence[ce.MatchRecord]) -> str:
    names = list(dict.fromkeys(name for record in records for name in record.players))
    if player is None and len(names) == 1:
        return names[0]
    alike = [name for name in names if isinstance(player, str) and name.casefold() == player.strip().casefold()]
    if player in alike or len(alike) == 1:
        return str(player) if player in alike else alike[0]
    listed = ", ".join([*map(brief, names[:_MOST_NAMES]), *["…"] * (len(names) > _MOST_NAMES)])
    fault = "say whose mistakes to find" if player is None else f"no match has the player {brief(player)}"
    raise Refusal(f"{fault}: the players are {listed}")


def _settle_dearest(slips: Sequence[Slip]) -> None:
    dearest = [(-slip.loss.mean, number) for number, slip in enumerate(slips)]
    heapq.heapify(dearest)
    kept = tried = 0
    while dearest and kept < _SETTLED and tried < _MOST_SETTLED:
        _, number = heapq.heappop(dearest)
        if slips[number].settled:
            kept += 1
        else:
            slips[number].settle()
            heapq.heappush(dearest, (-slips[number].loss.mean, number))
            tried += 1


def _row(slip: Slip) -> MistakeRow:
    seen, names = slip.record.position(slip.decision), ce.layout(slip.record.rules).action_names
    hand, top, known = map(ce.format_hand, (seen.hand, seen.pile[:1], seen.their_known))
    where, moves = (slip.match, slip.decision, seen.round, seen.turn), (names[slip.played], names[slip.better])
    return MistakeRow(*where, *seen.scores, hand, top, known, *moves, slip.kind, slip.loss.mean, slip.loss.error)


def _summed(player: str, agent: str, sides: Sequence[_Side], found: Sequence[list[Slip]], other: bool) -> Mistakes:
    costs = np.array([[sum(slip.loss.mean for slip in own if slip.kind == kind) for own in found] for kind in KINDS])
    lost, *by_kind = (ratio(by_match, np.ones(len(sides))) for by_match in (costs.sum(axis=0), *costs))
    kinds = dict(sorted(zip(KINDS, by_kind, strict=True), key=lambda pair: -pair[1].value))
    _settle_dearest(slips := [slip for own in found for slip in own])
    rows = tuple(map(_row, sorted((slip for slip in slips if slip.loss.mean > 0), key=lambda slip: -slip.loss.mean)))
    forfeits = sum(record.result == "forfeit" and record.winner != seat for _, record, seat in sides)
    unfinished = sum(side.record.result == "unfinished" for side in sides)
    rules = tuple(dict.fromkeys(side.record.rules for side in sides))
    return Mistakes(player, agent, len(sides), forfeits, unfinished, rows, kinds, lost, rules, other)


def mistakes(
    records: str | os.PathLike[str] | ce.MatchRecord | Iterable[ce.MatchRecord],
    player: str | None = None,
    *,
    matches: int | None = None,
    agent: AgentLike = "master",
    seed: int | None = 0,
    progress: bool = True,
) -> Mistakes:
    """Go through a record for one player, and find what each of their decisions cost beside master's move.

    Args:
        records: A record file, or matches from `read_records`.
        player: A name that the matches have, in either seat.
        matches: Stop after so many of the player's matches.
        agent: master, with any options, or a policy for master to search on. Fewer `guesses` are faster.
        seed: Fixes the guesses at the hidden cards.
        progress: Whether to show a bar in a terminal or a notebook.

    Raises:
        ValueError: If the file is no record, or the player made no move in it. It names the players that it has.
        Interrupted: After Ctrl-C, with the matches that were finished as its `result`.
    """
    seed, most = check_seed(seed), None if matches is None else whole_number("matches", matches, 1, 1 << 40)
    one_of("progress", progress, (False, True))
    player = _player_among(player, given := _records(records))
    own = [
        _Side(match, record, seat)
        for match, record in enumerate(given, 1)
        for seat, name in enumerate(record.players)
        if name == player
    ][:most]
    if not any((side.record.positions().to_move == side.seat).any() for side in own):
        raise Refusal(f"{brief(player)} made no move in these matches")
    masters = {rules: master_of(agent, seed, rules) for rules in dict.fromkeys(side.record.rules for side in own)}
    other_rules, found = any(master._search.other_rules for master in masters.values()), list[list[Slip]]()
    try:
        with show_progress(progress) as update:
            for match, record, seat in own:
                update(len(found) / len(own), f"match {match:,}")
                masters[record.rules].reseed(derive_seed(seed, "mistakes", match, seat) >> 32)
                found.append(list(slips_in(record, match, seat, masters[record.rules])))
    except KeyboardInterrupt:
        if not found:
            raise
        raise Interrupted(_summed(player, name_of(agent), own[: len(found)], found, other_rules)) from None
    return _summed(player, name_of(agent), own, found, other_rules)
