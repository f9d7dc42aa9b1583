"""A league as a picture."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .._figures import Shown, as_label
from .._report import percent
from .statistics import Estimate, Floats

_FAR = 2.0  # a gap of this many times the range of the ratings above it puts those below it off the scale
_LEAST_RANGE = 100.0  # Elo


def _on_scale(values: Floats) -> int:
    """How many of the ratings, from the best down, the axis covers. One like `random` would squeeze the rest."""
    for kept in range(max(2, (len(values) + 1) // 2), len(values)):
        if values[kept - 1] - values[kept] > _FAR * max(values[0] - values[kept - 1], _LEAST_RANGE):
            return kept
    return len(values)


def _draw_ratings(axes: Axes, ratings: Sequence[Estimate]) -> None:
    value, low, high = np.array(ratings).T
    kept = _on_scale(value)
    axes.errorbar(value[:kept], range(kept), xerr=[(value - low)[:kept], (high - value)[:kept]], fmt="o", capsize=4)
    for row, (rating, least, most) in enumerate(ratings):
        if row < kept:
            axes.annotate(f"{rating:+.0f}", (rating, row), (0, 7), textcoords="offset points", ha="center")
        else:
            words = f"← {rating:+.0f} ({least:+.0f} to {most:+.0f}), off the scale"
            axes.text(0.02, row, words, transform=axes.get_yaxis_transform(), va="center")
    axes.margins(x=0.1)
    axes.locator_params(axis="x", nbins=5)
    axes.grid(axis="x", alpha=0.3)


def draw(agents: Sequence[str], table: Floats, ratings: Sequence[Estimate], anchor: str) -> Figure:
    """The agents come strongest first."""
    n = len(agents)
    labels = [*map(as_label, agents)]
    figure = Shown(figsize=(6.5 + 0.7 * n, 1.8 + 0.5 * n), layout="constrained")
    cross, elo = figure.subplots(1, 2, sharey=True)
    cross.imshow(table, cmap="RdBu", vmin=0, vmax=1, aspect="auto")
    for row, column in np.argwhere(~np.isnan(table)):
        colour = "white" if abs(table[row, column] - 0.5) > 0.3 else "black"
        cross.text(column, row, percent(table[row, column]), ha="center", va="center", color=colour)
    cross.set_xticks(range(n), labels, rotation=20, ha="right")
    cross.set_yticks(range(n), labels)
    cross.set_title("Win rate of the row against the column")
    _draw_ratings(elo, ratings)
    elo.set(title="Rating, with its 95% interval", xlabel=f"Elo ({labels[agents.index(anchor)]} = 0)")
    return figure
