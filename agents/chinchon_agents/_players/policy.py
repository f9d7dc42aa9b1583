"""A network as an agent."""

from __future__ import annotations

import copy
import dataclasses
import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from chinchon_env import Position, Rules
from chinchon_env.kernels.layout import Sizes, check_layout, sizes_by, sizes_of
from chinchon_env.plumbing import Refusal, as_array, brief, derive_seed, real_number

from ..network.compiled import CompiledNetwork
from ..network.outputs import LogitReader
from .agent import Actions, Bot, Masks, Observations, Scores, as_batch, checked_choices, checked_rows
from .champions import CHAMPIONS, champion_file, champion_for
from .policy_file import OUTPUTS, PolicyFile, read_policy

_ROWS_AT_ONCE = 256  # keeps a network's activations in the processor's cache
_COLDEST = 1e-20  # a temperature that logits can be divided by in float32

Floats = NDArray[np.float64]


def _row_shapes(sizes: Sizes) -> dict[str, tuple[int, ...]]:
    return {"logits": (sizes.actions,), "value": (), "belief": (sizes.cards,)}


@dataclasses.dataclass(frozen=True, eq=False)
class Evaluation:
    """What a policy makes of n positions."""

    probabilities: Floats
    """(n, 84): the softmax of the legal actions' logits, at temperature 1. All zero for a seat that is not to move."""
    value: Floats | None
    """(n,): the seat's expected result from -1 to 1, if the network gives one."""
    their_cards: Floats | None
    """(n, 41): how many of each card the opponent is expected to hold, if the network gives a belief."""


class Policy(Bot):
    """Applies the mask to a network's logits, and plays the best action or samples at `temperature`.

    `load` makes one from a policy file. `forward` is such a file's bytes, or any function from observations (n, 419)
    to logits (n, 84), to `(logits, value)` or to `(logits, value, belief)`. Probabilities may stand in for the logits.
    `seed` fixes what it samples, and `name` is what tables call it. With `ranks=12`, the sizes here are those of
    `chinchon_env.layout`. A file plays only the layout that it was made for.
    """

    def __init__(
        self,
        forward: Callable[[Observations], Any] | bytes,
        name: str = "policy",
        *,
        seed: int | None = None,
        temperature: float = 0.0,
    ) -> None:
        if not isinstance(name, str):
            raise Refusal(f"name must be text, not {brief(name)}")
        if not isinstance(forward, bytes) and not callable(forward):
            raise Refusal(
                f"forward must be a function or a policy file's bytes, not {brief(forward)}: load takes paths"
            )
        self.name, self._forward = name, PolicyFile(forward, name) if isinstance(forward, bytes) else forward
        self._file = self._forward if isinstance(self._forward, PolicyFile) else None
        self._temperature = real_number("temperature", temperature, 0, 1e6)
        self._as_logits = LogitReader()
        self.sha256 = self._file.sha256 if self._file else None
        """The hash of the policy file's bytes, as they were read."""
        self.quick_and_sure = self._network is not None and not self._temperature
        """Whether the kernels play it, at temperature 0. Any other network's answer may depend on its batch."""
        self.reseed(seed)
        if self._file and not self._file.network:
            for n in (1, 3):  # a batch size frozen at export shows here
                blank = np.zeros((n, self._file.sizes.observation), np.float32)
                self._as_logits(self._call(blank, belief=True)["logits"])

    @property
    def _network(self) -> CompiledNetwork | None:
        return self._file.network if self._file else None

    @property
    def shares_threads(self) -> bool:  # type: ignore[override]
        return self._network is not None

    @property
    def _weigh_moves(self) -> Any:
        return functools.partial(self._softmax, temperature=self._temperature) if self._temperature else None

    def _softmax(self, rows: Observations, masks: Masks, temperature: float) -> NDArray[np.float32]:
        logits, _, unanswered = self._network(rows) if self._network else (rows, rows, np.True_)
        legal = self._run(rows, masks)["logits"] if unanswered.any() else np.where(masks, logits, -np.inf)
        legal -= legal.max(axis=1, keepdims=True)
        weights: NDArray[np.float32] = np.exp(legal / max(temperature, _COLDEST)).astype(np.float32, copy=False)
        return weights

    @property
    def path(self) -> Path | None:
        """The file that it was read from."""
        return self._file.path if self._file else None

    @property
    def rules(self) -> Rules | None:
        """The rules that its file says it was trained under."""
        return self._file.rules if self._file else None

    @property
    def metadata(self) -> dict[str, str]:
        """Its file's metadata."""
        return dict(self._file.metadata) if self._file else {}

    @property
    def lasting_name(self) -> str:
        shipped = [name for name in CHAMPIONS if self.path and champion_file(name).resolve() == self.path.resolve()]
        name = shipped[0] if shipped else "policy" if self._file else self.name
        return f"{name}:temperature={self._temperature:g}" if self._temperature else name

    def reseed(self, seed: int | None) -> None:
        """Start afresh the chance with which it samples."""
        self._generator = np.random.default_rng(derive_seed(seed, "policy"))

    def learned_other(self, rules: Rules) -> bool:
        return self.rules not in (None, rules)

    def under(self, rules: Rules) -> Self:
        self._check_layout(sizes_of(rules))
        if not self._file or (file := self._file.under(rules)) is self._file:
            return self
        adapted = copy.copy(self)
        adapted._forward = adapted._file = file
        return adapted

    def _check_layout(self, needed: Sizes) -> None:
        if self._file and self._file.sizes is not needed:
            check_layout(self.name, self._file.sizes, needed)

    def _call(self, rows: Observations, *, belief: bool) -> dict[str, NDArray[Any]]:
        """The network's outputs by name, checked. A user's function gets a copy of the rows, which it may change."""
        self._check_layout(sizes := sizes_by(rows.shape))
        shapes = _row_shapes(sizes)
        given = self._file(rows, belief=belief) if self._file else self._forward(rows.copy())
        parts = given if isinstance(given, tuple) else (given,)
        outputs = {
            name: as_array(f"the {name} of {self.name}", part)
            for name, part in zip(OUTPUTS, parts, strict=False)
            if part is not None
        }
        for name, part in outputs.items():
            if part.shape == (len(rows), 1) and name == "value":
                outputs[name] = part[:, 0]
            elif part.shape == shapes[name] and len(rows) == 1:  # a squeeze() took the batch's axis too
                outputs[name] = part[None]
        fit = all(
            part.dtype.kind in "fiu" and part.shape == (len(rows), *shapes[name]) for name, part in outputs.items()
        )
        if not fit or "logits" not in outputs or len(parts) > len(OUTPUTS):
            found = " and ".join(f"{part.dtype} {part.shape}" for part in outputs.values()) or "nothing"
            raise Refusal(
                f"{self.name} must give logits (n, {sizes.actions}), and may add a value (n,) or (n, 1) and a belief "
                f"(n, {sizes.cards}); for n = {len(rows)} it gave {found}"
            )
        return outputs

    def _run(self, rows: Observations, masks: Masks, *, belief: bool = False) -> dict[str, Floats]:
        """The outputs for any number of rows, with the logits of illegal actions at minus infinity."""
        outputs: dict[str, Floats] = {"logits": np.empty(masks.shape)}
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            for name, part in self._call(rows[start : start + _ROWS_AT_ONCE], belief=belief).items():
                if name not in outputs:
                    outputs[name] = np.full((len(rows), *part.shape[1:]), np.nan)
                outputs[name][start : start + _ROWS_AT_ONCE] = part
        outputs["logits"] = np.where(masks, self._as_logits(outputs["logits"]), -np.inf)
        if np.isnan(outputs["logits"]).any():
            raise Refusal(f"{self.name} gave logits that are not numbers")
        return outputs

    def act(self, observation: Observations, action_mask: Masks) -> Actions:
        """An action for each row: (n, 419), (n, 84) -> (n,)."""
        rows, masks = checked_rows(observation, action_mask)
        self._check_layout(sizes_by(rows.shape))
        if self.quick_and_sure and self._network and (actions := self._network.act(rows, masks)) is not None:
            return actions
        logits = self._run(rows, masks)["logits"]
        if self._temperature:  # the largest after adding Gumbel noise is a draw from the softmax
            logits += self._temperature * self._generator.gumbel(size=logits.shape)
        return checked_choices(masks, logits.argmax(axis=1))

    def evaluate(self, observation: Observations, action_mask: Masks) -> Evaluation:
        """The probability of each action, and the value and the belief of a network that has them."""
        return self._evaluate(*checked_rows(observation, action_mask), belief=True)

    def _evaluate(self, rows: Observations, masks: Masks, *, belief: bool) -> Evaluation:
        if not len(rows):  # one blank row shows which outputs the network has
            blank = self._call(np.zeros((1, rows.shape[1]), np.float32), belief=belief)
            outputs = {name: np.empty((0, *part.shape[1:])) for name, part in blank.items()}
        else:
            outputs = self._run(rows, masks, belief=belief)
        logits = outputs.pop("logits")
        for name, part in outputs.items():
            if not np.isfinite(part).all():
                raise Refusal(f"{self.name} gave a {name} that is not a finite number")
        weights = np.exp(logits - logits.max(axis=1, keepdims=True, initial=-1e38))
        total = weights.sum(axis=1, keepdims=True).clip(1)  # the best action weighs 1, if there is any
        return Evaluation(weights / total, outputs.get("value"), outputs.get("belief"))

    def judge(self, position: Position) -> Scores:
        judged = self._evaluate(*as_batch(position), belief=False)
        chance = None if judged.value is None else float(np.clip((1 + judged.value[0]) / 2, 0, 1))
        return Scores("probability", judged.probabilities[0], None, chance)


@functools.cache
def _shipped(name: str) -> Policy:
    return Policy(read_policy(champion_file(name), name), name)


def shipped_policy(rules: Rules) -> Policy:
    """The champion for these rules, from a file that is read only once."""
    return _shipped(champion_for(rules)).under(rules)
