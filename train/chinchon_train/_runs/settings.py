"""What each trainer can be told. Every field is also a flag of `chinchon-train`, with its help text."""

import dataclasses
import inspect
import os
import textwrap
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self, TypeVar, cast

from chinchon_env import Rules
from chinchon_env.plumbing import RULES_HELP, Refusal, brief, one_of, real_number, whole_number

DEFAULT_MINUTES = 5.0
EVALUATIONS, STEPS_TO_EVALUATE = 10, 400_000  # by default. Any closer, and they would take the time from learning
MAX_ROLLOUT = 1 << 22  # decisions, at about 2 kB each

Kind = TypeVar("Kind")
Named = str | os.PathLike[str]  # an agent's name, or the path of a policy
RulesLike = Rules | Mapping[str, Any] | str | None  # what `Rules.parse` takes


def setting(default: Any, help: str, within: tuple[float, float] | None = None) -> Any:
    return dataclasses.field(default=default, metadata={"help": help, "within": within})


def documented(settings: type[Kind]) -> type[Kind]:
    """Add each field's help text to the docstring of a dataclass of settings."""
    lines = (
        textwrap.fill(f"{field.name}: {field.metadata['help']}", 116, initial_indent=" " * 4, subsequent_indent=" " * 8)
        for field in dataclasses.fields(cast(Any, settings))
    )
    settings.__doc__ = "\n".join([inspect.cleandoc(settings.__doc__ or ""), "", "Attributes:", *lines])
    return settings


class _KnowsWhatWasGiven:
    """Tells a default that was asked for from one that was left out, for resuming. It is in no signature or `vars`."""

    __slots__ = ("_given",)
    _given: frozenset[str]

    def __new__(cls, *_: object, **given: object) -> Self:
        made = super().__new__(cls)
        object.__setattr__(made, "_given", frozenset(given))
        return made

    def __getnewargs_ex__(self) -> tuple[tuple[()], dict[str, None]]:
        return (), dict.fromkeys(self._given)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self)


@dataclasses.dataclass(frozen=True, kw_only=True)
class RunSettings(_KnowsWhatWasGiven):
    """What every trainer takes."""

    out: Path | str = setting(dataclasses.MISSING, "The run folder. It must be new or empty, unless resuming.")
    minutes: float | None = setting(None, f"Train for this long. [default: {DEFAULT_MINUTES:g}]", (1e-3, 1e6))
    steps: int | None = setting(
        None, "Train for this many decisions instead; a CPU run then repeats exactly.", (1, 1 << 50)
    )
    seed: int = setting(0, "Fixes the weights, the deals and the sampled actions.", (0, (1 << 32) - 1))
    resume: bool = setting(False, "Go on from the folder's last checkpoint, with its settings.")
    rules: RulesLike = setting(None, RULES_HELP)  # always a Rules once it is made
    device: str = setting(
        "auto",
        "cpu, cuda, cuda:1, mps and so on. auto takes a CUDA GPU that works, or else the CPU, never Apple's mps.",
    )
    threads: int | None = setting(None, "Threads for torch. [default: one a core, up to four]", (1, 256))
    evaluations: int | None = setting(
        None,
        "How many times the policy is duelled during the run. "
        f"[default: {EVALUATIONS}, or fewer if they would be under {STEPS_TO_EVALUATE:,} decisions apart]",
        (1, 10_000),
    )
    evaluation_matches: int = setting(500, "Matches in each of those duels.", (2, 10_000_000))
    evaluation_opponent: Named | None = setting(
        None, "Whom those duels are against. [default: greedy, or for ppo and exploit the agent that they play]"
    )

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            value, within = getattr(self, field.name), field.metadata["within"]
            if within and (value is not None or field.type not in (int | None, float | None)):
                check = whole_number if field.type in (int, int | None) else real_number
                object.__setattr__(self, field.name, check(field.name, value, *within))
            elif field.type in (Named, Named | None) and isinstance(value, os.PathLike):
                object.__setattr__(self, field.name, str(Path(value).absolute()))  # never mistaken for a name
            elif field.type in (str, Named, Named | None) and not isinstance(value, str | type(field.default)):
                raise Refusal(f"{field.name} must be text, not {brief(value)}")
        one_of("resume", self.resume, (False, True))
        if self.minutes is not None and self.steps is not None:
            raise Refusal("give minutes or steps, not both")
        if not isinstance(self.out, str | os.PathLike):
            raise Refusal(f"out must be the path of a folder, not {brief(self.out)}")
        object.__setattr__(self, "out", Path(self.out))
        object.__setattr__(self, "rules", Rules.parse(self.rules))


@dataclasses.dataclass(frozen=True, kw_only=True)
class RolloutSettings(RunSettings):
    games: int = setting(512, "Games played at once.", (2, 1 << 16))
    horizon: int = setting(64, "Steps of every game between updates.", (4, 4096))
    batches: int = setting(16, "Gradient steps in one pass over a rollout.", (1, 4096))
    learning_rate: float = setting(3e-3, "The first step size. It falls to zero.", (0, 1e30))
    gae_lambda: float = setting(0.5, "The lambda of generalised advantage estimation.", (0, 1))
    entropy: float = setting(0.03, "The first weight of the entropy bonus. It falls to a tenth.", (0, 100))

    def __post_init__(self) -> None:
        super().__post_init__()
        whole_number("games times horizon", self.games * self.horizon, 2 * self.batches, MAX_ROLLOUT)


def like(name: str, default: Any, help: str | None = None) -> Any:
    """A setting of the same name with another default."""
    metadata = RolloutSettings.__dataclass_fields__[name].metadata
    return setting(default, help or metadata["help"], metadata["within"])


@documented
@dataclasses.dataclass(frozen=True, kw_only=True)
class PPOSettings(RolloutSettings):
    """What `ppo` takes. All are keywords, and only `out` is needed. A value out of range raises `ValueError`."""

    opponent: Named = setting("greedy", "The agent to train against.")
    width: int = setting(128, "Units in each of the two hidden layers.", (1, 4096))
    epochs: int = setting(2, "Passes over each rollout.", (1, 100))
    horizon: int = like("horizon", 32)
    learning_rate: float = like("learning_rate", 2e-3)
    gae_lambda: float = like("gae_lambda", 0.8)
    entropy: float = like("entropy", 0.01, "The weight of the entropy bonus.")
