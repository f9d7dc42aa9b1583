"""What one seat knows, in the game's words."""

from __future__ import annotations

import itertools
import struct
from typing import Any, NamedTuple

import numpy as np

from ..kernels import layout as at
from ..kernels import prospects, single, solver
from ..kernels.deck import FACES, JOKER, PLAYERS, RANKS
from ..kernels.state import CHINCHON, KINDS, Game
from ..plumbing import Refusal, brief
from . import words
from .arguments import IllegalAction, illegal_action, refuse_card
from .cards import CARD_NAMES, DECKS, SUIT_LETTERS, Card, check_in_deck, deck_cards, format_cards, to_cards
from .hands import closes_of, deadwood_after, in_order, terms_for, why_too_loose
from .layout import ACTION_NAMES, ACTION_OF, Masks, Observations
from .packed import unpack
from .rules import Rules

Cards = tuple[Card, ...]
_word = struct.Struct("<q").unpack_from
_scores = struct.Struct("<2i").unpack_from
_table = struct.Struct("<2B3H").unpack_from  # flags, stock, turn, deadwood and deadwood_if_taken
_DRAWS = ACTION_NAMES[at.NARROW][: at.DISCARD]


class PastMove(NamedTuple):
    """One move of `Position.history`."""

    mine: bool
    """Whether this seat made it."""
    move: str
    """As `Position.legal` spells it."""
    card: Card | None
    """The card drawn, taken or discarded. None for one that the opponent drew from the stock."""


class Close(NamedTuple):
    """One move of `Position.closes`."""

    move: str
    """As `Position.legal` spells it."""
    kind: str
    """As in `Settlement.kind`."""
    points: int
    """What the closer adds."""


def pile_of(game: Game) -> tuple[int, ...]:
    """The pile, with the up-card first."""
    return tuple(game["pile"][: game["pile_size"]].tolist()[::-1])


class Position:
    """What one seat knows. It holds no hidden card, and does not change as the game goes on.

    Get one from `Games.position`, `env.position` or `MatchRecord.position`. `print` tells all of it in plain text.
    """

    def __init__(self, known: bytes, rules: Rules, has_moves: bool) -> None:
        """`kernels/single.py` describes the bytes."""
        self._known, self._rules, self._has_moves = known, rules, has_moves
        self._sizes = sizes = at.sizes_of(rules)
        self._mask = mask = known[single.MASK : single.MASK + sizes.actions]
        self._legal = _DRAWS if mask[at.DRAW_STOCK] else tuple(itertools.compress(ACTION_NAMES[sizes], mask))

    def _plane(self, plane: int) -> int:
        cards: int = _word(self._known, 8 * plane)[0]
        return cards

    @property
    def _over(self) -> bool:
        return bool(self._known[single.IS_OVER])

    @property
    def _table(self) -> tuple[int, ...]:
        return _table(self._known, 8 * at.TABLE_WORD)

    @property
    def hand(self) -> Cards:
        """Seven cards, or eight to discard from, in the standard game. They go suit by suit from the 1 up."""
        return deck_cards(self._plane(at.HAND), self._sizes)

    @property
    def melds(self) -> tuple[Cards, ...]:
        """Melds that give the least deadwood; once a card is drawn, after the best discard."""
        _, *melds, _ = solver.arrange_held(self._plane(at.HAND), terms_for(self._rules))
        return tuple(tuple(DECKS[self._sizes][card] for card in in_order(meld, self._rules)) for meld in melds if meld)

    @property
    def loose(self) -> Cards:
        """The cards of the hand that are in none of `melds`."""
        return deck_cards(solver.arrange_held(self._plane(at.HAND), terms_for(self._rules))[-1], self._sizes)

    @property
    def deadwood(self) -> int:
        """What the loose cards cost; once a card is drawn, after the best discard."""
        return self._table[3]

    @property
    def outs(self) -> Cards:
        """The unseen cards that would make or join a meld in this hand, lowest first. A joker is listed once."""
        seen = [*self.hand, *self.pile, *self.their_known]
        found = deck_cards(prospects.outs(self._plane(at.HAND), terms_for(self._rules)[0]), self._sizes)
        return tuple(card for card in found if seen.count(card) < (self._rules.jokers if card == JOKER else 1))

    def deadwood_after(self, card: str | int) -> int:
        """The deadwood after drawing `card`, such as `position.up_card` or "7c", and making the best discard.

        Once a card is drawn, that comes after the discard that suits it best. A card that is held is refused.
        """
        if len(cards := to_cards([card])) != 1:
            raise Refusal(f"{brief(card)} must be one card")
        return deadwood_after(self._plane(at.HAND), cards[0], self._rules)

    @property
    def up_card(self) -> Card | None:
        """The top of the pile. None while the pile's only card is in a hand."""
        return DECKS[self._sizes][self._known[single.PILE]] if self._known[single.PILE_SIZE] else None

    @property
    def pile(self) -> Cards:
        """The whole pile, with the up-card first."""
        return tuple(DECKS[self._sizes][card] for card in self._known[single.PILE :][: self._known[single.PILE_SIZE]])

    @property
    def their_known(self) -> Cards:
        """The cards that the opponent is known to hold."""
        return deck_cards(self._plane(at.THEIR_KNOWN), self._sizes)

    @property
    def scores(self) -> tuple[int, int]:
        """Mine, then theirs."""
        return _scores(self._known, 8 * at.SCORES_WORD)

    @property
    def round(self) -> int:
        """The round in play, or the last of a finished episode. It counts from 1."""
        return max(int(_word(self._known, single.ROUNDS)[0]) + (not self._over), 1)

    @property
    def turn(self) -> int:
        """The turns finished in this round, by both seats together."""
        return self._table[2]

    @property
    def stock_size(self) -> int:
        """The cards left in the stock."""
        return self._table[1]

    @property
    def rules(self) -> Rules:
        """The rules in force."""
        return self._rules

    @property
    def history(self) -> tuple[PastMove, ...] | None:
        """This round's moves in order. None if they were not kept, as by `Games(history=False)`."""
        if not self._has_moves:
            return None
        return tuple(
            PastMove(
                bool(mine),
                ACTION_NAMES[self._sizes][action],
                None if card == single.HIDDEN else DECKS[self._sizes][card],
            )
            for mine, action, card in zip(*[iter(self._known[single.MOVES :])] * single.MOVE_SIZE, strict=True)
        )

    @property
    def legal(self) -> tuple[str, ...]:
        """The moves, as records spell them, in the order of their numbers. Empty unless this seat is to move."""
        return self._legal

    @property
    def closes(self) -> tuple[Close, ...]:
        """The moves that close the round, best first, each with its `move`, its `kind` and the closer's `points`.

        Where no close is allowed yet, the discard that leaves a Chinchón is one all the same.
        """
        found = closes_of(self._plane(at.HAND), self._rules) if any(self._mask[at.DISCARD :]) else []
        allowed, names = self._mask[self._sizes.close :], ACTION_NAMES[self._sizes]
        return tuple(
            Close(names[card + (self._sizes.close if allowed[card] else at.DISCARD)], kind, points)
            for card, kind, _, points in found
            if allowed[card] or kind == KINDS[CHINCHON]
        )

    @property
    def observation(self) -> Observations:
        """float32, as `Games.observe` gives it."""
        return unpack(np.frombuffer(self._known, np.uint8, self._sizes.packed))

    @property
    def action_mask(self) -> Masks:
        """int8: 1 for each legal action."""
        return np.frombuffer(self._mask, np.int8).copy()

    def to_dict(self) -> dict[str, Any]:
        """Every member but the arrays, as plain JSON values, with cards and moves as text."""
        return {name: _plain(getattr(self, name)) for name in _MEMBERS}

    def action(self, move: str | int) -> int:
        """The number of a legal move, given as in `legal`, as a person would write it, or as that number.

        Raises `IllegalAction`, with the cause, for anything else, and for words that fit more than one move.
        """
        if type(move) is str and move in self._legal:
            return ACTION_OF[self._sizes][move]
        refuse_card(move)
        if not self._legal:
            raise IllegalAction("the game is over" if self._over else "that seat is not to move")
        if isinstance(move, str):
            try:
                said = words.parse_move(move)
                if said.card is not None and said.card != JOKER:
                    check_in_deck([said.card], self._rules)
            except Refusal as mistake:
                raise IllegalAction(str(mistake)) from None
            return self._draw(said) if self._mask[at.DRAW_STOCK] else self._discard(said)
        if isinstance(move, bool) or not isinstance(move, int | np.integer):
            raise IllegalAction(f"a move is one of position.legal or an action's number, not {brief(move)}")
        if not (0 <= move < len(self._mask) and self._mask[move]):
            raise IllegalAction(illegal_action(int(move), self.action_mask))
        return int(move)

    def _draw(self, said: words.Said) -> int:
        if said == (words.DRAW, None):
            return at.DRAW_STOCK
        if said == (words.TAKE, None) or (said.verb in (None, words.TAKE) and said.card == self.up_card):
            return at.TAKE_UP_CARD
        raise IllegalAction(f"first draw a card: draw from the stock, or take {self.up_card}")

    def _discard(self, said: words.Said) -> int:
        if said.verb in (words.DRAW, words.TAKE):
            raise IllegalAction("you have drawn already: now name a card to discard")
        if said.card is None and said.verb != words.CLOSE:
            raise IllegalAction(f"name one card, such as {self.hand[0]}")
        if said.card is not None and said.card not in self.hand:
            raise IllegalAction(f"you don't hold {DECKS[self._sizes][said.card]}")
        if said.card is not None and said.verb != words.CLOSE:
            return at.DISCARD + said.card
        close, closes = self._sizes.close, closes_of(self._plane(at.HAND), self._rules)
        without = at.plane_of(self.observation, at.DEADWOOD_WITHOUT) * at.SCALE
        best = min(closes, key=lambda own: (own.deadwood, without[own.card]))
        card, _, closing, _ = next((own for own in closes if own.card == said.card), best)
        if without[card] > (most := self._rules.close_threshold):
            raise IllegalAction(
                f"without {CARD_NAMES[card]} your deadwood is {without[card]:.0f}, and closing needs {most} or less"
            )
        if cause := why_too_loose(closing, self._rules):
            raise IllegalAction(f"without {CARD_NAMES[card]} your {cause}")
        if not self._mask[close + card]:
            raise IllegalAction("these rules allow no close on your first turn")
        if said.card is None and sum(self._mask[close:]) > 1:
            raise IllegalAction(f"say which card to close with, such as {self.closes[0].move}")
        return close + card

    def __repr__(self) -> str:
        return (
            f"<Position: round {self.round}, turn {self.turn + 1}, holding {format_cards(self.hand)}, "
            f"up-card {self.up_card or 'none'}, {self.stock_size} in the stock, scores {self.scores}>"
        )

    def __str__(self) -> str:
        rules, (mine, theirs), history = self._rules, self.scores, self.history
        after = " after the best discard" if len(self.hand) > rules.hand_size else ""
        waiting = "The game is over." if self._over else "Your opponent is to move."
        goal = (
            f"The lower after round {rules.rounds} wins."
            if rules.rounds
            else f"A player above {rules.score_limit} loses."
        )
        few = "" if rules.max_loose is None else f", if your loose cards number {rules.max_loose} at most"
        few += ", but not on this first turn" * (not rules.first_turn_close and self.turn < PLAYERS)
        lines = [
            f"Chinchón, round {self.round}, turn {self.turn + 1}."
            + (f" Rules that are not standard: {rules.describe()}." if rules.describe() else ""),
            _notation(rules),
            f"Scores: you {mine}, your opponent {theirs}. {goal}",
            f"Your hand: {format_cards(self.hand)}",
            f"Your melds: {', '.join(map(format_cards, self.melds)) or 'none'}",
            f"Your loose cards: {format_cards(self.loose) or 'none'}",
            f"Your deadwood{after}: {self.deadwood}. You may close with {rules.close_threshold} or less{few}.",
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
            f"Your opponent {did}: {format_cards(deck_cards(self._plane(plane), self._sizes)) or 'nothing'}"
            for did, plane in planes.items()
        ]


def _notation(rules: Rules) -> str:
    numbers, figures = (rules.ranks, "") if rules.ranks < RANKS else (rules.ranks - FACES, ", J, Q, K")
    wild = "; 1o is wild" if rules.wild_ace else "; * is a joker" * bool(rules.jokers)
    suits = ", ".join(SUIT_LETTERS[: rules.suits])
    return f"A card is a rank (1 to {numbers}{figures}, in that order) and a suit ({suits}){wild}."


def _plain(value: Any) -> Any:
    if isinstance(value, Rules | PastMove | Close):
        fields = vars(value) if isinstance(value, Rules) else value._asdict()
        return {name: _plain(field) for name, field in fields.items()}
    return [*map(_plain, value)] if isinstance(value, tuple) else str(value) if isinstance(value, Card) else value


_MEMBERS = [
    name
    for name, member in vars(Position).items()
    if isinstance(member, property) and name not in ("observation", "action_mask") and not name.startswith("_")
]


def _told(history: tuple[PastMove, ...]) -> list[str]:
    """A line for each turn."""
    lines = ["Moves this round:" if history else "Moves this round: none yet"]
    for start in range(0, len(history), 2):
        draw, *discard = history[start : start + 2]
        moves = [f"{draw.move} ({draw.card})" if draw.card else draw.move, *(past.move for past in discard)]
        lines.append(f"  {'you' if draw.mine else 'opponent'}: {', '.join(moves)}")
    return lines
