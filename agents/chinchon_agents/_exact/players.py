"""Agents that play from a table of every state: best responses and solutions."""

from __future__ import annotations

import hashlib
import json
import zipfile
import zlib
from pathlib import Path
from typing import Any, Self

import numpy as np

from chinchon_env import Position, Rules, layout, parse_hand
from chinchon_env.kernels.deck import SUITS, WIDE_CARDS, suit_cards
from chinchon_env.kernels.layout import DISCARD, TAKE_UP_CARD
from chinchon_env.kernels.terms import stored_fields
from chinchon_env.plumbing import AnyPath, Refusal, brief, derive_seed, real_number, replacing

from .._players.agent import Bot
from ..stored import check_outputs
from .game import SmallGame, Weights, small_game
from .kernels.tree import ILLEGAL

SUFFIX, _FORMAT = ".npz", 1
_SMALL_ENTRY = 1 << 14  # bytes, for a heading or the facts


def _to_oros(card: int, ranks: int) -> list[int]:
    """Each card's counterpart when this card's suit changes places with oros. The change is its own inverse."""
    swap, oros = list(range(WIDE_CARDS)), suit_cards(0, ranks)
    for suit in range(SUITS):
        if card in (cards := suit_cards(suit, ranks)):
            for one, other in zip(oros, cards, strict=True):
                swap[one], swap[other] = other, one
    return swap


class Strategy(Bot):
    """A function of a position, which finds its state from the round's moves. It plays only its own rules."""

    def __init__(self, game: SmallGame, weights: Weights, name: str, seed: int | None = None) -> None:
        self._game, self._weights, self.name = game, weights, name
        self.reseed(seed)

    def __repr__(self) -> str:
        return f"<{self.name}, for {self.rules.describe()}>"

    def __deepcopy__(self, _: object) -> Self:
        return self

    @property
    def rules(self) -> Rules:
        """Those that it plays."""
        return self._game.rules

    def reseed(self, seed: int | None) -> None:
        """Start afresh the chance with which it mixes its moves."""
        self._generator = np.random.default_rng(derive_seed(seed, "strategy"))

    def under(self, rules: Rules) -> Self:
        if rules != self.rules:
            raise Refusal(
                f"{brief(self.name)} plays only {self.rules.describe()}, not {rules.describe() or 'standard'}"
            )
        return self

    def chances(self, position: Position) -> dict[str, float]:
        """The probability with which it plays each legal move. The position needs its history."""
        game, at, history = self.under(position.rules)._game, layout(position.rules), position.history
        if history is None or not position.legal:
            raise Refusal(f"{brief(self.name)} needs the mover's position with its moves, as Games(history=True) keeps")
        actions = [at.action_names.index(past.move) for past in history]
        up_card = history[0].card if actions[:1] == [TAKE_UP_CARD] else position.pile[-1]
        swap = _to_oros(up_card or 0, self.rules.ranks) if game.folded else range(WIDE_CARDS)
        cards = swap[: len(at.card_names)]
        swapped = [
            *range(DISCARD),
            *(kind.start + card for kind in (at.discard_actions, at.close_actions) for card in cards),
        ]
        state = game.find(
            swap[up_card or 0],
            [swapped[one] for one in actions],
            parse_hand([swap[c] for c in position.hand], rules=self.rules),
        )
        if state is None:
            raise Refusal(f"no round leads to {position!r}")
        hand = game.hands_at(state[0])[state[1]]
        legal = game.tree.outcomes[position.turn, hand] != ILLEGAL
        weights = self._weights[game.starts[state[0]] + state[1]][legal].astype(float)
        weights = weights if weights.any() else weights + 1
        chances = dict(zip(game.tree.actions[hand][legal].tolist(), (weights / weights.sum()).tolist(), strict=True))
        return {move: chances[swapped[position.action(move)]] for move in position.legal}

    def __call__(self, position: Position) -> str:
        chances = self.chances(position)
        return position.legal[self._generator.choice(len(chances), p=[*chances.values()])]


class Solution(Strategy):
    """An agent that is close to an equilibrium. `solve` makes one, and `load` reads one that was saved."""

    def __init__(
        self, game: SmallGame, weights: Weights, first: float, second: float, iterations: int, seed: int | None = None
    ) -> None:
        super().__init__(game, weights, "solution", seed)
        self._facts = {"first": first, "second": second, "iterations": iterations}
        self.value = (first - second) / 2
        """What the game is worth to the first mover, from -1 to 1. It is right to within `exploitability`."""
        self.exploitability = (first + second) / 2
        """What a best response expects against it, in the mean of both seats."""
        self.iterations = iterations
        """Those that it took."""

    def __repr__(self) -> str:
        return (
            f"<Solution of {self.rules.describe()}: worth {self.value:.4f} to the first mover, "
            f"exploitable by {self.exploitability:.2g}>"
        )

    @property
    def lasting_name(self) -> str:
        return "solution"

    def save(self, path: AnyPath) -> None:
        """Write it to a file whose name ends in .npz, which `load` and every command then take as an agent."""
        check_destination(Path(path))
        facts = {"format": _FORMAT, "rules": stored_fields(self.rules), **self._facts}
        with replacing(path) as file:
            np.savez_compressed(file, facts=json.dumps(facts), weights=self._weights)


def check_destination(path: Path) -> None:
    if path.suffix.lower() != SUFFIX:
        raise Refusal(f"{path} must end in {SUFFIX}")
    check_outputs(path)


def game_to_solve(rules: Rules) -> SmallGame:
    return small_game(rules, not rules.wild_ace)


def _entry(archive: zipfile.ZipFile, name: str, most: int) -> Any:
    """The heading is checked first, as NumPy allocates whatever size that claims."""
    with archive.open(f"{name}.npy") as file:
        np.lib.format.read_magic(file)
        shape, _, dtype = np.lib.format.read_array_header_1_0(file)
        if np.prod(shape, dtype=float) * dtype.itemsize > most:
            raise ValueError(f"its {name} are too large")
        file.seek(0)
        return np.lib.format.read_array(file)


def read_solution(path: Path, name: str, seed: int | None) -> Solution:
    try:
        with zipfile.ZipFile(path) as archive:
            facts = json.loads(str(_entry(archive, "facts", _SMALL_ENTRY)))
            if facts["format"] != _FORMAT:
                raise ValueError(f"its format is {brief(facts['format'])}: upgrade chinchon-env")
            game = game_to_solve(Rules.parse(facts["rules"]))
            weights = _entry(archive, "weights", 2 * game.shape[0] * game.shape[1])
        if (weights.shape, weights.dtype) != (game.shape, np.uint16):
            raise ValueError("its weights do not fit its rules")
        first, second = (real_number(key, facts[key], -1.001, 1.001) for key in ("first", "second"))
        found = Solution(game, weights, first, second, int(facts["iterations"]), seed)
    except (zipfile.BadZipFile, zlib.error, ValueError, LookupError, TypeError, EOFError, RuntimeError) as error:
        raise Refusal(f"{brief(name)} is not a solution that can be read: {error}") from None
    with path.open("rb") as file:
        found.name, found.sha256 = name, hashlib.file_digest(file, "sha256").hexdigest()
    return found
