"""What each trainer can be told. Every field is also a flag of `chinchon-train`, with its help text."""

import dataclasses
import os
from pathlib import Path
from typing import Any

from chinchon_env.plumbing import Refusal, brief, one_of, real_number, whole_number

POLICY_FILE = "policy.onnx"  # in a run folder
DEFAULT_MINUTES = 5.0
MAX_ROLLOUT = 1 << 22  # decisions, at about 2 kB each

Named = str | os.PathLike[str]  # an agent's name, or the path of a policy


def _setting(default: Any, help: str, within: tuple[float, float] | None = None) -> Any:
    return dataclasses.field(default=default, metadata={"help": help, "within": within})


@dataclasses.dataclass(frozen=True, kw_only=True)
class RunSettings:
    """What every trainer takes."""

    out: Path | str = _setting(dataclasses.MISSING, "The run folder. It must be new or empty, unless resuming.")
    minutes: float | None = _setting(None, f"Train for this long. [default: {DEFAULT_MINUTES:g}]", (1e-3, 1e6))
    steps: int | None = _setting(
        None, "Train for this many decisions instead; a CPU run then repeats exactly.", (1, 1 << 50)
    )
    seed: int = _setting(0, "Fixes the weights, the deals and the sampled actions.", (0, (1 << 32) - 1))
    resume: bool = _setting(False, "Go on from the folder's last checkpoint, with its settings.")
    device: str = _setting("auto", "cpu, cuda, cuda:1 and so on. auto takes a GPU where there is one.")
    threads: int | None = _setting(None, "Threads for torch. [default: one a core, up to four]", (1, 256))
    evaluations: int = _setting(10, "How many times the policy is duelled during the run.", (1, 10_000))
    evaluation_matches: int = _setting(500, "Matches in each of those duels.", (2, 10_000_000))

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            value, within = getattr(self, field.name), field.metadata["within"]
            if within and (value is not None or field.default is not None):
                check = whole_number if field.type in (int, int | None) else real_number
                object.__setattr__(self, field.name, check(field.name, value, *within))
            elif field.type in (Named, Named | None) and isinstance(value, os.PathLike):
                object.__setattr__(self, field.name, str(Path(value).absolute()))  # never mistaken for a name
            elif field.type in (str, Named) and not isinstance(value, str):
                raise Refusal(f"{field.name} must be text, not {brief(value)}")
        one_of("resume", self.resume, (False, True))
        if self.minutes is not None and self.steps is not None:
            raise Refusal("give minutes or steps, not both")
        object.__setattr__(self, "out", Path(self.out))


@dataclasses.dataclass(frozen=True, kw_only=True)
class _RolloutSettings(RunSettings):
    games: int = _setting(512, "Games played at once.", (2, 1 << 16))
    horizon: int = _setting(64, "Steps of every game between updates.", (4, 4096))
    batches: int = _setting(16, "Gradient steps in one pass over a rollout.", (1, 4096))
    learning_rate: float = _setting(3e-3, "The first step size. It falls to zero.", (0, 1e30))
    gae_lambda: float = _setting(0.5, "The lambda of generalised advantage estimation.", (0, 1))
    entropy: float = _setting(0.03, "The first weight of the entropy bonus. It falls to a tenth.", (0, 100))

    def __post_init__(self) -> None:
        super().__post_init__()
        whole_number("games times horizon", self.games * self.horizon, 2 * self.batches, MAX_ROLLOUT)


def _like(name: str, default: Any, help: str | None = None) -> Any:
    """A setting of the same name with another default."""
    metadata = _RolloutSettings.__dataclass_fields__[name].metadata
    return _setting(default, help or metadata["help"], metadata["within"])


@dataclasses.dataclass(frozen=True, kw_only=True)
class PPOSettings(_RolloutSettings):
    """For `ppo`: sb3-contrib's MaskablePPO against a fixed opponent, on one-round episodes paid in points."""

    opponent: Named = _setting("greedy", "The agent to train against.")
    width: int = _setting(128, "Units in each of the two hidden layers.", (1, 4096))
    epochs: int = _setting(2, "Passes over each rollout.", (1, 100))
    horizon: int = _like("horizon", 32)
    learning_rate: float = _like("learning_rate", 2e-3)
    gae_lambda: float = _like("gae_lambda", 0.8)
    entropy: float = _like("entropy", 0.01, "The weight of the entropy bonus.")


@dataclasses.dataclass(frozen=True, kw_only=True)
class SelfPlaySettings(_RolloutSettings):
    """For `selfplay`."""

    width: int = _setting(32, "Units for each card.", (4, 1024))
    depth: int = _setting(2, "Blocks in the network.", (1, 32))
    start: Named | None = _setting(
        None, "Start from champion, or from what selfplay or exploit made, with its width and depth."
    )


@dataclasses.dataclass(frozen=True, kw_only=True)
class ExploitSettings(SelfPlaySettings):
    """For `exploit`."""

    agent: Named = _setting(dataclasses.MISSING, "The agent to train a best response to.")
    matches: int = _setting(20_000, "Matches on fresh deals for the final figure.", (2, 10_000_000))
