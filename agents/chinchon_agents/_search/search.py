"""The one search: each move is played out by a policy, in both seats, on the same guesses at the hidden cards."""

import dataclasses
import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from chinchon_env import Rules
from chinchon_env.kernels import layout, terms_of
from chinchon_env.kernels.possible import ME, THEM
from chinchon_env.kernels.state import GAME, NOBODY, OVER
from chinchon_env.kernels.terms import has_whole_deck, most_deadwood, out_above

from .._players.agent import Masks, Observations
from .._players.baselines import Lookahead
from .._players.policy import Floats, Policy, shipped_policy
from .guessing import Guesser, stream_from
from .histories import HISTORIES, whole_histories
from .kernels import guesses, lookahead
from .odds import chances_by_score, prepare
from .playouts import Playouts, as_shown
from .threads import in_parallel
from .trials import Trial

_LINES_AT_ONCE = 1024  # playouts in a piece of work: some hundredths of a second
_LEAST_TO_SHARE = 64  # guesses
_CERTAIN = 1e6  # added to the logit of a move that wins, which some policies miss


@dataclasses.dataclass(frozen=True)
class Search:
    """Plays trials out with `policy`. It guesses by the policy's own belief, or by the champion's, or else evenly."""

    policy: Policy | Lookahead
    rules: Rules

    @property
    def other_rules(self) -> bool:
        return self.policy.learned_other(self.rules)

    def _ask(self, policy: Policy, rows: Observations, masks: Masks, *, belief: bool = False) -> dict[str, Floats]:
        return policy._run(as_shown(policy, self.rules, rows), masks, belief=belief)

    def logits(self, rows: Observations, masks: Masks) -> Floats:
        if isinstance(self.policy, Policy):
            return self._ask(self.policy, rows, masks)["logits"]
        lookahead.write_logits(rows, masks, terms_of(self.rules), logits := np.empty(masks.shape))
        return logits

    def _certain(self, games: NDArray[Any], rows: Observations, winning: NDArray[np.int64]) -> NDArray[np.bool_]:
        """By action: a Chinchón, or a close that puts the closer further out than the other could go."""
        sizes = layout.sizes_of(self.rules)
        certain, scores = np.arange(sizes.actions) == winning[:, None], games["scores"][:, :, None]
        points = layout.plane_of(rows, layout.DEADWOOD_WITHOUT) * layout.SCALE
        loses = scores[:, ME] + points > np.maximum(scores[:, THEM] + most_deadwood(self.rules), out_above(self.rules))
        certain[:, sizes.close :] = certain[:, layout.DISCARD : sizes.close] | loses & (points > 0)
        return np.asarray(certain)

    def trials(self, rows: Observations, masks: Masks, rounds: ArrayLike = 1) -> list[Trial]:
        """A trial of every legal move for each row. None is live where no game under these rules could show the row.

        `rounds`, which no observation shows, count from 1.
        """
        n, rows = len(rows), rows.copy()
        games, sound, winning = np.zeros(n, GAME), np.empty(n, np.bool_), np.empty(n, np.int64)
        guesses.read(rows, masks, np.full(n, rounds, np.int64), terms_of(self.rules), games, sound, winning)
        favoured = self.logits(rows, masks) + _CERTAIN * (np.arange(masks.shape[1]) == winning[:, None])
        trials = []
        for i, (logits, certain) in enumerate(zip(favoured, self._certain(games, rows, winning), strict=True)):
            actions = np.argsort(-logits, kind="stable")[: np.count_nonzero(masks[i])]
            doubts, live, none = (
                logits.max() - logits[actions],
                np.full(len(actions), sound[i]),
                np.empty((len(actions), 0)),
            )
            trials.append(Trial(games[i : i + 1], rows[i], actions, doubts, certain[actions], live, none))
        return trials

    def beliefs(self, rows: Sequence[Observations], histories: int = HISTORIES) -> list[Floats | None]:
        """How many of each card the opponent is expected to hold, for each observation. None if no network knows."""
        has_champion = has_whole_deck(self.rules)
        if not has_champion and (isinstance(self.policy, Lookahead) or self.other_rules):
            return [None] * len(rows)
        whole = [whole_histories(row, self.rules, histories) for row in rows]
        ends = np.cumsum([len(own) for own in whole])
        seen = np.concatenate(whole), np.ones((ends[-1], layout.sizes_of(self.rules).actions), np.int8)
        own = self._ask(self.policy, *seen, belief=True) if isinstance(self.policy, Policy) else {}
        if "belief" not in own and not has_champion:
            return [None] * len(rows)
        cards = (own if "belief" in own else self._ask(shipped_policy(self.rules), *seen, belief=True))["belief"]
        return [part.mean(axis=0) for part in np.split(np.nan_to_num(cards), ends[:-1])]

    def believe(self, trials: Sequence[Trial]) -> None:
        """Give a guesser to each trial that needs one."""
        if trials := [trial for trial in trials if trial.guesser is None and trial.their_hand is None]:
            for trial, their_cards in zip(trials, self.beliefs([trial.row for trial in trials]), strict=True):
                trial.guesser = Guesser(trial.game, their_cards, self.rules)

    def deal(self, trial: Trial, n: int, generator: np.random.Generator) -> NDArray[Any]:
        """`n` games that the trial's observer cannot tell apart."""
        self.believe([trial])
        hands = trial.guesser.guess(n, generator) if trial.guesser else np.full(n, trial.their_hand)
        deals = trial.game.repeat(n)
        deals["seed"] = generator.integers(1 << 64, size=n, dtype=np.uint64)
        guesses.deal(deals, THEM, hands, int(deals["stock_size"][0]), stream_from(generator), terms_of(self.rules))
        return deals

    def _try(self, playouts: Playouts, trial: Trial, n: int, seed: int, turns: int | None) -> Floats:
        """The trial's `chances` on `n` more guesses."""
        games = self.deal(trial, n, np.random.default_rng(seed)).repeat(trial.live.sum())
        values = playouts.finish(games, np.tile(trial.actions[trial.live], n), turns)
        scores, winners = games["scores"], games["winner"]
        chances = chances_by_score(scores[:, ME], scores[:, THEM], games["first"] == ME, games["round"], self.rules)
        chances = np.where(games["phase"] != OVER, chances, np.where(winners == NOBODY, 0.5, winners == ME))
        valued = (1 + values.clip(-1, 1) * np.where(games["mover"] == ME, 1, -1)) / 2
        found = np.full((len(trial.actions), n), np.nan)
        found[trial.live] = np.where(np.isnan(values), chances, valued).reshape(n, -1).T
        return found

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

        With `turns`, a policy's value ends a playout that many turns on, under the rules that it learned. The pieces
        of work do not depend on the number of threads, and so nor does the result.
        """
        self.believe(trials)
        prepare(self.rules)
        playouts, turns, n = Playouts(self.policy, self.rules), None if self.other_rules else turns, max(n, 2)
        owners, pieces = [], []
        for trial in trials:
            parts = -(-n * int(trial.live.sum()) // _LINES_AT_ONCE)
            parts += parts % 2 * (len(trials) == 1 and n >= _LEAST_TO_SHARE)
            for part, seed in enumerate(generator.integers(1 << 63, size=parts).tolist()):
                owners.append(trial)
                pieces.append(functools.partial(self._try, playouts, trial, (n + part) // parts, seed, turns))
        found: dict[Trial, list[Floats]] = {trial: [trial.chances] for trial in trials}
        for trial, chances in zip(owners, in_parallel(pieces, playouts.threads, progress), strict=True):
            found[trial].append(chances)
        for trial, own in found.items():
            trial.chances = np.hstack(own)
