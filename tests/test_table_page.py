"""The table and the review in a real headless Chromium."""

import dataclasses
import json
import re

import numpy as np
import pytest
from selenium.webdriver import Keys
from selenium.webdriver.support.select import Select

import chinchon_agents as ca
import chinchon_env as ce
from browsing import DESKTOP, PHONE, SIDEWAYS, SMALL_SIDEWAYS, until
from chinchon_agents._analysis.pages import advice_data
from chinchon_agents._table.session import Session
from chinchon_agents._table.table import Table
from chinchon_env._core.explanation import paragraphs
from helpers import AT, GREEDY, advance, linear_policy
from serving import SHORT, full, serving

pytestmark = [pytest.mark.usefixtures("quick_coach"), pytest.mark.filterwarnings("ignore:.*trained under other rules")]


def make(browser, move, by_touch=False):
    """Play a move on the felt."""
    verb, card = move.split()
    touch, place = browser.tap if by_touch else browser.click, f".near button [data-card='{card}']"
    touch({"draw": "stock", "take": "up-card"}.get(verb, place))
    if verb in ("discard", "close") and (by_touch or browser.each(".chosen")):
        until(lambda: browser.each(".chosen"))
        touch(verb)


def moves_made(client):
    return len(client.table.session.actions)


@pytest.mark.parametrize(("size", "language"), [(DESKTOP, "en"), (PHONE, "es")])
def test_a_whole_match_by_clicks_with_a_reload_and_then_its_review(browser, tmp_path, size, language):
    browser.be(size, language)
    with serving(tmp_path / "m.jsonl", seed=3, rules="score_limit=40,close_threshold=20") as client:
        browser.get(client.address)
        showdowns = 0
        while "review" not in (offered := until(lambda: browser.each("#controls > :enabled", "dataset.key"))):
            if "onwards" in offered:
                shown, showdowns = browser.cards(), showdowns + 1
                browser.refresh()
                assert (len(shown), browser.cards()) == (15, shown)
                browser.click("onwards")
                continue
            position, felt = client.table.session.position, browser.each("#felt", "dataset.step")
            assert sorted(browser.cards(".near")) == sorted(map(str, position.hand))
            assert browser.cards(".far") == list(map(str, position.their_known))
            assert browser.text(".near .deadwood strong") == str(position.deadwood)
            assert browser.cards(".new") == ([str(position.history[-1].card)] if len(position.hand) == 8 else [])
            make(browser, AT.action_names[ca.choose(GREEDY, position)], by_touch=size == PHONE)
            until(lambda felt=felt: browser.each("#felt", "dataset.step") != felt)
        [record] = ce.read_records(tmp_path / "m.jsonl")
        assert (showdowns + 1, record.result) == (len(record.showdowns()), "won")
        assert browser.each("#scores strong")[-2:] == [str(score).replace("-", "−") for score in record.scores]
        assert showdowns
        browser.be(SMALL_SIDEWAYS, language)
        assert browser.faults_of_layout() == []
        browser.be(size, language)
        verdict = browser.text("#said strong")

        browser.click("review")
        until(lambda: browser.each("#graph polyline"))
        assert (browser.text("#said strong"), len(browser.cards())) == (verdict, 15)
        assert size == DESKTOP or browser.faults_of_layout() == []
        browser.back()
        until(lambda: browser.offers("another"))
        browser.click("another")
        browser.click("opponent-2")
        browser.wait_for_text(".far .name", "lookahead" if language == "en" else "Previsor")


def test_keys_hints_double_clicks_a_second_tab_and_a_restart(browser, tmp_path):
    with serving(tmp_path / "m.jsonl") as client:
        browser.get(client.address)
        until(lambda: browser.offers("stock"))
        before = moves_made(client)
        browser.click("draw", times=2)
        until(lambda: browser.cards(".new"))
        browser.press("h")
        until(lambda: browser.each("#advice"))
        assert (moves_made(client), len(browser.each(".hand .pin"))) == (before + 1, 8)
        assert "± is half a 95% interval" in browser.text("#advice .note")
        assert "Leaves deadwood of" in browser.text("#advice [open]")
        for size in (PHONE, SIDEWAYS):
            browser.be(size)
            assert browser.faults_of_layout() == []
        browser.be()

        last = browser.cards(".near")[-1]
        browser.press("1")
        browser.press(Keys.LEFT)
        browser.press(Keys.ENTER)
        until(lambda: browser.offers("stock"))
        assert f"discard {last}" in [past.move for past in client.table.session.position.history]
        browser.click("pile")
        assert browser.each("dialog [data-card]", "dataset.card") == list(map(str, client.table.session.position.pile))
        browser.click("dismiss")
        browser.press(Keys.UP)
        assert (browser.text("#said strong"), browser.offers("stock")) == ("Earlier in the match", False)
        browser.click("present")

        client.send("/move", move="take")  # as another tab would
        hand = until(lambda: browser.cards(".new") and browser.cards(".near"))
    browser.wait_for_text("#said", "The server does not answer")
    with serving(tmp_path / "m.jsonl", port=client.port):
        until(lambda: browser.offers("hint"))
        assert browser.cards(".near") == hand


def test_a_mistake_is_tried_again_before_its_answer_is_shown(browser, show):
    games = ce.Games(seed=3, history=True)
    while games.to_move[0] or "*" not in map(str, games.position().hand) or len(games.position().hand) < 8:
        games.step(GREEDY.act(*games.observe()))
    games.step([games.position().action("discard *")])
    names = "You", "<img src=a onerror=x=2>"
    review = ca.review(ce.MatchRecord.from_games(games, 0, names), agent="master:guesses=32", progress=False)
    rows = (*(row._replace(grade=None) for row in review.rows[:-1]), review.rows[-1])
    assert rows[-1].grade
    show(dataclasses.replace(review, rows=rows).html())
    assert browser.each("#summary .player") == list(names)

    browser.click("end")
    assert f"it cost {rows[-1].cost:.1%}" in browser.text("#said")
    browser.click("learn-0")
    assert browser.cards(".far") == list(map(str, games.position(0, 0).their_known))
    make(browser, "discard *")
    assert "That is the move that was played" in browser.text("#said")
    assert browser.each("#advice, .pin.best, .pin.tied") == []
    make(browser, rows[-1].better)
    assert browser.text("#said .good strong") in ("That's the best move!", "That's as good as any!")
    assert browser.each("#advice")
    browser.click("onwards")
    assert browser.each(".plot .dot", "className") == [f"dot {rows[-1].grade}"]
    assert browser.execute_script("return [window.x, performance.getEntriesByType('resource').length]") == [None, 0]


def test_the_second_half_of_a_double_click_does_not_reach_what_a_dialog_covered(browser, tmp_path):
    with serving(tmp_path / "m.jsonl") as client:
        browser.get(client.address)
        browser.click("stock")
        until(lambda: browser.cards(".new"))
        before = moves_made(client)
        place = browser.middle("card-0")
        browser.click("help")
        browser.click(place, times=2)  # on the backdrop, which closes the dialog
        browser.press("2")
        browser.click("language")
        browser.click("language")
        assert browser.each("[aria-pressed=true]", "dataset.key") == ["card-1"]
        assert moves_made(client) == before
        browser.press(Keys.ENTER)  # which is the table's key still, and not the switch's
        until(lambda: moves_made(client) > before)


@pytest.fixture(scope="module")
def review():
    """Of a careless person's match, which has several rounds."""
    games, careless = (
        ce.Games(seed=3, history=True, rules="score_limit=70,close_threshold=20"),
        ca.load("random", seed=0),
    )
    while games.to_move[0] >= 0:
        advance(games, 1, GREEDY if games.to_move[0] else careless)
    return ca.review(ce.MatchRecord.from_games(games, 0, ("You", "greedy")), agent="master:guesses=256", progress=False)


@pytest.fixture
def show(browser, tmp_path):
    def show(html, address=""):
        browser.get("about:blank")
        (tmp_path / "r.html").write_text(html, "utf-8")
        browser.get(f"{(tmp_path / 'r.html').as_uri()}{address}")
        until(lambda: browser.text("h1"))  # on a busy machine `get` can return while the page is blank

    return show


def worst_first(review):
    return sorted((row for row in review.rows if row.grade and row.seat == 0), key=lambda row: -row.cost)


def test_a_showdowns_chance_is_that_of_its_scores_and_the_deals_luck_comes_with_the_deal(browser, show, review):
    steps, rules = review.record.page().data()["steps"], review.record.rules
    at = next(at for at, step in enumerate(steps) if "showdown" in step)
    by_score = ca.win_chance(*steps[at]["scores"], first=steps[at + 1]["mover"] == 0, rules=rules)
    assert abs(by_score - review.chances[at]) > 0.02
    show(review.html(), f"#step={at + 1}")
    for chance in (by_score, review.chances[at]):
        assert browser.text("#graph h2") == f"Your chance of winning: {chance:.0%}"
        browser.click("next")
    drawn = review.plot().axes[0].lines[0].get_xydata()
    assert drawn[at : at + 2] == pytest.approx(np.array([(at, by_score), (at, review.chances[at])]))


def test_the_worst_move_is_named_and_mistakes_stand_out_by_their_cost_and_their_player(browser, show, review):
    own, graded = worst_first(review), sorted((row for row in review.rows if row.grade), key=lambda row: -row.cost)
    show(review.html())
    assert re.search(
        f"Your worst move was .* round {own[0].round}, which cost {own[0].cost:.1%}", browser.text("#said")
    )
    assert browser.each("#mistakes strong") == [f"{row.cost:.1%}" for row in own]
    widths = browser.each(".plot .dot", "offsetWidth")
    assert widths == sorted(widths, reverse=True) != widths[::-1]
    assert browser.each(".plot .dot", "matches('.theirs')") == [row.seat == 1 for row in graded]
    assert f"±{196 * review.lost_error[0]:.0f}" in browser.text("#summary td")
    assert "± is half a 95% interval" in browser.text("#summary .note")
    browser.click("#mistakes button:nth-child(2)")
    assert f"it cost {own[1].cost:.1%}" in browser.text("#said")
    browser.click("learn-0")
    assert f"which cost {own[0].cost:.1%}" in browser.text("#said")
    [axes] = review.plot().axes
    assert f"worst by You: {own[0].move}" in axes.texts[0].get_text()
    assert len({size for marks in axes.collections[1:] for size in marks.get_sizes()}) > len(graded) / 2


@pytest.mark.parametrize(("margin", "said", "sign"), [(0.01, "Best: ", "★"), (0.03, "Too close to call: ", "≈")])
def test_a_move_is_called_best_only_if_the_next_is_clearly_worse(browser, tmp_path, monkeypatch, margin, said, sign):
    def priced(advice):
        data = advice_data(advice, in_full=False)
        for move, cost in zip(data["moves"], (0, 0.02), strict=True):
            move.update(cost=cost, margin=margin * bool(cost))
        return data

    monkeypatch.setattr("chinchon_agents._table.coach.advice_data", priced)
    with serving(tmp_path / "m.jsonl") as client:
        browser.get(client.address)
        browser.click("hint")
        browser.wait_for_text("#said p", said)
    assert browser.text(".pin").count(sign) == 1 + (sign == "≈")
    assert ("best" in browser.text("#said, #advice summary, .pin")) == (sign == "★")


def about_to_discard(hand, rules):
    """A record in which the person has drawn to these eight cards."""
    cards, rest = hand.split(), [*AT.card_names, "*"]
    for card in cards:
        rest.remove(card)
    dealt = {"hands": [" ".join(cards[:7]), " ".join(rest[:-15:-2])], "up_card": cards[7]}
    stock = " ".join(rest[:-14] + rest[-2:-15:-2])
    line = json.loads(ce.MatchRecord.from_games(ce.Games(history=True, rules=rules), 0, ("You", "greedy")).to_json())
    line["rounds"][0] |= dealt | {"first": 0, "stock": stock, "moves": ["take up-card"]}
    return ce.MatchRecord._from_json(json.dumps(line))


@pytest.mark.parametrize(
    ("hand", "rules", "said", "move", "gold"),
    [
        ("1o 2o 3o 4o 5o 6o * 7o", None, "a joker makes a Chinchón, and wins the match", "close *", True),
        ("1o 2o 3o 4o 5o 6o * 7o", "first_turn_close=false", "makes a Chinchón", "discard *", True),
        ("1o 2o 3o 4o 5o 6o 6c *", None, "the 6 of cups scores −25", "close 6c", True),
        ("1o 2o 3o 4o 5o 6o 6c *", "clean_points=-40", "the ace of coins scores −40", "close 1o", True),
        ("1o 2o 3o 5c 6c 7c 4b Kb", "score_limit=3", "+4. That takes you over the limit", "close Kb", False),
    ],
)
def test_close_makes_the_best_close_and_says_what_it_gives(
    browser, tmp_path, monkeypatch, hand, rules, said, move, gold
):
    moves = []
    monkeypatch.setattr(Session, "record", lambda _: about_to_discard(hand, rules))
    monkeypatch.setattr(Table, "move", lambda _, ticket, move: moves.append(move))
    monkeypatch.setattr(Table, "_wake_bot", lambda table: setattr(table, "_bot_failed", False))
    with serving(tmp_path / "m.jsonl") as client:
        browser.get(client.address)
        browser.wait_for_text("#said", said)
        assert bool(browser.each("[data-key=close].primary")) == gold
        browser.click("close")
        assert until(lambda: moves) == [move]
        if move == "close *":
            browser.click("card-0")  # the 1o, with which a close is worse
            assert "scores −25. But with a joker it makes a Chinchón" in browser.text("#said")
            assert browser.each("#controls .primary") == []


def test_a_finished_match_and_its_review_outlast_a_restart_and_the_review_can_be_saved(browser, show, tmp_path):
    with serving(tmp_path / "m.jsonl", rules=SHORT) as client:
        client.play()
        browser.get(client.address)
        until(lambda: browser.offers("review"))
        verdict = browser.text("#said strong")
    browser.wait_for_text("#said", "The server does not answer")
    with serving(tmp_path / "m.jsonl", port=client.port):
        browser.wait_for_text("#controls", "To the next match")
        assert browser.text("#said strong") == verdict
        browser.click("review")
        graph = until(lambda: browser.each("#graph polyline", "outerHTML"))
    with serving(tmp_path / "m.jsonl", port=client.port):
        browser.refresh()
        assert until(lambda: browser.each("#graph polyline", "outerHTML")) == graph
    browser.execute_cdp_cmd("Browser.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(tmp_path)})
    browser.click("save")
    until((saved := tmp_path / "chinchon-review.html").exists)
    show(saved.read_text("utf-8"))
    assert (browser.each("#graph polyline", "outerHTML"), browser.offers("table")) == (graph, False)


def test_any_recorded_match_and_its_review_open_from_the_table(browser, tmp_path):
    names = ("You", "<img src=a onerror=x=2>"), ("You", "random")
    matches = [ce.MatchRecord.from_games(advance(ce.Games(seed=0, history=True), 4), 0, own) for own in names]
    (tmp_path / "m.jsonl").write_text("".join(f"{match.to_json()}\n" for match in matches))
    browser.be(PHONE)
    with serving(tmp_path / "m.jsonl") as client:
        browser.get(f"{client.address}/matches/0/review")
        browser.wait_for_text("dialog", "There is nothing at that address")
        browser.click("dismiss")
        browser.click("matches")
        assert until(lambda: browser.each("dialog bdi")) == [*names[1], *names[0]]
        assert browser.faults_of_layout() == []
        browser.click("replay-1")
        until(lambda: browser.text("#where") == "1 / 5")
        browser.click("review")
        until(lambda: browser.each("#graph"))
        assert (browser.each("#summary .player"), browser.faults_of_layout()) == (list(names[0]), [])


def test_in_spanish_a_replaced_bot_a_failed_save_a_slow_bot_and_a_hung_server_are_said(browser, tmp_path, monkeypatch):
    browser.be(language="es")
    with serving(tmp_path / "m.jsonl", str(policy := linear_policy(tmp_path / "p.onnx"))) as client:
        client.play(1)
    linear_policy(policy, np.ones((419, 84), np.float32))
    monkeypatch.setattr("chinchon_agents._table.store.write_atomically", full)
    with serving(tmp_path / "m.jsonl", str(policy)) as client:
        browser.get(client.address)
        assert re.search("guardar la partida: el disco está lleno.* sigue jugando otro bot", browser.text("#said"))
        browser.click("new")
        assert browser.each(".ladder strong")[:2] == ["Aleatorio", "Impaciente"]
        browser.click("dismiss")
        browser.execute_script(
            "AbortSignal.timeout = ((real) => () => real(300))(AbortSignal.timeout.bind(AbortSignal))"
        )
        with client.table._lock:
            browser.wait_for_text("#said", "El servidor no responde")
        monkeypatch.setattr("chinchon_agents._table.table._SECONDS_TO_THINK", 0)
        monkeypatch.setattr(Table, "_wake_bot", lambda _: None)
        client.send("/move", move=client.table.session.position.legal[0])
        browser.wait_for_text("#said", "Está tardando")


def test_the_address_keeps_the_mistake_in_hand_and_leaving_it_spoils_nothing(browser, show, review):
    record, faults = review.record, worst_first(review)
    browser.be(SMALL_SIDEWAYS, "es")
    show(review.html())
    browser.click("begin-0")
    browser.click("answer")
    browser.click("onwards")
    hidden = list(map(str, record.position(faults[1].decision).their_known))
    for step in (browser.back, browser.forward), (browser.refresh,):
        for go in step:
            go()
        browser.wait_for_text("#said strong", f"2 de {len(faults)}")
        assert browser.faults_of_layout() == []
    browser.click("leave")
    assert (browser.cards(".far"), bool(browser.each("#graph"))) == (hidden, True)


@pytest.mark.parametrize(
    ("place", "rules", "size", "language"), [(1, "argentina", DESKTOP, "en"), (2, "spain", PHONE, "es")]
)
def test_a_player_picks_a_rule_set_and_its_help_explains_it(browser, tmp_path, place, rules, size, language):
    browser.be(size, language)
    with serving(tmp_path / "m.jsonl", against=str(linear_policy(tmp_path / "own.onnx"))) as client:
        browser.get(client.address)
        browser.click("new")
        Select(browser.find_element("css selector", "dialog select")).select_by_index(place)
        assert (browser.offers("opponent-6"), browser.faults_of_layout()) == (rules == "spain", [])
        assert {"en": "from 1 to 9", "es": "El as de oros es el comodín"}[language] in browser.text("dialog")
        browser.click("opponent-4")
        browser.wait_for_text(".far .name", f"-{rules}-1")
        position = client.table.session.position
        assert (position.rules.describe(), sorted(browser.cards(".near"))) == (rules, sorted(map(str, position.hand)))
        assert browser.faults_of_layout() == []
        browser.click("help")
        told = [getattr(paragraph, language) for paragraph in paragraphs(position.rules)]
        assert all(paragraph in browser.text("dialog") for paragraph in told)


def test_a_drawn_match_of_a_small_deck_is_told_and_reviewed_without_luck(browser, tmp_path):
    ca.duel("greedy", "lookahead", matches=200, seed=0, rules="mini", record=tmp_path / "duel.jsonl")
    drawn = next(record for record in ce.read_records(tmp_path / "duel.jsonl") if record.result == "drawn")
    (tmp_path / "review.html").write_text(ca.review(drawn, agent="master:guesses=4", progress=False).html())
    browser.get((tmp_path / "review.html").as_uri())
    browser.wait_for_text("#said strong", "The match is a draw")
    assert (browser.text("#felt .round"), "uck" in browser.text("#summary")) == ("Round 1of 1", False)
