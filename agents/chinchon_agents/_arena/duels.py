"""`duel` and `league`."""

import itertools
import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from chinchon_env import Rules
from chinchon_env.plumbing import Refusal, brief, check_seed, one_of

from .._loading import AgentLike, RulesLike
from .duel_result import MIRRORED, DuelResult
from .league_result import LeagueResult
from .recording import Recording, check_record, recorded_seed
from .running import even_matches, run
from .schedule import Contest, Entrant

MAX_AGENTS = 100


def _check_options(on_illegal: str, **flags: bool) -> None:
    one_of("on_illegal", on_illegal, ("raise", "forfeit"))
    for name, flag in flags.items():
        one_of(name, flag, (False, True))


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
) -> DuelResult:
    """Play two agents on paired deals with the seats swapped, and report on the first.

    `matches` is rounded up to even. One seed gives one result, whether it is played here, by `workers` processes or on
    the Dask cluster at `scheduler`, provided that an agent which uses chance takes it from `reseed`.

    `luck` also reports the win rate less the luck of the cards. Without `paired`, every match has deals of its own.
    With `on_illegal="forfeit"`, an illegal move loses its match and the duel goes on. `record` names a new file for
    the matches, or with `resume`, one to go on from.
    """
    _check_options(on_illegal, luck=luck, paired=paired, resume=resume)
    rules, matches, path = Rules.parse(rules), even_matches(matches, 1), None if record is None else Path(record)
    check_record(path, resume)
    contest = Contest(
        entrants=(Entrant.of(first, rules), Entrant.of(second, rules)),
        rules=rules,
        seed=check_seed(recorded_seed(path, seed) if path and resume else seed),
        matches=matches,
        paired=paired,
        luck=luck,
        on_illegal=on_illegal,
        recorded=path is not None,
    )
    if contest.mirrored and contest.recorded:
        warnings.warn(MIRRORED, stacklevel=2)
    recording = Recording(path, contest, resume) if path else None
    return run(
        [contest], lambda duels: duels[0], workers=workers, scheduler=scheduler, progress=progress, recording=recording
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
    on_illegal: str = "raise",
) -> LeagueResult:
    """Duel every two agents over `matches` matches, all on the same deals, and rate them. A dict gives them names."""
    if isinstance(agents, str) or not isinstance(agents, Sequence | Mapping) or not 2 <= len(agents) <= MAX_AGENTS:
        raise Refusal(f"a league takes a list of 2 to {MAX_AGENTS} agents, not {brief(agents)}")
    _check_options(on_illegal)
    rules, seed = Rules.parse(rules), check_seed(seed)
    matches = even_matches(matches, len(agents) * (len(agents) - 1) // 2)
    entrants = entrants_of(agents, rules)
    contests = [
        Contest(entrants=pairing, rules=rules, seed=seed, matches=matches, on_illegal=on_illegal)
        for pairing in itertools.combinations(entrants, 2)
    ]

    def rated(duels: list[DuelResult | None]) -> LeagueResult | None:
        played = {one.agents: one for one in duels if one}
        return LeagueResult._of([entrant.name for entrant in entrants], played) if played else None

    return run(contests, rated, workers=workers, scheduler=scheduler, progress=progress)
