"""A learner against an opponent. One call plays until Python has to choose again, and shows what the chooser sees."""

from typing import Any

import numba
import numpy as np
from numba.core import types

from .batch import LISTING, PLAYING, SHOWING, all_legal, make_move
from .chance import LEARNER_SEAT, below, stream_for
from .crew import arrive, found_by_all, leave, next_piece, report
from .deck import PLAYERS
from .jit import entry, kernel
from .layout import DRAW_STOCK
from .machine import instruction, wide
from .observe import show
from .play import is_legal
from .state import OVER, RULES, Array, Game, RuleRecord

SEAT = np.dtype(
    [
        ("reward", "f8"),  # of the learner's last step, the opponent's moves before its first included
        ("terminated", "?"),
        ("truncated", "?"),
        ("won", "?"),
        ("seat", "i1"),
        ("steps", "i8"),
    ],
    align=True,
)
# What a call starts with: new matches, the opponent's actions, or the learner's, of which an illegal one may forfeit.
DEALT, OPPONENT, LEARNER, FORFEITING = range(4)
REFUSED = -1
IN_PYTHON = 0  # in place of a compiled opponent's address
_CHOOSER = types.int64(types.float32[::1], types.int8[::1], numba.from_dtype(RULES))


def address_of(chooser: Any) -> int:
    """Of an entry from one observation, its mask and the rules to a legal action. It holds for this process only."""
    chooser.compile(_CHOOSER.args)
    made = chooser.overloads[_CHOOSER.args]
    return int(made.library.get_pointer_to_function(made.fndesc.llvm_func_name))


@instruction
def _ask(typing: Any, address: Any, row: Any, mask: Any, rules: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kinds = _CHOOSER.return_type, _CHOOSER.args
        chooser = builder.inttoptr(args[0], context.call_conv.get_function_type(*kinds).as_pointer())
        return context.call_conv.call_function(builder, chooser, *kinds, args[1:])[1]

    return types.int64(types.int64, *_CHOOSER.args), generate


@kernel
def _pay(seat: Any, reward: float) -> None:
    seat.reward += -reward if seat.seat else reward


@kernel
def _awaits_opponent(game: Game, seat: Any) -> bool:
    return bool((game.phase != OVER) & (game.mover != seat.seat))


@kernel
def _begin(
    game: Game, seat: Any, given: int, action: int, row: int, moves: Array, counts: Array, rules: RuleRecord
) -> None:
    if given == DEALT:
        seat.seat = below(stream_for(game.seed, game.match, LEARNER_SEAT, 0), 0, PLAYERS)
        seat.reward = seat.steps = 0
        return
    if given != OPPONENT:
        seat.reward = 0.0 if seat.steps else seat.reward
        seat.steps += 1
    if game.phase != OVER:
        legal = given != FORFEITING or is_legal(game, action, rules)
        _pay(seat, make_move(game, action, legal, row, moves, counts, rules)[1])


@entry
def relay(
    posted: Array, job: Array, thread: int, games: Array, seats: Array, given: int, rows: Array, actions: Array,
    opponent: int, look: bool, rule_array: Array, moves: Array, counts: Array, waiting: Array, observations: Array,
    masks: Array,
) -> int:  # fmt: skip
    """Start or step `rows`, with a compiled opponent's replies. If an action is illegal, return REFUSED and do nothing.

    Otherwise return how many games are `waiting` for an opponent in Python, and write what it sees of them. If none is,
    and `look`, write what the learner sees of every game. A finished one has an action marked, since a policy may have
    to act on it. A compiled opponent's moves go into no history.
    """
    rules = rule_array[0]
    arrive(posted, job, thread)
    if given in (OPPONENT, LEARNER) and not all_legal(job, thread, games, rows, actions, rules):
        leave(posted, job, thread)
        return REFUSED

    start, stop, done = next_piece(job, thread, PLAYING, len(rows), 0)
    while start < stop:
        seen, mask = observations[start], masks[start]  # room that stays in the cache
        for i in range(start, stop):
            game, seat = games[rows[i]], seats[rows[i]]
            _begin(game, seat, given, 0 if given == DEALT else actions[i], rows[i], moves, counts, rules)
            while opponent != IN_PYTHON and _awaits_opponent(game, seat):
                show(game, wide(game.mover), seen, mask, rules)
                _pay(seat, make_move(game, _ask(opponent, seen, mask, rules), True, 0, moves, counts[:0], rules)[1])
            seat.terminated, seat.truncated = game.phase == OVER and not game.truncated, game.truncated
            seat.won = game.winner == seat.seat and seat.steps > 0
        start, stop, done = next_piece(job, thread, PLAYING, len(rows), done)

    found = 0
    start, stop, done = next_piece(job, thread, LISTING, int(opponent == IN_PYTHON), 0)
    if start < stop:  # one thread lists them all, in their order
        for row in rows:
            waiting[found] = row
            found += _awaits_opponent(games[row], seats[row])
        report(job, LISTING, found)
        next_piece(job, thread, LISTING, 1, done)
    found = found_by_all(job, LISTING, found)

    size = found if found or not look else len(games)
    start, stop, done = next_piece(job, thread, SHOWING, size, 0)
    while start < stop:
        for i in range(start, stop):
            game = games[waiting[i] if found else i]
            show(game, wide(game.mover if found else seats[i].seat), observations[i], masks[i], rules)
            if game.phase == OVER:
                masks[i, DRAW_STOCK] = 1
        start, stop, done = next_piece(job, thread, SHOWING, size, done)
    leave(posted, job, thread)
    return found
