"""`chinchon serve`."""

import contextlib
import os
import sys
import threading
import time
import webbrowser
from typing import Annotated

from typer import Option

import chinchon_env as ce
from chinchon_env.plumbing import check_seed, complain, out, stop_deferred

from ..stored import check_outputs
from .options import AGENT, RECORD, HouseRules, Record, Seed

PORT = 8742


def _open_browser(address: str) -> None:
    """With no screen, `webbrowser` would start a browser for text in this very terminal."""
    has_screen = sys.platform in ("win32", "darwin") or os.environ.keys() & {"DISPLAY", "WAYLAND_DISPLAY"}
    if has_screen and sys.stdout.isatty():
        threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()


def serve(
    against: Annotated[str, Option(help=AGENT)] = "champion",
    port: Annotated[int, Option(min=0, max=65_535, help="0 takes any that is free.")] = PORT,
    record: Record = RECORD,
    seed: Seed = None,
    rules: HouseRules = None,
    browser: Annotated[bool, Option(help="Whether to open the table in your browser.")] = True,
) -> None:
    """Play in your browser, with hints and a review. A match that you left goes on."""
    from .._table.server import HOST, listen, running
    from .._table.store import MatchStore, Options  # the other commands need not wait for these to load
    from .._table.table import Table

    check_outputs(record=record, inputs=[against])
    options = Options(against, None if seed is None else check_seed(seed), ce.Rules.parse(rules))
    with listen(port) as listener, contextlib.closing(MatchStore(record, options)) as store:
        table = Table(store)
        address = f"http://{HOST}:{listener.getsockname()[1]}"
        try:
            out(f"The table is at {address}")
            for notice in table.notices():
                out(notice)
            out(f"Matches are added to {record}. Ctrl-C stops the table, and keeps the match in progress.")
            if browser:
                _open_browser(address)
            with running(table, listener) as server:
                while server.is_alive():
                    time.sleep(0.2)
        finally:
            with stop_deferred():
                if unsaved := table.close():
                    complain(f"These could not be saved in {record}. Here are their records:")
                    print(*unsaved, sep="\n")
