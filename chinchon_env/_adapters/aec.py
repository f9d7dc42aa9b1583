"""The PettingZoo environment."""

from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray
from pettingzoo import AECEnv

from .._core.games import Games
from .._core.layout import ENV_ID, action_space, observation_space
from .._core.position import Position
from .._core.rules import RulesLike
from ..kernels.layout import ACTIONS
from ..plumbing import Refusal, brief
from .referee import Referee, not_reset, one_action
from .rendering import RENDER_METADATA, check_render_options, render

AGENTS = ("player_0", "player_1")


class ChinchonAEC(AECEnv):  # type: ignore[misc]
    """Two-player Chinchón, turn by turn. Make one with `chinchon_env.env`."""

    metadata = {"name": ENV_ID, "is_parallelizable": False, **RENDER_METADATA}  # noqa: RUF012

    def __init__(self, games: Games, on_illegal: str, render_mode: str | None, reveal: bool) -> None:
        super().__init__()
        check_render_options(render_mode, reveal)
        self.render_mode, self._reveal = render_mode, reveal
        self._games, self._referee, self._started = games, Referee(on_illegal), False
        self.possible_agents = list(AGENTS)
        self.agents: list[str] = []
        self.action_spaces = {agent: action_space() for agent in AGENTS}
        self.observation_spaces = {
            agent: spaces.Dict(
                observation=observation_space(games.rules), action_mask=spaces.Box(0, 1, (ACTIONS,), np.int8)
            )
            for agent in AGENTS
        }
        one = observation_space(games.rules)
        self.state_space = spaces.Box(np.tile(one.low, len(AGENTS)), np.tile(one.high, len(AGENTS)))

    def observation_space(self, agent: str) -> spaces.Dict:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Discrete[np.int64]:
        return self.action_spaces[agent]

    @property
    def games(self) -> Games:
        """A copy of the game in play, hidden cards and all."""
        self._require_reset()
        return self._games.copy()

    def _require_reset(self) -> None:
        if not self._started:
            raise not_reset()

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        if seed is not None:
            self._games._reseed(self._games._all, seed)
        self._games.reset()
        self._started = True
        self.agents = list(AGENTS)
        self.rewards, self._cumulative_rewards = dict.fromkeys(AGENTS, 0.0), dict.fromkeys(AGENTS, 0.0)
        self.terminations, self.truncations = dict.fromkeys(AGENTS, False), dict.fromkeys(AGENTS, False)
        self.infos: dict[str, dict[str, Any]] = {agent: {} for agent in AGENTS}
        self.agent_selection = AGENTS[self._games.to_move[0]]
        if self.render_mode == "human":
            self.render()

    def agent_iter(self, max_iter: int = 2**63) -> Any:
        self._require_reset()
        return super().agent_iter(max_iter)

    def last(self, observe: bool = True) -> Any:
        self._require_reset()
        return super().last(observe)

    def _seat_of(self, agent: str) -> int:
        self._require_reset()
        if agent not in AGENTS:
            raise Refusal(f"the agents are {' and '.join(AGENTS)}, not {brief(agent)}")
        return AGENTS.index(agent)

    def position(self, agent: str | None = None) -> Position:
        """What an agent knows, in the game's words. By default it is the selected agent."""
        self._require_reset()
        return self._games.position(0, self._seat_of(self.agent_selection if agent is None else agent))

    def observe(self, agent: str) -> dict[str, NDArray[Any]]:
        observations, masks = self._games.observe(self._seat_of(agent))
        return {"observation": observations[0], "action_mask": masks[0]}

    def state(self) -> NDArray[np.float32]:
        """Both seats' observations, end to end, for a centralised critic."""
        return np.concatenate([self.observe(agent)["observation"] for agent in AGENTS])

    def step(self, action: Any) -> None:
        self._require_reset()
        if not self.agents:
            raise RuntimeError("the episode is over: call reset()")
        agent, games = self.agent_selection, self._games
        if self.terminations[agent] or self.truncations[agent]:
            self._was_dead_step(action)
            return
        outcome = self._referee.step(games, one_action(action))

        self._cumulative_rewards[agent] = 0.0
        self.rewards = dict(zip(AGENTS, outcome.rewards[0].tolist(), strict=True))
        self._accumulate_rewards()
        if (mover := games.to_move[0]) >= 0:
            self.agent_selection = AGENTS[mover]
        else:
            self.terminations = dict.fromkeys(AGENTS, bool(outcome.terminated[0]))
            self.truncations = dict.fromkeys(AGENTS, bool(outcome.truncated[0]))
            self.agent_selection = AGENTS[1 - AGENTS.index(agent)]
        if self.render_mode == "human":
            self.render()

    def render(self) -> Any:
        """The table as the selected agent sees it."""
        self._require_reset()
        return render(self._games, 0, AGENTS.index(self.agent_selection), self.render_mode, self._reveal)

    def close(self) -> None:
        """There is nothing to release."""


def env(
    *,
    rules: RulesLike = None,
    episode: str = "match",
    reward: str = "win",
    on_illegal: str = "forfeit",
    render_mode: str | None = None,
    reveal: bool = False,
) -> ChinchonAEC:
    """Chinchón as a PettingZoo AEC environment, for `player_0` and `player_1`.

    Observation: `{"observation": float32[419], "action_mask": int8[84]}`; `layout()` names the parts.
    Action: 0 draws from the stock, 1 takes the up-card, 2 + card discards, 43 + card discards and closes. A turn is two
    steps by one agent.
    Reward: zero-sum; see `Games` for `reward` and `episode`. An illegal action forfeits, unless `on_illegal="raise"`.
    Ending: terminated when the episode is decided, truncated after `rules.max_rounds` rounds.

    >>> game = env()
    >>> game.reset(seed=0)
    >>> for agent in game.agent_iter():
    ...     seen, reward, terminated, truncated, info = game.last()
    ...     game.step(None if terminated or truncated else game.action_space(agent).sample(seen["action_mask"]))
    """
    games = Games(rules=rules, episode=episode, reward=reward, history=True)
    return ChinchonAEC(games, on_illegal, render_mode, reveal)
