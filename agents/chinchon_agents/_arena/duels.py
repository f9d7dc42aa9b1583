"""`duel` and `league`."""

from __future__ import annotations

import itertools
import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from chinchon_env import Rules
from chinchon_env.plumbing import Refusal, brief, check_seed, one_of, real_number, whole_number

from .._loading import AgentLike, RulesLike
from .._luck import check_luck
from .duel_result import MIRRORED, DuelResult
from .league_result import LeagueResult
from .recording import Recording, claimed, recorded_seed
from .running import even_matches, run
from .schedule import Contest, Entrant

MAX_AGENTS, MAX_CONCURRENCY = 100, 1024


def conduct(
    on_illegal: str, on_error: str, move_seconds: float | None, concurrency: int, **flags: bool
) -> dict[str, Any]:
    """The fields of a `Contest` for how agents are asked, once they and the flags are checked."""
    for name, value in (("on_illegal", on_illegal), ("on_error", on_error)):
        one_of(name, value, ("raise", "forfeit"))
    for name, flag in flags.items():
        one_of(name, flag, (False, True))
    return {
        "on_illegal": "forfeit" if on_error == "forfeit" else on_illegal,
        "on_error": on_error,
        "move_seconds": None if move_seconds is None else real_number("move_seconds", move_seconds, 0.001, 1e6),
        "concurrency": whole_number("concurrency", concurrency, 1, MAX_CONCURRENCY),
    }


def entrants_of(agents: Iterable[AgentLike] | Mapping[str, AgentLike], rules: Rules) -> list[Entrant]:
    """The agents, loaded, under names that differ. A dict gives them their names."""
    entrants: dict[str, Entrant] = {}
    for name, agent in agents.items() if isinstance(agents, Mapping) else ((None, agent) for agent in agents):
        entrant = Entrant.of(agent, rules)
        wanted = entrant.name if name is None else str(name)
        labels = itertools.chain([wanted], (f"{wanted} ({number})" for number in itertools.count(2)))
        label = next(label for label in labels if label not in entrants)
        entrants[label] = entrant._replace(name=label)
    return list(entrants.values())


def duel(
    first: AgentLike,
    second: AgentLike,
    *,
    matches: int = 2_000,
    seed: int | None = None,
    rules: RulesLike = None,
    workers: int = 1,
    scheduler: str | None = None,
    record: str | os.PathLike[str] | None = None,
    progress: bool = True,
    luck: bool = False,
    paired: bool = True,
    on_illegal: str = "raise",
    resume: bool = False,
    until: str | None = None,
    on_error: str = "raise",
    move_seconds: float | None = None,
    concurrency: int = 1,
) -> DuelResult:
    """Play two agents on paired deals with the seats swapped, and report on the first.

    Args:
        first: The agent to report on: anything that `load` takes, or `"run:COMMAND"` for a program.
        second: Its opponent.
        matches: How many to play, or with `until` the most. It is rounded up to even.
        seed: Fixes the deals, and the chances of agents that have `reseed` or generators. One seed then gives one
            result wherever it is played. By default it is fresh, or the record's when resuming.
        rules: A `Rules`, or text such as `"argentina"` or `"score_limit=70"`. By default, the standard ones.
        workers: How many processes to play in.
        scheduler: The address of a Dask scheduler to play on instead.
        record: A new file for the matches, which are written as they finish.
        progress: Whether a long duel shows its progress on standard error.
        luck: Whether to report the win rate less the luck of the cards too. It needs the standard deck.
        paired: With False, every match has deals of its own.
        on_illegal: `"raise"` stops at an illegal move. With `"forfeit"` it loses its match, and the duel goes on.
        resume: Whether to go on from the matches in `record`, which these same agents must have played.
        until: With `"decided"` it stops as soon as the verdict is clear, on intervals that allow for that.
        on_error: `"raise"` stops when an agent raises, is late or dies. With `"forfeit"` that, or an illegal move,
            loses its match, and the duel goes on.
        move_seconds: The time for a move. With this or `on_error`, an agent of yours plays in a process of its own.
        concurrency: How many matches may be waiting at once, for a `TextPlayer` or any player that mostly waits.

    Returns:
        A `DuelResult`. Print it for the tables.

    Raises:
        AgentError: If an agent fails. Its `result` is the result so far.
        Interrupted: On Ctrl-C, with the same.
        ValueError: For an argument or a record that can't be used, before anything is played.
    """
    asking = conduct(on_illegal, on_error, move_seconds, concurrency, luck=luck, paired=paired, resume=resume)
    one_of("until", until, (None, "decided"))
    rules, matches, path = Rules.parse(rules), even_matches(matches, 1), None if record is None else Path(record)
    if luck:
        check_luck(rules)
    with claimed(path, resume):
        contest = Contest(
            entrants=(Entrant.of(first, rules), Entrant.of(second, rules)),
            rules=rules,
            seed=check_seed(recorded_seed(path, seed) if path and resume else seed),
            matches=matches,
            paired=paired,
            luck=luck,
            until=until,
            recorded=path is not None,
            **asking,
        )
        if contest.mirrored and contest.recorded:
            warnings.warn(MIRRORED, stacklevel=2)
        kept = Recording(path, [contest], resume) if path else None
        return run(
            [contest], lambda one: one[0], workers=workers, scheduler=scheduler, progress=progress, recording=kept
        )


def league(
    agents: Sequence[AgentLike] | Mapping[str, AgentLike],
    *,
    matches: int = 2_000,
    seed: int | None = None,
    rules: RulesLike = None,
    workers: int = 1,
    scheduler: str | None = None,
    progress: bool = True,
    luck: bool = False,
    on_illegal: str = "raise",
    on_error: str = "raise",
    move_seconds: float | None = None,
    concurrency: int = 1,
) -> LeagueResult:
    """Duel every two agents, all on the same deals, and rate them.

    Args:
        agents: 2 to 100 of what `load` takes. A dict gives them names.
        matches: How many each two agents play. It is rounded up to even.

    `seed`, `rules`, `workers`, `scheduler`, `progress`, `luck`, `on_illegal`, `on_error`, `move_seconds` and
    `concurrency` are as for `duel`, and so are the errors.

    Returns:
        A `LeagueResult`. Print it for the tables.
    """
    if isinstance(agents, str) or not isinstance(agents, Sequence | Mapping) or not 2 <= len(agents) <= MAX_AGENTS:
        raise Refusal(f"a league takes a list of 2 to {MAX_AGENTS} agents, not {brief(agents)}")
    asking = conduct(on_illegal, on_error, move_seconds, concurrency, luck=luck)
    rules, seed = Rules.parse(rules), check_seed(seed)
    if luck:
        check_luck(rules)
    matches = even_matches(matches, len(agents) * (len(agents) - 1) // 2)
    entrants = entrants_of(agents, rules)
    contests = [
        Contest(entrants=pairing, rules=rules, seed=seed, matches=matches, luck=luck, **asking)
        for pairing in itertools.combinations(entrants, 2)
    ]

    def rated(duels: list[DuelResult | None]) -> LeagueResult | None:
        played = {one.agents: one for one in duels if one}
        return LeagueResult._of([entrant.name for entrant in entrants], played) if played else None

    return run(contests, rated, workers=workers, scheduler=scheduler, progress=progress)
