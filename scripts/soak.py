"""Play a billion decisions with Numba's bounds checks on, over random rules and random, stalling and greedy play."""

import argparse
import os

from chinchon_env.kernels.terms import deck_of

os.environ["NUMBA_BOUNDSCHECK"] = "1"

import numba
import numpy as np
import psutil

import chinchon_agents as ca
import chinchon_env as ce
from chinchon_env._core.layout import observation_space
from chinchon_env._core.rules import LIMITS
from chinchon_env.kernels import state_of

GAMES = 1024
MEMORY_GROWTH = 50 << 20  # bytes that the process may grow by once it is warm


def random_rules(generator):
    """Usual values mostly, and now and then either end of what `Rules` allows."""

    def pick(name, low, high):
        return int(generator.choice(LIMITS[name]) if generator.random() < 0.15 else generator.integers(low, high + 1))

    def now_and_then(value, usual=None):
        return value if generator.random() < 0.35 else usual

    max_turns, wild_ace = pick("max_turns", 1, 150), now_and_then(True, False)
    rounds = max(min(pick("max_rounds", 1, 100), 2_000 // max_turns), 1)  # so that stalled matches end in time
    shape = {
        "ranks": int(generator.choice([3, 4, 5, 6, 7, 10, 10, 10, 12, 12, 12])),
        "suits": now_and_then(pick("suits", 2, 3), 4),
        "hand_size": now_and_then(pick("hand_size", 3, 6), 7),
        "jokers": 0 if wild_ace else pick("jokers", 0, 2),
    }
    if shape["ranks"] * shape["suits"] + shape["jokers"] < 2 * shape["hand_size"] + 2:
        return random_rules(generator)
    return ce.Rules(
        **shape,
        wild_ace=wild_ace,
        max_loose=now_and_then(pick("max_loose", 0, 3)),
        chinchon_points=now_and_then(pick("chinchon_points", -100, 0)),
        rounds=now_and_then(rounds),
        joker_points=pick("joker_points", 0, 50),
        face_points=tuple(generator.choice([1, 8, 9, 10, 10, 12, 200], 3)),
        close_threshold=pick("close_threshold", 0, 20),
        clean_points=pick("clean_points", -30, 0),
        joker_chinchon_points=pick("joker_chinchon_points", -100, 0),
        score_limit=pick("score_limit", 1, 200),
        layoffs=bool(generator.integers(2)),
        first_turn_close=bool(generator.integers(2)),
        max_turns=max_turns,
        max_rounds=rounds,
    )


@numba.njit(boundscheck=False)
def count_lost_cards(games, deck):
    """`deck` has how many there are of each card."""
    wrong, left = 0, deck.copy()
    for game in games:
        left[:] = deck
        for bit in range(len(deck) + 1):
            left[bit - (bit > 40)] -= (game.hands[0] >> bit & 1) + (game.hands[1] >> bit & 1)
        for cards, size in ((game.stock, game.stock_size), (game.pile, game.pile_size)):
            for card in cards[:size]:
                left[card] -= 1
        wrong += left.any()
    return wrong


@numba.njit(boundscheck=False)
def count_outside(observations, low, high):
    outside = 0
    for row in observations:
        for index in range(len(row)):
            outside += not ((low[index] <= row[index]) & (row[index] <= high[index]))
    return outside


def check(holds, what, rules):
    if not holds:
        raise SystemExit(f"FAILED: {what}, under {rules}")


def soak(rules, style, seed):
    """Play until every slot has finished its first match. Returns the decisions and the matches played."""
    episode, reward = ("match", "match", "round")[seed // 5 % 3], ("win", "points")[seed % 2]
    games = ce.Games(GAMES, seed=seed, rules=rules, episode=episode, reward=reward)
    player, space = (
        ca.load("greedy" if style == "greedy" else "random", seed=seed, rules=rules),
        observation_space(rules),
    )
    deck, closes = np.bincount(deck_of(rules), minlength=49), ce.layout(rules).close_actions
    matches, finished = 0, np.zeros(GAMES, bool)

    def check_sight(observation):
        check(not count_outside(observation, space.low, space.high), "an observation is outside its space", rules)

    for step in range(1, 2 * rules.max_turns * rules.max_rounds + 1):
        observation, mask = games.observe()
        check_sight(observation)
        if style == "stalling":
            mask[:, closes] = 0
        outcome = games.step(player.act(observation, mask))  # which raises if a mover has no legal action
        check(not count_lost_cards(state_of(games), deck), "a card is lost or doubled", rules)
        over = outcome.terminated | outcome.truncated
        if step % 64 == 1:  # the waiting seat's view and the final one, and guesses from them
            other = games.observe(step // 64 % 2)[0]
            check_sight(other)
            packed = games.observe(step // 64 % 2, packed=True)[0]
            check(np.array_equal(ce.unpack(packed), other), "a packed observation differs", rules)
            guesses = ce.Games.from_observations(other[:64], seed=seed, rules=rules)
            check(not count_lost_cards(state_of(guesses), deck), "a guess loses a card", rules)
        matches, finished = matches + over.sum(), finished | over
        if finished.all():
            return step * GAMES, matches
        games.reset(over)
    return check(False, "a match did not end", rules)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--decisions", type=float, default=1e9)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    generator, process = np.random.default_rng(options.seed), psutil.Process()
    styles, decisions, matches, variants, memory = ("random", "stalling", "greedy"), 0, 0, 0, []
    while decisions < options.decisions or variants < 3:
        rules = random_rules(generator)
        for style in styles:
            played, ended = soak(rules, style, int(generator.integers(1 << 32)))
            decisions, matches = decisions + played, matches + ended
        variants += 1
        memory.append(process.memory_info().rss)
        check(memory[-1] < memory[0] + MEMORY_GROWTH, "memory grew", rules)
    print(
        f"No fault in {decisions:,} decisions and {matches:,} episodes under {variants:,} sets of rules. "
        f"Memory went from {memory[0] >> 20} MB to {memory[-1] >> 20} MB."
    )


if __name__ == "__main__":
    main()
