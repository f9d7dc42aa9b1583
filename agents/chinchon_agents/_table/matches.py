"""The record that a person's matches go into: whose it is, and what it holds."""

import contextlib
import hashlib
import os
from collections.abc import Iterator
from pathlib import Path

import filelock

import chinchon_env as ce
from chinchon_env.plumbing import Refusal

from ..stored import lock_record

_BLANK = 100  # bytes, within which a file may be just empty lines


def lock_table(record: Path) -> filelock.FileLock:
    """A table holds this as well as the record's lock. That tells it from a duel, whose record nobody may add to."""
    return lock_record(f"{os.path.realpath(record)}.table")


def matches_in(record: Path) -> Iterator[ce.MatchRecord]:
    if record.is_file() and (record.stat().st_size >= _BLANK or record.read_bytes().strip()):
        yield from ce.read_records(record, on_cut="warn")


def key_of(match: ce.MatchRecord) -> str:
    """Names a match in an address. Unlike its number, this never comes to mean another."""
    return hashlib.sha256(match.to_json().encode()).hexdigest()[:16]


def _is_held(lock: filelock.FileLock) -> bool:
    with contextlib.suppress(filelock.Timeout):
        if Path(lock.lock_file).exists():
            lock.acquire(blocking=False)
            lock.release()
        return False
    return True


def count_before_adding(record: Path) -> int:
    """How many matches it holds. This refuses a file that is no record, and a duel's, finished or just begun."""
    from_duel = [match.duel is not None for match in matches_in(record)]
    if all(from_duel) and (from_duel or (_is_held(lock_record(record)) and not _is_held(lock_table(record)))):
        raise Refusal(f"{record} is a duel's record, and another match in it would spoil it: give another --record")
    return len(from_duel)
