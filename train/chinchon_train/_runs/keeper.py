"""Keeping a run's folder up to date: the checkpoint, the policy, the evaluations and the logs."""

import contextlib
import time
import warnings
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Protocol

import torch
from torch import Tensor, nn

from chinchon_agents import AgentError, DuelResult, Policy, duel, exploitability
from chinchon_agents.stored import RunFile
from chinchon_env import Rules
from chinchon_env.plumbing import Refusal, derive_seed, write_atomically

from .export import Exporter
from .folder import Checkpoint, write_checkpoint
from .metrics import EXPLOITABILITY, Log, Metrics, curve_of, table_of
from .settings import EVALUATIONS, STEPS_TO_EVALUATE, RunSettings

CHECKPOINT_SECONDS = 10.0
_MOST_MISSED = 6  # checkpoints in a row that another program may hold up, before training stops rather than risk more


class Diverged(ArithmeticError):
    """A loss or a weight was not finite."""


class Trainee(Protocol):
    """What `train` drives."""

    model: Any  # what `export` takes
    optimisers: list[torch.optim.Optimizer]

    @property
    def settings(self) -> RunSettings:
        """What the folder stores: those that it was given, with whatever it had to change."""

    @property
    def network(self) -> nn.Module:
        """What a checkpoint keeps."""

    def deal(self, *purpose: object) -> None:
        """Start new episodes, whose deals depend on the seed and on `purpose`."""

    def improve(self, progress: float) -> tuple[int, Metrics]:
        """One rollout and one update, at `progress` from 0 to 1. Returns the decisions made, and figures to log."""


def _tensors(trainee: Trainee) -> dict[str, Tensor]:
    tensors = {f"network/{name}": tensor for name, tensor in trainee.network.state_dict().items()}
    for number, optimiser in enumerate(trainee.optimisers):
        for weight, moments in optimiser.state_dict()["state"].items():
            tensors |= {f"optimiser/{number}/{weight}/{name}": tensor for name, tensor in moments.items()}
    return tensors


def restore(trainee: Trainee, tensors: Mapping[str, Tensor]) -> None:
    weights: dict[str, Tensor] = {}
    states = [optimiser.state_dict() for optimiser in trainee.optimisers]
    try:
        for key, tensor in tensors.items():
            match key.split("/"):
                case ["network", name]:
                    weights[name] = tensor
                case ["optimiser", number, weight, name]:
                    states[int(number)]["state"].setdefault(int(weight), {})[name] = tensor
                case _:
                    raise KeyError(key)
        trainee.network.load_state_dict(weights)
        for optimiser, state in zip(trainee.optimisers, states, strict=True):
            optimiser.load_state_dict(state)
    except (RuntimeError, LookupError, ValueError) as error:
        raise Refusal(f"the checkpoint does not fit the run's settings: {error}") from None


class Keeper:
    """Under torchrun only the first process has one. Making it writes nothing, and refuses what can't be exported."""

    def __init__(self, trainee: Trainee, opponent: str, reached: Checkpoint) -> None:
        self.trainee, self.opponent, self.settings = trainee, opponent, trainee.settings
        self.folder, self.rules = Path(self.settings.out), Rules.parse(self.settings.rules)
        named = {"rules": self.rules.describe() or "standard", "evaluation_opponent": opponent}
        shown = {name: value for name, value in (vars(self.settings) | named).items() if name not in ("out", "resume")}
        self.export, self.log = Exporter(trainee.model, self.rules), Log(self.folder, reached.steps, shown)
        self.policy, self.saved_at, self.saved_steps = self.export.first, time.monotonic(), reached.steps
        self.evaluation: DuelResult | None = None
        self.figures: Metrics = {}
        self.aside = 0.0  # seconds spent on exploitability, which are not the run's
        self.missed: dict[str, int] = {}  # by file, the writes in a row that have failed

    @contextlib.contextmanager
    def _may_wait(self, name: str, kind: type[OSError] = OSError) -> Iterator[None]:
        """On Windows a file can't be replaced while another program has it open. The next save tries again."""
        try:
            yield
            self.missed.pop(name, None)
        except kind as error:
            self.missed[name] = self.missed.get(name, 0) + 1
            if self.missed[name] == 1:
                warnings.warn(
                    f"{self.folder / name} is out of date ({error.strerror}): a later save, or resuming, writes it",
                    stacklevel=2,
                )

    def _write_checkpoint(self, reached: Checkpoint, *, last: bool = False) -> None:
        may_wait = not last and self.missed.get(RunFile.CHECKPOINT, 0) < _MOST_MISSED
        with self._may_wait(RunFile.CHECKPOINT, PermissionError) if may_wait else contextlib.nullcontext():
            write_checkpoint(self.folder, reached._replace(tensors=_tensors(self.trainee)))

    def _write_policy(self) -> None:
        with self._may_wait(RunFile.POLICY, PermissionError):
            write_atomically(self.folder / RunFile.POLICY, self.policy)

    def save(self, reached: Checkpoint) -> None:
        """The checkpoint goes first, so that a folder with a policy can always be resumed."""
        if reached.steps != self.saved_steps:
            try:
                self.policy = self.export()
            except Refusal as error:  # it could be exported at the start, so its weights have blown up
                raise Diverged(f"{error}: it is not finite, or nearly so") from None
        self._write_checkpoint(reached)
        self._write_policy()
        with self._may_wait("tensorboard"):
            self.log.flush()
        self.saved_at, self.saved_steps = time.monotonic(), reached.steps

    def note(self, reached: Checkpoint, figures: Metrics, progress: float, stopping: bool) -> None:
        self.figures = figures
        self.log.add("train", figures, reached.steps)
        asked, last = self.settings.evaluations, reached.metrics[-1]["steps"] if reached.metrics else 0
        due = min(progress, 1) * (asked or EVALUATIONS) >= len(reached.metrics) + 1 and not stopping
        due &= bool(asked) or reached.steps >= last + STEPS_TO_EVALUATE
        if due or stopping or time.monotonic() > self.saved_at + CHECKPOINT_SECONDS:
            self.save(reached)
        if due:
            self.evaluate(reached)

    def evaluate(self, reached: Checkpoint) -> None:
        """Duel the saved policy, on deals that training never sees, and save the figure too."""
        seed, matches = derive_seed(self.settings.seed, "evaluation") >> 32, self.settings.evaluation_matches
        policy = Policy(self.policy, str(self.folder / RunFile.POLICY))
        result = duel(policy, self.opponent, matches=matches, seed=seed, rules=self.rules, progress=False)
        self.evaluation, (low, high), metrics = result, result.interval, reached.metrics
        if not metrics or metrics[-1]["steps"] != reached.steps:
            exact = self._exploitability(policy)
            measured = {"win_rate": result.win_rate, "low": low, "high": high, **exact}
            metrics.append({"steps": reached.steps, "seconds": round(reached.seconds, 1), **measured, **self.figures})
            self.log.add("evaluation", {"win_rate": result.win_rate, **exact}, reached.steps)
        self.save(reached)
        self._write_metrics(reached)

    def _exploitability(self, policy: Policy) -> Metrics:
        """Of the policy as it plays by default, if the game is small enough."""
        began = time.monotonic()
        try:
            return {EXPLOITABILITY: exploitability(policy, rules=self.rules, progress=False).value}
        except AgentError:
            raise
        except Refusal:
            return {}
        finally:
            self.aside += time.monotonic() - began

    def _write_metrics(self, reached: Checkpoint) -> None:
        with self._may_wait(RunFile.METRICS):
            write_atomically(self.folder / RunFile.METRICS, table_of(reached.metrics))
        with self._may_wait(RunFile.CURVE):
            write_atomically(self.folder / RunFile.CURVE, curve_of(reached.metrics, self.opponent))

    def finish(self, reached: Checkpoint) -> Path:
        """Try once more whatever was held up. Returns the file that has the last policy."""
        path = self.folder / RunFile.POLICY
        if self.missed.keys() & {RunFile.METRICS, RunFile.CURVE}:
            self._write_metrics(reached)
        if RunFile.POLICY in self.missed:
            self._write_policy()
        if RunFile.POLICY in self.missed:
            write_atomically(path := path.with_stem(f"policy-{reached.steps}"), self.policy)
            warnings.warn(f"{RunFile.POLICY} is still in use, so the last policy is {path}", stacklevel=2)
        if RunFile.CHECKPOINT in self.missed:
            self._write_checkpoint(reached, last=True)
        return path
