"""Playing games out to the end of their round, with one policy in both seats."""

import threading
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from chinchon_env import Rules
from chinchon_env.kernels import layout, terms_of
from chinchon_env.kernels.terms import has_whole_deck
from chinchon_env.plumbing import Refusal, default_threads

from .._players.agent import Observations
from .._players.baselines import Lookahead
from .._players.policy import Floats, Policy, shipped_policy
from ..network.kernels.answers import NO_ACTION
from .kernels import lines, lookahead

_SCORES = slice(layout.MY_SCORE, layout.THEIR_SCORE + 1)


def default_policy(rules: Rules) -> Policy | Lookahead:
    """What plays out when nobody says. No champion has learned a small deck or a small hand."""
    return shipped_policy(rules) if has_whole_deck(rules) else Lookahead(rules)


def _score_shift(policy: Policy | Lookahead, rules: Rules) -> int:
    """A network that learned another score limit is shown the scores that are as far from its own."""
    own = policy.rules if isinstance(policy, Policy) else None
    return own.score_limit - rules.score_limit if own and not (own.rounds or rules.rounds) else 0


def as_shown(policy: Policy, rules: Rules, rows: Observations) -> Observations:
    """Observations of a game under these rules, as the policy is shown them."""
    if shift := _score_shift(policy, rules):
        rows, scale = rows.copy(), layout.SCORE_SCALE
        rows[:, _SCORES] = (rows[:, _SCORES] * scale + shift).clip(lines.LOWEST_SCORE) / scale
    return rows


class Playouts:
    """It remembers the policy's answers, so it serves one batch of work."""

    def __init__(self, policy: Policy | Lookahead, rules: Rules) -> None:
        self._policy, self._rules, self._memories = policy, rules, threading.local()
        #: How many threads may call `finish` at once. A user's function gets only the caller's.
        self.threads = 1 if isinstance(policy, Policy) and policy.sha256 is None else default_threads()

    def finish(self, games: NDArray[Any], actions: ArrayLike = NO_ACTION, turns: int | None = None) -> Floats:
        """Play these GAME records on, from `actions` if given. The next round is not dealt.

        With `turns`, a policy that has a value stops at the discard that many turns on, counting both seats'. Returns
        the mover's value in the games that stopped so, and NaN in the others.
        """
        n, policy, sizes = len(games), self._policy, layout.sizes_of(self._rules)
        own = np.empty(n, lines.LINE)
        own["action"], own["value"], own["first_draw"] = actions, np.nan, games["turn"] + games["stock_size"] - 1
        own["last_turn"] = lines.NO_LIMIT if turns is None else games["turn"] + turns
        if not hasattr(self._memories, "own"):
            self._memories.own = np.zeros(1 << lines.MEMORY_BITS, lines.ANSWER)
        questions = (
            np.empty(n, np.int64),
            np.empty(n * layout.CHECK_WORD, np.int64),
            np.empty((n, sizes.actions), "i1"),
        )
        shift = _score_shift(policy, self._rules)
        batch = lines.Lines(games, own, np.arange(n), self._memories.own, terms_of(self._rules), shift, *questions)
        if isinstance(policy, Lookahead):
            lookahead.finish(batch, _rows(1, batch), np.empty((1, sizes.actions)))
        elif not (policy._network and policy._network.serves(self._rules)):
            _finish_by_asking(batch, policy)
        elif not lines.finish_by_network(batch, *policy._network.for_kernels()):
            raise Refusal(f"{policy.name} gave logits that are not numbers")
        return own["value"]


def _rows(n: int, batch: lines.Lines) -> Observations:
    return np.empty((n, layout.sizes_by(batch.masks.shape).observation), np.float32)


def _finish_by_asking(batch: lines.Lines, policy: Policy) -> None:
    live = len(batch.games)
    while live:
        live, asked = lines.advance(batch, live)
        lines.show(batch, 0, rows := _rows(asked, batch))
        answers, slots = policy._run(rows, batch.masks[:asked]), batch.slots[:asked]
        batch.memory["action"][slots] = answers["logits"].argmax(axis=1)
        batch.memory["value"][slots] = np.where(
            batch.memory["wants_value"][slots], answers.get("value", np.nan), np.nan
        )
