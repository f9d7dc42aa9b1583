"""The run folder: claiming it, and the settings and checkpoint that a run resumes from."""

import dataclasses
import json
import os
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import filelock
import safetensors
import safetensors.torch
from torch import Tensor

from chinchon_env.plumbing import Refusal, brief, write_atomically

from .metrics import Metrics
from .settings import RunSettings

FORMAT = 1
SETTINGS, CHECKPOINT, LOCK = "settings.json", "checkpoint.safetensors", ".lock"
_PER_LAUNCH = ("out", "resume", "device", "threads")  # these may differ when resuming

Settings = TypeVar("Settings", bound=RunSettings)


class Checkpoint(NamedTuple):
    tensors: dict[str, Tensor]
    updates: int
    steps: int
    seconds: float
    metrics: list[Metrics]


def _kept(settings: RunSettings) -> dict[str, Any]:
    return {name: value for name, value in vars(settings).items() if name not in _PER_LAUNCH}


def check_new(folder: Path) -> None:
    """A folder that a run was killed in before it wrote anything counts as empty."""
    if folder.exists() and (not folder.is_dir() or {*os.listdir(folder)} - {LOCK, f".{SETTINGS}.partial"}):  # noqa: PTH208
        raise Refusal(f"{folder} already exists, and a run is never overwritten: choose another folder, or resume")


def claim(folder: Path) -> filelock.BaseFileLock:
    """Make the folder, and keep other runs out of it until the lock is released or this process dies."""
    folder.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(folder / LOCK)
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        raise Refusal(f"another run is training in {folder}") from None
    return lock


def write_settings(trainer: str, settings: RunSettings) -> None:
    fields = {"format": FORMAT, "trainer": trainer, "settings": _kept(settings)}
    write_atomically(Path(settings.out) / SETTINGS, (json.dumps(fields, indent=2, default=os.fspath) + "\n").encode())


def _check_format(version: object, path: Path) -> None:
    if version != FORMAT:
        raise Refusal(f"{path} has format {brief(version)}, and this release reads {FORMAT}: upgrade chinchon-env")


def resumed_settings(trainer: str, given: Settings) -> Settings:
    """The settings that the run began with. One given now that is neither the default nor the same is refused."""
    path = Path(given.out) / SETTINGS
    if not path.is_file():
        raise Refusal(f"there is no run to resume in {given.out}: it has no {SETTINGS}")
    try:
        fields = json.loads(path.read_bytes())
        _check_format(fields["format"], path)
        if fields["trainer"] != trainer:
            raise Refusal(f"{given.out} is a run of {brief(fields['trainer'])}, not of {trainer}")
        stored = dataclasses.replace(given, **fields["settings"])
    except (json.JSONDecodeError, UnicodeDecodeError, RecursionError, KeyError, TypeError) as error:
        raise Refusal(f"{path} is damaged: {type(error).__name__}: {error}") from None
    for field in dataclasses.fields(given):
        now, then = getattr(given, field.name), getattr(stored, field.name)
        if now not in (then, field.default):
            raise Refusal(
                f"the run in {given.out} has {field.name} = {brief(then)}, which resuming cannot change to {brief(now)}"
            )
    return stored


def write_checkpoint(folder: Path, checkpoint: Checkpoint) -> None:
    tensors, *_ = checkpoint
    rest = {"format": FORMAT} | {name: value for name, value in checkpoint._asdict().items() if value is not tensors}
    on_cpu = {name: tensor.detach().cpu().contiguous().clone() for name, tensor in tensors.items()}
    write_atomically(folder / CHECKPOINT, safetensors.torch.save(on_cpu, {"chinchon": json.dumps(rest)}))


def read_checkpoint(folder: Path) -> Checkpoint | None:
    """None if the run died before its first checkpoint."""
    if not (path := folder / CHECKPOINT).exists():
        return None
    try:
        with safetensors.safe_open(path, "pt") as file:
            rest = json.loads(file.metadata()["chinchon"])
            _check_format(rest.pop("format"), path)
            return Checkpoint({name: file.get_tensor(name).clone() for name in file.keys()}, **rest)  # noqa: SIM118
    except (safetensors.SafetensorError, json.JSONDecodeError, KeyError, TypeError) as error:
        raise Refusal(f"{path} is damaged: {error}") from None
