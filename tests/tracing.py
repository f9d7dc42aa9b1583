"""Tracing our network for ONNX takes a quarter of a minute, so all the tests' processes trace each shape only once."""

import hashlib
from pathlib import Path

import filelock
import onnx

from chinchon_train._runs import export
from chinchon_train._selfplay.network import Network

_TRACE = export._trace


def remembering(folder):
    """A stand-in for `export._trace`. What it gives is still checked against the module, as any trace is."""

    def trace(forward):
        network = forward.module
        if type(network) is not Network:
            return _TRACE(forward)
        shape = repr((network.architecture, network.rules, network.belief is None))
        path = Path(folder) / f"trace-{hashlib.sha256(shape.encode()).hexdigest()}"
        with filelock.FileLock(f"{path}.lock"):
            if not path.exists():
                path.write_bytes(_TRACE(forward).SerializeToString())
        model = onnx.load_from_string(path.read_bytes())
        export._renew_weights(model, forward)
        return model

    return trace
