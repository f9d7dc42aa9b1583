"""The two records that the value works with: its weights, and a workspace, as kernels allocate nothing."""

from typing import Any, TypeAlias

import numpy as np

from chinchon_env.kernels.deck import CARDS, CHOICES, PLAYERS

Weights: TypeAlias = Any  # one WEIGHTS record
Workspace: TypeAlias = Any  # one WORKSPACE record

STYLE_NAMES = ("greedy", "lookahead", "champion-1", "random")
STYLES = len(STYLE_NAMES)
TAKING, DISCARDING, CLOSING = KINDS_OF_MOVE = range(3)  # each has a network; drawing from the stock scores 0
MAX_MOVES = CHOICES + 1  # the discards, and closing
MOVE_FEATURES, MOVE_WIDTH = 24, 32
OUTLOOK_FEATURES, FIRST_WIDTH, SECOND_WIDTH = 88, 64, 32
SCORE_FEATURES = 6 + STYLES
ENDINGS = 8  # of a round, for each closer
MAX_LINES = 16

# A layer is (inputs + 1, outputs), and its last row is the bias.
WEIGHTS = np.dtype(
    [
        ("move_hidden", "f4", (len(KINDS_OF_MOVE), MOVE_FEATURES + 1, MOVE_WIDTH)),
        ("move_scores", "f4", (len(KINDS_OF_MOVE), MOVE_WIDTH + 1, STYLES)),
        ("outlook_first", "f4", (OUTLOOK_FEATURES + 1, FIRST_WIDTH)),
        ("outlook_second", "f4", (FIRST_WIDTH + 1, SECOND_WIDTH)),
        ("outlook_scores", "f4", (SECOND_WIDTH + 1, PLAYERS * ENDINGS)),
        ("match", "f4", SCORE_FEATURES),
    ],
    align=True,
)

WORKSPACE = np.dtype(
    [
        # What the match so far has shown.
        ("styles", "f8", (PLAYERS, STYLES)),  # how likely each seat is to play in each style
        ("edge", "f8", STYLES),  # seat 0's styles less seat 1's, as the round began
        ("endings", "f8", (PLAYERS, ENDINGS)),  # by closer: seat 0's chance of winning if the round ends so
        # The lines of play that are still to be followed.
        ("prospects", "i2", (MAX_LINES, PLAYERS, CARDS)),
        ("shares", "f8", MAX_LINES),  # how likely each is
        # The decision in hand.
        ("table", "i8", CARDS),  # see `foresee`
        ("moves", "i8", MAX_MOVES),
        ("move_features", "f4", (MAX_MOVES, MOVE_FEATURES)),
        ("chances", "f4", (MAX_MOVES, STYLES)),
        ("mixed", "f8", MAX_MOVES),  # `chances`, mixed by the mover's styles
        # The networks' layers.
        ("features", "f4", OUTLOOK_FEATURES),
        ("first", "f4", FIRST_WIDTH),
        ("second", "f4", SECOND_WIDTH),
    ],
    align=True,
)
