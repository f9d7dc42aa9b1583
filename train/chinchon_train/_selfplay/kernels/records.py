"""What a rollout holds for each decision, with the name and the meaning of every feature.

Deadwood is in 32nds, as in an observation, and scores are in 64ths of a match to 100. To draw, the up-card counts as
held. A triple is three natural cards that make a meld. A card is unseen if it is in the stock or hidden in their hand.
Features are only ever added at the end, so that an older network still loads, with zeros for their weights.
"""

from typing import Any, TypeAlias

import numpy as np

from chinchon_env.kernels.deck import CARDS, CHOICES, PLAYERS, RANKS
from chinchon_env.kernels.layout import DISCARD

Record: TypeAlias = Any

STEPS = (-2, -1, 1, 2)  # from a card to its neighbours in suit
MARKS = ("held", "melded", "unseen", "theirs", "unwanted")  # unwanted: they discarded it or passed it over
SCORE_STEPS = (60, 80, 90, 95)
SCORE_BOUND = 8.0  # no score feature goes beyond this
NEARLY_OUT = (8, 12, 16, 24)  # points of deadwood


def _floats(*fields: str | tuple[str, int | tuple[int, ...]]) -> np.dtype[Any]:
    return np.dtype([(field, "f4") if isinstance(field, str) else (field[0], "f4", field[1]) for field in fields])


# One of the eight cards. It is never described by its suit, so what is learnt about one card holds for all four.
CARD = _floats(
    "is_up_card",
    "extra_deadwood",  # if it is discarded, above that of the best discard
    "deadwood_without",
    "discard_closes",
    "discard_is_clean",
    "discard_nearly_closes",  # it leaves about twice what may close, at most
    "known_to_them",
    "melded",  # in a triple of my hand
    "outs",  # triples that it makes with a loose card and an unseen one
    "held_in_suit",
    "long_suit",  # cards of its suit and jokers, above four
    ("neighbours", (len(STEPS), len(MARKS))),
    ("same_rank", len(MARKS)),
    ("rank", RANKS + 1),  # the last is a joker's
    "points",
    "discard_keeps_me_in",  # my score with that deadwood is within the limit
    "room_without",  # and by how much
    "is_best_discard",
    "unwanted",
    "completes_theirs",  # triples that it makes with two of their known cards
    "suits_theirs",  # with one of those and an unseen one
    "suits_unseen",  # with two unseen ones
    "extensions",  # with a melded card and an unseen one, if it is melded itself
    "they_discarded_near",  # among its neighbours in suit
    "they_discarded_rank",
    "i_refused_near",  # I discarded them or passed them over, so they may think them safe
    "i_refused_rank",
    "held_three_away",
    "dearer_loose",  # loose cards of a higher rank
    "cheaper_loose_points",  # what those of a lower rank cost
    "loose_partners",  # loose cards that it is in a triple with
)

# The position as a whole.
TABLE = _floats(
    "drawing",
    ("scores", 3),  # mine, theirs, and whether I moved first: what `Odds` takes
    ("my_score_above", len(SCORE_STEPS)),
    ("their_score_above", len(SCORE_STEPS)),
    "turn",
    "stock",
    "deadwood",
    "deadwood_if_taken",
    "gain_if_taken",
    "can_close",
    "closes_if_taken",
    "clean_if_taken",
    "jokers",
    "unseen_jokers",
    "their_jokers",
    "their_known",
    "their_known_points",
    "their_mean_discard",
    "their_passes",
    "melded",
    "outs",  # unseen cards that make a triple with two loose ones
    "unseen",
    ("unseen_by_rank", RANKS),
    "my_room",  # the limit, less my score and my deadwood
    "i_stay_in",
    "i_stay_in_if_taken",
    "their_room",  # the limit less their score, up to 32
    "their_last_room",  # up to 8
    "extensions",  # unseen cards that make a triple with two melded ones
    "their_known_melded",
    "their_discards",
)

# What only the critic is told. "Next" is a mean over the cards that are truly in the stock.
HIDDEN = _floats(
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
LUCK = _floats(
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
CARD_FEATURES, TABLE_FEATURES, HIDDEN_FEATURES, LUCK_FEATURES = (f.itemsize // 4 for f in (CARD, TABLE, HIDDEN, LUCK))
IS_UP_CARD, EXTRA_DEADWOOD = range(2)  # the two card features that the network also uses directly

# A decision has at most these options: the two draws, then the discard of each of the eight cards, then each close.
OPTIONS = DISCARD + 2 * CHOICES
FIRST_DISCARD, FIRST_CLOSE = DISCARD, DISCARD + CHOICES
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

# What one seat's seven cards could become. It holds until that hand changes.
PROSPECTS = np.dtype(
    [
        ("hand", "i8"),
        ("foreseen", "i8"),  # the cards that have been worked out, as bits
        ("best_six", "i2"),  # the deadwood after the best discard
        ("deadwood", "i2", CARDS),  # after drawing that card, and the best discard
    ],
    align=True,
)
