"""Ctrl-C, SIGTERM and a closed terminal all mean the same: stop, and keep what is finished."""

import contextlib
import signal
import threading
from collections.abc import Callable, Iterator
from typing import Any

STOPS = [stop for stop in signal.Signals if stop.name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")]


@contextlib.contextmanager
def on_stop(handler: Callable[[int, Any], object]) -> Iterator[None]:
    """Handle every way of being asked to stop, but for those that are ignored, as a hang-up is under `nohup`."""
    with contextlib.ExitStack() as restore:
        for stop in STOPS if threading.current_thread() is threading.main_thread() else ():
            if signal.getsignal(stop) not in (signal.SIG_IGN, None):
                restore.callback(signal.signal, stop, signal.signal(stop, handler))
        yield


@contextlib.contextmanager
def stop_deferred() -> Iterator[threading.Event]:
    """Let the work in hand finish. A request to stop sets the event, and raises KeyboardInterrupt as the block ends.

    A second Ctrl-C raises it at once. Other signals often come twice, from a shell and from a launcher, so they wait.
    """
    asked = threading.Event()

    def note(stop: int, _: object) -> None:
        if asked.is_set() and stop == signal.SIGINT:
            raise KeyboardInterrupt
        asked.set()

    with on_stop(note):
        yield asked
    if asked.is_set():
        raise KeyboardInterrupt
