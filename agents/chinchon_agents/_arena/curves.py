"""The learning curves of groups of runs, on one plot."""

from __future__ import annotations

import csv
import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from chinchon_env import Rules
from chinchon_env.plumbing import AnyPath, Refusal, brief, one_of, printable

from ..stored import RunFile, check_outputs, evaluation_opponent
from .statistics import Floats

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_BYTES = 16 << 20
_POINTS = 200  # along a curve


def _text(path: Path) -> str:
    if not path.is_file():
        raise Refusal(f"{path.parent} is not a run that has been evaluated: it has no {path.name}")
    if path.stat().st_size > _MOST_BYTES:
        raise Refusal(f"{path} is over the limit of {_MOST_BYTES:,} bytes")
    return path.read_text("utf-8-sig", "replace")


def _read(folder: Path, along: str, metric: str) -> tuple[Floats, str]:
    """A run's two columns, and what they were measured on."""
    lines, settings = _text(folder / RunFile.METRICS).splitlines(), _text(folder / RunFile.SETTINGS)
    try:
        table = csv.DictReader(filter(str.strip, lines))
        rows = [[float(row[along]), float(row[metric])] for row in table if row.get(metric) and row.get(along)]
        stored = json.loads(settings)["settings"]
        against = f"against {evaluation_opponent(stored)}, " * (metric in ("win_rate", "low", "high"))
        measured = f"{against}under the rules {Rules.parse(stored.get('rules')).describe() or 'standard'}"
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError, csv.Error) as error:
        raise Refusal(f"the run in {folder} is damaged: {type(error).__name__}: {error}") from None
    if not rows:
        raise Refusal(f"{folder / RunFile.METRICS} has no {brief(metric)}; its columns are {brief(table.fieldnames)}")
    return np.array(sorted(rows)).T, measured


def curves_of(groups: Any, along: str, metric: str) -> tuple[dict[str, list[Floats]], str]:
    one_of("along", along, ("steps", "seconds"))
    if not isinstance(groups, Mapping) or not groups:
        raise Refusal(f"give a dict from each group's name to its run folders, not {brief(groups)}")
    curves, measured = {}, dict[str, Path]()
    for name, runs in groups.items():
        runs = runs if isinstance(runs, list | tuple) else [runs]
        if not runs or not all(isinstance(run, str | os.PathLike) for run in runs):
            raise Refusal(f"the group {brief(name)} must be a list of run folders, not {brief(runs)}")
        folders = [path.parent if path.is_file() else path for path in (Path(run).expanduser() for run in runs)]
        read = {folder: _read(folder, along, metric) for folder in folders}
        curves[str(name)] = [curve for curve, _ in read.values()]
        measured |= {how: folder for folder, (_, how) in read.items()}
    if len(measured) > 1:
        ways = " and ".join(f"{folder} {how}" for how, folder in [*measured.items()][:2])
        raise Refusal(f"these runs were measured differently, so their curves can't be compared: {ways}")
    return curves, min(measured)


def plot_curves(
    groups: Mapping[str, Sequence[AnyPath] | AnyPath],
    path: AnyPath | None = None,
    *,
    metric: str = "win_rate",
    along: str = "steps",
) -> Figure:
    """Draw each group's mean learning curve, in a band from its lowest seed to its highest.

    Args:
        groups: From a name to run folders, as `benchmark` takes them. All must have been measured alike.
        path: Where to save the picture, if anywhere.
        metric: A column of metrics.csv, such as `"exploitability"`.
        along: `"steps"` or `"seconds"`. A group's curve spans the part that all of its runs have.
    """
    from matplotlib.ticker import EngFormatter, PercentFormatter

    from .._figures import Shown, as_label, save

    check_outputs(path)
    curves, measured = curves_of(groups, along, metric)
    figure, lines = Shown(figsize=(7, 4.2), layout="constrained"), []
    axes = figure.subplots()
    for name, runs in curves.items():
        start, stop = max(run[0, 0] for run in runs), min(run[0, -1] for run in runs)
        places = np.linspace(min(start, stop), stop, _POINTS)
        values = np.array([np.interp(places, *run) for run in runs])
        label = f"{as_label(name)} ({len(runs)} run{'s' * (len(runs) > 1)})"
        lines += axes.plot(places, values.mean(axis=0), marker="o", markevery=[-1], label=label)
        axes.fill_between(places, values.min(axis=0), values.max(axis=0), color=lines[-1].get_color(), alpha=0.2)
    axes.set_xlabel("decisions" if along == "steps" else along)
    axes.set_ylabel(printable(metric).replace("_", " "), parse_math=False)
    axes.set_title(f"Mean and range of the seeds, {printable(measured)}", parse_math=False, fontsize=11, wrap=True)
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    if metric == "win_rate":
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(alpha=0.3)
    axes.legend(lines, [str(line.get_label()) for line in lines])
    return save(figure, path)
