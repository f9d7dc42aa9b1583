"""OpenSpiel's bots and policies as agents. OpenSpiel is imported only when one is made."""

from __future__ import annotations

import copy
import functools
import importlib
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from chinchon_env import Position, Rules
from chinchon_env.kernels.deck import NO_CARD, PLAYERS
from chinchon_env.plumbing import Refusal, brief, derive_seed

from .agent import Bot, Player


@functools.cache
def _ours() -> Any:
    return importlib.import_module("chinchon_env.openspiel")


@functools.lru_cache(maxsize=16)
def _game(rules: Rules) -> Any:
    return _ours().pyspiel.load_game("python_chinchon", {"rules": rules.describe() or "standard"})


class OpenSpielAgent(Bot, Player):
    """It shows a bot or a policy a state that is guessed from its own position, so no hidden card can reach it."""

    def __init__(self, seats: Sequence[Any], name: str, seed: int | None) -> None:
        self._seats, self.name = seats, name
        self.has_chances = all(hasattr(one, "action_probabilities") for one in seats)
        self._last: Any = None  # what it recalls, up to its last move
        self._earlier: tuple[Any, ...] = ()
        self.reseed(seed)

    def __deepcopy__(self, _: object) -> Self:
        """Matches share the bot, which may be large and may not be copied."""
        return copy.copy(self)

    def reseed(self, seed: int | None) -> None:
        self._generator = np.random.default_rng(derive_seed(seed, "openspiel"))

    def under(self, rules: Rules) -> Self:
        for game in (getattr(one, name, None) for one in self._seats for name in ("game", "_game")):
            if game is not None and getattr(game, "rules", None) != rules:
                raise Refusal(f"{brief(self.name)} was made for {game}, not for {_game(rules)}")
        return self

    def chances(self, rules: Rules, *recalled: Any) -> dict[int, float]:
        """By legal action, given the fields of a `Recall` of a match's first round."""
        return self._chances(_game(rules)._guess(_ours().Recall(*recalled), (), self._generator.random))

    def _chances(self, state: Any) -> dict[int, float]:
        """Some policies, such as Deep CFR's, leave a share to the illegal actions."""
        given = self._seats[state.current_player()].action_probabilities(state)
        weights = {action: float(given.get(action, 0)) for action in state.legal_actions()}
        if not (min(weights.values()) >= 0 and 0 < (total := sum(weights.values())) < np.inf):
            raise Refusal(f"its probabilities are {brief(weights)} at {state.information_state_string()}")
        return {action: weight / total for action, weight in weights.items()}

    def move(self, position: Position) -> int:
        if position.history is None:
            raise Refusal(f"{brief(self.name)} needs a position with its moves, as Games(history=True) keeps")
        last, number = self._last, position.round - 1
        if last and (last.round, len(last.moves)) > (number, len(position.history)):  # another match has begun
            last, self._earlier = None, ()
        if last and last.round < number:
            self._earlier += (last,)
        now = _ours().Recall.of(position, last)
        state = _game(position.rules)._guess(now, self._earlier, self._generator.random)
        if self.has_chances:
            chances = self._chances(state)
            action = int(self._generator.choice([*chances], p=[*chances.values()]))
        else:
            action = int(self._seats[now.seat].step(state))
        self._last = now._replace(moves=(*now.moves, (action, NO_CARD)))
        return action


def from_openspiel(agent: Any, name: str | None = None, *, seed: int | None = None) -> Player:
    """Make an agent of an OpenSpiel bot or policy, for the arena. A policy also serves `exploitability`.

    Args:
        agent: For `python_chinchon`: a policy, with `action_probabilities(state)`, or a bot, with `step(state)`. Or a
            list of two, for player 0 and player 1. Player 0 is whoever moves first in a match.
        name: What tables call it. By default, its class.
        seed: Fixes how it guesses the hidden cards and samples a policy. A bot's own chance is left to the bot.
    """
    _ours()
    seats = [*agent] if isinstance(agent, list | tuple) else [agent] * PLAYERS
    if len(seats) != PLAYERS or not any(
        all(hasattr(one, way) for one in seats) for way in ("action_probabilities", "step")
    ):
        raise Refusal(f"give an OpenSpiel policy or bot, or one for each of the two players, not {brief(agent)}")
    for seat, one in enumerate(seats):
        if hasattr(one, "step") and not isinstance(one, _ours().pyspiel.Bot):
            raise Refusal(f"{brief(one)} is no Bot: for RL agents, give open_spiel's JointRLAgentPolicy of them")
        if type(one) is _ours().pyspiel.Bot and seats[0] is seats[1]:  # asked for the other player, some crash
            raise Refusal(
                "a compiled bot may be for one player, and does not say: give a list of two, for players 0 and 1"
            )
        if callable(own := getattr(one, "player_id", None)) and own() != seat:
            raise Refusal(f"this {type(one).__name__} is for player {own()}: give a list of two, for players 0 and 1")
    return OpenSpielAgent(seats, name or type(seats[0]).__name__, seed)
