"""Telling from a record's own moves whether an agent is the one that made them."""

import contextlib
import dataclasses
import itertools
import math
import time
from collections.abc import Sequence

import numpy as np

import chinchon_env as ce
from chinchon_env.plumbing import Refusal, brief, derive_seed

from .._players.agent import AgentError, as_bot, raised
from .children import Fault
from .schedule import PAIR, Contest, Entrant, Numbers
from .seats import seat_for
from .stage import Stage
from .statistics import Floats

MOST_ASKED = 512  # matches
_SECONDS = 2.0  # after which an agent is asked about no further matches
_FALSE_ALARM = 1e-4  # the chance of refusing an agent for what its own chance did
_MOST_TIMES = 20
_ILLEGAL = -1

Match = tuple[int, Numbers]  # its number, and its actions, of which the last is _ILLEGAL if it lost by one


class _Unsure(Exception):
    """The agent failed where the duel would go on, so nothing can be told."""


def moves_of(record: ce.MatchRecord) -> Numbers:
    actions = record.decisions().action
    return np.append(actions, _ILLEGAL) if record.forfeit and record.forfeit.kind == "illegal" else actions


def _ask(
    stage: Stage, contest: Contest, side: int, entrant: Entrant, matches: Sequence[Match], attempt: int
) -> list[Numbers]:
    """For each match of one seating, the recorded move and the agent's own at each decision of that side: (2, n)."""
    numbers, lengths = np.array([(number, len(moves)) for number, moves in matches]).T
    script = np.zeros((len(matches), lengths.max()), np.int64)
    script[np.arange(lengths.max()) < lengths[:, None]] = np.concatenate([moves for _, moves in matches])
    answers, asked = np.zeros_like(script), np.zeros(script.shape, bool)
    seed = derive_seed(contest.seed, "identity", attempt, int(numbers[0])) >> 32
    seat = seat_for(stage, dataclasses.replace(contest, on_illegal="forfeit"), entrant, len(matches), seed)
    games = ce.Games(len(matches), seed=contest.seed, rules=contest.rules, history=True)
    games.reset(match=contest.deals_of(numbers))
    try:
        seat.begin()
        for step in range(script.shape[1]):
            asked[:, step] = mine = (games.to_move == (numbers + side) % PAIR) & (step < lengths)
            if mine.any():
                (actions, faults), masks = seat.ask(games, mine.nonzero()[0]), games.observe(rows=mine)[1]
                for fault in faults.values():
                    if fault.args[0] != "illegal":
                        raise _Unsure if contest.on_error == "forfeit" else fault
                legal = (masks * (np.arange(masks.shape[1]) == actions[:, None])).any(axis=1)
                answers[mine, step] = np.where(legal, actions, _ILLEGAL)
            going = (step < lengths) & (games.to_move >= 0)
            games.step(script[going, step], rows=going, on_illegal="forfeit")
    except (_Unsure, AgentError):
        raise
    except (Exception, SystemExit) as error:
        what = error.args[1].removeprefix("it ") if isinstance(error, Fault) else raised(error)
        raise AgentError(f"agent {brief(entrant.name)} {what} when it was asked for its recorded moves") from error
    finally:
        seat.end()
    return [np.stack([script[row, mine], answers[row, mine]]) for row, mine in enumerate(asked)]


def _batches(matches: Sequence[Match], solo: bool) -> list[Sequence[Match]]:
    """They start small, as the agent may be slow. None holds both sides of a deal."""
    if solo:
        return [[match] for match in matches]
    seatings = [[match for match in matches if match[0] % PAIR == seat] for seat in range(PAIR)]
    bounds = itertools.pairwise([0, 1, 4, 32, MOST_ASKED])
    return [some for start, stop in bounds for seating in seatings if (some := seating[start:stop])]


def _leans(gains: Sequence[Numbers]) -> bool:
    """Whether these sum to further from zero than chance allows. Only different matches are independent."""
    from scipy.special import stdtrit

    sums: Floats = np.array([one.sum() for one in gains], float)
    if len(sums) < 2:
        return False
    variance = max(len(sums) * sums.var(ddof=1), sum(np.square(one).sum() for one in gains))
    return bool(abs(sums.sum()) > stdtrit(len(sums) - 1, 1 - _FALSE_ALARM / 2) * math.sqrt(variance))


def _plays_otherwise(stage: Stage, contest: Contest, side: int, matches: Sequence[Match]) -> bool:
    """An agent that always repeats itself must repeat the record. For one that uses chance the record is just one more
    attempt, so it must agree as often as a fresh one does with another, and with `greedy`."""
    agent, batches, first, due = contest.entrants[side], [], [], math.inf
    for batch in _batches(matches, contest.solo):
        batches.append(batch)
        first += _ask(stage, contest, side, agent, batch, 0)
        if time.monotonic() > due:
            break
        due = min(due, time.monotonic() + _SECONDS)  # not counting the first batch, which may load or compile something
    if not (differences := sum(np.count_nonzero(then != now) for then, now in first)):
        return False

    def again(agent: Entrant, attempt: int) -> list[Numbers]:
        return [now for batch in batches for _, now in _ask(stage, contest, side, agent, batch, attempt)]

    # Among n attempts by one agent, a given one is the odd one out in k places with a chance of n to the power -k.
    for attempt in range(1, min(math.ceil(_FALSE_ALARM ** (-1 / differences)) + 1, _MOST_TIMES)):
        other = again(agent, attempt)
        if not all(np.array_equal(now, later) for (_, now), later in zip(first, other, strict=True)):
            break
    else:
        return True
    yardsticks = (other if attempt == 1 else again(agent, _MOST_TIMES)), again(Entrant.of("greedy", contest.rules), 0)
    return any(
        _leans([(then == moves).astype(int) - (now == moves) for (then, now), moves in zip(first, own, strict=True)])
        for own in yardsticks
    )


def check_identities(stage: Stage, contest: Contest, matches: Sequence[Match]) -> None:
    """Refuse an agent that did not make these moves. A policy file's hash, and a search's name, say so already."""
    for side, entrant in enumerate(contest.entrants):
        with contextlib.suppress(_Unsure):
            if not (entrant.sha256 or as_bot(entrant.agent).slow) and _plays_otherwise(stage, contest, side, matches):
                raise Refusal(f"{brief(entrant.name)} is not the agent that played it: it makes other moves there")
