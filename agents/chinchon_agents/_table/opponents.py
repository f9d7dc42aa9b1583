"""Who may sit at the table, and when two names mean the same bot."""

import hashlib
import os
import re
from pathlib import Path

from .._loading import CHAMPION, NAMES
from ..stored import RunFile

# Paths are tested with os.path, whose functions never raise, whatever the text.
# ruff: noqa: PTH111, PTH112, PTH113

LADDER = ("random", "greedy", "lookahead", "search", "champion", "master")
_OPTION = re.compile(r"(:\w+=)")


def _meaning(part: str) -> str | Path:
    if part.lower() in NAMES:
        return CHAMPION if part.lower() == "champion" else part.lower()
    path = Path(os.path.expanduser(part))
    path = path / RunFile.POLICY if os.path.isdir(path) else path
    return path.resolve() if os.path.isfile(path) else part.replace(".py:", ":")


def same_bot(kept: str, asked: str, sha256: str | None) -> bool:
    """Neither is loaded. `sha256` is of the policy that the `kept` name stood for, which may have moved since."""

    def alike(old: str | Path, new: str | Path) -> bool:
        if old == new or old in NAMES or isinstance(new, str):
            return old == new
        with new.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest() == sha256

    old, new = ([_meaning(part) for part in _OPTION.split(name.strip())] for name in (kept, asked))
    return len(old) == len(new) and all(map(alike, old, new))
