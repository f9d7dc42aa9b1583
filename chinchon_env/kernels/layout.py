"""Where everything is in an action and in an observation."""

from .deck import CARDS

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
