"""Progress on standard error."""

import contextlib
import contextvars
import functools
import sys
import time
from collections.abc import Callable, Iterator

from .checks import printable
from .commands import complain

_QUIET_SECONDS = 1.0  # a run this short shows nothing
_SECONDS_A_LINE = 15.0

Update = Callable[[float, str], None]

_display: contextvars.ContextVar[Callable[[], Update]] = contextvars.ContextVar("display")
_next_line = 0.0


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


@contextlib.contextmanager
def _one_line() -> Iterator[Update]:
    """A notebook's cell lets a line be written over."""
    width = 0

    def write(text: str) -> None:
        nonlocal width
        width = max(width, len(text))
        print(f"\r{text:{width}}\r", end="", file=sys.stderr, flush=True)

    try:
        yield lambda fraction, status: write(f"{fraction:.0%}: {printable(status)}")
    finally:
        if width:
            write("")


def _line(fraction: float, status: str) -> None:
    """For a log. All displays share the pause between lines, since several short ones may make one long wait."""
    global _next_line
    if time.monotonic() >= _next_line:
        complain(f"{fraction:.0%}: {status}")
        _next_line = time.monotonic() + _SECONDS_A_LINE


@contextlib.contextmanager
def show_progress(enabled: bool, *, not_before: float | None = None) -> Iterator[Update]:
    """Yields `update(fraction, status)`: a bar in a terminal, a line in a notebook, and now and then one anywhere else.

    Nothing is shown at first, or until the monotonic time `not_before`. Within another's block it borrows that one's
    display. It never raises, so work goes on when nobody is left to watch it.
    """
    in_terminal, in_notebook = (
        sys.stderr is not None and sys.stderr.isatty(),
        "ipykernel" in type(sys.stderr).__module__,
    )
    quiet = _QUIET_SECONDS if in_terminal or in_notebook else _SECONDS_A_LINE / 3
    due = time.monotonic() + quiet if not_before is None else not_before
    with contextlib.ExitStack() as stack:

        @functools.cache
        def own() -> Update:
            return stack.enter_context(_bar() if in_terminal else _one_line()) if in_terminal or in_notebook else _line

        display = _display.get(own)
        if enabled:
            stack.callback(_display.reset, _display.set(display))

        def update(fraction: float, status: str) -> None:
            nonlocal due
            if enabled and time.monotonic() >= due:
                display()(min(fraction, 1), status)
                due = time.monotonic() + _QUIET_SECONDS / 2

        yield update
