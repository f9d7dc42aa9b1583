"""What our network is shown of a decision, with the name and the meaning of every feature.

Deadwood is in 32nds, as in an observation, and scores are in 64ths of a match to 100. To draw, the up-card counts as
held. A triple is three natural cards that make a meld. A card is unseen if it is in the stock or hidden in their hand.
A wild ace counts as a joker. Where the deck has 8s and 9s, they share the jack's place in a list of ranks. A hand of
fewer than seven leaves the features of the last cards at zero. So one network's weights fit any rules.

Features are only ever added at the end, so that an older network still loads, with zeros for their weights.
"""

from typing import Any, TypeAlias

import numpy as np

from chinchon_env.kernels.deck import CHOICES, PLAYERS, RANKS
from chinchon_env.kernels.layout import CARD_PLANES, DISCARD, PLANES

Record: TypeAlias = Any

STEPS = (-2, -1, 1, 2)  # from a card to its neighbours in suit
MARKS = ("held", "melded", "unseen", "theirs", "unwanted")  # unwanted: they discarded it or passed it over
SCORE_STEPS = (60, 80, 90, 95)
SCORE_BOUND = 8.0  # no score feature goes beyond this

# What the hand that a card's discard leaves may come to, after one more draw and the best discard. Each is a mean over
# the unseen cards, but the last, and is multiplied by the number here. Higher is better.
AHEAD = {
    "deadwood": -1 / 32,
    "closes": 2,
    "is_clean": 4,
    "nearly_out": 1 / 8,  # its points below NEARLY_OUT
    "stays_in": 1,  # my score with that deadwood is within the limit
    "gain": 1 / 8,  # the deadwood that the draw saves
    "dear_gain": 1 / 48,  # the same times a natural's points, since dear cards also come from the pile
    "long_run": 1 / 4,  # how much nearer than FAR_FROM_RUN cards it is now to a Chinchón, with a joker or without
}
NEARLY_OUT, FAR_FROM_RUN = 16, 4
STRESS, MOST_BEHIND = 4, 2

# A packed observation, by name. Features are made from this alone, so they can't tell what the mover does not see.
SEEN = np.dtype(
    [
        *((plane, "i8") for plane in PLANES[:CARD_PLANES]),
        ("without", "i2", CHOICES),
        ("scores", "i4", PLAYERS),
        *((name, "u1") for name in ("flags", "stock")),
        *((name, "i2") for name in ("turn", "deadwood", "deadwood_if_taken")),
    ],
    align=True,
)


def floats(*fields: str | tuple[str, int | tuple[int, ...]]) -> np.dtype[Any]:
    return np.dtype([(field, "f4") if isinstance(field, str) else (field[0], "f4", field[1]) for field in fields])


# One of the eight cards. It is never described by its suit, so what is learnt about one card holds for all four.
CARD = floats(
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
    ("ahead", len(AHEAD)),
    ("behind", len(AHEAD)),  # how far each is below the best among the cards, times STRESS, up to MOST_BEHIND
)

# The position as a whole.
TABLE = floats(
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

CARD_FEATURES, TABLE_FEATURES = CARD.itemsize // 4, TABLE.itemsize // 4
IS_UP_CARD, EXTRA_DEADWOOD = range(2)  # the two card features that the network also uses directly

# A decision has at most these options: the two draws, then the discard of each of the eight cards, then each close.
OPTIONS = DISCARD + 2 * CHOICES
FIRST_DISCARD, FIRST_CLOSE = DISCARD, DISCARD + CHOICES
CERTAIN = 1e3  # added to the logit of a move that wins the match, which leaves the others no probability
