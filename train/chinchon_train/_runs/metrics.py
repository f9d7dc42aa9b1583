"""A run's evaluations, as a table, a learning curve and TensorBoard's log."""

import csv
import io
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

from matplotlib.figure import Figure
from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter
from torch.utils.tensorboard.summary import hparams

from chinchon_env.plumbing import printable

Metrics = Mapping[str, float]
EXPLOITABILITY = "exploitability"  # a column under rules that are small enough


def table_of(metrics: Sequence[Metrics]) -> bytes:
    table = io.StringIO()
    writer = csv.DictWriter(table, list({name: None for row in metrics for name in row}), lineterminator="\n")
    writer.writeheader()
    writer.writerows(metrics)
    return table.getvalue().encode()


def curve_of(metrics: Sequence[Metrics], opponent: str) -> bytes:
    percents = [{**row, **{name: 100 * row[name] for name in ("low", "win_rate", "high")}} for row in metrics]
    return band_of(percents, "win_rate", title=f"Against {printable(opponent)}", unit="% of matches won", even=50)


def band_of(rows: Sequence[Metrics], column: str, *, title: str, unit: str, even: float = 0) -> bytes:
    """A picture of one column along the run, between `low` and `high`. Any exploitability is drawn under it."""
    millions = [row["steps"] / 1e6 for row in rows]
    low, value, high = ([row[name] for row in rows] for name in ("low", column, "high"))
    exact = {row["steps"] / 1e6: row[EXPLOITABILITY] for row in rows if EXPLOITABILITY in row}
    figure = Figure(figsize=(7, 7 if exact else 4), layout="constrained")
    axes, *under = figure.subplots(1 + bool(exact), sharex=True, squeeze=False)[:, 0]
    for lower in under:
        lower.plot([*exact], [*exact.values()], marker="o", color="C3")
        lower.set(xlabel="million decisions", ylabel="a best response's result", title="Exploitability, exactly")
        lower.set_ylim(bottom=0)
        lower.grid(alpha=0.3)
    axes.fill_between(millions, low, high, alpha=0.2, label="95% interval")
    axes.plot(millions, value, marker="o", label=column.replace("_", " "))
    axes.axhline(even, color="grey", linewidth=1)
    axes.set(xlabel="" if exact else "million decisions", ylabel=unit)
    axes.set_title(title, parse_math=False)
    axes.grid(alpha=0.3)
    axes.legend(loc="lower right")
    figure.savefig(picture := io.BytesIO(), format="png", dpi=120)
    return picture.getvalue()


class Log:
    """TensorBoard's events. Its own writer works in a thread, where a full disk can't be caught."""

    def __init__(self, folder: Path, steps: int, settings: Mapping[str, object]) -> None:
        self.path = folder / "tensorboard" / f"events.out.tfevents.{time.time():.6f}"
        # A start tells TensorBoard to forget what an earlier launch logged after its last checkpoint.
        self._waiting = [
            Event(wall_time=time.time(), file_version="brain.Event:2"),
            Event(wall_time=time.time(), step=steps + 1, session_log=SessionLog(status=SessionLog.START)),
        ]
        plain = {name: value if isinstance(value, int | float) else str(value) for name, value in settings.items()}
        summaries = hparams(plain, {"evaluation/win_rate": 0})[:2]  # the last would say that the run has ended
        self._waiting += [Event(wall_time=time.time(), step=steps + 1, summary=summary) for summary in summaries]

    def add(self, group: str, figures: Metrics, steps: int) -> None:
        values = [Summary.Value(tag=f"{group}/{name}", simple_value=value) for name, value in figures.items()]
        self._waiting.append(Event(wall_time=time.time(), step=steps, summary=Summary(value=values)))

    def flush(self) -> None:
        events, self._waiting = self._waiting, []
        self.path.parent.mkdir(exist_ok=True)
        with self.path.open("ab") as file:
            for event in events:
                RecordWriter(file).write(event.SerializeToString())
