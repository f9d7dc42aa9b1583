"""Guessing the opponent's whole hand.

A policy's belief gives each card's chance, and hands drawn from that alone hold too few melds: cards that go together
are kept together. So many hands are drawn, and a small network weighs each by how much it looks like a real one.
Those that it picks are weighed again, by how likely the champion was to make the opponent's last discard from them.
Both know only hands of seven from a whole deck.
"""

import functools
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from chinchon_env import Rules
from chinchon_env.kernels import terms_of
from chinchon_env.kernels.deck import CARDS, JOKER, NO_CARD
from chinchon_env.kernels.layout import DISCARD, sizes_of
from chinchon_env.kernels.terms import has_whole_deck

from .._players.policy import Floats, shipped_policy
from .._players.policy_file import open_session
from .kernels import guesses
from .playouts import as_shown

WEIGHER_FILE = Path(__file__).with_name("hands.onnx")  # by scripts/train_hands.py
_DRAWN_FOR_EACH, _LEAST_DRAWN = 16, 512
_ASKED_FOR_EACH, _LEAST_ASKED = 4, 64  # of the champion
_TEMPERATURE, _SLIP = 1.5, 0.02  # the opponent is taken to be less sure than the champion, and may throw anything
_NEVER = 1e-4  # the least chance of any unseen card
_RULED_OUT = 500
_DRAWN_FOR_A_MEAN = 1 << 15

Hands = NDArray[np.int64]


@functools.cache
def _weigher() -> Any:
    return open_session(WEIGHER_FILE.read_bytes(), WEIGHER_FILE.name)


def stream_from(generator: np.random.Generator) -> np.uint64:
    return generator.integers(1 << 64, dtype=np.uint64)


def counts_of(hands: Hands, rules: Rules) -> NDArray[np.int64]:
    """How many of each card of the layout the hands hold."""
    bits = hands[:, None] >> np.arange(sizes_of(rules).cards + 1) & 1
    bits[:, JOKER] += bits[:, CARDS]
    return np.delete(bits, CARDS, axis=1)


def _comb(weights: Floats, n: int, generator: np.random.Generator) -> NDArray[np.intp]:
    """The places of `n` picks by weight, spread as evenly as they can be."""
    ends = weights.cumsum()
    return np.asarray(np.searchsorted(ends[:-1], (np.arange(n) + generator.random()) * (ends[-1] / n)))


class Guesser:
    """What the observer of `game`, an array of one GAME record, makes of the opponent's hand.

    It holds the `certain` cards, and others of the `free` ones. Those are by default all that the observer can't see.
    Without `their_cards`, each is as likely as any other.
    """

    def __init__(
        self, game: NDArray[Any], their_cards: Floats | None, rules: Rules, certain: int = 0, free: int | None = None
    ) -> None:
        self._game, self._rule_array, self._weighs = game, terms_of(rules), has_whole_deck(rules)
        self._rules, self._before = rules, game.copy()
        self._last_discard = guesses.take_back(self._before) if self._weighs else NO_CARD
        known, unseen = guesses.hidden_from(game, self._rule_array)
        self._certain, self._free = (known, unseen) if free is None else (certain, free)
        known, unseen, left = counts_of(np.array([known, unseen, self._free]), rules)
        self._chances = (
            np.ones(len(left)) if their_cards is None else ((their_cards - known) / unseen.clip(1)).clip(_NEVER, 1)
        )
        hidden = rules.hand_size - self._certain.bit_count()
        for _ in range(4):  # a user's belief need not add up, and ours may not under other rules
            self._chances = (self._chances * hidden / max(self._chances @ left, _NEVER)).clip(0, 1)

    def draw(self, n: int, generator: np.random.Generator) -> Hands:
        """Hands that follow each card's chance, and nothing more."""
        hands = np.empty(n, np.int64)
        guesses.draw_hands(self._certain, self._free, self._chances, stream_from(generator), self._rule_array, hands)
        return hands

    def _impossible(self, hands: Hands) -> NDArray[np.bool_]:
        guesses.find_chinchons_kept(self._game, hands, self._rule_array, impossible := np.empty(len(hands), bool))
        return impossible

    def expected(self) -> Floats:
        """How many of each card they hold on average. It draws, as `guess` is too dear to average its noise away."""
        impossible = self._impossible(hands := self.draw(_DRAWN_FOR_A_MEAN, np.random.default_rng(0)))
        return np.asarray(counts_of(hands[~impossible | impossible.all()], self._rules).mean(axis=0))

    def describe(self, hands: Hands) -> NDArray[np.float32]:
        looks = np.empty(len(hands), guesses.HAND_FEATURES)
        guesses.describe(self._game, hands, self._rule_array, looks)
        return looks.view(np.float32).reshape(len(hands), -1)

    def likelihoods(self, hands: Hands) -> Floats:
        """How likely the opponent's last discard was, if it left each of these hands."""
        if self._last_discard == NO_CARD:
            return np.ones(len(hands))
        champion, sizes = shipped_policy(self._rules), sizes_of(self._rules)
        rows, masks = np.empty((len(hands), sizes.observation), np.float32), np.empty((len(hands), sizes.actions), "i1")
        guesses.show_them(self._before.copy(), self._last_discard, hands, self._rule_array, rows, masks)
        chances = champion._softmax(as_shown(champion, self._rules, rows), masks, _TEMPERATURE)
        return np.asarray(_SLIP + chances[:, DISCARD + self._last_discard] / chances.sum(axis=1), float)

    def guess(self, n: int, generator: np.random.Generator) -> Hands:
        hands = self.draw(max(_DRAWN_FOR_EACH * n, _LEAST_DRAWN), generator)
        log_weights = np.zeros(len(hands), np.float32)
        if self._weighs:
            [log_weights] = _weigher().run(None, {"looks": self.describe(hands)})
        log_weights[self._impossible(hands)] -= _RULED_OUT
        weights = np.exp(log_weights - log_weights.max(), dtype=float)
        kept, times = np.unique(_comb(weights, max(_ASKED_FOR_EACH * n, _LEAST_ASKED), generator), return_counts=True)
        return np.asarray(hands[kept[_comb(times * self.likelihoods(hands[kept]), n, generator)]])
