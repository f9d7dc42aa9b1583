"""The loops over many games that Python calls.

`rows` picks games from `games`; every other array has one entry for each of `rows`. A loop that starts with `posted`,
`job` and `thread` can be shared between threads: see `crew.py`.
"""

from .chance import LEARNER_SEAT, below, stream_for
from .crew import next_piece
from .deck import PLAYERS
from .jit import entry, kernel
from .layout import CHECK_WORD
from .machine import get_word, prefetch, put_word, scratch
from .observe import checksum, expand, gather, write_mask, write_observation
from .play import card_moved, deal, forfeit, is_legal, play, reward_of, start_match
from .state import NO_FAULT, NOBODY, OVER, Array, Game, RuleRecord

NEXT_MATCH = 1 << 32  # a match id is slot + resets * this
TERMINATED, TRUNCATED, ROUND_OVER = range(3)  # the rows of `flags`
RISING, UNORDERED, OUTSIDE = range(3)  # what `survey` finds
_AHEAD = 6  # games that a loop asks the memory for before it reaches them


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
def draw_seats(games: Array, rows: Array, seats: Array) -> None:
    for i, row in enumerate(rows):
        seats[i] = below(stream_for(games[row].seed, games[row].match, LEARNER_SEAT, 0), 0, PLAYERS)


@entry
def find_movers(games: Array, movers: Array) -> None:
    for i, game in enumerate(games):
        movers[i] = NOBODY if game.phase == OVER else game.mover


@entry
def find_illegal(
    posted: Array, job: Array, thread: int, games: Array, rows: Array, actions: Array, rule_array: Array, found: Array
) -> None:
    """Write to `found[thread]` where the first illegal action is among those that this thread looks at."""
    rules = rule_array[0]
    start, stop = next_piece(posted, job, thread, len(rows), 0)
    while start < stop:
        for i in range(start, stop):
            game = games[rows[i]]
            prefetch(games, rows[i] + 2 * _AHEAD, 1)
            if game.phase != OVER and not is_legal(game, actions[i], rules):
                found[thread] = min(found[thread], i)
        start, stop = next_piece(posted, job, thread, len(rows), stop - start)


@kernel
def _step(game: Game, action: int, i: int, rewards: Array, points: Array, flags: Array, rules: RuleRecord) -> bool:
    """Returns whether a move was made."""
    moved = game.phase != OVER and is_legal(game, action, rules)
    if moved and not play(game, action, rules):
        return True
    if moved:
        flags[ROUND_OVER, i] = True
        points[i, 0], points[i, 1] = game.points[0], game.points[1]
    if moved or game.phase != OVER:
        if not moved:
            forfeit(game)
        reward = reward_of(game, not moved, rules)
        rewards[i, 0], rewards[i, 1] = reward, 0.0 - reward
    if game.phase == OVER:
        flags[TRUNCATED if game.truncated else TERMINATED, i] = True
    else:
        deal(game, rules)
    return moved


@entry
def step(
    posted: Array, job: Array, thread: int, games: Array, rows: Array, actions: Array, rule_array: Array,
    rewards: Array, points: Array, flags: Array, moves: Array, counts: Array,
) -> None:  # fmt: skip
    """Play actions. An illegal one forfeits. The outputs come in as zeros.

    If there are `counts`, each game has room in `moves` for one more action and its card.
    """
    rules = rule_array[0]
    start, stop = next_piece(posted, job, thread, len(rows), 0)
    while start < stop:
        for i in range(start, stop):
            row, action = rows[i], actions[i]
            prefetch(games, row + _AHEAD, 1)
            if _step(games[row], action, i, rewards, points, flags, rules) and len(counts):
                moves[row, counts[row], 0] = action
                moves[row, counts[row], 1] = card_moved(games[row], action)
                counts[row] += 1
        start, stop = next_piece(posted, job, thread, len(rows), stop - start)


@entry
def observe(
    posted: Array, job: Array, thread: int, games: Array, rows: Array, seats: Array, rule_array: Array,
    observations: Array, masks: Array,
) -> None:  # fmt: skip
    """Write what `seats` see. With no seats, the mover looks; in a finished game, whoever moved last."""
    start, stop = next_piece(posted, job, thread, len(rows), 0)
    while start < stop:
        for i in range(start, stop):
            game = games[rows[i]]
            prefetch(games, rows[i] + _AHEAD, 1)
            seat = seats[i] if len(seats) else game.mover
            write_observation(game, seat, observations[i])
            write_mask(game, seat, masks[i], rule_array[0])
        start, stop = next_piece(posted, job, thread, len(rows), stop - start)


@entry
def observe_packed(
    posted: Array, job: Array, thread: int, games: Array, rows: Array, seats: Array, rule_array: Array,
    packed: Array, masks: Array,
) -> None:  # fmt: skip
    words = scratch(CHECK_WORD)
    start, stop = next_piece(posted, job, thread, len(rows), 0)
    while start < stop:
        for i in range(start, stop):
            game = games[rows[i]]
            prefetch(games, rows[i] + _AHEAD, 1)
            seat = seats[i] if len(seats) else game.mover
            gather(game, seat, words)
            for word in range(CHECK_WORD):
                put_word(packed[i], word, words[word])
            put_word(packed[i], CHECK_WORD, checksum(words))
            write_mask(game, seat, masks[i], rule_array[0])
        start, stop = next_piece(posted, job, thread, len(rows), stop - start)


@entry
def unpack(packed: Array, observations: Array) -> int:
    """Returns where the first damaged row is, or NO_FAULT."""
    words = scratch(CHECK_WORD)
    for i in range(len(packed)):
        for word in range(CHECK_WORD):
            words[word] = get_word(packed[i], word)
        if checksum(words) != get_word(packed[i], CHECK_WORD):
            return i
        expand(words, observations[i])
    return NO_FAULT
