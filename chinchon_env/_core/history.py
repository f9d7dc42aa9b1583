"""The moves of each game's match, for `Games(history=True)`."""

from typing import Self

import numpy as np
from numpy.typing import NDArray

from .layout import Rows

_FIRST_ROOM = 64  # moves


class History:
    """`moves[game, :counts[game]]` are the actions of a match, each with the card that it moved.

    One with no games is false, and keeps nothing.
    """

    def __init__(self, moves: NDArray[np.uint8], counts: Rows) -> None:
        self.moves, self.counts = moves, counts
        self._steps_left = 0

    @classmethod
    def empty(cls, n: int) -> Self:
        return cls(np.zeros((n, 0, 2), np.uint8), np.zeros(n, np.int64))

    def __len__(self) -> int:
        return len(self.counts)

    def of(self, game: int) -> NDArray[np.uint8]:
        return self.moves[game, : self.counts[game]]

    def take(self, rows: Rows) -> "History":
        return History(self.moves[rows], self.counts[rows]) if self else History.empty(0)

    def with_room(self) -> NDArray[np.uint8]:
        """`moves`, for a step that adds at most one to each game."""
        if not self._steps_left:
            longest = int(self.counts.max(initial=0))
            if self.moves.shape[1] < longest + _FIRST_ROOM:
                more = np.zeros((len(self), longest // 2 + 2 * _FIRST_ROOM, 2), np.uint8)
                self.moves = np.concatenate([self.moves, more], axis=1)
            self._steps_left = self.moves.shape[1] - longest
        self._steps_left -= 1
        return self.moves

    def rewind(self, counts: Rows) -> None:
        self.counts[:], self._steps_left = counts, 0
