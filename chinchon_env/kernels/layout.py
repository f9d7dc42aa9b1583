"""Where everything is in an action and in an observation.

There are two layouts, which differ in how many cards a plane and a list of actions have: `NARROW` for any deck
without 8s and 9s, and `WIDE` for one with them.
"""

from typing import Any, NamedTuple

from ..plumbing import Refusal
from .deck import CARDS, CHOICES, WIDE_CARDS, WIDE_RANKS

ENV_ID = "chinchon-v0"  # which changes if anything here does

DRAW_STOCK, TAKE_UP_CARD = 0, 1
DISCARD = 2  # + card. The closes follow

PLANES = (
    "hand",
    "up_card",
    "pile",
    "their_known",
    "my_known",
    "their_discards",
    "their_passes",
    "my_discards",
    "my_passes",
    "deadwood_without",
)
(
    HAND,
    UP_CARD,
    PILE,
    THEIR_KNOWN,
    MY_KNOWN,
    THEIR_DISCARDS,
    THEIR_PASSES,
    MY_DISCARDS,
    MY_PASSES,
    DEADWOOD_WITHOUT,
) = range(len(PLANES))

SCALARS = (
    "to_draw",
    "to_discard",
    "moved_first",
    "stock",
    "turn",
    "my_score",
    "their_score",
    "deadwood",
    "deadwood_if_taken",
)
(
    TO_DRAW,
    TO_DISCARD,
    MOVED_FIRST,
    STOCK,
    TURN,
    MY_SCORE,
    THEIR_SCORE,
    DEADWOOD,
    DEADWOOD_IF_TAKEN,
) = range(-len(SCALARS), 0)  # from the end, so the same in both layouts

# Powers of two, so that every value decodes exactly.
SCALE = 32
SCORE_SCALE = 64

# A packed observation is little-endian 64-bit words. The first nine are the planes of cards, each as a hand's bits.
CARD_PLANES = len(PLANES) - 1
FIELD_BITS = 16
FIELDS = 64 // FIELD_BITS  # in a word, lowest first
WITHOUT_WORD = CARD_PLANES  # and the next: a field for each card of the hand, lowest card first, or zeros
SCORES_WORD = WITHOUT_WORD + CHOICES // FIELDS  # mine, then theirs, as signed 32-bit numbers
TABLE_WORD = SCORES_WORD + 1  # the fields: flags + 256 * stock, turn, deadwood, deadwood_if_taken
CHECK_WORD = TABLE_WORD + 1  # CHECK_START, plus each word before this times its factor, modulo 2**64
WIDE_WORD = CHECK_WORD + 1  # only a wide row has this. It is WIDE_CARDS, which is also added to the checksum
DRAW_FLAG, DISCARD_FLAG, FIRST_FLAG = 1, 2, 4  # to_draw, to_discard, moved_first
CHECK_START = 0x43484E43484F4E31  # so that a row of zeros fails
# The factors are odd, so any change within one word changes the sum.
CHECK_FACTORS = tuple(pow(0x9E3779B97F4A7C15, word + 1, 1 << 63) for word in range(CHECK_WORD))


class Sizes(NamedTuple):
    cards: int
    close: int  # + card: the action that discards it and closes
    actions: int
    observation: int
    packed: int  # bytes
    example: str  # the name of rules that have this layout

    def __reduce__(self) -> str:
        """A copy or a pickle is the same object, as layouts are told apart by `is`."""
        return "WIDE" if self.cards == WIDE_CARDS else "NARROW"


NARROW, WIDE = (
    Sizes(cards, DISCARD + cards, DISCARD + 2 * cards, len(PLANES) * cards + len(SCALARS), 8 * words, example)
    for cards, words, example in ((CARDS, CHECK_WORD + 1, "standard"), (WIDE_CARDS, WIDE_WORD + 1, "argentina"))
)


def sizes_of(rules: Any) -> Sizes:
    return WIDE if rules.ranks == WIDE_RANKS else NARROW


def sizes_by(shape: Any) -> Sizes:
    """The layout of observations, masks or packed rows of this shape. Of any other it is the narrow one."""
    return WIDE if len(shape) and shape[-1] in (WIDE.observation, WIDE.actions, WIDE.packed) else NARROW


def check_layout(what: str, own: Sizes, needed: Sizes) -> None:
    """Refuse something of one layout that is given to the other."""
    if own != needed:
        decks = {NARROW: "a deck without 8s and 9s", WIDE: "a deck with 8s and 9s (ranks=12, as in argentina)"}
        raise Refusal(
            f"{what} is for {decks[own]}, with observations of {own.observation} numbers, "
            f"and cannot serve {decks[needed]}, with {needed.observation}: give the same rules to both"
        )


def plane_of(observations: Any, plane: int) -> Any:
    """A view of one plane of an observation, or of several, in an array or a tensor."""
    cards = sizes_by(observations.shape).cards
    return observations[..., plane * cards : (plane + 1) * cards]
