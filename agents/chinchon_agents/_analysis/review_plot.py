"""A review as a picture."""

from collections.abc import Sequence
from typing import Any

from matplotlib.artist import setp
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from .._figures import Shown, as_label

_MARKERS, _COLOURS = "oD", ("#e0b000", "#e07000", "#c00020")  # by seat, and by grade
_LEAST_AREA, _AREA_A_COST = 14, 900  # of a marker, in square points


def draw(
    names: Sequence[str], course: Sequence[tuple[int, float]], rows: Sequence[Any], grades: Sequence[str]
) -> Figure:
    """`course` has the decisions made and the chance at each step, so a deal is a jump from its showdown."""
    figure = Shown(figsize=(10, 3.6), layout="constrained")
    axes, names = figure.subplots(), [*map(as_label, names)]
    (made, chances), before = zip(*course, strict=True), dict(course)
    axes.plot(made, chances, color="#20405a", linewidth=1.4)
    axes.fill_between(made, chances, 0.5, color="#20405a", alpha=0.12, linewidth=0)
    for deal, showdown in zip(made[1:], made, strict=False):
        if deal == showdown:
            axes.axvline(deal, color="0.85", linewidth=0.8, zorder=0)
    for seat, (name, marker) in enumerate(zip(names, _MARKERS, strict=True)):
        graded = [row for row in rows if row.seat == seat and row.grade]
        for grade, colour in zip(grades, _COLOURS, strict=True):
            if own := [row for row in graded if row.grade == grade]:
                axes.scatter(
                    [row.decision for row in own],
                    [before[row.decision] for row in own],
                    [_LEAST_AREA + _AREA_A_COST * row.cost for row in own],
                    marker=marker,
                    facecolor="none" if seat else colour,
                    edgecolor=colour,
                    zorder=3,
                    clip_on=False,
                    label=f"{grade} by {name}",
                )
        if worst := max(graded, key=lambda row: row.cost, default=None):
            late = worst.decision > len(rows) / 2
            axes.annotate(
                f"worst by {name}: {worst.move}, which cost {worst.cost:.1%}",
                (worst.decision, before[worst.decision]),
                (0.99 if late else 0.01, 1.03 + 0.07 * seat),
                textcoords="axes fraction",
                horizontalalignment="right" if late else "left",
                arrowprops={"arrowstyle": "-", "color": "0.6", "linewidth": 0.7},
            )
    axes.set(xlim=(0, len(rows)), ylim=(-0.02, 1.02), xlabel="decision; a line starts each round")
    axes.set_ylabel(f"chance that {names[0]} wins")
    axes.locator_params(axis="x", integer=True)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    if axes.get_legend_handles_labels()[0]:
        legend = figure.legend(loc="outside right upper", frameon=False, title="larger is costlier")
        for handle in filter(None, legend.legend_handles):
            setp(handle, sizes=[2 * _LEAST_AREA])
    return figure
