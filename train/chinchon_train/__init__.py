"""Who learns Chinchón: the Stable-Baselines3 environment, the export of policies, and three trainers.

Everything but the settings needs the `[train]` extra, and is imported when first used.
"""

import importlib
from typing import TYPE_CHECKING, Any

from ._runs.settings import PPOSettings
from ._selfplay.settings import ExploitSettings, SelfPlaySettings

if TYPE_CHECKING:
    from ._runs.agents import as_agent
    from ._runs.export import export
    from ._runs.loop import RunResult
    from ._runs.unpack import unpack
    from ._sb3.ppo import ppo
    from ._sb3.vec_env import make_vec_env
    from ._selfplay.trainers import Update, exploit, selfplay
    from ._selfplay.weights import load_network

__all__ = [
    "ExploitSettings",
    "PPOSettings",
    "RunResult",
    "SelfPlaySettings",
    "Update",
    "as_agent",
    "exploit",
    "export",
    "load_network",
    "make_vec_env",
    "ppo",
    "selfplay",
    "unpack",
]

_HOMES = {
    "RunResult": "._runs.loop",
    "Update": "._selfplay.trainers",
    "as_agent": "._runs.agents",
    "exploit": "._selfplay.trainers",
    "export": "._runs.export",
    "load_network": "._selfplay.weights",
    "make_vec_env": "._sb3.vec_env",
    "ppo": "._sb3.ppo",
    "selfplay": "._selfplay.trainers",
    "unpack": "._runs.unpack",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    try:
        return getattr(importlib.import_module(_HOMES[name], __name__), name)
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"training needs the [train] extra, as {error.name} is missing: in a clone, run pip install '.[train]'",
            name=error.name,
        ) from None


def __dir__() -> list[str]:
    return __all__
