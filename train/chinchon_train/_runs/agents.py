"""From a torch module or an SB3 model to an agent."""

from __future__ import annotations

import copy
import functools
import os
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from chinchon_agents import Agent, Policy, load
from chinchon_agents.network.outputs import LogitReader
from chinchon_env import Games, Rules
from chinchon_env.kernels.layout import NARROW, WIDE, check_layout, sizes_by, sizes_of
from chinchon_env.plumbing import Refusal, as_array, brief, derive_seed, real_number

Observations = NDArray[np.float32]

_WRONG_CALL = (RuntimeError, TypeError, AttributeError, IndexError, ValueError)  # what torch raises for a bad input


@functools.cache
def examples(n: int, rules: Rules | str) -> Observations:
    """Positions from the middle of a round, half of them draws and half discards."""
    games, player = Games(n, seed=0, rules=rules), load("random", seed=0)
    for _ in range(6):
        games.step(player.act(*games.observe()))
        games.reset(games.to_move < 0)
    draws = games.observe()[0]
    games.step(player.act(*games.observe()))
    return np.where(np.arange(n)[:, None] % 2, draws, games.observe()[0])


def _frozen(module: nn.Module) -> nn.Module:
    try:
        return copy.deepcopy(module).cpu().eval().requires_grad_(False)
    except (RuntimeError, TypeError) as error:
        raise Refusal(f"the model must be one that copy.deepcopy can copy: {error}") from error


def module_of(model: Any) -> nn.Module:
    """A frozen copy of a model on the CPU, as a module that takes our observations."""
    policy: Any = model if isinstance(model, nn.Module) else getattr(model, "policy", None)
    if hasattr(policy, "mlp_extractor"):
        from .sb3_actor import actor_of, check_predictions  # SB3 is slow to import

        actor = _frozen(actor_of(model, policy))
        check_predictions(policy, actor, examples(67, sizes_by(policy.observation_space.shape).example))
        return actor
    if not isinstance(model, nn.Module):
        hint = ": load it first, as with MaskablePPO.load(path)" if isinstance(model, str | os.PathLike) else ""
        raise Refusal(f"a model must be a torch module or an SB3 actor-critic, not {brief(model)}{hint}")
    return _frozen(model)


def _parts(outputs: object) -> tuple[Any, ...]:
    return tuple(outputs) if isinstance(outputs, tuple | list) else (outputs,)


def all_allowed(rows: Observations) -> NDArray[np.int8]:
    return np.ones((len(rows), sizes_by(rows.shape).actions), np.int8)


def _rules_it_takes(module: nn.Module, rules: Rules | None, ask: Callable[[Observations], object]) -> Rules:
    """Those given, or its own, or some whose observations it answers. If it answers none, the first error is raised."""
    known = rules or getattr(module, "rules", None)
    errors = []
    for tried in [known] if isinstance(known, Rules) else [Rules.parse(sizes.example) for sizes in (NARROW, WIDE)]:
        try:
            for n in (2, 3):
                ask(examples(n, tried))
        except _WRONG_CALL as error:
            errors.append(error)
        else:
            return tried
    raise errors[0]


class Forward:
    """A module as a function of arrays, checked. Its `rules` are some whose layout it takes."""

    def __init__(self, module: nn.Module, rules: Rules | None = None) -> None:
        self.module = module
        try:
            self.rules = _rules_it_takes(
                module, rules, lambda rows: Policy(self._ask, "the model").act(rows, all_allowed(rows))
            )
        except _WRONG_CALL as error:
            size = (sizes_of(rules) if rules else NARROW).observation
            takes = f"the model must map observations (n, {size}) to logits, or to logits and a value: "
            raise Refusal(
                f"{'' if isinstance(error, Refusal) else takes}{error}. One with a hidden state needs the methods "
                "initial_state(n) and forward(observation, state)"
            ) from error

    def __call__(self, rows: Observations) -> tuple[Any, ...]:
        check_layout("the model", sizes_of(self.rules), sizes_by(rows.shape))
        return self._ask(rows)

    def _ask(self, rows: Observations) -> tuple[Any, ...]:
        with torch.no_grad():
            outputs = _parts(self.module(torch.from_numpy(rows)))
        if not all(part is None or isinstance(part, Tensor) for part in outputs):
            raise Refusal(f"the model must give tensors, not {' and '.join(type(part).__name__ for part in outputs)}")
        return tuple(part if part is None else part.float().numpy() for part in outputs)


class _RecurrentAgent:
    """A module with a memory. Its state is a tensor or a tuple of them, and the agent's is those side by side."""

    def __init__(self, module: Any, name: str, seed: int | None, temperature: float) -> None:
        self.name, self._module, self._as_logits = name, module, LogitReader()
        self._temperature = real_number("temperature", temperature, 0, 1e6)
        first = module.initial_state(1)
        self._blanks, self._is_tuple = _parts(first), not isinstance(first, Tensor)
        self.reseed(0)
        try:
            rules = _rules_it_takes(
                module, None, lambda rows: self._act(rows, all_allowed(rows), self.initial_state(len(rows)))
            )
        except _WRONG_CALL as error:
            raise Refusal(
                f"a recurrent model must map (observation, state) to (logits, state) or (logits, value, state): {error}"
            ) from error
        self._sizes = sizes_of(rules)
        self.reseed(seed)

    def reseed(self, seed: int | None) -> None:
        self._generator = np.random.default_rng(derive_seed(seed, "policy"))

    def _join(self, state: object, n: int) -> NDArray[Any]:
        parts = _parts(state)
        shapes = [tuple(part.shape) if isinstance(part, Tensor) else type(part).__name__ for part in parts]
        if shapes != [(n, *np.shape(blank)[1:]) for blank in self._blanks]:
            raise Refusal(f"a state must be tensors of n rows each, as initial_state's; for n = {n} it is {shapes}")
        return torch.cat([part.detach().cpu().reshape(n, part.shape[1:].numel()) for part in parts], 1).numpy()

    def _split(self, state: NDArray[Any]) -> Tensor | tuple[Tensor, ...]:
        columns = torch.tensor(state).split([blank.numel() for blank in self._blanks], 1)
        parts = tuple(
            part.to(blank.dtype).reshape(len(state), *blank.shape[1:]).contiguous()
            for part, blank in zip(columns, self._blanks, strict=True)
        )
        return parts if self._is_tuple else parts[0]

    def initial_state(self, n: int) -> NDArray[Any]:
        return self._join(self._module.initial_state(n), n)

    def act(
        self, observation: Observations, action_mask: NDArray[Any], state: NDArray[Any]
    ) -> tuple[NDArray[np.int64], NDArray[Any]]:
        rows, masks, state = (as_array("act's argument", part) for part in (observation, action_mask, state))
        check_layout(self.name, sizes := self._sizes, sizes_by(rows.shape))
        n, widths = (
            masks.size // sizes.actions,
            (sizes.observation, sizes.actions, sum(map(Tensor.numel, self._blanks))),
        )
        if (shapes := (rows.shape, masks.shape, state.shape)) != tuple((n, width) for width in widths):
            raise Refusal("act takes the shapes (n, {}), (n, {}) and (n, {}), not {}".format(*widths, shapes))
        if not masks.any(axis=1).all():
            raise Refusal(f"the action mask of row {masks.any(axis=1).argmin()} is empty: that seat is not to move")
        return self._act(rows, masks, state)

    def _act(
        self, rows: Observations, masks: NDArray[Any], state: NDArray[Any]
    ) -> tuple[NDArray[np.int64], NDArray[Any]]:
        with torch.no_grad():
            outputs = _parts(self._module(torch.tensor(rows, dtype=torch.float32), self._split(state)))
        if len(outputs) not in (2, 3) or outputs[0].shape != masks.shape:
            raise Refusal(f"it gave {len(outputs)} outputs, and logits of {tuple(outputs[0].shape)} for {masks.shape}")
        logits = np.where(masks, self._as_logits(outputs[0].double().numpy()), -np.inf)
        if np.isnan(logits).any():
            raise Refusal(f"{self.name} gave logits that are not numbers")
        if self._temperature:
            logits += self._temperature * self._generator.gumbel(size=logits.shape)
        return logits.argmax(axis=1), self._join(outputs[-1], len(rows))


def as_agent(model: Any, *, temperature: float = 0.0, seed: int | None = None) -> Agent:
    """An agent that plays a copy of `model` as it is now.

    Args:
        model: An SB3 actor-critic such as MaskablePPO, whose `VecNormalize` comes with it, or a torch module that maps
            observations (n, 419) to logits (n, 84), to `(logits, value)` or to `(logits, value, belief)`. For
            `ranks=12` those sizes are 499 and 100.
        temperature: At 0 it plays its best move, and at 1 it samples from its own probabilities.
        seed: Fixes those samples. By default they are fresh.

    Returns:
        A `Policy`. A module that has `initial_state(n)`, and maps `(observation, state)` to `(logits, state)` or
        `(logits, value, state)`, gives a recurrent agent.

    Raises:
        ValueError: If the model has another form, or a wrapper that can't be carried over.
    """
    module, name = module_of(model), type(model).__name__
    if hasattr(module, "initial_state"):
        recurrent: Any = _RecurrentAgent(module, name, seed, temperature)
        return recurrent  # type: ignore[no-any-return]
    return Policy(Forward(module), name, seed=seed, temperature=temperature)
