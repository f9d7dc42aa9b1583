"""The policy file: one ONNX model, run without torch."""

import contextlib
import dataclasses
import hashlib
import json
import os
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from chinchon_env import Rules
from chinchon_env.kernels.layout import ENV_ID, check_layout, sizes_by, sizes_of
from chinchon_env.kernels.terms import has_whole_deck
from chinchon_env.plumbing import Refusal, brief

from ..network import graphs
from ..network.compiled import compiled
from ..stored import MAX_POLICY_BYTES, RunFile
from .agent import Observations

FORMAT = 1
OUTPUTS = ("logits", "value", "belief")

Names = tuple[str, ...]

_SAVED_MODEL = "it looks like a saved torch or SB3 model: load it, and write a policy with chinchon_train.export"
_OTHER_KINDS = {  # by how the file begins
    b"PK\x03\x04": _SAVED_MODEL,
    b"\x80": _SAVED_MODEL,  # a pickle
    b"\x89HDF": "it looks like a saved Keras model: export it to ONNX",
    b"\x1f\x8b": "it is compressed: unpack it",
    b"version https://git-lfs": "it is a Git LFS pointer: run git lfs pull",
    b"{": "it is JSON, as a match record or a run's settings are",
}


def _why_not(model: bytes, error: Exception) -> str:
    if not model:
        return "it is empty"
    if model[4:10] == b'\0\0\0\0{"':
        return "it holds only weights: name the run's folder, or write a policy with chinchon_train.export"
    for start, kind in _OTHER_KINDS.items():
        if model.startswith(start):
            return kind
    if os.devnull in str(error) or "external" in str(error).lower():
        return "its weights are in another file: export it with external_data=False, or with chinchon_train.export"
    return "it is cut short, or another kind of file" if "INVALID_PROTOBUF" in str(error) else str(error)


def open_session(model: bytes, name: str) -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # Windows' own tracing overlooks the variable
    options = onnxruntime.SessionOptions()
    # With one thread there is no pool to lose in a fork, and the arena's workers do not fight over cores.
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4
    # Weights that are not in the file would be read from the current folder, where they may be another network's.
    options.add_session_config_entry("session.model_external_initializers_file_folder_path", os.devnull)
    try:
        return onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"], enable_fallback=False)
    except Exception as error:  # onnxruntime's errors share no base class
        raise Refusal(f"{name} is not an ONNX policy: {_why_not(model, error)}") from None


def _cut_to(model: bytes, outputs: Names) -> bytes:
    """The model with only the nodes that `outputs` need. onnxruntime runs every node, whatever it is asked for."""
    import onnx.utils

    cut = onnx.utils.Extractor(onnx.load_from_string(model)).extract_model(["observation"], list(outputs))
    return bytes(cut.SerializeToString())


def _our_graph(model: bytes) -> graphs.Proto | None:
    """The file as ONNX reads it, if it has our network's graph, unchanged."""
    if b"card_in.weight" not in model:
        return None
    import onnx

    with contextlib.suppress(Exception):  # ONNX Runtime will say what is wrong with it
        if graphs.is_sealed(proto := onnx.load_from_string(model)) and graphs.weights_of(proto):
            return proto
    return None


class PolicyFile:
    """The network in a policy file. It pickles as the file's bytes, so another machine needs no copy of the file.

    Our own network is played by the kernels, and any other by ONNX Runtime. The kernels' features follow the file's
    rules, or else `adapted`.
    """

    def __init__(self, model: bytes, name: str, path: Path | None = None, adapted: Rules | None = None) -> None:
        _check_size(len(model), name)
        self._model, self._name, self.path, self.sha256 = model, name, path, hashlib.sha256(model).hexdigest()
        self._sessions: dict[Names, Any] = {}
        if ours := _our_graph(model):
            self.metadata, inputs, outputs = graphs.metadata_of(ours), ours.graph.input, ours.graph.output
            shapes = [[size.dim_value for size in port.type.tensor_type.shape.dim] for port in inputs]
        else:
            whole = open_session(model, name)
            self.metadata = whole.get_modelmeta().custom_metadata_map
            inputs, outputs = whole.get_inputs(), whole.get_outputs()
            shapes = [port.shape for port in inputs]
        self.rules = self._read_metadata()
        inputs, outputs = ([port.name for port in ports] for ports in (inputs, outputs))
        if inputs != ["observation"] or "logits" not in outputs:
            raise Refusal(
                f"{name} must have the input 'observation' and the output 'logits', "
                f"not {brief(inputs)} and {brief(outputs)}"
            )
        self.sizes = sizes_of(self.rules) if self.rules else sizes_by(shapes[0])
        if shapes[0][-1:] == [sizes_by(shapes[0]).observation]:
            check_layout(f"the graph of {name}", sizes_by(shapes[0]), self.sizes)
        self._outputs = tuple(output for output in OUTPUTS if output in outputs)
        if not ours:
            self._sessions[self._outputs] = whole
        self._follows, self._others = adapted or self.rules, dict[Rules, PolicyFile]()
        self.network = compiled(graphs.weights_of(ours), self._follows) if ours and self._follows else None

    def under(self, rules: Rules) -> "PolicyFile":
        """With features that know which card is wild under these rules. Our network would take it for a plain one."""
        own = self._follows
        if not (self.network and own and has_whole_deck(own)) or own.wild_ace == rules.wild_ace:
            return self
        adapted = dataclasses.replace(own, wild_ace=rules.wild_ace, jokers=rules.jokers)
        if adapted not in self._others:
            self._others[adapted] = PolicyFile(self._model, self._name, self.path, adapted)
        return self._others[adapted]

    def _read_metadata(self) -> Rules | None:
        for key, ours in (("chinchon.env", ENV_ID), ("chinchon.format", str(FORMAT))):
            if self.metadata.get(key, ours) != ours:
                raise Refusal(
                    f"{self._name} has {key} = {brief(self.metadata[key])}, and this release runs only {ours!r}: "
                    "is the file from a newer one?"
                )
        if (rules := self.metadata.get("chinchon.rules")) is None:
            return None
        try:
            return Rules.parse(json.loads(rules))
        except (ValueError, RecursionError) as error:
            raise Refusal(f"{self._name} has chinchon.rules that cannot be read: {error}") from None

    def __reduce__(self) -> tuple[Any, ...]:
        return PolicyFile, (self._model, self._name, self.path, self._follows)

    def __deepcopy__(self, memo: object) -> "PolicyFile":
        return self  # it never changes, and every match copies a Player that may hold one

    def _session(self, outputs: Names) -> Any:
        if outputs not in self._sessions:
            try:
                model = self._model if outputs == self._outputs else _cut_to(self._model, outputs)
                self._sessions[outputs] = open_session(model, self._name)
            except Refusal:  # a graph with branches can't be cut, and runs whole
                if outputs == self._outputs:
                    raise
                self._sessions[outputs] = self._session(self._outputs)
        return self._sessions[outputs]

    def _by_graph(self, rows: Observations, *wanted: str) -> dict[str, NDArray[Any]]:
        if not (names := tuple(name for name in self._outputs if name in wanted)):
            return {}
        session = self._session(names)
        try:
            return dict(zip(names, session.run(names, {"observation": rows}), strict=True))
        except Exception as error:
            raise Refusal(
                f"{self._name} must take float32 observations of shape (n, {self.sizes.observation}) for any n: {error}"
            ) from None

    def __call__(self, rows: Observations, *, belief: bool = False) -> tuple[NDArray[Any] | None, ...]:
        if not self.network:
            return tuple(map(self._by_graph(rows, *OUTPUTS[: 2 + belief]).get, OUTPUTS))
        logits, values, left = self.network(rows)
        if left.any():
            logits[left], values[left] = self._by_graph(rows[left], "logits", "value").values()
        return logits, values, self._by_graph(rows, "belief").get("belief") if belief else None


def _check_size(size: int, name: object) -> None:
    if size > MAX_POLICY_BYTES:
        raise Refusal(f"{name} has {size:,} bytes, and the limit for a policy is {MAX_POLICY_BYTES:,}")


def read_policy(path: Path, name: str) -> PolicyFile:
    if not path.is_file():
        saved = next(path.parent.glob("*.zip"), None) if path.name == RunFile.POLICY else None
        hint = f"; for a saved model such as {brief(saved.name)}, write one with chinchon_train.export" if saved else ""
        raise Refusal(f"there is no policy file {brief(str(path))}{hint}")
    _check_size(path.stat().st_size, path)
    return PolicyFile(path.read_bytes(), name, path.absolute())
