"""A trained policy: one ONNX file, run without torch."""

import json
import os
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from chinchon_env import Rules
from chinchon_env._core.games import Masks, Observations
from chinchon_env._core.layout import ENV_ID
from chinchon_env._core.rules import rules_from_json
from chinchon_env.kernels.layout import ACTIONS, OBSERVATION_SIZE
from chinchon_env.plumbing import Refusal, brief, derive_seed, real_number

from .agent import Actions, Scores, checked_choices, checked_rows

FORMAT = 1
MAX_POLICY_BYTES = 256 << 20
POLICY_FILE = "policy.onnx"  # in a run folder
_ROWS_AT_ONCE = 256  # keeps a network's activations in the processor's cache

Floats = NDArray[np.float32]
Forward = Callable[[Observations], tuple[Floats, Floats | None]]


def policy_metadata(rules: Rules) -> dict[str, str]:
    return {"chinchon.format": str(FORMAT), "chinchon.env": ENV_ID, "chinchon.rules": json.dumps(vars(rules))}


class Policy:
    """Applies the mask to a network's logits, and plays the best action or samples at `temperature`."""

    def __init__(self, forward: Forward, name: str, *, seed: int | None = None, temperature: float = 0.0) -> None:
        self.name, self._forward = name, forward
        self._temperature = real_number("temperature", temperature, 0, 1e6)
        self.reseed(seed)

    def reseed(self, seed: int | None) -> None:
        self._generator = np.random.default_rng(derive_seed(seed, "policy"))

    def _under(self, rules: Rules) -> "Policy":
        if getattr(self._forward, "rules", None) not in (None, rules):
            warnings.warn(
                f"{self.name} was trained under other rules: it plays legally, but maybe not well", stacklevel=3
            )
        return self

    def _logits(self, rows: Observations, masks: Masks) -> NDArray[np.float64]:
        logits = np.empty(masks.shape)
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            logits[start : start + _ROWS_AT_ONCE] = self._forward(rows[start : start + _ROWS_AT_ONCE])[0]
        logits = np.where(masks, logits.clip(-1e38, 1e38), -np.inf)
        if np.isnan(logits).any():
            raise Refusal(f"{self.name} gave logits that are not numbers")
        return logits

    def act(self, observation: Observations, action_mask: Masks) -> Actions:
        rows, masks = checked_rows(observation, action_mask)
        logits = self._logits(rows, masks)
        if self._temperature:  # the largest after adding Gumbel noise is a draw from the softmax
            logits += self._temperature * self._generator.gumbel(size=logits.shape)
        return checked_choices(masks, logits.argmax(axis=1))

    def _judge(self, row: Observations, mask: Masks) -> Scores:
        logits, value = self._logits(row, mask)[0], self._forward(row)[1]
        weights = np.exp(logits - logits.max())
        chance = None if value is None else float(np.clip((1 + value[0]) / 2, 0, 1))
        return Scores("probability", weights / weights.sum(), None, chance)


class OnnxNetwork:
    """The network in a policy file. It pickles as the file's bytes, so another machine needs no copy of the file."""

    def __init__(self, model: bytes, name: str) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime

        self._model, self._name = model, name
        options = onnxruntime.SessionOptions()
        # With one thread there is no pool to lose in a fork, and the arena's workers do not fight over cores.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 4
        try:
            self._session = onnxruntime.InferenceSession(
                model, options, ["CPUExecutionProvider"], enable_fallback=False
            )
        except Exception as error:  # onnxruntime's errors share no base class
            raise Refusal(f"{name} is not an ONNX policy: {error}") from None
        self.rules = self._read_metadata()
        inputs, outputs = (
            [port.name for port in ports] for ports in (self._session.get_inputs(), self._session.get_outputs())
        )
        if inputs != ["observation"] or "logits" not in outputs:
            raise Refusal(
                f"{name} must have the input 'observation' and the output 'logits', "
                f"not {brief(inputs)} and {brief(outputs)}"
            )
        self._outputs = ["logits", "value"] if "value" in outputs else ["logits"]
        for n in (1, 3):  # a batch size that was frozen at export shows here
            self(np.zeros((n, OBSERVATION_SIZE), np.float32))

    def _read_metadata(self) -> Rules | None:
        metadata = self._session.get_modelmeta().custom_metadata_map
        for key, ours in (("chinchon.env", ENV_ID), ("chinchon.format", str(FORMAT))):
            if metadata.get(key, ours) != ours:
                raise Refusal(
                    f"{self._name} has {key} = {brief(metadata[key])}, and this release runs only {ours!r}: "
                    "is the file from a newer one?"
                )
        try:
            return rules_from_json(json.loads(metadata["chinchon.rules"])) if "chinchon.rules" in metadata else None
        except (ValueError, RecursionError) as error:
            raise Refusal(f"{self._name} has chinchon.rules that cannot be read: {error}") from None

    def __reduce__(self) -> tuple[Any, ...]:
        return OnnxNetwork, (self._model, self._name)

    def __call__(self, rows: Observations) -> tuple[Floats, Floats | None]:
        try:
            logits, *value = self._session.run(self._outputs, {"observation": rows})
        except Exception as error:
            raise Refusal(
                f"{self._name} must take float32 observations of shape (n, {OBSERVATION_SIZE}) for any n: {error}"
            ) from None
        if np.shape(logits) != (len(rows), ACTIONS) or (value and np.size(value[0]) != len(rows)):
            shapes = " and ".join(str(np.shape(output)) for output in (logits, *value))
            raise Refusal(
                f"{self._name} must give logits (n, {ACTIONS}) and value (n,); for n = {len(rows)} it gave {shapes}"
            )
        return logits, np.reshape(value[0], -1) if value else None


def read_policy(path: Path, name: str) -> OnnxNetwork:
    if not path.is_file():
        raise Refusal(f"there is no policy file {brief(str(path))}")
    if (size := path.stat().st_size) > MAX_POLICY_BYTES:
        raise Refusal(f"{path} has {size:,} bytes, and the limit for a policy is {MAX_POLICY_BYTES:,}")
    return OnnxNetwork(path.read_bytes(), name)
