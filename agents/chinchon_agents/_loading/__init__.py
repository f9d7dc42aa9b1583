"""Finding an agent by its name."""

from .built_in import CHAMPION, policy_of, shipped_policy
from .finding import load, load_quietly
from .names import AgentLike, RulesLike, lasting_name, name_of

__all__ = [
    "CHAMPION",
    "AgentLike",
    "RulesLike",
    "lasting_name",
    "load",
    "load_quietly",
    "name_of",
    "policy_of",
    "shipped_policy",
]
