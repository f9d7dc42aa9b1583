"""Ctrl-C, SIGTERM and a closed terminal all mean the same: stop, and keep what is finished."""

import contextlib
import signal
import threading
from collections.abc import Callable, Iterator
from typing import Any

STOPS = [stop for stop in signal.Signals if stop.name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")]


class _Interrupter:
    """Signals other than Ctrl-C often come twice, from a shell and a launcher. The second must not cut the saving."""

    done = False

    def __call__(self, stop: int, _: object) -> None:
        if stop == signal.SIGINT or not self.done:
            self.done = stop != signal.SIGINT
            raise KeyboardInterrupt


@contextlib.contextmanager
def _on_stop(handler: Callable[[int, Any], object]) -> Iterator[None]:
    """A signal that the program handles itself stays its own, and so does one that it ignores, as under `nohup`."""
    with contextlib.ExitStack() as restore:
        for stop in STOPS if threading.current_thread() is threading.main_thread() else ():
            now = signal.getsignal(stop)
            if now in (signal.SIG_DFL, signal.default_int_handler) or isinstance(now, _Interrupter):
                restore.callback(signal.signal, stop, signal.signal(stop, handler))
        yield


def stop_as_ctrl_c() -> contextlib.AbstractContextManager[None]:
    """Every request to stop raises KeyboardInterrupt."""
    return _on_stop(_Interrupter())


@contextlib.contextmanager
def stop_deferred() -> Iterator[threading.Event]:
    """Let the work in hand finish. A request to stop sets the event, and raises KeyboardInterrupt as the block ends.

    A second Ctrl-C raises it at once.
    """
    asked = threading.Event()

    def note(stop: int, _: object) -> None:
        if asked.is_set() and stop == signal.SIGINT:
            raise KeyboardInterrupt
        asked.set()

    with _on_stop(note):
        yield asked
    if asked.is_set():
        raise KeyboardInterrupt
