"""A review as a picture."""

from collections.abc import Sequence
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from chinchon_env.plumbing import printable

from .._figures import Shown

_MARKERS, _COLOURS = "v^", ("#e0b000", "#e07000", "#c00020")  # by seat, and by grade


def draw(names: Sequence[str], chances: Sequence[float], rows: Sequence[Any], grades: Sequence[str]) -> Figure:
    figure = Shown(figsize=(10, 3.6), layout="constrained")
    axes, names = figure.subplots(), [printable(name).replace("$", r"\$") for name in names]
    axes.plot(chances, color="#20405a", linewidth=1.4)
    axes.fill_between(range(len(chances)), chances, 0.5, color="#20405a", alpha=0.12, linewidth=0)
    for row, before in zip(rows[1:], rows, strict=False):
        if row.round != before.round:
            axes.axvline(row.decision, color="0.85", linewidth=0.8, zorder=0)
    for seat, (name, marker) in enumerate(zip(names, _MARKERS, strict=True)):
        for grade, colour in zip(grades, _COLOURS, strict=True):
            if places := [row.decision for row in rows if (row.seat, row.grade) == (seat, grade)]:
                heights = [chances[place] for place in places]
                axes.scatter(places, heights, marker=marker, color=colour, zorder=3, label=f"{grade} by {name}")
    axes.set(xlim=(0, len(rows)), ylim=(-0.02, 1.02), xlabel="decision; a line starts each round")
    axes.set_ylabel(f"chance that {names[0]} wins")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    if axes.get_legend_handles_labels()[0]:
        figure.legend(loc="outside right upper", frameon=False)
    return figure
