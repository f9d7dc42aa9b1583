"""The loop that all three trainers share: the budget, progress, and starting, resuming and stopping."""

from __future__ import annotations

import contextlib
import dataclasses
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import cast

import torch

from chinchon_agents import DuelResult, load
from chinchon_agents.stored import RunFile, evaluation_opponent
from chinchon_env.plumbing import cores, show_progress, stop_deferred

from . import folder as _files
from . import processes as _processes
from .folder import Checkpoint, Settings
from .keeper import Diverged, Keeper, Trainee, restore
from .metrics import EXPLOITABILITY, Metrics
from .opponents import hashes_of, keep_moves
from .settings import DEFAULT_MINUTES, RunSettings

__all__ = ["Diverged", "RunResult", "Watcher", "train"]

Watcher = Callable[[Keeper, Checkpoint], object]


@dataclasses.dataclass(frozen=True)
class RunResult:
    """What a trainer leaves."""

    policy: Path
    """The policy file, in the run folder."""
    steps: int
    """The learner's decisions, in the whole run."""
    seconds: float
    """The time from the first update to the last, in the whole run."""
    metrics: list[Metrics]
    """One row for each evaluation, as in metrics.csv."""
    evaluation: DuelResult | None
    """The last duel. None in a process that is not the first under torchrun."""


def _progress(settings: RunSettings, reached: Checkpoint) -> float:
    if settings.steps is not None:
        return reached.steps / settings.steps
    return reached.seconds / (60 * (settings.minutes or DEFAULT_MINUTES))


def _status(reached: Checkpoint, opponent: str) -> str:
    wins = f", wins {reached.metrics[-1]['win_rate']:.1%} against {opponent}" if reached.metrics else ""
    if exact := reached.metrics and reached.metrics[-1].get(EXPLOITABILITY):
        wins += f", exploitable by {exact:.4f}"
    return f"{reached.steps / 1e6:.2f}M decisions, {reached.steps / max(reached.seconds, 1e-3):,.0f} a second{wins}"


def _content(watch: Watcher, keeper: Keeper | None, reached: Checkpoint) -> bool:
    """An error in the watcher, which may run a user's code, loses no training."""
    if keeper is None:
        return False
    try:
        return bool(watch(keeper, reached))
    except BaseException:
        keeper.save(reached)
        raise


def _loop(
    trainee: Trainee, keeper: Keeper | None, reached: Checkpoint, stop: threading.Event, watch: Watcher | None
) -> Checkpoint:
    """Train until the budget is spent, `watch` is content, or a process is asked to stop, which sets `stop` in all."""
    settings = trainee.settings
    trainee.deal(_processes.rank(), reached.updates)
    started = time.monotonic() - reached.seconds
    with show_progress(keeper is not None) as update:
        while _progress(settings, reached) < 1:
            steps, figures = trainee.improve(_progress(settings, reached))
            if not all(weight.isfinite().all() for weight in trainee.network.parameters()):
                raise Diverged("a weight is not finite")
            # Summed over the processes, so that all of them agree on the schedule and on when to stop.
            seconds = time.monotonic() - started - keeper.aside if keeper else 0.0
            all_steps, seconds, stopping = _processes.add_up(steps, seconds, stop.is_set())
            reached = reached._replace(
                updates=reached.updates + 1, steps=reached.steps + int(all_steps), seconds=seconds
            )
            if keeper:
                keeper.note(reached, figures, _progress(settings, reached), bool(stopping))
                update(_progress(settings, reached), _status(reached, keeper.opponent))
            if stopping:
                stop.set()
                break
            if watch and _processes.add_up(_content(watch, keeper, reached))[0]:
                break
    return reached


@contextlib.contextmanager
def _torch_set_up(threads: int | None, most_threads: int) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(threads or min(before, most_threads, cores()))
    # The momentum of an idle weight decays into subnormal numbers, on which some processors are many times slower.
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)
        torch.set_num_threads(before)


def train(
    trainer: str,
    given: Settings,
    build: Callable[[Settings, torch.device], tuple[Trainee, Mapping[str, object]]],
    *,
    watch: Watcher | None = None,
    most_threads: int = 4,
) -> tuple[Settings, RunResult]:
    """Run a trainer to the end of its budget.

    `build` makes the trainee, and loads the agents that it meets, by name.
    The first process calls `watch` after every update, and a true result ends the run as if its budget were spent.
    Whatever can be refused is refused before anything is written, so a mistake leaves a folder as it was.
    """
    folder, policy = Path(given.out), Path(given.out) / RunFile.POLICY
    with contextlib.ExitStack() as stack:
        device = stack.enter_context(_processes.joined(given.device))
        stack.enter_context(_torch_set_up(given.threads, most_threads))
        leads, saved = _processes.rank() == 0, None
        settings, known_hash = (
            _files.resumed_settings(trainer, given) if given.resume else (_files.with_lasting_names(given), None)
        )
        if leads and given.resume:
            stack.callback(_files.claim(folder).release)
        elif leads:
            _files.check_new(folder)
        if given.resume:
            saved = _files.read_checkpoint(folder)
        yardstick = evaluation_opponent(vars(settings))
        measured_by = {yardstick: load(yardstick, rules=settings.rules)}  # before a minute of compiling
        trainee, opponents = build(settings, device)
        opponents = {**measured_by, **opponents}
        opponent_hash = hashes_of(opponents, known_hash, folder)
        if leads and given.resume:
            keep_moves(opponents, settings)
        if saved:
            restore(trainee, saved.tensors)
        reached = saved or Checkpoint({}, 0, 0, 0.0, [])
        keeper = Keeper(trainee, yardstick, reached) if leads else None
        stop = stack.enter_context(stop_deferred())  # which raises KeyboardInterrupt as the block ends, if it was asked
        if leads and not given.resume:
            stack.callback(_files.claim(folder).release)
            _files.check_new(folder)  # again, now that no other run can be starting here
            _files.write_settings(trainer, trainee.settings, opponent_hash)
            keep_moves(opponents, settings)
        if keeper:
            keeper.save(reached)
        try:
            reached = _loop(trainee, keeper, reached, stop, watch)
            _processes.check_equal(trainee.network)
            if keeper:
                measured = keeper.evaluation is not None and reached.metrics[-1]["steps"] == reached.steps
                if reached.steps != keeper.saved_steps:
                    keeper.save(reached)
                if not measured and not stop.is_set():
                    keeper.evaluate(reached)
                policy = keeper.finish(reached)
        except Diverged as error:
            raise Diverged(f"{error}, so training stopped; {policy} is the last good policy") from None
    return cast(Settings, trainee.settings), RunResult(
        policy, reached.steps, reached.seconds, reached.metrics, keeper.evaluation if keeper else None
    )
