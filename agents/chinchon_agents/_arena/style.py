"""How each side of a duel played."""

import dataclasses
from typing import Self

import numpy as np
from numpy.typing import NDArray

from chinchon_env import Rules
from chinchon_env.kernels.state import KINDS, STALEMATE
from chinchon_env.kernels.terms import card_points, deck_of, least_points, wild_card

from .kernels import tally
from .statistics import Floats


def forfeit_points(rules: Rules) -> int:
    """What a forfeited round costs: as much as any round can. With less, forfeiting a bad one would pay."""
    points = card_points(rules)
    dearest = max(points[card] for card in deck_of(rules) if card != wild_card(rules))
    cards = [rules.joker_points] * (rules.jokers + rules.wild_ace) + [dearest] * rules.hand_size
    return sum(sorted(cards)[-rules.hand_size :]) - least_points(rules)


def _per(total: float, count: float) -> float | None:
    return float(total / count) if count else None


@dataclasses.dataclass(frozen=True)
class Style:
    """How one side played. A mean over nothing is None.

    A forfeited round counts as one that the other side closed, catching this one with the dearest hand there is.
    """

    rounds_closed: float
    """The share of all rounds."""
    closing_turn: float | None
    """The mean of its own turns up to its close."""
    closes: dict[str, int]
    """How many, by kind."""
    points_when_closing: float | None
    """The mean that it added when it closed."""
    points_when_caught: float | None
    """The mean that it added when the other side closed."""
    points_laid_off: float | None
    """The mean that layoffs saved it when the other side closed."""
    jokers_caught: float | None
    """The mean number of wild cards in its hand, melded or not, when the other side closed."""
    up_cards_taken: float | None
    """The share of its draws."""
    stalemates: int
    """The rounds that nobody closed."""
    seconds_per_decision: float | None = dataclasses.field(compare=False)
    """The mean time that it took, without its first call."""

    @classmethod
    def _of(cls, mine: NDArray[np.int64], theirs: NDArray[np.int64], rounds: int, rules: Rules, timing: Floats) -> Self:
        closing_kinds = slice(tally.BY_KIND + 1, tally.BY_KIND + STALEMATE)
        closed, forfeited = mine[closing_kinds].sum(), mine[tally.FORFEITS]
        caught = theirs[closing_kinds].sum() + forfeited
        return cls(
            rounds_closed=float((closed + theirs[tally.FORFEITS]) / max(rounds, 1)),
            closing_turn=_per(mine[tally.CLOSING_TURNS], closed),
            closes=dict(zip(KINDS[1:STALEMATE], mine[closing_kinds].tolist(), strict=True)),
            points_when_closing=_per(mine[tally.POINTS_CLOSING], closed),
            points_when_caught=_per(mine[tally.POINTS_CAUGHT] + forfeited * forfeit_points(rules), caught),
            points_laid_off=_per(mine[tally.LAID_OFF], caught),
            jokers_caught=_per(mine[tally.JOKERS_CAUGHT] + forfeited * (rules.jokers + rules.wild_ace), caught),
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
