"""A comparison as a picture."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from .._arena.statistics import Estimate
from .._figures import Shown, as_label

_BLANK = {"color": "white", "pad": 0}  # behind a figure, which a line would strike through


def _draw_estimates(axes: Axes, estimates: list[Estimate], first_row: int, form: str) -> None:
    (value, low, high), rows = np.array(estimates).T, range(first_row, first_row + len(estimates))
    axes.errorbar(value, rows, xerr=[value - low, high - value], fmt="o", capsize=4)
    for own, row in zip(value, rows, strict=True):
        axes.annotate(format(own, form), (own, row), (0, 7), textcoords="offset points", ha="center", bbox=_BLANK)
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.margins(x=0.1)
    axes.locator_params(axis="x", nbins=5)
    axes.grid(axis="x", alpha=0.3)


def draw(chances: Mapping[str, Estimate], gains: Mapping[str, Estimate], against: str) -> Figure:
    """Each plan's chance, and beside it the gain on the first plan if there are others."""
    plans, panels = [*map(as_label, chances)], min(len(chances), 2)
    figure = Shown(
        figsize=(1 + 0.1 * min(max(map(len, plans)), 100) + 3.5 * panels, 1.3 + 0.5 * len(plans)), layout="constrained"
    )
    left, *others = figure.subplots(1, panels, sharey=True, squeeze=False)[0]
    _draw_estimates(left, list(chances.values()), 0, ".1%")
    left.set_yticks(range(len(plans)), plans)
    left.set(ylim=(len(plans) - 0.5, -0.7), xlabel=f"chance of winning against {as_label(against)}")
    for right in others:
        right.axvline(0, color="grey", linewidth=1)
        _draw_estimates(right, list(gains.values())[1:], 1, "+.1%")
        right.set_xlabel("gain on the first plan")
    figure.suptitle("With 95% intervals", fontsize="medium")
    return figure
