"""The arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from chinchon_env.plumbing import RULES_HELP, Refusal

AGENT = "random, greedy, lookahead, search, champion, master, a policy.onnx, or my_module:MyAgent."
RECORD = Path("chinchon-matches.jsonl")

Cards = Annotated[list[str], Argument(metavar="HAND", help='Cards, such as "4c 5c 6c Qo Qe * 3b" or "sota de copas".')]
HouseRules = Annotated[str | None, Option("--rules", help=RULES_HELP)]
Seed = Annotated[int | None, Option(help="Fixes the deals and the agents' chances. By default, a fresh one.")]
Record = Annotated[Path, Option(help="The record file that matches are added to.")]
Json = Annotated[bool, Option("--json", help="Print one JSON object instead of tables.")]


def check_suffix(path: Path | None, *suffixes: str) -> None:
    """An output's suffix keeps a slip of the fingers from harming a file of another kind."""
    if path is not None and path.suffix.lower() not in suffixes:
        raise Refusal(f"{path} must end in {' or '.join(suffixes)}")
