"""From a torch module or an SB3 model to a policy file."""

from __future__ import annotations

import contextlib
import hashlib
import inspect
import io
import json
import logging
import os
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from google.protobuf.message import DecodeError
from torch import Tensor, nn

from chinchon_agents import Policy
from chinchon_agents.network.graphs import SEAL, seal_of
from chinchon_agents.stored import MAX_POLICY_BYTES, check_outputs
from chinchon_env import Rules
from chinchon_env.kernels.cache import cache_folder
from chinchon_env.kernels.layout import ENV_ID, sizes_of
from chinchon_env.kernels.terms import stored_fields
from chinchon_env.plumbing import Refusal, write_atomically

from .._selfplay.network import Network
from .agents import Forward, all_allowed, examples, module_of
from .settings import RulesLike

_OUTPUTS = ("logits", "value", "belief")
_ROUNDING = 1e-4  # between two graphs of one network, run in the same way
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


def _exportable(model: Any, rules: Rules | None) -> Forward:
    module = module_of(model)
    if hasattr(module, "initial_state"):
        raise Refusal("a policy file has no memory, so a recurrent model cannot be exported: play it with as_agent")
    if (size := sum(weight.nbytes for weight in module.parameters())) > MAX_POLICY_BYTES:
        raise Refusal(f"the network's weights take {size:,} bytes, and the limit for a policy is {MAX_POLICY_BYTES:,}")
    return Forward(module, rules)


def _trace(forward: Forward) -> Any:
    given = forward(examples(2, forward.rules).copy())
    log = logging.getLogger("torch.onnx")
    level = log.level
    log.setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"), contextlib.redirect_stderr(io.StringIO()):
            program: Any = torch.onnx.export(
                _Outputs(forward.module).eval(),
                (torch.tensor(examples(5, forward.rules)),),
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


def _kept_trace(module: nn.Module) -> Path | None:
    """Our own network takes a quarter of a minute to trace, so the cache keeps a graph for each shape and rules."""
    if not isinstance(module, Network) or not module.is_plain():
        return None
    folder = cache_folder(Path(inspect.getfile(Network)).parent, Network.__module__.rpartition(".")[0])
    key = f"{module} {module.rules} {torch.__version__} {onnx.__version__} {inspect.getsource(_trace)}"
    return folder and folder / f"graph-{hashlib.sha256(key.encode()).hexdigest()[:16]}.onnx"


def _renew_weights(proto: Any, forward: Forward) -> None:
    outputs = _Outputs(forward.module)
    weights = dict(outputs.named_buffers()) | outputs.state_dict()
    for stored in proto.graph.initializer:
        if stored.name in weights:
            stored.raw_data = weights[stored.name].numpy().tobytes()


def _differs(
    file: bytes, forward: Forward | bytes, rules: Rules, sizes: tuple[int, ...], tolerance: float = 5e-3
) -> int | None:
    """The first of these batch sizes on which the file and the module, or another file, disagree."""
    both = Policy(file, "the exported model"), Policy(forward, "the model")
    for n in sizes:
        rows = examples(n, rules)
        ours, theirs = (vars(policy.evaluate(rows, all_allowed(rows))) for policy in both)
        for outputs in (ours, theirs):  # as logits, since a mask may leave only the smallest of them
            outputs["probabilities"] = np.log(outputs["probabilities"].clip(1e-300))
        for name, part in theirs.items():
            if part is not None and (ours[name] is None or not np.allclose(ours[name], part, tolerance / 2, tolerance)):
                return n
    return None


def _rules_of(model: Any) -> Rules | None:
    """A module's own, or those of the games that an SB3 model last learned from. None if they can't be known."""
    env: Any = getattr(model, "env", None)
    if not hasattr(env, "get_attr"):
        return rules if isinstance(rules := getattr(model, "rules", None), Rules) else None
    # SB3 forgets the last observation when a model is loaded or is given another environment.
    if model._last_obs is None or getattr(env.unwrapped, "closed", False) or not env.has_attr("games"):
        return None
    found: set[Rules] = {games.rules for games in env.get_attr("games")}
    return found.pop() if len(found) == 1 else None


class Exporter:
    """Exports one model again and again. Tracing takes seconds, so after the first time only weights are renewed."""

    def __init__(self, model: Any, rules: RulesLike = None) -> None:
        self._model, self._rules = model, _rules_of(model) if rules is None else Rules.parse(rules)
        forward = _exportable(model, self._rules)
        self._kept = _kept_trace(forward.module)
        self.first = self._from_cache(forward) or self._afresh(forward)

    def _checked_file(self, proto: Any, forward: Forward) -> bytes:
        metadata = _METADATA | ({"chinchon.rules": json.dumps(stored_fields(self._rules))} if self._rules else {})
        if (architecture := getattr(forward.module, "architecture", None)) is not None:
            with contextlib.suppress(TypeError):  # somebody's layers may go by that name
                metadata["chinchon.architecture"] = json.dumps(architecture)
        self._proto = proto
        for key, value in metadata.items():
            self._proto.metadata_props.add(key=key, value=value)
        file = bytes(self._proto.SerializeToString())
        if n := _differs(file, forward, forward.rules, (1, 2, 67)):
            raise Refusal(f"the exported model differs from the torch module on a batch of {n}")
        if isinstance(module := forward.module, Network) and module.rules == self._rules and module.is_plain():
            self._proto.metadata_props.add(key=SEAL, value=seal_of(self._proto))
            file = bytes(self._proto.SerializeToString())
        return file

    def _from_cache(self, forward: Forward) -> bytes | None:
        with contextlib.suppress(Exception):  # a graph that is missing or damaged costs only the time to trace it
            if self._kept:
                _renew_weights(proto := onnx.load_from_string(self._kept.read_bytes()), forward)
                return self._checked_file(proto, forward)
        return None

    def _afresh(self, forward: Forward) -> bytes:
        graph = (proto := _trace(forward)).SerializeToString()
        file = self._checked_file(proto, forward)
        with contextlib.suppress(OSError):
            if self._kept:
                write_atomically(self._kept, graph)
        return file

    def __call__(self) -> bytes:
        """The policy file of the model as it is now. It is traced again if more than its weights has changed."""
        forward = _exportable(self._model, self._rules)
        _renew_weights(self._proto, forward)
        file = bytes(self._proto.SerializeToString())
        return self._afresh(forward) if _differs(file, forward, forward.rules, (67,)) else file


def export(model: Any, path: str | os.PathLike[str], *, rules: RulesLike = None) -> None:
    """Write `model`, as `as_agent` takes it, to one ONNX policy file, after checking it at several batch sizes.

    Args:
        model: A torch module or an SB3 actor-critic, with no memory.
        path: The file to write or replace.
        rules: Those that it was trained under, for the file to name. By default they are a module's own `rules`, or
            those of the environment that an SB3 model has just learned in. Otherwise the file names none.

    Raises:
        ValueError: If the file would not play as the model does, or can't be written. Nothing is written then.
    """
    check_outputs(path)
    if isinstance(model, Network) and rules is not None:
        own, named = model.rules, Rules.parse(rules)
        if (own.wild_ace, sizes_of(own)) != (named.wild_ace, sizes_of(named)):
            raise Refusal("this network's features are for another deck: give load_network the same rules")
    write_atomically(path, Exporter(model, rules).first)


def is_network_of(policy: bytes, module: nn.Module, rules: Rules) -> bool:
    """Whether the module, given the weights in a policy that was exported here, is that policy."""
    twin = module_of(module)
    try:
        stored = onnx.load_from_string(policy).graph.initializer
        weights = {tensor.name: torch.tensor(onnx.numpy_helper.to_array(tensor)) for tensor in stored}
        _Outputs(twin).load_state_dict(weights, strict=False)
    except DecodeError:  # a damaged file rules nothing out
        return True
    except RuntimeError:
        return False
    return not policy or not _differs(policy, Exporter(twin, rules).first, rules, (67,), _ROUNDING)
