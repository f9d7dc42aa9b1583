"""Finding one player's mistakes in a match, with far fewer playouts than a review spends on it.

As in a review, a better move is chosen on one set of guesses and priced on another.
"""

import dataclasses
from collections.abc import Iterator

import numpy as np

import chinchon_env as ce
from chinchon_env.kernels import state_of

from .._search import verdicts
from .._search.master import SHORT, Effort, Master
from .._search.trials import Gap, Trial
from .mistake_kinds import kind_of

_SHARE = 8  # one guess in so many of master's budget goes to each decision, to find a move and again to price it
_FIRST_GUESSES, _HOPE = 32, 4e-6
_DECISIONS_AT_ONCE = 256
_GUESSES_FOR_A_KIND = 64


@dataclasses.dataclass
class Slip:
    """A decision at which master would have played otherwise."""

    master: Master
    match: int
    record: ce.MatchRecord
    decision: int
    played: int
    better: int
    kind: str
    loss: Gap
    settled: bool = False

    def settle(self) -> None:
        """Price it again with master's whole budget. Of many noisy costs, the highest are too high."""
        position, search = self.record.position(self.decision), self.master._search
        [trial] = search.trials(position.observation[None], position.action_mask[None], position.round)
        moves = _move(trial, self.better), _move(trial, self.played)
        search.play([fresh := trial.afresh(*moves)], self.master._guesses, self.master._generator)
        self.loss, self.settled = fresh.gap(*moves), True


def _move(trial: Trial, action: int) -> int:
    return int(trial.actions.tolist().index(action))


def slips_in(record: ce.MatchRecord, match: int, seat: int, master: Master) -> Iterator[Slip]:
    games, (rows, masks, actions, movers) = record.positions(), record.decisions()
    search, generator, guesses = master._search, master._generator, max(master._guesses // _SHARE, 2)
    own = np.flatnonzero(movers == seat)
    for start in range(0, len(own), _DECISIONS_AT_ONCE):
        some = own[start : start + _DECISIONS_AT_ONCE]
        trials = master._shortlists(rows[some], masks[some], state_of(games)["round"][some] + 1)
        played = [_move(trial, action) for trial, action in zip(trials, actions[some], strict=True)]
        for trial, move in zip(trials, played, strict=True):
            trial.live[move] = True
        master._race(trials, Effort(guesses, _FIRST_GUESSES, _HOPE, SHORT))
        found = [
            (decision, trial.afresh(best, move), best, move)
            for decision, trial, move in zip(some.tolist(), trials, played, strict=True)
            if (best := verdicts.leader(trial)) != move
        ]
        search.play([fresh for _, fresh, _, _ in found], guesses, generator)
        for decision, fresh, best, move in found:
            moves, dealt = fresh.actions[[move, best]].tolist(), search.deal(fresh, _GUESSES_FOR_A_KIND, generator)
            kind = kind_of(moves[0], moves[1], games.position(decision), dealt)
            yield Slip(master, match, record, decision, moves[0], moves[1], kind, fresh.gap(best, move))
