"""The files that users keep, which no command may overwrite. Our packages share this; any release may change it."""

import contextlib
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import filelock

from chinchon_env.plumbing import AnyPath, Refusal, check_writable, same_file

_RECORD_HEAD = 1 << 14  # bytes, within which a record's first line has reached its rounds
MAX_POLICY_BYTES = 256 << 20


class RunFile:
    """The names in a run folder."""

    SETTINGS = "settings.json"
    POLICY = "policy.onnx"
    CHECKPOINT = "checkpoint.safetensors"
    METRICS = "metrics.csv"
    CURVE = "curve.png"
    EXPLOIT = "exploit.json"
    RATINGS = "ratings.csv"
    RATING_CURVE = "ratings.png"
    ALL = SETTINGS, POLICY, CHECKPOINT, METRICS, CURVE, EXPLOIT, RATINGS, RATING_CURVE


def evaluation_opponent(settings: Mapping[str, Any]) -> str:
    """Whom a run is measured against: by default the one agent that it trains against, or else greedy."""
    return str(settings.get("evaluation_opponent") or settings.get("agent") or settings.get("opponent") or "greedy")


class _TidyLock(filelock.FileLock):
    """Its file goes while it is still held. Whoever has opened that meanwhile sees so, and makes another."""

    def _release(self) -> None:
        with contextlib.suppress(OSError):
            Path(self.lock_file).unlink()
        super()._release()


def lock_record(path: AnyPath) -> filelock.FileLock:
    """The lock, not yet acquired, that whoever writes a record holds on it."""
    real = Path(os.path.realpath(path))
    return _TidyLock(real.with_name(f".{real.name}.lock"), thread_local=False)


def _is_record(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        head = file.read(_RECORD_HEAD)
    return head.decode("utf-8-sig", "ignore").lstrip().startswith("{") and b'"rounds"' in head


def _is_run(folder: Path) -> bool:
    """A user's own trainer may keep a settings.json beside its policy too."""
    mark = folder / RunFile.SETTINGS
    return mark.is_file() and all(key in mark.read_bytes() for key in (b'"format"', b'"trainer"'))


def check_outputs(
    *outputs: AnyPath | None, record: AnyPath | None = None, inputs: Iterable[AnyPath | None] = ()
) -> None:
    """Refuse an output that can't be written, or that is an input, another output, a record or part of a run.

    `outputs` will be replaced, and `record` added to. None stands for a file that was not asked for, and an input
    may also be a name that is no file.
    """
    taken = [(path, "reads it") for path in inputs if path is not None and os.path.lexists(path)]
    for path, appending in [(record, True), *((output, False) for output in outputs)]:
        if path is None:
            continue
        check_writable(path, appending=appending)
        real = Path(os.path.realpath(path))
        for other, use in taken:
            if same_file(path, other):
                raise Refusal(f"cannot write {path}: this command also {use}; choose another name")
        if real.name.lower() in RunFile.ALL and _is_run(real.parent):
            raise Refusal(f"cannot write {path}: it is part of a training run; choose another name")
        if not appending and _is_record(real):
            raise Refusal(f"cannot write {path}: it is a match record; choose another name")
        taken.append((path, "writes something else to it"))
