"""A match as a list of rounds: making one from play, and playing one again against the rules."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._core.arguments import illegal_action
from .._core.cards import cards_of, check_in_deck, hand_of
from .._core.games import Games
from .._core.layout import ACTION_NAMES
from .._core.rules import Rules
from ..kernels import replay, terms_of
from ..kernels.deck import JOKER
from ..kernels.layout import sizes_of
from ..kernels.state import DRAWING, GAME, KINDS, NOBODY, OVER
from ..kernels.terms import deck_of
from ..plumbing import Refusal, in_words
from .scripts import Ending, Round, rounds_in

States = NDArray[Any]
_BLANK = np.zeros(1, GAME)[0]


def _ending_of(game: Any) -> Ending:
    return KINDS[game["kind"]], tuple(game["points"].tolist()), tuple(game["scores"].tolist())


def result_of(game: Any) -> tuple[str, int | None]:
    if game["phase"] != OVER:
        return "unfinished", None
    if game["winner"] == NOBODY:
        return "truncated" if game["truncated"] else "drawn", None
    return "won", int(game["winner"])


def rounds_of(start: Any, actions: NDArray[np.int64], rules: Rules) -> tuple[tuple[Round, ...], Any]:
    """The rounds of legal `actions`, played from the first deal of a match, and the game that they leave."""
    positions = np.empty(len(actions) + 1, GAME)
    positions[0] = start
    replay.trace(positions, actions, terms_of(rules))
    stocks, stock_sizes, moves = positions["stock"], positions["stock_size"], actions.tolist()
    starts = np.flatnonzero((positions["turn"] == 0) & (positions["phase"] == DRAWING)).tolist()
    reshuffled = (np.flatnonzero(np.diff(positions["reshuffles"]) > 0) + 1).tolist()
    rounds = []
    for number, (begin, end) in enumerate(zip(starts, [*starts[1:], len(actions)], strict=True)):
        dealt, after = positions[begin], positions[end]
        rounds.append(
            Round(
                first=int(dealt["first"]),
                hands=tuple(bytes(cards_of(hand)) for hand in dealt["hands"].tolist()),
                up_card=int(dealt["pile"][0]),
                stock=stocks[begin, : stock_sizes[begin]].tobytes()[::-1],
                # The card just drawn from a new stock still stands in its place.
                reshuffles=tuple(
                    stocks[i, : stock_sizes[i] + 1].tobytes()[::-1] for i in reshuffled if begin < i <= end
                ),
                actions=bytes(moves[begin:end]),
                ending=_ending_of(after) if after["round"] > number else None,
            )
        )
    return tuple(rounds), positions[-1]


def replay_match(script: bytes, rules: Rules) -> States:
    """Round after round, the game before every action and after the last. Raises where the record breaks a rule."""
    positions = np.empty(len(script), GAME)
    positions[0] = _BLANK
    fault, number, move, last = replay.replay_match(positions, np.frombuffer(script, np.uint8), terms_of(rules))
    if fault == replay.SOUND:
        return positions[: last + 1]
    try:
        raise Refusal(_cause(fault, [*rounds_in(script)][number], number, move, positions[last : last + 1], rules))
    except Refusal as error:
        raise Refusal(f"round {number + 1}: {error}") from None


def _cause(fault: int, played: Round, number: int, move: int, at: States, rules: Rules) -> str:
    if fault == replay.WRONG_DECK:
        hand_of(deck := [*b"".join(played.hands), played.up_card, *played.stock])  # which names a repeated card
        check_in_deck([card for card in deck if card != JOKER], rules)
        return f"the {len(deck)} cards dealt are not the deck of {len(deck_of(rules))}"
    if fault == replay.ILLEGAL:
        return f"move {move + 1}: {illegal_action(played.actions[move], Games._of(at, 0, rules=rules).observe()[1][0])}"
    if fault == replay.ROUND_ALREADY_OVER:
        return f"move {move + 1} ({ACTION_NAMES[sizes_of(rules)][played.actions[move]]}) comes after the round's end"
    found = _ending_of(at[0]) if at[0]["round"] > number else None
    return {
        replay.MATCH_OVER: "the match was already over",
        replay.ROUND_NOT_OVER: "the round before it is not finished",
        replay.WRONG_FIRST: f"seat {1 - played.first} must move first, as the first player alternates",
        replay.WRONG_HANDS: f"each seat must be dealt {in_words(rules.hand_size)} cards",
        replay.WRONG_RESHUFFLE: "the reshuffles are not the cards that the pile held when the stock was empty",
        replay.WRONG_ENDING: f"the record says {_tell(played.ending)}, but the moves give {_tell(found)}",
    }[fault]


def _tell(ending: Ending | None) -> str:
    return "{} with points {} and scores {}".format(*ending) if ending else "an unfinished round"
