"""The loops over many games that Python calls.

`rows` picks games from `games`; every other array has one entry for each of `rows`. A loop that starts with `posted`,
`job` and `thread` can be shared between threads: see `crew.py`.
"""

import numpy as np

from .crew import arrive, found_by_all, leave, next_piece, report
from .jit import entry, kernel
from .layout import CHECK_WORD, WIDE_WORD
from .machine import get_word, prefetch, scratch, wide
from .observe import checksum, expand, show, show_packed, wide_mark
from .play import advance, card_moved, forfeit, is_legal, reward_of, start_match
from .state import GAME, NO_FAULT, NOBODY, OVER, Array, Game, RuleRecord

NEXT_MATCH = 1 << 32  # a match id is slot + resets * this
TERMINATED, TRUNCATED, ROUND_OVER = range(3)  # the rows of `flags`
RISING, UNORDERED, OUTSIDE = range(3)  # what `survey` finds
CHECKING, PLAYING, LISTING, SHOWING = range(4)  # the stages of a call
_AHEAD = 6  # games that a loop asks the memory for before it reaches them
_GAME_WORDS = GAME.itemsize // 8


@entry
def survey(rows: Array, size: int) -> int:
    """Whether rows are among `size`, and if so whether they rise, which rules out repeats at no cost."""
    outside = unordered = False
    for i in range(len(rows)):
        outside |= (rows[i] < 0) | (rows[i] >= size)
    for i in range(1, len(rows)):
        unordered |= rows[i] <= rows[i - 1]
    return OUTSIDE if outside else UNORDERED if unordered else RISING


@entry
def reset(games: Array, rows: Array, ids: Array, rule_array: Array) -> None:
    """Start the matches with these ids, or with none, each slot's next."""
    for i, row in enumerate(rows):
        game = games[row]
        game.match = ids[i] if len(ids) else game.next_match
        game.next_match += NEXT_MATCH
        start_match(game, rule_array[0])


@entry
def find_movers(games: Array, movers: Array) -> None:
    for i, game in enumerate(games):
        movers[i] = NOBODY if game.phase == OVER else game.mover


@kernel
def all_legal(job: Array, thread: int, games: Array, rows: Array, actions: Array, rules: RuleRecord) -> bool:
    illegal = 0
    start, stop, done = next_piece(job, thread, CHECKING, len(rows), 0)
    while start < stop:
        for i in range(start, stop):
            game = games[rows[i]]
            prefetch(games[rows[i]].hands, 4 * _AHEAD * _GAME_WORDS, 6)
            if game.phase != OVER and not is_legal(game, actions[i], rules):
                illegal += report(job, CHECKING, 1)
        start, stop, done = next_piece(job, thread, CHECKING, len(rows), done)
    return found_by_all(job, CHECKING, illegal) == 0


@kernel
def make_move(
    game: Game, action: int, legal: bool, row: int, moves: Array, counts: Array, rules: RuleRecord
) -> tuple[bool, float]:
    """Play an action in an unfinished game, or forfeit it. Returns whether a round was scored, and seat 0's reward.

    If there are `counts`, each game has room in `moves` for one more action and its card.
    """
    scored = legal and advance(game, action, rules)
    if not legal:
        forfeit(game)
    elif len(counts):
        moves[row, counts[row], 0], moves[row, counts[row], 1] = action, card_moved(game, action, rules)
        counts[row] += 1
    return scored, float(np.float32(reward_of(game, not legal, rules)) if scored or not legal else 0.0)


@entry
def step(
    posted: Array, job: Array, thread: int, games: Array, rows: Array, actions: Array, strict: bool, rule_array: Array,
    rewards: Array, points: Array, flags: Array, moves: Array, counts: Array,
) -> bool:  # fmt: skip
    """Play actions, and return True. An illegal one forfeits, or if `strict`, stops all. Outputs come in as zeros."""
    rules = rule_array[0]
    arrive(posted, job, thread)
    allowed = not strict or all_legal(job, thread, games, rows, actions, rules)
    start, stop, done = next_piece(job, thread, PLAYING, len(rows) * allowed, 0)
    while start < stop:
        for i in range(start, stop):
            game = games[rows[i]]
            prefetch(games, rows[i] + _AHEAD, 1)
            if game.phase != OVER:
                legal = strict or is_legal(game, actions[i], rules)
                scored, reward = make_move(game, actions[i], legal, rows[i], moves, counts, rules)
                if scored or not legal:
                    rewards[i, 0], rewards[i, 1], flags[ROUND_OVER, i] = reward, 0.0 - reward, scored
                    points[i, 0], points[i, 1] = scored * game.points[0], scored * game.points[1]
            if game.phase == OVER:
                flags[TRUNCATED if game.truncated else TERMINATED, i] = True
        start, stop, done = next_piece(job, thread, PLAYING, len(rows), done)
    leave(posted, job, thread)
    return allowed


@entry
def observe(
    posted: Array, job: Array, thread: int, games: Array, rows: Array, seats: Array, rule_array: Array,
    observations: Array, masks: Array,
) -> None:  # fmt: skip
    """Write what `seats` see. With no seats, the mover looks; in a finished game, whoever moved last."""
    arrive(posted, job, thread)
    start, stop, done = next_piece(job, thread, SHOWING, len(rows), 0)
    while start < stop:
        for i in range(start, stop):
            game = games[rows[i]]
            prefetch(games, rows[i] + _AHEAD, 1)
            show(game, seats[i] if len(seats) else wide(game.mover), observations[i], masks[i], rule_array[0])
        start, stop, done = next_piece(job, thread, SHOWING, len(rows), done)
    leave(posted, job, thread)


@entry
def observe_packed(
    posted: Array, job: Array, thread: int, games: Array, rows: Array, seats: Array, rule_array: Array,
    packed: Array, masks: Array,
) -> None:  # fmt: skip
    arrive(posted, job, thread)
    start, stop, done = next_piece(job, thread, SHOWING, len(rows), 0)
    while start < stop:
        for i in range(start, stop):
            game = games[rows[i]]
            prefetch(games, rows[i] + _AHEAD, 1)
            show_packed(game, seats[i] if len(seats) else game.mover, packed[i], masks[i], rule_array[0])
        start, stop, done = next_piece(job, thread, SHOWING, len(rows), done)
    leave(posted, job, thread)


@entry
def unpack(packed: Array, observations: Array) -> int:
    """Returns where the first damaged row is, or NO_FAULT."""
    words = scratch(CHECK_WORD)
    for i in range(len(packed)):
        for word in range(CHECK_WORD):
            words[word] = get_word(packed[i], word)
        mark = wide_mark(packed[i])
        if checksum(words) + mark != get_word(packed[i], CHECK_WORD) or (
            mark and get_word(packed[i], WIDE_WORD) != mark
        ):
            return i
        expand(words, observations[i])
    return NO_FAULT
