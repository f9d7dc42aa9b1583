"""Progress on standard error, for the arena and the trainers."""

import contextlib
import time
from collections.abc import Callable, Iterator

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from chinchon_env._checks import printable

_QUIET_SECONDS = 1.0  # a run this short shows nothing
_SECONDS_A_LINE = 15.0

Update = Callable[[float, str], None]


@contextlib.contextmanager
def show_progress(enabled: bool) -> Iterator[Update]:
    """Yields `update(fraction, status)`: a bar in a terminal, and now and then a line anywhere else."""
    console = Console(stderr=True, force_jupyter=False)
    columns = BarColumn(20), TaskProgressColumn(), TimeRemainingColumn(), TextColumn("{task.description}", markup=False)
    bar = Progress(*columns, console=console, transient=True, refresh_per_second=2, redirect_stdout=False)
    task = bar.add_task("", total=1)
    due = time.monotonic() + (_QUIET_SECONDS if console.is_terminal else _SECONDS_A_LINE / 3)

    def update(fraction: float, status: str) -> None:
        nonlocal due
        bar.update(task, completed=min(fraction, 1), description=printable(status))
        if not enabled or time.monotonic() < due:
            return
        if console.is_terminal:
            bar.start()
        else:
            console.out(f"{min(fraction, 1):4.0%}  {printable(status)}", highlight=False)
            due = time.monotonic() + _SECONDS_A_LINE

    try:
        yield update
    finally:
        if bar.live.is_started:
            bar.stop()
