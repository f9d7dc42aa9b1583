"""A player's mistakes over a whole record, and strategy questions in a few lines."""

import itertools
import json
import pickle

import numpy as np
import pandas as pd
import pytest

import chinchon_agents as ca
import chinchon_env as ce
from chinchon_agents._analysis import mistakes as module
from helpers import AT, GREEDY, RULE_SETS, STOCK, TAKE, advance, cards

pytestmark = [pytest.mark.kernels, pytest.mark.filterwarnings("ignore:.*trained under other rules")]

QUICK, ROUGH = "master:guesses=256", "master:guesses=16"
CHAMPION, JOKER = ca.load("champion"), 40
CAN_CLOSE = "1o 2o 3o 4c 5c 6c 3b Kb"


def closes_at_once(position):
    return ca.choose(GREEDY if position.closes else CHAMPION, position)


def never_closes(position):
    return AT.action_names[ca.choose(CHAMPION, position)].replace("close", "discard")


def never_takes(position):
    return STOCK if position.action_mask[TAKE] else ca.choose(CHAMPION, position)


def throws_jokers(position):
    throws = "discard *" in position.legal and not position.closes
    return "discard *" if throws else ca.choose(CHAMPION, position)


def feeds(position):
    """Of the discards that suit its own hand nearly as well as any, it throws the likeliest to make their meld."""
    if len(position.hand) == 7 or position.closes:
        return ca.choose(CHAMPION, position)
    held = CHAMPION.evaluate(position.observation[None], position.action_mask[None]).their_cards[0]
    worth = {move.name: move.value for move in ca.advise("lookahead", position).moves}
    usual = ca.choose(CHAMPION, position)

    def danger(card):
        lows = [low for low in range(card - 2, card + 1) if low // 10 == (low + 2) // 10 < 4]
        runs = [[other for other in range(low, low + 3) if other != card] for low in lows]
        sets = itertools.combinations([other for other in range(card % 10, JOKER, 10) if other != card], 2)
        return (1 + card % 10) * sum(held[one] * held[other] for one, other in (*runs, *sets))

    spare = [card for card in position.hand if card != JOKER and worth[f"discard {card}"] > max(worth.values()) - 1]
    card = max(spare, key=danger, default=None)
    return f"discard {card}" if spare and danger(card) > 1.5 * danger(usual - AT.discard_actions.start) else usual


def record_of(player, folder, matches, **options):
    ca.duel(player, "champion", matches=matches, seed=0, paired=False, record=folder / "duel.jsonl", **options)
    return folder / "duel.jsonl"


@pytest.fixture(scope="module")
def duel(tmp_path_factory):
    return record_of("greedy", tmp_path_factory.mktemp("study"), 4, rules="score_limit=40")


@pytest.fixture(scope="module")
def found(duel):
    return ca.mistakes(duel, player="greedy", agent=QUICK)


@pytest.mark.parametrize(
    ("player", "kind", "matches"),
    [
        (never_closes, "closing too late", 4),
        (never_takes, "the wrong draw", 4),
        (throws_jokers, "throwing a joker", 4),
        pytest.param(closes_at_once, "closing too early", 30, marks=pytest.mark.slow),
        pytest.param(feeds, "feeding the opponent", 30, marks=pytest.mark.slow),
    ],
)
def test_the_kinds_point_to_a_planted_flaw(tmp_path, player, kind, matches):
    path = record_of(player, tmp_path, matches)
    [name] = set(next(ce.read_records(path)).players) - {"champion"}
    found = ca.mistakes(path, name, agent="master:guesses=512")
    (dearest, cost), (_, next_cost), *_ = found.kinds.items()
    assert (dearest, found.rows[0].kind) == (kind, kind)
    assert cost.value > 2 * next_cost.value


def test_rows_are_the_players_own_decisions_worst_first_with_their_positions(duel, found):
    records = list(ce.read_records(duel))
    assert [row.cost for row in found.rows] == sorted((row.cost for row in found.rows), reverse=True)
    assert {row.match for row in found.rows} == {1, 2, 3, 4}
    for row in found.rows:
        record = records[row.match - 1]
        seen, (_, _, actions, seats) = record.position(row.decision), record.decisions()
        assert record.players[seats[row.decision]] == "greedy"
        assert row.move == AT.action_names[actions[row.decision]] != row.better
        assert (row.better in seen.legal, row.cost > 0, row.kind in found.kinds) == (True, True, True)
        assert (cards(row.hand), (row.score, row.their_score)) == (sorted(seen.hand), seen.scores)
        assert (row.round, row.turn, row.up_card) == (seen.round, seen.turn, ce.format_hand(seen.pile[:1]))
    assert found.lost.value == pytest.approx(sum(cost.value for cost in found.kinds.values()))
    assert len(pd.DataFrame(found.rows).groupby("kind").cost.sum()) > 2
    assert pickle.loads(pickle.dumps(found)) == found


def test_the_dearest_costs_are_what_advice_finds(duel, found):
    records = list(ce.read_records(duel))
    for row in found.rows[:3]:
        reasons = ca.advise(QUICK, records[row.match - 1].position(row.decision), seed=1).reasons
        own, better = reasons[row.move], reasons[row.better]
        assert row.cost == pytest.approx(own.cost - better.cost, abs=3 * np.hypot(row.error, own.error + better.error))


def test_the_dearest_rows_are_priced_again_so_that_noise_does_not_top_the_list(tmp_path, monkeypatch):
    path = record_of("champion-1", tmp_path, 6)
    settled = ca.mistakes(path, "champion-1", agent="master:guesses=128")
    monkeypatch.setattr(module, "_SETTLED", 0)
    raw = ca.mistakes(path, "champion-1", agent="master:guesses=128")
    assert sum(row.cost for row in settled.rows[:10]) < 0.9 * sum(row.cost for row in raw.rows[:10])
    assert settled.kinds == raw.kinds


def test_the_command_prints_what_the_call_finds(command, duel, found):
    options = duel, "--player", " GREEDY", "--agent", QUICK
    printed, worst = command("chinchon", "mistakes", *options).out, found.rows[0]
    assert all(said in " ".join(printed.split()) for said in (worst.hand, f"decision {worst.decision}", *found.kinds))
    assert "score_limit=40" in printed
    assert json.loads(command("chinchon", "mistakes", *options, "--json").out) == json.loads(
        json.dumps(found.to_dict() | {"interrupted": False})
    )


def test_one_match_has_no_interval_and_names_stay_text(duel):
    assert ca.mistakes(duel, "greedy", matches=1, agent=ROUGH).to_dict()["lost"]["interval"] is None
    games = ce.Games(seed=0, history=True)
    games.step([STOCK])
    record = ce.MatchRecord.from_games(games, players=["[b]<i>\x1b", "idle"][:: 1 - 2 * games.to_move[0]])
    found = ca.mistakes(record, "[b]<i>\x1b", agent=ROUGH)
    assert ("[b]<i>\\x1b in 1 match" in str(found), "<i>" in found._repr_html_()) == (True, False)
    with pytest.raises(ValueError, match="'idle' made no move"):
        ca.mistakes([record], "idle")


def test_a_cost_a_match_counts_each_seat_that_the_player_had_even_with_no_move(tmp_path):
    ca.duel("random", "greedy", matches=40, seed=0, rules="mini", record=tmp_path / "short.jsonl")
    records = list(ce.read_records(tmp_path / "short.jsonl"))
    assert min(len(record.decisions().action) for record in records) == 2
    assert ca.mistakes(records, "random", agent=ROUGH).matches == 40

    games = advance(ce.Games(seed=0, history=True), 40)
    both = ca.mistakes(ce.MatchRecord.from_games(games, players=["me", "me"]), agent=ROUGH)
    apart = [ca.mistakes(ce.MatchRecord.from_games(games, players=["a", "b"]), one, agent=ROUGH) for one in "ab"]
    assert (both.matches, both.unfinished, "Unfinished: 2 of 2" in str(both)) == (2, 2, True)
    assert both.lost.value == pytest.approx(np.mean([found.lost.value for found in apart]))


def test_forfeits_are_told_and_noise_is_not_listed(tmp_path):
    def fails(position):
        return "close Kb" if position.turn > 2 else ca.choose(CHAMPION, position)

    path = record_of(fails, tmp_path, 2, on_illegal="forfeit")
    [name] = set(next(ce.read_records(path)).players) - {"champion"}
    found, other = (ca.mistakes(path, player, agent=ROUGH) for player in (name, "champion"))
    assert (found.forfeits, other.forfeits, "Forfeited: 2 of 2" in str(found)) == (2, 0, True)
    assert (len(found.rows + other.rows) > 0, "is better" in f"{found}{other}") == (True, False)


def test_ctrl_c_keeps_the_matches_that_were_gone_through(command, duel, monkeypatch):
    def stopping(record, match, *rest, search=module.slips_in):
        if match == 3:
            raise KeyboardInterrupt
        return search(record, match, *rest)

    monkeypatch.setattr(module, "slips_in", stopping)
    done = command("chinchon", "mistakes", duel, "--player", "greedy", "--agent", ROUGH, "--json")
    found, two = json.loads(done.out), ca.mistakes(duel, "greedy", matches=2, agent=ROUGH)
    assert (done.status, found["interrupted"], found["matches"]) == (130, True, 2)
    assert found["lost"]["value"] == two.lost.value


def test_a_record_may_mix_any_rules(tmp_path):
    for number, rules in enumerate(chosen := [RULE_SETS[place] for place in (1, 2, 3, 6)]):
        ca.duel("random", "greedy", matches=2, seed=0, rules=rules, record=tmp_path / f"{number}.jsonl")
    records = [record for path in sorted(tmp_path.iterdir()) for record in ce.read_records(path)]
    found = ca.mistakes(iter(records), "random", agent=ROUGH)
    assert (found.rules, found.lost.value > 0.1) == (tuple(chosen), True)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "say whose mistakes to find: the players are 'greedy', 'champion'"),
        ({"player": "gredy"}, "no match has the player 'gredy'"),
        ({"player": "greedy", "matches": 0}, "matches must be from 1"),
        ({"player": "greedy", "agent": "greedy"}, "greedy cannot review"),
        ({"records": [3], "player": "greedy"}, "takes a record file's path"),
    ],
)
def test_mistakes_says_what_is_wrong_with_a_call(duel, options, cause):
    with pytest.raises(ValueError, match=cause):
        ca.mistakes(**{"records": duel} | options)


def test_the_rest_of_a_partial_hand_is_dealt_anew_in_each_game():
    games = ce.Games.from_position(hand="* 7c", my_known="Ko", turn=2, deal_rest=True, n=2000, seed=0)
    held = games.observe()[0][:, AT.hand]
    assert (held.sum(axis=1) == 7).all()
    assert (held[:, cards("* 7c Ko")] >= 1).all()
    assert np.delete(held, cards("* 7c Ko"), axis=1).mean(axis=0) == pytest.approx(4 / 39, abs=0.03)
    whole = (ce.Games.from_position(hand=CAN_CLOSE, deal_rest=rest, seed=0).observe()[0] for rest in (False, True))
    assert np.array_equal(*whole)
    for options, cause in (({}, "must have seven cards"), ({"deal_rest": "yes"}, "deal_rest must be one of")):
        with pytest.raises(ValueError, match=cause):
            ce.Games.from_position(hand="*", **options)


def test_compare_takes_the_keywords_of_advice_and_supposes_what_it_does():
    position, plans = {"hand": CAN_CLOSE, "scores": (90, 0), "their_known": "Qe"}, {"close": "close Kb"}
    advice, compared = ca.advise(QUICK, **position), ca.compare(plans, **position, rounds=1)
    advised = next(move.value for move in advice.moves if move.name == "close Kb")
    assert compared.chances["close"].value == pytest.approx(advised, abs=0.01)
    supposed = [line for line in str(advice).splitlines() if "was given" in line]
    assert (len(supposed), all(line in str(compared) for line in supposed)) == (2, True)
    assert compared == ca.compare(plans=plans, **position, rounds=1)
    last = {"hand": CAN_CLOSE, "scores": (0, 50), "rules": "max_rounds=9", "n": 20, "rounds": 1}
    early, late = (ca.compare(plans, **last, round=number).chances["close"].value for number in (1, 9))
    assert early > 0.7 > late


def test_compare_keeps_the_hidden_cards_that_were_placed():
    hidden = {"their_hand": "Jo Qo Ko Jc Qc Kc Ke", "stock": "7o"}
    compared = ca.compare({"close": "close Kb", "wait": "Kb"}, hand=CAN_CLOSE, **hidden, scores=(99, 0), n=50, rounds=1)
    assert (np.ptp(compared.results["wait"]), "taken to be Qe" in str(compared)) == (0, True)


@pytest.mark.parametrize("turn", [0, 3])
def test_an_open_up_card_is_a_likely_discard_after_the_first_turn(turn):
    tops = []

    def looks(position):
        tops.extend([position.up_card] * (position.turn == turn and len(position.hand) == 7))
        return ca.choose(GREEDY, position)

    compared = ca.compare({"looks": looks}, hand="5o", deal_rest=True, turn=turn, rounds=1, n=300, against="greedy")
    likely = JOKER not in tops, np.mean(np.array(tops) % 10 > 4) > 0.7, "a likely discard" in str(compared)
    assert (len(tops), likely) == (300, (turn > 0,) * 3)


def test_a_partial_hand_prices_a_joker():
    king, joker = (
        ca.compare({"plays": "champion"}, hand=hand, deal_rest=True, rounds=1).chances["plays"] for hand in ("Ko", "*")
    )
    assert 0.48 < king.value < 0.52
    assert 0.05 < joker.value - king.value < 0.12


@pytest.mark.parametrize(
    ("games", "options", "cause"),
    [
        (ce.Games(2), {"hand": CAN_CLOSE}, "give either a position's keywords"),
        (ce.Games(2), {"rules": "spain"}, "give either a position's keywords"),
        (ce.Games(2), {"n": 5}, "has its own size"),
        (None, {"n": 1}, "n must be from 2"),
        (CAN_CLOSE, {}, "compare takes a position's keywords"),
    ],
)
def test_compare_refuses_a_position_that_is_given_twice(games, options, cause):
    with pytest.raises(ValueError, match=cause):
        ca.compare(games, {"a": "greedy"}, **options)


def test_plans_and_part_of_a_hand_in_the_wrong_place_are_named():
    with pytest.raises(ValueError, match="plans must map names"):
        ca.compare(["close Kb"], hand=CAN_CLOSE, n=2)
    with pytest.raises(ValueError, match="deal_rest goes with compare"):
        ca.advise("lookahead", hand="*", up_card="6c", deal_rest=True)


def test_a_comparison_is_drawn_with_its_names_as_text(tmp_path):
    compared = ca.compare({"$\\frac$": "close Kb", "wait": "discard Kb"}, hand=CAN_CLOSE, n=50, rounds=1)
    chances, gains = compared.plot(tmp_path / "plans.png").axes
    assert (tmp_path / "plans.png").read_bytes().startswith(b"\x89PNG")
    assert chances.lines[0].get_xdata().tolist() == [own.value for own in compared.chances.values()]
    assert gains.lines[1].get_xdata().tolist() == [compared.gains["wait"].value]
    alone = ca.compare({"only": "greedy"}, n=4, rounds=1)
    assert (len(alone.plot().axes), "gain on" in str(alone)) == (1, False)
