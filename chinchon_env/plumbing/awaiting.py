"""Waiting for what an `async def` returns, from code that is not async."""

import functools
import os
import threading
from collections.abc import Awaitable
from typing import Any

from .checks import Refusal

_THREAD, _starting = "chinchon-async", threading.Lock()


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


def awaited(answer: Any) -> Any:
    """A function's answer, whether or not the function is async."""
    if not hasattr(answer, "__await__"):
        return answer
    if threading.current_thread().name == _THREAD:
        raise Refusal("an async agent that asks another must await it")
    import asyncio

    with _starting:
        future = asyncio.run_coroutine_threadsafe(_caught(answer), _loop(os.getpid()))
    try:
        result, error = future.result()
    finally:
        future.cancel()  # after Ctrl-C
    if error:
        raise error
    return result
