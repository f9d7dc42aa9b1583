"""Play a billion decisions with Numba's bounds checks on, over random rules and random, stalling and greedy play."""

import argparse
import os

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
AT = ce.layout()
MEMORY_GROWTH = 50 << 20  # bytes that the process may grow by once it is warm


def random_rules(generator):
    """Usual values mostly, and now and then either end of what `Rules` allows."""

    def pick(name, low, high):
        return int(generator.choice(LIMITS[name]) if generator.random() < 0.15 else generator.integers(low, high + 1))

    max_turns = pick("max_turns", 1, 150)
    return ce.Rules(
        jokers=pick("jokers", 0, 2),
        joker_points=pick("joker_points", 0, 50),
        face_points=tuple(generator.choice([1, 8, 9, 10, 10, 12, 200], 3)),
        close_threshold=pick("close_threshold", 0, 20),
        clean_points=pick("clean_points", -30, 0),
        joker_chinchon_points=pick("joker_chinchon_points", -100, 0),
        score_limit=pick("score_limit", 1, 200),
        layoffs=bool(generator.integers(2)),
        first_turn_close=bool(generator.integers(2)),
        max_turns=max_turns,
        max_rounds=max(min(pick("max_rounds", 1, 100), 2_000 // max_turns), 1),  # so that stalled matches end in time
    )


@numba.njit(boundscheck=False)
def count_lost_cards(games, jokers):
    wrong = 0
    for game in games:
        naturals = (1 << 40) - 1
        first, second = game.hands[0], game.hands[1]
        seen, doubled = (first | second) & naturals, first & second & naturals
        jokers_seen = (first >> 40 & 1) + (first >> 41) + (second >> 40 & 1) + (second >> 41)
        for cards, size in ((game.stock, game.stock_size), (game.pile, game.pile_size)):
            for card in cards[:size]:
                jokers_seen += card == 40
                doubled |= seen & 1 << card
                seen |= 1 << card & naturals
        wrong += seen != naturals or doubled != 0 or jokers_seen != jokers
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
    player, space = ca.load("greedy" if style == "greedy" else "random", seed=seed), observation_space(rules)
    matches, finished = 0, np.zeros(GAMES, bool)

    def check_sight(observation):
        check(not count_outside(observation, space.low, space.high), "an observation is outside its space", rules)

    for step in range(1, 2 * rules.max_turns * rules.max_rounds + 1):
        observation, mask = games.observe()
        check_sight(observation)
        if style == "stalling":
            mask[:, AT.close_actions] = 0
        outcome = games.step(player.act(observation, mask))  # which raises if a mover has no legal action
        check(not count_lost_cards(state_of(games), rules.jokers), "a card is lost or doubled", rules)
        over = outcome.terminated | outcome.truncated
        if step % 64 == 1:  # the waiting seat's view and the final one, and guesses from them
            other = games.observe(step // 64 % 2)[0]
            check_sight(other)
            packed = games.observe(step // 64 % 2, packed=True)[0]
            check(np.array_equal(ce.unpack(packed), other), "a packed observation differs", rules)
            guesses = ce.Games.from_observations(other[:64], seed=seed, rules=rules)
            check(not count_lost_cards(state_of(guesses), rules.jokers), "a guess loses a card", rules)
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
