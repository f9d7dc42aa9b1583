"""The luck adjustment: no bias, a large saving, and values that never change."""

import functools
import hashlib

import numpy as np
import pytest
from check_luck import agent_of, paired_records, results_and_luck

import chinchon_env as ce
from chinchon_agents._arena.statistics import adjusted_rate, luck_shares, rate
from chinchon_agents._luck import luck_events, luck_of
from chinchon_agents._luck.events import WEIGHTS_FILE, events_of, frozen_weights
from chinchon_agents._luck.kernels import examples
from chinchon_agents._luck.kernels.lanes import FULL
from chinchon_agents._luck.kernels.prospects import foresee
from chinchon_agents._luck.kernels.workspace import SCORE_FEATURES, STYLES, WORKSPACE
from chinchon_env.kernels import replay, state_of, terms_of
from helpers import GREEDY, STOCK, VARIED_RULES, cards

pytestmark = pytest.mark.kernels


@functools.cache
def duel(first="lookahead", second="greedy", matches=120, rules=None):
    return paired_records(agent_of(first, rules), agent_of(second, rules), matches, seed=77, rules=rules)


def luck_in(events):
    return events["value"] - events["expected"]


def first_round(rules, turns):
    """From a deal with every joker in the stock, both seats draw from it and discard their lowest card."""
    deals = (ce.Games(1, seed=seed, rules=rules, history=True) for seed in range(100))
    games = next(games for games in deals if (state_of(games)["stock"] == 40).sum() == rules.jokers)
    for _ in range(2 * turns):
        games.step(games.observe()[1].argmax(axis=1))
    record = ce.MatchRecord.from_games(games)
    return state_of(record.positions(last=True)), record.decisions().action


def luck_by_card(positions, actions, rules, variants):
    """The luck of one more draw, by the card that it brings in each variant of the last position."""
    luck = {}
    for variant in variants:
        played = np.append(positions[:-1], [variant, variant]).astype(positions.dtype)
        replay.trace(played[-2:], np.array([STOCK]), terms_of(rules))
        card = played[-1]["stock"][played[-1]["stock_size"]]
        if card not in luck:
            luck[card] = luck_in(events_of(played, np.append(actions, STOCK), rules))[-1]
    return luck


@pytest.mark.parametrize("jokers", [0, 1, 2])
@pytest.mark.parametrize("turns", [0, 5])
def test_the_mean_luck_over_every_card_in_the_stock_is_zero(jokers, turns):
    rules = ce.Rules(jokers=jokers)
    positions, actions = first_round(rules, turns)
    size = positions[-1]["stock_size"]
    stock, variants = positions[-1]["stock"][:size], np.repeat(positions[-1:], size)
    variants["stock"][:, :size] = [np.roll(stock, shift) for shift in range(size)]
    luck = luck_by_card(positions, actions, rules, variants)
    assert turns or stock.tolist().count(40) == jokers
    assert sum(luck[card] for card in stock) == pytest.approx(0, abs=1e-12)
    assert np.std(list(luck.values())) > 0.003


def test_after_a_reshuffle_the_cards_that_could_come_are_those_under_the_up_card():
    positions, actions = first_round(ce.Rules(), 27)
    variants = np.repeat(positions[-1:], 400)
    variants["seed"] = np.arange(400)
    under = positions[-1]["pile"][:27]
    luck = luck_by_card(positions, actions, ce.Rules(), variants)
    assert positions[-1]["stock_size"] == 0
    assert luck.keys() == set(under)
    assert sum(luck[card] for card in under) == pytest.approx(0, abs=1e-12)
    assert np.std(list(luck.values())) > 0.003


def test_the_order_of_the_cards_still_in_the_stock_changes_nothing():
    record = duel()[0]
    positions, actions = state_of(record.positions(last=True)), record.decisions().action
    before = events_of(positions, actions, record.rules)
    for game in positions:
        game["stock"][: game["stock_size"]].sort()
    assert (events_of(positions, actions, record.rules) == before).all()


def test_an_event_is_valued_from_what_came_before_it_alone():
    record = duel()[1]
    positions, actions = state_of(record.positions(last=True)), record.decisions().action
    whole = events_of(positions, actions, record.rules)
    for cut in range(0, len(actions), 11):
        part = events_of(positions[: cut + 1], actions[:cut], record.rules)
        assert (part == whole[: len(part)]).all()


@pytest.mark.parametrize("rules", [ce.Rules(), ce.Rules(jokers=0, close_threshold=12, score_limit=40)])
def test_fresh_deals_are_fair_and_unrelated_to_the_real_one(rules):
    dealt = state_of(ce.Games(1500, seed=5, rules=rules))
    dealt = dealt[dealt["first"] == 0]
    deals = np.array([events_of(dealt[i : i + 1], np.empty(0, np.int64), rules)[1] for i in range(len(dealt))])
    limit = 3 / np.sqrt(len(deals))
    assert abs(luck_in(deals).mean()) < limit * luck_in(deals).std()
    assert abs(np.corrcoef(deals["value"], deals["expected"])[0, 1]) < limit
    assert len(np.unique(deals["expected"])) == len(deals)  # the same ones every time would repeat their error


def test_the_lot_favours_the_seat_that_starts_by_as_much_either_way():
    lots = {(event.seat, round(event.luck, 12)) for event in (luck_events(record)[0] for record in duel()[:20])}
    (_, first), (_, second) = sorted(lots)
    assert first == -second > 0


def test_events_name_every_deal_and_every_draw_from_the_stock():
    record = duel()[2]
    events, decisions = luck_events(record), record.decisions()
    draws = [(event.decision, event.seat) for event in events if event.kind == "draw"]
    assert draws == [(i, decisions.seat[i]) for i in np.flatnonzero(decisions.action == STOCK)]
    assert [event.kind for event in events[:2]] == ["lot", "deal"]
    assert sum(event.kind == "deal" for event in events) == len(record.showdowns())
    assert luck_of([record])[0] == pytest.approx(sum(event.luck for event in events))


def test_a_match_given_up_on_seeing_a_deal_or_a_card_still_counts_its_luck():
    games = ce.Games(1, seed=0, history=True)

    def last_event():
        return luck_events(ce.MatchRecord.from_games(games))[-1]

    assert last_event().kind == "deal"
    games.step([STOCK])
    assert last_event()[:2] == ("draw", 0)
    moves = 2
    while not games.step(GREEDY.act(*games.observe())).round_over[0]:
        moves += 1
    assert last_event()[:2] == ("deal", moves)


def test_luck_depends_on_the_record_alone():
    records = duel()[:4]
    assert luck_of(records).tolist() == [luck_of([record])[0] for record in records[::-1]][::-1]
    assert luck_of([]).shape == (0,)


def test_it_needs_a_quarter_of_the_matches_that_pairing_does():
    results, luck = results_and_luck(duel())
    assert results.mean(axis=1).var() > 4 * (results - luck).mean(axis=1).var()


@pytest.mark.parametrize("rules", VARIED_RULES[1:])
def test_luck_has_a_mean_of_zero_under_other_rules_and_for_a_player_unlike_any_style(rules):
    luck = results_and_luck(duel("greedy", "40% random", 40, rules))[1].mean(axis=1)
    assert abs(luck.mean()) <= 3.5 * luck.std() / np.sqrt(len(luck))


def test_a_deal_counts_for_less_in_a_longer_match():
    def spread(limit):
        games = ce.Games(40, seed=1, rules=ce.Rules(score_limit=limit), history=True)
        return luck_of([ce.MatchRecord.from_games(games, i) for i in range(40)]).std()

    assert spread(25) > 1.5 * spread(100)
    assert spread(100) / spread(1600) == pytest.approx(4, rel=0.4)


def test_prospects_agree_with_the_solver():
    table, chance, wrong = np.zeros(41, np.int64), np.random.default_rng(0), []
    for deck in ([*range(40), 40], [*range(7), *range(10, 15), *range(20, 24), 40]) * 40:
        hand = sum(1 << int(card) for card in chance.choice(deck, 7, replace=False))
        foresee(hand, min(int(ce.deadwood(hand)), FULL) << 56, table, terms_of(ce.Rules())[0])
        coming = [card for card in range(40) if not hand >> card & 1]
        kept = np.array([[(hand | 1 << card) ^ 1 << out for out in (*cards(hand), card)] for card in coming])
        wrong += (table[coming] >> 56 != ce.deadwood(kept.ravel()).reshape(kept.shape).min(axis=1)).tolist()
    assert np.mean(wrong) < 0.002  # a joker that stands in for a card of the hand is overlooked


def test_the_examples_to_train_on_cover_every_decision_round_and_draw():
    record = duel()[0]
    positions, actions = state_of(record.positions(last=True)), record.decisions().action
    rule_array, rounds = terms_of(record.rules), len(record.showdowns())

    def listed(lister, dtype):
        out = np.zeros(len(actions), dtype)
        return out[: lister(positions, actions, rule_array, np.zeros(1, WORKSPACE), frozen_weights(), out)]

    decisions, draws = (
        listed(examples.list_decisions, examples.DECISION),
        listed(examples.list_draws, examples.DRAWING_POINT),
    )
    assert decisions["moves"][np.arange(len(actions)), decisions["made"]].tolist() == actions.tolist()
    assert len(draws) == (actions == STOCK).sum()
    assert rounds / 2 < draws["last"].sum() <= rounds  # a round may end with no draw from the stock
    starts = np.zeros((len(actions), SCORE_FEATURES), np.float32)
    assert examples.list_round_starts(positions, np.zeros(STYLES), rule_array, starts) == rounds


def test_version_1_is_frozen():
    assert hashlib.sha256(WEIGHTS_FILE.read_bytes()).hexdigest()[:16] == "ca2115839afe2087"
    assert luck_of(duel()[:6]) == pytest.approx(
        [0.131556, 0.381917, -0.485531, -0.507803, 0.499398, 0.515213], abs=1e-5
    )


def test_adjusted_results_are_averaged_whole_and_only_then_kept_within_0_and_1():
    assert adjusted_rate(np.linspace(0.5, 1.3, 400)).value == pytest.approx(0.9)
    value, low, high = adjusted_rate(np.linspace(0.7, 1.31, 400))
    assert low < value == high == 1


def test_one_adjusted_result_rules_no_win_rate_out():
    assert [adjusted_rate(np.array([value])) for value in (-0.2, 0.5, 1.2)] == [(0, 0, 1), (0.5, 0, 1), (1, 0, 1)]


@pytest.mark.parametrize("slope", [0, 0.4, 1])
def test_as_much_luck_is_taken_out_as_explains_the_results_and_no_result_sets_its_own_share(slope):
    luck, skill = np.random.default_rng(0).normal(0, 0.1, (2, 2000))
    shares = luck_shares(results := 0.5 + slope * luck + skill, luck)
    assert shares == pytest.approx(slope, abs=0.05)
    results[0], luck[0] = 9, 9
    assert luck_shares(results, luck)[0] == pytest.approx(shares[0])


def test_no_adjusted_result_says_nothing():
    assert adjusted_rate(np.empty(0))[1:] == (0, 1)


def test_results_with_no_luck_to_take_out_keep_their_plain_interval():
    results = np.array([0, 0.5, 1, 1, 1.0])
    assert adjusted_rate(results) == pytest.approx(rate(results))


@pytest.mark.parametrize(("upsets", "n"), [(0.0, 20), (0.03, 20), (0.1, 20), (0.002, 1000)])
def test_the_interval_covers_when_upsets_are_too_rare_to_be_seen(upsets, n):
    chance = np.random.default_rng(0)
    duels = (chance.random((1000, n)) >= upsets) + chance.normal(0, 0.03, (1000, n))
    assert np.mean([low <= 1 - upsets <= high for _, low, high in map(adjusted_rate, duels)]) > 0.94
