"""The names, sizes and bounds of observations and actions."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from ..kernels import layout as at
from ..kernels.access import most_deadwood, score_range
from ..kernels.deck import CARDS, JOKER, UNDEALT
from .cards import CARD_NAMES
from .rules import Rules, RulesLike

Observations = NDArray[np.float32]
Masks = NDArray[np.int8]
Rows = NDArray[np.int64]

ENV_ID = at.ENV_ID
ACTION_NAMES = (
    "draw stock",
    "take up-card",
    *(f"discard {card}" for card in CARD_NAMES),
    *(f"close {card}" for card in CARD_NAMES),
)
ACTION_OF = {name: action for action, name in enumerate(ACTION_NAMES)}
_SLICES = {name: slice(plane * CARDS, (plane + 1) * CARDS) for plane, name in enumerate(at.PLANES)} | {
    name: slice(index, index + 1) for index, name in enumerate(at.SCALARS, at.TO_DRAW)
}


@dataclasses.dataclass(frozen=True)
class Layout:
    """Where everything is. `layout.hand` is short for `layout.slices["hand"]`, and so for every plane and scalar."""

    observation_size: int
    """The numbers in an observation."""
    action_count: int
    """The size of the action space."""
    slices: Mapping[str, slice]
    """The planes and the scalars of an observation, in their order."""
    planes: tuple[str, ...]
    """The names of the planes of cards, in their order."""
    card_names: tuple[str, ...]
    """By card number, such as "7c"."""
    action_names: tuple[str, ...]
    """By action, as `Position.legal` spells them."""
    discard_actions: slice
    """The actions that discard, by card."""
    close_actions: slice
    """The actions that discard and close, by card."""

    def __getattr__(self, name: str) -> slice:
        if name not in _SLICES:
            raise AttributeError(f"an observation has no part called {name!r}")
        return self.slices[name]


def layout(rules: RulesLike = None) -> Layout:
    """The sizes and names of observations and actions under `rules`."""
    Rules.parse(rules)
    return Layout(
        observation_size=at.OBSERVATION_SIZE,
        action_count=at.ACTIONS,
        slices=dict(_SLICES),
        planes=at.PLANES,
        card_names=CARD_NAMES,
        action_names=ACTION_NAMES,
        discard_actions=slice(at.DISCARD, at.CLOSE),
        close_actions=slice(at.CLOSE, at.ACTIONS),
    )


class ObservationSpace(spaces.Box):
    """The bounds of an observation under some rules. It equals that of any other rules, as one model can play all."""

    __module__ = "chinchon_env"  # saved models name it

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, spaces.Box) or (other.shape, other.dtype) != (self.shape, self.dtype):
            return False
        return bool(((other.low == self.low) & (other.high == self.high))[_SLICES["up_card"]].all())


def observation_space(rules: Rules) -> ObservationSpace:
    low, high = np.zeros(at.OBSERVATION_SIZE, np.float32), np.ones(at.OBSERVATION_SIZE, np.float32)
    for plane in (at.HAND, at.PILE, at.THEIR_KNOWN, at.MY_KNOWN):
        high[plane + JOKER] = max(rules.jokers, 1)
    high[_SLICES["deadwood_without"]] = high[[at.DEADWOOD, at.DEADWOOD_IF_TAKEN]] = most_deadwood(rules) / at.SCALE
    high[at.STOCK], high[at.TURN] = UNDEALT / at.SCALE, rules.max_turns / at.SCALE
    scores = [at.MY_SCORE, at.THEIR_SCORE]
    low[scores], high[scores] = np.divide(score_range(rules), at.SCORE_SCALE)
    return ObservationSpace(low, high, dtype=np.float32)


def action_space() -> spaces.Discrete[np.int64]:
    return spaces.Discrete(at.ACTIONS)
