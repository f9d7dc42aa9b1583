"""What a league found."""

from __future__ import annotations

import dataclasses
import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from .._report import Grid, Report, house_rules, percent
from .duel_result import DuelResult, estimate_dict, forfeits_in, provenance
from .statistics import Estimate, ratings

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclasses.dataclass(frozen=True, repr=False)
class LeagueResult(Report):
    """Every agent against every other. Print it for the tables."""

    agents: tuple[str, ...]
    """Strongest first."""
    ratings: dict[str, Estimate]
    """On the Elo scale, from `anchor` at 0."""
    anchor: str
    """`greedy` if it played, and otherwise the agent that won most."""
    duels: dict[tuple[str, str], DuelResult]
    """One for each pairing, in the order in which the agents were given."""

    @classmethod
    def _of(cls, names: Sequence[str], duels: Mapping[tuple[str, str], DuelResult]) -> Self:
        names = [name for name in names if any(name in pairing for pairing in duels)]
        results = {(names.index(a), names.index(b)): duel._units() for (a, b), duel in duels.items()}
        leads = np.zeros(len(names))
        for pairing, pairs in results.items():
            leads[list(pairing)] += pairs.mean() - 0.5, 0.5 - pairs.mean()
        anchor = names.index("greedy") if "greedy" in names else int(leads.argmax())
        ranked = sorted(
            zip(names, ratings(len(names), results, anchor), strict=True), key=lambda rated: -rated[1].value
        )
        return cls(tuple(name for name, _ in ranked), dict(ranked), names[anchor], dict(duels))

    @property
    def win_rates(self) -> NDArray[np.float64]:
        """The cross table: the row's win rate against the column, in the order of `agents`. NaN where none is known.

        With `luck=True` these, and the ratings, are less the luck of the cards.
        """
        table = np.full((len(self.agents),) * 2, np.nan)
        for pairing, duel in self.duels.items():
            row, column = map(self.agents.index, pairing)
            wins = duel.adjusted.value if duel.adjusted else duel.win_rate
            table[row, column], table[column, row] = wins, 1 - wins
        return table

    @property
    def rows(self) -> dict[str, NDArray[Any]]:
        """A row for each match, as columns for `pandas.DataFrame`."""
        parts = [
            {"agent": np.full(duel.matches, first, object), "opponent": np.full(duel.matches, second, object)}
            | duel.rows
            for (first, second), duel in self.duels.items()
        ]
        return {column: np.concatenate([part[column] for part in parts]) for column in parts[0]}

    def to_dict(self) -> dict[str, Any]:
        """The result as `--json` prints it, less `interrupted`."""
        return {
            "agents": list(self.agents),
            "ratings": {name: estimate_dict(rating) for name, rating in self.ratings.items()},
            "anchor": self.anchor,
            "win_rates": [[None if np.isnan(cell) else cell for cell in row] for row in self.win_rates.tolist()],
            "duels": [duel.to_dict() for duel in self.duels.values()],
            **provenance(self.duels.values()),
        }

    def plot(self, path: str | os.PathLike[str] | None = None) -> Figure:
        """Draw the cross table and the ratings, and save them if given a path."""
        from .._figures import save
        from .league_plot import draw

        return save(draw(self.agents, self.win_rates, list(self.ratings.values()), self.anchor), path)

    def __repr__(self) -> str:
        return f"<LeagueResult {self.agents}>"

    def _sections(self) -> list[str | Grid]:
        duels = list(self.duels.values())
        cross = [
            [name, *("" if np.isnan(cell) else percent(cell) for cell in row)]
            for name, row in zip(self.agents, self.win_rates, strict=True)
        ]
        rated = [
            [name, f"{value:+.0f}", "the anchor" if name == self.anchor else f"{low:+.0f} to {high:+.0f}"]
            for name, (value, low, high) in self.ratings.items()
        ]
        return [
            f"League of {sum(duel.matches for duel in duels):,} matches on paired deals, seed {duels[0].seed}"
            + ", less the luck of the cards" * bool(duels[0].adjusted),
            *house_rules(duels[0].rules),
            Grid(["wins against", *self.agents], cross),
            Grid(["", "Elo", "95% interval"], rated),
            *forfeits_in(duels),
        ]
