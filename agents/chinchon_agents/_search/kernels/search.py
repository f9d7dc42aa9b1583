"""How `search` chooses: guess the hidden cards many times, and play each candidate action out on every guess.

Three things make this beat `lookahead` rather than merely exploit one opponent. Guesses follow what the opponent took,
discarded and passed over. A playout is scored by the chance of winning the match. And `lookahead`'s choice stands
unless the playouts clearly prefer another.

A guess is a few swaps away from the one before it, so the two are alike. Guesses are therefore taken in turn from
several chains that owe each other nothing, and every error comes from how far the chains disagree.
"""

import math

import numpy as np

from chinchon_env.kernels import layout
from chinchon_env.kernels.chance import below, branch, shuffle
from chinchon_env.kernels.deck import CHOICES, JOKER, NATURALS, PLAYERS, join, list_cards
from chinchon_env.kernels.guess import deal_hidden, rebuild
from chinchon_env.kernels.jit import entry, kernel
from chinchon_env.kernels.machine import count, lowest, scratch
from chinchon_env.kernels.melds import best_melds, points_of, weigh_discards
from chinchon_env.kernels.play import is_legal
from chinchon_env.kernels.possible import ME, SOUND, THEM, unseen_cards
from chinchon_env.kernels.state import OVER, Array, Game, RuleRecord

from ..._players.kernels.baselines import RULED_OUT, score_lookahead
from .playout import NO_ACTION, chinchon_action, play_out

MAX_CANDIDATES = 2 * CHOICES
DISCARD_CANDIDATES = 4
MARGIN = 4.0  # points; an action that lookahead puts further behind is not played out
CLEARLY = 0.7  # standard errors by which an action must beat lookahead's
HOPELESS = 2.0  # standard errors behind the leader at which an action is dropped
LOOK_EVERY = 32  # guesses

# How much less likely a hand is, as a logarithm, for each thing that it leaves unexplained.
FOR_NOT_CLOSING = 4.0
FOR_A_POINT_DISCARDED, FOR_A_POINT_PASSED, FOR_A_POINT_TAKEN = 0.25, 0.25, 0.1
FREE_POINTS_PASSED = 3
MAX_CLUES = 12
CHAINS = 16
FIRST_SWAPS, SWAPS = 40, 4
_FINE = 1 << 20


@kernel
def _implausibility(game: Game, hand: int, rules: RuleRecord) -> float:
    """How badly a hand explains the opponent's play so far. It stands in for the hands held earlier in the round."""
    deadwood, first, second = best_melds(hand, rules)
    could_have_closed = game.turn > (0 if rules.first_turn_close else PLAYERS)
    cost = FOR_NOT_CLOSING if could_have_closed and deadwood <= rules.close_threshold else 0.0
    if count(game.known[THEM]) >= CHOICES - 2:
        return cost
    cost += FOR_A_POINT_TAKEN * points_of(game.known[THEM] & NATURALS & ~(first | second), rules)
    without = scratch(CHOICES)
    clues = (game.discards[THEM] | game.passes[THEM]) & NATURALS & ~hand
    for _ in range(min(count(clues), MAX_CLUES)):
        card = clues & -clues
        clues ^= card
        gain = deadwood - weigh_discards(hand | card, without, rules)
        if card & game.discards[THEM]:
            cost += FOR_A_POINT_DISCARDED * gain
        else:
            cost += FOR_A_POINT_PASSED * max(gain - FREE_POINTS_PASSED, 0)
    return float(cost)


@kernel
def _their_hand(game: Game, hidden: Array, size: int) -> int:
    hand: int = game.known[THEM]
    for place in range(game.stock_size, size):
        hand = join(hand, 1 << hidden[place])
    return hand


@kernel
def _wander(game: Game, hidden: Array, size: int, swaps: int, stream: np.uint64, rules: RuleRecord) -> None:
    """Metropolis steps: swap a card of the guessed hand with one of the stock, and keep the swap if it is plausible."""
    cost = _implausibility(game, _their_hand(game, hidden, size), rules)
    for swap in range(swaps if 0 < game.stock_size < size else 0):
        stocked = below(stream, 3 * swap, game.stock_size)
        held = game.stock_size + below(stream, 3 * swap + 1, size - game.stock_size)
        hidden[stocked], hidden[held] = hidden[held], hidden[stocked]
        new_cost = _implausibility(game, _their_hand(game, hidden, size), rules)
        if below(stream, 3 * swap + 2, _FINE) < _FINE * math.exp(cost - new_cost):
            cost = new_cost
        else:
            hidden[stocked], hidden[held] = hidden[held], hidden[stocked]


@kernel
def _list_candidates(prior: Array, mask: Array, everything: bool, candidates: Array) -> int:
    """Write the actions worth playing out, in lookahead's order: the best close, and the best other actions."""
    found = plain = 0
    best_plain, closed = -math.inf, False
    while found < MAX_CANDIDATES:
        action = 0
        for other in range(layout.ACTIONS):
            action = other if prior[other] > prior[action] else action
        score, prior[action] = prior[action], -math.inf
        if score < RULED_OUT or not mask[action]:
            break
        if action >= layout.CLOSE:
            wanted, closed = not closed, True
        elif (
            action == layout.DISCARD + JOKER
        ):  # lookahead underrates a loose joker, so this must not crowd out the rest
            wanted = plain == 0
        else:
            best_plain, plain = max(best_plain, score), plain + 1
            wanted = plain <= DISCARD_CANDIDATES and score >= best_plain - MARGIN
        candidates[found] = action
        found += wanted or everything
    return found


@kernel
def _gap(chances: Array, one: int, other: int, guesses: int) -> tuple[float, float]:
    """The mean by which one candidate beats another on the same guesses, and its standard error."""
    chains, total, squares = min(CHAINS, guesses), 0.0, 0.0
    for chain in range(chains):
        difference, length = 0.0, 0
        for guess in range(chain, guesses, CHAINS):
            difference, length = difference + chances[one, guess] - chances[other, guess], length + 1
        total, squares = total + difference / length, squares + (difference / length) ** 2
    mean = total / chains
    return mean, math.sqrt(max(squares / chains - mean * mean, 0.0) / max(chains - 1, 1))


@kernel
def _leader(chances: Array, alive: int, guesses: int) -> int:
    """The best of the candidates whose bits are in `alive`. Candidate 0, lookahead's, has the benefit of the doubt."""
    leader, lead = int(lowest(alive)), 0.0
    reference = leader
    for candidate in range(reference + 1, MAX_CANDIDATES):
        if alive >> candidate & 1:
            mean, error = _gap(chances, candidate, reference, guesses)
            margin = mean - (CLEARLY * error if reference == 0 else 0.0)
            if margin > lead:
                leader, lead = candidate, margin
    return leader


@kernel
def _drop_hopeless(chances: Array, alive: int, guesses: int) -> int:
    leader = _leader(chances, alive, guesses)
    for candidate in range(MAX_CANDIDATES):
        if alive >> candidate & 1 and candidate != leader:
            mean, error = _gap(chances, leader, candidate, guesses)
            if mean >= HOPELESS * error:
                alive ^= 1 << candidate
    return alive


@kernel
def _race(
    games: Array, chains: Array, candidates: Array, found: int, chances: Array, everything: bool, stream: np.uint64,
    table: Array, rules: RuleRecord,
) -> int:  # fmt: skip
    """Play the candidates out from guesses at `games[0]`, filling `chances`, and return the best one."""
    game = games[0]
    unseen = unseen_cards(game.hands[ME], game.pile_cards, game.known[THEM], rules)
    size, alive, guesses = count(unseen), (1 << found) - 1, 0
    while guesses < chances.shape[1] and (everything or count(alive) > 1):
        game.seed, hidden, lap = branch(stream, guesses + 1), chains[guesses % CHAINS], guesses // CHAINS
        if lap == 0:
            shuffle(hidden, list_cards(unseen, hidden), branch(game.seed, 2))
        _wander(game, hidden, size, SWAPS if lap else FIRST_SWAPS, branch(game.seed, 0), rules)
        shuffle(hidden, game.stock_size, branch(game.seed, 1))
        deal_hidden(game, hidden, size, rules)
        for candidate in range(found):
            if alive >> candidate & 1:
                games[1] = games[0]
                chances[candidate, guesses] = play_out(
                    games[1], candidates[candidate], (guesses + lap) % 2 == 0, table, rules
                )
        guesses += 1
        if guesses % LOOK_EVERY == 0 and guesses > LOOK_EVERY and not everything:
            alive = _drop_hopeless(chances, alive, guesses)
    return _leader(chances, alive, guesses)


@entry
def search(
    observations: Array, masks: Array, streams: Array, everything: bool, round: int, table: Array, rule_array: Array,
    games: Array, chains: Array, prior: Array, candidates: Array, chances: Array, actions: Array,
) -> None:  # fmt: skip
    """Choose an action for each row. `games`, `chains`, `prior`, `candidates` and `chances` are room to work in.

    With `everything`, every legal action is played out on every guess, and the last row's work is left to be read.
    """
    rules = rule_array[0]
    for i in range(len(actions)):
        score_lookahead(observations[i], masks[i], prior, rules)
        candidates[0] = 0
        joker_offered = masks[i, layout.TAKE_UP_CARD] != 0 and observations[i, layout.UP_CARD + JOKER] != 0
        found = _list_candidates(prior, masks[i], everything or joker_offered, candidates)
        actions[i] = candidates[0]
        # Under other rules than these an observation may fit no game, and lookahead's choice stands.
        if found > (0 if everything else 1) and rebuild(observations[i], games[0], streams[i], rules) == SOUND:
            games[0].round = round - 1
            playable = games[0].phase != OVER and games[0].mover == ME
            for candidate in range(found):
                playable &= is_legal(games[0], candidates[candidate], rules)
            if playable:
                best = _race(games, chains, candidates, found, chances, everything, streams[i], table, rules)
                winning = chinchon_action(games[0])
                actions[i] = winning if winning != NO_ACTION and masks[i, winning] else candidates[best]
