"""From a position as somebody types it to one that an agent can be asked about."""

from collections.abc import Mapping
from typing import Any

import chinchon_env as ce
from chinchon_env.kernels.deck import HAND_SIZE, JOKER, ONE_JOKER, RANKS
from chinchon_env.kernels.prospects import outs
from chinchon_env.plumbing import Refusal

from .._loading import RulesLike

_HIDDEN = ("their_hand", "stock")  # keywords that no agent may see


def _least_useful(position: ce.Position) -> int:
    """The dearest of the cards that have least to do with those in sight. A player would have passed it over."""
    held = ce.parse_hand([card for card in (*position.hand, *position.their_known) if card != JOKER])
    # With a joker, the outs of one card are all those that it could be in a meld with.
    free = (card for card in range(JOKER) if not held >> card & 1)
    return min(free, key=lambda card: ((outs(1 << card | ONE_JOKER) & held).bit_count(), -(card % RANKS)))


def read_position(typed: Mapping[str, Any], rules: RulesLike) -> tuple[ce.Position, int | None]:
    """The position for the keywords of `Games.from_position`, and its up-card if that had to be made up.

    Left to itself, `from_position` would deal any card, which might be the one that the hand is waiting for.
    """
    if typed.get("hand") is None or "n" in typed:
        raise Refusal("give one position, at least as hand='...' and up_card='...'")
    position = ce.Games.from_position(**typed, seed=0, rules=rules).position()
    if typed.get("up_card") is not None:
        return position, None
    if len(position.hand) == HAND_SIZE:
        raise Refusal("with seven cards the choice is what to draw: give the up-card too")
    top, *under = position.pile[1:] or [_least_useful(position)]
    supposed = None if position.pile[1:] else top
    seen = {name: value for name, value in typed.items() if name not in _HIDDEN}
    seen |= {"up_card": ce.format_hand([top]), "pile": under, "turn": position.turn}
    return ce.Games.from_position(**seen, seed=0, rules=rules).position(), supposed
