"""What a duel found."""

import dataclasses
import math
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from chinchon_env import Rules
from chinchon_env.kernels.deck import PLAYERS
from chinchon_env.kernels.state import KINDS, STALEMATE

from .._report import Grid, Report
from .kernels import tally
from .matches import Chunk, Contest
from .statistics import Estimate, Floats, pairs_to_tell, rate, ratio


def _per(total: float, count: float) -> float | None:
    return float(total / count) if count else None


@dataclasses.dataclass(frozen=True)
class Style:
    """How one side played. A mean over nothing is None."""

    rounds_closed: float
    """The share of all rounds."""
    closing_turn: float | None
    """The mean of its own turns up to its close."""
    closes: dict[str, int]
    """How many, by kind."""
    points_when_closing: float | None
    points_when_caught: float | None
    """The mean that it added when the other side closed."""
    points_laid_off: float | None
    """The mean that layoffs saved it when the other side closed."""
    jokers_caught: float | None
    """The mean number of jokers in its hand, melded or not, when the other side closed."""
    up_cards_taken: float | None
    """The share of its draws."""
    stalemates: int
    seconds_per_decision: float | None = dataclasses.field(compare=False)

    @classmethod
    def _of(cls, mine: NDArray[np.int64], theirs: NDArray[np.int64], rounds: int, timing: Floats) -> Self:
        closing_kinds = slice(tally.BY_KIND + 1, tally.BY_KIND + STALEMATE)
        closed, caught = mine[closing_kinds].sum(), theirs[closing_kinds].sum()
        return cls(
            rounds_closed=float(closed / rounds),
            closing_turn=_per(mine[tally.CLOSING_TURNS], closed),
            closes=dict(zip(KINDS[1:STALEMATE], mine[closing_kinds].tolist(), strict=True)),
            points_when_closing=_per(mine[tally.POINTS_CLOSING], closed),
            points_when_caught=_per(mine[tally.POINTS_CAUGHT], caught),
            points_laid_off=_per(mine[tally.LAID_OFF], caught),
            jokers_caught=_per(mine[tally.JOKERS_CAUGHT], caught),
            up_cards_taken=_per(mine[tally.TAKEN], mine[tally.DRAWS]),
            stalemates=int(mine[tally.BY_KIND + STALEMATE]),
            seconds_per_decision=_per(*timing),
        )

    def _lines(self) -> dict[str, str]:
        def shown(value: float | None, form: str, scale: float = 1) -> str:
            return "-" if value is None else format(value * scale, form)

        return {
            "rounds closed": f"{self.rounds_closed:.1%}",
            "own turn of the close": shown(self.closing_turn, ".2f"),
            **{f"closes: {kind}": f"{count:,}" for kind, count in reversed(self.closes.items())},
            "points added when closing": shown(self.points_when_closing, ".2f"),
            "points added when caught": shown(self.points_when_caught, ".2f"),
            "points laid off when caught": shown(self.points_laid_off, ".2f"),
            "jokers in hand when caught": shown(self.jokers_caught, ".3f"),
            "up-cards taken": shown(self.up_cards_taken, ".1%"),
            "stalemates": f"{self.stalemates:,}",
            "microseconds a decision": shown(self.seconds_per_decision, ",.2f", 1e6),
        }


def by_pair(column: NDArray[Any]) -> Floats:
    """The mean of each pair of matches."""
    return np.asarray(column.reshape(-1, PLAYERS).mean(axis=1, dtype=np.float64))


def _verdict(results: Floats, wins: Estimate) -> str:
    if wins.low > 0.5 or wins.high < 0.5:
        return "better" if wins.low > 0.5 else "worse"
    needed = PLAYERS * pairs_to_tell(results)
    unit = 10 ** max(len(str(needed)) - 2, 1)
    return f"not yet clear; about {math.ceil(needed / unit) * unit:,} matches would tell"


@dataclasses.dataclass(frozen=True, repr=False)
class DuelResult(Report):
    """A duel, as the first agent's result. Intervals are 95%. Print it for the tables."""

    agents: tuple[str, str]
    matches: int
    win_rate: float
    """An undecided match counts half."""
    interval: tuple[float, float]
    points: Estimate
    """How many fewer points a round it added than its opponent."""
    moving_first: Estimate
    """The win rate when it moved first in the first round."""
    moving_second: Estimate
    verdict: str
    styles: tuple[Style, Style]
    seed: int
    rules: Rules
    _rows: NDArray[Any] = dataclasses.field(compare=False)

    @classmethod
    def _of(cls, contest: Contest, chunks: Sequence[Chunk]) -> Self:
        rows = np.concatenate([chunk.rows for chunk in chunks])
        counts, timing = np.sum([chunk.counts for chunk in chunks], 0), np.sum([chunk.timing for chunk in chunks], 0)
        results, rounds = by_pair(rows["result"]), int(rows["rounds"].sum())
        wins = rate(results)
        first, second = (Style._of(counts[side], counts[1 - side], rounds, timing[side]) for side in range(PLAYERS))
        return cls(
            agents=contest.names,
            matches=len(rows),
            win_rate=wins.value,
            interval=(wins.low, wins.high),
            points=ratio(by_pair(rows["opponent_score"] - rows["score"]), by_pair(rows["rounds"])),
            moving_first=rate(rows["result"][rows["moved_first"]].astype(float)),
            moving_second=rate(rows["result"][~rows["moved_first"]].astype(float)),
            verdict=_verdict(results, wins),
            styles=(first, second),
            seed=contest.seed,
            rules=contest.rules,
            _rows=rows,
        )

    @property
    def rows(self) -> dict[str, NDArray[Any]]:
        """A row for each match, as columns for `pandas.DataFrame`. Matches are numbered from 1, as in a record."""
        numbers = np.arange(self.matches)
        own = {name: self._rows[name].copy() for name in self._rows.dtype.names or ()}
        return {"match": numbers + 1, "pair": numbers // PLAYERS + 1, **own}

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
        }

    def __repr__(self) -> str:
        low, high = self.interval
        return f"<DuelResult {self.agents}: {self.win_rate:.1%} ({low:.1%} to {high:.1%}) of {self.matches:,}>"

    def _sections(self) -> list[str | Grid]:
        first, second = self.agents
        measures = [
            ("win rate", Estimate(self.win_rate, *self.interval), ".1%"),
            ("  moving first", self.moving_first, ".1%"),
            ("  moving second", self.moving_second, ".1%"),
            ("points gained a round", self.points, "+.2f"),
        ]
        mine, theirs = (style._lines() for style in self.styles)
        clear = self.verdict in ("better", "worse")
        return [
            f"{first} against {second}: {self.matches:,} matches on paired deals, seed {self.seed}",
            Grid(
                ["", first, "95% interval"],
                [[name, f"{e.value:{form}}", f"{e.low:{form}} to {e.high:{form}}"] for name, e, form in measures],
            ),
            Grid(["", first, second], [[name, mine[name], theirs[name]] for name in mine]),
            f"Verdict: {first} is {self.verdict} than {second}." if clear else f"Verdict: {self.verdict}.",
        ]


def estimate_dict(estimate: Estimate) -> dict[str, Any]:
    """For JSON, which has no infinity: an unbounded end is null."""
    return {"value": estimate.value, "interval": [end if math.isfinite(end) else None for end in estimate[1:]]}
