"""A league as a picture."""

from __future__ import annotations

import io
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.figure import Figure

from chinchon_env.plumbing import printable

if TYPE_CHECKING:
    from .league_result import LeagueResult


class _Shown(Figure):
    """A figure that a notebook displays even if pyplot was never imported."""

    def _repr_png_(self) -> bytes:
        self.savefig(picture := io.BytesIO(), format="png")
        return picture.getvalue()


def draw(league: LeagueResult) -> Figure:
    n, table = len(league.agents), league.win_rates
    labels = [printable(name).replace("$", r"\$") for name in league.agents]  # a $ would start a formula
    figure = _Shown(figsize=(6.5 + 0.7 * n, 1.8 + 0.5 * n), layout="constrained")
    cross, elo = figure.subplots(1, 2, sharey=True)
    cross.imshow(table, cmap="RdBu", vmin=0, vmax=1, aspect="auto")
    for row, column in np.argwhere(~np.isnan(table)):
        colour = "white" if abs(table[row, column] - 0.5) > 0.3 else "black"
        cross.text(column, row, f"{table[row, column]:.1%}", ha="center", va="center", color=colour)
    cross.set_xticks(range(n), labels, rotation=20, ha="right")
    cross.set_yticks(range(n), labels)
    cross.set_title("Win rate of the row against the column")
    value, low, high = np.array(list(league.ratings.values())).T
    elo.errorbar(value, range(n), xerr=[value - low, high - value], fmt="o", capsize=4)
    for row, rating in enumerate(value):
        elo.annotate(f"{rating:+.0f}", (rating, row), (0, 7), textcoords="offset points", ha="center")
    elo.set(title="Rating, with its 95% interval", xlabel=f"Elo ({labels[league.agents.index(league.anchor)]} = 0)")
    elo.margins(x=0.1)
    elo.locator_params(axis="x", nbins=5)
    elo.grid(axis="x", alpha=0.3)
    return figure
