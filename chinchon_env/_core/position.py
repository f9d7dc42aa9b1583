"""What one seat knows, in the game's words."""

import itertools
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..kernels import layout as at
from ..kernels import prospects
from ..kernels.deck import CARDS, HAND_SIZE, JOKER
from ..kernels.jit import uncompiled
from ..kernels.play import mover_at
from ..kernels.state import CHINCHON, KINDS, OVER, Game
from ..plumbing import Refusal, brief
from . import words
from .arguments import IllegalAction, illegal_action, refuse_card
from .cards import DECK, Card, cards_of, format_cards, hand_of, to_cards
from .hands import Arrangement, arrange_held, closes_of, deadwood_after
from .layout import ACTION_NAMES, ACTION_OF, Masks, Observations
from .rules import Rules

Cards = tuple[Card, ...]
_HIDDEN = CARDS  # in place of a card that the other seat drew


class PastMove(NamedTuple):
    mine: bool
    move: str
    """As `Position.legal` spells it."""
    card: Card | None
    """The card drawn, taken or discarded. None for one that the opponent drew from the stock."""


class Close(NamedTuple):
    move: str
    """As `Position.legal` spells it."""
    kind: str
    points: int
    """What the closer adds."""


def pile_of(game: Game) -> tuple[int, ...]:
    """The pile, with the up-card first."""
    return tuple(game["pile"][: game["pile_size"]].tolist()[::-1])


def _seen_by(game: Game, seat: int, moves: NDArray[np.uint8]) -> bytes:
    """This round's part of a match's moves, as (mine, action, card), without the cards that `seat` did not see."""
    in_mid_turn = len(moves) % 2
    this_round = moves[len(moves) - 2 * int(game["turn"]) - in_mid_turn :]
    seen = np.empty((len(this_round), 3), np.uint8)
    turns: Any = np.arange(len(seen)) // 2
    seen[:, 0], seen[:, 1:] = uncompiled(mover_at)(game["first"], turns) == seat, this_round
    seen[(seen[:, 0] == 0) & (seen[:, 1] == at.DRAW_STOCK), 2] = _HIDDEN
    return seen.tobytes()


class Position:
    """What one seat knows. It holds no hidden card, and does not change as the game goes on.

    Get one from `Games.position`, `env.position` or `MatchRecord.position`. `print` tells all of it in plain text.
    """

    def __init__(
        self, game: Game, seat: int, rules: Rules, seen: tuple[Observations, Masks], moves: NDArray[np.uint8] | None
    ) -> None:
        self._observation, self._mask, self._rules = seen[0][0], seen[1][0], rules
        self._pile, self._rounds_over = pile_of(game), int(game["round"])
        self._over = bool(game["phase"] == OVER)
        self._moves = None if moves is None else _seen_by(game, seat, moves)

    def _plane(self, start: int) -> Cards:
        plane = self._observation[start : start + CARDS]
        return (*(DECK[card] for card in plane.nonzero()[0].tolist()), *[DECK[JOKER]] * (int(plane[JOKER]) - 1))

    def _scalar(self, index: int, scale: int = at.SCALE) -> int:
        return int(self._observation[index] * scale)

    @cached_property
    def _arrangement(self) -> Arrangement:
        return arrange_held(hand_of(self.hand), self._rules)

    @property
    def hand(self) -> Cards:
        """Seven cards, or eight to discard from, lowest first."""
        return self._plane(at.HAND)

    @property
    def melds(self) -> tuple[Cards, ...]:
        """Melds that give the least deadwood; with eight cards, after the best discard."""
        return tuple(tuple(DECK[card] for card in meld) for meld in self._arrangement.melds)

    @property
    def loose(self) -> Cards:
        """The rest of the hand."""
        return tuple(DECK[card] for card in self._arrangement.loose)

    @property
    def deadwood(self) -> int:
        """With eight cards, after the best discard."""
        return self._scalar(at.DEADWOOD)

    @property
    def outs(self) -> Cards:
        """The unseen cards that would make or join a meld in this hand, lowest first. A joker is listed once."""
        seen = [*self.hand, *self._pile, *self.their_known]
        found = cards_of(prospects.outs(hand_of(self.hand)))
        return tuple(DECK[card] for card in found if seen.count(card) < (self._rules.jokers if card == JOKER else 1))

    def deadwood_after(self, card: str | int) -> int:
        """The deadwood after drawing `card`, such as `position.up_card` or "7c", and making the best discard.

        With eight cards, that comes after the discard that suits it best. A card that is held is refused.
        """
        if len(cards := to_cards([card])) != 1:
            raise Refusal(f"{brief(card)} must be one card")
        return deadwood_after(hand_of(self.hand), cards[0], self._rules)

    @property
    def up_card(self) -> Card | None:
        """None while the pile's only card is in a hand."""
        return DECK[self._pile[0]] if self._pile else None

    @property
    def pile(self) -> Cards:
        """The whole pile, with the up-card first."""
        return tuple(DECK[card] for card in self._pile)

    @property
    def their_known(self) -> Cards:
        """The cards that the opponent is known to hold."""
        return self._plane(at.THEIR_KNOWN)

    @property
    def scores(self) -> tuple[int, int]:
        """Mine, then theirs."""
        return self._scalar(at.MY_SCORE, at.SCORE_SCALE), self._scalar(at.THEIR_SCORE, at.SCORE_SCALE)

    @property
    def round(self) -> int:
        """Counted from 1."""
        return max(self._rounds_over + (not self._over), 1)

    @property
    def turn(self) -> int:
        """The turns finished in this round, by both seats together."""
        return self._scalar(at.TURN)

    @property
    def stock_size(self) -> int:
        return self._scalar(at.STOCK)

    @property
    def rules(self) -> Rules:
        return self._rules

    @property
    def history(self) -> tuple[PastMove, ...] | None:
        """This round's moves in order, each with `mine`, `move` and `card`. None if they were not kept."""
        if self._moves is None:
            return None
        return tuple(
            PastMove(bool(mine), ACTION_NAMES[action], None if card == _HIDDEN else DECK[card])
            for mine, action, card in zip(*[iter(self._moves)] * 3, strict=True)
        )

    @property
    def legal(self) -> tuple[str, ...]:
        """The moves, as records spell them, in the order of their numbers. Empty unless this seat is to move."""
        return tuple(itertools.compress(ACTION_NAMES, self._mask.tolist()))

    @property
    def closes(self) -> tuple[Close, ...]:
        """The moves that close the round, best first, each with its `move`, its `kind` and the closer's `points`.

        Where no close is allowed yet, the discard that leaves a Chinchón is one all the same.
        """
        found = closes_of(hand_of(self.hand), self._rules) if self._mask[at.DISCARD :].any() else []
        return tuple(
            Close(ACTION_NAMES[card + (at.CLOSE if self._mask[at.CLOSE + card] else at.DISCARD)], kind, points)
            for card, kind, points in found
            if self._mask[at.CLOSE + card] or kind == KINDS[CHINCHON]
        )

    @property
    def observation(self) -> Observations:
        return np.array(self._observation)

    @property
    def action_mask(self) -> Masks:
        return np.array(self._mask)

    def action(self, move: str | int) -> int:
        """The number of a legal move, given as in `legal`, as a person would type it, or as that number.

        Raises `IllegalAction`, with the cause, for anything else.
        """
        refuse_card(move)
        if not self._mask.any():
            raise IllegalAction("the game is over" if self._over else "that seat is not to move")
        if isinstance(move, str):
            if move in ACTION_OF and self._mask[ACTION_OF[move]]:
                return ACTION_OF[move]
            try:
                said = words.parse_move(move)
            except Refusal as mistake:
                raise IllegalAction(str(mistake)) from None
            return self._draw(said) if self._mask[at.DRAW_STOCK] else self._discard(said)
        if isinstance(move, bool) or not isinstance(move, int | np.integer):
            raise IllegalAction(f"a move is one of position.legal or an action's number, not {brief(move)}")
        if not (0 <= move < at.ACTIONS and self._mask[move]):
            raise IllegalAction(illegal_action(int(move), self._mask))
        return int(move)

    def _draw(self, said: words.Said) -> int:
        if said == (words.DRAW, None):
            return at.DRAW_STOCK
        if said == (words.TAKE, None) or (said.verb in (None, words.TAKE, words.DRAW) and said.card == self.up_card):
            return at.TAKE_UP_CARD
        raise IllegalAction(f"first draw a card: draw from the stock, or take {self.up_card}")

    def _discard(self, said: words.Said) -> int:
        if said.verb in (words.DRAW, words.TAKE):
            raise IllegalAction("you have drawn already: now name a card to discard")
        if said.card is None and said.verb != words.CLOSE:
            raise IllegalAction(f"name one card, such as {self.hand[0]}")
        left = {card: self._scalar(at.DEADWOOD_WITHOUT + card) for card in self.hand}
        card = min(left, key=left.__getitem__) if said.card is None else DECK[said.card]
        if card not in left:
            raise IllegalAction(f"you don't hold {card}")
        if said.verb != words.CLOSE:
            return at.DISCARD + card
        if left[card] > (most := self._rules.close_threshold):
            raise IllegalAction(f"without {card} your deadwood is {left[card]}, and closing needs {most} or less")
        if not self._mask[at.CLOSE + card]:
            raise IllegalAction("these rules allow no close on your first turn")
        if said.card is None and self._mask[at.CLOSE :].sum() > 1:
            raise IllegalAction(f"say which card to close with, such as {self.closes[0].move}")
        return at.CLOSE + card

    def __repr__(self) -> str:
        return (
            f"<Position: round {self.round}, turn {self.turn + 1}, holding {format_cards(self.hand)}, "
            f"up-card {self.up_card or 'none'}, {self.stock_size} in the stock, scores {self.scores}>"
        )

    def __str__(self) -> str:
        rules, (mine, theirs), history = self._rules, self.scores, self.history
        after = " after the best discard" if len(self.hand) > HAND_SIZE else ""
        waiting = "The game is over." if self._over else "Your opponent is to move."
        lines = [
            f"Chinchón, round {self.round}, turn {self.turn + 1}."
            + (f" Rules that are not standard: {rules.describe()}." if rules.describe() else ""),
            "A card is a rank (1 to 7, J, Q, K, in that order) and a suit (o, c, e, b); * is a joker.",
            f"Scores: you {mine}, your opponent {theirs}. A player above {rules.score_limit} loses.",
            f"Your hand: {format_cards(self.hand)}",
            f"Your melds: {', '.join(map(format_cards, self.melds)) or 'none'}",
            f"Your loose cards: {format_cards(self.loose) or 'none'}",
            f"Your deadwood{after}: {self.deadwood}. You may close with {rules.close_threshold} or less.",
            f"Up-card: {self.up_card or 'none'}",
            f"Under it, from the top: {format_cards(self.pile[1:]) or 'nothing'}",
            f"Cards in the stock: {self.stock_size}",
            f"Your opponent is known to hold: {format_cards(self.their_known) or 'nothing'}",
            *(self._clues() if history is None else _told(history)),
            f"Legal moves: {', '.join(self.legal)}" if self.legal else waiting,
        ]
        return "\n".join(lines)

    def _clues(self) -> list[str]:
        """What is known of the round when its moves are not."""
        planes = {"discarded": at.THEIR_DISCARDS, "passed over": at.THEIR_PASSES}
        return [
            f"Your opponent {did}: {format_cards(self._plane(plane)) or 'nothing'}" for did, plane in planes.items()
        ]


def _told(history: tuple[PastMove, ...]) -> list[str]:
    """A line for each turn."""
    lines = ["Moves this round:" if history else "Moves this round: none yet"]
    for start in range(0, len(history), 2):
        draw, *discard = history[start : start + 2]
        moves = [f"{draw.move} ({draw.card})" if draw.card else draw.move, *(past.move for past in discard)]
        lines.append(f"  {'you' if draw.mine else 'opponent'}: {', '.join(moves)}")
    return lines
