"""The Gymnasium environments as the registry makes them: with an opponent that may be given by name.

Users store `EnvSpec`s, which name this module and its classes, so those names must stay.
"""

from typing import Any

from chinchon_env import GymEnv, GymVectorEnv, Rules

from ._loading import AgentLike, load


class ChinchonEnv(GymEnv):
    def __init__(self, *, opponent: AgentLike = "greedy", **options: Any) -> None:
        super().__init__(opponent=load(opponent, rules=Rules.parse(options.get("rules"))), **options)


class ChinchonVectorEnv(GymVectorEnv):
    def __init__(self, num_envs: int = 1, *, opponent: AgentLike = "greedy", **options: Any) -> None:
        super().__init__(num_envs, opponent=load(opponent, rules=Rules.parse(options.get("rules"))), **options)
