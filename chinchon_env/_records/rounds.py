"""A match as a list of rounds: making one from play, and playing one again against the rules."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._core.arguments import illegal_action
from .._core.cards import cards_of, hand_of
from .._core.games import Games
from .._core.hands import Cards
from .._core.layout import ACTION_NAMES
from .._core.rules import Rules
from ..kernels import replay, terms_of
from ..kernels.deck import HAND_SIZE, JOKER
from ..kernels.state import DRAWING, GAME, KINDS, NOBODY, OVER
from ..plumbing import Refusal

States = NDArray[Any]


class Round(NamedTuple):
    first: int
    hands: tuple[Cards, ...]
    up_card: int
    stock: Cards  # top card first, as in each reshuffle
    reshuffles: tuple[Cards, ...]
    actions: tuple[int, ...]
    ending: tuple[str, tuple[int, ...], tuple[int, ...]] | None  # the kind, the points and the scores


def _ending_of(game: Any) -> tuple[str, tuple[int, ...], tuple[int, ...]]:
    return KINDS[game["kind"]], tuple(game["points"].tolist()), tuple(game["scores"].tolist())


def result_of(game: Any) -> tuple[str, int | None]:
    if game["phase"] != OVER:
        return "unfinished", None
    return ("truncated", None) if game["truncated"] else ("won", int(game["winner"]))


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
                hands=tuple(map(cards_of, dealt["hands"].tolist())),
                up_card=int(dealt["pile"][0]),
                stock=tuple(stocks[begin, : stock_sizes[begin]].tolist()[::-1]),
                # The card just drawn from a new stock still stands in its place.
                reshuffles=tuple(
                    tuple(stocks[i, : stock_sizes[i] + 1].tolist()[::-1]) for i in reshuffled if begin < i <= end
                ),
                actions=tuple(moves[begin:end]),
                ending=_ending_of(after) if after["round"] > number else None,
            )
        )
    return tuple(rounds), positions[-1]


def replay_rounds(rounds: Sequence[Round], rules: Rules) -> Iterator[States]:
    """For each round, the game before every action and after the last. Raises where the record breaks a rule."""
    game = np.zeros(1, GAME)[0]
    game["closer"] = game["winner"] = NOBODY
    game["first"] = rounds[0].first
    for number, played in enumerate(rounds, 1):
        try:
            if game["phase"] == OVER:
                raise Refusal("the match was already over")
            if game["round"] != number - 1:
                raise Refusal("the round before it is not finished")
            positions = _replay_round(game, played, rules)
        except Refusal as error:
            raise Refusal(f"round {number}: {error}") from None
        game = positions[-1]
        yield positions


def _replay_round(game: Any, played: Round, rules: Rules) -> States:
    if played.first != game["first"]:
        raise Refusal(f"seat {game['first']} must move first, as the first player alternates")
    if any(len(hand) != HAND_SIZE for hand in played.hands):
        raise Refusal("each seat must be dealt seven cards")
    deck = [*played.hands[0], *played.hands[1], played.up_card, *played.stock]
    if sorted(deck) != [*range(JOKER), *[JOKER] * rules.jokers]:
        hand_of(deck)  # which names a card that is repeated
        raise Refusal(f"the {len(deck)} cards dealt are not the deck of {JOKER + rules.jokers}")
    positions = np.empty(len(played.actions) + 1, GAME)
    positions[0] = game
    restocks = [card for stock in played.reshuffles for card in stock]
    cards, order, actions = (np.array(numbers, np.int64) for numbers in (deck[::-1], restocks, played.actions))
    ending, move = replay.replay_round(positions, cards, order, actions, terms_of(rules))
    if ending == replay.ILLEGAL:
        mask = Games._of(positions[move : move + 1], 0, rules=rules).observe()[1][0]
        raise Refusal(f"move {move + 1}: {illegal_action(played.actions[move], mask)}")
    if ending == replay.ROUND_ALREADY_OVER:
        raise Refusal(f"move {move + 1} ({ACTION_NAMES[played.actions[move]]}) comes after the round's end")
    if ending == replay.WRONG_RESHUFFLE or positions[-1]["reshuffles"] != len(played.reshuffles):
        raise Refusal("the reshuffles are not the cards that the pile held when the stock was empty")
    found = _ending_of(positions[-1]) if ending == replay.FINISHED else None
    if found != played.ending:
        raise Refusal(f"the record says {_tell(played.ending)}, but the moves give {_tell(found)}")
    return positions


def _tell(ending: tuple[str, tuple[int, ...], tuple[int, ...]] | None) -> str:
    return "{} with points {} and scores {}".format(*ending) if ending else "an unfinished round"
