"""What each release did, which every later one must do too.

A release's samples were written by running this file at that release. They are never written again.
"""

import hashlib
import json
import pickle

import gymnasium
import numpy as np
import pytest

import chinchon_agents as ca
import chinchon_env as ce
from helpers import GREEDY, SAMPLES, VARIED_RULES, Drawer, act, advance, python

RELEASES = sorted(SAMPLES.glob("release-*"))
each_release = pytest.mark.parametrize("kept", RELEASES, ids=lambda folder: folder.name)
CHAMPIONS = {
    "champion-1": "485519fd8c68387cb291f4b4053553ce661ae7426a79dca7124e63af8a4165f3",
    "champion-2": "fa25b0b6a9f8de78d73e11c1b8c6a49864fef2735cd8515c18ed54be4ff411f8",
    "champion-3": "3c233a3f97cd56dbbf6f2b6aa5bfe67c496f4da9e92c8c49c45fbe13bcdc7469",
    "champion-argentina-1": "97cea96e647e49a84b26e928061a819e635e7cc8c95383676c138ea895cf34df",
    "champion-spain-1": "4428faf8c80656d50c091a0b0f4a5bc79b78aebdd69569dcb7d25836d75c314f",
}
SEEDS = (0, 7, 2**100)


def sights(games):
    return [games.observe(seat)[0] for seat in (0, 1)]


def deals(rules):
    for seed in SEEDS:
        games = ce.Games(16, seed=seed, rules=rules)
        for where, match in ((None, None), (np.arange(16) % 3 == 0, None), (None, np.arange(16) * 2**40)):
            yield from sights(games)
            yield from sights(advance(games, 60, GREEDY))
            games.reset(where, match=match)
        yield from sights(games)


def reshuffles(rules):
    games = ce.Games(8, seed=1, rules=rules)
    for _ in range(2):
        for _ in range(26):
            yield from sights(advance(games, 10, Drawer()))
        games.reset()


def seats(rules):
    """The stored streams have only episodes in which the learner gets to move."""

    def first_moves(envs, seed):
        observation = envs.reset(seed=seed)[0]
        while (over := envs.unwrapped.games.to_move < 0).any():
            observation = envs.reset(options={"reset_mask": over})[0]
        return observation

    for seed in SEEDS:
        envs = gymnasium.make_vec("Chinchon-v0", 32, rules=rules)
        yield from (first_moves(envs, again) for again in (seed, None))
        env = gymnasium.make("Chinchon-v0", rules=rules, opponent="random")
        yield from (first_moves(env, again) for again in (seed, None, None))


def guesses(rules):
    observation = advance(ce.Games(16, seed=2, rules=rules), 9, Drawer()).observe()[0]
    for seed in SEEDS:
        for games in (
            ce.Games.from_observations(observation, seed=seed, rules=rules),
            ce.Games.from_position(hand="4c 5c 6c Qo Qe 1b 3b", up_card="7c", n=16, seed=seed, rules=rules),
        ):
            yield from sights(games)
            yield from sights(advance(games, 70, Drawer()))
            games.reset()
            yield from sights(games)


def moves(name, rules):
    agent, games = ca.load(name, rules=rules), ce.Games(48, seed=3, rules=rules)
    for _ in range(200):
        yield (actions := act(agent, games))
        games.step(actions)


def duels(rules):
    yield from ca.duel("lookahead", "greedy", matches=30, seed=4, rules=rules).rows.values()
    rows = ca.duel("greedy", "greedy", matches=600, seed=5, rules=rules).rows
    yield from (rows[column] for column in ("seat", "moved_first", "result", "rounds", "score"))


STREAMS = {
    "deals": deals,
    "reshuffles": reshuffles,
    "seats": seats,
    "guesses": guesses,
    "greedy": lambda rules: moves("greedy", rules),
    "lookahead": lambda rules: moves("lookahead", rules),
    "duels": duels,
}


def digest(arrays):
    return hashlib.sha256(b"".join(np.asarray(array, "<f8").tobytes() for array in arrays)).hexdigest()[:16]


def digests(stream):
    return [digest(STREAMS[stream](rules)) for rules in VARIED_RULES]


@pytest.mark.parametrize("stream", STREAMS)
def test_a_seed_gives_what_it_gave_under_every_set_of_rules(stream):
    assert digests(stream) == json.loads((RELEASES[0] / "streams.json").read_text())[stream]


def pickled_games():
    games = ce.Games(30, seed=6, threads=2, rules=VARIED_RULES[2], reward="points")
    advance(games, 40, GREEDY).reset(np.arange(30) % 2 == 0)
    return advance(games, 35, GREEDY)


def future(games):
    yield from (games.scores, games.match, games.last_round.hands, *sights(games))
    for _ in range(60):
        yield from games.step(act(GREEDY, games))
        games.reset(games.to_move < 0)
    yield from sights(games)


@each_release
def test_pickles_of_games_and_rules_load_whole(kept):
    games, rules = pickle.loads((kept / "games-and-rules.pickle").read_bytes())
    assert (len(games), games.rules, rules) == (30, VARIED_RULES[2], VARIED_RULES[4])
    assert digest(future(games)) == digest(future(pickled_games()))


@each_release
def test_a_stored_gymnasium_spec_makes_its_environment_in_a_new_process(kept):
    code = """
import sys, gymnasium
spec = gymnasium.envs.registration.EnvSpec.from_json(open(sys.argv[1]).read())
print(gymnasium.make(spec).reset(seed=0)[0].sum(), gymnasium.make_vec(spec, 1).reset(seed=0)[0].sum())
"""
    expected = gymnasium.make("Chinchon-v0", opponent="lookahead").reset(seed=0)[0].sum()
    assert python(code, kept / "spec.json").stdout.split() == [str(expected)] * 2


def champion_called(name):
    """Under the rules that it learned."""
    return ca.load(name, rules="standard" if name.count("-") == 1 else name.split("-")[1])


def test_each_champion_keeps_its_file():
    assert {name: champion_called(name).sha256 for name in CHAMPIONS} == CHAMPIONS


def positions_of(champion):
    """Where its best move is clear, so that no processor's rounding changes it."""
    games, found = ce.Games(100, seed=8, rules=champion.rules), []
    for _ in range(20):
        found.append(advance(games, 7, champion).observe(rows=games.to_move >= 0, packed=True))
    packed, masks = map(np.concatenate, zip(*found, strict=True))
    judged = champion.evaluate(rows := ce.unpack(packed), masks)
    clear = np.diff(np.sort(judged.probabilities)[:, -2:])[:, 0] > 1e-3
    return {
        "packed": packed[clear],
        "masks": np.packbits(masks[clear], axis=1),
        champion.name: champion.act(rows[clear], masks[clear]).astype(np.int8),
        f"{champion.name} value": judged.value[clear],
    }


def stored_positions(name):
    return [*SAMPLES.glob(f"release-*/{'champions' if name in ('champion-1', 'champion-2') else name}.npz")]


@pytest.mark.kernels
@pytest.mark.parametrize("name", CHAMPIONS)
def test_each_champion_keeps_its_moves_and_values_on_stored_positions(name):
    champion, [path] = champion_called(name), stored_positions(name)
    with np.load(path) as kept:
        actions = len(ce.layout(champion.rules).action_names)
        seen = ce.unpack(kept["packed"]), np.unpackbits(kept["masks"], axis=1, count=actions)
        moves, values = kept[name], kept[f"{name} value"]
    assert (champion.act(*seen) == moves).all()
    assert [champion.act(seen[0][[row]], seen[1][[row]])[0] for row in range(200)] == moves[:200].tolist()
    assert champion.evaluate(*seen).value == pytest.approx(values, abs=1e-5)


def test_the_benchmarks_protocol_gives_what_it_gave():
    kept = json.loads((SAMPLES / "release-1.1.0" / "benchmark.json").read_text())
    duels = ca.benchmark(["greedy", "lookahead", "champion-1", "champion-2"], matches=40, progress=False).duels
    found = {" against ".join(pair): [duel.win_rate, duel.adjusted.value] for pair, duel in duels.items()}
    assert found == {pair: pytest.approx(figures, abs=1e-5) for pair, figures in kept.items()}


def test_a_stored_duel_opens_whole_and_is_played_the_same_again(tmp_path):
    ca.duel("champion-2", "lookahead", matches=2, seed=1, record=tmp_path / "again.jsonl")
    kept, again = (
        ce.read_records(path) for path in (SAMPLES / "release-1.1.0/matches.jsonl", tmp_path / "again.jsonl")
    )
    assert [(one.duel, one._rounds) for one in kept] == [(one.duel, one._rounds) for one in again]


def test_pickled_games_keep_their_history():
    games = pickle.loads((SAMPLES / "release-1.1.0" / "games-with-history.pickle").read_bytes())
    records = ce.read_records(SAMPLES / "release-1.1.0" / "games-with-history.jsonl")
    assert [ce.MatchRecord.from_games(games, game) for game in range(3)] == list(records)


def test_a_version_that_is_released_has_its_samples():
    assert "dev" in ce.__version__ or SAMPLES / f"release-{ce.__version__}" in RELEASES


if __name__ == "__main__":
    from test_surface import shown_in_the_docs

    (kept := SAMPLES / f"release-{ce.__version__}").mkdir()
    (kept / "games-and-rules.pickle").write_bytes(pickle.dumps((pickled_games(), VARIED_RULES[4])))
    (kept / "spec.json").write_text(gymnasium.make("Chinchon-v0", opponent="lookahead").spec.to_json() + "\n")
    (kept / "surface.txt").write_text("".join(f"{line}\n" for line in shown_in_the_docs()), "utf-8")
    for name in (name for name in CHAMPIONS if not stored_positions(name)):
        np.savez_compressed(kept / f"{name}.npz", **positions_of(champion_called(name)))
