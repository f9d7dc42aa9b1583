"""What a rollout holds for each decision, beside the features of `chinchon_agents.network`, and in their units."""

import numpy as np

from chinchon_agents.network.kernels.records import OPTIONS, floats
from chinchon_env.kernels.deck import PLAYERS, RANKS, WIDE_CARDS

NEARLY_OUT = (8, 12, 16, 24)  # points of deadwood

# What only the critic is told. "Next" is a mean over the cards that are truly in the stock.
HIDDEN = floats(
    ("their_ranks", RANKS),
    "their_jokers",
    "their_deadwood",
    ("they_are_nearly_out", len(NEARLY_OUT)),
    "their_melded",
    "they_can_close",
    "they_stay_in",
    "their_room",
    "their_outs",
    "their_layoffs",  # what their loose cards that extend my triples cost
    "my_layoffs",
    "my_cards_they_want",  # loose cards of mine that make a triple in their hand
    ("their_next", 4),  # the first four of LUCK after `one`
    ("my_next", 4),  # while I am drawing
)

# A card from the stock, less the mean of the cards in it. The critic gives a weight for each: their sum is the luck.
LUCK = floats(
    "one",  # always 1, so that its weight is the critic's value
    "gain",
    "closes",
    "clean",
    "completes",  # it makes a triple
    "joker",
    "nearly_out",
    "stays_in",
    "closing_deadwood",
    "new_meld",  # it makes a triple with two loose cards
    "loose_partners",
    "points",
    "their_gain",  # these four are what it would do for the other seat, if it is of no use to the drawer
    "they_close",
    "they_are_clean",
    "completes_theirs",
)
HIDDEN_FEATURES, LUCK_FEATURES = HIDDEN.itemsize // 4, LUCK.itemsize // 4
NOT_OFFERED = -1

DECISION = np.dtype(
    [
        ("actions", "i1", OPTIONS),  # that each option stands for, or NOT_OFFERED
        ("seat", "i1"),
        ("certain", "?"),  # the options on offer all win the match at once
        ("scores", "f4", 3),
        # What the network made of it.
        ("logits", "f4", OPTIONS),
        ("critic", "f4", LUCK_FEATURES),  # the lead that the cards give over the odds, then the weights of the luck
        ("chances", "f4", OPTIONS),
        ("option", "i1"),
        ("action", "i1"),
        ("log_chance", "f4"),
        # What came of it.
        ("ended_round", "?"),
        ("ended_match", "?"),
        ("result", "f4"),  # the mover's, if the match ended
        ("next_scores", "f4", 3),
        ("odds_gained", "f4", PLAYERS),  # over the round that ended, by seat
        # What there is to learn.
        ("learned", "?"),
        ("weight", "f4"),  # how many decisions it stands for
        ("advantage", "f4"),
        ("critic_target", "f4"),  # with the luck of this draw in it
        ("lead_target", "f4"),  # without
    ],
    align=True,
)

# What one seat's hand could become. It holds until that hand changes.
PROSPECTS = np.dtype(
    [
        ("hand", "i8"),
        ("foreseen", "i8"),  # the cards that have been worked out, as bits
        ("deadwood", "i8", WIDE_CARDS),  # after drawing that card, and the best discard
    ],
    align=True,
)
