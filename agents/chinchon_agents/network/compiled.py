"""Our network, played from its weights by the kernels."""

import threading
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from chinchon_env import Rules
from chinchon_env.kernels import terms_of
from chinchon_env.kernels.deck import JOKER
from chinchon_env.kernels.layout import sizes_of
from chinchon_env.kernels.terms import deck_of

from .kernels import answers
from .kernels.forward import Model
from .kernels.vectors import GRAIN
from .layers import Floats32, aligned_zeros, lay_out, layer_names, share_places, starts_of
from .old_formats import is_old, is_version_1, upgraded

_NO_MASKS, _NO_OUTPUTS = np.empty((0, 0), np.int8), np.empty((0, 0), np.float32)
_ROWS_AT_ONCE = 1 << 16  # Ctrl-C is noticed only between two calls of a kernel


class CompiledNetwork:
    """Any number of threads may ask it at once. `rules` are those that its features follow.

    The rows that it is given must have the layout of those.
    """

    def __init__(self, weights: Mapping[str, NDArray[Any]], rules: Rules) -> None:
        self._rules, self._rest = rules, np.zeros(1, answers.REST)
        self._rest["rules"], self._rest["sees_wins"] = terms_of(rules), not is_version_1(weights)
        self._rest["looks_ahead"] = not is_old(weights)
        for number, field in enumerate(("odds_in", "odds_middle", "odds_out")):
            layer = f"odds.correction.{2 * number}"
            self._rest[field] = np.vstack([weights[f"{layer}.weight"].T, weights[f"{layer}.bias"]])

        weights = upgraded(weights)
        names = layer_names({name: weight.shape for name, weight in weights.items()})
        used = [name for name in weights if name.rpartition(".")[0] in names] + ["deadwood_cost"]
        shapes = {name: weights[name].shape for name in used}
        starts = starts_of(shapes)
        self._layers, self._workspace = lay_out(names, shapes)
        share_places(self._layers)
        self._weights, self._transposed = (aligned_zeros(starts["deadwood_cost"] + 1) for _ in range(2))
        for name, start in starts.items():
            part = slice(start, start + weights[name].size)
            self._weights[part], self._transposed[part] = weights[name].ravel(), weights[name].T.ravel()
        self._threads = threading.local()

    def serves(self, rules: Rules) -> bool:
        """Whether the kernels can answer for every mover under these rules."""
        own = self._rules
        cards = {*deck_of(own), *[JOKER] * (not own.wild_ace)}
        return sizes_of(own) is sizes_of(rules) and own.hand_size == rules.hand_size and cards >= set(deck_of(rules))

    def for_kernels(self) -> tuple[Model, NDArray[Any]]:
        """This thread's `Model`, and its REST record."""
        if (own := getattr(self._threads, "own", None)) is None:
            model = Model(self._layers, self._weights, self._transposed, aligned_zeros(self._workspace))
            own = self._threads.own = model, self._rest.copy()
        return own

    def act(self, rows: Floats32, masks: NDArray[np.int8]) -> NDArray[np.int64] | None:
        """The best legal action of each row, or None if there is a row that only the graph can answer."""
        actions = np.empty(len(rows), np.int64)
        if len(rows) > _ROWS_AT_ONCE or answers.answer(*self.for_kernels(), rows, masks, actions, _NO_OUTPUTS):
            return None
        return actions

    def __call__(self, rows: Floats32) -> tuple[Floats32, Floats32, NDArray[np.bool_]]:
        """The logits, the values, and which rows got neither because only the graph can answer them."""
        actions = np.empty(len(rows), np.int64)
        outputs = np.empty((len(rows), sizes_of(self._rules).actions + 1), np.float32)
        answers.answer(*self.for_kernels(), rows, _NO_MASKS, actions, outputs)
        return outputs[:, :-1], outputs[:, -1], actions == answers.NO_ACTION


def compiled(weights: Mapping[str, NDArray[Any]], rules: Rules) -> CompiledNetwork | None:
    """None for a width that is not whole vectors, or weights that are not numbers."""
    fit = len(weights["card_in.weight"]) % GRAIN == 0 and all(np.isfinite(own).all() for own in weights.values())
    return CompiledNetwork(weights, rules) if fit else None
