"""Where everything is in an action and in an observation."""

from .deck import CARDS, CHOICES

ENV_ID = "chinchon-v0"  # which changes if anything here does

DRAW_STOCK, TAKE_UP_CARD = 0, 1
DISCARD = 2  # + card
CLOSE = DISCARD + CARDS  # + card
ACTIONS = CLOSE + CARDS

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
) = range(0, len(PLANES) * CARDS, CARDS)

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
OBSERVATION_SIZE = len(PLANES) * CARDS + len(SCALARS)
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
) = range(len(PLANES) * CARDS, OBSERVATION_SIZE)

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
PACKED_WORDS = CHECK_WORD + 1
PACKED_SIZE = 8 * PACKED_WORDS  # bytes
DRAW_FLAG, DISCARD_FLAG, FIRST_FLAG = 1, 2, 4  # to_draw, to_discard, moved_first
CHECK_START = 0x43484E43484F4E31  # so that a row of zeros fails
# The factors are odd, so any change within one word changes the sum.
CHECK_FACTORS = tuple(pow(0x9E3779B97F4A7C15, word + 1, 1 << 63) for word in range(CHECK_WORD))
