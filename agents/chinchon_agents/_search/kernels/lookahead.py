"""`lookahead` as the policy of a search."""

import numpy as np

from chinchon_env.kernels.deck import JOKER
from chinchon_env.kernels.jit import entry, kernel
from chinchon_env.kernels.layout import ACTIONS, CLOSE, DEADWOOD_WITHOUT, DISCARD, SCALE, TAKE_UP_CARD, UP_CARD
from chinchon_env.kernels.state import Array

from ..._players.kernels.baselines import RULED_OUT, score_lookahead
from .lines import Lines, advance, show

_LOGITS_A_POINT = 4
_JOKERS_WORTH = 25  # points. One more draw is too short a view to see it
_COSTLY = 7  # points of deadwood


@entry
def write_logits(rows: Array, masks: Array, rule_array: Array, all_logits: Array) -> None:
    """To lookahead any close beats any discard. Here the best close leads by a point, or trails if it is ruled out."""
    for i in range(len(rows)):
        logits, plain, close = all_logits[i], -np.inf, -np.inf
        score_lookahead(rows[i], masks[i], logits, rule_array[0])
        logits[TAKE_UP_CARD] += _JOKERS_WORTH * rows[i, UP_CARD + JOKER]
        logits[DISCARD + JOKER] -= _JOKERS_WORTH
        for action in range(CLOSE):
            plain = max(plain, logits[action])
        for action in range(CLOSE, ACTIONS):
            close = max(close, logits[action])
        for action in range(ACTIONS):
            if action >= CLOSE:
                logits[action] = plain + (1 if close > RULED_OUT else -1) + _LOGITS_A_POINT * (logits[action] - close)
            logits[action] = _LOGITS_A_POINT * logits[action] if masks[i, action] else -np.inf


@kernel
def _leave_likely(row: Array, mask: Array) -> None:
    """Spare lookahead the discards that it hardly ever makes: those that leave far more deadwood than another."""
    least = np.inf
    for card in range(JOKER):
        least = min(least, row[DEADWOOD_WITHOUT + card] if mask[DISCARD + card] else np.inf)
    for card in range(JOKER):
        mask[DISCARD + card] &= mask[CLOSE + card] | (row[DEADWOOD_WITHOUT + card] <= least + _COSTLY / SCALE)


@entry
def finish(batch: Lines, rows: Array, logits: Array) -> None:
    """`rows` and `logits` are room to work in, of one row each."""
    live = len(batch.games)
    while live:
        live, asked = advance(batch, live)
        for i in range(asked):
            show(batch, i, rows)
            _leave_likely(rows[0], batch.masks[i])
            write_logits(rows, batch.masks[i : i + 1], batch.rule_array, logits)
            best = 0
            for action in range(ACTIONS):
                best = action if logits[0, action] > logits[0, best] else best
            batch.memory[batch.slots[i]].action = best
