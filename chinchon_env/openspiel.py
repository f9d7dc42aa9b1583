"""Chinchón as an OpenSpiel game. Importing this registers `python_chinchon`. It needs the `openspiel` extra.

>>> game = pyspiel.load_game("python_chinchon", {"rules": "tiny"})

A game is a whole match, which returns 1, -1, or 0 for a draw. Actions and observations are those of
`chinchon_env.layout`, a chance outcome is a card's number, and player 0 moves first in the first round.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from ._adapters.explicit import Moment
from ._adapters.recall import Recall, told
from ._core.cards import CARD_NAMES
from ._core.layout import ACTION_NAMES
from ._core.rules import Rules
from .kernels.deck import NO_CARD, PLAYERS
from .kernels.layout import sizes_of
from .kernels.state import NOBODY
from .kernels.terms import last_round
from .plumbing import Refusal

try:
    import pyspiel
except ModuleNotFoundError:
    raise ModuleNotFoundError(
        'OpenSpiel is not installed: in the checkout, run pip install ".[openspiel]"', name="pyspiel"
    ) from None

__all__ = ["ChinchonGame", "ChinchonState"]

MAX_TENSOR = 1 << 24  # numbers
_MOST_GUESSES = 10_000
_TYPE = pyspiel.GameType(
    short_name="python_chinchon",
    long_name="Chinchón",
    dynamics=pyspiel.GameType.Dynamics.SEQUENTIAL,
    chance_mode=pyspiel.GameType.ChanceMode.EXPLICIT_STOCHASTIC,
    information=pyspiel.GameType.Information.IMPERFECT_INFORMATION,
    utility=pyspiel.GameType.Utility.ZERO_SUM,
    reward_model=pyspiel.GameType.RewardModel.TERMINAL,
    max_num_players=PLAYERS,
    min_num_players=PLAYERS,
    provides_information_state_string=True,
    provides_information_state_tensor=True,
    provides_observation_string=True,
    provides_observation_tensor=True,
    parameter_specification={"rules": "standard"},
)
# In a game's own text, as serialising writes it, these would end the parameter.
_ESCAPED, _PLAIN = str.maketrans(",=", ";:"), str.maketrans(";:", ",=")


class ChinchonGame(pyspiel.Game):  # type: ignore[misc]
    """Its one parameter, `rules`, is text that `Rules.parse` reads."""

    def __init__(self, params: Mapping[str, str] | None = None) -> None:
        self.rules = rules = Rules.parse((params or {}).get("rules", "standard").translate(_PLAIN))
        """Those in force."""
        info = pyspiel.GameInfo(
            num_distinct_actions=sizes_of(rules).actions,
            max_chance_outcomes=sizes_of(rules).cards,
            num_players=PLAYERS,
            min_utility=-1.0,
            max_utility=1.0,
            utility_sum=0.0,
            # OpenSpiel takes this as the bound on chance's moves too.
            max_game_length=last_round(rules)
            * max(2 * rules.max_turns, rules.max_turns + PLAYERS * rules.hand_size + 1),
        )
        super().__init__(_TYPE, info, {"rules": (rules.describe() or "standard").translate(_ESCAPED)})
        self._start = Moment.before_round(rules)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.get_parameters(),)

    def new_initial_state(self) -> ChinchonState:
        """Before the first card is dealt."""
        return ChinchonState(self, self._start)

    def make_py_observer(self, iig_obs_type: Any = None, params: Mapping[str, Any] | None = None) -> _Observer:
        """Of the observation, or with `perfect_recall` of the information state. Both are one player's whole view."""
        kind = iig_obs_type or pyspiel.IIGObservationType(perfect_recall=False)
        if params or not kind.public_info or kind.private_info != pyspiel.PrivateInfoType.SINGLE_PLAYER:
            raise Refusal("an observer takes no parameters, and sees what is public with one player's own cards")
        return _Observer(self.rules, kind.perfect_recall)

    def _guess(self, now: Recall, earlier: tuple[Recall, ...], random: Callable[[], float]) -> ChinchonState:
        """A state that starts at this round, in which one seat recalls just this, and the other only this round."""
        start = Moment.before_round(self.rules, now.round, now.scores, ((), earlier) if now.seat else (earlier, ()))
        for _ in range(_MOST_GUESSES):
            state = ChinchonState(self, start)
            for step in now.guess(self.rules, random):
                state.apply_action(step)
                if state._moment.over or state._moment.round != now.round:
                    break
            else:
                return state
        raise Refusal(f"no round leads to {told(now, self.rules)}")


class ChinchonState(pyspiel.State):  # type: ignore[misc]
    """The members are those of OpenSpiel's `State`. An action that is not legal raises `ValueError`."""

    def __init__(self, game: ChinchonGame, moment: Moment) -> None:
        super().__init__(game)
        self._moment = moment

    def current_player(self) -> Any:
        moment = self._moment
        return moment.mover if moment.legal else pyspiel.PlayerId.TERMINAL if moment.over else pyspiel.PlayerId.CHANCE

    def is_terminal(self) -> bool:
        return self._moment.over

    def returns(self) -> list[float]:
        winner = self._moment.winner
        return [0.0 if winner == NOBODY else 1.0 if winner == seat else -1.0 for seat in range(PLAYERS)]

    def chance_outcomes(self) -> list[tuple[int, float]]:
        return list(self._moment.outcomes())

    def _legal_actions(self, player: int) -> list[int]:
        return list(self._moment.legal)

    def _apply_action(self, action: int) -> None:
        self._moment = self._moment.after(action)

    def _action_to_string(self, player: int, action: int) -> str:
        return (CARD_NAMES if player == pyspiel.PlayerId.CHANCE else ACTION_NAMES[sizes_of(self._moment.rules)])[action]

    def resample_from_infostate(self, player_id: int, sampler: Callable[[], float]) -> ChinchonState:
        """A state that this player can't tell from this one, made from nothing but their information state.

        Its history starts at this round's deal.
        """
        moment = self._moment
        if not moment.legal:
            raise Refusal("only a state in which a player is to move can be resampled")
        guessed: ChinchonState = self.get_game()._guess(moment.recall(player_id), moment.earlier[player_id], sampler)
        return guessed

    def __str__(self) -> str:
        moment = self._moment
        waiting = ["a card is to be drawn"] * (moment.is_dealt and not moment.legal and not moment.over)
        return "\n".join([*(told(moment.recall(seat), moment.rules) for seat in range(PLAYERS)), *waiting])


class _Observer:
    """`dict` has a view of each part of `tensor`."""

    def __init__(self, rules: Rules, recalls: bool) -> None:
        self._rules, self._recalls, sizes = rules, recalls, sizes_of(rules)
        shapes: dict[str, tuple[int, ...]] = {"observation": (sizes.observation,)}
        if recalls:
            shapes |= {
                "player": (PLAYERS,),
                "dealt": (2, sizes.cards),  # the hand, and the first up-card
                "turns": (rules.max_turns, sizes.actions + sizes.cards),  # both actions, and the card that I drew
                "round": (last_round(rules),),
                "earlier": (last_round(rules) - 1, PLAYERS + rules.hand_size + 1 + 2 * rules.max_turns),
            }
        lengths = [math.prod(shape) for shape in shapes.values()]
        if sum(lengths) > MAX_TENSOR:
            raise Refusal(
                f"an information state would be {sum(lengths):,} numbers, and the limit is {MAX_TENSOR:,}: "
                "lower max_turns or max_rounds"
            )
        self.tensor = np.zeros(sum(lengths), np.float32)
        parts = zip(shapes.items(), np.split(self.tensor, np.cumsum(lengths)[:-1]), strict=True)
        self.dict = {name: part.reshape(shape) for (name, shape), part in parts if part.size}

    def set_from(self, state: ChinchonState, player: int) -> None:
        moment, parts = state._moment, self.dict
        self.tensor.fill(0)
        if moment.is_dealt:
            moment.observe(player, parts["observation"])
        if not self._recalls:
            return
        now, actions = moment.recall(player), sizes_of(self._rules).actions
        parts["player"][player] = parts["round"][now.round] = 1
        for card in now.hand:
            parts["dealt"][0, card] += 1
        parts["dealt"][1, now.up_card] = moment.is_dealt
        for i, (action, drawn) in enumerate(now.moves):
            parts["turns"][i // 2, action] = 1
            if drawn != NO_CARD:
                parts["turns"][i // 2, actions + drawn] = 1
        for recall in moment.earlier[player]:
            codes = recall.codes(self._rules)
            parts["earlier"][recall.round, : len(codes)] = codes

    def string_from(self, state: ChinchonState, player: int) -> str:
        moment = state._moment
        if self._recalls:
            return "\n".join(told(recall, self._rules) for recall in (*moment.earlier[player], moment.recall(player)))
        return str(moment.position(player)) if moment.is_dealt else "The cards are being dealt."


pyspiel.register_game(_TYPE, ChinchonGame)
