"""Trying moves out: each is played to the end of the round by a policy, in both seats, on the same guesses."""

import dataclasses
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from chinchon_env import Rules
from chinchon_env.kernels import layout, terms_of
from chinchon_env.kernels.state import GAME

from .._players.agent import Actions, Masks, Observations
from .._players.policy import Floats, Policy
from .belief import Belief, Hands, stream_from
from .histories import whole_histories
from .kernels import guesses, lines
from .kernels.playout import NO_ACTION
from .odds import table_for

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
        self.policy, self.stand_in, self.rules, self._rule_array = policy, stand_in, rules, terms_of(rules)

    @property
    def other_rules(self) -> bool:
        return self.policy.learned_other(self.rules)

    def _ask(self, policy: Policy, rows: Observations, masks: Masks, *, belief: bool = False) -> dict[str, Floats]:
        """A network that learned another score limit is shown the scores that are as far from its own."""
        if policy.rules and (shift := policy.rules.score_limit - self.rules.score_limit):
            rows = rows.copy()
            rows[:, _SCORES] = (rows[:, _SCORES] + shift / layout.SCORE_SCALE).clip(_LOWEST_SCORE)
        return policy._run(rows, masks, belief=belief)

    def logits(self, rows: Observations, masks: Masks) -> Floats:
        return self._ask(self.policy, rows, masks)["logits"]

    def chance(self, row: Observations, mask: Masks) -> float:
        """The mover's chance of winning, by a policy that has a value."""
        return float(1 + self._ask(self.policy, row, mask)["value"][0].clip(-1, 1)) / 2

    def trials(self, rows: Observations, masks: Masks, rounds: ArrayLike = 1) -> list[Trial]:
        """A trial of every legal move for each row. None is live where no game under these rules could show the row.

        `rounds` matter in the last that the rules allow, after which a lead is worth nothing.
        """
        games, sound, winning = np.zeros(len(rows), GAME), np.empty(len(rows), np.bool_), np.empty(len(rows), np.int64)
        guesses.read(rows, masks, np.full(len(rows), rounds, np.int64), self._rule_array, games, sound, winning)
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
        histories = [whole_histories(trial.row, self.rules) for trial in trials]
        ends = np.cumsum([len(rows) for rows in histories])
        seen = np.concatenate(histories), np.ones((ends[-1], layout.ACTIONS), np.int8)
        own = self._ask(self.policy, *seen, belief=True)
        cards = (own if "belief" in own else self._ask(self.stand_in, *seen, belief=True))["belief"]
        for trial, their_cards in zip(trials, np.split(np.nan_to_num(cards), ends[:-1]), strict=True):
            trial.belief = Belief(trial.game, trial.row, their_cards.mean(axis=0), self.rules)

    def deal(self, trial: Trial, n: int, generator: np.random.Generator) -> NDArray[Any]:
        """`n` games that the trial's observer cannot tell apart."""
        self.believe([trial])
        hands: Hands = trial.belief.guess(n, generator) if trial.belief else np.full(n, trial.their_hand)
        deals = np.empty(n, GAME)
        guesses.deal(trial.game, hands, stream_from(generator), self._rule_array, deals)
        return deals

    def play(
        self,
        trials: Sequence[Trial],
        n: int,
        generator: np.random.Generator,
        *,
        turns: int | None = None,
        progress: Callable[[float], None] | None = None,
    ) -> None:
        """Play the live moves of each trial out on `n` more guesses. `progress` is told the share that is done.

        With `turns`, a policy that has a value stops at its draw that many turns on, counting both seats'.
        """
        self.believe(trials)
        total, done = n * sum(int(trial.live.sum()) for trial in trials), 0
        for batch in _batches(trials, n):
            games = [self.deal(trial, size, generator).repeat(trial.live.sum()) for trial, size in batch]
            actions = [np.tile(trial.actions[trial.live], size) for trial, size in batch]
            chances = self._finish(np.concatenate(games, dtype=GAME), np.concatenate(actions), turns)
            parts = np.split(chances, np.cumsum([len(part) for part in actions]))
            for (trial, size), part in zip(batch, parts, strict=False):
                found = np.full((len(trial.actions), size), np.nan)
                found[trial.live] = part.reshape(size, -1).T
                trial.chances = np.hstack([trial.chances, found])
            done += len(chances)
            if progress:
                progress(done / total)

    def _consult(self, games: NDArray[Any], chosen: Actions) -> tuple[Actions, Floats]:
        """The policy's action in each of the chosen games, and the mover's chance of winning or else NaN."""
        size, actions, values = _ROWS_AT_ONCE, np.empty(len(chosen), np.int64), np.empty(len(chosen))
        rows, masks = np.empty((size, layout.OBSERVATION_SIZE), np.float32), np.empty((size, layout.ACTIONS), np.int8)
        for start in range(0, len(chosen), size):
            part, n = slice(start, start + size), min(size, len(chosen) - start)
            lines.observe(games, chosen[part], self._rule_array, rows, masks)
            answers = self._ask(self.policy, rows[:n], masks[:n])
            actions[part], values[part] = answers["logits"].argmax(axis=1), answers.get("value", np.nan)
        return actions, (1 + values.clip(-1, 1)) / 2

    def _finish(self, games: NDArray[Any], actions: Actions, turns: int | None) -> Floats:
        """Seat 0's chance of winning, after each game's action and the rest of its round or `turns` of it."""
        live, progress, table = np.arange(len(games)), np.zeros(len(games), lines.LINE), table_for(self.rules)
        lines.begin(games, lines.NO_LIMIT if turns is None else turns, progress)
        while left := lines.advance(games, progress, live, actions, table, self._rule_array):
            asking = np.flatnonzero(actions[:left] == NO_ACTION)
            asked = live[asking]
            _, first, same = np.unique(progress["question"][asked], return_index=True, return_inverse=True)
            actions[asking], values = (answer[same] for answer in self._consult(games, asked[first]))
            stop = progress["ripe"][asked] & ~np.isnan(values)
            progress["chance"][asked[stop]] = values[stop]
            live, actions = (np.delete(own[:left], asking[stop]) for own in (live, actions))
        return progress["chance"]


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
