"""What `selfplay` and `exploit` can be told. Every field is also a flag of `chinchon-train`, with its help text."""

import dataclasses
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from chinchon_env.plumbing import Refusal, brief, one_of, real_number, whole_number

from .._runs.settings import Named, RolloutSettings, documented, like, setting

SELF, PAST = "self", "past"
MAX_OPPONENTS = 100
GAMES_EACH = 2  # the least for an opponent: one from each seat
FINE_TUNING = {"learning_rate": 5e-4, "entropy": 0.005}  # larger ones undo what a policy has learned
_OPTIONS = (":guesses", ":temperature", ":policy")  # of our agents


def _entries(opponents: object) -> list[tuple[object, object]]:
    if isinstance(opponents, Mapping):
        return list(opponents.items())
    if not isinstance(opponents, str):
        raise Refusal(f'opponents must be text such as "self=6,past=3,greedy=1", or a mapping, not {brief(opponents)}')
    entries: list[tuple[object, object]] = []
    for entry in filter(str.strip, opponents.split(",")):
        name, _, share = entry.rpartition("=") if "=" in entry else (entry, "", "1")
        if name.strip().endswith(_OPTIONS):
            raise Refusal(f"{brief(entry.strip())} needs a share after its option, as in search:guesses=8=1")
        try:
            entries.append((name, float(share)))
        except ValueError:
            raise Refusal(f"the share of {brief(name.strip())} must be a number, not {brief(share)}") from None
    return entries


def read_mix(opponents: object) -> dict[str, float]:
    """The shares by name, less those that are zero."""
    mix: dict[str, float] = {}
    for given, share in _entries(opponents):
        name = str(Path(given).absolute()) if isinstance(given, os.PathLike) else given
        if not isinstance(name, str) or not name.strip() or "," in name:
            raise Refusal(f"an opponent is a name, a path or my_module:MyAgent, with no comma, not {brief(given)}")
        name = name.strip().lower() if name.strip().lower() in (SELF, PAST) else name.strip()
        if name in mix:
            raise Refusal(f"{brief(name)} is among the opponents twice")
        mix[name] = real_number(f"the share of {brief(name)}", share, 0, 1e9)
    mix = {name: share for name, share in mix.items() if share}
    whole_number("the number of opponents with a share", len(mix), 1, MAX_OPPONENTS)
    return mix


def spell_mix(mix: Mapping[str, float]) -> str:
    return SELF if [*mix] == [SELF] else ",".join(f"{name}={share:.15g}" for name, share in mix.items())


@documented
@dataclasses.dataclass(frozen=True, kw_only=True)
class SelfPlaySettings(RolloutSettings):
    """What `selfplay` takes. All are keywords, and only `out` is needed. A value out of range raises `ValueError`."""

    threads: int | None = like("threads", None, "Threads to train on. [default: one a core]")
    gae_lambda: float = like("gae_lambda", 0.8)
    value_lambda: float = setting(0.9, "The lambda of the returns that the critic and the value learn.", (0, 1))
    entropy: float = like("entropy", 0.05)
    width: int | None = setting(32, "Units for each card. Multiples of 16 train several times faster.", (4, 1024))
    depth: int | None = setting(2, "Blocks in the network.", (1, 32))
    start: Named | None = setting(
        None, "Start from champion, or from what selfplay or exploit made, with its width and depth."
    )
    opponents: str | Mapping[Any, float] = setting(  # always text once it is made
        SELF, "Whom to play, with each one's share of the games: self=6,past=3,greedy=1."
    )
    keep_every: int | None = setting(
        None, "Keep a snapshot of the policy after every so many decisions, and rate them at the end.", (1, 1 << 50)
    )
    belief: bool = setting(False, "Also learn to predict the opponent's cards, as an output of the policy.")

    def __post_init__(self) -> None:
        super().__post_init__()
        one_of("belief", self.belief, (False, True))
        mix = read_mix(self.opponents)
        if self.games < GAMES_EACH * len(mix):
            raise Refusal(f"{len(mix)} opponents need {GAMES_EACH * len(mix)} games at least, not {self.games}")
        object.__setattr__(self, "opponents", spell_mix(mix))


def _by_start(name: str) -> Any:
    """A setting of selfplay's whose default depends on where the search starts."""
    field = SelfPlaySettings.__dataclass_fields__[name]
    default = f"{FINE_TUNING.get(name, 'as the start has')}, or {field.default} for a new network"
    return setting(None, f"{field.metadata['help']} [default: {default}]", field.metadata["within"])


@documented
@dataclasses.dataclass(frozen=True, kw_only=True)
class ExploitSettings(SelfPlaySettings):
    """What `exploit` takes. All are keywords, and only `out` and `agent` are needed."""

    learning_rate: float | None = _by_start("learning_rate")  # type: ignore[assignment]
    entropy: float | None = _by_start("entropy")  # type: ignore[assignment]
    width: int | None = _by_start("width")
    depth: int | None = _by_start("depth")
    start: Named | None = setting(
        None,
        "Start from this champion, or from what selfplay or exploit made. "
        "[default: the stronger of champion and the agent itself, of those that fit any width and depth given]",
    )
    opponents: str | Mapping[Any, float] = setting(SELF, "Only selfplay takes this: exploit plays its agent.")
    agent: Named = setting(dataclasses.MISSING, "The agent to train a best response to.")
    matches: int = setting(20_000, "Matches on fresh deals for the final figure.", (2, 10_000_000))

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.opponents != SELF:
            raise Refusal("exploit plays only its agent: to train against a mix of opponents, use selfplay")
