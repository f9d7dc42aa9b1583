"""Progress on standard error, for the arena and the trainers."""

import contextlib
import sys
import time
from collections.abc import Callable, Iterator

from .checks import printable
from .commands import complain

_QUIET_SECONDS = 1.0  # a run this short shows nothing
_SECONDS_A_LINE = 15.0

Update = Callable[[float, str], None]


@contextlib.contextmanager
def _bar() -> Iterator[Update]:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

    columns = BarColumn(20), TaskProgressColumn(), TimeRemainingColumn(), TextColumn("{task.description}", markup=False)
    console = Console(stderr=True, force_jupyter=False)
    bar = Progress(*columns, console=console, transient=True, auto_refresh=False, redirect_stdout=False)
    task = bar.add_task("", total=1)

    def draw(fraction: float, status: str) -> None:
        bar.update(task, completed=fraction, description=printable(status))
        with contextlib.suppress(OSError):
            bar.start()
            bar.refresh()

    try:
        yield draw
    finally:
        with contextlib.suppress(OSError):
            if bar.live.is_started:
                bar.stop()


def _line(fraction: float, status: str) -> None:
    complain(f"{fraction:.0%}: {status}")


@contextlib.contextmanager
def show_progress(enabled: bool) -> Iterator[Update]:
    """Yields `update(fraction, status)`: a bar in a terminal, and now and then a line anywhere else.

    It never raises, so work goes on when nobody is left to watch it.
    """
    in_terminal = enabled and sys.stderr is not None and sys.stderr.isatty()
    due = time.monotonic() + (_QUIET_SECONDS if in_terminal else _SECONDS_A_LINE / 3)
    with _bar() if in_terminal else contextlib.nullcontext(_line) as show:

        def update(fraction: float, status: str) -> None:
            nonlocal due
            if enabled and time.monotonic() >= due:
                show(min(fraction, 1), status)
                due = time.monotonic() + (_QUIET_SECONDS / 2 if in_terminal else _SECONDS_A_LINE)

        yield update
