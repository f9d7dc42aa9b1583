"""Knowing a run's opponents again when it is resumed: a policy by its hash, and a user's code by its moves."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from chinchon_agents import AgentError, duel
from chinchon_env.plumbing import Refusal

from .settings import RunSettings

_MATCHES = 40
_USERS = re.compile(r"[\w.]+:\w+(:\w+=[^:]*)*")  # my_module:MyAgent


def hashes_of(opponents: Mapping[str, object], known: str | None, folder: Path) -> str | None:
    """Of those that are policy files, as a run stores them. They must be the `known` ones, if any are."""
    hashes = {name: sha256 for name, agent in opponents.items() if (sha256 := getattr(agent, "sha256", None))}
    if known not in (None, joined := ",".join(hashes.values()) or None):
        changed = next((name for name, now in hashes.items() if now not in str(known).split(",")), "an opponent")
        raise Refusal(f"{changed} is no longer the policy that the run in {folder} began against")
    return joined


def keep_moves(opponents: Mapping[str, Any], settings: RunSettings) -> None:
    """A new run records a short duel of each user's agent. Resuming that duel refuses one that plays otherwise."""
    for number, name in enumerate(filter(_USERS.fullmatch, opponents), 1):
        record = Path(settings.out) / f"opponent-{number}.jsonl"
        if settings.resume and not record.exists():
            continue
        options: dict[str, Any] = {"matches": _MATCHES, "seed": 0, "rules": settings.rules, "paired": False}
        try:
            duel(opponents[name], "greedy", record=record, resume=settings.resume, **options)
        except AgentError:
            raise
        except Refusal as error:
            raise Refusal(f"{name} is no longer the agent that the run began against: {error}") from None
