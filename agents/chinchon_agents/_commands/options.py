"""The arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import chinchon_env as ce
from chinchon_env.plumbing import RULES_HELP, Refusal, complain

AGENT = "random, greedy, lookahead, search, champion, master, a policy.onnx, or my_module:MyAgent."
RECORD = Path("chinchon-matches.jsonl")
_BLANK = 100  # bytes, within which a file may be just empty lines

Cards = Annotated[list[str], Argument(metavar="HAND", help='Cards, such as "4c 5c 6c Qo Qe * 3b" or "sota de copas".')]
HouseRules = Annotated[str | None, Option("--rules", help=RULES_HELP)]
Seed = Annotated[int | None, Option(help="Fixes the deals and the agents' chances. By default, a fresh one.")]
Record = Annotated[Path, Option(help="The record file that matches are added to.")]
Json = Annotated[bool, Option("--json", help="Print one JSON object instead of tables.")]


def matches_in(record: Path) -> int:
    """Count them. This also refuses to add to a file that `replay` could not read."""
    if not record.is_file() or (record.stat().st_size < _BLANK and not record.read_bytes().strip()):
        return 0
    from_duel = [match.duel is not None for match in ce.read_records(record, on_cut="warn")]
    if any(from_duel):
        complain(f"chinchon: {record} is a duel's record, and that duel cannot be resumed once a match is added to it")
    return len(from_duel)


def check_suffix(path: Path | None, *suffixes: str) -> None:
    """An output's suffix keeps a slip of the fingers from harming a file of another kind."""
    if path is not None and path.suffix.lower() not in suffixes:
        raise Refusal(f"{path} must end in {' or '.join(suffixes)}")
