"""Eight small numbers in one integer, a byte each, so that one operation serves all eight discards.

A lane holds 0 to 127. Its top bit is spare: it catches the borrow of a subtraction, which is how lanes are compared.
"""

from chinchon_env.kernels.jit import kernel

FULL = 127
EACH = 0x0101010101010101  # times a number, that number in every lane
_WIDTH = 8
_SPARE = ~(FULL * EACH)
_EVEN = 0x00FF00FF00FF00FF


@kernel
def in_lane(number: int, place: int) -> int:
    return number << _WIDTH * place


@kernel
def lane(lanes: int, place: int) -> int:
    return lanes >> _WIDTH * place & FULL


@kernel
def at_most(lanes: int, others: int) -> int:
    """1 in each lane that is no greater than the other's, and 0 in the rest."""
    return ((others | _SPARE) - lanes) >> _WIDTH - 1 & EACH


@kernel
def least(lanes: int, others: int) -> int:
    return others ^ (lanes ^ others) & at_most(lanes, others) * FULL


@kernel
def add_wide(sums: tuple[int, int], lanes: int) -> tuple[int, int]:
    """Add to sums that outgrow a byte: the even lanes and the odd ones are kept apart, in two bytes each."""
    return sums[0] + (lanes & _EVEN), sums[1] + (lanes >> _WIDTH & _EVEN)


@kernel
def wide_lane(sums: tuple[int, int], place: int) -> int:
    return sums[place & 1] >> _WIDTH * (place & ~1) & 0xFFFF
