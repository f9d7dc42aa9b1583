"""What a duel found."""

from __future__ import annotations

import collections
import dataclasses
import math
from collections.abc import Callable, Iterable
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

import chinchon_env as ce
from chinchon_env.kernels.state import FORFEITS

from .._report import Grid, Report, house_rules, percent
from .kernels import tally
from .played import Ledger
from .schedule import PAIR
from .sequential import anytime_rate, luck_taken_out, widened
from .statistics import Estimate, Floats, adjusted_rate, luck_shares, rate, ratio, results_to_tell
from .style import Style, forfeit_points

MIRRORED = (
    "An agent that meets itself on paired deals plays every deal twice, and without chance every match. As data, the "
    "copies narrow intervals falsely and leak across a train/test split: use --unpaired, or paired=False."
)
_STOPPED = "It stopped once it was decided. The intervals allow for that, but such a duel tends to overstate the gap."
_FAULT_WORDS = dict(zip(FORFEITS, ("by an illegal move", "by a late move", "by an error", "by its death"), strict=True))


def _by_unit(column: NDArray[Any], paired: bool) -> Floats:
    """A column as independent values: the mean of each pair, or each match if their deals are unrelated."""
    return np.asarray(column.reshape(-1, PAIR if paired else 1).mean(axis=1, dtype=np.float64))


def _verdict(results: Floats, wins: Estimate, matches: int) -> str:
    if wins.low > 0.5 or wins.high < 0.5:
        return "better" if wins.low > 0.5 else "worse"
    if (units := results_to_tell(results)) is None:
        return "not yet clear; no gap is seen"
    needed = units * matches // len(results)
    unit = 10 ** max(len(str(needed)) - 2, 1)
    return f"not yet clear; about {math.ceil(needed / unit) * unit:,} matches would tell, if the gap seen is real"


@dataclasses.dataclass(frozen=True, repr=False)
class DuelResult(Report):
    """A duel, as the first agent's result. Intervals are 95%. Print it for the tables."""

    agents: tuple[str, str]
    """The names of the first agent and of its opponent."""
    matches: int
    """How many are counted."""
    win_rate: float
    """A drawn or undecided match counts half."""
    interval: tuple[float, float]
    """The win rate's."""
    points: Estimate
    """How many fewer points a round it added than its opponent. A forfeited round costs as much as any can."""
    moving_first: Estimate
    """The win rate when it moved first in the first round."""
    moving_second: Estimate
    """The win rate in the other matches."""
    verdict: str
    """`better`, `worse`, or a sentence that begins `not yet clear`. It rests on `adjusted` if there is one."""
    styles: tuple[Style, Style]
    """How each of the two played."""
    seed: int
    """The one that gives this duel again."""
    rules: ce.Rules
    """Those that it was played under."""
    _rows: NDArray[Any] = dataclasses.field(compare=False)
    adjusted: Estimate | None = None
    """With `luck=True`, the win rate less the luck of the cards."""
    paired: bool = True
    """Whether each set of deals was played from both seats."""
    forfeits: tuple[int, int] = (0, 0)
    """The matches that each agent lost by a fault."""
    faults: tuple[dict[str, int], ...] = dataclasses.field(default=(), hash=False)
    """Those of each agent by kind: `illegal`, `late`, `error` and `death`."""
    until: str | None = None
    """With `"decided"`, the intervals are those that hold whenever one looks."""
    lasting_names: tuple[str, ...] = dataclasses.field(default=(), compare=False)
    """What played, in words that mean the same in every release: champion-1, or "policy" for any other file."""
    sha256: tuple[str | None, ...] = dataclasses.field(default=(), compare=False)
    """Of each agent's policy file, if it has one."""
    _luck_shares: Floats | float = dataclasses.field(default=0.0, compare=False)  # taken out, by match
    _mirrored: bool = dataclasses.field(default=False, compare=False)
    _forfeiting: bool = dataclasses.field(default=False, compare=False)

    @classmethod
    def _of(cls, ledger: Ledger) -> Self:
        contest, rows, counts = ledger.contest, ledger.rows().copy(), ledger.counts
        first, second = contest.entrants
        rows["rounds"] += rows["forfeited"]
        for column, result in (("score", 0), ("opponent_score", 1)):
            rows[column] += forfeit_points(contest.rules) * (rows["forfeited"] & (rows["result"] == result))

        def by_unit(column: NDArray[Any]) -> Floats:
            return _by_unit(column, contest.paired)

        def style(side: int) -> Style:
            return Style._of(
                counts[side], counts[1 - side], int(rows["rounds"].sum()), contest.rules, ledger.timing[side]
            )

        results, luck, rate_of = by_unit(rows["result"]), by_unit(rows["luck"]), anytime_rate if contest.until else rate
        wins, points = rate_of(results), ratio(by_unit(rows["opponent_score"] - rows["score"]), by_unit(rows["rounds"]))
        if contest.until:
            judged, points = luck_taken_out(results, luck)[0], widened(points, len(results))
            shares = np.divide(results - judged, luck, out=np.zeros(len(luck)), where=luck != 0)
            adjusted = anytime_rate(judged, less_luck=True) if contest.luck else None
        else:
            shares = np.ones(len(results)) if contest.all_luck else luck_shares(results, luck)
            judged = results - shares * luck
            adjusted = adjusted_rate(judged) if contest.luck else None
        lost = (rows["fault"][rows["forfeited"] & (rows["result"] == result)] for result in (0, 1))
        return cls(
            agents=(first.name, second.name),
            matches=len(rows),
            win_rate=wins.value,
            interval=(wins.low, wins.high),
            points=points,
            moving_first=rate_of(rows["result"][rows["moved_first"]].astype(float)),
            moving_second=rate_of(rows["result"][~rows["moved_first"]].astype(float)),
            verdict=_verdict(judged, adjusted or wins, len(rows)),
            styles=(style(0), style(1)),
            seed=contest.seed,
            rules=contest.rules,
            _rows=rows,
            adjusted=adjusted,
            paired=contest.paired,
            forfeits=tuple(counts[:, tally.FORFEITS].tolist()),
            faults=tuple({kind: int((own == place).sum()) for place, kind in enumerate(FORFEITS)} for own in lost),
            until=contest.until,
            lasting_names=(first.lasting_name, second.lasting_name),
            sha256=(first.sha256, second.sha256),
            _luck_shares=shares.repeat(len(rows) // len(results)) if contest.luck else 0.0,
            _mirrored=contest.mirrored,
            _forfeiting=contest.on_illegal == "forfeit" or bool(rows["forfeited"].any()),
        )

    def _units(self) -> Floats:
        """The independent results, less luck if that was asked for."""
        return _by_unit(self.rows["adjusted" if self.adjusted else "result"], self.paired)

    @property
    def rows(self) -> dict[str, NDArray[Any]]:
        """A row for each match, as columns for `pandas.DataFrame`. Matches are numbered from 1, as in a record.

        Matches of one `pair` share their deals. `seat`, `moved_first`, `result`, `score` and `luck` are the first
        agent's, and `adjusted` is its result less the share of that luck that was taken out. `rounds`, `score` and
        `opponent_score` count a forfeited round as `points` does. `forfeited` with its `fault`, `luck` and
        `adjusted` come with their options.
        """
        numbers, rows = np.arange(self.matches), self._rows
        unasked = {"forfeited": not self._forfeiting, "fault": True, "luck": not self.adjusted}
        own = {name: rows[name].copy() for name in rows.dtype.names or () if not unasked.get(name)}
        adjusted = {"adjusted": rows["result"] - self._luck_shares * rows["luck"]} if self.adjusted else {}
        if self._forfeiting:
            own["fault"] = np.where(rows["forfeited"], np.array(FORFEITS, object)[rows["fault"]], "")
        return {"match": numbers + 1, "pair": numbers // (PAIR if self.paired else 1) + 1, **own, **adjusted}

    def to_dict(self) -> dict[str, Any]:
        """As `--json` prints it, less `interrupted`. Only `seconds_per_decision` differs between runs of one seed."""
        styles = [dataclasses.asdict(style) for style in self.styles]
        return {
            "agents": list(self.agents),
            "matches": self.matches,
            "win_rate": self.win_rate,
            "interval": list(self.interval),
            **{name: estimate_dict(getattr(self, name)) for name in ("points", "moving_first", "moving_second")},
            "verdict": self.verdict,
            "seconds_per_decision": [style.pop("seconds_per_decision") for style in styles],
            "styles": styles,
            "seed": self.seed,
            "rules": dataclasses.asdict(self.rules),
            "adjusted": self.adjusted and estimate_dict(self.adjusted),
            "paired": self.paired,
            "forfeits": list(self.forfeits),
            "faults": list(self.faults),
            "until": self.until,
            "lasting_names": list(self.lasting_names),
            "sha256": list(self.sha256),
            "version": ce.__version__,
        }

    def __repr__(self) -> str:
        low, high = self.interval
        return f"<DuelResult {self.agents}: {self.win_rate:.1%} ({low:.1%} to {high:.1%}) of {self.matches:,}>"

    def _sections(self) -> list[str | Grid]:
        first, second = self.agents
        rates = {
            "win rate": Estimate(self.win_rate, *self.interval),
            "  less the luck of the cards": self.adjusted,
            "  moving first": self.moving_first,
            "  moving second": self.moving_second,
        }
        measures = [[name, *_in_words(estimate, percent)] for name, estimate in rates.items() if estimate]
        measures.append(["points gained a round", *_in_words(self.points, "{:+.2f}".format)])
        mine, theirs = (style._lines() for style in self.styles)
        styles = [[name, mine[name], theirs[name]] for name in mine]
        styles += [["matches forfeited", *(f"{count:,}" for count in self.forfeits)]] * self._forfeiting
        counts = {kind: [own[kind] for own in self.faults] for kind in FORFEITS}
        styles += [[f"  {_FAULT_WORDS[kind]}", *map("{:,}".format, own)] for kind, own in counts.items() if any(own)]
        deals, clear = "paired" if self.paired else "unrelated", self.verdict in ("better", "worse")
        verdict = f"{first} is {self.verdict} than {second}" if clear else self.verdict
        return [
            f"{first} against {second}: {self.matches:,} matches on {deals} deals, seed {self.seed}",
            *house_rules(self.rules),
            Grid(["", first, "95% interval"], measures),
            Grid(["", first, second], styles),
            *[f"A forfeited round counts as lost by {forfeit_points(self.rules)} points."] * any(self.forfeits),
            *[f"Matches drawn, which count half: {np.count_nonzero(self._rows['result'] == 0.5):,}"]
            * bool(self.rules.rounds),
            *[MIRRORED] * self._mirrored,
            *[_STOPPED] * bool(self.until and clear),
            f"Verdict{', on the win rate less luck' if self.adjusted else ''}: {verdict}.",
        ]


def _in_words(estimate: Estimate, shown: Callable[[float], str]) -> tuple[str, str]:
    return shown(estimate.value), f"{shown(estimate.low)} to {shown(estimate.high)}"


def estimate_dict(estimate: Estimate) -> dict[str, Any]:
    """For JSON, which has no infinity: an unbounded end, or the mean of nothing, is null."""
    value, *interval = (number if math.isfinite(number) else None for number in estimate)
    return {"value": value, "interval": interval}


def forfeits_in(duels: Iterable[DuelResult]) -> list[str]:
    """A sentence for each agent and each kind of fault that it made."""
    counts = collections.Counter[tuple[str, str]]()
    for duel in duels:
        for name, faults in zip(duel.agents, duel.faults, strict=True):
            counts.update({(name, kind): count for kind, count in faults.items()})
    return [f"{name} forfeited {count:,} matches {_FAULT_WORDS[kind]}." for (name, kind), count in (+counts).items()]


def provenance(duels: Iterable[DuelResult]) -> dict[str, Any]:
    """What a JSON result of several duels needs in order to be cited."""
    played = list(duels)
    return {
        "version": ce.__version__,
        "rules": dataclasses.asdict(played[0].rules),
        **{
            key: {name: own for duel in played for name, own in zip(duel.agents, getattr(duel, key), strict=True)}
            for key in ("lasting_names", "sha256")
        },
    }
