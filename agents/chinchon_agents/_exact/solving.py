"""Finding an equilibrium, by discounted CFR+."""

from __future__ import annotations

import math

import numpy as np

from chinchon_env import Rules
from chinchon_env.plumbing import check_seed, one_of, real_number, show_progress, stop_deferred, whole_number

from .._players.agent import Interrupted, RulesLike
from .game import SmallGame, Table
from .kernels.walks import SURE
from .players import Solution, game_to_solve

ITERATIONS = 100_000
_REGRET_POWER, _AVERAGE_POWER = 1.5, 4  # the earlier iterations count for less, by these powers of their number
_SMALL, _SMALL_TARGET, _TARGET = 1_000_000, 1e-5, 1e-3  # states, and the defaults below and above that
_GROWTH = 1.15  # in iterations, from one measurement to the next
_ROWS_AT_ONCE = 1 << 16


def _solution(game: SmallGame, sums: Table, iterations: int, seed: int) -> Solution:
    """It is measured as it is kept, after rounding."""
    weights = np.empty(game.shape, np.uint16)
    for start in range(0, len(sums), _ROWS_AT_ONCE):
        rows = sums[start : start + _ROWS_AT_ONCE]
        totals = (rows @ np.ones(rows.shape[1], np.float32)).clip(np.finfo(np.float32).tiny)
        weights[start : start + _ROWS_AT_ONCE] = np.rint(rows / totals[:, None] * SURE)
    return Solution(game, weights, *game.respond(game.starts, weights.astype(np.float32)), iterations, seed)


def solve(
    rules: RulesLike,
    *,
    target: float | None = None,
    iterations: int = ITERATIONS,
    seed: int | None = None,
    progress: bool = True,
) -> Solution:
    """Find an equilibrium of a small game, such as `"tiny"` or `"mini"`.

    Args:
        rules: One round with no reshuffle, of 30 million states at most.
        target: The exploitability at which to stop. By default 0.001, or 0.00001 for under a million states.
        iterations: The most that it runs, whatever it has reached.
        seed: Fixes how the agent mixes its moves. The solution itself is always the same.
        progress: Whether to show the exploitability so far on standard error.

    Returns:
        An agent, with the game's `value` and its own `exploitability`. `save` keeps it.

    Raises:
        Interrupted: On Ctrl-C, with the solution so far as its `result`.
        ValueError: At once, for a game that is too large, with its size.
    """
    one_of("progress", progress, (False, True))
    most, seed = whole_number("iterations", iterations, 1, 10_000_000), check_seed(seed)
    goal = None if target is None else real_number("target", target, 1e-6, 1)
    game = game_to_solve(Rules.parse(rules))
    goal = goal or (_SMALL_TARGET if game.size.states < _SMALL else _TARGET)
    regrets, sums = np.zeros((2, *game.shape), np.float32)
    done, due, reached = 0, 8, 1.0
    try:
        with show_progress(progress) as update, stop_deferred() as stop:
            while done < most and reached > goal and not stop.is_set():
                kept, done = done**_REGRET_POWER, done + 1
                game.learn(regrets, sums, kept / (kept + 1), float(done**_AVERAGE_POWER))
                if done >= due:
                    reached, due = sum(game.respond(game.starts, sums)) / 2, math.ceil(done * _GROWTH) + 4
                share = max(math.log(max(reached, goal)) / math.log(min(goal, 0.5)), 0) ** 4
                update(
                    max(share, done / most), f"{done:,} iterations" + f", exploitable by {reached:.2g}" * (reached < 1)
                )
    except KeyboardInterrupt:
        raise Interrupted(_solution(game, sums, done, seed)) from None
    del regrets
    return _solution(game, sums, done, seed)
