"""One recorded match: what it holds, checking it against the rules, and reading it back as positions."""

import dataclasses
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from .._core.cards import cards_of, hand_of
from .._core.games import Games, Masks, Observations, illegal_action
from .._core.hands import Cards, Settlement
from .._core.layout import ACTION_NAMES
from .._core.rules import Rules, terms_of
from .._core.showdowns import showdowns_of
from ..kernels import replay
from ..kernels.deck import HAND_SIZE, JOKER, PLAYERS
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


class Decisions(NamedTuple):
    """A match as examples to learn from, a row for each decision."""

    observation: Observations
    action_mask: Masks
    action: NDArray[np.int64]
    seat: NDArray[np.int64]


def _ending_of(game: Any) -> tuple[str, tuple[int, ...], tuple[int, ...]]:
    return KINDS[game["kind"]], tuple(game["points"].tolist()), tuple(game["scores"].tolist())


def _result_of(game: Any) -> tuple[str, int | None]:
    if game["phase"] != OVER:
        return "unfinished", None
    return ("truncated", None) if game["truncated"] else ("won", int(game["winner"]))


def _games_of(states: States, rules: Rules) -> Games:
    games = Games._blank(len(states), rules)
    games._state[:] = states
    games._reseed(games._all, 0)
    games._next_matches(games._all)
    return games


@dataclasses.dataclass(frozen=True)
class MatchRecord:
    """A match as it was dealt and played. Get one from `read_records`; `print` tells it move by move."""

    players: tuple[str, ...]
    """The names, by seat."""
    rules: Rules
    result: str
    """"won", "truncated" or "unfinished"."""
    winner: int | None
    _rounds: tuple[Round, ...] = dataclasses.field(repr=False)

    @classmethod
    def _of_play(cls, start: Any, actions: NDArray[np.int64], rules: Rules, players: Sequence[str]) -> Self:
        """The record of legal `actions`, played from the first deal of a match."""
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
        return cls(tuple(players), rules, *_result_of(positions[-1]), tuple(rounds))

    @property
    def scores(self) -> tuple[int, ...]:
        """The scores after the last finished round, by seat."""
        return next((played.ending[2] for played in reversed(self._rounds) if played.ending), (0,) * PLAYERS)

    def positions(self) -> Games:
        """One game for each decision, as it stood just before it."""
        return _games_of(np.concatenate([positions[:-1] for positions in self._replay()]), self.rules)

    def decisions(self) -> Decisions:
        """What the mover saw and did at each decision."""
        actions = np.array([action for played in self._rounds for action in played.actions], np.int64)
        if not len(actions):
            return Decisions(*Games()._observe(actions), actions, actions.copy())
        games = self.positions()
        return Decisions(*games.observe(), actions, games.to_move)

    def showdowns(self) -> list[Settlement]:
        """How each finished round was scored."""
        ends = (positions[-1:] for played, positions in zip(self._rounds, self._replay(), strict=True) if played.ending)
        return [settlement for end in ends if (settlement := showdowns_of(end, self.rules)[0])]

    def html(self) -> str:
        """A self-contained page that steps through the match."""
        from .._pictures import replay_page

        return replay_page(self)

    def __str__(self) -> str:
        from .._pictures import transcript

        return transcript(self).plain

    def _replay(self) -> Iterator[States]:
        """For each round, the game before every action and after the last. Raises where the record breaks a rule."""
        game = np.zeros(1, GAME)[0]
        game["closer"] = game["winner"] = NOBODY
        game["first"] = self._rounds[0].first
        for number, played in enumerate(self._rounds, 1):
            try:
                if game["phase"] == OVER:
                    raise Refusal("the match was already over")
                if game["round"] != number - 1:
                    raise Refusal("the round before it is not finished")
                positions = self._replay_round(game, played)
            except ValueError as error:
                raise Refusal(f"round {number}: {error}") from None
            game = positions[-1]
            yield positions
        if _result_of(game) != (self.result, self.winner):
            said, found = (
                result if winner is None else f"{result} by seat {winner}"
                for result, winner in ((self.result, self.winner), _result_of(game))
            )
            raise Refusal(f"the record says that the match is {said}, but by the rules it is {found}")

    def _replay_round(self, game: Any, played: Round) -> States:
        if played.first != game["first"]:
            raise Refusal(f"seat {game['first']} must move first, as the first player alternates")
        if any(len(hand) != HAND_SIZE for hand in played.hands):
            raise Refusal("each seat must be dealt seven cards")
        deck = [*played.hands[0], *played.hands[1], played.up_card, *played.stock]
        if hand_of(deck) != (1 << JOKER + self.rules.jokers) - 1:
            raise Refusal(f"the {len(deck)} cards dealt are not the deck of {JOKER + self.rules.jokers}")
        positions = np.empty(len(played.actions) + 1, GAME)
        positions[0] = game
        restocks = [card for stock in played.reshuffles for card in stock]
        cards, order, actions = (np.array(numbers, np.int64) for numbers in (deck[::-1], restocks, played.actions))
        ending, move = replay.replay_round(positions, cards, order, actions, terms_of(self.rules))
        if ending == replay.ILLEGAL:
            mask = _games_of(positions[move : move + 1], self.rules).observe()[1][0]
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
