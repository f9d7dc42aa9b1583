"""A match with a price on every decision."""

from __future__ import annotations

import dataclasses
import math
import os
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import chinchon_env as ce
from chinchon_env.kernels.deck import PLAYERS
from chinchon_env.plumbing import Refusal, brief, one_of, show_progress, whole_number

from .._loading import AgentLike, name_of, policy_of
from .._luck import has_luck, luck_of
from .._players.agent import Scores
from .._players.policy import Policy
from .._report import MARGINS, Grid, Report, house_rules, margin, other_rules_note, percent
from .advice import Advice
from .pages import chances_by_step, review_page
from .pricing import Priced, Pricing, master_of
from .reasons import Evidence

if TYPE_CHECKING:
    from matplotlib.figure import Figure

GRADES = {"inaccuracy": 0.005, "mistake": 0.015, "blunder": 0.04}  # the least cost of each
_CLEARLY = 2  # standard errors that a cost must pass to be graded
_MOST_ROUNDS = 20  # whose chances are printed
_ENDINGS = {
    "won": "won",
    "drawn": "was drawn",
    "forfeit": "won on a forfeit",
    "truncated": "was undecided",
    "unfinished": "is unfinished, and is reviewed as far as it goes",
}


class ReviewRow(NamedTuple):
    """One decision, priced from what the mover could see. Figures are in the mover's chance of winning the match."""

    decision: int
    """Counted from 0, as in `record.position`."""
    round: int
    """Counted from 1."""
    seat: int
    """The mover's."""
    move: str
    """What was played."""
    better: str | None
    """Master's move, if that did better."""
    cost: float
    """Where master chose another move, by how much that one did better on fresh guesses. It may be below zero."""
    error: float
    """The standard error of `cost`."""
    grade: str | None
    """One of "inaccuracy", "mistake" and "blunder", or None if the cost is small or within its error."""
    win_chance: float
    """With the best move."""


def _grade(cost: float, error: float) -> str | None:
    reached = [grade for grade, least in GRADES.items() if cost >= max(least, _CLEARLY * error)]
    return reached[-1] if reached else None


@dataclasses.dataclass(frozen=True, repr=False)
class Review(Report):
    """What each decision of a match cost, and what luck did. Print it for the mistakes. Pairs are by seat."""

    record: ce.MatchRecord
    """The match."""
    agent: str
    """The reviewer's name."""
    rows: tuple[ReviewRow, ...]
    """One for each decision, in order."""
    chances: tuple[float, ...]
    """Seat 0's chance of winning before each decision and after the last, with both hands known."""
    luck: tuple[float, float] | None
    """What the deals and the draws added to the chance of winning. None under rules for which that is not measured."""
    other_rules: bool
    """Whether the network learned other rules than the match's."""
    _scores: tuple[Scores, ...] = dataclasses.field(compare=False)
    _policy: Policy | None = dataclasses.field(compare=False)

    def _of_seat(self, seat: int) -> list[ReviewRow]:
        return [row for row in self.rows if row.seat == seat]

    @property
    def lost(self) -> tuple[float, ...]:
        """The sum of each seat's costs."""
        return tuple(math.fsum(row.cost for row in self._of_seat(seat)) for seat in range(PLAYERS))

    @property
    def lost_error(self) -> tuple[float, ...]:
        """The standard error of `lost`."""
        return tuple(math.hypot(*(row.error for row in self._of_seat(seat))) for seat in range(PLAYERS))

    def advice(self, decision: int) -> Advice:
        """Every legal move at one decision, with the values that the review found, and the reasons."""
        scores = self._scores[whole_number("decision", decision, 0, len(self.rows) - 1)]
        return Advice._of(self.agent, Evidence(self.record.position(decision), scores, self._policy))

    def to_dict(self) -> dict[str, Any]:
        """As `--json` prints it."""
        record = self.record
        return {
            "players": list(record.players),
            "result": record.result,
            "winner": record.winner,
            "scores": list(record.scores),
            "agent": self.agent,
            **{name: list(getattr(self, name)) for name in ("lost", "lost_error", "chances")},
            "luck": self.luck and list(self.luck),
            "rows": [row._asdict() for row in self.rows],
            "other_rules": self.other_rules,
            "rules": dataclasses.asdict(record.rules),
            "version": ce.__version__,
        }

    def html(self) -> str:
        """A self-contained page: the replay with the graph, each move's price, and the mistakes to try again."""
        return review_page(self)

    def plot(self, path: str | os.PathLike[str] | None = None) -> Figure:
        """Draw the chance of winning through the match with the graded moves, and save it if given a path."""
        from .._figures import save
        from .review_plot import draw

        return save(draw(self._names(), chances_by_step(self), self.rows, list(GRADES)), path)

    def __repr__(self) -> str:
        lost = " and ".join(f"{own:z.1%}" for own in self.lost)
        return f"<Review of {self.record.players}: {len(self.rows):,} decisions, {lost} lost>"

    def _names(self) -> list[str]:
        first, second = self.record.players
        return [first, second] if first != second else [f"{first} (seat {seat})" for seat in range(PLAYERS)]

    def _outcome(self) -> str:
        record = self.record
        who = "The match" if record.winner is None else self._names()[record.winner]
        return f"{who} {_ENDINGS[record.result]}, with the scores at {record.scores[0]} to {record.scores[1]}."

    def _mistakes(self, seat: int) -> list[str | Grid]:
        graded, name = [row for row in self._of_seat(seat) if row.grade], self._names()[seat]
        lines = []
        for row in sorted(graded, key=lambda row: -row.cost):
            seen = self.record.position(row.decision)
            moves = (move.replace("up-card", str(seen.up_card)) for move in (row.move, row.better or ""))
            cost = f"{percent(row.cost)} ± {margin(row.error):.1%}"
            lines.append([str(row.decision), str(row.round), ce.format_hand(seen.hand), *moves, cost, row.grade or ""])
        header = ["decision", "round", "hand", "played", "better", "cost", "grade"]
        return [f"{name}, worst move first:", Grid(header, lines)] if lines else [f"{name}: no clear mistake."]

    def _totals(self, seat: int) -> dict[str, str]:
        grades = [row.grade for row in self._of_seat(seat)]
        return {
            "decisions": f"{len(grades):,}",
            **{grade: f"{grades.count(grade):,}" for grade in GRADES},
            "lost by play": f"{self.lost[seat]:z.1%} ± {margin(self.lost_error[seat]):.1%}",
            **({"luck of the cards": f"{self.luck[seat]:+z.1%}"} if self.luck else {}),
        }

    def _sections(self) -> list[str | Grid]:
        names, seats = self._names(), range(PLAYERS)
        totals = [self._totals(seat) for seat in seats]
        return [
            f"{names[0]} against {names[1]}, reviewed by {self.agent}. Figures are in chance of winning the match.",
            MARGINS,
            *house_rules(self.record.rules),
            *other_rules_note(self.other_rules),
            *(section for seat in seats for section in self._mistakes(seat)),
            Grid(["", *names], [[title, *(own[title] for own in totals)] for title in totals[0]]),
            *["Luck and play need not add up to the result, since a sound move can still turn out badly."]
            * bool(self.luck),
            f"Chance of winning for {names[0]}, deal by deal: {self._chances_by_round()}",
            self._outcome(),
        ]

    def _chances_by_round(self) -> str:
        rounds = [0, *(row.round for row in self.rows)]
        starts = [row.decision for row, before in zip(self.rows, rounds, strict=False) if row.round != before]
        return " ".join(
            f"{self.chances[decision]:.0%}" for decision in [*starts[:: -(-len(starts) // _MOST_ROUNDS)], -1]
        )


def _row(decision: int, number: int, seat: int, action: int, priced: Priced, names: Sequence[str]) -> ReviewRow:
    (scores, loss), move = priced, names[action]
    better = None if scores.choice in (action, None) else names[scores.choice or 0]
    grade = _grade(loss.mean, loss.error)
    return ReviewRow(decision, number, seat, move, better, loss.mean, loss.error, grade, scores.win_chance or 0.0)


def review(
    record: ce.MatchRecord,
    *,
    agent: AgentLike = "master",
    seed: int | None = 0,
    progress: bool | Callable[[float], None] = True,
) -> Review:
    """Price every decision of a match from what its mover could see, and measure each side's luck.

    `agent` is master, with any options, or a policy for master to search on. `progress` may be a function, which is
    told the share that is done, and can stop the review by raising. `seed` fixes the guesses.
    """
    if not isinstance(record, ce.MatchRecord):
        raise Refusal(f"review takes one match, such as next(read_records(path)) gives, not {brief(record)}")
    if not callable(progress):
        one_of("progress", progress, (False, True))
    decisions = record.decisions()
    if not len(decisions.action):
        raise Refusal("no move was made in this match, so there is nothing to review")
    master = master_of(agent, seed, record.rules)
    with show_progress(progress is True) as update:
        pricing = Pricing(master, record, progress if callable(progress) else lambda done: update(done, "reviewing"))
        priced, chances = pricing.price(), pricing.follow()
    moves = zip(
        pricing.rounds[: len(priced)].tolist(), decisions.seat.tolist(), decisions.action.tolist(), priced, strict=True
    )
    names = ce.layout(record.rules).action_names
    rows = tuple(_row(decision, *move, names) for decision, move in enumerate(moves))
    luck = float(luck_of([record])[0]) if has_luck(record.rules) else None
    scores, other_rules = tuple(own.scores for own in priced), master._search.other_rules
    by_seat = None if luck is None else (luck, -luck)
    return Review(record, name_of(agent), rows, tuple(chances), by_seat, other_rules, scores, policy_of(master))
