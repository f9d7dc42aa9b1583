"""What the two commands share: plain output, and one line for a user's mistake."""

import os
import sys
import warnings
from typing import NoReturn

import typer
from rich.console import Console, RenderableType
from rich.text import Text

from chinchon_env._checks import printable

MISTAKE, INTERRUPTED = 2, 130


def new_app(help_text: str) -> typer.Typer:
    return typer.Typer(
        help=help_text,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
    )


def out(shown: RenderableType = "") -> None:
    """Print to standard output. A string is never read as markup."""
    console = Console(markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else 160)
    console.print(printable(shown) if isinstance(shown, str) else shown, soft_wrap=isinstance(shown, str | Text))


def complain(cause: object) -> None:
    print(printable(" ".join(str(cause).split())), file=sys.stderr)


def run(app: typer.Typer, name: str) -> NoReturn:
    warnings.showwarning = lambda message, *_, **__: complain(f"{name}: warning: {message}")
    try:
        status = app(sys.argv[1:] or ["--help"], prog_name=name, standalone_mode=False)
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = 0
    except typer.TyperException as error:
        complain(f"{name}: {error.format_message()}")
        status = MISTAKE
    except (ValueError, OSError, ModuleNotFoundError) as error:
        cause = f"{error.filename}: {error.strerror}" if isinstance(error, OSError) and error.filename else error
        complain(f"{name}: {cause}")
        status = MISTAKE
    except (KeyboardInterrupt, typer.Abort):
        status = INTERRUPTED
    sys.exit(status)
