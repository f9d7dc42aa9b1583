"""Advice with its reasons, reviews, comparisons, and records as tables."""

import dataclasses
import itertools
import json
import pickle

import numpy as np
import pandas as pd
import pytest

import chinchon_agents as ca
import chinchon_env as ce
from chinchon_agents._search.guessing import counts_of
from chinchon_agents._search.open_hands import with_likely_hands
from helpers import GREEDY, SAMPLES, STOCK, TAKE, VARIED_RULES, Drawer, advance

pytestmark = pytest.mark.kernels

QUICK = "master:guesses=32"
ROUND = ce.Rules(score_limit=1, max_rounds=1)


def names(cards):
    return " ".join(map(str, cards))


@pytest.fixture(scope="module")
def record():
    """The champion in seat 0, against a player who throws its highest card and never closes."""
    games, agents = ce.Games(seed=3, history=True), (ca.load("champion"), Drawer())
    while (seat := games.to_move[0]) >= 0:
        games.step(agents[seat].act(*games.observe()))
    return ce.MatchRecord.from_games(games, players=("champion", "[b]<i>careless"))


@pytest.fixture(scope="module")
def review(record):
    return ca.review(record, agent="master:guesses=128")


@pytest.mark.parametrize("rules", ["standard", "argentina", "spain", "mini"])
def test_before_the_first_move_no_card_of_theirs_is_likelier_than_another(rules):
    position = ce.Games(seed=0, rules=rules).position()
    expected = np.delete(ca.advise("lookahead", position).their_cards, 40)
    assert np.ptp(expected[expected > 0]) < 0.025


def test_reasons_are_worked_out_from_the_cards():
    advice = ca.advise(QUICK, hand="4c 5c 6c Qo Qe 1b 2e Kb", pile="Qb", up_card="1o", their_known="Ko Ke")
    king, queen = advice.reasons["discard Kb"], advice.reasons["discard Qo"]
    assert (king.deadwood, names(king.outs), names(king.closers)) == (21, "3c 7c Qc *", "Qc *")
    assert names(queen.outs) == "3c 7c *"
    assert king.taken > 0.9 > 0.5 > advice.reasons["discard 2e"].taken
    assert king.cost == advice.moves[0].value - next(move.value for move in advice.moves if move.name == "discard Kb")
    assert advice.their_cards.sum() == pytest.approx(7)
    assert advice.their_cards[list(ce.Games.from_position(hand="Ko Ke 4c Qb 1o 5c 6c").position().hand)].sum() == 2
    assert "They hold Ko Ke." in str(advice)
    assert pickle.loads(pickle.dumps(advice)).reasons == advice.reasons


def test_a_draw_has_the_deadwood_to_expect_and_any_agent_has_reasons():
    position = {"hand": "4c 5c Qo Qe 2o 3b Ke", "up_card": "6c"}
    reasons = ca.advise("lookahead", **position).reasons
    games = ce.Games.from_position(**position, n=4000, seed=0)
    games.step(np.full(4000, STOCK))
    assert reasons["draw stock"].deadwood == pytest.approx(32 * games.observe()[0][:, 417].mean(), abs=0.4)
    assert reasons["take up-card"][:3] == (None, None, 23)


def test_outs_closers_and_deadwood_are_what_trying_every_card_gives():
    games = ce.Games(60, seed=0)
    for position in (games.position(i) for i in range(60) if i < 10 or "*" in names(games.position(i).hand)):
        hand, seen = position.hand, [*position.hand, *position.pile]
        unseen = [card for card in range(40) if card not in seen] + [40] * (2 - seen.count(40))

        def after(card, hand=hand):
            return min(map(ce.deadwood, itertools.combinations([*hand, card], 7)))

        draw, take = map(ca.advise("lookahead", position)._evidence.quick_reasons.get, (STOCK, TAKE))
        assert draw.deadwood == pytest.approx(np.mean([after(card) for card in unseen]))
        assert set(draw.closers) == {card for card in unseen if after(card) <= 5}
        assert take.deadwood == after(position.up_card)
    reasons = ca.advise("lookahead", hand="4c 5c Qo Qe * 3b 1e", up_card="Kb").reasons
    assert names(reasons["draw stock"].closers) == "3c 6c Qc Qb *"
    reasons = ca.advise("lookahead", hand="1c 2c 3c 4c 5c 6c *", up_card="Kb").reasons
    assert "7c" in names(reasons["draw stock"].outs)


def test_an_up_card_that_is_left_out_is_of_no_use_whatever_the_seed_and_is_named():
    for seed in range(3):
        advice = ca.advise("search:guesses=2", hand="4e 6e 1o 2o 3o Kc Kb Jb", seed=seed)
        assert "5e" in names(advice.reasons["discard Jb"].outs)
        assert "it is taken to be Qo" in str(advice)
    advice = ca.advise("champion", hand="4e 6e 1o 2o 3o Kc Kb Jb", their_discards="7c")
    assert ("taken to be" in str(advice), np.count_nonzero(advice.their_cards == 0)) == (False, 9)


@pytest.mark.parametrize(
    "told", [{"their_discards": "7c"}, {"their_discards": "Ke 7c", "my_known": "Ke"}, {"turn": 40}]
)
def test_part_of_a_history_does_not_hand_the_opponent_jokers(told):
    assert ca.advise("champion", hand="4c 5c Qo Qe 2o 3b Ke", up_card="7c", **told).their_cards[40] < 0.6


def test_a_card_that_would_meld_by_breaking_another_meld_is_an_out():
    advice = ca.advise("lookahead", hand="4o 4c 4e 5c 1e 2b 7o", up_card="Kb")
    assert names(advice.reasons["draw stock"].outs) == "3c 6c 4b *"


def test_a_move_that_is_within_its_margin_of_the_best_is_called_a_tie():
    lines = str(ca.advise("master", hand="4c 5c 6c 1o 2o 3o Ke Kb", up_card="7e")).splitlines()
    assert [line.split()[1] for line in lines if "a tie" in line] in (["Ke"], ["Kb"])


def test_a_printed_review_lists_the_worst_move_first(review):
    worst = max(review.rows, key=lambda row: row.cost * bool(row.grade))
    assert str(review).partition("careless, worst move first:")[2].splitlines()[4].split()[0] == str(worst.decision)


def test_every_margin_is_half_a_95_percent_interval_and_its_table_says_so(review):
    advice = ca.advise(QUICK, hand="4c 5c Qo Qe 2o 3b Ke", up_card="7c")
    assert f"± {1.96 * advice.moves[0].error:.1%}" in str(advice)
    assert f"± {1.96 * advice.reasons[advice.moves[1].name].error:.2%}" in str(advice)
    assert f"± {1.96 * review.lost_error[1]:.1%}" in str(review)
    assert all("± is half a 95% interval" in str(report) for report in (advice, review))


@pytest.mark.parametrize(
    ("rules", "scores"), [("score_limit=200", (150, 110)), ("max_rounds=3", (0, 50)), ("close_threshold=20", (80, 90))]
)
def test_every_advisers_chance_under_other_rules_is_what_playing_on_gives(rules, scores):
    position = ce.Games.from_position(hand="4c 5c 6c Qo Qe 2o 3b", up_card="Qb", scores=scores, rules=rules).position()
    played = ca.compare(position, {"on": "champion"}).chances["on"].value
    found = [ca.advise(agent, position).win_chance for agent in ("champion", "master:guesses=256")]
    found.append(ca.compare(position, {"on": "champion"}, rounds=1).chances["on"].value)
    assert found == pytest.approx([played] * 3, abs=0.045)


def test_in_the_last_round_a_lead_is_worth_nothing():
    games = advance(ce.Games(seed=0, history=True, rules="max_rounds=2,score_limit=200"), 100, GREEDY)
    record = ce.MatchRecord.from_games(games)
    review, last = ca.review(record, agent="master:guesses=4"), record.position(len(record.positions()) - 1)
    assert (record.result, review.rows[-1].win_chance, review.chances[-2]) == ("truncated", 0.5, 0.5)
    assert [ca.advise(agent, last).win_chance for agent in ("master:guesses=4", "search:guesses=4")] == [0.5, 0.5]


@pytest.mark.parametrize("agent", ["master:guesses=48", "search:guesses=128"])
def test_other_seeds_bear_out_the_errors(agent):
    position = {"hand": "4c 5c 6c Qo Qe 2o 3b", "up_card": "4b", "their_discards": "Ko 7e 4b", "scores": (70, 80)}
    best = np.array([ca.advise(agent, **position, seed=seed).moves[0][2:] for seed in range(16)])
    assert 0.5 < best[:, 0].std() / best[:, 1].mean() < 1.4


def test_the_opponent_is_never_guessed_to_hold_a_chinchon():
    advice = ca.advise(
        "champion", hand="1o 3o 5o 2e 4e 6e Kb Qb", their_known="2c 3c 4c 5c 6c 7c", up_card="7b", seed=1
    )
    assert advice.their_cards[[10, 17]].tolist() == [0, 0]  # 1c and Jc


@pytest.mark.parametrize("told", [{"their_discards": "Ko Qb"}, {"pile": "Kb Ko Jo"}])
def test_a_history_that_is_left_out_is_no_clue(told):
    whole = {"their_discards": "Ko Qb", "their_passes": "Jo Kb", "my_discards": "Kb", "my_passes": "Ko"}
    part, whole = (ca.advise("champion", hand="4c 5c 6c Qo Qe 2o 3b", up_card="Qb", **own) for own in (told, whole))
    assert part.their_cards == pytest.approx(whole.their_cards, abs=0.25)


def test_advice_never_reads_the_hidden_cards():
    one, other = (ce.Games.from_position(hand="4c 5c Qo Qe 2o 3b Ke", up_card="7c", seed=seed) for seed in range(2))
    assert ca.advise(QUICK, one) == ca.advise(QUICK, other)


def test_the_command_takes_what_each_side_let_go(command):
    asked = "chinchon", "advise", "4c 5c 6c Qo Qe 2o 3b", "--up-card", "1e", "--agent", QUICK
    clues = "--their-discards", "Ko 1e", "--their-passes", "Kb", "--my-discards", "Kb", "--my-passes", "Ko"
    plain, told = command(*asked), command(*asked, *clues)
    assert plain.status == told.status == 0
    assert "Their likeliest cards" in told.out != plain.out
    assert command(*asked, "--their-discards", "4c 1e").status == 0
    assert "4c is in a hand" in command(*asked, "--my-discards", "4c").err
    assert "cannot come from" in command(*asked, *clues, "--turn", 1).err


def test_a_review_finds_the_careless_player_and_prices_each_mistake(record, review):
    assert [(row.decision, row.seat) for row in review.rows] == list(enumerate(record.decisions().seat))
    assert review.lost[1] > 0.15 > 0.1 > abs(review.lost[0])
    assert review.luck[0] == -review.luck[1] != 0
    assert len(review.chances) == len(review.rows) + 1
    assert review.chances[-1] == 1 - record.winner
    assert review.chances[-2] == pytest.approx(review.chances[-1], abs=0.02)
    graded = [row for row in review.rows if row.grade]
    assert {row.seat for row in graded if row.grade == "blunder"} == {1}
    assert all(row.cost >= 2 * row.error for row in graded)
    for row in graded[:3]:
        advice = review.advice(row.decision)
        assert (advice.moves[0].name, advice.win_chance) == (row.better, row.win_chance)
        assert advice.reasons[row.move][:2] == pytest.approx((row.cost, row.error))
        assert row.round == record.position(row.decision).round


def test_a_move_that_won_its_race_by_luck_is_priced_on_fresh_guesses():
    """On the guesses that chose it, a move in place of the champion's would always look better."""
    record = ce.MatchRecord.from_games(advance(ce.Games(seed=0, history=True), 80, ca.load("champion")))
    reviews = (ca.review(record, agent="master:guesses=16", seed=seed) for seed in range(4))
    rows = [row for review in reviews for row in review.rows if row.cost < 0]
    assert rows
    assert {(row.better, row.grade) for row in rows} == {(None, None)}


def test_a_review_shows_names_as_text_and_draws_its_graph(review, tmp_path):
    assert "[b]<i>careless" in str(review)
    assert "<i>" not in review._repr_html_()
    [axes] = review.plot(tmp_path / "graph.png").axes
    assert tuple(dict(axes.lines[0].get_xydata()).values()) == review.chances
    assert pd.DataFrame(review.rows).cost.sum() == pytest.approx(sum(review.lost))


def test_a_review_tells_its_progress_and_can_be_stopped_from_there(record):
    told = []
    ca.review(record, agent="master:guesses=2", progress=told.append)
    assert told == sorted(told)
    assert told[-1] == 1
    with pytest.raises(ZeroDivisionError):
        ca.review(record, progress=lambda _: 1 / 0)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("rules", VARIED_RULES[1:])
def test_under_other_rules_the_analysis_works_and_says_so(rules):
    games = advance(ce.Games(seed=0, history=True, rules=rules), 9, GREEDY)
    review = ca.review(ce.MatchRecord.from_games(games), agent="master:guesses=4")
    assert all(0 <= chance <= 1 for chance in review.chances)
    assert "learned other rules" in str(review)
    assert "learned other rules" in str(review.advice(1))
    assert "learned other rules" in str(ca.advise("champion", review.record.position(1)))
    assert "learned other rules" in str(ca.compare(ce.Games(2, rules=rules), {"a": "greedy"}, rounds=1))


def test_an_unfinished_match_is_reviewed_as_far_as_it_goes_and_an_empty_one_refused(command, tmp_path):
    games = ce.Games(seed=0, history=True)
    empty = ce.MatchRecord.from_games(games).to_json()
    (tmp_path / "m.jsonl").write_text(f"{ce.MatchRecord.from_games(advance(games, 3)).to_json()}\n{empty}\n")
    (tmp_path / "none.jsonl").touch()
    asked = "chinchon", "review", "m.jsonl", "--agent", QUICK
    assert "unfinished" in command(*asked).out
    found = json.loads(command(*asked, "--json").out)
    assert (len(found["rows"]), len(found["chances"]), found["result"]) == (3, 4, "unfinished")
    assert "nothing to review" in command(*asked, "--match", 2).err
    assert "holds 2" in command(*asked, "--match", 3).err
    assert "cannot review" in command(*asked, "--agent", "greedy").err
    assert "holds no match" in command("chinchon", "review", "none.jsonl").err
    with pytest.raises(ValueError, match="takes one match"):
        ca.review("m.jsonl")
    with pytest.raises(ValueError, match="game is over"):
        ca.advise("master", advance(ce.Games(rules=ROUND), 400, GREEDY))


def test_compare_plays_moves_and_agents_on_the_same_deals():
    games = ce.Games.from_position(hand="1o 2o 3o 4c 5c 6c 3b Kb", scores=(99, -100), n=100, seed=0)
    plans = {"close": "cierro rey de bastos", "wait": "discard Kb", "again": "Kb", "greedy": GREEDY}
    compared = ca.compare(games, plans, rounds=1)
    assert compared.chances["close"].value == compared.chances["greedy"].value == 0
    assert compared.gains["wait"].value > 0
    assert (compared.results["wait"] == compared.results["again"]).all()
    assert pd.DataFrame(compared.rows).plan.tolist() == list(plans)
    assert "gain on close" in str(compared)
    assert "Play stopped after 1 round." in str(compared)
    assert (games.scores == (99, -100)).all()


def test_compare_guesses_the_hands_behind_a_position_and_refuses_games_of_one_round():
    given = {"hand": "1o 2o 3o 4c 5c 6c 3b Kb", "up_card": "Ko", "their_known": "Qe", "scores": (90, 0)}
    position, plans = ce.Games.from_position(**given).position(), {"close": "close Kb"}
    advised = next(move for move in ca.advise("master:guesses=256", position).moves if move.name == "close Kb")
    assert ca.compare(position, plans, rounds=1).chances["close"].value == pytest.approx(advised.value, abs=0.01)
    with pytest.raises(ValueError, match="end with their round"):
        ca.compare(ce.Games.from_position(**given, episode="round", n=9, seed=0), plans)


def test_a_hand_that_is_left_out_late_in_a_round_is_one_that_an_opponent_might_hold_by_then():
    games = ce.Games.from_position(hand="1o 2o 3o 4c 5c 6c 3b Kb", scores=(40, 40), turn=14, n=1000, seed=0)
    guessed = ce.Games.from_observations(games.observe()[0], seed=0)
    plans = {"close": "close Kb", "wait": "discard Kb"}
    moved = ce.Games.from_position(hand="1o 2o 3o 4c 5c 6c Kb", up_card="3b", scores=(40, 40), turn=14, n=1000, seed=0)
    moved.step(np.full(1000, TAKE))
    forms = games, guessed, games.position(0), moved
    gains = [ca.compare(own, plans, rounds=1).gains["wait"].value for own in forms]
    assert gains == pytest.approx([0.007] * 4, abs=0.009)


def test_a_gain_that_is_too_rare_to_have_been_seen_is_within_the_interval():
    for seed in range(6):
        games = ce.Games.from_position(hand="1o 2o 3o 4c 5c 6c 3b Kb", scores=(0, 95), turn=4, n=20, seed=seed)
        gains = ca.compare(games, {"close": "close Kb", "wait": "discard Kb"}, rounds=1).gains
        assert gains["wait"].low < -0.0035 < gains["wait"].high
        assert tuple(gains["close"]) == (0, 0, 0)


def test_advice_names_the_turn_that_it_supposes_and_takes_a_round(command):
    hand = "1o 2o 3o 4c 5c 6c 3b Kb"
    assert "the turns played are taken as 0" in str(ca.advise("lookahead", hand=hand))
    assert "No turn" not in str(ca.advise("lookahead", hand=hand, turn=0))
    early, last = (ca.advise(QUICK, hand=hand, scores=(0, 50), round=n, rules="max_rounds=9") for n in (1, 9))
    assert early.win_chance > 0.7 > last.win_chance
    assert "round must be from 1 to 100" in command("chinchon", "advise", hand, "--round", 101).err


def test_guessing_an_open_hand_keeps_every_card_that_was_placed():
    given = {"their_hand": "1c 7e", "their_known": "Qe", "stock": "1b 2b", "up_card": "Ko", "turn": 8}
    games = ce.Games.from_position(**given, n=40, seed=0)
    likely = with_likely_hands(ca.load("master")._search, games, 0)
    assert (ce.deadwood(likely.hands).mean(axis=0) < ce.deadwood(games.hands).mean(axis=0) - 5).all()
    assert (likely.hands[:, 1] & ce.parse_hand("1c 7e Qe") == ce.parse_hand("1c 7e Qe")).all()
    for game in likely._state:
        cards = [*game["stock"][: game["stock_size"]], *game["pile"][: game["pile_size"]]]
        assert (counts_of(game["hands"], ce.Rules()).sum(0) + np.bincount(cards, minlength=41)).tolist() == [1] * 40 + [
            2
        ]
        assert names(map(ce.Card, cards[-3:])) == "2b 1b Ko"
    begun = advance(ce.Games.from_position(n=4, seed=0), 6, GREEDY)
    assert (with_likely_hands(None, begun, 0).hands == begun.hands).all()


def test_compare_plays_whole_matches_for_whichever_seat_is_to_move():
    compared = ca.compare(ce.Games(60, seed=0), {"random": "random", "greedy": "greedy"}, against="random")
    assert set(compared.results["random"]) <= {0, 0.5, 1}
    assert compared.chances["greedy"].value > 0.9
    assert compared == ca.compare(ce.Games(60, seed=0), {"random": "random", "greedy": "greedy"}, against="random")


@pytest.mark.parametrize(
    ("plans", "cause"),
    [
        ({"a": "close 7c"}, "first draw a card"),
        ({"a": "gredy"}, "did you mean greedy"),
        ({}, "plans must map"),
        (["greedy"], "plans must map"),
        ({"a": lambda position: "close"}, "the plan 'a' failed"),
        ({"a": lambda position: 1 / 0}, "the plan 'a' raised ZeroDivisionError"),
    ],
)
def test_compare_says_what_is_wrong_with_a_plan(plans, cause):
    with pytest.raises(ValueError, match=cause):
        ca.compare(ce.Games(4, seed=0), plans, against="greedy")


@pytest.mark.parametrize("sample", ["matches-1.jsonl", "matches-2.jsonl"])
def test_tables_say_what_the_records_say(sample):
    moves, rounds, matches = (
        pd.DataFrame(ce.read_table(SAMPLES / sample, kind)) for kind in ("moves", "rounds", "matches")
    )
    for number, record in enumerate(ce.read_records(SAMPLES / sample), 1):
        own, match = moves[moves.match == number], matches.iloc[number - 1]
        assert own.move.tolist() == [ce.layout().action_names[action] for action in record.decisions().action]
        assert own.may_close.tolist() == record.decisions().action_mask[:, 43:].any(axis=1).tolist()
        for row, after in list(zip(own.itertuples(), own[1:].itertuples(), strict=False))[::7]:
            seen = record.position(row.decision)
            assert (row.round, row.turn, row.hand) == (seen.round, seen.turn, ce.parse_hand(seen.hand))
            assert (row.score, row.their_score, row.deadwood) == (*seen.scores, seen.deadwood)
            assert (row.player, row.up_card) == (record.players[row.seat], str(seen.up_card or ""))
            if row.kind in ("draw", "take"):
                assert after.hand == ce.parse_hand([*seen.hand, row.card])
        points = rounds[rounds.match == number][["points_0", "points_1"]].sum()
        assert tuple(points) == (match.score_0, match.score_1) == record.scores
        assert (match.result, match.rounds) == (record.result, (rounds.match == number).sum())


def test_a_table_numbers_many_matches_and_takes_one_with_no_move(tmp_path):
    path = tmp_path / "many.jsonl"
    ca.duel(
        "greedy",
        "greedy",
        matches=300,
        seed=0,
        record=path,
        paired=False,
        rules=dataclasses.replace(ROUND, max_turns=1),
    )
    with path.open("a") as file:
        print(ce.MatchRecord.from_games(ce.Games(history=True)).to_json(), file=file)
    assert ce.read_table(path)["match"].tolist() == np.arange(1, 301).repeat(2).tolist()
    assert ce.read_table(path, "rounds")["kind"][-2:].tolist() == ["stalemate", "unfinished"]
    with pytest.raises(ValueError, match="one of 'moves'"):
        ce.read_table(path, "turns")
    with pytest.raises(ValueError, match="takes the path"):
        ce.read_table(next(ce.read_records(path)))
