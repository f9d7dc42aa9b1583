"""The names, sizes and bounds of observations and actions."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from ..kernels import layout as at
from ..kernels.deck import JOKER, PLAYERS
from ..kernels.terms import deck_of, most_deadwood, score_range
from .cards import CARD_NAMES
from .rules import Rules, RulesLike

Observations = NDArray[np.float32]
Masks = NDArray[np.int8]
Rows = NDArray[np.int64]

ENV_ID = at.ENV_ID
ACTION_NAMES = {
    sizes: (
        "draw stock",
        "take up-card",
        *(f"{verb} {card}" for verb in ("discard", "close") for card in CARD_NAMES[: sizes.cards]),
    )
    for sizes in (at.NARROW, at.WIDE)
}
ACTION_OF = {sizes: {name: action for action, name in enumerate(names)} for sizes, names in ACTION_NAMES.items()}
_SLICES = {
    sizes: {name: slice(plane * sizes.cards, (plane + 1) * sizes.cards) for plane, name in enumerate(at.PLANES)}
    | {name: slice(index, index + 1) for index, name in enumerate(at.SCALARS, len(at.PLANES) * sizes.cards)}
    for sizes in ACTION_NAMES
}
_STANDARD_STOCK = 28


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
        if name not in _SLICES[at.NARROW]:
            raise AttributeError(f"an observation has no part called {name!r}")
        return self.slices[name]


def layout(rules: RulesLike = None) -> Layout:
    """The sizes and names of observations and actions under `rules`.

    They are 419 numbers and 84 actions, in which a card that the deck lacks is always zero. With `ranks=12` they are
    499 and 100: the 8s and 9s are cards 41 to 48, at the end of each plane and of each list of actions.
    """
    sizes = at.sizes_of(Rules.parse(rules))
    return Layout(
        observation_size=sizes.observation,
        action_count=sizes.actions,
        slices=dict(_SLICES[sizes]),
        planes=at.PLANES,
        card_names=CARD_NAMES[: sizes.cards],
        action_names=ACTION_NAMES[sizes],
        discard_actions=slice(at.DISCARD, sizes.close),
        close_actions=slice(sizes.close, sizes.actions),
    )


class ObservationSpace(spaces.Box):
    """The bounds of an observation under some rules. It equals that of any with its layout, as one model plays all."""

    __module__ = "chinchon_env"  # saved models name it

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, spaces.Box) or (other.shape, other.dtype) != (self.shape, self.dtype):
            return False
        return bool(at.plane_of((other.low == self.low) & (other.high == self.high), at.UP_CARD).all())


def observation_space(rules: Rules) -> ObservationSpace:
    size = at.sizes_of(rules).observation
    low, high = np.zeros(size, np.float32), np.ones(size, np.float32)
    for plane in (at.HAND, at.PILE, at.THEIR_KNOWN, at.MY_KNOWN):
        at.plane_of(high, plane)[JOKER] = max(rules.jokers, 1)
    deadwoods = [at.DEADWOOD, at.DEADWOOD_IF_TAKEN]
    at.plane_of(high, at.DEADWOOD_WITHOUT)[:] = high[deadwoods] = most_deadwood(rules) / at.SCALE
    high[at.STOCK] = max(len(deck_of(rules)) - PLAYERS * rules.hand_size, _STANDARD_STOCK) / at.SCALE
    high[at.TURN] = rules.max_turns / at.SCALE
    scores = [at.MY_SCORE, at.THEIR_SCORE]
    low[scores], high[scores] = np.divide(score_range(rules), at.SCORE_SCALE)
    return ObservationSpace(low, high, dtype=np.float32)


def action_space(rules: Rules) -> spaces.Discrete[np.int64]:
    return spaces.Discrete(at.sizes_of(rules).actions)
