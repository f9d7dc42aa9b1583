"""Who sits across from the learner in the games where it does not play itself."""

import copy
import itertools
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from torch import Tensor, nn

from chinchon_agents import AgentError
from chinchon_env import Driver, Games, IllegalAction
from chinchon_env.kernels.deck import PLAYERS
from chinchon_env.plumbing import derive_seed

from .engines import Engine
from .rollout import Rollout, Rows
from .settings import GAMES_EACH, PAST, SELF

MOST_PAST_SELVES = 32


def learner_seat(games: Rows) -> Rows:
    return games % PLAYERS


def allot(mix: Mapping[str, float], games: int) -> dict[str, range]:
    """Each opponent's games, in proportion to its share, and at least one from each seat."""
    shares = np.array(list(mix.values()))
    due = shares / shares.sum() * games
    counts = np.maximum(due.astype(np.int64), GAMES_EACH)
    while (spare := games - counts.sum()) != 0:
        behind = due - counts if spare > 0 else np.where(counts > GAMES_EACH, counts - due, -np.inf)
        counts[behind.argmax()] += np.sign(spare)
    return dict(zip(mix, itertools.starmap(range, itertools.pairwise([0, *counts.cumsum()])), strict=True))


class _Fixed:
    """An agent of any form. It plays on a copy of the games, which checks its moves and keeps their history."""

    def __init__(self, name: str, agent: Any, games: range, rollout: Rollout) -> None:
        self.name, self.games, self.rollout = name, np.array(games), rollout
        self.driver = Driver(agent, rollout.size)

    def deal(self, seed: int) -> None:
        self.copy = Games(self.rollout.size, seed=seed, rules=self.rollout.rules, history=self.driver.form == "player")
        self.driver.reset()
        self.driver.reseed(derive_seed(seed, self.games[0].item()) >> 32)

    def move(self, step: int) -> None:
        """Replace the network's action wherever this agent is to move."""
        decisions = self.rollout.decisions[step * self.rollout.size :][self.games[0] : self.games[-1] + 1]
        actions, theirs = decisions["action"].astype(np.int64), decisions["seat"] != learner_seat(self.games)
        try:
            actions[theirs] = self.driver.act(self.copy, rows=self.games[theirs])
        except (Exception, SystemExit) as error:
            raise AgentError(f"the opponent {self.name} raised {type(error).__name__}: {error}") from error
        try:
            self.copy.step(actions, rows=self.games)
        except IllegalAction as error:
            raise IllegalAction(f"the opponent {self.name} moved illegally in {error}") from None
        decisions["action"] = actions
        over = self.copy.to_move < 0
        self.copy.reset(over)
        self.driver.reset(over)


class _PastSelves:
    """Copies of the network from all along this launch. Each rollout meets one, drawn evenly."""

    def __init__(self, games: range, network: nn.Module, engine_for: Callable[[nn.Module], Engine]) -> None:
        self.games, self.learning = games, network
        self.network = copy.deepcopy(network)
        self.engine = engine_for(self.network)
        self.kept: list[dict[str, Tensor]] = []
        self.rollouts, self.spacing = 0, 1

    def draw(self, generator: np.random.Generator) -> None:
        if self.rollouts % self.spacing == 0:
            self.kept.append({name: weight.to("cpu", copy=True) for name, weight in self.learning.state_dict().items()})
        if len(self.kept) > MOST_PAST_SELVES:
            self.kept, self.spacing = self.kept[::2], self.spacing * 2
        self.rollouts += 1
        self.network.load_state_dict(self.kept[generator.integers(len(self.kept))])
        self.engine.refresh()


class Opponents:
    def __init__(
        self,
        mix: Mapping[str, float],
        agents: Mapping[str, Any],
        rollout: Rollout,
        network: nn.Module,
        engine_for: Callable[[nn.Module], Engine],
    ) -> None:
        self.rollout, allotted = rollout, allot(mix, rollout.size)
        self.alone = np.isin(np.arange(rollout.size), allotted.pop(SELF, ()))
        self.past = _PastSelves(allotted.pop(PAST), network, engine_for) if PAST in allotted else None
        self.fixed = [_Fixed(name, agents[name], games, rollout) for name, games in allotted.items()]

    def is_learner(self, games: Rows, seats: NDArray[np.integer]) -> NDArray[np.bool_]:
        plays: NDArray[np.bool_] = self.alone[games] | (seats == learner_seat(games))
        return plays

    def deal(self, seed: int) -> None:
        for opponent in self.fixed:
            opponent.deal(seed)

    def play(self, engine: Engine, generator: np.random.Generator) -> None:
        """A rollout. The learner thinks on every move, as its critic also weighs the luck of the others' draws."""
        rollout, stream = self.rollout, generator.integers(1 << 64, dtype=np.uint64)
        if self.alone.all() and engine.play_alone(stream):
            return
        if self.past:
            self.past.draw(generator)
        for step in range(rollout.horizon):
            first = step * rollout.size
            rollout.describe(step)
            if self.past:
                rows = range(first + self.past.games.start, first + self.past.games.stop)
                self.past.engine.think(rows.start, rows.stop)
                rollout.choose(rows.start, rows.stop, stream)
                shared = rollout.decisions[rows.start : rows.stop]
                theirs = shared["seat"] != learner_seat(np.array(self.past.games))
                actions = shared["action"][theirs]
            engine.think(first, first + rollout.size)
            rollout.choose(first, first + rollout.size, stream)
            if self.past:
                shared["action"][theirs] = actions
            for opponent in self.fixed:
                opponent.move(step)
            rollout.advance(step)
