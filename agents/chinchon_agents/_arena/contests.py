"""`duel` and `league`."""

import contextlib
import itertools
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

from chinchon_env import Rules
from chinchon_env.kernels.deck import PLAYERS
from chinchon_env.plumbing import Refusal, brief, check_seed, show_progress, whole_number

from .._players.loading import AgentLike, load, name_of
from .duel_result import DuelResult
from .executors import check_executor, play_all
from .league_result import LeagueResult
from .matches import Chunk, Contest

MAX_MATCHES = 100_000_000  # in one call
MAX_AGENTS = 100


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during a duel or a league. `result` is the result so far."""

    def __init__(self, result: DuelResult | LeagueResult) -> None:
        super().__init__()
        self.result = result


def _pairs(matches: int, pairings: int) -> int:
    return -(-whole_number("matches", matches, 1, MAX_MATCHES // pairings) // PLAYERS)


@contextlib.contextmanager
def _recorder(path: str | os.PathLike[str] | None) -> Iterator[Callable[[str], object]]:
    if path is None:
        yield len
        return
    if Path(path).exists():
        raise Refusal(f"{path} already exists, and a record is never overwritten: choose another name")
    with Path(path).open("x", encoding="utf-8", newline="\n") as file:
        try:
            yield file.write
        finally:
            if not file.tell():
                file.close()
                Path(path).unlink()


def _run(
    contests: Sequence[Contest],
    workers: int,
    scheduler: str | None,
    progress: bool,
    record: str | os.PathLike[str] | None = None,
) -> tuple[list[DuelResult], bool]:
    """The duels that got under way, and whether Ctrl-C cut them short."""
    check_executor(workers, scheduler)
    chunks: list[list[Chunk]] = [[] for _ in contests]
    total, played, won, interrupted = sum(PLAYERS * contest.pairs for contest in contests), 0, 0.0, False
    try:
        with (
            _recorder(record) as write,
            show_progress(progress) as update,
            contextlib.closing(play_all(contests, workers, scheduler)) as results,
        ):
            for number, chunk in results:
                write(chunk.records)
                chunks[number].append(chunk._replace(records=""))
                played, won = played + len(chunk.rows), won + chunk.rows["result"].sum(dtype=float)
                standing = f", {won / played:.1%} won" if len(contests) == 1 else ""
                update(played / total, f"{played:,} of {total:,} matches{standing}")
    except KeyboardInterrupt:
        if not any(chunks):
            raise
        interrupted = True
    return [DuelResult._of(contest, done) for contest, done in zip(contests, chunks, strict=True) if done], interrupted


def duel(
    first: AgentLike,
    second: AgentLike,
    *,
    matches: int = 2_000,
    seed: int | None = None,
    rules: Rules | None = None,
    workers: int = 1,
    scheduler: str | None = None,
    record: str | os.PathLike[str] | None = None,
    progress: bool = True,
) -> DuelResult:
    """Play two agents on paired deals with the seats swapped, and report on the first.

    `matches` is rounded up to even. One seed gives one result, whether it is played here, by `workers` processes or on
    the Dask cluster at `scheduler`. `record` names a new file for the match records.
    """
    rules, seed, pairs = Rules.parse(rules), check_seed(seed), _pairs(matches, 1)
    agents = load(first, rules=rules), load(second, rules=rules)
    contest = Contest(agents, (name_of(first), name_of(second)), rules, seed, pairs, record is not None)
    [result], interrupted = _run([contest], workers, scheduler, progress, record)
    if interrupted:
        raise Interrupted(result)
    return result


def league(
    agents: Sequence[AgentLike] | Mapping[str, AgentLike],
    *,
    matches: int = 2_000,
    seed: int | None = None,
    rules: Rules | None = None,
    workers: int = 1,
    scheduler: str | None = None,
    progress: bool = True,
) -> LeagueResult:
    """Duel every two agents over `matches` matches, all on the same deals, and rate them. A dict gives them names."""
    if isinstance(agents, str) or not isinstance(agents, Sequence | Mapping) or not 2 <= len(agents) <= MAX_AGENTS:
        raise Refusal(f"a league takes a list of 2 to {MAX_AGENTS} agents, not {brief(agents)}")
    entrants = agents.items() if isinstance(agents, Mapping) else [(name_of(agent), agent) for agent in agents]
    rules, seed = Rules.parse(rules), check_seed(seed)
    pairs = _pairs(matches, len(agents) * (len(agents) - 1) // 2)
    loaded = {}
    for name, agent in entrants:
        labels = itertools.chain([str(name)], (f"{name} ({number})" for number in itertools.count(2)))
        loaded[next(label for label in labels if label not in loaded)] = load(agent, rules=rules)
    contests = [
        Contest((loaded[a], loaded[b]), (a, b), rules, seed, pairs) for a, b in itertools.combinations(loaded, 2)
    ]
    duels, interrupted = _run(contests, workers, scheduler, progress)
    result = LeagueResult._of(list(loaded), {played.agents: played for played in duels})
    if interrupted:
        raise Interrupted(result)
    return result
