"""From a torch module or an SB3 model to an agent, or to a policy file."""

import contextlib
import copy
import io
import logging
import os
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from chinchon_agents import Agent, load
from chinchon_agents._players.policy import Floats, OnnxNetwork, Policy, policy_metadata
from chinchon_env import Games, Rules
from chinchon_env._core.games import Observations
from chinchon_env._core.rules import check_rules
from chinchon_env.kernels.layout import ACTIONS
from chinchon_env.plumbing import Refusal, brief, check_writable, write_atomically


class _Actor(nn.Module):
    """The logits of an SB3 actor-critic. Its value is in the units of its reward, so it is left out."""

    def __init__(self, policy: Any) -> None:
        super().__init__()
        self.extract, self.hidden, self.head = policy.pi_features_extractor, policy.mlp_extractor, policy.action_net

    def forward(self, observation: Tensor) -> Tensor:
        logits: Tensor = self.head(self.hidden.forward_actor(self.extract(observation)))
        return logits


class _TorchNetwork:
    """A frozen CPU copy of a model, called as an `OnnxNetwork` is."""

    def __init__(self, model: Any) -> None:
        policy = model if isinstance(model, nn.Module) else getattr(model, "policy", None)
        module = _Actor(policy) if hasattr(policy, "mlp_extractor") else model
        if not isinstance(module, nn.Module):
            raise Refusal(f"a model must be a torch module or an SB3 actor-critic, not {brief(model)}")
        self.module = copy.deepcopy(module).cpu().eval().requires_grad_(False)
        try:
            logits, _ = self(_examples(3))
        except (RuntimeError, TypeError, AttributeError) as error:
            raise Refusal(
                f"the model must map observations (n, 419) to logits, or to logits and a value: {error}"
            ) from error
        if logits.shape != (3, ACTIONS):
            raise Refusal(f"the model must give logits of shape (n, {ACTIONS}); for n = 3 it gave {logits.shape}")

    def __call__(self, rows: Observations) -> tuple[Floats, Floats | None]:
        with torch.no_grad():
            outputs = self.module(torch.from_numpy(rows))
        logits, value = (outputs, None) if isinstance(outputs, Tensor) else outputs
        return logits.numpy(), None if value is None else value.reshape(-1).numpy()


class _Outputs(nn.Module):
    """A module with its value, if it has one, as (n,)."""

    def __init__(self, module: nn.Module) -> None:
        super().__init__()
        self.module = module

    def forward(self, observation: Tensor) -> Any:
        outputs = self.module(observation)
        return outputs if isinstance(outputs, Tensor) else (outputs[0], outputs[1].reshape(-1))


def _examples(n: int) -> Observations:
    """Positions from the middle of a round, half of them draws and half discards."""
    games, player = Games(n, seed=0), load("random", seed=0)
    for _ in range(6):
        games.step(player.act(*games.observe()))
        games.reset(games.to_move < 0)
    draws = games.observe()[0]
    games.step(player.act(*games.observe()))
    return np.where(np.arange(n)[:, None] % 2, draws, games.observe()[0])


def as_agent(model: Any, *, temperature: float = 0.0, seed: int | None = None) -> Agent:
    """An agent that plays a copy of `model` as it is now.

    `model` is an SB3 actor-critic such as MaskablePPO, or a torch module that maps observations (n, 419) to logits
    (n, 84) or to `(logits, value)`.
    """
    return Policy(_TorchNetwork(model), type(model).__name__, seed=seed, temperature=temperature)


def to_onnx(model: Any, rules: Rules | None = None) -> Any:
    """The checked ONNX model, with its metadata."""
    network = _TorchNetwork(model)
    has_value = network(_examples(1))[1] is not None
    log = logging.getLogger("torch.onnx")
    level = log.level
    log.setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"), contextlib.redirect_stderr(io.StringIO()):
            program: Any = torch.onnx.export(
                _Outputs(network.module).eval(),
                (torch.from_numpy(_examples(5)),),
                input_names=["observation"],
                output_names=["logits", "value"][: 1 + has_value],
                dynamic_shapes=({0: torch.export.Dim("n")},),
                opset_version=18,
                dynamo=True,
                optimize=False,  # which keeps the weights under their names; onnxruntime optimises as it loads
                verbose=False,
            )
    except torch.onnx.OnnxExporterError as error:
        raise Refusal(f"the model cannot be exported for any batch size; does it use len(x)? {error}") from error
    finally:
        log.setLevel(level)
    proto = program.model_proto
    graph = proto.graph
    for part in (graph, *graph.node, *graph.value_info, *graph.input, *graph.output, *graph.initializer):
        del part.metadata_props[:]  # stack traces, with the paths of whoever exported it
    for key, value in policy_metadata(check_rules(rules)).items():
        proto.metadata_props.add(key=key, value=value)
    exported = OnnxNetwork(proto.SerializeToString(), "the exported model")
    for rows in map(_examples, (1, 2, 67)):
        for ours, theirs in zip(exported(rows), network(rows), strict=True):
            if ours is not None and theirs is not None and not np.allclose(ours, theirs, rtol=1e-3, atol=1e-3):
                raise Refusal(f"the exported model differs from the torch module on a batch of {len(rows)}")
    return proto


def export(model: Any, path: str | os.PathLike[str], *, rules: Rules | None = None) -> None:
    """Write `model`, as `as_agent` takes it, to one ONNX policy file, after checking it at several batch sizes."""
    check_writable(Path(path))
    write_atomically(Path(path), to_onnx(model, rules).SerializeToString())


class Exporter:
    """Exports one model again and again. Tracing takes seconds, so it is done once and only the weights are renewed."""

    def __init__(self, model: Any) -> None:
        self._model, self._proto = model, to_onnx(model)

    def __call__(self) -> bytes:
        weights = _Outputs(_TorchNetwork(self._model).module).state_dict()
        for stored in self._proto.graph.initializer:
            if stored.name in weights:
                stored.raw_data = weights[stored.name].numpy().tobytes()
        return bytes(self._proto.SerializeToString())


def read_weights(model: bytes) -> dict[str, Tensor]:
    """The weights in a policy that was exported here, under the module's own names."""
    import onnx

    stored = onnx.load_from_string(model).graph.initializer
    return {
        tensor.name.removeprefix("module."): torch.from_numpy(onnx.numpy_helper.to_array(tensor).copy())
        for tensor in stored
        if tensor.name.startswith("module.")
    }
