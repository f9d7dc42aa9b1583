"""Reading our network's weights from a policy file, and knowing that its graph does with them what the kernels do.

Whoever exports our own network, unchanged, writes a seal into the metadata: a hash of the graph and of its rules,
without the weights' values. Any other edit, such as quantising, breaks the seal, and ONNX Runtime then plays it.
"""

import hashlib
from typing import Any

from numpy.typing import NDArray

from .old_formats import SEALS

SEAL = "chinchon.seal"
_PREFIX = "module."  # of the exported module's own names
_LEARNED = (".weight", ".bias", ".deadwood_cost", ".thrift")
_SEALED_METADATA = ("chinchon.rules", "chinchon.architecture")

Proto = Any  # an onnx.ModelProto


def _is_weight(tensor: Any) -> bool:
    return bool(tensor.name.startswith(_PREFIX) and tensor.name.endswith(_LEARNED) and not tensor.data_location)


def metadata_of(proto: Proto) -> dict[str, str]:
    return {entry.key: entry.value for entry in proto.metadata_props}


def seal_of(proto: Proto) -> str:
    bare = type(proto)(graph=proto.graph, opset_import=proto.opset_import, functions=proto.functions)
    bare.ir_version = proto.ir_version
    for tensor in filter(_is_weight, bare.graph.initializer):
        tensor.ClearField("raw_data")
    metadata = repr([metadata_of(proto).get(key) for key in _SEALED_METADATA])
    return hashlib.sha256(bare.SerializeToString(deterministic=True) + metadata.encode()).hexdigest()


def is_sealed(proto: Proto) -> bool:
    return seal_of(proto) in {metadata_of(proto).get(SEAL), *SEALS}


def weights_of(proto: Proto) -> dict[str, NDArray[Any]]:
    """Under the module's own names."""
    from onnx import numpy_helper

    stored = filter(_is_weight, proto.graph.initializer)
    return {tensor.name.removeprefix(_PREFIX): numpy_helper.to_array(tensor) for tensor in stored}
