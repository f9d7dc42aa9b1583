"""Trying moves out: each is played to the end of the round by a policy, in both seats, on the same guesses."""

import dataclasses
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from chinchon_env import Rules
from chinchon_env.kernels import layout, terms_of
from chinchon_env.kernels.state import GAME

from .agent import Actions, Masks, Observations
from .belief import Belief, Hands, stream_from
from .kernels import guesses, lines
from .kernels.playout import NO_ACTION
from .odds import table_for
from .policy import Floats, Policy

_LINES_AT_ONCE = 4096  # about a quarter of a second's work
_ROWS_AT_ONCE = 256
_CERTAIN = 1e6  # added to the logit of a move that wins, which some policies miss
_SCORES = slice(layout.MY_SCORE, layout.THEIR_SCORE + 1)
_LOWEST_SCORE = -1.0  # in an observation's units; a network has seen few lower


class Gap(NamedTuple):
    mean: float
    spread: float
    """The standard deviation on one guess."""
    guesses: int

    @property
    def error(self) -> float:
        return self.spread / math.sqrt(self.guesses)


@dataclasses.dataclass(eq=False)
class Trial:
    """One decision's legal moves, the policy's favourite first, and what playouts have found of them."""

    game: NDArray[Any]
    """An array of one GAME record, in which the observer is seat 0."""
    row: Observations
    actions: Actions
    doubts: Floats
    """How far each move's logit is below the favourite's."""
    live: NDArray[np.bool_]
    """The moves that are still being played out."""
    chances: Floats
    """(moves, guesses): the chance of winning at the end of each playout, or NaN where a move was no longer live."""
    belief: Belief | None = None
    their_hand: int | None = None
    """The truth, in place of guesses."""

    def afresh(self, *moves: int) -> "Trial":
        """The same decision with no playouts yet, and only these moves live."""
        return dataclasses.replace(self, live=np.isin(range(len(self.live)), moves), chances=self.chances[:, :0])

    def gap(self, move: int, other: int) -> Gap:
        """By how much a move beats another, on the guesses that both were tried on."""
        differences = self.chances[move] - self.chances[other]
        differences = differences[~np.isnan(differences)]
        return Gap(float(differences.mean()), float(differences.std(ddof=1)), len(differences))


class Engine:
    """Plays trials out with `policy`. Its belief is the policy's own, or else that of `stand_in`."""

    def __init__(self, policy: Policy, stand_in: Policy, rules: Rules) -> None:
        self.policy, self.stand_in, self.rules, self._terms = policy, stand_in, rules, terms_of(rules)

    @property
    def other_rules(self) -> bool:
        return self.policy.rules not in (None, self.rules)

    def _ask(self, policy: Policy, rows: Observations, masks: Masks, *, belief: bool = False) -> dict[str, Floats]:
        """A network that learned another score limit is shown the scores that are as far from its own."""
        if policy.rules and (shift := policy.rules.score_limit - self.rules.score_limit):
            rows = rows.copy()
            rows[:, _SCORES] = (rows[:, _SCORES] + shift / layout.SCORE_SCALE).clip(_LOWEST_SCORE)
        return policy._run(rows, masks, belief=belief)

    def logits(self, rows: Observations, masks: Masks) -> Floats:
        return self._ask(self.policy, rows, masks)["logits"]

    def trials(self, rows: Observations, masks: Masks) -> list[Trial]:
        """A trial of every legal move for each row. None is live where no game under these rules could show the row."""
        games, sound, winning = np.zeros(len(rows), GAME), np.empty(len(rows), np.bool_), np.empty(len(rows), np.int64)
        guesses.read(rows, masks, self._terms, games, sound, winning)
        trials = []
        for i, logits in enumerate(self.logits(rows, masks)):
            if winning[i] != NO_ACTION:
                logits[winning[i]] += _CERTAIN
            actions = np.argsort(-logits, kind="stable")[: np.count_nonzero(masks[i])]
            doubts, live = logits.max() - logits[actions], np.full(len(actions), sound[i])
            trials.append(Trial(games[i : i + 1], rows[i], actions, doubts, live, np.empty((len(actions), 0))))
        return trials

    def believe(self, trials: Sequence[Trial]) -> None:
        """Give a belief to each trial that needs one."""
        if not (trials := [trial for trial in trials if trial.belief is None and trial.their_hand is None]):
            return
        seen = np.array([trial.row for trial in trials]), np.ones((len(trials), layout.ACTIONS), np.int8)
        own = self._ask(self.policy, *seen, belief=True)
        cards = (own if "belief" in own else self._ask(self.stand_in, *seen, belief=True))["belief"]
        for trial, their_cards in zip(trials, np.nan_to_num(cards), strict=True):
            trial.belief = Belief(trial.game, trial.row, their_cards, self.rules)

    def deal(self, trial: Trial, n: int, generator: np.random.Generator) -> NDArray[Any]:
        """`n` games that the trial's observer cannot tell apart."""
        self.believe([trial])
        hands: Hands = trial.belief.guess(n, generator) if trial.belief else np.full(n, trial.their_hand)
        deals = np.empty(n, GAME)
        guesses.deal(trial.game, hands, stream_from(generator), self._terms, deals)
        return deals

    def play(
        self,
        trials: Sequence[Trial],
        n: int,
        generator: np.random.Generator,
        progress: Callable[[float], None] | None = None,
    ) -> None:
        """Play the live moves of each trial out on `n` more guesses. `progress` is told the share that is done."""
        self.believe(trials)
        total, done = n * sum(int(trial.live.sum()) for trial in trials), 0
        for batch in _batches(trials, n):
            games = [self.deal(trial, size, generator).repeat(trial.live.sum()) for trial, size in batch]
            actions = [np.tile(trial.actions[trial.live], size) for trial, size in batch]
            chances = self._finish(np.concatenate(games, dtype=GAME), np.concatenate(actions))
            parts = np.split(chances, np.cumsum([len(part) for part in actions]))
            for (trial, size), part in zip(batch, parts, strict=False):
                found = np.full((len(trial.actions), size), np.nan)
                found[trial.live] = part.reshape(size, -1).T
                trial.chances = np.hstack([trial.chances, found])
            done += len(chances)
            if progress:
                progress(done / total)

    def choose(self, games: NDArray[Any], chosen: Actions) -> Actions:
        """The policy's action in each of the chosen games."""
        size, actions = min(len(chosen), _ROWS_AT_ONCE), np.empty(len(chosen), np.int64)
        rows, masks = np.empty((size, layout.OBSERVATION_SIZE), np.float32), np.empty((size, layout.ACTIONS), np.int8)
        for start in range(0, len(chosen), _ROWS_AT_ONCE):
            part = chosen[start : start + _ROWS_AT_ONCE]
            lines.observe(games, part, self._terms, rows, masks)
            actions[start : start + len(part)] = self.logits(rows[: len(part)], masks[: len(part)]).argmax(axis=1)
        return actions

    def _finish(self, games: NDArray[Any], actions: Actions) -> Floats:
        """Seat 0's chance of winning, after each game's action and the rest of its round."""
        live, questions, chances = np.arange(len(games)), np.empty(len(games), np.int64), np.empty(len(games))
        tops, table = games["stock_size"].astype(np.int64) - 1 + games["turn"], table_for(self.rules)
        while left := lines.advance(games, tops, live, actions, table, self._terms, chances, questions):
            live, actions = live[:left], actions[:left]
            open_ = np.flatnonzero(actions == NO_ACTION)
            _, first, same = np.unique(questions[open_], return_index=True, return_inverse=True)
            actions[open_] = self.choose(games, live[open_[first]])[same]
        return chances


def _batches(trials: Sequence[Trial], n: int) -> Iterator[list[tuple[Trial, int]]]:
    """Trials with a number of guesses, in batches of about `_LINES_AT_ONCE` playouts."""
    batch, playouts = [], 0
    for trial in trials:
        moves = int(trial.live.sum())
        pieces = -(-n * moves // _LINES_AT_ONCE)
        for piece in range(pieces):
            batch.append((trial, (n + piece) // pieces))
            playouts += moves * batch[-1][1]
            if playouts > _LINES_AT_ONCE // 2:
                yield batch
                batch, playouts = [], 0
    if batch:
        yield batch
