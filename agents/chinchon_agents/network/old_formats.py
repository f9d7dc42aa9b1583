"""What opens the networks of earlier releases."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .kernels.records import CARD_FEATURES, TABLE_FEATURES

# The champions' files never change, so their seals are here.
SEALS = {
    "81f0e9524e13086229d815270e140cb081c1a5b1010db66ec0b1fb84556f3e1a",
    "dfcccacac62b7a419c7250025d83e3826d7526ffdad1ba9edcdcc11bcd6c8014",
}
_COST_IN_VERSION_1 = "thrift"


def is_version_1(weights: Mapping[str, object]) -> bool:
    return _COST_IN_VERSION_1 in weights


def is_old(weights: Mapping[str, Any]) -> bool:
    """Whether it is of version 1 or 2, which do not look ahead."""
    return "card_in.weight" in weights and weights["card_in.weight"].shape[-1] < CARD_FEATURES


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
