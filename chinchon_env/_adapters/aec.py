"""The PettingZoo environment."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray
from pettingzoo import AECEnv

from .._core.games import Games
from .._core.layout import ENV_ID, action_space, observation_space
from .._core.position import Position
from .._core.rules import RulesLike
from ..kernels import single
from ..plumbing import Refusal, brief
from .referee import Referee, not_reset, one_action
from .rendering import RENDER_METADATA, check_render_options, render

AGENTS = ("player_0", "player_1")
_FIRST, _SECOND = AGENTS
_FLOATS, _BYTES = np.dtype(np.float32), np.dtype(np.int8)  # which NumPy would work out from their types at every step

Seen = dict[str, NDArray[Any]]


class ChinchonAEC(AECEnv):  # type: ignore[misc]
    """Two-player Chinchón, turn by turn. `chinchon_env.env` makes one, and has its contract."""

    metadata = {"name": ENV_ID, "is_parallelizable": False, **RENDER_METADATA}  # noqa: RUF012

    def __init__(self, games: Games, on_illegal: str, render_mode: str | None, reveal: bool) -> None:
        super().__init__()
        check_render_options(render_mode, reveal)
        self.render_mode, self._reveal = render_mode, reveal
        self._games, self._referee, self._started = games, Referee(on_illegal), False
        self._size, self._actions = games._sizes.observation, games._sizes.actions
        self._unread: dict[str, Seen] = {}  # the mover's observation, from the last step. It is given out once
        self.possible_agents = list(AGENTS)
        self.agents: list[str] = []
        self.action_spaces = {agent: action_space(games.rules) for agent in AGENTS}
        self.observation_spaces = {
            agent: spaces.Dict(
                observation=observation_space(games.rules), action_mask=spaces.Box(0, 1, (self._actions,), np.int8)
            )
            for agent in AGENTS
        }
        one = observation_space(games.rules)
        self.state_space = spaces.Box(np.tile(one.low, len(AGENTS)), np.tile(one.high, len(AGENTS)))

    def observation_space(self, agent: str) -> spaces.Dict:
        """A `Dict` of "observation" and "action_mask"."""
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Discrete[np.int64]:
        """`Discrete(84)`, or as `layout(rules)` says."""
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
        """Deal the next episode, or with a seed, that seed's first. `options` is ignored."""
        if seed is not None:
            self._games._reseed(self._games._all, seed)
        self._games.reset()
        self._started, self._unread = True, {}
        self.agents = list(AGENTS)
        self.rewards, self._cumulative_rewards = dict.fromkeys(AGENTS, 0.0), dict.fromkeys(AGENTS, 0.0)
        self.terminations, self.truncations = dict.fromkeys(AGENTS, False), dict.fromkeys(AGENTS, False)
        self.infos: dict[str, dict[str, Any]] = {agent: {} for agent in AGENTS}
        self.agent_selection = AGENTS[self._games.to_move[0]]
        if self.render_mode == "human":
            self.render()

    def agent_iter(self, max_iter: int = 2**63) -> Iterator[str]:
        """The agent to step, time after time, until both have left the episode."""
        self._require_reset()
        return self._turns(max_iter)

    def _turns(self, left: int) -> Iterator[str]:
        while self.agents and left > 0:
            left -= 1
            yield self.agent_selection

    def last(self, observe: bool = True) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """The selected agent's observation, its reward since it last acted, terminated, truncated and info."""
        if not self._started:
            raise not_reset()
        agent = self.agent_selection
        seen = self.observe(agent) if observe else None
        return (
            seen,
            self._cumulative_rewards[agent],
            self.terminations[agent],
            self.truncations[agent],
            self.infos[agent],
        )

    def _seat_of(self, agent: str) -> int:
        self._require_reset()
        if agent not in AGENTS:
            raise Refusal(f"the agents are {' and '.join(AGENTS)}, not {brief(agent)}")
        return AGENTS.index(agent)

    def position(self, agent: str | None = None) -> Position:
        """What an agent knows, in the game's words. By default it is the selected agent."""
        self._require_reset()
        return self._games.position(0, self._seat_of(self.agent_selection if agent is None else agent))

    def observe(self, agent: str) -> Seen:
        """What an agent sees, as new arrays. The mask is empty unless it is to move."""
        if type(agent) is str and (seen := self._unread.pop(agent, None)):
            return seen
        observation, mask = np.empty(self._size, _FLOATS), np.empty(self._actions, _BYTES)
        single.look(self._games._state, self._seat_of(agent), self._games._rule_array, observation, mask)
        return {"observation": observation, "action_mask": mask}

    def state(self) -> NDArray[np.float32]:
        """Both seats' observations, end to end, for a centralised critic."""
        return np.concatenate([self.observe(agent)["observation"] for agent in AGENTS])

    def step(self, action: Any) -> None:
        """Play the selected agent's action. Once the episode has ended, each agent leaves by stepping with None."""
        if not self.agents:
            raise RuntimeError("the episode is over: call reset()") if self._started else not_reset()
        agent, games = self.agent_selection, self._games
        if self.terminations[agent] or self.truncations[agent]:
            self._was_dead_step(action)
            return
        action, history, strict = one_action(action), games._history, True
        observation, mask = np.empty(self._size, _FLOATS), np.empty(self._actions, _BYTES)
        while True:
            mover, reward = single.step(
                games._state, action, strict, games._rule_array, history.with_room(), history.counts, observation, mask
            )
            if mover != single.REFUSED:
                break
            self._referee.judge(games, games._all, np.array([action]), stacklevel=2)
            strict = False

        self._cumulative_rewards[agent] = 0.0
        self.rewards = {_FIRST: reward, _SECOND: 0.0 - reward}
        if reward:
            self._accumulate_rewards()
        if mover >= 0:
            self.agent_selection = agent = AGENTS[mover]
            self._unread = {agent: {"observation": observation, "action_mask": mask}}
        else:
            truncated = bool(games._state["truncated"][0])
            self.terminations, self.truncations = dict.fromkeys(AGENTS, not truncated), dict.fromkeys(AGENTS, truncated)
            self.agent_selection, self._unread = AGENTS[1 - AGENTS.index(agent)], {}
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
    steps by one agent. With `ranks=12` the sizes are 499 and 100, and the closes start at 51.
    Reward: zero-sum; see `Games` for `reward` and `episode`. An illegal action forfeits, unless `on_illegal="raise"`.
    Ending: terminated when the episode is decided or drawn, truncated after `rules.max_rounds` rounds.

    >>> game = env()
    >>> game.reset(seed=0)
    >>> for agent in game.agent_iter():
    ...     seen, reward, terminated, truncated, info = game.last()
    ...     game.step(None if terminated or truncated else game.action_space(agent).sample(seen["action_mask"]))
    """
    games = Games(rules=rules, episode=episode, reward=reward, history=True)
    return ChinchonAEC(games, on_illegal, render_mode, reveal)
