"""What `speed.py` and `releases.py` time. It uses only public names, so it runs on earlier releases too.

A measure is a generator of (seconds, units of work). A decision is a step plus the next observation and mask, under
random legal play. Choosing actions is not timed.
"""

import itertools
import random
import statistics
import tempfile
from pathlib import Path
from time import perf_counter

import gymnasium
import numpy as np
from rich import box
from rich.console import Console
from rich.table import Table

import chinchon_agents as ca
import chinchon_env as ce

RANDOM = ca.load("random", seed=0)
TURN = 0.1  # seconds of timed work


def any_of(mask):
    return random.choice(mask.nonzero()[0].tolist())


def games(n, threads=1, packed=False, into=True, rules=None):
    """The docs' loop. Without `into`, each batch is new arrays, and the last is held until the next exists."""
    batch = ce.Games(n, seed=0, threads=threads, rules=rules)
    seen, unread = batch.observe(packed=packed), batch.observe()[0]
    while True:
        actions = RANDOM.act(unread, seen[1])
        start = perf_counter()
        outcome = batch.step(actions)
        batch.reset(outcome.terminated | outcome.truncated)
        seen = batch.observe(out=seen if into else None, packed=packed)
        yield perf_counter() - start, n


def open_spiel():
    """Its fastest route from Python, which writes the observation in place."""
    import pyspiel
    from open_spiel.python.observation import make_observation

    game = pyspiel.load_game("gin_rummy")
    observation = make_observation(game)
    while True:
        state = game.new_initial_state()
        while not state.is_terminal():
            player, start = state.current_player(), perf_counter()
            legal = state.legal_actions()
            if player >= 0:  # and not chance, whose choices are not timed either
                observation.set_from(state, player)
                yield perf_counter() - start, 1
            action, start = random.choice(legal), perf_counter()
            state.apply_action(action)
            yield perf_counter() - start, 0


def rlcard_gin():
    import rlcard

    env = rlcard.make("gin-rummy", {"seed": 0})
    state, _ = env.reset()
    while True:
        action = random.choice(list(state["legal_actions"]))
        start = perf_counter()
        state, _ = env.step(action)
        if env.is_over():
            state, _ = env.reset()
        yield perf_counter() - start, 1


def aec():
    env = ce.env()
    while True:
        start = perf_counter()
        env.reset()
        for _ in env.agent_iter():
            seen, _, terminated, truncated, _ = env.last()
            over = terminated or truncated
            yield perf_counter() - start, not over
            action = None if over else any_of(seen["action_mask"])
            start = perf_counter()
            env.step(action)
        yield perf_counter() - start, 0


def _steps(name, choose):
    env = gymnasium.make(name)
    _, info = env.reset(seed=0)
    while True:
        action, start = choose(info), perf_counter()
        _, _, terminated, truncated, info = env.step(action)
        if terminated or truncated:
            _, info = env.reset()
        yield perf_counter() - start, 1


def gym_step():
    return _steps("chinchon_env:Chinchon-v0", lambda info: any_of(info["action_mask"]))


def cart_pole():
    return _steps("CartPole-v1", lambda _: random.getrandbits(1))


def deadwood():
    hands = (1 << np.random.default_rng(0).random((100_000, 42)).argsort(axis=1)[:, :7]).sum(axis=1)
    while True:
        start = perf_counter()
        ce.deadwood(hands)
        yield perf_counter() - start, len(hands)


def open_spiel_deadwood():
    import pyspiel

    solver, hands = pyspiel.gin_rummy.GinRummyUtils(13, 4, 7), [random.sample(range(52), 7) for _ in range(2000)]
    while True:
        start = perf_counter()
        for hand in hands:
            solver.min_deadwood(hand)
        yield perf_counter() - start, len(hands)


def vector(mode="vector_entry_point"):
    env = gymnasium.make_vec("chinchon_env:Chinchon-v0", 1024, mode, opponent="greedy")
    observation, info = env.reset(seed=0)
    while True:
        actions, start = RANDOM.act(observation, info["action_mask"]), perf_counter()
        observation, *_, info = env.step(actions)
        yield perf_counter() - start, 1024


def duel(agent, matches):
    """Whole duels against greedy, from the agent's name to the result."""
    while True:
        start = perf_counter()
        ca.duel(agent, "greedy", matches=matches, seed=0, progress=False)
        yield perf_counter() - start, 1


def act(n):
    champion, batch = ca.load("champion-2"), ce.Games(n, seed=0)
    while True:
        seen, start = batch.observe(), perf_counter()
        actions = champion.act(*seen)
        yield perf_counter() - start, n
        batch.step(actions)
        batch.reset(batch.to_move < 0)


def reviewing():
    match, agents = ce.Games(seed=0, history=True), (ca.load("lookahead"), ca.load("champion-2"))
    while (seat := match.to_move[0]) >= 0:
        match.step(agents[seat].act(*match.observe()))
    while True:
        start = perf_counter()
        ca.review(ce.MatchRecord.from_games(match), progress=False)
        yield perf_counter() - start, 1


def searching(matches=4):
    """By the round, since other moves make other matches."""
    for seed in itertools.count():
        start = perf_counter()
        rounds = ca.duel("master", "champion-2", matches=matches, seed=seed, progress=False).rows["rounds"]
        yield perf_counter() - start, rounds.sum()


def bot_in_cards():
    decisions = 0

    def tidy(position):
        nonlocal decisions
        decisions += 1
        if "draw stock" in position.legal:
            hand, top = position.hand, position.up_card
            best = min(ce.deadwood([*hand[:i], top, *hand[i + 1 :]]) for i in range(7))
            return "take up-card" if best < position.deadwood - 3 else "draw stock"
        card = max(position.loose or position.hand, key=lambda card: ce.deadwood([card]))
        return f"close {card}" if f"close {card}" in position.legal else f"discard {card}"

    for seconds, _ in duel(tidy, 100):
        yield seconds, decisions
        decisions = 0


def reading():
    with tempfile.TemporaryDirectory() as folder:
        ca.duel("lookahead", "greedy", matches=100, seed=0, record=Path(folder, "m.jsonl"), progress=False)
        while True:
            start = perf_counter()
            matches = sum(1 for _ in ce.read_records(Path(folder, "m.jsonl")))
            yield perf_counter() - start, matches


def rate(measure):
    """Units a second, over one turn."""
    spent = done = 0
    while spent < TURN:
        more_time, more_work = next(measure)
        spent, done = spent + more_time, done + more_work
    return done / spent


def in_turns(timers, turns, best=False):
    """The median or the best of what each function gives, after a turn to warm up. A shared machine's speed drifts."""
    rates = [{name: timer() for name, timer in timers.items()} for _ in range(1 + turns)][1:]
    return {name: (max if best else statistics.median)([turn[name] for turn in rates]) for name in timers}


def show(header, rows):
    table = Table(*header, box=box.MARKDOWN)
    for row in rows:
        table.add_row(*row)
    Console(width=160).print(table)
