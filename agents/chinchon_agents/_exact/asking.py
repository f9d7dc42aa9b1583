"""Filling a table with an agent's probabilities: in batches, a turn at a time, and only where it can come."""

import functools
from collections.abc import Callable, Mapping
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

import chinchon_env as ce
from chinchon_env.kernels import state_of, terms_of
from chinchon_env.kernels.state import NO_FAULT
from chinchon_env.plumbing import Refusal, as_array, awaited, watching_chance

from .._players.agent import as_bot
from .._players.kernels.baselines import first_unmarked
from .._players.text import TextPlayer
from .._search.threads import in_parallel
from .game import Numbers, SmallGame, Table
from .kernels import tree as tables
from .kernels import walks

BATCH = 4096
_TOLERANCE = 1e-3  # in a row's sum, which half precision needs

States = NDArray[np.int32]  # rows of a node, and a place in its list
Ask = Callable[[States], Table]  # weights by action


class _Forgetful(ce.Position):
    @property
    def history(self) -> NoReturn:
        raise Refusal("it reads the position's history, which is a memory of its own draws")


def _sure(actions: Numbers, games: ce.Games) -> Table:
    masks = games.observe(packed=True)[1]
    if (row := first_unmarked(masks, actions)) != NO_FAULT:
        raise Refusal(f"its action {actions[row]} is illegal in {games.position(row)!r}")
    weights = np.zeros(masks.shape, np.float32)
    weights[np.arange(len(actions)), actions] = 1
    return weights


def _checked_chances(given: object, masks: NDArray[Any], where: Callable[[int], object]) -> Table:
    chances = as_array("its probabilities", given)
    if chances.dtype.kind not in "fiub" or chances.shape != masks.shape:
        raise Refusal(
            f"its probabilities must be numbers of shape {masks.shape}, not {chances.dtype} of {chances.shape}"
        )
    table = np.ascontiguousarray(chances, np.float32)
    sound = (table.min(axis=1) >= 0) & (abs(np.einsum("ij,ij->i", table, masks) - 1) < _TOLERANCE)
    if not (sound := sound & (table.sum(axis=1) < 1 + _TOLERANCE)).all():
        raise Refusal(
            f"its probabilities must add up to 1 over the legal moves, and don't in {where(sound.argmin())!r}"
        )
    return table


def _of_mapping(table: Mapping[bytes, Any], games: ce.Games) -> Table:
    observations, masks = games.observe()
    rows = []
    for row, observation in enumerate(observations):
        try:
            rows.append(table[observation.tobytes()])
        except KeyError:
            raise Refusal(f"it has no entry for observation.tobytes() in {games.position(row)!r}") from None
    return _checked_chances(rows, masks, games.position)


def _of_function(function: Any, games: ce.Games) -> Table:
    def forgetful(position: ce.Position) -> Any:
        position.__class__ = _Forgetful
        return function(position)

    return _sure(ce.Driver(forgetful, len(games)).act(games), games)


def _question_for(agent: Any) -> Callable[[ce.Games], Table]:
    if isinstance(agent, Mapping):
        return functools.partial(_of_mapping, agent)
    if weigh := as_bot(agent)._weigh_moves:
        return lambda games: weigh(*games.observe())
    if isinstance(agent, TextPlayer):
        raise Refusal("a language model does not tell its probabilities")
    if as_bot(agent).slow:
        raise Refusal("it searches on random guesses at the hidden cards")
    if (form := ce.Driver(agent).form) == "recurrent":
        raise Refusal("it is recurrent, so its moves depend on its memory")
    if callable(getattr(agent, "probabilities", None)):
        return lambda games: _checked_chances(
            awaited(agent.probabilities(*games.observe())), games.observe(packed=True)[1], games.position
        )
    if form == "batched":
        return lambda games: _sure(ce.Driver(agent, len(games)).act(games), games)
    if hasattr(agent, "move"):
        raise Refusal("a Player may remember its match; if this one doesn't, pass its method: player.move")
    return functools.partial(_of_function, agent)


def by_sight(agent: Any, game: SmallGame) -> Ask:
    """For an agent whose moves depend only on its observation. One that is seen to use chance is refused."""
    question, blank = _question_for(agent), ce.Games(BATCH, seed=0, rules=game.rules)
    trusted = isinstance(agent, Mapping) or as_bot(agent).shares_threads

    def watched(games: ce.Games) -> tuple[Table, bool]:
        with watching_chance(agent) as used:
            return question(games), used()

    def ask(states: States) -> Table:
        games = blank[: len(states)]
        tables.set_up(game.tree, game.public, states, terms_of(game.rules), state_of(games))
        if trusted:
            return question(games)
        weights, suspect = watched(games)
        if suspect:  # loading a kernel or a library uses chance too, but only once
            again, suspect = watched(games)
            if suspect or not np.array_equal(weights, again):
                raise Refusal("it draws random numbers; give it a method probabilities(observation, action_mask)")
        return weights

    return ask


def fill(game: SmallGame, starts: Numbers, ask: Ask, threads: int, progress: Callable[[float], None]) -> Table:
    """No two states that share a row are both asked about."""
    table, listed, depths = np.zeros(game.shape, np.float32), np.zeros(game.shape[0], bool), game.tree.nodes["depth"]

    def keep(states: States) -> None:
        tables.keep_answers(game.tree, states, ask(states), starts, table)

    done = 0
    for depth in range(2 * game.rules.max_turns):
        states = np.empty((game.counts[depths == depth].sum(), 2), np.int32)
        found = walks.list_reached(game.tree, depth, starts, table, listed, states, game.room())
        batches = [functools.partial(keep, states[at : min(at + BATCH, found)]) for at in range(0, found, BATCH)]
        low, high = done / len(table), (done := done + len(states)) / len(table)
        in_parallel(batches, threads, lambda share: progress(low + share * (high - low)))  # noqa: B023
    return table
