"""From a position as somebody types it to one that an agent can be asked about."""

from collections.abc import Mapping
from typing import Any

import chinchon_env as ce
from chinchon_env.kernels import state_of
from chinchon_env.kernels.deck import HAND_SIZE, JOKER, ONE_JOKER, RANKS
from chinchon_env.kernels.prospects import outs
from chinchon_env.plumbing import Refusal, whole_number

from .._loading import RulesLike

_HIDDEN = ("their_hand", "stock")  # keywords that no agent may see


def _least_useful(position: ce.Position) -> int:
    """The dearest of the cards that have least to do with those in sight. A player would have passed it over."""
    held = ce.parse_hand([card for card in (*position.hand, *position.their_known) if card != JOKER])
    # With a joker, the outs of one card are all those that it could be in a meld with.
    free = (card for card in range(JOKER) if not held >> card & 1)
    return min(free, key=lambda card: ((outs(1 << card | ONE_JOKER) & held).bit_count(), -(card % RANKS)))


def _set_up(typed: Mapping[str, Any], number: object, rules: RulesLike) -> ce.Position:
    games = ce.Games.from_position(**typed, seed=0, rules=rules)
    state_of(games)["round"] = whole_number("round", number, 1, games.rules.max_rounds) - 1
    return games.position()


def read_position(typed: Mapping[str, Any], rules: RulesLike) -> tuple[ce.Position, list[str]]:
    """The position for the keywords of `Games.from_position` and `round`, and a sentence for each thing supposed.

    Left to itself, `from_position` would deal any up-card, which might be the one that the hand is waiting for.
    """
    if typed.get("hand") is None or "n" in typed:
        raise Refusal("give one position, at least as hand='...' and up_card='...'")
    number = (typed := dict(typed)).pop("round", 1)
    position = _set_up(typed, number, rules)
    supposed = [f"No turn was given, so the turns played are taken as {position.turn}, the fewest that fit."]
    supposed *= typed.get("turn") is None
    if typed.get("up_card") is not None:
        return position, supposed
    if len(position.hand) == HAND_SIZE:
        raise Refusal("with seven cards the choice is what to draw: give the up-card too")
    top, *under = position.pile[1:] or [_least_useful(position)]
    if not position.pile[1:]:
        supposed.append(f"No up-card was given, so it is taken to be {ce.format_hand([top])}.")
    seen = {name: value for name, value in typed.items() if name not in _HIDDEN}
    seen |= {"up_card": ce.format_hand([top]), "pile": under, "turn": position.turn}
    return _set_up(seen, number, rules), supposed
