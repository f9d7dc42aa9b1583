"""A match against an agent, in the terminal."""

import contextlib
import sys
from collections.abc import Callable

import numpy as np

from chinchon_env import Games, MatchRecord, deadwood
from chinchon_env._core.cards import CARD_NAMES, cards_of, hand_of, parse_card, split_words
from chinchon_env._pictures import text
from chinchon_env._pictures.scenes import showdown_scene
from chinchon_env._pictures.words import just_drawn, move_in_words, short_name
from chinchon_env.kernels import layout as at
from chinchon_env.plumbing import Refusal, out

from .._analysis.advice import advise
from .._players.agent import AgentError, choose, raised
from .._players.loading import load

YOU = 0
HELP = """\
A card is a rank (1 to 7, J, Q, K) and a suit: o (oros), c (copas), e (espadas)
or b (bastos). * is a joker, and [brackets] are melds. Your deadwood is what
your loose cards cost. With {rules.close_threshold} or less you may close. Above {rules.score_limit} points, you lose.
  To draw:     s for the stock, or t (or the card itself) to take the up-card
  To discard:  the card, such as 7c; or close 7c to close the round with it
  At any time: hint, help, quit"""
_STOCK = {"s", "stock", "d", "draw", "deck", "mazo", "draw stock"}
_TAKE = {"t", "take", "u", "up", "p", "pile", "up card", "take up card", "pozo"}
_CLOSE = {"c", "close", "cerrar", "cierro"}


class Match:
    """You in seat 0, against an agent."""

    def __init__(self, against: str, seed: int) -> None:
        self.agent, self.players = load(against, seed=seed), ("You", against)
        self.names = [short_name(name) for name in self.players]
        self.games = Games(seed=seed)
        self.dealt = self.games.copy()._state[0]
        self.actions: list[int] = []

    @property
    def _game(self) -> np.void:
        game: np.void = self.games._state[0]
        return game

    def record(self) -> MatchRecord:
        return MatchRecord._of_play(self.dealt, np.array(self.actions, np.int64), self.games.rules, self.players)

    def play(self) -> None:
        """Play to the end. Raises EOFError if the player leaves."""
        if sys.stdin.isatty():
            with contextlib.suppress(ImportError):
                import readline  # noqa: F401 (importing it gives `input` line editing)
        self._help()
        while (seat := self.games.to_move[0]) >= 0:
            observations, masks = self.games.observe()
            if seat == YOU:
                out()
                out(text(self.games.view(seat=YOU, names=self.names)._scene._replace(footer="")))
                action = self._ask_until_legal(masks[0])
            else:
                action = self._ask_agent(observations[0], masks[0])
            taken = self._up_card()
            round_over = self.games.step([action]).round_over[0]
            self.actions.append(action)
            self._tell(seat, action, taken)
            if round_over and (settlement := self.games.last_round[0]):
                out()
                out(text(showdown_scene(self._game, settlement, self.names)))
                out()

    def _ask_agent(self, observation: np.ndarray, mask: np.ndarray) -> int:
        try:
            return choose(self.agent, {"observation": observation, "action_mask": mask})
        except Exception as error:
            raise AgentError(f"{self.names[1 - YOU]} {raised(error)}") from error

    def _help(self) -> None:
        for line in HELP.format(rules=self.games.rules).splitlines():
            out(line)

    def _hint(self) -> None:
        advice = advise("champion", self.games)
        best = ", or ".join(f"{move.name} ({move.value:.0%})" for move in advice.moves[:3] if move.value > 0.005)
        out(f"The champion would {best}.")
        out(f"It gives you a {advice.win_chance:.0%} chance of winning.")

    def _up_card(self) -> int:
        return int(self._game["pile"][self._game["pile_size"] - 1])

    def _tell(self, seat: int, action: int, taken: int) -> None:
        if seat == YOU and action == at.DRAW_STOCK:
            out(f"You drew {just_drawn(self._game)}.")
        else:
            out(f"{self.names[seat]} {move_in_words(action, taken)}.")

    def _ask_until_legal(self, mask: np.ndarray) -> int:
        closes = [CARD_NAMES[card] for card in np.flatnonzero(mask[at.CLOSE :])]
        read: Callable[[list[str], np.ndarray], int]
        if mask[at.DRAW_STOCK]:
            prompt, read = f"Draw: (s)tock, or (t)ake {CARD_NAMES[self._up_card()]}? ", self._read_draw
        else:
            can_close = f" (or {', '.join(f'close {card}' for card in closes)})" if closes else ""
            prompt, read = f"Discard which card{can_close}? ", self._read_discard
        while True:
            try:
                match split_words(input(prompt).lower()):
                    case ["quit" | "exit" | "salir"]:  # not "q", which may be half a queen
                        raise EOFError
                    case ["help" | "h" | "?" | "ayuda"]:
                        self._help()
                    case ["hint" | "pista"]:
                        self._hint()
                    case [*words] if words:
                        return read(words, mask)
            except ValueError as mistake:
                out(f"{mistake}. Try again, or type help.")

    def _read_draw(self, words: list[str], mask: np.ndarray) -> int:
        if " ".join(words) in _STOCK:
            return at.DRAW_STOCK
        with contextlib.suppress(ValueError):
            if " ".join(words) in _TAKE or (set(words[:-1]) <= _TAKE and parse_card(words[-1]) == self._up_card()):
                return at.TAKE_UP_CARD
        raise Refusal(f"First draw a card: s for the stock, or t to take {CARD_NAMES[self._up_card()]}")

    def _read_discard(self, words: list[str], mask: np.ndarray) -> int:
        hand = cards_of(int(self._game["hands"][YOU]))
        closing, named = bool(_CLOSE & set(words)), [word for word in words if word not in _CLOSE | {"discard"}]
        if " ".join(words) in _STOCK | _TAKE:
            raise Refusal("You have drawn already: now name a card to discard")
        if len(named) > 1 or not (named or closing):
            raise Refusal("Name one card, such as " + CARD_NAMES[hand[0]])

        def left_without(card: int) -> int:
            place = hand.index(card)
            return deadwood(hand_of(hand[:place] + hand[place + 1 :]))

        card = parse_card(named[0]) if named else min(hand, key=left_without)
        if card not in hand:
            raise Refusal(f"You don't hold {CARD_NAMES[card]}")
        if closing and not mask[at.CLOSE + card]:
            raise Refusal(
                f"Without {CARD_NAMES[card]} your deadwood is {left_without(card)}, "
                f"and closing needs {self.games.rules.close_threshold} or less"
            )
        if closing and not named and mask[at.CLOSE :].sum() > 1:
            raise Refusal(f"Say which card to close with, such as close {CARD_NAMES[card]}")
        return card + (at.CLOSE if closing else at.DISCARD)
