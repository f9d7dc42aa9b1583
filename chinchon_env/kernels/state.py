"""The two records that kernels work on: one game, and the rules in force."""

from typing import Any, TypeAlias

import numpy as np

from .deck import CHOICES, PLAYERS, UNDEALT, WIDE_CARDS, WIDE_RANKS

Game: TypeAlias = Any  # one GAME record
RuleRecord: TypeAlias = Any  # one RULES record
Array: TypeAlias = Any

NOBODY = NO_FAULT = -1
DRAWING, DISCARDING, OVER = range(3)  # a game's phase
KINDS = ("", "chinchon", "joker_chinchon", "clean", "standard", "stalemate")
NO_ROUND, CHINCHON, JOKER_CHINCHON, CLEAN, STANDARD, STALEMATE = range(len(KINDS))
FORFEITS = ("illegal", "late", "error", "death")  # the faults by which a match can be lost

GAME = np.dtype(
    [
        # The round. Sets of cards are bits, by seat. What decides an action's legality comes first, close together.
        ("hands", "i8", PLAYERS),
        ("deadwood", "i2", PLAYERS),  # of one who is to discard: after the best discard
        # The mover's deadwood after each discard, lowest card first. While drawing, the up-card counts as held.
        # The places that a small hand leaves are zeros.
        ("without", "i2", CHOICES),
        ("best_without", "i2"),
        ("turn", "i2"),
        ("phase", "i1"),
        ("mover", "i1"),
        ("first", "i1"),
        ("stock_size", "i1"),
        ("pile_size", "i1"),
        ("last_action", "i1"),  # in this round, or NO_CARD
        ("last_taken", "i1"),
        ("known", "i8", PLAYERS),  # cards in that hand that the other seat knows of
        ("discards", "i8", PLAYERS),
        ("passes", "i8", PLAYERS),
        ("pile_cards", "i8"),
        ("stock", "i1", UNDEALT),  # bottom card first
        ("pile", "i1", UNDEALT),
        # The match.
        ("winner", "i1"),
        ("truncated", "?"),
        ("kind", "i1"),  # this and the next are of the last round, and stand here to fill a gap
        ("closer", "i1"),
        ("round", "i2"),  # rounds finished
        ("reshuffles", "i2"),  # in this round
        ("scores", "i4", PLAYERS),
        ("seed", "u8"),
        ("match", "i8"),
        ("next_match", "i8"),
        # The last round's showdown.
        ("shown", "i8", PLAYERS),
        ("points", "i2", PLAYERS),
        ("laid_off", "i2"),
        ("turns", "i2"),
    ],
    align=True,
)

# Of a game that was set up in mid-round: which cards were given, for each hand or for it to draw. The others were dealt
# evenly, as no play leaves them.
PLACED = np.dtype([("hands", "i8", PLAYERS), ("open_stock", "i8")])  # the second counts from the bottom of the stock
ALL_PLACED = np.array(((-1, -1), 0), PLACED)

NO_BIT = 64  # what `lowest` finds in an empty hand
_BITS = NO_BIT + 1

RULES = np.dtype(
    [
        ("jokers", "i8"),
        ("wilds", "i8"),  # the jokers, or the wild ace
        ("ranks", "i8"),
        ("hand_size", "i8"),
        ("close_threshold", "i8"),
        ("max_loose", "i8"),
        ("clean_points", "i8"),
        ("joker_chinchon_points", "i8"),
        ("chinchon_points", "i8"),
        ("score_limit", "i8"),
        ("out_above", "i8"),  # the same, unless nobody can be out
        ("max_turns", "i8"),
        ("max_rounds", "i8"),  # or `rounds`
        ("min_score", "i8"),
        ("max_score", "i8"),
        ("deck", "i8"),  # as a hand
        ("deck_size", "i8"),
        ("close", "i8"),  # this and the next are the layout's
        ("actions", "i8"),
        ("layoffs", "?"),
        ("first_turn_close", "?"),
        ("chinchon_wins", "?"),
        ("fixed_rounds", "?"),
        ("one_round", "?"),  # episode="round"
        ("pay_points", "?"),  # reward="points"
        # The rest is for cards that are lined up: see `line.py`.
        ("in_line", "?"),  # whether a hand is so already
        ("in_place", "?"),  # and has the standard size too
        ("stride", "i8"),  # from a suit to the next
        ("aces", "i8"),
        ("below_top", "i8"),  # the cards that have one above them in their suit
        ("two_below_top", "i8"),
        ("naturals", "i8"),  # those that the deck has
        ("card_points", "i8", WIDE_CARDS),  # by card, as is the next
        ("spots", "i8", WIDE_CARDS),
        ("lined_bits", "i8", _BITS),  # by a hand's bit
        ("hand_bits", "i8", _BITS),  # by spot, as are the next four
        ("spot_points", "i8", _BITS),  # NO_BIT's are so far below zero that it is never the best discard
        ("suit_of", "i8", _BITS),  # all cards of a natural's suit
        ("rank_of", "i8", _BITS),
        ("suit_number", "u1", _BITS),
        ("suit_points", "i2", 1 << WIDE_RANKS),  # of any cards of one suit
        # The points of the best meld that a joker completes: in the cards of one suit, and in the ranks of some pairs.
        ("run_points", "i2", 1 << WIDE_RANKS),
        ("set_points", "i2", 1 << WIDE_RANKS),
    ],
    align=True,
)
