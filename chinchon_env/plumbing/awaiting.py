"""Waiting for what an `async def` returns, from code that is not async."""

import functools
import math
import os
import threading
import time
from collections.abc import Awaitable
from typing import Any

from .checks import Refusal

_THREAD, _starting = "chinchon-async", threading.Lock()
_LOOK_SECONDS = 0.2


class Overdue(Exception):
    """Not a TimeoutError, which the awaited code might raise itself."""


@functools.cache
def _loop(process: int) -> Any:
    """One for each process, since clients belong to the loop that first used them. A notebook's own loop is busy."""
    import asyncio

    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name=_THREAD, daemon=True).start()
    return loop


async def _caught(answer: Awaitable[Any]) -> tuple[Any, BaseException | None]:
    """An exit or an interrupt that escaped would stop the loop."""
    try:
        return await answer, None
    except (SystemExit, KeyboardInterrupt) as error:
        return None, error


def awaited(answer: Any, given_up: threading.Event | None = None, due: float = math.inf) -> Any:
    """A function's answer, whether or not the function is async.

    With `given_up`, once that is set or at the monotonic time `due`, an async one is cancelled, which raises `Overdue`.
    """
    if not hasattr(answer, "__await__"):
        return answer
    if threading.current_thread().name == _THREAD:
        raise Refusal("an async agent that asks another must await it")
    import asyncio
    from concurrent.futures import wait

    with _starting:
        future = asyncio.run_coroutine_threadsafe(_caught(answer), _loop(os.getpid()))
    try:
        while given_up and not wait([future], min(due - time.monotonic(), _LOOK_SECONDS)).done:
            if time.monotonic() >= due or given_up.is_set():
                raise Overdue
        result, error = future.result()
    finally:
        future.cancel()  # after Ctrl-C
    if error:
        raise error
    return result
