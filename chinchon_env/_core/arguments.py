"""Checking what `Games` is given. Kernels check no bounds, so nothing reaches one without passing here."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..kernels import batch
from ..kernels.deck import PLAYERS
from ..kernels.layout import Sizes, sizes_by
from ..plumbing import Refusal, as_array, brief, integers
from .cards import Card
from .layout import ACTION_NAMES, Masks, Rows

_INTEGERS = np.dtype(np.int64)


class IllegalAction(Refusal):
    """An action that the rules do not allow. No game has changed."""


class NoSuchGame(Refusal, IndexError):
    """A row that a batch does not have."""


def illegal_action(action: int, mask: Masks) -> str:
    """Why an action was refused, in words."""
    names = ACTION_NAMES[sizes_by(mask.shape)]
    name = names[action] if 0 <= action < len(names) else f"actions are 0 to {len(names) - 1}"
    legal = ", ".join(f"{choice} ({names[choice]})" for choice in np.flatnonzero(mask))
    return f"action {action} ({name}) is illegal; the legal actions are {legal}"


def refuse_card(move: object) -> None:
    """A card is a number too, and would be taken for some other action."""
    if isinstance(move, Card):
        raise IllegalAction(f"{move} is a card, not a move: say 'discard {move}' or 'close {move}', or give its number")


def checked_actions(actions: object, size: int, name: str = "actions") -> Rows:
    if type(actions) is np.ndarray and actions.dtype is _INTEGERS and actions.shape == (size,):
        return actions.copy()
    if isinstance(actions, list | tuple):
        for action in actions:
            refuse_card(action)
    return integers(name, actions, size)


def rows_where(name: str, where: object, size: int) -> Rows:
    chosen = as_array(name, where)
    if chosen.dtype.kind != "b" or chosen.shape != (size,):
        raise Refusal(f"{name} must be booleans of shape ({size},), not {chosen.dtype} of {chosen.shape}")
    return chosen.nonzero()[0]


def checked_rows(rows: object, size: int, *, repeats: bool) -> Rows:
    """A private copy of rows that were given as indices or as booleans."""
    if type(rows) is np.ndarray and rows.dtype is _INTEGERS and rows.ndim == 1:
        indices = rows.copy()
        if batch.survey(indices, size) == batch.RISING:
            return indices
    chosen = as_array("rows", rows)
    if chosen.dtype.kind == "b":
        return rows_where("rows", chosen, size)
    if chosen.ndim != 1 or (chosen.dtype.kind not in "iu" and chosen.size):
        raise Refusal(f"rows must be a list of indices or of booleans, not {chosen.dtype} of shape {chosen.shape}")
    indices = chosen.astype(np.int64)
    found = batch.survey(indices, size)
    if found == batch.OUTSIDE:
        wrong = chosen[(indices < 0) | (indices >= size)][0]
        raise NoSuchGame(f"row {wrong} is out of range: the rows are 0 to {size - 1}")
    if found == batch.UNORDERED and not repeats and (times := np.bincount(indices)).max() > 1:
        raise Refusal(f"row {times.argmax()} is given twice, and a game takes one step or one reset at a time")
    return indices


def checked_seats(seat: object, size: int) -> Rows:
    given = as_array("seat", seat)
    seats = integers("seat", np.full(size, given) if given.ndim == 0 else given, size)
    if batch.survey(seats, PLAYERS) == batch.OUTSIDE:
        raise Refusal(f"seat must be 0 or 1, not {seats[(seats < 0) | (seats >= PLAYERS)][0]}")
    return seats


def _buffer(name: str, array: object, shape: tuple[int, int], *dtypes: type[np.generic]) -> NDArray[Any]:
    if not isinstance(array, np.ndarray):
        hint = ": give tensor.numpy(), which shares its memory" if hasattr(array, "numpy") else ""
        raise Refusal(f"out's {name} must be a NumPy array, not {type(array).__name__}{hint}")
    if array.dtype not in dtypes:
        kinds = " or ".join(np.dtype(dtype).name for dtype in dtypes)
        raise Refusal(f"out's {name} must have dtype {kinds}, not {array.dtype}")
    if array.shape != shape:
        raise Refusal(f"out's {name} must have shape {shape}, not {array.shape}")
    flags = array.flags
    if not flags.c_contiguous:
        raise Refusal(f"out's {name} must be C-contiguous, as buffer[step] is, and it has strides {array.strides}")
    if not (flags.writeable and flags.aligned):
        raise Refusal(f"out's {name} is {'not aligned for its dtype' if flags.writeable else 'read-only'}")
    return array if type(array) is np.ndarray and array.dtype == dtypes[0] else array.view(dtypes[0], np.ndarray)


def checked_out(out: object, n: int, sizes: Sizes, packed: bool, state: NDArray[Any]) -> tuple[Any, Masks]:
    """The caller's two arrays, as kernels take them."""
    if not isinstance(out, tuple | list) or len(out) != 2:
        raise Refusal(f"out must be a pair of arrays, (observation, mask), not {brief(out)}")
    width, dtype = (sizes.packed, np.uint8) if packed else (sizes.observation, np.float32)
    observations = _buffer("observation", out[0], (n, width), dtype)
    masks = _buffer("mask", out[1], (n, sizes.actions), np.int8, np.bool_)
    if np.may_share_memory(observations, masks):
        raise Refusal("out's observation and mask overlap in memory")
    if np.may_share_memory(observations, state) or np.may_share_memory(masks, state):
        raise Refusal("out overlaps the games themselves in memory")
    return observations, masks
