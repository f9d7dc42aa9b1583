"""What a duel is to play, and the chunks that it is played in.

Matches are numbered from 0. The first agent is side 0, and has seat `number % 2`. Matches 2k and 2k + 1 are a pair.
"""

import dataclasses
import functools
import secrets
from collections.abc import Iterator
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

import chinchon_env as ce

from .._loading import AgentLike, lasting_name, load, name_of
from .._loading.programs import Program, is_command
from .._players.agent import AnyAgent, Player, as_bot
from .._players.policy import Policy
from .._players.text import TextPlayer

PAIR = 2  # matches
_MOST_PAIRS = 512  # in a chunk
_MOST_FOR_BASELINES = 2048  # which are so fast that, in smaller batches, the calls cost as much as the play
_MOST_WITH_LUCK = 64
_MOST_IF_SLOW = 8
_LEAST_CHUNKS = 24
_LEAST_IF_QUICK = 32

Numbers = NDArray[np.int64]


class Entrant(NamedTuple):
    agent: AnyAgent
    name: str
    lasting_name: str
    sha256: str | None
    made_alike: bool  # whether any agent of this lasting name and hash is the same agent
    form: str  # as a `Driver`'s
    token: str  # which tells it from every other, also in a worker

    @classmethod
    def of(cls, given: AgentLike, rules: ce.Rules) -> Self:
        agent: Any = Program(given) if is_command(given) else load(given, rules=rules)
        bot = as_bot(agent)
        made_alike = isinstance(given, str) or bot.sha256 or (bot.name and not isinstance(agent, Policy | Player))
        form = "player" if isinstance(agent, Program) else ce.Driver(agent).form
        names = name_of(given), lasting_name(given, agent)
        return cls(agent, *names, bot.sha256, bool(made_alike), form, secrets.token_hex(8))


@dataclasses.dataclass(frozen=True, kw_only=True)
class Contest:
    entrants: tuple[Entrant, Entrant]
    rules: ce.Rules
    seed: int
    matches: int
    paired: bool = True
    luck: bool = False
    all_luck: bool = False  # whether to take all of it out, even where a part would be more precise
    on_illegal: str = "raise"
    on_error: str = "raise"
    move_seconds: float | None = None
    until: str | None = None
    concurrency: int = 1
    recorded: bool = False

    def way_of(self, entrant: Entrant) -> str:
        """How an agent is asked. Our own quick ones can neither hang nor fail, so they need no guard."""
        if isinstance(entrant.agent, Program):
            return "program"
        if isinstance(entrant.agent, TextPlayer) and type(entrant.agent).move is TextPlayer.move:
            return "text"
        wary = self.move_seconds is not None or self.on_error == "forfeit"
        return "guarded" if wary and not as_bot(entrant.agent).shares_threads else "in place"

    @functools.cached_property
    def solo(self) -> bool:
        """Whether each match is a batch of its own, so that ending a process takes no other match's memory with it."""
        return self.concurrency > 1 or any(
            self.way_of(entrant) != "in place" and entrant.form != "batched" for entrant in self.entrants
        )

    @property
    def mirrored(self) -> bool:
        """Whether one agent meets itself on paired deals. If it uses no chance, both matches of a pair are the same."""
        first, second = self.entrants
        alike = first.made_alike and second.made_alike and first[2:4] == second[2:4]
        return self.paired and (first.agent is second.agent or alike)

    def deals_of(self, numbers: Numbers) -> Numbers:
        """The match ids, which with the seed fix the deals."""
        return numbers // PAIR if self.paired else numbers

    def chunks(self, workers: int) -> Iterator[range]:
        """The matches, in whole pairs.

        An agent's chances are seeded chunk by chunk, so the sizes depend on `workers` only where both agents are ours,
        quick and free of chance. Any other may be slow: its chunks start small, so that some matches finish soon.
        """
        pairs, agents = self.matches // PAIR, [entrant.agent for entrant in self.entrants]
        light = not self.recorded and not any(entrant.sha256 for entrant in self.entrants)
        most = _MOST_WITH_LUCK if self.luck else _MOST_FOR_BASELINES if light else _MOST_PAIRS
        quick = all(as_bot(agent).quick_and_sure for agent in agents)
        if self.solo:
            least = size = 1
        elif quick:
            size = min(-(-pairs // (1 if workers == 1 else 2 * workers)), most)
            least = _LEAST_IF_QUICK if self.until else size
        else:
            slow = any(as_bot(one.agent).slow or one.form == "player" for one in self.entrants)
            least, size = 2, min(pairs // _LEAST_CHUNKS, _MOST_IF_SLOW if slow else _MOST_PAIRS)
        start = 0
        while start < pairs:
            stop = min(start + max(min(size, start // 2), least), pairs)
            yield range(PAIR * start, PAIR * stop)
            start = stop
