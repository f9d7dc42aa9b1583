"""The run folder: claiming it, and the settings and checkpoint that a run resumes from."""

import dataclasses
import hashlib
import json
import os
import re
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import filelock
import safetensors
import safetensors.torch
import torch
from torch import Tensor

from chinchon_agents import load
from chinchon_agents.stored import RunFile
from chinchon_env import Rules
from chinchon_env.kernels.terms import stored_fields
from chinchon_env.plumbing import Refusal, brief, whole_number, write_atomically

from . import old_formats
from .metrics import Metrics
from .settings import Named, RulesLike, RunSettings

SETTINGS_FORMAT, CHECKPOINT_FORMAT = 2, 1
LOCK = ".lock"
_PER_LAUNCH = ("out", "resume", "device", "threads")  # these may differ when resuming
_ALIAS = re.compile(r"\s*champion\s*(?=:\w+=|$)", re.IGNORECASE)
_DAMAGE = (ValueError, RecursionError, KeyError, TypeError, AttributeError)  # what JSON of the wrong shape raises

Settings = TypeVar("Settings", bound=RunSettings)


class Checkpoint(NamedTuple):
    tensors: dict[str, Tensor]
    updates: int
    steps: int
    seconds: float
    metrics: list[Metrics]


class _Newer(Refusal):
    """A file from a later release, which is not damage."""


def check_new(folder: Path) -> None:
    """A folder that a run was killed in before it wrote anything counts as empty."""
    if folder.exists() and (not folder.is_dir() or {*os.listdir(folder)} - {LOCK, f".{RunFile.SETTINGS}.partial"}):  # noqa: PTH208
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


def lasting_name(agent: str, rules: RulesLike, champion: str | None = None) -> str:
    """`champion` will one day be another policy, so a run stores the name of the one that it is now."""
    if not (alias := _ALIAS.match(agent)):
        return agent
    with warnings.catch_warnings(action="ignore"):  # that it learned other rules
        return (champion or str(load("champion", rules=rules).path.stem)) + agent[alias.end() :]


def with_lasting_names(settings: Settings, champion: str | None = None) -> Settings:
    lasting: dict[str, Any] = {
        field.name: lasting_name(agent, settings.rules, champion)
        for field in dataclasses.fields(settings)
        if field.type in (Named, Named | None) and (agent := getattr(settings, field.name)) is not None
    }
    return dataclasses.replace(settings, **lasting)


def write_settings(trainer: str, settings: RunSettings, opponent_sha256: str | None) -> None:
    kept = {name: value for name, value in vars(settings).items() if name not in _PER_LAUNCH}
    fields = {
        "format": SETTINGS_FORMAT,
        "trainer": trainer,
        "settings": kept | {"rules": stored_fields(settings.rules)},
        "opponent_sha256": opponent_sha256,
    }
    write_atomically(
        Path(settings.out) / RunFile.SETTINGS, (json.dumps(fields, indent=2, default=os.fspath) + "\n").encode()
    )


def _check_format(version: object, newest: int, path: Path) -> None:
    if whole_number("format", version, 1, 1 << 32) > newest:
        raise _Newer(f"{path} has format {version}, and this release reads up to {newest}: upgrade chinchon-env")


def _asked_for(given: RunSettings) -> dict[str, Any]:
    """The settings that the caller named."""
    named = {name: value for name, value in vars(given).items() if name in given._given and name not in _PER_LAUNCH}
    return {name: value for name, value in named.items() if value is not None}


def _agrees(now: object, then: object) -> bool:
    """`champion` stands for whichever one the run began with, and a path may be spelled in any way."""
    if not isinstance(now, str) or not isinstance(then, str):
        return now == then
    champion = re.match(r"champion(-[a-z]+)?-\d+", then)
    return then == (lasting_name(now, None, champion[0]) if champion else now) or (
        os.path.exists(now) and os.path.realpath(now) == os.path.realpath(then)  # noqa: PTH110
    )


def _shown(value: object) -> str:
    return brief(value.describe() or "standard") if isinstance(value, Rules) else brief(value)


def resumed_settings(trainer: str, given: Settings) -> tuple[Settings, str | None]:
    """The settings that the run began with, and the hash of its opponent's file. Asking for others is refused."""
    path = Path(given.out) / RunFile.SETTINGS
    if not path.is_file():
        raise Refusal(f"there is no run to resume in {given.out}: it has no {RunFile.SETTINGS}")
    try:
        fields = json.loads(path.read_bytes())
        _check_format(fields["format"], SETTINGS_FORMAT, path)
        launch = {name: getattr(given, name) for name in _PER_LAUNCH}
        stored = type(given)(**launch, **fields["settings"]) if fields["trainer"] == trainer else None
    except _Newer:
        raise
    except _DAMAGE as error:
        raise Refusal(f"{path} is damaged: {type(error).__name__}: {error}") from None
    if stored is None:
        raise Refusal(f"{given.out} is a run of {brief(fields['trainer'])}, not of {trainer}")
    stored = with_lasting_names(stored, old_formats.champion_in(fields["format"]))
    for name, now in _asked_for(given).items():
        if not _agrees(now, then := getattr(stored, name)):
            raise Refusal(
                f"the run in {given.out} has {name} = {_shown(then)}, which resuming cannot change to {_shown(now)}"
            )
    return stored, fields.get("opponent_sha256")


def _checksum(tensors: Mapping[str, Tensor], rest: str) -> str:
    digest = hashlib.sha256(rest.encode())
    for name in sorted(tensors):
        digest.update(name.encode() + tensors[name].reshape(-1).view(torch.uint8).numpy().tobytes())
    return digest.hexdigest()


def write_checkpoint(folder: Path, checkpoint: Checkpoint) -> None:
    figures = {name: value for name, value in checkpoint._asdict().items() if name != "tensors"}
    rest = json.dumps({"format": CHECKPOINT_FORMAT} | figures)
    on_cpu = {name: tensor.detach().cpu().contiguous().clone() for name, tensor in checkpoint.tensors.items()}
    metadata = {"chinchon": rest, "sha256": _checksum(on_cpu, rest)}
    write_atomically(folder / RunFile.CHECKPOINT, safetensors.torch.save(on_cpu, metadata))


def _parse_checkpoint(path: Path) -> Checkpoint:
    data = path.read_bytes()  # safe_open would open it twice, and a run may replace it in between
    tensors, header_size = safetensors.torch.load(data), int.from_bytes(data[:8], "little")
    metadata = json.loads(data[8 : 8 + header_size])["__metadata__"]
    rest = json.loads(metadata["chinchon"])
    _check_format(rest.pop("format"), CHECKPOINT_FORMAT, path)
    if "sha256" not in metadata:
        old_formats.check_without_checksum(tensors, rest)
    elif metadata["sha256"] != _checksum(tensors, metadata["chinchon"]):
        raise Refusal("its checksum does not match")
    return Checkpoint(tensors, **rest)


def read_checkpoint(folder: Path) -> Checkpoint | None:
    """None if the run died before it had saved anything."""
    way_out = ". Restore it, or train in another folder: selfplay can --start from its own policies"
    if not (path := folder / RunFile.CHECKPOINT).exists():
        saved = [name for name in (RunFile.POLICY, RunFile.METRICS) if (folder / name).exists()]
        if saved and not path.exists():  # another process may have written both meanwhile
            raise Refusal(f"{folder} has no {RunFile.CHECKPOINT}, so resuming would write over its {saved[0]}{way_out}")
        return None
    try:
        return _parse_checkpoint(path)
    except _Newer:
        raise
    except (safetensors.SafetensorError, *_DAMAGE) as error:
        raise Refusal(f"{path} is damaged: {error}{way_out}") from None
