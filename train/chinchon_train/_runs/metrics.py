"""A run's evaluations, as a table and as a learning curve."""

import csv
import io
from collections.abc import Mapping, Sequence
from pathlib import Path

from matplotlib.figure import Figure

from chinchon_env.plumbing import printable, write_atomically

METRICS, CURVE = "metrics.csv", "curve.png"

Metrics = Mapping[str, float]


def write_metrics(folder: Path, metrics: Sequence[Metrics], opponent: str) -> None:
    table = io.StringIO()
    writer = csv.DictWriter(table, list({name: None for row in metrics for name in row}), lineterminator="\n")
    writer.writeheader()
    writer.writerows(metrics)
    write_atomically(folder / METRICS, table.getvalue().encode())

    millions = [row["steps"] / 1e6 for row in metrics]
    low, rate, high = ([100 * row[name] for row in metrics] for name in ("low", "win_rate", "high"))
    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.subplots()
    axes.fill_between(millions, low, high, alpha=0.2, label="95% interval")
    axes.plot(millions, rate, marker="o", label="win rate")
    axes.axhline(50, color="grey", linewidth=1)
    axes.set(xlabel="million decisions", ylabel="% of matches won")
    axes.set_title(f"Against {printable(opponent)}", parse_math=False)
    axes.grid(alpha=0.3)
    axes.legend(loc="lower right")
    figure.savefig(picture := io.BytesIO(), format="png", dpi=120)
    write_atomically(folder / CURVE, picture.getvalue())
