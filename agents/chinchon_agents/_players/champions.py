"""The policies that ship with the agents. Each is a file beside this one, and keeps its moves for ever."""

from pathlib import Path

from chinchon_env import Rules
from chinchon_env.kernels.deck import WIDE_RANKS

CHAMPIONS = ("champion-1", "champion-2", "champion-3", "champion-argentina-1", "champion-spain-1")


def champion_for(rules: Rules) -> str:
    """What `champion` means: the latest of those that learned the deck most like this."""
    if rules.ranks == WIDE_RANKS:
        return "champion-argentina-1"
    return "champion-spain-1" if rules.wild_ace else "champion-3"


def champion_file(name: str) -> Path:
    return Path(__file__).with_name(f"{name}.onnx")
