"""Finding an agent by its name."""

from .._players.agent import RulesLike
from .._players.champions import champion_for
from .built_in import NAMES, policy_of
from .finding import load, load_quietly
from .names import AgentLike, lasting_name, name_of

__all__ = [
    "NAMES",
    "AgentLike",
    "RulesLike",
    "champion_for",
    "lasting_name",
    "load",
    "load_quietly",
    "name_of",
    "policy_of",
]
