"""Each compiled part of self-play against its twin in torch, or against its definition."""

import copy

import numpy as np
import pytest
import torch

import chinchon_agents as ca
import chinchon_env as ce
import chinchon_train as ct
from chinchon_agents.network.kernels.records import CARD, TABLE
from chinchon_train._selfplay.autograd import Autograd
from chinchon_train._selfplay.compiled import Compiled
from chinchon_train._selfplay.descent import Optimisers
from chinchon_train._selfplay.kernels.passes import Loss
from chinchon_train._selfplay.kernels.records import LUCK, NOT_OFFERED
from chinchon_train._selfplay.learner import Learner
from chinchon_train._selfplay.network import Network
from helpers import GREEDY, RULE_SETS

pytestmark = pytest.mark.kernels

HOUSE_RULES = ce.Rules(
    jokers=1, joker_points=40, face_points=(10, 10, 10), close_threshold=30, score_limit=70, first_turn_close=False
)


@pytest.fixture(autouse=True)
def _keep_torch_threads():
    before = torch.get_num_threads()
    yield
    torch.set_num_threads(before)


def learner_for(network=None, threads=1, mix=None, **settings):
    settings = ct.SelfPlaySettings(out="unused", **{"games": 50, "horizon": 40, "batches": 2} | settings)
    mix = mix or {"self": 1}
    agents = {name: ca.load(name) for name in mix.keys() - {"self", "past"}}
    torch.manual_seed(settings.seed)
    torch.set_num_threads(threads)
    learner = Learner(network or Network(16, 1, settings.rules), settings, mix, agents)
    learner.deal()
    return learner


def weights_of(network):
    return torch.nn.utils.parameters_to_vector(network.parameters()).detach().clone()


@pytest.mark.parametrize(
    "rules", [ce.Rules(), HOUSE_RULES, ce.Rules(jokers=0, score_limit=1), *RULE_SETS[:12]], ids=ce.Rules.describe
)
def test_the_kernels_write_the_features_and_the_options_that_the_policy_file_works_out(rules):
    learner = learner_for(ct.load_network("champion-1", rules=rules), rules=rules, horizon=4)
    rollout, varied, line = learner.rollout, set(), learner.network.describe.line
    for step in range(60 if rules in RULE_SETS else 160):
        rollout.describe(0)
        observations, masks = rollout.games.observe()
        features, decisions = learner.network.describe(torch.from_numpy(observations)), rollout.decisions[:50]
        for record, written, worked_out in (
            (CARD, rollout.rows.cards.view(CARD).reshape(-1, 8), features.cards),
            (TABLE, rollout.rows.table.view(TABLE), features.table),
        ):
            worked_out = worked_out.contiguous().numpy().view(record)[..., 0]
            if record is CARD:  # the file has the cards in the order of their line
                held = line.cards[features.slots.clamp(max=len(line.cards) - 1)]
                order = (held + 100 * (torch.arange(8) > rules.hand_size)).argsort(stable=True).numpy()
                worked_out = np.take_along_axis(worked_out, order, 1)
            assert [name for name in record.names if abs(written[:50][name] - worked_out[name]).max() > 1e-5] == []
            varied |= {(record, name) for name in record.names if np.ptp(worked_out[name])}
        offered = np.zeros((50, masks.shape[1] + 1), np.int8)
        np.put_along_axis(offered, decisions["actions"].astype(int), 1, 1)
        assert (offered[:, :-1] == masks)[~decisions["certain"]].all()

        learner.engine.think(0, 50)
        decisions["logits"][:10] = 0  # these play at random, and so reach reshuffles and stalemates
        rollout.choose(0, 50, np.uint64(step))
        rollout.advance(0)
    if rules == ce.Rules():  # every feature was put to the test; all games draw at the same step
        assert len(varied) == len(CARD) + len(TABLE) - 1


@pytest.mark.parametrize(("width", "depth", "threads"), [(16, 1, 1), (48, 3, 2), (64, 2, 3)])
def test_the_kernels_think_and_learn_as_autograd_and_torchs_optimisers_do(width, depth, threads):
    learner = learner_for(Network(width, depth, ce.Rules()), threads)
    learner.improve(0.0)
    assert isinstance(learner.engine, Compiled)
    assert learner.rollout.threads.size == threads
    twin, decisions = Autograd(copy.deepcopy(learner.network), learner.rollout), learner.rollout.decisions
    twin.take_over(Optimisers(twin.network, twin.network.hidden_layers()))
    for ours, theirs in zip(learner.optimisers, (twin.optimisers.adam, twin.optimisers.muon), strict=True):
        saved = ours.state_dict()
        state = {
            weight: {name: part.clone() for name, part in parts.items()} for weight, parts in saved["state"].items()
        }
        theirs.load_state_dict(saved | {"state": state})

    thoughts = []
    for engine in (learner.engine, twin):
        engine.think(0, 203)
        thoughts.append(np.hstack([decisions["logits"][:203], decisions["critic"][:203]]))
    np.testing.assert_allclose(*thoughts, atol=1e-4)

    batch, before = np.flatnonzero(decisions["learned"])[:499], weights_of(twin.network)
    decisions["log_chance"][batch[::3]] += np.linspace(-0.5, 0.5, len(batch[::3]))  # so that both clips bite
    for _ in range(2):
        figures = [engine.learn(batch, Loss(10.0, 0.1, 2.0, 0.5, 0.2), 1e-3) for engine in (learner.engine, twin)]
        np.testing.assert_allclose(*figures, rtol=1e-3, atol=1e-5)
    assert (weights_of(twin.network) - before).abs().mean() > 2e-4
    torch.testing.assert_close(weights_of(learner.network), weights_of(twin.network), atol=3e-5, rtol=0)


def test_actions_are_sampled_by_the_softmax_over_the_legal_ones():
    rollout = learner_for(games=4000, horizon=4).rollout
    decisions = rollout.decisions
    decisions["actions"], decisions["logits"] = NOT_OFFERED, 50
    decisions["actions"][:, [2, 5, 12]], decisions["logits"][:, [2, 5, 12]] = (7, 8, 60), np.log([0.1, 0.3, 0.6]) + 3
    rollout.choose(0, len(decisions), np.uint64(0))
    actions, counts = np.unique(decisions["action"], return_counts=True)
    assert actions.tolist() == [7, 8, 60]
    assert counts / len(decisions) == pytest.approx([0.1, 0.3, 0.6], abs=0.015)
    assert np.exp(decisions["log_chance"][decisions["action"] == 8]) == pytest.approx(0.3)


def test_advantages_follow_each_seats_own_decisions_to_the_end_of_the_round_less_the_luck():
    rollout = learner_for(games=2, horizon=6).rollout
    decisions, luck = rollout.decisions[::2], rollout.rows.luck.view(LUCK)[::2]  # the first game's
    decisions["seat"] = 0, 0, 1, 1, 1, 1  # seat 1 closes, and then starts the next round
    decisions["critic"][:, 0] = 0.1, 0.2, -0.3, 0.4, 0.0, 0.5
    decisions["ended_round"][3], decisions["odds_gained"][3] = True, (-0.6, 0.7)
    luck["joker"][2], decisions["critic"][2, LUCK.names.index("joker")] = 0.5, 0.5  # seat 1 drew 0.25 of luck
    rollout.credit(0.5, 0.5)

    close = 0.7 - 0.4
    lucky_draw = 0.4 + close / 2 - 0.25 + 0.3
    discard = -0.6 + 0.25 - 0.2
    draw = 0.2 + discard / 2 - 0.1
    assert decisions["advantage"] == pytest.approx([draw, discard, lucky_draw, close, 0.5, 0])
    assert decisions["learned"].tolist() == [True] * 5 + [False]
    assert (decisions["critic_target"][2], decisions["lead_target"][2]) == pytest.approx((0.55, 0.3))

    rollout.credit(0.5, 1.0)  # the critic learns what came of the round, and the advantages stay
    assert decisions["advantage"] == pytest.approx([draw, discard, lucky_draw, close, 0.5, 0])
    assert decisions["lead_target"][:4] == pytest.approx([-0.35, -0.35, 0.45, 0.7])


def test_a_round_is_worth_the_matchs_result_or_else_the_odds_from_the_new_scores():
    learner = learner_for(rules="score_limit=30", horizon=4, games=200)
    rollout, odds = learner.rollout, learner.network.odds

    def odds_by_seat(games):
        seen = [learner.network.describe(torch.from_numpy(games.observe(seat)[0])).scores for seat in (0, 1)]
        return torch.stack([odds(scores) for scores in seen], 1).detach().numpy()

    rounds = matches = 0
    for _ in range(40):
        games = rollout.games.copy()
        before, actions = odds_by_seat(games), GREEDY.act(*games.observe())
        outcome = games.step(actions)
        worth = np.where(outcome.terminated[:, None], outcome.rewards, odds_by_seat(games))
        rollout.describe(0)
        rollout.decisions["action"][:200] = actions
        rollout.advance(0)
        ended = rollout.value_rounds(odds)[0]
        assert ended.tolist() == np.flatnonzero(outcome.round_over).tolist()
        np.testing.assert_allclose(rollout.decisions["odds_gained"][ended], (worth - before)[ended], atol=1e-5)
        rounds, matches = rounds + len(ended), matches + outcome.terminated.sum()
    assert rounds > matches > 10


def test_the_luck_of_a_draw_is_zero_on_average_and_sees_what_the_card_does():
    """Taking it out then leaves every advantage unbiased, whatever weights the critic gives it."""
    hand, their_hand, stock = "1o 2o 3o 4c 5c 2e Kb", "Jo Je Jc 7b 6b 1b Qe", ["6c", "*", "Ko", "5b", "4o"]
    deck = [*ce.layout().card_names, "*"]
    for card in f"{hand} {their_hand} {' '.join(stock)}".split():
        deck.remove(card)
    lucks = []
    for top in range(len(stock)):
        rollout = learner_for(games=2, horizon=4).rollout
        piles = {"up_card": deck[0], "pile": " ".join(deck[1:]), "stock": " ".join(stock[top:] + stock[:top])}
        rollout.adopt(ce.Games.from_position(hand=hand, their_hand=their_hand, n=2, **piles))
        rollout.describe(0)
        rollout.decisions["action"] = 0
        rollout.advance(0)
        lucks.append(rollout.rows.luck.view(LUCK)[0])
    lucks = np.array(lucks)
    assert [lucks[name].mean() for name in LUCK.names] == pytest.approx([1] + [0] * 15, abs=1e-6)
    assert lucks["closes"] == pytest.approx([0.6, 0.6, -0.4, -0.4, -0.4])
    assert lucks["gain"][0] - lucks["gain"][2] == pytest.approx((21 - 2) / 16)


def test_the_decisions_that_are_learned_from_stand_for_all_of_them():
    learner = learner_for(ct.load_network("champion-1"), games=500, horizon=64)
    learner.improve(1.0)
    decisions = learner.rollout.decisions
    rows = np.flatnonzero(decisions["learned"])
    kept, _ = learner._worth_learning(rows)
    assert len(kept) < len(rows) / 2
    for values in (decisions["log_chance"], abs(decisions["advantage"])):
        assert np.mean(values[kept] * decisions["weight"][kept]) == pytest.approx(values[rows].mean(), rel=0.05)


def test_a_rollout_is_the_same_on_any_threads_and_step_by_step():
    def actions(threads, at_once):
        learner = learner_for(threads=threads)
        if not at_once:
            learner.engine.play_alone = lambda stream: False
        learner.opponents.play(learner.engine, learner.generator)
        return learner.rollout.decisions["action"].tolist()

    assert actions(1, True) == actions(3, True) == actions(2, False)


@pytest.mark.parametrize(("width", "threads"), [(8, 1), (16, 2)])
def test_the_learner_repeats_exactly_for_one_seed(width, threads):
    mix = {"self": 1, "past": 1, "random": 1}

    def weights(seed):
        torch.manual_seed(0)
        learner = learner_for(Network(width, 1, ce.Rules()), threads, mix, seed=seed)
        for _ in range(3):
            learner.improve(0.0)
        return weights_of(learner.network)

    assert torch.equal(weights(0), weights(0))
    assert not torch.equal(weights(0), weights(1))
