"""Playing a list of actions again, and keeping the game as it stood before each."""

from .deck import DECK_SIZE, JOKER, PLAYERS, WIDE_CARDS, alone, join
from .jit import entry, kernel
from .layout import DRAW_STOCK
from .machine import get_word, put_word, scratch, wide
from .play import advance, card_moved, closing_discards, is_legal, lay_out, play, reshuffle
from .state import DISCARDING, DRAWING, NO_ROUND, NOBODY, OVER, Array, Game, RuleRecord

# A script is a match's rounds as bytes. Each starts with these 64-bit words. Those before FIRST are the sizes of the
# parts that follow them: cards, from the top, and actions. Each reshuffle's cards end in END.
HAND, OTHER_HAND, UP_CARD, STOCK, RESTOCKS, MOVES, FIRST, KIND, POINTS = range(9)
SCORES = POINTS + PLAYERS
HEADING = SCORES + PLAYERS
END = 255
_COMMA = ord(",")
VALUE, NO_VALUE = 128, -(1 << 15)  # a node of a trie has the next for each ASCII character, and then this column
SOUND, MATCH_OVER, ROUND_NOT_OVER, WRONG_FIRST, WRONG_HANDS, WRONG_DECK = range(6)
ILLEGAL, ROUND_ALREADY_OVER, WRONG_RESHUFFLE, WRONG_ENDING = range(WRONG_DECK + 1, WRONG_DECK + 5)


@entry
def trace(positions: Array, actions: Array, rule_array: Array) -> None:
    """From `positions[0]`, play legal actions on the game's own deals. There is one more position than actions."""
    for i, action in enumerate(actions):
        positions[i + 1] = positions[i]
        advance(positions[i + 1], action, rule_array[0])


@entry
def list_moves(positions: Array, moves: Array, rule_array: Array) -> None:
    """Write the action and its card for the first moves of a round that goes on after them."""
    for i in range(len(moves)):
        after = positions[i + 1]
        moves[i, 0], moves[i, 1] = after.last_action, card_moved(after, after.last_action, rule_array[0])


@entry
def find_closers(positions: Array, rule_array: Array, may_close: Array) -> None:
    for i, game in enumerate(positions):
        may_close[i] = game.phase == DISCARDING and closing_discards(game, game.hands[game.mover], rule_array[0]) != 0


@kernel
def _restock(game: Game, order: Array) -> bool:
    """Reshuffle into a recorded order, top card first, and return whether those are the pile's cards."""
    reshuffle(game)
    if len(order) <= game.stock_size or order[game.stock_size] != END:
        return False
    surplus = scratch(WIDE_CARDS)
    for card in range(WIDE_CARDS):
        surplus[card] = 0
    for place in range(game.stock_size):
        surplus[game.stock[place]] += 1
        if order[game.stock_size - 1 - place] == END:
            return False
        game.stock[place] = order[game.stock_size - 1 - place]
        surplus[game.stock[place]] -= 1
    wrong = 0
    for card in range(WIDE_CARDS):
        wrong += surplus[card] != 0
    return wrong == 0


@kernel
def _deal_again(game: Game, dealt: Array, rules: RuleRecord) -> bool:
    """Lay recorded cards out, and return whether they are the deck."""
    if len(dealt) != rules.deck_size:
        return False
    deck, cards = scratch(DECK_SIZE), 0
    for place in range(len(dealt)):
        deck[place] = dealt[len(dealt) - 1 - place]
        cards = join(cards, alone(deck[place])) if deck[place] == JOKER else cards | alone(deck[place])
    if cards != rules.deck:
        return False
    lay_out(game, deck, rules)
    return True


@kernel
def _replay_round(positions: Array, script: Array, rules: RuleRecord) -> tuple[int, int, int]:
    """Deal a round on `positions[0]` and play it. Returns its fault, and the moves and the bytes that were used."""
    game, start = positions[0], 8 * HEADING
    for part in range(RESTOCKS):
        start += get_word(script, part)
    if game.first != get_word(script, FIRST):
        return WRONG_FIRST, 0, 0
    if get_word(script, HAND) != rules.hand_size or get_word(script, OTHER_HAND) != rules.hand_size:
        return WRONG_HANDS, 0, 0
    if not _deal_again(game, script[8 * HEADING : start], rules):
        return WRONG_DECK, 0, 0
    moves, restocks, ended = get_word(script, MOVES), script[start : start + get_word(script, RESTOCKS)], False
    start += len(restocks)
    for i in range(moves):
        action = wide(script[start + i])
        if ended or not is_legal(game, action, rules):
            return ROUND_ALREADY_OVER if ended else ILLEGAL, i, 0
        positions[i + 1] = game
        game = positions[i + 1]
        if game.phase == DRAWING and action == DRAW_STOCK and game.stock_size == 0:
            if not _restock(game, restocks):
                return WRONG_RESHUFFLE, i, 0
            restocks = restocks[game.stock_size + 1 :]
        ended = play(game, action, rules)
    if len(restocks):
        return WRONG_RESHUFFLE, moves, 0
    wrong = get_word(script, KIND) != (game.kind if ended else NO_ROUND)
    for seat in range(PLAYERS if ended else 0):
        wrong |= game.points[seat] != get_word(script, POINTS + seat)
        wrong |= game.scores[seat] != get_word(script, SCORES + seat)
    return WRONG_ENDING if wrong else SOUND, moves, start + moves


@entry
def replay_match(positions: Array, script: Array, rule_array: Array) -> tuple[int, int, int, int]:
    """Write each round's game before every action and after the last. `positions[0]` comes in as zeros.

    Returns the first fault, with the rounds and that round's moves before it, and the last position written.
    """
    positions[0].first, positions[0].closer, positions[0].winner = get_word(script, FIRST), NOBODY, NOBODY
    rounds = at = 0
    while True:
        fault, moves, used = _replay_round(positions[at:], script, rule_array[0])
        at, script = at + moves, script[used:]
        if fault != SOUND or not len(script):
            return fault, rounds, moves, at
        rounds += 1
        if positions[at].phase == OVER or positions[at].round != rounds:
            return MATCH_OVER if positions[at].phase == OVER else ROUND_NOT_OVER, rounds, 0, at
        positions[at + 1] = positions[at]
        at += 1


@entry
def transcribe(text: Array, at: int, steps: Array, trie: Array, script: Array) -> tuple[int, int]:
    """Write the script of rounds that start at `text[at]`. Returns its size and where they end, or (0, 0).

    Each step reads one of the names under a root of the trie into a word; or if it has a separator, a list of them
    into a part. The text is ASCII, and ends in a character that no name has.
    """
    size = 0
    while True:
        heading, size = script[size:], size + 8 * HEADING
        for step in range(len(steps)):
            root, separator, word, start = steps[step, 0], steps[step, 1], steps[step, 2], size
            while True:
                node = root
                while trie[node, text[at]]:
                    node, at = trie[node, text[at]], at + 1
                if trie[node, VALUE] == NO_VALUE:
                    return 0, 0
                if separator:
                    script[size], size = trie[node, VALUE], size + 1
                if not separator or text[at] != separator:
                    break
                at += 1
            put_word(heading, word, size - start if separator else trie[node, VALUE])
        if text[at] != _COMMA:
            return size, at
        at += 1
