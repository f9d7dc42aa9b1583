"""Playing a rollout, and crediting each decision. A loop covers games `start` to `stop`, for threads to share."""

import math
from typing import NamedTuple

import numpy as np

from chinchon_agents.network.kernels import features
from chinchon_agents.network.kernels.matrices import clear
from chinchon_agents.network.kernels.records import (
    CARD_FEATURES,
    FIRST_CLOSE,
    FIRST_DISCARD,
    OPTIONS,
    SEEN,
    TABLE_FEATURES,
    Record,
)
from chinchon_agents.network.kernels.vectors import matrix_at, record_at
from chinchon_env.kernels.batch import NEXT_MATCH
from chinchon_env.kernels.chance import below, branch
from chinchon_env.kernels.deck import CHOICES, SECOND_JOKER, lowest_card
from chinchon_env.kernels.jit import entry, kernel
from chinchon_env.kernels.layout import CHECK_WORD, DISCARD, DRAW_STOCK, TAKE_UP_CARD
from chinchon_env.kernels.machine import scratch
from chinchon_env.kernels.observe import gather
from chinchon_env.kernels.play import closing_discards, deal, low_enough, play, start_match
from chinchon_env.kernels.state import NOBODY, OVER, Array, Game, RuleRecord

from .hidden import describe_hidden, describe_luck
from .records import HIDDEN, HIDDEN_FEATURES, LUCK, LUCK_FEATURES, NOT_OFFERED

_GRID = 1 << 23  # a uniform number is one of this many


class InPlay(NamedTuple):
    """The games in play."""

    games: Array
    prospects: Array  # (games, seat)
    rule_array: Array


class Rows(NamedTuple):
    """A rollout, with a row for each step of each game: `step * len(games) + game`."""

    decisions: Array
    # Features, as flat floats: for each row, CHOICES records of CARD, and one of TABLE, of HIDDEN and of LUCK.
    cards: Array
    table: Array
    hidden: Array
    luck: Array


@kernel
def _write_scores(game: Game, seat: int, rules: RuleRecord, scores: Array) -> None:
    features.write_scores(game.scores[seat], game.scores[1 - seat], game.first == seat, rules, scores)


@kernel
def _list_options(seen: Record, rules: RuleRecord, decision: Record) -> None:
    """The legal moves, or only those that win the match at once if there are some. A second joker is no option."""
    hand, offered = features.eight_cards(seen), 0  # as bits, by option
    decision.actions[DRAW_STOCK], decision.actions[TAKE_UP_CARD] = DRAW_STOCK, TAKE_UP_CARD
    may_close = not features.is_drawing(seen) and low_enough(seen, seen.deadwood, rules)
    closes = closing_discards(seen, hand, rules) if may_close else 0
    for place in range(rules.hand_size + 1):
        card, first = lowest_card(hand), hand & -hand != SECOND_JOKER
        hand &= hand - 1
        decision.actions[FIRST_DISCARD + place], decision.actions[FIRST_CLOSE + place] = (
            DISCARD + card,
            rules.close + card,
        )
        offered |= first << FIRST_DISCARD + place | (first & closes >> card) << FIRST_CLOSE + place
    if features.is_drawing(seen):
        offered = 1 << DRAW_STOCK | 1 << TAKE_UP_CARD
    winning = offered & features.winning_options(seen, rules)
    decision.certain = winning != 0
    for option in range(OPTIONS):
        decision.actions[option] = decision.actions[option] if (winning or offered) >> option & 1 else NOT_OFFERED


@entry
def describe(start: int, stop: int, step: int, tables: InPlay, rows: Rows) -> None:
    rules, words = tables.rule_array[0], scratch(CHECK_WORD)
    seen = record_at(words, 0, SEEN)
    for i in range(start, stop):
        game, row = tables.games[i], step * len(tables.games) + i
        gather(game, game.mover, words)
        features.describe(words, rules, rows.cards, row * CHOICES * CARD_FEATURES, rows.table, row * TABLE_FEATURES)
        features.describe_ahead(words, rules, rows.cards, row * CHOICES * CARD_FEATURES)
        clear(matrix_at(rows.hidden, row * HIDDEN_FEATURES, 1, HIDDEN_FEATURES))
        describe_hidden(game, tables.prospects[i], rules, record_at(rows.hidden, row * HIDDEN_FEATURES, HIDDEN))
        decision = rows.decisions[row]
        decision.seat = game.mover
        _write_scores(game, game.mover, rules, decision.scores)
        _list_options(seen, rules, decision)


@kernel
def soften(decision: Record, logits: Array, chances: Array) -> float:
    """Write the softmax over the options on offer. Returns what to take from a logit to have its log-chance."""
    highest = np.float32(-np.inf)
    for option in range(OPTIONS):
        highest = max(highest, logits[option] if decision.actions[option] != NOT_OFFERED else highest)
    whole = np.float32(0)
    for option in range(OPTIONS):
        chances[option] = 0 if decision.actions[option] == NOT_OFFERED else math.exp(logits[option] - highest)
        whole += chances[option]
    for option in range(OPTIONS):
        chances[option] *= np.float32(1) / whole
    return highest + math.log(whole)  # type: ignore[return-value]


@entry
def choose(first: int, last: int, stream: np.uint64, decisions: Array) -> None:
    """Sample an action for rows `first` to `last`. It is legal even if the logits are NaN."""
    for row in range(first, last):
        decision = decisions[row]
        offset = soften(decision, decision.logits, decision.chances)
        left = (below(branch(stream, row), 0, _GRID) + 0.5) / _GRID
        for option in range(OPTIONS):
            if decision.actions[option] != NOT_OFFERED:
                decision.option = option
                left -= decision.chances[option]
                if left < 0:
                    break
        decision.action = decision.actions[decision.option]
        decision.log_chance = decision.logits[decision.option] - offset


@entry
def advance(start: int, stop: int, step: int, tables: InPlay, rows: Rows) -> None:
    """Play each decision's action, and note what came of it. A finished match makes way for the next."""
    rules = tables.rule_array[0]
    for i in range(start, stop):
        game, prospects, row = tables.games[i], tables.prospects[i], step * len(tables.games) + i
        decision, seat = rows.decisions[row], game.mover
        clear(matrix_at(rows.luck, row * LUCK_FEATURES, 1, LUCK_FEATURES))
        luck = record_at(rows.luck, row * LUCK_FEATURES, LUCK)
        luck.one = 1
        if decision.action == DRAW_STOCK and game.stock_size > 0:
            describe_luck(game, prospects, rules, luck)
        decision.ended_round = play(game, np.int64(decision.action), rules)  # type: ignore[arg-type]
        decision.ended_match = game.phase == OVER
        if decision.ended_round:
            _write_scores(game, seat, rules, decision.next_scores)
            decision.result = 0 if game.winner == NOBODY else 1 if game.winner == seat else -1
            if decision.ended_match:
                game.match += NEXT_MATCH
                start_match(game, rules)
            else:
                deal(game, rules)


@entry
def credit(start: int, stop: int, rows: Rows, lambdas: tuple[float, float], ahead: Array) -> None:
    """Undiscounted GAE along each seat's own decisions, to the end of the round, less the luck of the draws.

    `ahead[game, seat]` has two λ-returns of that seat's next decision: the policy's and the critic's. They come in as
    NaN: the last decision of a round that goes on has nothing to be judged by.
    """
    games = len(ahead)
    for step in range(len(rows.decisions) // games - 1, -1, -1):
        for i in range(start, stop):
            row = step * games + i
            decision, of_draw = rows.decisions[row], matrix_at(rows.luck, row * LUCK_FEATURES, 1, LUCK_FEATURES)
            if decision.ended_round:
                ahead[i, 0, 0] = ahead[i, 0, 1] = decision.odds_gained[0]
                ahead[i, 1, 0] = ahead[i, 1, 1] = decision.odds_gained[1]
            seat, lead, luck = decision.seat, decision.critic[0], 0.0
            for feature in range(1, LUCK_FEATURES):
                luck += decision.critic[feature] * of_draw[0, feature]
            decision.learned = not (math.isnan(ahead[i, seat, 0]) or decision.certain)
            decision.advantage = ahead[i, seat, 0] - luck - lead if decision.learned else 0
            decision.critic_target, decision.lead_target = ahead[i, seat, 1], ahead[i, seat, 1] - luck
            for kind, own_lambda in enumerate(lambdas):
                if not decision.certain:  # which passes the win on whole
                    beyond = ahead[i, seat, kind] - luck - lead if decision.learned else 0
                    ahead[i, seat, kind] = lead + own_lambda * beyond
                ahead[i, 1 - seat, kind] += luck  # one seat's luck is the other's bad luck
