"""What the two commands share: plain output, and one line for a user's mistake."""

from __future__ import annotations

import contextlib
import functools
import io
import os
import sys
import warnings
from collections.abc import Iterator
from typing import TYPE_CHECKING, NoReturn, TextIO

from .checks import Refusal, printable
from .stopping import stop_as_ctrl_c

if TYPE_CHECKING:  # the library is often used with no command, so these load when they are needed
    import typer
    from rich.console import RenderableType

MISTAKE, INTERRUPTED = 2, 130
RULES_HELP = (
    "standard, argentina, spain, mini or tiny; or rules that differ, alone or after one of those, "
    'such as "spain,score_limit=70" or "jokers=0,face_points=10/10/10".'
)


def new_app(help_text: str, version: str) -> typer.Typer:
    import typer

    def tell_version(asked: bool) -> None:
        if asked:
            out(f"chinchon-env {version}")
            raise typer.Exit

    option = typer.Option(False, "--version", callback=tell_version, is_eager=True, help="Show the version and exit.")

    def options(version: bool = option) -> None:
        """Those that come before a command's name."""

    return typer.Typer(
        callback=options,
        help=help_text,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
    )


def out(shown: RenderableType = "") -> None:
    """Print to standard output. A string is never read as markup."""
    from rich.console import Console
    from rich.text import Text

    make = functools.partial(
        Console, markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else 160
    )
    if (console := make()).legacy_windows:  # which would show the escape codes that a capture holds
        console = make(color_system=None)
    shown = printable(shown) if isinstance(shown, str) else shown
    shown = shown.__rich__() if hasattr(shown, "__rich__") else shown
    with console.capture() as captured:  # left to itself, rich would end the program at a closed pipe
        console.print(shown, soft_wrap=isinstance(shown, str | Text))
    print(captured.get(), end="", flush=True)


@contextlib.contextmanager
def output_to_stderr() -> Iterator[None]:
    """Keep standard output for a result: what users' code prints, from Python or not, goes to standard error."""
    sys.stdout.flush()
    saved = os.dup(1)
    os.dup2(2, 1)
    try:
        with contextlib.redirect_stdout(sys.stderr):
            yield
    finally:
        sys.stdout.flush()
        os.dup2(saved, 1)
        os.close(saved)


def _abandon(stream: TextIO) -> None:
    """Send a closed pipe's or terminal's output nowhere, or Python would fail again as it flushes at exit."""
    with contextlib.suppress(OSError), open(os.devnull, "wb") as nowhere:  # noqa: PTH123
        os.dup2(nowhere.fileno(), stream.fileno())


def complain(cause: object) -> None:
    """Say one line on standard error, if anybody is there to hear it."""
    try:
        print(printable(" ".join(str(cause).split())), file=sys.stderr, flush=True)
    except OSError:
        _abandon(sys.stderr)


def run(app: typer.Typer, name: str) -> NoReturn:
    """Run a command. Our refusals and the system's take one line; anything else is a bug, and keeps its traceback."""
    import typer

    once = functools.cache(complain)
    warnings.showwarning = lambda message, *_, **__: once(f"{name}: warning: {message}")
    for stream in (sys.stdin, sys.stdout):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    try:
        with stop_as_ctrl_c():
            status = app(sys.argv[1:] or ["--help"], prog_name=name, standalone_mode=False)
    except SystemExit as ended:
        if not isinstance(ended.__context__, BrokenPipeError):
            raise
        _abandon(sys.stdout)
        status = 0  # the reader, such as `head`, has seen enough
    except typer.TyperException as error:
        complain(f"{name}: {error.format_message()}")
        status = MISTAKE
    except (Refusal, OSError, ModuleNotFoundError) as error:
        cause = f"{error.filename}: {error.strerror}" if isinstance(error, OSError) and error.filename else error
        complain(f"{name}: {cause}")
        status = MISTAKE
    except (KeyboardInterrupt, typer.Abort):
        status = INTERRUPTED
    try:
        sys.stdout.flush()
    except OSError:
        _abandon(sys.stdout)
    sys.exit(status)
