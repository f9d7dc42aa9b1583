"""What opens the networks of earlier releases."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .kernels.records import CARD_FEATURES, TABLE_FEATURES

# The champions' files never change, so their seals are here.
SEALS = {
    "1601d29445326f8f59093167a3453e5f00231a170c63559654889fc2d2d765aa",
    "d45d05f873afc47cb624e139cba403d79d750e122a7a6c47430ddab46d49e0ab",
}
_COST_IN_VERSION_1 = "thrift"


def is_version_1(weights: Mapping[str, object]) -> bool:
    return _COST_IN_VERSION_1 in weights


def grown(stored: NDArray[Any], shape: tuple[int, ...]) -> NDArray[Any]:
    """Zeros for the features that are new leave a network as it was."""
    return np.pad(stored, [(0, max(size - old, 0)) for size, old in zip(shape, stored.shape, strict=True)])


def upgraded(weights: Mapping[str, NDArray[Any]]) -> dict[str, NDArray[Any]]:
    """The weights of any version of our network, as today's."""
    new = dict(weights)
    if is_version_1(weights):
        new["deadwood_cost"] = new.pop(_COST_IN_VERSION_1)
        for name, features in (("card_in.weight", CARD_FEATURES), ("table_in.weight", TABLE_FEATURES)):
            new[name] = grown(new[name], (0, features))
    return new
