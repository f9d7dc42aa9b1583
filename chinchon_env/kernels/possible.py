"""Whether a position can occur, and if not, why."""

from .deck import (
    NATURALS,
    PLAYERS,
    SECOND_JOKER,
    jokers_in,
    less,
)
from .jit import kernel
from .machine import count
from .showdown import kind_of
from .state import CHINCHON, DISCARDING, OVER, Game, RuleRecord

# {size} is the size of a hand, and {drawn} that of one which has drawn.
FAULTS = (
    "",
    "a card is in two places or not in the deck, or there are more jokers than the deck has",
    "a hand must have {size} cards, or {drawn} for the player who is to discard",
    "the up-card must be the top of the pile, and the pile is empty only while its one card is held",
    "a known card is not in that hand, or the stock is empty and the hands are not wholly known",
    "the turn does not fit who moved first and who is to move, or is past the last turn",
    "the pile, the known cards, the discards or the passes cannot come from that many turns",
    "the scores are out of range, or have already decided the match",
    "a value is not one that the rules give for these cards",
    "the pile and the stock leave too few cards for the hands and the up-card",
    "their hand has bits that are no cards",
    "their hand must have {size} cards, or {drawn} if they are to discard",
    "their hand lacks a card that they are known to hold",
    "their hand has a card that is in the observer's hand or in the pile, or a joker too many",
    "their hand is a Chinchón, which would already have ended the round",
)
SOUND, DOUBLED, HAND_SIZES, PILE_TOP, KNOWN, TURN, HISTORY, SCORES, VALUES, CROWDED = range(10)
NOT_CARDS, THEIR_SIZE, LACKS_KNOWN, NOT_UNSEEN, ALREADY_WON = range(CROWDED + 1, len(FAULTS))
ME, THEM = range(PLAYERS)  # the observer is seat 0


@kernel
def unseen_cards(hand: int, pile: int, their_known: int, rules: RuleRecord) -> int:
    return less(less(less(rules.deck, hand), pile), their_known)


@kernel
def check_cards(game: Game, pile: int, top: int, their_size: int, rules: RuleRecord) -> int:
    mine, theirs = game.hands[ME], game.known[THEM]
    if (mine & pile | mine & theirs | pile & theirs | (mine | pile | theirs) & ~rules.deck) & NATURALS:
        return DOUBLED
    if jokers_in(mine) + jokers_in(pile) + jokers_in(theirs) > rules.jokers:
        return DOUBLED
    drawn = game.phase == DISCARDING
    if count(mine) - (drawn and game.mover == ME) != rules.hand_size or count(theirs) > their_size:
        return HAND_SIZES
    if their_size - (drawn and game.mover == THEM) != rules.hand_size:
        return HAND_SIZES
    if top & ~pile or count(top) != (pile != 0) or (pile == 0 and not (drawn and game.known[game.mover])):
        return PILE_TOP
    if game.known[ME] & ~mine or (game.stock_size == 0 and game.known[ME] != mine):
        return KNOWN
    return SOUND


@kernel
def check_history(game: Game, pile: int, rules: RuleRecord) -> int:
    """Bounds that hold however the round was played. A position may leave its history out, so none is from below."""
    drawn = game.phase == DISCARDING
    first_stock = rules.deck_size - PLAYERS * rules.hand_size - 1
    if not first_stock - game.turn - drawn <= game.stock_size <= first_stock:
        return HISTORY
    stock_ran_out = game.turn + drawn >= first_stock  # or may have
    seen = pile | game.known[ME] | game.known[THEM]
    for seat in range(PLAYERS):
        turns = (game.turn + (seat == game.first)) // PLAYERS
        draws = turns + (drawn and seat == game.mover)
        if (game.discards[seat] | game.passes[seat]) & (~rules.deck | SECOND_JOKER):
            return HISTORY
        if count(game.discards[seat]) > turns or count(game.passes[seat]) > draws:
            return HISTORY
        if not stock_ran_out and (count(game.known[seat]) > draws or game.passes[seat] & ~pile):
            return HISTORY
        if not stock_ran_out and game.discards[seat] & ~seen:
            return HISTORY
    return SOUND


@kernel
def scores_in_range(game: Game, rules: RuleRecord) -> bool:
    return bool(
        rules.min_score
        <= min(game.scores[ME], game.scores[THEM])
        <= max(game.scores[ME], game.scores[THEM])
        <= rules.max_score
    )


@kernel
def check_their_hand(game: Game, hand: int, size: int, rules: RuleRecord) -> int:
    """Whether the opponent can hold `hand`, given all that the observer sees."""
    if count(hand) != size:
        return THEIR_SIZE
    if game.known[THEM] & ~hand:
        return LACKS_KNOWN
    if less(hand, game.known[THEM]) & ~unseen_cards(game.hands[ME], game.pile_cards, game.known[THEM], rules):
        return NOT_UNSEEN
    return SOUND


@kernel
def kept_chinchon(game: Game, hand: int, rules: RuleRecord) -> bool:
    """Whether `hand` is a Chinchón that the opponent would have kept for a turn, which would have ended the round."""
    has_moved = game.phase != OVER and count(hand) == rules.hand_size and game.turn > (game.first == ME)
    return bool(has_moved and kind_of(hand, 0, rules) == CHINCHON)
