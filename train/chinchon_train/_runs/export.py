"""From a torch module or an SB3 model to a policy file."""

import contextlib
import io
import json
import logging
import os
import warnings
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from chinchon_agents import Policy
from chinchon_agents.network.graphs import SEAL, seal_of
from chinchon_agents.stored import MAX_POLICY_BYTES, check_outputs
from chinchon_env import Rules
from chinchon_env.kernels.layout import ACTIONS, ENV_ID
from chinchon_env.plumbing import Refusal, write_atomically

from .._selfplay.network import Network
from .agents import Forward, examples, module_of
from .settings import RulesLike

_OUTPUTS = ("logits", "value", "belief")
_METADATA = {"chinchon.format": "1", "chinchon.env": ENV_ID}


class _Outputs(nn.Module):
    """A module's outputs as the file has them: float32, none missing, and the value as (n,)."""

    def __init__(self, module: nn.Module) -> None:
        super().__init__()
        self.module = module

    def forward(self, observation: Tensor) -> tuple[Tensor, ...]:
        outputs = self.module(observation)
        named = zip(_OUTPUTS, [outputs] if isinstance(outputs, Tensor) else outputs, strict=False)
        return tuple(
            (part.reshape(-1) if name == "value" else part).float() for name, part in named if part is not None
        )


def _exportable(model: Any) -> Forward:
    module = module_of(model)
    if hasattr(module, "initial_state"):
        raise Refusal("a policy file has no memory, so a recurrent model cannot be exported: play it with as_agent")
    if (size := sum(weight.nbytes for weight in module.parameters())) > MAX_POLICY_BYTES:
        raise Refusal(f"the network's weights take {size:,} bytes, and the limit for a policy is {MAX_POLICY_BYTES:,}")
    return Forward(module)


def _trace(forward: Forward) -> Any:
    given = forward(examples(2).copy())
    log = logging.getLogger("torch.onnx")
    level = log.level
    log.setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"), contextlib.redirect_stderr(io.StringIO()):
            program: Any = torch.onnx.export(
                _Outputs(forward.module).eval(),
                (torch.tensor(examples(5)),),
                input_names=["observation"],
                output_names=[name for name, part in zip(_OUTPUTS, given, strict=False) if part is not None],
                dynamic_shapes=({0: torch.export.Dim("n")},),
                opset_version=18,
                dynamo=True,
                optimize=False,  # which keeps the weights under their names; onnxruntime optimises as it loads
                verbose=False,
            )
    except torch.onnx.OnnxExporterError as error:
        cause = str(error.__cause__ or error).strip().partition("\n")[0]
        raise Refusal(f"the model cannot be exported for any batch size; does it use len(x)? {cause}") from error
    finally:
        log.setLevel(level)
    proto = program.model_proto
    graph = proto.graph
    for part in (graph, *graph.node, *graph.value_info, *graph.input, *graph.output, *graph.initializer):
        del part.metadata_props[:]  # stack traces, with the paths of whoever exported it
    return proto


def _renew_weights(proto: Any, forward: Forward) -> None:
    outputs = _Outputs(forward.module)
    weights = dict(outputs.named_buffers()) | outputs.state_dict()
    for stored in proto.graph.initializer:
        if stored.name in weights:
            stored.raw_data = weights[stored.name].numpy().tobytes()


def _differs(file: bytes, forward: Forward, sizes: tuple[int, ...]) -> int | None:
    """The first of these batch sizes on which the file and the module disagree."""
    both = Policy(file, "the exported model"), Policy(forward, "the model")
    for n in sizes:
        ours, theirs = (vars(policy.evaluate(examples(n), np.ones((n, ACTIONS), bool))) for policy in both)
        for outputs in (ours, theirs):  # as logits, since a mask may leave only the smallest of them
            outputs["probabilities"] = np.log(outputs["probabilities"].clip(1e-300))
        if not all(part is None or np.allclose(ours[name], part, 2e-3, 5e-3) for name, part in theirs.items()):
            return n
    return None


def _rules_of(model: Any) -> Rules:
    """Those that a module or an SB3 model's environment knows, or else the standard ones."""
    env: Any = getattr(model, "env", None)
    if hasattr(env, "get_attr") and not getattr(env.unwrapped, "closed", False) and env.has_attr("spec"):
        return Rules.parse(getattr(env.get_attr("spec", 0)[0], "kwargs", {}).get("rules"))
    rules = getattr(model, "rules", None)
    return rules if isinstance(rules, Rules) else Rules()


class Exporter:
    """Exports one model again and again. Tracing takes seconds, so after the first time only weights are renewed."""

    def __init__(self, model: Any, rules: RulesLike = None) -> None:
        self._model, self._rules = model, _rules_of(model) if rules is None else Rules.parse(rules)
        self.first = self._afresh(_exportable(model))

    def _afresh(self, forward: Forward) -> bytes:
        metadata = _METADATA | {"chinchon.rules": json.dumps(vars(self._rules))}
        if (architecture := getattr(forward.module, "architecture", None)) is not None:
            with contextlib.suppress(TypeError):  # somebody's layers may go by that name
                metadata["chinchon.architecture"] = json.dumps(architecture)
        self._proto = _trace(forward)
        for key, value in metadata.items():
            self._proto.metadata_props.add(key=key, value=value)
        file = bytes(self._proto.SerializeToString())
        if n := _differs(file, forward, (1, 2, 67)):
            raise Refusal(f"the exported model differs from the torch module on a batch of {n}")
        if isinstance(module := forward.module, Network) and module.rules == self._rules and module.is_plain():
            self._proto.metadata_props.add(key=SEAL, value=seal_of(self._proto))
            file = bytes(self._proto.SerializeToString())
        return file

    def __call__(self) -> bytes:
        """The policy file of the model as it is now. It is traced again if more than its weights has changed."""
        forward = _exportable(self._model)
        _renew_weights(self._proto, forward)
        file = bytes(self._proto.SerializeToString())
        return self._afresh(forward) if _differs(file, forward, (67,)) else file


def export(model: Any, path: str | os.PathLike[str], *, rules: RulesLike = None) -> None:
    """Write `model`, as `as_agent` takes it, to one ONNX policy file, after checking it at several batch sizes.

    `rules` are those that it was trained under. An SB3 model's environment knows them, as does a module's `rules`.
    """
    check_outputs(path)
    write_atomically(path, Exporter(model, rules).first)
