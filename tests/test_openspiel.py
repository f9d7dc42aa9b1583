"""The game that is registered with OpenSpiel, its algorithms on it, and its bots and policies in our arena."""

import collections
import pickle
import random
import zlib

import numpy as np
import pyspiel
import pytest
from open_spiel.python import policy, rl_agent_policy, rl_environment
from open_spiel.python.algorithms import cfr, exploitability, ismcts, mcts, outcome_sampling_mccfr
from open_spiel.python.bots import uniform_random

import chinchon_agents as ca
import chinchon_env as ce
import chinchon_env.openspiel
import every_history
import referee
from helpers import GREEDY, python

SMALLEST = "tiny,suits=2,jokers=2,joker_points=1,max_turns=1"
RESHUFFLING = "mini,jokers=2,joker_points=2,max_turns=30,rounds=3,close_threshold=0"
MATCHES = ["tiny", RESHUFFLING, "spain,score_limit=30,max_turns=40", "argentina,max_rounds=2,max_turns=90"]


def load(rules):
    return pyspiel.load_game("python_chinchon", {"rules": rules})


def states_of(game, seed):
    """Those of one match in which a player is to move, then the last. The players mostly draw, and seldom close."""
    generator, state = random.Random(seed), game.new_initial_state()
    while not state.is_terminal():
        if state.is_chance_node():
            state.apply_action(generator.choices(*zip(*state.chance_outcomes(), strict=True))[0])
        else:
            yield state.clone()
            state.apply_action(generator.choice([*state.legal_actions(), *state.legal_actions()[:1] * 2]))
    yield state


@pytest.mark.parametrize("rules", [pytest.param(MATCHES[0], marks=pytest.mark.kernels), *MATCHES[1:], "standard"])
def test_openspiels_own_checks_pass(rules):
    game = load(rules)
    pyspiel.random_sim_test(game, num_sims=1, serialize=rules != "standard", verbose=False)
    assert pyspiel.load_game(str(game)).rules == pickle.loads(pickle.dumps(game)).rules == ce.Rules.parse(rules)


class Follower:
    """A dealer for the referee, who gives it the cards of a history."""

    def __init__(self, rules, history):
        self.rules, self.steps = rules, iter(history)

    def first(self):
        return 0

    def deal(self):
        size = self.rules.hand_size
        cards = [next(self.steps) for _ in range(2 * size + 1)]
        return [cards[:size], cards[size:-1]], cards[-1], referee.without(referee.deck(self.rules), cards)


@pytest.mark.parametrize("rules", MATCHES)
def test_a_match_goes_as_the_referee_plays_its_cards(rules):
    game = load(rules)
    for seed in range(3):
        *states, last = states_of(game, seed)
        match = referee.Match(game.rules, dealer := Follower(game.rules, last.history()))
        for state in states:
            assert (state.current_player(), state.legal_actions()) == (match.mover, sorted(match.legal()))
            assert [state.observation_tensor(seat) for seat in (0, 1)] == [match.observe(seat)[0] for seat in (0, 1)]
            if (action := next(dealer.steps)) == 0:
                cards, drawn = match.stock or match.pile[:-1], next(dealer.steps)
                assert dict(state.child(0).chance_outcomes()) == {
                    card: cards.count(card) / len(cards) for card in cards
                }
                ordered = sorted(cards, key=lambda card: card == drawn)
                match.stock, dealer.reshuffle = ordered if match.stock else [], lambda _: ordered  # noqa: B023
            match.step(action)
        assert match.over
        assert last.returns() == {0: [1, -1], 1: [-1, 1], None: [0, 0]}[match.winner]


def test_every_deal_has_its_true_chance():
    def deals(state, chance):
        if not state.is_chance_node():
            yield tuple(state.history()), chance
        for card, odds in state.chance_outcomes() if state.is_chance_node() else ():
            yield from deals(state.child(card), chance * odds)

    game = load(SMALLEST)
    true = {(*one.hands[0], *one.hands[1], *one.pile): chance for one, chance in every_history._deals(game.rules)}
    assert dict(deals(game.new_initial_state(), 1)) == pytest.approx(true)


@pytest.mark.parametrize("rules", ["tiny", "tiny,rounds=2"])
def test_an_information_state_recalls_all_of_the_players_own_past_as_text_and_as_a_tensor(rules):
    game, pasts, tensors = load(rules), {}, {}
    for seed in range(400):
        own = [(), ()]
        *states, last = states_of(game, seed)
        for state in states:
            seat, text = state.current_player(), state.information_state_string()
            assert pasts.setdefault(text, (own[seat], state.observation_tensor())) == (
                own[seat],
                state.observation_tensor(),
            )
            assert tensors.setdefault(tuple(state.information_state_tensor()), text) == text
            own[seat] += (text, last.history()[len(state.history())])
    assert len(tensors) == len(pasts)


@pytest.mark.parametrize("rules", MATCHES)
def test_a_resampled_state_looks_the_same_and_depends_on_nothing_else(rules):
    game, changed = load(rules), 0
    for seed in range(3):
        for state in [*states_of(game, seed)][:-1][seed::3][:60]:
            for seat in (0, 1):
                other = state.resample_from_infostate(seat, random.Random(1).random)
                assert other.information_state_string(seat) == state.information_state_string(seat)
                assert other.information_state_tensor(seat) == state.information_state_tensor(seat)
                again = [one.resample_from_infostate(seat, random.Random(2).random) for one in (state, other)]
                assert again[0].serialize() == again[1].serialize()
                changed += other.observation_tensor(1 - seat) != state.observation_tensor(1 - seat)
    assert changed


def test_resampling_is_even_over_the_histories_that_fit():
    state, generator = load("mini").new_initial_state(), random.Random(0)
    for step in (0, 11, 22, 1, 2, 12, 3, 0, 13, 2 + 0):  # the deal; then the first mover draws, and discards the 1o
        state.apply_action(step)
    found = collections.Counter(
        tuple(state.resample_from_infostate(1, generator.random).history()) for _ in range(4000)
    )
    assert len(found) == 35 * 4 - 2 * 4  # any three of seven but a run, and any of the four as the card drawn
    assert 10 < min(found.values()) < max(found.values()) < 55


def test_a_step_that_cannot_happen_is_refused():
    state = next(states_of(load("tiny"), 0))
    with pytest.raises(ValueError, match="legal actions"):
        state.apply_action(5)
    with pytest.raises(ValueError, match="cards that can come"):
        state.child(0).apply_action(state.history()[0])
    with pytest.raises(ValueError, match="hand_size"):
        load("hand_size=9")


class Moody(policy.Policy):
    """Mixes its moves by all that it recalls."""

    def action_probabilities(self, state, player_id=None):
        return moody(state.information_state_string(), state.legal_actions())


def moody(text, legal):
    weights = {action: zlib.crc32(f"{text} {action}".encode()) % 5 + (action == legal[0]) for action in legal}
    return {action: weight / sum(weights.values()) for action, weight in weights.items()}


def test_our_exploitability_of_a_policy_is_openspiels_own():
    game = load(SMALLEST)
    ours = ca.exploitability(ca.from_openspiel(Moody(game, [0, 1])), rules=SMALLEST).value
    assert ours == pytest.approx(exploitability.exploitability(game, Moody(game, [0, 1])), abs=1e-6)


@pytest.mark.slow
def test_cfr_and_outcome_sampling_get_less_exploitable():
    game = load(SMALLEST)
    full, sampled = cfr.CFRSolver(game), outcome_sampling_mccfr.OutcomeSamplingSolver(game)
    np.random.seed(0)  # noqa: NPY002
    for solver, step, many in ((full, full.evaluate_and_update_policy, 2), (sampled, sampled.iteration, 1_500)):
        values = []
        for _ in range(3):
            values.append(ca.exploitability(ca.from_openspiel(solver.average_policy()), rules=SMALLEST).value)
            for _ in range(many * (len(values) < 3)):
                step()
        assert values[0] > values[1] > values[2]
        assert values[2] < 0.8 * values[0]


def test_ismcts_beats_random_in_the_arena():
    generator = np.random.RandomState(0)
    bot = ismcts.ISMCTSBot(load("mini"), mcts.RandomRolloutEvaluator(1, generator), 1.5, 30, random_state=generator)
    bot.set_resampler(lambda state, seat: state.resample_from_infostate(seat, generator.random))
    assert ca.duel(ca.from_openspiel(bot), "random", rules="mini", matches=60, seed=0).win_rate > 0.6
    as_it_comes = ismcts.ISMCTSBot(load("standard"), mcts.RandomRolloutEvaluator(), 1.5, 2)
    assert ca.choose(ca.from_openspiel(as_it_comes), ce.Games(history=True).position()) in (0, 1)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.slow
def test_nfsp_and_deep_cfr_learn_and_then_play_in_the_arena():
    from open_spiel.python.pytorch import deep_cfr, nfsp

    game = load("tiny")
    env, size = rl_environment.Environment(game), game.information_state_tensor_size()
    options = {"batch_size": 16, "min_buffer_size_to_learn": 16, "learn_every": 8, "replay_buffer_capacity": 500}
    agents = [nfsp.NFSP(seat, size, 84, [16], 500, 0.5, **options) for seat in (0, 1)]
    for _ in range(100):
        step = env.reset()
        while not step.last():
            step = env.step([agents[step.observations["current_player"]].step(step).action])
        for agent in agents:
            agent.step(step)
    assert np.isfinite([float(loss) for loss in agents[0].loss]).all()
    solver = deep_cfr.DeepCFRSolver(game, (16,), (16,), 2, 5, 1e-3, 8, 8, 1_000)
    assert np.isfinite(solver.solve()[2])
    for learned in (rl_agent_policy.JointRLAgentPolicy(game, dict(enumerate(agents)), False), solver):
        assert ca.duel(ca.from_openspiel(learned), "greedy", rules="tiny", matches=40, seed=0).win_rate < 0.55


@pytest.mark.parametrize("rules", [RESHUFFLING, "rounds=2,close_threshold=0"])
def test_in_the_arena_a_policy_is_shown_the_information_states_of_the_real_match(rules, tmp_path):
    class Noting(Moody):
        def action_probabilities(self, state, player_id=None):
            shown.append(state.information_state_string())
            return super().action_probabilities(state)

    game, shown, expected = load(rules), [], []
    ca.duel(ca.from_openspiel(Noting(game, [0, 1])), "random", rules=rules, matches=4, seed=0, record=tmp_path / "x")
    for number, record in enumerate(ce.read_records(tmp_path / "x")):
        games, state, (_, _, actions, seats) = record.positions(last=True), game.new_initial_state(), record.decisions()
        for i, (action, seat) in enumerate(zip(actions, seats, strict=True)):
            if state.is_chance_node():
                hands = [games.position(i, (seats[0] + player) % 2).hand for player in (0, 1)]
                for card in (*sorted(hands[0]), *sorted(hands[1]), games.position(i).up_card):
                    state.apply_action(card)
            expected += [state.information_state_string()] * int(seat == number % 2)
            state.apply_action(action)
            if action == 0:
                state.apply_action(*referee.without(games.position(i + 1).hand, games.position(i).hand))
    assert sorted(shown) == sorted(expected)
    assert any("round 2" in text for text in shown)


def test_a_bot_for_one_player_needs_a_partner():
    bots = [uniform_random.UniformRandomBot(seat, np.random.RandomState(0)) for seat in (0, 1)]
    assert ca.duel(ca.from_openspiel(bots), GREEDY, rules="mini", matches=100, seed=0).win_rate < 0.4
    uniform = ca.from_openspiel(policy.UniformRandomPolicy(load("mini")))
    for ask, cause in (
        (lambda: ca.from_openspiel(bots[0]), "is for player 0: give a list of two"),
        (lambda: ca.from_openspiel(pyspiel.make_uniform_random_bot(0, 1)), "give a list of two"),
        (lambda: ca.from_openspiel("greedy"), "an OpenSpiel policy or bot"),
        (lambda: ca.exploitability(ca.from_openspiel(bots), rules="tiny"), "a bot has no probabilities"),
        (lambda: ca.exploitability(uniform), "limit is 1,000,000 states, not 21,075,120"),
        (lambda: ca.duel(uniform, "greedy"), r"made for python_chinchon\(rules=mini\)"),
    ):
        with pytest.raises(ValueError, match=cause):
            ask()


def test_without_the_extra_only_what_needs_it_says_so():
    code = """
import sys; sys.modules["pyspiel"] = None
import chinchon_agents as ca
print(f"{ca.solve('tiny').value:.2f}")
try: ca.from_openspiel(None)
except ModuleNotFoundError as error: print(error)
"""
    assert python(code).stdout.splitlines() == [
        "0.67",
        'OpenSpiel is not installed: in the checkout, run pip install ".[openspiel]"',
    ]
