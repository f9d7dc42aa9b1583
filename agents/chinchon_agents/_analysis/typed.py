"""From a position as somebody types it to games that start from it, or one that an agent can be asked about."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

import chinchon_env as ce
from chinchon_env.kernels import state_of, terms_of
from chinchon_env.kernels.deck import PLAYERS
from chinchon_env.kernels.prospects import partners_of
from chinchon_env.kernels.terms import deck_of, last_round, wild_card
from chinchon_env.plumbing import Refusal, derive_seed, in_words, whole_number

from .._loading import RulesLike
from .._search.guessing import counts_of
from .._search.histories import readiness_of

_HIDDEN = ("their_hand", "stock")  # keywords that no agent may see
_MOST_DEALS = 40  # in search of a likely up-card


def _least_useful(position: ce.Position, placed: Collection[int]) -> int:
    """The dearest of the cards that have least to do with those in sight. A player would have passed it over."""
    rules, wild = position.rules, wild_card(position.rules)
    held, [terms] = {*position.hand, *position.their_known}, terms_of(rules)
    near = terms["spots"][list(held - {wild})]

    def use(card: int) -> tuple[bool, int, int]:
        spot = int(terms["spots"][card])
        return card == wild, int((partners_of(spot, terms) >> near & 1).sum()), -(spot % terms["stride"])

    return min((card for card in deck_of(rules) if card not in held and card not in placed), key=use)


def _set_up(typed: Mapping[str, Any], number: object, rules: RulesLike, n: int = 1, seed: int = 0) -> ce.Games:
    games = ce.Games.from_position(**typed, n=n, seed=seed, rules=rules)
    state_of(games)["round"] = whole_number("round", number, 1, last_round(games.rules)) - 1
    return games


def _with_likely_up_cards(typed: Mapping[str, Any], number: object, rules: ce.Rules, n: int, seed: int) -> ce.Games:
    """After the first turn the up-card is a discard. Each game is dealt again until it has one that would be let go."""
    state, readiness = state_of(games := _set_up(typed, number, rules, n, seed)), readiness_of(rules)
    rows, generator = np.arange(n), np.random.default_rng(derive_seed(seed, "up-card"))
    for _ in range(_MOST_DEALS):
        tops = state["pile"][rows, state["pile_size"][rows] - 1]
        if not len(rows := rows[generator.random(len(rows)) * readiness.max() >= readiness[tops]]):
            break
        state[rows] = state_of(_set_up(typed, number, rules, len(rows), int(generator.integers(1 << 62))))
    return games


def _suppose_round(position: ce.Position) -> list[str]:
    rules = position.rules
    if rules.rounds and any(position.scores):
        if rules.rounds == 1:
            raise Refusal("a match of one round starts with the scores at 0")
        raise Refusal(f"what these scores are worth depends on the round: give that too, from 2 to {rules.rounds}")
    limited = 1 < last_round(rules) < ce.Rules.max_rounds
    return [f"No round was given, so it is taken as the first of {last_round(rules)}."] * limited


def read_games(typed: Mapping[str, Any], rules: RulesLike, n: int = 1, seed: int = 0) -> tuple[ce.Games, list[str]]:
    """The games for the keywords of `Games.from_position` and `round`, and a sentence for each thing supposed.

    Left to itself, `from_position` would put any card under a hand that has drawn, even the one that it is waiting for.
    """
    given = (typed := dict(typed)).pop("round", None)
    position = _set_up(typed, number := 1 if given is None else given, rules).position()
    supposed, rules = _suppose_round(position) if given is None else [], position.rules
    drawn = len(position.hand) > rules.hand_size
    if (
        typed.get("turn") is None
        and typed.get("hand") is not None
        and (position.turn or not typed.get("deal_rest") or drawn)
    ):
        why = "the fewest that fit"
        if not rules.first_turn_close and position.turn < PLAYERS < rules.max_turns - position.turn:
            typed["turn"], why = position.turn + PLAYERS, "the fewest after which you may close"
            position = _set_up(typed, number, rules).position()
        supposed.append(f"No turn was given, so the turns played are taken as {position.turn}, {why}.")
    if typed.get("up_card") is None and drawn:
        hidden = [ce.parse_hand(typed.get(name, ""), rules=rules) for name in _HIDDEN]
        placed = np.flatnonzero(counts_of(np.array(hidden), rules).any(axis=0)).tolist()
        top, *under = position.pile[1:] or [_least_useful(position, placed)]
        if not position.pile[1:]:
            supposed.append(f"No up-card was given, so it is taken to be {ce.format_hand([top])}.")
        typed |= {"up_card": ce.format_hand([top]), "pile": under, "turn": position.turn}
    elif typed.get("up_card") is None and position.turn:
        supposed.append("No up-card was given, so each game has its own, a likely discard.")
        return _with_likely_up_cards(typed, number, rules, n, seed), supposed
    return _set_up(typed, number, rules, n, seed), supposed


def read_position(typed: Mapping[str, Any], rules: RulesLike) -> tuple[ce.Position, list[str]]:
    """The same for a single position, whose whole hand is given."""
    if typed.get("deal_rest"):
        raise Refusal("advice is for a whole hand: deal_rest goes with compare")
    if typed.get("hand") is None or "n" in typed:
        raise Refusal("give one position, at least as hand='...' and up_card='...'")
    read_games(typed, rules)  # which checks the hidden cards too
    games, supposed = read_games({name: value for name, value in typed.items() if name not in _HIDDEN}, rules)
    if typed.get("up_card") is None and len((position := games.position()).hand) == games.rules.hand_size:
        raise Refusal(f"with {in_words(len(position.hand))} cards the choice is what to draw: give the up-card too")
    return games.position(), supposed
