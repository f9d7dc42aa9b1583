"""The loop that all three trainers share: the budget, checkpoints, evaluation, logs, progress and Ctrl-C."""

import contextlib
import dataclasses
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, Protocol

import torch
from torch import Tensor, nn
from torch.utils.tensorboard import SummaryWriter

from chinchon_agents import DuelResult, duel
from chinchon_env.plumbing import Refusal, derive_seed, show_progress, write_atomically

from . import folder as _files
from . import processes as _processes
from .export import Exporter
from .folder import Checkpoint, Settings
from .metrics import Metrics, write_metrics
from .settings import DEFAULT_MINUTES, POLICY_FILE, RunSettings

CHECKPOINT_SECONDS = 10.0


class Diverged(ArithmeticError):
    """A loss or a weight was not finite."""


class Trainee(Protocol):
    """What `train` drives."""

    model: Any  # what `export` takes
    optimisers: list[torch.optim.Optimizer]

    @property
    def network(self) -> nn.Module:
        """What a checkpoint keeps."""

    def deal(self, *purpose: object) -> None:
        """Start new episodes, whose deals depend on the seed and on `purpose`."""

    def improve(self, progress: float) -> tuple[int, Metrics]:
        """One rollout and one update, at `progress` from 0 to 1. Returns the decisions made, and figures to log."""


@dataclasses.dataclass(frozen=True)
class RunResult:
    """What a trainer leaves."""

    policy: Path
    """The policy file, in the run folder."""
    steps: int
    seconds: float
    metrics: list[Metrics]
    """One row for each evaluation, as in metrics.csv."""
    evaluation: DuelResult | None
    """The last duel. None in a process that is not the first under torchrun."""


def _tensors(trainee: Trainee) -> dict[str, Tensor]:
    tensors = {f"network/{name}": tensor for name, tensor in trainee.network.state_dict().items()}
    for number, optimiser in enumerate(trainee.optimisers):
        for weight, moments in optimiser.state_dict()["state"].items():
            tensors |= {f"optimiser/{number}/{weight}/{name}": tensor for name, tensor in moments.items()}
    return tensors


def _restore(trainee: Trainee, tensors: Mapping[str, Tensor]) -> None:
    weights: dict[str, Tensor] = {}
    states = [optimiser.state_dict() for optimiser in trainee.optimisers]
    try:
        for key, tensor in tensors.items():
            match key.split("/"):
                case ["network", name]:
                    weights[name] = tensor
                case ["optimiser", number, weight, name]:
                    states[int(number)]["state"].setdefault(int(weight), {})[name] = tensor
        trainee.network.load_state_dict(weights)
    except (RuntimeError, IndexError) as error:
        raise Refusal(f"the checkpoint does not fit the run's settings: {error}") from None
    for optimiser, state in zip(trainee.optimisers, states, strict=True):
        optimiser.load_state_dict(state)


@contextlib.contextmanager
def _ctrl_c_waits() -> Iterator[threading.Event]:
    """The first Ctrl-C lets the update finish, so that no half-made one is saved. A second stops at once."""
    pressed = threading.Event()

    def note(*_: object) -> None:
        pressed.set()
        signal.signal(signal.SIGINT, signal.default_int_handler)

    if threading.current_thread() is not threading.main_thread():
        yield pressed
        return
    before = signal.signal(signal.SIGINT, note)
    try:
        yield pressed
    finally:
        signal.signal(signal.SIGINT, before)


class _Keeper:
    """Everything that a run writes. Under torchrun only the first process has one."""

    def __init__(self, settings: RunSettings, trainee: Trainee, opponent: str, at: Checkpoint) -> None:
        self.settings, self.trainee, self.opponent, self.folder = settings, trainee, opponent, Path(settings.out)
        self.export = Exporter(trainee.model)
        self.log = SummaryWriter(str(self.folder / "tensorboard"), purge_step=at.steps + 1 if at.steps else None)
        self.evaluation: DuelResult | None = None
        self.figures: Metrics = {}
        self.save(at)

    def save(self, at: Checkpoint) -> None:
        _files.write_checkpoint(self.folder, at._replace(tensors=_tensors(self.trainee)))
        write_atomically(self.folder / POLICY_FILE, self.export())
        self.saved = time.monotonic()

    def note(self, at: Checkpoint, figures: Metrics, progress: float, stopping: bool) -> None:
        self.figures = figures
        for name, value in figures.items():
            self.log.add_scalar(f"train/{name}", value, at.steps)
        due = min(progress, 1) * self.settings.evaluations >= len(at.metrics) + 1 and not stopping
        if due or stopping or time.monotonic() > self.saved + CHECKPOINT_SECONDS:
            self.save(at)
        if due:
            self.evaluate(at)

    def evaluate(self, at: Checkpoint) -> None:
        """Duel the saved policy, on deals that training never sees, and save the figure too."""
        seed = derive_seed(self.settings.seed, "evaluation") >> 32
        policy, matches = self.folder / POLICY_FILE, self.settings.evaluation_matches
        self.evaluation = result = duel(policy, self.opponent, matches=matches, seed=seed, progress=False)
        measured = {"win_rate": result.win_rate, "low": result.interval[0], "high": result.interval[1]}
        if not at.metrics or at.metrics[-1]["steps"] != at.steps:
            at.metrics.append({"steps": at.steps, "seconds": round(at.seconds, 1), **measured, **self.figures})
            self.log.add_scalar("evaluation/win_rate", result.win_rate, at.steps)
        self.save(at)
        write_metrics(self.folder, at.metrics, self.opponent)


def _progress(settings: RunSettings, at: Checkpoint) -> float:
    if settings.steps is not None:
        return at.steps / settings.steps
    return at.seconds / (60 * (settings.minutes or DEFAULT_MINUTES))


def _status(at: Checkpoint, opponent: str) -> str:
    wins = f", wins {at.metrics[-1]['win_rate']:.1%} against {opponent}" if at.metrics else ""
    return f"{at.steps / 1e6:.2f}M decisions, {at.steps / at.seconds:,.0f} a second{wins}"


def _loop(
    settings: RunSettings,
    trainee: Trainee,
    keeper: _Keeper | None,
    at: Checkpoint,
    opponent: str,
    pressed: threading.Event,
) -> Checkpoint:
    trainee.deal(_processes.rank(), at.updates)
    started = time.monotonic() - at.seconds
    with show_progress(keeper is not None) as update:
        while _progress(settings, at) < 1:
            steps, figures = trainee.improve(_progress(settings, at))
            if not all(weight.isfinite().all() for weight in trainee.network.parameters()):
                raise Diverged("a weight is not finite")
            # Summed over the processes, so that all of them agree on the schedule and on when to stop.
            seconds = time.monotonic() - started if keeper else 0.0
            all_steps, seconds, stopping = _processes.add_up(steps, seconds, pressed.is_set())
            at = at._replace(updates=at.updates + 1, steps=at.steps + int(all_steps), seconds=seconds)
            if keeper:
                keeper.note(at, figures, _progress(settings, at), bool(stopping))
            if stopping:
                raise KeyboardInterrupt
            update(_progress(settings, at), _status(at, opponent))
    return at


def train(
    trainer: str, given: Settings, build: Callable[[Settings, torch.device], tuple[Trainee, str]]
) -> tuple[Settings, RunResult]:
    """Run a trainer to the end of its budget. `build` makes the trainee, and names the agent to measure it against."""
    folder = Path(given.out)
    with contextlib.ExitStack() as stack:
        device = stack.enter_context(_processes.joined(given.device))
        stack.callback(torch.set_num_threads, torch.get_num_threads())
        torch.set_num_threads(given.threads or min(torch.get_num_threads(), 4, os.cpu_count() or 1))
        # The momentum of an idle weight decays into subnormal numbers, on which some processors are many times slower.
        torch.set_flush_denormal(True)
        stack.callback(torch.set_flush_denormal, False)
        settings = _files.resumed_settings(trainer, given) if given.resume else given
        trainee, opponent = build(settings, device)  # before anything is written, so a mistake leaves no folder
        pressed = stack.enter_context(_ctrl_c_waits())
        leads = _processes.rank() == 0
        if leads:
            if not settings.resume:
                _files.check_new(folder)
            stack.callback(_files.claim(folder).release)
            if not settings.resume:
                _files.check_new(folder)  # again, now that no other run can be starting here
                _files.write_settings(trainer, settings)
        at = (_files.read_checkpoint(folder) if settings.resume else None) or Checkpoint({}, 0, 0, 0.0, [])
        if at.tensors:
            _restore(trainee, at.tensors)
        keeper = _Keeper(settings, trainee, opponent, at) if leads else None
        if keeper:
            stack.callback(keeper.log.close)
        try:
            at = _loop(settings, trainee, keeper, at, opponent, pressed)
        except Diverged as error:
            raise Diverged(f"{error}, so training stopped; {folder / POLICY_FILE} is the last good policy") from None
        _processes.check_equal(trainee.network)
        if keeper and (keeper.evaluation is None or at.metrics[-1]["steps"] != at.steps):
            keeper.evaluate(at)
        if pressed.is_set():
            raise KeyboardInterrupt
    return settings, RunResult(
        folder / POLICY_FILE, at.steps, at.seconds, at.metrics, keeper.evaluation if keeper else None
    )
