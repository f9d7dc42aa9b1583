"""`lookahead` as the policy of a search."""

import numpy as np

from chinchon_env.kernels.deck import JOKER, lowest_card
from chinchon_env.kernels.jit import entry, kernel
from chinchon_env.kernels.layout import DISCARD, SCALE, TAKE_UP_CARD, UP_CARD
from chinchon_env.kernels.observe import read_plane, without_at
from chinchon_env.kernels.state import Array, RuleRecord

from ..._players.kernels.baselines import RULED_OUT, score_lookahead
from .lines import Lines, advance, show

_LOGITS_A_POINT = 4
_JOKERS_WORTH = 25  # points. One more draw is too short a view to see it
_COSTLY = 7  # points of deadwood


@entry
def write_logits(rows: Array, masks: Array, rule_array: Array, all_logits: Array) -> None:
    """To lookahead any close beats any discard. Here the best close leads by a point, or trails if it is ruled out."""
    rules = rule_array[0]
    wild = rules.hand_bits[JOKER]
    for i in range(len(rows)):
        logits, plain, close = all_logits[i], -np.inf, -np.inf
        score_lookahead(rows[i], masks[i], logits, rules)
        logits[TAKE_UP_CARD] += _JOKERS_WORTH * (read_plane(rows[i], UP_CARD) == wild)
        logits[DISCARD + lowest_card(wild)] -= _JOKERS_WORTH
        for action in range(rules.close):
            plain = max(plain, logits[action])
        for action in range(rules.close, rules.actions):
            close = max(close, logits[action])
        for action in range(rules.actions):
            if action >= rules.close:
                logits[action] = plain + (1 if close > RULED_OUT else -1) + _LOGITS_A_POINT * (logits[action] - close)
            logits[action] = _LOGITS_A_POINT * logits[action] if masks[i, action] else -np.inf


@kernel
def _leave_likely(row: Array, mask: Array, rules: RuleRecord) -> None:
    """Spare lookahead the discards that it hardly ever makes: those that leave far more deadwood than another."""
    least, cards = np.inf, rules.actions - rules.close
    for card in range(cards):
        least = min(
            least, row[without_at(row, card)] if mask[DISCARD + card] and rules.spots[card] != JOKER else np.inf
        )
    for card in range(cards):
        likely = rules.spots[card] == JOKER or row[without_at(row, card)] <= least + _COSTLY / SCALE
        mask[DISCARD + card] &= mask[rules.close + card] | likely


@entry
def finish(batch: Lines, rows: Array, logits: Array) -> None:
    """`rows` and `logits` are room to work in, of one row each."""
    live = len(batch.games)
    while live:
        live, asked = advance(batch, live)
        for i in range(asked):
            show(batch, i, rows)
            _leave_likely(rows[0], batch.masks[i], batch.rule_array[0])
            write_logits(rows, batch.masks[i : i + 1], batch.rule_array, logits)
            best = 0
            for action in range(logits.shape[1]):
                best = action if logits[0, action] > logits[0, best] else best
            batch.memory[batch.slots[i]].action = best
