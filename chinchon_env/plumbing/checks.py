"""Checks of plain arguments."""

import numbers
import reprlib
from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Scalar = TypeVar("Scalar", bound=np.generic)

_brief = reprlib.Repr()
_brief.maxstring = _brief.maxother = 80


class Refusal(ValueError):
    """Input that we turn down, with its cause. A command shows it as one line; any other error keeps its traceback."""


def brief(value: object) -> str:
    """A user's value as it goes into a message: short, quoted, and with control characters escaped."""
    if isinstance(value, int) and value.bit_length() > 128:
        return "a number of over 38 digits"
    return _brief.repr(value)


def printable(text: str) -> str:
    """A user's text with whatever a terminal would act on spelled out."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def in_words(number: int) -> str:
    """Of a number from 0 to 10."""
    return ("no", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")[number]


def whole_number(name: str, value: object, low: int, high: int) -> int:
    if type(value) is int and low <= value <= high:
        return value
    if isinstance(value, bool) or not isinstance(value, int | numbers.Integral):
        raise Refusal(f"{name} must be a whole number, not {brief(value)}")
    if not low <= int(value) <= high:
        raise Refusal(f"{name} must be from {low:,} to {high:,}, not {brief(int(value))}")
    return int(value)


def real_number(name: str, value: object, low: float, high: float) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float | np.number) or not low <= value <= high:
        raise Refusal(f"{name} must be a number from {low:g} to {high:g}, not {brief(value)}")
    return float(value)


def one_of(name: str, value: Any, choices: Sequence[Any]) -> None:
    for choice in choices:
        if isinstance(value, type(choice)) and value == choice:
            return
    raise Refusal(f"{name} must be one of {', '.join(map(repr, choices))}, not {brief(value)}")


def as_array(name: str, values: object) -> NDArray[Any]:
    try:
        return np.asarray(values)
    except (ValueError, TypeError, RuntimeError) as error:  # ragged lists, and tensors that won't be converted
        raise Refusal(f"{name} cannot be read as an array: {error}") from None


def integers(name: str, values: object, size: int) -> NDArray[np.int64]:
    """A private copy of `size` integers, as kernels take them."""
    array = as_array(name, values)
    if array.dtype.kind not in "iu" and array.size:
        raise Refusal(f"{name} must be integers, not {array.dtype}: {brief(values)}")
    if array.shape != (size,):
        raise Refusal(f"{name} must have shape ({size},), not {array.shape}")
    return array.astype(np.int64)


def float_rows(name: str, values: object, width: int) -> NDArray[np.float32]:
    """Rows of numbers as kernels take them. One row alone becomes a batch of one."""
    rows = as_array(name, values)
    if rows.dtype.kind not in "fiu" or rows.ndim not in (1, 2) or rows.shape[-1] != width:
        raise Refusal(f"{name} must be numbers of shape (n, {width}), not {rows.dtype} of {rows.shape}")
    return plain(rows.reshape(-1, width), np.float32)


def plain(array: NDArray[Any], dtype: type[Scalar]) -> NDArray[Scalar]:
    """The array as the one type that its kernel is compiled for, copied only if it has to be."""
    return np.require(array, dtype, ["C", "A", "W", "E"])
