"""Match records on disk: JSON Lines, a match a line."""

from __future__ import annotations

import itertools
import os
import warnings
from collections.abc import Iterator
from pathlib import Path

from ..plumbing import Refusal, one_of
from .lines import MAX_LINE, NotJson
from .match import MatchRecord

_BUFFER = 1 << 16  # bytes, which hold many lines
_START = '{"format"'


def _was_cut(text: str) -> bool:
    """Whether a line that is not JSON is the start of a match, as a write that was stopped leaves it."""
    return _START.startswith(text[: len(_START)])


def read_records(path: str | os.PathLike[str], *, on_cut: str = "raise") -> Iterator[MatchRecord]:
    """The matches in a record file, one at a time, each checked against the rules.

    Raises `ValueError`, with the line and the cause, on reaching one that breaks a rule or has a newer format. A line
    that was cut short hides no other: its error comes after the last match, or with `on_cut="warn"` is a warning.
    """
    one_of("on_cut", on_cut, ("raise", "warn"))
    found, cut = False, None
    with Path(path).open("rb", buffering=_BUFFER) as file:
        for number in itertools.count(1):
            if not (line := file.readline(MAX_LINE + 1)):
                break
            try:
                if len(line) > MAX_LINE:
                    raise Refusal(f"it is over the limit of {MAX_LINE:,} bytes")
                if not (text := line.decode().removeprefix("\ufeff").strip()):
                    continue
                record = MatchRecord._from_json(text)
            except (Refusal, UnicodeDecodeError) as error:
                if not (isinstance(error, NotJson) and _was_cut(text)):
                    raise Refusal(f"{path}, line {number}: {error}") from None
                cut = cut or f"{path}, line {number}: {error}"
                if on_cut == "warn":
                    warnings.warn(f"{path}, line {number} was cut short, and is left out", stacklevel=2)
                continue
            found = True
            yield record
    if cut and on_cut == "raise":
        raise Refusal(cut)
    if not found and not cut:
        raise Refusal(f"{path} holds no match")
