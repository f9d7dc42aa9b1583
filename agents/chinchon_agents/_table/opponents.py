"""Who may sit at the table, and when two names mean the same bot."""

import hashlib
import os
import re
from pathlib import Path

from chinchon_env import Rules

from .._loading import NAMES, champion_for
from ..stored import RunFile

# Paths are tested with os.path, whose functions never raise, whatever the text.
# ruff: noqa: PTH111, PTH112, PTH113

LADDER = ("random", "greedy", "lookahead", "search", "champion", "master")
_OPTION = re.compile(r"(:\w+=)")


def _meaning(part: str, rules: Rules) -> str | Path:
    if part.lower() in NAMES:
        return champion_for(rules) if part.lower() == "champion" else part.lower()
    path = Path(os.path.expanduser(part))
    path = path / RunFile.POLICY if os.path.isdir(path) else path
    return path.resolve() if os.path.isfile(path) else part.replace(".py:", ":")


def same_bot(kept: str, asked: str, sha256: str | None, rules: Rules) -> bool:
    """Neither is loaded. `sha256` is of the policy that the `kept` name stood for, which may have moved since."""

    def alike(old: str | Path, new: str | Path) -> bool:
        if old == new or old in NAMES or isinstance(new, str):
            return old == new
        with new.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest() == sha256

    old, new = ([_meaning(part, rules) for part in _OPTION.split(name.strip())] for name in (kept, asked))
    return len(old) == len(new) and all(map(alike, old, new))
