"""Checks of plain arguments, shared by all three packages."""

import hashlib
import numbers
import reprlib
import secrets
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Scalar = TypeVar("Scalar", bound=np.generic)

_brief = reprlib.Repr()
_brief.maxstring = _brief.maxother = 80


def brief(value: object) -> str:
    """A user's value as it goes into a message: short, quoted, and with control characters escaped."""
    if isinstance(value, int) and value.bit_length() > 128:
        return "a number of over 38 digits"
    return _brief.repr(value)


def printable(text: str) -> str:
    """A user's text with whatever a terminal would act on spelled out."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def whole_number(name: str, value: object, low: int, high: int) -> int:
    if isinstance(value, bool) or not isinstance(value, int | numbers.Integral):
        raise ValueError(f"{name} must be a whole number, not {brief(value)}")
    if not low <= int(value) <= high:
        raise ValueError(f"{name} must be from {low:,} to {high:,}, not {brief(int(value))}")
    return int(value)


def real_number(name: str, value: object, low: float, high: float) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float | np.number) or not low <= value <= high:
        raise ValueError(f"{name} must be a number from {low:g} to {high:g}, not {brief(value)}")
    return float(value)


def one_of(name: str, value: Any, choices: Sequence[Any]) -> None:
    if not any(isinstance(value, type(choice)) and value == choice for choice in choices):
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {brief(value)}")


def integers(name: str, values: object, size: int) -> NDArray[np.int64]:
    """A private copy of `size` integers, as kernels take them."""
    array = np.asarray(values)
    if array.dtype.kind not in "iu":
        raise ValueError(f"{name} must be integers, not {array.dtype}: {brief(values)}")
    if array.shape != (size,):
        raise ValueError(f"{name} must have shape ({size},), not {array.shape}")
    return array.astype(np.int64)


def plain(array: NDArray[Any], dtype: type[Scalar]) -> NDArray[Scalar]:
    """The array as the one type that its kernel is compiled for, copied only if it has to be."""
    return np.require(array, dtype, ["C", "A", "W", "E"])


def check_destination(path: Path) -> None:
    """Refuse a path that no file can be written to, before the work that would fill it."""
    if path.is_dir() or not path.parent.is_dir():
        raise ValueError(f"cannot write {path}: {'it is a folder' if path.is_dir() else 'its folder does not exist'}")


def check_seed(seed: object) -> int:
    """The seed as a number. None draws a fresh one."""
    return secrets.randbits(48) if seed is None else whole_number("seed", seed, 0, 2**128 - 1)


def derive_seed(seed: object, *purpose: object) -> int:
    """64 bits that depend on a seed and a purpose, and that say nothing about those of any other."""
    words = " ".join(map(str, (check_seed(seed), *purpose)))
    return int.from_bytes(hashlib.blake2b(words.encode(), digest_size=8).digest(), "little")
